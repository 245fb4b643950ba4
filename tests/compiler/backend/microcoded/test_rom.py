import pytest

import pairc
from pairc.catalogue import PROGRAMS
from pairc.isa import load_machine, read_rom
from support.programs import compiled

FORMULA = "fn formula(a: Fp2, b: Fp2) -> Fp2 { let c = a * b + a; return c * c * b - a * c + square(b + c); }"
PROGRAM = "program p(a: Fp2, b: Fp2) -> (y: Fp2) { y = other(other(a, b), a); }"


def test_the_list_of_the_standard_rom_still_gives_its_formulas(tmp_path):
    name = load_machine().description.rom
    built, shipped = pairc.build_rom(PROGRAMS / "roms" / f"{name}.pair", tmp_path / "built.rom"), read_rom(name)
    assert {each.fingerprint for each in built.routines} == {each.fingerprint for each in shipped.routines}


def test_g1_and_g2_share_their_words():
    entries = {routine.name: routine.entry for routine in read_rom(load_machine().description.rom).routines}
    assert entries["add(G1, G1)"] == entries["add(G2, G2)"]


def test_a_routine_serves_any_function_that_computes_the_same(tmp_path):
    (tmp_path / "chip.pair").write_text(f"use bls12_381; {FORMULA} microcode {{ formula(Fp2, Fp2); }}")
    pairc.build_rom(tmp_path / "chip.pair", tmp_path / "chip.rom")
    rewritten = "fn other(u: Fp2, v: Fp2) -> Fp2 { let w = u * (v + 1); return w * (w * v - u) + (v + w) * (w + v); }"
    different = rewritten.replace("- u", "- v")
    with_rom, without = (compiled(rewritten + PROGRAM, microcode=each) for each in (tmp_path / "chip.rom", "standard"))
    assert "micro2" in with_rom.assembly
    assert with_rom.run(a=[1, 2], b=[3, 4]).outputs == without.run(a=[1, 2], b=[3, 4]).outputs
    assert "micro2" not in compiled(different + PROGRAM, microcode=tmp_path / "chip.rom").assembly


def test_a_rom_fills_to_its_last_word_and_no_further(tmp_path):
    (tmp_path / "chip.pair").write_text(f"use bls12_381; {FORMULA} microcode {{ formula(Fp2, Fp2); }}")
    size = len(pairc.build_rom(tmp_path / "chip.pair", tmp_path / "a.rom").code.words)
    pairc.build_rom(tmp_path / "chip.pair", tmp_path / "b.rom", settings={"memories.microcode": size})
    with pytest.raises(pairc.PaircError, match=rf"(?s)ROM is 1 words? too small.*`formula\(Fp2, Fp2\)` \({size}\)"):
        pairc.build_rom(tmp_path / "chip.pair", tmp_path / "c.rom", settings={"memories.microcode": size - 1})
    assert not (tmp_path / "c.rom").exists()


def test_a_custom_rom_that_overflows_leaves_the_rest_to_instructions(tmp_path):
    (tmp_path / "p.pair").write_text("use bls12_381; program p(a: Fp12, b: Fp12) -> (y: Fp12) { y = a * b * b; }")
    small = pairc.compile(tmp_path / "p.pair", microcode="custom", settings={"memories.microcode": 30})
    inputs = {"a": list(range(12)), "b": list(range(12, 24))}
    assert 0 < small.sizes()["microcode_words"] <= 30
    assert small.run(inputs).outputs == pairc.compile(tmp_path / "p.pair").run(inputs).outputs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no routine"),
        ("microcode { inverse(Fp); }", "cannot be microcode"),
        ("microcode { f(Fp); }", "no function"),
    ],
)
def test_bad_lists(text, message, tmp_path):
    (tmp_path / "chip.pair").write_text(f"use bls12_381; {text}")
    with pytest.raises(pairc.PaircError, match=message):
        pairc.build_rom(tmp_path / "chip.pair", tmp_path / "chip.rom")
