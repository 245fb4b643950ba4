"""The host's cycle counter. Unicorn's own does not repeat, so this one adds up the cost of each basic block.

Every load and store is counted as one of the memories; the chip corrects those that reach a register.
It runs at every block, so it is machine code and not a Python callback. So are the tests that `alignment` asks for.
"""

import ctypes
import struct
from enum import IntEnum
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from llvmlite import ir
from unicorn.riscv_const import UC_RISCV_REG_X0

from pairc.isa.registers import CODE_MEMORY, LARGE_CODE_MEMORY

from ..engines.native.jit import Library

MAX_WORDS = len(LARGE_CODE_MEMORY) // 4
DIVISION_CYCLES = 32  # Published, as is the multiplier's one cycle. All else but loads and stores is assumed to take 1.
REFUSED = 1 << 40  # The cost of a word that the host lacks: more than that of any block without one.
UNKNOWN = 1  # In a mask of registers, x0's bit says that no test of registers is enough.

WFI, MRET, JUMP_TO_ITSELF = 0x10500073, 0x30200073, 0x0000006F
LOAD, FENCE, IMMEDIATE, AUIPC, STORE, REGISTER, LUI, BRANCH, JALR, JAL, SYSTEM = (
    0x03, 0x0F, 0x13, 0x17, 0x23, 0x33, 0x37, 0x63, 0x67, 0x6F, 0x73,
)  # fmt: skip
# mstatus, mie, mtvec, mscratch, mepc and mcause.
CONTROL_REGISTERS = (0x300, 0x304, 0x305, 0x340, 0x341, 0x342)

integer, long, pointer = ir.IntType(32), ir.IntType(64), ir.IntType(64).as_pointer()


class AccessCycles(NamedTuple):
    """What one load and one store take."""

    load: int
    store: int


class Pause(IntEnum):
    """Why the chip may have to look at the host after a word."""

    NONE = 0
    MAY_UNMASK = 1
    WAITS = 2


class Meter(ctypes.Structure):
    """The host stops before the block at `next` if that has a refused word, or once `cycles` has reached `alarm`.

    The last block that it ran was from `block` to `end`, and `path` is a digest of the addresses of all of them.
    It also stops after a block whose last word has a `Pause` of at least `heeds`.

    It stops before a block, which is then `doubted`, unless each register in the block's `needs` holds a multiple of 4.
    It stops before a watched access that is misaligned, and notes its address and size.
    """

    _fields_ = (
        *((name, ctypes.c_uint64) for name in ("cycles", "alarm", "path", "block", "end", "next", "stop", "heeds")),
        *((name, ctypes.c_uint64) for name in ("read_register", "doubted", "misaligned_at", "misaligned_bytes")),
        *((name, ctypes.c_int64 * MAX_WORDS) for name in ("needs", "access_register", "access_offset", "access_size")),
        ("cost_before", ctypes.c_uint64 * (MAX_WORDS + 1)),
        ("pauses_before", ctypes.c_uint64 * (MAX_WORDS + 1)),
        ("longest_end", ctypes.c_uint64 * MAX_WORDS),
    )

    def __init__(self, ram: AccessCycles, code: bytes) -> None:
        super().__init__()
        count = len(code) // 4
        self.words: tuple[int, ...] = struct.unpack(f"<{count}I", code)
        self.cost_before[: count + 1] = list(accumulate((_cycles(word, ram) for word in self.words), initial=0))
        self.needs[:count] = [UNKNOWN] * count
        self.pauses_before[1 : count + 1] = [_pause(word) for word in self.words]
        # Unicorn leaves a block at `wfi`, but reports its size as if it went on.
        ends = (n + 1 if self.words[n] == WFI else count for n in reversed(range(count)))
        self.longest_end[:count] = list(accumulate(ends, min))[::-1]

    def word_at(self, address: int) -> int:
        return self.words[(address - CODE_MEMORY.start) // 4]

    def first_refused(self, start: int) -> int:
        """The address of the first word from `start` on that the host lacks, or of the last of all."""
        first, count = (start - CODE_MEMORY.start) // 4, len(self.words)
        refused = (n for n in range(first, count) if self.cost_before[n + 1] - self.cost_before[n] == REFUSED)
        return CODE_MEMORY.start + 4 * next(refused, count - 1)


def _pause(word: int) -> Pause:
    if word in (WFI, JUMP_TO_ITSELF):
        return Pause.WAITS
    return Pause.MAY_UNMASK if word & 0x7F == SYSTEM else Pause.NONE


def _cycles(word: int, ram: AccessCycles) -> int:
    """Unicorn's core has compressed, atomic and floating-point instructions too, and counters that do not repeat."""
    opcode, function = word & 0x7F, word >> 12 & 7
    if opcode in (LOAD, STORE):
        return ram.load if opcode == LOAD else ram.store
    if opcode == REGISTER and word >> 25 == 1 and function >= 4:
        return DIVISION_CYCLES
    if opcode == SYSTEM:
        return 1 if word in (WFI, MRET) or (function & 3 and word >> 20 in CONTROL_REGISTERS) else REFUSED
    return 1 if opcode in (FENCE, IMMEDIATE, AUIPC, REGISTER, LUI, BRANCH, JALR, JAL) else REFUSED


@cache
def hooks() -> Library:
    """Unicorn's hooks `count`, for blocks, and `watch`, for single loads and stores.

    Their user data is a `Meter` with `stop` pointing at `uc_emu_stop`, and `read_register` at `uc_reg_read`.
    """
    module = ir.Module("meter")
    _count_block(module)
    _watch_access(module)
    return Library(str(module), lambda: module)


class _Hook:
    """A function that takes the emulator, the address and size of some code, and the meter."""

    def __init__(self, module: ir.Module, name: str) -> None:
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [pointer, long, integer, pointer]), name)
        self._unicorn, self.address, self.size, self._meter = function.args
        self.build = ir.IRBuilder(function.append_basic_block())
        self._value = self.build.alloca(integer)
        self.word = self.build.lshr(self.build.sub(self.address, long(CODE_MEMORY.start)), long(2))

    def field(self, name: str, position: ir.Value | None = None) -> ir.Value:
        start = self.build.gep(self._meter, [long(getattr(Meter, name).offset // 8)])
        return start if position is None else self.build.gep(start, [position])

    def has_bits(self, value: ir.Value, mask: ir.Value) -> ir.Value:
        return self.build.icmp_unsigned("!=", self.build.and_(value, mask), long(0))

    def register(self, number: ir.Value) -> ir.Value:
        build, read = self.build, ir.FunctionType(integer, [pointer, integer, integer.as_pointer()]).as_pointer()
        name = build.add(build.trunc(number, integer), integer(UC_RISCV_REG_X0))
        build.call(build.inttoptr(build.load(self.field("read_register")), read), [self._unicorn, name, self._value])
        return build.zext(build.load(self._value), long)

    def stop_the_host(self) -> None:
        stop = ir.FunctionType(integer, [pointer]).as_pointer()
        self.build.call(self.build.inttoptr(self.build.load(self.field("stop")), stop), [self._unicorn])


def _watch_access(module: ir.Module) -> None:
    hook = _Hook(module, "watch")
    build, field = hook.build, hook.field
    target = build.add(
        hook.register(build.load(field("access_register", hook.word))), build.load(field("access_offset", hook.word))
    )
    size = build.load(field("access_size", hook.word))
    with build.if_then(hook.has_bits(target, build.sub(size, long(1))), likely=False):
        build.store(build.and_(target, long(0xFFFFFFFF)), field("misaligned_at"))
        build.store(size, field("misaligned_bytes"))
        hook.stop_the_host()
    build.ret_void()


def _test_needs(hook: _Hook) -> None:
    """Stop before a block whose `needs` are unknown, or name a register that holds no multiple of 4."""
    build = hook.build
    needs, entry = build.load(hook.field("needs", hook.word)), build.block
    more, test, doubt, done = (build.append_basic_block() for _ in range(4))
    build.cbranch(hook.has_bits(needs, long(UNKNOWN)), doubt, more)

    build.position_at_end(more)
    left = build.phi(long)
    left.add_incoming(needs, entry)
    build.cbranch(hook.has_bits(left, left), test, done)

    build.position_at_end(test)
    value = hook.register(build.cttz(left, ir.IntType(1)(1)))
    left.add_incoming(build.and_(left, build.sub(left, long(1))), test)
    build.cbranch(hook.has_bits(value, long(3)), doubt, more)

    build.position_at_end(doubt)
    build.store(hook.address, hook.field("doubted"))
    hook.stop_the_host()
    build.ret_void()
    build.position_at_end(done)


def _count_block(module: ir.Module) -> None:
    hook = _Hook(module, "count")
    build, field = hook.build, hook.field
    address, size, first = hook.address, hook.size, hook.word
    last = build.add(first, build.lshr(build.add(build.zext(size, long), long(3)), long(2)))
    longest = build.load(field("longest_end", first))
    last = build.select(build.icmp_unsigned("<", last, longest), last, longest)
    cost = build.sub(build.load(field("cost_before", last)), build.load(field("cost_before", first)))
    cycles, alarm = build.load(field("cycles")), build.load(field("alarm"))
    refused = build.or_(hook.has_bits(address, long(3)), build.icmp_unsigned(">=", cost, long(REFUSED)))
    with build.if_then(build.or_(refused, build.icmp_unsigned(">=", cycles, alarm)), likely=False):
        build.store(address, field("next"))
        hook.stop_the_host()
        build.ret_void()
    _test_needs(hook)

    pauses = build.icmp_unsigned(">=", build.load(field("pauses_before", last)), build.load(field("heeds")))
    build.store(build.select(pauses, long(0), alarm), field("alarm"))
    build.store(build.add(cycles, cost), field("cycles"))
    # One round of FNV-1a, on a whole address.
    build.store(build.mul(build.xor(build.load(field("path")), address), long(0x100000001B3)), field("path"))
    build.store(address, field("block"))
    build.store(build.add(build.shl(last, long(2)), long(CODE_MEMORY.start)), field("end"))
    build.ret_void()
