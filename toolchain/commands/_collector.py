"""Spares a command's process the search for cycles among objects that last until it ends: a fifth of a short run."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_is_first_build = False


def own_the_process() -> None:
    """Not for a command that is called from a longer program, whose garbage would never be freed."""
    global _is_first_build
    _is_first_build = True
    gc.freeze()
    atexit.register(gc.freeze)


@contextmanager
def uncollected() -> Iterator[None]:
    """What the first build leaves is never looked at. Later ones are collected as usual, so the waste is bounded."""
    global _is_first_build
    if not _is_first_build:
        yield
        return
    _is_first_build = False
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
