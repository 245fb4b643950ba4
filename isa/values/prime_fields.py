"""Arithmetic modulo a prime, with the methods of `PolynomialField`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrimeField:
    order: int

    def add(self, a: int, b: int) -> int:
        return (a + b) % self.order

    def subtract(self, a: int, b: int) -> int:
        return (a - b) % self.order

    def multiply(self, a: int, b: int) -> int:
        return a * b % self.order

    def frobenius(self, a: int, times: int) -> int:
        return a


class ResidueLogic:
    """The same as logic does it, for words that may also hold integers above the modulus.

    A sum, a difference or Montgomery's product is corrected by the modulus at most once, and cut to a word.
    """

    def __init__(self, modulus: int, word_bits: int, is_montgomery: bool) -> None:
        self.order = modulus
        self._word_bits = word_bits
        self._mask = (1 << word_bits) - 1
        self._negated_inverse = pow(-modulus, -1, 1 << word_bits) if is_montgomery else None

    def add(self, a: int, b: int) -> int:
        return self._corrected(a + b)

    def subtract(self, a: int, b: int) -> int:
        return (a - b if a >= b else a - b + self.order) & self._mask

    def multiply(self, a: int, b: int) -> int:
        product = a * b
        if self._negated_inverse is None:
            return product % self.order
        quotient = (product & self._mask) * self._negated_inverse & self._mask
        return self._corrected((product + quotient * self.order) >> self._word_bits)

    def frobenius(self, a: int, times: int) -> int:
        return a

    def _corrected(self, number: int) -> int:
        return (number - self.order if number >= self.order else number) & self._mask
