"""M1, M2 and the constants behind one port, and the instruction memory."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import Machine
from pairc.isa.machine.microcoded import HOST_WORD_BITS
from pairc.isa.registers import FaultCode

from .formats import MEMORIES, Formats, Mode, one_of
from .sram import Sram


class DataMemories(wiring.Component):
    """One access a cycle. What is read comes in the next, and stays. A write that would `fault` does not happen.

    During a `wipe`, `place.offset` must count up from 0 to past both memories, with zero as the data.
    """

    def __init__(self, machine: Machine, formats: Formats) -> None:
        self._sizes = {mode: machine.sizes[space] for mode, space in MEMORIES.items()}
        self.m1 = Sram("m1", machine.memories.m1, formats.word)
        self.m2 = Sram("m2", machine.memories.m2, formats.word)
        super().__init__(
            {
                "place": In(formats.place),
                **dict.fromkeys(("read", "write", "wipe"), In(1)),
                "write_data": In(formats.word),
                "read_data": Out(formats.word),
                "fault": Out(FaultCode),
                "reads_constant": Out(1),
                "constant": In(formats.word),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.m1, m.submodules.m2 = self.m1, self.m2
        place = self.place
        last_read = Signal(2)
        fits = {mode: place.offset < size for mode, size in self._sizes.items()}
        for mode, sram in ((Mode.M1, self.m1), (Mode.M2, self.m2)):
            # A wipe ends by reading a zero, since an SRAM's output holds data too.
            m.d.comb += [
                sram.enable.eq(self.wipe | ((place.memory == mode) & fits[mode] & (self.read | self.write))),
                sram.write.eq(Mux(self.wipe, fits[mode], self.write)),
                sram.address.eq(Mux(self.wipe & ~fits[mode], 0, place.offset)),
                sram.write_data.eq(self.write_data),
            ]
        with m.If(self.read):
            m.d.sync += last_read.eq(place.memory)
        outputs = {Mode.M1: self.m1.read_data, Mode.M2: self.m2.read_data, Mode.C: self.constant}
        m.d.comb += [
            self.read_data.eq(one_of((last_read == mode, data) for mode, data in outputs.items())),
            self.reads_constant.eq(self.read & (place.memory == Mode.C)),
        ]
        with m.If((self.read | self.write) & ~one_of((place.memory == mode, each) for mode, each in fits.items())):
            m.d.comb += self.fault.eq(FaultCode.ADDRESS)
        with m.Elif(self.write & (place.memory == Mode.C)):
            m.d.comb += self.fault.eq(FaultCode.CONSTANT_WRITTEN)
        return m


class AppendedCode(wiring.Component):
    """Code that the host appends to, 32 bits at a time and the lowest first. `length` counts whole words.

    It `accepts` a limb if there is room, and if the limb has no bits beyond the word's.
    """

    def __init__(self, capacity: int, bits: int, address_bits: int, **fetched: wiring.Member) -> None:
        self._capacity, self._bits = capacity, bits
        super().__init__(
            {
                **dict.fromkeys(("empty", "append", "fetch"), In(1)),
                "limb": In(HOST_WORD_BITS),
                "accepts": Out(1),
                "address": In(address_bits),
                **fetched,
                "length": Out(range(capacity + 1)),
            }
        )

    def _gather(self, m: Module) -> tuple[Value, Value]:
        """Whether a word is to be written at `length` in this cycle, and that word."""
        limbs = -(-self._bits // HOST_WORD_BITS)
        word, is_last_limb = self.limb, Const(1)
        if limbs > 1:
            earlier, count = Signal(HOST_WORD_BITS * (limbs - 1)), Signal(range(limbs))
            word, is_last_limb = Cat(earlier, self.limb), count == limbs - 1
            with m.If(self.empty):
                m.d.sync += count.eq(0)
            with m.Elif(self.append):
                m.d.sync += [earlier.eq(word[HOST_WORD_BITS:]), count.eq(Mux(is_last_limb, 0, count + 1))]
        writes = self.append & is_last_limb
        with m.If(self.empty):
            m.d.sync += self.length.eq(0)
        with m.Elif(writes):
            m.d.sync += self.length.eq(self.length + 1)
        m.d.comb += self.accepts.eq((self.length != self._capacity) & ~(is_last_limb & word[self._bits :].any()))
        return writes, word


class CodeMemory(AppendedCode):
    def __init__(self, name: str, depth: int, bits: int, address_bits: int) -> None:
        self.sram = Sram(name, depth, bits)
        super().__init__(depth, bits, address_bits, word=Out(bits))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sram = m.submodules.sram = self.sram
        writes, data = self._gather(m)
        m.d.comb += [
            sram.enable.eq(writes | self.fetch),
            sram.write.eq(writes),
            sram.address.eq(Mux(writes, self.length, self.address)),
            sram.write_data.eq(data),
            self.word.eq(sram.read_data),
        ]
        return m
