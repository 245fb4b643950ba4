"""A run as files for a hardware test bench: what to load with $readmemh, and what must come out."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import msgspec

from pairc.isa import Space, microcoded, open_output, write_files

from ..engines.interface import DEFAULT_CYCLE_LIMIT
from ..host import Host
from ..observers.trace import EVERY_STEP, Selection, text_record

WRITABLE: tuple[Space, ...] = ("m0", "m1", "m2")


def export_run(
    host: Host, folder: Path, selection: Selection = EVERY_STEP, cycle_limit: int = DEFAULT_CYCLE_LIMIT
) -> list[Path]:
    """Run a freshly loaded program, and return the files written. Each memory's file has a line for all its words."""
    machine, engine, signature = microcoded(host.machine, "the verification kit"), host.engine, host.program.signature
    memories, bits = machine.memories, machine.word_bits
    files = {
        f"overlay{number}.hex": _hex(code.words, machine.instruction.bits, memories.instructions)
        for number, code in enumerate(host.program.overlays)
    }
    for number, table in enumerate(host.program.tables, len(signature.inputs)):
        files[f"table{number}.hex"] = _hex((word for entry in table.entries for word in entry), bits)
    files["microcode.hex"] = _hex(host.symbols.image.rom.code.words, machine.microcode.bits, memories.microcode)
    files["constants.hex"] = _hex(engine.memory("c"), bits)
    files |= {f"{space}.initial.hex": _hex(engine.memory(space), bits) for space in WRITABLE}
    records = selection.apply(host.symbols, host.records(cycle_limit))
    with open_output(folder / "expected.trace") as trace:
        trace.writelines(text_record(host.symbols, record) for record in records)
        files |= {f"{space}.expected.hex": _hex(engine.memory(space), bits) for space in WRITABLE}
        for pattern, ports, moved in (
            ("input{}.hex", signature.inputs, host.received),
            ("output{}.expected.hex", signature.outputs, host.sent),
        ):
            for number, port in enumerate(ports):
                if port.address is None:
                    words = (word for each, element in moved if each is port for word in element)
                    files[pattern.format(number)] = _hex(words, bits)
        files["counters.json"] = msgspec.json.format(msgspec.json.encode(asdict(engine.counters())).decode()) + "\n"
        write_files({folder / name: text for name, text in files.items()})
    return [folder / name for name in (*files, "expected.trace")]


def _hex(words: Iterable[int], bits: int, length: int = 0) -> str:
    listed = list(words)
    return "".join(f"{word:0{-(-bits // 4)}x}\n" for word in listed + [0] * (length - len(listed)))
