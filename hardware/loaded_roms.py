"""The microcode, the constants and the moduli in SRAMs that the host fills, and the digest by which it knows them."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import Machine, core_identity
from pairc.isa.machine.microcoded import HOST_WORD_BITS
from pairc.isa.registers import DIGEST_LIMBS

from .formats import Formats, one_of, wire
from .memories import CodeMemory
from .roms import tables_signature
from .sram import Sram

ADDITIONS = ("microcode", "constant", "modulus")


def loader_signature(machine: Machine) -> wiring.Signature:
    """From the host interface, which raises `adds_…` or `names` only while the like `accepts_…` is high."""
    return wiring.Signature(
        {
            **dict.fromkeys(("empties", "names", "wipes", *(f"adds_{each}" for each in ADDITIONS)), Out(1)),
            **dict.fromkeys((f"accepts_{each}" for each in (*ADDITIONS, "name")), In(1)),
            "limb": Out(HOST_WORD_BITS),
            "word": Out(machine.word_bits),
            "digest_number": Out(range(DIGEST_LIMBS)),
            "digest_limb": In(HOST_WORD_BITS),
            "is_named": In(1),
        }
    )


class LoadedRoms(wiring.Component):
    """Whatever lies past what was last loaded is out of reach, so nothing of an earlier ROM shows through."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        sizes, slots = machine.memories, machine.modulus_slots
        self._microcode = CodeMemory("microcode", sizes.microcode, machine.microcode.bits, Formats(machine).address)
        self._constants = Sram("constants", sizes.constants, machine.word_bits)
        self._moduli = Sram("moduli", slots, machine.word_bits)
        self._inverses = Sram("inverses", slots, machine.multiplier.digit_bits)
        super().__init__({**tables_signature(machine).members, "loader": In(loader_signature(machine))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.identity.eq(core_identity(self._machine))
        self._hold_microcode(m)
        self._hold_constants(m)
        self._hold_moduli(m)
        self._hold_digest(m)
        return m

    def _hold_microcode(self, m: Module) -> None:
        memory = m.submodules.microcode = self._microcode
        m.d.comb += [
            memory.empty.eq(self.loader.empties),
            memory.append.eq(self.loader.adds_microcode),
            memory.limb.eq(self.loader.limb),
            self.loader.accepts_microcode.eq(memory.accepts),
            memory.fetch.eq(self.microcode_read),
            memory.address.eq(self.microcode_address),
            self.microcode.eq(memory.word),
            self.microcode_length.eq(memory.length),
        ]

    def _hold_constants(self, m: Module) -> None:
        sram = m.submodules.constants = self._constants
        adds = self.loader.adds_constant
        count = self._count(m, "constant_count", adds, sram.depth)
        exists = wire(m, "exists", self.constant_address < count)
        existed = Signal()
        with m.If(self.constant_read):
            m.d.sync += existed.eq(exists)
        m.d.comb += [
            self.loader.accepts_constant.eq(count != sram.depth),
            sram.enable.eq(adds | (self.constant_read & exists)),
            sram.write.eq(adds),
            sram.address.eq(Mux(adds, count, self.constant_address)),
            sram.write_data.eq(self.loader.word),
            self.constant.eq(Mux(existed, sram.read_data, 0)),
        ]

    def _hold_moduli(self, m: Module) -> None:
        """The SRAMs' outputs hold the current pair. It is read while the word after `modulus` issues."""
        m.submodules.moduli, m.submodules.inverses = self._moduli, self._inverses
        adds, slots = self.loader.adds_modulus, self._moduli.depth
        words = self._count(m, "modulus_words", adds, 2 * slots)
        lacks_inverse, whole = words[0], words[1:]
        held, was_written = Signal.like(self.modulus_number), Signal()
        m.d.sync += [held.eq(self.modulus_number), was_written.eq(adds)]
        reads = wire(m, "reads", was_written | (held != self.modulus_number))
        for sram, is_next in ((self._moduli, ~lacks_inverse), (self._inverses, lacks_inverse)):
            m.d.comb += [
                sram.enable.eq(Mux(adds, is_next, reads)),
                sram.write.eq(adds),
                sram.address.eq(Mux(adds, whole, self.modulus_number)),
                sram.write_data.eq(self.loader.word),
            ]
        m.d.comb += [
            self.loader.accepts_modulus.eq(whole != slots),
            self.loader.accepts_name.eq((whole != 0) & ~lacks_inverse),
            self.modulus.eq(self._moduli.read_data),
            self.inverse.eq(self._inverses.read_data),
            self.moduli.eq(whole),
        ]

    def _hold_digest(self, m: Module) -> None:
        loader, number = self.loader, self.loader.digest_number
        limbs = [Signal(HOST_WORD_BITS, name=f"digest{each}") for each in range(DIGEST_LIMBS)]
        with m.If(loader.empties | loader.adds_microcode | loader.adds_constant | loader.adds_modulus):
            m.d.sync += [Cat(limbs).eq(0), loader.is_named.eq(0)]
        with m.Elif(loader.wipes):
            m.d.sync += loader.is_named.eq(0)
        with m.Elif(loader.names):
            m.d.sync += loader.is_named.eq(number == DIGEST_LIMBS - 1)
            for each, limb in enumerate(limbs):
                with m.If(number == each):
                    m.d.sync += limb.eq(loader.limb)
        m.d.comb += loader.digest_limb.eq(one_of((number == each, limb) for each, limb in enumerate(limbs)))

    def _count(self, m: Module, name: str, adds: Value, most: int) -> Signal:
        count = Signal(range(most + 1), name=name)
        with m.If(self.loader.empties):
            m.d.sync += count.eq(0)
        with m.Elif(adds):
            m.d.sync += count.eq(count + 1)
        return count
