"""The microcode, the constants and the moduli. The core sees them only through `tables_signature`."""

from collections.abc import Sequence

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import Machine, PaircError, Rom

from .formats import Formats


def tables_signature(machine: Machine) -> wiring.Signature:
    """Microcode and constants are read as from an `Sram`: the word comes in the next cycle, and stays.

    The modulus and its `inverse`, −1/m modulo a digit of the multiplier, follow `modulus_number` by the next cycle.
    """
    formats = Formats(machine)
    return wiring.Signature(
        {
            "identity": Out(32),
            "microcode_read": In(1),
            "microcode_address": In(formats.address),
            "microcode": Out(machine.microcode.bits),
            "microcode_length": Out(formats.address),
            "constant_read": In(1),
            "constant_address": In(range(max(machine.memories.constants, 2))),
            "constant": Out(machine.word_bits),
            "modulus_number": In(formats.modulus),
            "modulus": Out(machine.word_bits),
            "inverse": Out(machine.multiplier.digit_bits),
            "moduli": Out(formats.modulus + 1),
        }
    )


def check_fits(machine: Machine, rom: Rom) -> None:
    for what, words, room, bits in (
        ("microcode words", rom.code.words, machine.memories.microcode, machine.microcode.bits),
        ("constants", rom.constants, machine.memories.constants, machine.word_bits),
    ):
        if len(words) > room:
            raise PaircError(f"the ROM has {len(words)} {what}, and the machine has room for {room}")
        if any(word >> bits for word in words):
            raise PaircError(f"the ROM has {what} of more than the machine's {bits} bits")


class Roms(wiring.Component):
    """The tables as logic."""

    def __init__(self, machine: Machine, rom: Rom) -> None:
        check_fits(machine, rom)
        self._machine, self._rom = machine, rom
        super().__init__(tables_signature(machine))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine, rom = self._machine, self._rom
        with m.If(self.microcode_read):
            _look_up(m, "sync", self.microcode, self.microcode_address, rom.code.words)
        # A constant is far wider than its address, so it is the address that is held.
        held = Signal.like(self.constant_address)
        with m.If(self.constant_read):
            m.d.sync += held.eq(self.constant_address)
        _look_up(m, "comb", self.constant, held, rom.constants)
        _look_up(m, "comb", self.modulus, self.modulus_number, machine.moduli)
        _look_up(m, "comb", self.inverse, self.modulus_number, list(map(machine.multiplier.inverse, machine.moduli)))
        m.d.comb += [
            self.identity.eq(rom.identity),
            self.microcode_length.eq(len(rom.code.words)),
            self.moduli.eq(len(machine.moduli)),
        ]
        return m


def _look_up(m: Module, domain: str, target: Value, address: Value, words: Sequence[int]) -> None:
    with m.Switch(address):
        for number, word in enumerate(words):
            with m.Case(number):
                m.d[domain] += target.eq(word)
        with m.Default():
            m.d[domain] += target.eq(0)
