"""A run as files for a hardware test bench: what to load with $readmemh, and what must come out."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import msgspec

from pairc.isa import Diagnostic, Location, Machine, PaircError, Space, open_output, write_files

from ..engines.interface import DEFAULT_CYCLE_LIMIT
from ..host import Host
from ..observers.trace import EVERY_STEP, Selection, text_record
from .ending import Steps
from .manifest import INPUT, OUTPUT, OVERLAY, TABLE, manifest

# A fault leaves these undefined: M0, and registers to which results may be on their way.
VOLATILE: tuple[Space, ...] = ("m0", "r")
TRACE, MANIFEST = "expected.trace", "manifest.json"
# The files that one export has and another has not.
_OPTIONAL = re.compile(
    r"(overlay|table|input)\d+\.hex|output\d+\.expected\.hex|(m[012]|r)\.(initial|expected)\.hex"
    r"|(microcode|constants)\.hex|counters\.json"
)


def export_run(
    host: Host, folder: Path, selection: Selection = EVERY_STEP, cycle_limit: int = DEFAULT_CYCLE_LIMIT
) -> list[Path]:
    """Run a freshly loaded program, and return the files written. Each memory's file has a line for all its words.

    After a fault, the `VOLATILE` memories and the counters are not defined, and have no file.
    """
    machine, engine, signature = host.machine, host.engine, host.program.signature
    memories, bits = machine.memories, machine.word_bits
    files = {
        OVERLAY.format(number): _hex(code.words, machine.instruction.bits, memories.instructions)
        for number, code in enumerate(host.program.overlays)
    }
    for number, table in enumerate(host.program.tables, len(signature.inputs)):
        files[TABLE.format(number)] = _hex(chain.from_iterable(table.entries), bits)
    if isinstance(machine, Machine):
        rom = host.symbols.image.rom
        files["microcode.hex"] = _hex(rom.code.words, machine.microcode.bits, machine.memories.microcode)
        files["constants.hex"] = _hex(engine.memory("c"), bits)
    writable = [space for space in machine.sizes if space != "c"]
    files |= {f"{space}.initial.hex": _hex(engine.memory(space), bits) for space in writable}
    steps = Steps(host, cycle_limit)
    records = selection.apply(host.symbols, steps)
    with open_output(folder / TRACE) as trace:
        trace.writelines(text_record(host.symbols, record) for record in records)
        if steps.fault:
            trace.write(steps.fault.text())
        else:
            files["counters.json"] = _json(asdict(engine.counters()))
        for space in writable:
            if not (steps.fault and space in VOLATILE):
                files[f"{space}.expected.hex"] = _hex(engine.memory(space), bits)
        for pattern, ports, moved in ((INPUT, signature.inputs, host.received), (OUTPUT, signature.outputs, host.sent)):
            for number, port in enumerate(ports):
                if port.address is None:
                    words = (word for each, element in moved if each is port for word in element)
                    files[pattern.format(number)] = _hex(words, bits)
        names = [*files, TRACE, MANIFEST]
        files[MANIFEST] = _json(manifest(machine, host, steps, selection) | {"files": sorted(names)})
        write_files({folder / name: text for name, text in files.items()})
    _remove_stale(folder, names)
    return [folder / name for name in names]


def _remove_stale(folder: Path, names: list[str]) -> None:
    """A bench would take an earlier export's overlay or stream for this one's. Files of other names are left alone."""
    for path in folder.iterdir():
        if _OPTIONAL.fullmatch(path.name) and path.name not in names and path.is_file():
            try:
                path.unlink()
            except OSError as error:
                message = f"cannot remove this file of an earlier export: {error.strerror}"
                raise PaircError(Diagnostic(message, Location(str(path)))) from None


def _json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def _hex(words: Iterable[int], bits: int, length: int = 0) -> str:
    listed = list(words)
    return "".join(f"{word:0{-(-bits // 4)}x}\n" for word in listed + [0] * (length - len(listed)))
