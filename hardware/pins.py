"""What every core shows the outside: a bus, an interrupt, enables for its clocks, and a retirement port."""

from typing import Any, ClassVar

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa import AnyMachine, Diagnostic, PaircError

from .buses import BUSES
from .host_interface import HostInterface

# The stacks and the counters of elements are flip-flops.
MAX_REGISTER_ENTRIES = 256


def check_register_entries(machine: AnyMachine, **others: int) -> None:
    stacks = {"call_stack": machine.memories.call_stack, "loop_stack": machine.memories.loop_stack}
    for name, entries in (stacks | others).items():
        if entries > MAX_REGISTER_ENTRIES:
            raise PaircError(f"`{name}` is {entries}, and a core can have at most {MAX_REGISTER_ENTRIES}")


class CoreOnBus(wiring.Component):
    """A bench keeps a `sample` of the retirement port for each cycle in which one of its `strobes` is high."""

    machine: AnyMachine
    sample: ClassVar[Any]
    strobes: ClassVar[tuple[str, ...]]

    def __init__(self, bus: str, enables: wiring.Signature, retirement: wiring.Signature) -> None:
        if bus not in BUSES:
            raise PaircError(Diagnostic(f"there is no bus `{bus}`", hint=f"there are {' and '.join(BUSES)}"))
        self.adapter = BUSES[bus]()
        super().__init__(
            {"bus": Out(self.adapter.pins), "irq": Out(1), "enable": Out(enables), "retire": Out(retirement)}
        )

    def ports(self) -> dict[str, Signal]:
        """Every pin but `clk` and `rst`, by its name in Verilog."""
        pins = {}
        for path, _, signal in self.signature.flatten(self):
            pins["_".join((self.adapter.prefix, *path[1:]) if path[0] == "bus" else path)] = signal
        return pins

    def inputs(self) -> list[Signal]:
        return [signal for _, member, signal in self.signature.flatten(self) if member.flow is In]

    def _wire_bus(self, m: Module, host: HostInterface) -> None:
        m.submodules.bus, m.submodules.host_interface = self.adapter, host
        wiring.connect(m, wiring.flipped(self.bus), self.adapter.bus)
        wiring.connect(m, self.adapter.access, host.access)
        m.d.comb += self.irq.eq(host.interrupt)
