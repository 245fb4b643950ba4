"""The core of any machine."""

from pairc.isa import AnyMachine, Machine, Program, Rom

from .core import Core
from .pins import CoreOnBus
from .scheduled import ScheduledCore


def core_of(machine: AnyMachine, rom: Rom, bus: str = "wishbone", program: Program | None = None) -> CoreOnBus:
    """With a `program`, a scheduled machine's core has only the paths which that uses."""
    return Core(machine, rom, bus) if isinstance(machine, Machine) else ScheduledCore(machine, bus, program)
