"""The compact form: loops stay loops, and a formula that is used in several places becomes a routine.

Common subexpressions stay apart here, since sharing them would keep registers taken for longer.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from .... import ir
from ....ir.interpreter import MAX_ROUNDS
from ....ir.structure import Block, Function, Value, Words
from ..operations import Repeat
from ..target import Target
from .formulas import Formulas
from .resolver import Resolver, with_counters, without_counters
from .steering import Steering, known_counters

# A formula between these sizes, with all that it calls, is scheduled as one piece, and may become a routine. A smaller
# one is worth no call, and a larger one is made of such pieces. So routines call no others.
MIN_PIECE_OPERATIONS = 16
MAX_PIECE_PRODUCTS = 128
# Resolving gives up after so many steps for each word of the instruction memory. A round's index takes a part of one.
STEPS_PER_WORD = 64
ROUNDS_PER_STEP = 4


def compact_form(function: Function, target: Target) -> Function:
    """A first pass only counts the places that call each piece."""
    pieces = _Pieces(Formulas(target))
    sites: Counter[Function] = Counter()

    def count(callee: Function) -> bool:
        sites[callee] += 1
        return True

    _Compactor(pieces, count).function(function)
    return _Compactor(pieces, lambda callee: sites[callee] > 1).function(function)


class _Size(NamedTuple):
    operations: int
    products: int


class _Pieces:
    """What is worked out once for each function."""

    def __init__(self, formulas: Formulas) -> None:
        self.formulas = formulas
        self.size: Callable[[Function], _Size] = cache(self._size)
        self.flat: Callable[[Function], Function] = cache(self._flat)

    def is_piece(self, function: Function) -> bool:
        if not function.is_formula or function.has_effects:
            return False
        size = self.size(function)
        return size.operations >= MIN_PIECE_OPERATIONS and size.products <= MAX_PIECE_PRODUCTS

    def _flat(self, function: Function) -> Function:
        return _Compactor(self, lambda _: False).function(function)

    def _size(self, function: Function) -> _Size:
        """That of a formula, with all that it calls."""
        operations = products = 0
        for op in function.body.ops:
            if not isinstance(op, ir.Call):
                own = _Size(1, int(isinstance(op, ir.Mul | ir.Square)))
            elif self.formulas.target.quadratic_product(op.callee):
                own = _Size(1, 0 if self.formulas.has_small_factor(op) else 3)
            else:
                own = self.size(op.callee)
            operations += own.operations
            products += own.products
        return _Size(operations, products)


class _Compactor(Resolver):
    def __init__(self, pieces: _Pieces, is_routine: Callable[[Function], bool]) -> None:
        words = pieces.formulas.target.machine.memories.instructions
        super().__init__(pieces.formulas, STEPS_PER_WORD * words + MAX_ROUNDS)
        self._pieces = pieces
        self._is_routine = is_routine
        self._in_piece = False

    def _resolve_call(self, call: ir.Call) -> Words:
        if self._in_piece or not self._pieces.is_piece(call.callee):
            return self.inline(call)
        # With that many zeros and ones, most of the formula folds away.
        is_mostly_known = 2 * sum(word.constant in (0, 1) for word in call.arguments) > len(call.arguments)
        if not is_mostly_known and self._is_routine(call.callee):
            return self.keep(ir.Call(call.arguments, call.results, self._pieces.flat(call.callee), origin=call.origin))
        self._in_piece = True
        results = self.inline(call)
        self._in_piece = False
        return results

    def _resolve_loop(self, loop: ir.Loop, rounds: int) -> Words:
        """Rounds are peeled off for as long as they change a counter that is known."""
        self._steps_left -= rounds // ROUNDS_PER_STEP
        carried = loop.initial
        for first in range(rounds):
            if (results := self._rolled(loop, range(first, rounds), carried)) is not None:
                return results
            carried = self._inline_round(loop.body, first, carried)
        return carried

    def _rolled(self, loop: ir.Loop, rounds: range, initial: Words) -> Words | None:
        counters = known_counters(loop, initial)
        steering = Steering(loop.body, self.mapped, counters)
        # The first round that is steered in each way.
        firsts: dict[tuple[int, ...], int] = {}
        versions: dict[int, Block] = {}
        if counters and not self._has_version(versions, loop, rounds[0], counters, steering):
            return None
        order = [firsts.setdefault(steering.decisions(number), number) for number in rounds]
        if len(firsts) == len(rounds) and not self._pieces.formulas.target.goes_in_rounds:
            # It takes no more words when written out, and the units then need not come to rest after each round.
            for number in rounds:
                initial = self._inline_round(loop.body, number, initial)
            return initial
        if not all(self._has_version(versions, loop, number, counters, steering) for number in firsts.values()):
            return None
        positions = {number: position for position, number in enumerate(versions)}
        arguments, results = (without_counters(words, loop, counters) for words in (initial, loop.results))
        blocks = tuple(versions.values())
        self.ops.append(
            Repeat(arguments, results, tuple(map(positions.__getitem__, order)), blocks=blocks, origin=loop.origin)
        )
        return with_counters(loop, counters)

    def _has_version(
        self, versions: dict[int, Block], loop: ir.Loop, number: int, counters: dict[Value, Value], steering: Steering
    ) -> bool:
        """Add the body as it runs in the round of this number, unless that changes a counter."""
        index = loop.index.domain.constant(number)
        version = versions.get(number) or self._round(loop, (index,), counters, steering.varying)
        if version:
            versions[number] = version
        return version is not None
