"""A scheduled core as an engine. Its counts are those of the words that its retirement port shows."""

from collections import Counter
from collections.abc import Iterator

from pairc.isa import Cost, Operand, ParallelMachine, Position
from pairc.simulator import Counters

from ..driver import Bench, CoreEngine
from .core import ScheduledSample
from .formats import ScheduledFormats
from .issuer import RESUME_LEAD, start_lead


class ScheduledEngine(CoreEngine):
    """The bench must be tracing. `samples` has the retirement port's, from the first cycle of the schedule on."""

    machine: ParallelMachine
    # The row that stops the core takes a cycle, and the model's word takes none.
    _stop_lag = 1

    def __init__(self, machine: ParallelMachine, bench: Bench) -> None:
        super().__init__(machine, bench)
        self._formats = ScheduledFormats(machine)
        self._samples: list[ScheduledSample] = []

    @property
    def samples(self) -> list[ScheduledSample]:
        self._samples += [sample for sample in self.bench.take_samples() if sample.cycle >= self.first_cycle]
        return self._samples

    def started(self) -> Iterator[tuple[int, int]]:
        """Each word that has started a unit, after its cycle."""
        bits = self._formats.code
        for sample in self.samples:
            for slot in range(len(self._formats.slots) if sample.issue else 0):
                if word := (sample.starts >> slot * bits) % (1 << bits):
                    yield sample.cycle - self.first_cycle, word

    def counters(self) -> Counters:
        work = Cost()
        for word, times in Counter(word for _, word in self.started()).items():
            work += self.machine.expand(word).cost * times
        counts = vars(work) | {"issued": sum(sample.passed for sample in self.samples if sample.issue)}
        cycles = self._counted(self._stopped_at)
        return Counters(cycles, **counts, host_cycles=self._host_cycles, stage_cycles=(cycles,))

    def _lead(self) -> int:
        return start_lead(self.machine) if self._request is None else RESUME_LEAD

    def _position(self, port: ScheduledSample) -> Position:
        return Position("instruction", port.address)

    def _element(self, port: ScheduledSample) -> Operand:
        return Operand("r", port.request_address)
