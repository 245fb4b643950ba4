"""Straight code of a parallel machine that has proved legal once, ready to run again without the checks.

Whether a schedule is legal does not depend on the data. So a stretch that starts on an idle machine, and leaves it
idle, is legal every time. Nor does it depend on the data which result a word finds in a register. So all that remains
of a stretch is the steps of its units' formulas, each with the numbers of the values that it takes.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from pairc.isa import Cost, Expansion, Operand, micro

from .field_arithmetic import Binary, FieldArithmetic


class Stretch:
    """`ports_taken` has the file of each result that takes a port in the last cycle."""

    def __init__(self, arithmetic: FieldArithmetic, words: Sequence[Expansion], ports_taken: Sequence[str]) -> None:
        self.words = words
        self.ports_taken = ports_taken
        self.cycles = sum(word.cycles for word in words)
        self._arithmetic = arithmetic

    # Many stretches never run a second time, so these wait until they are needed.

    @cached_property
    def cost(self) -> Cost:
        total = Cost()
        for cost, times in Counter(word.cost for word in self.words).items():
            total += cost * times
        return total

    @cached_property
    def _numbering(self) -> "_ValueNumbering":
        return _ValueNumbering(self._arithmetic, self.words)

    def run(self, registers: list[int]) -> None:
        values = [*registers, 0]
        for function, a, b in self._numbering.steps:
            values.append(function(values[a], values[b]))
        for register, value in self._numbering.held.items():
            registers[register] = values[value]


class _ValueNumbering:
    """The first values are what the registers hold at the start. Then comes 0, and then the result of each step.

    `held` has the value in each register that has been written.
    """

    def __init__(self, arithmetic: FieldArithmetic, words: Sequence[Expansion]) -> None:
        self.steps: list[tuple[Binary, int, int]] = []
        self.held: dict[int, int] = {}
        self._arithmetic = arithmetic
        self._machine = arithmetic.machine
        self._zero = self._machine.sizes["r"]
        self._cycle = 0
        # By the cycle from which they can be read: registers, with their new values.
        self._arrivals: dict[int, dict[int, int]] = defaultdict(dict)
        for word in words:
            (operation,) = word.operations
            if isinstance(operation, micro.Start):
                self._start(operation)
            else:
                self._wait(word.cycles)

    def _start(self, operation: micro.Start) -> None:
        formula = self._arithmetic.formula(operation)
        values = []
        for register in map(_register, operation.operands):
            values.append(self.held.get(register, register))
        values.append(self._zero)
        for function, a, b in formula.steps:
            self.steps.append((function, values[a], values[b]))
            values.append(self._zero + len(self.steps))
        for result, output in zip(operation.results, formula.outputs, strict=True):
            register = _register(result)
            file = self._machine.files[self._machine.file_of[register]]
            self._arrivals[self._cycle + operation.latency + file.delay][register] = values[output]

    def _wait(self, cycles: int) -> None:
        self._cycle += cycles
        for cycle in sorted(self._arrivals):
            if cycle <= self._cycle:
                self.held.update(self._arrivals.pop(cycle))


def _register(place: micro.Place) -> int:
    assert isinstance(place, Operand)
    return place.offset
