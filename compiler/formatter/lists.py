"""The layout of what stands between brackets: lists with commas, matrices, and the statements of a block."""

from dataclasses import dataclass, field, replace

from .comments import Surroundings
from .layout import (
    INDENT,
    JOINT,
    NEW_LINE,
    SPACE,
    WIDTH,
    Break,
    Comment,
    FinalComma,
    Layout,
    flat_text,
    group,
    indented,
    spans_lines,
    split_trailing,
)

# What a row of a matrix may take, if it is to fit in a function's inner block.
MATRIX_WIDTH = WIDTH - 3 * INDENT


@dataclass
class Item:
    """`lines` is how the author began it, as in `Surroundings`. `comments` are those around its comma."""

    layout: Layout
    lines: int
    comments: Layout = field(default_factory=list)


def enclosed(opener: Layout, inside: Layout, edge: Break, closer: str, around: Surroundings) -> Layout:
    """The comments above the closing bracket are indented with what is inside."""
    remarks = around.before.copy()
    if remarks and isinstance(last := remarks[-1], Comment):
        remarks[-1] = replace(last, lines=1)
        remarks.insert(0, Break(lines=around.lines if inside else 1))
    if not inside and not remarks and not split_trailing(opener)[1]:
        return [*opener, closer, *around.after]
    body = [edge, *inside, *remarks] if inside else remarks
    return [*opener, *indented(*body), edge, closer, *around.after]


def unbracketed(items: list[Item]) -> Layout:
    return indented(*_on_rows(items, []))


def bracketed(opener: Layout, items: list[Item], closer: str, around: Surroundings, fills: bool) -> Layout:
    """A list stays open if its author began a line after the bracket. Else one that `fills` takes few lines."""
    edge = SPACE if closer == "}" else JOINT
    if items and items[0].lines:
        return group(*enclosed(opener, _on_rows(items, [FinalComma()]), NEW_LINE, closer, around))
    inside = _on_rows([replace(item, lines=0) for item in items], [FinalComma()]) if fills else _in_column(items)
    return group(*enclosed(opener, inside, edge, closer, around))


def aligned(rows: list[list[Layout]]) -> list[str] | None:
    """The rows of a matrix with its entries in columns, if they are plain and there is room."""
    if len(rows) < 2 or len({len(row) for row in rows}) != 1:
        return None
    cells = [[flat_text(entry, MATRIX_WIDTH) or "" for entry in row] for row in rows]
    widths = [max(map(len, column)) + len(", ") for column in zip(*cells, strict=True)]
    if not all(map(all, cells)) or sum(widths) > MATRIX_WIDTH:
        return None
    lines = []
    for *leading, last in cells:
        padded = [f"{cell},".ljust(width) for cell, width in zip(leading, widths, strict=False)]
        lines.append(f"[{''.join(padded)}{last}]")
    return lines


def _on_rows(items: list[Item], final: Layout) -> Layout:
    """The author's rows, each broken where it is too long. `final` follows the last item."""
    layout: Layout = []
    for item in items:
        body, rest = _with_comma(item, final if item is items[-1] else [","])
        if not layout:
            layout += body + rest
        elif item.lines:
            layout += [Break(lines=item.lines), *body, *rest]
        else:
            layout += group(SPACE, *body) + rest
    return layout


def _in_column(items: list[Item]) -> Layout:
    """All on one line, or each on its own."""
    layout: Layout = []
    for item in items:
        body, rest = _with_comma(item, [FinalComma()] if item is items[-1] else [","])
        layout += [SPACE] * bool(layout) + body + rest
    return layout


def _with_comma(item: Item, comma: Layout) -> tuple[Layout, Layout]:
    """The item, and what follows it. The comma goes before a comment that ends the line."""
    body, trailing = split_trailing(item.layout)
    if spans_lines(trailing):
        return body, comma + trailing + item.comments
    return body, trailing + comma + item.comments
