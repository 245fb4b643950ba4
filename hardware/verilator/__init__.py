"""The engine `rtl`: the generated Verilog, simulated by Verilator."""

from pairc.isa import AnyMachine, Rom, microcoded

from ..driver import CoreEngine
from .bench import VerilatorBench

__all__ = ["VerilatorBench", "rtl_engine"]


def rtl_engine(machine: AnyMachine, rom: Rom) -> CoreEngine:
    chosen = microcoded(machine, "the engine `rtl`")
    return CoreEngine(chosen, VerilatorBench(chosen, rom), rom)
