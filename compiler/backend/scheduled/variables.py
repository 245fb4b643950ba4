"""Where the source's variables are, for the debugger. A start's bindings hold once its result has arrived."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from msgspec import structs

from pairc.assembler import Item, Statement
from pairc.isa import Binding, Operand, Origin

from ... import ir
from ...ir.structure import Function, Naming, Value
from ..common.bindings import Binder, Site, stop_notes

Places = Mapping[Value, int]


@dataclass(frozen=True)
class Word(Statement):
    """A statement, with the registers of values that it `finds` as it begins, and that it `leaves` when it is done."""

    finds: Places = field(default_factory=dict, compare=False)
    leaves: Places = field(default_factory=dict, compare=False)


class Body(NamedTuple):
    """Some of a function's code. In a round that is a subroutine, all origins lack the calls in `outer`."""

    function: Function
    items: list[Item]
    outer: Origin = ()


def note_at_start(items: list[Item], places: Places) -> None:
    """Not if a label comes first: execution returns there, when other values have those registers."""
    if items and isinstance(items[0], Statement):
        word = _as_word(items[0])
        items[0] = replace(word, finds={**word.finds, **places})


def note_at_end(items: list[Item], places: Places) -> None:
    if items and isinstance(items[-1], Statement):
        word = _as_word(items[-1])
        items[-1] = replace(word, leaves={**word.leaves, **places})


def _as_word(statement: Statement) -> Word:
    return statement if isinstance(statement, Word) else Word(**vars(statement))


def stop_word(op: ir.Stop, places: Places, radix: int) -> Statement:
    """It follows a stretch of straight code, so all results have arrived."""
    registers = {value: Operand("r", places[value]) for value in op.arguments if value.constant is None}
    bindings, stop = stop_notes(op, registers, partial(_stored_form, radix))
    return Statement("wait", (1,), origin=op.origin, bindings=bindings, stop=stop)


def _stored_form(radix: int, value: Value) -> int:
    assert value.constant is not None
    return value.constant if value.domain.plain else value.constant * radix % value.domain.modulus


def bind_variables(bodies: Iterable[Body], radix: int) -> None:
    """Put plain statements with bindings in the place of the bodies' words."""
    by_function: dict[Function, list[Body]] = defaultdict(list)
    for body in bodies:
        by_function[body.function].append(body)
    for function, own in by_function.items():
        sites: list[tuple[Body, int, Statement, Site]] = []
        for body in own:
            for position, item in enumerate(body.items):
                if isinstance(item, Statement) and not item.stop:
                    sites.append((body, position, item, _site(item, body.outer)))
        every_site = [site for *_, site in sites]
        binder = Binder(_with_a_moment(function.namings, every_site), every_site, partial(_stored_form, radix))
        for body, position, word, site in sites:
            bindings = _seen_from(body.outer, binder.bindings(site))
            body.items[position] = Statement(word.mnemonic, word.arguments, origin=word.origin, bindings=bindings)


def _site(statement: Statement, outer: Origin) -> Site:
    if not isinstance(statement, Word):
        return Site(outer + statement.origin, {}, {})
    finds, leaves = (
        {value: Operand("r", each[value]) for value in each} for each in (statement.finds, statement.leaves)
    )
    return Site(outer + statement.origin, finds, leaves)


def _with_a_moment(namings: list[Naming], sites: list[Site]) -> list[Naming]:
    """An assignment that no word computes goes by its line. That cannot tell the rounds of an unrolled loop apart."""
    placed = {value for site in sites for value in (*site.finds, *site.leaves)}
    copies = Counter((each.name, each.origin) for each in namings)
    return [each for each in namings if copies[each.name, each.origin] == 1 or not placed.isdisjoint(each.words)]


def _seen_from(outer: Origin, bindings: tuple[Binding, ...]) -> tuple[Binding, ...]:
    if not outer:
        return bindings
    own = [each for each in bindings if each.origin[: len(outer)] == outer and len(each.origin) > len(outer)]
    return tuple(structs.replace(each, origin=each.origin[len(outer) :]) for each in own)
