"""Keeps chains of control words within what the sequencer passes in a cycle.

A schedule leaves room for a few. But calls, returns and the ends of loops can meet in any number, and a narrow
sequencer has less room than a schedule must leave.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pairc.assembler import Item, Statement

_CONTROL = ("loop", "next", "call", "return", "stage", "halt", "receive", "send", "branchnot", "jump")
_ENDS_A_CYCLE = ("wait", "stage", "receive", "send")


class _Load(NamedTuple):
    """The words that a piece of code passes in its `first`, `busiest` and `last` cycles, which may all be one."""

    first: int = 0
    busiest: int = 0
    last: int = 0
    takes_time: bool = False

    def then(self, other: "_Load") -> "_Load":
        joint = self.last + other.first
        first = self.first if self.takes_time else joint
        last = other.last if other.takes_time else joint
        return _Load(first, max(self.busiest, joint, other.busiest), last, self.takes_time or other.takes_time)

    def repeated(self, rounds: int) -> "_Load":
        if not self.takes_time:
            return _Load(self.first * rounds, self.busiest * rounds, self.last * rounds)
        return self.then(self) if rounds > 1 else self


def busiest_cycle(main: Sequence[Item], subroutines: Mapping[str, Sequence[Item]]) -> int:
    """The most words that pass in one cycle. A subroutine comes before all that call it."""
    loads: dict[object, _Load] = {}
    for label, body in subroutines.items():
        loads[label] = _load(body, loads)
    return _load(main, loads).busiest


def _load(items: Sequence[Item], callees: Mapping[object, _Load]) -> _Load:
    load = _Load()
    open_loops: list[tuple[_Load, int]] = []
    for word in items:
        if not isinstance(word, Statement):
            continue
        ends_cycle = word.mnemonic in _ENDS_A_CYCLE
        load = load.then(_Load(1, 1, int(not ends_cycle), ends_cycle))
        if word.mnemonic == "call":
            load = load.then(callees[word.arguments[0]])
        elif word.mnemonic == "loop":
            open_loops.append((load, int(str(word.arguments[0]))))
            load = _Load()
        elif word.mnemonic == "next":
            before, rounds = open_loops.pop()
            load = before.then(load.repeated(rounds))
    return load


def paced(items: Sequence[Item]) -> list[Item]:
    """The code with a `wait` before each control word, so that no two share a cycle.

    Where results are on their way, a control word follows a `wait` already. So no schedule is disturbed.
    """
    spaced: list[Item] = []
    has_waited = False
    for item in items:
        if isinstance(item, Statement):
            if item.mnemonic in _CONTROL and not has_waited:
                spaced.append(Statement("wait", (1,), origin=item.origin))
            has_waited = item.mnemonic in ("wait", "receive", "send")
        spaced.append(item)
    return spaced
