"""A run that can be walked in both directions, with the source's variables as execution has bound them."""

from bisect import insort
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from pairc.isa import (
    BASES,
    Annotation,
    Operand,
    PaircError,
    ParallelMachine,
    Position,
    Sequencer,
    Space,
    StopKind,
    micro,
)

from ...engines.events import UNWRITTEN, Event, Record, operations_of
from ...engines.parallel import ParallelEngine
from ...engines.reference import ReferenceEngine
from ...host import Host
from .scopes import Scope, narrowed

# Steps kept for going back. Beyond them the run is replayed from its start, so that memory stays bounded.
WINDOW = 1 << 16


@dataclass(frozen=True, slots=True)
class Moment:
    """The machine just before step `step`. `events` led here, and `scopes` goes with `positions`.

    `stop` is the kind of the word in hand, if it is a stop that counts. Code `is_idle` in an arm that is not taken.
    """

    step: int
    cycle: int
    overlay: int
    state: Sequencer
    scopes: tuple[Scope, ...]
    events: list[Event]
    halted: bool = False
    stop: StopKind | None = None
    is_idle: bool = False

    @property
    def positions(self) -> tuple[Position, ...]:
        return (*self.state.callers, self.state.position)

    @property
    def begins_line(self) -> bool:
        return self.stop in ("entry", "line")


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
        assert isinstance(engine, ReferenceEngine | ParallelEngine)
        self.memories: dict[Space, list[int]] = {space: list(words) for space, words in engine.memories.items()}
        self._engine_memories = engine.memories
        self.initial_data = list(self.memories[self.host.machine.data])
        # On a parallel machine: the words whose bindings wait for a result, each after the cycle in which it arrives.
        self._under_way: list[tuple[int, Annotation]] = []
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
        moment = self._arriving(0, host.engine.counters().cycles, start, (Scope(),), [])
        yield moment
        for record in host.records(self._cycle_limit):
            step, cycle = record.number + 1, record.cycle + record.cycles
            scopes, depth = moment.scopes, len(record.after.calls)
            # A call opens a scope of its own. That holds of a tail call too, which leaves the stack as deep as it was.
            scope = Scope() if self._performs(record, micro.CallRoutine) else self._leaving(scopes[depth], record)
            scopes = (*scopes[:depth], scope)
            if host.halted:
                moment = Moment(step, cycle, host.overlay, record.before, scopes, record.events, halted=True)
            else:
                moment = self._arriving(step, cycle, record.after, scopes, record.events)
            yield moment

    def _performs(self, record: Record, kind: type[micro.MicroOperation]) -> bool:
        return any(isinstance(operation, kind) for operation in operations_of(self.host.machine, record))

    def _leaving(self, scope: Scope, record: Record) -> Scope:
        """A word's bindings hold once it is done, which for a call is when it has returned, and for a start when its
        result has arrived.
        """
        before, after, step = record.before, record.after, record.number + 1
        done = before.calls[-1].position if len(after.calls) < len(before.calls) else before.position
        for annotation in self._done(record, self.host.symbols.annotation(record.overlay, done)):
            scope = self._bind(scope, annotation, after, step, before=False)
        if self._performs(record, micro.NextRound):
            return scope.end_round(len(before.loops), step)
        return scope

    def _done(self, record: Record, own: Annotation) -> list[Annotation]:
        machine = self.host.machine
        if not isinstance(machine, ParallelMachine):
            return [own]
        if start := machine.starts.get(record.instruction.form.mnemonic):
            delay = max(machine.files[machine.file_of[each.offset]].delay for each in record.instruction.results)
            insort(self._under_way, (record.cycle + start[1].latency + delay, own), key=lambda each: each[0])
            return []
        arrived = [annotation for cycle, annotation in self._under_way if cycle <= record.cycle + record.cycles]
        del self._under_way[: len(arrived)]
        return [*arrived, own]

    def _arriving(
        self, step: int, cycle: int, state: Sequencer, scopes: tuple[Scope, ...], events: list[Event]
    ) -> Moment:
        symbols, overlay = self.host.symbols, self.host.overlay
        word, (*outer, scope) = symbols.annotation(overlay, state.position), scopes
        scope, stop, is_idle = scope.arrive(word.origin, step), None, False
        if symbols.frames_with_stops:
            callers = zip(outer, state.callers, strict=False)
            is_idle = any(each.is_idle(symbols.frames(overlay, position)) for each, position in callers)
        if word.stop:
            scope = scope.pass_stop(word, partial(self._read, state), step, is_idle or scope.is_idle(word.origin[:-1]))
        else:
            scope = self._bind(scope, word, state, step, before=True)
        if scope.shown:
            is_idle = is_idle or scope.is_idle(word.origin)
        if word.stop and not is_idle:
            stop = word.stop.kind
        return Moment(step, cycle, overlay, state, (*outer, scope), events, stop=stop, is_idle=is_idle)

    def _read(self, state: Sequencer, operand: Operand) -> int | None:
        place = resolve(operand, state)
        memory = self._engine_memories[place.space]
        word = memory[place.offset] if 0 <= place.offset < len(memory) else UNWRITTEN
        return None if word is UNWRITTEN else word

    def _bind(self, scope: Scope, annotation: Annotation, state: Sequencer, step: int, before: bool) -> Scope:
        bindings = [binding for binding in annotation.bindings if binding.before == before]
        if bindings and state.width == 1 and self._serves_both_widths(state.position):
            bindings = list(map(narrowed, bindings))
        if not bindings:
            return scope
        return scope.bind(bindings, partial(self._read, state), annotation.origin, len(state.loops), step)

    def _serves_both_widths(self, position: Position) -> bool:
        if position.level != "microcode":
            return False
        routines = self.host.symbols.image.rom.routines
        entry = max((each.entry for each in routines if each.entry <= position.address), default=None)
        return {each.width for each in routines if each.entry == entry} == {1, 2}


def resolve(place: Operand, state: Sequencer) -> Operand:
    """The word that a place names, whose offset counts words and may be from a base."""
    return state.bases[BASES.index(place.space)] + place.offset if place.space in BASES else place
