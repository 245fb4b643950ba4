"""One executor at work: its memories, its sequencer and its table of slots."""

import ctypes
import threading
from array import array
from collections.abc import Callable, Sequence
from ctypes import addressof
from functools import lru_cache
from operator import add

import msgspec

from pairc.isa import BASES, Machine, Operand, Position, Request, Rom

from ..interface import Counters, stop_if_abandoned
from .executor import FUNCTION, build_executor
from .jit import Library
from .layout import MEMORIES, SECTIONS, SLOT_BYTES, Base, CallEntry, LoopEntry, Slot, State, Stop, Totals, memory_starts
from .repeaters import RUNS_BETWEEN_PAUSES, Repeaters
from .translation import Translator, memoised
from .words import MODULUS_WORDS, Representation

MOST_CYCLES = 1 << 62
CACHE_LINE = 64
MOST_MACHINES = 16

_executors: dict[tuple[str, str], tuple[Library, Callable[[int], int]]] = {}
_machines: dict[tuple[bytes, str, str], tuple[Translator, Repeaters]] = {}
_compiling = threading.Lock()


def _executor(words: Representation, translator: Translator) -> Callable[[int], int]:
    key = (repr(words), translator.kernels_text)
    with _compiling:
        if key not in _executors:
            library = Library(key, lambda: build_executor(words, translator.kernels))
            # ctypes lets other threads run during the call.
            _executors[key] = library, ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p)(library.address(FUNCTION))
        return _executors[key][1]


def _shared(machine: Machine, words: Representation) -> tuple[Translator, Repeaters]:
    """Equal machines share what they have learnt of the words that they ran."""

    def make() -> tuple[Translator, Repeaters]:
        translator = Translator(machine, words.size)
        return translator, Repeaters(translator, words)

    key = (msgspec.json.encode(machine.description), machine.timing, repr(words))
    return memoised(_machines, key, make, MOST_MACHINES)


class Core:
    """As many coprocessors as `words` has lanes, in lockstep. Words go in and come out lane by lane."""

    def __init__(self, machine: Machine, rom: Rom, words: Representation) -> None:
        self.machine = machine
        self.rom = rom
        self.words = words
        self.code: tuple[int, ...] = ()
        self._translator, self._repeaters = _shared(machine, words)
        self._execute = _executor(words, self._translator)
        self._length = max(machine.memories.instructions, len(rom.code.words)) + 1
        self._table = aligned(len(SECTIONS) * self._length * SLOT_BYTES)
        for section in range(1, len(SECTIONS)):
            self._place(section, 0, self._translator.known(section, rom.code.words))
        self.calls = (CallEntry * machine.memories.call_stack)()
        self.loops = (LoopEntry * machine.memories.loop_stack)()

        size = sum(machine.sizes.values()) * words.size
        moduli = b"".join(map(words.pack_modulus, machine.moduli))
        whole = aligned(size + len(moduli))
        self._memory, self._moduli = whole[:size], whole[size:]
        self._moduli[:] = moduli
        self._starts = memory_starts(machine.sizes)
        origins, memory = [], _address(self._memory)
        for number, (space, start) in enumerate(self._starts.items()):
            room = machine.sizes[space] * words.size
            origins.append(
                Base(memory + start * words.size, number, readable=room, writable=0 if space == "c" else room)
            )
        bases = (origins[MEMORIES.index("m2")],) * len(BASES)
        self.state = State(
            slot=_address(self._table),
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
        """A function that brings a core that has not yet run back to its present state."""
        registers = memoryview(self.state).cast("B")
        state, memory, code = bytes(registers), bytes(self._memory), self.code

        def restore() -> None:
            registers[:] = state
            self._memory[:] = memory
            self.host_cycles = 0
            if self.code is not code:
                self.load(code)

        return restore

    def load(self, words: Sequence[int]) -> None:
        self._table[: len(self.code) * SLOT_BYTES] = bytes(len(self.code) * SLOT_BYTES)
        self.code = tuple(words)
        self._place(0, 0, self._translator.known(0, self.code))

    def write(self, place: Operand, lanes: Sequence[Sequence[int]]) -> None:
        self.window(place, len(lanes[0]))[:] = self.words.pack(lanes)

    def read(self, place: Operand, count: int) -> list[list[int]]:
        return self.words.unpack(bytes(self.window(place, count)))

    def window(self, place: Operand, count: int) -> memoryview:
        """The memory of so many words."""
        first = self._starts[place.space] + place.offset
        return self._memory[first * self.words.size : (first + count) * self.words.size]

    def set_flag(self, flag: bool) -> None:
        self.state.flag = (1 << self.words.lanes) - 1 if flag else 0

    def wait(self, cycles: int) -> None:
        self.state.totals.cycles += cycles
        self.host_cycles += cycles

    def run(self, cycle_limit: int) -> Request | Stop:
        """Run up to a request, a fault, or a word at which the lanes part. Only a request can be resumed."""
        stop = self._run(cycle_limit)
        return self._request(self.state.request) if stop == Stop.REQUEST else Stop(stop)

    def halts(self, cycle_limit: int) -> bool:
        """Run as far, and say only whether that was to `halt`."""
        if self._run(cycle_limit) != Stop.REQUEST:
            return False
        return Slot.from_address(self.state.request).opcode in self._translator.halting

    def _run(self, cycle_limit: int) -> int:
        state = self.state
        state.cycle_limit = max(0, min(cycle_limit, MOST_CYCLES))
        while True:
            stop_if_abandoned()
            state.fuel = self._repeaters.fuel
            stop = self._execute(addressof(state))
            self._repeaters.fuel = state.fuel or RUNS_BETWEEN_PAUSES
            if stop == Stop.UNTRANSLATED:
                self._translate(state.slot)
            elif stop == Stop.PAUSE:
                self._sample(state.slot)
            else:
                return stop

    def counters(self) -> Counters:
        return _counters(bytes(self.state.totals), bytes(self.state.indirect_transfers), self.host_cycles)

    def locate(self, slot: int) -> tuple[Position, int]:
        """The word that a slot in the table stands for, and the width at which it runs."""
        section, address = self._section_and_address(slot)
        level, width = SECTIONS[section]
        return Position(level, address), width

    def operand(self, base: Base) -> Operand:
        return Operand(MEMORIES[base.memory], (base.start - self.state.origins[base.memory].start) // self.words.size)

    def modulus(self) -> int:
        return int(self.state.modulus - self.state.moduli) // (MODULUS_WORDS * self.words.size)

    def _section_and_address(self, slot: int) -> tuple[int, int]:
        return divmod((slot - int(self.state.table)) // SLOT_BYTES, self._length)

    def _code(self, section: int) -> tuple[int, ...]:
        return self.rom.code.words if section else self.code

    def _translate(self, slot: int) -> None:
        section, address = self._section_and_address(slot)
        self._place(section, address, self._translator.run(section, self._code(section), address))

    def _sample(self, pointer: int) -> None:
        """A hot loop gets its repeater, in this core and in all that load the same code later."""
        slot, depth = Slot.from_address(pointer), self.state.loop_depth
        if slot.repeater or not depth or self.loops[depth - 1].start != slot.address:
            return
        section, address = self._section_and_address(pointer)
        with _compiling:
            slot.repeater = self._repeaters.sample(section, self._code(section), address)
        if slot.repeater:
            known = self._translator.known(section, self._code(section))
            Slot.from_buffer(known, address * SLOT_BYTES).repeater = slot.repeater

    def _place(self, section: int, address: int, slots: bytes | bytearray) -> None:
        first = (section * self._length + address) * SLOT_BYTES
        self._table[first : first + len(slots)] = slots

    def _request(self, pointer: int) -> Request:
        slot = Slot.from_address(pointer)
        call = self._translator.kernel(slot.opcode).request
        assert call is not None
        position, _ = self.locate(pointer)
        if call.place is None:
            return Request(call.kind, position, slot.n)
        return Request(call.kind, position, slot.n, self.operand(self.state.place))


@lru_cache(maxsize=16)
def _counters(direct: bytes, indirect_transfers: bytes, host_cycles: int) -> Counters:
    """The executor's counts by name. Most runs of a batch count alike, and so share one object."""
    totals = Totals.from_buffer_copy(direct)
    _, m1, m2, *_ = map(add, totals.transfers[:], array("Q", indirect_transfers))
    issued, multiplications, additions, word_steps, transfers = totals.cost[:]
    return Counters(totals.cycles, issued, multiplications, additions, word_steps, transfers, m1, m2, host_cycles)


def _address(buffer: memoryview) -> int:
    return addressof(ctypes.c_char.from_buffer(buffer))


def aligned(size: int) -> memoryview:
    buffer = memoryview(bytearray(size + CACHE_LINE))
    return buffer[-_address(buffer) % CACHE_LINE :][:size]
