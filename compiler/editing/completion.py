"""What may be typed at a place."""

import re
from collections.abc import Iterator
from pathlib import Path

from pairc.isa import PaircError, read_text

from ..frontend import Module, syntax
from ..frontend.builder import ATTRIBUTES
from ..frontend.grammar import DECLARATION_STARTS, keywords, lark_parser
from ..frontend.intrinsics import INTRINSICS
from ..frontend.modules import MAX_SOURCE_CHARACTERS
from ..frontend.recovery import accepted_after, pieces
from .scopes import locals_at
from .sources import Source, repaired
from .symbols import BUILT_IN, Symbol, declaration_symbol, file_symbol

_PLACEHOLDER = "_"
_USE = re.compile(r"use\s+(?P<private>private\s+)?(?P<folders>(?:\w+\.)*)")
# The name that follows one of these is a new one.
_NAMING = ("let", "var", "fn", "program", "record", "field", "const", "or")


class Cursor:
    """`text` parses. In it, the word that is being typed is a placeholder, at which its declaration ends."""

    def __init__(self, text: str, path: Path, line: int, column: int) -> None:
        lines = text.split("\n")
        before = lines[line - 1][: column - 1]
        word = re.search(r"(?<![@\w])@?\w*\Z", before)
        self.line, self.column = line, (word.start() if word else len(before)) + 1
        self.word = before[self.column - 1 :]
        start = sum(len(each) + 1 for each in lines[: line - 1]) + self.column - 1
        self.previous, self.is_in_code, opening, following = _surroundings(text, start)
        # From the beginning of the declaration, or of one before it.
        self.head = text[opening:start]
        self.text = repaired(f"{text[:start]}{_PLACEHOLDER}\n{text[following:]}", path)

    @property
    def follows_dot(self) -> bool:
        return self.is_in_code and self.previous == "." and not self.head.endswith("..")


def _surroundings(text: str, start: int) -> tuple[str, bool, int, int]:
    """The token before, whether the place is outside comments and texts, and where declarations begin around it."""
    previous, is_in_code, opening = "", True, 0
    for piece in pieces(text):
        is_comment = piece[0].startswith(("//", "/*"))
        begins = piece[0] in DECLARATION_STARTS and text[piece.start() - 1 : piece.start()] in ("", "\n")
        if piece.start() > start and begins:
            return previous, is_in_code, opening, piece.start()
        if piece.start() >= start:
            continue
        is_open = piece[0].startswith("//") or (is_comment and not piece[0].endswith("*/"))
        if (is_comment or piece[0][0] == '"') and start < piece.end() + is_open:
            is_in_code = False
        if piece[0] == '"' and "\n" not in text[piece.start() : start]:
            is_in_code = False
        previous = previous if is_comment else piece[0]
        opening = piece.start() if begins else opening
    return previous, is_in_code, opening, len(text)


def completions(source: Source, cursor: Cursor) -> list[Symbol] | None:
    """The source has the cursor's text. None means that they are the members of a value, which `members_at` gives."""
    if not cursor.is_in_code or cursor.word[:1].isdigit():
        return []
    if use := _USE.fullmatch(cursor.head.rpartition(";")[2].lstrip()):
        return _files(source, use["folders"].split("."), may_be_private=not (use["private"] or use["folders"]))
    if cursor.previous == "#[":
        return [Symbol(name, "keyword") for name in sorted({name for names in ATTRIBUTES.values() for name in names})]
    if cursor.word.startswith("@"):
        return [Symbol(name, "function") for name in ("@require", *INTRINSICS) if name.startswith("@")]
    places = (each for each in source.nodes_on(cursor.line) if each[0].location.column == cursor.column)
    node, declaration = next((each for each in places if getattr(each[0], "name", "") == _PLACEHOLDER), (None, None))
    variables = locals_at(node, declaration, source.main) if node and declaration else {}
    if cursor.follows_dot:
        path = syntax.dotted(node.target) if isinstance(node, syntax.Member) else ()
        is_hidden = not path or path[0] in variables or any(each.name == path[0] for each in _values(source))
        return None if is_hidden else _in_file(source, path) or None
    accepted = accepted_after(cursor.head)
    names: list[Symbol] = []
    if (accepted is None or "NAME" in accepted) and cursor.previous not in _NAMING:
        names = [*variables.values(), *_declared(source), *_qualifiers(source, ()), *BUILT_IN]
    return _distinct([*names, *_keywords(accepted)])


def _values(source: Source) -> Iterator[syntax.Declaration]:
    return (each for each in source.in_sight() if not isinstance(each, syntax.Function))


def _declared(source: Source, scope: Module | None = None) -> Iterator[Symbol]:
    seen = set()
    for node in source.in_sight(scope):
        if node.name.isidentifier() and node.name not in seen:
            seen.add(node.name)
            yield declaration_symbol(node, source.modules.of(node))


def _in_file(source: Source, path: tuple[str, ...]) -> list[Symbol]:
    """What follows the name of a used file, or of its folder."""
    files = [module for module in source.main.qualifiers.get(path, ()) if module.name]
    return _distinct([*(symbol for file in files for symbol in _declared(source, file)), *_qualifiers(source, path)])


def _qualifiers(source: Source, start: tuple[str, ...]) -> Iterator[Symbol]:
    for path, (module, *_) in source.main.qualifiers.items():
        if module.name and path[:-1] == start:
            yield file_symbol(path[-1], module)


def _keywords(accepted: set[str] | None) -> list[Symbol]:
    words = keywords()
    if accepted is not None:
        spellings = {each.pattern.value for each in lark_parser().terminals if each.name in accepted}
        # The grammar finds `untrusted` by a pattern, whose terminal has its name.
        words = [word for word in words if word in spellings or word.upper() in accepted]
    return [Symbol(word, "keyword") for word in words]


def _files(source: Source, folders: list[str], may_be_private: bool) -> list[Symbol]:
    """What may come next in a `use`: files and folders beside the source, and in the library."""
    symbols = []
    for root in (source.library,) if source.main.is_library else (source.main.path.parent, source.library):
        for path in sorted(root.joinpath(*folders).glob("*.pair")):
            if path.resolve() != source.main.path.resolve():
                symbols.append(file_symbol(path.stem, Module(path.name, path, _lines(path))))
        symbols += [Symbol(path.parent.name, "folder") for path in sorted(root.joinpath(*folders).glob("*/*.pair"))]
    if folders == [""]:
        symbols.append(Symbol("machine", "file", "use machine;", "The library that the machine's description names."))
    symbols += [Symbol("private", "keyword")] * may_be_private
    return _distinct([symbol for symbol in symbols if symbol.name.isidentifier()])


def _lines(path: Path) -> list[str]:
    try:
        return read_text(path, MAX_SOURCE_CHARACTERS).split("\n")
    except PaircError:
        return []


def _distinct(symbols: list[Symbol]) -> list[Symbol]:
    """The first of each name."""
    first = {symbol.name: symbol for symbol in reversed(symbols)}
    return [symbol for symbol in symbols if first[symbol.name] is symbol and symbol.name != _PLACEHOLDER]
