"""Logic for binary and ternary fields.

A polynomial is a plane of bits for each coefficient but 0: bit i of the first is set if coefficient i is 1, and of the
second if it is 2. So every step works on whole planes, and a negation only exchanges them.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from amaranth import Cat, Const, Module, Mux, Signal, Value

from pairc.isa import PolynomialField
from pairc.isa.values.polynomial_fields import digits

from ..formats import wire
from .delays import Step, pipeline
from .prime_multipliers import Multiplier

Planes = tuple[Value, ...]
# Karatsuba's method splits the operands until they have at most so many coefficients, by the characteristic.
SCHOOLBOOK_LENGTH = {2: 16, 3: 8}


class PolynomialLogic:
    def __init__(self, m: Module, field: PolynomialField, name: str) -> None:
        self._m, self._field = m, field
        self._names = (f"{name}{number}" for number in count())

    def planes(self, word: Value) -> Planes:
        length = len(word) // (self._field.characteristic - 1)
        return tuple(word[start:][:length] for start in range(0, len(word), length))

    def named(self, a: Planes) -> Planes:
        return tuple(wire(self._m, next(self._names), plane) for plane in a)

    def add(self, a: Planes, b: Planes) -> Planes:
        """In characteristic 3 by seven gates (Harrison, Page and Smart, LMS J. Comput. Math. 5, 2002)."""
        if len(a) == 1:
            return self.named((a[0] ^ b[0],))
        (a1, a2), (b1, b2) = a, b
        (differs,) = self.named(((a1 | b2) ^ (a2 | b1),))
        return self.named((differs ^ (a2 | b2), differs ^ (a1 | b1)))

    def schoolbook(self, a: Planes, b: Planes, stride: int = 1) -> Planes:
        """With a `stride`, that many products side by side: those of one power of x lie together."""
        total = tuple(Const(0, 1) for _ in a)
        for start in range(0, len(b[0]), stride):
            factor = self.named(tuple(plane[start:][:stride].replicate(len(a[0]) // stride) for plane in b))
            row: Planes = (a[0] & factor[0],)
            if len(a) == 2:
                row = (row[0] | a[1] & factor[1], a[0] & factor[1] | a[1] & factor[0])
            row = moved(self.named(row), start)
            total = self.add(total, row) if start else row
        return total

    def reduced(self, a: Planes) -> Planes:
        degree = self._field.degree
        # x to the degree is the negative of the polynomial's other terms.
        others = self._field.polynomial - self._field.order
        while len(a[0]) > degree:
            a = self._plus_multiple(cut(a, 0, degree), negated(cut(a, degree)), others)
        return padded(a, degree)

    def frobenius(self, a: Planes, times: int) -> Planes:
        degree = self._field.degree
        times %= degree
        for _ in range(min(times, degree - times)):
            a = self._power(a) if 2 * times <= degree else self._root(a)
        return a

    def _power(self, a: Planes) -> Planes:
        """a(x)^p is a(x^p)."""
        gap = Const(0, self._field.characteristic - 1)
        return self.reduced(self.named(tuple(Cat(Cat(bit, gap) for bit in plane)[: -len(gap)] for plane in a)))

    def _root(self, a: Planes) -> Planes:
        """a(x) is the sum of x^j·a_j(x^p), whose root is that of x^(j/p)·a_j(x)."""
        p = self._field.characteristic
        parts = [self.named(tuple(plane[j::p] for plane in a)) for j in range(p)]
        total = parts[0]
        for j in range(1, p):
            total = self._plus_multiple(total, parts[j], self._field.frobenius(p**j, -1))
        return self.reduced(total)

    def _plus_multiple(self, total: Planes, a: Planes, constant: int) -> Planes:
        for exponent, digit in enumerate(reversed(digits(constant, self._field.characteristic))):
            if digit != "0":
                total = self.add(total, moved(a if digit == "1" else negated(a), exponent))
        return total


def negated(a: Planes) -> Planes:
    return a[::-1]


def moved(a: Planes, places: int) -> Planes:
    return tuple(Cat(Const(0, places), plane) for plane in a)


def cut(a: Planes, start: int, stop: int | None = None) -> Planes:
    return tuple(plane[start:stop] for plane in a)


def padded(a: Planes, length: int) -> Planes:
    return tuple(Cat(plane, Const(0, length - len(plane))) for plane in a)


class KaratsubaMultiplier(Multiplier):
    """All the products of one level lie side by side in one vector, so that each level is a few wide steps."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        field = self._machine.field
        assert isinstance(field, PolynomialField)
        self._logic = PolynomialLogic(m, field, "term")
        levels = ((field.degree - 1) // SCHOOLBOOK_LENGTH[field.characteristic]).bit_length()
        length = field.degree + -field.degree % 2**levels
        operands = [Cat(padded(self._logic.planes(operand), length)) for operand in (self.a, self.b)]
        (product,) = pipeline(m, list(self._steps(levels, field.degree)), operands, self._cycles)
        m.d.comb += self.product.eq(product)
        return m

    def _steps(self, levels: int, degree: int) -> Iterator[Step]:
        logic = self._logic

        def splitting(stride: int) -> Step:
            return lambda words: [Cat(self._split(logic.planes(word), stride)) for word in words]

        def joining(stride: int) -> Step:
            return lambda words: [Cat(self._joined(logic.planes(words[0]), stride))]

        def multiplied(words: Sequence[Value]) -> list[Value]:
            a, b = map(logic.planes, words)
            return [Cat(padded(logic.schoolbook(a, b, 3**levels), 2 * len(a[0])))]

        yield from (splitting(3**level) for level in range(levels))
        yield multiplied
        yield from (joining(3**level) for level in reversed(range(levels)))
        yield lambda words: [Cat(logic.reduced(cut(logic.planes(words[0]), 0, 2 * degree - 1)))]

    def _split(self, a: Planes, stride: int) -> Planes:
        """Each polynomial becomes three of half its length: its halves, and their sum."""
        half = len(a[0]) // 2
        low, high = cut(a, 0, half), cut(a, half)
        parts = zip(low, high, self._logic.add(low, high), strict=True)
        return tuple(Cat(part[start:][:stride] for start in range(0, half, stride) for part in each) for each in parts)

    def _joined(self, products: Planes, stride: int) -> Planes:
        logic, length = self._logic, len(products[0]) // 3

        def every_third(first: int) -> Planes:
            starts = range(first * stride, 3 * length, 3 * stride)
            return logic.named(tuple(Cat(plane[start:][:stride] for start in starts) for plane in products))

        low, high, both = map(every_third, range(3))
        middle = logic.add(both, negated(logic.add(low, high)))
        return logic.add(tuple(map(Cat, low, high)), moved(middle, length // 2))


class DigitSerialMultiplier(Multiplier):
    """It takes as many of a's coefficients in a cycle as it must, from the highest."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        field = self._machine.field
        assert isinstance(field, PolynomialField)
        logic, width = PolynomialLogic(m, field, "term"), -(-field.degree // self._cycles)
        length = width * self._cycles
        first = Cat(padded(logic.planes(self.a), length))
        scanned, factor, so_far = Signal(len(first)), Signal.like(self.b), Signal.like(self.product)
        a, b, total = (
            logic.planes(wire(m, name, Mux(self.start, given, held)))
            for name, given, held in (("left", first, scanned), ("right", self.b, factor), ("total", 0, so_far))
        )
        total = logic.reduced(logic.add(moved(total, width), logic.schoolbook(b, cut(a, length - width))))
        m.d.sync += [scanned.eq(Cat(cut(moved(a, width), 0, length))), factor.eq(Cat(b)), so_far.eq(Cat(total))]
        m.d.comb += self.product.eq(Cat(total))
        return m
