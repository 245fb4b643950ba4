"""The tape of a microcoded machine: an entry for each transfer, and for each pass through a unit."""

from array import array
from collections.abc import Sequence

from pairc.isa import Bases, Expansion, Image, Machine, Operand, Request, micro

from ..engines.native.replay import FLAG, ZERO, Kind
from ..engines.native.tape_executor import Cells
from ..inputs import Values
from .recording import Recording, Source

Function, Register = micro.Function, micro.Register

# The entries of these name the modulus.
_ARITHMETIC = {
    Function.ADD: Kind.ADD,
    Function.SUBTRACT: Kind.SUBTRACT,
    Function.MULTIPLY: Kind.MULTIPLY,
    Function.SELECT: Kind.SELECT,
    Function.MOVE: Kind.MOVE,
}
_COMPARISONS = {Function.EQUAL: Kind.EQUAL, Function.ALSO_EQUAL: Kind.ALSO_EQUAL, Function.LESS: Kind.LESS}
# These leave the second bus as it was.
_COMPARISONS_WITH_ZERO = {Function.EQUAL: Kind.IS_ZERO, Function.ALSO_EQUAL: Kind.ALSO_ZERO}


class MicrocodedRecording(Recording):
    """Its one spare cell takes the bits that steer."""

    def __init__(self, machine: Machine, image: Image, inputs: Values) -> None:
        super().__init__(machine, image, spare_cells=1)
        self._steering = 0
        # The entries that a word has made, by all that they depend on.
        self._made: dict[tuple[Expansion, Bases, int], array[int]] = {}
        self._make_tape(inputs, Cells(machine.word_bits))

    def step(self, word: Expansion) -> Request | None:
        """Most words come many times with the same bases, and then their entries are only copied."""
        key = (word, self.state.bases, self.state.modulus)
        if key in self._made:
            self._entries += self._made[key]
            self.state.address += 1
            return None
        first = len(self._entries)
        request = super().step(word)
        if all(map(_ignores_sequencer, word.operations)):
            self._made[key] = self._entries[first:]
        return request

    def read(self, place: micro.Place) -> Source:
        if isinstance(place, Operand):
            return Source(Kind.TRANSFER, self._cell(place))
        if place is Register.FLAG:
            return Source(Kind.FLAG, FLAG)
        # The others are the same in every run that keeps to the tape.
        if place is Register.INDEX:
            return Source(Kind.LITERAL, n=self._record.before.index)
        if place is Register.FINISHED:
            return Source(Kind.LITERAL, n=self.innermost_loop().finished)
        return Source(Kind.TRANSFER, ZERO)

    def write(self, place: micro.Place, value: Source) -> None:
        if isinstance(place, Operand):
            self._add(self._cell(place), value)
        elif place is Register.FLAG:
            self._add(FLAG, value)
        else:
            self._add(self._spare, value)

    def apply(self, operation: micro.Compute, values: Sequence[Source]) -> Source:
        function, n, bits = operation.function, operation.n, operation.bits
        assert isinstance(n, int) and isinstance(bits, int)
        # The cells that the two buses carry.
        a = values[0].a if operation.operands else ZERO
        b = values[1].a if len(operation.operands) == 2 else ZERO
        if operation.target in (Register.INDEX, Register.ROUNDS):
            # Whatever is made of these bits, a run in which they are others leaves the tape.
            (word,) = self._record.events[-1].operands
            self._steering = word % (1 << bits)
            return Source(Kind.STEER, a, n=bits, m=self._steering)
        if function is Function.MOVE and values[0].kind is not Kind.TRANSFER:
            # The flag and the count of rounds come by no bus.
            return values[0]
        if function in _ARITHMETIC:
            return Source(_ARITHMETIC[function], a, b, n=self.state.modulus)
        if function in _COMPARISONS_WITH_ZERO and b == ZERO:
            return Source(_COMPARISONS_WITH_ZERO[function], a)
        if function in _COMPARISONS:
            return Source(_COMPARISONS[function], a, b)
        match function:
            case Function.LITERAL:
                return Source(Kind.LITERAL, n=n)
            case Function.SHIFT_LEFT:
                return Source(Kind.SHIFT_LEFT, a, n=n)
            case Function.BITS:
                return Source(Kind.FIELD, a, n=n, m=bits)
            case Function.DIGIT:
                _, index = values
                return Source(Kind.FIELD, a, n=index.n * bits, m=bits)
        raise AssertionError(f"no unit of a microcoded machine computes {function.value}")

    def decide(self, register: micro.Register) -> int:
        before = self._record.before
        if register is Register.FLAG:
            self._add(FLAG, Source(Kind.BRANCH, FLAG, n=1, m=before.flag))
            return before.flag
        return before.index if register is Register.INDEX else self._steering


def _ignores_sequencer(operation: micro.MicroOperation) -> bool:
    """Whether it neither changes the sequencer's state nor depends on it, apart from the bases and the modulus."""
    if operation.unit in (micro.Unit.SEQUENCER, micro.Unit.HOST):
        return False
    return {Register.INDEX, Register.ROUNDS, Register.FINISHED}.isdisjoint((*operation.reads, *operation.writes))
