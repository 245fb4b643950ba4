"""The algebra of software in a binary or ternary field. A term's number is what the limbs of an element hold."""

from collections.abc import Callable
from functools import partial

from pairc.isa import PolynomialField

from ..ir.structure import Domain
from .algebra import MontgomeryAlgebra, Term

LIMB_BITS = 32


class PlanesAlgebra(MontgomeryAlgebra):
    """Each plane begins a limb. Plain words are integers, as in any software."""

    def __init__(self, field: PolynomialField) -> None:
        super().__init__(lambda _: 0)
        self._field = field
        self._plane_bits = field.degree + -field.degree % LIMB_BITS
        self.limbs = (field.characteristic - 1) * self._plane_bits // LIMB_BITS

    def stored(self, element: int) -> int:
        twos, ones = divmod(self._field.to_planes(element), 1 << self._field.degree)
        return twos << self._plane_bits | ones

    def constant(self, number: int, domain: Domain) -> Term:
        return Term(number if domain.plain else self.stored(number))

    def add(self, a: Term, b: Term, domain: Domain | None = None) -> Term:
        return super().add(a, b, domain) if domain and domain.plain else self._apply(self._field.add, a, b)

    def subtract(self, a: Term, b: Term, domain: Domain | None = None) -> Term:
        return super().subtract(a, b, domain) if domain and domain.plain else self._apply(self._field.subtract, a, b)

    def multiply(self, a: Term, b: Term, domain: Domain | None = None) -> Term:
        return self._apply(self._field.multiply, a, b)

    def frobenius(self, a: Term, times: int) -> Term:
        return self._apply(partial(self._field.frobenius, times=times), a)

    def lift(self, word: Term, field: Domain | None = None) -> Term:
        return Term(self.stored(word.number % self._field.order), word.is_known)

    def lower(self, element: Term, field: Domain | None = None) -> Term:
        return Term(self._element(element), element.is_known)

    def _apply(self, function: Callable[..., int], *operands: Term) -> Term:
        result = function(*map(self._element, operands))
        return Term(self.stored(result), all(operand.is_known for operand in operands))

    def _element(self, term: Term) -> int:
        """The number of a new unknown is any digest, and is cut to one that is valid."""
        field = self._field
        twos, ones = (plane % (1 << field.degree) for plane in divmod(term.number, 1 << self._plane_bits))
        return field.from_planes((twos & ~ones) << field.degree | ones) if field.characteristic == 3 else ones
