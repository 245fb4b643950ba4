"""The RV32IM host, on unicorn: its memories, its sleep and its interrupts."""

import ctypes
import random
from collections.abc import Callable

import unicorn
from unicorn import riscv_const as riscv
from unicorn.unicorn_py3.unicorn import uclib

from pairc.isa import PaircError
from pairc.isa.registers import CODE_MEMORY, DATA_MEMORY, REGISTER_PAGE

from .alignment import Access, wide_accesses
from .elf import Firmware
from .meter import UNKNOWN, WFI, AccessCycles, Meter, hooks

# From the RISC-V privileged specification.
MSTATUS_MIE, MSTATUS_MPIE, MSTATUS_MPP = 1 << 3, 1 << 7, 3 << 11
EXTERNAL_INTERRUPT = 11
TRAPS = (0x00000073, 0x00100073, 0xC0001073)  # ecall, ebreak and unimp
NO_END = 0xFFFFFFFF  # Unicorn wants an address to stop at; no jump reaches an odd one.
PAGE_BYTES = 4096  # Unicorn maps whole pages.

# The privileged specification gives none of these a value at reset.
UNDEFINED_AT_RESET = (
    *range(riscv.UC_RISCV_REG_X1, riscv.UC_RISCV_REG_X31 + 1),
    *(riscv.UC_RISCV_REG_MIE, riscv.UC_RISCV_REG_MSCRATCH),
)
UNDEFINED_ADDRESSES = (riscv.UC_RISCV_REG_MTVEC, riscv.UC_RISCV_REG_MEPC)

ACCESSES = {
    unicorn.UC_MEM_READ_UNMAPPED: "read of",
    unicorn.UC_MEM_WRITE_UNMAPPED: "write to",
    unicorn.UC_MEM_WRITE_PROT: "write to the code memory at",
    unicorn.UC_MEM_FETCH_UNMAPPED: "jump to",
    unicorn.UC_MEM_FETCH_PROT: "jump to the data at",
}


class Core:
    """`read` and `write` serve the registers at `base`: they take an offset and a size, and `write` a value."""

    def __init__(
        self,
        ram: AccessCycles,
        firmware: Firmware,
        read: Callable[[int, int], int],
        write: Callable[[int, int, int], None],
        base: int = REGISTER_PAGE.start,
        seed: int = 0,
        code_memory: range = CODE_MEMORY,
    ) -> None:
        firmware.check_fit(code_memory)
        self._firmware = firmware
        self._code_memory = code_memory
        self._base = base
        self._pc = firmware.entry
        self._failure: BaseException | None = None
        self._unicorn = core = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        core.ctl_set_tcg_buffer_size(16 << 20)  # The default reserves a gigabyte.
        # The meter takes time for each word that can run, so the empty end of a large memory can only be read.
        code = range(CODE_MEMORY.start, max(CODE_MEMORY.stop, firmware.code_end + -firmware.code_end % PAGE_BYTES))
        core.mem_map(code_memory.start, len(code_memory), unicorn.UC_PROT_READ)
        core.mem_protect(code.start, len(code), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        core.mem_map(DATA_MEMORY.start, len(DATA_MEMORY), unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        before = base % PAGE_BYTES
        core.mmio_map(
            base - before,
            len(REGISTER_PAGE) + (PAGE_BYTES if before else 0),
            self._guarded(lambda offset, size, _: read(offset - before, size)),
            None,
            self._guarded(lambda offset, size, value, _: write(offset - before, size, value)),
            None,
        )
        self._power_on(random.Random(f"host {seed}"))
        for segment in firmware.segments:
            if segment.contents:
                core.mem_write(segment.load_address, segment.contents)
        core.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._guarded(self._bad_access))
        self.meter = Meter(ram, bytes(core.mem_read(code.start, len(code))))
        self.meter.stop = ctypes.cast(uclib.uc_emu_stop, ctypes.c_void_p).value
        self.meter.read_register = ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p).value
        self.meter.block = firmware.entry
        self._add_native_hook(unicorn.UC_HOOK_BLOCK, "count", code)

    def _power_on(self, garbage: random.Random) -> None:
        self._unicorn.mem_write(DATA_MEMORY.start, garbage.randbytes(len(DATA_MEMORY)))
        for register in UNDEFINED_AT_RESET:
            self._unicorn.reg_write(register, garbage.getrandbits(32))
        for register in UNDEFINED_ADDRESSES:
            self._unicorn.reg_write(register, garbage.getrandbits(30) << 2)

    def _add_native_hook(self, events: int, name: str, code: range) -> None:
        """`Uc.hook_add` takes only Python callbacks, so this goes in through the C interface."""
        hook = (events, ctypes.c_void_p(hooks().address(name)), ctypes.byref(self.meter))
        bounds = (ctypes.c_uint64(code[0]), ctypes.c_uint64(code[-1]))
        uclib.uc_hook_add(self._unicorn._uch, ctypes.byref(ctypes.c_size_t()), *hook, *bounds)

    def run(self, until: int) -> int:
        """Run at least one block, and at most up to that count of cycles. Returns the last instruction."""
        meter = self.meter
        before = meter.cycles, meter.path
        meter.alarm, meter.next = max(until, meter.cycles + 1), 0
        try:
            self._emulate()
        except unicorn.UcError:
            self._failure = self._failure or self.error("an instruction that RV32IM does not have")
        if meter.misaligned_bytes:
            raise self._misalignment()
        if self._failure:
            raise self._failure
        if (meter.cycles, meter.path) == before:
            raise self._refusal()
        last = meter.word_at(meter.end - 4)
        self._pc = meter.next or (meter.end if last == WFI else self._unicorn.reg_read(riscv.UC_RISCV_REG_PC))
        return last

    def _emulate(self) -> None:
        meter = self.meter
        self._unicorn.emu_start(self._pc, NO_END)
        while block := meter.doubted:
            meter.doubted = 0
            self._examine((block - CODE_MEMORY.start) // 4)
            self._unicorn.emu_start(block, NO_END)

    def _examine(self, first: int) -> None:
        """Let the block at this word run. Watch each access of which the registers' present values prove nothing."""
        needs = 0
        for access in wide_accesses(self.meter.words, first):
            if self.meter.access_size[access.number]:
                continue
            if self._holds(access.needs & ~needs):
                needs |= access.needs
            else:
                self._watch(access)
        self.meter.needs[first] = needs

    def _holds(self, needs: int) -> bool:
        if needs & UNKNOWN:
            return False
        registers = (riscv.UC_RISCV_REG_X0 + n for n in range(needs.bit_length()) if needs >> n & 1)
        return all(self._unicorn.reg_read(register) % 4 == 0 for register in registers)

    def _watch(self, access: Access) -> None:
        meter, number, address = self.meter, access.number, CODE_MEMORY.start + 4 * access.number
        meter.access_register[number], meter.access_offset[number] = access.register, access.offset
        meter.access_size[number] = access.size
        self._add_native_hook(unicorn.UC_HOOK_CODE, "watch", range(address, address + 1))
        self._unicorn.ctl_remove_cache(address, address + 4)  # A hook acts only on code that is translated after it.

    def wakes_on_interrupt(self) -> bool:
        return bool(self._unicorn.reg_read(riscv.UC_RISCV_REG_MIE) >> EXTERNAL_INTERRUPT & 1)

    def takes_interrupt(self) -> bool:
        return bool(self._unicorn.reg_read(riscv.UC_RISCV_REG_MSTATUS) & MSTATUS_MIE) and self.wakes_on_interrupt()

    def interrupt(self) -> None:
        """Enter the handler as the hardware would, since unicorn ignores a write to `mip`."""
        core = self._unicorn
        status, vector = core.reg_read(riscv.UC_RISCV_REG_MSTATUS), core.reg_read(riscv.UC_RISCV_REG_MTVEC)
        core.reg_write(riscv.UC_RISCV_REG_MSTATUS, status & ~MSTATUS_MIE | MSTATUS_MPIE | MSTATUS_MPP)
        core.reg_write(riscv.UC_RISCV_REG_MEPC, self._pc)
        core.reg_write(riscv.UC_RISCV_REG_MCAUSE, 1 << 31 | EXTERNAL_INTERRUPT)
        self._pc = (vector & ~3) + 4 * EXTERNAL_INTERRUPT * (vector & 1)

    def error(self, message: str, hint: str | None = None) -> PaircError:
        """A fault of the block that is running."""
        return self._firmware.error(f"in {self._firmware.place(self.meter.block)}: {message}", hint)

    def _misalignment(self) -> PaircError:
        size, place = self.meter.misaligned_bytes, self._firmware.place(self.meter.misaligned_at)
        return self.error(f"misaligned access to {8 * size} bits at {place}", f"it needs a multiple of {size}")

    def _refusal(self) -> PaircError:
        if self._pc % 4:
            return self.error(f"jump to {self._firmware.place(self._pc)}, which is not a multiple of 4")
        self.meter.block = self.meter.first_refused(self._pc)
        word = self.meter.word_at(self.meter.block)
        if word in TRAPS:
            return self.error("the firmware stopped at a trap instruction")
        hint = "the host is RV32IM, with no compressed, atomic or floating-point instructions and no counters"
        return self.error(f"{word:#010x} is not an instruction of the host", hint)

    def _guarded(self, callback: Callable[..., int | None]) -> Callable[..., int]:
        """A callback whose exception `run` raises. Unicorn's own guard can lose it, or print a traceback."""

        def guarded(core: unicorn.Uc, *arguments: object) -> int:
            try:
                return callback(*arguments) or 0
            except BaseException as error:
                self._failure = self._failure or error
                core.emu_stop()
                return 0

        return guarded

    def _bad_access(self, access: int, address: int, *_: object) -> None:
        stack = self._unicorn.reg_read(riscv.UC_RISCV_REG_SP)
        if self._code_memory.stop < stack <= address < DATA_MEMORY.start:
            room = len(DATA_MEMORY) - self._firmware.used(DATA_MEMORY)
            raise self.error("stack overflow", f"the variables leave it some {room:,} bytes of the data memory")
        hint = None
        if access in (unicorn.UC_MEM_READ_UNMAPPED, unicorn.UC_MEM_WRITE_UNMAPPED) and address >= PAGE_BYTES:
            hint = f"the chip's registers are at {self._base:#010x}; `--base` moves them"
        raise self.error(f"bad {ACCESSES.get(access, 'access to')} {self._firmware.place(address)}", hint)
