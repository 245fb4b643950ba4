"""From words to the assembler's statements: mnemonics, offsets in the level's units, and the debugger's bindings."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from pairc.assembler import Item, Label, Statement
from pairc.isa import Binding, Operand

from ..ir import Function, Naming, Value
from .code import Line, Word
from .convention import Mode, NotEncodable
from .selection import stored_form

_LENGTHS = ("copy", "get", "put", "clear")


def to_statements(lines: list[Line], function: Function, mode: Mode) -> list[Item]:
    """A `next` keeps its loop's label as an argument, for packing to see. The packer removes it."""
    mnemonics = {
        (form.operation, form.width, form.high, any(field.letter == "k" for field in form.fields)): form.mnemonic
        for form in mode.level.forms.values()
    }
    binder = _Binder(function.namings)
    items: list[Item] = []
    for line in lines:
        if isinstance(line, Label):
            items.append(line)
        elif mode.microcode and line.operation == "return":
            last = items.pop() if items else None
            if not isinstance(last, Statement):
                raise NotEncodable("it is empty")
            items.append(replace(last, returns=True))
        else:
            statement = _statement(line, mnemonics, mode)
            items.append(replace(statement, bindings=binder.bindings(line)))
    return items


def _statement(word: Word, mnemonics: dict[tuple[str, int | None, bool, bool], str], mode: Mode) -> Statement:
    operands = [*word.addresses, *(span[0] for span in (word.d, *word.sources) if span)]
    n, high, constant = word.n, False, False
    if mode.microcode:
        if word.sources and word.width != mode.unit:
            raise NotEncodable("it works on single words and on pairs")
        constant = bool(operands) and operands[-1].space == "c"
        high = word.operation == "scale" and operands[-1].space not in ("c", "m0") and operands[-1].offset % 2 == 1
        operands[-1:] = [operand + -high for operand in operands[-1:]]
        if any(each.offset % mode.unit for each in operands if each.space not in ("c", "m0")):
            raise NotEncodable("it takes a pair apart")
        operands = [
            each if each.space in ("c", "m0") else Operand(each.space, each.offset // mode.unit) for each in operands
        ]
        n = n // mode.unit if n and word.operation in _LENGTHS else n
    width = None if mode.microcode else word.width
    mnemonic = mnemonics.get((word.operation, width, high, constant))
    if mnemonic is None:
        raise NotEncodable(f"the machine has no {mode.level.name} word for `{word.operation}` on {word.width} words")
    arguments = (*operands, *(each for each in (n, word.target) if each is not None))
    return Statement(mnemonic, arguments, origin=word.origin, declassifies=word.declassifies)


class _Binder:
    """Binds each word of a variable where it is computed. Constant words go with the first that is."""

    def __init__(self, namings: list[Naming]) -> None:
        self._users: dict[Value, list[tuple[Naming, int]]] = defaultdict(list)
        self._at_entry: list[tuple[Naming, int]] = []
        self._constants: dict[int, list[tuple[Naming, int]]] = {}
        current: dict[tuple[str, str], Naming] = {}
        for naming in namings:
            old = current.get((naming.function, naming.name))
            current[naming.function, naming.name] = naming
            previous = old.words if old and old.type == naming.type else (None,) * len(naming.words)
            changed = [
                (naming, position) for position, word in enumerate(naming.words) if word is not previous[position]
            ]
            known = [entry for entry in changed if naming.words[entry[1]].constant is not None]
            for entry in changed:
                self._users[naming.words[entry[1]]].append(entry)
            if len(known) < len(changed):
                self._constants[id(naming)] = known
            elif old is None:
                self._at_entry += known

    def bindings(self, word: Word) -> tuple[Binding, ...]:
        place = (word.d or next(iter(word.writes), (Operand("m0", 0), 0)))[0]
        start = Operand("m0", 2 * place.offset) if place.space == "m0" else place
        computed = {value: start + offset for offset, value in enumerate(word.defines)}
        first, self._at_entry = self._at_entry, []
        return (*self._bind(word.finds, first, before=True), *self._bind(computed, [], before=False))

    def _bind(self, places: dict[Value, Operand], entries: list[tuple[Naming, int]], before: bool) -> list[Binding]:
        entries += [entry for value in places for entry in self._users.get(value, ())]
        entries += [constant for naming, _ in list(entries) for constant in self._constants.pop(id(naming), ())]
        by_naming: dict[int, list[tuple[Naming, int]]] = defaultdict(list)
        for entry in entries:
            by_naming[id(entry[0])].append(entry)
        bindings = []
        for group in by_naming.values():
            naming, positions = group[0][0], sorted({position for _, position in group})
            for _, pairs in groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0]):
                run = [position for _, position in pairs]
                words = tuple(places.get(naming.words[each]) or stored_form(naming.words[each]) for each in run)
                bindings.append(Binding(naming.function, naming.name, naming.type, run[0], words, before))
        return bindings
