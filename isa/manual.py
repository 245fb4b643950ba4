"""The ISA manual of a machine, in Markdown: `python -m pairc.isa.manual > docs/isa.md`."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from .machine.encoding import Form, Instruction, Level, Operand
from .machine.expansion import Cost
from .machine.generated import GENERATED
from .machine.microcoded import Machine, load_machine, microcoded, timings_of
from .machine.operations import INDEX_BITS, LOOP_COUNT_BITS, M0_WORDS

TEMPLATE = Path(__file__).with_name("manual.md")


def manual(machine: Machine) -> str:
    description = machine.description
    timed = [Machine(description, timing) for timing in timings_of(description)]
    return Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        {name: getattr(machine.memories, name) for name in machine.memories.__struct_fields__},
        name=machine.name,
        summary=description.summary,
        word_bits=machine.word_bits,
        m0=M0_WORDS,
        index_bits=INDEX_BITS,
        offset_bits=max(machine.sizes.values()).bit_length(),
        loop_bits=LOOP_COUNT_BITS,
        instruction_bits=machine.instruction.bits,
        microcode_bits=machine.microcode.bits,
        instruction_count=len(machine.instruction.forms),
        microcode_count=len(machine.microcode.forms),
        moduli=_table(
            ["n", "Name", "Modulus"],
            ([number, name, f"`{text}`"] for number, (name, text) in enumerate(description.moduli.items())),
        ),
        timings=_table(["Timing", "Issue", "Product", "Adder step", "Transfer"], map(_timing, timed)),
        overlay_cycles=machine.host_cycles("overlay", 1),
        stream_cycles=machine.host_cycles("receive", 1),
        request_cycles=Machine(description, GENERATED).host_cycles("receive", 0),
        instruction_operands=_operands(machine.instruction),
        microcode_operands=_operands(machine.microcode),
        instruction_forms=_forms(machine, machine.instruction),
        microcode_forms=_forms(machine, machine.microcode),
        arithmetic=_table(
            ["Operation", "Narrow steps", "Wide steps"],
            ([name, _steps(each.narrow), _steps(each.wide)] for name, each in description.arithmetic.items()),
        ),
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (headings, ["---"] * len(headings), *rows))


def _timing(machine: Machine) -> list[object]:
    default = " (the default)" * (machine.timing == machine.description.default_timing)
    units = (Cost(issued=1), Cost(multiplications=1), Cost(additions=1), Cost(transfers=1))
    return [f"`{machine.timing}`{default}", *map(machine.cycles, units)]


def _operands(level: Level) -> str:
    rows, start = [], 0
    for space, count in level.reach.items():
        rows.append([f"{start} to {start + count - 1}", f"`{Operand(space, 0)}` to `{Operand(space, count - 1)}`"])
        start += count
    return _table(["Codes", "Operands"], rows)


def _forms(machine: Machine, level: Level) -> str:
    rows = []
    for form in level.forms.values():
        letters = ", ".join(field.letter for field in form.fields)
        assembly = f"{form.mnemonic} {letters}".strip()
        widths = [form.width] if form.width else [1, 2]
        distinct_work = dict.fromkeys(_work(machine, form, width) for width in widths)
        rows.append([f"`{assembly}`", f"`{form.pattern}`", _meaning(form), " / ".join(distinct_work)])
    return _table(["Assembly", "Encoding", "Meaning", "Work"], rows)


def _meaning(form: Form) -> str:
    summary = form.summary
    if any(field.letter == "u" for field in form.fields):
        # An operation's summary serves both levels, and calls a target t.
        summary = re.sub(r"\bt\b", "u", summary)
    remarks = []
    if form.width == 2:
        remarks.append("wide")
    if form.high:
        remarks.append("b is the word after its address")
    if any(field.letter == "k" for field in form.fields):
        remarks.append("the last source is the constant k")
    if not remarks:
        return summary
    return f"{summary} ({'; '.join(remarks)})"


def _work(machine: Machine, form: Form, width: int) -> str:
    """The products and adder steps, which depend on no operand."""
    if form.steps and width not in form.steps:
        return "illegal"
    arguments = tuple(Operand("m2", 0) if field.letter in "dabk" else 0 for field in form.fields)
    cost = machine.cost(Instruction(form, arguments), width)
    counts = {"M": cost.multiplications, "A": cost.additions + cost.word_steps}
    return " + ".join(f"{count} {unit}" for unit, count in counts.items() if count) or "none"


def _steps(steps: Sequence[str]) -> str:
    return f"`{'; '.join(steps)}`" if steps else "illegal"


if __name__ == "__main__":
    sys.stdout.buffer.write(manual(microcoded(load_machine(), "the manual")).encode())
