"""From a function of the IR to steps on a frame.

A routine finds its parameters in the first slots of its frame, and leaves its results there. A callee's frame begins
above all that is live in its caller. A result never overlaps an operand, unless the operation updates that in place.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ... import ir
from ...errors import CompileError
from ...ir.structure import Block, Function, Op, Value, Words
from . import fields, polynomials, words
from .fields import Field
from .frames import Frame
from .routines import Branch, Item, Repetition, Step, routine
from .symbols import LIMB_BITS, Symbol


@dataclass(frozen=True)
class Lowered:
    """`parts` has one function; or, around a stream, those for what comes before, for a round and for the rest."""

    parts: list[Symbol]
    frame_size: int
    depth: int


def lower(function: Function, callees: Mapping[Function, Lowered], limbs: int, inputs: int) -> Lowered:
    """`inputs` is how many input ports the program has. Its outputs are numbered after them."""
    lowering = _Lowering(callees, limbs, inputs)
    lowering.frame.bind(function.body.parameters, 0)
    lowering.parts.append(lowering.block(function.body, 0))
    depth = 1 + max((callees[each].depth for each in function.callees), default=0)
    parts = [routine(function.name, items, limbs) for items in lowering.parts]
    return Lowered(parts, max(lowering.frame.size, len(function.body.yields)), depth)


class _Lowering:
    def __init__(self, callees: Mapping[Function, Lowered], limbs: int, inputs: int) -> None:
        self.frame = Frame(limbs)
        self.parts: list[list[Item]] = []
        self._callees = callees
        self._limbs = limbs
        self._inputs = inputs
        self._wishes: dict[Value, int] = {}
        self._arrays: dict[Words, int] = {}
        self._dying: set[Value] = set()
        self._temporaries: list[tuple[int, int]] = []

    def block(self, block: Block, destination: int) -> list[Item]:
        """The parameters are bound already. The block frees its own values, and leaves its yields at `destination`."""
        frame = self.frame
        outer = frame.items, self._dying, self._temporaries
        frame.items = []
        self._wishes.update((value, slot) for slot, value in enumerate(block.yields, destination))
        last_use = dict.fromkeys(block.parameters, -1)
        for position, op in enumerate(block.ops):
            last_use.update((value, position) for value in _used_by(op) if value in last_use)
            last_use.update(dict.fromkeys(op.results, position))
        last_use.update((value, len(block.ops)) for value in block.yields if value in last_use)
        deaths: dict[int, set[Value]] = {}
        for value, position in last_use.items():
            deaths.setdefault(position, set()).add(value)

        frame.release(deaths.get(-1, ()))
        for position, op in enumerate(block.ops):
            self._dying, self._temporaries = deaths.get(position, set()), []
            self._operation(op)
            frame.release(self._dying)
            for start, length in self._temporaries:
                frame.free(start, length)
        frame.gather(block.yields, destination)
        frame.release(deaths.get(len(block.ops), ()))
        items = frame.items
        frame.items, self._dying, self._temporaries = outer
        return items

    def _operation(self, op: Op) -> None:
        limbs, word_bits = self._limbs, self._limbs * LIMB_BITS
        match op:
            case ir.Arithmetic():
                kernel = fields.arithmetic(self._field(op.results[0]), f"{op.name}{op.width}", fields.recipe(op))
                self._step(kernel, op, *op.elements)
            case ir.Frobenius() if field := op.results[0].domain.polynomials:
                self._step(polynomials.frobenius(field, op.times), op, op.arguments)
            case ir.Lift():
                self._each_word(op, fields.lift(self._field(op.results[0])))
            case ir.Lower() if op.results[0].domain.residues:
                raise CompileError("software has no `@residues`", op.origin, "keep them to an alternative body")
            case ir.Lower():
                self._each_word(op, fields.lower(self._field(op.arguments[0])))
            case ir.ShiftLeft():
                self._step(words.bit_range(limbs, -op.bits, op.results[0].domain.bits), op, op.arguments)
            case ir.ShiftRight():
                self._step(words.bit_range(limbs, op.bits, word_bits - op.bits), op, op.arguments)
            case ir.LowBits():
                self._step(words.bit_range(limbs, 0, op.bits), op, op.arguments)
            case ir.Digit():
                self._step(words.digit(limbs, op.bits), op, (op.word,), (op.index,))
            case ir.Equal():
                self._equal(op)
            case ir.Less():
                self._step(words.less(limbs), op, op.arguments[:1], op.arguments[1:])
            case ir.Not():
                self._step(words.negation(limbs), op, op.arguments)
            case ir.Declassify():
                self._updated(op, op.arguments, ())
            case ir.Select():
                self._select(op)
            case ir.Get():
                kernel = words.indexed(limbs, len(op.entry), len(op.array) // len(op.entry), writes=False)
                self._step(kernel, op, op.array, (op.index,))
            case ir.Put():
                self._put(op)
            case ir.Call():
                self._call(op)
            case ir.Receive():
                self.frame.items.append(Step(words.transfer(), self._result(op), b=op.port))
            case ir.Send():
                element = self._operand(op.arguments)
                self.frame.items.append(Step(words.transfer(), element, b=self._inputs + op.port))
            case ir.If():
                self._if(op)
            case ir.Loop():
                self._loop(op)
            case ir.StreamLoop():
                self._stream(op)
            case _:
                raise NotImplementedError(f"software has no kernel for `{op.name}`")

    def _operand(self, values: Words) -> int:
        """Where the values lie in a row. If they do not, they are copied for the time of this operation."""
        start = self._arrays.get(values, self.frame.start_of(values))
        if start is None:
            start = self._temporary(len(values))
            self.frame.gather(values, start)
        return start

    def _temporary(self, length: int) -> int:
        self._temporaries.append((self.frame.reserve(length), length))
        return self._temporaries[-1][0]

    def _result(self, op: Op, *preferred: int | None) -> int:
        start = self.frame.reserve(len(op.results), *preferred, *map(self._wishes.get, op.results[:1]))
        self.frame.bind(op.results, start)
        return start

    def _let_go(self, values: Iterable[Value]) -> None:
        """Free those that die here, before the operation has its result."""
        dead = self._dying.intersection(values)
        self.frame.release(dead)
        self._dying -= dead

    def _updated(self, op: Op, initial: Words, still_needed: Iterable[Value]) -> int:
        """The result's place, holding `initial`. That stays where it is, if nothing else needs it."""
        self._let_go(set(initial).difference(still_needed))
        start = self._result(op, self.frame.start_of(initial))
        self.frame.gather(initial, start)
        return start

    def _step(self, kernel: Symbol, op: Op, *operands: Words) -> None:
        slots = [self._operand(each) for each in operands]
        self.frame.items.append(Step(kernel, self._result(op), *slots))

    def _field(self, value: Value) -> Field:
        return Field.of(value.domain, self._limbs)

    def _each_word(self, op: Op, kernel: Symbol) -> None:
        sources = [self._operand((word,)) for word in op.arguments]
        self.frame.items += [Step(kernel, slot, source) for slot, source in enumerate(sources, self._result(op))]

    def _equal(self, op: ir.Equal) -> None:
        first = op.left[0]
        used_limbs = self._limbs if first.domain.plain else self._field(first).limbs
        self._step(words.equal(self._limbs, len(op.left), used_limbs), op, op.left, op.right)

    def _select(self, op: ir.Select) -> None:
        operands = self._operand(op.if_true), self._operand((op.condition,))
        result = self._updated(op, op.if_false, (op.condition, *op.if_true))
        self.frame.items.append(Step(words.replace_if(self._limbs, len(op.results)), result, *operands))

    def _put(self, op: ir.Put) -> None:
        operands = self._operand(op.entry), self._operand((op.index,))
        kernel = words.indexed(self._limbs, len(op.entry), len(op.array) // len(op.entry), writes=True)
        result = self._updated(op, op.array, (*op.entry, op.index))
        self.frame.items.append(Step(kernel, result, *operands))

    def _call(self, op: ir.Call) -> None:
        frame, callee = self.frame, self._callees[op.callee]
        self._let_go(op.arguments)
        base = frame.top
        frame.gather(op.arguments, base)
        frame.items.append(Step(callee.parts[0], base))
        frame.size = max(frame.size, base + callee.frame_size)
        result = self._result(op)
        frame.copy({result + word: base + word for word in range(len(op.results))})

    def _if(self, op: ir.If) -> None:
        condition, result = self._operand(op.arguments), self._result(op)
        self.frame.free(result, len(op.results))
        sides = [self.block(each, result) for each in op.blocks]
        self.frame.items.append(Branch(condition, sides))
        self.frame.bind(op.results, result)

    def _loop(self, op: ir.Loop) -> None:
        count, block = op.count, op.body
        index, body = self._carrying(op)
        rounds = self.frame.slots[count] if count.constant is None else count.constant
        is_used = op.index in block.uses()
        self.frame.items.append(Repetition(rounds, count.constant is not None, index if is_used else None, body))

    def _stream(self, op: ir.StreamLoop) -> None:
        slot, body = self._carrying(op)
        transfers: list[Item] = []
        for port, size in op.inputs:
            transfers.append(Step(words.transfer(), slot, b=port))
            slot += size
        self.parts += [self.frame.items, transfers + body]
        self.frame.items = []

    def _carrying(self, op: ir.Iteration) -> tuple[int, list[Item]]:
        """The body of a loop, and where each round finds the parameters that are not carried."""
        frame, block, outer_arrays = self.frame, op.body, dict(self._arrays)
        outside = set(block.free_values())
        # An array that the loop only reads is put in a row once, and not in every round.
        for array in (inner.array for inner in block.walk() if isinstance(inner, ir.Get)):
            if all(word in outside or word.constant is not None for word in array):
                self._arrays[array] = self._operand(array)
        carried = self._updated(op, op.initial, outside.union(op.controls))
        start = frame.reserve(len(op.given))
        frame.bind(op.given, start)
        frame.bind(op.carried, carried)
        body = self.block(block, carried)
        frame.bind(op.results, carried)
        self._arrays = outer_arrays
        return start, body


def _used_by(op: Op) -> list[Value]:
    return [*op.arguments, *(value for block in op.blocks for value in block.uses())]
