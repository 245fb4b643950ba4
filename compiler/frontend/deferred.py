"""The functions that are elaborated only if the optimiser asks for them: other bodies, and partners of shared calls."""

from collections.abc import Callable, Iterator
from functools import cache

from ..ir.structure import Function, KnownBody, Pattern, Reference


class DeferredFunctions:
    """The front end's `Resolver`. The IR holds only references, and the means to follow them stay here."""

    def __init__(self) -> None:
        self._makers: list[Callable[[], Function]] = []
        self._checks: dict[Reference, Callable[[], None]] = {}
        self._variants: list[Callable[[Pattern], Iterator[KnownBody]]] = []

    def add(self, name: str, make: Callable[[], Function], check: Callable[[], None] | None = None) -> Reference:
        reference = Reference(name, len(self._makers))
        self._makers.append(cache(make))
        if check:
            self._checks[reference] = cache(check)
        return reference

    def add_known(self, name: str, variants: Callable[[Pattern], Iterator[KnownBody]]) -> Reference:
        self._variants.append(variants)
        return Reference(name, len(self._variants) - 1)

    def known_bodies(self, reference: Reference, arguments: Pattern) -> Iterator[KnownBody]:
        return self._variants[reference.key](arguments)

    def resolve(self, reference: Reference) -> Function:
        return self._makers[reference.key]()

    def check(self, alternative: Reference) -> None:
        self._checks[alternative]()
