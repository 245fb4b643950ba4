"""At -O0, each statement of the user's begins with a `Stop`, which shows the debugger the variables that have changed.

The debugger remembers what it was shown, so a variable need not keep its place in the machine beyond the next stop.
Variables are told apart by their *slots*: their positions among those in scope, outermost first.
"""

from pairc.isa import StopKind

from .. import ir
from ..ir.structure import Words
from .context import Context, Variable
from .types import INT, Power, Typed


def stop(context: Context) -> None:
    """A statement begins here."""
    if not context.has_stops:
        return
    activation = context.activation
    kind: StopKind = "line"
    if activation.stopped_line is None:
        kind = "entry"
    elif activation.stopped_line == activation.location.line:
        kind = "update"
    activation.stopped_line = activation.location.line
    _emit(context, kind)


def update(context: Context) -> None:
    """A block ends here, and no statement will show what its last one has done."""
    if context.has_stops and context.activation.stopped_line is not None:
        _emit(context, "update")


def begin_round(context: Context) -> None:
    """Each round of a loop visits its first line anew, even if that is its only line."""
    if context.activation.stopped_line is not None:
        context.activation.stopped_line = 0


def _emit(context: Context, kind: StopKind) -> None:
    activation = context.activation
    earlier, activation.shown = activation.shown, {}
    changes: list[ir.Change] = []
    arguments: Words = ()
    for slot, (name, variable, value) in enumerate(_in_scope(context)):
        activation.shown[slot] = name, value
        old_name, old = earlier.get(slot, ("", None))
        if (old_name, old) == (name, value):
            continue
        variable.exposures += 1
        first, last = _span_of_changes(old if old_name == name else None, value)
        words = _as_machine_words(context, value)[first:last]
        if value.type == INT and not value.is_constant and not context.stops_show_indices:
            words = ()
        changes.append(ir.Change(slot, name, context.describe(value.type), first, len(words)))
        arguments += words
    if changes or kind != "update":
        origin = context.origin(context.body.first_activation)
        context.body.ops.append(ir.Stop(arguments, (), kind, len(activation.shown), tuple(changes), origin=origin))


def _in_scope(context: Context) -> list[tuple[str, Variable, Typed]]:
    """A type or a stream has no words to show, and a power of an Int no field yet."""
    found = []
    for scope in context.activation.scopes:
        for name, variable in scope.items():
            value = variable.value
            if name != "_" and value and value.words and not isinstance(value.type, Power):
                found.append((name, variable, value))
    return found


def _span_of_changes(old: Typed | None, new: Typed) -> tuple[int, int]:
    if old is None or old.type != new.type:
        return 0, len(new.words)
    changed = [position for position, word in enumerate(new.words) if word is not old.words[position]]
    return changed[0], changed[-1] + 1


def _as_machine_words(context: Context, value: Typed) -> Words:
    """Back ends know no Ints. One that is constant goes into the debug table as it is, like a plain word."""
    plain = context.word.domain
    return tuple(plain.constant(word.constant or 0) if word.domain == INT.domain else word for word in value.words)
