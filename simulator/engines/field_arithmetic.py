"""What the units of a parallel machine make of numbers."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from pairc.isa import ParallelMachine, micro, number

# Every function takes two numbers, so that all are called alike. One of a single operand is given it twice.
Binary = Callable[[int, int], int]


class NumberedFormula(NamedTuple):
    """A formula over a list of values, to which each step appends one. The list starts with the operands, and then 0.

    A step is a function and the positions of its two values, and `outputs` are positions too.
    """

    steps: list[tuple[Binary, int, int]]
    outputs: list[int]


class FieldArithmetic:
    def __init__(self, machine: ParallelMachine) -> None:
        self.machine = machine
        self._formulas: dict[int, NumberedFormula] = {}

    def _function_of(self, step: micro.Compute, modulus: int) -> Binary:
        field, n, bits = self.machine.arithmetic[modulus], number(step.n), number(step.bits)
        word_bits = self.machine.word_bits
        mask = (1 << min(bits, word_bits)) - 1
        match step.function:
            case micro.Function.ADD:
                return field.add
            case micro.Function.SUBTRACT:
                return field.subtract
            case micro.Function.MULTIPLY:
                return field.multiply
            case micro.Function.MULTIPLE:
                return lambda a, _: field.multiply(a, n)
            case micro.Function.FROBENIUS:
                return lambda a, _: field.frobenius(a, n)
            case micro.Function.MOVE if self.machine.word_operations:
                return lambda a, _: a
            case micro.Function.MOVE:
                # Where all words are elements, a move passes through the adder, which reduces it.
                return lambda a, _: field.add(0, a)
            case micro.Function.EQUAL:
                return lambda a, b: int(a == b)
            case micro.Function.LESS:
                return lambda a, b: int(a < b)
            case micro.Function.LITERAL:
                return lambda _, __: n % (1 << word_bits)
            case micro.Function.SHIFT_LEFT:
                return lambda a, _: (a << n) % (1 << word_bits)
            case micro.Function.BITS:
                return lambda a, _: a >> n & mask
            case micro.Function.DIGIT:
                return lambda a, index: a >> min(index * bits, word_bits) & mask
        raise AssertionError(f"no unit of a parallel machine computes {step.function.value}")

    def formula(self, operation: micro.Start) -> NumberedFormula:
        # To hash a formula would take longer than to compute it. The machine keeps it alive, so its `id` is its own.
        key = id(operation.formula)
        if key not in self._formulas:
            self._formulas[key] = self._numbered(operation)
        return self._formulas[key]

    def _numbered(self, operation: micro.Start) -> NumberedFormula:
        count = len(operation.operands)
        positions: dict[micro.Place, int] = {micro.Temporary(each): each for each in range(count)}
        positions[micro.Register.ZERO] = count
        steps: list[tuple[Binary, int, int]] = []
        for step in operation.formula:
            taken = [positions[place] for place in step.reads or (micro.Register.ZERO,)]
            if step.function is micro.Function.SELECT:
                # As logic does it: each operand passes a gate, and the two are joined.
                a, b, flag = taken
                gated = count + len(steps) + 1
                steps += [(operator.mul, a, flag), (_unless, b, flag), (operator.or_, gated, gated + 1)]
            else:
                steps.append((self._function_of(step, operation.modulus), taken[0], taken[-1]))
            positions[step.target] = count + len(steps)
        return NumberedFormula(steps, [positions[output] for output in operation.outputs])


def _unless(word: int, flag: int) -> int:
    return 0 if flag else word
