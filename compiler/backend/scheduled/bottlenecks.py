"""An estimate of a formula's cycles where units work side by side: what its busiest kind of unit needs, or its longest
chain of dependences if that is more.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from math import ceil
from typing import NamedTuple

from pairc.isa import FunctionalUnit

from ... import ir
from ...ir.structure import Function, Op, Value
from .datapath import Datapath, Options


class _Demand(NamedTuple):
    """`loads` has the cycles of lanes that are needed of each set of units, and `depth` those of the longest chain."""

    loads: Counter[frozenset[FunctionalUnit]]
    depth: int


class Bottlenecks:
    def __init__(self, datapath: Datapath) -> None:
        self._datapath = datapath
        self._demand: Callable[[Function], _Demand] = cache(self._of_formula)

    def cycles(self, formula: Function) -> int:
        loads, depth = self._demand(formula)
        busy = [ceil(load / sum(unit.lanes for unit in units)) for units, load in loads.items()]
        return max([depth, *busy])

    def _of_formula(self, formula: Function) -> _Demand:
        loads: Counter[frozenset[FunctionalUnit]] = Counter()
        ready: dict[Value, int] = {}
        for op in formula.body.ops:
            demand = self._of_operation(op)
            loads.update(demand.loads)
            start = max((ready.get(value, 0) for value in op.arguments), default=0)
            ready |= dict.fromkeys(op.results, start + demand.depth)
        return _Demand(loads, max(ready.values(), default=0))

    def _of_operation(self, op: Op) -> _Demand:
        if isinstance(op, ir.Call):
            return self._demand(op.callee)
        options, count = self._tasks(op)
        if not options:
            return _Demand(Counter(), count)
        units = frozenset(option.unit for option in options)
        return _Demand(Counter({units: count * options[0].busy * options[0].lanes}), count * options[0].latency)

    def _tasks(self, op: Op) -> tuple[Options, int]:
        """What an operation becomes, and how many of them. A sign costs nothing."""
        field = self._datapath.fields[op.results[0].domain.modulus]
        if isinstance(op, ir.Mul | ir.Square):
            return field.products, 1
        if isinstance(op, ir.Linear):
            return field.sums.get("++", ()), abs(op.factor.real) - isinstance(op, ir.Multiple)
        return (), 1
