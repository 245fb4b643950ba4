"""The steps of an addition program, and the ring in which the searches try them."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import ir

Gaussian = tuple[int, int]


class LinearStep(NamedTuple):
    """a + factor·b if it `is_sum`, or else factor·a. `cost` counts its additions, as if it worked on a pair."""

    is_sum: bool
    factor: ir.Factor
    cost: int


def _preference(step: LinearStep) -> tuple[int, ...]:
    real, imaginary, _ = step.factor
    return not step.is_sum, real + imaginary < 0, abs(imaginary)


class Ring:
    """The integers modulo alpha² + 1, and some steps in them.

    `binary` and `unary` have the number, the factor and the cost of each step. The first `paired` of the sums come in
    twos, with opposite factors.
    """

    def __init__(self, alpha: int, steps: tuple[LinearStep, ...]) -> None:
        self.alpha, self.steps, self.modulus = alpha, steps, alpha * alpha + 1
        self.gaussian = any(step.factor.imaginary for step in steps)
        # Of two steps that reach one value at one cost, the one with the lower number is taken.
        self.by_number = sorted(steps, key=_preference)

        def entry(step: LinearStep) -> tuple[int, int, int]:
            return self.by_number.index(step), self.embed(step.factor[:2]), step.cost

        sums = {step.factor: step for step in steps if step.is_sum}
        pairs: list[LinearStep] = []
        for factor, step in sums.items():
            opposite = sums.get(factor.times(ir.MINUS_ONE))
            if opposite and step not in pairs:
                pairs += [step, opposite]
        self.paired = len(pairs)
        self.binary = [entry(step) for step in dict.fromkeys([*pairs, *sums.values()])]
        self.unary = [entry(step) for step in steps if not step.is_sum]

    def embed(self, number: Gaussian) -> int:
        return (number[0] + number[1] * self.alpha) % self.modulus

    def dot(self, left: Sequence[int], right: Sequence[int]) -> int:
        return sum(a * b for a, b in zip(left, right, strict=True)) % self.modulus
