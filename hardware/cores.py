"""The core of any machine."""

from pairc.isa import AnyMachine, Machine, Rom

from .core import Core
from .pins import CoreOnBus
from .scheduled import ScheduledCore


def core_of(machine: AnyMachine, rom: Rom, bus: str = "wishbone") -> CoreOnBus:
    return Core(machine, rom, bus) if isinstance(machine, Machine) else ScheduledCore(machine, bus)
