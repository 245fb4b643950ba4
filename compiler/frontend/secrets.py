"""Refuses a program in which a secret decides a branch, a loop's length or an address, and shows how it got there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pairc.isa import Origin

from .. import ir
from ..errors import CompileError
from ..ir.structure import Block, Function, Op, Resolver, Value
from . import syntax
from .modules import LIBRARY_PREFIX, place
from .programs import Entry

MAX_STEPS_SHOWN = 6
# The argument that must be public, by the kind of operation: its position, and what it would decide.
SINKS: dict[type[Op], tuple[int, str, str]] = {
    ir.If: (0, "an `if`", "compute both sides and `select` one"),
    ir.Loop: (0, "how often a loop runs", "run a fixed number of rounds, and `select` which of them count"),
    ir.Get: (0, "an address", "scan the whole array, as `lookup` does"),
    ir.Fetch: (0, "an address", "scan the whole array, as `lookup` does"),
    ir.Put: (0, "an address", "rewrite every entry with `select`"),
    ir.Digit: (1, "which digit is read", "read the digits in a fixed order"),
}


@dataclass(frozen=True)
class Trail:
    """How a word came to be secret: the last step, and those before it back to the input."""

    origin: Origin
    name: str
    previous: Trail | None = None


Trails = Sequence[Trail | None]


def check_secrets(entry: Entry, program: syntax.Program) -> None:
    sources = [
        Trail(place(parameter, program.name), port.name) if port.secret else None
        for parameter, port in zip(program.inputs, entry.inputs, strict=True)
    ]
    if any(sources):
        ports = zip(sources, entry.inputs, strict=True)
        words = [source for source, port in ports if port.name not in entry.streamed for _ in range(port.words)]
        _Flow(sources, entry.resolver).function(entry.function, words, ())


class _Flow:
    def __init__(self, ports: Trails, resolver: Resolver) -> None:
        self._resolver = resolver
        self._ports = ports
        self._summaries: dict[tuple[Function, tuple[bool, ...]], list[bool]] = {}

    def function(self, function: Function, arguments: Trails, caller: Origin) -> list[bool]:
        """Which results are secret. Every body that the compiler might pick must pass."""
        key = (function, tuple(map(bool, arguments)))
        if key not in self._summaries:
            bodies = [function]
            if not function.is_formula:
                bodies += map(self._resolver.resolve, function.alternatives)
            results = [self._block(each.body, arguments, {}, caller) for each in bodies]
            self._summaries[key] = [any(column) for column in zip(*results, strict=True)]
        return self._summaries[key]

    def _block(self, block: Block, arguments: Trails, trails: dict[Value, Trail | None], caller: Origin) -> Trails:
        trails.update(zip(block.parameters, arguments, strict=True))
        for op in block.ops:
            results = self._op(op, [trails.get(word) for word in op.arguments], trails, caller)
            trails.update(zip(op.results, results, strict=True))
        return [trails.get(word) for word in block.yields]

    def _op(self, op: Op, arguments: Trails, trails: dict[Value, Trail | None], caller: Origin) -> Trails:
        origin = caller + op.origin
        if type(op) in SINKS and (trail := arguments[SINKS[type(op)][0]]):
            raise _leak(trail, origin, *SINKS[type(op)][1:])
        if isinstance(op, ir.If):
            return _merge(*(self._block(block, (), trails, caller) for block in op.blocks))
        if op.blocks:
            layout = op.inputs if isinstance(op, ir.StreamLoop) else ()
            given = [self._ports[port] for port, words in layout for _ in range(words)] or [None]
            carried = list(arguments[len(arguments) - len(op.results) :])
            while True:
                merged = _merge(carried, self._block(op.blocks[0], given + carried, trails, caller))
                if merged.count(None) == carried.count(None):
                    return carried
                carried = merged
        if isinstance(op, ir.Receive):
            return [self._ports[op.port]] * len(op.results)
        source = next(filter(None, arguments), None)
        if source is None or isinstance(op, ir.Declassify):
            return [None] * len(op.results)
        step = Trail(origin, source.name, source)
        if isinstance(op, ir.Call):
            return [step if secret else None for secret in self.function(op.callee, arguments, origin)]
        if isinstance(op, ir.Get | ir.Put):
            # Entries are alike, so a field of one is secret if that field is in any.
            size = len(op.entry)
            secret = [any(arguments[1 + column :: size]) for column in range(size)]
            return [step if secret[position % size] else None for position in range(len(op.results))]
        return [step] * len(op.results)


def _merge(first: Trails, second: Trails) -> list[Trail | None]:
    return [a or b for a, b in zip(first, second, strict=True)]


def _leak(trail: Trail, origin: Origin, what: str, repair: str) -> CompileError:
    def own_line(place_: Origin) -> Origin:
        return tuple(frame for frame in place_ if not frame.location.file.startswith(LIBRARY_PREFIX))[-1:]

    steps: dict[tuple[str, int], Origin] = {}
    while trail.previous:
        for frame in own_line(trail.origin):
            steps[frame.location.file, frame.location.line] = (frame,)
        trail = trail.previous
    for frame in (*own_line(origin), *trail.origin):
        steps.pop((frame.location.file, frame.location.line), None)
    path = [("it flows through here", step) for step in reversed(steps.values())][-MAX_STEPS_SHOWN:]
    notes = ((f"`{trail.name}` is secret", trail.origin), *path)
    hint = f"{repair}; or, if the value may become known, `declassify` it"
    return CompileError(f"the secret `{trail.name}` decides {what}", origin, hint, notes)
