"""What the user is told of a token or a character that the grammar does not allow."""

import re

from lark import Token

from pairc.isa import Frame, Location, did_you_mean

from ..errors import CompileError
from .grammar import DECLARATION_STARTS, END, lark_parser

# The type of the token that stands for a character which begins no token.
STRAY = "STRAY"
_DESCRIPTIONS = {"NAME": "a name", "NUMBER": "a number", "STRING": "a text", END: "the end of the file"}
_CHARACTER_HINTS = {
    "#": "a comment starts with `//`",
    "^": "a power is written `**`",
    "&": "Bools are joined by `&&`; `bit`, `digit` and `%` take parts of a Word",
    "|": "Bools are joined by `||`",
}
NO_STRINGS = "there are no strings among the values; `print` labels each value by itself"
# Habits from other languages, by the end of the text up to and with the token that was refused.
_HABITS = {
    r'"[^"]*"': NO_STRINGS,
    r"\bstruct": "write `record`",
    r"\blet\s+mut\s+\w+": "write `var`",
    r"\bwhile\s+\S+": "the only loop is `for`",
    r"(=|\breturn)\s*if\s+\S+": "`if` is a statement; a value is chosen by `select(condition, a, b)`",
    r"\.\.=": "a range `a..b` leaves out b, so write `a..b + 1`",
    r":\s*\[": "an array's type is written `Fp[3]`",
    r"(=|\breturn)\s*[A-Z]\w*\s*\{": "a record is made as `Name(a, b)`",
    r"\bprogram\b[^{]*->\s*\w+": "a program names its outputs, as in `-> (ok: Bool)`",
}


def error_at(message: str, location: Location, hint: str | None = None, width: int = 0) -> CompileError:
    return CompileError(message, (Frame("", location),), hint, width=width)


def opens_comment(token: Token, text: str) -> int | None:
    """Where a `/*` that is never closed begins, if the token is one of its two characters."""
    start = token.start_pos or 0
    if text.startswith("/*", start):
        return start
    if token.startswith("*") and text.endswith("/", 0, start) and not text.endswith("*/", 0, start):
        return start - 1
    return None


def lacks_semicolon(token: Token, previous: Token | None, accepted: set[str]) -> bool:
    """Whether a `;` would fit at the end of the line before. Inside `[…]`, it is rather a comma that is missing."""
    if previous is None or "SEMICOLON" not in accepted or "RSQB" in accepted or token.type == STRAY:
        return False
    return token.type == END or token.line != previous.line


def unexpected(token: Token, previous: Token | None, accepted: set[str], text: str, file: str) -> CompileError:
    """`accepted` has the types of the tokens that could stand after `previous`."""
    where = Location(file, token.line or 1, token.column or 1)
    if token.type == STRAY:
        return error_at(f"the character {token.value!r} has no meaning here", where, _CHARACTER_HINTS.get(token), 1)
    if (opening := opens_comment(token, text)) is not None:
        where = Location(file, where.line, opening - text.rfind("\n", 0, opening))
        return error_at("this comment is never closed by `*/`", where, width=2)
    if previous is not None and lacks_semicolon(token, previous, accepted):
        return error_at(
            "expected `;` at the end of this line", Location(file, previous.line or 1, previous.end_column or 1)
        )
    expected = _expectation(token, accepted - {"INTRINSIC", "REQUIRE", "UNTRUSTED"})
    if token.type == END:
        if previous is not None:
            where = Location(file, previous.line or 1, previous.column or 1)
        return error_at(f"expected {expected}, but found {_describe(END)}", where, width=len(previous or ""))
    recent = text[: token.end_pos][-400:]
    habits = (hint for pattern, hint in _HABITS.items() if re.search(rf"{pattern}\Z", recent))
    hint = next(habits, None)
    if hint is None and token not in DECLARATION_STARTS:
        hint = did_you_mean(token, ("program", "record", "const", "use", "test"))
    return error_at(f"expected {expected}, but found `{token[:60]}`", where, hint, len(token))


def _expectation(token: Token, accepted: set[str]) -> str:
    if "LET" in accepted and (token.type == END or token in DECLARATION_STARTS):
        return "`}`"
    if "NUMBER" in accepted:
        return "an expression"
    # After an expression any operator may follow, which is rarely what is missing.
    closing = accepted & {"SEMICOLON", "RPAR", "RSQB", "LBRACE", "COMMA"} if "STAR" in accepted else set()
    return " or ".join(sorted(map(_describe, closing or accepted))[:10])


def _describe(terminal: str) -> str:
    return _DESCRIPTIONS.get(terminal) or f"`{lark_parser().get_terminal(terminal).pattern.value}`"
