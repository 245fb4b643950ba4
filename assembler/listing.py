"""The listing: each word's address, encoding, assembly, cycles and source line."""

from collections.abc import Iterator, Sequence

from pairc.isa import (
    AnyMachine,
    Code,
    Image,
    Instruction,
    Level,
    Machine,
    ParallelMachine,
    Port,
    Sources,
    machine_of,
    size_of,
)

from .formatter import source_line
from .module import Item, Label
from .schedule_listing import schedule_rows
from .syntax import spell
from .unlinker import decode, unlink, unlink_microcode


def listing(image: Image, machine: AnyMachine | None = None) -> str:
    """`machine` chooses the timing; it is the image's own by default."""
    machine = machine or machine_of(image.machine)
    program, rom = image.program, image.rom
    lines = []
    for direction, ports in (("input", program.signature.inputs), ("output", program.signature.outputs)):
        for port in ports:
            lines.append(_port(direction, port, machine))
    for address, word in program.data.items():
        place = f"{machine.data}[{address}]"
        lines.append(f"data    {place:<8} {word:#x}")
    for number, table in enumerate(program.tables, len(program.signature.inputs)):
        index = "" if table.index is None else f", by the index in {machine.data}[{table.index}]"
        lines.append(f"table   {number:<8} {len(table.entries)} × {len(table.entries[0])} words{index}")
    if isinstance(machine, ParallelMachine):
        rows = schedule_rows(machine, program.overlays[0], unlink(image).program.overlays[0], image.sources)
        return "\n".join([f"; {program.name} for {spell(machine.name)}", "", *lines, "", *rows]) + "\n"
    lines[:0] = [
        f"; {program.name} for {spell(machine.name)}, timing {spell(machine.timing)}",
        "; Cycles are those of the word alone. In microcode, a/b gives them at width 1 and at width 2.",
        "",
    ]
    for number, (code, items) in enumerate(zip(program.overlays, unlink(image).program.overlays, strict=True)):
        lines += ["", f"overlay {number}: {len(code.words)} of {machine.memories.instructions} words"]
        lines += _rows(machine, machine.instruction, code, items, image.sources)
    if rom.code.words or rom.constants:
        lines += ["", f"ROM {spell(rom.name)}: {len(rom.code.words)} of {machine.memories.microcode} words"]
        lines += _rows(machine, machine.microcode, rom.code, unlink_microcode(machine, rom.code), rom.sources)
        lines += ["", *(f"constant {f'c[{number}]':<7} {word:#x}" for number, word in enumerate(rom.constants))]
    return "\n".join(lines) + "\n"


def _port(direction: str, port: Port, machine: AnyMachine) -> str:
    place = "stream" if port.address is None else f"{machine.data}[{port.address}]"
    words = size_of(port.type)
    facts = ["1 word" if words == 1 else f"{words} words"]
    for mark in ("secret", "random", "untrusted", "verdict"):
        if getattr(port, mark):
            facts.append(mark)
    if port.shares > 1:
        facts.append(f"{port.shares} shares")
    return f"{direction:<7} {place:<8} {port.name}: {port.type.name} ({', '.join(facts)})"


def _rows(machine: Machine, level: Level, code: Code, items: Sequence[Item], sources: Sources) -> Iterator[str]:
    yield f"address  encoding  {'assembly':<48} cycles  source"
    address = 0
    for item in items:
        if isinstance(item, Label):
            yield f"{'':<17}{spell(item.name)}:"
            continue
        word = code.words[address]
        encoding = f"{word:0{-(-level.bits // 4)}x}"
        source = source_line(item.origin[-1].location, sources) if item.origin else ""
        cycles = _cycles(machine, decode(level, word))
        yield f"{address:>7}  {encoding:<8}  {item!s:<45} {cycles:>9}  {source}".rstrip()
        address += 1


def _cycles(machine: Machine, instruction: Instruction | None) -> str:
    if instruction is None:
        return "-"
    form = instruction.form
    counts = [
        "-" if form.steps and width not in form.steps else str(machine.cycles(machine.cost(instruction, width)))
        for width in ([form.width] if form.width else [1, 2])
    ]
    return "/".join(dict.fromkeys(counts))
