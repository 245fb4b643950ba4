"""What an editor shows of a name: its declaration as it is written, and the comment above that."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from pairc.isa import Location

from ..frontend import Module, syntax
from ..frontend.recovery import pieces

Kind = Literal["function", "constant", "type", "variable", "field", "file", "folder", "keyword"]

MAX_SIGNATURE_CHARACTERS = 400
MAX_SIGNATURE_LINES = 20
_KEYWORD = re.compile(r"(?:^|[;}\]])\s*(?=(?:fn|const|field|type|record|program)\b)")
_ATTRIBUTES = re.compile(r"\s*(#\[[^\]]*\]\s*)+")


@dataclass(frozen=True)
class Symbol:
    """The `location` has the path of the file. What is built in has none."""

    name: str
    kind: Kind
    signature: str = ""
    documentation: str = ""
    location: Location | None = None


def _function(signature: str, documentation: str) -> Symbol:
    return Symbol(signature.partition("(")[0], "function", f"fn {signature}", documentation)


BUILT_IN = (
    Symbol("Int", "type", "type Int", "Any integer, at compile time only."),
    Symbol("Word", "type", "type Word", "An unsigned integer at run time."),
    Symbol("Bool", "type", "type Bool", "`true` or `false`."),
    _function("select(condition: Bool, a: T, b: T) -> T", "`a` if the condition holds, else `b`, in constant time."),
    _function("declassify(x: T) -> T", "`x`, no longer secret."),
    _function("length(array: T[N]) -> Int", "How many entries an array has."),
    _function("bit(w: Word, i: Word) -> Bool", "Bit `i` of `w`."),
    _function("digit(w: Word, i: Word, bits: Int) -> Word", "Digit `i` of `w`, in digits of so many bits."),
    _function("bit_length(n: Int) -> Int", "How many bits an Int has."),
    _function("modulus(T: type F) -> Int", "The modulus of a field, or of `Word`."),
    _function('assert(condition: Bool, "message")', "Stops a simulation if it fails. The message is optional."),
    _function("print(values…)", "Shows the values in a simulation."),
)
PUSH = _function("push(value)", "Sends the next element of an output stream.")


def in_file(module: Module, location: Location) -> Location:
    return Location(str(module.path), location.line, location.column)


def file_symbol(name: str, module: Module) -> Symbol:
    opening = takewhile(lambda line: line.startswith("//"), module.lines)
    return Symbol(name, "file", f"use {name};", _prose(list(opening)), Location(str(module.path), 1, 1))


def declaration_symbol(node: syntax.Declaration, module: Module) -> Symbol:
    kind: Kind = "type"
    if isinstance(node, syntax.Constant) or node.name.startswith("."):
        kind = "constant"
    elif isinstance(node, syntax.Function | syntax.Program):
        kind = "function"
    before = module.lines[node.location.line - 1][: node.location.column - 1]
    column = max((keyword.end() for keyword in _KEYWORD.finditer(before)), default=0)
    signature = _signature(_text_from(module, node.location.line, column), has_body=kind == "function")
    documentation = _comment_above(module, node.location.line)
    return Symbol(node.name.removeprefix("."), kind, signature, documentation, in_file(module, node.location))


def parameter_symbol(node: syntax.Parameter, module: Module, kind: Kind = "variable") -> Symbol:
    """Also for a record's field. A comment belongs to it only if it begins its line."""
    line, column = node.location.line, node.location.column - 1
    text = _text_from(module, line, column)
    qualifiers = [*filter(None, [node.qualifier]), *["untrusted"] * node.untrusted]
    signature = " ".join([*qualifiers, *text[: _end_of_parameter(text)].split()])
    is_first = set(module.lines[line - 1][:column].split()) <= set(qualifiers)
    return Symbol(node.name, kind, signature, _comment_above(module, line) * is_first, in_file(module, node.location))


def _text_from(module: Module, line: int, column: int) -> str:
    text = "\n".join(module.lines[line - 1 : line - 1 + MAX_SIGNATURE_LINES])
    return text[column : column + 2 * MAX_SIGNATURE_CHARACTERS]


def _signature(text: str, has_body: bool) -> str:
    """A function up to its body, and anything else whole."""
    signature = text[: _end_of_signature(text, has_body)].strip()
    return signature if len(signature) <= MAX_SIGNATURE_CHARACTERS else f"{signature[:MAX_SIGNATURE_CHARACTERS]}…"


def _end_of_signature(text: str, has_body: bool) -> int:
    depth, previous = 0, ""
    for piece in pieces(text):
        word = piece[0]
        # In a type's arguments, braces hold a constant.
        opens_body = word == "{" and previous not in ("<", ",")
        assigns = word == "=" and text[piece.start() - 1] not in "=!<>" and not text.startswith("=", piece.end())
        if depth == 0 and (word == ";" or (has_body and (opens_body or assigns))):
            return piece.start()
        depth += (word in ("(", "[", "#[", "{")) - (word in (")", "]", "}"))
        if depth == 0 and word == "}" and text.startswith("record"):
            return piece.end()
        previous = word
    return len(text)


def _end_of_parameter(text: str) -> int:
    depth = 0
    for piece in pieces(text):
        depth += (piece[0] in ("(", "[", "<", "{")) - (piece[0] in (")", "]", ">", "}"))
        if depth < 0 or (depth == 0 and piece[0] == ",") or piece[0].startswith("//"):
            return piece.start()
    return len(text)


def _comment_above(module: Module, line: int) -> str:
    """Lines of attributes may stand between."""
    lines, end = module.lines, line - 1
    while end and _ATTRIBUTES.fullmatch(lines[end - 1]):
        end -= 1
    start = end
    if end and lines[end - 1].rstrip().endswith("*/"):
        start = next((number for number in reversed(range(end)) if "/*" in lines[number]), end)
        return _prose(lines[start:end]) if lines[start].lstrip().startswith("/*") else ""
    while start and lines[start - 1].lstrip().startswith("//"):
        start -= 1
    return _prose(lines[start:end])


def _prose(comment: list[str]) -> str:
    return "\n".join(re.sub(r"^\s*(//+|/\*+|\*(?!/))? ?|\s*\*/\s*$", "", line) for line in comment).strip()
