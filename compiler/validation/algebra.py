"""Terms, which stand for words that may be unknown, and the operations that both sides apply to them."""

import hashlib
import marshal
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, Protocol

from msgspec import Struct

from ..ir.structure import Domain

HASH_BYTES = 28
# To copy this is quicker than to set up another.
_EMPTY_HASH = hashlib.blake2b(digest_size=HASH_BYTES)
# A prime that is no machine's modulus, so that the results of one call are unrelated in any of its fields.
_MIXING_MODULUS = 2**224 - 2**96 + 1


class Term(Struct, eq=False, gc=False):
    """A word. If it is not known, its `number` is a random one that names the term. A truth is known to be 0 or 1."""

    number: int
    is_known: bool = True
    is_truth: bool = False


ZERO = Term(0)
ONE = Term(1)


class Algebra(Protocol):
    """What differs between the kinds of machine: how they store an element, and how they compare and choose."""

    def variable(self, name: tuple[object, ...], is_truth: bool) -> Term: ...
    def constant(self, number: int, domain: Domain) -> Term: ...
    def add(self, a: Term, b: Term, domain: Domain) -> Term: ...
    def subtract(self, a: Term, b: Term, domain: Domain) -> Term: ...
    def multiply(self, a: Term, b: Term, domain: Domain) -> Term: ...
    def frobenius(self, a: Term, times: int) -> Term: ...
    def lift(self, word: Term, field: Domain) -> Term: ...
    def lower(self, element: Term, field: Domain) -> Term: ...
    def equal(self, a: Sequence[Term], b: Sequence[Term]) -> Term: ...
    def negation(self, truth: Term) -> Term: ...
    def select(self, condition: Term, a: Term, b: Term) -> Term: ...


class MontgomeryAlgebra:
    """The algebra of a machine that compares and selects by instructions, and keeps elements in Montgomery form.

    `radix_bits` gives, for a modulus, the logarithm of Montgomery's R.
    """

    def __init__(self, radix_bits: Callable[[int], int]) -> None:
        self._radix_bits = radix_bits

    def variable(self, name: tuple[object, ...], is_truth: bool) -> Term:
        return Term(digest(repr(name)), False, is_truth)

    def constant(self, number: int, domain: Domain) -> Term:
        if domain.plain:
            return Term(number)
        return Term((number << self._radix_bits(domain.modulus)) % domain.modulus)

    def add(self, a: Term, b: Term, domain: Domain) -> Term:
        return Term((a.number + b.number) % domain.modulus, a.is_known and b.is_known)

    def subtract(self, a: Term, b: Term, domain: Domain) -> Term:
        return Term((a.number - b.number) % domain.modulus, a.is_known and b.is_known)

    def multiply(self, a: Term, b: Term, domain: Domain) -> Term:
        return montgomery_product(a, b, domain.modulus, self._radix_bits(domain.modulus))

    def frobenius(self, a: Term, times: int) -> Term:
        """The fields are prime."""
        return a

    def lift(self, word: Term, field: Domain) -> Term:
        squared_radix = pow(4, self._radix_bits(field.modulus), field.modulus)
        return self.multiply(word, Term(squared_radix), field)

    def lower(self, element: Term, field: Domain) -> Term:
        return self.multiply(element, ONE, field)

    def equal(self, a: Sequence[Term], b: Sequence[Term]) -> Term:
        return equal(a, b)

    def negation(self, truth: Term) -> Term:
        return equal([truth], [ZERO])

    def select(self, condition: Term, a: Term, b: Term) -> Term:
        return select(condition if condition.is_truth else lowest_bit(condition), a, b)


def digest(*parts: Any) -> int:
    """Of plain numbers, texts and tuples. Later versions of `marshal` would show which of them are one object."""
    hashed = _EMPTY_HASH.copy()
    hashed.update(marshal.dumps(parts, 2))
    return int.from_bytes(hashed.digest())


def unknown(*name: object) -> Term:
    return Term(digest(*name), False)


def numbers(words: Sequence[Term]) -> list[int]:
    return [word.number for word in words]


@cache
def _radix_inverse(bits: int, modulus: int) -> int:
    return pow(2, -bits, modulus)


def add(a: Term, b: Term, modulus: int) -> Term:
    return Term((a.number + b.number) % modulus, a.is_known and b.is_known)


def subtract(a: Term, b: Term, modulus: int) -> Term:
    return Term((a.number - b.number) % modulus, a.is_known and b.is_known)


def montgomery_product(a: Term, b: Term, modulus: int, radix_bits: int) -> Term:
    return Term(a.number * b.number * _radix_inverse(radix_bits, modulus) % modulus, a.is_known and b.is_known)


def _truth(name: str, is_true: int, a: Term, b: Term) -> Term:
    """`is_true` if the operands are known, and else a new unknown."""
    if a.is_known and b.is_known:
        return Term(int(is_true))
    return Term(digest(name, a.number, b.number), False, True)


def lowest_bit(word: Term) -> Term:
    return word if word.is_truth else bits_of(word, 0, 1, 1)


def bits_of(word: Term, start: int, count: int, word_bits: int) -> Term:
    """Shifts right, masks and bit tests are all this."""
    if start + count > word_bits:
        count = word_bits - start
    if count <= 0:
        return ZERO
    # `lowest_bit` gives a width of 1, not knowing the true one.
    is_whole_word = count == word_bits and word_bits > 1
    if start == 0 and (word.is_truth or is_whole_word):
        return word
    if word.is_known:
        return Term((word.number >> start) % (1 << count))
    return Term(digest((start, count), word.number, word.number), False, count == 1)


def digit_of(word: Term, position: Term, count: int, word_bits: int) -> Term:
    """For a machine that takes the position as data, where no scenario need choose it."""
    count = min(count, word_bits)
    if position.is_known:
        return bits_of(word, position.number * count, count, word_bits)
    return Term(digest("digit", count, word.number, position.number), False, is_truth=count == 1)


def shifted_left(word: Term, amount: int, word_bits: int) -> Term:
    if amount == 0:
        return word
    amount = min(amount, word_bits)
    if word.is_known:
        return Term((word.number << amount) % (1 << word_bits))
    return Term(digest(("shl", amount), word.number, word.number), False)


def equal(a: Sequence[Term], b: Sequence[Term]) -> Term:
    """Word by word, lowest first, as a machine compares."""
    verdicts = [word_equal(left, right) for left, right in zip(a, b, strict=True)]
    return reduce(conjunction, verdicts) if verdicts else ONE


def word_equal(a: Term, b: Term) -> Term:
    """The order of the operands must not show in the name of the result."""
    if b.number < a.number:
        a, b = b, a
    return _truth("equal", a.number == b.number, a, b)


def conjunction(a: Term, b: Term) -> Term:
    return _truth("and", a.number & b.number, a, b)


def less(a: Term, b: Term) -> Term:
    return _truth("less", a.number < b.number, a, b)


def select(condition: Term, a: Term, b: Term) -> Term:
    if condition.is_known:
        return a if condition.number else b
    is_truth = _is_bit(a) and _is_bit(b)
    return Term(digest("select", condition.number, a.number, b.number), False, is_truth)


def _is_bit(word: Term) -> bool:
    return word.is_truth or (word.is_known and word.number <= 1)


def formula(name: str, arguments: Sequence[Term], results: int) -> list[Term]:
    """The results of a routine whose words have been checked apart."""
    call = digest(name, *numbers(arguments))
    return [Term(call * multiplier % _MIXING_MODULUS, False) for multiplier in _multipliers(results)]


@cache
def _multipliers(count: int) -> list[int]:
    return [digest(position) for position in range(count)]
