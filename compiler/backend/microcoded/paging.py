"""Leaves with the host those constants for which M2 has no room, and fetches each where it is needed.

A *run* is constants that an operation takes in a row: one operand, or a whole table. It is held in M2 through a
*scope*, which is the whole program or one loop; or else it is fetched at each use, and of a table then only the entry
that is read. Again and again, the run that costs most for its size takes the next wider scope, if that has room.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from pairc.isa import Origin

from ... import ir
from ...ir.structure import Block, Domain, Function, Op, Value, Words, constants, fresh
from .hoisting import hoist_lookups, reads_table
from .selection import stored_form
from .target import Target

# Neighbouring operations fetch their constants together, up to so many words.
PAGE_WORDS = 8
LIKELY_ELEMENTS = 8
# The index of a table of one entry, which never reaches the machine.
_ONLY_ENTRY = Domain("entry", 2, 1, plain=True).constant(0)

# The loops from the outermost in. No loop at all stands for the whole program.
Scope = tuple[Op, ...]
# What takes constants: an operation as its arguments, or a block as its yields.
User = Op | Block


class Paged(NamedTuple):
    """Each function as it is with its fetches, and an estimate of their `cycles`."""

    functions: dict[Function, Function]
    cycles: int
    remarks: list[str]


@dataclass(eq=False)
class _Use:
    """`cost` is what fetching costs in a whole run of the program, if that is done at each use."""

    user: User
    start: int
    scope: Scope
    cost: int


# For each use of one run, the scope that holds it, if any does.
Placement = dict[_Use, Scope | None]


class Pager:
    """`functions` come callees first, and end with the program."""

    def __init__(self, functions: list[Function], target: Target) -> None:
        self._target = target
        self._rom = list(target.rom.constants)
        self._functions = {function: hoist_lookups(function) for function in functions}
        self._uses: dict[Words, list[_Use]] = defaultdict(list)
        # How often each function is called, and how often each loop begins.
        self._calls = Counter({functions[-1]: 1})
        self._beginnings: dict[Op, int] = {}
        self._read = {word for function in self._functions.values() for word in function.body.uses()}
        for function in reversed(functions):
            self._survey(self._functions[function].body, (), self._calls[function])

    def paged(self, room: int) -> Paged:
        """At any time, scopes hold at most `room` words."""
        placements = self._placements(room)
        fetcher = _Fetcher(placements, self._read)
        functions = {old: replace(new, body=fetcher.block(new.body)) for old, new in self._functions.items()}
        cycles = sum(self._cost(run, placement) for run, placement in placements.items())
        return Paged(functions, cycles, self._remarks(placements, cycles))

    def _survey(self, block: Block, scope: Scope, times: int) -> None:
        for op in block.ops:
            self._note_uses(op, scope, times)
            if isinstance(op, ir.Call):
                self._calls[op.callee] += times
            elif isinstance(op, ir.Iteration):
                self._beginnings[op] = times
                rounds = max(op.likely_rounds, 1) if isinstance(op, ir.Loop) else LIKELY_ELEMENTS
                self._survey(op.body, (*scope, op), times * rounds)
            else:
                for side in op.blocks:
                    self._survey(side, scope, times)
        self._note_uses(block, scope, times)

    def _note_uses(self, user: User, scope: Scope, times: int) -> None:
        for start, run in _runs(user):
            if self._is_in_rom(run):
                continue
            cost = self._target.fetch_cycles(len(run))
            if isinstance(user, Op) and reads_table(user):
                cost = self._target.fetch_cycles(len(self._read.intersection(user.results)), is_indexed=True)
            self._uses[run].append(_Use(user, start, scope, times * cost))

    def _is_in_rom(self, run: Words) -> bool:
        if len(run) > len(self._rom):
            return False
        words = list(map(stored_form, run))
        return any(self._rom[start : start + len(words)] == words for start in range(len(self._rom)))

    def _placements(self, room: int) -> dict[Words, Placement]:
        placements: dict[Words, Placement] = {run: dict.fromkeys(uses) for run, uses in self._uses.items()}
        held: Counter[Scope] = Counter()
        runs = list(placements)
        options = list(map(self._options, runs))
        dearest_first = [(-self._cost(run, placements[run]) / len(run), number) for number, run in enumerate(runs)]
        heapq.heapify(dearest_first)
        while dearest_first:
            _, number = heapq.heappop(dearest_first)
            run = runs[number]
            option = next(options[number], None)
            if option is None:
                continue
            changed = held - _held(run, placements[run]) + _held(run, option)
            if self._cost(run, option) < self._cost(run, placements[run]) and _peak(changed) <= room:
                placements[run], held = option, changed
            heapq.heappush(dearest_first, (-self._cost(run, placements[run]) / len(run), number))
        return placements

    def _options(self, run: Words) -> Iterator[Placement]:
        """Ever wider scopes. A loop holds the run only if that saves fetching."""
        uses = self._uses[run]
        for depth in range(max(len(use.scope) for use in uses), 0, -1):
            costs: Counter[Scope] = Counter()
            for use in uses:
                costs[use.scope[:depth]] += use.cost
            paying = {scope for scope, cost in costs.items() if scope and self._loading(run, scope) < cost}
            yield {use: use.scope[:depth] if use.scope[:depth] in paying else None for use in uses}
        yield dict.fromkeys(uses, ())

    def _loading(self, run: Words, scope: Scope) -> int:
        return self._beginnings[scope[-1]] * self._target.fetch_cycles(len(run)) if scope else 0

    def _cost(self, run: Words, placement: Placement) -> int:
        at_uses = sum(use.cost for use, scope in placement.items() if scope is None)
        return at_uses + sum(self._loading(run, scope) for scope in _held(run, placement))

    def _remarks(self, placements: dict[Words, Placement], cycles: int) -> list[str]:
        paged = {run: placement for run, placement in placements.items() if () not in placement.values()}
        words = sum(map(len, paged))
        remarks = [f"{words:,} words of constants are paged, for lack of room, which takes about {cycles:,} cycles"]
        for run, placement in paged.items():
            for use, scope in placement.items():
                if isinstance(use.user, Op) and reads_table(use.user) and use.user.origin:
                    how = "an entry at a time" if scope is None else "whole, before a loop"
                    remarks.append(f"{use.user.origin[-1].location}: a table of {len(run):,} words arrives {how}")
        return list(dict.fromkeys(remarks))


def _held(run: Words, placement: Placement) -> Counter[Scope]:
    return Counter({scope: len(run) for scope in placement.values() if scope is not None})


def _peak(held: Counter[Scope]) -> int:
    return max((sum(held[scope[:depth]] for depth in range(len(scope) + 1)) for scope in held), default=0)


def _runs(user: User) -> Iterator[tuple[int, Words]]:
    """The runs of constants among the words that it takes, each with its position. Zeros can be made in place."""
    if isinstance(user, ir.Fetch | ir.Stop):
        return
    if isinstance(user, ir.Get) and reads_table(user):
        yield 1, user.array
        return
    if isinstance(user, ir.Arithmetic):
        for number, element in enumerate(user.elements):
            if any(constants(element) or ()):
                yield number * user.width, element
        return
    # A count of rounds is part of its instruction.
    start = len(user.controls) if isinstance(user, ir.Iteration) else 0
    words = user.yields if isinstance(user, Block) else user.arguments
    for is_run, group in groupby(words[start:], key=lambda word: bool(word.constant)):
        run = tuple(group)
        if is_run:
            yield start, run
        start += len(run)


class _Page:
    """A fetch that is still growing. It has its place among a block's operations already."""

    def __init__(self, ops: list[Op], origin: Origin) -> None:
        self.fetch = ir.Fetch((_ONLY_ENTRY,), (), origin=origin)
        self.runs: dict[Words, Words] = {}
        ops.append(self.fetch)

    def has_room_for(self, run: Words) -> bool:
        return run in self.runs or len(self.fetch.results) + len(run) <= PAGE_WORDS

    def words_for(self, run: Words) -> Words:
        if run not in self.runs:
            self.runs[run] = fresh(run)
            self.fetch.arguments += run
            self.fetch.results += self.runs[run]
        return self.runs[run]


class _Fetcher:
    """Rewrites blocks by the placements. `read` has the words that anything reads."""

    def __init__(self, placements: dict[Words, Placement], read: set[Value]) -> None:
        self._read = read
        self._paged: dict[User, list[tuple[int, Words, Scope | None]]] = defaultdict(list)
        self._wanted_before: dict[Op, list[Words]] = defaultdict(list)
        self._held: dict[tuple[Op, Words], Words] = {}
        for run, placement in placements.items():
            for use, scope in placement.items():
                if scope != ():
                    self._paged[use.user].append((use.start, run, scope))
            for scope in filter(None, _held(run, placement)):
                self._wanted_before[scope[-1]].append(run)

    def block(self, block: Block) -> Block:
        ops: list[Op] = []
        page: _Page | None = None

        def fetched(run: Words, origin: Origin) -> Words:
            nonlocal page
            if page is None or not page.has_room_for(run):
                page = _Page(ops, origin)
            return page.words_for(run)

        def taken(user: User, words: Words, origin: Origin) -> Words:
            changed = list(words)
            for start, run, scope in self._paged.get(user, ()):
                changed[start : start + len(run)] = self._held[scope[-1], run] if scope else fetched(run, origin)
            return tuple(changed)

        for op in block.ops:
            if isinstance(op, ir.Get) and reads_table(op) and self._paged.get(op) == [(1, op.array, None)]:
                ops.append(self._entry(op))
                continue
            for run in self._wanted_before.get(op, ()):
                self._held[op, run] = fetched(run, op.origin)
            new = op.on(taken(op, op.arguments, op.origin), op.results)
            new.blocks = tuple(map(self.block, op.blocks))
            ops.append(new)
            if op.blocks:
                page = None
        yields = taken(block, block.yields, ops[-1].origin if ops else ())
        return Block(block.parameters, ops, yields)

    def _entry(self, op: ir.Get) -> ir.Fetch:
        """Only those words of an entry that are read cross the bus."""
        is_read = [word in self._read for word in op.entry]
        table = [word for position, word in enumerate(op.array) if is_read[position % len(is_read)]]
        return ir.Fetch((op.index, *table), tuple(word for word in op.entry if word in self._read), origin=op.origin)


def obstacles(functions: list[Function], capacity: int) -> tuple[tuple[str, Origin], ...]:
    """Notes on the constants that take a good part of M2, and that cannot arrive in pieces."""
    notes = []
    for op in (op for function in functions for op in function.body.walk()):
        size = sum(bool(word.constant) for word in op.arguments)
        if isinstance(op, ir.Get) and constants(op.array) is not None:
            size, reason = len(op.entry), "they are one entry of a table, which arrives whole"
        elif isinstance(op, ir.Get):
            reason = "other entries of their array are computed at run time"
        elif isinstance(op, ir.Put | ir.Iteration):
            reason = "they are in a variable that is assigned to"
        else:
            continue
        if 2 * size > capacity:
            notes.append((f"these {size:,} constants cannot be paged: {reason}", op.origin))
    return tuple(dict.fromkeys(notes))
