"""Modular arithmetic in x86-64 assembly, which keeps carries in the flags and limbs in registers as LLVM does not."""

from collections.abc import Sequence

from llvmlite import ir

from .jit import Processor
from .scalar import LIMB_BITS, ScalarWords
from .words import I64, POINTER, Builder, Value

# A product takes eight registers more than a word has limbs, and there are fourteen.
MOST_LIMBS = 6


def scalar_words(bits: int, processor: Processor) -> ScalarWords:
    """The fastest words for one machine at a time."""
    fits = processor.has("64bit", "adx", "bmi2") and bits // LIMB_BITS <= MOST_LIMBS
    return X86Words(bits) if fits else ScalarWords(bits)


class X86Words(ScalarWords):
    """In the text, `$n` is the nth register of an `asm` expression: first its outputs, then its inputs."""

    def add(self, builder: Builder, total: Value, a: Value, b: Value, modulus: Value) -> None:
        limbs, (spare,), (left, right, m) = self._registers(self._limbs, 1, 3)
        lines = [
            *self._each("movq", "movq", left, limbs),
            *self._each("addq", "adcq", right, limbs),
            f"sbbq {spare}, {spare}",
            *self._each("subq", "sbbq", m, limbs),
            f"sbbq $$0, {spare}",
            *self._restore(limbs, spare, m),
        ]
        self.store(builder, self._assemble(builder, lines, self._limbs + 1, limbs, a, b, modulus), total)

    def subtract(self, builder: Builder, difference: Value, a: Value, b: Value, modulus: Value) -> None:
        limbs, (spare,), (left, right, m) = self._registers(self._limbs, 1, 3)
        lines = [
            *self._each("movq", "movq", left, limbs),
            *self._each("subq", "sbbq", right, limbs),
            *self._restore(limbs, spare, m),
        ]
        self.store(builder, self._assemble(builder, lines, self._limbs + 1, limbs, a, b, modulus), difference)

    def _restore(self, limbs: list[str], spare: str, m: str) -> list[str]:
        """Add m after a borrow, and else the word 0 that lies beyond it: fewer instructions than choosing each limb."""
        zero = 2 * self.size
        choice = [f"sbbq {spare}, {spare}", f"andq $$-{zero}, {spare}", f"leaq {zero}({m},{spare}), {spare}"]
        return choice + self._each("addq", "adcq", spare, limbs)

    def _product(self, builder: Builder, a: Value, b: Value, modulus: Value) -> Value:
        """The low and the high halves of a row are added in two carry chains at once, with `adox` and `adcx`."""
        total, (low, high), (left, right, m) = self._registers(self._limbs + 2, 2, 3)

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
        return self._assemble(builder, lines, self._limbs + 4, total[:-1], a, b, modulus, clobbers=["~{rdx}"])

    def _registers(self, *counts: int) -> list[list[str]]:
        names = (f"${number}" for number in range(sum(counts)))
        return [[next(names) for _ in range(count)] for count in counts]

    def _each(self, first: str, then: str, pointer: str, limbs: Sequence[str]) -> list[str]:
        """An instruction for each limb of the word at a pointer."""
        return [f"{then if number else first} {8 * number}({pointer}), {limb}" for number, limb in enumerate(limbs)]

    def _assemble(
        self,
        builder: Builder,
        lines: list[str],
        outputs: int,
        limbs: list[str],
        *pointers: Value,
        clobbers: Sequence[str] = (),
    ) -> Value:
        """The number that the lines leave in `limbs`."""
        types = ir.FunctionType(ir.LiteralStructType([I64] * outputs), [POINTER] * len(pointers))
        constraints = ",".join([*["=&r"] * outputs, *["r"] * len(pointers), *clobbers, "~{flags}", "~{memory}"])
        registers = builder.asm(types, "\n".join(lines), constraints, pointers, side_effect=False)
        number = ir.IntType(LIMB_BITS * len(limbs))(0)
        for position, name in enumerate(limbs):
            limb = builder.zext(builder.extract_value(registers, int(name[1:])), number.type)
            number = builder.or_(number, builder.shl(limb, number.type(LIMB_BITS * position)))
        return number
