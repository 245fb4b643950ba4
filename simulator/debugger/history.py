"""A run that can be walked in both directions, with the source's variables as execution has bound them."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pairc.isa import BASES, Binding, Frame, Operand, PaircError, Space, Type, size_of

from ..engine import Position
from ..events import UNWRITTEN, Event, Sequencer
from ..host import Host
from ..reference import ReferenceEngine

# Steps kept for going back. Beyond them the run is replayed from its start, so that memory stays bounded.
WINDOW = 1 << 16


class Name(NamedTuple):
    """A variable within one real call. `site` is the chain of expanded calls that leads to its function, if known."""

    function: str
    variable: str
    site: tuple[Frame, ...] | None


class Value(NamedTuple):
    """A variable's words as the machine had them, None for any not bound so far; and the step that last bound one."""

    type: Type
    words: tuple[int | None, ...]
    step: int


Scope = Mapping[Name, Value]


@dataclass(frozen=True, slots=True)
class Moment:
    """The machine just before step `step`. `events` led here, and `scopes` goes with `positions`."""

    step: int
    cycle: int
    overlay: int
    state: Sequencer
    scopes: tuple[Scope, ...]
    events: list[Event]
    halted: bool = False

    @property
    def positions(self) -> tuple[Position, ...]:
        return (*self.state.callers, self.state.position)


class History:
    """`load` must give the same run each time. `memories` are as at the moment `now`."""

    def __init__(self, load: Callable[[], Host], cycle_limit: int, window: int = WINDOW) -> None:
        self._load = load
        self._cycle_limit = cycle_limit
        self._window = window
        self.restart()

    def restart(self) -> None:
        self.host = self._load()
        engine = self.host.engine
        assert isinstance(engine, ReferenceEngine)
        self.memories: dict[Space, list[int]] = {space: list(words) for space, words in engine.memories.items()}
        self.initial_m2 = list(self.memories["m2"])
        self._fault: PaircError | None = None
        self._past: deque[Moment] = deque(maxlen=self._window)
        self._future: list[Moment] = []
        self._moments = self._execute()
        self.now = next(self._moments)

    @property
    def fault(self) -> PaircError | None:
        """Why the next word cannot be executed, once that has been tried."""
        return None if self._future else self._fault

    def forward(self) -> bool:
        """Take one step, unless the program has halted or the next word faults."""
        try:
            moment = self._future.pop() if self._future else next(self._moments, None)
        except PaircError as fault:
            self._fault, moment = fault, None
        if moment is None:
            return False
        for event in moment.events:
            if event.target:
                self.memories[event.target.space][event.target.offset] = event.new
        self._past.append(self.now)
        self.now = moment
        return True

    def previous(self) -> Moment | None:
        if self.now.step and not self._past:
            step = self.now.step
            self.restart()
            for _ in range(step):
                self.forward()
        return self._past[-1] if self._past else None

    def backward(self) -> bool:
        """Undo one step, unless this is the start."""
        if self.previous() is None:
            return False
        for event in reversed(self.now.events):
            if event.target:
                self.memories[event.target.space][event.target.offset] = event.old
        self._future.append(self.now)
        self.now = self._past.pop()
        return True

    def _execute(self) -> Iterator[Moment]:
        host, start = self.host, Sequencer()
        scopes: tuple[Scope, ...] = (self._bind({}, 0, start.position, start, 0, before=True),)
        yield Moment(0, 0, 0, start, scopes, [])
        for record in host.records(self._cycle_limit):
            before, after, step = record.before, record.after, record.number + 1
            depth = len(after.calls)
            if record.instruction.form.operation in ("call", "micro"):
                scopes = (*scopes[:depth], {})
            else:
                # A word's bindings hold once it is done, which for a call is now that it has returned.
                done = before.calls[-1].position if depth < len(before.calls) else before.position
                scopes = (*scopes[:depth], self._bind(scopes[depth], record.overlay, done, after, step, before=False))
            if not host.halted:
                scopes = (*scopes[:depth], self._bind(scopes[depth], host.overlay, after.position, after, step, True))
            state = before if host.halted else after
            yield Moment(step, record.cycle + record.cycles, host.overlay, state, scopes, record.events, host.halted)

    def _bind(self, scope: Scope, overlay: int, position: Position, state: Sequencer, step: int, before: bool) -> Scope:
        annotation = self.host.symbols.annotation(overlay, position)
        bindings = [binding for binding in annotation.bindings if binding.before == before]
        if not bindings:
            return scope
        bound = dict(scope)
        for binding in bindings:
            name, size = _name(binding, annotation.origin), size_of(binding.type)
            old = bound.get(name)
            words: list[int | None] = list(old.words) if old and old.type == binding.type else [None] * size
            words[binding.first : binding.first + len(binding.words)] = [
                self._word(each, state) for each in binding.words
            ]
            bound[name] = Value(binding.type, tuple(words[:size]), step)
        return bound

    def _word(self, source: Operand | int, state: Sequencer) -> int | None:
        if isinstance(source, int):
            return source
        engine = self.host.engine
        assert isinstance(engine, ReferenceEngine)
        place = resolve(source, state)
        memory = engine.memories[place.space]
        word = memory[place.offset] if 0 <= place.offset < len(memory) else UNWRITTEN
        return None if word is UNWRITTEN else word


def resolve(place: Operand, state: Sequencer) -> Operand:
    """The word that a place names, whose offset counts words and may be from a base."""
    return state.bases[BASES.index(place.space)] + place.offset if place.space in BASES else place


def _name(binding: Binding, origin: tuple[Frame, ...]) -> Name:
    depths = [depth for depth, frame in enumerate(origin) if frame.function == binding.function]
    return Name(binding.function, binding.name, origin[: depths[-1]] if depths else None)
