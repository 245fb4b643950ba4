"""The shapes of what the blocks of a core pass to one another, for one machine."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import Protocol

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib.data import StructLayout

from pairc.isa import M0_WORDS, Machine, Space
from pairc.isa.machine.micro_operations import CallHost


class Mode(IntEnum):
    """What an operand names. A place, whose base has been added, is in one of the first three."""

    M2 = 0
    M1 = 1
    C = 2
    M0 = 3
    D = 4
    X = 5
    Y = 6


MEMORIES: dict[int, Space] = {Mode.M2: "m2", Mode.M1: "m1", Mode.C: "c"}
OPERANDS = ("d", "a", "b")
# What a bus of M0 carries when it names none of its words: zero.
NO_WORD = M0_WORDS
M0_ADDRESS = range(M0_WORDS + 1)


class HostFormats(Protocol):
    """What the host interface needs of any core's formats. `word` is a multiple of the bus's width."""

    word: int
    n: int
    port: int
    offset: int
    position: StructLayout
    place: StructLayout


class Formats:
    def __init__(self, machine: Machine) -> None:
        levels = (machine.instruction, machine.microcode)
        fields = [field for level in levels for form in level.forms.values() for field in form.fields]

        def widest(letters: str) -> int:
            return max((field.bits for field in fields if field.letter in letters), default=1)

        self.word = machine.word_bits
        self.code = max(level.bits for level in levels)
        self.n = max(widest("n"), machine.word_bits.bit_length())
        self.port = max(_port_bits(machine), default=1)
        # One past the last word is an address too, at which the core faults.
        self.address = max(widest("tu"), max(machine.memories.instructions, machine.memories.microcode).bit_length())
        self.position = StructLayout({"address": self.address, "microcode": 1})
        self.modulus = max(1, (machine.modulus_slots - 1).bit_length())
        reach = max((count for level in levels for count in level.reach.values()), default=1)
        self.operand = StructLayout({"offset": max(widest("k"), (reach - 1).bit_length()), "mode": 3})
        # The highest offset lies past every memory, and stands for all that are higher still.
        self.offset = max(machine.sizes[space] for space in MEMORIES.values()).bit_length()
        self.place = StructLayout({"offset": self.offset, "memory": 2})
        self.bases = StructLayout(dict.fromkeys("dxy", self.place))


def _port_bits(machine: Machine) -> Iterator[int]:
    for form in (*machine.instruction.forms.values(), *machine.microcode.forms.values()):
        if any(isinstance(each, CallHost) for each in machine.template(form) or ()):
            yield from (field.bits for field in form.fields if field.letter == "n")


def one_of(choices: Iterable[tuple[Value, Value | int]]) -> Value:
    """The value whose condition holds, or zero. At most one may hold."""
    return reduce(or_, (Mux(condition, value, 0) for condition, value in choices), Const(0))


def saturated(value: Value, bits: int) -> Value:
    if len(value) <= bits:
        return value
    return Mux(value[bits:].any(), (1 << bits) - 1, value[:bits])


def wire(m: Module, name: str, value: Value) -> Signal:
    """Amaranth builds an expression again wherever it is used, and a signal only once."""
    signal = Signal(len(value), name=name)
    m.d.comb += signal.eq(value)
    return signal
