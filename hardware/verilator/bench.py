"""A bench on Verilator. The clock and the bus run in bench.cpp, without Python's lock."""

import ctypes
import struct
import weakref
from collections import Counter
from ctypes import POINTER, c_bool, c_char_p, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import msgspec

from pairc.isa import AnyMachine, Machine, PaircError, Program, Rom, read_rom
from pairc.simulator.engines.interface import stop_if_abandoned

from ..core import Core, core_key
from ..cores import core_of
from ..driver import TALLIED, Refused
from ..formats import MEMORIES
from ..pins import CoreOnBus
from ..roms import check_fits
from ..verilog import TOP, verilog
from .build import BUILDING, FOR_ONE_RUN, FOR_SIZE, FOR_SPEED, Prototypes, library, load, require_tools
from .patch import PatchedCore

# Ctrl-C is noticed between two slices.
SLICE_CYCLES = 50_000
PROTOTYPES: Prototypes = {
    "bench_open": (c_void_p, c_bool),
    "bench_close": (None, c_void_p),
    "bench_cycle": (c_uint64, c_void_p),
    "bench_access": (c_int64, c_void_p, c_uint32, c_bool, c_uint32),
    "bench_run": (c_bool, c_void_p, c_uint64, c_bool),
    "bench_tally": (POINTER(c_uint64), c_void_p),
    "bench_sizes": (POINTER(c_uint32),),
    "bench_peek": (None, c_void_p, c_char_p),
    "bench_sample_bytes": (c_uint64, c_void_p),
    "bench_take_samples": (None, c_void_p, c_char_p),
}
PATCH_PROTOTYPES: Prototypes = {
    "bench_patch": (None, c_void_p, c_bool, c_bool, c_bool, c_uint32, c_char_p),
    "bench_patch_bytes": (c_uint64,),
}
INTEGER_FORMATS = {1: "B", 2: "H", 4: "I", 8: "Q"}


class BuiltCore:
    """A machine's core, loaded into this process. `rom` is the one that it has as logic.

    `sources` has files to build with, or in place of, the usual ones. `program` is as for `core_of`.
    """

    def __init__(
        self, machine: AnyMachine, sources: dict[str, str] | None = None, program: Program | None = None
    ) -> None:
        self.rom = _standard_rom(machine) if isinstance(machine, Machine) else Rom()
        core = _core(machine, self.rom, program)
        self.is_patched, self._sample = isinstance(core, PatchedCore), core.sample
        prototypes = PROTOTYPES | PATCH_PROTOTYPES if self.is_patched else PROTOTYPES
        scheduled_effort = FOR_ONE_RUN if program else FOR_SIZE
        effort = FOR_SPEED if isinstance(machine, Machine) else scheduled_effort
        self.functions = load(library(TOP, _sources(core) | (sources or {}), effort), prototypes)
        sizes = self.functions.bench_sizes()[: len(core.sample._fields) - 1]
        self.layout = struct.Struct("<Q" + "".join(INTEGER_FORMATS.get(size, f"{size}s") for size in sizes))
        self._wide_fields = [number for number, size in enumerate(sizes, 1) if size not in INTEGER_FORMATS]

    def samples(self, data: bytes) -> list[Any]:
        samples = []
        for record in self.layout.iter_unpack(data):
            fields = list(record)
            for number in self._wide_fields:
                fields[number] = int.from_bytes(fields[number], "little")
            samples.append(self._sample._make(fields))
        return samples


_built: dict[bytes, BuiltCore] = {}


def built_core(machine: AnyMachine) -> BuiltCore:
    """Once in a process, however many threads of a batch ask."""
    key = core_key(machine, Rom()) if isinstance(machine, Machine) else msgspec.json.encode(machine.description)
    with BUILDING:
        if key not in _built:
            require_tools()
            _built[key] = BuiltCore(machine)
        return _built[key]


class VerilatorBench:
    """A `Bench`, on Wishbone."""

    lead = 0

    def __init__(self, machine: AnyMachine, rom: Rom, traces: bool = False, core: BuiltCore | None = None) -> None:
        if isinstance(machine, Machine):
            check_fits(machine, rom)
        self._core = core or built_core(machine)
        self._functions = self._core.functions
        self._handle = self._functions.bench_open(traces)
        # At exit, another thread may still be inside the bench.
        weakref.finalize(self, self._functions.bench_close, self._handle).atexit = False
        self.cycle = 0
        is_built_in = (rom.code.words, rom.constants) == (self._core.rom.code.words, self._core.rom.constants)
        if not is_built_in and self._core.is_patched:
            self._patch(rom)

    def read(self, offset: int) -> int:
        return self._access(offset, False, 0)

    def write(self, offset: int, value: int) -> None:
        self._access(offset, True, value)

    def idle(self, cycles: int) -> None:
        self._run(cycles, until_interrupt=False)

    def await_interrupt(self, cycles: int) -> bool:
        return self._run(cycles, until_interrupt=True)

    def peek(self) -> Any:
        buffer = ctypes.create_string_buffer(self._core.layout.size)
        self._functions.bench_peek(self._handle, buffer)
        return self._core.samples(buffer.raw)[0]

    def take_samples(self) -> list[Any]:
        buffer = ctypes.create_string_buffer(self._functions.bench_sample_bytes(self._handle))
        self._functions.bench_take_samples(self._handle, buffer)
        return self._core.samples(buffer.raw)

    def tally(self) -> Counter[str]:
        counts = self._functions.bench_tally(self._handle)
        tally = Counter({name: counts[number] for number, name in enumerate(TALLIED)})
        for number, space in MEMORIES.items():
            tally[space] = counts[len(TALLIED) + number]
        return tally

    def _access(self, offset: int, writes: bool, value: int) -> int:
        answer: int = self._functions.bench_access(self._handle, offset, writes, value)
        self.cycle = self._functions.bench_cycle(self._handle)
        if answer < 0:
            raise Refused(f"the core refuses to {'write' if writes else 'read'} its register at {offset:#x}")
        return answer

    def _run(self, cycles: int, until_interrupt: bool) -> bool:
        end = self.cycle + max(cycles, 0)
        while True:
            stop_if_abandoned()
            irq: bool = self._functions.bench_run(self._handle, min(end - self.cycle, SLICE_CYCLES), until_interrupt)
            self.cycle = self._functions.bench_cycle(self._handle)
            if self.cycle == end or (irq and until_interrupt):
                return irq

    def _patch(self, rom: Rom) -> None:
        size = self._functions.bench_patch_bytes()

        def put(address: int, data: int, microcode: bool = False, constant: bool = False, ends: bool = False) -> None:
            self._functions.bench_patch(self._handle, microcode, constant, ends, address, data.to_bytes(size, "little"))

        for address, word in enumerate(rom.code.words):
            put(address, word, microcode=True)
        for address, word in enumerate(rom.constants):
            put(address, word, constant=True)
        put(len(rom.code.words), rom.identity, ends=True)


def _standard_rom(machine: Machine) -> Rom:
    """An empty one, if settings have left the machine with none that it can hold."""
    try:
        rom = read_rom(machine.standard_rom)
        check_fits(machine, rom)
    except PaircError:
        return Rom()
    return rom


def _core(machine: AnyMachine, rom: Rom, program: Program | None) -> CoreOnBus:
    if isinstance(machine, Machine) and not machine.loadable:
        return PatchedCore(machine, rom)
    return core_of(machine, rom, program=program)


def _sources(core: CoreOnBus) -> dict[str, str]:
    is_microcoded = isinstance(core, Core)
    lists = {"SAMPLED": core.sample._fields[1:], "STROBES": core.strobes, "TALLIED": TALLIED}
    macros = []
    for macro, names in lists.items():
        calls = " ".join(f"each({name})" for name in names)
        macros.append(f"#define {macro}(each) {calls}\n")
    if is_microcoded:
        macros.append("#define MICROCODED\n")
    if isinstance(core, PatchedCore):
        macros.append("#define PATCHED\n")
    bench = Path(__file__).with_name("bench.cpp").read_text(encoding="utf-8")
    return {"core.v": verilog(core), "bench.cpp": bench, "pins.h": "".join(macros)}
