"""What lies around the system's Verilog: the console's other end, and the units that have no Verilog.

SHA-256, AES and the entropy source are the simulated chip's own models, behind the system's outer bus.
"""

import io
import random
from collections.abc import Collection
from typing import BinaryIO

from pairc.isa import AnyMachine, Cause, PaircError, Rom
from pairc.isa.registers import CODE_MEMORY, DATA_MEMORY, REGISTER_PAGE, FaultCode, Register, check_base
from pairc.simulator import DEFAULT_HOST_CYCLE_LIMIT
from pairc.simulator.system import Firmware, FirmwareRun
from pairc.simulator.system.chip import ENTROPY_CYCLES, REGISTER_AT, milliseconds, usage
from pairc.simulator.system.coprocessor import UNNAMED_ROM
from pairc.simulator.system.elf import code_memory_beside
from pairc.simulator.system.units import Accelerator, Aes, Misuse, Sha

from ..verilator.bench import SLICE_CYCLES
from .bench import Event, View, built_system

END_OF_INPUT = 0xFFFFFFFF
WHOLE_WORD = 0b1111
HOSTS_FAULTS = {FaultCode.ELEMENTS: "a lost count of elements", FaultCode.UNNAMED_ROM: UNNAMED_ROM}
# By `mcause`, of the RISC-V privileged specification.
TRAPS = {
    0: "a jump to an address that is not a multiple of 4",
    2: "an illegal instruction, or a jump out of the code memory",
    4: "a misaligned load",
    6: "a misaligned store",
    11: "a trap instruction",
}


def run_firmware(
    firmware: Firmware,
    machine: AnyMachine,
    rom: Rom,
    *,
    input: bytes = b"",
    echo: BinaryIO | None = None,
    seed: int = 0,
    cycle_limit: int = DEFAULT_HOST_CYCLE_LIMIT,
    base: int = REGISTER_PAGE.start,
    sha: bool = True,
    aes: bool = True,
) -> FirmwareRun:
    """As the simulated chip's, but this host never sleeps, so `cycle_limit` bounds all cycles."""
    check_base(base, code_memory_beside(machine))
    firmware.check_fit(code_memory_beside(machine))
    absent = {name for name, present in (("sha", sha), ("aes", aes)) if not present}
    board = _Board(firmware, machine, rom, io.BytesIO(input), echo, seed, base, absent)
    try:
        return board.run(cycle_limit)
    finally:
        board.close()


class _Board:
    def __init__(
        self,
        firmware: Firmware,
        machine: AnyMachine,
        rom: Rom,
        console: BinaryIO,
        echo: BinaryIO | None,
        seed: int,
        base: int,
        absent: Collection[str],
    ) -> None:
        self._firmware, self._machine, self._console, self._echo = firmware, machine, console, echo
        self._seed, self._base, self._absent = seed, base, absent
        self._functions = built_system(machine, rom)
        self._handle = self._functions.bench_open(firmware.entry, base)
        self._view: View = self._functions.bench_view(self._handle).contents
        self._units: dict[str, Accelerator] = {"sha": Sha(self._now, seed), "aes": Aes(self._now, seed)}
        self._entropy = random.Random(seed)
        self._entropy_at: int | None = None
        self._next_input = self._read_console()
        self._output = bytearray()
        self._faults: list[str] = []

    def close(self) -> None:
        self._functions.bench_close(self._handle)

    def run(self, cycle_limit: int) -> FirmwareRun:
        self._load()
        while self._now() < cycle_limit:
            events = self._clock(min(cycle_limit - self._now(), SLICE_CYCLES))
            if Event.EXITED in events:
                return self._account()
            self._see_to(events)
        message = f"the firmware is still running after {cycle_limit:,} cycles"
        raise self._error(message, "`--cycle-limit` raises the limit")

    def _now(self) -> int:
        return int(self._view.cycles)

    def _load(self) -> None:
        garbage = random.Random(f"host {self._seed}").randbytes(len(DATA_MEMORY))
        # Each word takes a cycle to load, so the empty end of a large memory is left as it is.
        end = self._firmware.code_end
        code = range(CODE_MEMORY.start, max(CODE_MEMORY.stop, end + -end % 4))
        for memory, contents in ((code, bytearray(len(code))), (DATA_MEMORY, bytearray(garbage))):
            for segment in self._firmware.segments:
                if segment.load_address in memory:
                    start = segment.load_address - memory.start
                    contents[start : start + len(segment.contents)] = segment.contents
            self._functions.bench_load(self._handle, memory.start, bytes(contents), len(contents))

    def _clock(self, cycles: int) -> Event:
        """Stop too in the cycle in which a unit raises its interrupt."""
        interrupts = False
        for unit in self._units.values():
            if unit.interrupts and unit.busy:
                cycles = min(cycles, unit.done_at - self._now())
            elif unit.interrupts:
                interrupts = True
        return Event(self._functions.bench_run(self._handle, cycles, self._next_input, interrupts))

    def _see_to(self, events: Event) -> None:
        view = self._view
        if Event.TRAPPED in events:
            what = TRAPS.get(view.trap_cause, f"the exception {view.trap_cause}")
            raise self._error(f"the firmware stopped at {what}")
        if Event.STUCK in events:
            raise self._error("the host waits in an empty loop, and nothing will end the wait")
        if Event.REFUSED in events:
            register, _ = self._decode()
            raise self._misuse(register, "the core refuses it")
        if Event.FAULTED in events:
            self._faults.append(self._fault())
        if Event.SENT in events:
            self._write_console(view.console_out)
        if Event.TAKEN in events:
            self._next_input = self._read_console()
        if Event.ASKS in events and (answer := self._access()) is not None:
            self._functions.bench_answer(self._handle, answer)

    def _access(self) -> int | None:
        """The answer to the access on the outer bus, or None while it must wait."""
        register, index = self._decode()
        if register.name == "entropy":
            return self._draw()
        unit = self._units[register.unit]
        try:
            if not self._view.writes:
                return unit.read(register.name, index)
            unit.write(register.name, index, self._view.data)
        except Misuse as misuse:
            raise self._misuse(register, str(misuse)) from None
        return 0

    def _draw(self) -> int | None:
        if self._entropy_at is None:
            self._entropy_at = self._now() + ENTROPY_CYCLES
        if self._now() < self._entropy_at:
            return None
        self._entropy_at = None
        return self._entropy.getrandbits(32)

    def _decode(self) -> tuple[Register, int]:
        view = self._view
        access, verb = ("w", "write to") if view.writes else ("r", "read of")
        offset = view.address - self._base
        if not 0 <= offset < len(REGISTER_PAGE):
            raise self._error(f"bad {verb} {self._firmware.place(view.address)}")
        found = REGISTER_AT.get(offset)
        if found is None or view.selected != WHOLE_WORD or access not in found[0].access:
            hint = "registers take whole words, and some go only one way"
            raise self._error(f"bad {verb} {view.address:#010x}", hint)
        if (unit := found[0].unit) in self._absent:
            raise self._misuse(found[0], f"this chip has no {unit.upper()} unit")
        return found

    def _read_console(self) -> int:
        return next(iter(self._console.read(1)), END_OF_INPUT)

    def _write_console(self, byte: int) -> None:
        self._output.append(byte)
        if self._echo:
            self._echo.write(self._output[-1:])
            if self._output.endswith(b"\n"):
                self._echo.flush()

    def _fault(self) -> str:
        view, code = self._view, FaultCode(self._view.fault_cause)
        cause = HOSTS_FAULTS.get(code) or Cause[code.name].value
        return f"{cause} (at {'microcode' if view.in_microcode else 'instruction'} {view.core_address})"

    def _misuse(self, register: Register, why: str) -> PaircError:
        verb = "write to" if self._view.writes else "read of"
        return self._error(f"bad {verb} `{register.unit}.{register.name}`: {why}")

    def _error(self, message: str, hint: str | None = None) -> PaircError:
        """The place is that of the last instruction to retire, which may be a few before the one to blame."""
        return self._firmware.error(f"near {self._firmware.place(self._view.pc)}: {message}", hint)

    def _account(self) -> FirmwareRun:
        view, machine = self._view, self._machine
        parts = {
            "host": usage(machine, view.cycles - view.transfer_cycles),
            "transfers": usage(machine, view.transfer_cycles),
            "coprocessor": usage(machine, view.working_cycles, view.idle_cycles),
        }
        parts |= {name: usage(machine, unit.working_cycles, unit.idle_cycles) for name, unit in self._units.items()}
        return FirmwareRun(
            status=int.from_bytes(view.status.to_bytes(4), signed=True),
            output=bytes(self._output),
            cycles=view.cycles,
            milliseconds=milliseconds(machine, view.cycles),
            multiplications=view.products,
            parts=parts,
            path=view.path,
            faults=tuple(self._faults),
        )
