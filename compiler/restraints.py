"""A program that fits without optimising fits with it: if it is short of room, it is built again with less of it.

The passes keep their merging within the room that they can see. This is for what they cannot see, such as what a caller
holds, or how deep loops come to nest. The last attempt is the very build of `-O0`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, TypeVar

from .errors import OutOfRoom


class _HasExplanation(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def explanation(self) -> tuple[str, ...]: ...


Explained = TypeVar("Explained", bound=_HasExplanation)


@dataclass(frozen=True)
class Restraint:
    """`text` says what is given up.

    Merged calls may fill the share `merging_room` of the data memories. `merged_words`, `sharing` and `pinned` are as
    in the front end's `Mode`.
    """

    text: str = ""
    merging_room: float = 0.85
    merged_words: int | None = None
    sharing: bool = True
    pinned: bool = False
    optimising: bool = True


UNRESTRAINED = Restraint()
UNOPTIMISED = Restraint("nothing is optimised", 0, sharing=False, optimising=False)
MERGING_LESS = (
    Restraint("fewer calls share their work", 0.25, merged_words=36),
    Restraint("only neighbouring calls share their work", 0, merged_words=24, sharing=False),
)
AS_WRITTEN = (Restraint("formulas stay as they are written", 0, sharing=False, pinned=True), UNOPTIMISED)


def least_restrained(build: Callable[[Restraint], Explained], restraints: tuple[Restraint, ...]) -> Explained:
    """The first build that fits, with a remark if it held back. If none does, this raises the first one's error."""
    try:
        return build(UNRESTRAINED)
    except OutOfRoom as error:
        shortage = error
    for restraint in restraints:
        try:
            product = build(restraint)
        except OutOfRoom:
            continue
        remark = f"the optimiser held back: {restraint.text}, since otherwise {shortage.message}"
        return replace(product, explanation=(*product.explanation, remark))
    raise shortage
