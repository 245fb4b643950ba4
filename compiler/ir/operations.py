"""The kinds of operation, each with its attributes and with names for its operands.

An *element* is one word or, for an operation with two results, a pair (a0, a1) that stands for a0 + a1·α. What α² is
belongs to the operation: see `Factor`, `Mul` and `Square`.

Only a kind with attributes of its own is declared a dataclass, since each takes time whenever the compiler starts.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from pairc.isa import StopKind, Type

from .factors import MINUS_ONE, ONE, TWO, Factor
from .structure import Block, Function, Op, Value, Words

Element = Sequence[int]


class Arithmetic(Op):
    """An operation whose results are polynomials in its operands, modulo the modulus of their domain."""

    __slots__ = ()

    @property
    def width(self) -> int:
        return len(self.results)

    @property
    def elements(self) -> list[Words]:
        """Its one or two operands."""
        first, second = self.arguments[: len(self.results)], self.arguments[len(self.results) :]
        return [first, second] if second else [first]

    def compute(self, a: Element, b: Element) -> Element:
        """The result, before it is reduced. `b` is empty if there is one operand.

        This is the operation's one meaning. It may only add, negate and multiply, since it is also run on stand-ins
        for integers: by the interpreter to compile a formula, and by selection to find a polynomial.
        """
        raise NotImplementedError


@dataclass(eq=False, slots=True)
class Linear(Arithmetic):
    """A sum of its operands with small factors. On single words the factor is an integer."""

    factor: Factor = ONE

    def _times_factor(self, x: Element) -> Element:
        real, imaginary, non_residue = self.factor
        if not imaginary:
            return [word * real for word in x]
        return [x[0] * real + x[1] * (non_residue * imaginary), x[0] * imaginary + x[1] * real]


class Add(Linear):
    """a + factor·b. Plain words have it too, with the factor 1 or −1."""

    __slots__ = ()
    name: ClassVar[str] = "add"

    def compute(self, a: Element, b: Element) -> Element:
        return [left + right for left, right in zip(a, self._times_factor(b), strict=True)]


class Multiple(Linear):
    """factor·a."""

    __slots__ = ()
    name: ClassVar[str] = "multiple"

    def compute(self, a: Element, b: Element) -> Element:
        return self._times_factor(a)


subtract = partial(Add, factor=MINUS_ONE)
negate = partial(Multiple, factor=MINUS_ONE)
double = partial(Multiple, factor=TWO)


def _product(a: Element, b: Element, non_residue: int) -> Element:
    if len(a) == 1:
        return [a[0] * b[0]]
    return [a[0] * b[0] + a[1] * b[1] * non_residue, a[0] * b[1] + a[1] * b[0]]


@dataclass(eq=False, slots=True)
class Mul(Arithmetic):
    """a·b. For pairs α² = `non_residue`; for single words that is 0."""

    name: ClassVar[str] = "mul"
    non_residue: int = 0

    def compute(self, a: Element, b: Element) -> Element:
        return _product(a, b, self.non_residue)


@dataclass(eq=False, slots=True)
class Square(Arithmetic):
    """a², with a non-residue as for `Mul`."""

    name: ClassVar[str] = "square"
    non_residue: int = 0

    def compute(self, a: Element, b: Element) -> Element:
        return _product(a, a, self.non_residue)


class Scale(Arithmetic):
    """A pair times one word."""

    __slots__ = ()
    name: ClassVar[str] = "scale"

    def compute(self, a: Element, b: Element) -> Element:
        return [a[0] * b[0], a[1] * b[0]]


class Conjugate(Arithmetic):
    """a0 − a1·α."""

    __slots__ = ()
    name: ClassVar[str] = "conjugate"

    def compute(self, a: Element, b: Element) -> Element:
        return [a[0], -a[1]]


@dataclass(eq=False, slots=True)
class Frobenius(Op):
    """x^(p^times), for a word of a binary or ternary field. `times` is from 1 to below the field's degree."""

    name: ClassVar[str] = "frobenius"
    times: int


class Conversion(Op):
    """Gives the numbers of one or two words another domain."""

    __slots__ = ()


class Lift(Conversion):
    """Plain words as elements of a field."""

    __slots__ = ()
    name: ClassVar[str] = "lift"


class Lower(Conversion):
    """Elements of a field as plain words."""

    __slots__ = ()
    name: ClassVar[str] = "lower"


@dataclass(eq=False, slots=True)
class Shift(Op):
    """A plain word, moved by so many bits and cut to its size."""

    bits: int


class ShiftLeft(Shift):
    __slots__ = ()
    name: ClassVar[str] = "shl"


class ShiftRight(Shift):
    __slots__ = ()
    name: ClassVar[str] = "shr"


@dataclass(eq=False, slots=True)
class LowBits(Op):
    """The lowest bits of a plain word."""

    name: ClassVar[str] = "low"
    bits: int


@dataclass(eq=False, slots=True)
class Digit(Op):
    """A digit of a plain word, to the base 2^bits."""

    name: ClassVar[str] = "digit"
    bits: int

    @property
    def word(self) -> Value:
        return self.arguments[0]

    @property
    def index(self) -> Value:
        return self.arguments[1]


class Equal(Op):
    """Whether two elements are equal. A Bool is a plain word that is 0 or 1."""

    __slots__ = ()
    name: ClassVar[str] = "equal"

    @property
    def left(self) -> Words:
        return self.arguments[: len(self.arguments) // 2]

    @property
    def right(self) -> Words:
        return self.arguments[len(self.arguments) // 2 :]


class Less(Op):
    """Whether the first of two plain words is below the second."""

    __slots__ = ()
    name: ClassVar[str] = "less"


class Not(Op):
    __slots__ = ()
    name: ClassVar[str] = "not"


class Select(Op):
    """One of two elements. Both are read, so the condition may be secret."""

    __slots__ = ()
    name: ClassVar[str] = "select"

    @property
    def condition(self) -> Value:
        return self.arguments[0]

    @property
    def if_true(self) -> Words:
        return self.arguments[1 : 1 + len(self.results)]

    @property
    def if_false(self) -> Words:
        return self.arguments[1 + len(self.results) :]


class Declassify(Op):
    """The same word, now public."""

    __slots__ = ()
    name: ClassVar[str] = "declassify"


class Get(Op):
    """One entry of an array."""

    __slots__ = ()
    name: ClassVar[str] = "get"

    @property
    def index(self) -> Value:
        return self.arguments[0]

    @property
    def array(self) -> Words:
        return self.arguments[1:]

    @property
    def entry(self) -> Words:
        return self.results


class Fetch(Get):
    """One entry of an array of constants that stays in the host's memory. No pass folds or shares it."""

    __slots__ = ()
    name: ClassVar[str] = "fetch"


class Put(Op):
    """An array with one entry replaced."""

    __slots__ = ()
    name: ClassVar[str] = "put"

    @property
    def index(self) -> Value:
        return self.arguments[0]

    @property
    def array(self) -> Words:
        return self.arguments[1 : 1 + len(self.results)]

    @property
    def entry(self) -> Words:
        return self.arguments[1 + len(self.results) :]


@dataclass(eq=False, slots=True)
class Call(Op):
    """What the callee yields for these arguments."""

    name: ClassVar[str] = "call"
    callee: Function

    @property
    def callees(self) -> tuple[Function, ...]:
        return (self.callee,)

    @property
    def has_effects(self) -> bool:
        return self.callee.has_effects

    @property
    def has_stops(self) -> bool:
        return self.callee.has_stops


class Change(NamedTuple):
    """The variable in a `slot` has so many new `words`, from number `first` on. With none, its value is lost."""

    slot: int
    name: str
    type: Type
    first: int
    words: int


@dataclass(eq=False, slots=True)
class Stop(Op):
    """Does nothing, but is a place for the debugger to stop, as in `isa.Stop`.

    Its arguments are the words of the `changes`, and then a Bool for each of the `guards`.
    """

    name: ClassVar[str] = "stop"
    words: ClassVar[int] = 0
    kind: StopKind
    variables: int
    changes: tuple[Change, ...]
    guards: tuple[bool, ...] = ()

    @property
    def has_stops(self) -> bool:
        return True


@dataclass(eq=False, slots=True)
class Receive(Op):
    """The next element of an input that the host streams."""

    name: ClassVar[str] = "receive"
    port: int

    @property
    def has_effects(self) -> bool:
        return True


@dataclass(eq=False, slots=True)
class Send(Op):
    """Hands the host the next element of an output."""

    name: ClassVar[str] = "send"
    port: int

    @property
    def has_effects(self) -> bool:
        return True


class If(Op):
    """What the first block yields if the condition holds, or else the second. Neither has parameters."""

    __slots__ = ()
    name: ClassVar[str] = "if"

    @property
    def condition(self) -> Value:
        return self.arguments[0]


class Iteration(Op):
    """Runs its body again and again.

    The body's last parameters are *carried*: they start as `initial`, each round yields their next values, and the
    results are their last ones.
    """

    __slots__ = ()

    @property
    def body(self) -> Block:
        return self.blocks[0]

    @property
    def controls(self) -> Words:
        """The arguments that decide how many rounds there are."""
        return self.arguments[: len(self.arguments) - len(self.results)]

    @property
    def initial(self) -> Words:
        return self.arguments[len(self.arguments) - len(self.results) :]

    @property
    def given(self) -> Words:
        """The parameters that each round gets afresh."""
        return self.body.parameters[: len(self.body.parameters) - len(self.results)]

    @property
    def carried(self) -> Words:
        return self.body.parameters[len(self.body.parameters) - len(self.results) :]


@dataclass(eq=False, slots=True)
class Loop(Iteration):
    """Makes `count` rounds. `likely_rounds` is a guess at that number, for estimates of cost."""

    name: ClassVar[str] = "loop"
    likely_rounds: int

    @property
    def count(self) -> Value:
        return self.arguments[0]

    @property
    def index(self) -> Value:
        """The number of the round, from 0."""
        return self.body.parameters[0]


class StreamInput(NamedTuple):
    port: int
    words: int


@dataclass(eq=False, slots=True)
class StreamLoop(Iteration):
    """Gives each round one element of each input, until they end."""

    name: ClassVar[str] = "stream"
    inputs: tuple[StreamInput, ...]

    @property
    def has_effects(self) -> bool:
        return True
