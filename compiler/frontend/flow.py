"""Follows the words that some inputs reach, through calls, loops, branches and arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pairc.isa import Origin

from .. import ir
from ..ir.structure import Block, Function, Op, Value


@dataclass(frozen=True)
class Trail:
    """How a word came to be reached: the last step, and those before it back to the input."""

    origin: Origin
    name: str
    previous: Trail | None = None


Trails = Sequence[Trail | None]


class Flow:
    """`ports` has a trail for each input that is followed. `declassify` ends a trail."""

    def __init__(self, ports: Trails) -> None:
        self._ports = ports
        self._summaries: dict[tuple[Function, tuple[bool, ...]], list[bool]] = {}

    def function(self, function: Function, arguments: Trails, caller: Origin) -> list[bool]:
        """Which results are reached."""
        key = (function, tuple(map(bool, arguments)))
        if key not in self._summaries:
            results = [self.block(each.body, arguments, {}, caller) for each in self._bodies(function)]
            self._summaries[key] = [any(column) for column in zip(*results, strict=True)]
        return self._summaries[key]

    def _bodies(self, function: Function) -> list[Function]:
        return [function]

    def block(self, block: Block, arguments: Trails, trails: dict[Value, Trail | None], caller: Origin) -> Trails:
        """The trails of what the block yields. `trails` learns those of all its words."""
        trails.update(zip(block.parameters, arguments, strict=True))
        for op in block.ops:
            results = self._op(op, [trails.get(word) for word in op.arguments], trails, caller)
            trails.update(zip(op.results, results, strict=True))
        return [trails.get(word) for word in block.yields]

    def _op(self, op: Op, arguments: Trails, trails: dict[Value, Trail | None], caller: Origin) -> Trails:
        origin = caller + op.origin
        if isinstance(op, ir.If):
            return _merge(*(self.block(block, (), trails, caller) for block in op.blocks))
        if op.blocks:
            layout = op.inputs if isinstance(op, ir.StreamLoop) else ()
            given = [self._ports[port] for port, words in layout for _ in range(words)] or [None]
            carried = list(arguments[len(arguments) - len(op.results) :])
            while True:
                merged = _merge(carried, self.block(op.blocks[0], given + carried, trails, caller))
                if merged.count(None) == carried.count(None):
                    return carried
                carried = merged
        if isinstance(op, ir.Receive):
            return [self._ports[op.port]] * len(op.results)
        source = next(filter(None, arguments), None)
        if source is None or isinstance(op, ir.Declassify):
            return [None] * len(op.results)
        step = Trail(origin, source.name, source)
        if isinstance(op, ir.Call):
            return [step if reached else None for reached in self.function(op.callee, arguments, origin)]
        if isinstance(op, ir.Get | ir.Put):
            # Entries are alike, so a field of one is reached if that field is in any.
            size = len(op.entry)
            reached = [any(arguments[1 + column :: size]) for column in range(size)]
            return [step if reached[position % size] else None for position in range(len(op.results))]
        return [step] * len(op.results)


def _merge(first: Trails, second: Trails) -> list[Trail | None]:
    return [a or b for a, b in zip(first, second, strict=True)]
