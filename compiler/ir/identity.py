"""Names a function by its operations, so that what was proved of it in one run can be recalled in another."""

import hashlib
from weakref import WeakKeyDictionary

from .structure import Block, Domain, Function, Value, Words

_known: WeakKeyDictionary[Function, str] = WeakKeyDictionary()


def identity(function: Function) -> str:
    """A digest that two functions share only if they, and all that they call, do the same operations in one order."""
    if function not in _known:
        speller = _Speller()
        spelling = [speller.block(function.body), list(speller.domains)]
        _known[function] = hashlib.sha256(repr(spelling).encode()).hexdigest()
    return _known[function]


class _Speller:
    """Words and domains are numbered as they are met."""

    def __init__(self) -> None:
        self.domains: dict[Domain, int] = {}
        self._words: dict[Value, str] = {}

    def block(self, block: Block) -> list[object]:
        spelling: list[object] = [self._spelt(block.parameters)]
        for op in block.ops:
            attributes = [identity(each) if isinstance(each, Function) else each for each in op.attributes]
            spelling += [type(op).__name__, attributes, self._spelt(op.arguments), self._spelt(op.results)]
            spelling.append([self.block(inner) for inner in op.blocks])
        return [*spelling, self._spelt(block.yields)]

    def _spelt(self, words: Words) -> str:
        return " ".join([self._words.get(word) or self._new(word) for word in words])

    def _new(self, word: Value) -> str:
        domain = self.domains.setdefault(word.domain, len(self.domains))
        name = f"%{len(self._words)}" if word.constant is None else hex(word.constant)
        self._words[word] = f"{name}:{domain}"
        return self._words[word]
