"""The shapes of what the blocks of a scheduled core pass to one another, and the decoding of words."""

from collections.abc import Iterable
from dataclasses import replace

from amaranth import Cat, Const, Mux, Value
from amaranth.lib.data import ArrayLayout, StructLayout

from pairc.isa import LOOP_COUNT_BITS, Form, FunctionalUnit, ParallelMachine
from pairc.isa.machine.microcoded import HOST_WORD_BITS
from pairc.isa.registers import FaultCode, State

from ..formats import one_of
from .paths import Paths, registers_of

# Counts the words that pass in one cycle.
PASSED_BITS = 11


class ScheduledFormats:
    """Those of one stage. A *slot* is one lane of one unit. A *row* has all from one `wait` to the next.

    A slot that starts nothing holds the word 0, which is `halt`. A row's `state` is `BUSY` unless the core stops there.
    """

    def __init__(self, machine: ParallelMachine, paths: Paths, stage: int = 0) -> None:
        self._machine, self._registers = machine, machine.sizes["r"]
        self.paths, self.stage = paths, stage
        self.is_relayed, self.is_last = len(machine.stages) > 1, stage == len(machine.stages) - 1
        self.units: list[FunctionalUnit] = []
        for unit in machine.units:
            used = {name: each for name, each in unit.operations.items() if f"{unit.name}.{name}" in paths.mnemonics}
            if used and unit.stage == stage:
                self.units.append(replace(unit, operations=used))
        self.slots = [(unit, lane) for unit in self.units for lane in range(unit.lanes)]
        # The registers of the next stage to which this one can hand over.
        self.handed = sorted(registers_of(machine, stage + 1).intersection(paths.handovers))
        self.code = machine.instruction.bits
        self.element = machine.stored_bits
        self.register = max(1, (self._registers - 1).bit_length())
        # One past the last word is an address too, at which the core faults.
        self.address = machine.memories.instructions.bit_length()
        self.starts = ArrayLayout(self.code, len(self.slots))
        self.read = StructLayout({"valid": 1, "register": self.register})
        self.row = StructLayout(
            {
                "starts": self.starts,
                "handed": ArrayLayout(self.read, len(self.handed)),
                "handovers": PASSED_BITS if self.handed else 0,
                "cycles": LOOP_COUNT_BITS,
                "passed": PASSED_BITS,
                "state": State,
                "cause": FaultCode,
                "address": self.address,
                "port": LOOP_COUNT_BITS,
                "register": self.register,
            }
        )
        self.write = StructLayout({"valid": 1, "register": self.register, "data": self.element})
        # What the host interface needs.
        self.word = self.element + -self.element % HOST_WORD_BITS
        self.n = self.port = LOOP_COUNT_BITS
        self.position = StructLayout({"address": self.address, "microcode": 1})
        self.offset = self._registers.bit_length()
        self.place = StructLayout({"offset": self.offset, "memory": 2})

    def is_ram(self, name: str) -> bool:
        machine, file = self._machine, self._machine.files[name]
        if self.is_relayed and self.paths.is_buffered(machine.registers[name]):
            return False
        latencies = [each.latency for unit in machine.units if name in unit.writes for each in unit.operations.values()]
        return file.registers > 1 and file.write_ports == 1 and min(latencies, default=2) + file.delay >= 2

    def slack(self, name: str) -> int:
        """How many cycles after its operation's latency a result must be written. A RAM is addressed a cycle early."""
        return self._machine.files[name].delay - self.is_ram(name)

    def compute_cycles(self, unit: FunctionalUnit, latency: int) -> int:
        """The cycles that a unit has for an operation, if the result is to be in time for any of its files."""
        return latency + min(0, *map(self.slack, unit.writes))

    def is_legal(self, word: Value, forms: Iterable[Form]) -> Value:
        """Whether it is a word of one of these forms that the encoder could have written."""
        verdicts = []
        for form in forms:
            tests = [is_form(word, form)]
            for field in form.fields:
                code = word[field.shift :][: field.bits]
                limit = {"d": self._registers, "a": 2 * self._registers}.get(field.letter, 1 << field.bits)
                if limit < 1 << field.bits:
                    tests.append(code < limit)
                if form.operation in ("loop", "wait"):
                    tests.append(code.any())
            verdicts.append(Cat(tests).all())
        return Cat(verdicts).any()

    def register_of(self, operand: Value) -> Value:
        """Logic reads `old[n]` as it does `r[n]`."""
        return Mux(operand >= self._registers, operand - self._registers, operand)[: self.register]


def is_form(word: Value, form: Form) -> Value:
    return (word & form.mask) == form.match


def fields_of(word: Value, form: Form, letters: str) -> list[Value]:
    return [word[field.shift :][: field.bits] for field in form.fields if field.letter in letters]


def field_among(word: Value, forms: Iterable[Form], letters: str, position: int = 0) -> Value:
    """The field at this position among those of these letters, for whichever of the forms the word has."""
    by_place: dict[tuple[int, int], list[Value]] = {}
    for form in forms:
        for field in [each for each in form.fields if each.letter in letters][position : position + 1]:
            by_place.setdefault((field.shift, field.bits), []).append(is_form(word, form))
    if len(by_place) == 1:
        ((shift, bits),) = by_place
        return word[shift:][:bits]
    return one_of((Cat(tests).any(), word[shift:][:bits]) for (shift, bits), tests in by_place.items()) | Const(0, 1)
