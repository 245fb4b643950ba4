"""From text to the syntax tree."""

from functools import lru_cache, partial

from lark import Token, Tree, UnexpectedInput
from lark.parsers.lalr_interactive_parser import InteractiveParser

from pairc.isa import Location
from pairc.isa.memo import remembered

from ..errors import CompileError, SyntaxErrors
from .builder import Builder
from .grammar import lark_parser
from .recovery import MAX_SYNTAX_ERRORS, first_error, mended
from .syntax import Node
from .syntax_errors import error_at

MAX_DEPTH = 200
# No level of nesting leaves more than this many symbols on the parser's stack.
SYMBOLS_PER_LEVEL = 16


@lru_cache(maxsize=128)
def parse_file(text: str, file: str) -> tuple[Node, ...]:
    """A file with faults raises `SyntaxErrors`, which has them all."""
    errors: list[CompileError] = []
    try:
        tree = _tree(text, file, "start")
    except UnexpectedInput:
        text, errors = mended(text, file)
        tree = _tree(text, file, "start")
    builder = Builder(text, file)
    declarations = []
    for branch in tree.children:
        assert isinstance(branch, Tree)
        try:
            declarations.append(builder.transform(branch))
        except CompileError as error:
            errors.append(error)
    if errors:
        errors.sort(key=lambda error: (error.origin[-1].location.line, error.origin[-1].location.column))
        raise SyntaxErrors(errors[:MAX_SYNTAX_ERRORS])
    return tuple(declarations)


@lru_cache(maxsize=128)
def parse_library_file(text: str, file: str) -> tuple[Node, ...]:
    """Every program needs these, and they seldom change, so their trees are kept between runs."""
    return remembered("tree", [text, file], partial(parse_file, text, file))


def parse_expression(text: str, file: str) -> Node:
    try:
        tree = _tree(text, file, "expression")
    except UnexpectedInput:
        raise first_error(text, file, "expression") from None
    expression: Node = Builder(text, file).transform(tree)
    return expression


def _tree(text: str, file: str, start: str) -> Tree[Token]:
    tree = _shallow_tree(lark_parser().parse_interactive(text, start=start), file)
    _limit_depth(tree, file)
    return tree


def _shallow_tree(parser: InteractiveParser, file: str) -> Tree[Token]:
    """Parse, and give up as soon as the nesting is surely past its limit. `_limit_depth` then measures it exactly."""
    # For each open bracket, how many suffixes such as `[i]` stand in a row. They nest leftwards, off the stack.
    suffixes = [0]
    token = None
    for token in parser.iter_parse():
        if token in ("(", "[", "."):
            suffixes[-1] += 1
        elif token.type != "NAME" and token not in (")", "]"):
            suffixes[-1] = 0
        if token in ("(", "[", "#["):
            suffixes.append(0)
        elif token in (")", "]") and len(suffixes) > 1:
            suffixes.pop()
        if max(suffixes[-1], len(parser.parser_state.state_stack)) > SYMBOLS_PER_LEVEL * MAX_DEPTH:
            raise _too_deep(Location(file, token.line or 0, token.column or 0))
    tree: Tree[Token] = parser.feed_eof(token)  # type: ignore[no-untyped-call]
    return tree


def _too_deep(where: Location) -> CompileError:
    return error_at(f"this is nested more than {MAX_DEPTH} deep", where, "name some of its parts with `let`")


def _limit_depth(tree: Tree[Token], file: str) -> None:
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            token = next(
                (token for each in node.iter_subtrees() for token in each.children if isinstance(token, Token)), None
            )
            raise _too_deep(Location(file, token.line or 0, token.column or 0) if token else Location(file))
        # A long sum or product leans to the left, and its length is no depth.
        for position, child in enumerate(node.children):
            if isinstance(child, Tree) and child.children:
                pending.append((child, depth + (node.data != "binary" or position > 0)))
