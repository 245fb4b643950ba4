"""A tape as a graph of values: what each is computed from, and which two each term of a sample compares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..engines.native.replay import BUS_A, BUS_B, FLAG, MEMORY_BUS, Kind, Term
from .recording import FIELDS, Recording

COPIES = (Kind.HOST, Kind.TRANSFER, Kind.FLAG, Kind.MOVE, Kind.BRANCH)
READ_FLAG = (Kind.SELECT, Kind.ALSO_ZERO, Kind.ALSO_EQUAL)
_BITS = (Kind.IS_ZERO, Kind.ALSO_ZERO, Kind.EQUAL, Kind.ALSO_EQUAL, Kind.LESS)
SUMS = (Kind.ADD, Kind.SUBTRACT)
PRODUCTS = (Kind.MULTIPLY, Kind.PLAIN_MULTIPLY)
_IN_FIELD = (*SUMS, *PRODUCTS, Kind.MAP)
# The number of the constant 0.
NOTHING = 0


class Derivation(NamedTuple):
    """An operation with an operand that is not constant. `modulus` is that of the field's operations, else 0."""

    kind: int
    result: int
    a: int
    b: int
    flag: int
    modulus: int


class Dataflow:
    """Values are numbered, and a copy has the number of its original.

    A value is *constant* if no secret, share or random input flows into it, and so is the same in every run of the
    campaign. `largest` has that word, and for any other value a bound that holds in every run.

    `terms` has two values for each point and `Term`, whose Hamming distance that term is. So a weight is the distance
    from `NOTHING`, and a bus that is not driven has `NOTHING` twice.
    """

    def __init__(self, recording: Recording, words: Callable[[int], int]) -> None:
        self.operations = np.frombuffer(recording.tape.operations, np.uint32).reshape(-1, FIELDS)
        self.terms = np.zeros((len(self.operations), len(Term), 2), np.uint32)
        self.derivations: list[Derivation] = []
        self.largest = [0]
        self.is_constant = [True]
        self._tape = tape = recording.tape
        self.has_polynomials = bool(tape.polynomials)
        self._constants = {0: NOTHING}
        self._held = {cell: self._constant(word) for cell, word in tape.preset.items()}
        for cell, limit in recording.sensitive.items():
            self._held[cell] = self._variable(limit - 1)
        self._follow(words)

    def results(self, points: list[int]) -> set[int]:
        return set(self.terms[points, Term.WEIGHT, 1].tolist())

    def _follow(self, words: Callable[[int], int]) -> None:
        held, buses = self._held, {kind: kind.buses for kind in Kind}
        for point, (kind, target, a, b, n, m) in enumerate(zip(*self.operations.T.tolist(), strict=True)):
            left, right = held.get(a, NOTHING), held.get(b, NOTHING)
            flag = held.get(FLAG, NOTHING) if kind in READ_FLAG else NOTHING
            if self.is_constant[left] and self.is_constant[right] and self.is_constant[flag]:
                result = self._constant(words(point))
            elif kind in COPIES:
                result = left
            elif kind == Kind.SELECT and self.is_constant[flag]:
                result = left if self.largest[flag] & 1 else right
            else:
                modulus = self._tape.moduli[n] if kind in _IN_FIELD else 0
                result = self._variable(self._bound(kind, self.largest[left], self.largest[right], n, m, modulus))
                self.derivations.append(Derivation(kind, result, left, right, flag, modulus))
            # In the order of `Term`.
            driven = [(target, result)]
            if kind == Kind.TRANSFER:
                driven.append((MEMORY_BUS, result))
            else:
                driven += [(BUS_A, left), (BUS_B, right)][: buses[kind]]
            pairs = [NOTHING, result]
            for cell, new in driven:
                pairs += (held.get(cell, NOTHING), new)
                held[cell] = new
            self.terms[point].flat[: len(pairs)] = pairs

    def _bound(self, kind: int, a: int, b: int, n: int, m: int, modulus: int) -> int:
        """The largest result, from the largest operands. The units subtract or add the modulus once at most."""
        if self.has_polynomials:
            return modulus - 1
        whole = (1 << self._tape.word_bits) - 1
        if kind in PRODUCTS:
            return modulus - 1 if min(a, b) < modulus else whole
        if kind == Kind.ADD:
            return min(a + b, modulus - 1) if a + b < 2 * modulus else whole
        if kind == Kind.SUBTRACT:
            return max(a, modulus - 1) if b <= modulus else whole
        if kind == Kind.SELECT:
            return max(a, b)
        if kind == Kind.FIELD:
            return min(a >> n, (1 << m) - 1)
        if kind == Kind.DIGIT:
            return min(a, (1 << m) - 1)
        if kind == Kind.SHIFT_LEFT:
            return min(a << n, whole)
        return 1 if kind in _BITS else whole

    def _constant(self, word: int) -> int:
        if word not in self._constants:
            self._constants[word] = len(self.largest)
            self.largest.append(word)
            self.is_constant.append(True)
        return self._constants[word]

    def _variable(self, largest: int) -> int:
        self.largest.append(largest)
        self.is_constant.append(False)
        return len(self.largest) - 1
