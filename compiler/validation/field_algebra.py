"""The algebra of a machine that has nothing but the arithmetic of one field of q elements.

There a Bool is 0 or 1, `select(c, a, b)` is b + c·(a − b), and x ≠ 0 is x^(q − 1). At a random x that power is always
1, so a plain run would see only one arm of each `select`. Therefore the powers of each x that the IR tests are
followed through products and Frobenius maps, and one whose exponent is a multiple of q − 1 becomes a *condition*: a
new unknown, named after x. Two results that are the same polynomial of inputs and conditions are also the same when
the conditions are 0 or 1.
"""

from collections.abc import Mapping, Sequence

from pairc.isa import ParallelMachine, PolynomialField

from ..ir.structure import Domain
from .algebra import HASH_BYTES, ONE, ZERO, Term, digest, numbers


class _Power(Term, kw_only=True):
    """Up to its sign, it is each of these tested elements to its exponent. The one that was met last comes last."""

    exponents: dict[int, int]


class FieldAlgebra:
    """`point` picks the random numbers. The conditions in `fixed` are 0 or 1, and the others are listed in `free`."""

    def __init__(self, machine: ParallelMachine, point: int, fixed: Mapping[int, int]) -> None:
        self.free: dict[int, Term] = {}
        self.comparisons = 0
        self._field = machine.field
        self._order = machine.field.order
        self._has_words = bool(machine.word_operations)
        self._point = point
        self._fixed = fixed
        self._units = (1, self._field.subtract(0, 1))
        # Each tested element and its negative, with the lesser of the two, which names the condition.
        self._tested: dict[int, int] = {}
        # The pairs of elements, without their signs, that the IR has multiplied to give ±1.
        self._reciprocals: set[tuple[int, ...]] = set()
        # Whether unknowns have multiplied to ±1 in this run, and whether an element was first tested after that.
        self._has_met_unit = False
        self._is_late = False

    def start_again(self) -> bool:
        """Whether to repeat the IR's run: it may have formed x^(q − 1) itself, before it came to test that x."""
        is_late = self._is_late
        self._is_late = self._has_met_unit = False
        if is_late:
            self.free.clear()
        return is_late

    def variable(self, name: tuple[object, ...], is_truth: bool) -> Term:
        return self._condition(digest(repr(name))) if is_truth else self._random(name)

    def constant(self, number: int, domain: Domain) -> Term:
        return Term(number)

    def add(self, a: Term, b: Term, domain: Domain | None = None) -> Term:
        is_known = a.is_known and b.is_known
        if is_known and domain and domain.plain:
            return Term((a.number + b.number) % domain.modulus)
        # Adding 0 must keep what is known of the other's powers.
        if a.number == 0:
            return b
        if b.number == 0:
            return a
        number = self._field.add(a.number, b.number)
        # Unknowns that cancel at a random point cancel everywhere.
        return Term(number, is_known or number == 0)

    def subtract(self, a: Term, b: Term, domain: Domain | None = None) -> Term:
        is_known = a.is_known and b.is_known
        if is_known and domain and (domain.plain or self._has_words):
            # A shift may have made a `Word` that is above the modulus.
            difference = a.number - b.number
            return Term(difference if difference >= 0 else difference % domain.modulus)
        if not b.number:
            return a
        number = self._field.subtract(a.number, b.number)
        if not a.number and isinstance(b, _Power):
            return _Power(number, is_known, exponents=b.exponents)
        return Term(number, is_known or not number)

    def multiply(self, a: Term, b: Term, domain: Domain | None = None) -> Term:
        number, is_known = self._field.multiply(a.number, b.number), a.is_known and b.is_known
        if number in self._units:
            self._has_met_unit |= not is_known
            self._reciprocals.add(self._unsigned(a, b))
        if (left := self._exponents(a)) and (right := self._exponents(b)):
            exponents: dict[int, int] = {}
            for tested in left:
                if tested in right:
                    exponents[tested] = (left[tested] + right[tested]) % (self._order - 1)
            # If x and x² are both tested, a power of x² is on its way to the test of x².
            latest = next(reversed(exponents), None)
            if latest is not None and exponents[latest] == 0:
                return self._signed(self._condition(latest), number)
            return _Power(number, is_known, exponents=exponents)
        return Term(number, is_known or not number)

    def multiply_on_machine(self, a: Term, b: Term, domain: Domain) -> Term:
        """Unknowns whose product is ±1, where the IR has no such product, make a test that the IR does not."""
        # `multiply` notes each such pair. If the set grows, the IR had not met this one.
        known_before = len(self._reciprocals)
        product = self.multiply(a, b)
        if len(self._reciprocals) == known_before:
            return product
        factors = self._unsigned(a, b)
        self._reciprocals.remove(factors)
        if product.is_known or 1 in factors or product.number not in self._units or self._exponents(product):
            return product
        return self._signed(self._condition(digest(factors)), product.number)

    def frobenius(self, a: Term, times: int) -> Term:
        if not isinstance(self._field, PolynomialField):
            return a
        number = self._field.frobenius(a.number, times)
        if exponents := self._exponents(a):
            factor = self._field.characteristic ** (times % self._field.degree)
            raised = {tested: exponent * factor % (self._order - 1) for tested, exponent in exponents.items()}
            return _Power(number, a.is_known, exponents=raised)
        return Term(number, a.is_known)

    def lift(self, word: Term, field: Domain) -> Term:
        return word if word.number < self._order else Term(word.number % self._order, word.is_known)

    def lower(self, element: Term, field: Domain) -> Term:
        return element

    def equal(self, a: Sequence[Term], b: Sequence[Term]) -> Term:
        self.comparisons += len(a)
        if all(word.is_known for word in (*a, *b)):
            return Term(int(numbers(a) == numbers(b)))
        verdict = ONE
        for left, right in zip(a, b, strict=True):
            differs = self._is_nonzero(self.subtract(left, right))
            verdict = self.multiply(verdict, self.negation(differs))
        return verdict

    def negation(self, truth: Term) -> Term:
        return self.subtract(ONE, truth)

    def select(self, condition: Term, a: Term, b: Term) -> Term:
        if condition.is_known:
            return a if condition.number else b
        return self.add(b, self.multiply(condition, self.subtract(a, b)))

    def _is_nonzero(self, x: Term) -> Term:
        if x.number not in self._tested:
            if x.is_known or x.number in self._units:
                return Term(int(x.number != 0))
            negative = self._field.subtract(0, x.number)
            self._tested[x.number] = self._tested[negative] = min(x.number, negative)
            self._is_late |= self._has_met_unit
        return self._condition(self._tested[x.number])

    def _unsigned(self, *words: Term) -> tuple[int, ...]:
        return tuple(sorted(min(word.number, self._field.subtract(0, word.number)) for word in words))

    def _signed(self, word: Term, unit: int) -> Term:
        return word if unit == 1 else self.subtract(ZERO, word)

    def _exponents(self, word: Term) -> dict[int, int] | None:
        """The powers of tested elements that it is known to be. A tested element is its own first power."""
        exponents = word.exponents if isinstance(word, _Power) else None
        tested = self._tested.get(word.number)
        if tested is None or (exponents and tested in exponents):
            return exponents
        return {**(exponents or {}), tested: 1}

    def _condition(self, name: int) -> Term:
        if name in self._fixed:
            return Term(self._fixed[name])
        if name not in self.free:
            self.free[name] = self._random(("condition", name))
        return self.free[name]

    def _random(self, name: tuple[object, ...]) -> Term:
        """Digests are joined until they far exceed the field's order, so that the residue is all but uniform."""
        number = 0
        for piece in range(self._order.bit_length() // (8 * HASH_BYTES) + 2):
            number = number << 8 * HASH_BYTES | digest(self._point, piece, repr(name))
        return Term(number % self._order, False)
