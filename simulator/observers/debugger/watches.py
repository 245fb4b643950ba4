"""Watchpoints, on a word of a memory or on a source variable wherever it lies."""

from pairc.isa import Operand, Type, size_of

from ...engines.events import word_name
from ...symbols import is_named
from . import variables
from .history import Moment
from .stops import INNERMOST, Stack, StopPoint, stack_at, when
from .variables import VariablePath
from .views import Display, show


def watch_word(view: Display, place: Operand) -> StopPoint:
    def values(later: Moment) -> list[int]:
        events = [event for event in later.events if event.target == place]
        return [events[0].old, events[-1].new] if events else []

    def change(_: Moment, later: Moment) -> tuple[str, str]:
        old, new = map(view.describe, values(later))
        return old, new

    view.word(place)  # refuses a place past the end
    return StopPoint(word_name(place), lambda _, now: when(len({*map(view.describe, values(now))}) > 1), change)


def watch_variable(view: Display, text: str) -> StopPoint:
    """It follows the variable into every call of its function. That a call ends is no change."""
    reference = VariablePath.parse(text)
    function, radix = view.owner(reference), view.symbols.machine.radix
    type_ = variables.declared(view.symbols, function)[reference.variable]
    variables.select(type_, [None] * size_of(type_), reference.path)  # refuses a part that the type lacks

    def value(moment: Moment) -> tuple[Type, list[int | None]] | None:
        found = variables.latest(moment, function, reference.variable)
        return found and variables.select(found.type, variables.out_of_montgomery(found, radix), reference.path)

    def test(before: Moment | None, now: Moment) -> int | None:
        found = variables.latest(now, function, reference.variable)
        if before is None or found is None or found.step != now.step or value(now) == value(before):
            return None
        return _innermost(stack_at(view.symbols, now), function)

    def change(earlier: Moment, later: Moment) -> tuple[str, str]:
        old, new = (
            show(variables.as_json(*each)) if each else "<no value yet>" for each in map(value, (earlier, later))
        )
        return old, new

    return StopPoint(text, test, change)


def _innermost(stack: Stack, function: str) -> int:
    return max((depth for depth, frame in enumerate(stack) if is_named(frame.function, function)), default=INNERMOST)
