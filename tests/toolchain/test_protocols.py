import json
import os

import pytest
from click.testing import CliRunner

import pairc
from pairc import building
from pairc.assembler import c_header
from pairc.catalogue import PROGRAMS, PROTOCOLS
from pairc.commands import main
from pairc.isa.registers import CODE_MEMORY
from support.firmware import COMPILERS, build, run
from support.vectors import vector

ALL_PROGRAMS = [(path.stem, name) for path in sorted(PROTOCOLS.glob("*.pair")) for name in building.program_names(path)]
LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"


def command(*words):
    return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


def test_the_demo_verifies_a_real_beacon(tmp_path):
    source, elf = PROGRAMS / "examples" / "beacon.c", tmp_path / "beacon.elf"
    assert command("firmware", "build", source, "--protocol", "drand", "-o", elf).exit_code == 0
    (beacon,) = (each for each in vector("drand/quicknet.json")["beacons"] if each["round"] == 1000)
    done = command("firmware", "run", elf)
    assert done.exit_code == 0
    assert done.stdout == f"round 1001: refused\nround 1000: verified, with the randomness {beacon['randomness']}\n"


def test_a_protocols_files_are_all_that_it_needs_and_are_compiled_once(tmp_path, monkeypatch):
    assert command("firmware", "protocol", "drand", "drand", "-o", tmp_path / "first").exit_code == 0
    monkeypatch.delattr("pairc.compiler.compile_source")
    paths = pairc.write_protocols(["drand"], tmp_path / "second")
    names = {str(path.relative_to(tmp_path / "second")) for path in paths}
    assert {"drand.h", "drand.c", "bls_check.h", "bls_short_check.h", "pairc_host.c", "pairc_driver.h"} < names
    assert all((tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes() for name in names)


@pytest.mark.parametrize("pattern", ["[!p]*.c", "*.c"], ids=["the files of release 0.1", "all files"])
def test_the_written_files_can_be_given_to_the_build(tmp_path, pattern):
    pairc.write_protocols(["kzg"], tmp_path / "kzg")
    given = {*(tmp_path / "kzg").rglob(pattern), tmp_path / "kzg" / "common" / "protocol.c"}
    main = tmp_path / "main.c"
    main.write_text('#include "kzg.h"\nuint8_t z[96];\nint main(void) { return kzg_verify(z, z, z, z, z); }')
    built = pairc.build_firmware([main, *sorted(given)], tmp_path / "main.elf", include=[tmp_path / "kzg"])
    assert pairc.run_firmware(built.path).status == 16


@COMPILERS
def test_all_protocols_build_together_and_serve_cpp(tmp_path, cc):
    names = [*pairc.shipped_protocols()]
    includes = "".join(f'#include "{name}.h"\n' for name in names * 2 if name != "common")
    text = includes + 'extern "C" int main() { return bls_validate_key(0, 0) + ibe_short_open(0, 0, 0, 0); }'
    assert run(build(tmp_path, {"main.cpp": text}, cc, protocols=names)).status == 2 * 16


# HYPOTHESIS_PROFILE=long does this for all, which takes minutes.
@pytest.mark.parametrize(("file", "program"), ALL_PROGRAMS if LONG else [("ibe", "ibe_receiver_secret")])
def test_the_programs_are_valid_and_constant_time(file, program):
    executable = pairc.compile(file, program=program)
    assert executable.check().timing
    assert c_header(executable.image) == c_header(pairc.compile(file, program=program, validate=False).image)


def test_an_unknown_protocol_is_refused(tmp_path):
    for name, hint in (("blz", "`bls`"), ("../firmware/host", "the protocols are bls, bls_short, ")):
        done = command("firmware", "protocol", "common", name, "-o", tmp_path)
        assert done.exit_code == 1
        assert f"there is no protocol `{name}`" in done.stderr
        assert hint in done.stderr
    assert not [*tmp_path.iterdir()]


def test_software_needs_a_protocol():
    done = command("firmware", "build", "main.c", "--software")
    assert done.exit_code == 2
    assert "--software applies to a --protocol" in done.stderr


def test_protocols_are_listed():
    listed = json.loads(command("list", "--json").stdout)["protocols"]
    assert listed["drand"]["summary"] == "Verification of drand's randomness beacons"
    assert not any("*" in each["summary"] for each in listed.values())


def test_a_protocol_has_tables_only_where_they_are_known_to_fit(tmp_path):
    def code_bytes(padding, **options):
        main = tmp_path / "main.c"
        main.write_text(f"""#include "joux.h"
            const uint8_t padding[{padding}] = {{1}};
            uint8_t share[1000];
            int main(void) {{ return joux_share(padding, share); }}""")
        return pairc.build_firmware([main], tmp_path / "main.elf", protocols=["joux"], **options).code_bytes

    plain = code_bytes(32, table_bytes=0)
    assert code_bytes(32) > plain
    filling = 32 + len(CODE_MEMORY) - plain
    assert code_bytes(filling) == len(CODE_MEMORY)
    with pytest.raises(pairc.PaircError, match="too many"):
        code_bytes(filling, table_bytes=1536)
    assert command("firmware", "protocol", "joux", "-o", tmp_path / "files").exit_code == 0
    assert "pairc2_table tables_" not in (tmp_path / "files" / "joux_halves.h").read_text()
