"""The search for the table of small powers with which a long exponent takes the fewest products."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

_Table = frozenset[int]

_ENTRY_BITS = 8
_DEPTHS = (6, 16)  # the borrows tried at each position, in the rough search and in the fine one
_FINALISTS = 100
_TABLE_BEAM = 2
_SWEEPS = 2
_UNUSABLE = 1 << 13


class _Graph:
    """The ways to cut an odd exponent into windows, which may overlap.

    A node is an odd number that is left after some windows: the exponent's bits from some position up, less what those
    windows borrowed. Each position has `depth` nodes, with the smallest borrows. An edge takes off one more window.
    """

    def __init__(self, exponent: int, depth: int) -> None:
        self.exponent, self.depth = exponent, depth
        tops = [exponent >> position for position in range(exponent.bit_length())]
        positions, ranks = np.arange(len(tops))[:, None], np.arange(depth)
        borrows = np.array([1 - top % 2 for top in tops])[:, None] + 2 * ranks
        # The next window starts within an entry's length, or else at the first bit that is set after that.
        reach = _ENTRY_BITS + 2
        far = [reach + (_trailing_zeros(top >> reach) if top >> reach else 0) for top in tops]
        shifts = np.array([[*range(1, reach), shift] for shift in far])
        above = np.minimum(positions + shifts, len(tops))
        lows = np.array([top % (1 << reach) for top in tops])[:, None] % (1 << np.minimum(shifts, reach))
        carried = borrows.take(above, axis=0, mode="clip") << np.minimum(shifts, reach)[..., None]
        # Indexed [position, edge, node]; entry 0, which no table has, marks an edge that does not exist.
        entries = (lows[..., None] + carried).reshape(len(tops), -1, 1) - borrows[:, None]
        entries[(entries < 0) | (entries >= 1 << _ENTRY_BITS)] = 0
        targets = (above[..., None] * depth + ranks).reshape(len(tops), -1)
        self.edges = [
            (t[exists], e[exists]) for t, e, exists in zip(targets, entries, entries.any(axis=2), strict=True)
        ]

    def _left(self, position: int, rank: int) -> int:
        return ((self.exponent >> position) - 1 | 1) - 2 * rank

    def products(self, tables: Sequence[_Table]) -> NDArray[np.int16]:
        """By node and table: the windows that reach the node, plus the first one's position, less a constant."""
        prices = np.full((1 << _ENTRY_BITS, len(tables)), _UNUSABLE, dtype=np.int16)
        columns = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        prices[[entry for table in tables for entry in table], columns] = 1
        length = len(self.edges)
        costs = np.full((length + 1, self.depth, len(tables)), _UNUSABLE, dtype=np.int16)
        by_node = costs.reshape(-1, len(tables))
        for position, (targets, entries) in reversed(list(enumerate(self.edges))):
            options = prices.take(entries, axis=0)
            options += by_node.take(targets, axis=0)[:, None]
            np.minimum.reduce(options, axis=0, out=costs[position], initial=_UNUSABLE)
            for rank in range(self.depth) if length - position <= _ENTRY_BITS + 1 else ():
                if 0 < (left := self._left(position, rank)) < len(prices):
                    costs[position, rank, prices[left] == 1] = position - length + _ENTRY_BITS + 1
        return by_node

    def cheapest_path(self, table: _Table) -> tuple[int, list[tuple[int, int]]]:
        """The first entry, and the (squarings, entry) of each window after it."""
        costs = self.products([table])[:, 0]
        position, rank, steps = 0, 0, []
        while self._left(position, rank) not in table:
            targets, entries = self.edges[position]
            edges = zip(targets.tolist(), entries[:, rank].tolist(), strict=True)
            node, entry = min((edge for edge in edges if edge[1] in table), key=lambda edge: costs[edge[0]])
            steps.append((node // self.depth - position, entry))
            position, rank = divmod(node, self.depth)
        return self._left(position, rank), steps[::-1]


class _TableSearch:
    """Grow tables an entry at a time, from the best few of each size; then shrink and regrow them."""

    def __init__(self, graph: _Graph, size_limit: int) -> None:
        self.graph, self.size_limit = graph, size_limit
        self.costs = dict[_Table, int]()
        self.by_size = defaultdict[int, list[_Table]](list)

    def rate(self, tables: Iterable[_Table]) -> None:
        if new := [t for t in dict.fromkeys(tables) if t not in self.costs and len(t) <= self.size_limit]:
            for table, products in zip(new, self.graph.products(new)[0].tolist(), strict=True):
                self.costs[table] = products + len(table)
                self.by_size[len(table)].append(table)

    def best(self, count: int) -> list[_Table]:
        return heapq.nsmallest(count, self.costs, key=self.costs.__getitem__)

    def sweep(self) -> None:
        expanded = set[tuple[_Table, bool]]()

        def explore(size: int, grow: bool) -> None:
            ranked = sorted(self.by_size[size], key=self.costs.__getitem__)
            beam = list(islice((table for table in ranked if (table, grow) not in expanded), _TABLE_BEAM))
            expanded.update((table, grow) for table in beam)
            self.rate(other for table in beam for other in (_larger(table) if grow else _smaller(table)))

        self.rate([frozenset({1})])
        size = 1
        for _ in range(_SWEEPS):
            while size < min(self.size_limit, len(self.best(1)[0]) + 3):
                explore(size, grow=True)
                size += 1
            for _ in range(min(5, size - 1)):
                explore(size, grow=False)
                size -= 1


def best_table(exponent: int, size_limit: int) -> tuple[_Table, _Graph]:
    """Search widely where windows hardly overlap, which is quick to rate; then polish the best with deep overlaps."""
    rough, fine = (_TableSearch(_Graph(exponent, depth), size_limit) for depth in _DEPTHS)
    rough.sweep()
    fine.rate(rough.best(_FINALISTS))
    fine.rate(other for table in fine.best(2) for other in (*_larger(table), *_smaller(table)))
    return fine.best(1)[0], fine.graph


def _larger(table: _Table) -> Iterator[_Table]:
    """The table with one more odd entry, by way of an even stepping stone if it needs one."""
    sums = {a + b for a in table for b in table} - table
    stones = {stone + a: stone for stone in sorted(sums) if stone % 2 == 0 for a in table}
    for entry in sorted((sums | stones.keys()) - table):
        if entry % 2 and entry < 1 << _ENTRY_BITS:
            yield table | ({entry} if entry in sums else {entry, stones[entry]})


def _smaller(table: _Table) -> Iterator[_Table]:
    for entry in sorted(table - {1}):
        rest = table - {entry}
        if all(any(total - a in rest for a in rest) for total in rest if total > entry):
            yield rest


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1
