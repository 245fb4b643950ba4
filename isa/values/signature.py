"""What a program takes and gives: the types of its values as they lie in memory, word by word."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..structs import share_default
from .polynomial_fields import PolynomialField, polynomial_field

Count = Annotated[int, Meta(ge=0, le=1 << 24)]
_BOOL, _WORD = "Bool", "Word"


# The names of the words in a compiled record of bytes, each of which is only as long on the host as its limit needs.
BYTES, LITTLE_ENDIAN_BYTES = "Bytes", "LittleEndianBytes"


class _Type(Struct, frozen=True, tag_field="kind", omit_defaults=True, cache_hash=True):
    pass


class FieldType(_Type, frozen=True, tag="field"):
    """One word: a residue modulo a prime.

    With a `polynomial` it is an element of a binary or ternary field, and `modulus` is the number of elements.
    """

    name: str
    modulus: int
    polynomial: int = 0

    @property
    def arithmetic(self) -> PolynomialField | None:
        return polynomial_field(3 if self.modulus % 2 else 2, self.polynomial) if self.polynomial else None


class BoolType(_Type, frozen=True, tag="bool"):
    """One word, 0 or 1."""

    name: str = _BOOL

    def __post_init__(self) -> None:
        share_default(self, "name", _BOOL)


class WordType(_Type, frozen=True, tag="word"):
    """One word: an unsigned integer below `limit`, never in Montgomery form."""

    limit: int
    name: str = _WORD

    def __post_init__(self) -> None:
        share_default(self, "name", _WORD)


class ExtensionType(_Type, frozen=True, tag="extension"):
    """`degree` coefficients, lowest first. Users see one flat list of base-field values."""

    name: str
    base: "Type"
    degree: Count


class PointType(_Type, frozen=True, tag="point"):
    """A curve point: x and y. `identity` and `generator` hold the words of those points, and `b` those of y² = x³ + b.

    Over a prime field, a Weierstrass curve may be y² = x³ + a·x + b. There the default of `a` stands for 0.
    An Edwards curve is a·x² + y² = 1 + d·x²·y², whose d follows from `a` and the generator.

    Only debug tables have `coordinates` above 2: then the third is z, and the point is (x/z, y/z). If the coordinates
    lie in a quadratic extension, they also have the square of its root, `nonresidue`.
    """

    name: str
    coordinate: "Type"
    model: Literal["weierstrass", "edwards"]
    identity: tuple[int, ...]
    generator: tuple[int, ...] = ()
    b: tuple[int, ...] = ()
    coordinates: Count = 2
    a: int = -1
    nonresidue: int = -1

    @property
    def linear_term(self) -> int:
        """The a of a Weierstrass curve."""
        return max(self.a, 0)


class RecordType(_Type, frozen=True, tag="record"):
    """With `is_bytes`, its fields are whole words of any value, which users see as one string of bytes."""

    name: str
    fields: tuple[tuple[str, "Type"], ...]
    is_bytes: bool = False


class ArrayType(_Type, frozen=True, tag="array"):
    element: "Type"
    length: Count

    @property
    def name(self) -> str:
        return f"{self.element.name}[{self.length}]"


Type = FieldType | BoolType | WordType | ExtensionType | PointType | RecordType | ArrayType
WordKind = FieldType | BoolType | WordType


def byte_order(kind: Type) -> Literal["big", "little"]:
    """That of one word on the host."""
    return "little" if isinstance(kind, WordType) and kind.name == LITTLE_ENDIAN_BYTES else "big"


def parts(type_: Type) -> list[tuple[Type, int]]:
    """The types that a value is made of, in memory order, each with how often it repeats."""
    match type_:
        case ExtensionType():
            return [(type_.base, type_.degree)]
        case PointType():
            return [(type_.coordinate, type_.coordinates)]
        case RecordType():
            return [(field, 1) for _, field in type_.fields]
        case ArrayType():
            return [(type_.element, type_.length)]
    return []


@lru_cache(maxsize=1024)
def size_of(type_: Type) -> int:
    return 1 if isinstance(type_, WordKind) else sum(size_of(part) * times for part, times in parts(type_))


def word_kinds(type_: Type) -> Iterator[WordKind]:
    if isinstance(type_, WordKind):
        yield type_
    for part, times in parts(type_):
        for _ in range(times):
            yield from word_kinds(part)


def word_limit(kind: WordKind) -> int:
    return kind.modulus if isinstance(kind, FieldType) else 2 if isinstance(kind, BoolType) else kind.limit


@lru_cache(maxsize=1024)
def base_field(type_: Type) -> FieldType:
    """The one-word field beneath a field, a point, or an array of either."""
    return type_ if isinstance(type_, FieldType) else base_field(parts(type_)[0][0])


def characteristic(type_: Type) -> int:
    """The prime beneath a type that is built on a prime field. Raises `ValueError` for any other."""
    field = base_field(type_)
    if field.polynomial:
        raise ValueError(f"{field.name} is not a prime field")
    return field.modulus


class Port(Struct, frozen=True, omit_defaults=True):
    """An input or an output. The host sees field elements in ordinary form; the program converts them.

    A port with an `address` lies in M2: the host writes it before the start, or reads it after `halt`. One without is
    streamed by `receive` or `send`, which name it by its position among the inputs or outputs. Then `type` is that of
    one element, and `length` is that of a fixed array, or None for a `T[]`.

    The host draws a `random` input itself. It splits an input into `shares` copies, one after the other, that add up
    to it word by word in each word's field.

    The program checks an `untrusted` input itself, and sends Bools to its `verdict` output as it goes. That stream is
    for the host alone, which ends the run at the first that is false.
    """

    name: str
    type: Type
    address: Count | None = None
    length: Count | None = None
    secret: bool = False
    random: bool = False
    shares: Annotated[int, Meta(ge=1, le=8)] = 1
    untrusted: bool = False
    verdict: bool = False

    @property
    def passes(self) -> int:
        """How often the host feeds it. A streamed array that is untrusted comes once to be checked, and then again."""
        return 2 if self.untrusted and self.length is not None else 1

    @property
    def words(self) -> int:
        return size_of(self.type) * self.shares

    @property
    def is_sensitive(self) -> bool:
        """Randomness and shares hide secrets, and so are secret themselves."""
        return self.secret or self.random or self.shares > 1


class Signature(Struct, frozen=True):
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
