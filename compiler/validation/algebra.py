"""Words that may be unknown, and the operations that both sides of a validation apply to them."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from pairc.isa import Port, Signature, WordType, word_kinds

HASH_BYTES = 28
# A prime that is no machine's modulus, so that the results of one call are unrelated in any of its fields.
_MIXING_MODULUS = 2**224 - 2**96 + 1
MAX_STEPS = 400_000


class Word(NamedTuple):
    """`sample`, its value in one imagined run, steers loops and indices. `term` identifies it, if it is unknown."""

    sample: int
    term: int | None = None
    is_truth: bool = False

    @property
    def identity(self) -> int:
        return self.sample if self.term is None else self.term


class Inconclusive(Exception):
    """The imagined run is too long, or leaves what the IR defines."""


class Mismatch(Exception):
    pass


def digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=HASH_BYTES).digest())


def unknown(*name: object) -> Word:
    number = digest(*name)
    return Word(number, number)


@cache
def _radix_inverse(bits: int, modulus: int) -> int:
    return pow(2, -bits, modulus)


def ring(operator: str, a: Word, b: Word, modulus: int, bits: int) -> Word:
    """A sum, a difference or a Montgomery product."""

    def apply(x: int, y: int) -> int:
        return (
            x * y * _radix_inverse(bits, modulus) if operator == "*" else x + y if operator == "+" else x - y
        ) % modulus

    known = a.term is None and b.term is None
    return Word(apply(a.sample, b.sample), None if known else apply(a.identity, b.identity))


def _opaque(name: object, function: Callable[..., int], *operands: Word, is_truth: bool = False) -> Word:
    sample = int(function(*(operand.sample for operand in operands)))
    if all(operand.term is None for operand in operands):
        return Word(sample)
    return Word(sample, digest(name, [operand.identity for operand in operands]), is_truth)


def bits_of(word: Word, start: int, count: int) -> Word:
    """Shifts right, masks and bit tests are all this."""
    if word.is_truth and start == 0 and count:
        return word
    return _opaque((start, count), lambda x: x >> start & (1 << count) - 1, word, is_truth=count == 1)


def shifted_left(word: Word, amount: int, bits: int) -> Word:
    return _opaque(("shl", amount), lambda x: x << amount & (1 << bits) - 1, word)


def equal(a: Sequence[Word], b: Sequence[Word]) -> Word:
    a, b = sorted((a, b), key=lambda words: [word.identity for word in words])
    return _opaque("equal", lambda *all_: all_[: len(a)] == all_[len(a) :], *a, *b, is_truth=True)


def less(a: Word, b: Word) -> Word:
    return _opaque("less", lambda x, y: x < y, a, b, is_truth=True)


def select(condition: Word, a: Word, b: Word) -> Word:
    if condition.term is None:
        return a if condition.sample else b
    return _opaque("select", lambda c, x, y: x if c else y, condition, a, b)


def formula(name: str, arguments: Sequence[Word], results: int) -> list[Word]:
    """The results of a routine whose words have been checked apart."""
    call = digest(name, [argument.identity for argument in arguments])
    numbers = [call * multiplier % _MIXING_MODULUS for multiplier in _multipliers(results)]
    return [Word(number, number) for number in numbers]


@cache
def _multipliers(count: int) -> list[int]:
    return [digest(position) for position in range(count)]


@dataclass
class Scenario:
    """One imagined run, as the host sees it. `branches` forces every `if` on unknown data, or leaves it to chance."""

    signature: Signature
    stream_length: int
    branches: bool | None
    # The outputs, by port, in the order in which they leave.
    events: list[tuple[str, tuple[int, ...]]] = field(default_factory=list)
    has_branched: bool = False
    steps: int = 0
    limit: int = MAX_STEPS
    _received: dict[int, int] = field(default_factory=dict)

    def step(self) -> None:
        self.steps += 1
        if self.steps > self.limit:
            raise Inconclusive(f"it runs for more than {self.limit:,} steps")

    def input(self, port: Port, element: int = 0) -> list[Word]:
        """A public Word or Bool may be a count or an index, so its sample is small."""
        words = []
        for position, kind in enumerate([*word_kinds(port.type)] * port.shares):
            word = unknown(port.name, element, position)
            small = kind.name == "Bool" or (isinstance(kind, WordType) and not port.secret)
            words.append(
                Word(word.sample % 2 + (kind.name != "Bool" and bool(self.branches)), word.term) if small else word
            )
        return words

    def receive(self, number: int) -> list[Word] | None:
        port, element = self.signature.inputs[number], self._received.get(number, 0)
        self._received[number] = element + 1
        return self.input(port, element) if element < (port.length or self.stream_length) else None

    def output(self, port: Port, words: Sequence[Word]) -> None:
        self.events.append((port.name, tuple(word.identity for word in words)))

    def decide(self, condition: Word) -> bool:
        if condition.term is None:
            return bool(condition.sample)
        self.has_branched = True
        return bool(condition.term & 1) if self.branches is None else self.branches
