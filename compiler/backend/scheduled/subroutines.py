"""The subroutines of a program, which follow its main code; and the sequencer's room that the whole needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

from pairc.assembler import Item, Label, Statement
from pairc.isa import Origin

from ...ir.structure import Block, Function
from ..naming import Labels
from .pacing import busiest_cycle, paced
from .variables import Body


@dataclass(frozen=True)
class Routine:
    """The registers in which a function's code takes its parameters and leaves its results, and all that it writes."""

    label: str
    parameters: list[int]
    results: list[int]
    clobbers: set[int]


class Depths(NamedTuple):
    calls: int
    loops: int


class Subroutines:
    """Beside the `routines` of functions, the rounds of a loop may be subroutines."""

    def __init__(self) -> None:
        self.routines: dict[Function, Routine] = {}
        self._bodies: dict[str, list[Item]] = {}
        self._owners: dict[str, tuple[Function, Origin]] = {}
        self._labels = Labels(set())

    def add(self, function: Function, items: list[Item], owner: Function, outer: Origin = ()) -> str:
        """The items are code of `owner`, whose origins lack the calls in `outer`."""
        label = self._labels.of(function)
        self._owners[label] = owner, outer
        self._bodies[label] = [*items, Statement("return", origin=function.origin)]
        return label

    def label(self, name: str) -> str:
        """One that no subroutine has."""
        return self._labels.of(Function(name, (), Block((), [], ())))

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Whatever is added meanwhile is forgotten."""
        before = dict(self.routines), dict(self._bodies), deepcopy(self._labels)
        yield
        self.routines, self._bodies, self._labels = before

    def bodies(self) -> Iterator[Body]:
        for label, items in self._bodies.items():
            owner, outer = self._owners[label]
            yield Body(owner, items, outer)

    def items(self) -> Iterator[Item]:
        for label, body in self._bodies.items():
            yield Label(label)
            yield from body

    def depths(self, main: Sequence[Item]) -> Depths:
        """How deeply calls and loops nest. A subroutine is added before all that call it."""
        known: dict[object, Depths] = {}
        for label, body in (*self._bodies.items(), ("", main)):
            calls = loops = open_loops = 0
            for word in _words(body):
                open_loops += (word.mnemonic == "loop") - (word.mnemonic == "next")
                loops = max(loops, open_loops)
                if word.mnemonic == "call":
                    inner = known[word.arguments[0]]
                    calls, loops = max(calls, inner.calls + 1), max(loops, open_loops + inner.loops)
            known[label] = Depths(calls, loops)
        return known[""]

    def busiest_cycle(self, main: Sequence[Item]) -> int:
        return busiest_cycle(main, self._bodies)

    def pace(self) -> None:
        self._bodies = {label: paced(body) for label, body in self._bodies.items()}

    def remarks(self) -> Iterator[str]:
        for label, body in self._bodies.items():
            words = _words(body)
            if not any(word.mnemonic in ("call", "loop") for word in words):
                cycles = sum(int(str(word.arguments[0])) for word in words if word.mnemonic == "wait")
                yield f"{label}: a routine of {len(words)} words and {cycles:,} cycles"


def _words(items: Sequence[Item]) -> list[Statement]:
    return [item for item in items if isinstance(item, Statement)]
