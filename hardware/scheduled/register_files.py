"""The register files of a stage, with the crossbars to and from its units.

A file is a synchronous RAM if it has one write port, and if its results leave a cycle in which to address it. Any other
is flip-flops, which each operand reads through a multiplexer of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout, View
from amaranth.lib.wiring import In, Out

from pairc.isa import FunctionalUnit, ParallelMachine

from ..formats import one_of, wire
from ..sram import DualPortSram
from .delays import shifted
from .formats import ScheduledFormats
from .paths import Registers

# Whether an operand comes from here in this cycle, and the word.
_Answer = tuple[Value, Value]


class Writer(NamedTuple):
    """An outlet of a unit or else the host, with the registers that it reaches."""

    unit: FunctionalUnit | None
    registers: Registers


class RegisterFiles(wiring.Component):
    """`readers` has the registers that each of the `reads` reaches. An operand comes in the cycle after its read.

    `written` shows each port through which a file takes a word. With `loads`, the `flip_flops` take what is in the
    `inbox`. Nothing changes unless `advances`. During a `wipe`, `wiped` must count up from 0 to past the deepest file.
    """

    def __init__(
        self,
        machine: ParallelMachine,
        formats: ScheduledFormats,
        readers: Sequence[Registers],
        writers: Sequence[Writer],
    ) -> None:
        self._machine, self._formats, self._readers, self._writers = machine, formats, readers, writers
        self._files = [name for name, file in machine.files.items() if file.stage == formats.stage]
        held = [each for name in self._files if not formats.is_ram(name) for each in machine.registers[name]]
        entering = formats.paths.entries.union(formats.paths.handovers) if formats.is_relayed else frozenset()
        used = entering.union(*(writer.registers for writer in writers))
        self.inbox = {each: Signal(formats.element, name=f"inbox{each}") for each in held if each in entering}
        self.flip_flops = {each: Signal(formats.element, name=f"r{each}") for each in held if each in used}
        ports = sum(1 if formats.is_ram(name) else len(self._writers_of(name)) for name in self._files)
        super().__init__(
            {
                "reads": In(ArrayLayout(formats.read, len(readers))),
                "operands": Out(ArrayLayout(formats.element, len(readers))),
                "writes": In(ArrayLayout(formats.write, len(writers))),
                "written": Out(ArrayLayout(formats.write, ports)),
                **dict.fromkeys(("advances", "loads", "wipe"), In(1)),
                "wiped": In(formats.offset),
            }
        )

    def _writers_of(self, name: str) -> list[int]:
        registers = self._machine.registers[name]
        return [number for number, writer in enumerate(self._writers) if not writer.registers.isdisjoint(registers)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        answers = [[self._from_flip_flops(m, number)] for number in range(len(self._readers))]
        written: list[Value] = []
        for name in self._files:
            writes = {number: self._arriving(m, name, number) for number in self._writers_of(name)}
            if self._formats.is_ram(name):
                write = Signal(self._formats.write, name=f"{name}_write")
                m.d.comb += write.eq(one_of((each.valid, each.as_value()) for each in writes.values()))
                self._ram(m, name, write, answers)
                written.append(write)
            else:
                self._to_flip_flops(m, name, writes)
                written += writes.values()
        m.d.comb += [operand.eq(one_of(sources)) for operand, sources in zip(self.operands, answers, strict=True)]
        m.d.comb += self.written.eq(Cat(written))
        return m

    def _within(self, m: Module, name: str, label: str, access: View) -> tuple[Value, Value]:
        """Whether an access is to this file, and to which of its rows."""
        registers, register = self._machine.registers[name], access.register
        distance = (register - registers.start)[: self._formats.register]
        if registers.step.bit_count() > 1:
            row, rest = distance // registers.step, distance % registers.step
        else:
            bits = registers.step.bit_length() - 1
            row, rest = distance[bits:], distance[:bits]
        is_here = access.valid & (register >= registers.start) & (register < registers.stop) & ~rest.any()
        row_bits = max(1, (len(registers) - 1).bit_length())
        row = wire(m, f"{name}_row_{label}", (row | Const(0, row_bits))[:row_bits])
        return wire(m, f"{name}_has_{label}", is_here), row

    def _arriving(self, m: Module, name: str, number: int) -> View:
        """A writer's result in the cycle in which this file takes it. It is valid only if it is for this file."""
        unit, write = self._writers[number].unit, self.writes[number]
        is_here, _ = self._within(m, name, f"result{number}", write)
        arriving = Cat(is_here, write.register, write.data)
        if unit is not None:
            cycles = self._formats.slack(name) - self._formats.compute_cycles(unit, 0)
            arriving = shifted(m, f"{name}_result{number}", arriving, cycles)
        return View(self._formats.write, arriving)

    def _ram(self, m: Module, name: str, write: View, answers: list[list[_Answer]]) -> None:
        """Each read port is a copy of the RAM. A read takes the first that is free, or has its row already."""
        file, registers = self._machine.files[name], self._machine.registers[name]
        _, written_row = self._within(m, name, "write", write)
        readers = [number for number, reached in enumerate(self._readers) if not reached.isdisjoint(registers)]
        wanting = [self._within(m, name, f"read{number}", self.reads[number]) for number in readers]
        ports = min(file.read_ports, file.ports, len(readers))
        for port in range(ports):
            sram = m.submodules[f"{name}_port{port}"] = DualPortSram("registers", file.registers, self._formats.element)
            # The schedule leaves the last port at most one row to read.
            row = one_of(wanting) if port == ports - 1 else _first(wanting)
            m.d.comb += [
                sram.read.eq(self.wipe | (self.advances & Cat(wants for wants, _ in wanting).any())),
                sram.read_address.eq(Mux(self.wipe, 0, row)),
                sram.write.eq(Mux(self.wipe, self.wiped < file.registers, self.advances & write.valid)),
                sram.write_address.eq(Mux(self.wipe, self.wiped, written_row)),
                sram.write_data.eq(Mux(self.wipe, 0, write.data)),
            ]
            for position, (number, (wants, wanted)) in enumerate(zip(readers, wanting, strict=True)):
                is_served = wire(m, f"{name}_serves{port}_{number}", wants & (wanted == sram.read_address))
                answers[number].append((shifted(m, is_served.name, is_served, 1), sram.read_data))
                wanting[position] = wants & ~is_served, wanted

    def _to_flip_flops(self, m: Module, name: str, writes: dict[int, View]) -> None:
        for number in filter(self.flip_flops.__contains__, self._machine.registers[name]):
            sources = [(self.loads, self.inbox[number])] if number in self.inbox else []
            for writer, write in writes.items():
                if number in self._writers[writer].registers:
                    sources.append((write.valid & (write.register == number), write.data))
            for is_its, word in sources:
                with m.If(is_its):
                    m.d.sync += self.flip_flops[number].eq(word)

    def _from_flip_flops(self, m: Module, number: int) -> _Answer:
        """A read that is not valid gives any word, which no unit uses."""
        reached = sorted(self._readers[number].intersection(self.flip_flops))
        word = Signal(self._formats.element, name=f"operand{number}")
        if not reached:
            return Const(0), Const(0)
        if len(self._readers[number]) == 1:
            return Const(1), self.flip_flops[reached[0]]
        with m.Switch(shifted(m, f"read{number}", self.reads[number].register, 1)):
            for register in reached:
                with m.Case(register):
                    m.d.comb += word.eq(self.flip_flops[register])
        return Const(1), word


def _first(choices: Sequence[tuple[Value, Value]]) -> Value:
    chosen = Const(0)
    for condition, value in reversed(choices):
        chosen = Mux(condition, value, chosen)
    return chosen
