"""Gives a body for a known argument its tables, which it has so far taken as parameters."""

from dataclasses import replace

from .. import ir
from ..ir.rewriter import Rewriter
from ..ir.structure import Block, Domain, Function, KnownBody, Op, Words


def with_constants(body: KnownBody) -> Function:
    """For a target that reads a table where it lies."""
    return _Furnisher(body, None).furnished()


def with_fetches(body: KnownBody, words: Domain) -> Function:
    """Each table comes from the host just before its first use; a paged one, entry by entry as it is indexed."""
    return _Furnisher(body, words).furnished()


class _Furnisher(Rewriter):
    def __init__(self, body: KnownBody, words: Domain | None) -> None:
        super().__init__()
        self._body = body
        self._paged: set[Words] = set()
        self._fetches: list[Op] = []
        start = len(body.kept)
        for table in body.tables:
            parameters = body.function.body.parameters[start : start + table.size]
            start += table.size
            if words and table.page == table.size:
                self._fetches.append(ir.Fetch((words.constant(0), *table.words()), parameters))
                continue
            self.substitute(parameters, table.words())
            if words:
                self._paged.add(table.words())

    def visit(self, op: Op) -> Words:
        if type(op) is ir.Get and op.array in self._paged:
            op = ir.Fetch(op.arguments, op.results, origin=op.origin)
        return self.keep(op)

    def furnished(self) -> Function:
        function = self.function(self._body.function)
        ops: list[Op] = []
        for op in function.body.ops:
            ops += self._fetches_for(Block((), [op], ()))
            ops.append(op)
        ops += self._fetches_for(Block((), [], function.body.yields))
        body = Block(function.body.parameters[: len(self._body.kept)], ops, function.body.yields)
        shape = function.shape[: len(function.shape) - len(self._body.tables)]
        return replace(function, shape=shape, body=body)

    def _fetches_for(self, block: Block) -> list[Op]:
        used = block.uses().keys()
        needed = [fetch for fetch in self._fetches if not used.isdisjoint(fetch.results)]
        self._fetches = [fetch for fetch in self._fetches if fetch not in needed]
        origin = block.ops[0].origin if block.ops else self._body.function.origin
        return [replace(fetch, origin=origin) for fetch in needed]
