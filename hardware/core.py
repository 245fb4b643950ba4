"""The whole core: its blocks, the wires between them, and its ports."""

import msgspec
from amaranth import Module, Mux, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from pairc.isa import INDEX_BITS, M0_WORDS, Diagnostic, Machine, PaircError, Rom
from pairc.isa.machine.generated import GENERATED
from pairc.isa.registers import FaultCode, State

from .address_unit import AddressUnit
from .control_table import ControlTable, Kind
from .data_path import DataPath
from .decoder import MODES, Decoder
from .driver import Sample
from .flow import Flow
from .formats import OPERANDS, Formats
from .host_interface import HostInterface
from .loaded_roms import LoadedRoms
from .memories import CodeMemory, DataMemories
from .pins import CoreOnBus, check_register_entries
from .roms import Roms
from .sequencer import Sequencer

# High in each cycle at whose end the part must be clocked.
ENABLES = wiring.Signature(dict.fromkeys(("core", "multiplier", "m0", "m1", "m2", "instructions"), Out(1)))


def retirement_signature(formats: Formats) -> wiring.Signature:
    """What a trace needs. docs/hardware.md says when each signal holds."""
    strobes = ("issue", "valid", "product", "addition", "word_step", "transfer", "m0_write", "memory_write")
    widths = {
        "microcode": 1,
        "address": formats.address,
        "word": formats.code,
        "flag": 1,
        "index": INDEX_BITS,
        "modulus": formats.modulus,
        "m0_address": (M0_WORDS - 1).bit_length(),
        "m0_data": formats.word,
        "memory": 2,
        "memory_address": formats.offset,
        "memory_data": formats.word,
        "request_memory": 2,
        "request_address": formats.offset,
    }
    return wiring.Signature({name: Out(bits) for name, bits in (dict.fromkeys(strobes, 1) | widths).items()})


def check_buildable(machine: Machine) -> None:
    """Refuse a machine that no core can be, and say why."""
    for step, cycles, least in (
        ("a product", machine.multiplication_cycles, machine.multiplier.cycles),
        ("an adder step", machine.fixed_cycles.addition, 1),
        ("a transfer", machine.transfer_cycles, 1),
    ):
        if cycles < least:
            message = f"the timing `{machine.timing}` gives {step} {cycles} cycles, and the core needs {least}"
            raise PaircError(Diagnostic(message, hint=f"`--timing {GENERATED}` is the core's own"))
    check_register_entries(machine, counted_streams=machine.counted_streams)
    for space in (*machine.instruction.reach, *machine.microcode.reach):
        if space not in MODES:
            raise PaircError(f"a core has no operands in `{space}`")


def core_key(machine: Machine, rom: Rom) -> bytes:
    """Equal keys give equal cores."""
    if machine.loadable:
        return msgspec.json.encode([msgspec.structs.replace(machine.description, moduli={}), machine.timing])
    return msgspec.json.encode([machine.description, machine.timing, rom.code.words, rom.constants])


class Core(CoreOnBus):
    """`tables` is a ROM, or any component that has the members of `tables_signature`.

    A machine that loads its ROM has one core, whatever ROM and moduli it is given with.
    """

    machine: Machine
    sample = Sample
    strobes = ("issue", "valid", "m0_write", "memory_write")

    def __init__(self, machine: Machine, tables: Rom | wiring.Component, bus: str = "wishbone") -> None:
        check_buildable(machine)
        table = ControlTable(machine)
        formats = table.formats
        self.machine = machine
        if isinstance(tables, Rom):
            tables = LoadedRoms(machine) if machine.loadable else Roms(machine, tables)
        self.tables = tables
        self.host = HostInterface(machine, formats)
        self.code = CodeMemory("instructions", machine.memories.instructions, machine.instruction.bits, formats.address)
        self.memories = DataMemories(machine, formats)
        self.decoder = Decoder(machine, table)
        self.address_unit = AddressUnit(formats)
        self.sequencer = Sequencer(machine, table)
        self.flow = Flow(machine, table)
        self.data_path = DataPath(machine, table)
        super().__init__(bus, ENABLES, retirement_signature(formats))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._wire_bus(m, self.host)
        m.submodules.instructions, m.submodules.memories, m.submodules.tables = self.code, self.memories, self.tables
        m.submodules.decoder, m.submodules.address_unit = self.decoder, self.address_unit
        for name in ("sequencer", "flow", "data_path"):
            m.submodules[name] = ResetInserter(self.host.wipe)(getattr(self, name))
        if self.machine.loadable:
            wiring.connect(m, self.host.loader, self.tables.loader)
        self._wire_host(m)
        self._wire_fetch(m)
        self._wire_control(m)
        self._wire_data(m)
        self._wire_enables(m)
        self._wire_retirement(m)
        return m

    def _wire_host(self, m: Module) -> None:
        host, sequencer = self.host, self.sequencer
        m.d.comb += [
            sequencer.go.eq(host.go),
            host.stops.eq(sequencer.stops),
            host.stop_state.eq(sequencer.state),
            host.stop_cause.eq(sequencer.cause),
            host.position.eq(sequencer.position),
            host.request.eq(sequencer.request),
            host.request_place.eq(sequencer.request_place),
            host.identity.eq(self.tables.identity),
            host.code_accepted.eq(self.code.accepts),
            self.code.empty.eq(host.empties_code),
            self.code.append.eq(host.appends_code),
            self.code.limb.eq(host.access.write_data),
            self.data_path.answers.eq(host.answers),
            self.data_path.has_element.eq(host.has_element),
        ]

    def _wire_fetch(self, m: Module) -> None:
        sequencer, code, tables = self.sequencer, self.code, self.tables
        position, wanted = sequencer.position, sequencer.fetch_position
        m.d.comb += [
            code.fetch.eq(sequencer.fetch & ~wanted.microcode),
            code.address.eq(wanted.address),
            tables.microcode_read.eq(sequencer.fetch & wanted.microcode),
            tables.microcode_address.eq(wanted.address),
            sequencer.past_the_code.eq(
                position.address >= Mux(position.microcode, tables.microcode_length, code.length)
            ),
            self.decoder.instruction.eq(code.word),
            self.decoder.microcode.eq(tables.microcode),
            self.decoder.in_microcode.eq(position.microcode),
        ]

    def _wire_control(self, m: Module) -> None:
        sequencer, flow, addresses, decoded = self.sequencer, self.flow, self.address_unit, self.decoder.decoded
        m.d.comb += [getattr(addresses, name).eq(decoded[name]) for name in OPERANDS]
        m.d.comb += [block.wide.eq(flow.wide) for block in (self.decoder, addresses, sequencer)]
        m.d.comb += [
            addresses.bases.eq(flow.bases),
            sequencer.decoded.eq(decoded),
            sequencer.places.eq(addresses.places),
            sequencer.pairs.eq(addresses.pairs),
            sequencer.following.eq(flow.following),
            sequencer.flow_fault.eq(flow.fault),
            sequencer.in_loop.eq(flow.in_loop),
            sequencer.index.eq(self.data_path.index),
            flow.decoded.eq(decoded),
            flow.position.eq(sequencer.position),
            flow.places.eq(addresses.places),
            flow.flag.eq(self.data_path.flag),
            flow.rounds.eq(self.data_path.rounds),
            flow.moduli.eq(self.tables.moduli),
            flow.commit.eq(sequencer.word_ends),
        ]

    def _wire_data(self, m: Module) -> None:
        host, sequencer, data, memories, tables = self.host, self.sequencer, self.data_path, self.memories, self.tables
        runs = host.busy & ~host.wipe
        m.d.comb += [
            data.step.eq(sequencer.step),
            data.step_ends.eq(sequencer.step_ends),
            data.scaled_index.eq(sequencer.scaled_index),
            data.wipe.eq(host.wipe),
            data.wiped_word.eq(host.wipe_cycle),
            data.finished.eq(self.flow.finished),
            tables.modulus_number.eq(self.flow.modulus),
            data.modulus.eq(tables.modulus),
            data.inverse.eq(tables.inverse),
            memories.wipe.eq(host.wipe),
            memories.place.eq(Mux(runs, sequencer.place, host.place)),
            memories.read.eq(sequencer.reads | host.reads),
            memories.write.eq(sequencer.writes | host.writes),
            memories.write_data.eq(Mux(runs, data.stored, host.word)),
            tables.constant_read.eq(memories.reads_constant),
            tables.constant_address.eq(memories.place.offset),
            memories.constant.eq(tables.constant),
            data.loaded.eq(memories.read_data),
            host.fetched.eq(memories.read_data),
            sequencer.memory_fault.eq(memories.fault),
            host.memory_fault.eq(memories.fault),
        ]

    def _wire_enables(self, m: Module) -> None:
        m.d.comb += [
            self.enable.core.eq(self.host.clocked),
            self.enable.multiplier.eq(self.data_path.multiplies | self.host.wipe),
            self.enable.m0.eq(self.data_path.writes_m0 | self.host.wipe),
            self.enable.m1.eq(self.memories.m1.enable),
            self.enable.m2.eq(self.memories.m2.enable),
            self.enable.instructions.eq(self.code.sram.enable),
        ]

    def _wire_retirement(self, m: Module) -> None:
        port, sequencer, data, memories = self.retire, self.sequencer, self.data_path, self.memories
        position = sequencer.position
        computes = sequencer.step_ends & (sequencer.step.kind == Kind.COMPUTE)
        # A word that calls on the host retires when the host has answered.
        needs_no_answer = ~sequencer.stops | (sequencer.state == State.HALT)
        m.d.sync += port.valid.eq(((sequencer.word_ends & needs_no_answer) | self.host.resumes) & ~self.host.wipe)
        m.d.comb += [
            port.issue.eq(sequencer.word_begins),
            port.microcode.eq(position.microcode),
            port.address.eq(position.address),
            port.word.eq(Mux(position.microcode, self.tables.microcode, self.code.word)),
            port.flag.eq(data.flag),
            port.index.eq(data.index),
            port.modulus.eq(self.flow.modulus),
            port.product.eq(computes & data.multiplies),
            port.addition.eq(computes & data.adds),
            port.word_step.eq(computes & ~data.multiplies & ~data.adds),
            port.transfer.eq(sequencer.reads | sequencer.writes),
            port.m0_write.eq(data.writes_m0),
            port.m0_address.eq(sequencer.step.target),
            port.m0_data.eq(data.result),
            port.memory_write.eq(memories.write & (memories.fault == FaultCode.NONE)),
            port.memory.eq(memories.place.memory),
            port.memory_address.eq(memories.place.offset),
            port.memory_data.eq(memories.write_data),
            port.request_memory.eq(sequencer.request_place.memory),
            port.request_address.eq(sequencer.request_place.offset),
        ]
