"""The generator of cores: Verilog from a machine's description, and the means to hold it against the model."""

from importlib.util import find_spec

from pairc.isa import Diagnostic, PaircError

if find_spec("amaranth") is None:
    raise PaircError(Diagnostic("generating hardware needs Amaranth", hint="install pairc with the extra `hardware`"))

from .core import Core
from .cores import core_of
from .driver import Bench, CoreEngine, Refused, Sample
from .lockstep import LockStep, lock_step
from .rdl import system_rdl
from .scheduled import ScheduledCore, ScheduledEngine, scheduled_lock_step
from .simulation import AmaranthBench
from .verilator import VerilatorBench, rtl_engine
from .verilog import design, verilog

__all__ = [
    "AmaranthBench",
    "Bench",
    "Core",
    "CoreEngine",
    "LockStep",
    "Refused",
    "Sample",
    "ScheduledCore",
    "ScheduledEngine",
    "VerilatorBench",
    "core_of",
    "design",
    "lock_step",
    "rtl_engine",
    "scheduled_lock_step",
    "system_rdl",
    "verilog",
]
