"""The tape of a parallel machine. A result is formed in a latch, and is transferred to its register when it arrives.

A cell has the bits that a generated core holds: Montgomery's form if the machine has it, and two planes for trits.
"""

from collections.abc import Sequence

from pairc.isa import Arrival, Image, Operand, ParallelMachine, PipelinedStepper, PolynomialField, micro, number

from ..engines.native.replay import FLAG, ZERO, Kind
from ..engines.native.tape_executor import Cells, cells_of
from ..inputs import Values
from .recording import Recording, Source

Function = micro.Function

LIMB_BITS = 64
# How many registers a unit has for itself. The quadratic product needs the most.
PRIVATE_REGISTERS = 4
_OF_TWO_WORDS = {Function.SELECT: Kind.SELECT, Function.EQUAL: Kind.EQUAL, Function.LESS: Kind.LESS}


class ParallelRecording(Recording, PipelinedStepper[Source]):
    """The lanes that work in one cycle give a point each, as if each had its own probe, which favours the attacker.

    Its spare cells are a latch for each register, the units' own registers, the subtractor's output, and the factor
    that turns the replay's Montgomery product into a plain one.
    """

    machine: ParallelMachine

    def __init__(self, machine: ParallelMachine, image: Image, inputs: Values) -> None:
        super().__init__(machine, image, spare_cells=machine.sizes["r"] + PRIVATE_REGISTERS + 2)
        self._private = self._spare + machine.sizes["r"]
        self._difference = self._private + PRIVATE_REGISTERS
        # By register, the latches that no result waits in. It gets more if several results are on their way there.
        self._free_latches = [[self._spare + register] for register in range(machine.sizes["r"])]
        # Where the operation that is being started has its outputs.
        self._latches: dict[micro.Place, int] = {}
        self._operand_count = 0
        self._constants: dict[int, int] = {}
        self._matrices: dict[int, int] = {}
        self._cells = cells_of(machine)
        if isinstance(machine.field, PolynomialField):
            self._polynomials.append(machine.field.polynomial)
        elif machine.radix == 1:
            # The replay's arithmetic needs a spare bit above the modulus.
            self._cells = Cells((machine.word_bits // LIMB_BITS + 1) * LIMB_BITS)
            factor = self._preset[self._difference + 1] = pow(4, self._cells.bits, machine.moduli[0])
            self._constants[factor] = self._difference + 1
        self._make_tape(inputs, self._cells)

    def read(self, place: micro.Place) -> Source:
        if isinstance(place, Operand):
            return Source(Kind.TRANSFER, self._cell(place))
        assert place is micro.Register.ZERO
        return Source(Kind.TRANSFER, ZERO)

    def write(self, place: micro.Place, value: Source) -> None:
        assert isinstance(place, Operand)
        self._add(self._cell(place), value)

    def decide(self, register: micro.Register) -> int:
        """Only the end of a stream steers, and that comes at the same place in every run."""
        return self._record.before.flag

    def call_host(self, operation: micro.CallHost) -> None:
        super().call_host(operation)
        # The host takes its time, so the next word opens a cycle.
        self.advance(1)

    def start(self, operation: micro.Start) -> None:
        self._latches, self._operand_count = {}, len(operation.operands)
        for output, result in zip(operation.outputs, map(self.address, operation.results), strict=True):
            free = self._free_latches[result.offset]
            self._latches[output] = free.pop() if free else self._further_cell(0)
        super().start(operation)

    def arrive(self, target: Operand, arrival: Arrival[Source], cycle: int) -> None:
        super().arrive(target, arrival, cycle)
        self._free_latches[target.offset].append(arrival.value.a)

    def apply(self, operation: micro.Compute, values: Sequence[Source]) -> Source:
        """Each step is written at once, to a latch or to one of the unit's own registers."""
        if operation.target is micro.Register.INDEX:
            # It is only a wire to the shifter.
            return values[0]
        target = self._inside_unit(operation.target)
        a, b, *_ = [value.a for value in values] + [ZERO, ZERO]
        if operation.function is Function.SUBTRACT and not self._polynomials:
            self._add(self._difference, Source(Kind.DIFFERENCE, a, b, m=self.machine.word_bits))
        self._add(target, self._entry(operation, a, b))
        return Source(Kind.TRANSFER, target)

    def _entry(self, operation: micro.Compute, a: int, b: int) -> Source:
        machine, n, bits = self.machine, number(operation.n), number(operation.bits)
        match operation.function:
            case Function.ADD:
                return Source(Kind.ADD, a, b, n=self.state.modulus)
            case Function.SUBTRACT:
                return Source(Kind.SUBTRACT, a, b, n=self.state.modulus)
            case Function.MULTIPLY:
                return self._product(a, b)
            case Function.MULTIPLE:
                return self._product(a, self._constant(n % machine.moduli[0]))
            case Function.FROBENIUS if isinstance(machine.field, PolynomialField):
                return Source(Kind.MAP, a, m=self._matrix(machine.field, n))
            # In a prime field, Frobenius's map is the identity.
            case Function.MOVE | Function.FROBENIUS:
                return Source(Kind.MOVE, a)
            case Function.LITERAL:
                return Source(Kind.LITERAL, n=n % (1 << machine.word_bits))
            case Function.SHIFT_LEFT:
                return Source(Kind.SHIFT_LEFT, a, n=n)
            case Function.BITS:
                return Source(Kind.FIELD, a, n=n, m=bits)
            case Function.DIGIT:
                return Source(Kind.DIGIT, a, b, m=bits)
        return Source(_OF_TWO_WORDS[operation.function], a, b)

    def _product(self, a: int, b: int) -> Source:
        modulus = self.state.modulus
        if self.machine.radix > 1 or self._polynomials:
            return Source(Kind.MULTIPLY, a, b, n=modulus)
        factor = self._constant(pow(4, self._cells.bits, self.machine.moduli[modulus]))
        return Source(Kind.PLAIN_MULTIPLY, a, b, n=modulus, m=factor)

    def _constant(self, word: int) -> int:
        if word not in self._constants:
            self._constants[word] = self._further_cell(word)
        return self._constants[word]

    def _matrix(self, field: PolynomialField, times: int) -> int:
        if times not in self._matrices:
            self._matrices[times] = len(self._polynomials)
            self._polynomials += field.frobenius_matrix(times)
        return self._matrices[times]

    def _inside_unit(self, place: micro.Place) -> int:
        if place in self._latches:
            return self._latches[place]
        if place is micro.Register.FLAG:
            return FLAG
        assert isinstance(place, micro.Temporary) and place.number < self._operand_count + PRIVATE_REGISTERS
        return self._private + place.number - self._operand_count
