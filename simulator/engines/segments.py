"""The native engine of a parallel machine. No word branches on data, so a run is a few fixed sequences of operations.

A *segment* is all that runs between two calls on the host, from one state of the sequencer. It runs in Python at first,
which holds it to the machine's rules. Once repeating it there has cost as much as a translation would, it becomes a
tape for machine code. So a run that repeats little never loads LLVM. Segments are kept for later runs on the machine.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from pairc.isa import ParallelMachine, Request

from .interface import stop_if_abandoned
from .parallel import ParallelEngine

if TYPE_CHECKING:
    from .native.tapes import Tape

# Effort counts words that are held to the rules, or translated. So many of a proven stretch cost as much as one.
REPEATS_PER_EFFORT = 10
# What it takes to load LLVM and the executor.
LOADING_EFFORT = 20_000
# To translate a longer segment would delay the run that first meets it, and no tape is made past the second length.
LONGEST_IN_FIRST_RUN, LONGEST = 20_000, 2_000_000
MOST_SEGMENTS = 10_000
MOST_CODES = 16


@dataclass(eq=False)
class _Segment:
    """`effort` has been spent on repeating it, and `first_run` stands for the run that met it."""

    words: int
    first_run: object
    effort: int = 0
    tape: "Tape | None" = None


@dataclass
class _Code:
    segments: dict[object, _Segment] = field(default_factory=dict)
    effort: int = 0


_codes: WeakKeyDictionary[ParallelMachine, dict[tuple[int, ...], _Code]] = WeakKeyDictionary()


class SegmentEngine(ParallelEngine):
    def __init__(self, machine: ParallelMachine) -> None:
        super().__init__(machine)
        self._known = _Code()
        self._this_run = object()

    def load(self, words: Sequence[int]) -> None:
        super().load(words)
        codes, key = _codes.setdefault(self.machine, {}), tuple(words)
        if key not in codes and len(codes) >= MOST_CODES:
            codes.clear()
        self._known = codes.setdefault(key, _Code())

    def run(self, cycle_limit: int) -> Request:
        state, segments = self.state, self._known.segments
        key = (state.address, state.flag, state.calls, state.loops)
        segment = segments.get(key)
        if segment and (request := self._replayed(segment, cycle_limit)):
            return request
        checked, repeated = self.words_checked, self.words_repeated
        request = super().run(cycle_limit)
        checked, repeated = self.words_checked - checked, self.words_repeated - repeated
        if segment:
            effort = checked + repeated // REPEATS_PER_EFFORT
            segment.effort += effort
            self._known.effort += effort
        elif len(segments) < MOST_SEGMENTS:
            segments[key] = _Segment(checked + repeated, self._this_run)
        return request

    def _replayed(self, segment: _Segment, cycle_limit: int) -> Request | None:
        """None leaves the segment to Python, which also words any fault."""
        stop_if_abandoned()
        stepper = self._stepper
        if segment.tape is None and self._is_worth_a_tape(segment):
            from .native.tapes import Tape

            segment.tape = Tape(self.machine, self.code, stepper.state)
        tape = segment.tape
        if tape is None or stepper.cycles + tape.cycles > cycle_limit or not tape.run(stepper.registers):
            return None
        self._executed[tape] += 1
        stepper.events = None
        stepper.state.address, stepper.state.calls, stepper.state.loops = tape.end
        stepper.stage_starts += tape.stage_starts
        stepper.stage += len(tape.stage_starts)
        stepper.advance(tape.cycles)
        return tape.request

    def _is_worth_a_tape(self, segment: _Segment) -> bool:
        longest = LONGEST_IN_FIRST_RUN if segment.first_run is self._this_run else LONGEST
        return segment.words <= min(longest, segment.effort) and self._known.effort >= LOADING_EFFORT
