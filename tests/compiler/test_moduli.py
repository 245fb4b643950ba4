"""Programs on `universal`, which take their moduli from their source. Python's integers are the oracle."""

import json
from itertools import product

import pytest
from click.testing import CliRunner

import pairc
from pairc.assembler import assemble, disassemble
from pairc.commands import main
from pairc.isa import PaircError, is_prime, load_machine, read_rom, serialise

P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
SECP = 2**256 - 2**32 - 977
P384 = 2**384 - 2**128 - 2**96 + 2**32 - 1
ED = 2**255 - 19
BLS = load_machine().moduli
NARROW = {"word_bits": 256}


@pytest.fixture
def compiled(tmp_path):
    def compile_(text, **options):
        (tmp_path / "t.pair").write_text(text)
        return pairc.compile(tmp_path / "t.pair", strict=True, **options)

    return compile_


def fields(*primes):
    return "use core;\n" + "".join(f"field F{number} = prime({prime});\n" for number, prime in enumerate(primes))


@pytest.mark.parametrize(("prime", "bits"), [(P256, 256), (SECP, 256), (P384, 384), (2**64 - 59, 64), (3, 384)])
def test_a_modulus_may_fill_the_word(compiled, prime, bits):
    source = """program t(secret a: F0, secret b: F0) -> (y: F0[5], w: Word) {
        y = [a + b, a - b, a * b, 3 * square(a) + 1, inverse(b)]; w = Word(a) + Word(b); }"""
    program = compiled(fields(prime) + source, settings={"word_bits": bits})
    assert program.machine.name == "universal"
    program.check()
    edges = sorted({0, 1, prime // 2 + 1, prime - 1, pow(2, -bits, prime), -pow(2, -bits, prime) % prime})
    for a, b in product(edges, repeat=2):
        y = [each % prime for each in (a + b, a - b, a * b, 3 * a * a + 1, pow(b, prime - 2, prime))]
        expected = {"y": y, "w": (a + b) % program.machine.moduli[0]}
        assert program.run(a=a, b=b).integers == expected
    assert program.run(a=a, b=b, engine="reference").integers == expected


def test_a_program_may_use_many_moduli_and_its_assembly_gives_it_back(compiled):
    primes = (ED, 101, SECP, BLS[1], P256)
    outputs = ", ".join(f"y{n}: F{n}" for n in range(5))
    body = "".join(f"y{n} = square(F{n}(x)) - 2;" for n in range(5))
    program = compiled(fields(*primes) + f"program t(secret x: Word) -> ({outputs}) {{ {body} }}")
    assert program.machine.moduli == (SECP, ED, 101, BLS[1], P256)
    assert list(program.run(x=SECP - 5).integers.values()) == [((SECP - 5) ** 2 - 2) % prime for prime in primes]
    for text in (program.assembly, disassemble(program.image)):
        assert serialise(assemble(text)) == serialise(program.image)
    assert assemble(program.assembly, machine=load_machine("universal")) == program.image
    with pytest.raises(PaircError, match="this is not modulus 0 of the machine bls12-381"):
        assemble(program.assembly, machine=load_machine())


@pytest.mark.parametrize(
    ("head", "modulus"),
    [
        ("use bls12_381;", BLS[0]),
        ("", BLS[0]),
        (fields(BLS[1]), BLS[0]),
        (fields(ED, P256), P256),
        (f"use bls12_381; field F = prime({P256});", BLS[0]),
        (fields(101), 2**384 - 1),
    ],
)
def test_the_modulus_of_word(compiled, head, modulus):
    program = compiled(head + "program t(a: Word) -> (y: Word) { y = a - 1; }", machine="universal")
    assert program.run(a=0).integers["y"] == modulus - 1


@pytest.mark.parametrize(
    ("head", "options", "machine"),
    [
        ("use bls12_381;", {}, "bls12-381"),
        (fields(BLS[1]), {}, "bls12-381"),
        (fields(101), {}, "universal"),
        (fields(101), {"settings": {"q": "101"}}, "bls12-381"),
        (f"const P = {BLS[0]}; field F = prime(P);", {"defines": {"P": 101}}, "universal"),
    ],
)
def test_a_source_with_other_moduli_goes_to_universal(compiled, head, options, machine):
    assert compiled(head + "program t(a: Bool) -> (y: Bool) { y = a; }", **options).machine.name == machine


@pytest.mark.parametrize(
    ("primes", "options", "hint"),
    [
        ((561,), {}, "must be an odd prime"),
        ((2,), {}, "must be an odd prime"),
        ((2**521 - 1,), {}, "needs `--set word_bits=576`"),
        ((2**1279 - 1,), {}, "no machine has words of more than 1,024 bits"),
        ((ED, P256, SECP), {"settings": {"loadable_moduli": 2}}, "raise its `loadable_moduli`"),
        ((ED,), {"machine": "bls12-381"}, "`--machine universal` takes them from the source"),
    ],
)
def test_a_modulus_that_cannot_be_had_says_why(compiled, primes, options, hint):
    with pytest.raises(PaircError, match=hint):
        compiled(fields(*primes) + "program t(a: F0) -> (y: F0) { y = a; }", **options)


def test_a_modulus_may_follow_from_another_field(compiled):
    head = fields(107) + "field G = prime((modulus(F0) - 1) / 2); field H = prime(2 * modulus(G) - 3);"
    assert compiled(head + "program t(a: H) -> (y: H) { y = a * a; }").run(a=11).integers["y"] == 121 % 103


def test_the_standard_rom_stays_resident_unless_another_repays_its_loading(compiled):
    source = "use bls12_381; program t(a: Fp6, b: Fp6) -> (y: Fp6) { y = a * b; }"
    usual = compiled(source, machine="universal")
    assert usual.image.rom == read_rom("bls12-381-v1")
    assert usual.cost().cycles == compiled(source, timing="generated").cost().cycles
    # Its constants are in the Montgomery form of other words.
    wider = compiled(source, machine="universal", settings={"word_bits": 448})
    assert wider.image.rom.name == "custom"
    assert (
        wider.run(a=[1, 2, 3, 4, 5, 6], b=[6, 5, 4, 3, 2, 1]).outputs
        == usual.run(a=[1, 2, 3, 4, 5, 6], b=[6, 5, 4, 3, 2, 1]).outputs
    )


def test_a_rom_serves_only_the_moduli_that_it_numbers_alike(compiled, tmp_path):
    formula = "fn f(a: F0, b: F0) -> F0 = (a * b + a) * (a * a - b) * b + a * a;"
    (tmp_path / "list.pair").write_text(fields(ED) + formula + "microcode { f(F0, F0); }")
    pairc.build_rom(tmp_path / "list.pair", tmp_path / "f.rom", machine="universal")
    for primes, is_called in (((ED,), True), ((ED, P256), False)):
        source = fields(*primes) + formula + "program t(a: F0, b: F0) -> (y: F0) { y = f(f(a, b), b); }"
        program = compiled(source, microcode=tmp_path / "f.rom")
        assert ("    micro " in program.assembly.partition(".microcode")[0]) == is_called
        assert program.run(a=1, b=0).integers["y"] == 1


def test_an_image_keeps_its_moduli_on_another_loadable_machine(compiled, tmp_path):
    for head in (fields(P256), fields(BLS[1])):
        compiled(head + "program t(a: F0) -> (y: F0) { y = a * a; }").write(tmp_path)
        moved = pairc.load(tmp_path / "t.pimg", machine="universal", settings={"multiply_adds": 2})
        assert moved.run(a=2**100).integers["y"] == 2**200


def test_power_analysis_sees_a_secret_in_a_field_that_fills_the_word(compiled):
    program = compiled(
        fields(SECP, P256) + "program t(secret a: F1) -> (y: F1) { y = square(a) * a; }", settings=NARROW
    )
    assert program.leak(traces=200).leaks


def test_the_loading_is_reported(tmp_path):
    (tmp_path / "t.s").write_text(".machine universal\n.modulus p = 101\nhalt\n.microcode\n.constant 1, 2\nnop")
    figures = json.loads(CliRunner().invoke(main, ["run", str(tmp_path / "t.s"), "--json"]).stdout)
    assert figures["rom_cycles"] == 10 + 5 + 60 * (2 + 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".modulus p = 100", "must be odd"),
        (".modulus p = 2 ** 384 + 1", "below 2\\^384"),
        (".modulus p = 7\n.modulus p = 11", "defined twice"),
        (".set loadable_moduli = 1\n.modulus p = 7\n.modulus q = 11", "holds 1 moduli"),
        ("nop\n.modulus p = 7", "must come right after"),
        (".set word_bits = 256", "the usual moduli of universal do not fit"),
    ],
)
def test_bad_moduli_in_assembly(text, message):
    with pytest.raises(PaircError, match=message):
        assemble(f".machine universal\n{text}\nhalt")


def test_software_finds_a_spare_bit_where_a_modulus_fills_the_word(tmp_path):
    (tmp_path / "t.pair").write_text(fields(P256) + "program t(a: F0) -> (y: F0) { y = a * a; }")
    assert pairc.compile_software(tmp_path / "t.pair", settings=NARROW, strict=True).object_file


def test_primes():
    assert [n for n in range(-3, 2000) if is_prime(n)] == [n for n in range(2, 2000) if all(n % d for d in range(2, n))]
    assert not any(map(is_prime, (3215031751, 3825123056546413051, P256 * ED, 2**256)))
