"""Words as LLVM's wide integers: one machine at a time."""

from collections.abc import Sequence

from llvmlite import ir

from .jit import Processor
from .words import BIT, I64, POINTER, Builder, Value, Words, displaced

LIMB_BITS = 64
# The product in assembly keeps the limbs and two carries in registers, beside three pointers and three temporaries.
MOST_LIMBS_IN_REGISTERS = 6


class ScalarWords(Words):
    lanes = 1
    alignment = 8
    condition_type = BIT

    def __init__(self, bits: int, processor: Processor) -> None:
        self.bits = bits
        self.size = bits // 8
        self.type = ir.IntType(bits)
        self._limbs = bits // LIMB_BITS
        self._with_carry = ir.IntType(bits + LIMB_BITS)
        self._has_two_carries = processor.has("64bit", "adx", "bmi2") and self._limbs <= MOST_LIMBS_IN_REGISTERS

    def __repr__(self) -> str:
        return f"ScalarWords({self.bits}, two_carries={self._has_two_carries})"

    def pack(self, lanes: Sequence[Sequence[int]]) -> bytes:
        return b"".join([word.to_bytes(self.size, "little") for word in lanes[0]])

    def unpack(self, memory: bytes) -> list[list[int]]:
        return [[int.from_bytes(memory[at : at + self.size], "little") for at in range(0, len(memory), self.size)]]

    def add(self, builder: Builder, a: Value, b: Value, modulus: Value) -> Value:
        return self._reduced(builder, builder.add(self._widened(builder, a), self._widened(builder, b)), modulus)

    def subtract(self, builder: Builder, a: Value, b: Value, modulus: Value) -> Value:
        difference = builder.sub(self._widened(builder, a), self._widened(builder, b))
        borrow = builder.trunc(builder.lshr(difference, self._with_carry(self.bits)), I64)
        mask = self._joined(builder, [borrow] * self._limbs)
        return builder.add(builder.trunc(difference, self.type), builder.and_(mask, self.load(builder, modulus)))

    def select(self, builder: Builder, condition: Value, a: Value, b: Value) -> Value:
        chosen = builder.select(condition, a, b)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    def equal(self, builder: Builder, a: Value, b: Value) -> Value:
        return builder.icmp_unsigned("==", a, b)

    def less(self, builder: Builder, a: Value, b: Value) -> Value:
        return builder.icmp_unsigned("<", a, b)

    def odd(self, builder: Builder, a: Value) -> Value:
        return builder.trunc(a, BIT)

    def shift_left(self, builder: Builder, a: Value, count: Value) -> Value:
        return self._unless_past_end(builder, count, builder.shl(a, builder.zext(count, self.type)))

    def shift_right(self, builder: Builder, a: Value, count: Value) -> Value:
        return self._unless_past_end(builder, count, builder.lshr(a, builder.zext(count, self.type)))

    def low(self, builder: Builder, a: Value, count: Value) -> Value:
        return builder.and_(a, builder.not_(self.shift_left(builder, self.type(-1), count)))

    def from_number(self, builder: Builder, number: Value) -> Value:
        return builder.zext(number, self.type)

    def to_number(self, builder: Builder, a: Value, bits: int) -> tuple[Value, Value]:
        return builder.and_(builder.trunc(a, I64), I64((1 << bits) - 1)), BIT(1)

    def _multiply(self, builder: Builder, product: Value, a: Value, b: Value, modulus: Value) -> None:
        unreduced = self._product_in_assembly if self._has_two_carries else self._product
        self.store(builder, self._reduced(builder, unreduced(builder, a, b, modulus), modulus), product)

    def _product(self, builder: Builder, a: Value, b: Value, modulus: Value) -> Value:
        """(a·b + u·m) / 2^bits, a limb of b and of u at a time (CIOS: Koç, Acar and Kaliski, 1996)."""
        wide = ir.IntType(self.bits + 2 * LIMB_BITS)
        left, m = (builder.zext(self.load(builder, pointer), wide) for pointer in (a, modulus))
        inverse = builder.load(displaced(builder, modulus, self.size), typ=I64)
        total = wide(0)
        for limb in range(self._limbs):
            right = builder.load(displaced(builder, b, 8 * limb), typ=I64)
            total = builder.add(total, builder.mul(left, builder.zext(right, wide)))
            u = builder.mul(builder.trunc(total, I64), inverse)
            total = builder.lshr(builder.add(total, builder.mul(m, builder.zext(u, wide))), wide(LIMB_BITS))
        return builder.trunc(total, self._with_carry)

    def _product_in_assembly(self, builder: Builder, a: Value, b: Value, modulus: Value) -> Value:
        """As `_product`, with the low and the high halves added in two carry chains at once, which LLVM never does."""
        count = self._limbs + 2
        total = [f"${number}" for number in range(count)]
        low, high, left, right, m = (f"${count + number}" for number in range(5))

        def accumulate(factor: str) -> list[str]:
            lines = [f"xorq {low}, {low}"]
            for limb in range(self._limbs):
                lines += [f"mulxq {8 * limb}({factor}), {low}, {high}"]
                lines += [f"adoxq {low}, {total[limb]}", f"adcxq {high}, {total[limb + 1]}"]
            carries = [f"adoxq {low}, {total[-2]}", f"adcxq {low}, {total[-1]}", f"adoxq {low}, {total[-1]}"]
            return [*lines, f"movq $$0, {low}", *carries]

        lines = [f"xorq {register}, {register}" for register in total]
        for limb in range(self._limbs):
            lines += [f"movq {8 * limb}({right}), %rdx", *accumulate(left)]
            lines += [f"movq {total[0]}, %rdx", f"imulq {self.size}({m}), %rdx", *accumulate(m)]
            # The lowest limb is now zero, so renaming it the highest divides by 2^64.
            total = [*total[1:], total[0]]
        signature = ir.FunctionType(ir.LiteralStructType([I64] * (count + 2)), [POINTER] * 3)
        constraints = ",".join([*["=&r"] * (count + 2), "r", "r", "r", "~{rdx}", "~{flags}", "~{memory}"])
        registers = builder.asm(signature, "\n".join(lines), constraints, [a, b, modulus], side_effect=False)
        return self._joined(builder, [builder.extract_value(registers, int(name[1:])) for name in total[:-1]])

    def _reduced(self, builder: Builder, value: Value, modulus: Value) -> Value:
        """A value with a carry limb, less m unless it is below m."""
        difference = builder.sub(value, self._widened(builder, self.load(builder, modulus)))
        below = builder.icmp_signed("<", difference, self._with_carry(0))
        return self.select(builder, below, builder.trunc(value, self.type), builder.trunc(difference, self.type))

    def _widened(self, builder: Builder, word: Value) -> Value:
        return builder.zext(word, self._with_carry)

    def _joined(self, builder: Builder, limbs: Sequence[Value]) -> Value:
        type_ = ir.IntType(LIMB_BITS * len(limbs))
        whole = type_(0)
        for position, limb in enumerate(limbs):
            whole = builder.or_(whole, builder.shl(builder.zext(limb, type_), type_(LIMB_BITS * position)))
        return whole

    def _unless_past_end(self, builder: Builder, count: Value, shifted: Value) -> Value:
        return builder.select(builder.icmp_unsigned("<", count, I64(self.bits)), shifted, self.type(0))
