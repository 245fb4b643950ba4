"""The functions of a lane that take no cycle of their own. Its operations share the adders and the shifters."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value

from pairc.isa import LARGEST_ADDED_NONRESIDUE, PaircError, ParallelMachine, PolynomialField, micro, number

from ..adder import ModularAdder
from ..formats import one_of, saturated, wire
from .polynomials import PolynomialLogic, negated

Function = micro.Function
# What one operation asks of a shared part: whether it is the one at work, and the part's inputs.
_Use = tuple[Value, Sequence[Value]]


class SharedLogic:
    """`apply` the steps of each operation, and then `finish`. An operation's nth sum takes the nth adder."""

    def __init__(self, m: Module, machine: ParallelMachine, name: str) -> None:
        self._m, self._machine, self._name = m, machine, name
        field = machine.field
        self._polynomials = PolynomialLogic(m, field, f"{name}_term") if isinstance(field, PolynomialField) else None
        self._uses: dict[tuple[str, int], list[_Use]] = defaultdict(list)
        self._results: dict[tuple[str, int], Signal] = {}
        self._taken: Counter[tuple[str, str]] = Counter()

    def apply(
        self, operation: str, is_active: Value, step: micro.Compute, values: Sequence[Value], modulus: int, n: Value
    ) -> Value:
        """`values` are those that the step `reads`, and `n` is the number in the word."""
        word_bits = self._machine.word_bits
        shift, bits = (n if each is micro.Parameter.N else Const(each) for each in (step.n, step.bits))

        def shared(part: str, *inputs: Value) -> Value:
            key = part, self._taken[operation, part]
            self._taken[operation, part] += 1
            self._uses[key].append((is_active, inputs))
            return self._results.setdefault(key, Signal(self._machine.stored_bits, name=f"{self._name}_{part}{key[1]}"))

        match step.function:
            case Function.ADD | Function.SUBTRACT:
                return shared("adder", *values, Const(step.function is Function.SUBTRACT), Const(modulus))
            case Function.FROBENIUS if logic := self._polynomials:
                return Cat(logic.frobenius(logic.planes(values[0]), number(step.n)))
            # In a prime field, Frobenius's map is the identity.
            case Function.MOVE | Function.FROBENIUS:
                return values[0]
            case Function.LITERAL:
                return shift
            case Function.SELECT:
                return Mux(values[2], values[0], values[1])
            case Function.EQUAL:
                return values[0] == values[1]
            case Function.LESS:
                return values[0] < values[1]
            case Function.SHIFT_LEFT:
                return (values[0] << saturated(shift, word_bits.bit_length()))[:word_bits]
            case Function.BITS if micro.Parameter.N not in (step.n, step.bits):
                return values[0][step.n :][: step.bits]
            case Function.BITS:
                return shared("shifter", values[0], shift, bits)
            case Function.DIGIT:
                position, width = (saturated(each, word_bits.bit_length()) for each in (values[1], bits))
                return shared("shifter", values[0], position * width, bits)
        limit = LARGEST_ADDED_NONRESIDUE
        raise PaircError(f"a core needs a non-residue from -{limit} to {limit}")

    def finish(self) -> None:
        for (part, nth), uses in self._uses.items():
            inputs = []
            for position in range(len(uses[0][1])):
                chosen = one_of((is_active, given[position]) for is_active, given in uses)
                inputs.append(wire(self._m, f"{self._name}_{part}{nth}_input{position}", chosen))
            result = self._sum(nth, *inputs) if part == "adder" else self._bits(*inputs)
            self._m.d.comb += self._results[part, nth].eq(result)

    def _sum(self, nth: int, a: Value, b: Value, subtracts: Value, modulus: Value) -> Value:
        if logic := self._polynomials:
            left, right = logic.planes(a), logic.planes(b)
            signed = logic.named(tuple(map(partial(Mux, subtracts), negated(right), right)))
            return Cat(logic.add(left, signed))
        m, word_bits = self._m, self._machine.word_bits
        adder = m.submodules[f"{self._name}_modular_adder{nth}"] = ModularAdder(word_bits)
        moduli = Array(Const(each, word_bits) for each in self._machine.moduli)
        m.d.comb += [adder.a.eq(a), adder.b.eq(b), adder.subtracts.eq(subtracts), adder.modulus.eq(moduli[modulus])]
        return adder.result

    def _bits(self, word: Value, shift: Value, count: Value) -> Value:
        word_bits = self._machine.word_bits
        count = wire(self._m, f"{self._name}_count", saturated(count, word_bits.bit_length()))
        return (word >> saturated(shift, word_bits.bit_length())) & Cat(count > bit for bit in range(word_bits))
