"""Each copy of a loop's body has values of its own, and so needs its own copy of the namings within the loop."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from ....ir.structure import Block, Naming, Value


class LoopVariables:
    """`own` are a function's namings, and `inlined` those of its callees, to which resolving keeps adding."""

    def __init__(self, own: Sequence[Naming], inlined: Sequence[Naming]) -> None:
        self._lists = own, inlined
        self._seen = [0, 0]
        self._namings: list[Naming] = []
        self._numbers: dict[Value, list[int]] = defaultdict(list)
        self._within: dict[Block, list[Naming]] = {}

    def within(self, body: Block) -> list[Naming]:
        """Those that have a word which the body defines."""
        if body not in self._within:
            self._catch_up()
            defined = list(body.parameters)
            for op in body.walk():
                defined += op.results
                for block in op.blocks:
                    defined += block.parameters
            numbers = {number for value in defined for number in self._numbers.get(value, ())}
            self._within[body] = [self._namings[number] for number in sorted(numbers)]
        return self._within[body]

    def keep(self, body: Block) -> None:
        """The body itself stays in the code, beside any copies."""
        self._within.pop(body, None)

    def without_originals(self, resolved: list[Naming]) -> list[Naming]:
        """Of all namings, once resolved and in their order. What has been copied names values that no longer exist."""
        copied = {id(naming) for each in self._within.values() for naming in each}
        pairs = zip(chain(*self._lists), resolved, strict=True)
        return [naming for original, naming in pairs if id(original) not in copied]

    def _catch_up(self) -> None:
        for which, namings in enumerate(self._lists):
            for naming in namings[self._seen[which] :]:
                for value in naming.words:
                    if value.constant is None:
                        self._numbers[value].append(len(self._namings))
                self._namings.append(naming)
            self._seen[which] = len(namings)
