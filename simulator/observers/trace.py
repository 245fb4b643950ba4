"""The trace of a run: one record a step, as text or JSON Lines, written as the run goes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from pairc.isa import LevelName, PaircError, open_output

from ..engines.events import Record, word_name
from ..engines.interface import DEFAULT_CYCLE_LIMIT
from ..host import Host, Run
from ..symbols import Symbols, file_and_line, is_named

TraceFormat = Literal["text", "jsonl"]
REGISTERS = ("flag", "index", "modulus")


@dataclass(frozen=True)
class Selection:
    """The steps to keep: those within any of `functions`, at `level`, that begin from `first_cycle` to `last_cycle`."""

    functions: tuple[str, ...] = ()
    level: LevelName | None = None
    first_cycle: int = 0
    last_cycle: int | None = None

    def apply(self, symbols: Symbols, records: Iterable[Record]) -> Iterator[Record]:
        for name in self.functions:
            symbols.require_function(name)
        return (record for record in records if self._keeps(symbols, record))

    def _keeps(self, symbols: Symbols, record: Record) -> bool:
        if record.cycle < self.first_cycle or (self.last_cycle is not None and record.cycle > self.last_cycle):
            return False
        if self.level not in (None, record.before.level):
            return False
        return not self.functions or any(
            is_named(frame.function, name)
            for frame in symbols.stack(record.overlay, [*record.before.callers, record.before.position])
            for name in self.functions
        )


EVERY_STEP = Selection()


def writes(record: Record) -> dict[str, int]:
    """The last value of each word that a step wrote, even if it was there already."""
    return {word_name(event.target): event.new for event in record.events if event.target}


def changed_registers(record: Record) -> dict[str, int]:
    after = {name: int(getattr(record.after, name)) for name in REGISTERS}
    return {name: value for name, value in after.items() if value != getattr(record.before, name)}


def text_record(symbols: Symbols, record: Record) -> str:
    position = record.before.position
    frame = symbols.frames(record.overlay, position)[-1]
    fields = [
        f"step={record.number} cycle={record.cycle} pc={position} word={record.word:x}",
        *(f"{name}={value}" for name, value in changed_registers(record).items()),
        *(f"{name}={value:x}" for name, value in writes(record).items()),
    ]
    # The names are the user's, and must not break the line.
    comment = " ".join(f"{record.instruction} ; {frame.function} {file_and_line(frame.location)}".split())
    return f"{' '.join(fields)} ; {comment}\n"


def json_record(symbols: Symbols, record: Record) -> str:
    position = record.before.position
    frame = symbols.frames(record.overlay, position)[-1]
    fields = {
        "step": record.number,
        "cycle": record.cycle,
        "pc": str(position),
        "word": hex(record.word),
        **changed_registers(record),
        "writes": {name: hex(value) for name, value in writes(record).items()},
        "cycles": record.cycles,
        "overlay": record.overlay,
        "assembly": str(record.instruction),
        "function": frame.function,
        "file": frame.location.file,
        "line": frame.location.line,
    }
    return msgspec.json.encode(fields).decode() + "\n"


def _followed(records: Iterable[Record], followers: list[Callable[[Record], None]]) -> Iterator[Record]:
    for record in records:
        for follow in followers:
            follow(record)
        yield record


def record_run(
    host: Host,
    *,
    trace: Path | None = None,
    vcd: Path | None = None,
    trace_format: TraceFormat | None = None,
    selection: Selection = EVERY_STEP,
    cycle_limit: int = DEFAULT_CYCLE_LIMIT,
) -> Run:
    """Run to the end, and write a trace, a waveform or both. A fault is raised once the steps up to it are written."""
    if trace and vcd and trace.resolve() == vcd.resolve():
        raise PaircError("the trace and the waveform need different files")
    # These see every step, and the sinks those that are selected.
    followers: list[Callable[[Record], None]] = []
    records = selection.apply(host.symbols, _followed(host.records(cycle_limit), followers))
    fault = None
    with ExitStack() as stack:
        sinks: list[Callable[[Record], object]] = []
        if trace:
            file = stack.enter_context(open_output(trace))
            is_json = trace_format == "jsonl" if trace_format else trace.suffix in (".jsonl", ".json", ".ndjson")
            sinks.append(lambda record: file.write((json_record if is_json else text_record)(host.symbols, record)))
        if vcd:
            from .schedule_waveform import ScheduleWaveform
            from .waveform import Waveform

            dump = stack.enter_context(open_output(vcd))
            waveform = ScheduleWaveform(host, dump) if host.machine.units else Waveform(host.symbols, dump)
            if isinstance(waveform, ScheduleWaveform):
                followers.append(waveform.follow)
            stack.callback(waveform.close)
            sinks.append(waveform.add)
        try:
            for record in records:
                for sink in sinks:
                    sink(record)
        except PaircError as error:
            fault = error
    if fault:
        raise fault
    return host.result()
