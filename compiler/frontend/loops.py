"""`for`. A loop stays a loop unless its body needs the index at compile time, or writing it out is no longer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from .. import ir
from ..ir.interpreter import MAX_ROUNDS
from ..ir.structure import Block, Op, Value, Words, fresh
from . import doubts, stops, streams, syntax, wire
from .assignments import assigned_variables, bind, value_of
from .branches import unless_returned
from .context import Context, NeedsConstant, Returned, Variable
from .expressions import entry
from .guards import guard
from .intrinsics import select
from .limits import limit_rounds
from .types import INT, Array, Stream, Typed, integer

# What `loop`, `next` and the moves around them cost, in words.
LOOP_OVERHEAD = 4
MAX_ROUNDS_TO_EXPOSE = 4


@dataclass(frozen=True)
class _Sequence:
    length: Typed
    at: Callable[[Typed], Typed]


def run_loop(context: Context, node: syntax.For) -> Returned | None:
    context.activation.loops += 1
    try:
        return _run_loop(context, node)
    finally:
        context.activation.loops -= 1


def _run_loop(context: Context, node: syntax.For) -> Returned | None:
    values = [each if isinstance(each, syntax.Range) else context.evaluate(each) for each in node.iterables]
    if any(isinstance(each, Typed) and isinstance(each.type, Stream) and each.type.length is None for each in values):
        context.activation.location = node.location
        _over_streams(context, node, values)
        return None
    sequences = [_range(context, each) if isinstance(each, syntax.Range) else _array(context, each) for each in values]
    context.activation.location = node.location
    length = sequences[0].length
    if any(each.length.words != length.words for each in sequences):
        raise context.error("the sequences of one loop must be of one length")
    rounds = length.words[0].constant
    if rounds is None or (node.rolled and rounds):
        if node.unroll:
            raise context.error("a loop to be unrolled needs bounds that are known at compile time", kind=NeedsConstant)
        _rolled(context, node, sequences)
        return None
    if not node.unroll and 1 < rounds <= MAX_ROUNDS and _try_rolled(context, node, sequences):
        return None
    return _unrolled(context, node, sequences, rounds)


def _unrolled(context: Context, node: syntax.For, sequences: list[_Sequence], rounds: int) -> Returned | None:
    def items(number: int) -> list[Typed]:
        return [each.at(integer(number)) for each in sequences]

    # A search at compile time may name a far bound, and return long before it.
    if not syntax.contains(node.body, syntax.Return):
        limit_rounds(context, integer(rounds))
    returned = None
    for number in range(rounds):
        context.spend(4)
        returned = unless_returned(context, returned, node.body, partial(_round, context, node, partial(items, number)))
        if returned and not returned.condition:
            break
    return returned


def _range(context: Context, node: syntax.Range) -> _Sequence:
    start, stop = context.evaluate(node.start), context.evaluate(node.stop)
    if not {start.type, stop.type} <= {INT, context.word}:
        raise context.error(f"a range runs between Ints or Words, not from {start.type} to {stop.type}")
    if isinstance(node.start, syntax.Literal) and isinstance(node.stop, syntax.Literal):
        first, last = node.start.value, node.stop.value
        if first > last:
            context.warn("this range is empty", f"to count down, write `reverse {last}..{first}`")
    from_zero = start.words[0].constant == 0
    are_known_words = start.is_constant and stop.is_constant and context.word in (start.type, stop.type)
    if start.is_constant and stop.is_constant:
        start, stop = (integer(each.words[0].constant or 0) for each in (start, stop))
        length = integer(max(0, context.known(stop, "a bound") - context.known(start, "a bound")))
    elif from_zero or start.type == stop.type == INT:
        length = stop if from_zero else context.call("-", stop, start)
    else:
        length = select(context, context.call("<", start, stop), context.call("-", stop, start), integer(0))

    def index(number: Typed) -> Typed:
        if node.reverse:
            number = context.call("-", context.call("-", stop, integer(1)), number)
        elif not from_zero:
            number = context.call("+", number, start)
        return doubts.word_index(context, number) if are_known_words else number

    return _Sequence(length, index)


def _array(context: Context, array: Typed) -> _Sequence:
    if not isinstance(array.type, Array | Stream) or array.type.length is None:
        raise context.error(f"a loop runs over a range, an array or a stream, not over {array.type}")
    return _Sequence(integer(array.type.length), lambda number: entry(context, array, number))


def _round(context: Context, node: syntax.For, items: Callable[[], list[Typed]]) -> Returned | None:
    with context.scope():
        context.activation.location = node.location
        for pattern, item in zip(node.patterns, items(), strict=True):
            bind(context, pattern, item)
        stops.begin_round(context)
        return context.run(node.body)


def _try_rolled(context: Context, node: syntax.For, sequences: list[_Sequence]) -> bool:
    body = context.body
    variables = [(each, each.value, each.filling) for each in assigned_variables(context, node.body).values()]
    marks = len(body.ops), len(body.namings), len(body.ledger.absorptions)
    positions = dict(body.positions)
    context.trial_loops += 1
    try:
        _rolled(context, node, sequences)
        if len(body.ops) == marks[0] or not _is_better_unrolled(context, body.ops[-1]):
            return True
    except NeedsConstant:
        pass
    finally:
        context.trial_loops -= 1
    del body.ops[marks[0] :], body.namings[marks[1] :], body.ledger.absorptions[marks[2] :]
    body.positions = positions
    for variable, value, filling in variables:
        variable.value, variable.filling = value, filling
    return False


def _is_better_unrolled(context: Context, loop: Op) -> bool:
    assert isinstance(loop, ir.Loop)
    rounds, block = loop.likely_rounds, loop.body
    if rounds <= MAX_ROUNDS_TO_EXPOSE and not context.body.ledger.absorbable.isdisjoint(block.ops):
        return True  # Rewrites can merge the calls of different rounds only if they see them side by side.
    indexing = sum(isinstance(op, ir.Get | ir.Put) for op in block.ops)
    return bool(rounds * (block.size - indexing) <= block.size + indexing + LOOP_OVERHEAD)


def _rolled(context: Context, node: syntax.For, sequences: list[_Sequence]) -> None:
    length = sequences[0].length
    number = Typed(length.type, (Value(context.word.domain),))
    least, most = context.bounds(length) if length.type == INT else (MAX_ROUNDS_TO_EXPOSE, MAX_ROUNDS_TO_EXPOSE)
    if most > MAX_ROUNDS:
        raise context.error(f"a loop makes at most {MAX_ROUNDS:,} rounds", kind=NeedsConstant)
    if length.type == INT:
        context.ranges.count_rounds(number.words[0], length.words[0], len(context.body.control))
    else:
        limit_rounds(context, length)
    context.ranges.narrow(number.words[0], 0, max(0, min(context.bounds(length)[1], MAX_ROUNDS) - 1))

    def items() -> list[Typed]:
        context.body.control[-1] = (number.words[0], length.words[0].constant)
        values = [each.at(number) for each in sequences]
        first = node.iterables[0]
        if isinstance(first, syntax.Range) and not first.reverse:
            context.body.control[-1] = (values[0].words[0], length.words[0].constant)
        return values

    count = context.convert(length, context.word).words
    _carrying(context, node, partial(ir.Loop, likely_rounds=(least + most) // 2), count, number.words, items)


def _over_streams(context: Context, node: syntax.For, values: list[syntax.Range | Typed]) -> None:
    ports = [each.type for each in values if isinstance(each, Typed) and isinstance(each.type, Stream)]
    if len(ports) != len(values) or any(port.length is not None or port.is_output for port in ports):
        raise context.error("a loop over a stream `T[]` can run over other input streams only, all in step")
    if context.body.control or len(set(ports)) != len(ports) or streams.ENDLESS in context.body.positions.values():
        hint = "write one loop, as in `for x, y in xs, ys`, outside any other loop or `if`"
        raise context.error("a program visits its streams once, and all together", hint)
    context.body.positions.update(dict.fromkeys(ports, streams.ENDLESS))
    raw = [tuple(map(Value, wire.raw_domains(context, port.element))) for port in ports]

    def items() -> list[Typed]:
        context.body.control[-1] = (None, streams.ENDLESS)
        for port, words in zip(ports, raw, strict=True):
            if port.verdict_port is not None:
                guard(context, port.element, words, port.verdict_port)
        return [wire.take(context, port.element, words) for port, words in zip(ports, raw, strict=True)]

    inputs = tuple(ir.StreamInput(port.port, len(words)) for port, words in zip(ports, raw, strict=True))
    _carrying(context, node, partial(ir.StreamLoop, inputs=inputs), (), sum(raw, ()), items)


def _carrying(
    context: Context,
    node: syntax.For,
    kind: Callable[..., ir.Iteration],
    leading: Words,
    given: Words,
    items: Callable[[], list[Typed]],
) -> None:
    """Emit a loop whose block takes `given`, and carries each variable that the body assigns."""
    variables = assigned_variables(context, node.body)
    for name, variable in variables.items():
        if not value_of(variable).type.is_data:
            hint = f"give it a type, as in `var {name}: Word = 0;`"
            raise context.error(f"the Int `{name}` changes in a loop whose length is not known", hint, NeedsConstant)

    def current() -> Words:
        return tuple(word for variable in variables.values() for word in value_of(variable).words)

    def distribute(words: Words) -> None:
        start = 0
        for variable in variables.values():
            type_ = value_of(variable).type
            variable.value = Typed(type_, words[start : start + type_.size])
            start += type_.size

    def note() -> None:
        for name, variable in variables.items():
            context.note(name, value_of(variable))

    initial, before = current(), [replace(variable) for variable in variables.values()]
    carried = fresh(initial)
    distribute(carried)
    note()
    try:
        with context.nested() as ops:
            if _round(context, node, items) is not None:
                context.activation.location = node.location
                raise context.error("a loop whose length is not known cannot return", kind=NeedsConstant)
        block = Block(given + carried, ops, current())
    finally:
        distribute(initial)
    if not leading or leading[0].constant is None:
        # The loop may make no round at all.
        for variable, earlier in zip(variables.values(), before, strict=True):
            variable.filling = earlier.filling
    initial = tuple(word for pair in zip(before, variables.values(), strict=True) for word in _needed_start(*pair))
    context.activation.location = node.location
    distribute(context.emit(partial(kind, blocks=(block,)), leading + initial, [word.domain for word in initial]))
    note()


def _needed_start(before: Variable, after: Variable) -> Words:
    """A variable's words as a loop begins. Neutral elements that it overwrites unseen are the cheaper zeros."""
    words = list(value_of(before).words)
    if after.exposures == before.exposures:
        filled = before.filling.gaps & ~after.filling.gaps
        for position, word in enumerate(words):
            if word.constant and filled >> position & 1:
                words[position] = word.domain.constant(0)
    return tuple(words)
