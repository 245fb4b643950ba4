"""The stepper over terms: what the words of a microcoded machine do to unknown words.

Nearly all the words of a run are in its loops. So the first time that the sequencer passes through a *stretch*, which
is straight code with some bases and a modulus, each micro-operation is made into a step that has its places and its
function at hand. The steps are then run at every pass.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from pairc.isa import INDEX_BITS, Machine, Operand, Position, Request, Sequencer, Stepper, micro, number

from . import algebra
from .algebra import ZERO, Term
from .scenarios import Choices
from .verdicts import Mismatch

Memory = dict[micro.Place, Term]
Step = Callable[[], None]
Meaning = Callable[..., Term]


class _Stretch(NamedTuple):
    """So many words, of which only the last may steer or change the modulus. Each step has its word's position."""

    words: int
    steps: list[tuple[Position, Step]]
    last: Position


class TermStepper(Stepper[Term]):
    """A word or a register that is not in `memory` holds nothing of use. An unknown steers as the `choices` say."""

    machine: Machine

    def __init__(self, machine: Machine, choices: Choices) -> None:
        super().__init__(machine)
        self.memory: Memory = {}
        self.choices = choices
        self._stretches: dict[tuple[object, ...], _Stretch] = {}

    def reset(self, constants: Mapping[micro.Place, Term], state: Sequencer) -> None:
        """The steps hold on to `memory`, so it stays the same object."""
        self.memory.clear()
        self.memory.update({micro.Register.ZERO: ZERO, **constants})
        self.state = state

    # Stretches

    def run_stretch(self, code: Sequence[int], name: object, count_words: Callable[[int], None]) -> Request | None:
        """Run the words up to the next that may steer. The `name` stands for the code, its level and its width."""
        state = self.state
        key = (name, state.address, state.modulus, state.bases)
        stretch = self._stretches.get(key)
        if stretch is None:
            self._stretches[key] = self._first_pass(code, count_words)
            return self.request
        count_words(stretch.words)
        self.request = None
        state.address += stretch.words
        try:
            for self.position, step in stretch.steps:
                step()
        except KeyError as missing:
            raise _undefined(missing.args[0]) from None
        self.position = stretch.last
        return self.request

    def _first_pass(self, code: Sequence[int], count_words: Callable[[int], None]) -> _Stretch:
        """The stepper itself runs it, and so finds any illegal word or address."""
        state = self.state
        start = state.address
        steps: list[tuple[Position, Step]] = []
        while True:
            count_words(1)
            word, modulus = self.fetch(code), state.modulus
            steps += [(self.position, self._step_for(operation)) for operation in word.operations]
            self.step(word)
            if word.steers or state.modulus != modulus:
                return _Stretch(self.position.address + 1 - start, steps, self.position)

    def _step_for(self, operation: micro.MicroOperation) -> Step:
        if isinstance(operation, micro.Transfer):
            return _copying(self.memory, self.address(operation.target), self.address(operation.source))
        if isinstance(operation, micro.Compute) and micro.Register.FINISHED not in operation.reads:
            return _computing(self.memory, operation.target, self._function(operation), operation.reads)
        return partial(self._methods[type(operation)], self, operation)

    # The domain

    def read(self, place: micro.Place) -> Term:
        try:
            return self.memory[place]
        except KeyError:
            if place is micro.Register.FINISHED:
                return Term(self.innermost_loop().finished)
            raise _undefined(place) from None

    def write(self, place: micro.Place, value: Term) -> None:
        self.memory[place] = value

    def read_all(self, places: Iterable[micro.Place]) -> list[Term]:
        try:
            return [*map(self.memory.__getitem__, places)]
        except KeyError as missing:
            raise _undefined(missing.args[0]) from None

    def write_all(self, places: Iterable[micro.Place], terms: Iterable[Term]) -> None:
        self.memory.update(zip(places, terms, strict=True))

    def move_words(self, target: Operand, source: Operand | None, through: Operand, words: int) -> None:
        """Most of a program's transfers are these. Of those into `through`, only the last leaves a trace."""
        if not source or not words:
            super().move_words(target, source, through, words)
            return
        targets, sources = words_from(target, words), words_from(source, words)
        self.check_move(targets[-1], sources[-1])
        # The map is lazy, so each word is written before the next is read, as on the machine where blocks overlap.
        self.write_all(targets, map(self.read, sources))
        self.write(through, self.read(targets[-1]))

    def apply(self, operation: micro.Compute, values: Sequence[Term]) -> Term:
        return self._function(operation)(*values)

    def _function(self, operation: micro.Compute) -> Meaning:
        """What it makes of the values that it reads, with the current modulus."""
        modulus, word_bits = self.machine.moduli[self.state.modulus], self.machine.word_bits
        match operation.function:
            case micro.Function.ADD:
                return lambda a, b: algebra.add(a, b, modulus)
            case micro.Function.SUBTRACT:
                return lambda a, b: algebra.subtract(a, b, modulus)
            case micro.Function.MULTIPLY:
                return lambda a, b: algebra.montgomery_product(a, b, modulus, word_bits)
            case micro.Function.MOVE:
                return lambda a: a
            case micro.Function.SELECT:
                return lambda a, b, flag: algebra.select(flag, a, b)
            case micro.Function.EQUAL:
                return algebra.word_equal
            case micro.Function.ALSO_EQUAL:
                return lambda a, b, flag: algebra.conjunction(flag, algebra.word_equal(a, b))
            case micro.Function.LESS:
                return algebra.less
        n, bits = number(operation.n), number(operation.bits)
        match operation.function:
            case micro.Function.LITERAL:
                return partial(Term, n)
            case micro.Function.SHIFT_LEFT:
                return lambda a: algebra.shifted_left(a, n, word_bits)
            case micro.Function.BITS if operation.target is micro.Register.ROUNDS:
                # The IR chose a number for the whole word, before any bits were cut from it.
                return lambda a: algebra.bits_of(Term(self.choices.recall(a)), n, bits, word_bits)
            case micro.Function.BITS:
                return lambda a: algebra.bits_of(a, n, bits, word_bits)
            case micro.Function.DIGIT:
                return lambda a, index: algebra.bits_of(a, self._position(index) * bits, bits, word_bits)
            case micro.Function.OFFSET_UP:
                return partial(self._offset, n, 1, bits)
            case micro.Function.OFFSET_DOWN:
                return partial(self._offset, n, -1, bits)
        raise NotImplementedError(f"only the units of a parallel machine compute {operation.function.value}")

    def decide(self, register: micro.Register) -> int:
        term = self.read(register)
        return self._position(term) if register is micro.Register.INDEX else self.choices.recall(term)

    def _position(self, index: Term) -> int:
        if index.is_known:
            return index.number
        # The register wraps, so a large offset may stand for a negative one.
        wrapped = algebra.subtract(index, Term(1 << INDEX_BITS), self.machine.moduli[0])
        return self.choices.recall(index, wrapped)

    def _offset(self, n: int, sign: int, bits: int, term: Term) -> Term:
        """An unknown is left uncut, as the IR has it: it computes indices modulo the machine's first modulus."""
        total = n + sign * term.number
        if term.is_known:
            return Term(total % (1 << bits))
        return Term(total % self.machine.moduli[0], is_known=False)


def _copying(memory: Memory, target: micro.Place, source: micro.Place) -> Step:
    def step() -> None:
        memory[target] = memory[source]

    return step


def _computing(memory: Memory, target: micro.Place, function: Meaning, reads: Sequence[micro.Place]) -> Step:
    """A call with a fixed number of arguments is the quicker."""
    match reads:
        case (a,):

            def step() -> None:
                memory[target] = function(memory[a])
        case (a, b):

            def step() -> None:
                memory[target] = function(memory[a], memory[b])
        case (a, b, c):

            def step() -> None:
                memory[target] = function(memory[a], memory[b], memory[c])
        case _:

            def step() -> None:
                memory[target] = function(*[memory[place] for place in reads])

    return step


@lru_cache(maxsize=4096)
def words_from(first: Operand, count: int) -> tuple[Operand, ...]:
    return tuple(first + word for word in range(count))


def _undefined(place: micro.Place) -> Mismatch:
    return Mismatch(f"it reads {_name(place)}, which holds nothing of use")


def _name(place: micro.Place) -> str:
    """An `Operand` of M0 would print as a pair, and here it counts words."""
    if isinstance(place, Operand):
        return f"{place.space}[{place.offset}]"
    assert isinstance(place, micro.Register)
    return f"the {place.value}"
