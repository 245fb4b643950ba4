"""An export's manifest: what a test bench must know besides the words, to load a run, serve it and judge it."""

from collections.abc import Sequence

import msgspec

from pairc.isa import AnyMachine, Machine, ParallelMachine, Port, Program, Rom, core_identity
from pairc.isa.image.serving import entry_cycles
from pairc.isa.machine.sequencer import RequestKind

from ..host import Host
from ..observers.trace import EVERY_STEP, Selection
from .ending import Steps

FORMAT = 1
OVERLAY, TABLE, INPUT, OUTPUT = "overlay{}.hex", "table{}.hex", "input{}.hex", "output{}.expected.hex"

Json = dict[str, object]


def manifest(machine: AnyMachine, host: Host, steps: Steps, selection: Selection) -> Json:
    """Of a run that has ended."""
    program = host.program
    overlays = []
    for number, code in enumerate(program.overlays):
        wait = machine.host_cycles("overlay", len(code.words)) if isinstance(machine, Machine) else None
        overlays.append({"file": OVERLAY.format(number), "length": len(code.words), "wait": wait})
    return {
        "format": FORMAT,
        "program": program.name,
        **(_microcoded(machine, host.symbols.image.rom) if isinstance(machine, Machine) else _parallel(machine)),
        "overlays": overlays,
        "inputs": _ports(machine, program.signature.inputs, host.received, "receive"),
        "outputs": _ports(machine, program.signature.outputs, host.sent, "send"),
        "tables": _tables(machine, program),
        "steps": steps.count,
        "is_trace_filtered": selection != EVERY_STEP,
        "fault": _fault(steps),
    }


def _microcoded(machine: Machine, rom: Rom) -> Json:
    return {
        "machine": _machine(machine),
        "timing": _timing(machine),
        "rom": {
            "name": rom.name,
            "identity": core_identity(machine) if machine.loadable else rom.identity,
            "microcode_length": len(rom.code.words),
            "constants_length": len(rom.constants),
            "is_loaded": machine.loadable,
        },
    }


def _parallel(machine: ParallelMachine) -> Json:
    """Its description says all that there is to say of its timing."""
    return {
        "machine": {
            "name": machine.name,
            "word_bits": machine.word_bits,
            "instruction_bits": machine.instruction.bits,
            "moduli": [hex(modulus) for modulus in machine.moduli],
            "description": msgspec.to_builtins(machine.description),
        },
        "timing": {"empty_receive": machine.host_cycles("receive", 0) if machine.host else None},
        "rom": None,
    }


def _machine(machine: Machine) -> Json:
    return {
        "name": machine.name,
        "word_bits": machine.word_bits,
        "instruction_bits": machine.instruction.bits,
        "microcode_bits": machine.microcode.bits,
        "moduli": [hex(modulus) for modulus in machine.moduli],
        "inverses": [hex(machine.multiplier.inverse(modulus)) for modulus in machine.moduli],
        "memories": msgspec.to_builtins(machine.memories),
    }


def _timing(machine: Machine) -> Json:
    return {
        "name": machine.timing,
        "issue": machine.fixed_cycles.issue,
        "product": machine.multiplication_cycles,
        "adder_step": machine.fixed_cycles.addition,
        "transfer": machine.transfer_cycles,
        "empty_receive": machine.host_cycles("receive", 0),
    }


def _ports(
    machine: AnyMachine, ports: Sequence[Port], moved: Sequence[tuple[Port, list[int]]], request: RequestKind
) -> list[Json]:
    described = []
    for number, port in enumerate(ports):
        entry: Json = {"name": port.name, "words": port.words, "address": port.address}
        if port.address is None:
            entry["file"] = (INPUT if request == "receive" else OUTPUT).format(number)
            entry["elements"] = sum(each is port for each, _ in moved)
            entry["wait"] = machine.host_cycles(request, port.words)
        described.append(entry)
    return described


def _tables(machine: AnyMachine, program: Program) -> list[Json]:
    """A `receive` names them by the numbers after those of the inputs."""
    described: list[Json] = []
    for port, table in enumerate(program.tables, len(program.signature.inputs)):
        words = len(table.entries[0])
        described.append(
            {
                "file": TABLE.format(port),
                "port": port,
                "words": words,
                "entries": len(table.entries),
                "index_address": table.index,
                "wait": entry_cycles(machine, words, table.index is not None),
            }
        )
    return described


def _fault(steps: Steps) -> Json | None:
    if steps.fault is None:
        return None
    fault = steps.fault.fault
    return {"code": int(steps.fault.code), "cause": fault.cause.value, "pc": str(fault.position)}
