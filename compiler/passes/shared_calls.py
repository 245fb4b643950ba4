"""Merges independent calls of a function that names a partner to serve two at once, as inversion does."""

from collections import deque
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from .. import ir
from ..ir.structure import Block, Function, Op, Resolver, Value, reachable
from ..ir.verifier import is_verifying, verify_change
from .inlining import inline_calls
from .separation import Apart, Separation

# How far apart two calls may be. It bounds the time, and how long the first call's arguments must be kept.
MAX_DISTANCE = 400
MAX_EXPOSED_WORDS = 40
HELD_BACK = "is held back from sharing more work, for lack of room"


def share_calls(
    function: Function, resolver: Resolver, separation: Separation, room: int
) -> tuple[Function, list[str]]:
    """The function, and remarks on what was merged.

    Each round doubles the calls that share their work, and what waits for it. So the rounds stop before more than
    `room` words are live at once, unless as many were before.
    """
    if not room or sum(_leads_to_shared(callee) for callee in function.callees) < 2:
        return function, []
    # Small functions are expanded, so that the calls within them stand side by side.
    result = inline_calls(function, lambda callee: not callee.shared and _leads_to_shared(callee))
    room = max(room, _most_live(result.body))
    merged: list[ir.Call] = []
    refused: list[ir.Call] = []
    while True:
        merger = _Merger(resolver, separation.within(result))
        attempt = replace(result, body=merger.block(result.body))
        if not merger.merged:
            break
        # A partner ends in one call of the function itself, which the next round may merge again.
        attempt = inline_calls(attempt, merger.partners.__contains__)
        if _most_live(attempt.body) > room:
            refused = merger.merged
            break
        result = attempt
        merged += merger.merged
    remarks = [_remark(call, "shares the work of an earlier call") for call in merged]
    remarks += dict.fromkeys(_remark(call, HELD_BACK) for call in refused)
    if not merged:
        return function, remarks
    if is_verifying():
        verify_change(function, result, "share_calls")
    return result, remarks


def _remark(call: ir.Call, text: str) -> str:
    place = f"{call.origin[0].location}: " if call.origin else ""
    return f"{place}`{call.callee.name}` {text}"


def _most_live(block: Block) -> int:
    """The most words that are live at once, in the order in which it is written. What it calls is left out."""
    live = {word for word in block.yields if word.constant is None}
    most = len(live)
    for op in reversed(block.ops):
        live.difference_update(op.results)
        for inner in op.blocks:
            free = inner.free_values()
            most = max(most, len(live.difference(free)) + max(_most_live(inner), len(free)))
            live.update(free)
        live.update(word for word in op.arguments if word.constant is None)
        most = max(most, len(live))
    return most


def _leads_to_shared(function: Function) -> bool:
    def stops(each: Function) -> bool:
        return bool(each.shared) or each.size > MAX_EXPOSED_WORDS or each.is_formula

    return any(each.shared for each in reachable([function], stops))


class _Twin(NamedTuple):
    """A later call of the same function. Of the operations between the two, some may come `before` both."""

    call: ir.Call
    before: list[Op]
    after: list[Op]


class _Merger:
    """One round, in which each call is merged with at most one other."""

    def __init__(self, resolver: Resolver, apart: Apart) -> None:
        self.merged: list[ir.Call] = []
        self.partners: set[Function] = set()
        self._resolver = resolver
        self._apart = apart

    def block(self, block: Block) -> Block:
        pending: deque[Op] = deque()
        for op in block.ops:
            pending.append(replace(op, blocks=tuple(map(self.block, op.blocks))) if op.blocks else op)
        ops: list[Op] = []
        while pending:
            first = pending.popleft()
            if not (isinstance(first, ir.Call) and first.callee.shared and (twin := self._twin(first, pending))):
                ops.append(first)
                continue
            for _ in (*twin.before, *twin.after, twin.call):
                pending.popleft()
            partner = self._resolver.resolve(first.callee.shared)
            self.partners.add(partner)
            self.merged.append(twin.call)
            arguments, results = first.arguments + twin.call.arguments, first.results + twin.call.results
            both = ir.Call(arguments, results, partner, origin=first.origin)
            pending.extendleft(reversed([*twin.before, both, *twin.after]))
        return replace(block, ops=ops)

    def _twin(self, first: ir.Call, following: deque[Op]) -> _Twin | None:
        """The next call of the same function that needs nothing of the first."""
        dependent: set[Value] = set(first.results)
        before: list[Op] = []
        after: list[Op] = []
        effects_wait = False
        for op in islice(following, MAX_DISTANCE):
            needs = list(op.arguments)
            for block in op.blocks:
                needs += block.free_values()
            # Effects keep their order: once one has to wait, so do all that follow.
            if not dependent.isdisjoint(needs) or (effects_wait and op.has_effects):
                dependent.update(op.results)
                effects_wait |= op.has_effects
                after.append(op)
            elif (
                isinstance(op, ir.Call)
                and op.callee is first.callee
                and not self._apart([first.arguments, op.arguments])
            ):
                return _Twin(op, before, after)
            else:
                before.append(op)
        return None
