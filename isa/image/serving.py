"""What the host owes a program that calls it. Every host serves requests through this, whatever its values are."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..machine.encoding import Operand
from ..machine.microcoded import AnyMachine
from ..machine.sequencer import Cause, Fault, Position, Request
from ..values.signature import Port
from .programs import Program, Table


@dataclass(frozen=True)
class Finish:
    """Read each output that lies in memory, at its place."""

    outputs: tuple[tuple[Port, Operand], ...]


@dataclass(frozen=True)
class LoadOverlay:
    number: int
    words: Sequence[int]
    cycles: int


@dataclass(frozen=True)
class Feed:
    """Write the input's next element and set the flag, in `cycles`; or, if it has none, clear the flag, in the
    time that the host takes to move no words.
    """

    number: int
    port: Port
    place: Operand
    cycles: int


@dataclass(frozen=True)
class Drain:
    """Read the output's next element."""

    number: int
    port: Port
    place: Operand
    cycles: int


@dataclass(frozen=True)
class LoadEntry:
    """Read the word at `index`, if there is one; write that entry of the table; and clear the flag.

    The answer is that of an empty stream, so that a table takes none of the core's counters of elements.
    """

    number: int
    table: Table
    index: Operand | None
    place: Operand
    cycles: int
    position: Position

    def entry(self, index: int) -> tuple[int, ...]:
        """Raises `Fault` for an index outside the table."""
        length = len(self.table.entries)
        if index >= length:
            raise Fault(Cause.ADDRESS, self.position, f"the index {index} is outside a table of {length}")
        return self.table.entries[index]


Service = Finish | LoadOverlay | Feed | Drain | LoadEntry


def entry_cycles(machine: AnyMachine, words: int, is_indexed: bool) -> int:
    """How long the coprocessor waits for an entry of a table. To read the index takes as long as to move a word."""
    return machine.host_cycles("receive", words + is_indexed)


def service_for(request: Request, program: Program, machine: AnyMachine) -> Service:
    """Raises `Fault` for a request that the program cannot make."""
    signature, n = program.signature, request.n
    if request.operation == "halt":
        return Finish(placed(signature.outputs, machine))
    host_cycles = machine.host_cycles
    if request.operation == "overlay":
        if n >= len(program.overlays):
            raise Fault(Cause.ILLEGAL_WORD, request.position, f"the program has no overlay {n}")
        words = program.overlays[n].words
        return LoadOverlay(n, words, host_cycles("overlay", len(words)))
    ports = signature.inputs if request.operation == "receive" else signature.outputs
    if request.operation == "receive" and 0 <= n - len(ports) < len(program.tables):
        return _load_entry(request, n - len(ports), program, machine)
    if n >= len(ports) or ports[n].address is not None:
        raise Fault(Cause.ILLEGAL_WORD, request.position, f"port {n} is not a stream")
    port = ports[n]
    place = _place_for(request, port.words, f"`{port.name}`", machine)
    kind = Feed if request.operation == "receive" else Drain
    return kind(n, port, place, host_cycles(request.operation, port.words))


def _load_entry(request: Request, number: int, program: Program, machine: AnyMachine) -> LoadEntry:
    table = program.tables[number]
    words = len(table.entries[0])
    index = None if table.index is None else Operand(machine.data, table.index)
    place = _place_for(request, words, "a table", machine)
    return LoadEntry(number, table, index, place, entry_cycles(machine, words, index is not None), request.position)


def _place_for(request: Request, words: int, owner: str, machine: AnyMachine) -> Operand:
    place = request.place
    assert place is not None
    # As for any store, a first word that lies past the constants is a fault of its address.
    if place.space == "c" and request.operation == "receive" and place.offset < machine.sizes["c"]:
        raise Fault(Cause.CONSTANT_WRITTEN, request.position, str(place))
    if place.offset + words > machine.sizes[place.space]:
        raise Fault(Cause.ADDRESS, request.position, f"{words} words of {owner} do not fit at {place}")
    return place


def placed(ports: Sequence[Port], machine: AnyMachine) -> tuple[tuple[Port, Operand], ...]:
    """The ports that are no streams, each with its place."""
    return tuple((port, Operand(machine.data, port.address)) for port in ports if port.address is not None)
