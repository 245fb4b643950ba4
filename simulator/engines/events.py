"""What happens in one step. Traces, waveforms, profiles, the debugger and the leakage model all read these records."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pairc.isa import AnyMachine, Cost, Instruction, Operand, Sequencer, micro

UnitName = Literal["transfer", "multiplier", "adder", "host"]
Span = tuple[int, int, tuple[str, ...]]
_UNITS = {unit.value: unit for unit in micro.Unit}
_ISSUE = Cost(issued=1)


class _Unwritten(int):
    """The type of one special zero, which is told from others by identity and so survives any number of moves."""


UNWRITTEN: int = _Unwritten()


class Event(Struct, frozen=True, gc=False):
    """One use of a unit, in which `target` goes from `old` to `new`. Offsets count words, in M0 too.

    A transfer has a `source`, and a step of the adder or the multiplier has `operands`. A test has no target.
    A result of a parallel machine has the `cycle` from which it can be read.
    """

    unit: UnitName
    target: Operand | None
    old: int
    new: int
    source: Operand | None = None
    operands: tuple[int, ...] = ()
    cycle: int | None = None


class Record(Struct, frozen=True, gc=False):
    """Step `number`, from 0: one word, which began at `cycle` and took `cycles`, any wait for the host included."""

    number: int
    cycle: int
    cycles: int
    overlay: int
    word: int
    instruction: Instruction
    before: Sequencer
    after: Sequencer
    events: list[Event]


def operations_of(machine: AnyMachine, record: Record) -> tuple[micro.MicroOperation, ...]:
    """What the step's word does."""
    return machine.expand(record.word, record.before.level, record.before.width).operations


def activity(machine: AnyMachine, record: Record) -> Iterator[Span]:
    """A step as spans of time: the first cycle, the length, and the units at work and the memories clocked.

    A parallel machine's unit is named once for each lane that the word takes, and its span outlasts the step.
    """
    if machine.units:
        return _parallel_activity(machine, record)
    return _serial_activity(machine, record)


def _parallel_activity(machine: AnyMachine, record: Record) -> Iterator[Span]:
    for operation in operations_of(machine, record):
        if isinstance(operation, micro.Start):
            yield record.cycle, operation.busy, (operation.unit_name,) * operation.lanes
        elif isinstance(operation, micro.CallHost):
            yield record.cycle, record.cycles, ("host",)
    yield record.cycle, record.cycles, ()


def _serial_activity(machine: AnyMachine, record: Record) -> Iterator[Span]:
    """A word's events follow its issue one by one, and the rest of its time is the host's."""
    issue = machine.cycles(_ISSUE)
    yield record.cycle, issue, ()
    cycle, end = record.cycle + issue, record.cycle + record.cycles
    for event in record.events:
        if length := machine.latencies.get(_UNITS[event.unit], 0):
            spaces: tuple[str, ...] = ("m0",)
            if event.source and event.target:
                spaces = (event.source.space, event.target.space)
            yield cycle, length, (event.unit, *spaces)
            cycle += length
    if cycle < end:
        # A stream passes through M2, and an overlay does not.
        operations = operations_of(machine, record)
        if any(isinstance(each, micro.CallHost) and each.kind == "overlay" for each in operations):
            yield cycle, end - cycle, ("host",)
        else:
            yield cycle, end - cycle, ("host", "m2")


def word_name(place: Operand) -> str:
    """Unlike an operand in assembly, which names a pair of M0, this names one word."""
    return f"{place.space}[{place.offset}]"
