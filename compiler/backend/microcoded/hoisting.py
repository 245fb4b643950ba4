"""Reads an entry of a constant table outside the loops in which its index stays the same, since it may be paged."""

from collections import Counter

from ... import ir
from ...ir.rewriter import Rewriter
from ...ir.structure import Block, Function, Op, Value, Words, constants, fresh
from ...ir.verifier import verified
from ...passes.dead_code import remove_dead_code

# The most words that are kept through one loop for this.
MAX_HOISTED_WORDS = 64


@verified
def hoist_lookups(function: Function) -> Function:
    if not any(map(reads_table, function.body.walk())):
        return function
    return remove_dead_code(_Hoister().function(function))


def reads_table(op: Op) -> bool:
    """Whether it reads an array of constants that may lie in M2."""
    return type(op) is ir.Get and constants(op.array) is not None


def _computes_index(op: Op) -> bool:
    return isinstance(op, ir.Add | ir.Shift | ir.LowBits) and op.results[0].domain.plain


class _Hoister(Rewriter):
    """A word's depth is the number of blocks around its definition."""

    def __init__(self) -> None:
        super().__init__()
        self._depths: dict[Value, int] = {}
        # The operations so far of each block around the current one.
        self._outer: list[list[Op]] = []
        # Nothing moves out of a block that may not run, since an index need be in range only there.
        self._least_depth = 0
        self._hoisted: Counter[int] = Counter()
        self._rows: dict[Words, ir.Get] = {}

    def visit(self, op: Op) -> Words:
        depth = len(self._outer)
        if op.blocks:
            self._enter(op)
        elif isinstance(op, ir.Get) and (row := self._restless_row(op)):
            return self._transposed(row, op)
        else:
            if reads_table(op) or _computes_index(op):
                depth = self._destination(op)
            [*self._outer, self.ops][depth].append(op)
        if isinstance(op, ir.Get) and reads_table(op):
            self._rows[op.results] = op
        self._depths.update(dict.fromkeys(op.results, depth))
        return op.results

    def block(self, block: Block) -> Block:
        self._depths.update(dict.fromkeys(block.parameters, len(self._outer)))
        return super().block(block)

    def _enter(self, op: Op) -> None:
        least = self._least_depth
        self._hoisted[len(self._outer)] = 0
        self._outer.append(self.ops)
        if not (isinstance(op, ir.Loop) and op.count.constant):
            self._least_depth = len(self._outer)
        self.keep(op)
        self._outer.pop()
        self._least_depth = least

    def _depth_of(self, word: Value) -> int:
        return max(self._least_depth, self._depths.get(word, 0))

    def _destination(self, op: Op) -> int:
        depth = max(map(self._depth_of, op.arguments))
        if self._hoisted[depth] + len(op.results) > MAX_HOISTED_WORDS:
            return len(self._outer)
        if depth < len(self._outer):
            self._hoisted[depth] += len(op.results)
        return depth

    def _restless_row(self, element: ir.Get) -> ir.Get | None:
        """The lookup that gave this one its array, if that one's index changes more often."""
        row = self._rows.get(element.array)
        return row if row and self._depth_of(element.index) < self._depth_of(row.index) else None

    def _transposed(self, row: ir.Get, element: ir.Get) -> Words:
        """`m[j][i]`, where j changes more often than i, as entry j of column i."""
        row_size, size = len(row.entry), len(element.entry)
        columns: list[Value] = []
        for start in range(0, row_size, size):
            for first in range(start, len(row.array), row_size):
                columns += row.array[first : first + size]
        like = fresh(element.entry * (len(row.array) // row_size))
        column = self.emit(ir.Get, (element.index, *columns), like)
        return self.emit(ir.Get, (row.index, *column), element.entry)
