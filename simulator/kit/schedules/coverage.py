"""How much of a parallel machine some programs reach, measured by running them."""

from collections import defaultdict
from collections.abc import Hashable
from enum import Enum

from pairc.isa import AnyMachine, Image, ParallelMachine, micro

from ...engines.events import Record, operations_of
from ...engines.interface import DEFAULT_CYCLE_LIMIT
from ...host import start
from ..coverage import Goal
from ..ending import Steps
from .passages import MOST
from .programs import causes


class Situation(Enum):
    JUST_IN_TIME = "an operand in the first cycle in which it can be read"
    OLD_VALUE = "`old` while a result is on its way"
    TWO_RESULTS = "two results on their way to one register"
    ACROSS_A_ROUND = "a result on its way at `next`"
    ACROSS_A_CALL = "a result on its way at `call` or `return`"


_CROSSINGS = {"next": Situation.ACROSS_A_ROUND, "call": Situation.ACROSS_A_CALL, "return": Situation.ACROSS_A_CALL}


class ScheduleCoverage:
    def __init__(self, machine: ParallelMachine) -> None:
        self._machine = machine
        self._seen: defaultdict[str, set[Hashable]] = defaultdict(set)
        self._highest: defaultdict[str, int] = defaultdict(int)

    def add(self, machine: AnyMachine, image: Image) -> None:
        """Run a program that needs no inputs."""
        steps = Steps(start(image, {}, machine=machine, seed=0), DEFAULT_CYCLE_LIMIT)
        # For each register, the cycle from which its latest result can be read.
        ready: dict[int, int] = {}
        for record in steps:
            self._add_step(record)
            for operation in operations_of(machine, record):
                if isinstance(operation, micro.Start):
                    self._add_start(record, operation.latency, ready)
            crossing = _CROSSINGS.get(record.instruction.form.operation)
            if crossing and max(ready.values(), default=0) > record.cycle:
                self._seen["situation"].add(crossing)
        if steps.fault:
            self._seen["fault"].add(steps.fault.code)

    def goals(self) -> list[Goal]:
        machine, memories = self._machine, self._machine.memories
        counted = (
            ("forms", "form", len(machine.instruction.forms)),
            ("instruction addresses", "address", memories.instructions),
            ("registers read", "read", machine.sizes["r"]),
            ("registers written", "written", machine.sizes["r"]),
            ("situations", "situation", len(Situation)),
            ("causes of faults", "fault", len(set(causes(machine)))),
        )
        highest = (
            ("depth of calls", "calls", memories.call_stack),
            ("depth of loops", "loops", memories.loop_stack),
            ("rounds of a loop", "rounds", MOST),
        )
        goals = [Goal(name, len(self._seen[key]), possible) for name, key, possible in counted]
        return goals + [Goal(name, self._highest[key], possible) for name, key, possible in highest]

    def _add_step(self, record: Record) -> None:
        seen, highest, instruction = self._seen, self._highest, record.instruction
        seen["form"].add(instruction.form.mnemonic)
        seen["address"].add(record.before.address)
        seen["read"].update(source.offset for source in instruction.sources)
        seen["written"].update(event.target for event in record.events)
        highest["calls"] = max(highest["calls"], len(record.after.calls))
        highest["loops"] = max(highest["loops"], len(record.after.loops))
        if instruction.form.operation == "next":
            highest["rounds"] = max(highest["rounds"], record.before.loops[-1].finished + 1)

    def _add_start(self, record: Record, latency: int, ready: dict[int, int]) -> None:
        machine, met = self._machine, self._seen["situation"]
        for source in record.instruction.sources:
            if ready.get(source.offset) == record.cycle:
                met.add(Situation.JUST_IN_TIME)
            if ready.get(source.offset, 0) > record.cycle:
                met.add(Situation.OLD_VALUE)
        for result in record.instruction.results:
            earlier = ready.get(result.offset, 0)
            if earlier > record.cycle:
                met.add(Situation.TWO_RESULTS)
            delay = machine.files[machine.file_of[result.offset]].delay
            ready[result.offset] = max(earlier, record.cycle + latency + delay)
