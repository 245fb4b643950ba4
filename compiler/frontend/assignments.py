"""Binding names, and assigning to variables and their parts."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .. import ir
from . import primitives, streams, syntax
from .context import Context, Filling, NeedsConstant, Reported, Variable
from .expressions import entry, entry_words, field_words
from .filling import mask
from .types import INT, Record, Stream, Tuple, Typed, zero

Path = list[syntax.Index | syntax.Member]


@dataclass
class _Place:
    """The words that an assignment writes: `size` of them, from `offset` plus each run-time index times its stride.

    `span` has all the entries between the least and the greatest value of the first such index.
    """

    offset: int = 0
    size: int = 0
    indices: list[tuple[Typed, int]] = field(default_factory=list)
    span: int | None = None


def bind(context: Context, pattern: syntax.Node, value: Typed, mutable: bool = False) -> None:
    if isinstance(pattern, syntax.Name):
        context.declare(pattern.name, value, mutable)
        context.observe(pattern, value)
        return
    assert isinstance(pattern, syntax.Tuple)
    if len(value.type.parts) != len(pattern.items):
        context.activation.location = pattern.location
        raise context.error(f"{value.type} does not have {len(pattern.items)} parts")
    if isinstance(value.type, Record) and "bytes" in value.type.attributes:
        primitives.admit_wide_words(context)
    for item, part in zip(pattern.items, value.parts(), strict=True):
        bind(context, item, part, mutable)


def assigned_variables(context: Context, statements: Iterable[syntax.Node]) -> dict[str, Variable]:
    """The variables now in scope that these statements may change."""
    names: set[str] = set()
    for statement in statements:
        for node in statement.walk():
            if isinstance(node, syntax.Assignment):
                names.update(roots(node.target))
    variables = {name: context.variable(name) for name in sorted(names)}
    return {name: each for name, each in variables.items() if each and each.mutable and each.value and each.value.words}


def value_of(variable: Variable) -> Typed:
    assert variable.value is not None
    return variable.value


def roots(target: syntax.Node) -> list[str]:
    """The variables that a pattern or the left side of an assignment names."""
    while isinstance(target, syntax.Index | syntax.Member):
        target = target.target
    if isinstance(target, syntax.Tuple):
        return [name for item in target.items for name in roots(item)]
    return [target.name] if isinstance(target, syntax.Name) else []


def assign(context: Context, target: syntax.Node, value: Typed) -> None:
    context.activation.location = target.location
    if isinstance(target, syntax.Tuple):
        if not isinstance(value.type, Tuple) or len(value.type.items) != len(target.items):
            raise context.error(f"{value.type} is not a tuple of {len(target.items)}")
        for item, part in zip(target.items, value.parts(), strict=True):
            assign(context, item, part)
        return
    path: Path = []
    while isinstance(target, syntax.Index | syntax.Member):
        path.insert(0, target)
        target = target.target
    if not isinstance(target, syntax.Name):
        raise context.error("only a variable, or a part of one, can be assigned")
    variable = context.variable(target.name)
    if variable is None:
        context.evaluate(target)
    if variable and variable.value is None:
        raise Reported
    if variable is None or not variable.mutable:
        raise context.error(f"`{target.name}` cannot be assigned", "only an output, or what is declared by `var`, can")
    old = value_of(variable)
    context.observe(target, old)
    if isinstance(old.type, Stream):
        if len(path) != 1 or not isinstance(path[0], syntax.Index):
            raise context.error(f"the output `{target.name}` is streamed, and takes whole entries, one at a time")
        streams.send(context, old.type, context.evaluate(path[0].index), value)
        return
    place = _Place()
    variable.value = _updated(context, old, path, value, place)
    if variable.filling.gaps or variable.filling.unset:
        _fill(context, variable, place)
    context.note(target.name, variable.value)


def _updated(context: Context, old: Typed, path: Path, value: Typed, place: _Place) -> Typed:
    """A value with one part replaced. `place` learns which."""
    if not path:
        if old.type == INT and value.type != INT:
            hint = f"give the variable its type, as in `var x: {value.type} = 0;`"
            raise context.error(f"the variable is an Int, and cannot take {value.type}", hint)
        place.size = len(old.words)
        return context.convert(value, old.type)
    step, *rest = path
    words: slice | None
    if isinstance(step, syntax.Member):
        context.activation.location = step.location
        type_, words = field_words(context, old.type, step.name)
    else:
        index = context.evaluate(step.index)
        type_, words = entry_words(context, old.type, index)
    if words is not None:
        place.offset += words.start
        replaced = Typed(type_, old.words[words])
        context.observe(step, replaced)
        part = _updated(context, replaced, rest, value, place)
        context.spend(len(old.words) // 64)
        return Typed(old.type, old.words[: words.start] + part.words + old.words[words.stop :])
    if not type_.is_data:
        raise context.error("an array of Ints needs an index that is known at compile time", kind=NeedsConstant)
    if place.span is None:
        # A loop's index passes through all of its range. Of a Word nothing is known.
        first, last = context.bounds(index) if index.type == INT else (0, -1)
        place.span = mask(first * type_.size, (last + 1) * type_.size) << place.offset
    place.indices.append((index, type_.size))
    part = _updated(context, entry(context, old, index) if rest else zero(type_), rest, value, place)
    return context.operate(ir.Put, old.type, index, old, part)


def _fill(context: Context, variable: Variable, place: _Place) -> None:
    """Strike off the words that an assignment reaches, in any round of the loops around it."""
    entry_mask = mask(0, place.size)
    span = written = entry_mask << place.offset
    if place.span is not None:
        span = written = place.span
        indices = [index.words[0] for index, _ in place.indices]
        cases = context.ranges.cases(indices)
        if cases is not None:
            written = 0
            for case in cases:
                start = sum(number * stride for number, (_, stride) in zip(case, place.indices, strict=True))
                written |= entry_mask << place.offset + start
        may_be_skipped = any(rounds is None for _, rounds in context.body.control[variable.depth :])
        if cases is None or may_be_skipped or context.ranges.outermost_depth(indices) < variable.depth:
            variable.exposures += 1
    variable.filling = Filling(variable.filling.unset & ~span, variable.filling.gaps & ~written)
