"""Lays a source out anew. Only white space changes, and the comma that may end a list."""

from ..errors import CompileError
from ..frontend.concrete import Branch, parse_concrete
from ..frontend.parser import parse_file
from .comments import comments_in
from .printer import printed
from .rules import Rules

__all__ = ["formatted"]

# Some of the author's line breaks are kept, and so a break that one pass makes can guide the next.
MAX_PASSES = 6


def formatted(text: str, file: str) -> str:
    """Raises `CompileError` if the text does not parse."""
    parse_file(text, file)
    tree = parse_concrete(text)
    content = _content(tree)
    for _ in range(MAX_PASSES):
        laid_out = printed(Rules(tree).file())
        if laid_out == text:
            return text
        text, tree = laid_out, parse_concrete(laid_out)
        if _content(tree) != content:
            break
    raise CompileError(
        "the formatter cannot lay this file out, and leaves it as it is", hint="this is a fault in pairc"
    )


def _content(tree: Branch) -> tuple[list[tuple[str, str]], list[str]]:
    """What no layout may change."""
    tokens = [(leaf.type, leaf.text) for leaf in tree.leaves() if leaf.text != ","]
    return tokens, [comment for leaf in tree.leaves() for comment in comments_in(leaf.gap)]
