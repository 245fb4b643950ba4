"""Which token each comment belongs to, and where the author ended lines."""

import re
from dataclasses import dataclass, field

from ..frontend.concrete import Branch, Leaf
from ..frontend.grammar import COMMENT
from .layout import Comment, Layout

_COMMENT_OR_LINE_END = re.compile(rf"{COMMENT}|\n")
# No comment stands before one of these to explain it. The end of the file has no text.
_ENDINGS = (",", ";", ")", "]", "}", "")


@dataclass
class Surroundings:
    """`lines` is 1 if the token or the comments above it begin a line, and 2 if they follow a blank one."""

    before: Layout = field(default_factory=list)
    after: Layout = field(default_factory=list)
    lines: int = 0


def comments_in(gap: str) -> list[str]:
    return [comment for line in _lines(gap) for comment in line]


def surroundings(tree: Branch) -> dict[Leaf, Surroundings]:
    found: dict[Leaf, Surroundings] = {}
    previous = None
    for leaf in tree.leaves():
        found[leaf] = own = Surroundings()
        lines = _lines(leaf.gap if leaf.text else leaf.gap + "\n")
        if leaf.text in _ENDINGS and len(lines) > 1 and lines[-1]:
            lines.append([])
        if previous and (len(lines) > 1 or leaf.text in _ENDINGS):
            beside = lines.pop(0)
            previous.after += _comments(beside, trails=True, lines=min(len(lines), 1))
            own.lines = _line_ends(lines, 0) if lines else 0
        for number, line in enumerate(lines[:-1]):
            own.before += _comments(line, trails=False, lines=_line_ends(lines, number + 1))
        own.before += map(Comment, lines[-1] if lines else ())
        previous = own
    return found


def _lines(gap: str) -> list[list[str]]:
    """The comments on each line of a gap."""
    lines: list[list[str]] = [[]]
    for piece in _COMMENT_OR_LINE_END.findall(gap):
        if piece == "\n":
            lines.append([])
        else:
            lines[-1].append(piece.rstrip())
    return lines


def _line_ends(lines: list[list[str]], number: int) -> int:
    """2 if this line of a gap is blank, and else 1. The last is not, for it has the token."""
    return 2 if number < len(lines) - 1 and not lines[number] else 1


def _comments(texts: list[str], trails: bool, lines: int) -> Layout:
    last = len(texts) - 1
    return [
        Comment(text, trails, starts_line=place == 0 and not trails, lines=lines if place == last else 0)
        for place, text in enumerate(texts)
    ]
