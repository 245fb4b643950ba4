from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pairc.isa import write_files

from ._inspection import inspection_options
from ._options import json_option
from ._reports import ENERGY_BASIS, echo_json, time_lines

if TYPE_CHECKING:
    from pairc.simulator import Profile, Row

    from ..executable import Result
    from ..inspection import Inspection


@click.command("profile")
@inspection_options
@click.option("--volts", type=float, metavar="V", help="The supply voltage; by default the machine's first.")
@click.option("--megahertz", type=float, metavar="F", help="The clock; by default the fastest at that voltage.")
@click.option("--top", type=click.IntRange(0), default=12, show_default=True, metavar="N", help="Rows in each table.")
@click.option("--html", metavar="FILE", type=Path, help="Also write one self-contained page.")
@json_option
def command(
    inspection: "Inspection[Result]",
    volts: float | None,
    megahertz: float | None,
    top: int,
    html: Path | None,
    as_json: bool,
) -> None:
    """Show where a run's cycles and energy go, by function and by source line.

    \b
    Example:
      pairc profile pairing --volts 1.1 --html pairing.html
    """
    profile = inspection.profile(volts, megahertz)
    if html:
        write_files({html: profile.html()})
    if as_json:
        rows = {"functions": profile.functions(), "lines": profile.lines()}
        echo_json(profile.figures() | {key: [asdict(row) for row in each] for key, each in rows.items()})
        return
    click.echo("\n".join(_summary(profile)))
    for heading, each in (("function", profile.functions()), ("line", profile.lines())):
        if each[:top]:
            click.echo("\n".join(["", *_table(profile, heading, each[:top])]))


def _summary(profile: "Profile") -> list[str]:
    counters, energy, point = profile.counters, profile.energy, profile.supply
    machine = profile.symbols.machine
    if not (energy and point):
        interval = max(counters.stage_cycles)
        return [
            f"cycles           {counters.cycles:,}",
            *[f"interval         {interval:,}"] * (interval != counters.cycles),
            *time_lines(machine, counters.cycles, interval),
            f"multiplications  {counters.multiplications:,}",
            *(f"{unit:<16} {share:.1%} at work" for unit, share in profile.occupancy().items()),
        ]
    units = ", ".join(f"{unit} {part / energy.microjoules:.1%}" for unit, part in energy.by_unit.items())
    return [
        f"cycles           {counters.cycles:,} (timing {machine.timing})",
        f"multiplications  {counters.multiplications:,}",
        f"transfers        {counters.transfers:,}",
        f"time             {energy.milliseconds:,.3f} ms at {point.volts:g} V and {point.megahertz:.4g} MHz",
        f"energy           {energy.microjoules:,.3f} µJ ({ENERGY_BASIS}): {units}",
        f"clock gating     saves {profile.gating_saves:.1%} of {energy.ungated_microjoules:,.3f} µJ",
    ]


def _table(profile: "Profile", heading: str, rows: list["Row"]) -> list[str]:
    """Names come last, so that a long one is neither cut nor wrapped."""
    energy = f" {'µJ':>10}" * bool(profile.energy)
    lines = [f"{'share':>6} {'cycles':>12} {'own':>12} {'mults':>9} {'transfers':>10}{energy}  {heading}"]
    for row in rows:
        total, name = row.total, f"{row.function}  {row.location}".rstrip()
        energy = f" {total.energy_uj:>10,.3f}" * bool(profile.energy)
        lines.append(
            f"{total.cycles / (profile.counters.cycles or 1):>6.1%} {total.cycles:>12,} {row.own.cycles:>12,} "
            f"{total.multiplications:>9,} {total.transfers:>10,}{energy}  {name}"
        )
    return lines
