"""Words as vectors of 52-bit limbs: eight machines at a time, for the multiply-add of AVX-512 IFMA."""

from array import array
from collections.abc import Sequence
from functools import reduce
from operator import lshift
from typing import Literal

from llvmlite import ir

from .jit import Processor
from .words import BIT, I32, I64, Builder, Representation, displaced, intrinsic, spread, temporary

LANES = 8
LIMB_BITS = 52
LIMB_MASK = (1 << LIMB_BITS) - 1
VECTOR = ir.VectorType(I64, LANES)
VECTOR_BYTES = 8 * LANES


def has_ifma(processor: Processor) -> bool:
    return processor.has("avx512f", "avx512ifma")


def _each(number: int) -> ir.Value:
    return VECTOR([I64(number)] * LANES)


class LaneWords(Representation):
    """A word is an array of limbs, lowest first, each a vector with one element a lane, and each below 2^52.

    Without IFMA the multiply-add is spelt out in plain vector operations: slower than `ScalarWords`, but testable.
    """

    lanes = LANES
    alignment = VECTOR_BYTES
    condition_type = ir.VectorType(BIT, LANES)

    def __init__(self, bits: int, processor: Processor) -> None:
        self.bits = bits
        # The highest limb always has room for a carry out of the word.
        self._positions = range(0, bits + 1, LIMB_BITS)
        self._count = len(self._positions)
        self._masks = [(1 << min(bits - position, LIMB_BITS)) - 1 for position in self._positions]
        self._has_ifma = has_ifma(processor)
        self.size = self._count * VECTOR_BYTES
        self.type = ir.ArrayType(VECTOR, self._count)

    def __repr__(self) -> str:
        return f"LaneWords({self.bits}, ifma={self._has_ifma})"

    def pack(self, lanes: Sequence[Sequence[int]]) -> bytes:
        limbs = array("Q", bytes(len(lanes[0]) * self.size))
        split = [array("Q", [word >> at & LIMB_MASK for word in words for at in self._positions]) for words in lanes]
        for lane in range(LANES):
            limbs[lane::LANES] = split[lane % len(split)]
        return limbs.tobytes()

    def unpack(self, memory: bytes) -> list[list[int]]:
        limbs, stride = array("Q", memory), self._count * LANES
        lanes = []
        for lane in range(LANES):
            words = []
            for first in range(lane, len(limbs), stride):
                own_limbs = limbs[first : first + stride : LANES]
                words.append(sum(map(lshift, own_limbs, self._positions)))
            lanes.append(words)
        return lanes

    def add(self, builder: Builder, total: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        limbs = list(map(builder.add, self._limbs_at(builder, a), self._limbs_at(builder, b)))
        self.store(builder, self._reduced(builder, limbs, modulus), total)

    def subtract(self, builder: Builder, difference: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        limbs = list(map(builder.sub, self._limbs_at(builder, a), self._limbs_at(builder, b)))
        raised = list(map(builder.add, limbs, self._limbs_at(builder, modulus)))
        self.store(builder, self._unless_negative(builder, limbs, raised), difference)

    def select(self, builder: Builder, condition: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
        pairs = zip(self._limbs(builder, a), self._limbs(builder, b), strict=True)
        return self._word(builder, [builder.select(condition, left, right) for left, right in pairs])

    def equal(self, builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value:
        differences = map(builder.xor, self._limbs(builder, a), self._limbs(builder, b))
        return builder.icmp_unsigned("==", reduce(builder.or_, differences), _each(0))

    def less(self, builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value:
        difference = list(map(builder.sub, self._limbs(builder, a), self._limbs(builder, b)))
        return builder.icmp_signed("<", self._carried(builder, difference)[-1], _each(0))

    def odd(self, builder: Builder, a: ir.Value) -> ir.Value:
        return builder.trunc(builder.extract_value(a, 0), self.condition_type)

    def shift_left(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        return self._window(builder, a, builder.sub(I64(self._count * LIMB_BITS), self._at_most_all(builder, count)))

    def shift_right(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        return self._window(builder, a, builder.add(I64(self._count * LIMB_BITS), self._at_most_all(builder, count)))

    def low(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        high = self.shift_left(builder, self.shift_right(builder, a, count), count)
        return self._word(builder, list(map(builder.xor, self._limbs(builder, a), self._limbs(builder, high))))

    def from_number(self, builder: Builder, number: ir.Value) -> ir.Value:
        each = spread(builder, number, VECTOR)
        return self._cut(builder, [each, builder.lshr(each, _each(LIMB_BITS)), *[_each(0)] * (self._count - 2)])

    def to_number(self, builder: Builder, a: ir.Value, bits: int) -> tuple[ir.Value, ir.Value]:
        numbers = builder.and_(builder.extract_value(a, 0), _each((1 << bits) - 1))
        first = builder.extract_element(numbers, I32(0))
        others = builder.bitcast(
            builder.icmp_unsigned("!=", numbers, spread(builder, first, VECTOR)), ir.IntType(LANES)
        )
        return first, builder.icmp_unsigned("==", others, others.type(0))

    def _multiply(self, builder: Builder, product: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        """Whole limbs divide by more than 2^bits, so b is first shifted up by the excess.

        That scales u alike, and so leaves even an unreduced result as the machine has it. Each sum has twelve spare
        bits, which is enough to put off all carries but the one out of the lowest limb.
        """
        left, right, m = (self._limbs_at(builder, pointer) for pointer in (a, b, modulus))
        inverse = builder.extract_value(self.load(builder, modulus, 1), 0)
        excess = self._count * LIMB_BITS - self.bits
        total = [_each(0)] * (self._count + 1)

        def accumulate(limbs: list[ir.Value], factor: ir.Value) -> None:
            for number, limb in enumerate(limbs):
                total[number] = self._multiply_add(builder, "l", total[number], limb, factor)
            for number, limb in enumerate(limbs, 1):
                total[number] = self._multiply_add(builder, "h", total[number], limb, factor)

        for below, limb in zip([_each(0), *right], right, strict=False):
            shifted = builder.or_(builder.shl(limb, _each(excess)), builder.lshr(below, _each(LIMB_BITS - excess)))
            accumulate(left, shifted)
            accumulate(m, self._multiply_add(builder, "l", _each(0), total[0], inverse))
            total[:] = [builder.add(total[1], builder.lshr(total[0], _each(LIMB_BITS))), *total[2:], _each(0)]
        self.store(builder, self._reduced(builder, total[:-1], modulus), product)

    def _multiply_add(
        self, builder: Builder, half: Literal["l", "h"], total: ir.Value, a: ir.Value, b: ir.Value
    ) -> ir.Value:
        """The total plus the low or the high 52 bits of the product of the low 52 bits of a and b."""
        if self._has_ifma:
            return intrinsic(builder, f"llvm.x86.avx512.vpmadd52{half}.uq.512", VECTOR, total, a, b)
        if half == "l":
            return builder.add(total, builder.and_(builder.mul(a, b), _each(LIMB_MASK)))
        bits, mask = _each(LIMB_BITS // 2), _each((1 << LIMB_BITS // 2) - 1)
        (a0, a1), (b0, b1) = ((builder.and_(x, mask), builder.and_(builder.lshr(x, bits), mask)) for x in (a, b))
        middle = reduce(
            builder.add, [builder.mul(a0, b1), builder.mul(a1, b0), builder.lshr(builder.mul(a0, b0), bits)]
        )
        return builder.add(total, builder.add(builder.mul(a1, b1), builder.lshr(middle, bits)))

    def _reduced(self, builder: Builder, limbs: list[ir.Value], modulus: ir.Value) -> ir.Value:
        lowered = list(map(builder.sub, limbs, self._limbs_at(builder, modulus)))
        return self._unless_negative(builder, lowered, limbs)

    def _unless_negative(self, builder: Builder, limbs: list[ir.Value], otherwise: list[ir.Value]) -> ir.Value:
        """The word for the first of two numbers whose limbs still hold carries; or, if it is negative, the second."""
        limbs, otherwise = self._carried(builder, limbs), self._carried(builder, otherwise)
        negative = builder.icmp_signed("<", limbs[-1], _each(0))
        return self._cut(builder, [builder.select(negative, *pair) for pair in zip(otherwise, limbs, strict=True)])

    def _carried(self, builder: Builder, limbs: list[ir.Value]) -> list[ir.Value]:
        """Each signed limb with the carry from those below added in. Its own carry is left for `_cut` to drop."""
        carried = limbs[:1]
        for limb in limbs[1:]:
            carried.append(builder.add(limb, builder.ashr(carried[-1], _each(LIMB_BITS))))
        return carried

    def _window(self, builder: Builder, a: ir.Value, first_bit: ir.Value) -> ir.Value:
        """A word's worth of bits from a number that has as many limbs of zeros below a as a has, and zeros above."""
        padded = temporary(builder, ir.ArrayType(self.type, 3))
        for number, word in enumerate((self.type(None), a, self.type(None))):
            self.store(builder, word, padded, number)
        start = displaced(builder, padded, builder.mul(builder.udiv(first_bit, I64(LIMB_BITS)), I64(VECTOR_BYTES)))
        lows, highs = (self._limbs_at(builder, displaced(builder, start, at)) for at in (0, VECTOR_BYTES))
        down = spread(builder, builder.urem(first_bit, I64(LIMB_BITS)), VECTOR)
        up = builder.sub(_each(LIMB_BITS), down)
        pairs = zip(lows, highs, strict=True)
        return self._cut(builder, [builder.or_(builder.lshr(low, down), builder.shl(high, up)) for low, high in pairs])

    def _at_most_all(self, builder: Builder, count: ir.Value) -> ir.Value:
        return intrinsic(builder, "llvm.umin.i64", I64, count, I64(self.bits))

    def _limbs(self, builder: Builder, word: ir.Value) -> list[ir.Value]:
        return [builder.extract_value(word, number) for number in range(self._count)]

    def _limbs_at(self, builder: Builder, pointer: ir.Value) -> list[ir.Value]:
        return self._limbs(builder, self.load(builder, pointer))

    def _cut(self, builder: Builder, limbs: list[ir.Value]) -> ir.Value:
        return self._word(builder, list(map(builder.and_, limbs, map(_each, self._masks))))

    def _word(self, builder: Builder, limbs: list[ir.Value]) -> ir.Value:
        word = self.type(None)
        for number, limb in enumerate(limbs):
            word = builder.insert_value(word, limb, number)
        return word
