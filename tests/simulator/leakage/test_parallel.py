"""Power analysis on the parallel architecture, and the attack on the line function."""

import random
from itertools import islice

import numpy as np
import pytest

import pairc
from pairc import PaircError
from pairc.isa import load_machine
from pairc.simulator.engines.native.replay import Kind
from pairc.simulator.host import check_inputs, start
from pairc.simulator.leakage.chunks import Bench, Experiment, pack, values
from pairc.simulator.leakage.parallel_recording import ParallelRecording
from pairc.simulator.leakage.recording import FIELDS
from pairc.simulator.leakage.sampling import samples
from support.programs import compiled, shipped
from support.scheduled import SMALL, SMALL_PIPELINED, compile_for_eta_t, compile_for_pipelined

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
    square = [(a0 * a0 + nonresidue * a1 * a1) % P, 2 * a0 * a1 % P]
    means = program.leak({"a": [a0, a1]}, traces=40, jobs=1).means
    assert list(means[0][-2:]) == [word.bit_count() for word in square]


@pytest.mark.parametrize(
    ("machine", "settings"),
    [
        ("bls12-381-pipelined", {"instructions": 512, "registers": 32, "banks": 4}),
        ("bls12-381-pipelined", SMALL_PIPELINED),
        ("bls12-381-pipelined", SMALL_PIPELINED | {"montgomery": False}),
        ("bn-dual-core", SMALL["bn-dual-core"] | {"nonresidue": -77}),
        ("eta-t-2-239", {"ram.registers": 8}),
        ("eta-t-3-97", {"first.registers": 4, "second.registers": 2, "ram.registers": 8}),
    ],
)
def test_every_result_of_a_random_program_is_the_engines(machine, settings):
    for seed in range(3):
        program = pairc.random_program(seed, machine=machine, settings=settings)
        signature, generator = program.image.program.signature, random.Random(seed)
        inputs = {}
        for port in signature.inputs:
            like = [[0]] * (3 if port.length is None else port.length) if port.address is None else [0]
            inputs[port.name] = next(values(port, like, generator))
        expected = []
        for record in start(program.image, inputs, machine=program.machine).records():
            expected += [event.new for event in record.events if event.unit != "host"]
        tape = ParallelRecording(program.machine, program.image, inputs).tape
        results = Bench(Experiment(pack(tape), signature, inputs, 0, 0, False, None)).results(inputs, generator)
        kinds = np.frombuffer(tape.operations, np.uint32)[::FIELDS]
        assert expected and [results(point) for point in np.flatnonzero(kinds == Kind.TRANSFER)] == expected


def _compiled_for(field, folder, source):
    if field == "prime":
        return compile_for_pipelined(folder, source)
    return compile_for_eta_t(folder, source, field)


@pytest.mark.parametrize("machine", ["bls12-381-pipelined", "eta-t-2-239", "eta-t-3-97"])
@pytest.mark.parametrize("factor", ["k", "a"])
def test_only_a_program_that_touches_its_secret_is_flagged(tmp_path, machine, factor):
    ports = ".input k: Fq, secret\n.input a: Fq\n.output b: Fq, secret"
    (tmp_path / "f.s").write_text(f"{ports}\nmultiplier.mul b, {factor}, a\nwait 9\nhalt\n")
    program = pairc.compile(tmp_path / "f.s", machine=machine, settings=SMALL[machine])
    assert program.leak(k=0, a=101, traces=400, jobs=1).leaks == (factor == "k")


@pytest.mark.parametrize("field", ["prime", "binary", "ternary"])
def test_what_a_public_output_gives_away_is_excused(tmp_path, field):
    result = "k * a + a" if field == "prime" else "@frobenius(k * a + a, 1)"
    source = f"program f(secret k: Fq, a: Fq) -> (y: Fq) {{ y = {result}; }}"
    leakage = _compiled_for(field, tmp_path, source).leak(k=0, a=110, traces=400, jobs=1)
    assert leakage.excused_terms and not leakage.leaks


def test_a_sample_counts_the_bits_that_the_core_holds(tmp_path):
    (tmp_path / "f.s").write_text(".input a: Fq, secret\n.output b: Fq\npreadder.negate b, a\nwait 1\nhalt\n")
    program = pairc.compile(tmp_path / "f.s", machine="eta-t-3-97")
    # Seven trits are not 0, and each is one bit of two. The host writes them over zeros, which counts twice.
    means = program.leak(a="2100120221", traces=40, jobs=1).means[0]
    assert (means[0], means[-1]) == (14, 7)


def test_words_and_streams_are_followed(tmp_path):
    source = """program f(secret k: Word, xs: Fp[]) -> (secret ys: Fp[]) {
        for x in xs { ys.push(select(bit(k, 3) && k >> 4 < 9, x, x * x)); }
    }"""
    program = compile_for_pipelined(tmp_path, source)
    leakage = program.leak(k=8, xs=[2, 3], traces=400, jobs=1)
    assert leakage.leaks and list(leakage.means[0][leakage._recording.outputs]) == [1, 2]


@pytest.mark.parametrize("field", ["binary", "ternary"])
def test_a_secret_point_is_drawn_on_its_curve_and_followed_through_both_stages(tmp_path, field):
    source = "program f(secret p: Point, q: Point) -> (secret e: GT) { e = pairing(p, q); }"
    program = compile_for_eta_t(tmp_path, source, field)
    leakage = program.leak(traces=200, jobs=1)
    assert leakage.leaks and any("final_exponentiation" in line.functions for line in leakage.lines)
    drawn = list(islice(leakage._campaign.experiment.inputs(1, random.Random(0)), 10))
    assert len({tuple(inputs["p"]) for inputs in drawn}) == 10
    for inputs in drawn:
        check_inputs(program.machine, program.image, inputs)


def test_the_attack_on_a_subtraction_knows_montgomerys_form(tmp_path):
    source = "program f(secret x: Fq, a: Fq, b: Fq) -> (secret y: Fq) { y = (x - a) * (x - b) * x * a * b; }"
    (tmp_path / "f.pair").write_text(f"use core; field Fq = prime({2**63 - 25}); {source}")
    settings = SMALL_PIPELINED | {"characteristic": str(2**63 - 25)}
    program = pairc.compile(tmp_path / "f.pair", machine="bls12-381-pipelined", settings=settings)
    recovery = program.leak(traces=4000, jobs=1).recover(against="a")
    assert recovery.guess == recovery.true
    with pytest.raises(PaircError, match="follows the carries of a subtraction, and Fq has none"):
        compile_for_eta_t(tmp_path, source).leak(traces=40, jobs=1).recover(against="a")
