"""What the debugger shows of the present moment: places, frames, source, code, words and variables."""

import json
import re

from pairc.isa import (
    BASES,
    REGISTER_NAMES,
    Diagnostic,
    Frame,
    Location,
    Operand,
    PaircError,
    Position,
    Type,
    did_you_mean,
)

from ...engines.events import UNWRITTEN, word_name
from ...symbols import file_and_line
from . import variables
from .history import resolve
from .motion import Cursor
from .variables import VariablePath

CONTEXT_LINES = 5
_WORD = re.compile(r"\$?(m0|m1|m2|c|d|x|y|r)\s*\[\s*(\d{1,9})\s*\]")


class Display:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.history = cursor.history
        self.symbols = cursor.symbols

    @property
    def frame(self) -> Frame:
        return self.cursor.stack[self.cursor.depth]

    def place(self) -> list[str]:
        location = self.frame.location
        if not location.line:
            return [self.frame.function, self.word_in_hand()]
        return [f"{self.frame.function} at {file_and_line(location)}", *self._source_line(location)]

    def word_in_hand(self) -> str:
        now = self.history.now
        assembly = self.symbols.assembly(now.overlay, now.state.position)
        return f"=> {now.state.position}  {assembly}    (step {now.step}, cycle {now.cycle})"

    def backtrace(self) -> list[str]:
        """A frame that was expanded in place has no word of its own."""
        now = self.history.now
        frames: list[tuple[Frame, str]] = []
        for position in now.positions:
            called, *expanded = self.symbols.frames(now.overlay, position)
            frames.append((called, str(position)))
            frames += [(frame, "inline") for frame in expanded]
        lines = []
        # As in gdb, frame 0 is the innermost.
        for number, (frame, word) in enumerate(reversed(frames)):
            depth = len(frames) - 1 - number
            mark = "*" if depth == self.cursor.depth else " "
            line = f"{mark}#{number:<2} {word:<6} {frame.function}"
            if frame.location.line:
                line += f" at {file_and_line(frame.location)}"
            lines.append(line)
        return lines

    def source(self) -> list[str]:
        location = self.frame.location
        if not location.line:
            raise PaircError(Diagnostic("this word has no source line", hint="`disassemble` shows the code"))
        lines = []
        for number in range(location.line - CONTEXT_LINES, location.line + CONTEXT_LINES + 1):
            mark = "=>" if number == location.line else "  "
            for text in self._source_line(Location(location.file, number)):
                lines.append(f"{mark} {text}")
        return lines

    def code(self) -> list[str]:
        now = self.history.now
        level, address = now.state.position
        end = len(self.symbols.code(now.overlay, now.state.position).words)
        lines = []
        for near in range(max(0, address - CONTEXT_LINES), min(end, address + CONTEXT_LINES + 1)):
            mark = "=>" if near == address else "  "
            position = Position(level, near)
            lines.append(f"{mark} {position!s:<5} {self.symbols.assembly(now.overlay, position)}")
        return lines

    def registers(self) -> list[str]:
        now = self.history.now
        state = now.state

        def bases(places: tuple[Operand, ...]) -> str:
            return " ".join(f"{name}={place}" for name, place in zip(BASES, places, strict=True))

        rows = {
            "step": now.step,
            "cycle": now.cycle,
            "pc": state.position,
            "overlay": now.overlay,
            "width": state.width,
            "flag": int(state.flag),
            "index": state.index,
            "modulus": self.symbols.machine.field_types[state.modulus].name.removeprefix("F"),
            "bases": bases(state.bases),
            "pending": bases(state.pending),
            "loops": ", ".join(f"{loop.finished} of {loop.rounds} done" for loop in state.loops) or "none",
        }
        if self.symbols.machine.units:
            rows = {name: rows[name] for name in ("step", "cycle", "pc", "loops")}
        return [f"{name:<8} {value}" for name, value in rows.items()]

    def words_named(self, text: str) -> list[Operand]:
        """The words that `m2[3]`, `x[0]` or `ra` names. A variable hides these, unless they begin with `$`."""
        name, match = text.removeprefix("$"), _WORD.fullmatch(text)
        if name == text and (match[1] if match else name) in self._names_in_sight():
            return []
        memories = self.history.memories
        if name in REGISTER_NAMES and "m0" in memories:
            return [Operand("m0", 2 * REGISTER_NAMES.index(name) + word) for word in (0, 1)]
        if not match:
            return []
        place = resolve(Operand(match[1], int(match[2])), self.history.now.state)  # type: ignore[arg-type]
        return [place] if place.space in memories else []

    def word(self, place: Operand) -> str:
        memory = self.history.memories[place.space]
        if place.offset >= len(memory):
            raise PaircError(f"{word_name(place)} is past the last of {len(memory)} words")
        return self.describe(memory[place.offset])

    def describe(self, word: int) -> str:
        """A word as it is stored and, if it can be a field element, as the one that it would stand for."""
        machine = self.symbols.machine
        modulus = machine.moduli[self.history.now.state.modulus]
        if word is UNWRITTEN:
            return "<never written>"
        element = word * pow(machine.radix, -1, modulus) % modulus
        if 0 < word < modulus and machine.radix > 1:
            return f"{word:#x} (Montgomery form of {element:#x})"
        return f"{word:#x}"

    def value(self, reference: VariablePath) -> object:
        return variables.as_json(*variables.select(*self._variable(reference), reference.path))

    def local_variables(self) -> list[str]:
        names = dict.fromkeys(
            [*self._ports(self.cursor.depth), *variables.visible(self.symbols, self.history.now, self.cursor.depth)]
        )
        if not names:
            return ["No variable has a value here."]
        return [f"{name} = {show(self.value(VariablePath(None, name, ())))}" for name in names]

    def owner(self, reference: VariablePath) -> str:
        """The function whose variable this is: the one named, or that of the nearest frame that has such a variable."""
        frames = self.cursor.stack[: self.cursor.depth + 1]
        functions = [reference.function] if reference.function else [frame.function for frame in reversed(frames)]
        for function in functions:
            if reference.variable in variables.declared(self.symbols, function):
                return function
        raise self._unknown(reference.variable, functions[0])

    def _variable(self, reference: VariablePath) -> tuple[Type, list[int | None]]:
        """Frames are searched outwards from the selected one, since most are library code expanded in place."""
        now, name, radix = self.history.now, reference.variable, self.symbols.machine.radix
        if reference.function:
            if value := variables.latest(now, reference.function, name):
                return value.type, variables.out_of_montgomery(value, radix)
            raise self._no_value(reference)
        for depth in range(self.cursor.depth, -1, -1):
            value, port = variables.visible(self.symbols, now, depth).get(name), self._ports(depth).get(name)
            if port and (now.halted or not value or None in value.words):
                return port
            if value:
                return value.type, variables.out_of_montgomery(value, radix)
            if name in variables.declared(self.symbols, self.cursor.stack[depth].function) and not self._is_round(
                depth
            ):
                break
        raise self._no_value(reference)

    def _is_round(self, depth: int) -> bool:
        """A parallel machine may call a round of a loop. That frame shares its variables with the one before it."""
        stack = self.cursor.stack
        return bool(self.symbols.machine.units and depth) and stack[depth].function == stack[depth - 1].function

    def _no_value(self, reference: VariablePath) -> "NoValue":
        return NoValue(f"`{reference.variable}` of `{self.owner(reference)}` has no value yet")

    def _ports(self, depth: int) -> dict[str, tuple[Type, list[int | None]]]:
        return variables.ports(self.history) if depth == 0 else {}

    def _names_in_sight(self) -> set[str]:
        return {*variables.declared(self.symbols, self.frame.function), *self._ports(self.cursor.depth)}

    def _unknown(self, name: str, function: str) -> PaircError:
        elsewhere = [
            f"`{each}::{name}`" for each in self.symbols.functions if name in variables.declared(self.symbols, each)
        ]
        hint = f"did you mean {' or '.join(elsewhere[:3])}?" if elsewhere else None
        hint = hint or did_you_mean(name, [*variables.declared(self.symbols, function), *self._ports(0)])
        message = f"`{name}` was optimised away, or `{function}` has no such variable"
        return PaircError(Diagnostic(message, hint=hint or "`-O0` keeps more variables"))

    def _source_line(self, location: Location) -> list[str]:
        text = self.symbols.source_line(location)
        return [] if text is None else [f"{location.line:<5} {text.rstrip()}"]


class NoValue(PaircError):
    """The variable exists, but execution has not yet reached a word that gives it a value."""


def show(value: object) -> str:
    """JSON, less the quotes and the leading zeros."""
    return re.sub(r"\b0x0+(?=\w)", "0x", json.dumps(value, ensure_ascii=False).replace('"', ""))
