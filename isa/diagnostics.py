"""Faults in what the user gave us, and warnings about it, each with its place."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from msgspec import Struct

EXCERPT_CHARACTERS = 160
# The widest word, of 1,024 bits, can be quoted whole in hex.
QUOTATION_CHARACTERS = 260
MESSAGE_CHARACTERS = 1000


class Location(Struct, frozen=True, array_like=True):
    """A place in a file. Lines and columns count from 1; 0 stands for the whole file or line."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join([self.file, *(str(number) for number in (self.line, self.column) if number)])


@dataclass(frozen=True)
class Diagnostic:
    """`width` is how many characters are at fault, from the location on; or 0, if only the place is known."""

    message: str
    location: Location | None = None
    source_line: str | None = None
    hint: str | None = None
    notes: tuple["Diagnostic", ...] = ()
    width: int = 0

    def render(self, severity: str = "error") -> str:
        """The text for the user. It is short however long the source line is, or whatever the message quotes."""
        lines = [f"{abridged(str(self.location or 'pairc'))}: {severity}: {abridged(self.message)}"]
        if self.source_line is not None:
            column = self.location.column if self.location else 0
            before, after = _excerpt(self.source_line, max(column - 1, 0))
            lines.append(f"    {(before + after).expandtabs(4)}")
            if column:
                lines.append(f"    {' ' * len(before.expandtabs(4))}^{'~' * (min(self.width, len(after)) - 1)}")
        if self.hint:
            lines.append(f"    hint: {abridged(self.hint)}")
        return "\n".join([*lines, *(note.render("note") for note in self.notes)])


def _excerpt(line: str, position: int) -> tuple[str, str]:
    """What is shown of a source line before a position, and from it on."""
    start = max(0, min(position - EXCERPT_CHARACTERS // 2, len(line) - EXCERPT_CHARACTERS))
    end = start + EXCERPT_CHARACTERS
    before, after = line[start:position], line[position:end]
    if start > 0:
        before = "…" + before
    if end < len(line):
        after += "…"
    return before, after


def abridged(text: str) -> str:
    """Cut the middle out of each long quotation, and then of each line that is still long."""
    lines = []
    for line in text.split("\n"):
        pieces = line.split("`")
        pieces[1::2] = [_without_middle(quoted, QUOTATION_CHARACTERS) for quoted in pieces[1::2]]
        lines.append(_without_middle("`".join(pieces), MESSAGE_CHARACTERS))
    return "\n".join(lines)


def _without_middle(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 4 :]}"


class PaircError(Exception):
    """One or more faults in a source, image or input. Commands print it and exit with status 1."""

    def __init__(self, *diagnostics: Diagnostic | str) -> None:
        self.diagnostics = tuple(Diagnostic(each) if isinstance(each, str) else each for each in diagnostics)
        super().__init__(*self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class PaircWarning(UserWarning):
    """Something that is allowed and almost surely not meant. It goes through Python's `warnings`."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic
        super().__init__(diagnostic)

    def __str__(self) -> str:
        return self.diagnostic.render("warning")


_strict = ContextVar("strict", default=False)
_held: ContextVar[list[Diagnostic] | None] = ContextVar("held", default=None)


def warn(*diagnostics: Diagnostic) -> None:
    """Tell the user, or raise `PaircError` inside `strictly`. So call it before anything is written."""
    if (held := _held.get()) is not None:
        held += diagnostics
        return
    if diagnostics and _strict.get():
        raise PaircError(*diagnostics)
    for diagnostic in diagnostics:
        warnings.warn(PaircWarning(diagnostic), stacklevel=2)


@contextmanager
def strictly(strict: bool = True) -> Iterator[None]:
    """Makes every warning an error. An inner block cannot undo what an outer one asked for."""
    token = _strict.set(strict or _strict.get())
    try:
        yield
    finally:
        _strict.reset(token)


@contextmanager
def holding_warnings() -> Iterator[list[Diagnostic]]:
    """Gathers warnings and tells none, strict or not, so that a worker can hand them to the process that asked."""
    held: list[Diagnostic] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


@contextmanager
def located(path: Path | str) -> Iterator[None]:
    """Faults that name no place of their own become faults of this file."""
    try:
        yield
    except PaircError as error:
        where = Location(str(path))
        raise PaircError(*(replace(each, location=each.location or where) for each in error.diagnostics)) from None


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    matches = get_close_matches(name[:100], list(known), n=1)
    return f"did you mean `{matches[0]}`?" if matches else None
