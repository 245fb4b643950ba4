"""The native engine of parallel machines against the one in Python."""

import subprocess
import sys

import pytest

import pairc
from pairc import PaircError
from pairc.simulator.engines import segments
from pairc.simulator.engines.native.tapes import Tape
from support.scheduled import SMALL, SMALL_PIPELINED, P, compile_for_pipelined


@pytest.fixture
def replays(monkeypatch):
    """Whether each tape ran. A segment gets its tape on its second visit."""
    outcomes, run = [], Tape.run
    monkeypatch.setattr(segments.SegmentEngine, "_is_worth_a_tape", lambda *_: True)
    monkeypatch.setattr(Tape, "run", lambda *given: outcomes.append(run(*given)) or outcomes[-1])
    return outcomes


@pytest.mark.parametrize(
    ("machine", "settings"),
    [
        ("bls12-381-pipelined", {"instructions": 512, "registers": 32, "banks": 4}),
        ("bls12-381-pipelined", SMALL_PIPELINED | {"montgomery": False}),
        ("bn-dual-core", {}),
        ("bn-dual-core", SMALL["bn-dual-core"] | {"nonresidue": -77}),
        ("eta-t-2-239", {"ram.registers": 8}),
        ("eta-t-3-97", {"first.registers": 4, "second.registers": 2, "ram.registers": 8}),
    ],
)
def test_random_programs_give_the_same_outputs_and_counters(replays, machine, settings):
    for seed in range(2):
        program = pairc.random_program(seed, machine=machine, settings=settings)
        expected = program.run(engine="reference", seed=1)
        program.run(seed=2)
        replays.clear()
        result = program.run(seed=1)
        assert replays and all(replays)
        assert (result.outputs, result.counters) == (expected.outputs, expected.counters)


def test_streams_of_other_lengths_and_the_cycle_limit(replays, tmp_path):
    source = "program f(xs: Fp[]) -> (y: Fp) { y = 1; for x in xs { y = y * x + 1; } }"
    program = compile_for_pipelined(tmp_path, source)
    for xs, y in (([2, 3, 4], 41), ([], 1), ([P - 1], 0), ([1] * 5, 6)):
        result = program.run(xs=xs)
        assert result.integers["y"] == y and result.counters == program.run(xs=xs, engine="reference").counters
    assert any(replays)
    with pytest.raises(PaircError, match="cycle limit"):
        program.run(xs=[1] * 5, cycle_limit=100)


def test_a_word_that_is_no_element_or_was_never_written_is_left_to_python(replays, tmp_path):
    def assembled(data):
        code = f".machine bn-dual-core\n.output b: Fp\n{data}\ncau0.add b, r[9], r[9]\nwait 1\nhalt\n"
        (tmp_path / "f.s").write_text(code)
        return pairc.compile(tmp_path / "f.s")

    program = assembled(f".data {2**256 - 1}, at = r[9]")
    assert [program.run().integers["b"] for _ in range(2)] == [(2**257 - 2) % program.machine.moduli[0]] * 2
    with pytest.raises(PaircError, match="never written"):
        pairc.simulator.run(assembled("").image, {}, machine=program.machine)
    assert replays == [False, False]


def test_llvm_is_loaded_only_once_runs_have_repeated_enough(tmp_path):
    code = ".machine bn-dual-core\n.input a: Fp\nloop 5000\ncau0.add a, a, a\nwait 1\nnext\nhalt\n"
    (tmp_path / "f.s").write_text(code)
    script = """import sys, pairc
program = pairc.compile("f.s")
for _ in range(8):
    program.run(a=1)
    print(int("llvmlite" in sys.modules), end="")"""
    loaded = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert loaded.stdout.startswith("00") and loaded.stdout.endswith("1")
