"""What the IR means, as an interpreter. Constant folding, fingerprints and the checks of alternatives rest on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from pairc.isa import LOOP_COUNT_BITS, Origin, PolynomialField

from ..errors import CompileError
from .factors import MINUS_ONE
from .operations import (
    Add,
    Arithmetic,
    Call,
    Conversion,
    Declassify,
    Digit,
    Equal,
    Frobenius,
    Get,
    If,
    Less,
    Loop,
    LowBits,
    Multiple,
    Not,
    Put,
    Select,
    ShiftLeft,
    ShiftRight,
    Stop,
)
from .structure import Block, Domain, Function, Op, Value, Words, constants
from .tracing import traced

MAX_STEPS = 1_000_000
CALLS_BEFORE_COMPILING = 8
MAX_COMPILED_STEPS = 2000
MAX_ROUNDS = (1 << LOOP_COUNT_BITS) - 1


def _in_polynomial_field(field: PolynomialField, op: Arithmetic, a: int, b: int) -> int:
    """A binary or ternary field has no pairs, and its words are not integers, so `compute` cannot serve."""
    if not isinstance(op, Add | Multiple):
        return field.multiply(a, b)
    total = a if isinstance(op, Add) else 0
    step = field.add if op.factor.real > 0 else field.subtract
    for _ in range(abs(op.factor.real)):
        total = step(total, b)
    return total


def _arithmetic(op: Arithmetic, arguments: Sequence[int]) -> Sequence[int]:
    domain, width = op.results[0].domain, len(op.results)
    if domain.polynomials:
        return [_in_polynomial_field(domain.polynomials, op, arguments[0], arguments[-1])]
    results = op.compute(arguments[:width], arguments[width:])
    if not domain.is_reduced and isinstance(op, Add) and op.factor == MINUS_ONE and results[0] >= 0:
        return results  # `@difference` takes Words above the modulus too.
    return [result % domain.modulus for result in results]


def _on_plain_words(op: Op, words: Sequence[int]) -> int:
    """The result, before it is cut to the size of a word."""
    match op:
        case ShiftLeft():
            return words[0] << op.bits
        case ShiftRight():
            return words[0] >> op.bits
        case LowBits():
            return words[0] % (1 << op.bits)
        case Digit():
            word, position = words
            check_position(position, op.results[0].domain, op.origin)
            return (word >> min(position, MAX_ROUNDS) * op.bits) % (1 << op.bits)
        case Equal():
            half = len(words) // 2
            return words[:half] == words[half:]
        case Less():
            return words[0] < words[1]
        case Not():
            return not words[0]
    raise NotImplementedError(f"`{op.name}` has no meaning at compile time")


def _indexed(op: Get | Put, index: int, words: Sequence[int]) -> Sequence[int]:
    length, size = len(op.array), len(op.entry)
    start = index * size
    if start + size > length:
        raise CompileError(f"the index {index} is outside an array of {length // size}", op.origin)
    if isinstance(op, Get):
        return words[start : start + size]
    array, entry = words[:length], words[length:]
    return [*array[:start], *entry, *array[start + size :]]


def check_rounds(rounds: int, origin: Origin) -> None:
    if rounds > MAX_ROUNDS:
        raise CompileError(f"a loop makes at most {MAX_ROUNDS:,} rounds, not {rounds:,}", origin)


def check_position(position: int, words: Domain, origin: Origin) -> None:
    if words.positions is not None and position >= words.positions:
        raise CompileError(f"the position of a bit or a digit is below {words.positions}, not {position}", origin)


@dataclass
class _Usage:
    """How often a formula was interpreted, the steps that takes, and its faster form once it has one."""

    calls: int = 0
    steps: int = 0
    compiled: Callable[[Sequence[int]], Sequence[int]] | None = None


_usages: WeakKeyDictionary[Function, _Usage] = WeakKeyDictionary()


class Interpreter:
    def __init__(self, compiling: bool = True) -> None:
        self._steps = 0
        self._compiling = compiling

    def call(self, function: Function, arguments: Sequence[int]) -> Sequence[int]:
        """A formula that is called again and again, as in a pairing of constants, is compiled to Python."""
        if (
            not self._compiling
            or not function.is_formula
            or any(word.domain.polynomials for word in function.body.yields)
        ):
            return self.block(function.body, arguments, {})
        usage = _usages.setdefault(function, _Usage())
        if usage.compiled is None and usage.calls >= CALLS_BEFORE_COMPILING and usage.steps <= MAX_COMPILED_STEPS:
            usage.compiled = traced(partial(Interpreter(compiling=False).call, function), len(arguments))
        if usage.compiled:
            self._steps += usage.steps
            return usage.compiled(arguments)
        before = self._steps
        results = self.block(function.body, arguments, {})
        usage.calls, usage.steps = usage.calls + 1, self._steps - before
        return results

    def operation(self, op: Op, arguments: Sequence[int], values: dict[Value, int]) -> Sequence[int]:
        """The results of an operation without effects. `values` has what its blocks use from outside."""
        match op:
            case Arithmetic():
                return _arithmetic(op, arguments)
            case Call():
                return self.call(op.callee, arguments)
            case If():
                return self.block(op.blocks[0 if arguments[0] else 1], (), values)
            case Loop():
                return self._loop(op, arguments[0], arguments[1:], values)
            case Select():
                width = len(op.results)
                return arguments[1 : 1 + width] if arguments[0] else arguments[1 + width :]
            case Get() | Put():
                return _indexed(op, arguments[0], arguments[1:])
            case Declassify():
                return arguments
            case Stop():
                return ()
        domain = op.results[0].domain
        if isinstance(op, Conversion):
            return [number % domain.modulus for number in arguments]
        if isinstance(op, Frobenius):
            assert domain.polynomials
            return [domain.polynomials.frobenius(arguments[0], op.times)]
        return [_on_plain_words(op, arguments) & (1 << domain.bits) - 1]

    def _loop(self, op: Loop, rounds: int, carried: Sequence[int], values: dict[Value, int]) -> Sequence[int]:
        check_rounds(rounds, op.origin)
        for number in range(rounds):
            self._steps += 1
            carried = self.block(op.body, [number, *carried], values)
        return carried

    def block(self, block: Block, arguments: Sequence[int], values: dict[Value, int]) -> Sequence[int]:
        def read(words: Sequence[Value]) -> list[int]:
            return [values[word] if word.constant is None else word.constant for word in words]

        values.update(zip(block.parameters, arguments, strict=True))
        for op in block.ops:
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise CompileError(f"a constant takes more than {MAX_STEPS:,} operations to compute", op.origin)
            values.update(zip(op.results, self.operation(op, read(op.arguments), values), strict=True))
        return read(block.yields)


def evaluate(op: Op) -> Words | None:
    """The results of an operation that depends on constants alone."""
    arguments = constants(op.arguments)
    if arguments is None or op.has_effects or isinstance(op, Stop):
        return None
    if any(block.free_values() for block in op.blocks):
        return None
    numbers = Interpreter().operation(op, arguments, {})
    return tuple(result.domain.constant(number) for result, number in zip(op.results, numbers, strict=True))
