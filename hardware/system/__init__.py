"""Firmware on a whole system in Verilog: VexRiscv, its memories, a console and the core."""

from .bench import system_sources
from .board import run_firmware

__all__ = ["run_firmware", "system_sources"]
