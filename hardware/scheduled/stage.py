"""One stage of a core: a sequencer with its code, its units and its register files."""

from amaranth import Cat, EnableInserter, Module, Mux, ResetInserter, Signal, Value

from pairc.isa import ParallelMachine

from ..host_interface import HostInterface
from .code_window import CodeWindow
from .delays import shifted
from .fetcher import Fetcher
from .formats import ScheduledFormats
from .issuer import Issuer
from .paths import Paths, Registers
from .register_files import RegisterFiles, Writer
from .unit import Unit


class Stage:
    """Its blocks become modules of the core itself. `latest` is the row that was issued last.

    The only stage of a core gives its files' last read and last write to the host.
    """

    def __init__(self, machine: ParallelMachine, paths: Paths, number: int) -> None:
        formats = self.formats = ScheduledFormats(machine, paths, number)
        self._prefix = f"{list(machine.stages)[number]}_" if formats.is_relayed else ""
        self.code = CodeWindow(machine, formats)
        self.fetcher = Fetcher(machine, formats)
        self.issuer = Issuer(machine, formats)
        self.units = {unit: Unit(machine, formats, unit) for unit in formats.units}
        readers: list[Registers] = []
        writers: list[Writer] = []
        for unit, logic in self.units.items():
            readers += [paths.reads[unit.name, position] for position in logic.operand_positions]
            writers += [Writer(unit, paths.writes[unit.name])] * len(logic.writes)
        self._first_handed = len(readers)
        readers += [paths.handovers[target] for target in formats.handed]
        if not formats.is_relayed:
            readers.append(paths.exits)
            writers.append(Writer(None, paths.entries))
        self.files = RegisterFiles(machine, formats, readers, writers)
        self.latest = Signal(formats.row, name=f"{self._prefix}latest")
        self.started = Signal(formats.starts, name=f"{self._prefix}started")
        self.handing = Signal(formats.row["handed"].shape, name=f"{self._prefix}handing")

    def add_to(self, m: Module, host: HostInterface) -> None:
        code, fetcher, issuer, files = self.code, self.fetcher, self.issuer, self.files
        advances, forgets = Signal(name=f"{self._prefix}advances"), Signal(name=f"{self._prefix}forgets")
        m.d.comb += [advances.eq(~issuer.stalls | files.loads | host.wipe), forgets.eq(host.wipe | host.empties_code)]
        m.submodules[f"{self._prefix}instructions"] = code
        m.submodules[f"{self._prefix}fetcher"] = ResetInserter(forgets)(fetcher)
        m.submodules[f"{self._prefix}issuer"] = ResetInserter(forgets)(issuer)
        blocks = {f"{self._prefix}registers": files} | {f"unit_{unit.name}": each for unit, each in self.units.items()}
        for name, block in blocks.items():
            m.submodules[name] = ResetInserter(host.wipe)(EnableInserter(advances)(block))
        with m.If(issuer.issues):
            m.d.sync += [self.latest[name].eq(issuer.row[name]) for name in ("address", "port", "register")]
        units = self.units.values()
        unit_reads = Cat(*(unit.reads for unit in units), self.handing)
        unit_writes = Cat(unit.writes for unit in units)
        m.d.comb += [
            code.empty.eq(host.empties_code),
            code.append.eq(host.appends_code),
            code.limb.eq(host.access.write_data),
            code.fetch.eq(fetcher.fetch),
            code.address.eq(fetcher.address),
            fetcher.words.eq(code.words),
            fetcher.length.eq(code.length),
            fetcher.has_room.eq(issuer.has_room),
            issuer.pushes.eq(fetcher.pushes),
            issuer.pushed.eq(fetcher.row),
            self.started.eq(Mux(issuer.issues, issuer.row.starts.as_value(), 0)),
            self.handing.eq(Mux(issuer.issues, issuer.row.handed.as_value(), 0)),
            Cat(unit.words for unit in units).eq(self.started),
            files.reads.as_value()[: len(unit_reads)].eq(unit_reads),
            files.writes.as_value()[: len(unit_writes)].eq(unit_writes),
            Cat(unit.operands for unit in units).eq(files.operands),
            files.advances.eq(advances),
            files.wipe.eq(host.wipe),
            files.wiped.eq(host.place.offset),
        ]

    def handed_over(self, m: Module) -> dict[int, tuple[Value, Value]]:
        """For each register of the next stage, whether a word for it is there in this cycle, and that word."""
        words = {}
        for number, target in enumerate(self.formats.handed):
            is_there = shifted(m, f"handing{target}", self.handing[number].valid, 1)
            words[target] = is_there, self.files.operands[self._first_handed + number]
        return words
