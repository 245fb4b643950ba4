"""One run on fixed inputs, to be traced, debugged, profiled or held against hardware."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pairc import simulator
from pairc.isa import AnyMachine, Image
from pairc.simulator import (
    EVERY_STEP,
    Comparison,
    Debugger,
    Host,
    Printed,
    Profile,
    Run,
    Selection,
    TraceFormat,
    Values,
)

from .catalogue import LIBRARY

ResultT = TypeVar("ResultT")


class Inspected(Protocol):
    """What an inspection needs of the `Executable` that makes it."""

    @property
    def machine(self) -> AnyMachine: ...

    @property
    def image(self) -> Image: ...

    @property
    def explanation(self) -> tuple[str, ...]: ...


@dataclass(frozen=True, repr=False)
class Inspection(Generic[ResultT]):
    """What `Executable.inspect` gives. Each method starts afresh on the reference engine, with the same draws."""

    executable: Inspected
    _as_result: Callable[[Run], ResultT]
    _inputs: Values
    _seed: int
    _cycle_limit: int

    def trace(
        self,
        path: str | Path | None = None,
        *,
        vcd: str | Path | None = None,
        format: TraceFormat | None = None,
        selection: Selection = EVERY_STEP,
    ) -> ResultT:
        """Write a trace, a waveform or both. A fault or a failed `assert` is raised once they are written."""
        run = simulator.record_run(
            self._load(),
            trace=Path(path) if path else None,
            vcd=Path(vcd) if vcd else None,
            trace_format=format,
            selection=selection,
            cycle_limit=self._cycle_limit,
        )
        return self._as_result(replace(run, prints=self._probe()))

    def check_assertions(self) -> None:
        """Raise if an `assert` of the source fails. The other methods look at the chip's program, which has none."""
        self._probe()

    def debug(self) -> Debugger:
        from pairc.compiler import Evaluator

        evaluator = Evaluator(self.executable.image, self.executable.machine, LIBRARY)
        return Debugger(self._load, evaluator, self._cycle_limit)

    def profile(self, volts: float | None = None, megahertz: float | None = None) -> Profile:
        machine, point = self.executable.machine, None
        if machine.power or (volts, megahertz) != (None, None):
            point = simulator.supply(machine, volts, megahertz)
        return simulator.profile(self._load(), point, self._cycle_limit)

    def export(self, directory: str | Path, selection: Selection = EVERY_STEP) -> list[Path]:
        """Write the initial and expected memories for $readmemh, and the expected trace."""
        return simulator.export_run(self._load(), Path(directory), selection, self._cycle_limit)

    def compare(self, path: str | Path, ignore: Collection[str] = (), selection: Selection = EVERY_STEP) -> Comparison:
        """Hold another implementation's trace against the model."""
        return simulator.compare_trace(
            self._load(), Path(path), ignore=ignore, selection=selection, cycle_limit=self._cycle_limit
        )

    def _probe(self) -> tuple[Printed, ...]:
        image, machine = self.executable.image, self.executable.machine
        return simulator.run_probes(machine, image, self._inputs, "native", self._seed, self._cycle_limit)

    def _load(self) -> Host:
        image, machine = self.executable.image, self.executable.machine
        return simulator.start(image, self._inputs, machine=machine, trust_inputs=True, seed=self._seed)
