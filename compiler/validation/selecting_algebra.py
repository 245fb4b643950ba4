"""The algebra of a scheduled machine whose units compare and select.

Its back end expands calls and loops, and then folds what has become known. So a term must have one name whether or not
it was folded, and this algebra applies the identities of Bools, and of 0, to every term.
"""

from collections.abc import Sequence

from pairc.isa import ParallelMachine

from ..ir.structure import Domain
from .algebra import ONE, ZERO, MontgomeryAlgebra, Term, digest


class SelectingAlgebra(MontgomeryAlgebra):
    def __init__(self, machine: ParallelMachine) -> None:
        super().__init__(lambda _: machine.radix.bit_length() - 1)
        # Names are reduced, so that a product by 1 leaves them as they are.
        self._least_modulus = min(machine.moduli)
        # The truth of which a term is the negation, by that term's number.
        self._opposites: dict[int, Term] = {}

    def variable(self, name: tuple[object, ...], is_truth: bool) -> Term:
        return Term(digest(repr(name)) % self._least_modulus, False, is_truth)

    def add(self, a: Term, b: Term, domain: Domain) -> Term:
        if not a.number or not b.number:
            return a if a.number else b
        return _known_if_zero(super().add(a, b, domain))

    def subtract(self, a: Term, b: Term, domain: Domain) -> Term:
        if not b.number:
            return a
        if a.is_known and b.is_known and a.number >= b.number:
            # A shift may have made a `Word` that is above the modulus.
            return Term(a.number - b.number)
        return _known_if_zero(super().subtract(a, b, domain))

    def multiply(self, a: Term, b: Term, domain: Domain) -> Term:
        return _known_if_zero(super().multiply(a, b, domain))

    multiply_on_machine = multiply

    def equal(self, a: Sequence[Term], b: Sequence[Term]) -> Term:
        """Pairs have been split by now."""
        (left,), (right,) = a, b
        if left.number == right.number or (left.is_known and right.is_known):
            return ONE if left.number == right.number else ZERO
        low, high = sorted((left, right), key=lambda term: term.number)
        is_negation = low.number == 0 and high.is_truth
        if is_negation and high.number in self._opposites:
            return self._opposites[high.number]
        verdict = self.variable(("equal", low.number, high.number), is_truth=True)
        if is_negation:
            self._opposites[verdict.number] = high
        return verdict

    def negation(self, truth: Term) -> Term:
        return self.equal([truth], [ZERO])

    def select(self, condition: Term, a: Term, b: Term) -> Term:
        if condition.is_known or a.number == b.number:
            return a if condition.number & 1 else b
        if (a.number, b.number) in ((1, condition.number), (condition.number, 0)):
            return condition
        if opposite := self._opposites.get(condition.number):
            return self.select(opposite, b, a)
        is_truth = all(arm.is_truth or (arm.is_known and arm.number <= 1) for arm in (a, b))
        return self.variable(("select", condition.number, a.number, b.number), is_truth)


def _known_if_zero(term: Term) -> Term:
    """Unknowns that cancel at a random point cancel everywhere."""
    return term if term.number else ZERO
