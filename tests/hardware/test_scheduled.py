"""The cores of scheduled machines in lock-step with the model, on Amaranth's simulator and in small fields."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

import pairc
from pairc.hardware import AmaranthBench, ScheduledCore, ScheduledEngine, scheduled_lock_step
from pairc.isa import Cause, Fault
from support.scheduled import PRIME, SMALL, SMALL_PIPELINED, P, Q, compile_for, compile_for_eta_t, describe, stage

FIELDS = f"use core; field Fp = prime({P}); field Fq = prime({Q});"


def agrees(program, inputs, bus="wishbone", image=None, is_wired=False):
    bench = AmaranthBench(ScheduledCore(program.machine, bus, program.image.program if is_wired else None))
    result = scheduled_lock_step(program.machine, image or program.image, inputs, bench, is_wired_for_it=is_wired)
    assert result.difference is None
    return result.outcome


def small(folder, machine, settings, source):
    (folder / "f.pair").write_text(source)
    return pairc.compile(folder / "f.pair", machine=machine, settings=settings)


@pytest.mark.parametrize("bus", ["wishbone", "axi4-lite"])
def test_the_pipelined_core_on_words_and_both_fields(tmp_path, bus):
    source = """program f(x: Fp, k: Fq, w: Word, i: Word) -> (y: Fp, l: Fq, a: Word[3]) {
        y = x; rolled for _ in 0..3 { y = select(w < i, y * y - x, -y); }
        l = k * k - Fq(w << 9); a = [digit(w, i, 3) + w % 16, w >> 7, select(k == 5, 1000, w)];
    }"""
    program = small(tmp_path, "bls12-381-pipelined", SMALL_PIPELINED, FIELDS + source)
    outcome = agrees(program, {"x": [P - 2], "k": [Q - 1], "w": [P - 5], "i": [7]}, bus)
    assert outcome.outputs["l"] == [(1 - ((P - 5) << 9) % 2**64) % Q]


@pytest.mark.parametrize("length", [0, 2])
def test_streams_with_the_host_s_waits(tmp_path, length):
    source = """program f(xs: Fp[], ys: Fp[2][]) -> (sums: Fp[], total: Fp) {
        total = 1; for x, y in xs, ys { total = total * x + y[1]; sums.push(total); }
    }"""
    program = small(tmp_path, "bls12-381-pipelined", SMALL_PIPELINED, FIELDS + source)
    outcome = agrees(program, {"xs": [[2], [3]][:length], "ys": [[0, 5], [0, 7]][:length]})
    assert outcome.outputs["sums"] == [[7], [28]][:length]


def test_the_dual_core_processor_with_its_quadratic_products_and_free_control(tmp_path):
    source = f"""use tower; field Fq = prime({PRIME}); type F2 = Quadratic<Fq, -2>; type F6 = Cubic<F2, {{F2(1, 1)}}>;
        program f(a: F6, x: Fq) -> (b: F6, y: Fq) {{
            b = a * a + a; rolled for _ in 0..2 {{ b = square(b); }} y = x * x - b.c0.c0;
        }}"""
    settings = {"characteristic": str(PRIME), "mul.latency": 19, "mul2.latency": 22, "instructions": 512}
    agrees(small(tmp_path, "bn-dual-core", settings, source), {"a": [1, 2, PRIME - 1, 4, 5, 6], "x": [PRIME - 3]})


RAMS = {
    "first": {"registers": 12, "read_ports": 2, "write_ports": 1, "delay": 1},
    "second": {"registers": 9, "banks": 3, "read_ports": 1, "write_ports": 1, "delay": 2},
    "third": {"registers": 3, "read_ports": 3, "write_ports": 2},
}


@pytest.mark.parametrize(
    "shape",
    [
        {"product": {"latency": 9}, "sums": ("+", "-", "++", "+-", "++-")},
        {"product": {"latency": 1}, "files": RAMS},
        {"product": {"latency": 5}, "multiplier": {"pipelined": False, "lanes": 2}, "quadratic": -3},
    ],
    ids=["Barrett", "files", "serial"],
)
def test_other_shapes_of_machine(tmp_path, shape):
    source = """program f(x: Fq, y: Fq) -> (z: Fq, u: Quadratic<Fq, -3>) {
        z = x; for _ in 0..9 { z = z * z + y - x; } u = Quadratic::<Fq, -3>(x, z) * Quadratic::<Fq, -3>(y, -x);
    }"""
    agrees(
        compile_for(describe("prime", stage(**shape), instructions=256), tmp_path, source),
        {"x": [PRIME - 1], "y": [77]},
    )


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("again: wait 1\n call again", Cause.CALL_OVERFLOW),
        ("wait 3\n return", Cause.CALL_UNDERFLOW),
        ("adder0.zero r[1]\n wait 2", Cause.END_OF_CODE),
        ("wait 1\n wait 1", Cause.ILLEGAL_WORD),
    ],
)
def test_faults_have_the_model_s_cause_and_address(tmp_path, code, cause):
    (tmp_path / "f.s").write_text(f"{code}\n")
    program = pairc.compile(tmp_path / "f.s", machine="bls12-381-pipelined", settings=SMALL_PIPELINED)
    image = program.image
    if cause is Cause.ILLEGAL_WORD:
        (overlay,) = image.program.overlays
        damaged = replace(overlay, words=(overlay.words[0], overlay.words[1] | 1))
        image = replace(image, program=replace(image.program, overlays=(damaged,)))
    outcome = agrees(program, {}, image=image)
    assert isinstance(outcome, Fault) and outcome.cause is cause


TWO_STAGES = """program f(x: Fq, y: Fq) -> (z: Fq, w: Fq) {
    var u = x; rolled for _ in 0..12 { u = @frobenius(u, -1) * y - @frobenius(u, 1) + 1; }
    z = u * x + @frobenius(u, machine.direction) - 1; w = -z;
}"""
SMALL_FILES = {"first.registers": 4, "second.registers": 2, "ram.registers": 8, "instructions": 256}


@pytest.mark.parametrize(("field", "is_wired"), [("binary", False), ("ternary", True)])
def test_two_stages_in_a_binary_or_ternary_field(tmp_path, field, is_wired):
    settings = {key: value for key, value in SMALL_FILES.items() if field == "ternary" or key[0] not in "fs"}
    program = compile_for_eta_t(tmp_path, TWO_STAGES, field, **settings)
    agrees(program, {"x": [123_456], "y": [98_765]}, is_wired=is_wired)


def test_overlapped_runs_follow_one_another_at_the_model_s_interval(tmp_path):
    program = compile_for_eta_t(tmp_path, TWO_STAGES, "binary", instructions=256)
    machine, code = program.machine, program.image.program
    runs = [{"x": [1000 * n + 7], "y": [99_999 - n]} for n in range(4)]
    expected = [pairc.simulator.run(program.image, inputs) for inputs in runs]
    engine = ScheduledEngine(machine, AmaranthBench(ScheduledCore(machine, program=code)), code)
    assert list(engine.overlapped(code, runs, 1000)) == [run.outputs for run in expected]
    intervals = {later - earlier for earlier, later in pairwise(engine.beginnings(1))}
    assert intervals == {max(expected[0].counters.stage_cycles)}


@pytest.mark.slow_except("bn-dual-core-False", "bn-dual-core-True")
@pytest.mark.parametrize(("machine", "faults"), [*((name, False) for name in SMALL), ("bn-dual-core", True)])
def test_the_kit_s_random_programs(machine, faults):
    outcome = agrees(pairc.random_program(0, machine=machine, settings=SMALL[machine], faults=faults), {})
    assert isinstance(outcome, Fault) is faults
