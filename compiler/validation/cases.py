"""Holds a parallel machine's program against the IR, in every case of its conditions at once.

Both sides run with all conditions unknown. If they agree, they do so in every case. If not, the code may still be
right, since a condition is 0 or 1, and so c·c = c: a back end may turn `c && c` into `c`. Then the first condition is
fixed to 0 and to 1, and each half is judged in the same way. A fault is a case that differs with none left unknown.

Where units compare and select, a condition is just a name, and there are no cases.
"""

from math import ceil

from pairc.isa import Fault, ParallelMachine, Program

from ..ir.structure import Function
from .field_algebra import FieldAlgebra
from .ir_side import BranchlessIrRun
from .parallel_side import ParallelRun
from .scenarios import MAX_STEPS, Choices, Scenario
from .selecting_algebra import SelectingAlgebra
from .verdicts import Inconclusive, Mismatch

# In a small field, random numbers coincide too often, so as many points are tried as have this many bits together.
CERTAINTY_BITS = 128
# For each bit of an element, the most words that one operation of the IR takes, and one comparison.
WORDS_PER_STEP_AND_BIT = 4
WORDS_PER_COMPARISON_AND_BIT = 16
MIN_WORDS_PER_STEP = 600
# Finding the case that shows a fault takes two runs for each condition, so this is ample.
SPARE_RUNS = 256


class Cases:
    def __init__(self, function: Function, program: Program, machine: ParallelMachine) -> None:
        self.place = "its end"
        self._function = function
        self._program = program
        self._machine = machine
        self._stream_length = 0

    def compare(self) -> None:
        has_streams = Scenario(self._program.signature, SelectingAlgebra(self._machine)).has_streams
        # Every round of a stream is the same code, so two show all that a longer one would.
        for length in (0, 2) if has_streams else (0,):
            self._stream_length = length
            if self._machine.compares_and_selects:
                self._compare_names()
                continue
            for point in range(ceil(CERTAINTY_BITS / self._machine.word_bits)):
                self._compare_at(point)

    def _compare_names(self) -> None:
        algebra = SelectingAlgebra(self._machine)
        expected = Scenario(self._program.signature, algebra, Choices(self._stream_length))
        ir_side = BranchlessIrRun(expected)
        ir_side.program(self._function)
        if difference := self._difference(expected, algebra, ir_side, comparisons=0):
            raise Mismatch(difference)

    def _compare_at(self, point: int) -> None:
        pending: list[dict[int, int]] = [{}]
        runs = most_conditions = 0
        while pending:
            fixed = pending.pop()
            difference, free = self._run(point, fixed)
            if difference and not free:
                raise Mismatch(difference)
            if difference:
                pending += [fixed | {free[0]: 0}, fixed | {free[0]: 1}]
            runs += 1
            most_conditions = max(most_conditions, len(free))
            if runs > SPARE_RUNS + 4 * most_conditions:
                raise Inconclusive(f"its {most_conditions} conditions would have to be tried in too many combinations")

    def _run(self, point: int, fixed: dict[int, int]) -> tuple[str | None, list[int]]:
        """How the sides differ, and the conditions that were unknown, in the order in which the IR meets them."""
        algebra = FieldAlgebra(self._machine, point, fixed)
        expected, ir_side = self._run_ir(algebra)
        return self._difference(expected, algebra, ir_side, algebra.comparisons), list(algebra.free)

    def _difference(
        self, expected: Scenario, algebra: FieldAlgebra | SelectingAlgebra, ir_side: BranchlessIrRun, comparisons: int
    ) -> str | None:
        found = expected.twin(self._most_words(expected.steps, comparisons))
        machine_side = ParallelRun(self._machine, self._program, algebra, ir_side)
        try:
            machine_side.run(found)
        except (Fault, Mismatch, Inconclusive) as reason:
            self.place = machine_side.place
            raise Mismatch(str(reason)) from None
        return expected.difference(found)

    def _run_ir(self, algebra: FieldAlgebra) -> tuple[Scenario, BranchlessIrRun]:
        """Repeated until the algebra knows from the start all the elements that are tested."""
        steps = 0
        while True:
            scenario = Scenario(self._program.signature, algebra, Choices(self._stream_length))
            ir_side = BranchlessIrRun(scenario)
            ir_side.program(self._function)
            if not algebra.start_again():
                return scenario, ir_side
            steps += scenario.steps
            if steps > MAX_STEPS:
                raise Inconclusive("too many of its own powers may be comparisons")

    def _most_words(self, steps: int, comparisons: int) -> int:
        """A run of the machine that is longer than this has lost its way."""
        bits = self._machine.word_bits
        words_per_step = max(MIN_WORDS_PER_STEP, WORDS_PER_STEP_AND_BIT * bits)
        return words_per_step * steps + WORDS_PER_COMPARISON_AND_BIT * bits * comparisons
