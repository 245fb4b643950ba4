import pytest

from pairc.assembler import assemble
from pairc.isa import PaircError, load_machine
from pairc.simulator import DEFAULT_CYCLE_LIMIT, lockstep, rerun, reruns, run

MACHINE = load_machine()
OPTIONS = {"machine": MACHINE, "engine": "native", "trust_inputs": False, "seed": 1, "cycle_limit": DEFAULT_CYCLE_LIMIT}
PORTS = ".input a: Fp\n.input noise: Fp, random\n.output r: Fp\n"


def test_later_runs_take_the_fast_path_and_see_nothing_of_earlier_ones(monkeypatch):
    image = assemble(PORTS + "add m1[0], m1[0], a\nadd r, m1[0], noise\nhalt")
    calls, original = [], lockstep.Lockstep.run
    monkeypatch.setattr(lockstep.Lockstep, "run", lambda *arguments: calls.append(1) or original(*arguments))
    for number in range(3):
        options = OPTIONS | {"seed": number}
        assert rerun(image, {"a": [number]}, **options) == run(image, {"a": [number]}, **options)
    assert len(calls) == 2
    unseeded = [rerun(image, {"a": [0]}, **OPTIONS | {"seed": None}) for _ in range(2)]
    assert unseeded[0] != unseeded[1]


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (0, {}, "no call in progress"),
        (MACHINE.moduli[0], {}, "out of range"),
        (1, {"cycle_limit": 1}, "cycle limit"),
    ],
)
def test_a_later_run_fails_as_a_first_would(a, options, message):
    image = assemble(PORTS + "move r, a\nzero a\nbranchnot end\nreturn\nend: halt")
    rerun(image, {"a": [1]}, **OPTIONS)
    with pytest.raises(PaircError, match=message):
        rerun(image, {"a": [a]}, **OPTIONS | options)


def test_few_images_are_held():
    for _ in range(2 * reruns.MOST_IDLE):
        rerun(assemble("halt"), {}, **OPTIONS)
        assert 1 <= len(reruns._idle) <= reruns.MOST_IDLE
