"""One executor at work: its memories, its sequencer and its table of steps."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from ctypes import addressof

from pairc.isa import BASES, Cost, Machine, Operand, Rom

from ..engine import Counters, Position, Request
from .executor import ENTRY, build_executor
from .jit import Library
from .kernels import Kernel
from .layout import FIRST_OPCODE, MEMORIES, SECTIONS, STEP_BYTES, Base, Frame, Round, State, Step, Stop
from .translation import MOST_CYCLES, translator_for
from .words import Words

# A millisecond or so of the shortest loop, and well under a second of the longest.
JUMPS_BETWEEN_PAUSES = 2000
CACHE_LINE = 64

_executors: dict[tuple[str, tuple[Kernel, ...]], tuple[Library, Callable[[int], int]]] = {}
_compiling = threading.Lock()


def _executor(words: Words, kernels: tuple[Kernel, ...]) -> Callable[[int], int]:
    key = (repr(words), kernels)
    with _compiling:
        if key not in _executors:
            library = Library(key, lambda: build_executor(words, kernels))
            # ctypes lets other threads run during the call.
            _executors[key] = library, ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)(library.address(ENTRY))
        return _executors[key][1]


class Core:
    """As many coprocessors as `words` has lanes, in lockstep. Words go in and come out lane by lane."""

    def __init__(self, machine: Machine, rom: Rom, words: Words) -> None:
        self.machine = machine
        self.rom = rom
        self.words = words
        self.code: tuple[int, ...] = ()
        self._translator = translator_for(machine)
        self._execute = _executor(words, self._translator.kernels)
        self._length = max(machine.memories.instructions, len(rom.code.words)) + 1
        self._table = memoryview((Step * (len(SECTIONS) * self._length))()).cast("B")
        self._overlays: dict[tuple[int, ...], bytes] = {}
        self.calls = (Frame * machine.memories.call_stack)()
        self.loops = (Round * machine.memories.loop_stack)()

        origins, end = [], 0
        for number, space in enumerate(MEMORIES):
            origins.append(Base(end, end := end + machine.sizes[space], number))
        moduli = b"".join(map(words.pack_modulus, machine.moduli))
        whole = _aligned(end * words.size + len(moduli))
        self._memory, self._moduli = whole[: end * words.size], whole[end * words.size :]
        self._moduli[:] = moduli
        bases = (origins[MEMORIES.index("m2")],) * len(BASES)
        self.state = State(
            step=_address(self._table),
            table=_address(self._table),
            memory=_address(self._memory),
            moduli=_address(self._moduli),
            modulus=_address(self._moduli),
            calls=addressof(self.calls),
            loops=addressof(self.loops),
            section_length=self._length,
            call_limit=len(self.calls),
            loop_limit=len(self.loops),
            origins=(*origins, *bases),
            pending=bases,
        )
        self.host_cycles = 0
        # The host refuses a ROM whose constants do not fit, but only once it has an engine.
        constants = [word % (1 << machine.word_bits) for word in rom.constants[: machine.sizes["c"]]]
        self.write(Operand("c", 0), [constants])

    def checkpoint(self) -> Callable[[], None]:
        """A function that brings a core that has not yet run back to its present state, keeping what it translates."""
        state, memory, code = bytes(self.state), bytes(self._memory), self.code

        def restore() -> None:
            ctypes.memmove(addressof(self.state), state, len(state))
            self._memory[:] = memory
            self.host_cycles = 0
            self.load(code)

        return restore

    def load(self, words: Sequence[int]) -> None:
        """Swap the steps of the instruction memory for those that these words had when they were last loaded."""
        code = tuple(words)
        if code != self.code:
            old, new = (self._table[: len(each) * STEP_BYTES] for each in (self.code, code))
            self._overlays[self.code] = bytes(old)
            old[:] = bytes(len(old))
            new[:] = self._overlays.get(code) or bytes(len(new))
            self.code = code

    def write(self, place: Operand, lanes: Sequence[Sequence[int]]) -> None:
        self._bytes(place, len(lanes[0]))[:] = self.words.pack(lanes)

    def read(self, place: Operand, count: int) -> list[list[int]]:
        return self.words.unpack(bytes(self._bytes(place, count)))

    def set_flag(self, flag: bool) -> None:
        self.state.flag = (1 << self.words.lanes) - 1 if flag else 0

    def wait(self, cycles: int) -> None:
        self.state.cycles += cycles
        self.host_cycles += cycles

    def run(self, cycle_limit: int) -> Request | Stop:
        """Run up to a request, a word that faults, or one at which the lanes part. Only a request can be resumed."""
        state = self.state
        state.cycle_limit = max(0, min(cycle_limit, MOST_CYCLES - 1))
        while True:
            state.fuel = JUMPS_BETWEEN_PAUSES
            stop = self._execute(addressof(state))
            if stop == Stop.UNTRANSLATED:
                self._translate(state.step)
            elif stop == Stop.REQUEST:
                return self._request(state.request)
            elif stop != Stop.PAUSE:
                return Stop(stop)

    def counters(self) -> Counters:
        _, m1, m2, _ = self.state.transfers
        cost = vars(Cost(*self.state.cost))
        return Counters(self.state.cycles, **cost, m1_transfers=m1, m2_transfers=m2, host_cycles=self.host_cycles)

    def locate(self, step: int) -> tuple[Position, int]:
        """The word that a step in the table stands for, and the width at which it runs."""
        section, address = self._slot(step)
        level, width = SECTIONS[section]
        return Position(level, address), width

    def operand(self, base: Base) -> Operand:
        return Operand(MEMORIES[base.memory], base.start - self.state.origins[base.memory].start)

    def modulus(self) -> int:
        return int(self.state.modulus - self.state.moduli) // (2 * self.words.size)

    def _slot(self, step: int) -> tuple[int, int]:
        return divmod((step - int(self.state.table)) // STEP_BYTES, self._length)

    def _translate(self, step: int) -> None:
        section, address = self._slot(step)
        steps = self._translator.run(section, self.rom.code.words if section else self.code, address)
        first = step - self.state.table
        self._table[first : first + len(steps)] = steps

    def _request(self, pointer: int) -> Request:
        step = Step.from_address(pointer)
        operation = self._translator.kernels[step.opcode - FIRST_OPCODE].operation
        place = self.operand(self.state.place) if operation in ("receive", "send") else None
        return Request(operation, self.locate(pointer)[0], step.n, place)

    def _bytes(self, place: Operand, count: int) -> memoryview:
        first = self.state.origins[MEMORIES.index(place.space)].start + place.offset
        return self._memory[first * self.words.size : (first + count) * self.words.size]


def _address(buffer: memoryview) -> int:
    return addressof(ctypes.c_char.from_buffer(buffer))


def _aligned(size: int) -> memoryview:
    buffer = memoryview(bytearray(size + CACHE_LINE))
    return buffer[-_address(buffer) % CACHE_LINE :][:size]
