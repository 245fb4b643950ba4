"""Strings of bytes, in Python and through both C drivers. Python's integers are the oracle."""

import random

import pytest

import pairc

P = 2**255 - 19
SOURCE = f"""use bytes; field F = prime({P});
    record Both {{ big: BigEndian<SIZE>, little: LittleEndian<SIZE> }}
    const SIZE = 1;
    program t(untrusted given: Both) -> (turned: Both, reduced: Both, below: Bool[2]) {{
        turned = Both(BigEndian::<SIZE>(given.little), LittleEndian::<SIZE>(given.big));
        reduced = Both(BigEndian::<SIZE>(F(given.little)), LittleEndian::<SIZE>(F(given.big)));
        below = [is_below(given.big, {P}), is_below(given.little, {P})];
    }}"""


def expected(big, little):
    size, numbers = len(big), (int.from_bytes(big), int.from_bytes(little, "little"))
    low = [number % P % 256**size for number in numbers]
    strings = [little[::-1], big[::-1], low[1].to_bytes(size), low[0].to_bytes(size, "little")]
    return strings, [number < P for number in numbers]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "t.pair").write_text(SOURCE)
    return tmp_path / "t.pair"


@pytest.mark.parametrize("size", [1, 31, 32, 62, 100])
def test_any_length_in_either_order(source, size):
    program = pairc.compile(source, defines={"SIZE": size}, settings={"word_bits": 256}, strict=True)
    generator = random.Random(size)
    cases = [(generator.randbytes(size), generator.randbytes(size)), (b"\xff" * size, bytes(size))]
    cases.append((((P - 1) % 256**size).to_bytes(size), (P % 256**size).to_bytes(size, "little")))
    for big, little in cases:
        turned, reduced, below = program.run({"given": [big, little]}).outputs.values()
        strings = [bytes.fromhex(each[2:]) for each in (*turned.values(), *reduced.values())]
        assert (strings, below) == expected(big, little)


@pytest.mark.parametrize("software", [False, True])
def test_c_has_the_bytes_as_they_are(source, tmp_path, software):
    from pairc.assembler import c_header

    files = [tmp_path / "main.c"]
    if software:
        built = pairc.compile_software(source, defines={"SIZE": 70})
        files.append(tmp_path / "t.o")
        files[-1].write_bytes(built.object_file)
        (tmp_path / "t.h").write_text(built.header)
    else:
        (tmp_path / "t.h").write_text(c_header(pairc.compile(source, defines={"SIZE": 70}).image))
    files[0].write_text("""#include "pairc_host.h"
        #include "t.h"
        static struct { pairc_t_both turned, reduced; bool below[2]; } out;
        int main(void) {
            host_read(&out.turned, 2 * sizeof out.turned.big.bytes);
            const pairc_status status = pairc_t(&out.turned, &out.turned, &out.reduced, out.below);
            host_write(&out, sizeof out);
            return status;
        }""")
    given = random.Random(0).randbytes(140)
    firmware = pairc.build_firmware(files, tmp_path / "main.elf", flags=["-Werror"])
    run = pairc.run_firmware(firmware.path, input=given)
    strings, below = expected(given[:70], given[70:])
    assert (run.status, run.output) == (0, b"".join(strings) + bytes(below))


def test_only_short_strings_become_words(tmp_path):
    path = tmp_path / "t.pair"
    path.write_text("use bls12_381; const N = 2; program t(b: LittleEndian<N>) -> (w: Word) { w = Word(b) + 1; }")
    assert pairc.compile(path).run({"b": "0102"}).integers == {"w": 0x202}
    with pytest.raises(pairc.PaircError, match="may not fit a Word"):
        pairc.compile(path, defines={"N": 48})


def test_a_name_of_the_users_is_the_same_type(tmp_path):
    path = tmp_path / "t.pair"
    path.write_text(f"""use bytes; field F = prime({P}); type Zed = LittleEndian<2>;
        program t(w: Word) -> (z: Zed, b: BigEndian<2>) {{ z = Zed(w); b = BigEndian::<2>(z); }}""")
    assert pairc.compile(path).run(w=5).outputs == {"z": "0x0500", "b": "0x0005"}


def test_messages_give_a_length_in_decimal_and_c_keeps_it_in_hex(tmp_path):
    from pairc.assembler import c_header

    path = tmp_path / "t.pair"
    path.write_text(f"use bytes; field F = prime({P}); program t(b: BigEndian<12>) -> (y: F) {{ y = F(b); }}")
    assert "pairc_t_big_endian_0xc" in c_header(pairc.compile(path).image)
    path.write_text(path.read_text().replace("F(b)", "b"))
    with pytest.raises(pairc.PaircError, match="expected F, not BigEndian<12>"):
        pairc.compile(path)
