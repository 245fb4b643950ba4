"""The variables of one real call, put together from the debug table's bindings as execution passes them.

A binding fires where its words are computed, which can be long before its line: `x = y` has no code of its own. So an
assignment waits until its line is reached, and the variable keeps its old value meanwhile.

Code with stops needs no such guess. Each stop says which variables are in scope, and has the words that have changed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from pairc.isa import (
    Annotation,
    ArrayType,
    Binding,
    ExtensionType,
    Operand,
    Origin,
    PointType,
    RecordType,
    Type,
    size_of,
)

Read = Callable[[Operand], int | None]


class VariableName(NamedTuple):
    """`site` is the chain of calls, expanded in place, that leads to the variable's function."""

    function: str
    variable: str
    site: Origin


class BoundValue(NamedTuple):
    """A variable's words as the machine had them, None for any that it had not; and the step that last set one."""

    type: Type
    words: tuple[int | None, ...]
    step: int


class _Assignment(NamedTuple):
    """It takes effect at line `due` of its function or, failing that, when a round of the loop around it ends."""

    binding: Binding
    words: tuple[int | None, ...]
    due: int
    loops: int


class Shown(NamedTuple):
    """A frame as its last stop left it: the name and value in each slot.

    It `is_idle` in an arm of an `if` that is not taken, which a scheduled machine runs too.
    """

    slots: Mapping[int, tuple[str, BoundValue]]
    is_idle: bool = False

    @property
    def variables(self) -> dict[str, BoundValue]:
        """An inner variable hides an outer one of its name."""
        return dict(self.slots[slot] for slot in sorted(self.slots))


@dataclass(frozen=True)
class Scope:
    values: Mapping[VariableName, BoundValue] = field(default_factory=dict)
    waiting: Mapping[Binding, _Assignment] = field(default_factory=dict)
    # By function and site, for the frames that have passed a stop.
    shown: Mapping[tuple[str, Origin], Shown] = field(default_factory=dict)

    def shown_in(self, frames: Origin) -> Shown | None:
        """That of the last of these frames, which are all of this call."""
        return self.shown.get((frames[-1].function, frames[:-1]))

    def is_idle(self, frames: Origin) -> bool:
        shown = (self.shown_in(frames[: depth + 1]) for depth in range(len(frames)))
        return any(each and each.is_idle for each in shown)

    def pass_stop(self, word: Annotation, read: Read, step: int, has_idle_caller: bool) -> "Scope":
        stop, function, site = word.stop, word.origin[-1].function, word.origin[:-1]
        assert stop is not None
        earlier = self.shown_in(word.origin)
        slots = dict(earlier.slots) if earlier and stop.kind != "entry" else {}
        if has_idle_caller or any(bool(read(place)) != wanted for place, wanted in stop.guards):
            return Scope(self.values, self.waiting, {**self.shown, (function, site): Shown(slots, is_idle=True)})
        for slot, binding in zip(stop.slots, word.bindings, strict=True):
            name, old = slots.get(slot, ("", None))
            is_kept = name == binding.name and binding.words
            slots[slot] = binding.name, _changed(old if is_kept else None, binding, _words(binding, read), step)
        shown = Shown({slot: each for slot, each in slots.items() if slot < stop.variables})
        values = {VariableName(function, name, site): value for name, value in shown.variables.items()}
        return Scope({**self.values, **values}, self.waiting, {**self.shown, (function, site): shown})

    def bind(self, bindings: Iterable[Binding], read: Read, at: Origin, loops: int, step: int) -> "Scope":
        waiting, ready = dict(self.waiting), []
        for binding in bindings:
            words = _words(binding, read)
            own, line = _own_line(binding), _present_line(binding, at)
            if line is not None and line >= own:
                ready.append(_Assignment(binding, words, own, loops))
            else:
                # A parameter has its value at its function's first line, and any other variable after its own.
                waiting[binding] = _Assignment(binding, words, own + (line is not None), loops)
        return Scope(self._with(ready, step), waiting, self.shown)

    def arrive(self, at: Origin, step: int) -> "Scope":
        return self._settle(lambda each: (_present_line(each.binding, at) or 0) >= each.due, step)

    def end_round(self, loops: int, step: int) -> "Scope":
        return self._settle(lambda each: each.loops >= loops, step)

    def _settle(self, is_due: Callable[[_Assignment], bool], step: int) -> "Scope":
        due = {binding: each for binding, each in self.waiting.items() if is_due(each)}
        if not due:
            return self
        waiting = {binding: each for binding, each in self.waiting.items() if binding not in due}
        in_order = sorted(due.values(), key=lambda each: _own_line(each.binding))
        return Scope(self._with(in_order, step), waiting, self.shown)

    def _with(self, assignments: Iterable[_Assignment], step: int) -> dict[VariableName, BoundValue]:
        values = dict(self.values)
        for binding, new, _, _ in assignments:
            name = VariableName(binding.function, binding.name, binding.origin[:-1])
            values[name] = _changed(values.get(name), binding, new, step)
        return values


def _words(binding: Binding, read: Read) -> tuple[int | None, ...]:
    return tuple(read(each) if isinstance(each, Operand) else each for each in binding.words)


def _changed(old: BoundValue | None, binding: Binding, new: tuple[int | None, ...], step: int) -> BoundValue:
    words = old.words if old and old.type == binding.type else (None,) * size_of(binding.type)
    return BoundValue(binding.type, (*words[: binding.first], *new, *words[binding.first + len(new) :]), step)


def narrowed(binding: Binding) -> Binding:
    """A routine that serves both widths is annotated for the wide one. In a narrow call each pair is one word."""
    words = tuple(
        Operand(each.space, each.offset // 2) if isinstance(each, Operand) and each.space not in ("m0", "c") else each
        for each in binding.words[::2]
    )
    return replace(binding, type=_narrow_type(binding.type), first=binding.first // 2, words=words)


def _narrow_type(type_: Type) -> Type:
    match type_:
        case ExtensionType():
            return type_.base if size_of(type_) == 2 else replace(type_, base=_narrow_type(type_.base))
        case PointType():
            return replace(type_, coordinate=_narrow_type(type_.coordinate), identity=type_.identity[::2])
        case RecordType():
            return replace(type_, fields=tuple((name, _narrow_type(each)) for name, each in type_.fields))
        case ArrayType():
            return replace(type_, element=_narrow_type(type_.element))
    return type_


def _own_line(binding: Binding) -> int:
    return binding.origin[-1].location.line if binding.origin else 0


def _present_line(binding: Binding, at: Origin) -> int | None:
    """Where the variable's own frame stands in a word of this origin, if the word lies within it."""
    depth = len(binding.origin) - 1
    if depth < 0:
        return 0
    if depth < len(at) and at[depth].function == binding.function and at[:depth] == binding.origin[:depth]:
        return at[depth].location.line
    return None
