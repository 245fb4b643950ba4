"""Where constants lie: in the ROM's table if they are there, else in a pool; or with the host, in tables."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pairc.isa import Operand, Space, Table

MAX_LITERAL = 511
# A `receive` can name only so many tables. Past these, tables of one entry are gathered into longer ones.
MAX_SEPARATE_TABLES = 256
# No constant is equal to this, so none shares the word of the pool that holds the index of a table.
_INDEX = -1

Entries = tuple[tuple[int, ...], ...]


class TableRequest(NamedTuple):
    """`receive` names the table by `number`. The wanted entries are its own from `first` on."""

    number: int
    index_place: Operand | None
    first: int = 0


class Pool:
    """A program's pool is data at the bottom of M2. While a ROM is built, the pool is its table.

    A program's tables are numbered from `first_table`.
    """

    def __init__(self, space: Space, fixed: Sequence[int] = (), first_table: int = 0) -> None:
        self.words: list[int] = []
        self._space = space
        # Wherever each word lies, with all the words of that memory.
        self._places: dict[int, list[tuple[list[int], Operand]]] = defaultdict(list)
        for offset, word in enumerate(in_rom := list(fixed)):
            self._places[word].append((in_rom, Operand("c", offset)))
        self._first_table = first_table
        self._tables: list[tuple[list[tuple[int, ...]], Operand | None]] = []
        self._requests: dict[Entries, TableRequest] = {}
        # By the size of its entries, the table that gathers those of others.
        self._gathering: dict[int, int] = {}

    @property
    def data(self) -> dict[int, int]:
        return {address: word for address, word in enumerate(self.words) if word != _INDEX}

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(Table(tuple(entries), None if index is None else index.offset) for entries, index in self._tables)

    def place(self, words: Sequence[int]) -> Operand:
        words = list(words)
        for store, start in self._places[words[0]]:
            if store[start.offset : start.offset + len(words)] == words:
                return start
        # The pool may end in the words that these begin with.
        overlap = len(words) - 1
        while overlap and self.words[-overlap:] != words[:overlap]:
            overlap -= 1
        for word in words[overlap:]:
            self._places[word].append((self.words, Operand(self._space, len(self.words))))
            self.words.append(word)
        return Operand(self._space, len(self.words) - len(words))

    def request(self, entries: Entries) -> TableRequest:
        """How to ask the host for one of these entries. Equal tables are stored once."""
        if entries not in self._requests:
            if len(entries) == 1 and len(self._tables) >= MAX_SEPARATE_TABLES:
                self._requests[entries] = self._gathered(entries[0])
            else:
                index = self.place([_INDEX]) if len(entries) > 1 else None
                self._requests[entries] = TableRequest(self._first_table + len(self._tables), index)
                self._tables.append((list(entries), index))
        return self._requests[entries]

    def _gathered(self, entry: tuple[int, ...]) -> TableRequest:
        position = self._gathering.get(len(entry))
        if position is None or len(self._tables[position][0]) > MAX_LITERAL:
            position = self._gathering[len(entry)] = len(self._tables)
            self._tables.append(([], self.place([_INDEX])))
        entries, index = self._tables[position]
        entries.append(entry)
        return TableRequest(self._first_table + position, index, len(entries) - 1)
