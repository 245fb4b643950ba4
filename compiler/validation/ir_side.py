"""Executes the IR on unknown words, in the form in which the machine stores them.

It reads the attributes of operations, but states their meaning afresh: a fault in the interpreter's must not hide here.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from pairc.isa import INDEX_BITS, LOOP_COUNT_BITS

from .. import ir
from ..ir.structure import Block, Domain, Function, Op, Value, Words
from . import algebra
from .algebra import ZERO, Term
from .scenarios import Scenario
from .verdicts import Inconclusive

POSITIONS = 1 << INDEX_BITS

# Names a function that is not to be entered, since the machine's side does not enter it either.
Summary = Callable[[Function], str | None]
Values = dict[Value, Term]
# An operation, made ready to be run many times. It adds its results to the values.
Step = Callable[[Values], None]
Arithmetic = Callable[[Term, Term, Domain], Term]


class OutOfRange(Inconclusive):
    """An index left its array. If a choice was changed on that account, another attempt is worth making."""

    is_avoidable = False


class _Outline(NamedTuple):
    """What is the same each time that a block is run: what it does, the `work` of that, and its constants."""

    steps: list[Step]
    work: int
    constants: Values


class IrRun:
    """For a machine with branches, the scenario's choices pick one path."""

    def __init__(self, scenario: Scenario, summary: Summary = lambda _: None) -> None:
        self._scenario = scenario
        self._algebra = scenario.algebra
        self._choices = scenario.choices
        self._summary = summary
        self._outlines: dict[Block, _Outline] = {}

    def program(self, function: Function) -> None:
        scenario = self._scenario
        inputs: list[Term] = []
        for port in scenario.signature.inputs:
            if port.address is not None:
                inputs += scenario.input(port)
        words = list(self.call(function, inputs))
        for port in scenario.signature.outputs:
            if port.address is not None:
                scenario.output(port, words[: port.words])
                del words[: port.words]

    def call(self, function: Function, arguments: Sequence[Term]) -> Sequence[Term]:
        return self._block(function.body, arguments, {})

    def _block(self, block: Block, arguments: Sequence[Term], values: Values) -> Sequence[Term]:
        steps, work, constants = self._outlines.get(block) or self._outline(block)
        self._scenario.step(1 + len(steps))
        self._scenario.work += work
        values.update(constants)
        values.update(zip(block.parameters, arguments, strict=True))
        for step in steps:
            step(values)
        return [*map(values.__getitem__, block.yields)]

    def _outline(self, block: Block) -> _Outline:
        ops = [op for op in block.ops if not isinstance(op, ir.Stop)]
        used = [*block.yields, *(word for op in ops for word in op.arguments)]
        defined = len(block.parameters) + sum(len(op.results) for op in ops)
        constants = {
            word: self._algebra.constant(word.constant, word.domain) for word in used if word.constant is not None
        }
        self._outlines[block] = _Outline([*map(self._step, ops)], 1 + len(ops) + len(used) + defined, constants)
        return self._outlines[block]

    def _step(self, op: Op) -> Step:
        """The kinds that fill the innermost loops are taken apart once, here."""
        words, width = op.arguments, len(op.results)
        match op:
            case ir.Select():
                return self._selecting(op.results, words[0], words[1 : 1 + width], words[1 + width :])
            case ir.Multiple():
                return self._adding(op, [None] * width, words)
            case ir.Add():
                return self._adding(op, words[:width], words[width:])
            case ir.Digit():
                return self._taking_digit(op)
            case ir.Shift():
                return partial(self._run_on_words, op)
        return partial(self._run, op)

    def _selecting(self, results: Words, condition: Value, if_true: Words, if_false: Words) -> Step:
        select, choices = self._algebra.select, list(zip(results, if_true, if_false, strict=True))

        def step(values: Values) -> None:
            for result, a, b in choices:
                values[result] = select(values[condition], values[a], values[b])

        return step

    def _adding(self, op: ir.Linear, a: Sequence[Value | None], b: Words) -> Step:
        """a + factor · b, where a word of `a` that is None is 0."""
        real, imaginary, non_residue = op.factor
        addends = [self._repeated(real, word) for word in b]
        if len(b) > 1 and imaginary:
            addends[0] += self._repeated(non_residue * imaginary, b[1])
            addends[1] += self._repeated(imaginary, b[0])
        sums, domain = list(zip(op.results, a, addends, strict=True)), op.results[0].domain

        def step(values: Values) -> None:
            for result, first, others in sums:
                total = ZERO if first is None else values[first]
                for combine, word in others:
                    total = combine(total, values[word], domain)
                values[result] = total

        return step

    def _repeated(self, times: int, word: Value) -> list[tuple[Arithmetic, Value]]:
        return [(self._algebra.add if times > 0 else self._algebra.subtract, word)] * abs(times)

    def _taking_digit(self, op: ir.Digit) -> Step:
        (result,), (word, position) = op.results, op.arguments
        bits = result.domain.bits
        # Beyond the word every digit is 0, and would tell nothing.
        telling = min(-(-bits // max(1, op.bits)), POSITIONS)

        def step(values: Values) -> None:
            start = self._index(op, values[position], POSITIONS, telling) * op.bits
            values[result] = algebra.bits_of(values[word], start, op.bits, bits)

        return step

    def _run_on_words(self, op: Op, values: Values) -> None:
        values[op.results[0]] = self._on_words(op, [*map(values.__getitem__, op.arguments)])

    def _run(self, op: Op, values: Values) -> None:
        results = self._op(op, [*map(values.__getitem__, op.arguments)], values)
        values.update(zip(op.results, results, strict=True))

    def _op(self, op: Op, words: list[Term], values: Values) -> Sequence[Term]:
        terms, scenario, width = self._algebra, self._scenario, len(op.results)
        match op:
            case ir.Mul() | ir.Square() if width == 2:
                return self._pair_product(op, words[:width], words[-width:])
            case ir.Mul() | ir.Square() | ir.Scale():
                return [terms.multiply(word, words[-1], op.results[0].domain) for word in words[:width]]
            case ir.Call():
                name = self._summary(op.callee)
                return algebra.formula(name, words, width) if name else self.call(op.callee, words)
            case ir.Conjugate():
                return [words[0], terms.subtract(ZERO, words[1], op.results[0].domain)]
            case ir.Lift():
                return [terms.lift(word, op.results[0].domain) for word in words]
            case ir.Lower():
                return [terms.lower(word, op.arguments[0].domain) for word in words]
            case ir.Get() | ir.Put():
                return self._indexed(op, words[0], words[1:])
            case ir.If():
                return self._if(op, words[0], values)
            case ir.Loop():
                return self._loop(op, words[0], words[1:], values)
            case ir.StreamLoop():
                return self._stream(op, words, values)
            case ir.Receive():
                return scenario.receive(op.port) or ()
            case ir.Send():
                scenario.output(scenario.signature.outputs[op.port], words)
                return ()
        return [self._on_words(op, words)]

    def _pair_product(self, op: ir.Mul | ir.Square, a: list[Term], b: list[Term]) -> list[Term]:
        terms, domain = self._algebra, op.results[0].domain
        real = self._plus(op, terms.multiply(a[0], b[0], domain), op.non_residue, terms.multiply(a[1], b[1], domain))
        imaginary = terms.add(terms.multiply(a[0], b[1], domain), terms.multiply(a[1], b[0], domain), domain)
        return [real, imaginary]

    def _plus(self, op: Op, total: Term, times: int, word: Term) -> Term:
        step = self._algebra.add if times > 0 else self._algebra.subtract
        for _ in range(abs(times)):
            total = step(total, word, op.results[0].domain)
        return total

    def _on_words(self, op: Op, words: list[Term]) -> Term:
        bits = op.results[0].domain.bits
        match op:
            case ir.Frobenius():
                return self._algebra.frobenius(words[0], op.times)
            case ir.ShiftLeft():
                return algebra.shifted_left(words[0], op.bits, bits)
            case ir.ShiftRight():
                return algebra.bits_of(words[0], op.bits, bits, bits)
            case ir.LowBits():
                return algebra.bits_of(words[0], 0, op.bits, bits)
            case ir.Equal():
                return self._algebra.equal(words[: len(words) // 2], words[len(words) // 2 :])
            case ir.Not():
                return self._algebra.negation(words[0])
            case ir.Less():
                return algebra.less(*words)
            case ir.Declassify():
                return words[0]
        raise Inconclusive(f"the operation `{op.name}` has no meaning for the validator", op.origin)

    def _indexed(self, op: Op, index: Term, words: list[Term]) -> list[Term]:
        if isinstance(op, ir.Get):
            size = len(op.results)
            start = size * self._index(op, index, len(words) // size)
            return words[start : start + size]
        array, entry = words[: len(op.results)], words[len(op.results) :]
        start = len(entry) * self._index(op, index, len(array) // len(entry))
        array[start : start + len(entry)] = entry
        return array

    def _index(self, op: Op, word: Term, bound: int, wanted: int | None = None) -> int:
        index = self._choices.below(op, word, wanted or bound)
        if index >= bound:
            what = "the position of a bit or digit" if isinstance(op, ir.Digit) else "this index"
            error = OutOfRange(f"{what} reaches {index:,}, and must be below {bound:,}", op.origin)
            error.is_avoidable = self._choices.lower(word, bound - 1)
            raise error
        return index

    def _if(self, op: Op, word: Term, values: Values) -> Sequence[Term]:
        condition = algebra.lowest_bit(word)
        try:
            return self._block(op.blocks[0 if self._choices.branch(op, condition) else 1], (), values)
        except OutOfRange as error:
            error.is_avoidable = error.is_avoidable or self._choices.turn(condition)
            raise

    def _loop(self, op: Op, count: Term, carried: Sequence[Term], values: Values) -> Sequence[Term]:
        for number in range(self._choices.count(op, count) % 2**LOOP_COUNT_BITS):
            try:
                carried = self._block(op.blocks[0], [Term(number), *carried], values)
            except OutOfRange as error:
                error.is_avoidable = error.is_avoidable or self._choices.lower(count, number)
                raise
        return carried

    def _stream(self, op: ir.StreamLoop, carried: Sequence[Term], values: Values) -> Sequence[Term]:
        for number in range(self._choices.stream_length):
            elements: list[Term] = []
            for port, _ in op.inputs:
                elements += self._scenario.receive(port) or ()
            try:
                carried = self._block(op.blocks[0], [*elements, *carried], values)
            except OutOfRange as error:
                if not error.is_avoidable:
                    self._choices.stream_length, error.is_avoidable = number, True
                raise
        return carried


class BranchlessIrRun(IrRun):
    """For a machine without branches, which computes both arms of an `if`, and visits every entry for an unknown index.

    `pair_calls` has, by the numbers of the arguments, the results of each formula that took two pairs and gave one.
    """

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.pair_calls: dict[tuple[int, ...], dict[Function, Sequence[Term]]] = {}

    def call(self, function: Function, arguments: Sequence[Term]) -> Sequence[Term]:
        results = super().call(function, arguments)
        if (len(arguments), len(results)) == (4, 2) and function.is_formula:
            self.pair_calls.setdefault(tuple(algebra.numbers(arguments)), {})[function] = results
        return results

    def _if(self, op: Op, word: Term, values: Values) -> Sequence[Term]:
        if word.is_known:
            return self._block(op.blocks[0 if word.number else 1], (), values)
        yes, no = (self._block(block, (), values) for block in op.blocks)
        return [self._algebra.select(word, a, b) for a, b in zip(yes, no, strict=True)]

    def _indexed(self, op: Op, index: Term, words: list[Term]) -> list[Term]:
        """What an index outside its array gives is an unknown of its own, so the code is right if it is never used."""
        assert isinstance(op, ir.Get | ir.Put)
        if not index.is_known:
            return self._at_any_index(op, index, words)
        try:
            return super()._indexed(op, index, words)
        except OutOfRange:
            return [self._algebra.variable(("no entry", each.number), False) for each in op.results]

    def _at_any_index(self, op: ir.Get | ir.Put, index: Term, words: list[Term]) -> list[Term]:
        size, length = len(op.entry), len(op.array)
        results = words[: len(op.results)]
        for position in range(length):
            number, part = divmod(position, size)
            is_it = self._algebra.equal([index], [Term(number)])
            if isinstance(op, ir.Get):
                results[part] = self._algebra.select(is_it, words[position], results[part])
            else:
                results[position] = self._algebra.select(is_it, words[length + part], words[position])
        return results

    def _taking_digit(self, op: ir.Digit) -> Step:
        (result,), (word, position) = op.results, op.arguments

        def step(values: Values) -> None:
            values[result] = algebra.digit_of(values[word], values[position], op.bits, result.domain.bits)

        return step
