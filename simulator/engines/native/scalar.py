"""Words as LLVM's wide integers: one machine at a time."""

import struct
from collections.abc import Sequence

from llvmlite import ir

from .words import BIT, I64, Builder, Representation, copy_limbs, displaced, either, intrinsic, leave_if, subroutine

LIMB_BITS = 64


class ScalarWords(Representation):
    lanes = 1
    alignment = 8
    condition_type = BIT

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.size = bits // 8
        self.type = ir.IntType(bits)
        self._limbs = bits // LIMB_BITS
        self._with_carry = ir.IntType(bits + LIMB_BITS)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.bits})"

    def pack(self, lanes: Sequence[Sequence[int]]) -> bytes:
        return b"".join([word.to_bytes(self.size, "little") for word in lanes[0]])

    def unpack(self, memory: bytes) -> list[list[int]]:
        words = struct.unpack(f"{self.size}s" * (len(memory) // self.size), memory)
        return [[int.from_bytes(word, "little") for word in words]]

    def copy(self, builder: Builder, target: ir.Value, source: ir.Value, words: int = 1) -> None:
        copy_limbs(builder, target, source, words * self.size)

    def choose(self, builder: Builder, target: ir.Value, condition: ir.Value, a: ir.Value, b: ir.Value) -> None:
        self.copy(builder, target, self.select(builder, condition, a, b))

    def bit(self, builder: Builder, pointer: ir.Value, position: ir.Value) -> ir.Value:
        is_within = builder.icmp_unsigned("<", position, I64(self.bits))
        number = builder.select(is_within, builder.udiv(position, I64(LIMB_BITS)), I64(0))
        limb = builder.load(builder.gep(pointer, [number], source_etype=I64), typ=I64)
        return builder.and_(is_within, builder.trunc(builder.lshr(limb, builder.urem(position, I64(LIMB_BITS))), BIT))

    def add(self, builder: Builder, total: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        """The highest limb nearly always shows whether the sum is below m."""
        value, carry = self._sum_and_carry(builder, a, b)
        seldom, after = builder.append_basic_block(), builder.append_basic_block()
        leave_if(builder, carry, seldom)
        top, top_of_m = self._top(builder, value), self._top_at(builder, modulus)
        leave_if(builder, builder.icmp_unsigned("==", top, top_of_m), seldom)
        self._store_reduced(builder, total, value, builder.icmp_unsigned("<", top, top_of_m), modulus)
        builder.branch(after)
        builder.position_at_end(seldom)
        subroutine(builder, "add.in_full", self._add_in_full, total, a, b, modulus)
        builder.branch(after)
        builder.position_at_end(after)

    def subtract(self, builder: Builder, difference: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        signed = builder.sub(self._wide(builder, a), self._wide(builder, b))
        borrow = builder.icmp_signed("<", signed, self._with_carry(0))
        correction = self.load(builder, self.select(builder, borrow, modulus, self.zero(builder, modulus)))
        self.store(builder, builder.add(builder.trunc(signed, self.type), correction), difference)

    def select(self, builder: Builder, condition: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
        chosen = builder.select(condition, a, b)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    def equal(self, builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value:
        return builder.icmp_unsigned("==", a, b)

    def less(self, builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value:
        return builder.icmp_unsigned("<", a, b)

    def odd(self, builder: Builder, a: ir.Value) -> ir.Value:
        return builder.trunc(a, BIT)

    def shift_left(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        return self._unless_past_end(builder, count, builder.shl(a, builder.zext(count, self.type)))

    def shift_right(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        """LLVM shifts by way of the stack, unless it can see that the count is less than a limb."""
        short_count = builder.urem(count, I64(LIMB_BITS))
        with builder.if_else(builder.icmp_unsigned("==", count, short_count)) as (short, long):
            with short:
                near = builder.lshr(a, builder.zext(short_count, self.type)), builder.block
            with long:
                far = (
                    self._unless_past_end(builder, count, builder.lshr(a, builder.zext(count, self.type))),
                    builder.block,
                )
        return either(builder, near, far)

    def low(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        return builder.and_(a, builder.not_(self.shift_left(builder, self.type(-1), count)))

    def from_number(self, builder: Builder, number: ir.Value) -> ir.Value:
        return builder.zext(number, self.type)

    def to_number(self, builder: Builder, a: ir.Value, bits: int) -> tuple[ir.Value, ir.Value]:
        return builder.and_(builder.trunc(a, I64), I64((1 << bits) - 1)), BIT(1)

    def _multiply(self, builder: Builder, product: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        self._reduce(builder, product, self._product(builder, a, b, modulus), modulus)

    def _product(self, builder: Builder, a: ir.Value, b: ir.Value, modulus: ir.Value) -> ir.Value:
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

    def _add_in_full(self, builder: Builder, total: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        self._reduce(builder, total, builder.add(self._wide(builder, a), self._wide(builder, b)), modulus)

    def _reduce(self, builder: Builder, result: ir.Value, value: ir.Value, modulus: ir.Value) -> None:
        """Store a value with a carry limb, less m unless it is below m."""
        is_below = builder.icmp_unsigned("<", value, self._wide(builder, modulus))
        self._store_reduced(builder, result, builder.trunc(value, self.type), is_below, modulus)

    def _store_reduced(
        self, builder: Builder, result: ir.Value, value: ir.Value, is_below: ir.Value, modulus: ir.Value
    ) -> None:
        correction = self.load(builder, self.select(builder, is_below, self.zero(builder, modulus), modulus))
        self.store(builder, builder.sub(value, correction), result)

    def _sum_and_carry(self, builder: Builder, a: ir.Value, b: ir.Value) -> tuple[ir.Value, ir.Value]:
        both = ir.LiteralStructType([self.type, BIT])
        operands = self.load(builder, a), self.load(builder, b)
        result = intrinsic(builder, f"llvm.uadd.with.overflow.{self.type}", both, *operands)
        return builder.extract_value(result, 0), builder.extract_value(result, 1)

    def _top(self, builder: Builder, value: ir.Value) -> ir.Value:
        return builder.trunc(builder.lshr(value, value.type(self.bits - LIMB_BITS)), I64)

    def _top_at(self, builder: Builder, pointer: ir.Value) -> ir.Value:
        return builder.load(displaced(builder, pointer, self.size - 8), typ=I64)

    def _wide(self, builder: Builder, pointer: ir.Value) -> ir.Value:
        return builder.zext(self.load(builder, pointer), self._with_carry)

    def _unless_past_end(self, builder: Builder, count: ir.Value, shifted: ir.Value) -> ir.Value:
        return builder.select(builder.icmp_unsigned("<", count, I64(self.bits)), shifted, self.type(0))
