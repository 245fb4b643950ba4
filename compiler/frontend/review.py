"""Reads an emitted body beside its ledger, and adds to the plan: masks, then roots, then rewrites that did not pay."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pairc.isa import LIBRARY_PREFIX

from .. import ir
from ..ir.structure import Block, Value
from ..passes.dead_code import live_values
from .flow import Flow, Trail
from .ledger import Ledger, Masks, Obstacle, Plan, Root, Term, own_words

# Terms other than sums nest no deeper than this in one whole, since the search recurses into them.
MAX_DEPTH = 32
_MASK = Trail((), "mask")


def amend(plan: Plan, block: Block, ledger: Ledger, inputs: Sequence[bool], parameters: Masks) -> bool:
    """Whether the plan has changed, so that the body must be emitted again. `inputs` tells the masked ports."""
    if _find_masks(plan, block, ledger, inputs, parameters):
        return True
    if plan.roots is None:
        plan.roots = {}
        if ledger.written and _find_roots(plan, block, ledger):
            return True
    return _find_waste(plan, block, ledger)


def remarks(plan: Plan, block: Block, ledger: Ledger) -> list[str]:
    """A line for each place of the user's where work was not shared."""
    noted = [*plan.remarks, *ledger.remarks]
    live = live_values(block) if noted else set()
    lines = []
    for location, (reason, words) in sorted(noted, key=lambda each: (each[0].file, each[0].line, each[0].column)):
        if not location.file.startswith(LIBRARY_PREFIX) and (not words or not live.isdisjoint(words)):
            lines.append(f"{location}: work is not shared here, since {reason}")
    return lines


def _find_masks(plan: Plan, block: Block, ledger: Ledger, inputs: Sequence[bool], parameters: Masks) -> bool:
    if not ledger.inspected:
        return False
    if parameters is None:
        parameters = (True,) * len(block.parameters)
    trails: dict[Value, Trail | None] = {}
    Flow(_as_trails(inputs)).block(block, _as_trails(parameters), trails, ())
    has_grown = False
    for place, words in ledger.inspected:
        positions = {position for position, word in enumerate(words) if trails.get(word)}
        if not positions <= plan.masked.get(place, set()):
            plan.masked.setdefault(place, set()).update(positions)
            has_grown = True
    return has_grown


def _as_trails(flags: Sequence[bool]) -> list[Trail | None]:
    return [_MASK if flag else None for flag in flags]


def _find_roots(plan: Plan, block: Block, ledger: Ledger) -> bool:
    """A term belongs to the whole of the one term that needs it. Any other is a root."""
    assert plan.roots is not None
    # The blocks of a loop that was unrolled after all, and of a `print`, are not in the body.
    blocks = {id(each.ops) for each in _blocks(block)}
    terms = [term for term in ledger.written if id(term.ops) in blocks and not term.value.is_constant]
    carried = {word for op in block.walk() if isinstance(op, ir.Iteration) for word in op.carried}
    by_value = {term.value: term for term in terms}
    needed = _needed_by_others(block, terms)
    users: dict[Term, list[Term]] = defaultdict(list)
    depths: dict[Term, int] = {}
    has_wholes = False
    for term in reversed(terms):
        is_needed = not needed.isdisjoint(own_words(term.value, term.arguments))
        if not is_needed and not users[term]:
            continue
        apart = _reason_to_stay_apart(plan, term, users[term], is_needed)
        if users[term] and not apart:
            depths[term] = depths[users[term][0]] + (not term.joins)
            if depths[term] > MAX_DEPTH:
                apart = f"the expression nests more than {MAX_DEPTH} deep"
        if apart or not users[term]:
            plan.roots[term.site], depths[term] = Root(apart), 0
        for argument in term.arguments:
            operand = by_value.get(argument)
            if operand and operand is not term:
                users[operand].append(term)
            else:
                needed.update(argument.words)
            has_wholes |= argument in ledger.terms or argument in ledger.derivations
        operands = [by_value[each] for each in term.arguments if each in by_value]
        is_running = any(carried.issuperset(each.words) for each in term.arguments)
        if term.joins and is_running and any(not each.joins for each in operands):
            plan.remarks.append((term.location, Obstacle("each round of the loop is computed by itself")))
    return has_wholes or any(not term.joins and any(each.is_constant for each in term.arguments) for term in terms)


def _reason_to_stay_apart(plan: Plan, term: Term, users: list[Term], is_needed: bool) -> str | None:
    if not users:
        return None
    subject = f"the value from {term.location}"
    if len(users) > 1 or is_needed:
        return f"{subject} is needed elsewhere too"
    if users[0].ops is not term.ops:
        return f"{subject} is computed outside this loop or branch"
    if users[0].site[0] in plan.masked and term.site[0] not in plan.masked:
        return f"{subject} meets one that follows from a `random` input or a share"
    return None


def _needed_by_others(block: Block, terms: list[Term]) -> set[Value]:
    """The words that live code reads, other than the terms' own."""
    live = live_values(block)
    work = {op for term in terms for op in term.work}
    needed = set(block.yields)
    pending = list(block.ops)
    while pending:
        op = pending.pop()
        if op not in work and (op.has_effects or not live.isdisjoint(op.results)):
            needed.update(op.arguments)
            for inner in op.blocks:
                needed.update(inner.yields)
                pending += inner.ops
    return needed


def _blocks(block: Block) -> Iterator[Block]:
    yield block
    for op in block.walk():
        yield from op.blocks


def _find_waste(plan: Plan, block: Block, ledger: Ledger) -> bool:
    """A rewrite counts if its result is needed, or is absorbed by one that counts."""
    if not ledger.absorptions:
        return False
    live = live_values(block)
    counted = set(live)
    wasteful = None
    for place, absorbed, result in reversed(ledger.absorptions):
        if not counted.isdisjoint(result):
            counted.update(absorbed)
            if not live.isdisjoint(absorbed):
                wasteful = place
    if wasteful is None or wasteful in plan.vetoed:
        return False
    plan.vetoed.add(wasteful)
    return True
