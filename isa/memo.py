"""Work that reads files and warns, done once: its value is cached with all that it saw, and all that it said."""

import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar, cast

from .cache import cached
from .diagnostics import Diagnostic, holding_warnings, warn
from .files import FileLog, current_log, logging_files, note_finding

# All remembered work is taken to depend on these. It names any other with `depends_on`.
MODULES = ("pairc.isa", "pairc.assembler", "pairc.compiler", "pairc.building")
LIBRARIES = ("lark", "llvmlite", "msgspec")
SHELF_ENTRIES = 3000
STARTED = time.time_ns()
# Whoever patches pairc's code in memory must turn this off.
is_enabled = True

Value = TypeVar("Value")


@dataclass(frozen=True)
class _Record:
    """`value` is a pickle of its own, which is opened only if the log still holds."""

    log: FileLog
    warnings: list[Diagnostic]
    value: bytes


class _Unsettled(Exception):
    """pairc's files have changed under this process, so there is no telling which code did the work."""


def remembered(kind: str, key: object, work: Callable[[], Value]) -> Value:
    """What `work` gives, with its warnings told and its files noted as if it had run. A failure is not kept.

    The `repr` of `key` must hold all that it depends on, apart from pairc's code and what it learns through `files`.
    """
    if not is_enabled:
        return work()
    made: list[tuple[_Record, Value]] = []
    told: list[Diagnostic] = []

    def make() -> bytes:
        with logging_files() as log, holding_warnings() as warnings:
            try:
                value = work()
            finally:
                told.extend(warnings)
        record = _Record(log, warnings, pickle.dumps(value))
        made.append((record, value))
        if _has_code_changed():
            raise _Unsettled
        return pickle.dumps(record)

    def is_current(stored: bytes) -> bool:
        return bool(pickle.loads(stored).log.still_holds())

    try:
        stored = cached(_entry_name(kind, key), make, is_current)
    except _Unsettled:
        pass
    except Exception:
        warn(*told)
        raise
    if made:
        record, value = made[0]
    else:
        record = pickle.loads(stored)
        value = cast(Value, pickle.loads(record.value))
    if log := current_log.get():
        log.read += record.log.read
        log.findings += record.log.findings
    warn(*record.warnings)
    return value


class Shelf:
    """Many small results that share a key, which are read all at once and written all at once."""

    def __init__(self, kind: str, key: object) -> None:
        self._name = _entry_name(kind, key)
        self._entries: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        self._has_grown = False
        if is_enabled:
            self._entries = pickle.loads(cached(self._name, lambda: pickle.dumps({})))

    def get(self, key: bytes) -> bytes | None:
        if key in self._entries:
            self._used[key] = self._entries[key]
        return self._entries.get(key)

    def put(self, key: bytes, value: bytes) -> None:
        self._used[key] = value
        self._has_grown = True

    def save(self) -> None:
        """Beside what others have saved meanwhile. What was used longest ago makes room."""

        def is_current(stored: bytes) -> bool:
            self._entries = pickle.loads(stored)
            return all(key in self._entries for key in self._used)

        def merged() -> bytes:
            others = [entry for entry in self._entries.items() if entry[0] not in self._used]
            return pickle.dumps(dict([*others, *self._used.items()][-SHELF_ENTRIES:]))

        if is_enabled and self._has_grown and not _has_code_changed():
            cached(self._name, merged, is_current)


def depends_on(module: str) -> None:
    """Say that the work in hand runs the code of this module or package."""
    note_finding(code_digest, (module,), code_digest(module))


@cache
def code_digest(module: str) -> str:
    """It is of the files, and imports nothing but the module's parents."""
    digest = hashlib.sha256()
    for path in _code_files(module):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _entry_name(kind: str, key: object) -> str:
    return f"{kind}-{hashlib.sha256(ascii([key, _tools()]).encode()).hexdigest()}"


@cache
def _tools() -> list[object]:
    """Asking a library for its version is slow. Another version is another file, with another time."""
    installed = [_origin(name).stat().st_mtime_ns for name in LIBRARIES]
    return [sys.version, installed, *map(code_digest, MODULES)]


def _origin(module: str) -> Path:
    spec = find_spec(module)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin)


@cache
def _code_files(module: str) -> list[Path]:
    origin = _origin(module)
    return sorted(_files_under(origin.parent), key=str) if origin.stem == "__init__" else [origin]


def _files_under(folder: Path) -> Iterator[Path]:
    for entry in os.scandir(folder):
        if entry.is_file():
            yield Path(entry.path)
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _files_under(Path(entry.path))


def _has_code_changed() -> bool:
    try:
        times = [os.stat(path).st_mtime_ns for module in MODULES for path in _code_files(module)]
    except OSError:
        return True
    now = time.time_ns()
    return any(STARTED < each <= now for each in times)
