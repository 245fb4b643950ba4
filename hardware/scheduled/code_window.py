"""The instruction memory: SRAMs side by side, which give a window of words from any address in each cycle."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import Out

from pairc.isa import ParallelMachine

from ..memories import AppendedCode
from ..sram import Sram
from .formats import ScheduledFormats


def window_size(formats: ScheduledFormats) -> int:
    """Room for a start in every slot, a `wait` and a control word; and a power of two."""
    return 1 << (len(formats.slots) + 1).bit_length()


class CodeWindow(AppendedCode):
    """`words` has those from the address of the cycle before."""

    def __init__(self, machine: ParallelMachine, formats: ScheduledFormats) -> None:
        capacity, size = machine.memories.instructions, window_size(formats)
        depth = -(-capacity // size)
        self.srams = [Sram(f"instructions_{depth}", depth, formats.code) for bank in range(size)]
        super().__init__(capacity, formats.code, formats.address, words=Out(ArrayLayout(formats.code, size)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size, bits = len(self.srams), self.srams[0].bits
        bank_bits = size.bit_length() - 1
        writes, word = self._gather(m)
        first_bank = Signal(bank_bits)
        with m.If(self.fetch):
            m.d.sync += first_bank.eq(self.address)
        for bank, sram in enumerate(self.srams):
            m.submodules[f"bank{bank}"] = sram
            is_written = writes & (self.length[:bank_bits] == bank)
            row = (self.address + (size - 1 - bank))[bank_bits:]
            m.d.comb += [
                sram.enable.eq(is_written | (self.fetch & (row < sram.depth))),
                sram.write.eq(is_written),
                sram.address.eq(Mux(is_written, self.length[bank_bits:], row)),
                sram.write_data.eq(word),
            ]
        words = Cat(sram.read_data for sram in self.srams)
        for level in range(bank_bits):
            rotated = Signal(len(words), name=f"rotated{level}")
            m.d.comb += rotated.eq(Mux(first_bank[level], words.rotate_right(bits << level), words))
            words = rotated
        m.d.comb += self.words.eq(words)
        return m
