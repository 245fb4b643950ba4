"""A segment of a parallel machine's run as a tape: the steps of its units' formulas, on numbered cells.

The tape is a domain of the stepper, whose values are cells. Each result gets a free cell, and its arrival only renames
the register. So no timing is left in a tape.
"""

import ctypes
from array import array
from collections import Counter
from collections.abc import Sequence
from copy import copy

from pairc.isa import Cost, Operand, ParallelMachine, PipelinedStepper, PolynomialField, Sequencer, micro, number

from ..events import UNWRITTEN
from ..interface import stop_if_abandoned
from .tape_executor import ENTRY_FIELDS, Kind, cells_of, executor

Function = micro.Function
_PLAIN_KINDS = {
    Function.MOVE: Kind.COPY,
    Function.EQUAL: Kind.EQUAL,
    Function.LESS: Kind.LESS,
    Function.SELECT: Kind.SELECT,
}


class Tape:
    """From `start`, on an idle machine, up to the next `request`. That way must have proved legal.

    `end` has the sequencer's address, calls and loops, and `stage_starts` the first cycle of each further stage.
    """

    def __init__(self, machine: ParallelMachine, code: Sequence[int], start: Sequencer) -> None:
        self._cells = cells_of(machine)
        self._execute = executor(self._cells)
        translator = _Translator(machine, start)
        first_cycle, costs, request = translator.cycles, Counter[Cost](), None
        while request is None:
            word = translator.fetch(code)
            costs[word.cost] += 1
            request = translator.step(word)
            if word.steers:
                stop_if_abandoned()
        self.request = request
        self.cost = sum((cost * times for cost, times in costs.items()), Cost())
        self.cycles = translator.cycles - first_cycle
        self.end = translator.state.address, translator.state.calls, translator.state.loops
        self.stage_starts = translator.stage_starts[1:]
        self._entries, self._needed, self._held = translator.entries, translator.needed, translator.held
        # Without operations on words, Python's arithmetic reduces any number, and the executor's takes elements.
        self._limit = 1 << machine.word_bits if machine.word_operations else machine.moduli[0]
        self._memory = b"".join(self._cells.pack(translator.constants.get(cell, 0)) for cell in range(translator.cells))

    def run(self, registers: list[int]) -> bool:
        """False, with nothing changed, if a register that it reads was never written or holds no element."""
        cells, size, memory = self._cells, self._cells.size, bytearray(self._memory)
        for register in self._needed:
            word = registers[register]
            if word is UNWRITTEN or word >= self._limit:
                return False
            memory[register * size : (register + 1) * size] = cells.pack(word)
        if self._entries:
            entries, length = self._entries.buffer_info()
            self._execute(entries, length // ENTRY_FIELDS, (ctypes.c_char * len(memory)).from_buffer(memory))
        for register, cell in self._held.items():
            registers[register] = cells.unpack(memory[cell * size : (cell + 1) * size])
        return True


class _Translator(PipelinedStepper[int]):
    """A register starts in the cell of its number, and is `needed` if it is read there. It ends in the cell `held`."""

    def __init__(self, machine: ParallelMachine, start: Sequencer) -> None:
        super().__init__(machine)
        self.state = copy(start)
        self.entries = array("I")
        self.cells = machine.sizes["r"]
        self.needed: set[int] = set()
        self.held: dict[int, int] = {}
        self.constants: dict[int, int] = {}
        self._rows: dict[tuple[int, ...], int] = {}
        self._maps: dict[int, int] = {}
        self._free: list[int] = []
        self._temporaries: list[int] = []
        self._bits = cells_of(machine).bits
        field = machine.field
        if isinstance(field, PolynomialField):
            self._moduli = [self._row(field.polynomial)]
        else:
            self._moduli = [self._row(modulus, pow(-modulus, -1, 1 << 64), 0) for modulus in machine.moduli]

    def read(self, place: micro.Place) -> int:
        if not isinstance(place, Operand):
            return self._row(0)
        if place.offset not in self.held:
            self.needed.add(place.offset)
        return self.held.get(place.offset, place.offset)

    def write(self, place: micro.Place, value: int) -> None:
        assert isinstance(place, Operand)
        self._free.append(self.held.get(place.offset, place.offset))
        self.held[place.offset] = value

    def decide(self, register: micro.Register) -> int:
        return self.state.flag

    def move(self, target: Operand, source: Operand) -> None:
        self.write(target, self._add(Kind.COPY, self.settled(source)))

    def results(self, operation: micro.Start, operands: Sequence[int]) -> list[int]:
        self._temporaries = []
        results = super().results(operation, operands)
        self._free += [cell for cell in self._temporaries if cell not in results]
        return results

    def apply(self, operation: micro.Compute, values: Sequence[int]) -> int:
        function, n, bits = operation.function, number(operation.n), number(operation.bits)
        modulus = self._moduli[self.state.modulus]
        match function:
            case Function.ADD:
                return self._cut(self._add(Kind.ADD, values[0], values[1], modulus))
            case Function.SUBTRACT:
                return self._cut(self._add(Kind.SUBTRACT, values[0], values[1], modulus))
            case Function.MULTIPLY:
                return self._product(*values)
            case Function.MULTIPLE:
                return self._product(values[0], self._row(n % self.machine.moduli[0]))
            case Function.FROBENIUS if isinstance(self.machine.field, PolynomialField):
                return self._add(Kind.MAP, values[0], 0, self._frobenius(self.machine.field, n))
            case Function.FROBENIUS:
                return self._add(Kind.COPY, values[0])
            case Function.LITERAL:
                return self._add(Kind.COPY, self._row(n % (1 << self.machine.word_bits)))
            case Function.SHIFT_LEFT:
                return self._cut(self._add(Kind.SHIFT_LEFT, values[0], n))
            case Function.BITS:
                return self._add(Kind.BITS, values[0], n, bits)
            case Function.DIGIT:
                return self._add(Kind.DIGIT, values[0], values[1], bits)
        return self._add(_PLAIN_KINDS[function], *values)

    def _product(self, a: int, b: int) -> int:
        machine, modulus = self.machine, self._moduli[self.state.modulus]
        product = self._add(Kind.MULTIPLY, a, b, modulus)
        if machine.radix > 1 or isinstance(machine.field, PolynomialField):
            return product
        # The executor's product is Montgomery's, and a second one undoes its factor.
        square = (1 << 2 * self._bits) % machine.moduli[self.state.modulus]
        return self._add(Kind.MULTIPLY, product, self._row(square), modulus)

    def _cut(self, cell: int) -> int:
        """To a word, where a cell is longer and may hold more than an element."""
        if not self.machine.word_operations or self.machine.word_bits == self._bits:
            return cell
        return self._add(Kind.BITS, cell, 0, self.machine.word_bits)

    def _frobenius(self, field: PolynomialField, times: int) -> int:
        if times not in self._maps:
            self._maps[times] = self._row(*field.frobenius_matrix(times))
        return self._maps[times]

    def _row(self, *constants: int) -> int:
        """The first of the cells that always hold these."""
        if constants not in self._rows:
            self._rows[constants] = self.cells
            self.constants.update(enumerate(constants, self.cells))
            self.cells += len(constants)
        return self._rows[constants]

    def _add(self, kind: Kind, a: int, b: int = 0, c: int = 0) -> int:
        if not self._free:
            self._free.append(self.cells)
            self.cells += 1
        target = self._free.pop()
        self.entries.extend((kind, target, a, b, c))
        self._temporaries.append(target)
        return target
