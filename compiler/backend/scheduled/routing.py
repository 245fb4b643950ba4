"""Which file a result goes to, and the copies that bring operands within a unit's reach."""

from collections.abc import Iterable
from dataclasses import replace

from ...errors import CompileError
from ...ir.structure import Value
from .datapath import Option
from .operations import Group, Task, move
from .timetable import Timetable


class Router:
    """Places tasks in a timetable. With one register file there is nothing to choose, and nothing to copy."""

    def __init__(self, table: Timetable) -> None:
        self._table = table
        self._stretch = table.stretch
        self._datapath = table.stretch.datapath
        # The tasks that now read a copy of some operand.
        self._rerouted: dict[Task, Task] = {}

    def place(self, group: Group) -> bool:
        homes = self._table.homes
        for task in group:
            if not all(map(homes.__contains__, task.arguments)) or not self._bring_operands(task):
                return False
        group = tuple(map(self._rerouted.get, group, group))
        possible, convenient = {}, {}
        for task in group:
            for result in task.results:
                possible[result] = self._files_for(task, result)
                convenient[result] = self._without_copies(result, possible[result]) or possible[result]
        return self._table.place(group, convenient) or (convenient != possible and self._table.place(group, possible))

    def _files_for(self, task: Task, result: Value) -> list[str]:
        """The files that a result can go to, the best first."""
        files = self._datapath.files
        if len(files) == 1:
            return list(files)
        names = [
            name for name in self._datapath.written_by(task.options) if self._table.suits_pinned_readers(result, name)
        ]
        # A lone accumulator is worth taking only for a value that the next task can use at once.
        is_passing = self._is_passing(result)

        def rank(name: str) -> tuple[bool, bool, int]:
            is_preferred = name == self._stretch.preferred.get(result)
            return not is_preferred, files[name].registers == 1 and not is_passing, files[name].delay

        return sorted(self._emptiest_first(names), key=rank)

    def _emptiest_first(self, names: Iterable[str]) -> Iterable[str]:
        """Values that are spread over the banks seldom wait for a port, and leave room for a copy in each."""
        return sorted(names, key=self._table.crowding.__getitem__) if self._datapath.has_banks else names

    def _is_passing(self, result: Value) -> bool:
        readers = self._stretch.readers.get(result, [])
        if len(readers) != 1 or result in self._stretch.lasting:
            return False
        return all(value is result or value in self._table.homes for value in readers[0].arguments)

    def _without_copies(self, result: Value, names: list[str]) -> list[str]:
        """Those files from which every reader could take the result, together with its other operands."""
        if len(names) == 1:
            return names
        homes = self._table.homes
        for reader in self._stretch.readers.get(result, ()):
            others = tuple([homes[value].file for value in dict.fromkeys(reader.arguments) if value in homes])
            readable = self._datapath.readable_beside(reader.options, others)
            names = [name for name in names if name in readable]
        return names

    def _bring_operands(self, original: Task) -> bool:
        """Copy operands to other files until some unit can read them all. That fails if the files are full."""
        task = self._rerouted.get(original, original)
        if self._table.options_for(task):
            return True
        plans = [plan for option in task.options if (plan := self._copies_for(task, option)) is not None]
        if not plans:
            message = f"the machine has too few ports or wires for the operands of `{task.options[0].mnemonic}`"
            raise CompileError(message, task.origin)
        for value, file in min(plans, key=len).items():
            copying = move(value, self._datapath.moves(self._table.homes[value].file, file), task.origin)
            if not self._table.insert_copy(copying, file, task.arguments.count(value)):
                return False
            arguments = tuple(copying.results[0] if each is value else each for each in task.arguments)
            task = self._rerouted[original] = replace(task, arguments=arguments)
        return True

    def _copies_for(self, task: Task, option: Option) -> dict[Value, str] | None:
        """The operands that are out of the option's reach, each with a file to copy it to."""
        datapath, homes = self._datapath, self._table.homes
        read: list[str] = []
        unreachable = []
        for value in dict.fromkeys(task.arguments):
            if datapath.can_read(option.unit, [*read, homes[value].file]):
                read.append(homes[value].file)
            else:
                unreachable.append(value)
        copies = {}
        for value in unreachable:
            for name in self._emptiest_first(datapath.files):
                if datapath.moves(homes[value].file, name) and datapath.can_read(option.unit, [*read, name]):
                    copies[value] = name
                    read.append(name)
                    break
            else:
                return None
        return copies
