"""A host that also checks what no trace shows: the registers' values, the interrupt, and the refusal of misuses."""

from collections import Counter
from contextlib import suppress

from pairc.isa import Cause, Fault, Machine, Operand, Request, Rom, core_identity
from pairc.isa.machine.generated import ELEMENT_BITS
from pairc.isa.registers import MICROCODE_BIT, Command, FaultCode, State

from .driver import Bench, CoreEngine, Refused
from .host_interface import MAP

ALL_ONES = 0xFFFF_FFFF
SAMPLE_STRIDE = 61


class CheckingEngine(CoreEngine):
    """`complaints` says what was wrong. Its checks take no cycles but those that the timing gives a host anyway."""

    def __init__(self, machine: Machine, bench: Bench, rom: Rom) -> None:
        super().__init__(machine, bench, rom)
        self.complaints: list[str] = []
        self._elements: Counter[tuple[str, int]] = Counter()
        self._expect("clock", 1)
        self._expect("rom", core_identity(machine) if machine.loadable else rom.identity)
        # Any bits will do, and these differ from one program to the next.
        for tag in (rom.identity, rom.identity ^ ALL_ONES, 0):
            self._put("resident", tag)
            self._expect("resident", tag)
        self._expect_refusal("clock", 2)
        self._expect_refusal("status", 0)
        self._expect_refusal("fetch", machine.memories.m2)
        for command in (Command.RESUME, Command.RESUME_EMPTY, Command.FINISH):
            self._expect_refusal("command", command)
        self._check_with_the_clock_stopped()

    def run(self, cycle_limit: int) -> Request:
        request = super().run(cycle_limit)
        if self.bench.await_interrupt(0):
            self.complaints.append("the interrupt stays after `status` is read")
        if request.operation == "halt":
            self._expect("fault_cause", FaultCode.NONE)
            for command in (Command.LOAD, Command.START, Command.RESUME):
                self._expect_refusal("command", command)
        return request

    def wait(self, cycles: int) -> None:
        """By now an element has moved, if one is going to."""
        super().wait(cycles)
        request = self._request
        if request is None or request.place is None or self._answer is not Command.RESUME:
            return
        stream = request.operation, request.n
        count = self._elements[stream]
        self._elements[stream] += 1
        is_counted = stream in list(self._elements)[: self.machine.counted_streams]
        if is_counted and count < (1 << ELEMENT_BITS) - 1:
            self._expect("element", count)

    def confirm(self, fault: Fault) -> None:
        """The host finds by itself that an element does not fit. The core must find so too, if it is made to move."""
        request = self._request
        if request is None or request.place is None or self._get("status") != State[request.operation.upper()]:
            return
        if fault.cause not in (Cause.ADDRESS, Cause.CONSTANT_WRITTEN):
            return
        room = max(self.machine.sizes[request.place.space] - request.place.offset, 0)
        register = "store" if request.operation == "receive" else "fetch"
        self._expect_refusal(register, room if fault.cause is Cause.ADDRESS else 0)
        self._expect("status", State.FAULT)
        self._expect("fault_cause", FaultCode[fault.cause.name])
        self._expect("fault_address", (fault.position.level == "microcode") << MICROCODE_BIT | fault.position.address)

    def check_wipe(self) -> None:
        """However the run ended, a wipe takes its time to the cycle, and leaves zero where the host looks."""
        machine, bench = self.machine, self.bench
        self._put("resident", ALL_ONES)
        self._put_word((1 << machine.word_bits) - 1)
        ends = bench.cycle + bench.lead + 1 + machine.wipe_cycles
        self._put("command", Command.WIPE)
        self._expect("status", State.BUSY)
        if not bench.await_interrupt(machine.wipe_cycles) or bench.cycle != ends:
            self.complaints.append(f"a wipe does not take {machine.wipe_cycles} cycles")
            return
        for name, value in (("status", State.IDLE), ("fault_cause", FaultCode.NONE), ("resident", ALL_ONES)):
            self._expect(name, value)
        self._request = None
        held = [self._get("word", number) for number in range(MAP["word"].count)]
        # Reading is slow, so it samples the memory, at places that differ from one program to the next.
        size = machine.sizes[machine.data]
        try:
            for offset in (0, *range(ends % SAMPLE_STRIDE, size, SAMPLE_STRIDE), size - 1):
                held += self.read(Operand(machine.data, offset), 1)
        except Refused as refusal:
            self.complaints.append(str(refusal))
        if any(held):
            self.complaints.append("data is left after a wipe")

    def _check_with_the_clock_stopped(self) -> None:
        self._put("clock", 0)
        for name in MAP:
            if name not in ("clock", "status"):
                self._expect_refusal(name, Command.WIPE)
                with suppress(Refused):
                    self._get(name)
                    self.complaints.append(f"the register `{name}` answers while the clock is stopped")
        self._put("clock", 1)

    def _expect(self, name: str, value: int) -> None:
        if (found := self._get(name)) != value:
            self.complaints.append(f"the register `{name}` holds {found:#x}, and not {value:#x}")

    def _expect_refusal(self, name: str, value: int) -> None:
        try:
            self._put(name, value)
        except Refused:
            return
        self.complaints.append(f"the core takes {value:d} in `{name}`, which is a misuse here")
