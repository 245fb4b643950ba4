"""Runs a passage with no values, to learn whether its schedule is legal, and whether a core can keep up with it."""

from collections.abc import Sequence

from pairc.isa import Expansion, Fault, Operand, ParallelMachine, PipelinedStepper, micro

# A generated sequencer that is not `paced` follows one control word a cycle, and runs up to 16 cycles ahead of the
# units. A passage may use up this much of that lead, and wins it back by its last wait.
LEAD = 8
# After a call on the host, it has time for one control word only.
LEAD_AFTER_HOST = 1
# No passage has an endless loop but over a stream, and that shows all in its second round.
ELEMENTS = 2


class _Rehearsal(PipelinedStepper[None]):
    def __init__(self, machine: ParallelMachine, stage: int) -> None:
        super().__init__(machine)
        self.stage = stage
        self.lead = LEAD
        self._requests = 0

    def read(self, place: micro.Place) -> None:
        return None

    def write(self, place: micro.Place, value: None) -> None:
        pass

    def results(self, operation: micro.Start, operands: Sequence[None]) -> list[None]:
        return [None] * len(operation.results)

    def decide(self, register: micro.Register) -> int:
        self._requests += 1
        return self._requests <= ELEMENTS

    def move(self, target: Operand, source: Operand) -> None:
        self.settled(source)

    def follow(self, word: Expansion, has_waited: bool) -> None:
        if self.step(word):
            self.advance(1)
            self.lead = LEAD_AFTER_HOST
        elif word.cycles:
            self.lead = min(LEAD, self.lead + word.cycles - 1)
        elif not (word.is_start_or_wait or has_waited):
            self.lead -= 1


def is_legal(machine: ParallelMachine, stage: int, words: Sequence[int], end: int) -> bool:
    """From an idle machine at address 0, until `end` is reached outside any call."""
    rehearsal, has_waited = _Rehearsal(machine, stage), False
    state = rehearsal.state
    try:
        while state.address != end or state.calls:
            word = rehearsal.fetch(words)
            rehearsal.follow(word, has_waited)
            has_waited = bool(word.cycles)
            if rehearsal.lead < 0 and not machine.memories.paced:
                return False
    except Fault:
        return False
    return True
