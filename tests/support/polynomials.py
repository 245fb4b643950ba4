"""Binary and ternary fields by schoolbook arithmetic on coefficients, and the ηT curves over them: an oracle."""

import numpy


class Field:
    """`terms` are the modulus's (exponent, coefficient) pairs, the highest first. Elements are pairc's integers."""

    def __init__(self, p, terms):
        self.p, self.degree, self.tail = p, terms[0][0], terms[1:]
        self.order = p**self.degree

    def _coefficients(self, number):
        return numpy.array([number // self.p**exponent % self.p for exponent in range(self.degree)])

    def _number(self, coefficients):
        return int("".join(str(each % self.p) for each in reversed(coefficients[: self.degree])), self.p)

    def sum(self, *terms):
        """Of (factor, element) pairs."""
        return self._number(sum(factor * self._coefficients(element) for factor, element in terms).tolist())

    def multiply(self, a, b):
        product = numpy.convolve(self._coefficients(a), self._coefficients(b)).tolist()
        for exponent in reversed(range(self.degree, len(product))):
            for lower, coefficient in self.tail:
                product[exponent - self.degree + lower] -= coefficient * product[exponent] % self.p
        return self._number(product)

    def power(self, a, exponent):
        result = 1
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            result = self.multiply(result, a) if bit == "1" else result
        return result

    def slope(self, first, second):
        """On y² + y = x³ + x + b, or on y² = x³ − x + b. Neither point is infinite, and nor is their sum."""
        (x1, y1), (x2, y2) = first, second
        if first != second:
            rise, run = self.sum((1, y2), (-1, y1)), self.sum((1, x2), (-1, x1))
        else:
            rise, run = (self.multiply(x1, x1) ^ 1, 1) if self.p == 2 else (1, y1)
        return self.multiply(rise, run if run == 1 else self.power(run, self.order - 2))

    def add_points(self, first, second):
        (x1, y1), (x2, _), slope = first, second, self.slope(first, second)
        x = self.sum((1, self.multiply(slope, slope)), (-1, x1), (-1, x2))
        return x, self.sum((1, self.multiply(slope, self.sum((1, x1), (-1, x)))), (-1, y1), (self.p == 2, 1))
