"""Long work says what it is doing. Nothing is shown unless a command has set up a display."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

# A task takes the number of its steps that are done.
Task = AbstractContextManager[Callable[[int], None]]
Item = TypeVar("Item")

display: ContextVar[Callable[[str, int | None], Task] | None] = ContextVar("display", default=None)


def working(description: str, steps: int | None = None) -> Task:
    """A task that lasts as long as the block."""
    show = display.get()
    return show(description, steps) if show else nullcontext(lambda done: None)


@contextmanager
def counting(description: str, items: Iterable[Item], steps: int) -> Iterator[Iterator[Item]]:
    """A task with a step for each item."""

    def counted() -> Iterator[Item]:
        for done, item in enumerate(items, 1):
            yield item
            advance(done)

    with working(description, steps) as advance:
        yield counted()
