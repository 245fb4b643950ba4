"""Expands a formula whose arguments hold known zeros and ones, where so little of it is left that no call is needed."""

from .. import ir
from ..ir.rewriter import Rewriter
from ..ir.structure import Block, Function, Op, Pattern, Words, fresh
from ..ir.verifier import verified
from .inlining import flatten
from .linear_maps import LinearSteps, shorten_linear_maps
from .simplify import simplify

MAX_WORDS = 24


@verified
def specialise_calls(function: Function, steps: LinearSteps) -> Function:
    return _Specialiser(steps).function(function)


def _products(function: Function) -> int:
    """How many products of single words its own operations take."""
    total = 0
    for op in function.body.ops:
        if isinstance(op, ir.Mul) and op.width == 2:
            total += 3  # Karatsuba
        elif isinstance(op, ir.Mul | ir.Square | ir.Scale):
            total += op.width
    return total


class _Specialiser(Rewriter):
    def __init__(self, steps: LinearSteps) -> None:
        super().__init__()
        self._steps = steps
        self._special: dict[tuple[Function, Pattern], Function | None] = {}

    def visit(self, op: Op) -> Words:
        if not isinstance(op, ir.Call):
            return self.keep(op)
        pattern = tuple(word if word.constant in (0, 1) else None for word in op.arguments)
        known = len(pattern) - pattern.count(None)
        # With less than a third of the arguments known, too much would be left.
        if 3 * known < len(pattern) or not op.callee.is_formula:
            return self.keep(op)
        key = (op.callee, pattern)
        if key not in self._special:
            self._special[key] = self._specialised(op.callee, pattern)
        if special := self._special[key]:
            return self.inline(ir.Call(op.arguments, op.results, special, origin=op.origin))
        return self.keep(op)

    def _specialised(self, callee: Function, pattern: Pattern) -> Function | None:
        """The callee for these known arguments, if that is short and saves a product."""
        parameters = fresh(callee.body.parameters)
        arguments = tuple(known or parameter for known, parameter in zip(pattern, parameters, strict=True))
        call = ir.Call(arguments, fresh(callee.body.yields), callee)
        special = simplify(flatten(Function("", (), Block(parameters, [call], call.results))))
        if _products(special) <= MAX_WORDS:
            special = simplify(shorten_linear_maps(special, self._steps))
        if special.size <= MAX_WORDS and _products(special) < _products(flatten(callee)):
            return special
        return None
