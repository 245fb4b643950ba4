"""The whole core of a scheduled machine: its stages, their wires to the host, and its ports."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from pairc.isa import Diagnostic, PaircError, ParallelMachine, Program
from pairc.isa.registers import FaultCode, State

from ..formats import one_of
from ..host_interface import HostInterface
from ..pins import CoreOnBus, check_register_entries
from .formats import PASSED_BITS
from .issuer import HANDOVER_CYCLES
from .paths import Paths
from .relay import Relay
from .stage import Stage


class ScheduledSample(NamedTuple):
    """The retirement port in one cycle. docs/scheduled-hardware.md says when each signal holds."""

    cycle: int
    issue: int
    write: int
    begins: int
    ends: int
    passed: int
    handed: int
    starts: int
    writes: int
    address: int
    request_address: int


class ScheduledCore(CoreOnBus):
    """With a `program`, it has only the operations, the registers and the paths which that uses."""

    machine: ParallelMachine
    sample = ScheduledSample
    strobes = ("issue", "write", "begins")

    def __init__(self, machine: ParallelMachine, bus: str = "wishbone", program: Program | None = None) -> None:
        check_buildable(machine)
        self.machine = machine
        self.paths = Paths.of(machine, program) if program else Paths.all(machine)
        self.stages = [Stage(machine, self.paths, number) for number in range(len(machine.stages))]
        formats = self.formats = self.stages[0].formats
        self.host = HostInterface(machine, formats, relays=formats.is_relayed)
        widths = {
            **dict.fromkeys(("issue", "write"), 1),
            **dict.fromkeys(("begins", "ends"), len(self.stages)),
            **dict.fromkeys(("passed", "handed"), PASSED_BITS),
            "starts": max(1, sum(stage.formats.starts.size for stage in self.stages)),
            "writes": max(1, sum(stage.files.written.shape().size for stage in self.stages)),
            "address": formats.address,
            "request_address": formats.register,
        }
        retirement = wiring.Signature({name: Out(bits) for name, bits in widths.items()})
        super().__init__(bus, wiring.Signature({"core": Out(1)}), retirement)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host = self.host
        self._wire_bus(m, host)
        for stage in self.stages:
            stage.add_to(m, host)
        fits, register = host.place.offset < self.machine.sizes["r"], host.place.offset[: self.formats.register]
        stored = Signal(self.formats.write)
        m.d.comb += [
            stored.eq(Cat(host.writes & fits, register, host.word)),
            host.memory_fault.eq(Mux((host.reads | host.writes) & ~fits, FaultCode.ADDRESS, FaultCode.NONE)),
            host.code_accepted.eq(self.stages[0].code.accepts),
            host.identity.eq(self.paths.identity),
            self.enable.core.eq(host.clocked),
        ]
        if self.formats.is_relayed:
            self._wire_relay(m, stored)
        else:
            self._wire_only_stage(m, stored, Cat(host.reads & fits, register))
        self._wire_retirement(m)
        return m

    def _wire_only_stage(self, m: Module, stored: Signal, fetched: Value) -> None:
        host, (stage,) = self.host, self.stages
        for block in (stage.fetcher, stage.issuer):
            m.d.comb += [block.starts.eq(host.go & ~host.resumes), block.resumes.eq(host.resumes)]
        m.d.comb += [
            stage.fetcher.answers.eq(host.answers),
            stage.fetcher.has_element.eq(host.has_element),
            stage.files.reads[-1].eq(fetched),
            stage.files.writes[-1].eq(stored),
            host.fetched.eq(stage.files.operands[-1]),
            host.stops.eq(stage.issuer.stops),
            host.stop_state.eq(stage.issuer.row.state),
            host.stop_cause.eq(stage.issuer.row.cause),
            host.position.address.eq(stage.latest.address),
            host.request.eq(stage.latest.port),
            host.request_place.offset.eq(stage.latest.register),
        ]

    def _wire_relay(self, m: Module, stored: Signal) -> None:
        host, relay = self.host, Relay(len(self.stages))
        m.submodules.relay = ResetInserter(host.wipe | host.empties_code)(relay)
        faults = [stage.issuer.stops & (stage.issuer.row.state == State.FAULT) for stage in self.stages]
        has_faulted, address = Signal(), Signal(self.formats.address)
        m.d.comb += [
            relay.starts.eq(host.go & ~host.queues & ~host.collects),
            relay.queues.eq(host.queues),
            relay.collects.eq(host.collects),
            relay.ends.eq(Cat(stage.issuer.stops for stage in self.stages) & ~Cat(faults)),
            host.stops.eq((relay.stops | Cat(faults).any()) & ~has_faulted),
            host.stop_state.eq(Mux(Cat(faults).any(), State.FAULT, relay.state)),
            host.position.address.eq(Mux(has_faulted, address, self.stages[-1].latest.address)),
            self.retire.begins.eq(relay.loads),
        ]
        launches, origin, handed = relay.launches, Const(0), dict[int, tuple[Value, Value]]()
        for number, (stage, is_faulting) in enumerate(zip(self.stages, faults, strict=True)):
            with m.If(is_faulting & ~has_faulted):
                m.d.comb += host.stop_cause.eq(stage.issuer.row.cause)
                m.d.sync += [has_faulted.eq(1), address.eq(stage.issuer.row.address)]
            m.d.comb += [stage.fetcher.starts.eq(launches), stage.fetcher.origin.eq(origin)]
            m.d.comb += [stage.issuer.starts.eq(relay.takes[number]), stage.files.loads.eq(relay.loads[number])]
            self._fill(m, stage.files.inbox, stored, handed)
            launches, origin, handed = stage.fetcher.has_finished, stage.fetcher.row.address + 1, stage.handed_over(m)
        with m.If(host.wipe):
            m.d.sync += has_faulted.eq(0)
        self._wire_outbox(m, self.stages[-1].files.flip_flops, relay.delivers)

    def _fill(
        self, m: Module, inbox: Mapping[int, Signal], stored: Signal, handed: Mapping[int, tuple[Value, Value]]
    ) -> None:
        for register, word in inbox.items():
            sources = [handed[register]] if register in handed else []
            if register in self.paths.entries:
                sources.append((stored.valid & (stored.register == register), stored.data))
            self._hold(m, word, sources)

    def _wire_outbox(self, m: Module, registers: Mapping[int, Signal], delivers: Value) -> None:
        host, address = self.host, Signal(self.formats.offset)
        m.d.sync += address.eq(host.place.offset)
        outbox = {each: Signal(self.formats.element, name=f"outbox{each}") for each in sorted(self.paths.exits)}
        for register, word in outbox.items():
            self._hold(m, word, [(delivers, registers.get(register, Const(0)))])
        with m.Switch(address):
            for register, word in outbox.items():
                with m.Case(register):
                    m.d.comb += host.fetched.eq(word)

    def _hold(self, m: Module, word: Signal, sources: Sequence[tuple[Value, Value]]) -> None:
        for is_there, source in (*sources, (self.host.wipe, Const(0))):
            with m.If(is_there):
                m.d.sync += word.eq(source)

    def _wire_retirement(self, m: Module) -> None:
        port, host, stages = self.retire, self.host, self.stages
        writes = [write.valid & stage.files.advances for stage in stages for write in stage.files.written]
        # Only in a core of one stage does the host write a file itself.
        is_running = (host.busy | self.formats.is_relayed) & ~host.wipe
        m.d.comb += [
            port.issue.eq(Cat(stage.issuer.issues for stage in stages).any()),
            port.ends.eq(Cat(stage.issuer.stops for stage in stages)),
            port.passed.eq(sum(one_of([(stage.issuer.issues, stage.issuer.row.passed)]) for stage in stages)),
            port.handed.eq(sum(one_of([(stage.issuer.issues, stage.issuer.row.handovers)]) for stage in stages)),
            port.starts.eq(Cat(stage.started for stage in stages)),
            port.write.eq(Cat(writes).any() & is_running),
            port.writes.eq(Cat(stage.files.written for stage in stages)),
            port.address.eq(host.position.address),
            port.request_address.eq(host.request_place.offset),
        ]


def check_buildable(machine: ParallelMachine) -> None:
    for name, stage in list(machine.stages.items())[:-1]:
        if stage.setup < HANDOVER_CYCLES:
            message = f"a core takes {HANDOVER_CYCLES} cycles to hand over, and `{name}` has a `setup` of {stage.setup}"
            raise PaircError(Diagnostic(message, hint=f"`--set {name}.setup={HANDOVER_CYCLES}` makes room for them"))
    check_register_entries(machine)
