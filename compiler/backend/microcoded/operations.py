"""The kinds of operation that selection and isolation add to the IR."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ... import ir
from ...ir.structure import Op, Words


@dataclass(eq=False, slots=True)
class Compute(Op):
    """One of the arithmetic operations of the machine's description, by its name there."""

    name: ClassVar[str] = "compute"
    operation: str
    modulus: int

    @property
    def elements(self) -> list[Words]:
        """Its one or two operands."""
        first, second = self.arguments[: len(self.results)], self.arguments[len(self.results) :]
        return [first, second] if second else [first]


@dataclass(eq=False, slots=True)
class Copy(Op):
    """Each result is the argument in its position. All are read before any is written."""

    name: ClassVar[str] = "copy"


@dataclass(eq=False, slots=True)
class LoadEntry(Op):
    """An entry of a table of the host's. Its one argument is the index; a table of one entry takes none."""

    name: ClassVar[str] = "load"
    entries: tuple[tuple[int, ...], ...]


@dataclass(eq=False, slots=True)
class BitSelect(ir.Select):
    """Its condition is one bit of a word, which the machine tests where it lies."""

    position: int


class Indexing(NamedTuple):
    """The machine's index is `offset` plus the operation's `index` or, if `backward`, less it."""

    offset: int = 0
    backward: bool = False


@dataclass(eq=False, slots=True)
class IndexedGet(ir.Get):
    indexing: Indexing


@dataclass(eq=False, slots=True)
class IndexedPut(ir.Put):
    indexing: Indexing


@dataclass(eq=False, slots=True)
class IndexedDigit(ir.Digit):
    indexing: Indexing
