"""Inputs as the command line, its files and `--inputs` give them."""

import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from pairc.isa import Diagnostic, Location, PaircError, read_text
from pairc.isa.files import MAX_FILE_BYTES

Inputs = dict[str, object]
STANDARD_INPUT = Path("-")
# A string; a word after a colon, which may have more of them, as the tags of RFC 9380 do; or any other word.
_WORD = re.compile(r'"(?:\\.|[^"\\])*"?|(?<=:)\s*+[^\s\[\]{},"]+|[^\s\[\]{}:,"]+')


class _Null:
    """JSON's null is a value that is missing. It must not pass for Python's None, which is py_ecc's infinity."""

    def __str__(self) -> str:
        return "null"


def read_inputs(values: Mapping[str, str], path: Path | None) -> Inputs | list[Inputs]:
    """One set of inputs, or a batch. A value on the command line takes the place of the file's, in every set."""
    given = {name: parse_value(name, text) for name, text in values.items()}
    loaded = _read_sets(path) if path else {}
    return [each | given for each in loaded] if isinstance(loaded, list) else loaded | given


def parse_value(name: str, text: str) -> object:
    """JSON in which strings need no quotes, since the shell would take them away; or `@` and a file."""
    if text == "@":
        raise PaircError(f"the input `{name}` needs the name of a file after its @")
    if text.startswith("@"):
        return _read_value(name, Path(text[1:]))
    if _is_bare(text):
        return text
    quoted = _WORD.sub(lambda word: word[0] if word[0].startswith('"') else json.dumps(word[0].strip()), text)
    try:
        return json.loads(quoted, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        hint = "write a list as [1,2] and an object as {x:1,y:2}, in the shell's quotes"
        raise PaircError(Diagnostic(f"the input `{name}` is malformed: {_reason(error)}", hint=hint)) from None


def claim_standard_input(purpose: str) -> None:
    """A second reader would find it empty."""
    claims = click.get_current_context().meta
    if earlier := claims.get(__name__):
        raise click.UsageError(f"standard input cannot hold both {earlier} and {purpose}")
    claims[__name__] = purpose


def _read_value(name: str, path: Path) -> object:
    """JSON, or one bare word such as a key in hex."""
    text = _read(path, f"the input `{name}`")
    return text.strip() if _is_bare(text) else _parse_json(text, path)


def _is_bare(text: str) -> bool:
    return bool(text.strip()) and not any(sign in text for sign in '[{"')


def _read_sets(path: Path) -> Inputs | list[Inputs]:
    loaded = _parse_json(_read(path, "--inputs"), path)
    if isinstance(loaded, dict) or (isinstance(loaded, list) and all(isinstance(each, dict) for each in loaded)):
        return loaded
    message = "expected an object of inputs by name, or a list of such objects"
    raise PaircError(Diagnostic(message, _place(path), hint="if the file is the value of one input, write NAME=@FILE"))


def _read(path: Path, purpose: str) -> str:
    if path != STANDARD_INPUT:
        return read_text(path)
    claim_standard_input(purpose)
    contents = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(contents) > MAX_FILE_BYTES:
        raise PaircError(Diagnostic(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes", _place(path)))
    try:
        return contents.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise PaircError(Diagnostic("the file is not UTF-8 text", _place(path), hint="save it as UTF-8")) from None


def _place(path: Path, line: int = 0, column: int = 0) -> Location:
    return Location("<stdin>" if path == STANDARD_INPUT else str(path), line, column)


def _parse_json(text: str, path: Path) -> object:
    try:
        loaded = json.loads(text, object_pairs_hook=_without_repeats)
        return _with_nulls_marked(loaded) if "null" in text else loaded
    except json.JSONDecodeError as error:
        line = text.split("\n")[error.lineno - 1].rstrip("\r")
        where = _place(path, error.lineno, error.colno)
        raise PaircError(Diagnostic(f"not valid JSON: {error.msg}", where, line, _json_hint(error))) from None
    except (ValueError, RecursionError) as error:
        raise PaircError(Diagnostic(f"not valid JSON: {_reason(error)}", _place(path))) from None


def _with_nulls_marked(value: object) -> object:
    match value:
        case None:
            return _Null()
        case list():
            return [_with_nulls_marked(each) for each in value]
        case dict():
            return {key: _with_nulls_marked(each) for key, each in value.items()}
    return value


def _json_hint(error: json.JSONDecodeError) -> str | None:
    """The parser says only what it expected. These are the usual reasons why it found something else."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not after:
        return "the file is empty"
    if after.startswith(("//", "/*", "#", "```")):
        return "JSON has no comments, and nothing around it"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "JSON allows no comma after the last member"
    if before.endswith("}") and after.startswith("{"):
        return "a batch is one list: write [{…}, {…}]"
    if after.startswith(("'", "“", "x", "X")):
        return 'strings, and numbers in hex, need straight double quotes, as in "0x1f"'
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key `{key}` is given twice")
        table[key] = value
    return table


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return error.msg if isinstance(error, json.JSONDecodeError) else str(error).partition(";")[0]
