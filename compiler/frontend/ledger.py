"""What rewrites note while a function's body is emitted, and the plan that a review draws from that for the next time.

Whether a rewrite pays, and whether it is safe, depends on code that comes later: on who else needs a value, and on what
a loop carries into its next round. So a body is emitted again until its review has nothing to add to the plan.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from pairc.isa import Location, Origin

from ..ir.structure import Op, Words
from . import syntax
from .types import Typed

# For each word of a function's parameters, whether it follows from a mask. None if that is not known.
Masks = tuple[bool, ...] | None
# One call of all those that are made from a line, which tells it apart in each emission: the line, and a count.
Site = tuple[Origin, int]


@dataclass(frozen=True)
class Derivation:
    """A value came from this call, made in the block `ops`. An inline function has no `call`."""

    function: syntax.Function
    arguments: tuple[Typed, ...]
    ops: list[Op]
    call: Op | None


@dataclass(eq=False)
class Term:
    """A call on elements of a group, which the user or a rule wrote. It added `work` to the block `ops`.

    `function` is None if it is built in. `repeat` makes the same call on other arguments. A term that `joins` is one of
    the group's own operations, or a comparison.
    """

    site: Site
    name: str
    function: syntax.Function | None
    arguments: tuple[Typed, ...]
    value: Typed
    ops: list[Op]
    work: list[Op]
    repeat: Callable[[tuple[Typed, ...]], Typed]
    joins: bool

    @property
    def location(self) -> Location:
        return self.site[0][-1].location


class Absorption(NamedTuple):
    """The rewrite at `place` gave `result`, and expects that nothing needs the words `absorbed` any more."""

    place: Origin
    absorbed: Words
    result: Words


class Obstacle(NamedTuple):
    """Why rewrites may not look into a value. That is worth a remark if these words are computed in the end."""

    reason: str
    words: Words = ()


@dataclass
class Ledger:
    derivations: dict[Typed, list[Derivation]] = field(default_factory=dict)
    # Calls that a rewrite could merge, if the rounds of their loop stood side by side.
    absorbable: set[Op] = field(default_factory=set)
    absorptions: list[Absorption] = field(default_factory=list)
    # The arguments at each place where it matters whether they follow from a mask.
    inspected: list[tuple[Origin, Words]] = field(default_factory=list)
    # The terms that the user wrote, in order; all terms by their values; and the user's by what they compute.
    written: list[Term] = field(default_factory=list)
    terms: dict[Typed, Term] = field(default_factory=dict)
    repeats: dict[tuple[object, ...], Term] = field(default_factory=dict)
    counts: Counter[Origin] = field(default_factory=Counter)
    is_within_term: bool = False
    is_searching: bool = False
    obstacles: dict[Typed, Obstacle] = field(default_factory=dict)
    remarks: list[tuple[Location, Obstacle]] = field(default_factory=list)


class Root(NamedTuple):
    """A term that is rewritten as a whole, with all that only it needs. `apart` says why no other takes it in."""

    apart: str | None


@dataclass
class Plan:
    # Places where a rewrite left work done twice.
    vetoed: set[Origin] = field(default_factory=set)
    # By place, the positions of the arguments' words that follow from a mask.
    masked: dict[Origin, set[int]] = field(default_factory=dict)
    # None until the masks are known.
    roots: dict[Site, Root] | None = None
    remarks: list[tuple[Location, Obstacle]] = field(default_factory=list)


def own_words(value: Typed, arguments: tuple[Typed, ...]) -> Words:
    """The words that a call computed, and did not just pass on."""
    given = {word for argument in arguments for word in argument.words}
    return tuple(word for word in value.words if word.constant is None and word not in given)
