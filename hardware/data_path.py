"""The data path: M0 and the units around it, with the flag and the index."""

from amaranth import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import INDEX_BITS, LOOP_COUNT_BITS, M0_WORDS, Machine
from pairc.isa.machine.micro_operations import Function

from .adder import ModularAdder
from .control_table import CODES, ControlTable, Kind
from .formats import NO_WORD, one_of
from .m0 import M0
from .multiplier import Multiplier
from .sequencer import step_layout
from .word_unit import WordUnit


class DataPath(wiring.Component):
    """A step's result is written as it ends. `stored` is what a transfer would take to a memory."""

    def __init__(self, machine: Machine, table: ControlTable) -> None:
        self._machine = machine
        word = machine.word_bits
        super().__init__(
            {
                "step": In(step_layout(table)),
                "step_ends": In(1),
                "wipe": In(1),
                "wiped_word": In(range(M0_WORDS)),
                "scaled_index": In(INDEX_BITS + table.scaled_bits),
                "finished": In(LOOP_COUNT_BITS),
                "modulus": In(word),
                "inverse": In(machine.multiplier.digit_bits),
                "loaded": In(word),
                # The host's answer to a `receive`.
                "answers": In(1),
                "has_element": In(1),
                "flag": Out(1),
                "index": Out(INDEX_BITS),
                "rounds": Out(LOOP_COUNT_BITS),
                "stored": Out(word),
                "result": Out(word),
                "writes_m0": Out(1),
                "multiplies": Out(1),
                "adds": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step, word = self.step, self._machine.word_bits

        def is_(*functions: Function) -> Value:
            return step.function.matches(*(CODES[function] for function in functions))

        m0 = m.submodules.m0 = M0(word)
        adder = m.submodules.adder = ModularAdder(word)
        word_unit = m.submodules.word_unit = WordUnit(word, max(len(step.n), len(self.scaled_index)))
        multiplier = Multiplier(self._machine.multiplier)
        product_ends = Signal()
        m.submodules.multiplier = ResetInserter(product_ends)(multiplier)

        for unit in (adder, multiplier, word_unit):
            m.d.comb += [unit.a.eq(m0.a), unit.b.eq(m0.b)]
        m.d.comb += [
            self.multiplies.eq(is_(Function.MULTIPLY)),
            self.adds.eq(is_(Function.ADD, Function.SUBTRACT)),
            product_ends.eq(self.multiplies & self.step_ends),
            multiplier.enable.eq(self.multiplies),
            multiplier.modulus.eq(self.modulus),
            multiplier.inverse.eq(self.inverse),
            adder.modulus.eq(self.modulus),
            adder.unreduced.eq(multiplier.product),
            adder.reduces.eq(self.multiplies),
            adder.subtracts.eq(is_(Function.SUBTRACT, Function.EQUAL, Function.ALSO_EQUAL, Function.LESS)),
            word_unit.function.eq(step.function),
            word_unit.n.eq(Mux(is_(Function.DIGIT), self.scaled_index, step.n)),
            word_unit.bits.eq(step.bits),
            word_unit.flag.eq(self.flag),
        ]

        # What is not its turn gives zero, so the results need only be joined. That also gives the wipe its zeros.
        loads = (step.kind == Kind.LOAD) | (step.kind == Kind.FORWARD)
        number = one_of(
            [(is_(Function.LITERAL), step.n), (step.reads_flag, self.flag), (step.reads_finished, self.finished)]
        )
        computed = one_of([(self.adds | self.multiplies, adder.result), (loads, self.loaded)])
        m.d.comb += [
            self.result.eq(computed | word_unit.result | number),
            self.writes_m0.eq(self.step_ends & (step.target != NO_WORD)),
            self.stored.eq(Mux(step.kind == Kind.FORWARD, self.loaded, m0.a)),
            self.rounds.eq(m0.a),
            m0.a_address.eq(step.a),
            m0.b_address.eq(step.b),
            m0.target.eq(Mux(self.wipe, self.wiped_word, step.target)),
            m0.data.eq(self.result),
            m0.write.eq(self.step_ends | self.wipe),
        ]

        equal = is_(Function.EQUAL) | (is_(Function.ALSO_EQUAL) & self.flag)
        with m.If(self.answers):
            m.d.sync += self.flag.eq(self.has_element)
        with m.Elif(self.step_ends & step.sets_flag):
            m.d.sync += self.flag.eq((equal & adder.equal) | (is_(Function.LESS) & adder.less) | word_unit.result[0])
        with m.If(self.step_ends & step.sets_index):
            n, low = step.n[:INDEX_BITS], m0.a[:INDEX_BITS]
            m.d.sync += self.index.eq(Mux(is_(Function.OFFSET_DOWN), n - low, n + low))
        return m
