"""A unit. Each lane runs the formulas of the unit's operations, with one set of logic for all of them.

A word issues in one cycle, in which its registers are addressed, and its operands are there in the next. From then on
it takes the cycles of `compute_cycles`, in the last of which the results leave. What comes before a formula's products
takes the first of these, and what follows them the last.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out

from pairc.isa import Form, FunctionalUnit, ParallelMachine, micro, modulus_of
from pairc.isa.machine.expansion import formula_of

from ..formats import one_of, wire
from .delays import later, shifted
from .formats import ScheduledFormats, field_among, fields_of, is_form
from .polynomials import DigitSerialMultiplier, KaratsubaMultiplier
from .prime_multipliers import Multiplier, PipelinedMultiplier, SerialMultiplier
from .shared_logic import SharedLogic

Values = dict[micro.Place, Value]


class _Started(NamedTuple):
    """One operation on one lane, in its first cycle of computing."""

    name: str
    lane: int
    is_active: Value
    operands: list[Value]
    targets: list[Value]
    n: Value


class Unit(wiring.Component):
    """It has as many `reads` and `operands` as its lanes have together, and as many `writes` as can finish at once."""

    def __init__(self, machine: ParallelMachine, formats: ScheduledFormats, unit: FunctionalUnit) -> None:
        self._machine, self._formats, self._unit = machine, formats, unit
        self._formulas = {name: formula_of(each, machine.word_bits) for name, each in unit.operations.items()}
        self._outlets: dict[tuple[int, ...], list[Value]] = {}
        for lane in range(unit.lanes):
            for name, form in self._forms(lane).items():
                self._outlets |= {self._outlet(name, lane, each): [] for each in range(_count(form, "d"))}
        self.operand_positions = [each for lane in range(unit.lanes) for each in range(self._operand_count(lane))]
        reads = len(self.operand_positions)
        super().__init__(
            {
                "words": In(ArrayLayout(formats.code, unit.lanes)),
                "reads": Out(ArrayLayout(formats.read, reads)),
                "operands": In(ArrayLayout(formats.element, reads)),
                "writes": Out(ArrayLayout(formats.write, len(self._outlets))),
            }
        )

    def _forms(self, lane: int) -> dict[str, Form]:
        """Those of the operations that find enough lanes from this one on."""
        unit, forms = self._unit, self._machine.instruction.forms
        fitting = [name for name, operation in unit.operations.items() if lane + operation.lanes <= unit.lanes]
        return {name: forms[f"{unit.name}.{name}"] for name in fitting}

    def _operand_count(self, lane: int) -> int:
        return max((_count(form, "a") for form in self._forms(lane).values()), default=0)

    def _cycles(self, name: str) -> int:
        return self._formats.compute_cycles(self._unit, self._unit.operations[name].latency)

    def _spread(self, name: str, lane: int, number: int) -> tuple[int, int]:
        """An operation's nth product or result takes its lanes in turn."""
        turn, further = divmod(number, self._unit.operations[name].lanes)
        return lane + further, turn

    def _outlet(self, name: str, lane: int, result: int) -> tuple[int, ...]:
        """Results that can finish in the same cycle leave by different outlets."""
        return (lane, self._cycles(name), result) if self._unit.pipelined else self._spread(name, lane, result)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._multipliers: dict[tuple[int, int], tuple[Multiplier, list[tuple[Value, Value]]]] = {}
        self._outlets = {key: [] for key in self._outlets}
        for lane in range(self._unit.lanes):
            self._lane(m, lane)
        for multiplier, uses in self._multipliers.values():
            m.d.comb += multiplier.start.eq(Cat(is_active for is_active, _ in uses).any())
            m.d.comb += Cat(multiplier.a, multiplier.b, multiplier.modulus).eq(one_of(uses))
        for outlet, writes in zip(self.writes, self._outlets.values(), strict=True):
            m.d.comb += outlet.eq(one_of((write[0], write) for write in writes))
        return m

    def _lane(self, m: Module, lane: int) -> None:
        early, late = (SharedLogic(m, self._machine, f"lane{lane}{part}") for part in ("", "_late"))
        # Operations that have no product wait together, if they take as long.
        plain: dict[int, list[tuple[_Started, Value]]] = defaultdict(list)
        for started in self._decode(m, lane):
            if self._has_products(started.name):
                self._with_products(m, started, early, late)
                continue
            steps, (output,) = self._formulas[started.name]
            values = self._operands_of(started)
            self._compute(m, started, steps, values, early)
            plain[self._cycles(started.name)].append((started, values[output]))
        for cycles, results in plain.items():
            name = f"lane{lane}_result{cycles}"
            is_active = Cat(started.is_active for started, _ in results).any()
            write = one_of((each.is_active, Cat(each.targets[0], value)) for each, value in results)
            arriving = later(m, name, is_active, wire(m, name, write), cycles - 1, self._unit.pipelined)
            self._outlets[self._outlet(results[0][0].name, lane, 0)].append(Cat(*arriving))
        early.finish()
        late.finish()

    def _decode(self, m: Module, lane: int) -> list[_Started]:
        formats, forms, word = self._formats, self._forms(lane), self.words[lane]
        first = sum(map(self._operand_count, range(lane)))
        positions = range(first, first + self._operand_count(lane))
        for number, position in enumerate(positions):
            takers = [is_form(word, form) for form in forms.values() if _count(form, "a") > number]
            register = formats.register_of(field_among(word, forms.values(), "a", number))
            m.d.comb += self.reads[position].eq(Cat(Cat(takers).any(), register))
        computed = shifted(m, f"lane{lane}_word", word, 1)
        started = []
        for name, form in forms.items():
            is_active = wire(m, f"lane{lane}_is_{name}", is_form(computed, form))
            operands = [self.operands[position] for position in positions][: _count(form, "a")]
            n = Cat(fields_of(computed, form, "n"))
            started.append(_Started(name, lane, is_active, operands, fields_of(computed, form, "d"), n))
        return started

    def _operands_of(self, started: _Started) -> dict[micro.Place, Value]:
        zero = Const(0, self._formats.element)
        return {micro.Register.ZERO: zero} | {micro.Temporary(n): each for n, each in enumerate(started.operands)}

    def _compute(
        self, m: Module, started: _Started, steps: Sequence[micro.Compute], values: Values, logic: SharedLogic
    ) -> None:
        modulus = modulus_of(self._unit.operations[started.name])
        for step in steps:
            taken = [values[place] for place in step.reads]
            result = logic.apply(started.name, started.is_active, step, taken, modulus, started.n)
            values[step.target] = Signal(self._formats.element, name=f"lane{started.lane}_{started.name}")
            m.d.comb += values[step.target].eq(result)

    # Products

    def _has_products(self, name: str) -> bool:
        return any(map(_is_product, self._formulas[name][0]))

    def _multiplier_cycles(self) -> int:
        """What the quickest operation leaves. Sums of products get a cycle of their own, if there is one."""
        names = filter(self._has_products, self._formulas)
        return max(1, min(self._cycles(name) - (not _is_product(self._formulas[name][0][-1])) for name in names))

    def _with_products(self, m: Module, started: _Started, early: SharedLogic, late: SharedLogic) -> None:
        """In every formula the products stand together, and what follows needs nothing but them."""
        (steps, outputs), is_pipelined = self._formulas[started.name], self._unit.pipelined
        products = list(filter(_is_product, steps))
        first, name = steps.index(products[0]), f"lane{started.lane}_{started.name}"
        values = self._operands_of(started)
        self._compute(m, started, steps[:first], values, early)
        results = [self._product(m, started, number, step, values) for number, step in enumerate(products)]

        cycles = self._multiplier_cycles()
        is_ready, targets = later(
            m, f"{name}_targets", started.is_active, Cat(started.targets), cycles - 1, is_pipelined
        )
        spare = self._cycles(started.name) - cycles
        is_done, held = later(m, f"{name}_products", is_ready, Cat(*results, targets), spare, is_pipelined)
        bits = self._formats.element
        values |= {step.target: held.word_select(number, bits) for number, step in enumerate(products)}
        self._compute(m, started._replace(is_active=is_done), steps[first + len(products) :], values, late)
        for number, output in enumerate(outputs):
            target = held[bits * len(products) :].word_select(number, self._formats.register)
            self._outlets[self._outlet(started.name, started.lane, number)].append(Cat(is_done, target, values[output]))

    def _product(self, m: Module, started: _Started, number: int, step: micro.Compute, values: Values) -> Value:
        key = self._spread(started.name, started.lane, number)
        if key not in self._multipliers:
            made = _multiplier_kind(self._machine, self._unit.pipelined)(self._machine, self._multiplier_cycles())
            m.submodules[f"multiplier{len(self._multipliers)}"] = made
            self._multipliers[key] = made, []
        multiplier, uses = self._multipliers[key]
        modulus = Const(modulus_of(self._unit.operations[started.name]), len(multiplier.modulus))
        uses.append((started.is_active, Cat(*(values[place] for place in step.operands), modulus)))
        return multiplier.product


def _multiplier_kind(machine: ParallelMachine, is_pipelined: bool) -> type[Multiplier]:
    if machine.description.field.polynomial:
        return KaratsubaMultiplier if is_pipelined else DigitSerialMultiplier
    return PipelinedMultiplier if is_pipelined or machine.radix > 1 else SerialMultiplier


def _is_product(step: micro.Compute) -> bool:
    return step.function is micro.Function.MULTIPLY


def _count(form: Form, letter: str) -> int:
    return sum(field.letter == letter for field in form.fields)
