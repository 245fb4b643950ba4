"""The system's Verilog, built and loaded. Its clock runs in bench.cpp."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_uint32, c_uint64, c_void_p
from enum import IntFlag
from importlib.resources import files
from importlib.util import find_spec

import msgspec

from pairc.isa import AnyMachine, Diagnostic, Machine, PaircError, Rom
from pairc.isa.registers import DATA_MEMORY, REGISTERS, State
from pairc.simulator.system.elf import code_memory_beside

from ..core import core_key
from ..cores import core_of
from ..host_interface import ADDRESS_BITS
from ..verilator.build import BUILDING, FOR_SIZE, FOR_SPEED, Prototypes, library, load, require_tools
from ..verilog import verilog

# The smallest of the package's variants that multiplies and divides.
PROCESSOR = ("pythondata_cpu_vexriscv", "verilog/VexRiscv_Lite.v")


class Event(IntFlag):
    """Why the clock has stopped."""

    SENT = 1
    TAKEN = 2
    EXITED = 4
    ASKS = 8
    REFUSED = 16
    TRAPPED = 32
    FAULTED = 64
    STUCK = 128


class View(ctypes.Structure):
    """The counts so far, the last instruction that retired, and the pins as the clock left them."""

    _fields_ = tuple(
        (name, c_uint64)
        for name in (
            *("cycles", "transfer_cycles", "working_cycles", "idle_cycles", "products", "path", "pc", "trap_cause"),
            *("console_out", "status", "address", "writes", "selected", "data"),
            *("fault_cause", "in_microcode", "core_address"),
        )
    )


PROTOTYPES: Prototypes = {
    "bench_open": (c_void_p, c_uint32, c_uint32),
    "bench_close": (None, c_void_p),
    "bench_view": (POINTER(View), c_void_p),
    "bench_load": (None, c_void_p, c_uint32, c_char_p, c_uint32),
    "bench_answer": (None, c_void_p, c_uint32),
    "bench_run": (c_uint32, c_void_p, c_uint64, c_uint32, c_bool),
}


_built: dict[bytes, ctypes.CDLL] = {}


def built_system(machine: AnyMachine, rom: Rom) -> ctypes.CDLL:
    """The functions of bench.cpp, built or loaded once in a process."""
    key = core_key(machine, rom) if isinstance(machine, Machine) else msgspec.json.encode(machine.description)
    with BUILDING:
        if key not in _built:
            _built[key] = _build(machine, rom)
        return _built[key]


def system_sources(machine: AnyMachine, rom: Rom) -> dict[str, str]:
    """The files of the module `pairc_system`. The core's is just what `pairc hardware generate` writes."""
    return {
        "pairc_map.vh": _memory_map(machine),
        "pairc_system.v": _source("pairc_system.v"),
        "vexriscv.v": _processor(),
        "pairc_core.v": verilog(core_of(machine, rom)),
    }


def _build(machine: AnyMachine, rom: Rom) -> ctypes.CDLL:
    require_tools()
    sources = system_sources(machine, rom) | {name: _source(name) for name in ("probed_system.v", "bench.cpp")}
    sources["states.h"] = "".join(f"#define STATE_{state.name} {state.value}\n" for state in State)
    sources["probes.vh"] = _probes(machine)
    effort = FOR_SPEED if isinstance(machine, Machine) else FOR_SIZE
    return load(library("probed_system", sources, effort), PROTOTYPES)


def _probes(machine: AnyMachine) -> str:
    """What probed_system.v reads of this kind of core's retirement port."""
    if isinstance(machine, Machine):
        return (
            "assign products = 32'(system.core.retire_product);\nassign in_microcode = system.core.retire_microcode;\n"
        )
    bits, terms = machine.instruction.bits, ["32'd0"]
    for slot in range(sum(unit.lanes for unit in machine.units)):
        word = f"system.core.retire_starts[{slot * bits} +: {bits}]"
        for form in machine.instruction.forms.values():
            if form.mnemonic in machine.starts and (count := machine.expand(form.match).cost.multiplications):
                terms.append(f"(({word} & {bits}'h{form.mask:x}) == {bits}'h{form.match:x} ? 32'd{count} : 32'd0)")
    return f"assign products = {' + '.join(terms)};\nassign in_microcode = 1'b0;\n"


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _processor() -> str:
    package, name = PROCESSOR
    if find_spec(package) is None:
        message = "firmware on the engine `rtl` needs the Verilog of VexRiscv, from pythondata-cpu-vexriscv"
        raise PaircError(Diagnostic(message, hint="install pairc with the extra `hardware`"))
    # Verilator cannot optimise a public signal, and the bench needs none.
    return files(package).joinpath(name).read_text(encoding="utf-8").replace("/* verilator public */", "")


def _memory_map(machine: AnyMachine) -> str:
    values = {"CORE_BYTES": 1 << ADDRESS_BITS}
    for name, memory in (("CODE", code_memory_beside(machine)), ("DATA", DATA_MEMORY)):
        values |= {f"{name}_START": memory.start, f"{name}_BYTES": len(memory)}
    values |= {register.name.upper(): register.offset for register in REGISTERS if register.unit == "system"}
    return "".join(f"`define {name} 32'h{value:x}\n" for name, value in values.items())
