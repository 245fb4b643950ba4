"""The debug table as assembly text, in both directions.

A word names its note as `@n`, so that lines can be added and moved. The notes stand at the end of the file, one
`.debug` record of JSON a line; each may refer to frames and types above it by their numbers.
"""

from collections.abc import Hashable
from typing import TypeVar

import msgspec
from msgspec import Struct

from pairc.isa import Binding, Frame, Operand, Origin, Probe, Sources, Stop, Type

from .expressions import checked
from .module import Module
from .syntax import LineError


class _Record(Struct, frozen=True, array_like=True, tag_field="kind"):
    pass


class _Source(_Record, frozen=True, tag="source"):
    file: str
    lines: dict[int, str]


class _RomSource(_Source, frozen=True, tag="rom-source"):
    pass


class _Frame(_Record, frozen=True, tag="frame"):
    number: int
    frame: Frame


class _TypeRecord(_Record, frozen=True, tag="type"):
    number: int
    type: Type


class _Binding(Struct, frozen=True, array_like=True):
    function: str
    name: str
    type: int
    first: int
    words: tuple[Operand | int | None, ...]
    before: bool
    frames: tuple[int, ...] = ()


class _Note(_Record, frozen=True, tag="note", omit_defaults=True):
    number: int
    frames: tuple[int, ...]
    bindings: tuple[_Binding, ...]
    stop: Stop | None = None


class _Probe(_Record, frozen=True, tag="probe"):
    probe: Probe


class _Invented(_Record, frozen=True, tag="invented-labels"):
    labels: tuple[str, ...]


_DECODER = msgspec.json.Decoder(_Source | _RomSource | _Frame | _TypeRecord | _Note | _Probe | _Invented)
Key = TypeVar("Key", bound=Hashable)


class NoteWriter:
    def __init__(self) -> None:
        self._frames: dict[Frame, int] = {}
        self._types: dict[Type, int] = {}
        self._notes: dict[tuple[tuple[int, ...], tuple[_Binding, ...], Stop | None], int] = {}

    def number(self, origin: Origin, bindings: tuple[Binding, ...], stop: Stop | None) -> int:
        return _number(self._notes, (self._numbered(origin), tuple(map(self._record, bindings)), stop))

    def _numbered(self, origin: Origin) -> tuple[int, ...]:
        return tuple(_number(self._frames, frame) for frame in origin)

    def _record(self, each: Binding) -> _Binding:
        type_, frames = _number(self._types, each.type), self._numbered(each.origin)
        return _Binding(each.function, each.name, type_, each.first, each.words, each.before, frames)

    def lines(self, module: Module, rom_sources: Sources) -> list[str]:
        records = [
            *(_Source(file, lines) for file, lines in module.sources.items()),
            *(_RomSource(file, lines) for file, lines in rom_sources.items()),
            *map(_Probe, module.probes),
            *(_Frame(number, frame) for frame, number in self._frames.items()),
            *(_TypeRecord(number, type_) for type_, number in self._types.items()),
            *(_Note(number, *note) for note, number in self._notes.items()),
        ]
        if module.invented_labels:
            records.append(_Invented(tuple(sorted(module.invented_labels))))
        return [f".debug {msgspec.json.encode(record).decode()}" for record in records]


class NoteReader:
    def __init__(self) -> None:
        self.sources: Sources = {}
        self.rom_sources: Sources = {}
        self.probes: list[Probe] = []
        self.invented_labels: set[str] = set()
        self.notes: dict[int, tuple[Origin, tuple[Binding, ...], Stop | None]] = {}
        self._frames: dict[int, Frame] = {}
        self._types: dict[int, Type] = {}

    def read(self, text: str, column: int) -> None:
        try:
            self._add(_DECODER.decode(text), column)
        except (msgspec.DecodeError, RecursionError) as error:
            raise LineError(f"the debug record is malformed: {error}", column) from None
        except KeyError as error:
            raise LineError(f"the note needs frame or type {error}, which no line above defines", column) from None

    def _add(self, record: _Record, column: int) -> None:
        match record:
            case _Source():
                sources = self.rom_sources if isinstance(record, _RomSource) else self.sources
                sources.setdefault(record.file, {}).update(record.lines)
            case _Probe():
                self.probes.append(record.probe)
            case _Invented():
                self.invented_labels.update(record.labels)
            case _Frame():
                self._frames[record.number] = record.frame
            case _TypeRecord():
                self._types[record.number] = checked(record.type, column)
            case _Note():
                bindings = tuple(map(self._binding, record.bindings))
                self.notes[record.number] = self._origin(record.frames), bindings, record.stop

    def _origin(self, frames: tuple[int, ...]) -> Origin:
        return tuple(self._frames[number] for number in frames)

    def _binding(self, each: _Binding) -> Binding:
        type_, origin = self._types[each.type], self._origin(each.frames)
        return Binding(each.function, each.name, type_, each.first, each.words, each.before, origin)


def _number(table: dict[Key, int], key: Key) -> int:
    return table.setdefault(key, len(table))
