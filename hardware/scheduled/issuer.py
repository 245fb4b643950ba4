"""The queue of rows, and the clock of the schedule."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from pairc.isa import ParallelMachine
from pairc.isa.registers import State

from .formats import ScheduledFormats

# After an answer the sequencer needs a cycle for `branchnot`, and one for the first row.
RESUME_LEAD = 2
# How far the sequencer runs ahead where control words may share a cycle.
QUEUED_ROWS = 16
# From the end of one stage to the beginning of the next. The core takes them out of the earlier one's `setup`.
HANDOVER_CYCLES = 2


def start_lead(machine: ParallelMachine) -> int:
    """The cycles in which the queue fills, between `START` and the first of the schedule."""
    return RESUME_LEAD if machine.memories.paced else QUEUED_ROWS


class Issuer(wiring.Component):
    """`row` holds while `issues`. If no row is there when one is due, the core `stalls`: all its units stand still."""

    def __init__(self, machine: ParallelMachine, formats: ScheduledFormats) -> None:
        self._depth = start_lead(machine) + 1
        self._first_wait = list(machine.stages.values())[formats.stage].setup
        if not formats.is_relayed:
            self._first_wait += start_lead(machine)
        elif not formats.is_last:
            self._first_wait -= HANDOVER_CYCLES
        super().__init__(
            {
                **dict.fromkeys(("starts", "resumes", "pushes"), In(1)),
                "pushed": In(formats.row),
                "row": Out(formats.row),
                **dict.fromkeys(("has_room", "issues", "stalls", "stops"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        queue = m.submodules.queue = SyncFIFO(width=self.row.shape().size, depth=self._depth)
        is_running, waiting = Signal(), Signal(max(len(self.row.cycles), self._first_wait.bit_length()))
        is_due = is_running & (waiting == 0)
        m.d.comb += [
            queue.w_en.eq(self.pushes),
            queue.w_data.eq(self.pushed),
            queue.r_en.eq(is_due),
            self.has_room.eq(queue.w_rdy),
            self.row.eq(queue.r_data),
            self.issues.eq(is_due & queue.r_rdy),
            self.stalls.eq(is_due & ~queue.r_rdy),
            self.stops.eq(self.issues & (self.row.state != State.BUSY)),
        ]
        with m.If(self.starts | self.resumes):
            m.d.sync += [is_running.eq(1), waiting.eq(Mux(self.starts, self._first_wait, RESUME_LEAD))]
        with m.Elif(self.stops):
            m.d.sync += is_running.eq(0)
        with m.Elif(self.issues):
            m.d.sync += waiting.eq(self.row.cycles - 1)
        with m.Elif(waiting != 0):
            m.d.sync += waiting.eq(waiting - 1)
        return m
