"""The equation of a point's curve, as far as its signature tells it, and the arithmetic to solve it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import gcd, isqrt

from .signature import FieldType, PointType, base_field, size_of, word_kinds

# Half of all numbers are non-squares, so this many tries fail only if the modulus is no prime.
TRIES = 128

# a + b·√n, where n is the non-residue of Fp2. An element of the prime field has b = 0.
Pair = tuple[int, int]
ZERO, ONE = (0, 0), (1, 0)
# None is infinity.
Point = tuple[Pair, Pair] | None


@dataclass(frozen=True)
class Curve:
    """Over the prime field of `p`, or if `degree` is 2 its extension by the root of `nonresidue`."""

    p: int
    degree: int
    nonresidue: int

    def contains(self, x: Pair, y: Pair) -> bool:
        raise NotImplementedError

    def has_words(self, words: list[int]) -> bool:
        """Whether these are the reduced x and y of a point."""
        return max(words) < self.p and self.contains(*self.coordinates(words))

    def coordinates(self, words: list[int]) -> list[Pair]:
        return [pair(words[start : start + self.degree]) for start in range(0, len(words), self.degree)]

    def words(self, x: Pair, y: Pair) -> list[int]:
        return [*x[: self.degree], *y[: self.degree]]

    def product(self, left: Pair, right: Pair) -> Pair:
        return _product(left, right, self.nonresidue, self.p)

    def inverse(self, element: Pair) -> Pair:
        a, b = element
        scale = pow(a * a - self.nonresidue * b * b, -1, self.p)
        return a * scale % self.p, -b * scale % self.p

    def negative(self, element: Pair) -> Pair:
        return -element[0] % self.p, -element[1] % self.p

    def root(self, square: Pair) -> Pair | None:
        """A square root in the curve's own field. In Fp2 it comes by way of the norm."""
        (a, b), n, p = square, self.nonresidue, self.p
        if b == 0:
            candidates = [(_root(a, p), 0)]
            if self.degree == 2:
                candidates.append((0, _root(a * pow(n, -1, p) % p, p)))
        else:
            norm = _root((a * a - n * b * b) % p, p)
            reals = (_root((a + sign * norm) * (p + 1) // 2 % p, p) for sign in (1, -1))
            candidates = [(real, b * pow(2 * real, -1, p) % p) for real in reals if real]
        return next((each for each in candidates if self.product(each, each) == square), None)


@dataclass(frozen=True)
class Weierstrass(Curve):
    """y² = x³ + a·x + b"""

    a: int
    b: Pair

    def right_side(self, x: Pair) -> Pair:
        low, high = self.product(self.product(x, x), x)
        return (low + self.a * x[0] + self.b[0]) % self.p, (high + self.a * x[1] + self.b[1]) % self.p

    def contains(self, x: Pair, y: Pair) -> bool:
        return self.product(y, y) == self.right_side(x)

    def is_in_pairing_group(self, words: list[int]) -> bool:
        """Whether a finite point of y² = x³ + b over Fp2 has an order that some y² = x³ + b′ over Fp allows.

        That holds in G2, whose order is G1's, and hardly ever elsewhere. The six such curves have p + 1 ± t points.
        """
        x, y = self.coordinates(words)
        far = self._multiple(self.p + 1, (x, y))
        near = (self._multiple(trace, (x, y)) for trace in _traces(self.p))
        return far is not None and any(each is not None and each[0] == far[0] for each in near)

    def _multiple(self, times: int, point: Point) -> Point:
        total = None
        for bit in f"{times:b}":
            total = self._sum(total, total)
            total = self._sum(total, point) if bit == "1" else total
        return total

    def _sum(self, left: Point, right: Point) -> Point:
        if left is None or right is None:
            return left or right
        (x, y), (u, v), less = left, right, self._difference
        if (u, v) == (x, self.negative(y)):
            return None
        if x == u:
            rise, run = less(self.product((3, 0), self.product(x, x)), (-self.a, 0)), self.product((2, 0), y)
        else:
            rise, run = less(v, y), less(u, x)
        slope = self.product(rise, self.inverse(run))
        third = less(less(self.product(slope, slope), x), u)
        return third, less(self.product(slope, less(x, third)), y)

    def _difference(self, left: Pair, right: Pair) -> Pair:
        return (left[0] - right[0]) % self.p, (left[1] - right[1]) % self.p


@dataclass(frozen=True)
class Edwards(Curve):
    """a·x² + y² = 1 + d·x²·y², over a prime field."""

    a: int
    d: int

    def contains(self, x: Pair, y: Pair) -> bool:
        xx, yy = x[0] ** 2, y[0] ** 2
        return (self.a * xx + yy - 1 - self.d * xx * yy) % self.p == 0


@lru_cache(maxsize=64)
def curve_of(point: PointType) -> Weierstrass | Edwards | None:
    """None if the signature says too little, or the field is neither prime nor quadratic."""
    degree = size_of(point.coordinate)
    if degree not in (1, 2) or not all(isinstance(kind, FieldType) for kind in word_kinds(point.coordinate)):
        return None
    field = base_field(point)
    if field.polynomial:
        return None
    p = field.modulus
    if point.model == "edwards":
        xx, yy = (word**2 % p for word in pair(point.generator))
        if degree != 1 or gcd(xx * yy, p) != 1:
            return None
        return Edwards(p, degree, -1, point.a, (point.a * xx + yy - 1) * pow(xx * yy, -1, p) % p)
    curve = Weierstrass(p, degree, _nonresidue(point, p), point.linear_term, pair(point.b))
    if not point.b or (degree == 2 and pow(curve.nonresidue, p // 2, p) != p - 1):
        return None
    if point.generator and not curve.has_words(list(point.generator)):
        return None
    return curve


def pair(words: Sequence[int]) -> Pair:
    first, second, *_ = (*words, 0, 0)
    return first, second


def _nonresidue(point: PointType, p: int) -> int:
    """A signature leaves it out, but the generator tells it: the real part of y² = x³ + b is linear in it."""
    if len(point.generator) != 4 or not point.b:
        return point.nonresidue
    x0, x1, y0, y1 = point.generator
    factor = y1**2 - 3 * x0 * x1**2
    if gcd(factor, p) != 1:
        return point.nonresidue
    return (x0**3 + point.b[0] - y0**2) * pow(factor, -1, p) % p


def _traces(p: int) -> list[int]:
    """Up to sign, those of the curves y² = x³ + b over Fp. They follow from p = a² + 3c², by Cornacchia's method."""
    larger, a = p, _root(-3 % p, p)
    while a * a > p:
        larger, a = a, larger % a
    c = isqrt((p - a * a) // 3)
    return [2 * a, a + 3 * c, abs(a - 3 * c)] if a * a + 3 * c * c == p else []


def _product(left: Pair, right: Pair, n: int, p: int) -> Pair:
    return (left[0] * right[0] + n * left[1] * right[1]) % p, (left[0] * right[1] + left[1] * right[0]) % p


def _root(square: int, p: int) -> int:
    """A square root if there is one, by Cipolla's method; else some other number."""
    if p % 4 == 3:
        return pow(square, (p + 1) // 4, p)
    t = next((t for t in range(TRIES) if pow(t * t - square, (p - 1) // 2, p) == p - 1), None)
    if t is None:
        return 0
    power, n = ONE, t * t - square
    for bit in f"{(p + 1) // 2:b}":
        power = _product(power, power, n, p)
        power = _product(power, (t, 1), n, p) if bit == "1" else power
    return power[0]
