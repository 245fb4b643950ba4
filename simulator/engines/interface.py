"""What a host sees of a coprocessor: the interface that every engine implements."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, Protocol

from pairc.isa import AnyMachine, Instruction, Operand, Request, Rom, Sequencer, Space

from .events import Event

EngineName = Literal["native", "reference"]
DEFAULT_CYCLE_LIMIT = 2_000_000_000
CYCLES_PER_REQUEST = 25_000
DEFAULT_HOST_CYCLE_LIMIT = 500_000_000  # For the cycles in which firmware is awake.


# Python interrupts only the main thread. A thread that runs engines for it keeps here an event that stands in.
abandonment: ContextVar[threading.Event | None] = ContextVar("abandonment", default=None)


def stop_if_abandoned() -> None:
    """Every engine calls this a few times a second at least."""
    if (abandoned := abandonment.get()) and abandoned.is_set():
        raise CancelledError


@dataclass(frozen=True)
class Counters:
    """The work done since the start. `cycles` includes `host_cycles`, in which the coprocessor waits for the host.

    The five after `cycles` are the sums of `Machine.cost`. Transfers that touch neither M1 nor M2 read a constant.
    A parallel machine counts moves, zeros and Frobenius maps as transfers, and has the cycles of each of its stages.
    """

    cycles: int = 0
    issued: int = 0
    multiplications: int = 0
    additions: int = 0
    word_steps: int = 0
    transfers: int = 0
    m1_transfers: int = 0
    m2_transfers: int = 0
    host_cycles: int = 0
    stage_cycles: tuple[int, ...] = ()


def request_limit(cycle_limit: int) -> int:
    """How often a run may call on the host between two elements of input. A call takes few cycles, but much time."""
    return max(cycle_limit, DEFAULT_CYCLE_LIMIT) // CYCLES_PER_REQUEST


class Engine(Protocol):
    """A coprocessor fresh from reset, about to run instruction 0. Places are in `m0` to `m2` or, to be read, `c`.

    The host checks that what it loads, writes and reads lies within the memories.
    """

    def load(self, words: Sequence[int]) -> None:
        """Replace the contents of the instruction memory, and leave all else alone."""

    def write(self, place: Operand, words: Sequence[int]) -> None: ...

    def read(self, place: Operand, count: int) -> list[int]: ...

    def run(self, cycle_limit: int) -> Request:
        """Start or resume. Raises `Fault`, also if the count of cycles passes the limit before the next request."""

    def counters(self) -> Counters: ...

    def memory(self, space: Space) -> list[int]:
        """Every word of `m0`, `m1`, `m2` or `c`; or of `r`."""


class ServedEngine(Engine, Protocol):
    """One that also stops for overlays and streams, as all of the simulator's own do."""

    def set_flag(self, flag: bool) -> None: ...

    def wait(self, cycles: int) -> None:
        """Count cycles that the host took over a request."""


class SteppingEngine(Engine, Protocol):
    """One that can also run a single word. Then `word`, `instruction`, `before` and `events` tell what that did."""

    word: int
    instruction: Instruction
    before: Sequencer
    events: list[Event]

    @property
    def state(self) -> Sequencer: ...

    @property
    def cycles(self) -> int: ...

    def step(self, cycle_limit: int) -> Request | None: ...


# One of the simulator's own engines, or what opens another.
EngineChoice = EngineName | Callable[[AnyMachine, Rom], ServedEngine]
