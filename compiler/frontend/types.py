"""The language's types, and values as the elaborator holds them: a type and a flat tuple of IR words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..errors import CompileError
from ..ir.structure import Domain, Words
from . import syntax

INTEGERS = Domain("Int", 0, 0)


class Type:
    @cached_property
    def parts(self) -> tuple[Type, ...]:
        """The types of the fields or entries, in memory order."""
        return ()

    @cached_property
    def scalars(self) -> tuple[Scalar, ...]:
        """The type of each word."""
        return tuple(scalar for part in self.parts for scalar in part.scalars)

    @cached_property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @cached_property
    def is_data(self) -> bool:
        """Whether all of it can live in the machine's memory: no Int, type or stream is part of it."""
        return all(part.is_data for part in self.parts)

    def homes(self) -> set[str]:
        """The files that declare this type or what it is built from. Their overloads are in sight wherever it is."""
        return {home for part in set(self.parts) for home in part.homes()}


@dataclass(frozen=True)
class Scalar(Type):
    """An Int's `doubt` is the warning to give if it becomes a field's element. It is no part of the type's identity."""

    name: str
    domain: Domain
    doubt: CompileError | None = field(default=None, compare=False)

    @cached_property
    def scalars(self) -> tuple[Scalar, ...]:
        return (self,)

    @cached_property
    def size(self) -> int:
        return 1

    @cached_property
    def is_data(self) -> bool:
        return self != INT

    @property
    def is_field(self) -> bool:
        return self != INT and not self.domain.plain

    def __str__(self) -> str:
        return self.name


INT = Scalar("Int", INTEGERS)


@dataclass(eq=False)
class Record(Type):
    """One instance of a declared record. `alias` is the library's `type` for it, or else the first other."""

    declaration: syntax.Record
    arguments: tuple[Typed, ...]
    fields: dict[str, Type]
    alias: syntax.Alias | None = None

    @cached_property
    def parts(self) -> tuple[Type, ...]:
        return tuple(self.fields.values())

    def homes(self) -> set[str]:
        homes = {self.declaration.location.file} | super().homes()
        # Constants make an instance someone's own, such as a curve. `Affine<Fp>` is everyone's, whoever names it.
        if self.alias and any(not isinstance(argument.type, Meta) for argument in self.arguments):
            homes.add(self.alias.location.file)
        return homes

    @property
    def attributes(self) -> syntax.Attributes:
        return self.declaration.attributes

    @property
    def is_point(self) -> bool:
        return "weierstrass" in self.attributes or "edwards" in self.attributes

    @property
    def is_group(self) -> bool:
        """Whether it has a neutral element, which zero words need not be."""
        return self.is_point or "neutral" in self.attributes

    def __str__(self) -> str:
        if self.alias or not self.arguments:
            return (self.alias or self.declaration).name
        return f"{self.declaration.name}<{', '.join(map(_shown_argument, self.arguments))}>"


def _shown_argument(argument: Typed) -> str:
    if isinstance(argument.type, Meta):
        return str(argument.type.type)
    number = argument.words[0].constant if argument.type == INT else None
    return str(number if number is not None and number.bit_length() <= 64 else list(argument.words))


@dataclass(frozen=True)
class Array(Type):
    element: Type
    length: int

    @cached_property
    def parts(self) -> tuple[Type, ...]:
        return (self.element,) * self.length

    @cached_property
    def size(self) -> int:
        return self.element.size * self.length

    @cached_property
    def is_data(self) -> bool:
        return self.element.is_data

    def __str__(self) -> str:
        return f"{self.element}[{self.length}]"


@dataclass(frozen=True)
class Tuple(Type):
    items: tuple[Type, ...]

    @cached_property
    def parts(self) -> tuple[Type, ...]:
        return self.items

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


@dataclass(frozen=True)
class Meta(Type):
    """The type of a type that is passed as a value."""

    type: Type

    @cached_property
    def is_data(self) -> bool:
        return False

    def homes(self) -> set[str]:
        return self.type.homes()

    def __str__(self) -> str:
        return f"type {self.type}"


@dataclass(frozen=True)
class Power(Type):
    """An Int to a power that is known only at run time. Like an Int, it takes its field from where it is needed.

    Its word is the exponent.
    """

    base: int
    exponent: Scalar

    @cached_property
    def scalars(self) -> tuple[Scalar, ...]:
        return (self.exponent,)

    @cached_property
    def size(self) -> int:
        return 1

    @cached_property
    def is_data(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.base} ** {self.exponent}"


@dataclass(eq=False)
class Stream(Type):
    """A port that the host feeds or drains. A fixed array that is streamed has a length."""

    element: Type
    length: int | None = None
    name: str = ""
    port: int = -1
    is_output: bool = False
    # Of an untrusted input: the output that takes its verdicts.
    verdict_port: int | None = None

    @cached_property
    def is_data(self) -> bool:
        return False

    def homes(self) -> set[str]:
        return self.element.homes()

    def __str__(self) -> str:
        return f"{self.element}[{'' if self.length is None else self.length}]"


class Typed(NamedTuple):
    """An Int is a constant of INTEGERS, but a rolled loop's index, and what follows from it, is a plain word."""

    type: Type
    words: Words = ()

    def parts(self) -> Iterator[Typed]:
        start = 0
        for part in self.type.parts:
            yield Typed(part, self.words[start : start + part.size])
            start += part.size

    @property
    def is_constant(self) -> bool:
        return all(word.constant is not None for word in self.words)


NOTHING = Typed(Tuple(()))


def run_time_words(value: Typed) -> Words:
    if value.type.is_data:
        return value.words
    return tuple(word for word, scalar in zip(value.words, value.type.scalars, strict=True) if scalar != INT)


def integer(number: int) -> Typed:
    return Typed(INT, (INTEGERS.constant(number),))


def is_residue(type_: Type) -> bool:
    return isinstance(type_, Scalar) and type_.domain.residues


def type_value(type_: Type) -> Typed:
    return Typed(Meta(type_))


def joined(type_: Type, parts: list[Typed]) -> Typed:
    return Typed(type_, tuple(word for part in parts for word in part.words))


def zero(type_: Type) -> Typed:
    return Typed(type_, tuple(scalar.domain.constant(0) for scalar in type_.scalars))


def elements(value: Typed) -> Iterator[Words]:
    """A value cut into what one operation can take: single words, and records of two like words."""
    scalars = value.type.scalars
    if len(scalars) == 1 or (len(scalars) == 2 and scalars[0] == scalars[1] and isinstance(value.type, Record)):
        yield value.words
    else:
        for part in value.parts():
            yield from elements(part)
