import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairc.isa import PaircError, Rom, load_machine
from pairc.simulator.system import parse_firmware, read_firmware, run_firmware
from support.firmware import build

MACHINE = load_machine()
ENTRY, FLAGS, SEGMENT_COUNT, FIRST_SEGMENT = 24, 36, 44, 52


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    main = "uint8_t digest[32] = {1};\nint main(void) { host_sha256(digest, 9, digest); return digest[0]; }"
    return build(tmp_path_factory.mktemp("elf"), main).read_bytes()


def patched(contents, changes):
    changed = bytearray(contents)
    for offset, byte in changes:
        changed[offset % len(changed)] = byte
    return bytes(changed)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([(0, 0)], "not a valid ELF file"),
        ([(16, 1)], "not a linked program for 32-bit RISC-V"),
        ([(FLAGS, 1)], "built with compressed instructions"),
        ([(ENTRY + 3, 0x20)], "the entry point 0x20000000 is not in the code memory"),
        ([(SEGMENT_COUNT, 65)], "it has 65 segments, and the limit is 64"),
        ([(FIRST_SEGMENT + 11, 0x80)], "bytes at 0x80000000 lie outside the host's memories"),
        ([(FIRST_SEGMENT + 18, 1)], "it is cut short"),
    ],
)
def test_a_damaged_file_is_refused(contents, changes, message):
    with pytest.raises(PaircError, match=f"x.elf: error: .*{message}"):
        parse_firmware(patched(contents, changes), "x.elf")


@pytest.mark.parametrize(
    ("path", "message"),
    [("missing.elf", "cannot read the file"), (__file__, "not a valid ELF"), ("/dev/zero", "larger than the limit")],
)
def test_other_files_are_refused(path, message):
    with pytest.raises(PaircError, match=message):
        read_firmware(Path(path))


@pytest.mark.skipif(sys.platform != "linux", reason="programs are not ELF files here")
def test_a_program_for_this_computer_is_refused():
    with pytest.raises(PaircError, match="not a linked program for 32-bit RISC-V"):
        read_firmware(Path("/bin/sh"))


# The headers, the code, and the tables at the end.
OFFSETS = st.integers(0, 160) | st.integers(0x1000, 0x1200) | st.integers(-1200, -1)


@settings(max_examples=4 * settings().max_examples)
@given(changes=st.lists(st.tuples(OFFSETS, st.integers(0, 255)), min_size=1, max_size=6), cut=st.integers(-300, 50))
def test_any_damage_gives_a_run_or_a_diagnostic(contents, changes, cut):
    damaged = patched(contents, changes)[: len(contents) - 100 * max(cut, 0)]
    try:
        result = run_firmware(parse_firmware(damaged, "x.elf"), MACHINE, Rom(), cycle_limit=50_000)
    except PaircError as error:
        assert str(error).startswith("x.elf: error: ")
    else:
        assert result.cycles > 0
