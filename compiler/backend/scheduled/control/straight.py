"""The straight form: every call is expanded, and every loop unrolled but those that can be modulo scheduled.

The machine is idle at each call and at each round of a rolled loop, so this is the faster form wherever it fits.
"""

from dataclasses import replace

from .... import ir
from ....errors import OutOfRoom
from ....ir.structure import Block, Function, Op, Words, reachable
from ....passes.common_subexpressions import share_subexpressions
from ....passes.dead_code import remove_dead_code
from ....passes.folding import Folder
from ..operations import LONG_LOOP_ROUNDS, Repeat
from ..target import Target
from .formulas import Formulas
from .resolver import Resolver
from .steering import known_counters

# Calls, folded operations and common subexpressions take no word, so the code may take so many steps for each word.
STEPS_PER_WORD = 5
# Beyond this, expanding takes seconds to compile and gains little.
MAX_STEPS = 20_000


def straight_form(function: Function, target: Target) -> Function:
    most_steps = min(MAX_STEPS, STEPS_PER_WORD * target.machine.memories.instructions)
    if _least_steps(function, target) > most_steps:
        raise OutOfRoom("the code is too large to be expanded", function.origin)
    resolver = _Straightener(Formulas(target), most_steps)
    function = remove_dead_code(share_subexpressions(resolver.function(function)))
    return replace(function, body=_with_repeats(function.body))


class _Straightener(Resolver):
    _in_loop = False

    def _resolve_call(self, call: ir.Call) -> Words:
        return self.inline(call)

    def _resolve_loop(self, loop: ir.Loop, rounds: int) -> Words:
        carried = loop.initial
        if self._in_loop or not _can_stay(loop, rounds) or known_counters(loop, carried):
            self._steps_left -= rounds
            for number in range(rounds):
                carried = self._inline_round(loop.body, number, carried)
            return carried
        self._in_loop = True
        # Known zeros and ones make the first round cheaper than the others, if it is peeled off.
        if any(value.constant is not None for value in carried):
            carried = self._inline_round(loop.body, 0, carried)
            rounds -= 1
        self._variables.keep(loop.body)
        count = loop.count.domain.constant(rounds)
        results = Folder.visit(self, replace(loop, arguments=(count, *carried)))
        self._in_loop = False
        return results


def _can_stay(loop: ir.Loop, rounds: int) -> bool:
    """Its rounds must be alike, and it must still be long if it loses the first."""
    return rounds > LONG_LOOP_ROUNDS and loop.index not in loop.body.uses() and not loop.has_effects


def _least_steps(function: Function, target: Target) -> int:
    """A quick estimate from below, which saves expanding a large program only to give up."""
    known: dict[Function, int] = {}

    def count(block: Block) -> int:
        total = len(block.ops)
        for op in block.ops:
            if isinstance(op, ir.Call) and not target.quadratic_product(op.callee):
                total += known[op.callee]
            elif isinstance(op, ir.If):
                total += min(map(count, op.blocks))
            elif isinstance(op, ir.Loop) and (rounds := op.count.constant):
                total += count(op.body) * (1 if _can_stay(op, rounds) else rounds)
        return total

    for each in reachable([function]):
        known[each] = count(each.body)
    return known[function]


def _with_repeats(block: Block) -> Block:
    """The loops that have stayed are in the block itself, or in that of a stream."""
    ops: list[Op] = []
    for op in block.ops:
        if isinstance(op, ir.Loop):
            ops.append(_as_repeat(op))
        else:
            ops.append(replace(op, blocks=(_with_repeats(op.body),)) if isinstance(op, ir.StreamLoop) else op)
    return replace(block, ops=ops)


def _as_repeat(loop: ir.Loop) -> Repeat:
    assert loop.count.constant is not None
    body = Block(loop.carried, loop.body.ops, loop.body.yields)
    return Repeat(loop.initial, loop.results, (0,) * loop.count.constant, blocks=(body,), origin=loop.origin)
