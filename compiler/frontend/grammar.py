"""The parser that lark makes of grammar.lark, and the words of the language."""

from functools import cache
from pathlib import Path

from lark import Lark

END = "$END"
DECLARATION_STARTS = frozenset(
    ("use", "export", "const", "field", "type", "record", "fn", "program", "test", "rewrite", "microcode", "#[")
)
STATEMENT_STARTS = frozenset(("let", "var", "if", "for", "unroll", "rolled", "return"))
# The grammar reads these as names, so that programs which use them as such still parse.
_SOFT_KEYWORDS = ("untrusted", "private", "known")
COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"


@cache
def lark_parser(keeps_tokens: bool = False) -> Lark:
    """Punctuation is left out of its trees, unless it `keeps_tokens`."""
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(
        grammar,
        parser="lalr",
        start=["start", "expression"],
        maybe_placeholders=not keeps_tokens,
        keep_all_tokens=keeps_tokens,
        cache=True,
    )


def keywords() -> list[str]:
    """Each is a keyword only where the grammar expects it."""
    spellings = [terminal.pattern.value for terminal in lark_parser().terminals]
    return sorted([*filter(str.isidentifier, spellings), *_SOFT_KEYWORDS])
