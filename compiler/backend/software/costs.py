"""The host as the optimiser sees it."""

from pairc.isa import AnyMachine

from ... import ir
from ...ir.structure import Function, Op
from .fields import Field, recipe, word_limbs, word_products
from .polynomials import frobenius_steps

# Counted from the kernels' instructions, with loads of 3 cycles and stores of 2.
STEP_CYCLES = 35
MOVE_CYCLES_PER_LIMB = 5
ADDITION_CYCLES_PER_LIMB = 25
PRODUCT_CYCLES_PER_PAIR_OF_LIMBS = 22
PRODUCT_CYCLES_PER_COEFFICIENT_AND_LIMB = 15


class HostCosts:
    """A product is worth only about ten additions here, so formulas that trade one for many of those do not pay."""

    def __init__(self, machine: AnyMachine) -> None:
        self._word_limbs = word_limbs(machine)

    def built_in(self, function: Function) -> int | None:
        return None

    def cycles(self, op: Op) -> int:
        if isinstance(op, ir.Arithmetic):
            steps = recipe(op)
        elif isinstance(op, ir.Frobenius) and (polynomials := op.results[0].domain.polynomials):
            steps = word_products(frobenius_steps(polynomials, op.times)[1])
        elif isinstance(op, ir.Conversion):
            steps = word_products(len(op.results))
        else:
            return STEP_CYCLES + _words_moved(op) * self._word_limbs * MOVE_CYCLES_PER_LIMB
        domain = op.results[0].domain
        limbs = Field(domain.modulus, self._word_limbs, polynomials=domain.polynomials).limbs
        products = sum(name == "mul" for name, *_ in steps)
        product_cycles = limbs * limbs * PRODUCT_CYCLES_PER_PAIR_OF_LIMBS
        if domain.polynomials:
            product_cycles = domain.polynomials.degree * limbs * PRODUCT_CYCLES_PER_COEFFICIENT_AND_LIMB
        addition_cycles = limbs * ADDITION_CYCLES_PER_LIMB
        return STEP_CYCLES + products * product_cycles + (len(steps) - products) * addition_cycles


def _words_moved(op: Op) -> int:
    match op:
        case ir.Put():
            return 1 + len(op.entry)
        case ir.Call() | ir.Select():
            return len(op.arguments) + len(op.results)
    return len(op.results)
