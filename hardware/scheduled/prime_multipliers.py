"""Multipliers for prime fields. Each has the product in the last of its `cycles`, and its operands in the first."""

from collections.abc import Sequence
from functools import partial

from amaranth import Array, Cat, Const, Instance, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import ParallelMachine

from ..adder import ModularAdder
from ..formats import wire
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
        steps = self._montgomery(m) if self._machine.radix > 1 else self._barrett(m)
        (product,) = pipeline(m, steps, [self.modulus, self.a, self.b], self._cycles)
        m.d.comb += self.product.eq(product)
        return m

    def _montgomery(self, m: Module) -> list[Step]:
        """(t + (t·N′ mod R)·N)/R for t = a·b (Montgomery, "Modular multiplication without trial division")."""
        bits, moduli = self._bits, self._machine.moduli
        inverses = [pow(-modulus, -1, 1 << bits) for modulus in moduli]
        # The modulus's number is the first value of every step, and t the second.
        return [
            lambda v: [v[0], *self._rows(v[1], v[2], 2 * bits)],
            lambda v: [v[0], _total(m, "product", v[1:], 2 * bits)],
            lambda v: [*v, *self._rows(v[1][:bits], self._by_modulus(v[0], inverses), bits)],
            lambda v: [*v[:2], _total(m, "quotient", v[2:], bits)],
            lambda v: [*v[:2], *self._rows(v[2], self._by_modulus(v[0], moduli), 2 * bits)],
            lambda v: [v[0], _total(m, "reduction", v[1:], 2 * bits + 1)[bits:]],
            lambda v: [_corrected(m, v[1], self._by_modulus(v[0], moduli))],
        ]

    def _barrett(self, m: Module) -> list[Step]:
        """t − ⌊t·μ/4ⁿ⌋·N for μ = ⌊4ⁿ/N⌋, which is below 2N (Barrett, CRYPTO 1986)."""
        bits, moduli = self._bits, self._machine.moduli
        reciprocals = [4**bits // modulus for modulus in moduli]
        whole = 2 * bits + max(reciprocals).bit_length()
        return [
            lambda v: [v[0], *self._rows(v[1], v[2], 2 * bits)],
            lambda v: [v[0], _total(m, "product", v[1:], 2 * bits)],
            lambda v: [v[0], v[1][: bits + 1], *self._rows(v[1], self._by_modulus(v[0], reciprocals), whole)],
            lambda v: [*v[:2], _total(m, "quotient", v[2:], whole)[2 * bits :][: bits + 1]],
            lambda v: [*v[:2], *self._rows(v[2], self._by_modulus(v[0], moduli), bits + 1)],
            lambda v: [v[0], (v[1] - _total(m, "reduction", v[2:], bits + 1))[: bits + 1]],
            lambda v: [_corrected(m, v[1], self._by_modulus(v[0], moduli))],
        ]

    def _rows(self, a: Value, b: Value, bits: int) -> list[Value]:
        """Numbers whose sum is a·b in its lowest `bits`.

        The products of one diagonal lie side by side, and only its last can be of a short digit.
        """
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


class _Adder(wiring.Component):
    """A module of its own. Amid a multiplier's other logic, mapping for area makes its carry ripple."""

    def __init__(self, bits: int) -> None:
        super().__init__({"a": In(bits), "b": In(bits), "total": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.total.eq(self.a + self.b)
        return m


def _product_of_digits(m: Module, platform: Macros | None, a: Value, b: Value) -> Value:
    """In Verilog all of one size are instances of one module, which a tool then synthesises once."""
    bits = len(a) + len(b)
    product = Signal(bits)
    if not isinstance(platform, Macros):
        m.d.comb += product.eq(a * b)
        return product
    name = f"pairc_digit_product_{len(a)}_by_{len(b)}"
    ports = f"input wire [{len(a) - 1}:0] a, input wire [{len(b) - 1}:0] b, output wire [{bits - 1}:0] product"
    platform.shared[name] = f"module {name} ({ports});\n  assign product = a * b;\nendmodule\n"
    m.submodules += Instance(name, i_a=a, i_b=b, o_product=product)
    return product


def _total(m: Module, name: str, rows: Sequence[Value], bits: int) -> Value:
    """A tree of carry-save adders, and one adder that carries (Wallace, "A suggestion for a fast multiplier")."""
    while len(rows) > 2:
        a, b, c, *rest = rows
        differ = wire(m, f"{name}_differ", a ^ b)
        carries = (a & b | differ & c) << 1
        rows = [*rest, wire(m, f"{name}_saved", differ ^ c), wire(m, f"{name}_carries", carries[:bits])]
    adder = m.submodules[f"{name}_adder"] = _Adder(bits)
    m.d.comb += [operand.eq(row) for operand, row in zip((adder.a, adder.b), rows, strict=False)]
    return adder.total


def _corrected(m: Module, number: Value, modulus: Value) -> Value:
    corrector = m.submodules.corrector = ModularAdder(len(number) - 1)
    m.d.comb += [corrector.reduces.eq(1), corrector.unreduced.eq(number), corrector.modulus.eq(modulus)]
    return corrector.result
