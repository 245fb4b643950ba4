"""The debug tables of a program and its ROM, read by position."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pairc.isa import (
    Annotation,
    AnyMachine,
    Code,
    Diagnostic,
    EncodingError,
    Frame,
    Image,
    Location,
    PaircError,
    Position,
    Program,
    Type,
    did_you_mean,
)


def is_named(function: str, name: str) -> bool:
    """A generic function answers to its name with or without its arguments."""
    return name in (function, function.partition("<")[0])


def file_and_line(location: Location) -> str:
    return f"{location.file}:{location.line}" if location.line else ""


class Symbols:
    def __init__(self, machine: AnyMachine, image: Image, program: Program | None = None) -> None:
        self.machine = machine
        self.image = image
        self.program = program or image.program
        self._frames: dict[tuple[int, Position], tuple[Frame, ...]] = {}

    def code(self, overlay: int, position: Position) -> Code:
        return self.image.rom.code if position.level == "microcode" else self.program.overlays[overlay]

    def annotation(self, overlay: int, position: Position) -> Annotation:
        return self.code(overlay, position).annotation(position.address)

    def frames(self, overlay: int, position: Position) -> tuple[Frame, ...]:
        """The word's origin; or, where it has none, one frame named for the label before it, with no line."""
        if (overlay, position) not in self._frames:
            origin = self.annotation(overlay, position).origin
            self._frames[overlay, position] = origin or (Frame(self._label_before(overlay, position), Location("")),)
        return self._frames[overlay, position]

    def stack(self, overlay: int, positions: Sequence[Position]) -> tuple[Frame, ...]:
        """Every frame of a chain of calls, expanded in place or not, outermost first."""
        return tuple(frame for position in positions for frame in self.frames(overlay, position))

    @cached_property
    def functions(self) -> list[str]:
        return list(dict.fromkeys(frame.function for word in self.positions() for frame in self.frames(*word)))

    @cached_property
    def frames_with_stops(self) -> set[tuple[str, str]]:
        """The name and the file of each function whose statements begin with stops."""
        words = (self.annotation(*word) for word in self.positions())
        return {(word.origin[-1].function, word.origin[-1].location.file) for word in words if word.stop}

    @cached_property
    def variables(self) -> dict[str, dict[str, Type]]:
        """By function, the type of each variable that some word binds."""
        types: dict[str, dict[str, Type]] = {}
        for word in self.positions():
            for binding in self.annotation(*word).bindings:
                types.setdefault(binding.function, {})[binding.name] = binding.type
        return types

    def has_stops(self, frame: Frame) -> bool:
        return (frame.function, frame.location.file) in self.frames_with_stops

    def require_function(self, name: str) -> None:
        if not any(is_named(function, name) for function in self.functions):
            hint = did_you_mean(name, self.functions) or "`pairc profile` lists the functions that left any code"
            raise PaircError(Diagnostic(f"the program has no function `{name}`", hint=hint))

    def positions(self) -> Iterator[tuple[int, Position]]:
        """Every word, with its overlay. Microcode comes last, under overlay 0."""
        for overlay, code in enumerate(self.program.overlays):
            for address in range(len(code.words)):
                yield overlay, Position("instruction", address)
        for address in range(len(self.image.rom.code.words)):
            yield 0, Position("microcode", address)

    def source_line(self, location: Location) -> str | None:
        for sources in (self.image.sources, self.image.rom.sources):
            if location.line in sources.get(location.file, {}):
                return sources[location.file][location.line]
        return None

    def assembly(self, overlay: int, position: Position) -> str:
        words = self.code(overlay, position).words
        if position.address >= len(words):
            return "(no word)"
        try:
            return str(self.machine.level(position.level).decode(words[position.address]))
        except EncodingError:
            return f"(illegal word {words[position.address]:#x})"

    def address(self, overlay: int, position: Position) -> str:
        several = position.level == "instruction" and len(self.program.overlays) > 1
        return f"{position.level} {position.address}" + (f" of overlay {overlay}" if several else "")

    def diagnostic(
        self, message: str, overlay: int, position: Position, callers: Sequence[Position] = ()
    ) -> Diagnostic:
        """A message at a word's source line, with a note for each call that led there."""
        *outer, own = self.stack(overlay, [*callers, position])
        notes = tuple(self._at(frame, f"called from `{frame.function}`") for frame in reversed(outer))
        where = f"{self.address(overlay, position)}, `{self.assembly(overlay, position)}`"
        return self._at(own, f"{message} (at {where})", notes)

    def _at(self, frame: Frame, message: str, notes: tuple[Diagnostic, ...] = ()) -> Diagnostic:
        location = frame.location if frame.location.file else Location(self.program.name)
        return Diagnostic(message, location, self.source_line(location), notes=notes)

    def _label_before(self, overlay: int, position: Position) -> str:
        code = self.code(overlay, position)
        entries = {each.entry: each.name for each in self.image.rom.routines if position.level == "microcode"}
        for address in range(position.address, -1, -1):
            if name := entries.get(address) or next(iter(code.annotation(address).labels), None):
                return name
        return self.program.name if position.level == "instruction" else "microcode"
