"""The compiler's places, diagnostics and symbols in the protocol's terms."""

import re
from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from pairc.compiler.editing import Kind, Meaning, Symbol
from pairc.isa import Diagnostic, Location, PaircError, abridged, read_text

MAX_OVERLOADS_SHOWN = 8
_TOKEN = re.compile(r'@?\w+|"[^"]*"|[-+*=<>!]=|([+*<>&|/])\1|.?')
_KINDS: dict[Kind, types.CompletionItemKind] = {
    "function": types.CompletionItemKind.Function,
    "constant": types.CompletionItemKind.Constant,
    "type": types.CompletionItemKind.Struct,
    "variable": types.CompletionItemKind.Variable,
    "field": types.CompletionItemKind.Field,
    "file": types.CompletionItemKind.Module,
    "folder": types.CompletionItemKind.Folder,
    "keyword": types.CompletionItemKind.Keyword,
}


class Translator:
    """The editor counts from 0, and in the units that were agreed on: those of UTF-16, unless it prefers others."""

    def __init__(self, codec: PositionCodec, path: Path, texts: Mapping[Path, str], uris: Mapping[Path, str]) -> None:
        self._codec = codec
        self._path = path
        self._texts = texts
        self._uris = uris
        self._lines: dict[Path, list[str]] = {}

    def place(self, position: types.Position) -> tuple[int, int]:
        """The line and column. A position past the end of its line stands for that end."""
        lines = self._lines_of(self._path)
        number = min(position.line, len(lines) - 1)
        units = column = 0
        while column < len(lines[number]) and (units < position.character or number < position.line):
            units += self._codec.client_num_units(lines[number][column])
            column += 1
        return number + 1, column + 1

    def span(self, line: int, column: int, width: int, path: Path | None = None) -> types.Range:
        text, start = self._line(path or self._path, line), max(column - 1, 0)
        ends = (self._codec.client_num_units(text[:end]) for end in (start, start + width))
        return types.Range(*(types.Position(max(line - 1, 0), character) for character in ends))

    def whole(self) -> types.Range:
        lines = self._lines_of(self._path)
        return types.Range(types.Position(0, 0), self.span(len(lines), len(lines[-1]) + 1, 0).end)

    def location(self, location: Location) -> types.Location:
        path = Path(location.file).resolve()
        return types.Location(self._uris.get(path) or path.as_uri(), self._token(location, path))

    def diagnostic(self, diagnostic: Diagnostic, severity: types.DiagnosticSeverity) -> types.Diagnostic:
        where = diagnostic.location or Location("")
        message = abridged(diagnostic.message) + (f"\nhint: {abridged(diagnostic.hint)}" if diagnostic.hint else "")
        related = [
            types.DiagnosticRelatedInformation(self.location(note.location), abridged(note.message))
            for note in diagnostic.notes
            if note.location
        ]
        span = self._token(where, self._path, diagnostic.width)
        return types.Diagnostic(span, message, severity, source="pairc", related_information=related or None)

    def hover(self, meaning: Meaning, line: int) -> types.Hover:
        span = self.span(line, meaning.column, len(meaning.spelling))
        return types.Hover(_markdown("\n\n".join(_paragraphs(meaning))), span)

    def completion(self, symbol: Symbol, rank: int, typed: types.Range) -> types.CompletionItem:
        """The nearer a name is declared, the lower is its rank."""
        return types.CompletionItem(
            symbol.name,
            kind=_KINDS[symbol.kind],
            detail=" ".join(symbol.signature.split()) or None,
            documentation=_markdown(_escaped(symbol.documentation)) if symbol.documentation else None,
            sort_text=f"{rank:05}",
            text_edit=types.TextEdit(typed, symbol.name),
        )

    def _token(self, location: Location, path: Path, width: int = 0) -> types.Range:
        """Without a width it is the token there, and without a column the line."""
        text = self._line(path, location.line)
        if not width and location.column and (token := _TOKEN.match(text, location.column - 1)):
            width = len(token[0])
        return self.span(location.line, location.column, width if location.column else len(text), path)

    def _line(self, path: Path, number: int) -> str:
        lines = self._lines_of(path)
        return lines[max(number - 1, 0)] if number <= len(lines) else ""

    def _lines_of(self, path: Path) -> list[str]:
        if path not in self._lines:
            try:
                self._lines[path] = (self._texts[path] if path in self._texts else read_text(path)).split("\n")
            except PaircError:
                self._lines[path] = [""]
        return self._lines[path]


def _paragraphs(meaning: Meaning) -> list[str]:
    symbols, type_ = meaning.symbols, " | ".join(meaning.types)
    if not symbols:
        return [f"It gives `{type_}`."]
    first = symbols[0]
    if first.kind == "variable" and type_ and ":" not in first.signature:
        return [_code(f"{first.signature}: {type_}")]
    paragraphs = []
    for symbol in symbols[:MAX_OVERLOADS_SHOWN]:
        paragraphs += [_code(symbol.signature), *filter(None, [_escaped(symbol.documentation)])]
    if len(symbols) > MAX_OVERLOADS_SHOWN:
        paragraphs.append(f"It has {len(symbols) - MAX_OVERLOADS_SHOWN} more declarations.")
    is_told = first.signature.endswith((f": {type_}", f"-> {type_}")) or type_ == f"type {meaning.spelling}"
    if type_ and not is_told:
        paragraphs.append(f"Here it {'gives' if first.kind == 'function' else 'is'} `{type_}`.")
    return paragraphs


def _code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}pair\n{text}\n{fence}"


def _escaped(comment: str) -> str:
    """A comment is plain text, in which `a * b * c` is a product. Only what it quotes as code stays marked."""
    return re.sub(r"(`[^`\n]+`)|([\\`*_\[\]<>#~&])", lambda found: found[1] or f"\\{found[2]}", comment)


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
