"""Multipliers for prime fields. Each has the product in the last of its `cycles`, and its operands in the first."""

from collections.abc import Sequence
from functools import partial, reduce
from operator import add

from amaranth import Array, Cat, Const, Instance, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import ParallelMachine

from ..adder import ModularAdder
from ..sram import Macros
from .delays import Step, pipeline

DIGIT_BITS = 64


class Multiplier(wiring.Component):
    """`modulus` is the number of one of the machine's."""

    def __init__(self, machine: ParallelMachine, cycles: int) -> None:
        self._machine, self._cycles, self._bits = machine, cycles, machine.stored_bits
        super().__init__(
            {
                "start": In(1),
                **dict.fromkeys(("a", "b"), In(machine.stored_bits)),
                "modulus": In(range(len(machine.moduli))),
                "product": Out(machine.stored_bits),
            }
        )

    def _by_modulus(self, number: Value, constants: Sequence[int]) -> Value:
        bits = max(constants).bit_length()
        return Value.cast(Array(Const(each, bits) for each in constants)[number])


class PipelinedMultiplier(Multiplier):
    """Three long multiplications and a correction. Each takes two steps: products of digits, and then their sum."""

    def elaborate(self, platform: Macros | None) -> Module:
        m = Module()
        self._product_of_digits = partial(_product_of_digits, m, platform)
        steps = self._montgomery() if self._machine.radix > 1 else self._barrett()
        (product,) = pipeline(m, steps, [self.modulus, self.a, self.b], self._cycles)
        m.d.comb += self.product.eq(product)
        return m

    def _montgomery(self) -> list[Step]:
        """(t + (t·N′ mod R)·N)/R for t = a·b (Montgomery, "Modular multiplication without trial division")."""
        bits, moduli = self._bits, self._machine.moduli
        inverses = [pow(-modulus, -1, 1 << bits) for modulus in moduli]
        # The modulus's number is the first value of every step, and t the second.
        return [
            lambda v: [v[0], *self._rows(v[1], v[2], 2 * bits)],
            lambda v: [v[0], _total(v[1:], 2 * bits)],
            lambda v: [*v, *self._rows(v[1][:bits], self._by_modulus(v[0], inverses), bits)],
            lambda v: [*v[:2], _total(v[2:], bits)],
            lambda v: [*v[:2], *self._rows(v[2], self._by_modulus(v[0], moduli), 2 * bits)],
            lambda v: [v[0], _total(v[1:], 2 * bits + 1)[bits:]],
            lambda v: [_corrected(v[1], self._by_modulus(v[0], moduli))[:bits]],
        ]

    def _barrett(self) -> list[Step]:
        """t − ⌊t·μ/4ⁿ⌋·N for μ = ⌊4ⁿ/N⌋, which is below 2N (Barrett, CRYPTO 1986)."""
        bits, moduli = self._bits, self._machine.moduli
        reciprocals = [4**bits // modulus for modulus in moduli]
        whole = 2 * bits + max(reciprocals).bit_length()
        return [
            lambda v: [v[0], *self._rows(v[1], v[2], 2 * bits)],
            lambda v: [v[0], _total(v[1:], 2 * bits)],
            lambda v: [v[0], v[1][: bits + 1], *self._rows(v[1], self._by_modulus(v[0], reciprocals), whole)],
            lambda v: [*v[:2], _total(v[2:], whole)[2 * bits :][: bits + 1]],
            lambda v: [*v[:2], *self._rows(v[2], self._by_modulus(v[0], moduli), bits + 1)],
            lambda v: [v[0], (v[1] - _total(v[2:], bits + 1))[: bits + 1]],
            lambda v: [_corrected(v[1], self._by_modulus(v[0], moduli))[:bits]],
        ]

    def _rows(self, a: Value, b: Value, bits: int) -> list[Value]:
        """Numbers whose sum is a·b in its lowest `bits`. The products of one diagonal lie side by side."""
        diagonals: dict[int, list[Value]] = {}
        for i in range(0, len(a), DIGIT_BITS):
            for j in range(0, min(len(b), bits - i), DIGIT_BITS):
                row = diagonals.setdefault(i - j, [Const(0, i + j)])
                row.append(self._product_of_digits(a[i:][:DIGIT_BITS], b[j:][:DIGIT_BITS]))
        return [Cat(row)[:bits] for row in diagonals.values()]


class SerialMultiplier(Multiplier):
    """A doubling and a sum for each bit of a, from the highest (Blakley, "A computer algorithm for calculating the
    product AB modulo M"). It takes as many bits in a cycle as it must. Only b need be reduced.
    """

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits, width = self._bits, -(-self._bits // self._cycles)
        scanned = Signal(width * self._cycles)
        factor, so_far, number = Signal(bits), Signal(bits), Signal.like(self.modulus)
        a, b = Mux(self.start, self.a, scanned), Mux(self.start, self.b, factor)
        modulus = self._by_modulus(Mux(self.start, self.modulus, number), self._machine.moduli)
        total = Mux(self.start, 0, so_far)
        for step in range(width):
            doubler = m.submodules[f"doubler{step}"] = ModularAdder(bits)
            adder = m.submodules[f"adder{step}"] = ModularAdder(bits)
            m.d.comb += [doubler.reduces.eq(1), doubler.unreduced.eq(total << 1), doubler.modulus.eq(modulus)]
            m.d.comb += [adder.a.eq(doubler.result), adder.b.eq(Mux(a[-1 - step], b, 0)), adder.modulus.eq(modulus)]
            total = adder.result
        m.d.sync += [scanned.eq(a << width), factor.eq(b), so_far.eq(total)]
        with m.If(self.start):
            m.d.sync += number.eq(self.modulus)
        m.d.comb += self.product.eq(total)
        return m


def _product_of_digits(m: Module, platform: Macros | None, a: Value, b: Value) -> Value:
    """In Verilog all are instances of one module, which a tool then synthesises once."""
    product = Signal(2 * DIGIT_BITS)
    if not isinstance(platform, Macros) or min(len(a), len(b)) < DIGIT_BITS:
        m.d.comb += product.eq(a * b)
        return product
    name, top = "pairc_digit_product", DIGIT_BITS - 1
    ports = f"input wire [{top}:0] a, input wire [{top}:0] b, output wire [{2 * top + 1}:0] product"
    platform.shared[name] = f"module {name} ({ports});\n  assign product = a * b;\nendmodule\n"
    m.submodules += Instance(name, i_a=a, i_b=b, o_product=product)
    return product


def _total(rows: Sequence[Value], bits: int) -> Value:
    return (reduce(add, rows) | Const(0, bits))[:bits]


def _corrected(number: Value, modulus: Value) -> Value:
    return Mux(number >= modulus, number - modulus, number)
