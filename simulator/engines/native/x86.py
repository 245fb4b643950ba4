"""The Montgomery product in x86-64 assembly, with two carry chains at once, which LLVM never makes of IR."""

from llvmlite import ir

from .jit import Processor
from .scalar import LIMB_BITS, ScalarWords
from .words import I64, POINTER, Builder, subroutine

# The product takes seven registers more than a word has limbs, and fourteen are to be had.
MOST_LIMBS = 7


def scalar_words(bits: int, processor: Processor) -> ScalarWords:
    """The fastest words for one machine at a time."""
    fits = processor.has("64bit", "adx", "bmi2") and bits // LIMB_BITS <= MOST_LIMBS
    return X86Words(bits) if fits else ScalarWords(bits)


class X86Words(ScalarWords):
    def _multiply(self, builder: Builder, product: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        """The running total stays below a + m. So unless one of them has its highest bit, no carry is lost."""
        top = builder.or_(self._top_at(builder, a), self._top_at(builder, modulus))
        with builder.if_else(builder.icmp_signed(">=", top, I64(0)), likely=True) as (usually, seldom):
            with usually:
                value = self._short_product(builder, a, b, modulus)
                self.store(builder, builder.trunc(value, self.type), product)
                # Unlike a sum, a product is seldom as large as m, so a branch is foreseen well.
                is_near = builder.icmp_unsigned(">=", self._top(builder, value), self._top_at(builder, modulus))
                with builder.if_then(is_near, likely=False):
                    self._reduce(builder, product, value, modulus)
            with seldom:
                subroutine(builder, "multiply.in_full", super()._multiply, product, a, b, modulus)

    def _short_product(self, builder: Builder, a: ir.Value, b: ir.Value, modulus: ir.Value) -> ir.Value:
        outputs = self._limbs + 3
        # `$n` is the nth register of the expression: first its outputs, then its inputs.
        *total, low, high, left, right, m = (f"${number}" for number in range(outputs + 3))

        def accumulate(factor: str) -> list[str]:
            """Add rdx times a word, all but the last carry of the low halves."""
            lines = []
            for limb in range(self._limbs):
                lines += [f"mulxq {8 * limb}({factor}), {low}, {high}"]
                lines += [f"adoxq {low}, {total[limb]}", f"adcxq {high}, {total[limb + 1]}"]
            return lines

        def first_row() -> list[str]:
            """The total starts as rdx times a, for which one carry chain is enough."""
            lines = [f"xorq {low}, {low}", f"mulxq ({left}), {total[0]}, {total[1]}"]
            for limb in range(1, self._limbs):
                lines += [f"mulxq {8 * limb}({left}), {low}, {total[limb + 1]}", f"adcq {low}, {total[limb]}"]
            return [*lines, f"adcq $$0, {total[-1]}"]

        def later_row() -> list[str]:
            return [f"xorq {low}, {low}", *accumulate(left), f"movq $$0, {low}", f"adoxq {low}, {total[-1]}"]

        lines = []
        for limb in range(self._limbs):
            lines += [f"movq {8 * limb}({right}), %rdx", *(later_row() if limb else first_row())]
            lines += [f"movq {total[0]}, %rdx", f"imulq {self.size}({m}), %rdx", f"xorq {low}, {low}", *accumulate(m)]
            # The lowest limb is now zero, so renaming it the highest divides by 2^64.
            lines += [f"adoxq {total[0]}, {total[-1]}"]
            total[:] = [*total[1:], total[0]]
        types = ir.FunctionType(ir.LiteralStructType([I64] * outputs), [POINTER] * 3)
        constraints = ",".join([*["=&r"] * outputs, *["r"] * 3, "~{rdx}", "~{flags}", "~{memory}"])
        registers = builder.asm(types, "\n".join(lines), constraints, [a, b, modulus], side_effect=False)
        number = self._with_carry(0)
        for position, name in enumerate(total[:-1]):
            limb = builder.zext(builder.extract_value(registers, int(name[1:])), number.type)
            number = builder.or_(number, builder.shl(limb, number.type(LIMB_BITS * position)))
        return number
