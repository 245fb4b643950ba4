"""Instruction selection: turns the IR's arithmetic into the tasks that a stage has, and its constants into parameters.

Each value of the IR stands for a list of signed terms. A sum stays such a list for as long as a wider one can absorb
it, and a sign passes through products and Frobenius maps, so that it mostly ends in a sum and costs nothing. Where no
unit selects or compares, a Bool is the field's 0 or 1, which makes `Not` and `Select` arithmetic too.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

from pairc.isa import LOOP_COUNT_BITS, Origin, parallel

from ... import ir
from ...errors import CompileError
from ...ir.rewriter import Rewriter
from ...ir.structure import Block, Domain, Function, Naming, Op, Value, Words
from ...passes.inlining import flatten
from .datapath import Datapath, Options
from .liveness import without_dead_code
from .operations import Handover, Repeat, Task
from .sums import Sums, Term, negated
from .target import Target

WORD_OPERATIONS: dict[type[Op], type[parallel.WordOperation]] = {
    ir.Select: parallel.Select,
    ir.Equal: parallel.Equal,
    ir.Less: parallel.Less,
    ir.ShiftLeft: parallel.ShiftLeft,
    ir.ShiftRight: parallel.ShiftRight,
    ir.LowBits: parallel.LowBits,
    ir.Digit: parallel.Digit,
}


@dataclass(frozen=True)
class Selected:
    """The function's last parameters stand for `constants`, as they are stored. All its arithmetic is `Task`s."""

    function: Function
    constants: tuple[int, ...]


def select(function: Function, target: Target, datapath: Datapath, keeps_order: bool) -> Selected:
    """A sum is made just before the first task that needs it, which is a good start for the searches that follow.

    With `keeps_order` it is made where the source has it. That may need far fewer registers.
    """
    return _Selector(target, datapath, keeps_order, {}).function(function)


class _Selector:
    def __init__(
        self, target: Target, datapath: Datapath, keeps_order: bool, routines: dict[Function, Selected]
    ) -> None:
        self._keeps_order = keeps_order
        self._target = target
        self._datapath = datapath
        self._routines = routines
        self._machine = target.machine
        self._sums = cache(self._sums_in)
        self._constants: dict[int, Value] = {}
        self._terms: dict[Value, list[Term]] = {}
        self._origins: dict[Value, Origin] = {}
        self._absorbers: dict[Value, Op] = {}
        self._ops: list[Op] = []
        self._origin: Origin = ()

    def function(self, function: Function) -> Selected:
        if any(stage.quadratic_products.keys() - self._datapath.quadratic_products for stage in self._target.stages):
            function = _ProductExpander(self._target, self._datapath).function(function)
        self._origin = function.origin
        body = without_dead_code(function.body)
        self._absorbers = _absorbers(body)
        body = self._block(body)
        body.parameters += tuple(self._constants.values())
        return Selected(replace(function, body=body, namings=self._namings(function)), tuple(self._constants))

    def _sums_in(self, domain: Domain) -> Sums:
        """Plain words add as the first field's elements do."""
        return Sums(self._datapath, self._target.field if domain.plain else domain, self._start, self._constant)

    def _namings(self, function: Function) -> list[Naming]:
        """The source's variables, on the words that now hold them."""
        words = {value: terms[0].word for value, terms in self._terms.items() if [each.sign for each in terms] == [1]}
        return [
            Naming(each.function, each.name, each.type, tuple(map(words.get, each.words, each.words)), each.origin)
            for each in function.namings
        ]

    def _block(self, block: Block) -> Block:
        outer, self._ops = self._ops, []
        for op in block.ops:
            self._origin = op.origin
            self._select(op)
        yields = self._words(block.yields)
        ops, self._ops = self._ops, outer
        return Block(block.parameters, ops, yields)

    def _select(self, op: Op) -> None:
        match op:
            case ir.Call():
                self._call(op)
            case Repeat():
                self._repeat(op)
            case ir.StreamLoop():
                self._repeat(op)
            case Handover() | ir.Send() | ir.Receive():
                self._ops.append(replace(op, arguments=self._words(op.arguments)))
            case ir.Stop():
                words = (self._words((each,))[0] if each.constant is None else each for each in op.arguments)
                self._ops.append(replace(op, arguments=tuple(words)))
            case ir.Conversion() if self._machine.word_operations:
                self._define(op.results[0], [Term(1, self._converted(op))])
            case ir.Conversion() | ir.Declassify():
                for result, argument in zip(op.results, op.arguments, strict=True):
                    self._define(result, self._as_operand(argument))
            case _ if WORD_OPERATIONS.get(type(op)) in self._datapath.word_operations:
                self._define(op.results[0], [Term(1, self._word_operation(op))])
            case ir.Not() if self._machine.compares_and_selects:
                self._select(ir.Equal((*op.arguments, op.results[0].domain.constant(0)), op.results))
            case ir.Add() if op.results[0].domain.plain and self._machine.word_operations:
                signs, sums = "++" if op.factor == ir.ONE else "+-", self._sums(op.results[0].domain)
                self._define(op.results[0], [Term(1, sums.exactly(signs, self._words(op.arguments), op.origin))])
            case ir.Select():
                for result, yes, no in zip(op.results, op.if_true, op.if_false, strict=True):
                    self._define(result, self._choice(op.condition, yes, no))
            case ir.Not():
                self._define(op.results[0], [Term(1, self._constant(1)), *negated(self._as_operand(op.arguments[0]))])
            case ir.Linear() if self._is_on_elements(op):
                self._define(op.results[0], self._linear(op))
            case ir.Mul() | ir.Square() if self._is_on_elements(op):
                a, b = self._term(op.arguments[0]), self._term(op.arguments[-1])
                self._define(op.results[0], [self._product(a, b, op.results[0].domain)])
            case ir.Frobenius():
                self._define(op.results[0], [self._frobenius(self._term(op.arguments[0]), op.times)])
            case _:
                hint = "it computes with single field elements, and knows all indices and integers at compile time"
                if self._machine.word_operations:
                    hint = "its description's `operations` say what it has"
                raise CompileError(f"this machine has no operation for `{op.name}` here", op.origin, hint)

    def _is_on_elements(self, op: Op) -> bool:
        """Plain words add as a prime field's elements do, but not as polynomials."""
        return len(op.results) == 1 and not (op.results[0].domain.plain and self._target.field.polynomials)

    # Values and their terms

    def _define(self, value: Value, terms: list[Term]) -> None:
        self._terms[value], self._origins[value] = terms, self._origin
        absorber = self._absorbers.get(value)
        has_room = len(terms) < self._sums(value.domain).widest or isinstance(absorber, ir.Multiple)
        if self._keeps_order and len(terms) > 1 and not (absorber and has_room):
            self._term(value)

    def _terms_of(self, value: Value) -> list[Term]:
        if value.constant is None:
            return self._terms.get(value, [Term(1, value)])
        if not value.constant:
            return []
        domain, radix = value.domain, self._machine.radix
        return [Term(1, self._constant(value.constant if domain.plain else value.constant * radix % domain.modulus))]

    def _as_operand(self, value: Value) -> list[Term]:
        """The value's terms; but only one, unless the sum that asks is its only user."""
        if len(self._terms_of(value)) > 1 and value not in self._absorbers:
            self._term(value)
        return self._terms_of(value)

    def _term(self, value: Value) -> Term:
        """The value as one word with a sign."""
        terms = self._terms_of(value)
        if len(terms) == 1 and terms[0].sign > 0:
            return terms[0]
        term = self._sums(value.domain).term(terms, self._origins.get(value, self._origin))
        if terms:
            self._terms[value] = [term]
        return term

    def _words(self, values: Words) -> Words:
        """The words that hold the values themselves."""
        words = []
        for value in values:
            sign, word = self._literal(value) or self._term(value)
            if sign < 0:
                word = self._sums(value.domain).negative(word, self._origins[value])
                self._terms[value] = [Term(1, word)]
            words.append(word)
        return tuple(words)

    def _constant(self, number: int) -> Value:
        """A constant holds a register from the start until its last use."""
        if number not in self._constants:
            self._constants[number] = Value(self._target.field)
        return self._constants[number]

    def _literal(self, value: Value) -> Term | None:
        """A small number is made afresh for each use if a unit can, which takes no register for long."""
        options = self._datapath.word_operations.get(parallel.Immediate)
        if options and value.domain.plain and value.constant and not value.constant >> LOOP_COUNT_BITS:
            return Term(1, self._start(options, (), self._origin, (value.constant,)))
        return None

    def _start(self, options: Options, operands: Words, origin: Origin, numbers: tuple[int, ...] = ()) -> Value:
        result = Value(self._target.field)
        self._ops.append(Task(operands, (result,), options, numbers, origin=origin))
        return result

    # Plain words

    def _word_operation(self, op: Op) -> Value:
        options = self._datapath.word_operations[WORD_OPERATIONS[type(op)]]
        numbers = (min(op.bits, self._machine.word_bits),) if isinstance(op, ir.Shift | ir.LowBits | ir.Digit) else ()
        return self._start(options, self._words(op.arguments), self._origin, numbers)

    def _converted(self, op: ir.Conversion) -> Value:
        """A product by the radix's square reduces a word and enters Montgomery's form, and one by 1 leaves it."""
        (word,), radix = self._words(op.arguments), self._machine.radix
        if isinstance(op, ir.Lift):
            field = op.results[0].domain
            factor = radix**2 % field.modulus
        elif radix == 1:
            return word
        else:
            field, factor = op.arguments[0].domain, 1
        return self._product(Term(1, word), Term(1, self._constant(factor)), field).word

    # Arithmetic

    def _linear(self, op: ir.Linear) -> list[Term]:
        """a + factor·b, or factor·a."""
        factor, scaled = op.factor.real, op.arguments[-1]
        if abs(factor) > 1 and self._terms_of(scaled):
            self._term(scaled)
        unmade = [operand for operand in op.arguments if len(self._as_operand(operand)) > 1]
        length = len(op.arguments) + sum(len(self._terms[operand]) - 1 for operand in unmade)
        for operand in sorted(unmade, key=self._urgency):
            if length > self._sums(operand.domain).widest:
                length -= len(self._terms_of(operand)) - 1
                self._term(operand)
        terms = self._terms_of(scaled) * abs(factor)
        if factor < 0:
            terms = negated(terms)
        return self._terms_of(op.arguments[0]) + terms if isinstance(op, ir.Add) else terms

    def _urgency(self, operand: Value) -> tuple[int, int]:
        """Of two sums that do not fit one adder, the longer is made first; of equals, the one whose terms are older."""
        terms = self._terms_of(operand)
        return -len(terms), max((word.number for _, word in terms), default=0)

    def _choice(self, condition: Value, yes: Value, no: Value) -> list[Term]:
        """no + condition·(yes − no)."""
        difference = self._sums(yes.domain).term(self._as_operand(yes) + negated(self._as_operand(no)), self._origin)
        return [*self._terms_of(no), self._product(self._term(condition), difference, yes.domain)]

    def _product(self, a: Term, b: Term, field: Domain) -> Term:
        options = self._datapath.fields[field.modulus].products
        if not options:
            where = "" if field.modulus == self._machine.moduli[0] else f" in {field.name}"
            raise self._datapath.lacks(f"a product{where}", self._origin)
        return Term(a.sign * b.sign, self._start(options, (a.word, b.word), self._origin))

    def _frobenius(self, term: Term, times: int) -> Term:
        field = self._target.field.polynomials
        assert field is not None
        chain = self._datapath.frobenius_chain(times, field.degree)
        if chain is not None:
            sign, word = term
            for step in chain:
                word = self._start(self._datapath.frobenius_maps[step], (word,), self._origin)
            return Term(sign, word)
        # Without such maps, each p-th power takes p − 1 products.
        for _ in range(times):
            base = term
            for _ in range(field.characteristic - 1):
                term = self._product(term, base, self._target.field)
        return term

    # Calls and loops

    def _call(self, call: ir.Call) -> None:
        if product := self._target.quadratic_product(call.callee):
            options = self._datapath.quadratic_products[product.nonresidue]
            if sum(map(self._datapath.write_ports, self._datapath.files)) < len(call.results):
                raise CompileError(
                    f"the machine has too few ports for the results of `{options[0].mnemonic}`", call.origin
                )
            self._ops.append(Task(self._words(call.arguments), call.results, options, origin=call.origin))
            return
        if call.callee not in self._routines:
            selector = _Selector(self._target, self._datapath, self._keeps_order, self._routines)
            self._routines[call.callee] = selector.function(call.callee)
        routine = self._routines[call.callee]
        arguments = self._words(call.arguments) + tuple(map(self._constant, routine.constants))
        self._ops.append(replace(call, arguments=arguments, callee=routine.function))

    def _repeat(self, loop: Repeat | ir.StreamLoop) -> None:
        # What the body takes from outside is made before the loop, and not in each round.
        for block in loop.blocks:
            self._words(tuple(block.free_values()))
        blocks = tuple(map(self._block, loop.blocks))
        self._ops.append(replace(loop, arguments=self._words(loop.arguments), blocks=blocks))


def _absorbers(body: Block) -> dict[Value, Op]:
    """For each value whose one use is in a sum of the same straight code, that sum."""
    uses: Counter[Value] = body.uses()
    absorbers: dict[Value, Op] = {}
    for block in (body, *(block for op in body.walk() for block in op.blocks)):
        nearby: set[Value] = set()
        for op in block.ops:
            if isinstance(op, ir.Linear):
                absorbers |= {value: op for value in op.arguments if value in nearby and uses[value] == 1}
            if op.blocks or op.callees:
                nearby.clear()
            nearby.update(op.results)
    return absorbers


class _ProductExpander(Rewriter):
    """Writes out the quadratic products that only other stages have a unit for."""

    def __init__(self, target: Target, datapath: Datapath) -> None:
        super().__init__()
        self._target = target
        self._datapath = datapath

    def visit(self, op: Op) -> Words:
        if isinstance(op, ir.Call):
            product = self._target.quadratic_product(op.callee)
            if product and product.nonresidue not in self._datapath.quadratic_products:
                return self.inline(replace(op, callee=flatten(op.callee)))
        return self.keep(op)
