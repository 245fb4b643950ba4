"""What the debugger shows of the present moment: places, frames, source, code, words and variables."""

import json
import re

from pairc.isa import (
    BASES,
    LIBRARY_PREFIX,
    REGISTER_NAMES,
    Diagnostic,
    Frame,
    Location,
    Operand,
    PaircError,
    Position,
    Type,
    VariableValue,
    did_you_mean,
)

from ...engines.events import UNWRITTEN, word_name
from ...symbols import file_and_line
from . import variables
from .history import Moment, resolve
from .motion import Cursor
from .scopes import BoundValue
from .stops import Stack, stack_at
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

    def local_variables(self) -> list[str]:
        now, depth = self.history.now, self.cursor.depth
        lines = []
        for name in dict.fromkeys([*self._ports(depth), *variables.visible(self.symbols, now, depth)]):
            variable = self.variable(VariablePath(None, name, ()), now, depth)
            lines.append(f"{name} = {show(variables.as_json(variable.type, variable.words))}")
        return lines or ["No variable has a value here."]

    def owner(self, reference: VariablePath) -> str:
        """The function whose variable this is: the one named, or that of the nearest frame that has such a variable."""
        found = self._owner(reference, self.history.now, self.cursor.depth)
        if found is None:
            raise self.unknown(reference.variable, reference.function or self.frame.function)
        return found

    def is_variable(self, reference: VariablePath, moment: Moment, depth: int) -> bool:
        """Whether a frame can see a variable of this name, if perhaps only later."""
        is_port = not reference.function and reference.variable in self._ports(0)
        return is_port or self._owner(reference, moment, depth) is not None

    def is_in_scope(self, name: str, moment: Moment, depth: int) -> bool:
        """Whether a frame has this variable, from the one at `depth` out to the first of the user's.

        In code without stops, all variables of a function count.
        """
        stack = stack_at(self.symbols, moment)
        for outer in range(depth, -1, -1):
            frame = stack[outer]
            if name in self._ports(outer) or name in variables.visible(self.symbols, moment, outer):
                return True
            if not self.symbols.has_stops(frame) and name in variables.declared(self.symbols, frame.function):
                return True
            is_users = frame.location.line and not frame.location.file.startswith(LIBRARY_PREFIX)
            if is_users and not self._is_round(stack, outer):
                break
        return False

    def is_variable_anywhere(self, reference: VariablePath) -> bool:
        if reference.function:
            return reference.variable in variables.declared(self.symbols, reference.function)
        name = reference.variable
        return name in self._ports(0) or any(name in own for own in self.symbols.variables.values())

    def variable(self, reference: VariablePath, moment: Moment, depth: int) -> VariableValue:
        """Frames are searched outwards from the one at `depth`, since most are library code expanded in place."""
        name, stack = reference.variable, stack_at(self.symbols, moment)

        def in_ordinary_form(function: str, value: BoundValue) -> VariableValue:
            words = variables.out_of_montgomery(value, self.symbols.machine.radix)
            return VariableValue(function, name, value.type, words)

        if reference.function and (value := variables.latest(moment, reference.function, name)):
            return in_ordinary_form(reference.function, value)
        for outer in () if reference.function else range(depth, -1, -1):
            function = stack[outer].function
            value, port = variables.visible(self.symbols, moment, outer).get(name), self._ports(outer).get(name)
            if port and (moment.halted or not value or None in value.words):
                return VariableValue(function, name, *port, is_port=True)
            if value:
                return in_ordinary_form(function, value)
            if name in variables.declared(self.symbols, function) and not self._is_round(stack, outer):
                break
        owner = self._owner(reference, moment, depth)
        if owner is None:
            raise self.unknown(name, reference.function or stack[depth].function)
        if not reference.function and any(each == owner for each, _ in self.symbols.frames_with_stops):
            raise OutOfScope(f"`{name}` of `{owner}` is not in scope here")
        raise NoValue(f"`{name}` of `{owner}` has no value yet")

    def _owner(self, reference: VariablePath, moment: Moment, depth: int) -> str | None:
        frames = stack_at(self.symbols, moment)[: depth + 1]
        functions = [reference.function] if reference.function else [frame.function for frame in reversed(frames)]
        return next((each for each in functions if reference.variable in variables.declared(self.symbols, each)), None)

    def _is_round(self, stack: Stack, depth: int) -> bool:
        """A parallel machine may call a round of a loop. That frame shares its variables with the one before it."""
        return bool(self.symbols.machine.units and depth) and stack[depth].function == stack[depth - 1].function

    def _ports(self, depth: int) -> dict[str, tuple[Type, list[int | None]]]:
        return variables.ports(self.history) if depth == 0 else {}

    def _names_in_sight(self) -> set[str]:
        return {*variables.declared(self.symbols, self.frame.function), *self._ports(self.cursor.depth)}

    def unknown(self, name: str, function: str) -> PaircError:
        elsewhere = [
            f"`{each}::{name}`" for each in self.symbols.functions if name in variables.declared(self.symbols, each)
        ]
        hint = f"did you mean {' or '.join(elsewhere[:3])}?" if elsewhere else None
        hint = hint or did_you_mean(name, [*variables.declared(self.symbols, function), *self._ports(0)])
        if self.symbols.frames_with_stops:
            return PaircError(Diagnostic(f"`{function}` has no variable `{name}`", hint=hint))
        message = f"`{name}` was optimised away, or `{function}` has no such variable"
        return PaircError(Diagnostic(message, hint=hint or "`-O0` keeps more variables"))

    def _source_line(self, location: Location) -> list[str]:
        text = self.symbols.source_line(location)
        return [] if text is None else [f"{location.line:<5} {text.rstrip()}"]


class NoValue(PaircError):
    """The variable exists, but execution has not yet reached a word that gives it a value."""

    mark = "<no value yet>"


class OutOfScope(NoValue):
    mark = "<not in scope>"


def show(value: object) -> str:
    """JSON, less the quotes and the leading zeros."""
    return re.sub(r"\b0x0+(?=\w)", "0x", json.dumps(value, ensure_ascii=False).replace('"', ""))
