"""The functions that resolving puts in place of an operation. Each is made once for a program."""

from functools import cache, cached_property

from pairc.isa import PolynomialField

from .... import ir
from ....ir.structure import Block, Domain, Function, Op, Value, Words, constants, fresh
from ....passes.inlining import flatten
from ....passes.linear_maps import MAX_COEFFICIENT, shorten_linear_maps
from ....passes.simplify import simplify
from ..operations import Repeat
from ..target import Target


class Formulas:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.specialised = cache(_specialised)
        self.multiple = cache(_multiple)

    def is_small(self, factor: Words) -> bool:
        """Whether a factor is a constant so small that additions are quicker than a product."""
        field, parts = factor[0].domain, constants(factor)
        if parts is None or field.polynomials:
            return False
        return all(min(part, field.modulus - part) <= MAX_COEFFICIENT // 4 for part in parts)

    def has_small_factor(self, quadratic_product: Op) -> bool:
        return self.is_small(quadratic_product.arguments[:2]) or self.is_small(quadratic_product.arguments[2:])

    @cached_property
    def is_nonzero(self) -> Function:
        """x^(q − 1), which is 0 for 0, and otherwise 1."""
        x = Value(self.target.field)
        if polynomials := x.domain.polynomials:
            ops = _by_norm(x, polynomials, self._frobenius_direction(polynomials))
        else:
            ops = _by_square_and_multiply(x)
        return Function("is_nonzero", (1,), Block((x,), ops, ops[-1].results))

    def _frobenius_direction(self, field: PolynomialField) -> int:
        """1 if the last stage is quicker at powers, and −1 if at roots."""
        power, root = (self.target.stages[-1].frobenius_chain(times, field.degree) for times in (1, field.degree - 1))
        return -1 if root is not None and (power is None or len(root) < len(power)) else 1


def _specialised(function: Function, pattern: tuple[Value | None, ...]) -> Function:
    """The function as additions, for the constant arguments in `pattern`."""
    parameters = fresh(function.body.parameters)
    arguments = tuple(known or parameter for known, parameter in zip(pattern, parameters, strict=True))
    call = ir.Call(arguments, fresh(function.body.yields), function)
    folded = simplify(flatten(Function(function.name, (), Block(parameters, [call], call.results))))
    return simplify(shorten_linear_maps(folded))


def _multiple(factor: Value) -> Function:
    """The product by a small constant, as additions."""
    x, product = fresh((factor, factor))
    body = Block((x,), [ir.Mul((x, factor), (product,))], (product,))
    return shorten_linear_maps(simplify(Function("multiple", (1,), body)))


def _by_square_and_multiply(x: Value) -> list[Op]:
    """A loop over the bits of p − 1, with one version of its body for a 0 and one for a 1."""
    field: Domain = x.domain
    versions = []
    for bit in (0, 1):
        power, square = Value(field), Value(field)
        ops: list[Op] = [ir.Square((power,), (square,))]
        if bit:
            ops.append(ir.Mul((square, x), (Value(field),)))
        versions.append(Block((power,), ops, ops[-1].results))
    bits = tuple(map(int, f"{field.modulus - 1:b}"[1:]))
    return [Repeat((x,), (Value(field),), bits, blocks=tuple(versions))]


def _by_norm(x: Value, field: PolynomialField, direction: int) -> list[Op]:
    """The product of x's conjugates is 0 or ±1, and doubling their number takes one product (Itoh and Tsujii)."""
    ops: list[Op] = []

    def extended(product: Value, factor: Value, conjugates: int) -> Value:
        """`factor` is the product of the first so many conjugates. Those of `product` move up to follow them."""
        shifted, result = fresh((x, x))
        ops.append(ir.Frobenius((product,), (shifted,), direction * conjugates % field.degree))
        ops.append(ir.Mul((shifted, factor), (result,)))
        return result

    norm, count = x, 1
    for bit in f"{field.degree:b}"[1:]:
        norm, count = extended(norm, norm, count), 2 * count
        if bit == "1":
            norm, count = extended(norm, x, 1), count + 1
    if field.characteristic == 3:
        ops.append(ir.Square((norm,), fresh((x,))))
    return ops
