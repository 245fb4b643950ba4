"""Gives each word its place in M1, in M2 or at a base. M0 comes later, in registers.py.

Groups that a copy connects are merged into webs wherever their lifetimes allow, the innermost loops' first. Then each
web takes the first cells that are free whenever it needs them: in M1 if it can, else spilled to M2, from the top down.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pairc.isa import Operand, Space

from ...errors import OutOfData
from ...ir.structure import Function, Value
from .convention import Destination, NotEncodable
from .isolation import Isolated
from .lifetimes import READ, WRITE, Lifetimes, Occupancy, Piece

NAMED_IN_ERRORS = 8


@dataclass(eq=False)
class _Web:
    """Words whose places relative to one another are settled."""

    cells: list[Occupancy]
    base: Space | None
    host: bool
    offsets: dict[Value, int] = field(default_factory=dict)


@dataclass
class Allocation:
    places: dict[Value, Operand]
    # Every cell of M1 and M2 that the function, or anything that it calls, changes.
    clobbers: frozenset[Operand]


def allocate(isolated: Isolated, lifetimes: Lifetimes, destination: Destination) -> Allocation:
    webs: dict[Value, _Web] = {}
    for group in isolated.groups:
        offsets = {word: offset for offset, word in enumerate(group.words)}
        web = _Web([Occupancy() for _ in group.words], group.base, group.host, offsets)
        webs.update(dict.fromkeys(group.words, web))
    for word, twin in isolated.ties:
        webs[twin] = webs[word]
        webs[word].offsets[twin] = webs[word].offsets[word]
    for word, web in webs.items():
        for piece in lifetimes.pieces[word]:
            web.cells[web.offsets[word]].add(piece)
    # The deepest in loops come first, and of those the longest, since they cost the most if they stay.
    for _, copy in sorted(lifetimes.copies, key=lambda entry: (-entry[0], -len(entry[1].results))):
        for source, target in zip(copy.arguments, copy.results, strict=True):
            if source.constant is None:
                _merge(webs, source, target, destination.unit)
    return _place(list(dict.fromkeys(webs.values())), isolated.function, lifetimes, destination)


def _merge(webs: dict[Value, _Web], first: Value, second: Value, unit: int) -> None:
    """Put two words in one place, if then one web lies within the other and no cell is wanted twice at once."""
    inner, outer = sorted(
        (first, second), key=lambda word: (bool(webs[word].base), len(webs[word].cells), len(webs[word].offsets))
    )
    small, large = webs[inner], webs[outer]
    shift = large.offsets[outer] - small.offsets[inner]
    if small is large or small.base or (small.host and large.base) or shift % unit:
        return
    cells = large.cells[max(shift, 0) : shift + len(small.cells)]
    if len(cells) != len(small.cells) or shift < 0 or not all(map(Occupancy.admits, cells, small.cells)):
        return
    for cell, other in zip(cells, small.cells, strict=True):
        for piece in other:
            cell.add(piece)
    large.host |= small.host
    large.offsets.update((word, offset + shift) for word, offset in small.offsets.items())
    webs.update(dict.fromkeys(small.offsets, large))


def _candidates(web: _Web, destination: Destination) -> Iterator[tuple[Space, int]]:
    size, sizes = len(web.cells), destination.machine.sizes
    if not web.host:
        reach = min(sizes["m1"], destination.level.reach.get("m1", 0) * destination.unit)
        yield from (("m1", start) for start in range(0, reach - size + 1, destination.unit))
    if not destination.microcode:
        # Addresses below zero do not exist, but tell by how much the memory is too small.
        top = min(sizes["m2"], destination.level.reach.get("m2", 0))
        yield from (("m2", start) for start in range(top - size, -max(top, size) - 1, -1))


def _first_fit(
    web: _Web, memory: dict[tuple[Space, int], Occupancy], destination: Destination
) -> tuple[Space, int] | None:
    for space, start in _candidates(web, destination):
        if all(memory[space, start + offset].admits(cell) for offset, cell in enumerate(web.cells)):
            return space, start
    return None


def _place(webs: list[_Web], function: Function, lifetimes: Lifetimes, destination: Destination) -> Allocation:
    memory: dict[tuple[Space, int], Occupancy] = defaultdict(Occupancy)
    for time, interface in lifetimes.calls:
        during_call = Piece(time + READ, time + WRITE, None)
        for cell in interface.clobbers:
            memory[cell.space, cell.offset].add(during_call)
    places: dict[Value, Operand] = {}
    for web in sorted(webs, key=lambda web: (not web.host, -len(web.cells))):
        found = (web.base, 0) if web.base else _first_fit(web, memory, destination)
        if found is None:
            if destination.microcode:
                raise NotEncodable("its temporaries do not fit M1")
            raise out_of_memory(function, lifetimes, destination, None)
        space, start = found
        for offset, occupancy in enumerate(() if web.base else web.cells):
            for piece in occupancy:
                # A tag of the web's own: words of two webs may be equal, but a call may not find them overlapping.
                memory[space, start + offset].add(Piece(piece.start, piece.end, web))
        places.update((word, Operand(space, start + offset)) for word, offset in web.offsets.items())
    return Allocation(places, frozenset(Operand(*cell) for cell, occupancy in memory.items() if len(occupancy)))


def _most_live_at_once(lifetimes: Lifetimes) -> set[Value]:
    # A copy shares its source's place if it can, so only originals count.
    originals = {word: pieces[0] for word, pieces in lifetimes.pieces.items() if pieces[0].tag is word}
    changes = []
    for piece in originals.values():
        changes += [(piece.start, 1), (piece.end + 1, -1)]
    live = peak = moment = 0
    for time, change in sorted(changes):
        live += change
        if live >= peak:
            peak, moment = live, time
    return {word for word, piece in originals.items() if piece.start <= moment <= piece.end}


def out_of_memory(
    function: Function, lifetimes: Lifetimes, destination: Destination, excess: int | None, data: int = 0
) -> OutOfData:
    """The error for data that does not fit, naming the variables that are live when the most words are."""
    capacity = destination.machine.sizes
    amount = f"more than {capacity['m2']} words"
    if excess:
        amount = "1 word" if excess == 1 else f"{excess} words"
    message = f"the data memories are {amount} too small: M1 has {capacity['m1']} and M2 {capacity['m2']}"

    live = _most_live_at_once(lifetimes)
    hint = f"{len(live)} words are live at once"
    if data:
        hint += f", and constants take {data}"
    # A word counts for the first variable that took it.
    owners = {word: naming for naming in reversed(function.namings) for word in naming.words if word in live}
    sizes = Counter(f"`{naming.name}` in `{naming.function}`" for naming in owners.values())
    if sizes:
        hint += "; the largest are " + ", ".join(
            f"{name} ({size})" for name, size in sizes.most_common(NAMED_IN_ERRORS)
        )
    shortage = OutOfData(message, function.origin, hint)
    shortage.paging_may_help = excess is not None and excess <= data
    return shortage
