"""Lays a modulo scheduled loop into a timetable, overlapped with the stretch that leads up to it.

A few rounds are written out at their modulo cycles. They fill the pipeline, run steadily for a while, and drain it.
Repeating a window of the steady part then makes up the other rounds.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from math import ceil
from random import Random

from ....ir.structure import Value, fresh
from ..list_scheduling import place_in_order, singly
from ..operations import Task
from ..reservations import NEVER
from ..stretch import LiveRange, Placement, Schedule, Stretch, Window
from ..timetable import Timetable
from .annealing import find_timing
from .kernel import Kernel, build_kernel, shifted
from .loop import SteadyLoop

PERIODS = 3
SEEDS = 16
# Annealing knows nothing of ports. A period is given up after so many timings that lack ports or registers.
MAX_MISFITS = 6
# Kernels are tried until they have this many tasks in all; or up to MAX_KERNELS of them, if none fits.
ENOUGH_TASKS = 75
MAX_KERNELS = 4
# By how many cycles a loop may begin later than latencies alone would allow.
SLIPS = (*range(8), 10, 16, 32, 64, 128)
# How often the stretch is scheduled for each slip, and by how many cycles a task that found no place may move up.
TRIES = 3
MAX_BOOST = 16


@dataclass(frozen=True)
class Overlap:
    """The steady state is reached in the cycle `filled`."""

    schedule: Schedule
    kernel: Kernel
    filled: int


def overlap(stretch: Stretch, loop: SteadyLoop) -> Overlap | None:
    """The fastest overlap that is found, at the least period that gives any. What lasts is needed after the loop."""
    best = None
    for period in range(loop.least_period, loop.least_period + PERIODS):
        if not loop.has_ports_for(period):
            continue
        for tried, kernel in enumerate(_kernels(stretch, loop, period), 1):
            best = _earliest(stretch, kernel, best.filled if best else NEVER) or best
            if tried >= (ENOUGH_TASKS / len(loop.tasks) if best else MAX_KERNELS):
                break
        if best:
            break
    return best


def _kernels(stretch: Stretch, loop: SteadyLoop, period: int) -> Iterator[Kernel]:
    capacities = dict(stretch.capacities)
    for value, file in stretch.entering.items():
        if value in loop.invariants or value in stretch.lasting:
            capacities[file] -= 1
    misfits = 0
    for seed in range(SEEDS):
        timing = find_timing(loop, period, seed)
        if timing is None:
            continue
        if kernel := build_kernel(loop, period, timing, capacities):
            yield kernel
        elif (misfits := misfits + 1) == MAX_MISFITS:
            return


def _earliest(stretch: Stretch, kernel: Kernel, to_beat: int) -> Overlap | None:
    """The overlap whose first round ends soonest, if that is before the cycle `to_beat`."""
    loop = kernel.loop
    # A first value is best where a round before the first would have left it.
    preferred = {first: kernel.files[value] for first, value in zip(loop.initial, loop.yields, strict=True)}
    stretch = replace(stretch, preferred=preferred)
    least = _least_offset(stretch, kernel)

    def beginning_in(offset: int) -> Overlap | None:
        rounds = _Rounds(kernel, offset, stretch.lasting)
        table = _fit_before(stretch, rounds, Random(offset))
        if table is None:
            return None
        window = rounds.window if rounds.window.repeats > 1 else None
        return Overlap(table.schedule(window), kernel, rounds.window.start)

    # If the stretch does not fit even with time for its tasks to run one by one, it is registers that are lacking.
    leisurely = None
    if to_beat == NEVER:
        leisurely = beginning_in(least + sum(task.options[0].busy for task in stretch.tasks))
        if leisurely is None:
            return None
        to_beat = leisurely.filled
    for slip in SLIPS:
        if least + slip + kernel.span < to_beat and (found := beginning_in(least + slip)):
            return found
    return leisurely


def _least_offset(stretch: Stretch, kernel: Kernel) -> int:
    """When the first round could begin if only latencies held it back."""
    ready: dict[Value, int] = defaultdict(int)
    for task in stretch.tasks:
        start = max((ready[value] for value in task.arguments), default=0)
        ready |= dict.fromkeys(task.results, start + task.latency)
    # All of the stretch must be over when the first round is.
    offset = max(0, max(ready.values(), default=0) - kernel.span)
    for value, first in zip(kernel.loop.carried, kernel.loop.initial, strict=True):
        ready[value] = ready[first]
    for task, (cycle, _) in kernel.timing.items():
        for value in task.arguments:
            offset = max(offset, ready[value] - cycle)
    return offset


def _fit_before(stretch: Stretch, rounds: "_Rounds", random: Random) -> Timetable | None:
    """Place the stretch's tasks around the pinned rounds, in the order in which they must start at the latest.

    A task that finds no place gets a boost, and so comes earlier in the next try (Joslin and Clements, "Squeaky wheel
    optimization", 1999).
    """
    boosts: dict[Task, float] = defaultdict(float)
    for _ in range(TRIES):
        table = Timetable(stretch)
        if not table.pin(rounds.placements, rounds.live_ranges, rounds.invariants):
            return None
        latest: dict[Task, float] = {}
        for task in reversed(stretch.tasks):
            needed: float = rounds.window.start
            for value in task.results:
                readers = stretch.readers.get(value, ())
                needed = min(needed, table.first_pinned_read(value), *(latest[reader] for reader in readers))
            latest[task] = needed - task.latency - boosts[task] - random.random()
        failed = place_in_order(table, singly(sorted(stretch.tasks, key=latest.__getitem__)))
        if failed is None:
            arrivals = [table.homes[value].arrival for task in stretch.tasks for value in task.results]
            return table if max(arrivals, default=0) <= rounds.window.start else None
        boosts[failed] += MAX_BOOST * random.random()
    return None


class _Rounds:
    """The rounds that are written out, from the cycle `offset` on."""

    def __init__(self, kernel: Kernel, offset: int, lasting: Set[Value]) -> None:
        self._kernel = kernel
        self._lasting = lasting
        loop, copies = kernel.loop, kernel.copies
        self.invariants = loop.invariants
        # The steady part begins when the first round is over, and ends before the last round begins.
        written = ceil(kernel.span / kernel.period) + copies + 1
        written = min(loop.rounds, written + (loop.rounds - written) % copies)
        start = offset + kernel.span
        self.window = Window(start, start + copies * kernel.period, 1 + (loop.rounds - written) // copies)
        self.placements: list[Placement] = []
        # Each result's own live range, with its colour in the kernel.
        self._coloured: list[tuple[LiveRange, int]] = []
        carried = loop.initial
        for number in range(written):
            names = dict(zip(loop.carried, carried, strict=True))
            tasks = loop.tasks
            if number == written - 1:
                names |= zip(loop.yields, loop.results, strict=True)
                tasks = self._needed_last()
            for task in tasks:
                self._write_out(task, names, offset + number * kernel.period, number % copies)
            carried = tuple(map(names.get, loop.yields, loop.yields))
        self.live_ranges = self._coalesced()

    def _needed_last(self) -> list[Task]:
        """The last round leaves out what only a further round would use."""
        loop = self._kernel.loop
        needed = {value for value, result in zip(loop.yields, loop.results, strict=True) if result in self._lasting}
        tasks = []
        for task in reversed(loop.tasks):
            if not needed.isdisjoint(task.results):
                needed.update(task.arguments)
                tasks.append(task)
        return tasks[::-1]

    def _write_out(self, task: Task, names: dict[Value, Value], shift: int, copy: int) -> None:
        """`names` has the value that stands in this round for each of the loop's."""
        kernel = self._kernel
        arguments = tuple(map(names.get, task.arguments, task.arguments))
        results = tuple(map(names.setdefault, task.results, fresh(task.results)))
        cycle, option = kernel.timing[task]
        written = replace(task, arguments=arguments, results=results, stands_for=task.results)
        self.placements.append(Placement(cycle + shift, option, written))
        for value, result in zip(task.results, results, strict=True):
            lifetime = shifted(kernel.lifetimes[value], shift)
            stop = NEVER if result in self._lasting else lifetime.stop
            live = LiveRange((result,), kernel.files[value], lifetime.start, stop)
            self._coloured.append((live, kernel.colours[value, copy]))

    def _coalesced(self) -> list[LiveRange]:
        """The live ranges, with those of one colour joined where the window touches them.

        The window then leaves each value in the register where it expects the same value of an earlier round.
        """
        window = self.window
        if window.repeats == 1:
            return [live for live, _ in self._coloured]
        started = {value for cycle, _, task in self.placements if cycle < window.stop for value in task.results}
        # A register that awaits one of the window's results stays with its colour until that has arrived.
        horizon = max(live.start for live, _ in self._coloured if live.values[0] in started)
        ranges = []
        members: dict[tuple[str, int], list[LiveRange]] = defaultdict(list)
        for live, colour in self._coloured:
            if live.start <= horizon and window.start < live.stop < NEVER:
                members[live.file, colour].append(live)
            else:
                ranges.append(live)
        for (file, _), alike in members.items():
            start = min(window.start, *(live.start for live in alike))
            stop = max(window.stop, *(live.stop for live in alike))
            ranges.append(LiveRange(tuple(live.values[0] for live in alike), file, start, stop))
        return ranges
