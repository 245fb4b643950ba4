"""Computes each value once, where an earlier computation is sure to have run."""

from collections import ChainMap

from .. import ir
from ..ir.rewriter import Rewriter
from ..ir.structure import Block, Function, Op, Words
from ..ir.verifier import verified


@verified
def share_subexpressions(function: Function, calls: bool = True) -> Function:
    return _Sharer(calls).function(function)


class _Sharer(Rewriter):
    def __init__(self, calls: bool) -> None:
        super().__init__()
        self._calls = calls
        self._seen: ChainMap[tuple[object, ...], Words] = ChainMap()

    def block(self, block: Block) -> Block:
        self._seen = self._seen.new_child()
        result = super().block(block)
        self._seen = self._seen.parents
        return result

    def visit(self, op: Op) -> Words:
        if op.blocks or op.has_effects or not op.results or (isinstance(op, ir.Call) and not self._calls):
            return self.keep(op)
        if isinstance(op, ir.Fetch):
            return self.keep(op)  # Its entry would hold the memory from the first use to the last.
        key = (type(op), op.attributes, _operands(op), op.results[0].domain, len(op.results))
        results = self._seen.get(key)
        if results is None:
            results = self._seen[key] = self.keep(op)
        return results


def _operands(op: Op) -> Words | frozenset[Words]:
    """The arguments, without their order if that does not matter."""
    if isinstance(op, ir.Mul | ir.Equal) or (isinstance(op, ir.Add) and op.factor == ir.ONE):
        half = len(op.arguments) // 2
        return frozenset((op.arguments[:half], op.arguments[half:]))
    return op.arguments
