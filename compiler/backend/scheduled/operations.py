"""The kinds of operation that this back end adds to the IR."""

from dataclasses import dataclass
from typing import ClassVar

from pairc.isa import Origin

from ...ir.structure import Op, Value, Words
from .datapath import Options

# A shorter loop is over before a pipeline has filled.
LONG_LOOP_ROUNDS = 7


@dataclass(eq=False, slots=True)
class Repeat(Op):
    """A loop whose count is known. The arguments are the first values of those that it carries.

    Its blocks are the versions of the body, one for each way that the index steers it. `order` has the number of the
    version for each round.
    """

    name: ClassVar[str] = "repeat"
    order: tuple[int, ...]

    @property
    def is_long(self) -> bool:
        return len(self.order) >= LONG_LOOP_ROUNDS


@dataclass(eq=False, slots=True)
class Handover(Op):
    """Copies its arguments to the next stage, where they are the parameters at these `positions`."""

    name: ClassVar[str] = "handover"
    positions: tuple[int, ...]

    @property
    def has_effects(self) -> bool:
        return True


@dataclass(eq=False, slots=True)
class Task(Op):
    """An operation of the machine: one word, before it has a unit, a cycle or registers. `numbers` end the word.

    In a round that is written out, it computes the values that it `stands_for` in the loop's body.
    """

    name: ClassVar[str] = "task"
    options: Options
    numbers: tuple[int, ...] = ()
    stands_for: Words = ()

    @property
    def latency(self) -> int:
        return self.options[0].latency


# Tasks that start in the same cycle. They all take their operands before any needs a register for a result.
Group = tuple[Task, ...]


def move(value: Value, options: Options, origin: Origin) -> Task:
    return Task((value,), (Value(value.domain),), options, origin=origin)
