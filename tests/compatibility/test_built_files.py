"""What a release built must keep working: firmware, headers, ROMs and images. The source of each lies beside it."""

from itertools import permutations
from pathlib import Path

import pytest
from click.testing import CliRunner

import pairc
from pairc.commands import main
from pairc.isa import load_machine, read_rom
from support.firmware import COMPILERS, require

FIRST = Path(__file__).parent / "0.1"
P = load_machine().moduli[0]


def negated(*numbers):
    return "".join(f"{P - number:096x}\n" for number in numbers).encode()


def output(folder, sources, cc=None):
    """`sources` has texts by file name. The release's headers are on the include path, and its object is linked."""
    require(cc)
    for name, text in sources.items():
        (folder / name).write_text(text)
    paths = [*(folder / name for name in sources), FIRST / "soft_widen.o", *folder.glob("*.o")]
    pairc.build_firmware(paths, folder / "main.elf", include=[folder, FIRST], cc=cc, flags=["-Werror"])
    result = pairc.run_firmware(folder / "main.elf")
    assert result.status == 0
    return result.output


def test_firmware_runs_as_it_did():
    """Its second run writes a short word over what the first one fetched. The cycles and the path are the release's."""
    result = pairc.run_firmware(FIRST / "widen.elf")
    assert (result.status, result.output) == (0, negated(1, 2))
    assert (result.cycles, result.path) == (16361, 0x8F354D365C004D18)


@COMPILERS
def test_a_header_builds_with_todays_start_up_code(tmp_path, cc):
    assert output(tmp_path, {"main.c": (FIRST / "widen.c").read_text()}, cc) == negated(1, 2)


@pytest.fixture(scope="module")
def todays(tmp_path_factory):
    """The files of the same programs, compiled today as `fresh` and `soft_fresh`."""
    source = tmp_path_factory.mktemp("today") / "fresh.pair"
    source.write_text((FIRST / "widen.pair").read_text().replace("widen", "fresh"))
    files = pairc.compile_software(source, program="soft_fresh").files("")
    files[Path("fresh.h")] = pairc.compile(source, program="fresh").files("")[Path("fresh.h")]
    return {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}


@pytest.fixture
def folder(tmp_path, todays):
    for name, contents in todays.items():
        (tmp_path / name).write_bytes(contents)
    return tmp_path


def including(*names):
    return "".join(f'#include "{name}.h"\n' for name in names)


# With more than one element in a run, the release's driver gets all but the first wrong.
CALLERS = r"""
static inline void show(const pairc_fp *x) { host_print_hex(x, sizeof *x); host_print("\n"); }
#define STREAM(name, count) do { \
    static pairc_fq k; \
    static pairc_fp x; \
    pairc_##name##_begin(); \
    for (k.bytes[31] = 1; k.bytes[31] <= count && !pairc_##name##_next(&k, &x); k.bytes[31]++) \
        show(&x); \
    pairc_cancel(); \
} while (0)
#define ONCE(name) do { \
    static pairc_fq k = {{[31] = 7}}; \
    static pairc_fp x; \
    pairc_##name##_start(&k); \
    pairc_cancel(); \
    if (!pairc_##name(&k, &x)) \
        show(&x); \
} while (0)
"""


@pytest.mark.slow_except("widen-fresh-pairc_host")
@pytest.mark.parametrize("order", list(permutations(["widen", "fresh", "pairc_host"])), ids="-".join)
def test_an_old_header_in_the_file_leaves_a_new_program_its_own_driver(folder, order):
    body = "int main(void) { STREAM(widen, 1); STREAM(fresh, 3); STREAM(widen, 1); return 0; }"
    assert output(folder, {"main.c": including(*order) + CALLERS + body}) == negated(1, 1, 2, 3, 1)


def test_an_old_header_after_a_new_one_runs_on_the_new_driver(folder):
    body = "int main(void) { STREAM(widen, 3); return 0; }"
    assert output(folder, {"main.c": including("pairc_host", "widen") + CALLERS + body}) == negated(1, 2, 3)


@pytest.mark.parametrize(
    "order",
    [
        ("soft_widen", "soft_fresh", "pairc_host"),
        ("pairc_host", "soft_fresh", "soft_widen"),
        ("pairc_host", "soft_widen", "soft_fresh"),
    ],
    ids="-".join,
)
def test_old_and_new_software_share_a_file(folder, order):
    body = "int main(void) { ONCE(soft_widen); ONCE(soft_fresh); ONCE(soft_widen); return 0; }"
    assert output(folder, {"main.c": including(*order) + CALLERS + body}) == negated(7, 7, 7)


@COMPILERS
def test_old_and_new_drivers_take_turns_from_separate_files(folder, cc):
    old = including("widen", "pairc_host") + CALLERS + "void old(void) { STREAM(widen, 1); }"
    new = including("pairc_host", "fresh") + CALLERS
    new += "void old(void); int main(void) { old(); STREAM(fresh, 2); old(); return 0; }"
    assert output(folder, {"old.c": old, "main.c": new}, cc) == negated(1, 1, 2, 1)


@pytest.mark.slow_except("main.c-zig")
@COMPILERS
@pytest.mark.parametrize("main", ["main.c", "main.cpp"])
def test_a_new_program_is_polled_after_an_old_header(folder, cc, main):
    body = """int main(void) {
        static pairc_fq k;
        static pairc_fp x;
        uint32_t progress = 0;
        k.bytes[31] = 5;
        pairc_fresh_begin();
        while (pairc_fresh_offer(&progress, &k, &x) == PAIRC_PENDING) {}
        while (pairc_fresh_poll() == PAIRC_PENDING) {}
        show(&x);
        return pairc_fresh_finish();
    }"""
    text = including("widen", "fresh", "pairc_host") + CALLERS + 'extern "C" ' * (main == "main.cpp") + body
    assert output(folder, {main: text}, cc) == negated(5)


OWN_MACROS = """#include <stdint.h>
static int sleeps, draws;
#define PAIRC_SLEEP() sleeps++
#ifdef OWN_RANDOM
#define PAIRC_RANDOM(words, count) for (uint32_t i = 0; i < count; i++) words[i] = (uint32_t)++draws
#endif
#include "lone.h"
int main(void)
{
    static pairc_fq k, m;
    k.bytes[31] = 9;
    if (pairc_lone_start(&k))
        return 1;
    while (!pairc_ready()) {}
    return pairc_lone_finish(&m) || pairc_lone(&k, &m) || !sleeps ? 2 : m.bytes[31] + (draws > 0);
}
"""


@pytest.mark.parametrize(("flags", "status"), [([], 18), (["-DOWN_RANDOM"], 19)])
def test_c_with_the_releases_macros_runs_on_a_lone_new_header(tmp_path, flags, status):
    source = "use bls12_381;\nprogram lone(secret k: Fq, random r: Fq) -> (m: Fq) { m = (k * r + k * r) * inverse(r); }"
    (tmp_path / "lone.pair").write_text(source)
    (tmp_path / "lone.h").write_text(pairc.compile(tmp_path / "lone.pair").files("")[Path("lone.h")])
    (tmp_path / "main.c").write_text(OWN_MACROS)
    built = pairc.build_firmware(
        [tmp_path / "main.c"], tmp_path / "main.elf", flags=[*flags, "-DPAIRC_BASE=0x50000000"]
    )
    assert pairc.run_firmware(built.path, base=0x50000000).status == status


def test_an_old_header_does_not_hide_a_new_one_of_the_same_program(tmp_path):
    pairc.compile(FIRST / "widen.pair", program="widen").write(tmp_path / "new")
    with pytest.raises(pairc.PaircError, match="has given the name pairc_widen to something else"):
        output(tmp_path, {"main.c": including("widen", "new/widen") + "int main(void) { return 0; }"})


def test_a_rom_is_compiled_against(tmp_path):
    (tmp_path / "product.pair").write_text("use bls12_381;\nprogram product(a: Fp6, b: Fp6) -> (c: Fp6) { c = a * b; }")
    program = pairc.compile(tmp_path / "product.pair", microcode=FIRST / "routines.rom")
    assert program.image.rom.identity == read_rom(FIRST / "routines.rom").identity == 0x1FF6FB58
    assert "mul_Fp6" in program.assembly.partition("halt")[0]
    # By hand: (2 + β²)(3 + β) = 6 + ξ + 2β + 3β², where β³ = ξ = 1 + u.
    assert program.run(a=[2, 0, 0, 0, 1, 0], b=[3, 0, 1, 0, 0, 0]).integers == {"c": [7, 1, 2, 0, 3, 0]}


# By hand: ((2² + 1)² + 1)² + 1; and (t + 1)² + (t + 1) = t² + t. The cycles are the release's.
@pytest.mark.parametrize(
    ("name", "machine", "inputs", "z", "cycles"),
    [("bn", "bn-dual-core", {"x": 2, "y": 1}, 677, 771), ("eta", "eta-t-2-239", {"x": 3, "y": 3}, 0b110, 22)],
)
def test_a_parallel_image_runs_and_disassembles(tmp_path, name, machine, inputs, z, cycles):
    disassembled = CliRunner().invoke(main, ["disasm", str(FIRST / f"{name}.pimg")])
    assert disassembled.exit_code == 0
    (tmp_path / "again.s").write_text(disassembled.stdout, encoding="utf-8")
    for program in (pairc.load(FIRST / f"{name}.pimg"), pairc.assemble(tmp_path / "again.s", machine=machine)):
        result = program.run(inputs)
        assert (result.integers, result.cycles) == ({"z": z}, cycles)
