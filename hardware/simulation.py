"""A bench on Amaranth's own simulator, which needs only Python, and runs about a thousand cycles a second."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar, cast

from amaranth import ClockDomain, Module
from amaranth.sim import Simulator, SimulatorContext

from .buses import OKAY, Wishbone
from .driver import TALLIED, Refused
from .formats import MEMORIES
from .pins import CoreOnBus

Result = TypeVar("Result")
# No access takes this long, unless the core is broken.
PATIENCE = 16


class AmaranthBench:
    """A `Bench`, which always traces."""

    def __init__(self, core: CoreOnBus) -> None:
        self.core = core
        self.cycle = 0
        self.lead = 0 if isinstance(core.adapter, Wishbone) else 1
        self._samples: list[Any] = []
        self._tally: Counter[str] = Counter()
        self._job: Callable[[SimulatorContext], Any] | None = None
        self._result: Any = None
        top = Module()
        self._domain = top.domains.sync = ClockDomain("sync")
        top.submodules.core = core
        self._simulator = Simulator(top)
        self._simulator.add_testbench(self._do_jobs)

    def read(self, offset: int) -> int:
        return self._access(offset, None)

    def write(self, offset: int, value: int) -> None:
        self._access(offset, value)

    def idle(self, cycles: int) -> None:
        self.inside(lambda context: self._run(context, cycles, lambda: False))

    def await_interrupt(self, cycles: int) -> bool:
        return self.inside(lambda context: self._run(context, cycles, lambda: context.get(self.core.irq)))

    def peek(self) -> Any:
        return self.inside(self._sample)

    def take_samples(self) -> list[Any]:
        samples, self._samples = self._samples, []
        return samples

    def tally(self) -> Counter[str]:
        return self._tally.copy()

    def inside(self, job: Callable[[SimulatorContext], Result]) -> Result:
        """Call `job` within the simulation, where it can get and set any signal."""
        self._job = job
        while self._job is not None:
            self._simulator.advance()
        return cast(Result, self._result)

    async def _do_jobs(self, context: SimulatorContext) -> None:
        while True:
            if self._job is not None:
                self._result, self._job = self._job(context), None
            await context.delay(1e-9)

    def _run(self, context: SimulatorContext, cycles: int, until: Callable[[], int]) -> bool:
        for _ in range(cycles):
            if until():
                return True
            self._tick(context)
        return bool(until())

    def _tick(self, context: SimulatorContext) -> None:
        port = self.core.retire
        if any(context.get(getattr(port, name)) for name in self.core.strobes):
            self._samples.append(self._sample(context))
        self._tally.update(name for name in TALLIED if hasattr(port, name) and context.get(getattr(port, name)))
        if hasattr(port, "transfer") and context.get(port.transfer):
            self._tally[MEMORIES[context.get(port.memory)]] += 1
        context.set(self._domain.clk, 1)
        context.set(self._domain.clk, 0)
        self.cycle += 1

    def _sample(self, context: SimulatorContext) -> Any:
        sample = self.core.sample
        return sample(self.cycle, *(context.get(getattr(self.core.retire, name)) for name in sample._fields[1:]))

    def _access(self, offset: int, value: int | None) -> int:
        master = self._wishbone if isinstance(self.core.adapter, Wishbone) else self._axi
        answer = self.inside(lambda context: master(context, offset, value))
        if answer is None:
            raise Refused(f"the core refuses to {'read' if value is None else 'write'} its register at {offset:#x}")
        return answer

    def _drive(self, context: SimulatorContext, **pins: int) -> None:
        for name, value in pins.items():
            context.set(getattr(self.core.bus, name), value)

    def _wishbone(self, context: SimulatorContext, offset: int, value: int | None) -> int | None:
        bus = self.core.bus
        self._drive(context, adr=offset // 4, we=value is not None, dat_w=value or 0, sel=0b1111, cyc=1, stb=1)
        self._run(context, PATIENCE, lambda: context.get(bus.ack) or context.get(bus.err))
        answer = context.get(bus.dat_r) if context.get(bus.ack) else None
        self._tick(context)
        self._drive(context, cyc=0, stb=0)
        return answer

    def _axi(self, context: SimulatorContext, offset: int, value: int | None) -> int | None:
        bus = self.core.bus
        if value is None:
            self._drive(context, araddr=offset, arvalid=1, rready=1)
            ready, valid, response = bus.arready, bus.rvalid, bus.rresp
        else:
            self._drive(context, awaddr=offset, wdata=value, wstrb=0b1111, awvalid=1, wvalid=1, bready=1)
            ready, valid, response = bus.awready, bus.bvalid, bus.bresp
        self._run(context, PATIENCE, lambda: context.get(ready))
        self._tick(context)
        self._drive(context, arvalid=0, awvalid=0, wvalid=0)
        is_answered = self._run(context, PATIENCE, lambda: context.get(valid))
        answer = context.get(bus.rdata) if is_answered and context.get(response) == OKAY else None
        self._tick(context)
        return answer
