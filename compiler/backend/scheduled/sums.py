"""Covers a signed sum of any length with the sums that a stage's adders have."""

from collections.abc import Callable
from typing import NamedTuple

from pairc.isa import Origin

from ...ir.structure import Domain, Value, Words
from .datapath import Datapath, Options


class Term(NamedTuple):
    """A word, or with the sign −1 its negative."""

    sign: int
    word: Value


def negated(terms: list[Term]) -> list[Term]:
    return [Term(-sign, word) for sign, word in terms]


class Sums:
    """`start` makes a task and gives its result. `constant` gives the word of a register that holds a number."""

    def __init__(
        self,
        datapath: Datapath,
        field: Domain,
        start: Callable[[Options, Words, Origin], Value],
        constant: Callable[[int], Value],
    ) -> None:
        self._datapath = datapath
        self._options = datapath.fields[field.modulus]
        self._where = "" if field.modulus == datapath.machine.moduli[0] else f" in {field.name}"
        self._is_binary = field.characteristic == 2
        self._start = start
        self._constant = constant

    def term(self, terms: list[Term], origin: Origin) -> Term:
        """The sum, or its negative if the adders make that more readily."""
        if not terms:
            return Term(1, self.zero(origin))
        while len(terms) > 1:
            terms = self._shortened(terms, origin)
        return Term(1, terms[0].word) if self._is_binary else terms[0]

    @property
    def widest(self) -> int:
        return self._options.widest_sum

    def exactly(self, signs: str, words: Words, origin: Origin) -> Value:
        """A sum that may not be rearranged, since a plain word may be above the modulus."""
        if signs not in self._options.sums:
            raise self._datapath.lacks(f'a sum with the signs "{signs}"', origin)
        return self._start(self._options.sums[signs], words, origin)

    def zero(self, origin: Origin) -> Value:
        """It is made afresh for each use if an adder can, since a constant holds a register from the start."""
        if "" in self._options.sums:
            return self._start(self._options.sums[""], (), origin)
        return self._constant(0)

    def _shortened(self, terms: list[Term], origin: Origin) -> list[Term]:
        """The terms, with as many of the first as can be in one task."""
        for count in range(min(len(terms), self._options.widest_sum), 1, -1):
            if total := self._in_one_task(terms[:count], origin):
                return [total, *terms[count:]]
        # No adder takes the first two with their signs. One may if the second's is turned.
        first, second = terms[:2]
        turned = Term(-second.sign, second.word)
        if not (self._covering([first, turned]) or self._covering(negated([first, turned]))):
            raise self._datapath.lacks(f'a sum with the signs "{self._spelt([first, second])}"{self._where}', origin)
        return [first, Term(turned.sign, self.negative(second.word, origin)), *terms[2:]]

    def _in_one_task(self, terms: list[Term], origin: Origin) -> Term | None:
        """The adder's sum that needs the fewest zeros as further operands; the negative, if that needs fewer."""
        signs = self._covering(terms)
        if signs is None or len(signs) > len(terms):
            inverted = self._covering(negated(terms))
            if inverted and (signs is None or len(inverted) < len(signs)):
                return Term(-1, self._start_sum(inverted, negated(terms), origin))
        return Term(1, self._start_sum(signs, terms, origin)) if signs else None

    def negative(self, word: Value, origin: Origin) -> Value:
        terms = [Term(-1, word)]
        signs = self._covering(terms)
        if signs is None:
            raise self._datapath.lacks(f'a sum with the signs "-"{self._where}', origin)
        return self._start_sum(signs, terms, origin)

    def _covering(self, terms: list[Term]) -> str | None:
        return self._options.covering_sum(self._spelt(terms))

    def _start_sum(self, signs: str, terms: list[Term], origin: Origin) -> Value:
        waiting: dict[str, list[Value]] = {"+": [], "-": []}
        for sign, term in zip(self._spelt(terms), terms, strict=True):
            waiting[sign].append(term.word)
        operands = [waiting[sign].pop(0) if waiting[sign] else self.zero(origin) for sign in signs]
        return self._start(self._options.sums[signs], tuple(operands), origin)

    def _spelt(self, terms: list[Term]) -> str:
        return "".join(["+" if sign > 0 or self._is_binary else "-" for sign, _ in terms])
