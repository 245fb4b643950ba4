"""M0: eight words, with two buses out and one in."""

from amaranth import Module, Mux
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import M0_WORDS

from .formats import M0_ADDRESS, NO_WORD


class M0(wiring.Component):
    """An address that names no word reads zero, and writes nothing. There is no reset.

    It is an array with one port that writes, so an FPGA keeps it in its LUTs' RAM. As flip-flops and multiplexers it
    has more wires than an ECP5 can route.
    """

    def __init__(self, word_bits: int) -> None:
        addresses = dict.fromkeys(("a_address", "b_address", "target"), In(M0_ADDRESS))
        buses = {"data": In(word_bits), "a": Out(word_bits), "b": Out(word_bits)}
        super().__init__({**addresses, "write": In(1), **buses})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        words = m.submodules.words = memory.Memory(shape=len(self.data), depth=M0_WORDS, init=[])
        writer = words.write_port()
        m.d.comb += [
            writer.addr.eq(self.target),
            writer.en.eq(self.write & (self.target < NO_WORD)),
            writer.data.eq(self.data),
        ]
        for bus, address in ((self.a, self.a_address), (self.b, self.b_address)):
            reader = words.read_port(domain="comb")
            m.d.comb += [reader.addr.eq(address), bus.eq(Mux(address < NO_WORD, reader.data, 0))]
        return m
