"""The registers of `isa/registers.py`, the interrupt and the wipe.

An access that the simulated chip calls a misuse is refused: the bus reports an error, and nothing changes. If the
program is to blame, as for an element that does not fit at its address, the core also enters `FAULT`.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import AnyMachine, Machine
from pairc.isa.machine.microcoded import HOST_WORD_BITS
from pairc.isa.registers import MICROCODE_BIT, REGISTERS, Command, FaultCode, State

from .element_counters import ElementCounters
from .formats import HostFormats, Mode, one_of, saturated, wire
from .loaded_roms import loader_signature

MAP = {register.name: register for register in REGISTERS if register.unit == "coprocessor"}
# How many bits a byte's address has within the core's registers.
ADDRESS_BITS = max(register.offset + 4 * register.count - 1 for register in MAP.values()).bit_length()

# From a bus adapter: one access in one cycle, and none in the next. `address` counts registers.
ACCESS = wiring.Signature(
    {
        "read": Out(1),
        "write": Out(1),
        "address": Out(ADDRESS_BITS - 2),
        "write_data": Out(HOST_WORD_BITS),
        "read_data": In(HOST_WORD_BITS),
        "refused": In(1),
    }
)


class _Loading(NamedTuple):
    """What the loading of a ROM means for the other registers. The defaults are those of a fixed ROM."""

    empties: Value = Const(0)
    takes_word: Value = Const(0)
    is_done: Value = Const(0)
    may_start: Value = Const(1)


class HostInterface(wiring.Component):
    def __init__(self, machine: AnyMachine, formats: HostFormats, relays: bool = False) -> None:
        """A core that `relays` runs between stages takes two more commands."""
        self._machine, self._formats, self._relays = machine, formats, relays
        super().__init__(
            {
                "access": In(ACCESS),
                "interrupt": Out(1),
                "clocked": Out(1),
                "busy": Out(1),
                "wipe": Out(1),
                "wipe_cycle": Out(range(machine.wipe_cycles)),
                "identity": In(32),
                # The sequencer.
                "go": Out(1),
                "resumes": Out(1),
                "answers": Out(1),
                "has_element": Out(1),
                "stops": In(1),
                "stop_state": In(State),
                "stop_cause": In(FaultCode),
                "position": In(formats.position),
                "request": In(formats.n),
                "request_place": In(formats.place),
                **dict.fromkeys(("queues", "collects") if relays else (), Out(1)),
                # The instruction memory.
                "empties_code": Out(1),
                "appends_code": Out(1),
                "code_accepted": In(1),
                # The data memories.
                "place": Out(formats.place),
                "reads": Out(1),
                "writes": Out(1),
                "word": Out(formats.word),
                "fetched": In(formats.word),
                "memory_fault": In(FaultCode),
                **(
                    {"loader": Out(loader_signature(machine))}
                    if isinstance(machine, Machine) and machine.loadable
                    else {}
                ),
            }
        )
        self._state = Signal(State, name="state")
        self._cause = Signal(FaultCode, name="cause")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access, state, value = self.access, self._state, self.access.write_data
        awake = self.clocked & ~self.busy
        m.d.comb += self.busy.eq(state == State.BUSY)

        def command(which: Command, *states: State) -> Value:
            is_allowed = awake & state.matches(*states) if states else self.clocked
            return self._written("command") & (value == which) & is_allowed

        wipes, starts = command(Command.WIPE), command(Command.START, State.IDLE)
        goes_on = command(Command.RESUME, State.OVERLAY, State.RECEIVE, State.SEND)
        sets_clock = self._written("clock") & (value[1:] == 0) & (value[0] | ~self.busy)
        sets_resident = self._written("resident") & awake
        loading = self._load_rom(m, awake & (state == State.IDLE), wipes) if self._machine.loadable else _Loading()
        begins = starts & loading.may_start
        if self._relays:
            m.d.comb += self.queues.eq(command(Command.QUEUE, State.IDLE, State.HALT))
            m.d.comb += self.collects.eq(command(Command.FINISH, State.IDLE, State.HALT))
            begins |= self.queues | self.collects
        m.d.comb += [
            self.empties_code.eq(command(Command.LOAD, State.IDLE, State.OVERLAY) | loading.empties),
            self.appends_code.eq(self._written("code") & awake & self.code_accepted),
            self.resumes.eq(goes_on | command(Command.RESUME_EMPTY, State.RECEIVE)),
            self.go.eq(begins | self.resumes),
            self.answers.eq(self.resumes & (state == State.RECEIVE)),
            self.has_element.eq(goes_on),
            self.reads.eq(self._written("fetch") & awake),
            self.writes.eq(self._written("store") & awake),
        ]
        moves = (self.reads | self.writes) & (self.memory_fault == FaultCode.NONE)
        sets_limb = self._written("word") & awake
        clears = wipes | (self.writes & moves) | loading.takes_word
        limb = self._word(m, sets_limb, fetches=self.reads & moves, clears=clears)
        wipe_ends = self._wipe_and_place(m, wipes)

        resident = Signal(HOST_WORD_BITS)
        with m.If(self.empties_code):
            m.d.sync += resident.eq(0)
        with m.Elif(sets_resident):
            m.d.sync += resident.eq(value)
        with m.If(sets_clock):
            m.d.sync += self.clocked.eq(value[0])

        is_streaming = state.matches(State.RECEIVE, State.SEND)
        counters = ElementCounters(self._machine.counted_streams, 1 + self._formats.port)
        m.submodules.element_counters = ResetInserter(self.wipe)(counters)
        m.d.comb += [
            counters.stream.eq(Cat(state == State.SEND, self.request)),
            counters.moves.eq(goes_on & is_streaming),
        ]
        has_lost_count = is_streaming & ~counters.known

        address = (self.position.address | Const(0, MICROCODE_BIT))[:MICROCODE_BIT]
        readable = {
            "clock": (Const(1), self.clocked),
            "status": (Const(1), state),
            "resident": (self.clocked, resident),
            "rom": (awake, self.identity),
            "request": (awake, self.request),
            "element": (awake & ~has_lost_count, counters.count),
            "fault_cause": (awake, self._cause),
            "fault_address": (awake, Cat(address, self.position.microcode)),
            "word": (awake, limb),
        }
        if self._machine.loadable:
            readable["digest"] = (awake, self.loader.digest_limb)
        answers = [(self._read(name) & is_allowed, data) for name, (is_allowed, data) in readable.items()]
        done = [wipes, self.go, self.empties_code, self.appends_code, sets_clock, sets_resident, sets_limb, moves]
        done += [starts, loading.is_done]
        m.d.comb += [
            access.read_data.eq(one_of(answers)),
            access.refused.eq(~Cat(*done, *(is_answered for is_answered, _ in answers)).any()),
        ]

        pending = Signal()
        m.d.comb += self.interrupt.eq(pending & ~self.busy)
        with m.If(self._read("status") & ~self.busy):
            m.d.sync += pending.eq(0)
        with m.If(wipes | self.go):
            m.d.sync += [state.eq(State.BUSY), self._cause.eq(FaultCode.NONE), pending.eq(1)]
        with m.Elif(self.wipe):
            m.d.sync += state.eq(Mux(wipe_ends, State.IDLE, State.BUSY))
        with m.Elif(starts & ~loading.may_start):
            m.d.sync += [state.eq(State.FAULT), self._cause.eq(FaultCode.UNNAMED_ROM), pending.eq(1)]
        with m.Elif(self.stops):
            m.d.sync += [state.eq(self.stop_state), self._cause.eq(self.stop_cause)]
        with m.Elif(self._is_in_element() & (self.memory_fault != FaultCode.NONE)):
            m.d.sync += [state.eq(State.FAULT), self._cause.eq(self.memory_fault), pending.eq(1)]
        with m.Elif(self._read("element") & awake & has_lost_count):
            m.d.sync += [state.eq(State.FAULT), self._cause.eq(FaultCode.ELEMENTS), pending.eq(1)]
        return m

    def _load_rom(self, m: Module, is_idle: Value, wipes: Value) -> _Loading:
        loader, value = self.loader, self.access.write_data
        commands = wire(m, "commands_loader", self._written("command") & is_idle)
        m.d.comb += [
            loader.empties.eq(commands & (value == Command.LOAD_ROM)),
            loader.adds_constant.eq(commands & (value == Command.ADD_CONSTANT) & loader.accepts_constant),
            loader.adds_modulus.eq(commands & (value == Command.ADD_MODULUS) & loader.accepts_modulus),
            loader.adds_microcode.eq(self._written("microcode") & is_idle & loader.accepts_microcode),
            loader.names.eq(self._written("digest") & is_idle & loader.accepts_name),
            loader.wipes.eq(wipes),
            loader.limb.eq(value),
            loader.word.eq(self.word),
            loader.digest_number.eq(self.access.address - MAP["digest"].offset // 4),
        ]
        takes_word = loader.adds_constant | loader.adds_modulus
        return _Loading(loader.empties, takes_word, takes_word | loader.adds_microcode | loader.names, loader.is_named)

    def _is_at(self, name: str) -> Value:
        first, count = MAP[name].offset // 4, MAP[name].count
        if count == 1:
            return self.access.address == first
        return (self.access.address >= first) & (self.access.address < first + count)

    def _read(self, name: str) -> Value:
        return self.access.read & self._is_at(name)

    def _written(self, name: str) -> Value:
        return self.access.write & self._is_at(name)

    def _is_in_element(self) -> Value:
        return (self.writes & (self._state == State.RECEIVE)) | (self.reads & (self._state == State.SEND))

    def _word(self, m: Module, sets_limb: Value, fetches: Value, clears: Value) -> Value:
        """Returns the limb that is addressed. Those past the machine's word read as zero."""
        number = self.access.address - MAP["word"].offset // 4
        limbs = [Signal(HOST_WORD_BITS, name=f"limb{each}") for each in range(len(self.word) // HOST_WORD_BITS)]
        arrives = Signal()
        m.d.sync += arrives.eq(fetches)
        incoming = Mux(arrives, self.fetched, self.access.write_data.replicate(len(limbs)))
        for each, limb in enumerate(limbs):
            with m.If(clears):
                m.d.sync += limb.eq(0)
            with m.Elif(arrives | (sets_limb & (number == each))):
                m.d.sync += limb.eq(incoming.word_select(each, HOST_WORD_BITS))
        m.d.comb += self.word.eq(Cat(limbs))
        return one_of((number == each, limb) for each, limb in enumerate(limbs))

    def _wipe_and_place(self, m: Module, wipes: Value) -> Value:
        """Address the memories, for the wipe or for the host. Returns whether the wipe is in its last cycle."""
        cycles, bits, count = self._machine.wipe_cycles, self._formats.offset, self.wipe_cycle
        with m.If(wipes):
            m.d.sync += [self.wipe.eq(1), count.eq(0)]
        with m.Elif(self.wipe):
            m.d.sync += [self.wipe.eq(count != cycles - 1), count.eq(count + 1)]
        origin = Signal(self._formats.place)
        m.d.comb += origin.eq(Mux(self._is_in_element(), self.request_place, Mode.M2 << bits))
        distance = Mux(self.wipe, saturated(count, bits), saturated(self.access.write_data, bits))
        m.d.comb += [
            self.place.offset.eq(saturated(origin.offset + distance, bits)),
            self.place.memory.eq(origin.memory),
        ]
        return count == cycles - 1
