"""Reading the user's files, and writing ours whole or not at all."""

import hashlib
import io
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from .diagnostics import Diagnostic, Location, PaircError

MAX_FILE_BYTES = 256 << 20


class Finding(NamedTuple):
    """Something that a piece of work learnt of the files, and the way to ask it again."""

    question: Callable[..., object]
    arguments: tuple[object, ...]
    answer: object


@dataclass
class FileLog:
    """The files that a piece of work has read and written, in order. With the same `findings`, it would do the same."""

    read: list[Path] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def still_holds(self) -> bool:
        return all(question(*arguments) == answer for question, arguments, answer in set(self.findings))


current_log: ContextVar[FileLog | None] = ContextVar("current_log", default=None)


@contextmanager
def logging_files() -> Iterator[FileLog]:
    """Note the block's files in a new log, and not in that of a block around it."""
    log = FileLog()
    token = current_log.set(log)
    try:
        yield log
    finally:
        current_log.reset(token)


def note_read(*paths: Path) -> None:
    if log := current_log.get():
        log.read += paths


def note_finding(question: Callable[..., object], arguments: tuple[object, ...], answer: object) -> None:
    if log := current_log.get():
        log.findings.append(Finding(question, arguments, answer))


def is_other_file(path: Path, own: Path) -> bool:
    """Whether a search from the file `own` finds this one. A file that appears later changes the answer too."""
    found = os.path.isfile(path) and not (os.path.isfile(own) and path.samefile(own))
    note_finding(is_other_file, (path, own), found)
    return found


_unsaved: ContextVar[Mapping[Path, str] | None] = ContextVar("unsaved", default=None)


@contextmanager
def reading_unsaved(texts: Mapping[Path, str]) -> Iterator[None]:
    """In the block, an editor's texts take the place of the files at these paths."""
    token = _unsaved.set({Path(os.path.realpath(path)): text for path, text in texts.items()})
    try:
        yield
    finally:
        _unsaved.reset(token)


def storable(name: str) -> str:
    """A file's name as an image can hold it: with an escape for each byte that is not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


@contextmanager
def open_input(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file, less any byte-order mark, with every line ending in a line feed."""
    where = Location(str(path))
    if "\0" in where.file:
        raise PaircError(f"{where.file!r} cannot be a file's name")
    note_read(path)
    if (unsaved := _unsaved.get()) and (text := unsaved.get(Path(os.path.realpath(path)))) is not None:
        yield io.StringIO(text)
        return
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise PaircError(Diagnostic(f"cannot read the file: {error.strerror}", where)) from None
    except UnicodeDecodeError:
        raise PaircError(Diagnostic("the file is not UTF-8 text", where, hint="save it as UTF-8")) from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    with open_input(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise PaircError(Diagnostic(f"the file is larger than the limit of {limit:,} characters", Location(str(path))))
    if current_log.get():
        note_finding(current_digest, (path, limit), _digest(text))
    return text


def current_digest(path: Path, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """None for what is no text file. A pipe is left unread, since it can be read only once."""
    if not os.path.isfile(path):
        return None
    token = current_log.set(None)
    try:
        return _digest(read_text(path, limit))
    except PaircError:
        return None
    finally:
        current_log.reset(token)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


@contextmanager
def open_output(path: Path) -> Iterator[TextIO]:
    """A draft beside the target, which it replaces only if the block succeeds. A pipe or a device needs none."""
    where = Location(str(path))
    if log := current_log.get():
        log.written.append(path)
    try:
        if path.is_dir():
            raise PaircError(Diagnostic("cannot write the file: it is a folder", where))
        if path.exists() and not path.is_file():
            with path.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        with draft.open("w", encoding="utf-8", newline="") as file:
            try:
                yield file
                file.close()
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PaircError(Diagnostic(f"cannot write the file: {error.strerror}", where)) from None


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every draft before any replaces its target, so that a failure leaves the earlier versions whole."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(open_output(path))
            file.buffer.write(content.encode() if isinstance(content, str) else content)
            file.flush()
