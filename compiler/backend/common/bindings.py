"""Where the source's variables are, for the debugger."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice

from pairc.isa import Binding, Operand, Origin, Stop

from ... import ir
from ...ir.structure import Naming, Value

# A naming, by its number, and a position among its words.
_Entry = tuple[int, int]


@dataclass(eq=False, slots=True)
class Site:
    """A machine word, with the places of the values that it `finds` as it begins, and that it `leaves` when done."""

    origin: Origin
    finds: Mapping[Value, Operand]
    leaves: Mapping[Value, Operand]


def stop_notes(
    op: ir.Stop, places: Mapping[Value, Operand], stored_form: Callable[[Value], int]
) -> tuple[tuple[Binding, ...], Stop]:
    """What the debug table says of the word for a stop. `places` has its arguments, constants apart."""
    arguments = iter(op.arguments)
    bindings = []
    for _, name, type_, first, count in op.changes:
        values = islice(arguments, count)
        words = tuple(places[each] if each.constant is None else stored_form(each) for each in values)
        bindings.append(Binding(op.origin[-1].function, name, type_, first, words, before=True, origin=op.origin))
    guards = tuple((places[condition], wanted) for condition, wanted in zip(arguments, op.guards, strict=True))
    return tuple(bindings), Stop(op.kind, op.variables, tuple(change.slot for change in op.changes), guards)


def _changed_positions(old: Naming | None, new: Naming) -> list[int]:
    if old is None or old.type != new.type:
        return list(range(len(new.words)))
    return [position for position, value in enumerate(new.words) if value is not old.words[position]]


def _consecutive(entries: list[_Entry]) -> list[tuple[int, list[int]]]:
    """The entries in runs of neighbouring words of one naming: its number, and their positions."""
    runs: list[tuple[int, list[int]]] = []
    for number, position in sorted(set(entries)):
        if runs and (runs[-1][0], runs[-1][1][-1]) == (number, position - 1):
            runs[-1][1].append(position)
        else:
            runs.append((number, [position]))
    return runs


class Binder:
    """Binds each word of a variable where it is computed.

    Words that are constant, or were optimised away, go with the first that is computed. If none is, they go with the
    first machine word past the assignment.
    """

    def __init__(self, namings: list[Naming], words: list[Site], stored_form: Callable[[Value], int]) -> None:
        self._stored_form = stored_form
        self._namings = namings
        # The entries that hold each value; those that wait for another word of their naming; and those that have none.
        self._users: dict[Value, list[_Entry]] = defaultdict(list)
        self._unplaced: dict[int, list[_Entry]] = {}
        self._ahead: dict[Site, list[_Entry]] = defaultdict(list)
        placed = {value for word in words for value in (*word.leaves, *word.finds) if value.constant is None}
        frames: dict[tuple[Origin, str], list[tuple[int, Site]]] = defaultdict(list)
        for word in words:
            for depth, frame in enumerate(word.origin):
                frames[word.origin[:depth], frame.function].append((frame.location.line, word))

        @cache
        def first_word(site: Origin, function: str, line: int) -> Site | None:
            return next((word for own, word in frames[site, function] if own >= line), None)

        current: dict[tuple[Origin, str, str], Naming] = {}
        for number, naming in enumerate(namings):
            site = naming.origin[:-1]
            if not naming.origin or (site, naming.function) not in frames:
                continue
            variable = (site, naming.function, naming.name)
            old, current[variable] = current.get(variable), naming
            changed = _changed_positions(old, naming)
            unplaced = [(number, position) for position in changed if naming.words[position] not in placed]
            for position in changed:
                self._users[naming.words[position]].append((number, position))
            # While an assignment's own line runs, the variable still has its old value.
            line = naming.origin[-1].location.line + (1 if old else 0)
            if len(unplaced) < len(changed):
                self._unplaced[number] = unplaced
            elif following := first_word(site, naming.function, line):
                self._ahead[following] += unplaced

    def bindings(self, word: Site) -> tuple[Binding, ...]:
        return (*self._bind(word.finds, self._ahead[word], before=True), *self._bind(word.leaves, [], before=False))

    def _bind(self, places: Mapping[Value, Operand], entries: list[_Entry], before: bool) -> list[Binding]:
        entries = entries + [entry for value in places for entry in self._users.get(value, ())]
        entries += [entry for number, _ in entries for entry in self._unplaced.pop(number, ())]
        bindings = []
        for number, positions in _consecutive(entries):
            naming = self._namings[number]
            values = [naming.words[position] for position in positions]
            words = tuple(places.get(each) if each.constant is None else self._stored_form(each) for each in values)
            bindings.append(
                Binding(naming.function, naming.name, naming.type, positions[0], words, before, naming.origin)
            )
        return bindings
