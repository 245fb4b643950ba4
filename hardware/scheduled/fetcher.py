"""The sequencer. No word branches on data, so it can run ahead of the units, and gather their words into rows.

In one cycle it takes the starts at the head of the window, the `wait` that follows them, and one control word. Any
further control word costs it a cycle, which a longer `wait` must have won before.
"""

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.lib.wiring import In, Out

from pairc.isa import LOOP_COUNT_BITS, Form, ParallelMachine
from pairc.isa.registers import FaultCode, State

from ..formats import one_of, wire
from ..stacks import Stack
from .code_window import window_size
from .formats import PASSED_BITS, ScheduledFormats, field_among, fields_of, is_form

STEERING = ("loop", "next", "call", "return", "jump", "branchnot")
REQUESTS = {"receive": State.RECEIVE, "send": State.SEND}


class Fetcher(wiring.Component):
    """`starts` begins at `origin`, and `resumes` after the word that stopped. A `row` is taken when `pushes`.

    That of one stage among several goes back to its origin by itself. `has_finished` marks the first time that it does.
    """

    def __init__(self, machine: ParallelMachine, formats: ScheduledFormats) -> None:
        self._machine, self._formats = machine, formats
        super().__init__(
            {
                **dict.fromkeys(("starts", "resumes", "answers", "has_element", "has_room"), In(1)),
                "words": In(ArrayLayout(formats.code, window_size(formats))),
                **dict.fromkeys(("length", "origin"), In(formats.address)),
                "fetch": Out(1),
                "address": Out(formats.address),
                "row": Out(formats.row),
                **dict.fromkeys(("pushes", "has_finished"), Out(1)),
            }
        )

    def _forms(self, *mnemonics: str) -> list[Form]:
        forms = self._machine.instruction.forms
        return [forms[mnemonic] for mnemonic in mnemonics if mnemonic in forms]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        formats, row = self._formats, self.row
        position, is_active = Signal(formats.address), Signal()
        moves_on = wire(m, "moves_on", is_active & self.has_room)
        words = [wire(m, f"word{number}", word) for number, word in enumerate(self.words)]
        left = wire(m, "left", Mux(position < self.length, self.length - position, 0))

        taken, count = self._leading_starts(m, words, left)
        # A window that is full of starts has no other word, and the next one goes on with the same row.
        has_first = wire(m, "has_first", count < len(words))
        first = wire(m, "first", one_of((count == number, word) for number, word in enumerate(words)))
        second = wire(m, "second", one_of((count == number, word) for number, word in enumerate(words[1:])))
        waits = wire(m, "waits", has_first & (count < left) & formats.is_legal(first, self._forms("wait")))
        control, offset = wire(m, "control", Mux(waits, second, first)), wire(m, "offset", count + waits)
        is_in_code = offset < left
        address = wire(m, "control_address", (position + offset)[: formats.address])
        has_control = wire(m, "has_control", (offset < len(words)) & is_in_code)

        restarts, origin, has_restarted = Signal(), Signal(formats.address), Signal()
        target, cause, can_steer = self._steer(m, control, address, moves_on & has_control, restarts)
        steers = wire(m, "steers", has_control & can_steer)
        stops = wire(m, "stops", has_first & ~waits & ~steers)
        endings = REQUESTS | {"halt" if formats.is_last else "stage": State.HALT}
        requests = [(formats.is_legal(control, self._forms(name)) & is_in_code, endings[name]) for name in endings]
        is_request = wire(m, "is_request", Cat(test for test, _ in requests).any())

        passed = Signal(PASSED_BITS)
        m.d.comb += [
            self.pushes.eq(moves_on & (waits | stops)),
            row.starts.eq(self._gather(m, words, taken, moves_on)),
            row.cycles.eq(field_among(first, self._forms("wait"), "n")),
            row.passed.eq(passed + count + 1),
            row.state.eq(Mux(stops, Mux(is_request, one_of(requests), State.FAULT), State.BUSY)),
            row.cause.eq(Mux(stops & ~is_request, Mux(is_in_code, cause, FaultCode.END_OF_CODE), FaultCode.NONE)),
            row.address.eq(address),
            row.port.eq(field_among(control, self._forms("receive", "send"), "n")),
            row.register.eq(formats.register_of(field_among(control, self._forms("receive", "send"), "da"))),
            self.fetch.eq(self.starts | self.resumes | moves_on),
            restarts.eq(self.pushes & (row.state == State.HALT) & formats.is_relayed),
            self.has_finished.eq(restarts & ~has_restarted),
        ]
        following = Mux(restarts, origin, Mux(steers, target, address + stops))
        m.d.comb += self.address.eq(Mux(self.starts, self.origin, Mux(moves_on, following, position)))
        self._gather_handovers(m, words, taken, moves_on)
        with m.If(self.starts):
            m.d.sync += origin.eq(self.origin)
        with m.If(restarts):
            m.d.sync += has_restarted.eq(1)
        m.d.sync += position.eq(self.address)
        with m.If(self.starts | self.resumes):
            m.d.sync += is_active.eq(1)
        with m.Elif(moves_on):
            m.d.sync += [is_active.eq(~stops | restarts), passed.eq(Mux(self.pushes, 0, passed + count) + steers)]
        return m

    def _leading_starts(self, m: Module, words: list[Signal], left: Value) -> tuple[list[Signal], Value]:
        """For each word, whether it and all before it are starts or hand-overs; and how many such there are."""
        mnemonics = [f"{unit.name}.{name}" for unit in self._formats.units for name in unit.operations]
        forms, taken, so_far = self._forms(*mnemonics, *["handover"] * bool(self._formats.handed)), [], Const(1)
        for number, word in enumerate(words):
            so_far = wire(m, f"taken{number}", so_far & (left > number) & self._formats.is_legal(word, forms))
            taken.append(so_far)
        return taken, wire(m, "count", sum(taken, Const(0))[: len(words).bit_length()])

    def _gather(self, m: Module, words: list[Signal], taken: list[Signal], moves_on: Value) -> Value:
        """Each start takes its unit's next free lanes, and lies in the slot of the first."""
        slots = []
        for unit in self._formats.units:
            lanes_before = Signal(range(unit.lanes + 1), name=f"{unit.name}_lanes")
            used, arrivals = lanes_before, []
            for number, (word, is_taken) in enumerate(zip(words, taken, strict=True)):
                widths = [
                    (is_taken & self._formats.is_legal(word, self._forms(f"{unit.name}.{name}")), operation.lanes)
                    for name, operation in unit.operations.items()
                ]
                lanes = wire(m, f"{unit.name}_takes{number}", one_of(widths))
                arrivals.append((lanes.any(), used, word))
                used = wire(m, f"{unit.name}_used{number}", (used + lanes)[: len(lanes_before)])
            for lane in range(unit.lanes):
                held = Signal(self._formats.code, name=f"{unit.name}_held{lane}")
                arriving = one_of((is_its & (before == lane), word) for is_its, before, word in arrivals)
                slots.append(wire(m, f"{unit.name}_slot{lane}", held | arriving))
                with m.If(moves_on):
                    m.d.sync += held.eq(Mux(self.pushes, 0, slots[-1]))
            with m.If(moves_on):
                m.d.sync += lanes_before.eq(Mux(self.pushes, 0, used))
        return Cat(slots)

    def _gather_handovers(self, m: Module, words: list[Signal], taken: list[Signal], moves_on: Value) -> None:
        """The row says for each register of the next stage which one of this stage it takes."""
        formats, row = self._formats, self.row
        if not formats.handed:
            return
        (form,) = self._forms("handover")
        handovers = []
        for number, (word, is_taken) in enumerate(zip(words, taken, strict=True)):
            target, source = fields_of(word, form, "da")
            read = wire(m, f"handover{number}", Cat(is_taken & is_form(word, form), formats.register_of(source)))
            handovers.append((read, target))
        held, count = Signal.like(row.handed), Signal(PASSED_BITS)
        m.d.comb += [row.handed.eq(held), row.handovers.eq(sum((read[0] for read, _ in handovers), count))]
        for position, register in enumerate(formats.handed):
            for read, target in handovers:
                with m.If(read[0] & (target == register)):
                    m.d.comb += row.handed[position].eq(read)
        with m.If(moves_on):
            m.d.sync += [
                held.eq(Mux(self.pushes, 0, row.handed.as_value())),
                count.eq(Mux(self.pushes, 0, row.handovers)),
            ]

    def _steer(
        self, m: Module, word: Value, address: Value, commits: Value, restarts: Value
    ) -> tuple[Value, Value, Value]:
        """Where a control word leads, the cause if it faults instead, and whether it is one that can be followed."""
        formats, room = self._formats, self._machine.memories
        calls = Stack(StructLayout({"address": formats.address}), room.call_stack)
        loop_frame = StructLayout({"start": formats.address, "left": LOOP_COUNT_BITS})
        loops = Stack(loop_frame, room.loop_stack)
        m.submodules.call_stack, m.submodules.loop_stack = map(ResetInserter(restarts), (calls, loops))
        is_ = {name: wire(m, f"is_{name}", formats.is_legal(word, self._forms(name))) for name in STEERING}
        faults = [
            (is_["loop"] & loops.full, FaultCode.LOOP_OVERFLOW),
            (is_["next"] & loops.empty, FaultCode.LOOP_UNDERFLOW),
            (is_["call"] & calls.full, FaultCode.CALL_OVERFLOW),
            (is_["return"] & calls.empty, FaultCode.CALL_UNDERFLOW),
            (~Cat(*is_.values()).any(), FaultCode.ILLEGAL_WORD),
        ]
        can_steer = wire(m, "can_steer", ~Cat(test for test, _ in faults).any())
        acts, following = commits & can_steer, wire(m, "following", (address + 1)[: formats.address])
        has_element, repeats = Signal(), is_["next"] & (loops.top.left != 1)
        with m.If(self.answers):
            m.d.sync += has_element.eq(self.has_element)
        m.d.comb += [
            calls.push.eq(acts & is_["call"]),
            calls.pop.eq(acts & is_["return"]),
            calls.frame.address.eq(following),
            loops.push.eq(acts & is_["loop"]),
            loops.replace.eq(acts & repeats),
            loops.pop.eq(acts & is_["next"] & ~repeats),
            loops.frame.start.eq(Mux(is_["loop"], following, loops.top.start)),
            loops.frame.left.eq(Mux(is_["loop"], field_among(word, self._forms("loop"), "n"), loops.top.left - 1)),
        ]
        jumps = is_["call"] | is_["jump"] | (is_["branchnot"] & ~has_element)
        named = field_among(word, self._forms("call", "jump", "branchnot"), "t")
        target = Mux(jumps, named, Mux(repeats, loops.top.start, Mux(is_["return"], calls.top.address, following)))
        return target, one_of(faults), can_steer
