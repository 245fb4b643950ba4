"""A schedule in the making. Each task gets the first cycle in which it has its operands, a unit, ports and a register.

A value takes a register from its arrival, not from the start of its task: until then `old` still reads what was there.
While some of its readers are not yet placed, it keeps that register for as long as any is free. So no task that is
placed later can take a register that an earlier one counts on.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...ir.structure import Value
from .datapath import Option, Options
from .occupancy import Occupancy
from .operations import Group, Task
from .reservations import NEVER, Access, Reservations
from .stretch import LiveRange, Placement, Schedule, Stretch, Window


@dataclass(slots=True)
class Home:
    """A value can be read in `file` from `arrival` until before `deadline`. So far, `last_read` is its last use."""

    file: str
    arrival: int
    deadline: int
    last_read: int


class Timetable:
    """The rounds of a loop may be `pin`ned first. Other tasks are then `place`d around them."""

    def __init__(self, stretch: Stretch) -> None:
        self.stretch = stretch
        self.homes: dict[Value, Home] = {}
        self.placements: list[Placement] = []
        # The cycle in which the last result arrives.
        self.end = 0
        # For each file, the values that it will hold once all tasks so far are done, less its registers.
        self.crowding = {file: -capacity for file, capacity in stretch.capacities.items()}
        self._datapath = stretch.datapath
        self._reservations = Reservations(stretch.datapath)
        self._occupancy = {file: Occupancy(capacity) for file, capacity in stretch.capacities.items()}
        # How many reads of each value are not yet placed.
        self._unread = Counter(value for task in stretch.tasks for value in task.arguments)
        self._pinned_ranges: list[LiveRange] = []
        self._pinned_readers: dict[Value, list[Placement]] = defaultdict(list)
        self._invariant_until: dict[Value, int] = {}
        for value, file in stretch.entering.items():
            self.homes[value] = Home(file, 0, NEVER, 0)
            self._occupancy[file].add(0, NEVER, 1)
            self.crowding[file] += 1

    def schedule(self, window: Window | None = None) -> Schedule:
        ranges = list(self._pinned_ranges)
        pinned = {value for each in ranges for value in each.values}
        for value, home in self.homes.items():
            if value not in pinned:
                ranges.append(LiveRange((value,), home.file, home.arrival, home.deadline))
        arrivals = {value: home.arrival for value, home in self.homes.items()}
        # The code that follows expects all ports to be free.
        end = self.end + self._reservations.is_port_contended(self.end)
        return Schedule(self.placements, arrivals, ranges, end, window)

    # Pinning

    def pin(self, placements: list[Placement], ranges: list[LiveRange], invariants: Iterable[Value]) -> bool:
        """Enter tasks whose cycles and whose results' live ranges are settled, unless they do not fit."""
        self._pinned_ranges = ranges
        files = {value: each.file for each in ranges for value in each.values}
        accesses = []
        for placement in placements:
            cycle, option, task = placement
            if not self._reservations.has_words(1, cycle):
                return False
            self._reservations.take_unit(task, option, cycle)
            for value in task.arguments:
                self._pinned_readers[value].append(placement)
            for value in task.results:
                arrival = self._arrival(cycle, option, files[value])
                self.homes[value] = Home(files[value], arrival, NEVER, arrival)
                accesses.append(Access(files[value], cycle + option.latency, value, is_write=True))
                self.end = max(self.end, arrival)
        self.placements += placements
        self._invariant_until = dict.fromkeys(invariants, self.end - 1)
        for value, home in self.homes.items():
            if not self.suits_pinned_readers(value, home.file):
                return False
            accesses += self._pinned_reads(value, home.file)
        if not self._reservations.has_ports(accesses):
            return False
        self._reservations.take_ports(accesses)
        return self._share_registers(ranges)

    def _share_registers(self, pinned: list[LiveRange]) -> bool:
        """The pinned ranges come first. The entering values get what is left, those that are needed longest first."""
        self._occupancy = {file: Occupancy(capacity) for file, capacity in self.stretch.capacities.items()}
        for _, file, start, stop in pinned:
            if self._occupancy[file].first_full(start) < stop:
                return False
            self._occupancy[file].add(start, stop, 1)
        for value in sorted(self.stretch.entering, key=lambda value: -self._needed_until(value, 0)):
            home = self._take_register(value, self.homes[value].file, 0)
            if home is None:
                return False
            self.homes[value] = home
        return True

    def first_pinned_read(self, value: Value) -> int:
        readers = self._pinned_readers.get(value)
        return min(reader.cycle for reader in readers) if readers else NEVER

    def suits_pinned_readers(self, value: Value, file: str) -> bool:
        return all(file in reader.option.unit.reads for reader in self._pinned_readers.get(value, ()))

    def _pinned_reads(self, value: Value, file: str) -> list[Access]:
        return [Access(file, reader.cycle, value) for reader in self._pinned_readers.get(value, ())]

    # Placing

    def place(self, group: Group, files: Mapping[Value, Sequence[str]], earliest: int = 0) -> bool:
        """Start the tasks together, as early as can be. `files` has where each result may go, the best first."""
        choices = [self.options_for(task) for task in group]
        reads = [value for task in group for value in task.arguments]
        dying = []
        # Once all results have arrived the machine is idle, so waiting any longer would not help.
        cycle, last = earliest, max(earliest, self.end + 1)
        for value in dict.fromkeys(reads):
            home = self.homes[value]
            cycle, last = max(cycle, home.arrival), min(last, home.deadline - 1)
            if self._unread[value] == reads.count(value) and value not in self.stretch.lasting:
                dying.append(value)
        if self._pinned_ranges:
            for task in group:
                last = min(last, *(self.first_pinned_read(value) - task.latency for value in task.results))
        else:
            cycle = self._first_with_registers(group, files, dying, cycle)
        while (cycle := self._reservations.earliest(choices, cycle)) <= last:
            # Units differ in their wiring, so each is tried; for a group, only with its first task.
            for first in choices[0]:
                options = self._reservations.choose([[first], *choices[1:]], cycle)
                if options and self._try(group, options, cycle, files, dying):
                    return True
            cycle += 1
        return False

    def options_for(self, task: Task) -> Options:
        """The options whose units can read the task's operands where they are."""
        files = [self.homes[value].file for value in dict.fromkeys(task.arguments)]
        return self._datapath.able_to_read(task.options, tuple(files))

    def _first_with_registers(
        self, group: Group, files: Mapping[Value, Sequence[str]], dying: list[Value], cycle: int
    ) -> int:
        """Skips the cycles that are too early for each result to find a register, which may be very many."""
        freed = [self.homes[value].file for value in dying]
        for task in group:
            slowest = task.options[-1].latency
            for result in task.results:
                chances = [NEVER]
                for file in files[result]:
                    lead = slowest + self._datapath.files[file].delay
                    room = self._occupancy[file].free_for_good(1 - freed.count(file), cycle + lead)
                    chances.append(room - lead)
                cycle = min(chances)
        return cycle

    def _try(
        self, group: Group, options: list[Option], cycle: int, files: Mapping[Value, Sequence[str]], dying: list[Value]
    ) -> bool:
        """The units are free. Place the tasks if there are ports and registers too; otherwise change nothing."""
        accesses = [Access(self.homes[value].file, cycle, value) for task in group for value in task.arguments]
        if not self._reservations.has_words(len(group), cycle) or not self._reservations.has_ports(accesses):
            return False
        self._count_after_last_read(dying, cycle, -1)
        homes: dict[Value, Home] = {}
        for task, option in zip(group, options, strict=True):
            for value in task.results:
                home = self._find_home(value, files[value], option, cycle, accesses)
                if home is None:
                    for each in homes.values():
                        self._occupancy[each.file].add(each.arrival, each.deadline, -1)
                    self._count_after_last_read(dying, cycle, +1)
                    return False
                homes[value] = home
        self._reservations.take_ports(accesses)
        for task, option in zip(group, options, strict=True):
            self._reservations.take_unit(task, option, cycle)
            self.placements.append(Placement(cycle, option, task))
            for value in task.arguments:
                self._unread[value] -= 1
                self.homes[value].last_read = max(self.homes[value].last_read, cycle)
        for value in dying:
            self.homes[value].deadline = self.homes[value].last_read + 1
            self.crowding[self.homes[value].file] -= 1
        for value, home in homes.items():
            self.crowding[home.file] += 1
            self.homes[value] = home
            self.end = max(self.end, home.arrival)
        return True

    def _count_after_last_read(self, dying: list[Value], cycle: int, count: int) -> None:
        for value in dying:
            home = self.homes[value]
            self._occupancy[home.file].add(max(cycle, home.last_read) + 1, home.deadline, count)

    def _find_home(
        self, result: Value, files: Sequence[str], option: Option, cycle: int, accesses: list[Access]
    ) -> Home | None:
        """Take a register in the first file that will do, and add the ports that this needs to `accesses`."""
        for file in files:
            arrival = self._arrival(cycle, option, file)
            if file not in option.unit.writes or arrival > self.first_pinned_read(result):
                continue
            more = [Access(file, cycle + option.latency, result, is_write=True)]
            if result in self._pinned_readers:
                more += self._pinned_reads(result, file)
            if self._reservations.has_ports(accesses + more) and (home := self._take_register(result, file, arrival)):
                accesses += more
                return home
        return None

    def _take_register(self, value: Value, file: str, arrival: int) -> Home | None:
        last_read = self._needed_until(value, arrival)
        deadline = self._occupancy[file].first_full(arrival)
        # A loop may fill the file. What leads up to it can then only have a register until that happens.
        may_be_cut_short = bool(self._pinned_ranges) or not self._unread[value]
        if deadline <= last_read or (deadline < NEVER and not may_be_cut_short):
            return None
        if not self._unread[value]:
            deadline = last_read + 1
        self._occupancy[file].add(arrival, deadline, 1)
        return Home(file, arrival, deadline, last_read)

    def _needed_until(self, value: Value, arrival: int) -> int:
        """The last cycle in which a value is needed, leaving out the readers that are still to be placed."""
        if value in self.stretch.lasting:
            return NEVER - 1
        if value in self._invariant_until:
            return self._invariant_until[value]
        readers = self._pinned_readers.get(value)
        return max(reader.cycle for reader in readers) if readers else arrival

    def _arrival(self, cycle: int, option: Option, file: str) -> int:
        return cycle + option.latency + self._datapath.files[file].delay

    def insert_copy(self, move: Task, file: str, reads: int) -> bool:
        """Place a move that is not in the stretch. Its result, in `file`, takes over so many reads of its operand."""
        (source,), (copy,) = move.arguments, move.results
        self._unread[source] -= reads - 1
        self._unread[copy] = reads
        if self.place((move,), {copy: [file]}):
            return True
        self._unread[source] += reads - 1
        return False
