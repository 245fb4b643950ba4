"""Picks the bodies for known arguments that make a program fastest, within the bytes that its tables may take."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

from .frontend import Entry
from .ir.structure import Function, KnownBody, Table
from .optimiser import Optimiser
from .passes.known_arguments import Furnish, KnownArguments, Site

# Of the ways to spend the budget on the sites so far, how many are followed further.
MAX_PARTIAL_PLANS = 1000


class TableHost(NamedTuple):
    """How a target gets at tables: `room` is the most words that it holds at once, and `loading` the cycles for one.

    If it `copies`, each body holds its tables joined into arrays of its own, so two bodies cannot share one.
    """

    word_bytes: int
    room: int
    loading: Callable[[Table], int]
    furnish: Furnish
    copies: bool = False


class _Option(NamedTuple):
    """A body for a site, or None for the plain one. `cycles` is None if it was not weighed, as it cannot be had."""

    body: KnownBody | None
    cycles: int | None
    tables: frozenset[Table]


class _Partial(NamedTuple):
    cycles: float
    words: int
    tables: frozenset[Table]
    picks: tuple[_Option, ...]


@dataclass(frozen=True)
class Plan:
    """A program with the bodies that were picked."""

    entry: Entry
    bodies: tuple[KnownBody, ...]
    explanation: tuple[str, ...]

    def confirm(self) -> None:
        for body in self.bodies:
            body.check()


class TableBudget:
    """`optimiser` serves only to weigh bodies. Without `restructuring`, the one plan leaves the program as it is."""

    def __init__(
        self, entry: Entry, optimiser: Optimiser, host: TableHost, most_bytes: int, restructuring: bool
    ) -> None:
        self._entry = entry
        self._optimiser = optimiser
        self._host = host
        self._most_bytes = most_bytes
        self._known = KnownArguments(entry.function, entry.resolver)
        self._runs = self._known.runs if restructuring else {}
        self._options = {site: list(self._weigh(site)) for site in self._runs}

    def plans(self) -> Iterator[Plan]:
        """The fastest plan, and then ones with ever smaller tables. The last has the program as it was."""
        words, reason = self._most_bytes // self._host.word_bytes, "`--table-bytes` allows"
        while True:
            best = self._fastest(words)
            yield self._plan(best.picks, reason)
            if not any(option.body for option in best.picks):
                return
            reason = "the machine has room for"
            if not best.words:
                break
            words = best.words * 3 // 4
        yield self.plain(reason)

    def plain(self, reason: str) -> Plan:
        return self._plan(tuple(options[0] for options in self._options.values()), reason)

    def plain_cycles(self) -> int:
        return self._cycles(self._entry.function)

    def _weigh(self, site: Site) -> Iterator[_Option]:
        """The plain body, and the variants of each other one up to the first that exceeds the budget."""
        yield _Option(None, self._cycles(site.callee), frozenset())
        for reference in site.callee.known_bodies:
            for body in self._entry.resolver.known_bodies(reference, site.arguments):
                tables = frozenset(map(copy, body.tables) if self._host.copies else body.tables)
                is_over = self._bytes(tables) > self._most_bytes
                if is_over or any(table.page > self._host.room for table in tables):
                    yield _Option(body, None, tables)
                    break
                yield _Option(body, self._cycles(body.function) + sum(map(self._host.loading, tables)), tables)

    def _cycles(self, function: Function) -> int:
        return self._optimiser.cycles(self._optimiser.optimise(function))

    def _bytes(self, tables: frozenset[Table]) -> int:
        return _words(tables) * self._host.word_bytes

    def _fastest(self, most_words: int) -> _Partial:
        """A knapsack with one choice for each site, in which a table that several sites use is paid for once."""
        partials = [_Partial(0, 0, frozenset(), ())]
        sites = list(self._options)
        for position, site in enumerate(sites):
            extended = []
            for partial in partials:
                for option in self._options[site]:
                    words = partial.words + _words(option.tables - partial.tables)
                    if option.cycles is not None and words <= most_words:
                        cycles = partial.cycles + option.cycles * self._runs[site]
                        extended.append(
                            _Partial(cycles, words, partial.tables | option.tables, (*partial.picks, option))
                        )
            later = (option.tables for each in sites[position + 1 :] for option in self._options[each])
            partials = _undominated(extended, frozenset[Table]().union(*later))
        return partials[0]

    def _plan(self, picks: tuple[_Option, ...], reason: str) -> Plan:
        bodies: dict[Site, KnownBody] = {}
        lines = []
        for (site, options), pick in zip(self._options.items(), picks, strict=True):
            lines.append(self._explained(site, options, pick, reason))
            if pick.body:
                bodies[site] = pick.body
        if tables := frozenset[Table]().union(*(pick.tables for pick in picks)):
            lines.append(f"tables take {self._bytes(tables):,} of the {self._most_bytes:,} bytes of `--table-bytes`")
        entry = self._entry
        if bodies:
            entry = replace(entry, function=self._known.specialised(bodies, self._host.furnish))
        return Plan(entry, tuple(bodies.values()), tuple(lines))

    def _explained(self, site: Site, options: list[_Option], pick: _Option, reason: str) -> str:
        costs = []
        for option in options:
            figures = [] if option.cycles is None else [f"{option.cycles:,} cycles"]
            if option.tables:
                figures.append(f"{'needs ' * (not figures)}{self._bytes(option.tables):,} bytes")
            costs.append(f"{_name(option)}: {', '.join(figures)}")
        verdict = "the fastest"
        if any(option.cycles is not None and option.cycles < (pick.cycles or 0) for option in options):
            verdict += f" that {reason}"
        elif unweighed := [option for option in options if option.cycles is None]:
            is_over = any(self._bytes(option.tables) > self._most_bytes for option in unweighed)
            verdict += " that `--table-bytes` allows" if is_over else " that the machine has room for"
        assert options[1].body is not None
        subject = f"{site.origin[0].location}: `{options[1].body.parameter}` of {site.callee.name} is known"
        return f"{subject}, and the {_name(pick)} body is {verdict} ({'; '.join(costs)})"


def _name(option: _Option) -> str:
    return option.body.name if option.body else "plain"


def _words(tables: frozenset[Table]) -> int:
    return sum(table.size for table in tables)


def _undominated(partials: list[_Partial], reusable: frozenset[Table]) -> list[_Partial]:
    """Fastest first, those that take fewer words than every faster one with the same tables for later sites."""
    least: dict[frozenset[Table], int] = {}
    kept = []
    for partial in sorted(partials, key=lambda each: (each.cycles, each.words)):
        key = partial.tables & reusable
        if key not in least or partial.words < least[key]:
            least[key] = partial.words
            kept.append(partial)
    # Thinned evenly, so that plans which leave room for later sites survive too.
    return kept[:: 1 + len(kept) // MAX_PARTIAL_PLANS]
