"""The register files, with the crossbars to and from the units.

A file is a synchronous RAM if it has one write port, and if its results leave a cycle in which to address it. Any other
is flip-flops, which each operand reads through a multiplexer of its own.
"""

from collections.abc import Sequence

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout, View
from amaranth.lib.wiring import In, Out

from pairc.isa import FunctionalUnit, ParallelMachine

from ..formats import one_of, wire
from ..sram import DualPortSram
from .delays import shifted
from .formats import ScheduledFormats


def is_ram(machine: ParallelMachine, name: str) -> bool:
    file = machine.files[name]
    latencies = [each.latency for unit in machine.units if name in unit.writes for each in unit.operations.values()]
    return file.registers > 1 and file.write_ports == 1 and min(latencies, default=2) + file.delay >= 2


def _slack(machine: ParallelMachine, name: str) -> int:
    """How many cycles after its operation's latency a result must be written. A RAM is addressed a cycle early."""
    return machine.files[name].delay - is_ram(machine, name)


def compute_cycles(machine: ParallelMachine, unit: FunctionalUnit, latency: int) -> int:
    """The cycles that a unit has for an operation, if the result is to be in time for any of its files."""
    return latency + min(0, *(_slack(machine, name) for name in unit.writes))


class RegisterFiles(wiring.Component):
    """`readers` has the unit of each of the `reads`, and `writers` that of each of the `writes`; None is the host.

    An operand comes in the cycle after its read. `written` shows each port through which a file takes a word. Nothing
    changes unless `advances`. During a `wipe`, `wiped` must count up from 0 to past the deepest file.
    """

    def __init__(
        self,
        machine: ParallelMachine,
        formats: ScheduledFormats,
        readers: Sequence[FunctionalUnit | None],
        writers: Sequence[FunctionalUnit | None],
    ) -> None:
        self._machine, self._formats, self._readers, self._writers = machine, formats, readers, writers
        ports = sum(1 if is_ram(machine, name) else len(self._writers_of(name)) for name in machine.files)
        super().__init__(
            {
                "reads": In(ArrayLayout(formats.read, len(readers))),
                "operands": Out(ArrayLayout(formats.element, len(readers))),
                "writes": In(ArrayLayout(formats.write, len(writers))),
                "written": Out(ArrayLayout(formats.write, ports)),
                **dict.fromkeys(("advances", "wipe"), In(1)),
                "wiped": In(formats.offset),
            }
        )

    def _writers_of(self, name: str) -> list[int]:
        return [number for number, unit in enumerate(self._writers) if unit is None or name in unit.writes]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        operands: list[list[tuple[Value, Value]]] = [[] for _ in self._readers]
        written: list[Value] = []
        for name in self._machine.files:
            readers = [number for number, unit in enumerate(self._readers) if unit is None or name in unit.reads]
            reads = [self._within(m, name, f"read{number}", self.reads[number]) for number in readers]
            writes = [self._arriving(m, name, number) for number in self._writers_of(name)]
            if is_ram(self._machine, name):
                writes = [
                    View(
                        self._formats.write,
                        wire(m, f"{name}_write", one_of((each.valid, each.as_value()) for each in writes)),
                    )
                ]
                answers = self._ram(m, name, reads, writes[0])
            else:
                answers = self._flip_flops(m, name, reads, writes)
            for number, answer in zip(readers, answers, strict=True):
                operands[number] += answer
            written += writes
        m.d.comb += [operand.eq(one_of(sources)) for operand, sources in zip(self.operands, operands, strict=True)]
        m.d.comb += self.written.eq(Cat(written))
        return m

    def _within(self, m: Module, name: str, label: str, access: View) -> tuple[Value, Value]:
        """Whether an access is to this file, and to which of its rows."""
        registers = self._machine.registers[name]
        distance = (access.register - registers.start)[: self._formats.register]
        if registers.step & registers.step - 1:
            row, rest = distance // registers.step, distance % registers.step
        else:
            bits = registers.step.bit_length() - 1
            row, rest = distance[bits:], distance[:bits]
        is_here = access.valid & (access.register >= registers.start) & (access.register < registers.stop) & ~rest.any()
        row_bits = max(1, (len(registers) - 1).bit_length())
        return wire(m, f"{name}_has_{label}", is_here), wire(
            m, f"{name}_row_{label}", (row | Const(0, row_bits))[:row_bits]
        )

    def _arriving(self, m: Module, name: str, number: int) -> View:
        """A writer's result in the cycle in which this file takes it. It is valid only if it is for this file."""
        unit, write = self._writers[number], self.writes[number]
        is_here, _ = self._within(m, name, f"result{number}", write)
        arriving = Cat(is_here, write.register, write.data)
        if unit is not None:
            cycles = _slack(self._machine, name) - compute_cycles(self._machine, unit, 0)
            arriving = shifted(m, f"{name}_result{number}", arriving, cycles)
        return View(self._formats.write, arriving)

    def _ram(
        self, m: Module, name: str, reads: Sequence[tuple[Value, Value]], write: View
    ) -> list[list[tuple[Value, Value]]]:
        """Each read port is a copy of the RAM. A read takes the first that is free, or has its row already."""
        file = self._machine.files[name]
        _, written_row = self._within(m, name, "write", write)
        answers: list[list[tuple[Value, Value]]] = [[] for _ in reads]
        unserved = [is_here for is_here, _ in reads]
        ports = min(file.read_ports, file.ports, len(reads))
        for port in range(ports):
            sram = m.submodules[f"{name}_port{port}"] = DualPortSram("registers", file.registers, self._formats.element)
            wanting = [(is_unserved, row) for is_unserved, (_, row) in zip(unserved, reads, strict=True)]
            # The schedule leaves the last port at most one row to read.
            row = one_of(wanting) if port == ports - 1 else _first(wanting)
            is_wiped = self.wipe & (self.wiped < file.registers)
            m.d.comb += [
                sram.read.eq(self.wipe | (self.advances & Cat(unserved).any())),
                sram.read_address.eq(Mux(self.wipe, 0, row)),
                sram.write.eq(is_wiped | (self.advances & write.valid & ~self.wipe)),
                sram.write_address.eq(Mux(self.wipe, self.wiped, written_row)),
                sram.write_data.eq(Mux(self.wipe, 0, write.data)),
            ]
            for number, (is_unserved, wanted) in enumerate(wanting):
                is_served = wire(m, f"{name}_serves{port}_{number}", is_unserved & (wanted == sram.read_address))
                answers[number].append((shifted(m, is_served.name, is_served, 1), sram.read_data))
                unserved[number] = is_unserved & ~is_served
        return answers

    def _flip_flops(
        self, m: Module, name: str, reads: Sequence[tuple[Value, Value]], writes: Sequence[View]
    ) -> list[list[tuple[Value, Value]]]:
        numbers = self._machine.registers[name]
        registers = [Signal(self._formats.element, name=f"r{number}") for number in numbers]
        for number, register in zip(numbers, registers, strict=True):
            sources = [(write.valid & (write.register == number), write.data) for write in writes]
            with m.If(Cat(is_its for is_its, _ in sources).any()):
                m.d.sync += register.eq(one_of(sources))
        answers = []
        for number, (is_here, row) in enumerate(reads):
            late = shifted(m, f"{name}_read{number}", Cat(is_here, row), 1)
            answers.append([(late[0], wire(m, f"{name}_operand{number}", Value.cast(Array(registers)[late[1:]])))])
        return answers


def _first(choices: Sequence[tuple[Value, Value]]) -> Value:
    chosen = Const(0)
    for condition, value in reversed(choices):
        chosen = Mux(condition, value, chosen)
    return chosen
