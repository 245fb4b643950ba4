"""Finds the calls whose constants suit a body for a known argument, and puts the picked bodies in their place.

A constant may pass through other functions on its way. Those are copied for it, but only if the copy gains a body.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress, islice

from pairc.isa import Origin

from .. import ir
from ..ir.rewriter import Rewriter
from ..ir.structure import Block, Function, KnownBody, Op, Pattern, Resolver, Words
from .simplify import simplify

# Each level of calls can double the number of copies.
MAX_COPIES = 500

# Makes a function that has its tables from one that takes their words as its last parameters.
Furnish = Callable[[KnownBody], Function]


@dataclass(eq=False)
class Site:
    """All the calls of one function with the same known argument. `origin` is that of the first."""

    callee: Function
    arguments: Pattern
    origin: Origin


@dataclass(eq=False)
class _Copy:
    """A function without the parameters that `kept` leaves out. `runs` has how often each site is likely to run."""

    function: Function
    kept: tuple[int, ...]
    targets: dict[Op, Site | _Copy] = field(default_factory=dict)
    runs: dict[Site, float] = field(default_factory=lambda: defaultdict(float))


class KnownArguments:
    def __init__(self, root: Function, resolver: Resolver) -> None:
        self._resolver = resolver
        self._sites: dict[KnownBody, Site] = {}
        self._copies: dict[tuple[Function, Pattern], _Copy] = {}
        self._leads_to_site = cache(self._may_lead_to_site)
        self._root = root

    @property
    def runs(self) -> Mapping[Site, float]:
        """The sites, with how often each is likely to run."""
        return self._general(self._root, ()).runs if self._leads_to_site(self._root) else {}

    def specialised(self, picks: Mapping[Site, KnownBody], furnish: Furnish) -> Function:
        """The root, with these bodies at their sites."""
        furnished = cache(furnish)

        @cache
        def rebuilt(copy: _Copy) -> Function:
            return replace(copy.function, body=block(copy, copy.function.body))

        def block(copy: _Copy, old: Block) -> Block:
            return replace(old, ops=[operation(copy, op) for op in old.ops])

        def operation(copy: _Copy, op: Op) -> Op:
            target = copy.targets.get(op)
            if isinstance(target, Site) and target in picks:
                callee, kept = furnished(picks[target]), picks[target].kept
            elif isinstance(target, _Copy) and not picks.keys().isdisjoint(target.runs):
                callee, kept = rebuilt(target), target.kept
            else:
                return replace(op, blocks=tuple(block(copy, each) for each in op.blocks))
            return ir.Call(tuple(op.arguments[each] for each in kept), op.results, callee, origin=op.origin)

        return rebuilt(self._general(self._root, ()))

    def _may_lead_to_site(self, function: Function) -> bool:
        return bool(function.known_bodies) or any(map(self._leads_to_site, function.callees))

    def _general(self, function: Function, caller: Origin) -> _Copy:
        return self._copy(function, (None,) * len(function.body.parameters), caller)

    def _copy(self, function: Function, known: Pattern, caller: Origin) -> _Copy:
        if (function, known) not in self._copies:
            kept = tuple(position for position, value in enumerate(known) if value is None)
            copy = _Copy(simplify(_bound(function, known)), kept)
            self._follow(copy, copy.function.body, 1, caller)
            self._copies[function, known] = copy
        return self._copies[function, known]

    def _follow(self, copy: _Copy, block: Block, runs: float, caller: Origin) -> None:
        for op in block.ops:
            for inner in op.blocks:
                rounds = max(op.likely_rounds, 1) if isinstance(op, ir.Loop) else 1 / len(op.blocks)
                self._follow(copy, inner, runs * rounds, caller)
            if not (isinstance(op, ir.Call) and self._leads_to_site(op.callee)):
                continue
            known = tuple(None if word.constant is None else word for word in op.arguments)
            origin = caller + op.origin
            target = copy.targets[op] = self._site(op.callee, known, origin) or self._inner(op.callee, known, origin)
            for site, count in {target: 1.0}.items() if isinstance(target, Site) else target.runs.items():
                copy.runs[site] += runs * count

    def _site(self, callee: Function, known: Pattern, origin: Origin) -> Site | None:
        """The front end gives the same bodies for the same known argument, so the first of them names the site."""
        for reference in callee.known_bodies:
            for first in islice(self._resolver.known_bodies(reference, known), 1):
                return self._sites.setdefault(first, Site(callee, known, origin))
        return None

    def _inner(self, callee: Function, known: Pattern, origin: Origin) -> _Copy:
        general = self._general(callee, origin)
        # Its other bodies would take parameters that the copy lacks.
        if not any(known) or callee.alternatives or len(self._copies) > MAX_COPIES:
            return general
        special = self._copy(callee, known, origin)
        return general if special.runs.keys() <= general.runs.keys() else special


def _bound(function: Function, known: Pattern) -> Function:
    """The function with constants for some of its parameters."""
    rewriter, parameters = Rewriter(), function.body.parameters
    rewriter.substitute(tuple(compress(parameters, known)), tuple(filter(None, known)))
    bound = rewriter.function(function)
    left: Words = tuple(word for word, value in zip(parameters, known, strict=True) if value is None)
    remaining = iter(known)
    sizes = [list(islice(remaining, size)).count(None) for size in function.shape]
    body = replace(bound.body, parameters=left)
    return replace(bound, shape=tuple(filter(None, sizes)), body=body, shared=None)
