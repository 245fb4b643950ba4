"""When each word is live, on one line of time through a function.

A piece of a lifetime carries a tag, and pieces with one tag may share a place: a copy has the tag of its source.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ... import ir
from ...ir.structure import Block, Function, Op, Value, Words
from .convention import Interface
from .isolation import Interfaces, operand_groups
from .operations import Copy

# The instants of one operation.
READ, DURING, WRITE, TICKS = range(4)


class Piece(NamedTuple):
    start: int
    end: int
    tag: Hashable


class Occupancy:
    """When one cell of memory is taken, as disjoint pieces in order."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._tags: list[Hashable] = []

    def __iter__(self) -> Iterator[Piece]:
        return map(Piece, self._starts, self._ends, self._tags)

    def __len__(self) -> int:
        return len(self._starts)

    def add(self, piece: Piece) -> None:
        start, end, tag = piece
        first, last = bisect_left(self._ends, start), bisect_right(self._starts, end)
        if first < last:
            start, end = min(start, self._starts[first]), max(end, self._ends[last - 1])
        self._starts[first:last], self._ends[first:last], self._tags[first:last] = (start,), (end,), (tag,)

    def admits(self, other: "Occupancy") -> bool:
        if len(other._starts) > len(self._starts):
            return other.admits(self)
        for start, end, tag in zip(other._starts, other._ends, other._tags, strict=True):
            for position in range(bisect_left(self._ends, start), bisect_right(self._starts, end)):
                if self._tags[position] != tag:
                    return False
        return True


@dataclass
class Lifetimes:
    pieces: dict[Value, list[Piece]] = field(default_factory=dict)
    # The time of each call, with what it clobbers; and each copy, with how deep in loops it is.
    calls: list[tuple[int, Interface]] = field(default_factory=list)
    copies: list[tuple[int, Op]] = field(default_factory=list)


def find_lifetimes(function: Function, interfaces: Interfaces, lasting: Words) -> Lifetimes:
    """The `lasting` parameters belong to the caller, and so live to the end."""
    walk = _Walk(interfaces)
    walk.block(function.body)
    walk.use(lasting, walk.time)
    return walk.finish()


class _Walk:
    def __init__(self, interfaces: Interfaces) -> None:
        self.time = 0
        self._interfaces = interfaces
        self._result = Lifetimes()
        self._start: dict[Value, int] = {}
        self._end: dict[Value, int] = {}
        self._sources: dict[Value, Value] = {}
        self._tags: dict[Value, Value] = {}
        self._calls: list[tuple[int, ir.Call]] = []
        # For each open loop: when it began, and the older words that it uses, which must outlive it.
        self._loops: list[tuple[int, list[Value]]] = []

    def block(self, block: Block) -> None:
        self.time += TICKS
        self._define(block.parameters, self.time)
        for op in block.ops:
            self._op(op)
        self.time += TICKS
        self.use(block.yields, self.time)

    def use(self, words: Words, time: int) -> None:
        for word in words:
            if word.constant is None:
                self._end[word] = max(self._end[word], time)
                if self._loops and self._start[word] < self._loops[-1][0]:
                    self._loops[-1][1].append(word)

    def finish(self) -> Lifetimes:
        pieces = self._result.pieces
        for word, start in self._start.items():
            pieces[word] = [Piece(start, self._end[word], self._tags.get(word, word))]
        for time, op in self._calls:
            self._allow_aliasing(time, op)
        return self._result

    def _allow_aliasing(self, time: int, op: ir.Call) -> None:
        """During a call, word k of the result and of a dying argument that it may alias have one tag, and no others."""
        pieces, interface = self._result.pieces, self._interfaces[op.callee]
        for position, word in enumerate(op.results):
            pieces[word].append(Piece(time + DURING, time + DURING, (op, position)))
        for base, words in zip("xy", operand_groups(op, self._interfaces), strict=True):
            for position, word in enumerate(words):
                source = self._sources.get(word, word)
                if base in interface.may_alias and word.constant is None and self._end.get(source, 0) < time:
                    (piece,) = pieces[word]
                    pieces[word] = [
                        piece._replace(end=time + READ),
                        Piece(time + DURING, time + DURING, (op, position)),
                    ]

    def _define(self, words: Words, time: int) -> None:
        for word in words:
            self._start[word] = self._end[word] = time

    def _op(self, op: Op) -> None:
        self.time += TICKS
        time = self.time
        self.use(op.arguments, time + READ)
        if isinstance(op, ir.Get):
            self.use(op.arguments, time + WRITE)
        elif isinstance(op, ir.Call):
            self.use(op.arguments, time + DURING)
            self._calls.append((time, op))
            self._result.calls.append((time, self._interfaces[op.callee]))
        elif isinstance(op, ir.Put):
            self.use(op.entry, time + WRITE)
        elif isinstance(op, Copy):
            self._result.copies.append((len(self._loops), op))
            self._sources.update(zip(op.results, op.arguments, strict=True))
            self._tags.update(
                (new, self._tags.get(old, old)) for new, old in zip(op.results, op.arguments, strict=True)
            )
        elif isinstance(op, ir.If):
            # With the shorter side first, a word that only the longer side changes can be changed in place.
            for block in sorted(op.blocks, key=lambda each: len(each.ops)):
                self.block(block)
        elif op.blocks:
            self._loops.append((time + TICKS, []))
            self.block(op.blocks[0])
            self.use(tuple(dict.fromkeys(self._loops.pop()[1])), self.time + DURING)
        self._define(op.results, self.time + WRITE)
