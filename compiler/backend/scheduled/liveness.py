"""Which values are still needed where."""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import NamedTuple

from ...ir.structure import Block, Op, Value
from .operations import Task


class Step(NamedTuple):
    """Some straight code, and the call, loop or hand-over that ends it, if any; with what is live after each."""

    tasks: list[Task]
    live_between: set[Value]
    op: Op | None
    live_after: set[Value]

    @property
    def live_across(self) -> set[Value]:
        """What must keep its register throughout `op`: whatever outlasts it, and what a loop's body reads."""
        assert self.op is not None
        return self.live_after.union(_read_within(self.op)).difference(self.op.results)


def reads(op: Op) -> list[Value]:
    """All that an operation reads, within its blocks too."""
    return [*(word for word in op.arguments if word.constant is None), *_read_within(op)]


def _read_within(op: Op) -> Iterator[Value]:
    for block in op.blocks:
        yield from block.free_values()


def steps(block: Block, lasting: Set[Value]) -> tuple[set[Value], list[Step]]:
    """What is live at the start of a selected block, and its steps. `lasting` is needed after it, as are its yields."""
    live = {*lasting, *block.yields}
    found = [Step([], set(live), None, set(live))]
    for op in reversed(block.ops):
        after = set() if isinstance(op, Task) else set(live)
        live.difference_update(op.results)
        live.update(reads(op))
        if isinstance(op, Task):
            found[-1].tasks.append(op)
        else:
            found.append(Step([], set(live), op, after))
    for step in found:
        step.tasks.reverse()
    return live, found[::-1]


def without_dead_code(block: Block) -> Block:
    live, ops = set(block.yields), []
    for op in reversed(block.ops):
        if op.has_effects or op.has_stops or not live.isdisjoint(op.results):
            if op.blocks:
                op = replace(op, blocks=tuple(map(without_dead_code, op.blocks)))
            ops.append(op)
            live.update(reads(op))
    return Block(block.parameters, ops[::-1], block.yields)
