"""Reading the user's files, and writing ours whole or not at all."""

import os
from collections.abc import Mapping
from pathlib import Path

from .diagnostics import Diagnostic, Location, PaircError

MAX_FILE_BYTES = 256 << 20


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a UTF-8 file, less any byte-order mark, with every line ending in a line feed."""
    where = Location(str(path))
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise PaircError(Diagnostic(f"cannot read the file: {error.strerror}", where)) from None
    except UnicodeDecodeError:
        raise PaircError(Diagnostic("the file is not UTF-8 text", where, hint="save it as UTF-8")) from None
    if len(text) > limit:
        raise PaircError(Diagnostic(f"the file is larger than the limit of {limit:,} characters", where))
    return text


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its target first, so that a failure leaves the earlier versions whole."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in contents}
    started: list[Path] = []
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise PaircError(Diagnostic("cannot write the file: it is a folder", Location(str(path))))
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as file:
                started.append(drafts[path])
                file.write(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise PaircError(Diagnostic(f"cannot write the file: {error.strerror}", Location(str(path)))) from None
    finally:
        for draft in started:
            draft.unlink(missing_ok=True)
