import json

import pytest

from pairc.isa import PaircError, load_machine, serialise
from pairc.simulator import Coverage, faulting_program, start
from pairc.simulator.kit.faulting_programs import CAUSES
from pairc.simulator.kit.random_programs import random_program
from support.inspected import command

MACHINE = load_machine()


@pytest.mark.parametrize("seed", range(10))
def test_a_program_executes_every_form_at_every_width_and_halts(seed):
    records = list(start(random_program(MACHINE, seed), {}, machine=MACHINE, seed=0).records())
    assert {(record.instruction.form, record.before.width) for record in records} == {
        *((form, 1) for form in MACHINE.instruction.forms.values()),
        *((form, width) for form in MACHINE.microcode.forms.values() for width in form.steps or (1, 2)),
    }
    assert {"call", "arithmetic"} <= {
        "arithmetic" if record.instruction.form.steps else record.instruction.form.operation
        for record in records
        if record.instruction.returns
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_program_takes_digits_of_a_dense_word_just_before_its_end_and_beyond_it(seed):
    starts = [
        record.before.index * record.instruction.arguments[-1]
        for record in start(random_program(MACHINE, seed), {}, seed=0).records()
        if record.instruction.form.operation == "digit"
        and any(operand.bit_count() > 128 for event in record.events for operand in event.operands)
    ]
    assert any(368 <= each < 384 for each in starts)
    assert any(512 <= each < 528 for each in starts)


def reached(machine, images):
    coverage = Coverage(machine)
    for image in images:
        coverage.add(machine, image)
    return {goal.name: (goal.reached, goal.possible) for goal in coverage.goals()}


@pytest.mark.parametrize("settings", [{}, {"call_stack": 13, "loop_stack": 9, "m2": 100}])
def test_a_program_fills_both_stacks_and_runs_the_last_word_of_microcode(settings):
    machine = load_machine(settings=settings)
    for seed in range(3):
        states = [record.before for record in start(random_program(machine, seed), {}, seed=0).records()]
        assert max(len(state.calls) for state in states) == machine.memories.call_stack
        assert max(len(state.loops) for state in states) == machine.memories.loop_stack
        assert max(state.address for state in states if state.level == "microcode") == 767


def test_a_dozen_programs_reach_the_machines_limits():
    goals = reached(MACHINE, [random_program(MACHINE, seed) for seed in range(20, 32)])
    assert goals["rounds of a loop"] == (65_535, 65_535)
    assert goals["causes of faults"] == (0, 8)
    assert goals["elements of a stream"][0] > 32
    for name in ("situations", "bits of the index, in use", "bits of a port's number", "words read", "depth of calls"):
        assert goals[name][0] == goals[name][1], name


def test_coverage_counts_only_what_ran():
    goals = reached(MACHINE, [faulting_program(MACHINE, 5)])
    assert (goals["causes of faults"], goals["microcode addresses"], goals["depth of loops"]) == (
        (1, 8),
        (0, 768),
        (0, 6),
    )


@pytest.mark.parametrize("settings", [{}, {"m1": 24, "m2": 40, "instructions": 40, "call_stack": 3}])
def test_each_faulting_program_has_the_fault_of_its_seed_on_the_native_engine_too(settings):
    machine = load_machine(settings=settings)
    for seed, cause in enumerate(CAUSES):
        with pytest.raises(PaircError, match=cause.value):
            start(faulting_program(machine, seed), {}, engine="native").run()


def test_the_command_lists_only_files_on_its_output_and_reports_as_json(tmp_path):
    result = command("verify", "generate", "--faults", 1, "-o", tmp_path)
    assert result.stdout == f"wrote {tmp_path / 'random_0.pimg'}\nwrote {tmp_path / 'fault_0.pimg'}\n"
    report = json.loads(command("verify", "generate", "--faults", 8, "--json", "-o", tmp_path).stdout)
    assert {"name": "causes of faults", "reached": 8, "possible": 8} in report["coverage"]


def test_each_program_of_a_loadable_machine_is_measured_with_its_own_moduli(tmp_path):
    result = command("verify", "generate", "--machine", "universal", "--count", 3, "--json", "-o", tmp_path)
    assert {"name": "causes of faults", "reached": 0, "possible": 8} in json.loads(result.stdout)["coverage"]


def test_the_seed_decides_the_program():
    first, again, other = (serialise(random_program(MACHINE, seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"m1": 8}, "needs 22 words of M1, and the machine has 8"),
        ({"m2": 8}, "needs 16 words of M2"),
        ({"call_stack": 1}, "needs 3 nested calls"),
        ({"loop_stack": 1}, "nested loops"),
        ({"memories.microcode": 20}, "microcode words, and the machine has 20"),
        ({"instructions": 4}, "instructions, and the machine has 4"),
        ({"constants": 1}, "needs 2 constants"),
        ({"instruction.forms.jump.operation": "branch"}, "it has no instruction `jump`"),
        ({"instruction.forms.clear.bits": "11100 ddddddddd 000000010 00000000n"}, "expected a number from 0 to 1"),
    ],
)
def test_a_machine_that_is_too_small_is_refused(settings, message):
    with pytest.raises(PaircError, match=message):
        random_program(load_machine(settings=settings), 0)
