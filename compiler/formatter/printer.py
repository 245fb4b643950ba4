"""From a layout to text: which of the breaks are taken."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .layout import INDENT, WIDTH, Break, Comment, FinalComma, Group, Hanging, Indented, Layout, Nest, Part


class _Task(NamedTuple):
    part: Part
    indent: int
    is_flat: bool


def printed(layout: Layout) -> str:
    page = _Page()
    pending = _tasks(layout, 0, False)
    while pending:
        part, indent, is_flat = pending.pop()
        match part:
            case str():
                page.write(part, indent)
            case FinalComma():
                page.write("" if is_flat else ",", indent)
            case Comment():
                page.comment(part, indent)
            case Break() if is_flat and not part.lines and not page.owed_lines:
                page.write(part.flat, indent)
            case Break():
                page.end_line(part.lines or 1, indent)
            case Indented():
                pending += _tasks(part.parts, indent + INDENT, is_flat)
            case Group():
                pending += _tasks(part.parts, indent, is_flat or _fits_whole(part, page.column, pending))
            case Hanging() if page.owed_lines or not (is_flat or _stays(part, page.column + 1, indent, pending)):
                page.end_line(1, indent + INDENT)
                pending += _tasks(part.parts, indent + INDENT, False)
            case Hanging():
                pending += _tasks([" ", *part.parts], indent, is_flat)
    return page.text()


def _tasks(parts: Layout, indent: int, is_flat: bool) -> list[_Task]:
    return [_Task(part, indent, is_flat) for part in reversed(parts)]


def _stays(value: Hanging, column: int, indent: int, following: list[_Task]) -> bool:
    if _fits_whole(value, column, following):
        return True
    if isinstance(first := value.parts[0], Comment) and first.starts_line:
        return False
    return not _fits_whole(value, indent + INDENT, following) and _fits(value.parts, False, column, following)


def _fits_whole(nest: Nest, column: int, following: list[_Task]) -> bool:
    return not nest.spans_lines and _fits(nest.parts, True, column, following)


def _fits(parts: Layout, is_flat: bool, column: int, following: list[_Task]) -> bool:
    """Whether there is room as far as the first place where the line can end."""
    stack: list[Iterator[tuple[Part, bool]]] = [((task.part, task.is_flat) for task in reversed(following))]
    stack.append(_in_mode(parts, is_flat))
    while stack and column <= WIDTH:
        part, is_flat = next(stack[-1], (None, False))
        match part:
            case None:
                stack.pop()
            case str():
                column += len(part)
            case FinalComma():
                column += not is_flat
            case Comment() if part.lines or part.starts_line:
                return True
            case Comment():
                column += len(part.text) + 1
            case Break() | Hanging() if not is_flat:
                return True
            case Break():
                column += len(part.flat)
            case Nest():
                column += isinstance(part, Hanging)
                stack.append(_in_mode(part.parts, is_flat))
    return column <= WIDTH


def _in_mode(parts: Layout, is_flat: bool) -> Iterator[tuple[Part, bool]]:
    return ((part, is_flat) for part in parts)


class _Page:
    """A line is begun only once there is text for it, so that a comment and a break may both ask for it."""

    def __init__(self) -> None:
        self._lines = [""]
        self.owed_lines = 0
        # It is None where a comment has ended a line at which the layout has no break.
        self._next_indent: int | None = 0
        # The comments that follow code, by the number of their line.
        self._remarks: dict[int, str] = {}

    @property
    def column(self) -> int:
        return (self._next_indent or 0) if self.owed_lines else len(self._lines[-1])

    def end_line(self, lines: int, indent: int) -> None:
        if self._lines != [""]:
            self.owed_lines = max(self.owed_lines, lines)
        self._next_indent = indent

    def write(self, text: str, indent: int) -> None:
        if self.owed_lines and not text.strip():
            return
        if self.owed_lines:
            self._next_indent = indent + INDENT if self._next_indent is None else self._next_indent
            self._lines[-1] = self._lines[-1].rstrip(" ")
            self._lines += [""] * (self.owed_lines - 1) + [" " * self._next_indent]
            self.owed_lines = 0
        first, *others = text.split("\n")
        self._lines[-1] += first
        self._lines += others

    def comment(self, comment: Comment, indent: int) -> None:
        if comment.starts_line and not self.owed_lines and self._lines != [""]:
            self.end_line(1, indent + INDENT)
        if comment.trails and comment.lines and not self.owed_lines and "\n" not in comment.text:
            self._remarks[len(self._lines) - 1] = comment.text
        else:
            is_apart = self._lines[-1][-1:] in ("", " ", "(", "[")
            self.write("" if is_apart else " ", indent)
            self.write(comment.text, indent)
        if comment.lines:
            self.owed_lines = comment.lines
            self._next_indent = None if comment.trails else self._next_indent
        elif not comment.trails:
            self.write(" ", indent)

    def text(self) -> str:
        """The remarks of neighbouring lines of one indentation stand in one column, if there is room."""
        lines = self._lines.copy()

        def run_of(remark: tuple[int, int]) -> tuple[int, int]:
            count, number = remark
            return number - count, len(lines[number]) - len(lines[number].lstrip())

        for _, run in groupby(enumerate(self._remarks), key=run_of):
            numbers = [number for _, number in run]
            column = max(len(lines[number]) for number in numbers)
            if column + 1 + max(len(self._remarks[number]) for number in numbers) > WIDTH:
                column = 0
            for number in numbers:
                lines[number] = f"{lines[number].ljust(column)} {self._remarks[number]}"
        return "" if lines == [""] else "\n".join(lines) + "\n"
