"""A program that fits without optimising fits with it: if it is short of room, it is built again with less of it.

The passes keep their merging within the room that they can see. This is for what they cannot see, such as what a caller
holds, or how deep loops come to nest. The last attempts are the very builds of `-O0`, less their stops.

Stops, and the dead values that they show, take room too. So `-O0` gives them up if it must.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, TypeVar

from .errors import CompileError, OutOfRoom
from .frontend import Reported


class _HasExplanation(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def explanation(self) -> tuple[str, ...]: ...


Explained = TypeVar("Explained", bound=_HasExplanation)


@dataclass(frozen=True)
class Restraint:
    """`text` says what is given up.

    Merged calls may fill the share `merging_room` of the data memories. `merged_words`, `sharing`, `pinned`,
    `index_products`, `stops` and `indices` are as in the front end's `Mode`.
    """

    text: str = ""
    merging_room: float = 0.85
    merged_words: int | None = None
    sharing: bool = True
    pinned: bool = False
    optimising: bool = True
    index_products: bool = True
    stops: bool = False
    indices: bool = True


UNRESTRAINED = Restraint()
MERGING_LESS = (
    Restraint("fewer calls share their work", 0.25, merged_words=36),
    Restraint("only neighbouring calls share their work", 0, merged_words=24, sharing=False),
)
# What the optimiser of release 0.1 did. A program that fitted then fits so, with the same arrays streamed.
AS_RELEASED = Restraint(
    "loops that multiply their index are written out", math.inf, sharing=False, index_products=False
)
UNOPTIMISED = Restraint("nothing is optimised", 0, sharing=False, optimising=False)
UNROLLED = replace(AS_RELEASED, optimising=False)
AS_WRITTEN = (
    AS_RELEASED,
    Restraint("formulas stay as they are written", 0, sharing=False, pinned=True),
    UNOPTIMISED,
    replace(UNROLLED, text=f"{UNOPTIMISED.text}, and {UNROLLED.text}"),
)
WITH_STOPS = Restraint(stops=True)
# A scheduled machine has no index. To show one, it must write its loop out.
WITHOUT_INDICES = Restraint("the index of a loop is optimised away", stops=True, indices=False)
WITHOUT_STOPS = "variables may be optimised away, and stepping may go back and forth"
DEBUGGING_HELD_BACK = "-O0 keeps less for the debugger: "


def most_debuggable(
    build: Callable[[Restraint], Explained], restraints: tuple[Restraint, ...], errors: list[CompileError]
) -> Explained:
    """The first of these builds with stops that succeeds, or else one without. A remark says what was given up.

    Room is not all that may be short: a value that only a stop wants may need an operation that the machine lacks.
    """
    reasons: list[str] = []

    def explained(product: Explained, loss: str) -> Explained:
        remarks = [f"{DEBUGGING_HELD_BACK}{loss}, since otherwise {reason}" for reason in reasons[:1]]
        return replace(product, explanation=(*product.explanation, *remarks))

    for restraint in restraints:
        try:
            return explained(build(restraint), restraint.text)
        except CompileError as error:
            reasons.append(error.message)
        except Reported:
            reasons += [error.message for error in errors]
        errors.clear()
    return explained(least_restrained(build, (UNROLLED,), errors), WITHOUT_STOPS)


def least_restrained(
    build: Callable[[Restraint], Explained], restraints: tuple[Restraint, ...], errors: list[CompileError]
) -> Explained:
    """The first build that fits, with a remark if it held back. If none does, this raises the first one's error.

    `errors` is where the builds report theirs.
    """
    try:
        return build(UNRESTRAINED)
    except OutOfRoom as error:
        shortage = error
    for restraint in restraints:
        try:
            product = build(restraint)
        except OutOfRoom:
            continue
        except (CompileError, Reported):
            # A loop may be too long to be written out, or be marked `rolled`.
            if restraint.index_products:
                raise
            errors.clear()
            continue
        remark = f"the optimiser held back: {restraint.text}, since otherwise {shortage.message}"
        return replace(product, explanation=(*product.explanation, remark))
    raise shortage
