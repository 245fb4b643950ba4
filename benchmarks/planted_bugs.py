"""Bugs that an implementer might make, planted in the generated core. The input `mutant` chooses one, or with 0 none.

In Amaranth the last assignment wins, so each bug is a few statements added to a block after its own.
"""

from amaranth import Cat, Elaboratable, Module, Mux, Signal, Value

from pairc.hardware.stacks import Stack
from pairc.hardware.verilator.patch import PatchedCore
from pairc.isa import LOOP_COUNT_BITS, Machine, Rom
from pairc.isa.registers import FaultCode, State

MUTANT_BITS = 16


class PlantedCore(PatchedCore):
    """`bugs` has their names, from number 1."""

    def __init__(self, machine: Machine, rom: Rom) -> None:
        super().__init__(machine, rom)
        self.mutant = Signal(MUTANT_BITS)
        self.bugs: list[str] = []
        self._wires: list[tuple[Value, object]] = []
        self._plant_in_stacks()
        self._plant_in_flow()
        self._plant_in_faults()
        self._plant_in_wires()
        self._plant_in_data_path()

    def ports(self) -> dict[str, Signal]:
        return super().ports() | {"mutant": self.mutant}

    def inputs(self) -> list[Signal]:
        return [*super().inputs(), self.mutant]

    def elaborate(self, platform: object) -> Module:
        m = super().elaborate(platform)
        for is_chosen, statement in self._wires:
            with m.If(is_chosen):
                m.d.comb += statement
        return m

    def _bug(self, name: str) -> Value:
        """Whether this new bug is the chosen one."""
        self.bugs.append(name)
        return self.mutant == len(self.bugs)

    def _rewire(self, name: str, wire: Value, value: Value | int) -> None:
        self._wires.append((self._bug(name), wire.eq(value)))

    def _plant_in_stacks(self) -> None:
        calls, loops, memories = self.flow.calls, self.flow.loops, self.machine.memories
        for depth in sorted({2, 4, memories.call_stack - 1}):
            self._shorten("call", calls, depth)
        for depth in sorted({4, memories.loop_stack - 1}):
            self._shorten("loop", loops, depth)
        newest = loops.top.shape()(loops.frames[: len(loops.top.as_value())])
        is_capped = self._bug("loop counts capped at 7") & loops.push & (loops.frame.rounds > 7)
        _amend(loops, "sync", is_capped, newest.rounds.eq(7))
        overlays = self.flow.commit & (self.decoder.decoded.entry.flow.request == State.OVERLAY)
        clears = self._bug("`overlay` clears the stacks") & overlays
        for stack in (calls, loops):
            _amend(stack, "sync", clears, stack.count.eq(0))

    def _shorten(self, name: str, stack: Stack, depth: int) -> None:
        """It does not fault, which would be easier to see: it loses its oldest entry."""
        lost = stack.frames[depth * len(stack.top.as_value()) :]
        _amend(stack, "sync", self._bug(f"a {name} stack of {depth}"), lost.eq(0))

    def _plant_in_flow(self) -> None:
        flow = self.flow
        is_call = flow.commit & flow.decoded.entry.flow.calls
        _amend(flow, "sync", self._bug("`call` clears the pending bases") & is_call, flow.pending.eq(0))
        overwrites = self._bug("`return` overwrites the pending bases") & flow.calls.pop
        _amend(flow, "sync", overwrites, flow.pending.eq(flow.calls.top.bases))

    def _plant_in_faults(self) -> None:
        sequencer = self.sequencer
        _amend(sequencer, "comb", self._bug("no fault detection at all"), sequencer.cause.eq(FaultCode.NONE))
        for code in (FaultCode.CALL_OVERFLOW, FaultCode.CALL_UNDERFLOW, FaultCode.LOOP_OVERFLOW):
            self._miss(code, sequencer.flow_fault, self.flow.fault)
        self._miss(FaultCode.LOOP_UNDERFLOW, sequencer.flow_fault, self.flow.fault)
        for code in (FaultCode.ADDRESS, FaultCode.CONSTANT_WRITTEN):
            self._miss(code, sequencer.memory_fault, self.memories.fault)
        self._rewire("END_OF_CODE is missed", sequencer.past_the_code, 0)
        self._rewire("ILLEGAL_WORD is missed", sequencer.decoded.legal, 1)

    def _miss(self, code: FaultCode, wire: Value, found: Value) -> None:
        self._rewire(f"{code.name} is missed", wire, Mux(found == code, FaultCode.NONE, found))

    def _plant_in_wires(self) -> None:
        sequencer, data, word = self.sequencer, self.data_path, self.decoder.decoded
        looks_empty = (data.rounds == 0) & data.stored[LOOP_COUNT_BITS:].any()
        self._rewire("`loopword` tests more than 16 bits", self.flow.rounds, Mux(looks_empty, -1, data.rounds))
        is_table = word.entry.source_indexed | word.entry.target_indexed
        self._rewire(
            "an index of 2 bits in `get` and `put`", sequencer.index, Mux(is_table, data.index[:2], data.index)
        )
        self._rewire("an index of 2 bits in `digit`", sequencer.index, Mux(is_table, data.index, data.index[:2]))
        for bits in (8, 9):
            address = sequencer.fetch_position.address[:bits]
            self._rewire(f"microcode addresses of {bits} bits", self.tables.microcode_address, address)
        forms = [form for form in self.machine.microcode.forms.values() if form.steps or form.operation == "call"]
        is_kept = Cat((self.tables.microcode & form.mask) == form.match for form in forms).any()
        self._rewire(
            "a return bit on arithmetic and `call` only", self.flow.decoded.return_bit, word.return_bit & is_kept
        )
        self._rewire("a digit's position of 9 bits", data.scaled_index, sequencer.scaled_index[:9])
        self._rewire("an empty `receive` sets the flag", data.has_element, 1)

    def _plant_in_data_path(self) -> None:
        ignores_top, drops_carry = (
            self._bug("`equal` ignores the top 64 bits"),
            self._bug("a product drops its top carry"),
        )
        elaborate = self.data_path.elaborate

        def amended(platform: object) -> Module:
            m = elaborate(platform)
            adder = m.submodules.adder
            _amend(adder, "comb", ignores_top, adder.equal.eq(adder.a[:-64] == adder.b[:-64]))
            with m.If(drops_carry):
                m.d.comb += adder.unreduced[-1].eq(0)
            return m

        self.data_path.elaborate = amended


def _amend(block: Elaboratable, domain: str, condition: Value, statement: object) -> None:
    elaborate = block.elaborate

    def amended(platform: object) -> Module:
        m = elaborate(platform)
        with m.If(condition):
            m.d[domain] += statement
        return m

    block.elaborate = amended
