"""Estimates the cycles of a function. Counts and conditions that follow from constants are worked out."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from . import ir
from .errors import CompileError
from .ir.interpreter import Interpreter
from .ir.structure import Block, Function, Op, Value, Words

# A loop is followed round by round only while it and those around it make no more rounds than this.
MAX_FOLLOWED_ROUNDS = 256

Known = dict[Value, int]
Numbers = tuple[int | None, ...]


class CostModel(Protocol):
    def cycles(self, op: Op) -> int:
        """An estimate for an operation, leaving out what it calls and its blocks."""

    def built_in(self, function: Function) -> int | None:
        """The cycles of a function that the target has already, and so takes no room."""


class Estimator:
    def __init__(self, model: CostModel, formula_cycles: Callable[[Function], int] | None = None) -> None:
        self._model = model
        self._formula_cycles = formula_cycles
        self._of_calls: dict[tuple[Function, Numbers], int] = {}
        self._of_operations: dict[Op, int] = {}

    def cycles(self, function: Function, arguments: Numbers = ()) -> int:
        """`arguments` has the number of each plain word that is known, and None for the others."""
        if function.is_formula or all(number is None for number in arguments):
            arguments = ()
        key = function, arguments
        if key not in self._of_calls and self._formula_cycles and function.is_formula:
            self._of_calls[key] = self._model.built_in(function) or self._formula_cycles(function)
        elif key not in self._of_calls:
            known: Known = {}
            _learn(known, function.body.parameters[: len(arguments)], arguments)
            self._of_calls[key] = self._model.built_in(function) or self._block(function.body, known, 1)
        return self._of_calls[key]

    def _block(self, block: Block, known: Known, repeats: int) -> int:
        total = 0
        for op in block.ops:
            if op not in self._of_operations:
                self._of_operations[op] = self._model.cycles(op)
            total += self._of_operations[op]
            if isinstance(op, ir.Call):
                total += self.cycles(op.callee, _numbers(known, op.arguments))
            elif isinstance(op, ir.Loop):
                total += self._loop(op, known, repeats)
            elif op.blocks:
                total += self._choice(op, known, repeats)
            elif op.results and op.results[0].domain.plain and not op.has_effects:
                _compute(op, known)
        return total

    def _choice(self, op: Op, known: Known, repeats: int) -> int:
        """Either side of an unknown `if` is as likely as the other, and a stream is taken to have one element."""
        blocks = op.blocks
        if isinstance(op, ir.If):
            (condition,) = _numbers(known, op.arguments)
            if condition is not None:
                blocks = (op.blocks[0 if condition else 1],)
        return sum(self._block(block, known, repeats) for block in blocks) // len(blocks)

    def _loop(self, loop: ir.Loop, known: Known, repeats: int) -> int:
        body = loop.body
        (count,) = _numbers(known, (loop.count,))
        if count is None or count * repeats > MAX_FOLLOWED_ROUNDS or not _can_be_steered(body):
            _learn(known, body.parameters, (None,) * len(body.parameters))
            rounds = loop.likely_rounds if count is None else count
            return rounds * self._block(body, known, repeats)
        total, carried = 0, _numbers(known, loop.initial)
        for number in range(count):
            _learn(known, body.parameters, (number, *carried))
            total += self._block(body, known, repeats * count)
            carried = _numbers(known, body.yields)
        return total


def _can_be_steered(block: Block) -> bool:
    return any(op.blocks or not all(callee.is_formula for callee in op.callees) for op in block.ops)


def _numbers(known: Known, words: Words) -> Numbers:
    return tuple(known.get(word, word.constant) if word.domain.plain else None for word in words)


def _learn(known: Known, words: Words, numbers: Numbers) -> None:
    """What an earlier round knew of these words is forgotten."""
    for word, number in zip(words, numbers, strict=True):
        if number is None:
            known.pop(word, None)
        else:
            known[word] = number


def _compute(op: Op, known: Known) -> None:
    arguments = [number for number in _numbers(known, op.arguments) if number is not None]
    results: Numbers = (None,) * len(op.results)
    if len(arguments) == len(op.arguments):
        # An index may be outside its array where the result is not used.
        with suppress(CompileError):
            results = tuple(Interpreter().operation(op, arguments, {}))
    _learn(known, op.results, results)
