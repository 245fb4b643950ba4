"""A layout: text, with the places where a line may break (after Wadler, "A prettier printer")."""

from __future__ import annotations

from dataclasses import dataclass, field

WIDTH = 120
INDENT = 4


@dataclass(frozen=True)
class Break:
    """It is `flat` if its group fits on the line. With `lines`, it always ends the line; 2 leaves a blank one."""

    flat: str = " "
    lines: int = 0


@dataclass(frozen=True)
class Comment:
    """One that `trails` belongs to the token before it. `lines` is as for a break that follows it."""

    text: str
    trails: bool = False
    starts_line: bool = False
    lines: int = 0


class FinalComma:
    """A comma, if its group is broken."""


@dataclass
class Nest:
    parts: Layout
    spans_lines: bool = field(init=False)

    def __post_init__(self) -> None:
        self.spans_lines = spans_lines(self.parts)


class Group(Nest):
    """Either none of its own breaks is taken, or all are."""


class Indented(Nest):
    """Each line that begins within it is indented once more."""


class Hanging(Nest):
    """What follows an `=`. It moves to the next line, if that keeps it whole."""


Part = str | Break | Comment | FinalComma | Nest
Layout = list[Part]

SPACE, JOINT, NEW_LINE, BLANK_LINE = Break(), Break(""), Break(lines=1), Break(lines=2)


def spans_lines(parts: Layout) -> bool:
    for part in parts:
        if isinstance(part, Nest) and part.spans_lines:
            return True
        if isinstance(part, Break | Comment) and part.lines:
            return True
        if isinstance(part, Comment) and (part.starts_line or "\n" in part.text):
            return True
    return False


def split_trailing(parts: Layout) -> tuple[Layout, Layout]:
    """All but the comments that trail the last token, and those."""
    end = len(parts)
    while end and isinstance(last := parts[end - 1], Comment) and last.trails:
        end -= 1
    return parts[:end], parts[end:]


def group(*parts: Part) -> Layout:
    """Comments at either end stay outside, where they break nothing."""
    body, trailing = split_trailing(list(parts))
    start = next((place for place, part in enumerate(body) if not isinstance(part, Comment)), len(body))
    return [*body[:start], Group(body[start:]), *trailing]


def indented(*parts: Part) -> Layout:
    body, trailing = split_trailing(list(parts))
    return [Indented(body), *trailing]


def hanging(*parts: Part) -> Layout:
    body, trailing = split_trailing(list(parts))
    return [Hanging(body), *trailing]


def flat_text(parts: Layout, room: int) -> str | None:
    """The layout on one line, if it has no comment and needs no more room."""
    text, pending = "", parts[::-1]
    while pending:
        part = pending.pop()
        if isinstance(part, Comment) or spans_lines([part]):
            return None
        if isinstance(part, Nest):
            pending += [" ", *part.parts][::-1] if isinstance(part, Hanging) else part.parts[::-1]
        elif not isinstance(part, FinalComma):
            text += part if isinstance(part, str) else part.flat
        if len(text) > room:
            return None
    return text
