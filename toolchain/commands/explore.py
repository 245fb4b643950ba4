from pathlib import Path

import click

import pairc
from pairc.exploration import plot_format
from pairc.isa import write_files

from ._options import Recipe, assignments, json_option, liberty_option, program_options
from ._reports import echo_json

UNLIMITED_WIDTH = 10_000
COLUMNS = {
    "cycles": "cycles",
    "interval": "interval",
    "multiplications": "products",
    "energy_uj": "µJ",
    "instruction_words": "words",
    "overlays": "overlays",
    "gates": "gates",
    "memory_bits": "SRAM bits",
    "longest_path": "longest path",
    "area_time": "kgates × Mcycles",
}


def _value_lists(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = assignments(context, parameter, texts)
    lists = {}
    for key, text in pairs.items():
        lists[key] = [value.strip() for value in text.split(",") if value.strip()]
        if not lists[key]:
            raise click.BadParameter(f"{key} has no values")
    return lists


@click.command("explore")
@program_options
@click.option(
    "--vary",
    metavar="KEY=A,B,...",
    multiple=True,
    required=True,
    callback=_value_lists,
    help="A parameter, as for --set, and its values. Several form a grid.",
)
@click.option("--area", is_flag=True, help="Synthesise each point's core too, which takes minutes.")
@liberty_option
@click.option("--csv", "csv_file", metavar="FILE", type=Path, help="Write every figure as CSV.")
@click.option("--plot", "plot_file", metavar="FILE", type=Path, help="Draw the costs, as .png, .svg or .pdf.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many to compile at once.  [default: all cores]")
@json_option
def command(
    recipe: Recipe,
    vary: dict[str, list[str]],
    area: bool,
    liberty: Path | None,
    csv_file: Path | None,
    plot_file: Path | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Compare a program's cost across machine parameters.

    \b
    Example:
      pairc explore pairing --vary multiplier_word_bits=16,32,64,96 --plot pairing.png
      pairc explore pairing --timing generated --vary multiply_adds=1,2,3 --area --plot area.png
    """
    suffix = plot_format(plot_file) if plot_file else ""
    if csv_file and plot_file and csv_file.resolve() == plot_file.resolve():
        raise click.UsageError("--csv and --plot name the same file")
    exploration = pairc.explore(vary=vary, jobs=jobs, area=area, liberty=liberty, **vars(recipe))
    files: dict[Path, str | bytes] = {}
    if csv_file:
        files[csv_file] = exploration.csv()
    if plot_file:
        files[plot_file] = exploration.picture(suffix)
    write_files(files)
    if as_json:
        echo_json([vars(point) for point in exploration.points])
    else:
        _print_table(exploration, [*vary])
        if exploration.cells:
            click.echo(f"Gates are two-input NANDs in {exploration.cells}, and the longest path is in cells.")


def _print_table(exploration: pairc.Exploration, varied: list[str]) -> None:
    """Notes are long and often the same, so they stand below the table."""
    from rich.console import Console
    from rich.table import Table

    rows = exploration.rows()
    shown = [key for key in COLUMNS if any(row.get(key) is not None for row in rows)]
    marks: dict[str, str] = {}
    for row in rows:
        if row["note"]:
            marks.setdefault(row["note"], f"[{len(marks) + 1}]")
    headings = varied + [COLUMNS[key] for key in shown]
    if marks:
        headings.append("note")
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right")
    for row in rows:
        cells = [str(row[key]) for key in varied]
        cells += [_figure(key, row[key]) for key in shown]
        if marks:
            cells.append(marks.get(row["note"], ""))
        table.add_row(*cells)
    # A narrow terminal would make rich cut numbers short.
    Console(markup=False, emoji=False, highlight=False, width=UNLIMITED_WIDTH).print(table)
    for note, mark in marks.items():
        click.echo(f"{mark} {note}")


def _figure(key: str, value: float | None) -> str:
    if value is None:
        return "-"
    if key == "energy_uj":
        return f"{value:,.3f}"
    if key == "area_time":
        return f"{value:,.1f}"
    return f"{value:,}"
