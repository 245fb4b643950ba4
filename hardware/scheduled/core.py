"""The whole core of a scheduled machine: its blocks, the wires between them, and its ports."""

from typing import NamedTuple

from amaranth import Cat, EnableInserter, Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from pairc.isa import FunctionalUnit, PaircError, ParallelMachine
from pairc.isa.registers import FaultCode

from ..host_interface import HostInterface
from ..pins import MAX_REGISTER_ENTRIES, CoreOnBus
from .code_window import CodeWindow
from .fetcher import Fetcher
from .formats import PASSED_BITS, ScheduledFormats
from .issuer import Issuer
from .register_files import RegisterFiles
from .unit import Unit


class ScheduledSample(NamedTuple):
    """The retirement port in one cycle. `starts` has a word for each slot, and `writes` each port of the files."""

    cycle: int
    issue: int
    write: int
    passed: int
    starts: int
    writes: int
    address: int
    request_address: int


class ScheduledCore(CoreOnBus):
    machine: ParallelMachine
    sample = ScheduledSample
    strobes = ("issue", "write")

    def __init__(self, machine: ParallelMachine, bus: str = "wishbone") -> None:
        _check_buildable(machine)
        formats = self.formats = ScheduledFormats(machine)
        self.machine = machine
        self.host = HostInterface(machine, formats)
        self.code = CodeWindow(machine, formats)
        self.fetcher = Fetcher(machine, formats)
        self.issuer = Issuer(machine, formats)
        self.units = {unit: Unit(machine, formats, unit) for unit in machine.units}
        # The host comes last.
        readers: list[FunctionalUnit | None] = [unit for unit, logic in self.units.items() for _ in logic.reads]
        writers: list[FunctionalUnit | None] = [unit for unit, logic in self.units.items() for _ in logic.writes]
        self.files = RegisterFiles(machine, formats, [*readers, None], [*writers, None])
        widths = {
            "issue": 1,
            "write": 1,
            "passed": PASSED_BITS,
            "starts": formats.starts.size,
            "writes": self.files.written.shape().size,
            "address": formats.address,
            "request_address": formats.register,
        }
        retirement = wiring.Signature({name: Out(bits) for name, bits in widths.items()})
        super().__init__(bus, wiring.Signature({"core": Out(1)}), retirement)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, issuer = self.host, self.issuer
        advances = Signal()
        m.d.comb += [
            advances.eq(~issuer.stalls | host.wipe),
            self.enable.core.eq(host.clocked),
            self.files.advances.eq(advances),
        ]
        self._wire_bus(m, host)
        m.submodules.instructions = self.code
        m.submodules.fetcher = ResetInserter(host.wipe)(self.fetcher)
        m.submodules.issuer = ResetInserter(host.wipe)(issuer)
        for name, block in (
            ("registers", self.files),
            *((f"unit_{unit.name}", self.units[unit]) for unit in self.units),
        ):
            m.submodules[name] = ResetInserter(host.wipe)(EnableInserter(advances)(block))
        self._wire_sequencer(m)
        self._wire_data(m)
        return m

    def _wire_sequencer(self, m: Module) -> None:
        host, code, fetcher, issuer, port = self.host, self.code, self.fetcher, self.issuer, self.retire
        latest = Signal(self.formats.row)
        with m.If(issuer.issues):
            m.d.sync += [latest[name].eq(issuer.row[name]) for name in ("address", "port", "register")]
        for block in (fetcher, issuer):
            m.d.comb += [block.starts.eq(host.go & ~host.resumes), block.resumes.eq(host.resumes)]
        m.d.comb += [
            code.empty.eq(host.empties_code),
            code.append.eq(host.appends_code),
            code.limb.eq(host.access.write_data),
            code.fetch.eq(fetcher.fetch),
            code.address.eq(fetcher.address),
            fetcher.words.eq(code.words),
            fetcher.length.eq(code.length),
            fetcher.answers.eq(host.answers),
            fetcher.has_element.eq(host.has_element),
            fetcher.has_room.eq(issuer.has_room),
            issuer.pushes.eq(fetcher.pushes),
            issuer.pushed.eq(fetcher.row),
            host.code_accepted.eq(code.accepts),
            host.identity.eq(self.machine.identity),
            host.stops.eq(issuer.stops),
            host.stop_state.eq(issuer.row.state),
            host.stop_cause.eq(issuer.row.cause),
            host.position.address.eq(latest.address),
            host.request.eq(latest.port),
            host.request_place.offset.eq(latest.register),
            port.issue.eq(issuer.issues),
            port.passed.eq(issuer.row.passed),
            port.starts.eq(Mux(issuer.issues, issuer.row.starts.as_value(), 0)),
            port.address.eq(latest.address),
            port.request_address.eq(latest.register),
        ]

    def _wire_data(self, m: Module) -> None:
        host, files, units = self.host, self.files, self.units.values()
        fits, register = host.place.offset < self.machine.sizes["r"], host.place.offset[: self.formats.register]
        stored = Cat(host.writes & fits, register, host.word[: self.formats.element])
        m.d.comb += [
            Cat(unit.words for unit in units).eq(self.retire.starts),
            files.reads.eq(Cat(*(unit.reads for unit in units), host.reads & fits, register)),
            files.writes.eq(Cat(*(unit.writes for unit in units), stored)),
            Cat(unit.operands for unit in units).eq(files.operands),
            files.wipe.eq(host.wipe),
            files.wiped.eq(host.place.offset),
            host.fetched.eq(files.operands[-1]),
            host.memory_fault.eq(Mux((host.reads | host.writes) & ~fits, FaultCode.ADDRESS, FaultCode.NONE)),
            self.retire.write.eq(
                Cat(write.valid for write in files.written).any() & files.advances & host.busy & ~host.wipe
            ),
            self.retire.writes.eq(files.written),
        ]


def _check_buildable(machine: ParallelMachine) -> None:
    if len(machine.stages) > 1 or machine.description.field.polynomial:
        raise PaircError("a core needs a prime field, and one stage")
    for name in ("call_stack", "loop_stack"):
        if (entries := getattr(machine.memories, name)) > MAX_REGISTER_ENTRIES:
            raise PaircError(f"`{name}` is {entries}, and a core can have at most {MAX_REGISTER_ENTRIES}")
