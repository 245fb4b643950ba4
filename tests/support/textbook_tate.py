"""The modified Tate pairing on the ηT curves by its definition: Miller's loop over the order, and a plain power."""

from itertools import product
from random import Random


class Supersingular:
    """The curve with the constant b over a `polynomials.Field`. An element of the extension is a list, as pairc has it.

    Entry 2j + i multiplies sⁱtʲ, where s² = s + 1 and t² = t + s; or σⁱρʲ, where σ² = −1 and ρ³ = ρ + b.
    """

    def __init__(self, field, b):
        self.field, self.b, self.p = field, b % field.p, field.p

    def multiply(self, left, right):
        field, p = self.field, self.p
        terms = {place: [(0, 0)] for place in product(range(4), range(5))}
        for (m, a), (n, b) in product(enumerate(left), enumerate(right)):
            terms[m % 2 + n % 2, m // 2 + n // 2].append((1, field.multiply(a, b)))
        # What t² or ρ³ is, and then s² or σ², as (i, j, factor).
        outer = [(0, 1, 1), (1, 0, 1)] if p == 2 else [(0, 1, 1), (0, 0, self.b)]
        inner = [(1, 1), (0, 1)] if p == 2 else [(0, -1)]
        for j, i in product(reversed(range(p, 2 * p - 1)), range(3)):
            for more_i, more_j, factor in outer:
                terms[i + more_i, j - p + more_j].append((factor, field.sum(*terms[i, j])))
        for j, i in product(range(p), (3, 2)):
            for more_i, factor in inner:
                terms[i - 2 + more_i, j].append((factor, field.sum(*terms[i, j])))
        return [field.sum(*terms[n % 2, n // 2]) for n in range(2 * p)]

    def power(self, a, exponent):
        result = a
        for bit in f"{exponent:b}"[1:]:
            result = self.multiply(result, result)
            result = self.multiply(result, a) if bit == "1" else result
        return result

    def point(self, seed):
        field, generator = self.field, Random(seed)
        while True:
            x = generator.randrange(field.order)
            right = field.sum((1, field.power(x, 3)), (-1, x), (self.b, 1))
            if self.p == 2:
                # The half-trace solves y² + y = right, if anything does.
                y = field.sum(*((1, field.power(right, 4**i)) for i in range((field.degree + 1) // 2)))
            else:
                y = field.power(right, (field.order + 1) // 4)
            if field.sum((1, field.multiply(y, y)), (self.p == 2, y)) == right:
                return x, y

    def _line(self, first, second, q):
        """The line through two points, at the distorted q: (x + s², y + s·x + t), or (ρ − x, y·σ)."""
        field, (x, y) = self.field, q
        if self.p == 2:
            xs, ys = [x ^ 1, 1, 0, 0], [y, x, 1, 0]
        else:
            xs, ys = [field.sum((-1, x)), 0, 1, 0, 0, 0], [0, y, 0, 0, 0, 0]
        xs[0], ys[0] = field.sum((1, xs[0]), (-1, first[0])), field.sum((1, ys[0]), (-1, first[1]))
        slope = field.slope(first, second)
        return [field.sum((1, rise), (-1, field.multiply(slope, run))) for run, rise in zip(xs, ys, strict=True)]

    def tate(self, order, p, q):
        """The order is the curve's, and prime. Vertical lines, the last among them, vanish in the power."""
        f, t = [1] + [0] * (2 * self.p - 1), p
        for bit in f"{order - 1:b}"[1:]:
            f, t = self.multiply(self.multiply(f, f), self._line(t, t, q)), self.field.add_points(t, t)
            if bit == "1":
                f, t = self.multiply(f, self._line(t, p, q)), self.field.add_points(t, p)
        assert t[0] == p[0] and t != p, "that is not the order"
        return self.power(f, (self.field.order ** (2 * self.p) - 1) // order)
