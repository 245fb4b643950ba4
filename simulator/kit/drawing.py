"""Random words, operands and values, and code whose addresses are still labels.

Every base has room for `BASE_WORDS` words, and only y may lie among the constants. Whatever binds others must bind such
bases again before it ends, so that a call is safe even without a `bind` of its own.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from pairc.isa import (
    BASES,
    REGISTER_NAMES,
    Argument,
    Code,
    Form,
    Instruction,
    Level,
    Machine,
    Operand,
    PaircError,
    Space,
)

BASE_WORDS = 16
# The first words of M1 hold 0, 1, 2…: nothing else writes them, so they can serve as indices and counts of rounds.
SMALL_NUMBERS = 6


class Unfit(PaircError):
    """The machine lacks a form, or the room, for what was to be written."""


@dataclass(eq=False)
class Label:
    """A number that is known only once the code is laid out."""

    address: int = 0


@dataclass(frozen=True)
class Word:
    form: Form
    arguments: tuple[Argument | Label, ...] = ()
    returns: bool = False


# A number is a word that is already encoded, and need not be legal.
Items = list[Word | Label | int]


@dataclass(frozen=True)
class Scope:
    """Where a word stands: its level and width, the loops around it, and the routines that it may call."""

    level: Level
    width: int = 1
    loops: int = 0
    routines: list[Label] = field(default_factory=list)

    @property
    def forms(self) -> list[Form]:
        """Those that exist at this width."""
        forms = []
        for form in self.level.forms.values():
            if not form.steps or (form.width or self.width) in form.steps:
                forms.append(form)
        return forms

    def form(self, operation: str, width: int | None = None) -> Form:
        """The first of that operation; among instructions, `width` chooses."""
        for form in self.level.forms.values():
            if form.operation == operation and width in (None, form.width):
                return form
        raise Unfit(f"cannot make a random program for this machine: it has no {self.level.name} `{operation}`")

    def word(self, operation: str, *arguments: Argument | Label) -> Word:
        return Word(self.form(operation), arguments)

    def most(self, operation: str) -> int:
        """The highest n that a word of this operation can hold."""
        return highest_n(self.form(operation))


class Dice(random.Random):
    """The draws for one program of one machine."""

    def __init__(self, machine: Machine, seed: int) -> None:
        super().__init__(seed)
        self.machine = machine

    def chance(self) -> bool:
        return self.random() < 0.3

    def number(self, limit: int) -> int:
        """A number below the limit, often at either end."""
        return self.choice((0, limit - 1)) if self.chance() else self.randrange(limit)

    def value(self) -> int:
        """A word: mostly a residue, but also unreduced, or at an edge where carries and reductions go wrong."""
        bits, modulus = self.machine.word_bits, self.choice(self.machine.moduli)
        edge = self.choice((0, modulus, 1 << self.randrange(bits))) + self.randint(-1, 1)
        [value] = self.choices((self.randrange(modulus), self.getrandbits(bits), edge), weights=(2, 1, 1))
        return value % (1 << bits)

    def word(self, scope: Scope, form: Form, n: int | None = None, span: int = 0) -> Word:
        """A word with random operands. If it takes addresses, each has room for `span` words."""
        arguments: list[Argument] = []
        for each in form.fields:
            if form.takes_addresses:
                words = span
            else:
                words = form.words(each.letter.replace("k", "b"), form.width or scope.width)
            high = form.high and each.letter == "b"
            if each.letter == "n":
                arguments.append(self.number(1 << each.bits) if n is None else n)
            elif each.letter == "k":
                last = self.machine.sizes["c"] - (form.width or scope.width)
                arguments.append(Operand("c", self.number(min(last + 1, 1 << each.bits))))
            elif not (form.takes_addresses or high) and self.chance():
                arguments.append(Operand("m0", self.randrange(len(REGISTER_NAMES))))
            else:
                arguments.append(self.operand(scope, max(words + high, 1), written=each.letter == "d"))
        return Word(form, tuple(arguments))

    def bind(self, scope: Scope) -> Word:
        places = [self.operand(scope, BASE_WORDS, written=base != "y") for base in BASES]
        return scope.word("bind", *places)

    def operand(self, scope: Scope, words: int, written: bool) -> Operand:
        """An address with room for so many words, which must be no more than `room` gives."""
        choices: list[tuple[Space, range]] = []
        for space, offsets in self._spaces(scope, written).items():
            last = (self.machine.sizes.get(space, BASE_WORDS) - words) // _scale(scope, space)
            if fitting := range(offsets.start, min(offsets.stop, last + 1)):
                choices.append((space, fitting))
        space, offsets = self.choice(choices)
        return Operand(space, offsets[self.number(len(offsets))])

    def room(self, scope: Scope) -> int:
        """The most words in a row that a word of this scope can write."""
        rooms = []
        for space, offsets in self._spaces(scope, written=True).items():
            if offsets:
                rooms.append(self.machine.sizes.get(space, BASE_WORDS) - offsets.start * _scale(scope, space))
        return max(rooms)

    def _spaces(self, scope: Scope, written: bool) -> dict[Space, range]:
        """The offsets that can be named in each memory and from each base."""
        spaces: dict[Space, range] = {}
        for space, reach in scope.level.reach.items():
            if space != "m0" and not (written and space in ("c", "y")):
                spaces[space] = range(SMALL_NUMBERS // scope.width if written and space == "m1" else 0, reach)
        return spaces


def _scale(scope: Scope, space: Space) -> int:
    """Offsets count elements of the scope's width, except among the constants."""
    return 1 if space == "c" else scope.width


def highest_n(form: Form) -> int:
    return max(((1 << each.bits) - 1 for each in form.fields if each.letter == "n"), default=0)


def length(items: Items) -> int:
    return sum(not isinstance(item, Label) for item in items)


def encoded(word: Word, level: Level) -> int:
    arguments = tuple(each.address if isinstance(each, Label) else each for each in word.arguments)
    return level.encode(Instruction(word.form, arguments, word.returns))


def linked(sections: Sequence[Items], level: Level) -> list[Code]:
    """Each section begins at address 0."""
    for items in sections:
        address = 0
        for item in items:
            if isinstance(item, Label):
                item.address = address
            else:
                address += 1
    codes = []
    for items in sections:
        words = []
        for item in items:
            if not isinstance(item, Label):
                words.append(encoded(item, level) if isinstance(item, Word) else item)
        codes.append(Code(tuple(words)))
    return codes
