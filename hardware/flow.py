"""The flow of control: where the next word is, with the stacks, the bases and the choice of modulus.

All of it is settled in a word's last cycle, in which the next word is fetched.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import LOOP_COUNT_BITS, Machine
from pairc.isa.registers import FaultCode

from .control_table import ControlTable
from .decoder import decoded_layout
from .stacks import Stack, call_frame, loop_frame


class Flow(wiring.Component):
    """`following` and `fault` say what would come of the word, and `commit` makes it so."""

    def __init__(self, machine: Machine, table: ControlTable) -> None:
        formats = table.formats
        self.calls = Stack(call_frame(formats), machine.memories.call_stack)
        self.loops = Stack(loop_frame(formats), machine.memories.loop_stack)
        self.pending = Signal(formats.bases)
        super().__init__(
            {
                "decoded": In(decoded_layout(table)),
                "position": In(formats.position),
                "places": In(formats.bases),
                "flag": In(1),
                "rounds": In(LOOP_COUNT_BITS),
                "moduli": In(formats.modulus + 1),
                "commit": In(1),
                "following": Out(formats.position),
                "fault": Out(FaultCode),
                "wide": Out(1),
                "bases": Out(formats.bases),
                "modulus": Out(formats.modulus),
                "finished": Out(LOOP_COUNT_BITS),
                "in_loop": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        calls, loops = m.submodules.call_stack, m.submodules.loop_stack = self.calls, self.loops
        word, flow = self.decoded, self.decoded.entry.flow
        after = Signal.like(self.position)
        m.d.comb += after.eq(Cat((self.position.address + 1)[: len(after.address)], self.position.microcode))

        rounds = Mux(flow.rounds_from_data, self.rounds, word.n)
        skips_loop = flow.starts_loop & (rounds == 0)
        enters_loop = flow.starts_loop & ~skips_loop
        repeats = self._loop(m, after.address, rounds, enters_loop)

        # The return bit makes a call a tail call, and any other word return.
        pushes = flow.calls & ~word.return_bit
        returns = flow.returns | (word.return_bit & ~flow.calls)
        self._call(m, after, pushes, returns)

        jumps = Mux(self.flag, flow.jumps_if_set, flow.jumps_if_clear)
        address = Mux(jumps | flow.calls | skips_loop, word.target, Mux(repeats, loops.top.start, after.address))
        onward = Cat(address, self.position.microcode | flow.enters_microcode)
        m.d.comb += self.following.eq(Mux(returns, calls.top.position, onward))

        with m.If(self.commit & flow.sets_modulus):
            m.d.sync += self.modulus.eq(word.n)

        with m.If(flow.sets_modulus & (word.n >= self.moduli)):
            m.d.comb += self.fault.eq(FaultCode.ILLEGAL_WORD)
        with m.Elif(enters_loop & loops.full):
            m.d.comb += self.fault.eq(FaultCode.LOOP_OVERFLOW)
        with m.Elif(flow.ends_round & loops.empty):
            m.d.comb += self.fault.eq(FaultCode.LOOP_UNDERFLOW)
        with m.Elif(pushes & calls.full):
            m.d.comb += self.fault.eq(FaultCode.CALL_OVERFLOW)
        with m.Elif(returns & calls.empty):
            m.d.comb += self.fault.eq(FaultCode.CALL_UNDERFLOW)
        return m

    def _loop(self, m: Module, start: Value, rounds: Value, enters: Value) -> Value:
        """Returns whether another round begins."""
        loops, ends_round = self.loops, self.decoded.entry.flow.ends_round
        finished = (loops.top.finished + 1)[:LOOP_COUNT_BITS]
        repeats = ends_round & (finished != loops.top.rounds)
        m.d.comb += [
            loops.push.eq(self.commit & enters),
            loops.replace.eq(self.commit & repeats),
            loops.pop.eq(self.commit & ends_round & ~repeats),
            loops.frame.start.eq(Mux(ends_round, loops.top.start, start)),
            loops.frame.rounds.eq(Mux(ends_round, loops.top.rounds, rounds)),
            loops.frame.finished.eq(Mux(ends_round, finished, 0)),
            self.finished.eq(loops.top.finished),
            self.in_loop.eq(~loops.empty),
        ]
        return repeats

    def _call(self, m: Module, after: Value, pushes: Value, returns: Value) -> None:
        calls, flow = self.calls, self.decoded.entry.flow
        m.d.comb += [
            calls.push.eq(self.commit & pushes),
            calls.pop.eq(self.commit & returns),
            calls.frame.eq(Cat(after, self.wide, self.bases)),
        ]
        with m.If(self.commit):
            with m.If(flow.binds):
                m.d.sync += self.pending.eq(self.places)
            with m.If(returns):
                m.d.sync += [self.bases.eq(calls.top.bases), self.wide.eq(calls.top.wide)]
            with m.Elif(flow.calls):
                m.d.sync += self.bases.eq(self.pending)
                with m.If(flow.enters_microcode):
                    m.d.sync += self.wide.eq(flow.enters_wide)
