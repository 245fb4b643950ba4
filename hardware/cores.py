# amaranth: UnusedElaboratable=no
# Amaranth would otherwise warn of a core that is refused half-built.
"""The core of any machine."""

from pairc.isa import AnyMachine, Machine, Program, Rom

from .core import Core, check_buildable
from .pins import CoreOnBus
from .scheduled import ScheduledCore
from .scheduled.core import check_buildable as check_scheduled


def core_of(machine: AnyMachine, rom: Rom, bus: str = "wishbone", program: Program | None = None) -> CoreOnBus:
    """With a `program`, a scheduled machine's core has only the paths which that uses."""
    # Amaranth would warn of a core that is refused half-built, so the checks come first.
    if isinstance(machine, Machine):
        check_buildable(machine)
        return Core(machine, rom, bus)
    check_scheduled(machine)
    return ScheduledCore(machine, bus, program)
