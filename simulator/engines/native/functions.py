"""LLVM IR for each function of the adder and the multiplier, on values that stay in the shape that is cheapest."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from llvmlite import ir

from pairc.isa import micro

from .layout import Stop
from .skeleton import Skeleton
from .views import View
from .words import I64, Representation

Function = micro.Function


class Shape(Enum):
    STORED = "a pointer to a word"
    WORD = "a word"
    CONDITION = "a bit for each lane"
    NUMBER = "an i64 that all lanes share"


class Shaped(NamedTuple):
    """A value of the machine, as generated code has it."""

    shape: Shape
    code: ir.Value


class Functions:
    """For the word in one slot, which has the numbers that its template only names."""

    def __init__(self, skeleton: Skeleton, words: Representation, slot: View) -> None:
        self._skeleton = skeleton
        self._builder = skeleton.builder
        self._words = words
        self._slot = slot
        # These work from memory to memory, since a word is larger than the processor's registers.
        self.modular = {Function.ADD: words.add, Function.SUBTRACT: words.subtract, Function.MULTIPLY: words.multiply}

    def apply(self, operation: micro.Compute, values: Sequence[Shaped]) -> Shaped:
        """Any function but the `modular` ones and a select."""
        builder, words = self._builder, self._words
        match operation.function:
            case Function.MOVE:
                return values[0]
            case Function.LITERAL:
                return Shaped(Shape.NUMBER, self.parameter(operation.n))
            case Function.SHIFT_LEFT:
                return Shaped(Shape.WORD, words.shift_left(builder, self.word(values[0]), self._bits(operation.n)))
            case Function.BITS if operation.bits == 1 and operation.n != 0 and values[0].shape is Shape.STORED:
                return Shaped(Shape.CONDITION, words.bit(builder, values[0].code, self._bits(operation.n)))
            case Function.BITS:
                word = self.word(values[0])
                if operation.n != 0:
                    word = words.shift_right(builder, word, self._bits(operation.n))
                return self._lowest(word, operation.bits)
            case Function.DIGIT:
                a, index = values
                first = builder.mul(index.code, self._bits(operation.bits))
                return self._lowest(words.shift_right(builder, self.word(a), first), operation.bits)
            case Function.EQUAL:
                return Shaped(Shape.CONDITION, words.equal(builder, *map(self.word, values)))
            case Function.ALSO_EQUAL:
                a, b, flag = values
                same = words.equal(builder, self.word(a), self.word(b))
                return Shaped(Shape.CONDITION, builder.and_(self.condition(flag), same))
            case Function.LESS:
                return Shaped(Shape.CONDITION, words.less(builder, *map(self.word, values)))
            case Function.OFFSET_UP | Function.OFFSET_DOWN:
                assert isinstance(operation.bits, int)
                combine = builder.add if operation.function is Function.OFFSET_UP else builder.sub
                total = combine(self.parameter(operation.n), self.number(values[0], operation.bits))
                return Shaped(Shape.NUMBER, builder.and_(total, I64((1 << operation.bits) - 1)))
        raise AssertionError(f"no unit of a microcoded machine computes {operation.function.value}")

    def parameter(self, number: micro.Number) -> ir.Value:
        return self._slot[number.value] if isinstance(number, micro.Parameter) else I64(number)

    # From one shape to another

    def word(self, value: Shaped) -> ir.Value:
        builder, words = self._builder, self._words
        match value.shape:
            case Shape.STORED:
                return words.load(builder, value.code)
            case Shape.CONDITION:
                return words.select(builder, value.code, words.from_number(builder, I64(1)), words.type(None))
            case Shape.NUMBER:
                return words.from_number(builder, value.code)
        return value.code

    def condition(self, value: Shaped) -> ir.Value:
        if value.shape is Shape.CONDITION:
            return value.code
        return self._words.odd(self._builder, self.word(value))

    def number(self, value: Shaped, bits: int) -> ir.Value:
        """A value that is to steer, of which only so many bits count. The executor stops if the lanes differ there."""
        if value.shape is Shape.NUMBER:
            return value.code
        number, is_shared = self._words.to_number(self._builder, self.word(value), bits)
        self._skeleton.require(is_shared, Stop.DIVERGENCE)
        return number

    def _bits(self, number: micro.Number) -> ir.Value:
        """A count of bits. The slot has n a second time, cut down so that no product with it overflows."""
        return self._slot["bits"] if number is micro.Parameter.N else self.parameter(number)

    def _lowest(self, word: ir.Value, bits: micro.Number) -> Shaped:
        """To mask a word is slow in lanes, so one bit and all bits go without."""
        if bits == 1:
            return Shaped(Shape.CONDITION, self._words.odd(self._builder, word))
        if bits == self._words.bits:
            return Shaped(Shape.WORD, word)
        return Shaped(Shape.WORD, self._words.low(self._builder, word, self._bits(bits)))
