"""Code in the making, with the register of each value that is live at its end."""

from collections.abc import Iterable, Mapping, Sequence, Set

from pairc.assembler import Item
from pairc.isa import Origin

from ...errors import CompileError, OutOfRoom
from ...ir.structure import Value
from ..common.parallel_copy import Move, one_of_each_cycle, sequence_moves
from .assignment import assign_registers
from .datapath import Datapath
from .emission import emit
from .operations import Task, move
from .reservations import NEVER
from .stretch import Schedule, Stretch
from .timetable import Timetable

# Which value each register holds. Unlike the reverse, this can have a value twice.
Layout = dict[int, Value]


class Code:
    """The `items` so far, and the `places` of the live values after them. Only `allowed` registers are `written`."""

    def __init__(self, datapath: Datapath, allowed: Sequence[int], places: Mapping[Value, int]) -> None:
        self._datapath = datapath
        self.allowed = allowed
        self.places = dict(places)
        self.items: list[Item] = []
        self.written: set[int] = set()

    def keep_only(self, live: Set[Value]) -> None:
        self.places = {value: register for value, register in self.places.items() if value in live}

    def spare(self, taken: Iterable[int]) -> list[int]:
        """The registers that are not `taken`; first those that are empty now."""
        used = set(self.places.values())
        return sorted(set(self.allowed).difference(taken), key=lambda register: (register in used, register))

    def out_of_the_way(self, values: Sequence[Value], closed: Set[int]) -> Layout:
        """A register for each value that is none of the `closed` ones: where it is, if that can be."""
        staying = {self.places[value]: value for value in values if self.places[value] not in closed}
        leaving = [value for value in values if self.places[value] in closed]
        return staying | dict(zip(self.spare([*closed, *staying]), leaving, strict=False))

    def stretch(self, tasks: Sequence[Task], lasting: Set[Value], hints: Mapping[Value, int]) -> Stretch:
        """The tasks, as they would follow here."""
        capacities = self._datapath.count_by_file(self.allowed)
        return Stretch(self._datapath, tasks, capacities, self._files(self.places), lasting, self._files(hints))

    def append(self, schedule: Schedule, lasting: Set[Value], hints: Mapping[Value, int], origin: Origin) -> None:
        registers = assign_registers(schedule, self._datapath, self.allowed, self.places, hints)
        self._emit(schedule, registers, origin)
        self.places = registers
        self.keep_only(lasting)

    def arrange(self, layout: Layout, origin: Origin) -> None:
        """Move values until the registers are as in the layout. The caller says what the places are afterwards."""

        def set_aside(moves: list[Move[int]]) -> list[Move[int]]:
            spare = self.spare(layout)
            if not spare:
                raise OutOfRoom("no register is left through which to exchange two others", origin)
            return [
                Move(register, each.source) for register, each in zip(spare, one_of_each_cycle(moves), strict=False)
            ]

        wanted = [Move(register, self.places[value]) for register, value in layout.items()]
        contents = {register: value for value, register in self.places.items()}
        registers = dict(self.places)
        tasks = []
        for each in sequence_moves(wanted, set_aside):
            tasks.append(self._move(contents[each.source], each, origin))
            contents[each.target] = tasks[-1].results[0]
            registers[tasks[-1].results[0]] = each.target
        if tasks:
            self._emit(self._schedule_in_order(tasks, registers), registers, origin)

    def _move(self, value: Value, between: Move[int], origin: Origin) -> Task:
        file_of = self._datapath.machine.file_of
        source, target = file_of[between.source], file_of[between.target]
        if not self._datapath.copies:
            raise self._datapath.lacks('a sum with the signs "+"', origin)
        if not (options := self._datapath.moves(source, target)):
            raise CompileError(f"no unit can move a value from the file `{source}` to `{target}`", origin)
        return move(value, options, origin)

    def _schedule_in_order(self, moves: list[Task], registers: Mapping[Value, int]) -> Schedule:
        """Their registers are given, so none may overtake another, and there are none to count."""
        unlimited = dict.fromkeys(self._datapath.files, NEVER)
        table = Timetable(Stretch(self._datapath, moves, unlimited, self._files(self.places), set(), {}))
        files = {value: [file] for value, file in self._files(registers).items()}
        cycle = 0
        for task in moves:
            is_placed = table.place((task,), files, earliest=cycle)
            assert is_placed
            cycle = table.placements[-1].cycle
        return table.schedule()

    def _emit(self, schedule: Schedule, registers: Mapping[Value, int], origin: Origin) -> None:
        self.items += emit(schedule, registers, origin)
        for placement in schedule.placements:
            self.written.update(registers[value] for value in placement.task.results)

    def _files(self, registers: Mapping[Value, int]) -> dict[Value, str]:
        return {value: self._datapath.machine.file_of[register] for value, register in registers.items()}
