"""From words to the assembler's statements: mnemonics, and offsets in the level's units."""

from dataclasses import replace

from pairc.assembler import Item, Label, Statement
from pairc.isa import Operand

from ...ir.structure import Function
from ..common.bindings import Binder, Site, stop_notes
from .arithmetic import FormKey
from .code import CodeWord, Line, words_of
from .convention import Destination, NotEncodable
from .selection import stored_form

_LENGTHS = ("copy", "get", "put", "clear")


def to_statements(lines: list[Line], function: Function, destination: Destination) -> list[Item]:
    """A `next` keeps its loop's label as an argument, for packing to see. The packer removes it."""
    sites = {word: _site(word) for word in words_of(lines) if not word.stop}
    binder = Binder(function.namings, list(sites.values()), stored_form)
    items: list[Item] = []
    for line in lines:
        if isinstance(line, Label):
            items.append(line)
        elif destination.microcode and line.operation == "return":
            last = items.pop() if items else None
            if not isinstance(last, Statement):
                raise NotEncodable("it is empty")
            items.append(replace(last, returns=True))
        elif line.stop:
            bindings, stop = stop_notes(line.stop, line.finds, stored_form)
            items.append(replace(_statement(line, destination), bindings=bindings, stop=stop))
        else:
            statement = _statement(line, destination)
            items.append(replace(statement, bindings=binder.bindings(sites[line])))
    return items


def _site(word: CodeWord) -> Site:
    if not word.defines:
        return Site(word.origin, word.finds, {})
    start, _ = word.d or word.writes[0]
    if start.space == "m0":
        start = Operand("m0", 2 * start.offset)  # An operand counts pairs there, and a binding words.
    return Site(word.origin, word.finds, {value: start + offset for offset, value in enumerate(word.defines)})


def _statement(word: CodeWord, destination: Destination) -> Statement:
    operands = [*word.addresses, *(span[0] for span in (word.d, *word.sources) if span)]
    key, n = FormKey(word.operation, word.width), word.n
    if destination.microcode:
        key, operands = _in_microcode(word, operands, destination.unit)
        if n and word.operation in _LENGTHS:
            n //= destination.unit
    form = destination.arithmetic.forms.get(key)
    if form is None:
        message = f"the machine has no {destination.level.name} word for `{word.operation}` on {word.width} words"
        raise NotEncodable(message, word.origin)
    arguments = (*operands, *(each for each in (n, word.target) if each is not None))
    return Statement(form.mnemonic, arguments, origin=word.origin, declassifies=word.declassifies)


def _in_microcode(word: CodeWord, operands: list[Operand], unit: int) -> tuple[FormKey, list[Operand]]:
    """Microcode counts elements of `unit` words. Only a `high` form can name the second word of a pair."""
    if word.sources and word.width != unit:
        raise NotEncodable("it works on single words and on pairs")
    ends_in_single_word = bool(word.sources) and word.sources[-1][1] < unit
    high, elements = False, []
    for position, operand in enumerate(operands, 1):
        if operand.space in ("c", "m0"):
            elements.append(operand)
            continue
        element, high_word = divmod(operand.offset, unit)
        if high_word and not (ends_in_single_word and position == len(operands)):
            raise NotEncodable("it takes a pair apart")
        high = bool(high_word)
        elements.append(Operand(operand.space, element))
    takes_constant = bool(operands) and operands[-1].space == "c"
    return FormKey(word.operation, None, high, takes_constant), elements
