"""Bytes that are slow to make, kept on disk between runs. Whatever goes wrong here, pairc is only slower."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from .diagnostics import PaircError
from .files import logging_files, write_files

DIGEST_BYTES = hashlib.sha256().digest_size
DEFAULT_MEGABYTES = 1024
# The folder is measured each time that this share of its limit has been written, and is then left that much room.
SLACK = 1 / 8
# The file `TALLY` grows by a byte for each block that is written. Appending needs no lock.
TALLY = "pairc-tally"
BLOCK_BYTES = 4096
# A process that holds an entry's lock for longer may have been stopped.
PATIENCE_SECONDS = 600
ENTRY_NAME = re.compile("[0-9a-f]{64}")


def cached(name: str, make: Callable[[], bytes], is_current: Callable[[bytes], bool] = lambda _: True) -> bytes:
    """What `make` gives. `name` is a file's, with a SHA-256 in hex of all that `is_current` does not check.

    Of the processes that want the same entry, one makes it and the others wait.
    """
    limit = _limit()
    path = Path(os.environ.get("PAIRC_CACHE") or user_cache_path("pairc"), name)

    def recalled() -> bytes | None:
        contents = _read(path)
        if contents is None or not is_current(contents):
            return None
        with suppress(OSError):
            os.utime(path)
        return contents

    with logging_files():  # What a command says it has read and written must not depend on the cache.
        if not limit:
            return make()
        if (contents := recalled()) is not None:
            return contents
        with _locked(path):
            if (contents := recalled()) is None:
                contents = make()
                with suppress(PaircError, OSError):
                    _write(path, contents, limit)
        return contents


def _limit() -> int:
    megabytes = os.environ.get("PAIRC_CACHE_MEGABYTES", "").strip() or str(DEFAULT_MEGABYTES)
    if not re.fullmatch("[0-9]{1,12}", megabytes):
        raise PaircError(f"the variable PAIRC_CACHE_MEGABYTES is a whole number from 0 up, not `{megabytes}`")
    return int(megabytes) << 20


def _checksum(path: Path, contents: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + contents).digest()


def _read(path: Path) -> bytes | None:
    """None unless the file is a whole entry."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, contents = stored[:DIGEST_BYTES], stored[DIGEST_BYTES:]
    return contents if checksum == _checksum(path, contents) else None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock only saves work, since an entry is written whole. So it is done without where it cannot be had."""
    from filelock import FileLock

    lock = path.with_name(f"{path.name}.lock")
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock, timeout=PATIENCE_SECONDS))
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def _write(path: Path, contents: bytes, limit: int) -> None:
    stored = _checksum(path, contents) + contents
    write_files({path: stored})
    with path.with_name(TALLY).open("ab") as tally:
        tally.write(bytes(_blocks(len(stored))))
        if tally.tell() * BLOCK_BYTES > SLACK * limit:
            tally.truncate(0)
            _trim(path.parent, (1 - SLACK) * limit)


def _blocks(size: int) -> int:
    return -(-size // BLOCK_BYTES)


def _trim(folder: Path, room: float) -> None:
    """Keep the entries that were used last. The folder may hold the user's files too, which have no checksum."""
    entries: list[tuple[int, int, Path]] = []
    for path in folder.iterdir():
        if ENTRY_NAME.search(path.name):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        room -= _blocks(size) * BLOCK_BYTES
        if room < 0 and _read(path) is not None:
            path.unlink(missing_ok=True)
