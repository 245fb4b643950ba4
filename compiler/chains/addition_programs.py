"""Short straight-line programs for linear maps over the integers, or over a quadratic ring.

A beam search finds the values of a first program, and a random walk among programs of the same length looks for steps
to spare. Both know a linear form only by its value at one random point of a ring of 128 bits.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from random import Random

from pairc.isa.memo import remembered

from .. import ir
from .linear_steps import Gaussian, Ring
from .linear_steps import LinearStep as LinearStep

Step = tuple[int, tuple[int, ...]]  # the number of a `LinearStep` in the ring, and the operands
_Steps = dict[int, Step]  # each value's step, with values for operands

_ALPHA = 10 * 0x19E3779B97F4A7C1  # any large multiple of ten: it leaves 2, 3 and 5 invertible
_MOVES = 1800  # the longest walk
_NEIGHBOURS = 7  # how many values near a step the walk may rebuild it from
_LARGEST_FACTOR = 3  # the search's rings have room and inverses for a factor whose two parts add up to this

# The search cannot do without these. If a machine lacks one, its back end expands it.
_NEEDED = (
    LinearStep(True, ir.ONE, 2),
    LinearStep(True, ir.MINUS_ONE, 2),
    LinearStep(False, ir.MINUS_ONE, 2),
    LinearStep(False, ir.TWO, 2),
)
# Where α² = −1 there is a better search, which writes coefficients in base 1 + α with the digits 0, ±1 and ±α. It needs
# these too, each as whether it is a sum, and its factor.
_GAUSSIAN = {
    (True, ir.Factor(0, 1, -1)),
    (True, ir.Factor(0, -1, -1)),
    (False, ir.Factor(0, 1, -1)),
    (False, ir.Factor(1, 1, -1)),
}


@dataclass(frozen=True)
class AdditionProgram:
    """Values are numbered inputs first, then one for each step. An output of None is zero."""

    steps: tuple[tuple[LinearStep, tuple[int, ...]], ...]
    outputs: tuple[int | None, ...]


@cache
def integer_steps(width: int) -> tuple[LinearStep, ...]:
    """For a target that gives no steps of its own: those of one addition, or of two."""
    fused = (LinearStep(True, ir.TWO, 4), LinearStep(True, ir.Factor(-2), 4), LinearStep(False, ir.Factor(3), 4))
    return _NEEDED + fused


def shortest_program(rows: Sequence[Sequence[ir.Factor]], steps: Sequence[LinearStep]) -> AdditionProgram:
    """The best program found for a matrix over one ring: fewest steps, then fewest additions.

    It may also use a sum, a difference, a negation, a doubling and a product by α, whether or not `steps` has them.
    """
    usable = {(step.is_sum, step.factor): step for step in steps if _suits_the_search(step)}
    for step in _NEEDED:
        usable.setdefault((step.is_sum, step.factor), step)
    non_residues = {entry.non_residue for row in rows for entry in row if entry.imaginary}
    if non_residues <= {-1} and usable.keys() >= _GAUSSIAN:
        return _shortest_program(tuple(tuple(entry[:2] for entry in row) for row in rows), tuple(usable.values()))
    return _over_the_integers(rows, tuple(step for step in usable.values() if not step.factor.imaginary))


def _suits_the_search(step: LinearStep) -> bool:
    real, imaginary, non_residue = step.factor
    return abs(real) + abs(imaginary) <= _LARGEST_FACTOR and non_residue in (0, -1)


def _over_the_integers(rows: Sequence[Sequence[ir.Factor]], steps: tuple[LinearStep, ...]) -> AdditionProgram:
    """In any ring, α times an input can be made first, and then treated as one more input."""
    matrix = [[(entry.real, 0) for entry in row] for row in rows]
    first_steps = []
    for position, column in enumerate(zip(*rows, strict=True)):
        if non_residue := max((entry.non_residue for entry in column), key=abs):
            first_steps.append((LinearStep(False, ir.Factor(0, 1, non_residue), 2), (position,)))
            for row, entry in zip(matrix, column, strict=True):
                row.append((entry.imaginary, 0))
    rest = _shortest_program(tuple(map(tuple, matrix)), steps)
    return AdditionProgram((*first_steps, *rest.steps), rest.outputs)


@cache
def _shortest_program(rows: tuple[tuple[Gaussian, ...], ...], kinds: tuple[LinearStep, ...]) -> AdditionProgram:
    if not any(re or im for row in rows for re, im in row):
        return AdditionProgram((), (None,) * len(rows))
    return remembered("additions", [rows, kinds], partial(_search, rows, kinds))


def _search(rows: tuple[tuple[Gaussian, ...], ...], kinds: tuple[LinearStep, ...]) -> AdditionProgram:
    from .addition_search import search_values

    forms, random = Ring(_ALPHA, kinds), Random(0)
    inputs = [random.getrandbits(126) for _ in rows[0]]
    outputs = [forms.dot([forms.embed(entry) for entry in row], inputs) for row in rows]
    arranged = [_arrange(forms, inputs, outputs, found) for found in search_values(rows, forms, inputs)]
    steps = min(arranged, key=partial(_cost, forms))
    steps = _arrange(forms, inputs, outputs, _Walk(forms, inputs, outputs, steps, random).run())
    steps = _scheduled(steps, outputs)
    numbers = {value: number for number, value in enumerate([*inputs, *steps])}
    program = []
    for kind, operands in steps.values():
        program.append((forms.by_number[kind], tuple(numbers[operand] for operand in operands)))
    return AdditionProgram(tuple(program), tuple(numbers[value] if value else None for value in outputs))


def _cost(forms: Ring, steps: _Steps) -> tuple[int, int]:
    return len(steps), sum(forms.by_number[kind].cost for kind, _ in steps.values())


def _in_order(steps: _Steps, outputs: list[int]) -> _Steps:
    """The steps that the outputs need, each after its operands."""
    ordered: _Steps = {}
    pending = [value for value in reversed(outputs) if value in steps]
    while pending:
        for operand in steps[pending[-1]][1]:
            if operand in steps and operand not in ordered:
                pending.append(operand)
                break
        else:
            value = pending.pop()
            ordered[value] = steps[value]
    return ordered


def _scheduled(steps: _Steps, outputs: list[int]) -> _Steps:
    """The steps in an order that keeps few temporaries live: next comes the ready step that frees the most."""
    waiting, ordered = dict(steps), dict[int, Step]()
    users = Counter(operand for _, operands in steps.values() for operand in set(operands))

    def freed(value: int) -> int:
        last_uses = {v for v in steps[value][1] if users[v] == 1 and v in steps and v not in outputs}
        return len(last_uses) + (value in outputs)

    while waiting:
        value = max((v for v, (_, operands) in waiting.items() if waiting.keys().isdisjoint(operands)), key=freed)
        ordered[value] = waiting.pop(value)
        users.subtract(set(steps[value][1]))
    return ordered


def _arrange(forms: Ring, inputs: list[int], outputs: list[int], values: Iterable[int]) -> _Steps:
    """Leave out the values that the outputs can do without, and reach the others each by its cheapest step."""
    known = dict.fromkeys([*inputs, *sorted({*values, *outputs} - {0})])
    uses = defaultdict[int, list[tuple[int, int, int, tuple[int, ...]]]](list)
    for b in known:
        multiples = {factor * b % forms.modulus: (kind, cost) for kind, factor, cost in forms.unary}
        uses[b] += [(cost, value, kind, (b,)) for value, (kind, cost) in multiples.items() if value in known]
        for kind, factor, cost in forms.binary:
            term = factor * b % forms.modulus
            for a in known:
                if (value := (a + term) % forms.modulus) in known and (a != b or value not in multiples):
                    for operand in {a, b}:
                        uses[operand].append((cost, value, kind, (a, b)))

    def reach(spared: set[int]) -> _Steps:
        reached: _Steps = {}
        ready = [(-len(inputs) + index, value, -1, tuple[int, ...]()) for index, value in enumerate(inputs)]
        while ready:
            _, value, kind, operands = heapq.heappop(ready)
            if value not in reached and value not in spared:
                reached[value] = kind, operands
                for use in uses[value]:
                    if use[3][0] in reached and use[3][-1] in reached:
                        heapq.heappush(ready, use)
        return reached

    spared, wanted = set[int](), set(outputs) - {0}
    for value in known:
        if value not in wanted and value not in inputs and wanted <= reach(spared | {value}).keys():
            spared.add(value)
    return _in_order({value: step for value, step in reach(spared).items() if value not in inputs}, outputs)


class _Walk:
    """Each move takes a value out, and rebuilds the steps that used it from the rest and at most one new value."""

    def __init__(self, forms: Ring, inputs: list[int], outputs: list[int], steps: _Steps, random: Random) -> None:
        self.forms, self.inputs, self.outputs, self.steps, self.random = forms, inputs, outputs, steps, random
        modulus = forms.modulus
        self.inverses = {kind: pow(factor, -1, modulus) for kind, factor, _ in forms.binary + forms.unary}
        self.terms = cache(lambda b: [(kind, factor * b % modulus) for kind, factor, _ in forms.binary])
        self.quotients = cache(lambda b: [b * self.inverses[kind] % modulus for kind, _, _ in forms.binary])

    def run(self) -> _Steps:
        best = self.steps
        for _ in range(min(_MOVES, len(best) ** 3 // 4, 50 * _MOVES // (len(best) + 1))):
            inner = [value for value in self.steps if value not in self.outputs]
            if inner and (steps := self._without(self.random.choice(inner))):
                steps = _in_order(steps, self.outputs)
                (length, cost), (old_length, old_cost) = _cost(self.forms, steps), _cost(self.forms, self.steps)
                if length < old_length or self.random.random() < 0.7 ** (cost - old_cost):
                    self.steps = steps
                    best = min(best, steps, key=partial(_cost, self.forms))
        return best

    def _without(self, value: int) -> _Steps | None:
        steps = dict(self.steps)
        users = [user for user, (_, operands) in steps.items() if value in operands]
        may_add = True
        for user in users:
            barred = {user}
            for later, (_, operands) in steps.items():
                if not barred.isdisjoint(operands):
                    barred.add(later)
            known = dict.fromkeys(v for v in (*self.inputs, *steps) if v != value and v not in barred)
            if step := self._step_to(user, known):
                steps[user] = step
            elif may_add and (detour := self._detour(user, value, known, steps)):
                steps |= detour
                may_add = False
            else:
                return None
            if user != users[-1]:
                steps = _in_order(steps, [*self.outputs, *steps])
        return steps

    def _step_to(self, value: int, known: dict[int, None]) -> Step | None:
        modulus = self.forms.modulus
        for kind, _, _ in self.forms.unary:
            if (a := value * self.inverses[kind] % modulus) in known:
                return kind, (a,)
        for b in known:
            for kind, term in self.terms(b):
                if (a := value - term if value >= term else value - term + modulus) in known:
                    return kind, (a, b)
        return None

    def _detour(self, user: int, value: int, known: dict[int, None], steps: _Steps) -> _Steps | None:
        """Two steps to `user` from values nearby, through some other value than `value`."""
        forms, modulus = self.forms, self.forms.modulus
        near = dict.fromkeys(v for v in (*steps[user][1], *steps[value][1]) if v in known)
        around = [(v, *operands) for v, (_, operands) in steps.items()]
        farther = [v for group in around if not near.keys().isdisjoint(group) for v in group if v in known]
        self.random.shuffle(farther)
        nearby = list(near | dict.fromkeys(farther))[:_NEIGHBOURS]

        last: _Steps = {}  # by the new value: the step that leads from it to `user`
        for k in nearby:
            for (kind, term), whole, part in zip(self.terms(k), self.quotients(user), self.quotients(k), strict=True):
                first, second = (user - term) % modulus, (whole - part) % modulus
                last[first], last[second] = (kind, (first, k)), (kind, (k, second))
        for kind, _, _ in forms.unary:
            only = user * self.inverses[kind] % modulus
            last[only] = kind, (only,)
        found: _Steps = {}
        for b in nearby:
            for kind, term in self.terms(b):
                found |= {new: (kind, (a, b)) for a in nearby if (new := (a + term) % modulus) in last}
            found |= {new: (kind, (b,)) for kind, factor, _ in forms.unary if (new := factor * b % modulus) in last}
        if not (choices := [new for new in found if new and new not in steps and new not in known]):
            return None
        new = self.random.choice(choices)
        return {new: found[new], user: last[new]}
