"""Addition chains for fixed exponents: short ones to unroll, and window plans for long ones.

Both keep a table of small powers, and take the exponent apart from its low end by subtracting entries and halving.
"""

from dataclasses import dataclass
from functools import cache, partial

from pairc.isa.memo import remembered

# A chain by its exponents: each with the two that it is the sum of. The second is negative in a difference.
_Sums = dict[int, tuple[int, int]]
_Table = frozenset[int]
_Steps = tuple[tuple[int, int, bool], ...]

_CHAIN_BEAM = 16
_SHORT_BITS = 16  # a small table serves an exponent of up to so many bits
_SMALL_TABLE_STEPS = 4  # an unrolled chain tries every table of up to so many steps
_SPARE_ENTRIES = 8  # room in a plan's table for stepping stones


@dataclass(frozen=True)
class Windows:
    """Start from entry `first`; for each step, square so many times and multiply by an entry; square `tail` times.

    Entry 0 of the table is the base, and each pair of `table` appends the product of two entries.
    """

    table: tuple[tuple[int, int], ...]
    first: int
    steps: tuple[tuple[int, int], ...]
    tail: int


@cache
def shortest_chain(exponent: int, square_cost: float = 1.0, signed: bool = False) -> _Steps:
    """The cheapest chain found, where a product costs 1. Value 0 is the base, and the last value is the power.

    A step (i, j, subtract) appends value i times value j, or over it. Only a `signed` chain divides.
    """
    search = partial(_shortest_chain, exponent, square_cost, signed)
    if exponent.bit_length() <= _SHORT_BITS:
        return search()
    return remembered("chain", [hex(exponent), square_cost, signed], search)


def _shortest_chain(exponent: int, square_cost: float, signed: bool) -> _Steps:
    odd, zeros = _odd_part(exponent)
    tables = _small_tables(_SMALL_TABLE_STEPS)
    if odd.bit_length() > _SHORT_BITS:
        from .window_tables import best_table

        tables = [*tables, best_table(odd, 16)[0]]
    chains = (_chain(odd, table, square_cost, signed) for table in tables if max(table) <= odd)

    def cost(sums: _Sums) -> tuple[float, int]:
        products = sum(a != b for a, b in sums.values())
        return products + square_cost * (len(sums) - products), products

    best = min(chains, key=cost)
    numbers = {value: number for number, value in enumerate([1, *best])}
    steps = [(numbers[a], numbers[abs(b)], b < 0) for a, b in best.values()]
    return (*steps, *((number, number, False) for number in range(len(steps), len(steps) + zeros)))


@cache
def windows(exponent: int, table_limit: int = 16) -> Windows:
    """The plan with the fewest products found, with a table of at most `table_limit` + 8 entries."""
    return remembered("windows", [hex(exponent), table_limit], partial(_windows, exponent, table_limit))


def _windows(exponent: int, table_limit: int) -> Windows:
    from .window_tables import best_table

    odd, tail = _odd_part(exponent)
    table, graph = best_table(odd, table_limit + _SPARE_ENTRIES)
    numbers = {value: number for number, value in enumerate(sorted(table))}
    first, steps = graph.cheapest_path(table)
    return Windows(
        tuple((numbers[a], numbers[b]) for a, b in _table_sums(table).values()),
        numbers[first],
        tuple((squarings, numbers[entry]) for squarings, entry in steps),
        tail,
    )


def _odd_part(number: int) -> tuple[int, int]:
    if number < 1:
        raise ValueError(f"an addition chain needs a positive exponent, not {number}")
    zeros = (number & -number).bit_length() - 1
    return number >> zeros, zeros


def _table_sums(table: _Table) -> _Sums:
    """How to make each entry, by a squaring if possible."""
    entries = sorted(table)
    return {total: (total - b, b) for total in entries for b in entries if 2 * b <= total and total - b in table}


@cache
def _small_tables(steps: int) -> list[_Table]:
    level, tables = [frozenset({1})], [frozenset({1})]
    for _ in range(steps):
        level = [table | {max(table) + entry} for table in level for entry in sorted(table)]
        tables += [table for table in level if max(table) % 2]
    return tables


def _chain(exponent: int, table: _Table, square_cost: float, signed: bool) -> _Sums:
    """A beam search from the odd exponent down to the table. Each level adds one product and its squarings."""
    signs = (1, -1) if signed else (1,)
    terms = [sign * entry for entry in sorted(table) if entry % 2 for sign in signs]
    # A path holds (smaller, shift, term), for smaller·2^shift + term, in the order of computation.
    beam: dict[int, tuple[float, tuple[tuple[int, int, int], ...]]] = {exponent: (0, ())}
    finished = []
    while beam:
        level: dict[int, tuple[float, tuple[tuple[int, int, int], ...]]] = {}
        for number, (cost, path) in beam.items():
            if number in table:
                finished.append((cost, path))
                continue
            moves = [(*_odd_part(number - term), term) for term in terms if abs(term) < number]
            for shift in range(1, number.bit_length() + 1):
                for sign in signs:  # the factors 2^shift ± 1
                    smaller, rest = divmod(number, (1 << shift) + sign)
                    if not rest and smaller < number:
                        moves.append((smaller, shift, sign * smaller))
            for move in moves:
                smaller, shift, _ = move
                while shift and smaller << move[1] - shift + 1 in table:  # the table may hold the first doublings
                    shift -= 1
                total = cost + 1 + shift * square_cost
                if smaller not in level or total < level[smaller][0]:
                    level[smaller] = total, (move, *path)
        ranked = sorted(level.items(), key=lambda item: item[1][0] + (square_cost + 0.25) * item[0].bit_length())
        beam = dict(ranked[:_CHAIN_BEAM])

    sums = _table_sums(table)
    for smaller, shift, term in min(finished, key=lambda found: found[0])[1]:
        for doubled in (smaller << count for count in range(shift)):
            sums.setdefault(2 * doubled, (doubled, doubled))
        sums.setdefault((smaller << shift) + term, (smaller << shift, term))
    needed = {exponent}
    for value in reversed(sums):
        if value in needed:
            needed.update(map(abs, sums[value]))
    return {value: pair for value, pair in sums.items() if value in needed}
