"""Constant folding, and the identities by which known zeros and ones vanish."""

from dataclasses import replace
from functools import partial

from .. import ir
from ..errors import CompileError
from ..ir.interpreter import check_rounds, evaluate
from ..ir.rewriter import Rewriter
from ..ir.structure import Function, Kind, Op, Words, constants
from ..ir.verifier import verified


@verified
def fold(function: Function) -> Function:
    return Folder().function(function)


def _is(words: Words, number: int) -> bool:
    residue = number % words[0].domain.characteristic
    return words[0].constant == residue and all(word.constant == 0 for word in words[1:])


def _zero(like: Words) -> Words:
    return tuple(word.domain.constant(0) for word in like)


class Folder(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self._definitions: dict[Words, Op] = {}

    def visit(self, op: Op) -> Words:
        if isinstance(op, ir.If):
            return self._if(op)
        if isinstance(op, ir.Iteration):
            return self._iteration(op)
        if isinstance(op, ir.Fetch):
            return self.keep(op)
        try:
            results = evaluate(op)
        except CompileError:
            results = None  # An index outside its array, perhaps on a path that is never taken.
        if results is None:
            results = self._by_identity(op)
        if results is None:
            self._definitions[op.results] = op
            return self.keep(op)
        return results

    def _by_identity(self, op: Op) -> Words | None:
        """Simpler words that stand for the results, if an identity gives any."""
        match op:
            case ir.Add(factor=ir.ONE):
                return self._add(op)
            case ir.Add(factor=ir.MINUS_ONE):
                return self._subtract(op)
            case ir.Mul():
                return self._mul(op)
            case ir.Multiple(factor=ir.MINUS_ONE):
                return self._negated(op.arguments) or self._narrowed(op, ir.negate)
            case ir.Square():
                return self._square(op)
            case ir.Scale():
                return self._scale(op)
            case ir.Conjugate():
                return op.arguments if _is(op.arguments[1:], 0) else self._operand_of(op.arguments, ir.Conjugate)
            case ir.Equal() if op.left == op.right:
                return (op.results[0].domain.constant(1),)
            case ir.Not():
                return self._operand_of(op.arguments, ir.Not)
            case ir.Select():
                return self._select(op)
            case ir.Get() | ir.Put():
                return _at_known_index(op)
        return None

    def _operand_of(self, words: Words, kind: type[Op]) -> Words | None:
        op = self._definitions.get(words)
        return op.arguments if isinstance(op, kind) else None

    def _negated(self, words: Words) -> Words | None:
        """The x of which these words are −x."""
        op = self._definitions.get(words)
        if isinstance(op, ir.Multiple) and op.factor == ir.MINUS_ONE:
            return op.arguments
        return None

    def _if(self, op: ir.If) -> Words:
        if op.condition.constant is not None:
            return self.splice(op.blocks[0 if op.condition.constant else 1])
        if opposite := self._operand_of(op.arguments, ir.Not):
            op = replace(op, arguments=opposite, blocks=op.blocks[::-1])
        return self.keep(op)

    def _iteration(self, op: ir.Iteration) -> Words:
        if isinstance(op, ir.Loop) and op.count.constant is not None:
            check_rounds(op.count.constant, op.origin)
            if op.count.constant == 0:
                return op.initial
        # A word that each round hands on unchanged keeps its initial value.
        results = list(op.results)
        for position, (initial, carried) in enumerate(zip(op.initial, op.carried, strict=True)):
            if op.body.yields[position] is carried:
                self.substitute((carried,), (initial,))
                results[position] = initial
        self.keep(op)
        return tuple(results)

    def _add(self, op: ir.Add) -> Words | None:
        a, b = op.elements
        for first, second in ((a, b), (b, a)):
            if _is(second, 0):
                return first
            if opposite := self._negated(second):
                return self.emit(ir.subtract, first + opposite, op.results)
        if a == b and a[0].domain.is_reduced:
            return self.emit(ir.double, a, a)
        return self._narrowed(op, ir.Add)

    def _subtract(self, op: ir.Add) -> Words | None:
        a, b = op.elements
        if a == b:
            return _zero(a)
        if _is(b, 0):
            return a
        if opposite := self._negated(b):
            return self.emit(ir.Add, a + opposite, a)
        if _is(a, 0) and a[0].domain.is_reduced:
            return self.emit(ir.negate, b, b)
        return self._narrowed(op, ir.subtract)

    def _square(self, op: ir.Square) -> Words | None:
        if op.results[0].domain.characteristic == 2:
            return self.emit(partial(ir.Frobenius, times=1), op.arguments, op.results)
        return self._narrowed(op, ir.Square)

    def _mul(self, op: ir.Mul) -> Words | None:
        a, b = op.elements
        if constants(a) is not None:
            return self.emit(op.on, b + a, a)  # The other rules and passes look for a constant on the right.
        if a == b:
            return self.emit(partial(ir.Square, non_residue=op.non_residue), a, a)
        if op.width == 1:
            return self._by_unit(a, b)
        # A pair that is one word w times 1, α or 1 + α needs only a product by w.
        for other, (real, imaginary) in ((a, b), (b, a)):
            if imaginary.constant == 0:
                return self.emit(ir.Scale, (*other, real), other)
            if real.constant == 0 or real is imaginary:
                factor = ir.Factor(int(real is imaginary), 1, op.non_residue)
                scaled = self.emit(ir.Scale, (*other, imaginary), other)
                return self.emit(partial(ir.Multiple, factor=factor), scaled, other)
        return None

    def _scale(self, op: ir.Scale) -> Words | None:
        pair, word = op.elements
        if _is(pair[1:], 0):
            return (*self.emit(ir.Mul, (pair[0], *word), word), pair[1])
        return self._by_unit(pair, word)

    def _by_unit(self, element: Words, word: Words) -> Words | None:
        if _is(word, 1):
            return element
        if _is(word, 0):
            return _zero(element)
        if _is(word, -1):
            return self.emit(ir.negate, element, element)
        return None

    def _narrowed(self, op: ir.Arithmetic, narrow: Kind) -> Words | None:
        """An operation on pairs whose second words are all zero is one on single words."""
        if op.width == 2 and _is(op.arguments[1::2], 0):
            return (*self.emit(narrow, op.arguments[::2], op.results[:1]), op.arguments[1])
        return None

    def _select(self, op: ir.Select) -> Words | None:
        condition, if_true, if_false = op.condition, op.if_true, op.if_false
        if condition.constant is not None or if_true == if_false:
            return if_true if condition.constant else if_false
        # Both `select(c, true, c)` and `select(c, c, false)` are c.
        if if_true[0].constant == 1 and if_false == (condition,):
            return (condition,)
        if if_true == (condition,) and if_false[0].constant == 0:
            return (condition,)
        opposite = self._operand_of((condition,), ir.Not)
        if opposite and condition not in if_true + if_false:
            return self.emit(ir.Select, opposite + if_false + if_true, if_true)
        return None


def _at_known_index(op: ir.Get | ir.Put) -> Words | None:
    if op.index.constant is None:
        return None
    start = op.index.constant * len(op.entry)
    end = start + len(op.entry)
    if end > len(op.array):
        return None
    if isinstance(op, ir.Get):
        return op.array[start:end]
    return op.array[:start] + op.entry + op.array[end:]
