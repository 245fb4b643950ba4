import random

import pytest

from pairc.assembler import assemble
from pairc.isa import load_machine
from pairc.simulator import Run, run, run_batch
from pairc.simulator.engines.native import core, repeaters
from pairc.simulator.engines.native.jit import host_processor
from pairc.simulator.engines.native.lanes import LaneWords
from support.engines import agreed_outcome, random_loop

MACHINE = load_machine()


@pytest.fixture
def compiled(monkeypatch):
    """Makes every loop hot at once, and lists the bodies that get a repeater."""
    monkeypatch.setattr(core, "_machines", {})
    monkeypatch.setattr(core, "RUNS_BETWEEN_PAUSES", 5)
    monkeypatch.setattr(repeaters, "RUNS_BETWEEN_PAUSES", 5)
    monkeypatch.setattr(repeaters, "PAUSES_UNTIL_HOT", 1)
    bodies, original = [], repeaters.Repeaters._compile

    def recorded(self, slots):
        bodies.append(slots)
        return original(self, slots)

    monkeypatch.setattr(repeaters.Repeaters, "_compile", recorded)
    return bodies


def test_random_loops_agree_with_the_reference(compiled):
    for seed in range(24):
        result, _ = agreed_outcome(MACHINE, random_loop(MACHINE, random.Random(seed)))
        assert isinstance(result, Run)
    assert len(compiled) == 24


def test_a_copy_is_not_read_once_a_base_has_overwritten_it(compiled):
    body = "add m1[0], m1[0], m2[0]\ndouble d[0], rr\nadd m1[1], m1[1], rb\nnegate m2[0], x[0]\nadd m1[2], m1[1], ra"
    source = f"literal m2[0], 3\nbind m2[0], m2[0], m2[0]\ncall f\nhalt\nf: loop 20\n{body}\nnext\nreturn"
    assert isinstance(agreed_outcome(MACHINE, assemble(source))[0], Run)
    assert len(compiled) == 1


def test_every_cycle_limit_stops_at_the_same_word(compiled):
    image = assemble("literal m1[0], 1\nloop 14\ndouble m1[0], m1[0]\nnext\nhalt")
    total = agreed_outcome(MACHINE, image)[0].counters.cycles
    finished = [isinstance(agreed_outcome(MACHINE, image, cycle_limit=limit)[0], Run) for limit in range(total + 1)]
    assert finished == [False] * total + [True]
    assert len(compiled) == 1


@pytest.mark.parametrize("entry", ["loop 9\nadd m1[2], m1[2], m1[0]\njump body\nnext", "jump body"])
def test_a_body_that_is_reached_by_a_jump_runs_as_the_loop_in_progress_says(compiled, entry):
    source = f"""literal m1[0], 1
        loop 20
        body: double m1[0], m1[0]
        next
        branch end
        zero m1[1]
        {entry}
        end: halt"""
    agreed_outcome(MACHINE, assemble(source))
    assert len(compiled) == 1


@pytest.mark.parametrize("body", ["count m1[0]", "index m1[0], 1", "clear m1[0], 2", "modulus 1", "nop\n" * 33])
def test_other_loops_stay_with_the_executor(compiled, body):
    assert isinstance(agreed_outcome(MACHINE, assemble(f"loop 30\n{body}\nnext\nhalt"))[0], Run)
    assert not compiled


def test_lanes_have_repeaters_too(compiled, monkeypatch):
    monkeypatch.setattr("pairc.simulator.lockstep.fastest_lanes", lambda bits: LaneWords(bits, host_processor()))
    body = "sub rr, a, r\nbit rr, 0\nselect r, rr, ra\ndouble a, rr"
    image = assemble(f".input a: Fp\n.output r: Fp\nliteral r, 5\nloop 30\n{body}\nnext\nhalt")
    inputs = [{"a": [number]} for number in range(8)]
    assert list(run_batch(image, inputs, jobs=1)) == [run(image, each, engine="reference") for each in inputs]
    assert len(compiled) == 1
