"""Picks the machine's operation for each of the IR's, by what it computes, and puts constant offsets on indices.

Where one operation of the machine does the work of two, and for fewer cycles, the two are fused.
"""

from typing import NamedTuple

from pairc.isa import INDEX_BITS

from ... import ir
from ...ir.operations import Element
from ...ir.rewriter import Rewriter
from ...ir.structure import Function, Op, Value, Words
from ...ir.verifier import verified
from ...passes.dead_code import remove_dead_code
from .arithmetic import Described, DescribedArithmetic, Match
from .expansion import expand_operations
from .operations import BitSelect, Compute, IndexedDigit, IndexedGet, IndexedPut, Indexing, LoadEntry


@verified
def select_operations(function: Function, arithmetic: DescribedArithmetic) -> Function:
    function = expand_operations(function, arithmetic)
    return remove_dead_code(_Selector(function, arithmetic).function(function))


def stored_form(constant: Value) -> int:
    """A constant's word: field elements are kept in Montgomery form."""
    assert constant.constant is not None
    domain = constant.domain
    if domain.plain:
        return constant.constant
    return (constant.constant << domain.bits) % domain.modulus


class _Applied(NamedTuple):
    """An operation of the machine, with its operands in the order in which it takes them."""

    operation: Described
    operands: list[Words]

    @staticmethod
    def of(match: Match | None, operands: list[Words]) -> "_Applied":
        assert match is not None, "expansion leaves only what the machine has"
        return _Applied(match.operation, operands[::-1] if match.swapped else operands)

    def as_op(self, replaced: Op, modulus: int) -> Compute:
        return Compute(sum(self.operands, ()), replaced.results, self.operation.name, modulus, origin=replaced.origin)


class _Selector(Rewriter):
    def __init__(self, function: Function, arithmetic: DescribedArithmetic) -> None:
        super().__init__()
        self._arithmetic = arithmetic
        self._uses = function.body.uses()
        # The results in a field that are used just once, each with the block that it is computed in.
        self._fusible: dict[Words, tuple[_Applied, list[Op]]] = {}
        self._plain_sums: dict[Value, ir.Add] = {}
        # The Bools that are one bit of a word, each with that word and the bit's position.
        self._bits: dict[Value, tuple[Value, int]] = {}

    def visit(self, op: Op) -> Words:
        match op:
            case ir.Arithmetic():
                op = self._computation(op)
            case ir.Conversion():
                op = self._conversion(op)
            case ir.Fetch():
                words, size = tuple(map(stored_form, op.array)), len(op.entry)
                entries = tuple(words[start : start + size] for start in range(0, len(words), size))
                op = LoadEntry((op.index,) * (len(entries) > 1), op.results, entries, origin=op.origin)
            case ir.Get():
                index, indexing = self._indexing(op.index)
                op = IndexedGet((index, *op.array), op.results, indexing, origin=op.origin)
            case ir.Put():
                index, indexing = self._indexing(op.index)
                op = IndexedPut((index, *op.array, *op.entry), op.results, indexing, origin=op.origin)
            case ir.Select() if op.condition in self._bits:
                word, position = self._bits[op.condition]
                op = BitSelect((word, *op.arguments[1:]), op.results, position, origin=op.origin)
            case ir.Digit():
                if op.bits == 1 and op.index.constant is not None and op.index.constant < op.word.domain.bits:
                    self._bits[op.results[0]] = op.word, op.index.constant
                index, indexing = self._indexing(op.index)
                op = IndexedDigit((op.word, index), op.results, op.bits, indexing, origin=op.origin)
        return self.keep(op)

    def _computation(self, op: ir.Arithmetic) -> Compute:
        applied, domain = _Applied.of(self._arithmetic.match(op), op.elements), op.results[0].domain
        # A plain word may be above the modulus, where the identities of polynomials do not hold.
        if not domain.is_reduced:
            assert isinstance(op, ir.Add)
            self._plain_sums[op.results[0]] = op
        else:
            applied = self._fused(applied)
            if all(self._uses[word] == 1 for word in op.results):
                self._fusible[op.results] = applied, self.ops
        return applied.as_op(op, domain.modulus)

    def _fused(self, outer: _Applied) -> _Applied:
        """The operation together with one that gives it an operand, if that pays. The other is then dead."""
        cycles = self._arithmetic.cycles
        for position, operand in reversed(list(enumerate(outer.operands))):
            inner, block = self._fusible.get(operand, (None, None))
            # To fuse across blocks could move work into a loop.
            if inner and block is self.ops:
                both = self._composed(outer, position, inner)
                if both and cycles(both.operation) < cycles(outer.operation) + cycles(inner.operation):
                    return both
        return outer

    def _composed(self, outer: _Applied, position: int, inner: _Applied) -> _Applied | None:
        """One operation for `outer` with the result of `inner` as the operand at this position, if there is one."""
        others = [*outer.operands[:position], *outer.operands[position + 1 :]]
        operands = list(dict.fromkeys([*others, *inner.operands]))
        if len(operands) > 2:
            return None

        def compute(a: Element, b: Element) -> Element:
            numbers = dict(zip(operands, (a, b), strict=False))
            numbers[outer.operands[position]] = inner.operation.compute(*(numbers[each] for each in inner.operands))
            return outer.operation.compute(*(numbers[each] for each in outer.operands))

        match = self._arithmetic.computing(compute, tuple(map(len, operands)))
        return _Applied.of(match, operands) if match else None

    def _conversion(self, op: ir.Conversion) -> Compute:
        """A Montgomery product by R² enters that form, and one by 1 leaves it."""
        if isinstance(op, ir.Lift):
            plain, field = op.arguments[0].domain, op.results[0].domain
            factor = pow(2, 2 * field.bits, field.modulus)
        else:
            plain, field = op.results[0].domain, op.arguments[0].domain
            factor = 1
        product = self._arithmetic.converting(len(op.results))
        return _Applied.of(product, [op.arguments, (plain.constant(factor),)]).as_op(op, field.modulus)

    def _indexing(self, index: Value) -> tuple[Value, Indexing]:
        """The machine adds a constant to an index for nothing, so sums with constants are followed back."""
        variable, offset, sign = index, 0, 1
        while definition := self._plain_sums.get(variable):
            left, right = definition.arguments
            direction = definition.factor.real
            if right.constant is not None:
                variable, offset = left, offset + sign * direction * right.constant
            elif left.constant is not None:
                variable, offset, sign = right, offset + sign * left.constant, sign * direction
            else:
                break
        if abs(offset) >> INDEX_BITS:
            return index, Indexing()
        return variable, Indexing(offset % (1 << INDEX_BITS), backward=sign < 0)
