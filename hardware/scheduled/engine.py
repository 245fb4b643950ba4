"""A scheduled core as an engine. Its counts are those of the words that its retirement port shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import cast

from pairc.isa import Cause, Cost, Fault, Operand, ParallelMachine, Position, Program, placed
from pairc.isa.registers import Command, State
from pairc.simulator import Counters, Values

from ..driver import Bench, CoreEngine
from .core import ScheduledSample
from .formats import ScheduledFormats
from .issuer import HANDOVER_CYCLES, RESUME_LEAD, start_lead
from .paths import Paths


class ScheduledEngine(CoreEngine):
    """The bench must be tracing. If its core has only the paths of a `program`, that must be given here too.

    `samples` has the retirement port's, from the start on.
    """

    machine: ParallelMachine
    # The row that stops the core takes a cycle, and the model's word takes none.
    _stop_lag = 1

    def __init__(self, machine: ParallelMachine, bench: Bench, program: Program | None = None) -> None:
        super().__init__(machine, bench)
        paths = Paths.of(machine, program) if program else Paths.all(machine)
        self.formats = [ScheduledFormats(machine, paths, stage) for stage in range(len(machine.stages))]
        self._samples: list[ScheduledSample] = []

    @property
    def samples(self) -> list[ScheduledSample]:
        self._samples += [sample for sample in self.bench.take_samples() if sample.cycle >= self.first_cycle]
        return self._samples

    def beginnings(self, stage: int) -> list[int]:
        """The bench's cycles in which a stage began a run."""
        if len(self.formats) == 1:
            return [self.first_cycle]
        return [sample.cycle for sample in self.samples if sample.begins >> stage & 1]

    def origins(self) -> list[int]:
        """For each stage, the bench's cycle that is the model's 0. One that hands over has that much less `setup`."""
        first = self.beginnings(0)[0]
        return [first if formats.is_last else first - HANDOVER_CYCLES for formats in self.formats]

    def started(self) -> Iterator[tuple[int, int]]:
        """Each word that has started a unit, after its cycle."""
        bits, origins = self.machine.instruction.bits, self.origins()
        slots = [origins[formats.stage] for formats in self.formats for _ in formats.slots]
        for sample in self.samples:
            for slot, origin in enumerate(slots if sample.issue else ()):
                if word := (sample.starts >> slot * bits) % (1 << bits):
                    yield sample.cycle - origin, word

    def counters(self) -> Counters:
        issues = [sample for sample in self.samples if sample.issue]
        work = Cost(transfers=sum(sample.handed for sample in issues))
        for word, times in Counter(word for _, word in self.started()).items():
            work += self.machine.expand(word).cost * times
        counts = vars(work) | {"issued": sum(sample.passed for sample in issues)}
        bounds = [self.beginnings(stage)[0] for stage in range(len(self.formats))]
        bounds.append(max(sample.cycle for sample in issues if sample.ends))
        stage_cycles = tuple(end - start for start, end in pairwise(bounds))
        return Counters(sum(stage_cycles), **counts, host_cycles=self._host_cycles, stage_cycles=stage_cycles)

    def overlapped(self, program: Program, runs: Sequence[Values], cycle_limit: int) -> Iterator[dict[str, list[int]]]:
        """The outputs of each run, on a core of several stages, which is kept as full as the host can keep it."""
        machine, signature = self.machine, program.signature
        self.load(program.overlays[0].words)
        for register, word in program.data.items():
            self.write(Operand("r", register), [word])
        for number in range(len(runs) + len(self.formats)):
            if number < len(runs):
                for port, place in placed(signature.inputs, machine):
                    self.write(place, cast(list[int], runs[number][port.name]))
                self._await(Command.QUEUE, cycle_limit)
            if number >= len(self.formats):
                self._await(Command.FINISH, cycle_limit)
                yield {port.name: self.read(place, port.words) for port, place in placed(signature.outputs, machine)}

    def _await(self, command: Command, cycle_limit: int) -> None:
        self._put("command", command)
        if not self.bench.await_interrupt(cycle_limit):
            raise Fault(Cause.CYCLE_LIMIT, self._position(self.bench.peek()), f"the limit is {cycle_limit:,}")
        if self._get("status") == State.FAULT:
            raise self._fault()

    def _lead(self) -> int:
        if len(self.formats) > 1:
            return 0
        return start_lead(self.machine) if self._request is None else RESUME_LEAD

    def _position(self, port: ScheduledSample) -> Position:
        return Position("instruction", port.address)

    def _element(self, port: ScheduledSample) -> Operand:
        return Operand("r", port.request_address)
