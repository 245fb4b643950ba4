"""A loop as modulo scheduling sees it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple

from pairc.isa import FunctionalUnit

from ....ir.structure import Value, Words
from ..datapath import Datapath
from ..operations import Repeat, Task, move

# The search takes too long for a larger body, which keeps the units busy by itself.
MAX_TASKS = 128
# It does not know in which bank a value will lie. Beyond so many tasks, what it finds seldom fits their ports.
MAX_TASKS_IN_BANKS = 16


class Dependence(NamedTuple):
    """`reader` takes the `value` that `source` gave, `distance` rounds earlier."""

    source: Task
    value: Value
    reader: Task
    distance: int


@dataclass(eq=False)
class SteadyLoop:
    """Its rounds are all alike. A `carried` value is first its `initial` one, then what the round before yields."""

    datapath: Datapath
    tasks: list[Task]
    carried: Words
    initial: Words
    yields: Words
    results: Words
    rounds: int

    @cached_property
    def dependences(self) -> list[Dependence]:
        sources = {value: task for task in self.tasks for value in task.results}
        previous = dict(zip(self.carried, self.yields, strict=True))
        dependences = []
        for task in self.tasks:
            for operand in dict.fromkeys(task.arguments):
                value = previous.get(operand, operand)
                if value in sources:
                    dependences.append(Dependence(sources[value], value, task, int(operand in previous)))
        return dependences

    @cached_property
    def invariants(self) -> set[Value]:
        read, own = set[Value](), set(self.carried)
        for task in self.tasks:
            read.update(task.arguments)
            own.update(task.results)
        return read - own

    @cached_property
    def independent_parts(self) -> set[frozenset[Task]]:
        """The connected components of the graph of dependences."""
        parts = {task: frozenset([task]) for task in self.tasks}
        for source, _, reader, _ in self.dependences:
            joined = parts[source] | parts[reader]
            parts |= dict.fromkeys(joined, joined)
        return set(parts.values())

    @cached_property
    def delay(self) -> int:
        """The cycles from a task's end until its result can be read. A lone accumulator cannot serve all results."""
        return min((file.delay for file in self.datapath.files.values() if file.registers > 1), default=0)

    @cached_property
    def least_period(self) -> int:
        """The minimum initiation interval: what the busiest units need, or the longest recurrence if that is more."""
        period = self._period_of_units()
        # Doubling and halving, since a recurrence through slow units may take thousands of cycles.
        step = 1
        while not self._recurrences_fit(period + step - 1):
            period += step
            step *= 2
        while step > 1:
            step //= 2
            if not self._recurrences_fit(period + step - 1):
                period += step
        return period

    def has_ports_for(self, period: int) -> bool:
        """Whether all files together could serve a round's operands and results in so many cycles."""
        reads = sum(len(set(task.arguments)) for task in self.tasks)
        writes = sum(len(task.results) for task in self.tasks)
        datapath = self.datapath
        ports = sum(min(file.ports, file.read_ports + file.write_ports) for file in datapath.files.values())
        return (
            reads <= period * sum(map(datapath.read_ports, datapath.files))
            and writes <= period * sum(map(datapath.write_ports, datapath.files))
            and reads + writes <= period * ports
        )

    def _period_of_units(self) -> int:
        # The cycles of lanes that are needed of each set of units, by the tasks that can use just those.
        loads: Counter[frozenset[FunctionalUnit]] = Counter()
        period = 1
        for task in self.tasks:
            units = frozenset(option.unit for option in task.options)
            loads[units] += min(option.busy * option.lanes for option in task.options)
            period = max(period, min(option.busy for option in task.options))
        for units in loads:
            load = sum(loads[some] for some in loads if some <= units)
            period = max(period, ceil(load / sum(unit.lanes for unit in units)))
        return period

    def _recurrences_fit(self, period: int) -> bool:
        """Bellman and Ford: earliest cycles settle unless some task would have to follow itself."""
        earliest = dict.fromkeys(self.tasks, 0)
        for _ in range(len(self.carried) + 2):
            before = dict(earliest)
            for source, _, reader, distance in self.dependences:
                ready = earliest[source] + source.latency + self.delay - distance * period
                earliest[reader] = max(earliest[reader], ready)
        return earliest == before


def steady_loop(loop: Repeat, datapath: Datapath) -> SteadyLoop | None:
    """The loop, if it is worth modulo scheduling. Where products go in rounds, no unit is free for the next round."""
    if datapath.round_cycles or not loop.is_long or len(set(loop.order)) > 1:
        return None
    body = loop.blocks[loop.order[0]]
    tasks = [op for op in body.ops if isinstance(op, Task)]
    if not tasks or len(tasks) < len(body.ops):
        return None
    # Each carried value must be the result of a task of its own: a copy, if need be.
    unclaimed = {value for task in tasks for value in task.results}
    yields = []
    for value in body.yields:
        if value in unclaimed:
            unclaimed.remove(value)
            yields.append(value)
        elif datapath.copies:
            tasks.append(move(value, datapath.copies, loop.origin))
            yields += tasks[-1].results
        else:
            return None
    if len(tasks) > (MAX_TASKS_IN_BANKS if datapath.has_banks else MAX_TASKS):
        return None
    return SteadyLoop(datapath, tasks, body.parameters, loop.arguments, tuple(yields), loop.results, len(loop.order))
