"""One run, turned into a tape: the sequence of the units' operations, with the cells that they read and write.

The tape is a domain of the stepper. It has no numbers of its own, so it follows a run of the reference engine word by
word, which finds any fault and says what steers.
"""

from array import array
from dataclasses import dataclass
from typing import NamedTuple

from pairc.isa import (
    AnyMachine,
    Diagnostic,
    Drain,
    Feed,
    Finish,
    Image,
    LoadEntry,
    Operand,
    PaircError,
    Port,
    Position,
    Request,
    Stepper,
    placed,
    service_for,
    word_kinds,
    word_limit,
)

from ..engines.events import Record
from ..engines.native.replay import FLAG, SPECIAL_CELLS, ZERO, Kind, TapeEntry
from ..engines.native.tape_executor import Cells
from ..engines.opening import open_engine
from ..host import Host
from ..inputs import Values
from ..symbols import Symbols

MOST_POINTS = 4_000_000
TABLE_INDEX_BITS = 24
FIELDS = len(TapeEntry._fields_)

# A word's overlay, and its position after those of its callers.
Site = tuple[int, tuple[Position, ...]]


@dataclass(frozen=True)
class Tape:
    """All that a replay needs. The host's words wait in the cells from `first_input` on, one element after another.

    `arrivals` names the port of each such element; a number among them is the first word of a cell of the tape's.
    In a binary or ternary field, `polynomials` has that of the field, and then the matrices of Frobenius's maps.
    """

    cells: Cells
    word_bits: int
    moduli: tuple[int, ...]
    operations: bytes
    preset: dict[int, int]
    first_input: int
    arrivals: tuple[str | int, ...]
    polynomials: tuple[int, ...]


class Source(NamedTuple):
    """A value of this domain: an entry of the tape that lacks only its target. To write it is to add the entry."""

    kind: Kind
    a: int = ZERO
    b: int = ZERO
    n: int = 0
    m: int = 0


class Recording(Stepper[Source]):
    """Each entry is a point of a trace, with the cycle at which its word began, and its place in `sites`.

    `sensitive` has the cells of the host's words that are secret or random, each with the limit of its type. `outputs`
    has the points at which the host reads, and `secret_outputs` those of them that are secret.
    """

    # The step of the reference engine that is being followed.
    _record: Record
    _host: Host

    def __init__(self, machine: AnyMachine, image: Image, spare_cells: int) -> None:
        super().__init__(machine)
        self.symbols = Symbols(machine, image)
        self.start_cycles, self.site_numbers = array("Q"), array("I")
        self.sensitive: dict[int, int] = {}
        self.outputs: list[int] = []
        self.secret_outputs: list[int] = []
        self._entries = array("I")
        self._sites: dict[Site, int] = {}
        self._arrivals: list[str | int] = []
        self._preset: dict[int, int] = {}
        self._polynomials: list[int] = []
        # The special cells come first, then the memories, then those from `_spare` on, the tables, and the inputs.
        self._starts = {}
        self._spare = len(SPECIAL_CELLS)
        for space, size in machine.sizes.items():
            self._starts[space] = self._spare
            self._spare += size
        self._table_starts = [self._spare + spare_cells]
        for table in image.program.tables:
            self._table_starts.append(self._table_starts[-1] + sum(map(len, table.entries)))
        self._first_input = self._next_input = self._table_starts[-1]

    def _make_tape(self, inputs: Values, cells: Cells) -> None:
        """A subclass calls this once it is ready to step."""
        machine, image = self.machine, self.symbols.image
        host = self._host = Host(self.symbols, open_engine("reference", machine, image.rom), inputs, seed=0)
        for port, place in placed(image.program.signature.inputs, machine):
            self._take_input(port, place)
        for record in host.records():
            self._follow(record)
        # A campaign's result holds the recording and may be pickled, which a host cannot be.
        del self._host
        if not self._entries:
            raise PaircError("the program moves no word, so it has no trace")

        preset = self._preset
        for offset, word in enumerate(image.rom.constants):
            preset[self._cell(Operand("c", offset))] = word
        for offset, word in image.program.data.items():
            preset[self._cell(Operand(machine.data, offset))] = word
        table_words = (word for table in image.program.tables for entry in table.entries for word in entry)
        preset.update(enumerate(table_words, self._table_starts[0]))
        self.tape = Tape(
            cells,
            machine.word_bits,
            machine.moduli,
            self._entries.tobytes(),
            preset,
            self._first_input,
            tuple(self._arrivals),
            tuple(self._polynomials),
        )
        self.sites = list(self._sites)

    def diagnostic(self, message: str, point: int) -> Diagnostic:
        overlay, (*callers, position) = self.sites[self.site_numbers[point]]
        return self.symbols.diagnostic(message, overlay, position, callers)

    def _follow(self, record: Record) -> None:
        before = record.before
        self._record, self.position = record, before.position
        if request := self.step(self.machine.expand(record.word, before.level, before.width)):
            self._serve(request)
        site = (record.overlay, (*before.callers, self.position))
        site_number = self._sites.setdefault(site, len(self._sites))
        added = self._points - len(self.site_numbers)
        self.start_cycles.extend([record.cycle] * added)
        self.site_numbers.extend([site_number] * added)
        if len(self.site_numbers) > MOST_POINTS:
            raise PaircError(f"a trace may have {MOST_POINTS:,} points at most, and this run has more")

    def _serve(self, request: Request) -> None:
        match service := service_for(request, self.symbols.program, self.machine):
            case Feed():
                has_element = self._record.after.flag
                if has_element:
                    self._take_input(service.port, service.place)
                self._add(FLAG, Source(Kind.LITERAL, n=has_element))
            case LoadEntry():
                self._load_entry(service)
            case Drain():
                self._give_output(service.port, service.place)
            case Finish():
                for port, place in service.outputs:
                    self._give_output(port, place)

    def _load_entry(self, service: LoadEntry) -> None:
        index, size = 0, len(service.table.entries[0])
        if service.index is not None:
            index = self._host.last_index
            # A run that asks for another entry leaves the tape.
            self._add(self._spare, Source(Kind.STEER, self._cell(service.index), n=TABLE_INDEX_BITS, m=index))
        first = self._table_starts[service.number] + index * size
        for word in range(size):
            self._add(self._cell(service.place + word), Source(Kind.HOST, first + word))
        self._add(FLAG, Source(Kind.LITERAL, n=0))

    def _take_input(self, port: Port, place: Operand) -> None:
        self._arrivals.append(port.name)
        for word, kind in enumerate([*word_kinds(port.type)] * port.shares):
            self._add(self._cell(place + word), Source(Kind.HOST, self._next_input))
            if port.is_sensitive:
                self.sensitive[self._next_input] = word_limit(kind)
            self._next_input += 1

    def _give_output(self, port: Port, place: Operand) -> None:
        for word in range(port.words):
            self.outputs.append(self._points)
            if port.is_sensitive:
                self.secret_outputs.append(self._points)
            cell = self._cell(place + word)
            self._add(cell, Source(Kind.HOST, cell))

    def _further_cell(self, word: int) -> int:
        """It lies among the inputs, so that a tape which needs none keeps its numbers, and with them its digest."""
        self._arrivals.append(word)
        self._preset[self._next_input] = word
        self._next_input += 1
        return self._next_input - 1

    def _cell(self, place: Operand) -> int:
        return self._starts[place.space] + place.offset

    @property
    def _points(self) -> int:
        return len(self._entries) // FIELDS

    def _add(self, target: int, source: Source) -> None:
        kind, a, b, n, m = source
        self._entries.extend((kind, target, a, b, n, m))
