"""Random values for secret inputs. A point is a random multiple of its generator, and so lies in its group."""

import random
from collections.abc import Iterator
from math import gcd

from pairc.isa import FieldType, PointType, PolynomialField, Type, WordKind, parts, size_of, word_kinds, word_limit

WALK_BITS = 128
# a + b·α, where α² is a non-residue. In the prime field b is 0.
Element = tuple[int, int]
Point = tuple[Element, Element]


def samples(type_: Type, generator: random.Random) -> Iterator[list[int]]:
    """Values without end. Those of a type that it does not know may be invalid, which the caller checks."""
    if isinstance(type_, WordKind):
        while True:
            yield [generator.randrange(word_limit(type_))]
    if isinstance(type_, PointType) and isinstance(type_.coordinate, FieldType) and type_.coordinate.arithmetic:
        yield from _supersingular_points(type_.coordinate.arithmetic, type_.b[0], generator)
    if isinstance(type_, PointType) and type_.model == "weierstrass" and 0 < len(type_.generator) <= 4:
        yield from _walk(type_, generator)
    sources = []
    for part, times in parts(type_):
        sources += [samples(part, generator) for _ in range(times)]
    while True:
        words = []
        for source in sources:
            words += next(source)
        yield words


def _supersingular_points(field: PolynomialField, b: int, generator: random.Random) -> Iterator[list[int]]:
    """On y² + y = x³ + x + b in characteristic 2, and y² = x³ − x + b in 3. Both are linear in one coordinate."""
    while True:
        drawn = generator.randrange(field.order)
        square = field.multiply(drawn, drawn)
        wanted = field.multiply(square, drawn) ^ drawn ^ b if field.characteristic == 2 else field.subtract(square, b)
        root = _root(field, wanted)
        if field.subtract(field.frobenius(root, 1), root) == wanted:
            root = field.add(root, generator.randrange(field.characteristic))
            yield [drawn, root] if field.characteristic == 2 else [root, drawn]


def _root(field: PolynomialField, c: int) -> int:
    """A root of z^p − z = c, if it has one. For s = Σ i·c^(p^i) over i below m, s^p − s is m·c less the trace of c."""
    total = 0
    for i in range(1, field.degree):
        c = field.frobenius(c, 1)
        if coefficient := i * field.degree % field.characteristic:
            total = field.add(total, c) if coefficient == 1 else field.subtract(total, c)
    return total


def _walk(type_: PointType, generator: random.Random) -> Iterator[list[int]]:
    """Each step adds the generator. That costs one addition, and gives coordinates with no visible pattern."""
    degree, p = size_of(type_.coordinate), word_limit(next(word_kinds(type_)))
    x, y = (*type_.generator[:degree], 0), (*type_.generator[degree:], 0)
    square = _nonresidue(type_, p) if degree == 2 and type_.b else -1
    base = point = (x[0], x[1]), (y[0], y[1])
    for _ in range(WALK_BITS):
        point = _add(point, point, p, square, type_.linear_term)
        if generator.getrandbits(1):
            point = _add(point, base, p, square, type_.linear_term)
    while True:
        yield [*point[0][:degree], *point[1][:degree]]
        point = _add(point, base, p, square, type_.linear_term)


def _nonresidue(type_: PointType, p: int) -> int:
    """α², from the real part of y² = x³ + b at the generator."""
    x0, x1, y0, y1 = type_.generator
    factor = (y1**2 - 3 * x0 * x1**2) % p
    return (x0**3 + type_.b[0] - y0**2) * pow(factor, -1, p) % p if gcd(factor, p) == 1 else -1


def _add(first: Point, second: Point, p: int, square: int, linear_term: int) -> Point:
    """On y² = x³ + a·x + b, for finite points that are not opposite."""

    def times(a: Element, b: Element) -> Element:
        return (a[0] * b[0] + square * a[1] * b[1]) % p, (a[0] * b[1] + a[1] * b[0]) % p

    def minus(a: Element, b: Element) -> Element:
        return (a[0] - b[0]) % p, (a[1] - b[1]) % p

    (x1, y1), (x2, y2) = first, second
    if x1 == x2:
        # The slope of the tangent is (3x² + a) / 2y.
        rise, run = minus(times((3, 0), times(x1, x1)), (-linear_term, 0)), times((2, 0), y1)
    else:
        rise, run = minus(y2, y1), minus(x2, x1)
    # To divide, multiply by the conjugate and by the inverse of the norm.
    norm = (run[0] ** 2 - square * run[1] ** 2) % p
    # A type that only looks like a curve gives some words, and no exception.
    inverse = pow(norm, -1, p) if gcd(norm, p) == 1 else 0
    slope = times(times(rise, (run[0], -run[1])), (inverse, 0))
    x = minus(minus(times(slope, slope), x1), x2)
    return x, minus(times(slope, minus(x1, x)), y1)
