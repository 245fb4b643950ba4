"""The listing of a parallel machine's code: one column for each unit, so that the schedule can be seen."""

from collections.abc import Iterator, Sequence

from pairc.isa import Code, ParallelMachine, Sources

from .formatter import source_line
from .module import Item, Label, Statement
from .syntax import spell


def schedule_rows(machine: ParallelMachine, code: Code, items: Sequence[Item], sources: Sources) -> Iterator[str]:
    statements = [item for item in items if isinstance(item, Statement)]
    widths = {name: len(name) for name in ("sequencer", *(f"unit {unit.name}" for unit in machine.units))}
    cells = [_cell(machine, statement) for statement in statements]
    for column, text in cells:
        widths[column] = max(widths[column], len(text))
    digits = max(-(-machine.instruction.bits // 4), len("encoding"))

    def row(address: object, encoding: str, cycle: object, texts: dict[str, str], source: str) -> str:
        columns = " | ".join(texts.get(column, "").ljust(width) for column, width in widths.items())
        return f"{address:>7}  {encoding:<{digits}} {cycle:>6} | {columns} | {source}".rstrip()

    for name, registers in machine.registers.items():
        stride = f", in steps of {registers.step}" if registers.step > 1 else ""
        yield f"file    {name}: r[{registers[0]}] to r[{registers[-1]}]{stride}"
    yield ""
    yield f"{len(code.words)} of {machine.memories.instructions} words of {machine.instruction.bits} bits"
    yield "; Cycles count from the last label or control word. Words of one cycle start together."
    yield row("address", "encoding", "cycle", {column: column for column in widths}, "source")
    address = cycle = 0
    for item in items:
        if isinstance(item, Label):
            yield f"{spell(item.name)}:"
            cycle = 0
            continue
        source = source_line(item.origin[-1].location, sources) if item.origin and item.mnemonic != "wait" else ""
        yield row(address, f"{code.words[address]:0{digits}x}", cycle, dict([cells[address]]), source)
        address += 1
        match item:
            case Statement("wait", (int(cycles),)):
                cycle += cycles
            case Statement() if item.mnemonic not in machine.starts:
                cycle = 0


def _cell(machine: ParallelMachine, statement: Statement) -> tuple[str, str]:
    text = " ".join(str(statement).split())
    if statement.mnemonic not in machine.starts:
        return "sequencer", text
    unit, _, operation = text.partition(".")
    return f"unit {unit}", operation
