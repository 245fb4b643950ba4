"""What the IR is built from: words, operations in general, blocks and functions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, cached_property
from itertools import count
from typing import ClassVar, NamedTuple, Protocol, Self

from pairc.isa import Origin, PolynomialField, Type


@dataclass(frozen=True)
class Domain:
    """What a word holds: an element of a prime field or, if `plain`, an integer that adds modulo `modulus`.

    With `polynomials` it is an element of that binary or ternary field, which has `modulus` elements. `positions` is
    how many digits of a plain word the machine can tell apart, if that is limited. Plain words are *residues*
    if they are a prime field's elements as integers, and so add modulo that field's modulus. Only they form pairs.
    """

    name: str
    modulus: int
    bits: int
    plain: bool = False
    polynomials: PolynomialField | None = None
    positions: int | None = None
    residues: bool = False

    def __hash__(self) -> int:
        """Domains are in the keys of many tables, and a long modulus is slow to hash."""
        return hash(self.name)

    @property
    def characteristic(self) -> int:
        """An integer n stands for the constant n modulo this."""
        return self.polynomials.characteristic if self.polynomials else self.modulus

    @property
    def is_reduced(self) -> bool:
        """Whether every word is below the modulus, so that the laws of sums hold. Other plain words may be above."""
        return self.residues or not self.plain

    @cache  # noqa: B019 (domains are few, and equal constants must be one object)
    def constant(self, number: int) -> Value:
        return Value(self, number)


class Value:
    """One word. It is a constant, a block's parameter, or the result of one operation."""

    __slots__ = ("constant", "domain", "number")
    _numbers = count()

    def __init__(self, domain: Domain, constant: int | None = None) -> None:
        self.domain = domain
        self.constant = constant
        self.number = next(self._numbers)

    def __repr__(self) -> str:
        return f"%{self.number}" if self.constant is None else f"{self.constant:#x}"

    def __reduce__(self) -> tuple[object, ...]:
        """A copy of a constant must still be the one object for that number."""
        if self.constant is None:
            return Value, (self.domain,)
        return self.domain.constant, (self.constant,)


Words = tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Op:
    """An operation. Each kind is a subclass, whose further fields are its attributes.

    `operations.py` has the kinds that the front end and the passes know. A back end adds kinds of its own.
    """

    # For people, in messages and in the IR's text. Code tells kinds apart by their classes.
    name: ClassVar[str]
    # What it adds to the size of a block.
    words: ClassVar[int] = 1

    arguments: Words
    results: Words
    _: KW_ONLY
    blocks: tuple[Block, ...] = ()
    origin: Origin = ()

    @classmethod
    def attribute_names(cls) -> tuple[str, ...]:
        return cls.__match_args__[2:]

    @property
    def attributes(self) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in self.attribute_names()])

    @property
    def callees(self) -> tuple[Function, ...]:
        return ()

    @property
    def has_effects(self) -> bool:
        if not self.blocks:
            return False
        return any(op.has_effects for block in self.blocks for op in block.ops)

    @property
    def has_stops(self) -> bool:
        """Whether the debugger stops in it. It then stays in the code, though it has no effect."""
        if not self.blocks:
            return False
        return any(op.has_stops for block in self.blocks for op in block.ops)

    def on(self, arguments: Words, results: Words) -> Self:
        """The same operation on other words. It is several times as quick as `dataclasses.replace`."""
        return type(self)(arguments, results, *self.attributes, blocks=self.blocks, origin=self.origin)


# Makes an operation from its arguments and results: a class, or a `partial` of one that gives its attributes.
Kind = Callable[[Words, Words], Op]


@dataclass(eq=False, slots=True)
class Block:
    parameters: Words
    ops: list[Op]
    yields: Words

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()

    @property
    def size(self) -> int:
        """Roughly how many words its code takes. Stops do not count, so that they change no choice."""
        return sum(2 if op.callees or op.blocks else op.words for op in self.walk())

    def free_values(self) -> list[Value]:
        """What it uses from the blocks around it, constants apart."""
        defined = set(self.parameters)
        for op in self.walk():
            defined.update(op.results, *(block.parameters for block in op.blocks))
        return [value for value in self.uses() if value.constant is None and value not in defined]

    def uses(self) -> Counter[Value]:
        counts = Counter(self.yields)
        for op in self.walk():
            counts.update(op.arguments)
            for block in op.blocks:
                counts.update(block.yields)
        return counts


@dataclass(frozen=True)
class Naming:
    """A source variable took these words. Namings stand beside the operations, and keep none of them alive."""

    function: str
    name: str
    type: Type
    words: Words
    origin: Origin = ()


class Reference(NamedTuple):
    """A function that the front end makes only on demand. `name` is for people, and `key` for the `Resolver`."""

    name: str
    key: int


# For each argument of a call, its constant or None.
Pattern = tuple[Value | None, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """`size` constants, which are computed only when `words` is called. A program takes `page` of them at a time."""

    size: int
    page: int
    words: Callable[[], Words]


@dataclass(frozen=True, eq=False)
class KnownBody:
    """A function's body for one value of its `parameter`.

    It takes those words of a call's arguments whose positions are in `kept`, and then the words of its tables.
    `check` raises `CompileError` if it disagrees with the plain body.
    """

    name: str
    parameter: str
    function: Function
    kept: tuple[int, ...]
    tables: tuple[Table, ...]
    check: Callable[[], None]


class Resolver(Protocol):
    """All that the optimiser may ask of the front end."""

    def resolve(self, reference: Reference) -> Function:
        """The function, which is the same object each time."""

    def check(self, alternative: Reference) -> None:
        """Raises `CompileError` if this other body disagrees with the plain one."""

    def known_bodies(self, reference: Reference, arguments: Pattern) -> Iterator[KnownBody]:
        """The variants of a body that suit these constants, by growing tables. Each is the same object each time."""


@dataclass(eq=False)
class Function:
    """`shape` has the number of words of each source parameter.

    `alternatives` are other bodies for it, and `known_bodies` those for when an argument is known. `shared` is a
    partner that does the work of two independent calls for less.
    """

    name: str
    shape: tuple[int, ...]
    body: Block
    origin: Origin = ()
    namings: list[Naming] = field(default_factory=list)
    alternatives: tuple[Reference, ...] = ()
    shared: Reference | None = None
    known_bodies: tuple[Reference, ...] = ()

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def callees(self) -> list[Function]:
        """One entry for each call site."""
        return [callee for op in self.body.walk() for callee in op.callees]

    @cached_property
    def has_effects(self) -> bool:
        return any(op.has_effects for op in self.body.ops)

    @cached_property
    def has_stops(self) -> bool:
        return any(op.has_stops for op in self.body.ops)

    @cached_property
    def size(self) -> int:
        return self.body.size

    @cached_property
    def is_formula(self) -> bool:
        """Whether it is field arithmetic alone, with no control flow, comparison, indexing or stop."""
        if _has_plain_word((*self.body.parameters, *self.body.yields)):
            return False
        for op in self.body.ops:
            if op.blocks or op.has_stops or _has_plain_word((*op.arguments, *op.results)):
                return False
        return all(callee.is_formula for callee in self.callees)


def _has_plain_word(words: Words) -> bool:
    return any(word.domain.plain for word in words)


def reachable(roots: Iterable[Function], stop: Callable[[Function], bool] = lambda _: False) -> list[Function]:
    """The roots and all that they call, callees first. What a function in `stop` calls is left out."""
    order: dict[Function, None] = {}

    def visit(function: Function) -> None:
        if function not in order:
            for callee in () if stop(function) else function.callees:
                visit(callee)
            order[function] = None

    for root in roots:
        visit(root)
    return list(order)


def fresh(values: Iterable[Value]) -> Words:
    return tuple(Value(value.domain) for value in values)


def constants(values: Sequence[Value]) -> list[int] | None:
    """The numbers, if all the words are constants."""
    numbers = []
    for value in values:
        if value.constant is None:
            return None
        numbers.append(value.constant)
    return numbers
