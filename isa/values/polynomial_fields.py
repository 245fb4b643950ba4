"""Binary and ternary fields in a polynomial basis.

A polynomial over F_p is written as the integer that it gives at x = p: its coefficients are that number's digits. So
the elements of a field of q elements are the integers below q, as in a prime field, and 0 and 1 are themselves.
"""

import re
from functools import cache, cached_property, lru_cache
from itertools import product

MAX_DEGREE = 1024
FIELD_KINDS = {"binary": 2, "ternary": 3}

# For arithmetic, each coefficient gets a slot of its own in one integer. Then a product of integers multiplies the
# polynomials (Kronecker's substitution), and no slot carries, since 4·MAX_DEGREE fits in one.
SLOT_BITS = 16
_DIGIT_VALUES = bytes.maketrans(b"012", b"\0\1\2")
_DIGIT_CHARACTERS = bytes.maketrans(b"\0\1\2", b"012")
_MODULO_3 = bytes(byte % 3 for byte in range(256))
_TRIT_GROUPS = ["".join(trits) for trits in product("012", repeat=6)]
_TERM = re.compile(r"([-+])(?:x(?:\^([0-9]{1,4}))?|1)")


def digits(number: int, base: int) -> str:
    """A number in base 2 or 3, highest digit first."""
    if base == 2:
        return f"{number:b}"
    groups = []
    while number:
        number, low = divmod(number, len(_TRIT_GROUPS))
        groups.append(_TRIT_GROUPS[low])
    return "".join(reversed(groups)).lstrip("0") or "0"


def parse_polynomial(text: str, characteristic: int) -> int:
    """The number of a polynomial such as "x^97 + x^16 - 1". Raises `ValueError`."""
    terms = re.split(r"(?=[-+])", "+" + "".join(text.split()))[1:]
    coefficients: dict[int, int] = {}
    for term in terms:
        match = _TERM.fullmatch(term)
        if not match or (exponent := int(match[2] or "x" in term)) in coefficients:
            raise ValueError("a polynomial is written as in `x^97 + x^16 - 1`, with each power once")
        coefficients[exponent] = int(match[1] + "1") % characteristic
    return sum(coefficient * int(characteristic**exponent) for exponent, coefficient in coefficients.items())


class PolynomialField:
    """F_p[x] modulo a polynomial. `polynomial_field` makes one, and checks that it is a field."""

    def __init__(self, characteristic: int, polynomial: int) -> None:
        self.characteristic = characteristic
        self.polynomial = polynomial
        lower_terms = digits(polynomial, characteristic)[1:]
        self.degree = len(lower_terms)
        self.order: int = characteristic**self.degree
        # x^degree is the sum of these multiples of powers of x, each given as a shift.
        self._reduction = [
            (characteristic - int(digit), SLOT_BITS * exponent)
            for exponent, digit in enumerate(reversed(lower_terms))
            if digit != "0"
        ]

    def __repr__(self) -> str:
        return f"PolynomialField({self.characteristic}, {self.polynomial:#x})"

    @property
    def kind(self) -> str:
        return next(kind for kind, characteristic in FIELD_KINDS.items() if characteristic == self.characteristic)

    def add(self, a: int, b: int) -> int:
        return a ^ b if self.characteristic == 2 else self._gather(_spread(a, 3) + _spread(b, 3))

    def subtract(self, a: int, b: int) -> int:
        return a ^ b if self.characteristic == 2 else self._gather(_spread(a, 3) + 2 * _spread(b, 3))

    def multiply(self, a: int, b: int) -> int:
        return self._gather(_spread(a, self.characteristic) * _spread(b, self.characteristic))

    def frobenius(self, a: int, times: int) -> int:
        """a^(p^times). A negative count takes p-th roots."""
        times %= self.degree
        step, count = (self._power, times) if 2 * times <= self.degree else (self._root, self.degree - times)
        for _ in range(count):
            a = step(a)
        return a

    def frobenius_matrix(self, times: int) -> list[int]:
        """The map is linear, so it is the images of 1, x, x², …."""
        images, of_x = [1], self.frobenius(self.characteristic, times)
        while len(images) < self.degree:
            images.append(self.multiply(images[-1], of_x))
        return images

    def to_planes(self, a: int) -> int:
        """As logic holds it: bit i is set if coefficient i is 1, and bit `degree` + i if it is 2."""
        text = digits(a, self.characteristic)
        return int(text.replace("2", "0"), 2) | int(text.replace("1", "0").replace("2", "1"), 2) << self.degree

    def from_planes(self, planes: int) -> int:
        twos, ones = divmod(planes, 1 << self.degree)
        return int(f"{ones:b}", self.characteristic) + 2 * int(f"{twos:b}", self.characteristic)

    def is_irreducible(self) -> bool:
        """For a prime degree. The polynomial divides x^q − x only if its factors have degree 1 or that prime."""
        p = self.characteristic
        coefficients = [int(digit) for digit in reversed(digits(self.polynomial, p))]
        has_root = any(sum(c * pow(x, k, p) for k, c in enumerate(coefficients)) % p == 0 for x in range(p))
        return not has_root and self._power(self._root_of_x) == p

    @cached_property
    def _root_of_x(self) -> int:
        element = self.characteristic
        for _ in range(self.degree - 1):
            element = self._power(element)
        return element

    def _power(self, a: int) -> int:
        """a(x)^p is a(x^p)."""
        p = self.characteristic
        return self._gather(_slots(("0" * (p - 1)).join(digits(a, p))))

    def _root(self, a: int) -> int:
        """a(x) is the sum of x^j·a_j(x^p), whose root is that of x^(j/p)·a_j(x). Horner's rule adds it up."""
        p = self.characteristic
        lowest_first, root = digits(a, p)[::-1], 0
        for j in reversed(range(p)):
            root = self._gather(_spread(root, p) * _spread(self._root_of_x, p) + _slots(lowest_first[j::p][::-1]))
        return root

    def _gather(self, slots: int) -> int:
        """The element that a polynomial in slots is congruent to."""
        p, width = self.characteristic, SLOT_BITS * self.degree
        while high := (slots := _reduced_slots(slots, p)) >> width:
            slots = (slots ^ high << width) + sum(high * factor << shift for factor, shift in self._reduction)
        return int(slots.to_bytes(2 * self.degree)[1::2].translate(_DIGIT_CHARACTERS), p)


@cache
def polynomial_field(characteristic: int, polynomial: int) -> PolynomialField:
    """Raises `ValueError` unless the polynomial makes a field that pairc can compute in."""
    if characteristic not in FIELD_KINDS.values():
        raise ValueError("the characteristic must be 2 or 3")
    if not characteristic**2 <= polynomial < characteristic ** (MAX_DEGREE + 1):
        raise ValueError(f"the polynomial must have a degree from 2 to {MAX_DEGREE}")
    field = PolynomialField(characteristic, polynomial)
    if polynomial // field.order != 1:
        raise ValueError("the polynomial's highest coefficient must be 1")
    if any(field.degree % divisor == 0 for divisor in range(2, field.degree)):
        raise ValueError(f"the polynomial's degree must be prime, which {field.degree} is not")
    if not field.is_irreducible():
        raise ValueError("the polynomial must be irreducible")
    return field


@lru_cache(maxsize=256)
def _spread(number: int, base: int) -> int:
    return _slots(digits(number, base))


def _slots(coefficients: str) -> int:
    return int.from_bytes(coefficients.encode("utf-16-be").translate(_DIGIT_VALUES))


def _reduced_slots(slots: int, p: int) -> int:
    """Each slot modulo p. As 256 is 1 modulo 3, a slot is congruent to the sum of its two bytes."""
    count = slots.bit_length() // SLOT_BITS + 1
    ones = int.from_bytes(b"\0\1" * count)
    if p == 2:
        return slots & ones
    halves = int.from_bytes(slots.to_bytes(2 * count).translate(_MODULO_3))
    return int.from_bytes((halves + (halves >> 8) & 0xFF * ones).to_bytes(2 * count).translate(_MODULO_3))
