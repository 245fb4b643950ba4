"""The steps of a run, and then the fault that ends it, if a core can find that fault too."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from pairc.isa import Diagnostic, Fault, PaircError
from pairc.isa.registers import FaultCode

from ..engines.events import Record, word_name
from ..engines.interface import SteppingEngine
from ..host import Host


@dataclass(frozen=True)
class FaultRecord:
    """The step that faults. `writes` has what it stored in M1 and M2 before that; what it did to M0 is not defined."""

    number: int
    cycle: int
    overlay: int
    fault: Fault
    writes: dict[str, int]

    @property
    def code(self) -> FaultCode:
        return FaultCode[self.fault.cause.name]

    def text(self) -> str:
        fields = [f"step={self.number} cycle={self.cycle} pc={self.fault.position} fault={self.code:d}"]
        fields += [f"{name}={value:x}" for name, value in self.writes.items()]
        return f"{' '.join(fields)} ; {self.fault.cause.value}\n"

    def diagnostic(self, host: Host, message: str) -> Diagnostic:
        return host.symbols.diagnostic(message, self.overlay, self.fault.position, self.fault.callers)


class Steps:
    """To be iterated once. Afterwards `count` steps have ended, and `fault` is None if the program halted.

    The cycle limit and the use of a word that was never written are the simulator's own checks, and remain errors.
    """

    def __init__(self, host: Host, cycle_limit: int) -> None:
        self.count = 0
        self.fault: FaultRecord | None = None
        self._host, self._cycle_limit = host, cycle_limit

    def __iter__(self) -> Iterator[Record]:
        host = self._host
        cycle = cast(SteppingEngine, host.engine).cycles
        try:
            for record in host.records(self._cycle_limit):
                self.count, cycle = self.count + 1, record.cycle + record.cycles
                yield record
        except PaircError as error:
            fault = error.__cause__
            if not isinstance(fault, Fault) or fault.cause.name not in FaultCode.__members__:
                raise
            writes = {}
            for event in cast(SteppingEngine, host.engine).events:
                if event.target and event.target.space != "m0":
                    writes[word_name(event.target)] = event.new
            self.fault = FaultRecord(self.count, cycle, host.overlay, fault, writes)
