"""Executes the IR on unknown words, in the form in which the machine stores them."""

from collections.abc import Callable, Sequence

from ..ir import Block, Function, Op, Value
from ..semantics import ARITHMETIC, MULTIPLES, SUMS
from . import algebra
from .algebra import Inconclusive, Scenario, Word

ZERO = Word(0)


class IrRun:
    """`summary` names the functions that are not to be entered, since the machine's side does not enter them either."""

    def __init__(self, scenario: Scenario, summary: Callable[[Function], str | None] = lambda _: None) -> None:
        self._scenario = scenario
        self._summary = summary

    def program(self, function: Function) -> None:
        scenario = self._scenario
        inputs = [
            word for port in scenario.signature.inputs if port.address is not None for word in scenario.input(port)
        ]
        words = list(self.call(function, inputs))
        for port in scenario.signature.outputs:
            if port.address is not None:
                scenario.output(port, words[: port.words])
                del words[: port.words]

    def call(self, function: Function, arguments: Sequence[Word]) -> Sequence[Word]:
        return self._block(function.body, arguments, {})

    def _block(self, block: Block, arguments: Sequence[Word], values: dict[Value, Word]) -> Sequence[Word]:
        def read(words: Sequence[Value]) -> list[Word]:
            return [values[word] if word.constant is None else _stored(word) for word in words]

        values.update(zip(block.parameters, arguments, strict=True))
        for op in block.ops:
            self._scenario.step()
            values.update(zip(op.results, self._op(op, read(op.arguments), values), strict=True))
        return read(block.yields)

    def _op(self, op: Op, words: list[Word], values: dict[Value, Word]) -> Sequence[Word]:
        scenario, width = self._scenario, len(op.results)
        match op.opcode:
            case opcode if opcode in ARITHMETIC:
                return _arithmetic(op, words[:width], words[width:])
            case "lift" | "lower":
                field = (op.results if op.opcode == "lift" else op.arguments)[0].domain
                factor = Word(pow(4, field.bits, field.modulus) if op.opcode == "lift" else 1)
                return [algebra.ring("*", word, factor, field.modulus, field.bits) for word in words]
            case "call":
                name = self._summary(op.attribute)
                return algebra.formula(name, words, width) if name else self.call(op.attribute, words)
            case "select":
                condition = algebra.bits_of(words[0], 0, 1)
                return [algebra.select(condition, words[1 + each], words[1 + width + each]) for each in range(width)]
            case "get" | "put":
                return _indexed(op, words[0].sample, words[1:])
            case "if":
                return self._block(op.blocks[0 if scenario.decide(algebra.bits_of(words[0], 0, 1)) else 1], (), values)
            case "loop":
                carried: Sequence[Word] = words[1:]
                for number in range(words[0].sample & 0xFFFF):
                    scenario.step()
                    carried = self._block(op.blocks[0], [Word(number), *carried], values)
                return carried
            case "stream":
                while all(elements := [scenario.receive(port) or [] for port, _ in op.attribute]):
                    scenario.step()
                    words = list(
                        self._block(op.blocks[0], [*(word for each in elements for word in each), *words], values)
                    )
                return words
            case "receive":
                return scenario.receive(op.attribute) or ()
            case "send":
                scenario.output(scenario.signature.outputs[op.attribute], words)
                return ()
        return [_on_words(op, words)]


def _stored(constant: Value) -> Word:
    domain, number = constant.domain, constant.constant or 0
    return Word(number if domain.plain else number * 2**domain.bits % domain.modulus)


def _arithmetic(op: Op, a: list[Word], b: list[Word]) -> list[Word]:
    domain = op.results[0].domain

    def ring(x: Word, operator: str, y: Word) -> Word:
        return algebra.ring(operator, x, y, domain.modulus, domain.bits)

    def product(x: list[Word], y: list[Word]) -> list[Word]:
        if len(y) == 1:
            return [ring(word, "*", y[0]) for word in x]
        real = ring(ring(x[0], "*", y[0]), "-", ring(x[1], "*", y[1]))
        return [real, ring(ring(x[0], "*", y[1]), "+", ring(x[1], "*", y[0]))]

    def multiple(x: list[Word], factor: tuple[int, int]) -> list[Word]:
        if factor in ((1, 0), (-1, 0)):
            return x if factor[0] == 1 else [ring(ZERO, "-", word) for word in x]
        return product(x, [Word(part * 2**domain.bits % domain.modulus) for part in factor[: len(x)]])

    if op.opcode in SUMS:
        return [ring(x, "+", y) for x, y in zip(a, multiple(b, SUMS[op.opcode]), strict=True)]
    if op.opcode in MULTIPLES:
        return multiple(a, MULTIPLES[op.opcode])
    return [a[0], ring(ZERO, "-", a[1])] if op.opcode == "conjugate" else product(a, b or a)


def _indexed(op: Op, index: int, words: list[Word]) -> list[Word]:
    length = len(words) if op.opcode == "get" else len(op.results)
    size = len(op.results) if op.opcode == "get" else len(words) - length
    if (index + 1) * size > length:
        raise Inconclusive("an index that depends on the inputs is outside its array")
    if op.opcode == "get":
        return words[index * size :][:size]
    return words[: index * size] + words[length:] + words[(index + 1) * size : length]


def _on_words(op: Op, words: list[Word]) -> Word:
    bits = op.results[0].domain.bits
    match op.opcode:
        case "shl":
            return algebra.shifted_left(words[0], op.attribute, bits)
        case "shr":
            return algebra.bits_of(words[0], op.attribute, bits)
        case "low":
            return algebra.bits_of(words[0], 0, op.attribute)
        case "digit" if words[1].sample < 512:
            return algebra.bits_of(words[0], words[1].sample * op.attribute, op.attribute)
        case "digit":
            raise Inconclusive("a digit's index that depends on the inputs is too large")
        case "equal":
            return algebra.equal(words[: len(words) // 2], words[len(words) // 2 :])
        case "not":
            return algebra.equal(words, [ZERO])
        case "less":
            return algebra.less(*words)
    (word,) = words
    return word
