"""A beam search for the values that a short addition program computes on its way.

It wears the matrix down from both ends. A column move takes a first step, and rewrites the rows with the new value
where that makes them lighter. A row move takes a last step, and leaves a lighter row to compute in its place.

Coefficients are held modulo S² + 1, where S stands for α. Division is then a product, and an inexact quotient lands far
from the small numbers, so that one table look-up both rejects it and weighs an exact one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .linear_steps import Gaussian, LinearStep, Ring

Array = NDArray[np.int64]


_TERM = 64  # the weight of a coefficient 1
_BIT = 12  # what each bit of a coefficient's size adds to its weight
_HEAVY = 1 << 20  # the weight of what is no small Gaussian integer
_LARGEST = 256  # the largest coefficient that the search weighs
_EFFORT = 1_600_000  # bounds the beam's width, times the matrix's weight, times the work on one state


def search_values(rows: Sequence[Sequence[Gaussian]], forms: Ring, inputs: list[int]) -> list[frozenset[int]]:
    """Some sets of values in `forms`, each enough to reach the rows from the inputs step by step."""
    largest = max(abs(part) for row in rows for entry in row for part in entry)
    limit = min(_LARGEST, max(16, 1 << largest.bit_length()))
    entries, columns, doublings = _split_large_entries(rows, forms, inputs, limit)
    return [values | doublings for values in _Search(forms, _scales(limit, forms.steps)).run(entries, columns)]


def _split_large_entries(
    rows: Sequence[Sequence[Gaussian]], forms: Ring, inputs: list[int], limit: int
) -> tuple[Array, list[int], frozenset[int]]:
    """Write entries in base `limit`, with a column for each digit; also give the doublings that make those columns."""
    digits, columns, doublings = [], [], set[int]()
    for form, column in zip(inputs, zip(*rows, strict=True), strict=True):
        rest = np.array(column, dtype=object)
        while abs(rest).max() > limit:
            high = (rest + limit // 2) // limit
            digits.append(rest - high * limit)
            columns.append(form)
            doublings.update((form << shift) % forms.modulus for shift in range(limit.bit_length()))
            rest, form = high, form * limit % forms.modulus
        digits.append(rest)
        columns.append(form)
    return np.stack(digits, axis=1).astype(np.int64), columns, frozenset(doublings)


class _Scales(Ring):
    """A ring just large enough for coefficients up to `limit`, with a guess at the steps that each will take."""

    def __init__(self, limit: int, steps: tuple[LinearStep, ...]) -> None:
        super().__init__(10 * (limit * 2 // 3 + 1), steps)  # a multiple of ten leaves 2, 3 and 5 invertible
        factors = [factor for _, factor, _ in self.binary]
        scalings = sorted({factor for _, factor, _ in self.unary} | {(1 + c) % self.modulus for c in factors} - {0})
        self.factors, self.scalings = np.array(factors), np.array(scalings)
        self.over_factors, self.over_scalings = (
            np.array([pow(c, -1, self.modulus) for c in numbers]) for numbers in (factors, scalings)
        )
        self.half = pow(2, -1, self.modulus)

        side = np.arange(-limit, limit + 1)
        re, im = (part.ravel() for part in np.meshgrid(side, side if self.gaussian else np.array([0])))
        codes = (re + im * self.alpha) % self.modulus
        size = np.rint(_BIT / 2 * np.log2(np.maximum(re * re + im * im, 1)))
        self.weights = np.full(self.modulus, _HEAVY, dtype=np.int32)
        self.weights[codes] = _TERM * self._digits(codes, (re + im) % 2 == 1)[codes] + size + 3 + 2 * (re + im < 0)
        self.weights[[0, 1]] = 0, _TERM

    def _digits(self, codes: Array, odd: NDArray[np.bool_]) -> NDArray[np.int32]:
        """The fewest units that write each number in base 1 + α, or in base 2."""
        units = [1, -1, self.alpha, -self.alpha] if self.gaussian else [1, -1]
        over_base = pow(1 + self.alpha if self.gaussian else 2, -1, self.modulus)
        odds, evens = codes[odd], codes[~odd]
        neighbours, quotients = (odds - np.array(units)[:, None]) % self.modulus, evens * over_base % self.modulus
        digits = np.full(self.modulus, 99, dtype=np.int32)
        digits[0] = 0
        for _ in range(len(codes).bit_length() + 2):
            digits[odds] = digits[neighbours].min(axis=0) + 1
            digits[evens] = digits[quotients]
        return digits

    def times(self, factors: Array, matrices: Array) -> Array:
        """[state, row, column] becomes [state, factor, row, column]."""
        return factors[:, None, None] * matrices[:, None] % self.modulus

    def lift(self, code: int) -> Gaussian:
        centred = code - self.modulus if 2 * code > self.modulus else code
        im = (centred + self.alpha // 2) // self.alpha
        return centred - im * self.alpha, im


_scales = cache(_Scales)


@dataclass(frozen=True)
class _State:
    matrix: Array  # the rows still to compute, in terms of `columns`
    columns: tuple[int, ...]
    values: frozenset[int]  # the results of the steps taken


# The steps that a kind of move takes, its scores by state and instance, and the function that applies an instance.
_Moves = tuple[int, NDArray[np.integer], Callable[..., _State]]


class _Search:
    """Each kind of move scores all its instances, on all states of the beam, as the change in the matrix's weight."""

    def __init__(self, forms: Ring, scales: _Scales) -> None:
        self.forms, self.scales, self.weights, self.modulus = forms, scales, scales.weights, scales.modulus

    def run(self, entries: Array, columns: list[int]) -> list[frozenset[int]]:
        """Some sets of values, each enough to compute the rows."""
        start = self._state((entries[..., 0] + entries[..., 1] * self.scales.alpha), tuple(columns), frozenset())
        height, length = start.matrix.shape
        weight = int(self.weights[start.matrix].sum())
        width = max(1, min(_EFFORT // (1 + weight * (40 + height * length)), weight // 48))
        levels = defaultdict[int, list[_State]](list, {0: [start]})
        seen = set[tuple[bytes, ...]]()
        level = 0
        while True:
            beam = list[_State]()
            for state in sorted(levels.pop(level, []), key=self._weight):
                key = tuple(sorted(map(bytes, state.matrix.T)))
                if key not in seen and len(beam) < width:
                    seen.add(key)
                    beam.append(state)
            if finished := [state.values for state in beam if not state.matrix.size]:
                return finished
            for steps, state in self._successors(beam, width + width // 2 + 1) if beam else ():
                levels[level + steps].append(state)
            level += 1

    def _weight(self, state: _State) -> int:
        return int(self.weights[state.matrix].sum()) - _TERM * len(state.matrix)

    def _form(self, row: Array, columns: Sequence[int]) -> int:
        return self.forms.dot([self.forms.embed(self.scales.lift(code)) for code in row.tolist()], columns)

    def _state(self, matrix: Array, columns: tuple[int, ...], values: frozenset[int]) -> _State:
        """Drop the rows that are done or repeated, and the columns that no row uses."""
        rows = [row for row in dict.fromkeys(map(tuple, (matrix % self.modulus).tolist())) if sum(row) > 1]
        used = [index for index, column in enumerate(zip(*rows, strict=True)) if any(column)]
        matrix = np.array(rows, dtype=np.int64).reshape(len(rows), len(columns))[:, used]
        return _State(matrix, tuple(columns[index] for index in used), values)

    def _successors(self, beam: list[_State], wanted: int) -> Iterator[tuple[int, _State]]:
        height, length = np.max([state.matrix.shape for state in beam], axis=0)
        matrices = np.zeros((len(beam), height, length), dtype=np.int64)
        for padded, state in zip(matrices, beam, strict=True):
            padded[: len(state.matrix), : len(state.columns)] = state.matrix
        weights = np.array([self._weight(state) for state in beam])
        kinds = [*self._column_moves(matrices), *self._row_moves(matrices)]
        for steps, share in ((1, wanted), (2, wanted // 4 + 1)):
            chosen = [(changes, apply) for taken, changes, apply in kinds if taken == steps]
            flat = np.concatenate([changes.reshape(len(beam), -1) for changes, _ in chosen], axis=1)
            scores = (flat + weights[:, None]).ravel()
            last = min(share, scores.size - 1)
            best = np.flatnonzero(scores <= min(np.partition(scores, last)[last], _HEAVY // 2))
            instances = _instances(tuple(changes.shape[1:] for changes, _ in chosen))
            for index in best[np.argsort(scores[best], kind="stable")[:share]].tolist():
                state, instance = divmod(index, flat.shape[1])
                kind, *arguments = instances[instance].tolist()
                changes, apply = chosen[kind]
                yield steps, apply(beam[state], state, *arguments[: changes.ndim - 1])

    def _column_moves(self, matrices: Array) -> Iterator[_Moves]:
        """Arrays are indexed [state, factor c, row, column i, column j]."""
        scales, weigh, modulus = self.scales, self.weights.take, self.modulus
        weights = weigh(matrices)[:, None]
        products, quotients = scales.times(scales.factors, matrices), scales.times(scales.over_factors, matrices)
        left, right = matrices[:, None, :, :, None], matrices[:, None, :, None, :]
        left_weight, right_weight = weights[..., None], weights[..., None, :]
        padding = matrices.sum(axis=1)[:, None] == 0
        no_pair = np.eye(matrices.shape[2], dtype=bool) | padding[..., None] | padding[..., None, :]

        def total(changes: NDArray[np.integer], barred: NDArray[np.bool_]) -> NDArray[np.integer]:
            gains = np.minimum(changes, 0).sum(axis=2, dtype=np.int32)
            return np.where((gains == 0) | barred, _HEAVY, gains)

        def extended(state: _State, new: dict[int, Array], changed: dict[int, Array]) -> _State:
            matrix = np.column_stack([state.matrix, *new.values()])
            for index, column in changed.items():
                matrix[:, index] = column
            return self._state(matrix, (*state.columns, *new), state.values.union(new))

        # v = xi + c·xj stands in for all of xi, or for all of xj.
        for_left = weigh(right - products[..., None]) - right_weight
        for_right = weigh(left - quotients[..., None, :]) - left_weight + (weigh(quotients) - weights)[..., None, :]

        def combine(state: _State, at: int, c: int, i: int, j: int) -> _State:
            rows = slice(len(state.matrix))
            first, second, a = for_left[at, c, rows, i, j], for_right[at, c, rows, i, j], state.matrix[:, i]
            share = np.where(np.minimum(first, second) < 0, np.where(first <= second, a, quotients[at, c, rows, j]), 0)
            form = self.forms.dot((1, self.forms.binary[c][1]), (state.columns[i], state.columns[j]))
            return extended(state, {form: share}, {i: a - share, j: state.matrix[:, j] - share * scales.factors[c]})

        yield 1, total(np.minimum(for_left, for_right), no_pair), combine

        # v = c·xi stands in for xi.
        scaled = scales.times(scales.over_scalings, matrices)
        for_scaled = weigh(scaled) - weights

        def scale(state: _State, at: int, c: int, i: int) -> _State:
            rows = slice(len(state.matrix))
            uses = for_scaled[at, c, rows, i] < 0
            form = self._form(scales.scalings[c : c + 1], state.columns[i : i + 1])
            return extended(state, {form: scaled[at, c, rows, i] * uses}, {i: state.matrix[:, i] * ~uses})

        yield 1, total(for_scaled, padding), scale

        # xi + c·xj and xi − c·xj stand in for both.
        halves = (matrices * scales.half % modulus)[:, None, :, :, None]
        half_quotients = (quotients[:, : scales.paired : 2] * scales.half % modulus)[..., None, :]
        sums, differences = halves + (half_quotients - modulus), halves - half_quotients
        for_both = weigh(sums) + weigh(differences) - left_weight - right_weight

        def butterfly(state: _State, at: int, c: int, i: int, j: int) -> _State:
            index = at, c, slice(len(state.matrix)), i, j
            uses, pair = for_both[index] < 0, (state.columns[i], state.columns[j])
            plus, minus = (self.forms.dot((1, factor), pair) for _, factor, _ in self.forms.binary[2 * c : 2 * c + 2])
            new = {plus: sums[index] * uses, minus: differences[index] * uses}
            return extended(state, new, {k: state.matrix[:, k] * ~uses for k in (i, j)})

        yield 2, total(for_both, no_pair), butterfly

    def _row_moves(self, matrices: Array) -> Iterator[_Moves]:
        """Arrays are indexed [state, factor c, row i, partner j, column]. A partner is a row or a column's value."""
        scales, weigh, modulus = self.scales, self.weights.take, self.modulus
        _, height, length = matrices.shape
        units = np.eye(length, dtype=np.int64) * (matrices.sum(axis=1) > 0)[:, None]
        partners = np.concatenate([matrices, units], axis=1)
        real, weights = partners.sum(axis=2) > 0, weigh(matrices).sum(axis=2)
        barred = ~(real[:, :height, None] & real[:, None]) | np.eye(height, height + length, dtype=bool)
        # An extra column holds a linear hash. With the weight, it shows when what is left is another of the rows.
        hashes = partners @ np.array([pow(40503, column + 2, modulus) for column in range(length)]) % modulus
        partners = np.concatenate([partners, hashes[..., None]], axis=2)
        keys = hashes[:, :height] + modulus * weights
        others = np.where(np.eye(height, dtype=bool) | ~real[:, None, :height], -1, keys[:, None])

        def weight(rows: Array) -> NDArray[np.integer]:
            totals = np.einsum("...k->...", weigh(rows[..., :-1]))
            found = rows[..., -1] % modulus + modulus * totals.astype(np.int64)
            for other in range(height):
                totals[found == others[:, None, :, None, other]] = _TERM
            return np.where(totals == 0, _HEAVY, totals)

        def replaced(state: _State, rows: dict[int, Array]) -> _State:
            matrix = state.matrix.copy()
            for index, row in rows.items():
                matrix[index] = row[: len(state.columns)] % modulus
            values = state.values.union(self._form(matrix[index], state.columns) for index in rows)
            return self._state(matrix, state.columns, values)

        def peel(rests: Array, barred: NDArray[np.bool_]) -> _Moves:
            changes = np.where(barred[:, None], _HEAVY, weight(rests) - weights[:, None, :, None])
            return 1, changes, lambda state, at, c, i, j: replaced(state, {i: rests[at, c, i, j]})

        rows, quotients = partners[:, :height], scales.times(scales.over_factors, partners)
        yield peel(rows[:, None, :, None] - scales.times(scales.factors, partners)[:, :, None], barred)  # rest + c·yj
        yield peel(quotients[:, :, :height, None] - quotients[:, :, None], barred)  # yj + c·rest
        yield peel(scales.times(scales.over_scalings, rows)[:, :, :, None], ~real[:, :height, None])  # c·rest

        # yi = u + c·v and yj = u − c·v.
        halves = (rows * scales.half % modulus)[:, None]
        half_quotients = quotients[:, : scales.paired : 2, :height] * scales.half % modulus
        us = halves[:, :, :, None] + (halves[:, :, None] - modulus)
        vs = half_quotients[:, :, :, None] - half_quotients[:, :, None]
        changes = weight(us) + weight(vs) - (weights[:, :, None] + weights[:, None])[:, None]

        def butterfly(state: _State, at: int, c: int, i: int, j: int) -> _State:
            return replaced(state, {i: us[at, 0, i, j], j: vs[at, c, i, j]})

        yield 2, np.where(barred[:, None, :, :height], _HEAVY, changes), butterfly


@cache
def _instances(shapes: tuple[tuple[int, ...], ...]) -> Array:
    """For arrays of these shapes, flattened and joined: which array each element came from, and where in it."""
    padded = [(1, *shape, 1)[:4] for shape in shapes]
    places = [np.indices(shape).reshape(4, -1).T for shape in padded]
    for kind, place in enumerate(places):
        place[:, 0] = kind
    return np.concatenate(places)
