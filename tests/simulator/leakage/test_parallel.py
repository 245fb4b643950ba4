"""Power analysis on the parallel architecture, and the attack on the line function."""

import random

import numpy as np
import pytest

import pairc
from pairc import PaircError
from pairc.isa import load_machine
from pairc.simulator.leakage.sampling import samples
from support.programs import compiled, shipped

P = load_machine("bn-dual-core").moduli[0]
PUBLIC = {"x1": 5, "y1": 6, "z1": 7, "x2": 8, "y2": 9}


@pytest.mark.parametrize(("name", "is_broken"), [("bn_line_unprotected", True), ("bn_line", False)])
def test_the_countermeasure_stops_the_attack_but_not_all_leakage(name, is_broken):
    leakage = shipped(name).leak(PUBLIC, traces=10_000, secret="x", jobs=1)
    recovery = leakage.recover(against="x2")
    assert recovery.right_bits == 256 if is_broken else recovery.right_bits < 170
    assert any(line.source_line.startswith("value = ") for line in leakage.lines)


def test_both_lines_are_the_same_function():
    inputs = {name: random.Random(name).randrange(P) for name in ("x", "y", *PUBLIC)}
    assert shipped("bn_line").run(inputs).outputs == shipped("bn_line_unprotected").run(inputs).outputs


def test_the_replay_computes_what_the_engine_does():
    program = compiled(
        "use private bn256; program test(secret a: Fp2, b: Fp2) -> (c: Fp2) { c = squarings(a * b - b, 3); }"
    )
    inputs = {"a": [P - 2, 3**150], "b": [7**80, 5]}
    leakage = program.leak(inputs, traces=40, jobs=1)
    # The host reads the outputs last, and such a point is the Hamming weight alone.
    assert np.array_equal(leakage.means[0][-2:], [each.bit_count() for each in program.run(inputs).integers["c"]])
    with pytest.raises(PaircError, match="needs one secret input that is a single word"):
        leakage.recover(against="b")


def test_secret_points_of_the_twist_can_be_drawn():
    program = compiled("use bn256; program test(secret q: G2) -> (x: Fp2) { x = affine(q).x; }")
    x0, x1, y0, y1 = next(samples(program.image.program.signature.inputs[0].type, random.Random(1)))
    assert program.run(q=[[x0, x1], [y0, y1]]).integers["x"] == [x0, x1]


@pytest.mark.parametrize("against", ["x3", "y"])
def test_the_attack_needs_a_public_field_element(against):
    with pytest.raises(PaircError, match=f"a public one for `{against}`"):
        shipped("bn_line").leak(traces=40, secret="x", jobs=1).recover(against=against)


@pytest.mark.parametrize("nonresidue", [-64, 0, 3, 65])
def test_the_tape_follows_the_non_residue(tmp_path, nonresidue):
    (tmp_path / "mine.toml").write_text(f'extends = "bn-dual-core"\noperations.mul2.nonresidue = {nonresidue}')
    lines = ['.machine "mine.toml"', ".input a: Fp2, secret", ".output b: Fp2"]
    (tmp_path / "square.s").write_text(
        "\n".join([*lines, "cau0.mul2 b, b + 1, a, a + 1, a, a + 1", "wait 259", "halt"])
    )
    program, a0, a1 = pairc.compile(tmp_path / "square.s"), 3**150, 7**80
    if nonresidue > 64:
        with pytest.raises(PaircError, match="needs a non-residue from -64 to 64"):
            program.leak({"a": [a0, a1]}, traces=40, jobs=1)
    else:
        square = [(a0 * a0 + nonresidue * a1 * a1) % P, 2 * a0 * a1 % P]
        means = program.leak({"a": [a0, a1]}, traces=40, jobs=1).means
        assert list(means[0][-2:]) == [word.bit_count() for word in square]


ONE_FIELD = {"montgomery": False, "more_moduli": []} | {
    f"{name}q.modulus": 0 for name in ("mul", "add", "sub", "negate")
}


@pytest.mark.parametrize(
    ("code", "settings", "reason"),
    [
        ("adder0.zero r[1]", {}, "Montgomery's form or of a second modulus"),
        ("logic.shl r[1], a, 3", ONE_FIELD, "operations on words, such as `logic.shl"),
        ("receive r[1], s", ONE_FIELD, "streams"),
        ("jump end", ONE_FIELD, "streams"),
    ],
)
def test_the_optional_operations_are_refused_with_a_reason(tmp_path, code, settings, reason):
    (tmp_path / "f.s").write_text(f".input a: Fp, secret\n.input s: Fp, stream\n{code}\nend: wait 2\nhalt\n")
    program = pairc.compile(tmp_path / "f.s", machine="bls12-381-pipelined", settings=settings)
    with pytest.raises(PaircError, match=f"power analysis has no model of .*{reason}"):
        program.leak(traces=40, jobs=1)
