"""The debugger's commands, which follow gdb's."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from pairc.isa import Diagnostic, Operand, PaircError, did_you_mean

from ...engines.events import word_name
from ...engines.interface import DEFAULT_CYCLE_LIMIT
from ...host import Host
from .expressions import Evaluator, Expressions
from .history import History
from .motion import Cursor
from .stops import StopPoint, breakpoint_at
from .variables import as_json
from .views import Display, NoValue, show
from .watches import watch_variable, watch_word


@dataclass(frozen=True)
class ConsoleCommand:
    """`usage` is empty for a command that takes nothing, and in brackets where the argument may be left out."""

    run: Callable[[str], list[str]]
    usage: str
    summary: str


ALIASES = {
    "b": "break",
    "bt": "backtrace",
    "where": "backtrace",
    "c": "continue",
    "d": "delete",
    "f": "frame",
    "i": "info",
    "l": "list",
    "n": "next",
    "ni": "nexti",
    "p": "print",
    "r": "run",
    "s": "step",
    "si": "stepi",
    "su": "stepu",
    "rc": "reverse-continue",
    "rn": "reverse-next",
    "rni": "reverse-nexti",
    "rs": "reverse-step",
    "rsi": "reverse-stepi",
    "rsu": "reverse-stepu",
}


class Debugger:
    """A run, stopped before its first word. `load` must give the same run each time."""

    def __init__(self, load: Callable[[], Host], evaluator: Evaluator, cycle_limit: int = DEFAULT_CYCLE_LIMIT) -> None:
        self.has_quit = False
        self._history = History(load, cycle_limit)
        self._cursor = Cursor(self._history)
        self._view = view = Display(self._cursor)
        self._expressions = Expressions(view, evaluator)
        self._commands = {
            "break": ConsoleCommand(
                self._break, "[PLACE] [if CONDITION]", "stop at FILE:LINE, LINE, FUNCTION, LABEL, *i7, *u7 or cycle N"
            ),
            "tbreak": ConsoleCommand(
                partial(self._break, temporary=True), "[PLACE] [if CONDITION]", "as `break`, once"
            ),
            "watch": ConsoleCommand(self._watch, "WHAT [if CONDITION]", "stop when a variable or a word changes"),
            "ignore": ConsoleCommand(self._ignore, "NUMBER N", "pass a breakpoint or watchpoint N times"),
            "delete": ConsoleCommand(self._delete, "[NUMBER]", "remove one breakpoint or watchpoint, or all"),
            "run": ConsoleCommand(lambda _: self._moved(self._cursor.run), "", "start again, and continue"),
            **self._motions(),
            "goto": ConsoleCommand(
                self._go_to, "step N | cycle N", "go forward or back to that moment, past any stops"
            ),
            "backtrace": ConsoleCommand(lambda _: view.backtrace(), "", "show the frames, through microcode"),
            "frame": ConsoleCommand(self._frame, "[N]", "select frame N, and show it"),
            "up": ConsoleCommand(
                lambda n: self._select(self._cursor.depth - _number(n, 1)), "[N]", "select the caller"
            ),
            "down": ConsoleCommand(
                lambda n: self._select(self._cursor.depth + _number(n, 1)), "[N]", "select the callee"
            ),
            "print": ConsoleCommand(self._print, "WHAT", "show the value of an expression, or a word"),
            "x": ConsoleCommand(self._examine, "[/N] WORD", "show N words of a memory"),
            "info": ConsoleCommand(self._info, "locals | registers | breakpoints", "show them"),
            "list": ConsoleCommand(lambda _: view.source(), "", "show the source around this line"),
            "disassemble": ConsoleCommand(lambda _: view.code(), "", "show the code around this word"),
            "help": ConsoleCommand(self._help, "[COMMAND]", "list the commands"),
            "quit": ConsoleCommand(self._quit, "", "leave"),
        }

    def execute(self, line: str) -> str:
        """Carry out one command, and return what it shows. A command's name may be cut short."""
        match = re.fullmatch(r"([^\s/]*)\s*(.*)", " ".join(line.partition("#")[0].split()))
        if not match or not (match[1] or match[2]):
            return ""
        name, argument = _complete(ALIASES.get(match[1], match[1]), list(self._commands), "command"), match[2]
        command = self._commands[name]
        needs_argument = command.usage and not re.fullmatch(r"(\[.*?\] ?)+", command.usage)
        if (argument and not command.usage) or (needs_argument and not argument):
            raise PaircError(f"usage: {name} {command.usage}".rstrip())
        self._cursor.interrupted, self._cursor.hit = False, {}
        return "\n".join(command.run(argument))

    def value(self, expression: str) -> object:
        """The value of an expression in the selected frame, in the notation of outputs."""
        return as_json(*self._expressions.value(expression, self._history.now, self._cursor.depth))

    def interrupt(self) -> None:
        """End the move in progress at the next word. A signal handler may call this."""
        self._cursor.interrupted = True

    def _motions(self) -> dict[str, ConsoleCommand]:
        cursor, commands = self._cursor, {}
        for name, move, summary in (
            ("continue", cursor.resume, "to the next stop"),
            ("step", cursor.step, "one source line, into calls"),
            ("next", cursor.next, "one source line, over calls"),
            ("finish", cursor.finish, "out of the selected frame"),
            ("stepi", cursor.instruction, "one instruction, over microcode"),
            ("nexti", cursor.instruction_over_calls, "one word, over calls"),
            ("stepu", cursor.word, "one word, into microcode"),
        ):
            for prefix, verb in (("", "go on"), ("reverse-", "go back")):
                run = partial(self._repeat, name, partial(move, bool(prefix)))
                commands[prefix + name] = ConsoleCommand(run, "[N]", f"{verb} {summary}")
        return commands

    def _repeat(self, name: str, move: Callable[[], bool], argument: str) -> list[str]:
        """A stop cuts N moves short, but is just what each of N `continue`s looks for."""
        times = _number(argument, 1)

        def once() -> bool:
            return move() or (name == "continue" and bool(self._cursor.hit))

        return self._moved(lambda: all(once() for _ in range(times)), by_words=name in ("stepi", "nexti", "stepu"))

    def _moved(self, move: Callable[[], bool], by_words: bool = False) -> list[str]:
        cursor, history = self._cursor, self._history
        completed = move()
        lines = []
        for number, stop in cursor.hit.items():
            lines.append(f"{_kind(stop)} {number}, {stop.description}")
            if number in cursor.doubts:
                lines.append(f"  The condition cannot be judged: {cursor.doubts[number].diagnostics[0].message}")
            if stop.change and cursor.last_step:
                earlier, later = cursor.last_step
                old, new = stop.change(earlier, later)
                lines += [f"  old: {old}", f"  new: {new}", f"  by {earlier.state.position} in step {earlier.step}"]
        if history.now.halted:
            return [*lines, f"The program halted after {history.now.cycle} cycles."]
        if not completed and not cursor.hit:
            if cursor.interrupted:
                lines.append("Interrupted.")
            elif history.fault:
                lines.append(f"Fault: {history.fault.diagnostics[0].message}")
            else:
                lines.append("This is the start of the run.")
        lines += self._view.place()
        # Where there is no source line, the place already shows the word.
        if by_words and self._view.frame.location.line:
            lines.append(self._view.word_in_hand())
        return lines

    def _go_to(self, argument: str) -> list[str]:
        unit, _, text = argument.partition(" ")
        unit, number = _complete(unit, ["step", "cycle"], "unit"), _number(text)
        return self._moved(lambda: self._cursor.go_to(lambda moment: getattr(moment, unit) >= number), by_words=True)

    def _break(self, argument: str, temporary: bool = False) -> list[str]:
        place, condition = _split_condition(argument)
        location = self._view.frame.location
        here = str(location.line) if location.line else f"*{self._history.now.state.position}"
        stop = breakpoint_at(self._cursor.symbols, place or here, location.file)
        stop.temporary = temporary
        self._restrict(stop, condition)
        return [f"Breakpoint {self._cursor.add(stop)} at {stop.description}"]

    def _watch(self, argument: str) -> list[str]:
        view, (text, condition) = self._view, _split_condition(argument)
        stops = [watch_word(view, place) for place in view.words_named(text)] or [watch_variable(view, text)]
        for stop in stops:
            self._restrict(stop, condition)
        return [f"Watchpoint {self._cursor.add(stop)} on {stop.description}" for stop in stops]

    def _restrict(self, stop: StopPoint, condition: str | None) -> None:
        if condition:
            stop.condition = self._expressions.condition(condition, stop.frame or self._view.frame)
            stop.description += f" if {condition}"

    def _ignore(self, argument: str) -> list[str]:
        number, _, times = argument.partition(" ")
        self._cursor.stops[self._stop_number(number)].ignore = _number(times)
        return []

    def _delete(self, argument: str) -> list[str]:
        for number in {self._stop_number(text) for text in argument.split()} or set(self._cursor.stops):
            del self._cursor.stops[number]
        return []

    def _stop_number(self, text: str) -> int:
        if _number(text) not in self._cursor.stops:
            raise PaircError(f"there is no breakpoint or watchpoint {text}")
        return _number(text)

    def _frame(self, argument: str) -> list[str]:
        if not argument:
            return self._select(self._cursor.depth)
        # Users count frames from the innermost, and the cursor counts them from the outermost.
        return self._select(len(self._cursor.stack) - 1 - _number(argument))

    def _select(self, depth: int) -> list[str]:
        if not 0 <= depth < len(self._cursor.stack):
            raise PaircError(f"there is no such frame: they go from #0 to #{len(self._cursor.stack) - 1}")
        self._cursor.depth = depth
        return self._view.place()

    def _print(self, text: str) -> list[str]:
        if places := self._view.words_named(text):
            return self._show_words(places)
        try:
            return [f"{text} = {show(self.value(text))}"]
        except NoValue as absence:
            return [f"{text} = {absence.mark}"]

    def _examine(self, argument: str) -> list[str]:
        match = re.fullmatch(r"(?:/(\d+)\s*)?\$?(.*)", argument)
        places = self._view.words_named(f"${match[2]}") if match else []
        if not match or not places:
            raise PaircError(f"usage: x/N WORD, such as x/4 {self._cursor.symbols.machine.data}[0]")
        count = _number(match[1] or "", len(places))
        return self._show_words(places[0] + offset for offset in range(count))

    def _show_words(self, places: Iterable[Operand]) -> list[str]:
        return [f"{word_name(place)} = {self._view.word(place)}" for place in places]

    def _info(self, topic: str) -> list[str]:
        match _complete(topic, ["locals", "registers", "breakpoints", "watchpoints"], "topic"):
            case "locals":
                return self._view.local_variables()
            case "registers":
                return self._view.registers()
        stops = self._cursor.stops.items()
        return [f"{_kind(stop)} {number}, {stop.description}, hits: {stop.hits}" for number, stop in stops] or ["None."]

    def _help(self, topic: str) -> list[str]:
        names = list(self._commands)
        if topic:
            names = [_complete(ALIASES.get(topic, topic), names, "command")]
        lines = []
        for name in names:
            command = self._commands[name]
            synopsis = f"{name} {command.usage}"
            line = f"{synopsis:<30} {command.summary}"
            if aliases := [alias for alias, full in ALIASES.items() if full == name]:
                line += f" ({aliases[0]})"
            lines.append(line)
        return lines

    def _quit(self, _: str) -> list[str]:
        self.has_quit = True
        return []


def _split_condition(argument: str) -> tuple[str, str | None]:
    place, *condition = re.split(r"(?:^| )if(?= |\(|!|$)", argument, maxsplit=1)
    if condition == [""]:
        raise PaircError(Diagnostic("`if` needs a condition", hint="write one as in `break 12 if i == 3`"))
    return place, condition[0].strip() if condition else None


def _kind(stop: StopPoint) -> str:
    return "Watchpoint" if stop.change else "Breakpoint"


def _complete(word: str, names: list[str], noun: str) -> str:
    """The one name that begins with the word."""
    if word in names:
        return word
    matches = [name for name in names if word and name.startswith(word)]
    if not matches:
        raise PaircError(Diagnostic(f"`{word}` is no {noun}", hint=did_you_mean(word, names) or "`help` lists them"))
    if len(matches) > 1:
        raise PaircError(Diagnostic(f"`{word}` is ambiguous", hint=f"it could be {', '.join(matches)}"))
    return matches[0]


def _number(text: str, default: int | None = None) -> int:
    if not text and default is not None:
        return default
    if not re.fullmatch(r"\s*[0-9][0-9,_]{0,30}", text):
        raise PaircError(f"expected a number, not `{text}`")
    return int(re.sub("[,_]", "", text))
