"""A routine's frame: which value lies in which slot, and the steps that move values there."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby

from ...ir.structure import Value, Words
from ..common.parallel_copy import Move, sequence_moves
from . import words
from .fields import Field
from .routines import Item, Step

MAX_IMMEDIATE = 255


class Frame:
    """A slot holds one word. `size` counts the slots that were ever used, those of callees too."""

    def __init__(self, limbs: int) -> None:
        self.limbs = limbs
        self.items: list[Item] = []
        self.size = 0
        self.slots: dict[Value, int] = {}
        self._taken: set[int] = set()

    @property
    def top(self) -> int:
        return max(self._taken, default=-1) + 1

    def reserve(self, length: int, *preferred: int | None) -> int:
        """The first of that many slots in a row: at a preferred place if one is free, or else the lowest."""
        for start in preferred:
            if start is not None and self._taken.isdisjoint(range(start, start + length)):
                break
        else:
            start = 0
            for slot in sorted(self._taken):
                if slot >= start + length:
                    break
                start = slot + 1
        self._taken.update(range(start, start + length))
        self.size = max(self.size, start + length)
        return start

    def free(self, start: int, length: int) -> None:
        self._taken.difference_update(range(start, start + length))

    def bind(self, values: Words, start: int) -> None:
        self.slots.update(zip(values, count(start)))
        self._taken.update(range(start, start + len(values)))
        self.size = max(self.size, start + len(values))

    def release(self, values: Iterable[Value]) -> None:
        """Their slots may be used again, and still hold them until then."""
        self._taken.difference_update(self.slots[value] for value in values)

    def start_of(self, values: Words) -> int | None:
        """Where the values lie, if they do so in a row."""
        start = self.slots.get(values[0]) if values else 0
        in_a_row = start is not None and all(self.slots.get(each) == slot for slot, each in enumerate(values, start))
        return start if in_a_row else None

    def gather(self, values: Words, start: int) -> None:
        """Copy the values to the slots from `start` on, which may hold some of them."""
        placed = list(enumerate(values, start))
        self.copy({slot: self.slots[value] for slot, value in placed if value.constant is None})
        for kind, group in groupby(placed, key=lambda each: _kind_of_constant(each[1])):
            slots, constants = zip(*group, strict=True)
            if kind == "zero":
                self.items.append(Step(words.clear(self.limbs), slots[0], b=len(slots)))
            elif kind == "small":
                setting = words.set_number(self.limbs)
                self.items += [
                    Step(setting, slot, b=each.constant) for slot, each in zip(slots, constants, strict=True)
                ]
            elif kind == "large":
                self.items.append(Step(words.load(self.limbs, self._stored(constants)), slots[0]))

    def copy(self, sources: dict[int, int]) -> None:
        """Each slot takes what its source holds now."""
        spare = max([self.top - 1, *sources, *sources.values()]) + 1

        def set_aside(cycles: list[Move[int]]) -> list[Move[int]]:
            """A whole run of slots takes one step, and opens all the cycles through it."""
            targets = {move.target for move in cycles}
            saves: list[Move[int]] = []
            while (slot := cycles[0].target + len(saves)) in targets:
                saves.append(Move(spare + len(saves), slot))
            self.size = max(self.size, spare + len(saves))
            return saves

        moves = [Move(slot, source) for slot, source in sorted(sources.items()) if slot != source]
        for move in sequence_moves(moves, set_aside):
            self._move(move.target, move.source)

    def _move(self, slot: int, source: int) -> None:
        kernel, last = words.move(self.limbs), self.items[-1] if self.items else None
        if (
            isinstance(last, Step)
            and last.target is kernel
            and (last.result + last.b, last.a + last.b) == (slot, source)
        ):
            self.items[-1] = Step(kernel, last.result, last.a, last.b + 1)
        else:
            self.items.append(Step(kernel, slot, source, 1))

    def _stored(self, constants: Sequence[Value]) -> list[int]:
        numbers = [(each.constant or 0, each.domain) for each in constants]
        return [n if domain.plain else Field.of(domain, self.limbs).stored(n) for n, domain in numbers]


def _kind_of_constant(value: Value) -> str | None:
    if not value.constant:
        return None if value.constant is None else "zero"
    return "small" if value.domain.plain and value.constant <= MAX_IMMEDIATE else "large"
