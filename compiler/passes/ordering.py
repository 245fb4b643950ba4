"""What the passes that move operations share: straight runs, and orders that respect dependences."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from ..ir.structure import Op

AnyOp = TypeVar("AnyOp", bound=Op)


def straight_runs(ops: list[Op]) -> Iterator[tuple[bool, list[Op]]]:
    """The operations in runs, each with whether it is free to reorder: it has no control flow, effect or stop."""
    for movable, run in groupby(ops, key=lambda op: not (op.blocks or op.has_effects or op.has_stops)):
        yield movable, list(run)


def on_demand(wanted: Iterable[AnyOp], ops: Iterable[AnyOp]) -> list[AnyOp]:
    """The wanted operations in order, each after those of `ops` that it needs and that have not yet come."""
    definitions = {result: op for op in ops for result in op.results}
    order: dict[AnyOp, None] = {}
    for root in wanted:
        stack = [root]
        while stack:
            for argument in stack[-1].arguments:
                needed = definitions.get(argument)
                if needed and needed not in order:
                    stack.append(needed)
                    break
            else:
                order[stack.pop()] = None
    return list(order)
