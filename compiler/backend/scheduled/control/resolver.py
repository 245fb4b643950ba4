"""If-conversion, and all else that both forms of the code have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import replace
from functools import partial

from pairc.isa import parallel

from .... import ir
from ....errors import CompileError, OutOfRoom
from ....ir.interpreter import check_rounds
from ....ir.structure import Block, Function, Op, Value, Words, constants, fresh
from ....passes.folding import Folder
from .formulas import Formulas
from .loop_variables import LoopVariables
from .steering import known_counters


class Resolver(Folder, ABC):
    """Folding decides whatever is known. A branch that is not known runs both ways, and `Select` picks the results."""

    def __init__(self, formulas: Formulas, most_steps: int) -> None:
        super().__init__()
        self._formulas = formulas
        self._compares = parallel.Equal in formulas.target.machine.word_operations
        self._steps_left = most_steps
        # Whether the arms that are being resolved are those that count; None outside any arm that has probes.
        self._guard: Value | None = None
        # The condition of each `if` around the code that is being resolved, and whether this is its first arm.
        self._arms: list[tuple[Value, bool]] = []

    @abstractmethod
    def _resolve_call(self, call: ir.Call) -> Words:
        """For a function that is no operation of the machine."""

    @abstractmethod
    def _resolve_loop(self, loop: ir.Loop, rounds: int) -> Words: ...

    def function(self, function: Function) -> Function:
        self._variables = LoopVariables(function.namings, self.namings)
        resolved = super().function(function)
        return replace(resolved, namings=self._variables.without_originals(resolved.namings))

    def visit(self, op: Op) -> Words:
        self._steps_left -= 1
        if self._steps_left < 0:
            hint = "a loop's body is repeated for each way that its index steers it"
            raise OutOfRoom("the code is far too large for the instruction memory", op.origin, hint)
        match op:
            case ir.Call() if self._formulas.target.quadratic_product(op.callee):
                return self._quadratic_product(op)
            case ir.Call():
                return self._resolve_call(op)
            case ir.Loop():
                return self._resolve_loop(op, _rounds(op))
            case ir.If() if op.condition.constant is None:
                return self._convert_if(op)
            case ir.Stop() if self._arms:
                conditions, guards = zip(*self._arms, strict=True)
                return self.keep(replace(op, arguments=op.arguments + conditions, guards=guards))
            case ir.StreamLoop():
                return self._resolve_stream(op)
            case ir.Get() | ir.Put() if op.index.constant is None and self._compares:
                return self._visit_all_entries(op)
            case ir.Equal() if constants(op.arguments) is None and not self._compares:
                return self._compare(op)
            case ir.Mul() if op.arguments[0].constant is None and self._formulas.is_small(op.arguments[1:]):
                # The optimiser has done this, unless it is off. But the constant would take a register for long.
                multiple = self._formulas.multiple(op.arguments[1])
                return self.inline(ir.Call(op.arguments[:1], op.results, multiple, origin=op.origin))
        return super().visit(op)

    def _inline_round(self, body: Block, number: int, carried: Words) -> Words:
        index = body.parameters[0].domain.constant(number)
        return self.inline(ir.Call((index, *carried), body.yields, self._as_function(body, frozenset())))

    def _as_function(self, body: Block, unknown: Set[Value]) -> Function:
        namings = [naming for naming in self._variables.within(body) if unknown.isdisjoint(naming.words)]
        return Function("round", (), body, namings=namings)

    def _round(
        self, loop: ir.Iteration, given: Words, counters: Mapping[Value, Value], varying: Set[Value] = frozenset()
    ) -> Block | None:
        """The body, with the carried values in `counters` as constants; or None if it changes one of them.

        The values in `varying` become constants too, but are others in other rounds that run the same code.
        """
        carried = tuple(counters.get(value) or Value(value.domain) for value in loop.carried)
        outer, self.ops = self.ops, []
        yields = self.inline(ir.Call((*given, *carried), loop.body.yields, self._as_function(loop.body, varying)))
        ops, self.ops = self.ops, outer
        if any(
            counters.get(value, following) is not following
            for value, following in zip(loop.carried, yields, strict=True)
        ):
            return None
        parameters = tuple(value for value in (*given, *carried) if value.constant is None)
        return Block(parameters, ops, without_counters(yields, loop, counters))

    def _resolve_stream(self, loop: ir.StreamLoop) -> Words:
        counters = known_counters(loop, loop.initial)
        body = self._round(loop, fresh(loop.given), counters)
        if body is None:
            counters = {}
            body = self._round(loop, fresh(loop.given), counters)
        assert body is not None
        initial, results = (without_counters(words, loop, counters) for words in (loop.initial, loop.results))
        self.ops.append(replace(loop, arguments=initial, results=results, blocks=(body,)))
        return with_counters(loop, counters)

    def _visit_all_entries(self, op: ir.Get | ir.Put) -> Words:
        """No word has an index, so each entry is selected, or replaced, if its number is the one."""
        size, words = len(op.entry), op.index.domain
        entries = [op.array[start : start + size] for start in range(0, len(op.array), size)]

        def chosen(number: int, if_so: Words, if_not: Words) -> Words:
            is_it = self.emit(ir.Equal, (op.index, words.constant(number)), (op.index,))
            pairs = zip(if_so, if_not, strict=True)
            return tuple(self.emit(ir.Select, (*is_it, yes, no), (yes,))[0] for yes, no in pairs)

        if isinstance(op, ir.Put):
            return sum((chosen(number, op.entry, entry) for number, entry in enumerate(entries)), ())
        found = entries[0]
        for number in range(1, len(entries)):
            found = chosen(number, entries[number], found)
        return found

    def _convert_if(self, op: ir.If) -> Words:
        if op.has_effects:
            if_true, if_false = self._guarded_arms(op)
        else:
            if_true, if_false = (self._arm(op, block) for block in op.blocks)
        results: Words = ()
        for yes, no in zip(if_true, if_false, strict=True):
            results += self.emit(ir.Select, (op.condition, yes, no), (yes,))
        return results

    def _arm(self, op: ir.If, block: Block) -> Words:
        self._arms.append((op.condition, block is op.blocks[0]))
        yields = self.splice(block)
        self._arms.pop()
        return yields

    def _guarded_arms(self, op: ir.If) -> list[Words]:
        """What each arm yields. Before one that has probes, the host is told whether it counts."""
        port = self._formulas.target.guard_port
        if port is None:
            hint = "it runs both arms, and selects their results"
            raise CompileError("this machine cannot call on the host under an `if` that data decides", op.origin, hint)
        enclosing, bools = self._guard, op.condition.domain
        outer, false = enclosing or bools.constant(1), bools.constant(0)
        yields = []
        for block, choices in zip(op.blocks, ((outer, false), (false, outer)), strict=True):
            if any(each.has_effects for each in block.ops):
                (self._guard,) = self.emit(ir.Select, (op.condition, *choices), (outer,))
                self.emit(partial(ir.Send, port=port), (self._guard,), ())
            yields.append(self._arm(op, block))
        self._guard = enclosing
        self.emit(partial(ir.Send, port=port), (outer,), ())
        return yields

    def _compare(self, op: ir.Equal) -> Words:
        """Elements are equal if no word's difference is nonzero. A product of Bools is their conjunction."""
        element = (Value(self._formulas.target.field),)
        verdict: Words = (element[0].domain.constant(1),)
        for a, b in zip(op.left, op.right, strict=True):
            difference = self.emit(ir.subtract, (self._lifted(a), self._lifted(b)), element)
            is_zero = self.emit(ir.Not, self._is_nonzero(difference[0], op), element)
            verdict = self.emit(ir.Mul, verdict + is_zero, element)
        return self.emit(ir.Lower, verdict, op.results)

    def _lifted(self, word: Value) -> Value:
        if not word.domain.plain:
            return word
        return self.emit(ir.Lift, (word,), (Value(self._formulas.target.field),))[0]

    def _is_nonzero(self, word: Value, comparison: Op) -> Words:
        if word.constant is not None:
            return (word.domain.constant(int(word.constant != 0)),)
        test = self._formulas.is_nonzero
        call = ir.Call((word,), fresh((word,)), test, origin=comparison.origin)
        return self._resolve_call(call) if test.is_formula else self.keep(call)

    def _quadratic_product(self, call: ir.Call) -> Words:
        if not self._formulas.has_small_factor(call):
            return self.keep(call)
        pattern = tuple(None if word.constant is None else word for word in call.arguments)
        additions = self._formulas.specialised(call.callee, pattern)
        return self.inline(ir.Call(call.arguments, call.results, additions, origin=call.origin))


def without_counters(words: Words, loop: ir.Iteration, counters: Mapping[Value, Value]) -> Words:
    """Of words that stand for the carried values, those that are not known."""
    return tuple(word for word, value in zip(words, loop.carried, strict=True) if value not in counters)


def with_counters(loop: ir.Iteration, counters: Mapping[Value, Value]) -> Words:
    return tuple(counters.get(value, result) for value, result in zip(loop.carried, loop.results, strict=True))


def _rounds(loop: ir.Loop) -> int:
    if loop.count.constant is None:
        hint = "its schedule is fixed in advance"
        raise CompileError("this machine needs a loop's count at compile time", loop.origin, hint)
    check_rounds(loop.count.constant, loop.origin)
    return loop.count.constant
