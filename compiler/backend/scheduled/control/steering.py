"""Finds which rounds of a loop are alike, by evaluating the part of its body that depends on the index alone."""

from collections.abc import Callable, Mapping, Sequence

from .... import ir
from ....errors import CompileError
from ....ir.interpreter import Interpreter
from ....ir.structure import Block, Op, Value, Words


class Steering:
    """`outer` gives what the values from around the loop stand for, which may be constants.

    `counters` are carried values that have one constant in all rounds.
    """

    def __init__(self, body: Block, outer: Callable[[Words], Words], counters: Mapping[Value, Value]) -> None:
        self._index = body.parameters[0]
        self._known: dict[Value, int] = {}
        free = tuple(body.free_values())
        for own, value in (*zip(free, outer(free), strict=True), *counters.items()):
            if value.constant is not None:
                self._known[own] = value.constant
        # The operations that can be evaluated once the index is known, their results, and what all others read.
        self._ops: list[Op] = []
        static = {self._index}
        read = list(body.yields)
        for op in body.walk():
            is_known = all(word in static or word in self._known or word.constant is not None for word in op.arguments)
            if is_known and not (op.blocks or op.has_effects or op.has_stops):
                self._ops.append(op)
                static.update(op.results)
                continue
            read += op.arguments
            for block in op.blocks:
                read += block.yields
        self._decisive = [word for word in dict.fromkeys(read) if word in static]
        # What may differ between rounds that are steered alike.
        self.varying = static.difference(self._decisive)

    def decisions(self, number: int) -> tuple[int, ...]:
        """All that the rest of the body learns of the index in this round."""
        values = self._known | {self._index: number}
        interpreter = Interpreter()
        for op in self._ops:
            arguments = [values[word] if word.constant is None else word.constant for word in op.arguments]
            try:
                results: Sequence[int] = interpreter.operation(op, arguments, values)
            except CompileError:
                results = [0] * len(op.results)  # An index outside its array, on a path that this round does not take.
            values.update(zip(op.results, results, strict=True))
        return tuple(values[word] for word in self._decisive)


def known_counters(loop: ir.Iteration, values: Words) -> dict[Value, Value]:
    """The carried words that start a round as constants, and may decide a count, an index or an `if`."""
    counters = {}
    for carried, value in zip(loop.carried, values, strict=True):
        if value.constant is not None and value.domain.plain and _may_steer(carried, loop.body):
            counters[carried] = value
    return counters


def _may_steer(word: Value, body: Block) -> bool:
    """Whether it reaches control by way of plain words. Any that an inner block or a callee takes is thought to."""
    following = {word}
    for op in body.walk():
        if following.isdisjoint(op.arguments):
            continue
        if op.blocks or op.callees or (isinstance(op, ir.Get | ir.Put) and op.index in following):
            return True
        following.update(result for result in op.results if result.domain.plain)
    return False
