"""The engine `rtl`: the generated Verilog, simulated by Verilator."""

from pairc.isa import AnyMachine, Machine, Rom

from ..driver import CoreEngine
from ..scheduled import ScheduledEngine
from .bench import VerilatorBench

__all__ = ["VerilatorBench", "rtl_engine"]


def rtl_engine(machine: AnyMachine, rom: Rom) -> CoreEngine:
    if isinstance(machine, Machine):
        return CoreEngine(machine, VerilatorBench(machine, rom), rom)
    return ScheduledEngine(machine, VerilatorBench(machine, rom, traces=True))
