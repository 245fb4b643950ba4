"""The progress of long work, as lines on a terminal that go when the work is done."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from pairc.isa import progress

if TYPE_CHECKING:
    from rich.progress import Progress


class _Bars:
    @cached_property
    def _bars(self) -> "Progress":
        """rich is slow to import, and a run from the cache has nothing to show."""
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        console = Console(stderr=True, soft_wrap=True)
        is_disabled = not console.is_interactive
        return Progress(
            *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4, disable=is_disabled
        )

    @contextmanager
    def task(self, description: str, steps: int | None) -> Iterator[Callable[[int], None]]:
        bars = self._bars
        task = bars.add_task(description, total=steps)
        bars.start()
        try:
            yield lambda done: bars.update(task, completed=done)
        finally:
            if len(bars.tasks) == 1:
                bars.stop()
                del self._bars
            else:
                bars.remove_task(task)


@contextmanager
def showing_progress() -> Iterator[None]:
    token = progress.display.set(_Bars().task if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        progress.display.reset(token)
