"""Micro-operations: the one statement of what words do, from which engines, checks, costs and hardware all follow.

A word expands into a sequence of them. Each says which unit it takes, what it reads and writes, for how many cycles,
and how it steers the sequencer. `expansion.py` makes them, and `stepper.py` runs them.

They come in two degrees. A *template* serves every word of one form, and names the word's fields where their values
would stand: `Staged`, `Addressed` and `Parameter`. It is for what decodes words as it runs, such as generated code or
logic. The expansion of one decoded word has `Operand`s and numbers in their place.
"""

from enum import Enum
from functools import cached_property
from typing import ClassVar, Literal

from msgspec import Struct

from .encoding import Operand
from .sequencer import RequestKind

OperandName = Literal["d", "a", "b"]


class _Name(Enum):
    """Steppers use these as keys in their innermost loops, where the hash that `Enum` computes in Python would show."""

    __hash__ = object.__hash__


class Unit(_Name):
    """The adder also moves, shifts, compares and selects."""

    TRANSFER = "transfer"
    ADDER = "adder"
    MULTIPLIER = "multiplier"
    SEQUENCER = "sequencer"
    HOST = "host"


class Register(_Name):
    """What the data path shares with the sequencer, and the constant 0."""

    ZERO = "zero"
    FLAG = "flag"
    INDEX = "index"
    # The count that a loop is about to start with, and how many rounds the innermost one has finished.
    ROUNDS = "rounds"
    FINISHED = "finished"


class Staged(Struct, frozen=True):
    """In a template: a word of the pair of M0 in which an operand is staged."""

    operand: OperandName
    word: int


class Addressed(Struct, frozen=True):
    """In a template: the word that lies so many past an operand's address."""

    operand: OperandName
    word: int = 0


class Temporary(Struct, frozen=True):
    """A value inside a unit of a parallel machine. Its operands are the first ones."""

    number: int


class Parameter(_Name):
    """In a template: a number of the word. `WORDS` is n times the width."""

    N = "n"
    WORDS = "words"
    TARGET = "target"


# An `Operand` here counts words, in M0 and in wide microcode too. One in `d`, `x` or `y` still awaits its base.
Place = Operand | Register | Staged | Addressed | Temporary
Number = int | Parameter


class Function(_Name):
    """What a unit computes. `a` and `b` are the operands, and `n` and `bits` the numbers of the `Compute`."""

    # Modulo the current modulus; on a microcoded machine, the product is Montgomery's.
    ADD = "a + b"
    SUBTRACT = "a − b"
    MULTIPLY = "a · b"
    MULTIPLE = "n · a"
    FROBENIUS = "a to the power pⁿ"
    MOVE = "a"
    LITERAL = "n"
    SELECT = "a if the flag is set, else b"
    SHIFT_LEFT = "a shifted left by n bits, cut to a word"
    BITS = "so many bits of a, from bit n up"
    DIGIT = "so many bits of a, from bit index · bits up"
    EQUAL = "whether a = b"
    ALSO_EQUAL = "whether the flag is set and a = b"
    LESS = "whether a < b"
    OFFSET_UP = "n + a, cut to so many bits"
    OFFSET_DOWN = "n − a, cut to so many bits"


_STEERED_BY = {Function.SELECT: Register.FLAG, Function.ALSO_EQUAL: Register.FLAG, Function.DIGIT: Register.INDEX}


class _MicroOperation(Struct, frozen=True):
    """By default, one is the sequencer's own: it takes no time beyond the word's issue, and touches no data."""

    steers: ClassVar[bool] = False

    @property
    def unit(self) -> Unit:
        return Unit.SEQUENCER

    @property
    def reads(self) -> tuple[Place, ...]:
        return ()

    @property
    def writes(self) -> tuple[Place, ...]:
        return ()


class Transfer(_MicroOperation, frozen=True):
    """One word, between M0 and a memory; or from one stage of a parallel machine to the next."""

    target: Place
    source: Place
    latency: int = 0

    @property
    def unit(self) -> Unit:
        return Unit.TRANSFER

    @property
    def reads(self) -> tuple[Place, ...]:
        return (self.source,)

    @property
    def writes(self) -> tuple[Place, ...]:
        return (self.target,)


class Compute(_MicroOperation, frozen=True, dict=True):
    """One pass through the adder or the multiplier. The `operands` are what its two buses carry."""

    function: Function
    target: Place
    operands: tuple[Place, ...] = ()
    n: Number = 0
    bits: Number = 0
    latency: int = 0

    @property
    def unit(self) -> Unit:
        return Unit.MULTIPLIER if self.function is Function.MULTIPLY else Unit.ADDER

    @cached_property
    def reads(self) -> tuple[Place, ...]:
        steering = _STEERED_BY.get(self.function)
        return (*self.operands, steering) if steering else self.operands

    @property
    def writes(self) -> tuple[Place, ...]:
        return (self.target,)


class BlockMove(_MicroOperation, frozen=True):
    """`words` words, lowest first, each by way of the word `through` of M0. Without a source, that word fills them all.

    The side that is `indexed` lies the index times `words` further on. `latency` is that of each transfer.
    """

    target: Place
    source: Place | None
    through: Operand
    words: Number
    indexed: Literal["target", "source"] | None = None
    latency: int = 0

    @property
    def unit(self) -> Unit:
        return Unit.TRANSFER

    @property
    def reads(self) -> tuple[Place, ...]:
        """A place in a memory stands for the whole block."""
        first = self.source or self.through
        return (first, Register.INDEX) if self.indexed else (first,)

    @property
    def writes(self) -> tuple[Place, ...]:
        return (self.target, self.through) if self.source else (self.target,)


class Start(_MicroOperation, frozen=True, dict=True):
    """A unit of a parallel machine latches its operands, and has its results `latency` cycles later.

    The `formula` computes in temporaries, of which `outputs` go to the `results`. It takes `lanes` of the unit that is
    called `unit_name`, which can start again after `busy` cycles. `modulus` is the number of the one that it works in.

    The flag and the index, where a formula names them, are temporaries of that unit.
    """

    unit_name: str
    results: tuple[Place, ...]
    operands: tuple[Place, ...]
    formula: tuple[Compute, ...]
    outputs: tuple[Place, ...]
    lanes: int
    busy: int
    latency: int
    modulus: int = 0

    @cached_property
    def unit(self) -> Unit:
        multiplies = any(step.unit is Unit.MULTIPLIER for step in self.formula)
        return Unit.MULTIPLIER if multiplies else Unit.ADDER

    @property
    def reads(self) -> tuple[Place, ...]:
        return self.operands

    @property
    def writes(self) -> tuple[Place, ...]:
        return self.results


class Wait(_MicroOperation, frozen=True):
    """The clock of a parallel machine moves on, and results arrive."""

    latency: Number


class Bind(_MicroOperation, frozen=True):
    """These addresses become the pending bases."""

    places: tuple[Place, ...]


class SetModulus(_MicroOperation, frozen=True):
    number: Number


class _Control(_MicroOperation, frozen=True):
    """One after which the next word may be another than the following one."""

    steers = True


class Jump(_Control, frozen=True):
    """With `when`, only if the flag has that value."""

    target: Number
    when: bool | None = None

    @property
    def reads(self) -> tuple[Place, ...]:
        return () if self.when is None else (Register.FLAG,)


class StartLoop(_Control, frozen=True):
    """Without `rounds` the count is the register's. If that is 0, the sequencer goes on at `otherwise`."""

    rounds: Number | None
    otherwise: Number = 0

    @property
    def reads(self) -> tuple[Place, ...]:
        return (Register.ROUNDS,) if self.rounds is None else ()


class NextRound(_Control, frozen=True):
    pass


class CallRoutine(_Control, frozen=True):
    """The pending bases become current. With `microcode_width` the routine is in the ROM. A tail call
    pushes nothing.
    """

    target: Number
    microcode_width: int | None = None
    is_tail: bool = False


class Return(_Control, frozen=True):
    pass


class NextStage(_Control, frozen=True):
    """A parallel machine goes on in its next stage, once every result has arrived."""


class CallHost(_Control, frozen=True):
    """Stop until the host has served the request. `n` is the number of the overlay or the port."""

    kind: RequestKind
    n: Number = 0
    place: Place | None = None

    @property
    def unit(self) -> Unit:
        return Unit.HOST

    @property
    def reads(self) -> tuple[Place, ...]:
        return (self.place,) if self.place and self.kind == "send" else ()

    @property
    def writes(self) -> tuple[Place, ...]:
        return (self.place, Register.FLAG) if self.place and self.kind == "receive" else ()


DataOperation = Transfer | Compute | BlockMove | Start | Wait | Bind | SetModulus
Control = Jump | StartLoop | NextRound | CallRoutine | Return | NextStage | CallHost
MicroOperation = DataOperation | Control
