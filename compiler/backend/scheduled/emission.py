"""From a schedule and its registers to words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pairc.assembler import Statement
from pairc.isa import LOOP_COUNT_BITS, Operand, Origin

from ...ir.structure import Value
from .stretch import Placement, Schedule
from .variables import Word

LONGEST_WAIT = (1 << LOOP_COUNT_BITS) - 1


def emit(schedule: Schedule, registers: Mapping[Value, int], origin: Origin) -> list[Statement]:
    """`origin` is that of the loop, if the schedule has a window."""
    starts: dict[int, list[Placement]] = defaultdict(list)
    for placement in schedule.placements:
        starts[placement.cycle].append(placement)
    control: dict[int, Statement] = {}
    if window := schedule.window:
        control[window.start] = Statement("loop", (window.repeats,), origin=origin)
        control[window.stop] = Statement("next", origin=origin)
    words: list[Statement] = []
    # For each register, the cycle in which the last result that is on its way there arrives.
    awaited: dict[int, int] = defaultdict(int)
    now = 0
    # For each cycle in which results are still to arrive, the origin of a task that gives one.
    pending: dict[int, Origin] = {}
    for cycle in sorted({*starts, *control, schedule.end}):
        # A wait is charged to the line of the first result that does not arrive before it ends.
        pending = {arrival: its_origin for arrival, its_origin in pending.items() if arrival >= cycle}
        words += _waits(cycle - now, pending[min(pending)] if pending else origin)
        now = cycle
        if cycle in control:
            words.append(control[cycle])
        for _, option, task in starts[cycle]:
            operands = [Operand("r", registers[value]) for value in task.results]
            for value in task.arguments:
                register = registers[value]
                operands.append(Operand("old" if awaited[register] > now else "r", register))
            leaves = {value: registers[value] for value in task.results}
            leaves |= zip(task.stands_for, list(leaves.values()), strict=False)
            words.append(Word(option.mnemonic, (*operands, *task.numbers), origin=task.origin, leaves=leaves))
            for value in task.results:
                arrival = schedule.arrivals[value]
                awaited[registers[value]] = max(awaited[registers[value]], arrival)
                pending[arrival] = task.origin
    return words


def _waits(cycles: int, origin: Origin) -> Iterator[Statement]:
    for passed in range(0, cycles, LONGEST_WAIT):
        yield Statement("wait", (min(cycles - passed, LONGEST_WAIT),), origin=origin)
