"""One program's cost across a grid of machine parameters."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import product
from math import nan, prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pairc.isa import (
    AnyDescription,
    AnyMachine,
    Diagnostic,
    Location,
    PaircError,
    holding_warnings,
    machine_of,
    parameter_path,
    strictly,
    warn,
    with_settings,
    write_files,
)
from pairc.isa.progress import counting

from . import building
from .catalogue import find_source
from .executable import Executable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from pairc.hardware.synthesis import Library

T = TypeVar("T")

MAX_POINTS = 4096
# A thousand gates times a million cycles.
AREA_TIME_UNIT = 1e9
PLOTTED = {
    "cycles": "cycles",
    "interval": "cycles between results",
    "energy_uj": "energy, µJ at the published power",
}
# What each format would otherwise say of the day on which it was written.
PLOT_METADATA: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Point:
    """`figures` has the keys of `compile --json`. If it is empty, `note` says why; if not, what qualifies them.

    With area, it also has `gates`, `memory_bits`, `longest_path` and `area_time`: thousands of gates times millions of
    cycles.
    """

    settings: dict[str, object]
    figures: dict[str, float | None]
    note: str


@dataclass(frozen=True)
class Exploration:
    """The points are in the grid's order: the last key changes fastest. Any gates were counted in `cells`."""

    name: str
    points: tuple[Point, ...]
    cells: str | None = None

    def rows(self) -> list[dict[str, Any]]:
        """For each point its settings, figures and note. A figure that it lacks is None."""
        blank = dict.fromkeys(key for point in self.points for key in point.figures)
        return [point.settings | blank | point.figures | {"note": point.note} for point in self.points]

    def csv(self) -> str:
        rows, text = self.rows(), io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_cell, rows[0].keys()))
        for row in rows:
            writer.writerow(map(_cell, row.values()))
        return text.getvalue()

    def plot(self, path: str | Path) -> None:
        """Cycles and energy against the first key, with a line for each choice of the others.

        With area, it is gates against cycles.
        """
        write_files({Path(path): self.picture(plot_format(Path(path)))})

    def picture(self, suffix: str) -> bytes:
        """What `plot` writes to a file with that suffix."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context({"text.parse_math": False, "svg.hashsalt": "pairc"}):
            figure = Figure(layout="constrained")
            figure.suptitle(self.name)
            if synthesised := [point for point in self.points if "gates" in point.figures]:
                figure.set_size_inches(8, 5.5)
                self._draw_area(figure.subplots(), synthesised)
            else:
                keys = [key for key in PLOTTED if any(point.figures.get(key) for point in self.points)] or ["cycles"]
                figure.set_size_inches(1 + 5 * len(keys), 4.2)
                for axes, key in zip(figure.subplots(1, len(keys), squeeze=False)[0], keys, strict=True):
                    self._draw(axes, key)
            handles, labels = figure.axes[-1].get_legend_handles_labels()
            if handles:
                figure.legend(handles, labels, loc="outside lower center", ncols=min(4, len(handles)), frameon=False)
            contents = io.BytesIO()
            figure.savefig(contents, format=suffix[1:], dpi=120, metadata=PLOT_METADATA[suffix])
        return contents.getvalue()

    def _draw(self, axes: "Axes", key: str) -> None:
        across, *others = self.points[0].settings
        values = list(dict.fromkeys(point.settings[across] for point in self.points))
        # A number stands at its own place on the axis. Anything else is spaced evenly.
        places: dict[object, int] = {value: value for value in values if isinstance(value, int)}
        if len(places) < len(values):
            places = {value: number for number, value in enumerate(values)}
        lines: dict[str, list[tuple[int, float]]] = {}
        for point in self.points:
            label = ", ".join(f"{each}={point.settings[each]}" for each in others)
            figure = point.figures.get(key)
            lines.setdefault(label, []).append((places[point.settings[across]], nan if figure is None else figure))
        for number, (label, line) in enumerate(lines.items()):
            # Hollow markers of several shapes, since lines often coincide.
            marker = "os^Dv"[number % 5]
            axes.plot(*zip(*sorted(line), strict=True), marker=marker, fillstyle="none", label=label)
        if failed := [places[point.settings[across]] for point in self.points if not point.figures]:
            axes.plot(failed, [0] * len(failed), "kx", clip_on=False, label="a point does not fit")
        axes.set_xticks(list(places.values()), map(str, places))
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.set(xlabel=across, ylabel=PLOTTED[key], ylim=(0, 1.05 * axes.get_ylim()[1]))
        axes.grid(alpha=0.3)

    def _draw_area(self, axes: "Axes", points: list[Point]) -> None:
        """Each point is named by its settings. Along the curve, area times time is that of the best point."""
        places = []
        for point in points:
            figures = cast(dict[str, float], point.figures)
            place = (figures["cycles"], figures["gates"])
            name = f"{', '.join(map(str, point.settings.values()))} ({figures['longest_path']})"
            axes.annotate(name, place, xytext=(5, 4), textcoords="offset points", fontsize=8)
            places.append(place)
        cycles, gates = zip(*places, strict=True)
        axes.plot(cycles, gates, "o", label=f"{', '.join(points[0].settings)} (cells on the longest path)")
        least, right = min(map(prod, places)), 1.2 * max(cycles)
        curve = [right * step / 100 for step in range(1, 101)]
        label = f"kgates × Mcycles = {least / AREA_TIME_UNIT:,.4g}"
        axes.plot(curve, [least / each for each in curve], "--", color="grey", linewidth=1, label=label)
        axes.set(xlabel="cycles", ylabel=f"gates, in {self.cells}", xlim=(0, right), ylim=(0, 1.15 * max(gates)))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.10g}")
        axes.grid(alpha=0.3)


def explore(
    source: str | Path,
    vary: Mapping[str, Iterable[object]],
    *,
    jobs: int | None = None,
    area: bool = False,
    liberty: str | Path | None = None,
    **options: Any,
) -> Exploration:
    """Build and run the program for every combination of values, in `jobs` processes. `options` are `compile`'s.

    With `area`, or with the cells of a `liberty` file, each point's core is synthesised too.
    """
    from pairc.simulator import available_cores, worker_processes

    strict = options.pop("strict", False)
    if jobs is not None and jobs < 1:
        raise PaircError(f"the number of jobs must be at least 1, not {jobs}")
    axes = {key: list(dict.fromkeys(map(_value, values))) for key, values in vary.items()}
    count = prod(map(len, axes.values())) if axes else 0
    if not 0 < count <= MAX_POINTS:
        raise PaircError(f"the grid has {count:,} points, and must have from 1 to {MAX_POINTS:,}")
    description, raised = _keeping_warnings(_description, source, options)
    _check_keys(description, [*axes], options)
    grid = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    library = _library(liberty) if area or liberty else None
    measure = partial(_keeping_warnings, _measure, source, description, options, library)
    workers = min(count, jobs or available_cores())
    if workers == 1:
        with counting("Exploring", map(measure, grid), count) as results:
            measured = list(results)
    else:
        with worker_processes(workers) as pool:
            futures = [pool.submit(measure, varied) for varied in grid]
            with counting("Exploring", (future.result() for future in futures), count) as results:
                measured = list(results)
    points = []
    for point, warnings in measured:
        points.append(point)
        raised += warnings
    distinct = {warning.render(): warning for warning in raised}
    with strictly(strict):
        warn(*distinct.values())
    if not any(point.figures for point in points):
        try:
            _keeping_warnings(lambda: building.compile(source, **options).cost())
        except PaircError as error:
            if any(point.note.endswith(_reason(error)) for point in points):
                raise  # The fault is the program's, whatever the machine.
    return Exploration(
        options.get("program") or find_source(source).stem, tuple(points), library.name if library else None
    )


def plot_format(path: Path) -> str:
    """The suffix of a plot's file, once it is known that such a plot can be drawn."""
    if find_spec("matplotlib") is None:
        raise PaircError(Diagnostic("a plot needs matplotlib", hint="install pairc with its extra `analysis`"))
    if path.suffix.lower() not in PLOT_METADATA:
        hint = f"it must end in one of {' '.join(PLOT_METADATA)}"
        raise PaircError(Diagnostic("the name does not say the plot's format", Location(str(path)), hint=hint))
    return path.suffix.lower()


def _description(source: str | Path, options: Mapping[str, Any]) -> AnyDescription:
    if find_source(source).suffix.lower() == ".pair":
        return building.description_for(source, *map(options.get, ("machine", "settings", "defines")))
    return building.compile(source, **options).machine.description


def _check_keys(description: AnyDescription, keys: list[str], options: Mapping[str, Any]) -> None:
    fixed = list(options.get("settings") or ())
    if options.get("timing"):
        fixed.append("default_timing")
    taken = {parameter_path(description, key) for key in fixed}
    for key in keys:
        path = parameter_path(description, key)
        if path in taken:
            raise PaircError(f"`{'.'.join(path)}` is varied, and also set or varied a second time")
        taken.add(path)


def _keeping_warnings(function: Callable[..., T], *arguments: Any) -> tuple[T, list[Diagnostic]]:
    """A call's result, and the warnings for the caller to raise. They are kept back in the same way in any process."""
    with holding_warnings() as held:
        return function(*arguments), held


def _measure(
    source: str | Path,
    description: AnyDescription,
    options: Mapping[str, Any],
    library: "Library | None",
    varied: dict[str, object],
) -> Point:
    settings, figures, notes = {**(options.get("settings") or {}), **varied}, {}, list[str]()
    try:
        notes += _out_of_reach(machine_of(with_settings(description, settings)))
        executable = building.compile(source, **{**options, "settings": settings})
        cost = executable.cost()
        figures = cost.figures()
        if library:
            figures |= _area(executable, cost.cycles, library)
    except PaircError as error:
        notes.append(_reason(error))
    return Point(varied, figures, "; ".join(notes))


def _library(liberty: str | Path | None) -> "Library":
    """Tried here, so that a bad file is one error, and YoWASP compiles itself in one process and not in each."""
    from pairc.hardware.synthesis import read_library, unit_areas

    library = read_library(Path(liberty) if liberty else None)
    unit_areas(library)
    return library


def _area(executable: Executable, cycles: int, library: "Library") -> dict[str, float]:
    """Of the core with the program's own ROM, and Wishbone."""
    from pairc.hardware import core_of, design
    from pairc.hardware.synthesis import count_gates

    area = count_gates(design(core_of(executable.machine, executable.image.rom)), library)
    return {
        "gates": area.gates,
        "memory_bits": area.memory_bits,
        "longest_path": area.longest_path.cells,
        "area_time": area.gates * cycles / AREA_TIME_UNIT,
    }


def _reason(error: PaircError) -> str:
    first = error.diagnostics[0]
    return f"{first.message} ({first.hint})" if first.hint else first.message


def _out_of_reach(machine: AnyMachine) -> Iterator[str]:
    """A microcoded machine's encodings are spelt out, so they do not grow with its memories. A parallel one's do."""
    for memory, reach in machine.reach().items():
        if (size := getattr(machine.memories, memory)) > reach:
            yield f"the encodings address only {reach:,} of the {size:,} words of `{memory}`, so the rest are unused"


def _value(value: object) -> object:
    """Numbers as the command line gives them become numbers."""
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 19:
        return int(value)
    return value


def _cell(value: object) -> object:
    """A spreadsheet would take text that begins so for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
