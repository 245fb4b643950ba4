"""The engine of the parallel architecture: the stepper over numbers, which holds every word to the machine's limits."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Protocol

from pairc.isa import (
    Arrival,
    Cause,
    Cost,
    Expansion,
    Instruction,
    Operand,
    ParallelMachine,
    PipelinedStepper,
    Request,
    Sequencer,
    Space,
    micro,
)

from .events import UNWRITTEN, Event, UnitName
from .field_arithmetic import FieldArithmetic
from .interface import Counters, stop_if_abandoned
from .stretches import Stretch


class _Numbers(PipelinedStepper[int]):
    """The domain whose values are elements of the machine's field. It notes `events` only if that is a list."""

    def __init__(self, machine: ParallelMachine) -> None:
        super().__init__(machine)
        self.arithmetic = FieldArithmetic(machine)
        self.registers = [UNWRITTEN] * machine.sizes["r"]
        self.events: list[Event] | None = None

    def read(self, place: micro.Place) -> int:
        assert isinstance(place, Operand)
        return self.registers[place.offset]

    def write(self, place: micro.Place, value: int) -> None:
        assert isinstance(place, Operand)
        self.registers[place.offset] = value

    def decide(self, register: micro.Register) -> int:
        return self.state.flag

    def results(self, operation: micro.Start, operands: Sequence[int]) -> list[int]:
        """The stepper would look up each function and each temporary anew, which takes longer than to compute."""
        formula = self.arithmetic.formula(operation)
        values = [*operands, 0]
        for function, a, b in formula.steps:
            values.append(function(values[a], values[b]))
        return [values[output] for output in formula.outputs]

    def settled(self, source: Operand) -> int:
        value = super().settled(source)
        if value is UNWRITTEN:
            raise self.fault(Cause.UNWRITTEN, str(source))
        return value

    def arrive(self, target: Operand, arrival: Arrival[int], cycle: int) -> None:
        if self.events is not None:
            unit: UnitName = "multiplier" if arrival.operation.unit is micro.Unit.MULTIPLIER else "adder"
            old = self.registers[target.offset]
            self.events.append(Event(unit, target, old, arrival.value, operands=tuple(arrival.operands), cycle=cycle))
        self.registers[target.offset] = arrival.value

    def move(self, target: Operand, source: Operand) -> None:
        old = self.read(target)
        super().move(target, source)
        if self.events is not None:
            self.events.append(Event("transfer", target, old, self.read(target), source))


class _Costed(Protocol):
    @property
    def cost(self) -> Cost: ...


class ParallelEngine:
    """A `SteppingEngine`. A result is an event of the `wait` during which it arrives."""

    word: int
    instruction: Instruction

    def __init__(self, machine: ParallelMachine) -> None:
        self.machine = machine
        self.code: Sequence[int] = ()
        self.before = Sequencer()
        self.events: list[Event] = []
        self._stepper = _Numbers(machine)
        self._host_cycles = 0
        # How often each word has been executed alone, and each stretch as a whole.
        self._executed: dict[_Costed, int] = defaultdict(int)
        self._stretches: dict[tuple[object, ...], Stretch] = {}
        # The words that have been held to the rules, and those that have run again without.
        self.words_checked = self.words_repeated = 0

    @property
    def state(self) -> Sequencer:
        return self._stepper.state

    @property
    def cycles(self) -> int:
        return self._stepper.cycles

    @property
    def memories(self) -> dict[Space, list[int]]:
        return {"r": self._stepper.registers}

    # The host's side

    def load(self, words: Sequence[int]) -> None:
        self.code, self._stretches = words, {}

    def write(self, place: Operand, words: Sequence[int]) -> None:
        registers, events = self._stepper.registers, self._stepper.events
        if events is not None:
            for number, word in enumerate(words):
                events.append(Event("host", place + number, registers[place.offset + number], word))
        registers[place.offset : place.offset + len(words)] = words

    def read(self, place: Operand, count: int) -> list[int]:
        return [self._stepper.settled(place + offset) for offset in range(count)]

    def set_flag(self, flag: bool) -> None:
        self._stepper.state.flag = flag

    def wait(self, cycles: int) -> None:
        self._stepper.advance(cycles)
        self._host_cycles += cycles

    def run(self, cycle_limit: int) -> Request:
        self._stepper.events = None
        while True:
            stop_if_abandoned()
            self._run_straight(cycle_limit)
            if request := self._execute(self._stepper.fetch(self.code), cycle_limit):
                return request

    def counters(self) -> Counters:
        # Few costs differ, and to add them is slow.
        by_cost: Counter[Cost] = Counter()
        for executed, times in self._executed.items():
            by_cost[executed.cost] += times
        work = Cost()
        for cost, times in by_cost.items():
            work += cost * times
        starts = self._stepper.stage_starts
        ends = [*starts[1:], self.cycles]
        stage_cycles = tuple(end - start for start, end in zip(starts, ends, strict=True))
        return Counters(cycles=self.cycles, **vars(work), host_cycles=self._host_cycles, stage_cycles=stage_cycles)

    def memory(self, space: Space) -> list[int]:
        return [int(word) for word in self._stepper.registers]

    # Words

    def step(self, cycle_limit: int) -> Request | None:
        stepper = self._stepper
        # Records keep the states that they are given, so each step works on a new one.
        self.before, stepper.state = stepper.state, copy(stepper.state)
        self.events = stepper.events = []
        word = stepper.fetch(self.code)
        self.word, self.instruction = self.code[stepper.state.address], word.instruction
        return self._execute(word, cycle_limit)

    def _execute(self, word: Expansion, cycle_limit: int) -> Request | None:
        self._executed[word] += 1
        self.words_checked += 1
        request = self._stepper.step(word)
        if word.cycles and self._stepper.cycles > cycle_limit:
            raise self._stepper.fault(Cause.CYCLE_LIMIT, f"the limit is {cycle_limit:,}")
        return request

    def _run_straight(self, cycle_limit: int) -> None:
        """Go on to the next control word; at once, if this way has been taken before in the same circumstances."""
        stepper = self._stepper
        was_idle = not stepper.arrivals
        circumstances = stepper.circumstances()
        stretch = self._stretches.get(circumstances)
        if was_idle and stretch and stepper.cycles + stretch.cycles <= cycle_limit:
            self._repeat(stretch)
            return
        words = []
        while (word := stepper.fetch(self.code)).is_start_or_wait:
            self._execute(word, cycle_limit)
            words.append(word)
        if words and was_idle and not stepper.arrivals:
            self._stretches[circumstances] = Stretch(stepper.arithmetic, words, stepper.ports_taken())

    def _repeat(self, stretch: Stretch) -> None:
        stepper = self._stepper
        stretch.run(stepper.registers)
        self._executed[stretch] += 1
        self.words_repeated += len(stretch.words)
        stepper.pass_over(len(stretch.words), stretch.cycles, stretch.ports_taken)
