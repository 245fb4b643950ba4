"""Executes the encoded words of a parallel machine on unknown words: the pipelined stepper, over terms.

That stepper holds each word to the machine's limits: a result is absent until its latency has passed, and units, ports,
stacks and the sequencer have only so much room. Here, in addition, a register holds nothing until it is written.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple, cast

from pairc.isa import (
    Arrival,
    Drain,
    Feed,
    Finish,
    Operand,
    ParallelMachine,
    PipelinedStepper,
    Port,
    Program,
    Service,
    micro,
    number,
    placed,
    service_for,
)

from ..ir.structure import Domain, Function
from .algebra import ZERO, Term, bits_of, digit_of, less, numbers, shifted_left
from .field_algebra import FieldAlgebra
from .ir_side import BranchlessIrRun
from .scenarios import Scenario
from .selecting_algebra import SelectingAlgebra
from .verdicts import Mismatch

# In order: each start of an operation, and each arrival of one of its results in a register.
_History = list[tuple[micro.Start, Operand | None]]


class _Stretch(NamedTuple):
    """Straight code that found the machine idle, left it so, and broke none of its limits."""

    history: _History
    words: int
    cycles: int
    ports_taken: tuple[str, ...]


class ParallelRun(PipelinedStepper[Term]):
    def __init__(
        self,
        machine: ParallelMachine,
        program: Program,
        algebra: FieldAlgebra | SelectingAlgebra,
        ir_side: BranchlessIrRun,
    ) -> None:
        super().__init__(machine)
        self._program = program
        self._algebra = algebra
        self._ir_side = ir_side
        self._proven: dict[tuple[object, ...], _Stretch] = {}
        self._history: _History = []
        self._agreements: dict[tuple[Function, int], bool] = {}
        self._fields = [Domain(field.name, field.modulus, machine.word_bits) for field in machine.field_types]
        self._registers: dict[micro.Place, Term] = {micro.Register.ZERO: ZERO}
        for register, word in program.data.items():
            self.write(Operand(machine.data, register), Term(word))

    @property
    def place(self) -> str:
        return f"word {self.position.address}"

    def run(self, scenario: Scenario) -> None:
        for port, place in placed(scenario.signature.inputs, self.machine):
            for offset, term in enumerate(scenario.input(port)):
                self.write(place + offset, term)
        code = self._program.overlays[0].words
        while True:
            self._run_straight(code, scenario)
            scenario.step()
            request = self.step(self.fetch(code))
            if request and self._serve(service_for(request, self._program, self.machine), scenario):
                return

    def _serve(self, service: Service, scenario: Scenario) -> bool:
        """Gives whether the run is over."""
        match service:
            case Feed(port_number, _, place):
                element = scenario.receive(port_number)
                self.state.flag = element is not None
                for offset, term in enumerate(element or ()):
                    self.write(place + offset, term)
                self.advance(service.cycles)
            case Drain(_, port, place):
                self._output(port, place, scenario)
                self.advance(service.cycles)
            case Finish(outputs):
                for port, place in outputs:
                    self._output(port, place, scenario)
        return isinstance(service, Finish)

    def _output(self, port: Port, place: Operand, scenario: Scenario) -> None:
        scenario.output(port, [self.read(place + offset) for offset in range(port.words)])

    def decide(self, register: micro.Register) -> int:
        return self.state.flag

    def _run_straight(self, code: Sequence[int], scenario: Scenario) -> None:
        """Go on to the next control word. The machine's limits are tested once for each way of getting there."""
        was_idle, circumstances = not self.arrivals, self.circumstances()
        if was_idle and (stretch := self._proven.get(circumstances)):
            scenario.step(stretch.words)
            self._repeat(stretch)
            return
        first_address, first_cycle = self.state.address, self.cycles
        self._history = []
        while (word := self.fetch(code)).is_start_or_wait:
            scenario.step()
            self.step(word)
        words = self.state.address - first_address
        if words and was_idle and not self.arrivals:
            self._proven[circumstances] = _Stretch(self._history, words, self.cycles - first_cycle, self.ports_taken())
        self._history = []

    def _repeat(self, stretch: _Stretch) -> None:
        # An operation's results for one register arrive in the order of its starts.
        on_the_way: dict[tuple[int, micro.Place], deque[Term]] = defaultdict(deque)
        for operation, arriving in stretch.history:
            if arriving is not None:
                self.write(arriving, on_the_way[id(operation), arriving].popleft())
                continue
            operands = [self.settled(cast(Operand, source)) for source in operation.operands]
            for target, term in zip(operation.results, self.results(operation, operands), strict=True):
                on_the_way[id(operation), target].append(term)
        self.pass_over(stretch.words, stretch.cycles, stretch.ports_taken)

    def start(self, operation: micro.Start) -> None:
        self._history.append((operation, None))
        super().start(operation)

    def arrive(self, target: Operand, arrival: Arrival[Term], cycle: int) -> None:
        self._history.append((arrival.operation, target))
        super().arrive(target, arrival, cycle)

    def read(self, place: micro.Place) -> Term:
        try:
            return self._registers[place]
        except KeyError:
            raise Mismatch(f"it reads {place}, which holds nothing") from None

    def write(self, place: micro.Place, value: Term) -> None:
        self._registers[place] = value

    def results(self, operation: micro.Start, operands: Sequence[Term]) -> list[Term]:
        """A quadratic product gives what the IR's own formula gave for these operands, if that is the same polynomial.

        Which products become conditions depends on the way of multiplying, and the unit's need not be the source's.
        """
        if len(operation.results) == 2:
            for function, results in self._ir_side.pair_calls.get(tuple(numbers(operands)), {}).items():
                if self._is_same_polynomial(function, operation):
                    return list(results)
        return super().results(operation, operands)

    def _is_same_polynomial(self, function: Function, operation: micro.Start) -> bool:
        # The machine keeps the formula alive, so its `id` is its own.
        key = function, id(operation.formula)
        if key not in self._agreements:
            point = [self._algebra.variable(("operand", each), False) for each in range(len(operation.operands))]
            by_ir, by_unit = self._ir_side.call(function, point), super().results(operation, point)
            self._agreements[key] = numbers(by_ir) == numbers(by_unit)
        return self._agreements[key]

    def apply(self, operation: micro.Compute, values: Sequence[Term]) -> Term:
        algebra, field, word_bits = self._algebra, self._fields[self.state.modulus], self.machine.word_bits
        match operation.function:
            case micro.Function.ADD:
                return algebra.add(values[0], values[1], field)
            case micro.Function.SUBTRACT:
                return algebra.subtract(values[0], values[1], field)
            case micro.Function.MULTIPLY:
                return algebra.multiply_on_machine(values[0], values[1], field)
            case micro.Function.MOVE:
                return values[0]
            case micro.Function.SELECT:
                a, b, flag = values
                return algebra.select(flag, a, b)
            case micro.Function.EQUAL:
                return algebra.equal(values[:1], values[1:])
            case micro.Function.LESS:
                return less(*values)
        n, bits = number(operation.n), number(operation.bits)
        match operation.function:
            case micro.Function.FROBENIUS:
                return algebra.frobenius(values[0], n)
            case micro.Function.MULTIPLE:
                # Only a quadratic product takes multiples, and that needs a prime field.
                return algebra.multiply(Term(n % field.modulus), values[0], field)
            case micro.Function.LITERAL:
                return Term(n)
            case micro.Function.SHIFT_LEFT:
                return shifted_left(values[0], n, word_bits)
            case micro.Function.BITS if operation.target is micro.Register.FLAG:
                # The algebra's `select` takes the whole condition, as it does from the IR.
                return values[0]
            case micro.Function.BITS:
                return bits_of(values[0], n, bits, word_bits)
            case micro.Function.DIGIT:
                return digit_of(values[0], values[1], bits, word_bits)
        raise NotImplementedError(f"no unit of a parallel machine computes {operation.function.value}")
