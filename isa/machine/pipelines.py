"""The stepper's part for a parallel machine: results that are on their way, and the limits of units and ports.

Whether a schedule is legal does not depend on the data, so these rules serve every domain.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from msgspec import Struct
from msgspec.structs import replace

from .encoding import Operand
from .expansion import Expansion
from .interface import FunctionalUnit
from .micro_operations import CallHost, Compute, Jump, NextStage, Place, Register, Start, Temporary, Transfer, Wait
from .parallel import ParallelMachine
from .sequencer import Cause, Request
from .stepper import Stepper, Value, number


@dataclass
class _Occupancy:
    """A unit's latest start, the lanes that it took, and the cycle in which the unit is free again."""

    start: int = -1
    lanes: int = 0
    free: int = 0


class Arrival(Struct, Generic[Value], frozen=True, gc=False):
    """A result that is on its way, with the operation that makes it and its operands."""

    value: Value
    operation: Start
    operands: Sequence[Value]


class _NumberedFormula(Struct, Generic[Value]):
    """A formula over one list of values: the operands, the `constants`, and then the result of each step."""

    constants: list[Value]
    steps: list[tuple[Compute, list[int]]]
    outputs: list[int]


class PipelinedStepper(Stepper[Value]):
    """`read` and `write` get registers as `r[n]`. `stage_starts` has the first cycle of each stage so far."""

    machine: ParallelMachine

    def __init__(self, machine: ParallelMachine) -> None:
        super().__init__(machine)
        self._setups = [stage.setup for stage in machine.stages.values()]
        self.cycles = self._setups[0]
        self.stage = 0
        self.stage_starts = [0]
        self.words_this_cycle = 0
        # By the cycle from which they can be read.
        self.arrivals: dict[int, dict[Operand, Arrival[Value]]] = defaultdict(dict)
        # The files that results are written to, by the cycle in which they take a port.
        self.port_writes: dict[int, list[str]] = defaultdict(list)
        self._units = {unit.name: unit for unit in machine.units}
        self._occupancies: dict[str, _Occupancy] = defaultdict(_Occupancy)
        # For each register, how many results are on their way there.
        self.awaited = [0] * machine.sizes["r"]
        # For each register, the description of its file.
        self._limits = [machine.files[file] for file in machine.file_of]
        self._formulas: dict[int, _NumberedFormula[Value]] = {}
        self._port_reads: dict[str, set[int]] = defaultdict(set)

    def arrive(self, target: Operand, arrival: Arrival[Value], cycle: int) -> None:
        self.write(target, arrival.value)

    def circumstances(self) -> tuple[object, ...]:
        """All that decides whether straight code is legal from here, if no result is on its way."""
        return self.state.address, self.stage, self.words_this_cycle, self.ports_taken()

    def ports_taken(self) -> tuple[str, ...]:
        """The file of each result that takes a port in this cycle."""
        return tuple(self.port_writes.get(self.cycles, ()))

    def pass_over(self, words: int, cycles: int, ports_taken: Sequence[str]) -> None:
        """Move past straight code that has proved legal in these circumstances, and that the domain has computed."""
        self.state.address += words
        self.advance(cycles)
        self.port_writes[self.cycles] = list(ports_taken)

    def step(self, word: Expansion) -> Request | None:
        self.words_this_cycle += 1
        if self.words_this_cycle > (most := self.machine.memories.words_per_cycle):
            raise self.fault(Cause.SEQUENCER, f"it passes {most} words in a cycle")
        is_too_soon = self.words_this_cycle > 1 and self.machine.memories.paced and word.steers
        if is_too_soon and not isinstance(word.operations[0], CallHost):
            raise self.fault(Cause.SEQUENCER, "a control word must be the first of its cycle")
        return super().step(word)

    def start(self, operation: Start) -> None:
        unit = self._units[operation.unit_name]
        self._occupy(unit, operation)
        operands = []
        for source in operation.operands:
            assert isinstance(source, Operand)
            operands.append(self._read_through_port(unit, source))
        finish = self.cycles + operation.latency
        for result, value in zip(operation.results, self.results(operation, operands), strict=True):
            assert isinstance(result, Operand)
            self._send_off(unit, result, Arrival(value, operation, operands), finish)

    def results(self, operation: Start, operands: Sequence[Value]) -> list[Value]:
        """What a unit makes of its operands."""
        # To hash a formula would take longer than to compute it. The machine keeps it alive, so its `id` is its own.
        formula = self._formulas.get(id(operation.formula))
        if formula is None:
            formula = self._formulas[id(operation.formula)] = self._numbered(operation)
        self.state.modulus = operation.modulus
        values = [*operands, *formula.constants]
        value_at = values.__getitem__
        for step, positions in formula.steps:
            values.append(self.apply(step, [*map(value_at, positions)]))
        return [*map(value_at, formula.outputs)]

    def _numbered(self, operation: Start) -> _NumberedFormula[Value]:
        count = len(operation.operands)
        positions: dict[Place, int] = {Temporary(number): number for number in range(count)}
        positions[Register.ZERO] = count
        steps = []
        for step in operation.formula:
            steps.append((step, [positions[operand] for operand in step.reads]))
            positions[step.target] = count + len(steps)
        outputs = [positions[output] for output in operation.outputs]
        return _NumberedFormula([self.read(Register.ZERO)], steps, outputs)

    def settled(self, source: Operand) -> Value:
        """A register's value. Only as `old[n]` may it be read while a result is on its way there."""
        if source.space == "old":
            return self.read(Operand("r", source.offset))
        if self.awaited[source.offset]:
            ready = max(cycle for cycle, arrivals in self.arrivals.items() if source in arrivals)
            raise self.fault(Cause.NOT_READY, f"{source} needs {ready - self.cycles} more cycles")
        return self.read(source)

    def wait(self, operation: Wait) -> None:
        self.advance(number(operation.latency))

    def advance(self, cycles: int) -> None:
        self.cycles += cycles
        self.words_this_cycle = 0
        self._port_reads.clear()
        for cycle in list(self.port_writes):
            if cycle < self.cycles:
                del self.port_writes[cycle]
        for cycle in sorted(self.arrivals):
            if cycle > self.cycles:
                break
            for target, arrival in self.arrivals.pop(cycle).items():
                self.awaited[target.offset] -= 1
                self.arrive(target, arrival, cycle)

    def transfer(self, operation: Transfer) -> None:
        target, source = self.address(operation.target), self.address(operation.source)
        if self._stage_of(source) != self.stage or self._stage_of(target) != self.stage + 1:
            raise self.fault(Cause.WIRING, "`handover` copies from this stage to the next")
        self.move(target, source)

    def move(self, target: Operand, source: Operand) -> None:
        self.write(target, self.settled(source))

    def next_stage(self, operation: NextStage) -> None:
        self._require_drained()
        if self.stage + 1 == len(self._setups):
            raise self.fault(Cause.WIRING, "this is the last stage")
        self.stage += 1
        self.stage_starts.append(self.cycles)
        self.advance(self._setups[self.stage])

    def call_host(self, operation: CallHost) -> None:
        self._require_drained()
        if isinstance(operation.place, Operand) and operation.place.space == "old":
            operation = replace(operation, place=Operand("r", operation.place.offset))
        super().call_host(operation)

    def jump(self, operation: Jump) -> None:
        self._require_drained()
        super().jump(operation)

    def _stage_of(self, register: Operand) -> int:
        return self._limits[register.offset].stage

    def _occupy(self, unit: FunctionalUnit, operation: Start) -> None:
        if unit.stage != self.stage:
            raise self.fault(Cause.WIRING, f"{unit.name} belongs to another stage")
        use = self._occupancies[unit.name]
        if use.start != self.cycles:
            if use.free > self.cycles:
                raise self.fault(Cause.UNIT_BUSY, f"{unit.name} needs {use.free - self.cycles} more cycles")
            use.start, use.lanes = self.cycles, 0
        use.lanes += operation.lanes
        if use.lanes > unit.lanes:
            raise self.fault(Cause.UNIT_BUSY, f"{unit.name} has {unit.lanes} lanes")
        use.free = max(use.free, self.cycles + operation.busy)

    def _read_through_port(self, unit: FunctionalUnit, source: Operand) -> Value:
        file = self.machine.file_of[source.offset]
        if file not in unit.reads:
            raise self.fault(Cause.WIRING, f"{unit.name} cannot read {source}, which is in `{file}`")
        registers_read = self._port_reads[file]
        registers_read.add(source.offset)
        limits, reads = self._limits[source.offset], len(registers_read)
        if reads > limits.read_ports:
            raise self.fault(Cause.PORTS, f"`{file}` gives {limits.read_ports} operands in a cycle")
        if reads + self.port_writes.get(self.cycles, ()).count(file) > limits.ports:
            raise self.fault(Cause.PORTS, f"`{file}` has {limits.ports} ports for operands and results together")
        return self.settled(source)

    def _send_off(self, unit: FunctionalUnit, target: Operand, arrival: Arrival[Value], finish: int) -> None:
        file = self.machine.file_of[target.offset]
        limits = self._limits[target.offset]
        arrivals, writes = self.arrivals[finish + limits.delay], self.port_writes[finish]
        if file not in unit.writes:
            raise self.fault(Cause.WIRING, f"{unit.name} cannot write {target}, which is in `{file}`")
        if target in arrivals:
            raise self.fault(Cause.PORTS, f"two results would arrive in {target} at once")
        if writes.count(file) == (ports := min(limits.write_ports, limits.ports)):
            raise self.fault(Cause.PORTS, f"`{file}` takes {ports} results in a cycle")
        writes.append(file)
        arrivals[target] = arrival
        self.awaited[target.offset] += 1

    def _require_drained(self) -> None:
        if self.arrivals:
            raise self.fault(Cause.NOT_READY, f"the last result needs {max(self.arrivals) - self.cycles} more cycles")
