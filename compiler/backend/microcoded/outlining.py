"""Shortens code by its repeats: those in a row become a loop, and those apart become a routine."""

from collections import defaultdict
from dataclasses import replace

from msgspec import structs

from pairc.assembler import Item, Label, Statement
from pairc.isa import BASES, Operand, Origin

from ...ir.interpreter import MAX_ROUNDS
from .code import JUMPS
from .overlays import Routines

MAX_PERIOD = 16
MAX_SEQUENCE = 24
# A `loop` and a `next`.
_LOOP_WORDS = 2
# A call would nest too deep, and `count` would see the wrong loop.
_IMMOVABLE = JUMPS | {"loop", "count", "call"}

Key = tuple[object, ...]


def _keys(items: list[Item], bases: bool) -> list[Key | None]:
    """What must be equal for words to be repeats, or None for one that must stay."""

    def key(item: Item) -> Key | None:
        if isinstance(item, Label) or item.mnemonic in _IMMOVABLE or item.stop:
            return None
        relative = any(isinstance(each, Operand) and each.space in BASES for each in item.arguments)
        return None if relative and not bases else (item.mnemonic, item.arguments, item.declassifies)

    return list(map(key, items))


def _shared(copies: list[list[Item]], calls: list[Statement]) -> list[Item]:
    """Words that serve several places name no variable, and keep only the frames below the calls that all share."""
    shared: list[Item] = []
    for words in zip(*map(_statements, copies), strict=True):
        inner = [word.origin[len(call.origin) :][::-1] for word, call in zip(words, calls, strict=True)]
        shared.append(replace(words[0], bindings=(), origin=_common_start(inner)[::-1]))
    return shared


def _common_start(origins: list[Origin]) -> Origin:
    common = []
    for frames in zip(*origins, strict=False):
        if len(set(frames)) > 1:
            break
        common.append(frames[0])
    return tuple(common)


def _standing_for(items: list[Item], mnemonic: str, label: str) -> Statement:
    """The word that stands for these. Of what they bound, only the last one's result is sure to be there still."""
    *others, last = words = _statements(items)
    lost = [*(each for word in others for each in word.bindings), *(each for each in last.bindings if each.before)]
    bindings = (
        *(structs.replace(each, words=(None,) * len(each.words), before=False) for each in lost),
        *(each for each in last.bindings if not each.before),
    )
    origin = _common_start([word.origin for word in words]) or words[0].origin[:1]
    return Statement(mnemonic, (label,), origin=origin, bindings=bindings)


def _statements(items: list[Item]) -> list[Statement]:
    return [item for item in items if isinstance(item, Statement)]


def _best_loop(keys: list[Key | None], start: int) -> tuple[int, int] | None:
    """The period and the rounds of the loop from here that saves the most words, if one saves any."""
    best, most_saved = None, 0
    for period in range(1, MAX_PERIOD + 1):
        body = keys[start : start + period]
        if len(body) < period or body[-1] is None:
            break
        rounds = 1
        while rounds < MAX_ROUNDS and keys[start + rounds * period : start + (rounds + 1) * period] == body:
            rounds += 1
        saved = (rounds - 1) * period - _LOOP_WORDS
        if saved > most_saved:
            best, most_saved = (period, rounds), saved
    return best


def roll(items: list[Item], prefix: str) -> list[Item]:
    keys = _keys(items, bases=True)
    rolled: list[Item] = []
    position = 0
    while position < len(items):
        first = items[position]
        if isinstance(first, Statement) and (loop := _best_loop(keys, position)):
            period, rounds = loop
            start = f"{prefix}_rolled{position}"
            end = _standing_for(items[position : position + period * rounds], "next", start)
            once = [replace(word, bindings=()) for word in _statements(items[position : position + period])]
            rolled += [Statement("loop", (rounds,), origin=first.origin), Label(start), *once, end]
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
        copies = [routines[owner][start : start + length] for owner, start in places]
        calls = [_standing_for(copy, "call", name) for copy in copies]
        outlined[name] = [*_shared(copies, calls), Statement("return")]
        for (owner, start), call in zip(reversed(places), reversed(calls), strict=True):
            routines[owner] = [*routines[owner][:start], call, *routines[owner][start + length :]]
    return routines | outlined


def _best_repeat(routines: Routines) -> tuple[int, list[tuple[str, int]]] | None:
    """The length of the sequence that saves the most words, and its places. Groups of like places grow word by word."""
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
            # Each place keeps a call, and the routine takes the sequence and a return.
            if (saving := len(apart) * (length - 1) - length - 1) > most:
                best, most = (length, apart), saving
    return best
