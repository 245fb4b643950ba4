"""A host that also checks what no trace shows: the registers' values, the interrupt, and the refusal of misuses."""

from collections import Counter

from pairc.isa import Machine, Request, Rom, core_identity
from pairc.isa.machine.generated import ELEMENT_BITS
from pairc.isa.registers import Command, FaultCode

from .driver import Bench, CoreEngine, Refused

ALL_ONES = 0xFFFF_FFFF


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

    def _expect(self, name: str, value: int) -> None:
        if (found := self._get(name)) != value:
            self.complaints.append(f"the register `{name}` holds {found:#x}, and not {value:#x}")

    def _expect_refusal(self, name: str, value: int) -> None:
        try:
            self._put(name, value)
        except Refused:
            return
        self.complaints.append(f"the core takes {value:d} in `{name}`, which is a misuse here")
