"""The coprocessor's registers, in front of an engine."""

from collections import Counter
from collections.abc import Callable
from typing import cast

from pairc.isa import AnyMachine, Fault, Machine, Operand, ParallelMachine, Request, Rom, Space, core_identity
from pairc.isa.machine.generated import ELEMENT_BITS
from pairc.isa.machine.microcoded import from_limbs
from pairc.isa.registers import LOADING_COMMANDS, MICROCODE_BIT, WORD_LIMBS, Command, FaultCode, State

from ..engines.interface import EngineName, ServedEngine
from ..engines.opening import open_engine
from .loaded_rom import LoadedRom
from .units import Accelerator, Misuse

WRITABLE: tuple[Space, ...] = ("m0", "m1", "m2")
UNNAMED_ROM = "a start with no ROM named: the program was not built for a machine that loads one"


class Coprocessor(Accelerator):
    """`faults` says why each program that ended in the state `FAULT` did."""

    def __init__(
        self, now: Callable[[], int], machine: AnyMachine, rom: Rom, engine: EngineName, limit: int, seed: int = 0
    ) -> None:
        super().__init__(now, seed)
        self.faults: list[str] = []
        self.multiplications = 0
        self._machine, self._rom, self._engine_name, self._limit = machine, rom, engine, limit
        self._scheduled = machine if isinstance(machine, ParallelMachine) else None
        self._loaded = None
        self._identity = self._scheduled.identity if self._scheduled else rom.identity
        if isinstance(machine, Machine) and machine.loadable:
            self._loaded, self._identity = LoadedRom(machine), core_identity(machine)
        self._code_limbs = -(-machine.instruction.bits // 32)
        self._code: list[int] = []
        self._code_changed = False
        self._seen: dict[tuple[int, ...], tuple[int, ...]] = {}
        self._resident = 0
        self._word = self._undefined(WORD_LIMBS)
        self._ever_wiped = False
        self._reset()

    def _reset(self) -> None:
        self._opened: ServedEngine | None = None
        self._request: Request | None = None
        self._fault: Fault | None = None
        self._elements: Counter[tuple[str, int]] = Counter()
        # What `store` would move. After reset or `WIPE` that is not what the host reads: firmware of release 0.1
        # needs the one to be zero, and nothing promises that of the other.
        self._to_store = [0] * WORD_LIMBS
        self._cycles = self._multiplications = 0

    @property
    def _engine(self) -> ServedEngine:
        if self._opened is None:
            self._contents = self._loaded.contents() if self._loaded else (self._machine, self._rom)
            self._opened = cast(ServedEngine, open_engine(self._engine_name, *self._contents))
            self._code_changed = True
            # The other engines are stricter still: they stop at the use of a word that was never written.
            if not self._ever_wiped and self._engine_name != "reference" and not self._scheduled:
                for space in WRITABLE:
                    words = self._undefined(self._machine.sizes[space], self._machine.word_bits)
                    self._opened.write(Operand(space, 0), words)
        return self._opened

    def _read(self, name: str, index: int) -> int:
        request = self._request
        match name:
            case "word":
                return self._word[index]
            case "rom":
                return self._identity
            case "resident":
                return self._resident
            case "digest":
                return self._loadable().digest[index]
            case "fault_cause" if self.state == State.FAULT and not self._fault:
                return FaultCode.UNNAMED_ROM
            case "fault_address" if self.state == State.FAULT and not self._fault:
                return 0
            case "fault_cause" if self._fault:
                return FaultCode.__members__.get(self._fault.cause.name, FaultCode.OTHER)
            case "fault_cause":
                return FaultCode.NONE
            case "fault_address" if self._fault:
                position = self._fault.position
                return position.address | (position.level == "microcode") << MICROCODE_BIT
            case "request" if request and self.state in (State.OVERLAY, State.RECEIVE, State.SEND):
                return request.n
            case "element" if request and self.state in (State.RECEIVE, State.SEND):
                return self._count_of((request.operation, request.n))
        return self._garbage.getrandbits(32)

    def _count_of(self, stream: tuple[str, int]) -> int:
        """The generated core has counters for the first streams that move, and no others."""
        count, counters = self._elements[stream], self._machine.counted_streams
        moved = [each for each in self._elements if each[0] != "overlay"]
        if self._machine.is_generated and len(moved) > counters and stream not in moved[:counters]:
            raise Misuse(f"the core counts the elements of only {counters} streams: raise `counted_streams`")
        if self._machine.is_generated and count >= (highest := (1 << ELEMENT_BITS) - 1):
            raise Misuse(f"the core counts fewer than {highest:,} elements of a stream")
        return count

    def _write(self, name: str, index: int, value: int) -> None:
        match name:
            case "code":
                if len(self._code) == self._machine.memories.instructions * self._code_limbs:
                    raise Misuse("the instruction memory is full")
                bits = self._machine.instruction.bits
                if self._scheduled and value << 32 * (len(self._code) % self._code_limbs) >> bits:
                    raise Misuse(f"an instruction has {bits} bits")
                self._code.append(value)
                self._code_changed = True
            case "word":
                self._word[index] = self._to_store[index] = value
            case "resident":
                self._resident = value
            case "microcode" | "digest" if self._loaded and self.state != State.IDLE:
                raise Misuse(f"the ROM cannot change in the state {self.state.name}")
            case "microcode":
                self._loadable().add_microcode(value)
            case "digest":
                self._loadable().name(index, value)
            case "store":
                place = self._place(value, State.RECEIVE)
                if place.space == "c":
                    raise Misuse("the constants cannot be written")
                self._engine.write(place, [self._take_word()])
            case "fetch":
                try:
                    [word] = self._engine.read(self._place(value, State.SEND), 1)
                except Fault as fault:
                    raise Misuse(fault.cause.value) from None
                if self._scheduled:
                    word = self._scheduled.to_stored(word)
                self._word = [word >> 32 * limb & 0xFFFFFFFF for limb in range(WORD_LIMBS)]
                self._to_store = self._word.copy()

    def _take_word(self) -> int:
        word = from_limbs(self._to_store)
        self._word, self._to_store = [0] * WORD_LIMBS, [0] * WORD_LIMBS
        if self._scheduled:
            return self._scheduled.from_stored(word % (1 << self._scheduled.stored_bits))
        return word % self._machine.radix

    def _loadable(self) -> LoadedRom:
        if self._loaded is None:
            raise Misuse(f"the ROM of the machine {self._machine.name} is fixed")
        return self._loaded

    def _load_rom(self, loaded: LoadedRom, command: int) -> None:
        if command == Command.LOAD_ROM:
            loaded.empty()
            self._command(Command.LOAD)
        elif command == Command.ADD_CONSTANT:
            loaded.add_constant(self._take_word())
        else:
            loaded.add_modulus(self._take_word())

    def _follow_rom(self, loaded: LoadedRom) -> None:
        """An engine has one ROM for good. If the host has stored words before it loaded the ROM, they move on."""
        if self._opened and self._contents is not loaded.contents():
            stored, self._opened = self._opened.memory("m2"), None
            self._engine.write(Operand("m2", 0), stored)

    def _place(self, offset: int, streaming: State) -> Operand:
        element = self._request.place if self._request and self.state == streaming else None
        place = (element or Operand(self._machine.data, 0)) + offset
        if place.offset >= self._machine.sizes[place.space]:
            raise Misuse(f"the coprocessor has no word {place}")
        return place

    def _command(self, command: int) -> bool:
        match command, self.state:
            case _, State.IDLE if self._loaded and command in LOADING_COMMANDS:
                self._load_rom(self._loaded, command)
                return True
            case Command.START, State.IDLE if self._loaded and not self._loaded.is_named:
                self.faults.append(f"{UNNAMED_ROM} (at instruction 0)")
                self.state = State.FAULT
                self._work(1)
                return True
            case Command.START, State.IDLE if self._loaded:
                self._follow_rom(self._loaded)
            case Command.LOAD, State.IDLE | State.OVERLAY:
                self._code, self._code_changed, self._resident = [], True, 0
                return True
            case Command.RESUME | Command.RESUME_EMPTY, State.RECEIVE:
                self._engine.set_flag(command == Command.RESUME)
            case (Command.START, State.IDLE) | (Command.RESUME, State.OVERLAY | State.SEND):
                pass
            case _:
                return False
        if self._request and command == Command.RESUME:
            self._elements[self._request.operation, self._request.n] += 1
        self._run()
        return True

    def _run(self) -> None:
        engine, limbs = self._engine, self._code_limbs
        if self._code_changed:
            pieces = range(0, len(self._code), limbs)
            code = tuple(self._code if limbs == 1 else (from_limbs(self._code[at : at + limbs]) for at in pieces))
            # The native engine translates code again unless it is given the very object that it has seen.
            engine.load(self._seen.setdefault(code, code))
            self._code_changed = False
        if self._scheduled and self._request:
            # The schedule goes on in a later cycle, with the sequencer and the ports free. That time is the host's.
            engine.wait(1)
            self._cycles += 1
        try:
            self._request = engine.run(self._cycles + self._limit)
        except Fault as fault:
            detail = f": {fault.detail}" if fault.detail else ""
            self.faults.append(f"{fault.cause.value}{detail} (at {fault.position.level} {fault.position.address})")
            self.state, self._fault = State.FAULT, fault
            self._work(1)
            return
        counters = engine.counters()
        self.state = State[self._request.operation.upper()]
        self._work(counters.cycles - self._cycles)
        self.multiplications += counters.multiplications - self._multiplications
        self._cycles, self._multiplications = counters.cycles, counters.multiplications

    def _wipe(self) -> None:
        self._ever_wiped = True
        if self._loaded:
            self._loaded.is_named = False
        self._reset()
        self._work(self._machine.wipe_cycles)
