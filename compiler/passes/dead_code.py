"""Removes what no result or effect depends on, words that loops and `if`s carry included."""

from dataclasses import replace
from itertools import compress

from .. import ir
from ..ir.structure import Block, Function, Op, Value, Words
from ..ir.verifier import verified


def live_values(body: Block) -> set[Value]:
    needs: dict[Value, Words] = {}
    pending = list(body.yields)
    for op in body.walk():
        controls = op.controls if isinstance(op, ir.Iteration) else op.arguments
        if op.has_effects or op.has_stops:
            pending += controls
        if isinstance(op, ir.Iteration):
            for result, initial, carried, yielded in zip(
                op.results, op.initial, op.carried, op.body.yields, strict=True
            ):
                needs[result] = (*controls, initial, yielded)
                needs[carried] = (result,)
        elif isinstance(op, ir.If):
            for position, result in enumerate(op.results):
                needs[result] = (op.condition, *(block.yields[position] for block in op.blocks))
        elif op.results:
            # All results lead to the first, so that the arguments are followed once.
            needs.update(dict.fromkeys(op.results, op.results[:1]))
            needs[op.results[0]] = op.arguments
    live: set[Value] = set()
    while pending:
        value = pending.pop()
        if value not in live:
            live.add(value)
            pending += needs.get(value, ())
    return live


@verified
def remove_dead_code(function: Function) -> Function:
    ops = _live_ops(function.body, live_values(function.body))
    return replace(function, body=replace(function.body, ops=ops))


def _live_ops(block: Block, live: set[Value]) -> list[Op]:
    ops = []
    for op in block.ops:
        if not live.isdisjoint(op.results) or op.has_effects or op.has_stops:
            ops.append(_without_dead_results(op, live) if op.blocks else op)
    return ops


def _without_dead_results(op: Op, live: set[Value]) -> Op:
    is_live = [result in live for result in op.results]

    def trim(words: Words) -> Words:
        return tuple(compress(words, is_live))

    if isinstance(op, ir.Iteration):
        body = Block(op.given + trim(op.carried), _live_ops(op.body, live), trim(op.body.yields))
        return replace(op, arguments=op.controls + trim(op.initial), results=trim(op.results), blocks=(body,))
    sides = tuple(Block((), _live_ops(side, live), trim(side.yields)) for side in op.blocks)
    return replace(op, results=trim(op.results), blocks=sides)
