"""Breakpoints. Each judges one step, so it works alike in both directions."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pairc.isa import Diagnostic, Frame, Location, PaircError, Position, StopKind, did_you_mean

from ...symbols import Symbols, is_named
from .history import Moment

Stack = tuple[Frame, ...]
# Given a moment and the one before it (none at the start): the frame to show, counted from the outermost, or None.
Test = Callable[[Moment | None, Moment], int | None]
INNERMOST = -1
ENTRY: tuple[StopKind, ...] = ("entry",)
LINE: tuple[StopKind, ...] = ("entry", "line")


@dataclass
class StopPoint:
    """A watchpoint has `change`, which shows the old and the new value of a step that it stopped at.

    It stops only where its `condition` holds, as seen from a frame. `frame` is one that it stops in, if that is known.
    """

    description: str
    test: Test
    change: Callable[[Moment, Moment], tuple[str, str]] | None = None
    condition: Callable[[Moment, int], bool] | None = None
    frame: Frame | None = None
    temporary: bool = False
    hits: int = 0
    ignore: int = 0


def stack_at(symbols: Symbols, moment: Moment) -> Stack:
    return symbols.stack(moment.overlay, moment.positions)


def line_identity(stack: Stack, depth: int) -> object:
    """What stays the same while one line of one activation runs, calls included."""
    if depth >= len(stack):
        return None
    frame = stack[depth]
    return stack[:depth], frame.function, frame.location.file, frame.location.line


def call_identity(stack: Stack, depth: int) -> object:
    return (stack[:depth], stack[depth].function) if depth < len(stack) else None


def breakpoint_at(symbols: Symbols, place: str, current_file: str) -> StopPoint:
    if match := re.fullmatch(r"cycle\s+(\d[\d,_]{0,30})", place):
        cycle = int(re.sub("[,_]", "", match[1]))
        return StopPoint(
            f"cycle {cycle}", lambda before, now: when((before.cycle if before else -1) < cycle <= now.cycle)
        )
    if match := re.fullmatch(r"\*\s*([iu]?)(\d{1,9})", place):
        wanted = Position("microcode" if match[1] == "u" else "instruction", int(match[2]))
        if all(position != wanted for _, position in symbols.positions()):
            raise PaircError(f"the program has no word {wanted}")
        return StopPoint(str(wanted), lambda _, now: when(now.state.position == wanted))
    if match := re.fullmatch(r"(?:(.+):)?(\d{1,9})", place):
        return _at_line(symbols, match[1] or current_file, int(match[2]))
    labels = {label for word in symbols.positions() for label in symbols.annotation(*word).labels}
    if place in labels and not any(is_named(function, place) for function in symbols.functions):
        return StopPoint(
            place, lambda _, now: when(place in symbols.annotation(now.overlay, now.state.position).labels)
        )
    symbols.require_function(place)
    return _entering(symbols, place, lambda frame: is_named(frame.function, place), call_identity, ENTRY)


def _at_line(symbols: Symbols, name: str, line: int) -> StopPoint:
    """As in gdb, a line with no code stands for the next that has some."""
    locations = set(_stopping_places(symbols))
    files = sorted({location.file for location in locations if location.line})
    agreement = {file: _common_ending(file, name) for file in files}
    longest = max(agreement.values(), default=0)
    matches = [file for file in files if longest and agreement[file] == longest]
    if name in matches:
        matches = [name]
    if not matches:
        hint = did_you_mean(name, files) or f"it has {', '.join(files) or 'none'}"
        raise PaircError(Diagnostic(f"`{name}` names no source files", hint=hint))
    if len(matches) > 1:
        raise PaircError(Diagnostic(f"`{name}` names {len(matches)} source files", hint=f"it has {', '.join(matches)}"))
    file = matches[0]
    found = min((each.line for each in locations if each.file == file and each.line >= line), default=None)
    if found is None:
        raise PaircError(f"{file} has no code at or after line {line}")

    def is_there(frame: Frame) -> bool:
        return (frame.location.file, frame.location.line) == (file, found)

    return _entering(symbols, f"{file}:{found}", is_there, line_identity, LINE)


def _stopping_places(symbols: Symbols) -> Iterator[Location]:
    for position in symbols.positions():
        yield from (frame.location for frame in symbols.frames(*position) if not symbols.has_stops(frame))
        word = symbols.annotation(*position)
        if word.stop and word.stop.kind in LINE:
            yield word.origin[-1].location


def _common_ending(one: str, other: str) -> int:
    """How many parts two paths share at their ends."""
    ours, theirs = re.split(r"[/\\:]", one), re.split(r"[/\\:]", other)
    shared = 0
    while ours and theirs and ours.pop() == theirs.pop():
        shared += 1
    return shared


def _entering(
    symbols: Symbols,
    description: str,
    matches: Callable[[Frame], bool],
    identity: Callable[[Stack, int], object],
    kinds: tuple[StopKind, ...],
) -> StopPoint:
    """A frame with stops is entered at one of these `kinds`, and any other where its `identity` changes."""

    def test(before: Moment | None, now: Moment) -> int | None:
        stack = stack_at(symbols, now)
        for depth, frame in enumerate(stack):
            if now.is_idle or not matches(frame):
                continue
            if symbols.has_stops(frame):
                if now.stop in kinds and depth == len(stack) - 1:
                    return depth
            elif not before or identity(stack_at(symbols, before), depth) != identity(stack, depth):
                return depth
        return None

    frames = (frame for word in symbols.positions() for frame in symbols.frames(*word))
    return StopPoint(description, test, frame=next(filter(matches, frames)))


def when(condition: bool) -> int | None:
    return INNERMOST if condition else None
