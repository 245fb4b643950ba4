"""The kit on parallel machines: its random programs, its files, and its comparison."""

import json
from functools import cache

import pytest

import pairc
from pairc import PaircError
from pairc.isa import serialise
from pairc.simulator import ScheduleCoverage
from pairc.simulator.kit.schedules.programs import causes
from support.scheduled import SMALL

PIPELINED = "bls12-381-pipelined"


@cache
def drawn(machine, seed, faults=False):
    return pairc.random_program(seed, machine=machine, settings=SMALL[machine] | {"instructions": 512}, faults=faults)


@pytest.mark.parametrize("name", SMALL)
def test_one_program_has_every_form_and_fills_the_stacks_and_the_memory(name, tmp_path):
    program = drawn(name, 7)
    coverage = ScheduleCoverage(program.machine)
    coverage.add(program.machine, program.image)
    reached = {goal.name for goal in coverage.goals() if goal.reached == goal.possible}
    assert reached >= {"forms", "situations", "depth of calls", "depth of loops"}
    assert len(program.image.program.overlays[0].words) == 512
    (tmp_path / "again.s").write_text(program.assembly)
    assert pairc.compile(tmp_path / "again.s").run(seed=1).outputs == program.run(seed=1).outputs


def test_a_seed_gives_one_program():
    assert serialise(drawn.__wrapped__(PIPELINED, 7).image) == serialise(drawn(PIPELINED, 7).image)


@pytest.mark.parametrize("name", [PIPELINED, "eta-t-2-239"])
def test_each_seed_faults_as_it_is_meant_to(name):
    for seed, cause in enumerate(causes(drawn(name, 0, True).machine)):
        with pytest.raises(PaircError, match=cause.value):
            drawn(name, seed, True).run()


def test_a_small_memory_loses_passages_or_is_refused():
    assert pairc.random_program(0, machine="bn-dual-core", settings={"instructions": 60}).run().cycles > 0
    with pytest.raises(PaircError, match=r"`fault_4` needs .* instructions, and the machine holds 12"):
        pairc.random_program(4, machine="bn-dual-core", settings={"instructions": 12}, faults=True)


@pytest.mark.parametrize("name", [PIPELINED, "eta-t-3-97"])
def test_the_trace_leads_from_the_first_registers_to_the_last(name, tmp_path):
    inspection = drawn(name, 7).inspect()
    inspection.export(tmp_path)
    registers = (tmp_path / "r.initial.hex").read_text().split()
    lines = (tmp_path / "expected.trace").read_text().splitlines()
    for line in lines:
        for field in line.partition(";")[0].split():
            if field.startswith("r["):
                registers[int(field[2 : field.index("]")])] = field.partition("=")[2]
    expected = (tmp_path / "r.expected.hex").read_text().split()
    assert [int(word, 16) for word in registers] == [int(word, 16) for word in expected]
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["steps"] == len(lines) and manifest["files"] == sorted(each.name for each in tmp_path.iterdir())
    assert inspection.compare(tmp_path / "expected.trace").difference is None

    number = next(number for number, line in enumerate(lines) if " r[" in line.partition(";")[0])
    lines[number] = lines[number].replace("]=", "]=1", 1)
    (tmp_path / "wrong.trace").write_text("\n".join(lines))
    comparison = inspection.compare(tmp_path / "wrong.trace")
    assert comparison.agreeing_steps == number and "in the trace, and" in comparison.difference.render()
    assert inspection.compare(tmp_path / "wrong.trace", ignore=["r"]).difference is None


def test_a_fault_is_exported_and_compared(tmp_path):
    drawn(PIPELINED, 7).inspect().export(tmp_path)
    inspection = drawn(PIPELINED, 3, True).inspect()
    inspection.export(tmp_path)
    assert not (tmp_path / "r.expected.hex").exists()
    assert inspection.compare(tmp_path / "expected.trace").fault == "return with no call in progress"
