"""Another implementation's trace, held against the model step by step up to the first difference."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import msgspec

from pairc.isa import Diagnostic, EncodingError, Location, PaircError, Position, did_you_mean, open_input

from ..engines.events import UNWRITTEN, Record
from ..engines.interface import DEFAULT_CYCLE_LIMIT
from ..host import Host
from ..observers.trace import EVERY_STEP, REGISTERS, Selection, changed_registers, writes
from ..symbols import Symbols
from .ending import FaultRecord, Steps

DECIMAL_FIELDS = ("step", "cycle", *REGISTERS, "fault")
IGNORABLE = (*DECIMAL_FIELDS, "word", "m0", "m1", "m2", "r")
MAX_LINE_CHARACTERS = 1 << 20
# What a JSON record says for its reader's sake, like the comment of a text record.
COMMENTARY = ("cycles", "overlay", "assembly", "function", "file", "line")

# Verilog's `%d` pads a number with spaces, even after the `i` or `u` of a `pc`.
_FIELD = re.compile(r"\s*(\w++(?:\[\s*\d+\s*\])?)\s*=\s*([iuIU]\s++\d+|[^\s,]+)[\s,]*")
_WORD = re.compile(r"(m[012]|r)\[\s*(\d{1,9})\s*\]")


@dataclass(frozen=True)
class Observed:
    """One record of their trace. A value is None if any of its bits is x or z."""

    location: Location
    position: Position
    fields: dict[str, int | None]
    writes: dict[str, int | None]


@dataclass(frozen=True)
class Comparison:
    """How many steps agree, and what is wrong with the next. That nothing was compared is a difference too.

    `fault` is the cause of the fault in which both end, if they agree and do not halt.
    """

    agreeing_steps: int
    difference: Diagnostic | None = None
    fault: str | None = None


def compare_trace(
    host: Host,
    path: Path,
    *,
    ignore: Collection[str] = (),
    selection: Selection = EVERY_STEP,
    cycle_limit: int = DEFAULT_CYCLE_LIMIT,
) -> Comparison:
    """Their trace must hold the selected steps, each with its `pc` and its writes. Other fields count where given.

    If the model faults, a record of that must follow, whichever steps are selected.
    """
    for name in ignore:
        if name not in IGNORABLE:
            raise PaircError(Diagnostic(f"`{name}` cannot be ignored", hint=f"these can: {', '.join(IGNORABLE)}"))
    symbols, ours, theirs, steps = host.symbols, Steps(host, cycle_limit), read_trace(path), 0
    whole_file = Location(str(path))
    # What the steps have besides their places: fields, registers and memories.
    present: set[str] = set()
    for record in selection.apply(symbols, ours):
        observed = next(theirs, None)
        if observed is None:
            notes = [Diagnostic(f"the trace ends before this step, after {steps} records", whole_file)]
        else:
            notes = [Diagnostic(text, observed.location) for text in _differences(symbols, record, observed, ignore)]
        if observed is None or notes:
            message = f"first difference at step {record.number}, cycle {record.cycle}"
            found = symbols.diagnostic(message, record.overlay, record.before.position, record.before.callers)
            return Comparison(steps, replace(found, notes=(*notes, *found.notes)))
        steps += 1
        present.update(observed.fields, changed_registers(record))
        present.update(name.partition("[")[0] for name in (*observed.writes, *writes(record)))
    compared = steps
    if ours.fault:
        observed = next(theirs, None)
        where = observed.location if observed else whole_file
        if notes := [Diagnostic(text, where) for text in _fault_differences(ours.fault, observed, ignore)]:
            found = ours.fault.diagnostic(host, f"first difference at step {ours.fault.number}, which faults")
            return Comparison(steps, replace(found, notes=(*notes, *found.notes)))
        if observed:
            compared += 1
            present.add("fault")
    if observed := next(theirs, None):
        message = f"the trace goes on after the model's last step; its first {compared} records agree"
        return Comparison(steps, Diagnostic(message, observed.location))
    if emptiness := _emptiness(whole_file, compared, present - {"step"}, ignore):
        return Comparison(steps, emptiness)
    return Comparison(steps, fault=ours.fault.fault.cause.value if ours.fault else None)


def _emptiness(where: Location, steps: int, present: set[str], ignore: Collection[str]) -> Diagnostic | None:
    if not steps:
        hint = "`--trace-cycles`, `--trace-level` and `--trace-function` pick the steps"
        return Diagnostic(
            "nothing was compared: the trace is empty, and no step of the model is picked", where, hint=hint
        )
    if ignore and present.issubset(ignore):
        hint = "leave at least one memory, register or field of the trace in"
        return Diagnostic("nothing but `pc` was compared: `--ignore` leaves out all else", where, hint=hint)
    return None


def _differences(symbols: Symbols, record: Record, observed: Observed, ignore: Collection[str]) -> Iterator[str]:
    if observed.position != record.before.position:
        yield f"pc is {observed.position} in the trace, and {record.before.position} in the model"
        return
    fields = {"step": record.number, "cycle": record.cycle, "word": record.word, "fault": 0}
    fields |= {name: int(getattr(record.after, name)) for name in REGISTERS}
    for name, value in observed.fields.items():
        if name not in ignore and value != fields[name]:
            yield _contrast(name, value, fields[name], partial(_assembly, symbols, record) if name == "word" else str)
    for name, value in changed_registers(record).items():
        if name not in ignore and name not in observed.fields:
            yield f"the model sets {name} to {value}, and the trace does not (`--ignore {name}` allows that)"
    yield from _write_differences(writes(record), observed, ignore)


def _fault_differences(record: FaultRecord, observed: Observed | None, ignore: Collection[str]) -> Iterator[str]:
    """A step that faults has no word, flag, index or modulus to compare, and leaves M0 undefined."""
    if observed is None or "fault" not in observed.fields:
        if observed or "fault" not in ignore:
            expected = f"pc={record.fault.position} fault={record.code:d}"
            advice = "" if observed else " (`--ignore fault` allows that)"
            yield f"the model stops here: {record.fault}. The trace has no record `{expected}`{advice}"
        return
    if observed.position != record.fault.position:
        yield f"pc is {observed.position} in the trace, and {record.fault.position} in the model"
    for name, value in {"step": record.number, "cycle": record.cycle, "fault": int(record.code)}.items():
        if name not in ignore and observed.fields.get(name, value) != value:
            yield _contrast(name, observed.fields[name], value, str)
    yield from _write_differences(record.writes, observed, (*ignore, "m0"))


def _write_differences(expected: dict[str, int], observed: Observed, ignore: Collection[str]) -> Iterator[str]:
    for name in expected | observed.writes:
        if (space := name.partition("[")[0]) in ignore:
            continue
        if name not in observed.writes:
            yield f"the model writes {name}, and the trace does not (`--ignore {space}` allows that)"
        elif name not in expected:
            yield f"the trace writes {name}, and the model does not"
        elif expected[name] is not UNWRITTEN and (value := observed.writes[name]) != expected[name]:
            yield _contrast(name, value, expected[name], hex)


def _contrast(name: str, theirs: int | None, ours: int, show: Callable[[int], str]) -> str:
    return f"{name} is {'unknown' if theirs is None else show(theirs)} in the trace, and {show(ours)} in the model"


def _assembly(symbols: Symbols, record: Record, word: int) -> str:
    try:
        return f"`{symbols.machine.level(record.before.level).decode(word)}`"
    except EncodingError:
        return f"the illegal {word:#x}"


def read_trace(path: Path) -> Iterator[Observed]:
    with open_input(path) as file:
        for number in count(1):
            line, where = file.readline(MAX_LINE_CHARACTERS + 1), Location(str(path), number)
            if not line:
                return
            try:
                if len(line) > MAX_LINE_CHARACTERS:
                    raise ValueError(f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
                fields = _json_fields(line) if line.lstrip().startswith("{") else _text_fields(line)
                observed = _observed(where, fields) if fields else None
            except (ValueError, RecursionError) as error:
                hint = "a record looks like `pc=i7 flag=1 m2[3]=1f`; start any other text with `;`"
                raise PaircError(Diagnostic(str(error), where, line.rstrip()[:100], hint)) from None
            if observed:
                yield observed


def _text_fields(line: str) -> list[tuple[str, object]]:
    text, start = re.split(r";|#|//", line, maxsplit=1)[0].strip(), 0
    fields: list[tuple[str, object]] = []
    while start < len(text):
        match = _FIELD.match(text, start)
        if not match:
            raise ValueError(f"expected NAME=VALUE, not `{text[start:].split()[0][:40]}`")
        fields.append((match[1], match[2]))
        start = match.end()
    return fields


def _json_fields(line: str) -> list[tuple[str, object]]:
    record = msgspec.json.decode(line)
    written = record.pop("writes", {})
    if not isinstance(written, dict):
        raise ValueError("`writes` must be an object")
    return [(name, value) for name, value in (record | written).items() if name not in COMMENTARY]


def _observed(where: Location, fields: list[tuple[str, object]]) -> Observed:
    position = None
    scalars: dict[str, int | None] = {}
    written: dict[str, int | None] = {}
    for spelling, value in fields:
        name = spelling.lower()
        if word := _WORD.fullmatch(name):
            written[f"{word[1]}[{int(word[2])}]"] = _number(name, value, 16)
        elif name in (*DECIMAL_FIELDS, "word"):
            scalars[name] = _number(name, value, 16 if name == "word" else 10)
        elif name != "pc":
            hint = did_you_mean(name, (*DECIMAL_FIELDS, "word", "pc"))
            raise ValueError(f"a record has no field `{spelling}`" + (f"; {hint}" if hint else ""))
        elif position:
            raise ValueError("the line has two records")
        elif match := re.fullmatch(r"([iu])\s*(\d{1,9})", str(value).lower()):
            position = Position("instruction" if match[1] == "i" else "microcode", int(match[2]))
        else:
            raise ValueError("`pc` must be `i` or `u` and a decimal address")
    if position is None:
        raise ValueError("the record has no `pc`")
    return Observed(where, position, scalars, written)


def _number(name: str, value: object, base: int) -> int | None:
    if isinstance(value, int):
        return value
    text = value.lower() if isinstance(value, str) else ""
    if re.fullmatch(r"0x[0-9a-f]+", text):
        return int(text, 16)
    if re.fullmatch(r"[0-9a-f]+" if base == 16 else r"[0-9]{1,30}", text):
        return int(text, base)
    if re.fullmatch(r"[0-9a-fxz]+", text) and set(text) & set("xz"):
        return None
    raise ValueError(f"`{name}` must be a {'hexadecimal' if base == 16 else 'decimal'} number")
