"""Refuses a program in which a secret decides a branch, a loop's length or an address, and shows how it got there."""

from pairc.isa import LIBRARY_PREFIX, Origin

from .. import ir
from ..errors import CompileError
from ..ir.structure import Function, Op, Resolver, Value
from . import syntax
from .flow import Flow, Trail, Trails
from .modules import place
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


def check_secrets(entry: Entry, program: syntax.Program) -> None:
    sources = [
        Trail(place(parameter, program.name), port.name) if port.secret else None
        for parameter, port in zip(program.inputs, entry.inputs, strict=True)
    ]
    if any(sources):
        ports = zip(sources, entry.inputs, strict=True)
        words = [source for source, port in ports if port.name not in entry.streamed for _ in range(port.words)]
        _SecretFlow(sources, entry.resolver).function(entry.function, words, ())


class _SecretFlow(Flow):
    def __init__(self, ports: Trails, resolver: Resolver) -> None:
        super().__init__(ports)
        self._resolver = resolver

    def _bodies(self, function: Function) -> list[Function]:
        """Every body that the compiler might pick must pass."""
        if function.is_formula:
            return [function]
        return [function, *map(self._resolver.resolve, function.alternatives)]

    def _op(self, op: Op, arguments: Trails, trails: dict[Value, Trail | None], caller: Origin) -> Trails:
        if type(op) in SINKS and (trail := arguments[SINKS[type(op)][0]]):
            raise _leak(trail, caller + op.origin, *SINKS[type(op)][1:])
        return super()._op(op, arguments, trails, caller)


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
