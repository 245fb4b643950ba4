"""The schema of the microcoded architecture, and the reading of any machine's description from TOML."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache, reduce
from operator import getitem
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta

from ..diagnostics import Diagnostic, Location, PaircError, did_you_mean, located
from ..files import read_text
from .parallel_description import ParallelDescription
from .schema import Cycles, Mnemonic, Positive, Size, Space, TomlTable

MACHINES = Path(__file__).parents[1] / "machines"
DEFAULT_MACHINE = "bls12-381"
UNIVERSAL_MACHINE = "universal"
MAX_DESCRIPTION_CHARACTERS = 1 << 20
MAX_EXTENSIONS = 8
MAX_KEY_PARTS = 32
MAX_MODULI = 16
MAX_WORD_BITS = 1024
# The time that tomllib takes grows with the square of a key's parts.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}""")

Steps = Annotated[tuple[str, ...], Meta(max_length=64)]


class Memories(TomlTable, frozen=True):
    instructions: Size
    microcode: Size
    constants: Size
    m1: Size
    m2: Size
    call_stack: Size
    loop_stack: Size


class FixedCycles(TomlTable, frozen=True):
    issue: Annotated[int, Meta(ge=1, le=1 << 20)]
    addition: Cycles
    host_store: Cycles
    host_load: Cycles


class Timing(TomlTable, frozen=True):
    multiplication: Cycles
    transfer: Cycles
    multiplier_word_bits: Size


class OperatingPoint(TomlTable, frozen=True):
    volts: Positive
    megahertz: Positive
    milliwatts: Positive


class EnergyWeights(TomlTable, frozen=True):
    sequencer: Positive
    multiplier: Positive
    adder: Positive
    m0_clock: Positive
    m1_clock: Positive
    m2_clock: Positive


class Arithmetic(TomlTable, frozen=True):
    summary: str
    wide: Steps
    narrow: Steps = ()


class FormDescription(TomlTable, frozen=True):
    bits: str
    operation: str
    width: Literal[1, 2] | None = None
    high: bool = False


class LevelDescription(TomlTable, frozen=True):
    bits: Annotated[int, Meta(ge=1, le=64)]
    operands: tuple[tuple[Space, Size], ...]
    forms: Annotated[dict[Mnemonic, FormDescription], Meta(max_length=1024)]


class Description(TomlTable, frozen=True, omit_defaults=True, tag_field="architecture", tag="microcoded"):
    """The parameters with defaults are the generated core's. An image has them only if they were changed.

    With `loadable_moduli`, the driver loads the ROM and up to that many moduli. An image's `moduli` are then its own.
    """

    format: Literal[1]
    name: str
    summary: str
    library: str
    rom: str
    word_bits: Annotated[int, Meta(ge=64, le=MAX_WORD_BITS, multiple_of=64)]
    multiplier_word_bits: Size
    default_timing: str
    moduli: Annotated[dict[str, str], Meta(max_length=MAX_MODULI)]
    memories: Memories
    cycles: FixedCycles
    timings: dict[str, Timing]
    operating_points: Annotated[tuple[OperatingPoint, ...], Meta(min_length=1)]
    energy: EnergyWeights
    arithmetic: dict[str, Arithmetic]
    instruction: LevelDescription
    microcode: LevelDescription
    multiply_adds: Size = 1
    counted_streams: Size = 8
    loadable_moduli: Annotated[int, Meta(ge=0, le=MAX_MODULI)] = 0


AnyDescription = Description | ParallelDescription


def shipped_machines() -> list[str]:
    return sorted(path.stem for path in MACHINES.glob("*.toml"))


def read_description(machine: str | Path) -> AnyDescription:
    """The description of a shipped machine by its name, or of any machine by its file."""
    path = _path(machine, Path())
    return _convert(_read_table(path, 0), Location(str(path)))


def _path(machine: str | Path, folder: Path) -> Path:
    path = MACHINES / f"{machine}.toml" if machine in shipped_machines() else folder / machine
    if not path.suffix and not os.path.exists(path):
        hint = did_you_mean(str(machine), shipped_machines()) or "`pairc list` shows the machines"
        raise PaircError(Diagnostic(f"there is no machine `{machine}`", hint=hint))
    return path


def _read_table(path: Path, depth: int) -> dict[str, Any]:
    """A file with `extends = "NAME or FILE"` states only where it differs from that machine."""
    text = read_text(path, MAX_DESCRIPTION_CHARACTERS)
    if not text.strip():
        raise PaircError(Diagnostic("the description is empty", Location(str(path))))
    if key := _LONG_KEY.search(text):
        where = Location(str(path), text.count("\n", 0, key.start()) + 1)
        raise PaircError(Diagnostic(f"a key has more than {MAX_KEY_PARTS} parts", where))
    try:
        table = dict(_parsed(text))
    except RecursionError:
        raise PaircError(Diagnostic("lists or tables are nested too deeply", Location(str(path)))) from None
    except ValueError as error:
        raise PaircError(_toml_fault(error, text, path)) from None
    if "extends" not in table:
        return table
    base = table.pop("extends")
    with located(path):
        if not isinstance(base, str) or depth == MAX_EXTENSIONS:
            raise PaircError(f"`extends` takes a machine's name or file, through at most {MAX_EXTENSIONS} files")
        return dict(_merged(_read_table(_path(base, path.parent), depth + 1), table))


@lru_cache(maxsize=16)
def _parsed(text: str) -> Mapping[str, Any]:
    """One compile reads the same description several times."""
    return tomllib.loads(text)


def _toml_fault(error: ValueError, text: str, path: Path) -> Diagnostic:
    message = f"not valid TOML: {str(error).split(' (at line')[0]}"
    place = re.search(r" \(at line (\d+), column (\d+)\)\Z", str(error))
    if not place:
        return Diagnostic(message, Location(str(path)))
    where = Location(str(path), int(place[1]), int(place[2]))
    line = text.split("\n")[where.line - 1]
    found = line[where.column - 1 : where.column]
    # A no-break space or a curly quote looks like the right character.
    hint = None if found.isascii() else f"this character is U+{ord(found):04X} {unicodedata.name(found, '')}"
    return Diagnostic(message, where, line, hint)


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def with_settings(description: AnyDescription, settings: Mapping[str, object]) -> AnyDescription:
    """A description with some parameters changed. A key is a dotted path, or any ending that only one path has."""
    if not settings:
        return description
    table = _table(description)
    for key, value in settings.items():
        *sections, name = parameter_path(description, key)
        reduce(getitem, sections, table)[name] = value
    return _convert(table, None)


def parameter_path(description: AnyDescription, key: str) -> tuple[str, ...]:
    """The one parameter that a key of `with_settings` names."""
    paths, parts = _leaves(_table(description)), tuple(key.split("."))
    matches = [parts] if parts in paths else [path for path in paths if path[-len(parts) :] == parts]
    if len(matches) != 1:
        names = [".".join(path) for path in matches or paths]
        hint = f"write one of {', '.join(names[:4])}" if matches else did_you_mean(key, names)
        raise PaircError(Diagnostic(f"`{key}` names {len(matches) or 'no'} parameters of the machine", hint=hint))
    return matches[0]


def changed_settings(base: AnyDescription, changed: AnyDescription) -> dict[str, object] | None:
    """The numbers and names that `with_settings` needs to make one description of another, if it can."""
    before, after = _table(base), _table(changed)
    if _leaves(before) != _leaves(after):
        return None
    settings: dict[str, object] = {}
    for path in _leaves(after):
        old: object = reduce(getitem, path, before)
        new: object = reduce(getitem, path, after)
        if old == new:
            continue
        if type(new) not in (int, str):
            return None
        settings[".".join(path)] = new
    return settings


def description_from_json(text: str) -> AnyDescription:
    try:
        return _convert(msgspec.json.decode(text), None)
    except (msgspec.DecodeError, RecursionError) as error:
        raise PaircError(f"bad machine description: {error}") from None


def _table(description: AnyDescription) -> dict[str, Any]:
    """With the numbers that a file may leave out."""
    numbers = {name: value for name, value in msgspec.structs.asdict(description).items() if type(value) is int}
    return {**msgspec.to_builtins(description), **numbers}


def _leaves(table: Mapping[str, Any], prefix: tuple[str, ...] = ()) -> list[tuple[str, ...]]:
    """The path of every value that is no table."""
    paths = []
    for key, value in table.items():
        if isinstance(value, dict):
            paths += _leaves(value, (*prefix, key))
        else:
            paths.append((*prefix, key))
    return paths


def _convert(table: Mapping[str, Any], where: Location | None) -> AnyDescription:
    try:
        return cast(AnyDescription, msgspec.convert(table, AnyDescription, strict=False))
    except (msgspec.ValidationError, ValueError) as error:  # The latter, for a number too long to print.
        raise PaircError(Diagnostic(f"bad machine description: {error}", where)) from None
