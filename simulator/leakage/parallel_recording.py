"""The tape of a parallel machine. A result is formed in a latch, and is transferred to its register when it arrives."""

from collections.abc import Sequence

from pairc.isa import (
    LARGEST_ADDED_NONRESIDUE,
    Diagnostic,
    Image,
    Operand,
    PaircError,
    ParallelMachine,
    PipelinedStepper,
    micro,
    parallel,
)

from ..engines.native.replay import ZERO, Kind
from ..inputs import Values
from .recording import Recording, Source

Function = micro.Function

LIMB_BITS = 64
# How many registers a unit has for itself. The quadratic product needs the most.
PRIVATE_REGISTERS = 4


def _no_model(what: str) -> PaircError:
    hint = "a microcoded machine has a model of every word, and keeps shares apart"
    return PaircError(Diagnostic(f"power analysis has no model of {what}", hint=hint))


class ParallelRecording(Recording, PipelinedStepper[Source]):
    """The lanes that work in one cycle give a point each, as if each had its own probe, which favours the attacker.

    Its spare cells are a latch for each register, the units' own registers, the subtractor's output, and the factor
    that turns the replay's Montgomery product into a plain one.
    """

    def __init__(self, machine: ParallelMachine, image: Image, inputs: Values) -> None:
        if machine.description.field.polynomial:
            raise PaircError(f"power analysis needs a prime field, and {machine.name} has none")
        if machine.radix > 1 or len(machine.moduli) > 1:
            raise _no_model(f"Montgomery's form or of a second modulus on a parallel machine, as {machine.name} has")
        super().__init__(machine, image, spare_cells=machine.sizes["r"] + PRIVATE_REGISTERS + 2)
        self._private = self._spare + machine.sizes["r"]
        self._difference = self._private + PRIVATE_REGISTERS
        self._factor = self._difference + 1
        # Where the operation that is being started has its outputs.
        self._latches: dict[micro.Place, int] = {}
        self._operand_count = 0
        # The replay's arithmetic needs a spare bit above the modulus.
        bits = (machine.word_bits // LIMB_BITS + 1) * LIMB_BITS
        self._make_tape(inputs, bits)
        self.tape.preset[self._factor] = pow(4, bits, machine.moduli[0])

    def read(self, place: micro.Place) -> Source:
        if isinstance(place, Operand):
            return Source(Kind.TRANSFER, self._cell(place))
        assert place is micro.Register.ZERO
        return Source(Kind.TRANSFER, ZERO)

    def write(self, place: micro.Place, value: Source) -> None:
        assert isinstance(place, Operand)
        self._add(self._cell(place), value)

    def start(self, operation: micro.Start) -> None:
        word = self._record.instruction
        if isinstance(self.machine.starts[word.form.mnemonic][1], parallel.WordOperation):
            raise _no_model(f"a parallel machine's operations on words, such as `{word}`")
        self._latches, self._operand_count = {}, len(operation.operands)
        for output, result in zip(operation.outputs, map(self.address, operation.results), strict=True):
            if self.awaited[result.offset]:
                raise PaircError(f"power analysis follows one result at a time to {result}, and `{word}` adds one")
            self._latches[output] = self._spare + result.offset
        super().start(operation)

    def apply(self, operation: micro.Compute, values: Sequence[Source]) -> Source:
        """Each step is written at once, to a latch or to one of the unit's own registers."""
        target = self._inside_unit(operation.target)
        a, b = values[0].a, values[-1].a
        match operation.function:
            case Function.ADD:
                self._add(target, Source(Kind.ADD, a, b))
            case Function.SUBTRACT:
                self._add(self._difference, Source(Kind.DIFFERENCE, a, b, m=self.machine.word_bits))
                self._add(target, Source(Kind.SUBTRACT, a, b))
            case Function.MULTIPLY:
                self._add(target, Source(Kind.PLAIN_MULTIPLY, a, b, m=self._factor))
            # In a prime field, Frobenius's map is the identity.
            case Function.MOVE | Function.FROBENIUS:
                self._add(target, Source(Kind.MOVE, a))
            case Function.MULTIPLE:
                limit = LARGEST_ADDED_NONRESIDUE
                raise PaircError(f"power analysis needs a non-residue from -{limit} to {limit}")
            case other:
                raise AssertionError(f"no unit of a parallel machine computes {other.value}")
        return Source(Kind.TRANSFER, target)

    def call_host(self, operation: micro.CallHost) -> None:
        if operation.kind != "halt":
            raise _no_model(f"a parallel machine's streams, as in `{self._record.instruction}`")
        super().call_host(operation)

    def jump(self, operation: micro.Jump) -> None:
        raise _no_model(f"a parallel machine's streams, as in `{self._record.instruction}`")

    def _inside_unit(self, place: micro.Place) -> int:
        if place in self._latches:
            return self._latches[place]
        assert isinstance(place, micro.Temporary) and place.number < self._operand_count + PRIVATE_REGISTERS
        return self._private + place.number - self._operand_count
