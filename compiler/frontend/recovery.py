"""Going on after a syntax error, to find the next.

The text is mended and read again: what is missing at the end of a line is put in, and a statement or a declaration that
cannot be saved is overwritten with spaces. Every token that is left keeps its line and column, so an editor can hand
the mended text to the compiler.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lark import Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from ..errors import CompileError
from .grammar import COMMENT, DECLARATION_STARTS, END, STATEMENT_STARTS, lark_parser
from .syntax_errors import STRAY, lacks_semicolon, opens_comment, unexpected

MAX_SYNTAX_ERRORS = 20
MAX_CLOSERS = 50
# What finishes a declaration soonest. Those that might also carry an expression on come last.
_CLOSERS = (")", "]", ";", "}", "{", ">", "->", "(")
_PIECE = re.compile(rf'{COMMENT}|/\*[\s\S]*|"[^"\n]*"|#\[|\w+|\S')
_REST_OF_REPEAT = re.compile(r"[^;\[\n]*\]")
_STATEMENT_GOES_ON = re.compile(r"\s*(else\b|[;,>)])")


@dataclass
class _Step:
    """The parser, as it meets a token. The offsets are of the declaration, and of the statement or further body."""

    parser: InteractiveParser
    token: Token
    previous: Token | None = None
    declaration: int = 0
    part: int = 0
    is_in_block: bool = False

    @property
    def accepted(self) -> set[str]:
        accepted: set[str] = self.parser.accepts()  # type: ignore[no-untyped-call]
        return accepted

    def meet(self, token: Token) -> None:
        self.token = token
        choices = self.parser.choices()  # type: ignore[no-untyped-call]
        if "LET" in choices or "USE" in choices:
            self.part, self.is_in_block = token.start_pos or 0, "LET" in choices
        if "USE" in choices and token != "or":
            self.declaration = self.part

    def copy(self) -> "_Step":
        parser = self.parser.copy(deepcopy_values=False)  # type: ignore[no-untyped-call]
        return _Step(parser, self.token, self.previous, self.declaration, self.part, self.is_in_block)


def first_error(text: str, file: str, start: str) -> CompileError:
    fault = _first_fault(text, start)
    assert fault is not None
    return unexpected(fault.token, fault.previous, fault.accepted, text, file)


def mended(text: str, file: str) -> tuple[str, list[CompileError]]:
    """A text that the grammar accepts, and what was wrong with the given one."""
    errors: list[CompileError] = []
    settled, resumed = 0, -1
    while fault := _first_fault(blanked(text, 0, settled), "start"):
        settled = fault.declaration
        if len(errors) == MAX_SYNTAX_ERRORS:
            return text[:settled], errors
        # A block that is still open where a broken statement ends is most likely the same mistake.
        if fault.token.start_pos != resumed or not _is_cut_short(fault):
            errors.append(unexpected(fault.token, fault.previous, fault.accepted, text, file))
        if missing := _missing(fault, text):
            assert fault.previous is not None
            text = text[: fault.previous.end_pos] + missing + text[fault.previous.end_pos :]
        elif fault.part < (resumed := _resumption(fault, text)):
            text = blanked(text, fault.part, resumed)
        else:
            text = blanked(text, fault.declaration, resumed)
    return text, errors


def accepted_after(text: str) -> set[str] | None:
    """The types of the tokens that may follow the beginning of a file; or None, if that has an error."""
    parser = lark_parser().parse_interactive(text, start="start")
    try:
        parser.exhaust_lexer()
    except UnexpectedInput:
        return None
    accepted: set[str] = parser.accepts()  # type: ignore[no-untyped-call]
    return accepted


def pieces(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """The comments, texts, words and other characters of a source that need not parse."""
    return _PIECE.finditer(text, start)


def _first_fault(text: str, start: str) -> _Step | None:
    end = Token(END, "", len(text), text.count("\n") + 1, len(text) - text.rfind("\n"))
    parser = lark_parser().parse_interactive(text, start=start)
    step = _Step(parser, end)
    # After an unfinished line, the keyword that starts the next is read as a name. The fault is there, and shows later.
    misread: _Step | None = None
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
            step.meet(token)
            is_misread = token.type == "NAME" and _is_start(token, step.previous)
            before = step.copy() if is_misread else None
            parser.feed_token(token)
            step.previous, misread = token, before
        step.meet(end)
        parser.feed_token(end)
        return None
    except UnexpectedCharacters as error:
        step.meet(Token(STRAY, error.char, error.pos_in_stream, error.line, error.column))
    except UnexpectedToken as error:
        step.meet(error.token)
    return misread or step


def _is_start(token: Token, previous: Token | None) -> bool:
    if token in DECLARATION_STARTS:
        return token.column == 1
    return token in STATEMENT_STARTS and previous is not None and previous.line != token.line


def _is_cut_short(fault: _Step) -> bool:
    return fault.token.type == END or (fault.token in DECLARATION_STARTS and fault.token.column == 1)


def _missing(fault: _Step, text: str) -> str:
    """What to put after the last good token, if that is all it takes."""
    if opens_comment(fault.token, text) is not None:
        return ""
    if _is_cut_short(fault):
        return _closers(fault.copy())
    return ";" if lacks_semicolon(fault.token, fault.previous, fault.accepted) else ""


def _closers(step: _Step) -> str:
    types = {terminal.pattern.value: terminal.name for terminal in lark_parser().terminals}
    closers: list[str] = []
    while END not in (accepted := step.accepted):
        closer = next((each for each in _CLOSERS if types[each] in accepted), None)
        if closer is None or len(closers) == MAX_CLOSERS:
            return ""
        step.parser.feed_token(Token(types[closer], closer))
        closers.append(closer)
    return " ".join(closers)


def _resumption(fault: _Step, text: str) -> int:
    """Where the broken statement or declaration seems to end."""
    if fault.is_in_block and _is_cut_short(fault):
        return fault.token.start_pos or 0
    depth, last_end = 0, fault.part
    for piece in pieces(text, fault.part):
        word, is_past_fault = piece[0], piece.start() >= (fault.token.start_pos or 0)
        gap, last_end = text[last_end : piece.start()], piece.end()
        if is_past_fault and _starts_next(word, gap, depth, fault.is_in_block):
            return piece.start()
        if is_past_fault and fault.is_in_block:
            if word == "}" and depth == 0:
                return piece.start()
            if word == "}" and depth == 1 and not _STATEMENT_GOES_ON.match(text, piece.end()):
                return piece.end()
            if word == ";" and depth == 0 and not _REST_OF_REPEAT.match(text, piece.end()):
                return piece.end()
        depth = max(0, depth + (word == "{") - (word == "}"))
    return len(text)


def _starts_next(word: str, gap: str, depth: int, is_in_block: bool) -> bool:
    """`gap` is the white space before the word."""
    if word in DECLARATION_STARTS and gap.endswith("\n"):
        return True
    return "\n" in gap and depth == 0 and word in (STATEMENT_STARTS if is_in_block else DECLARATION_STARTS)


def blanked(text: str, start: int, end: int) -> str:
    """Spaces in the place of a part, so that all else keeps its line and column."""
    blanks = "\n".join(" " * len(line) for line in text[start:end].split("\n"))
    return text[:start] + blanks + text[end:]
