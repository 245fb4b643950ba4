"""A block is a word of one form, with whatever has to stand around it.

Each block ends, and has no fault, whatever the data. An index is used only straight after the word that sets it.
"""

from collections.abc import Sequence
from dataclasses import replace

from pairc.isa import INDEX_BITS, Form, Operand

from .drawing import SMALL_NUMBERS, Dice, Items, Label, Scope, Word, highest_n

# The words in an element of each stream, in their order among the inputs or the outputs.
STREAM_WORDS = (3, 1, 1, 2, 1, 1)
MOST_ROUNDS = 3
CONTROL = ("jump", "branch", "branchnot", "loop", "loopword", "call", "micro")
WRITTEN_WITH_OTHERS = ("next", "return", "halt", "overlay")


class Blocks:
    """`entries` has the routines of microcode, by width. Those in `uncalled` are the first to be called.

    `streams` has the words of an element, by the number of its port.
    """

    def __init__(self, dice: Dice, ports: Sequence[int]) -> None:
        self.dice = dice
        self.streams = dict(zip(ports, STREAM_WORDS, strict=True))
        self.entries: dict[int, list[Label]] = {1: [], 2: []}
        self.uncalled: dict[int, list[Label]] = {1: [], 2: []}

    def deck(self, scope: Scope) -> list[Form]:
        """Every form that has a block at this width, shuffled."""
        forms = [form for form in scope.forms if form.operation not in WRITTEN_WITH_OTHERS]
        return self.dice.sample(forms, len(forms))

    def block(self, scope: Scope, form: Form) -> Items:
        dice = self.dice
        inner, end = replace(scope, loops=scope.loops + 1), Label()
        match form.operation:
            case "jump" | "branch" | "branchnot":
                test = self.block(scope, scope.form("less"))
                return [*test, Word(form, (end,)), *self.plain(scope, 2), end]
            case "loop" | "loopword":
                arguments = (dice.randint(1, MOST_ROUNDS),) if form.operation == "loop" else (self._small(scope), end)
                nested: Items = []
                if dice.chance() and not scope.loops:
                    nested = self.block(inner, scope.form("loop"))
                return [Word(form, arguments), *self.plain(inner, 2), *nested, scope.word("next"), end]
            case "count" if not scope.loops:
                return [scope.word("loop", MOST_ROUNDS), *self.block(inner, form), scope.word("next")]
            case "call":
                return [*self.perhaps_bind(scope), Word(form, (dice.choice(scope.routines),))]
            case "micro":
                width = form.width or 1
                entry = self.uncalled[width].pop() if self.uncalled[width] else dice.choice(self.entries[width])
                return [*self.perhaps_bind(scope), Word(form, (entry,))]
            case "bind":
                return [dice.bind(scope)]
            case "get" | "put":
                return self._table_access(scope, form)
            case "digit":
                return self._digit(scope, form)
            case "copy" | "clear":
                # A long `clear` would leave later words little but zeros to work on.
                most = dice.room(scope) // scope.width if form.operation == "copy" and dice.chance() else 4
                count = dice.randint(0, min(most, highest_n(form)))
                return [dice.word(scope, form, count, count * scope.width)]
            case "receive" | "send":
                port = dice.choice(list(self.streams))
                return [dice.word(scope, form, port, self.streams[port])]
            case "modulus":
                return [Word(form, (dice.randrange(len(dice.machine.moduli)),))]
        return [dice.word(scope, form)]

    def plain(self, scope: Scope, count: int) -> Items:
        """So many blocks that leave the flow of control alone."""
        excluded = {*CONTROL, *WRITTEN_WITH_OTHERS}
        if not scope.loops:
            excluded.add("count")
        forms = [form for form in scope.forms if form.operation not in excluded]
        items: Items = []
        for form in self.dice.choices(forms, k=count):
            items += self.block(scope, form)
        return items

    def returning(self, scope: Scope, form: Form) -> Items:
        """A block whose last word has its return bit set."""
        *before, last = self.block(scope, form)
        assert isinstance(last, Word)
        return [*before, replace(last, returns=True)]

    def perhaps_bind(self, scope: Scope) -> Items:
        """Without it, a call takes the pending bases that earlier calls and returns have left."""
        return [] if self.dice.chance() else [self.dice.bind(scope)]

    def _table_access(self, scope: Scope, form: Form) -> Items:
        """Entries are mostly short, so that the index can be high."""
        dice, room = self.dice, self.dice.room(scope) // scope.width
        count = dice.number(min(room // 2 if dice.chance() else 3, highest_n(form)) + 1)
        index, setter = self._index(scope, room // count if count else 1 << INDEX_BITS)
        word = dice.word(scope, form, count, count * scope.width)
        table = dice.operand(scope, max((index + 1) * count * scope.width, 1), written=form.operation == "put")
        arguments = list(word.arguments)
        arguments[form.operation == "get"] = table
        return [setter, replace(word, arguments=tuple(arguments))]

    def _digit(self, scope: Scope, form: Form) -> Items:
        """Mostly one that lies within the word. The others may begin far past it."""
        dice, bits = self.dice, self.dice.machine.word_bits
        n = dice.number(min(dice.choice((2, 8, bits + 1)), highest_n(form)) + 1)
        _, setter = self._index(scope, 1 << INDEX_BITS if dice.chance() else bits // max(n, 1) + 1)
        return [setter, dice.word(scope, form, n)]

    def _index(self, scope: Scope, limit: int) -> tuple[int, Word]:
        """An index below the limit, and a word that sets it."""
        small, most = self._small(scope), scope.most("indexback")
        number = small.offset * scope.width
        index = self.dice.number(min(limit, 1 << INDEX_BITS, most - number + 1))
        return index, scope.word("indexback", small, index + number)

    def _small(self, scope: Scope) -> Operand:
        return Operand("m1", self.dice.randrange(SMALL_NUMBERS // scope.width))
