"""Moving through a run by words, instructions, lines and calls, in either direction, until something stops us."""

from collections.abc import Callable
from itertools import count

from pairc.isa import PaircError

from .history import History, Moment
from .stops import INNERMOST, Stack, StopPoint, call_identity, line_identity, stack_at
from .variables import shown_in


class Cursor:
    """The present moment and the selected frame. After a move, `hit` has the stops that ended it, by number.

    A move returns whether it was completed. One word may begin several nested frames that were expanded in place; then
    the outermost is selected, and `step` enters the others without executing anything, as gdb does.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.symbols = history.host.symbols
        self.stops: dict[int, StopPoint] = {}
        self.hit: dict[int, StopPoint] = {}
        # Why the conditions of some of them could not be judged.
        self.doubts: dict[int, PaircError] = {}
        self.last_step: tuple[Moment, Moment] | None = None
        self.depth = 0
        self.interrupted = False
        self._numbers = count(1)

    @property
    def stack(self) -> Stack:
        return stack_at(self.symbols, self.history.now)

    def add(self, stop: StopPoint) -> int:
        number = next(self._numbers)
        self.stops[number] = stop
        return number

    def run(self) -> bool:
        self.history.restart()
        self.depth = 0
        return not self._stopped(None, self.history.now, backward=False) and self.resume(False)

    def resume(self, backward: bool) -> bool:
        return self._move(backward, lambda _: False)

    def word(self, backward: bool) -> bool:
        return self._move(backward, lambda _: True)

    def instruction(self, backward: bool) -> bool:
        return self._move(backward, lambda now: now.state.level == "instruction")

    def instruction_over_calls(self, backward: bool) -> bool:
        calls = len(self.history.now.state.calls)
        return self._move(backward, lambda now: len(now.state.calls) <= calls)

    def step(self, backward: bool) -> bool:
        is_inside = self.depth + 1 < len(self.stack) and not self.history.now.halted
        if not backward and is_inside and self._may_show(self.history.now, self.depth + 1):
            self.depth, self.hit = self.depth + 1, {}
            return True
        return self._line(backward, into_calls=True)

    def next(self, backward: bool) -> bool:
        return self._line(backward, into_calls=False)

    def finish(self, backward: bool) -> bool:
        if not self.depth:
            raise PaircError("the outermost frame has no caller")
        start, depth = self.stack, self.depth
        if not self._move(backward, lambda now: call_identity(self._stack(now), depth) != call_identity(start, depth)):
            return False
        self.depth = min(depth - 1, _first_difference(start, self.stack))
        return True

    def go_to(self, reached: Callable[[Moment], bool]) -> bool:
        """Move to the first moment that has `reached`, past any stops."""
        history = self.history
        self.hit = {}
        while reached(history.now) and history.backward():
            pass
        while not reached(history.now) and not self.interrupted and history.forward():
            pass
        self.depth = len(self.stack) - 1
        return reached(history.now)

    def _line(self, backward: bool, into_calls: bool) -> bool:
        """In code with stops, a line begins at one."""
        if not into_calls and self.symbols.has_stops(self.stack[self.depth]):
            return self._next_stop(backward)
        if not self._change_line(backward, into_calls):
            return False
        while not self._may_show(self.history.now, self.depth):
            if not into_calls:
                return self._next_stop(backward)
            if not backward and self.depth + 1 < len(self.stack):
                self.depth += 1
            elif not self._change_line(backward, into_calls):
                return False
        return True

    def _may_show(self, now: Moment, depth: int) -> bool:
        stack = self._stack(now)
        if self.symbols.has_stops(stack[depth]):
            return now.begins_line and depth == len(stack) - 1
        return not now.is_idle

    def _next_stop(self, backward: bool) -> bool:
        """Go to a line of the selected frame or of a caller. An entry on the way shows that the frame has been left."""
        start = self.history.now
        deepest = self.depth
        if backward and start.stop == "entry" and deepest == len(self.stack) - 1:
            deepest -= 1

        def arrived(now: Moment) -> bool:
            nonlocal deepest
            depth = len(self._stack(now)) - 1
            if not backward and now.stop == "entry" and 0 < depth <= deepest and has_begun:
                deepest = depth - 1
            return now.begins_line and depth <= deepest

        has_begun = shown_in(self.symbols, start, self.depth) is not None
        return self._move(backward, arrived)

    def _change_line(self, backward: bool, into_calls: bool) -> bool:
        start, depth = self.stack, self.depth
        if not start[depth].location.line:
            return self.word(backward) if into_calls else self.instruction_over_calls(backward)

        def line(stack: Stack, depth: int) -> object:
            return line_identity(stack, len(stack) - 1 if into_calls else min(depth, len(stack) - 1))

        def elsewhere(now: Moment) -> bool:
            if into_calls and now.begins_line:
                return True
            stack = self._stack(now)
            return line(stack, depth) != line(start, depth) and bool(stack[min(depth, len(stack) - 1)].location.line)

        if not self._move(backward, elsewhere):
            return False
        if into_calls and self.history.now.begins_line:
            return True
        found = self.stack
        self.depth = len(found) - 1 if backward and into_calls else _first_difference(start, found)
        if not into_calls:
            self.depth = min(self.depth, depth)
        if backward:
            # Going back, we came in at the line's last word.
            shown = self.depth
            while not self.history.now.begins_line and self._previous_is(
                lambda stack: line(stack, shown) == line(found, shown)
            ):
                if not self.word(backward=True):
                    return False
            self.depth = shown
        return True

    def _previous_is(self, test: Callable[[Stack], bool]) -> bool:
        previous = self.history.previous()
        return previous is not None and test(self._stack(previous))

    def _move(self, backward: bool, arrived: Callable[[Moment], bool]) -> bool:
        history = self.history
        self.hit = {}
        while not self.interrupted:
            left = history.now
            if not (history.backward() if backward else history.forward()) or history.now.halted:
                break
            if self._stopped(left, history.now, backward):
                return False
            if arrived(history.now):
                self.depth = len(self.stack) - 1
                return True
        self.depth = len(self.stack) - 1 if history.now.step else 0
        return False

    def _stopped(self, left: Moment | None, now: Moment, backward: bool) -> bool:
        """Going back, a watchpoint stops just before the write, and a breakpoint where it would going forward."""
        self.hit, self.doubts = {}, {}
        if left:
            self.last_step = (now, left) if backward else (left, now)
        for number, stop in list(self.stops.items()):
            if not backward:
                depth = stop.test(left, now)
            elif stop.change and left:
                depth = stop.test(now, left)
            else:
                depth = stop.test(self.history.previous(), now)
            if depth is None:
                continue
            # Going back, a watchpoint's condition still sees the value that the step wrote.
            judged = left if backward and stop.change and left else now
            if not self._holds(number, judged, depth):
                continue
            stop.hits += 1
            if stop.ignore:
                stop.ignore -= 1
                continue
            self.hit[number] = self.stops.pop(number) if stop.temporary else stop
            self.depth = len(self.stack) - 1 if depth == INNERMOST else min(depth, len(self.stack) - 1)
        return bool(self.hit)

    def _holds(self, number: int, moment: Moment, depth: int) -> bool:
        """As in gdb, a condition that cannot be judged stops the run."""
        condition, innermost = self.stops[number].condition, len(self._stack(moment)) - 1
        try:
            return not condition or condition(moment, innermost if depth == INNERMOST else min(depth, innermost))
        except PaircError as error:
            self.doubts[number] = error
            return True

    def _stack(self, moment: Moment) -> Stack:
        return stack_at(self.symbols, moment)


def _first_difference(old: Stack, new: Stack) -> int:
    shared = next((depth for depth, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    return min(shared, len(new) - 1)
