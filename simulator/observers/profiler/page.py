"""A profile as one self-contained page. It is built as a tree of elements, so that names and source stay text."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template
from xml.etree.ElementTree import Element, SubElement, tostring

from pairc.isa import Frame, Operand, Position, Space, read_text

from ...symbols import file_and_line
from .measurement import Measurement, Row, Spent

TEMPLATE = Path(__file__).with_name("page.html")
FLAME_ROW_PIXELS = 19
MOST_EMPTY_CELLS = 4096
TRACKS = {
    "multiplier": "Multiplier",
    "adder": "Adder",
    "transfer": "Transfers",
    "host": "Waiting for host",
    "m0": "M0 clocked",
    "m1": "M1 clocked",
    "m2": "M2 clocked",
}
DATA_MEMORIES: dict[Space, str] = {"m0": "M0", "m1": "M1", "m2": "M2", "c": "Constants", "r": "Registers"}


def profile_page(profile: Measurement) -> str:
    body = Element("main")
    _summary(body, profile)
    for title, fill in (
        ("Flame graph", _flame_graph),
        ("Unit activity", _activity),
        ("Memories", _memories),
        ("Functions", lambda parent, profile: _rows(parent, profile, profile.functions())),
        ("Source lines", lambda parent, profile: _rows(parent, profile, profile.lines())),
        ("Source and assembly", _listing),
    ):
        section = _add(body, "section", id=title.lower().replace(" ", "-"))
        _add(section, "h2", title)
        fill(section, profile)
    return Template(read_text(TEMPLATE)).substitute(
        title=escape(profile.symbols.program.name), body=tostring(body, encoding="unicode", method="html")
    )


def _add(parent: Element, tag: str, text: str = "", kind: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {name.replace("_", "-"): value for name, value in attributes.items()})
    element.text = text
    if kind:
        element.set("class", kind)
    return element


def _summary(parent: Element, profile: Measurement) -> None:
    counters, energy, point, machine = profile.counters, profile.energy, profile.supply, profile.symbols.machine
    _add(parent, "h1", f"Profile of {profile.symbols.program.name}")
    setting = _add(parent, "p", f"{machine.name}.", "note")
    figures = _add(parent, "div", kind="figures")
    shown = [
        (f"{counters.cycles:,}", "cycles"),
        (f"{counters.multiplications:,}", "multiplications"),
        (f"{counters.additions:,}", "additions"),
        (f"{counters.transfers:,}", "transfers"),
        *((f"{share:.1%}", f"of {unit} at work") for unit, share in profile.occupancy().items()),
    ]
    if energy and point:
        setting.text = (
            f"{machine.name}, timing {machine.timing}, {point.volts:g} V, {point.megahertz:.4g} MHz. "
            "Cycles are the model's, and energy is an estimate from the published chip's power."
        )
        shown += [
            (f"{energy.milliseconds:.4g} ms", "time"),
            (f"{energy.microjoules:.4g} µJ", "energy"),
            (f"{profile.gating_saves:.1%}", "saved by clock gating"),
        ]
        by_unit = ", ".join(f"{unit} {microjoules:.3g}" for unit, microjoules in energy.by_unit.items())
        _add(parent, "p", f"Energy in µJ: {by_unit}.", "note")
    for value, label in shown:
        figure = _add(figures, "div")
        _add(figure, "b", value)
        _add(figure, "span", label)


@dataclass
class _Flame:
    spent: Spent = field(default_factory=Spent)
    callees: dict[str, "_Flame"] = field(default_factory=dict)


def _flame_graph(parent: Element, profile: Measurement) -> None:
    root = _Flame()
    for stack, spent in profile.stacks.items():
        node = root
        for frame in stack:
            node = node.callees.setdefault(frame.function, _Flame())
            node.spent += spent
    _add(parent, "p", "Width is cycles. Click a function to zoom in, and one above it to zoom out.", "note")
    graph = _add(parent, "div", kind="flame", style=f"height:{max(map(len, profile.stacks)) * FLAME_ROW_PIXELS}px")
    total, pending = profile.counters.cycles or 1, [(root, 0, 0)]
    while pending:
        caller, start, depth = pending.pop()
        for name, node in caller.callees.items():
            spent, hue = node.spent, 12 + zlib.crc32(name.encode()) % 40
            place = f"left:{start / total:.4%};width:{spent.cycles / total:.4%};top:{depth * FLAME_ROW_PIXELS}px"
            title = (
                f"{name}\n{spent.cycles:,} cycles ({spent.cycles / total:.1%})\n{spent.multiplications:,} "
                f"multiplications, {spent.transfers:,} transfers"
            )
            if profile.energy:
                title += f", {spent.energy_uj:.3g} µJ"
            style = f"{place};background:hsl({hue} 90% 72%)"
            _add(graph, "div", name, style=style, title=title, data_start=str(start), data_cycles=str(spent.cycles))
            pending.append((node, start, depth + 1))
            start += spent.cycles


def _activity(parent: Element, profile: Measurement) -> None:
    timeline, total = profile.timeline, profile.counters.cycles
    _add(parent, "p", f"The busy share of each {timeline.width:,} cycles. Each track has its own scale.", "note")
    tracks = _add(parent, "div", kind="tracks")
    starts = range(0, total, timeline.width)
    ends = [*starts[1:], total]
    lanes = profile.lanes()
    labels = {"host": TRACKS["host"]} | {unit: unit for unit in lanes} if lanes else TRACKS
    for name, label in labels.items():
        counts = [each[name] / lanes.get(name, 1) for each in timeline.slices]
        if not (busy := sum(counts)):
            continue
        shares = [count / (end - start) for count, start, end in zip(counts, starts, ends, strict=True)]
        peak = max(shares)
        _add(_add(tracks, "div", label), "span", f"mean {busy / total:.1%}, peak {peak:.1%}", "note")
        outline = "".join(
            f"V{100 - 100 * share / peak:.1f}H{1000 * end / total:.2f}" for share, end in zip(shares, ends, strict=True)
        )
        chart = _add(tracks, "svg", viewBox="0 0 1000 100", preserveAspectRatio="none", role="img", aria_label=label)
        _add(chart, "path", kind="memory" if name in DATA_MEMORIES else "unit", d=f"M0 100{outline}V100Z")
    _add(tracks, "div", "cycle", "note")
    axis = _add(tracks, "div", kind="axis note")
    for quarter in range(5):
        _add(axis, "span", f"{total * quarter // 4:,}")


def _memories(parent: Element, profile: Measurement) -> None:
    symbols, machine = profile.symbols, profile.symbols.machine
    _add(parent, "p", "One square a word. Darker words are used more often, and grey ones never.", "note")
    grids = _add(parent, "div", kind="memories")
    for space, size in machine.sizes.items():
        cells = []
        for offset in range(size):
            place = Operand(space, offset)
            reads, writes = profile.reads[place], profile.writes[place]
            cells.append((reads + writes, f"{space}[{offset}]: {reads:,} reads, {writes:,} writes"))
        _grid(grids, DATA_MEMORIES[space], cells, size)
    for label, words in _code_memories(profile).items():
        cells = []
        for overlay, position in words:
            times = profile.words.get((overlay, position), Spent()).words
            cells.append((times, f"{position}: {symbols.assembly(overlay, position)}, run {times:,} times"))
        _grid(grids, label, cells, machine.code_sizes["microcode" if label == "Microcode" else "instruction"])


def _code_memories(profile: Measurement) -> dict[str, list[tuple[int, Position]]]:
    def label(word: tuple[int, Position]) -> str:
        overlay, position = word
        if position.level == "microcode":
            return "Microcode"
        if len(profile.symbols.program.overlays) > 1:
            return f"Overlay {overlay}"
        return "Instructions"

    return {name: list(words) for name, words in groupby(profile.symbols.positions(), label)}


def _grid(parent: Element, label: str, cells: Sequence[tuple[int, str]], size: int) -> None:
    box = _add(parent, "div")
    _add(_add(box, "div", label), "span", f"{sum(count > 0 for count, _ in cells)} of {size} used", "note")
    columns = 8 if size <= 64 else math.ceil(size / 128) * 16
    grid = _add(box, "div", kind="grid", style=f"grid-template-columns:repeat({min(columns, 128)},8px)")
    most = max(count for count, _ in cells)
    for count, title in [*cells, *[(0, "empty")] * min(size - len(cells), MOST_EMPTY_CELLS)]:
        cell = _add(grid, "i", title=title)
        if count:
            cell.set("style", f"background:hsl(215 75% {85 - 55 * math.log1p(count) / math.log1p(most):.0f}%)")


def _table(parent: Element, text_headings: Iterable[str], number_headings: Iterable[str]) -> Element:
    table = _add(_add(parent, "div", kind="scroll"), "table")
    head = _add(_add(table, "thead"), "tr")
    for kind, headings in (("", text_headings), ("number", number_headings)):
        for heading in headings:
            _add(head, "th", heading, kind)
    return _add(table, "tbody")


def _rows(parent: Element, profile: Measurement, rows: list[Row]) -> None:
    headings = ["Share", "Cycles", "Own cycles", "Multiplications", "Transfers"]
    if profile.energy:
        headings.append("µJ")
    table = _table(parent, ("Function", "Place", "Source" if any(row.line for row in rows) else ""), headings)
    for row in rows:
        line, total = _add(table, "tr"), row.total
        _add(line, "td", row.function)
        _add(line, "td", file_and_line(row.location) or row.file, "note")
        _add(line, "td", (profile.symbols.source_line(row.location) or "").strip(), "code")
        _share(line, total.cycles / (profile.counters.cycles or 1))
        for number in (total.cycles, row.own.cycles, total.multiplications, total.transfers):
            _add(line, "td", f"{number:,}", "number")
        if profile.energy:
            _add(line, "td", f"{total.energy_uj:.3f}", "number")


def _share(line: Element, share: float) -> None:
    _add(line, "td", f"{share:.1%}", "number share", style=f"--share:{share:.1%}")


def _listing(parent: Element, profile: Measurement) -> None:
    symbols = profile.symbols
    _add(parent, "p", "Beside each word are the source lines that begin there. Unused microcode is left out.", "note")
    for label, words in _code_memories(profile).items():
        _add(parent, "h3", label)
        table = _table(parent, ("Source", "Word", "Assembly"), ("Runs", "Own cycles", "Cycles", "Share"))
        previous: tuple[Frame, ...] = ()
        for overlay, position in words:
            spent = profile.words.get((overlay, position), Spent())
            if position.level == "microcode" and not spent.words:
                continue
            frames, line = symbols.frames(overlay, position), _add(table, "tr")
            source = _add(line, "td", kind="code")
            for depth, frame in enumerate(frames):
                if frames[: depth + 1] != previous[: depth + 1]:
                    text = (symbols.source_line(frame.location) or "").strip()
                    entry = _add(source, "div", text, style=f"margin-left:{depth}em")
                    _add(entry, "span", f"{frame.function} {file_and_line(frame.location)}", "note")
                    line.set("class", "begins")
            previous = frames
            _add(line, "td", str(position), "note")
            _add(line, "td", symbols.assembly(overlay, position), "code assembly")
            _add(line, "td", f"{spent.words:,}", "number")
            _add(line, "td", f"{spent.cycles:,}", "number")
            total = profile.words_with_calls.get((overlay, position), Spent()).cycles
            _add(line, "td", f"{total:,}", "number")
            _share(line, total / (profile.counters.cycles or 1))
