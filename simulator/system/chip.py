"""The host and its units on one bus and one clock, and the account of their cycles and energy."""

import io
import random
from dataclasses import dataclass
from typing import BinaryIO

from msgspec.structs import astuple

from pairc.isa import AnyMachine, Machine, PaircError, Rom
from pairc.isa.registers import REGISTER_PAGE, REGISTERS, Register, State, check_base

from ..engines.interface import DEFAULT_HOST_CYCLE_LIMIT, EngineName
from ..observers.energy import supply
from .coprocessor import Coprocessor
from .core import Core
from .elf import Firmware, code_memory_beside
from .meter import JUMP_TO_ITSELF, WFI, AccessCycles, Pause
from .units import Accelerator, Aes, Misuse, Sha

# Assumed: the entropy source is a register, it gives one bit a cycle, and the host waits for it.
ENTROPY_CYCLES = 32
# Assumed: the host beside a scheduled machine is the microcoded chip's, as `ParallelMachine.host` has it.
SCHEDULED_BUS = AccessCycles(load=3, store=2)
MAX_RAM_CYCLES = 1000
SLICE_CYCLES = 20_000_000  # How long the host runs before Python has a chance to see Ctrl-C.
MAX_VAIN_POLLS = 100_000
# An access is far slower to simulate than an instruction, so the cycle limit bounds their number too.
CYCLES_PER_ACCESS = 25
COPROCESSOR_CYCLES_PER_CYCLE = 4

# The register at each offset, and which of its words that is.
REGISTER_AT = {each.offset + 4 * index: (each, index) for each in REGISTERS for index in range(each.count)}


@dataclass(frozen=True)
class Usage:
    cycles: int
    energy_uj: float | None


@dataclass(frozen=True)
class FirmwareRun:
    """What `main` returned and printed, and what that took.

    `parts` has `host`, `transfers` (its loads and stores to the coprocessor), `coprocessor`, `sha` and `aes`. They can
    work at once, so their cycles may add up to more than `cycles`. Runs that took the same branches have the same
    `path`. `faults` says why the coprocessor stopped, each time that the driver returned `PAIRC_FAULT`.
    Time and energy are None on a machine that has no figures for power.
    """

    status: int
    output: bytes
    cycles: int
    milliseconds: float | None
    multiplications: int
    parts: dict[str, Usage]
    path: int
    faults: tuple[str, ...]

    @property
    def energy_uj(self) -> float | None:
        known = [part.energy_uj for part in self.parts.values() if part.energy_uj is not None]
        return sum(known) if known else None


def run_firmware(
    firmware: Firmware,
    machine: AnyMachine,
    rom: Rom,
    *,
    input: bytes = b"",
    echo: BinaryIO | None = None,
    seed: int = 0,
    engine: EngineName = "native",
    cycle_limit: int = DEFAULT_HOST_CYCLE_LIMIT,
    ram_load: int | None = None,
    ram_store: int | None = None,
    base: int = REGISTER_PAGE.start,
    sha: bool = True,
    aes: bool = True,
) -> FirmwareRun:
    """`cycle_limit` bounds the cycles in which the host is awake, and in proportion all other work.

    `ram_load` and `ram_store` are the cycles of an access to the host's own memories. Those are not published, so by
    default they are assumed to be as slow as an access to a unit's register. `base` is the address of the
    registers. `seed` chooses the entropy, and the garbage that memories and registers start with.
    """
    check_base(base, code_memory_beside(machine))
    bus = _bus_cycles(machine)
    ram = AccessCycles(_ram_cycles("load", ram_load, bus.load), _ram_cycles("store", ram_store, bus.store))
    board = _Board(ram, base, absent={name for name, present in (("sha", sha), ("aes", aes)) if not present})
    return _Chip(firmware, machine, rom, board, io.BytesIO(input), echo, seed, engine, cycle_limit).run()


def usage(machine: AnyMachine, working: int, idle: int = 0) -> Usage:
    """Only the chip's power during a pairing is published. Whatever works is taken to draw that much, a sleeping
    host nothing, and a unit whose clock runs for nothing the share of the coprocessor's sequencer.
    """
    if machine.power is None:
        return Usage(working, None)
    weights = machine.power.weights
    idle_share = weights.sequencer / (sum(astuple(weights)) or 1)
    return Usage(working, (working + idle * idle_share) * supply(machine).picojoules_per_cycle / 1e6)


def milliseconds(machine: AnyMachine, cycles: int) -> float | None:
    """A scheduled machine's published clock says nothing of a host's."""
    return cycles / supply(machine).megahertz / 1000 if machine.power else None


def _bus_cycles(machine: AnyMachine) -> AccessCycles:
    if isinstance(machine, Machine):
        return AccessCycles(machine.description.cycles.host_load, machine.description.cycles.host_store)
    return SCHEDULED_BUS


def _ram_cycles(access: str, given: int | None, assumed: int) -> int:
    if given is None:
        return assumed
    if not isinstance(given, int) or not 1 <= given <= MAX_RAM_CYCLES:
        raise PaircError(f"a {access} of the host's RAM takes from 1 to {MAX_RAM_CYCLES:,} cycles, not {given!r}")
    return given


@dataclass(frozen=True)
class _Board:
    """What lies around the coprocessor: the RAM's timing, the registers' address, and the units that are left out."""

    ram: AccessCycles
    base: int
    absent: set[str]


class _Chip:
    def __init__(
        self,
        firmware: Firmware,
        machine: AnyMachine,
        rom: Rom,
        board: _Board,
        console: BinaryIO,
        echo: BinaryIO | None,
        seed: int,
        engine: EngineName,
        cycle_limit: int,
    ) -> None:
        for what, size in (("microcode", len(rom.code.words)), ("constants", len(rom.constants))):
            if size > getattr(machine.memories, what, 0):
                raise PaircError(f"the ROM's {what} ({size} words) do not fit the machine {machine.name}")
        self._machine, self._console, self._echo, self._limit = machine, console, echo, cycle_limit
        self._access_limit = max(cycle_limit // CYCLES_PER_ACCESS, 2 * MAX_VAIN_POLLS)
        self._entropy = random.Random(seed)
        self._output = bytearray()
        self._status: int | None = None
        self._slept = self._transfer_cycles = self._accesses = self._vain_polls = 0
        self._latest = 0
        self._board, self._ram = board, board.ram
        self._bus = _bus_cycles(machine)
        self._core = Core(board.ram, firmware, self._read, self._write, board.base, seed, code_memory_beside(machine))
        self._meter = self._core.meter
        between_requests = COPROCESSOR_CYCLES_PER_CYCLE * cycle_limit
        self._coprocessor = Coprocessor(self._now, machine, rom, engine, between_requests, seed)
        self._units: dict[str, Accelerator] = {
            "coprocessor": self._coprocessor,
            "sha": Sha(self._now, seed),
            "aes": Aes(self._now, seed),
        }

    def run(self) -> FirmwareRun:
        core, meter = self._core, self._meter
        while True:
            due = self._heed_interrupts()
            last = core.run(min(self._limit, meter.cycles + min(due or SLICE_CYCLES, SLICE_CYCLES)))
            if self._status is not None:
                return self._account(self._status)
            if meter.cycles >= self._limit:
                raise self._past_limit(f"{self._limit:,} cycles")
            if last == WFI:
                self._slept += self._wait(core.wakes_on_interrupt(), "`wfi`")
            elif last == JUMP_TO_ITSELF:
                meter.cycles += self._wait(core.takes_interrupt(), "an empty loop")
            if self._until_interrupt() == 0 and core.takes_interrupt():
                core.interrupt()

    def _now(self) -> int:
        """Never earlier than before, though a register that is quicker than the RAM takes cycles off the meter."""
        self._latest = max(self._latest, int(self._meter.cycles) + self._slept)
        return self._latest

    def _until_interrupt(self) -> int | None:
        """Assumed: all units share one line, the machine external interrupt, with no controller between."""
        times = [unit.done_at for unit in self._units.values() if unit.interrupts]
        return max(0, min(times) - self._now()) if times else None

    def _heed_interrupts(self) -> int | None:
        """As `_until_interrupt`. While one is held off, the host must stop wherever it may let it in."""
        due = self._until_interrupt()
        self._meter.heeds = Pause.MAY_UNMASK if due == 0 else Pause.WAITS
        return due

    def _wait(self, enabled: bool, where: str) -> int:
        due = self._until_interrupt()
        if due is None or not enabled:
            hint = "no unit is at work" if due is None else "the external interrupt is not enabled"
            raise self._core.error(f"the host waits in {where}, and nothing will end the wait", hint)
        return due

    def _read(self, offset: int, size: int) -> int:
        register, index = self._decode(offset, size, "r")
        self._meter.cycles += self._bus.load - self._ram.load
        if register.unit == "system":
            return self._read_system(register.name, index)
        if register.unit == "coprocessor":
            self._transfer_cycles += self._bus.load
        try:
            value = self._units[register.unit].read(register.name, index)
        except Misuse as misuse:
            raise self._core.error(f"bad read of `{register.unit}.{register.name}`: {misuse}") from None
        if register.name != "status" or value == State.BUSY:
            self._vain_polls = 0
            return value
        # One interrupt is taken back, and another unit's may be yet to come.
        if due := self._heed_interrupts():
            self._meter.alarm = min(self._meter.alarm, self._meter.cycles + due)
        self._vain_polls += 1
        if self._vain_polls > MAX_VAIN_POLLS:
            message = f"the host polls `{register.unit}.status`, and nothing will end the wait"
            raise self._core.error(message, f"the unit is in the state {State(value).name}")
        return value

    def _write(self, offset: int, size: int, value: int) -> None:
        register, index = self._decode(offset, size, "w")
        self._meter.cycles += self._bus.store - self._ram.store
        self._vain_polls = 0
        if register.unit == "system":
            self._write_system(register.name, value)
            return
        if register.unit == "coprocessor":
            self._transfer_cycles += self._bus.store
        unit = self._units[register.unit]
        try:
            unit.write(register.name, index, value)
        except Misuse as misuse:
            raise self._core.error(f"bad write to `{register.unit}.{register.name}`: {misuse}") from None
        if register.name == "command" and unit.interrupts:
            self._meter.alarm = min(self._meter.alarm, max(0, unit.done_at - self._slept))

    def _decode(self, offset: int, size: int, access: str) -> tuple[Register, int]:
        self._accesses += 1
        if self._accesses > self._access_limit:
            raise self._past_limit(f"{self._access_limit:,} accesses to registers")
        found = REGISTER_AT.get(offset)
        if found is None or size != 4 or access not in found[0].access:
            address = self._board.base + offset
            message = f"cannot {'read' if access == 'r' else 'write'} {8 * size} bits at {address:#010x}"
            raise self._core.error(message, "registers take whole words, and some go only one way")
        if (unit := found[0].unit) in self._board.absent:
            raise self._core.error(f"bad access to `{unit}.{found[0].name}`: this chip has no {unit.upper()} unit")
        return found

    def _read_system(self, name: str, index: int) -> int:
        if name == "console":
            return next(iter(self._console.read(1)), 0xFFFFFFFF)
        if name == "entropy":
            self._meter.cycles += ENTROPY_CYCLES
            return self._entropy.getrandbits(32)
        return self._now() >> 32 * index & 0xFFFFFFFF

    def _write_system(self, name: str, value: int) -> None:
        if name == "exit":
            self._status, self._meter.alarm = int.from_bytes(value.to_bytes(4), signed=True), 0
            return
        self._output.append(value & 0xFF)
        if self._echo:
            self._echo.write(self._output[-1:])
            if self._output.endswith(b"\n"):
                self._echo.flush()

    def _past_limit(self, what: str) -> PaircError:
        return self._core.error(f"the firmware is still running after {what}", "`--cycle-limit` raises the limit")

    def _account(self, status: int) -> FirmwareRun:
        machine = self._machine
        parts = {
            "host": usage(machine, self._meter.cycles - self._transfer_cycles),
            "transfers": usage(machine, self._transfer_cycles),
        }
        parts |= {name: usage(machine, unit.working_cycles, unit.idle_cycles) for name, unit in self._units.items()}
        return FirmwareRun(
            status=status,
            output=bytes(self._output),
            cycles=self._now(),
            milliseconds=milliseconds(machine, self._now()),
            multiplications=self._coprocessor.multiplications,
            parts=parts,
            path=self._meter.path,
            faults=tuple(self._coprocessor.faults),
        )
