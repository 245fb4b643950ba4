"""Firmware as an ELF file holds it: what lies in the host's two memories at reset, and the names of its places."""

import io
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from pairc.isa import AnyMachine, Diagnostic, Location, PaircError, ParallelMachine
from pairc.isa.registers import CODE_MEMORY, DATA_MEMORY, LARGE_CODE_MEMORY, Launcher

MAX_ELF_BYTES = 64 << 20
MAX_TABLE_ENTRIES = 50_000
RVC_FLAG = 1  # EF_RISCV_RVC, of the RISC-V ELF psABI


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Segment:
    """`size` bytes at `address`. `contents`, which may be fewer, are loaded at `load_address`."""

    address: int
    size: int
    load_address: int
    contents: bytes


@dataclass(frozen=True)
class Firmware:
    file: str
    entry: int
    segments: tuple[Segment, ...]
    symbols: tuple[Symbol, ...]

    @property
    def launchers(self) -> set[Launcher]:
        """One for each scheduled machine whose programs it starts."""
        return {found for symbol in self.symbols if (found := Launcher.in_symbol(symbol.name))}

    @property
    def code_memory(self) -> range:
        """That of the host which it was built for."""
        return LARGE_CODE_MEMORY if self.launchers else CODE_MEMORY

    @property
    def code_end(self) -> int:
        """The address after the last that it fills in the code memory."""
        return max((span.stop for span in self._spans() if span.start in LARGE_CODE_MEMORY), default=CODE_MEMORY.start)

    def used(self, memory: range) -> int:
        """The bytes from the first to the last that are taken of a memory, or that would be if it were larger."""
        spans = [span for span in self._spans() if _meant_for(memory, span.start)]
        return max((span.stop for span in spans), default=0) - min((span.start for span in spans), default=0)

    def place(self, address: int) -> str:
        """The name of an address, for a message."""
        inside = (each for each in self.symbols if 0 <= address - each.address < each.size)
        return next((f"`{each.name}` ({address:#010x})" for each in inside), f"{address:#010x}")

    def error(self, message: str, hint: str | None = None) -> PaircError:
        return PaircError(Diagnostic(message, Location(self.file), hint=hint))

    def check_fit(self, code_memory: range) -> None:
        memories = {"code": code_memory, "data": DATA_MEMORY}
        for name, memory in memories.items():
            if (used := self.used(memory)) > len(memory):
                symbols = [each for each in self.symbols if _meant_for(memory, each.address)]
                largest = sorted(symbols, key=lambda each: -each.size)[:5]
                raise self.error(
                    f"the firmware needs {used:,} bytes of {name} memory, {used - len(memory):,} too many",
                    "the largest are " + ", ".join(f"`{each.name}` ({each.size:,})" for each in largest),
                )
        for span in self._spans():
            if not any(span.start in memory and span[-1] in memory for memory in memories.values()):
                message = f"the {len(span):,} bytes at {self.place(span.start)} lie outside the host's memories"
                raise self.error(message, "link it with `pairc firmware build`")
        if self.entry not in code_memory:
            raise self.error(f"the entry point {self.entry:#010x} is not in the code memory")

    def _spans(self) -> list[range]:
        places = [(each.address, each.size) for each in self.segments]
        places += [(each.load_address, len(each.contents)) for each in self.segments]
        return [range(start, start + size) for start, size in places if size]


def code_memory_beside(machine: AnyMachine) -> range:
    return LARGE_CODE_MEMORY if isinstance(machine, ParallelMachine) else CODE_MEMORY


def read_firmware(path: Path, machine: AnyMachine | None = None) -> Firmware:
    """Refuses a file that is not RV32IM firmware, or does not fit the host: of this machine, or else of its own."""
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_ELF_BYTES + 1)
    except OSError as error:
        raise PaircError(Diagnostic(f"cannot read the file: {error.strerror}", Location(str(path)))) from None
    return parse_firmware(contents, str(path), machine)


def parse_firmware(contents: bytes, file: str, machine: AnyMachine | None = None) -> Firmware:
    def refusal(message: str) -> PaircError:
        return PaircError(Diagnostic(message, Location(file), hint="`pairc firmware build` makes firmware from C"))

    if len(contents) > MAX_ELF_BYTES:
        raise refusal(f"the file is larger than the limit of {MAX_ELF_BYTES:,} bytes")
    try:
        elf = ELFFile(io.BytesIO(contents))
        if (elf["e_machine"], elf["e_type"], elf.elfclass, elf.little_endian) != ("EM_RISCV", "ET_EXEC", 32, True):
            raise refusal("this is not a linked program for 32-bit RISC-V")
        if elf["e_flags"] & RVC_FLAG:
            raise refusal("the firmware was built with compressed instructions, and the host is plain RV32IM")
        firmware = Firmware(file, elf["e_entry"], _segments(elf, contents), _symbols(elf))
    except PaircError:
        raise
    except Exception as error:  # On a damaged file, pyelftools lets errors of any type escape.
        raise refusal(f"this is not a valid ELF file: {error}") from None
    firmware.check_fit(code_memory_beside(machine) if machine else firmware.code_memory)
    return firmware


def _segments(elf: ELFFile, contents: bytes) -> tuple[Segment, ...]:
    _check_count(elf.num_segments(), "segments", 64)
    segments = []
    for each in elf.iter_segments("PT_LOAD"):
        if each["p_offset"] + each["p_filesz"] > len(contents):
            raise ValueError("it is cut short")
        segments.append(Segment(each["p_vaddr"], each["p_memsz"], each["p_paddr"], each.data()))
        _check_count(sum(len(segment.contents) for segment in segments), "bytes to load", MAX_ELF_BYTES)
    return tuple(segments)


def _symbols(elf: ELFFile) -> tuple[Symbol, ...]:
    _check_count(elf.num_sections(), "sections", MAX_TABLE_ENTRIES)
    table = next(elf.iter_sections("SHT_SYMTAB"), None)
    if not isinstance(table, SymbolTableSection):
        return ()
    _check_count(table.num_symbols(), "symbols", MAX_TABLE_ENTRIES)
    named = (each for each in table.iter_symbols() if each["st_size"] and not each.name.startswith(".L"))
    return tuple(Symbol(each.name[:200], each["st_value"], each["st_size"]) for each in named)


def _check_count(count: int, what: str, limit: int) -> None:
    if count > limit:
        raise ValueError(f"it has {count:,} {what}, and the limit is {limit:,}")


def _meant_for(memory: range, address: int) -> bool:
    """Code that is too large runs past its memory's end, and data, which is placed from the top, below its start."""
    return abs(address - memory.start) < (DATA_MEMORY.start - CODE_MEMORY.start) // 2
