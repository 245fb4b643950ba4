"""Shortens code by its repeats: those in a row become a loop, and those apart become a routine."""

from collections import defaultdict
from dataclasses import replace

from pairc.assembler import Item, Label, Statement
from pairc.isa import BASES, Operand

from .code import JUMPS
from .overlays import Routines

MAX_PERIOD = 16
MAX_ROUNDS = (1 << 16) - 1
MAX_SEQUENCE = 24
# A call would nest too deep, and `count` would see the wrong loop.
_IMMOVABLE = JUMPS | {"loop", "count", "call"}

Key = tuple[object, ...]


def _keys(items: list[Item], bases: bool) -> list[Key | None]:
    """What must be equal for words to be repeats, or None for one that must stay."""

    def key(item: Item) -> Key | None:
        if isinstance(item, Label) or item.mnemonic in _IMMOVABLE:
            return None
        relative = any(isinstance(each, Operand) and each.space in BASES for each in item.arguments)
        return None if relative and not bases else (item.mnemonic, item.arguments, item.declassifies)

    return list(map(key, items))


def _shared(items: list[Item]) -> list[Item]:
    """Words that serve several places name no variable."""
    return [replace(item, bindings=()) if isinstance(item, Statement) else item for item in items]


def roll(items: list[Item], prefix: str) -> list[Item]:
    keys = _keys(items, bases=True)
    rolled: list[Item] = []
    position = 0
    while position < len(items):
        best = (0, 1, 1)
        for period in range(1, MAX_PERIOD + 1):
            body, rounds = keys[position : position + period], 1
            if len(body) < period or body[-1] is None:
                break
            while rounds < MAX_ROUNDS and keys[position + rounds * period : position + (rounds + 1) * period] == body:
                rounds += 1
            best = max(best, ((rounds - 1) * period - 2, -period, rounds))
        saving, period, rounds = best[0], abs(best[1]), best[2]
        first = items[position]
        if saving > 0 and isinstance(first, Statement):
            start = f"{prefix}_rolled{position}"
            loop, end = (
                Statement("loop", (rounds,), origin=first.origin),
                Statement("next", (start,), origin=first.origin),
            )
            rolled += [loop, Label(start), *_shared(items[position : position + period]), end]
            position += period * rounds
        else:
            rolled.append(first)
            position += 1
    return rolled


def outline(routines: Routines, main: str) -> Routines:
    """Takes out the sequence that saves the most words, for as long as one saves any."""
    routines, outlined = dict(routines), Routines()
    while best := _best_repeat(routines):
        length, places = best
        name = f"{main}_shared{len(outlined) + 1}"
        owner, start = places[0]
        outlined[name] = [*_shared(routines[owner][start : start + length]), Statement("return")]
        for owner, start in reversed(places):
            items = routines[owner]
            first = items[start]
            assert isinstance(first, Statement)
            routines[owner] = [
                *items[:start],
                Statement("call", (name,), origin=first.origin),
                *items[start + length :],
            ]
    return routines | outlined


def _best_repeat(routines: Routines) -> tuple[int, list[tuple[str, int]]] | None:
    keys = {name: _keys(items, bases=False) for name, items in routines.items()}
    groups = [[(name, start) for name, each in keys.items() for start in range(len(each))]]
    best, most = None, 0
    for length in range(1, MAX_SEQUENCE + 1):
        longer: dict[tuple[int, Key], list[tuple[str, int]]] = defaultdict(list)
        for number, group in enumerate(groups):
            for name, start in group:
                if start + length <= len(keys[name]) and (key := keys[name][start + length - 1]):
                    longer[number, key].append((name, start))
        groups = [group for group in longer.values() if len(group) > 1]
        for group in groups:
            apart = group[:1]
            for name, start in group[1:]:
                if name != apart[-1][0] or start >= apart[-1][1] + length:
                    apart.append((name, start))
            if (saving := len(apart) * (length - 1) - length - 1) > most:
                best, most = (length, apart), saving
    return best
