from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pairc
from pairc.isa import Machine, serialise, write_files

from ._inspection import inspection_options, selection_options
from ._options import assignments, json_option, output_option
from ._reports import echo_json

if TYPE_CHECKING:
    from pairc.simulator import Selection

    from ..executable import Result
    from ..inspection import Inspection


@click.group("verify")
def command() -> None:
    """Hold hardware against the model: make random programs, export runs, compare traces.

    \b
    Example:
      pairc verify generate --seed 7 --faults 20 -o tests
      pairc verify export tests/random_7.pimg -o tests/random_7
      pairc verify compare tests/random_7.pimg --trace hardware.trace
    """


@command.command()
@click.option("--machine", metavar="NAME|FILE", help="A shipped machine, or a description file.")
@click.option("--timing", metavar="NAME", help="One of the machine's timings.")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments, help="Set a parameter.")
@click.option("--seed", type=click.IntRange(0, 1 << 64), default=0, metavar="N", help="The first program's seed.")
@click.option("--count", type=click.IntRange(1, 10_000), default=1, metavar="N", help="How many seeds, from that up.")
@click.option("--faults", type=click.IntRange(0, 10_000), default=0, metavar="N", help="Add N programs that fault.")
@output_option
@json_option
def generate(seed: int, count: int, faults: int, directory: Path, as_json: bool, **machine: Any) -> None:
    """Write random programs that halt and execute every opcode, as images, and report what they cover."""
    from pairc.simulator import Coverage, ScheduleCoverage

    coverage: Coverage | ScheduleCoverage | None = None
    paths = []
    for is_faulting, programs in ((False, count), (True, faults)):
        for number in range(seed, seed + programs):
            executable = pairc.random_program(number, faults=is_faulting, **machine)
            chosen = executable.machine
            if coverage is None:
                coverage = Coverage(chosen) if isinstance(chosen, Machine) else ScheduleCoverage(chosen)
            coverage.add(chosen, executable.image)
            paths.append(directory / f"{executable.name}.pimg")
            write_files({paths[-1]: serialise(executable.image)})
            if not as_json:
                click.echo(f"wrote {paths[-1]}")
    assert coverage
    if as_json:
        echo_json({"files": list(map(str, paths)), "coverage": list(map(asdict, coverage.goals()))})
        return
    # Standard output lists the files and nothing else, for scripts.
    for goal in coverage.goals():
        click.echo(f"{goal.name:26} {goal.reached:6,} of {goal.possible:,}", err=True)
    if not faults:
        click.echo("pairc: note: all of these halt; `--faults N` adds programs that do not", err=True)


@command.command()
@inspection_options
@selection_options
@output_option
def export(inspection: "Inspection[Result]", selection: "Selection", directory: Path) -> None:
    """Write a run's initial and expected memories for $readmemh, its trace and a manifest."""
    paths = inspection.export(directory, selection)
    click.echo(f"wrote {len(paths)} files to {directory}")


@command.command()
@inspection_options
@selection_options
@click.option("--trace", metavar="FILE", type=Path, required=True, help="The trace to check, as text or JSON Lines.")
@click.option("--ignore", metavar="FIELD,...", multiple=True, help="Leave out m0, m1, m2, cycle, flag or the like.")
@json_option
def compare(
    inspection: "Inspection[Result]", selection: "Selection", trace: Path, ignore: tuple[str, ...], as_json: bool
) -> None:
    """Name the first step at which a trace differs from the model's."""
    result = inspection.compare(trace, [name.strip() for names in ignore for name in names.split(",")], selection)
    if as_json:
        difference = result.difference.render() if result.difference else None
        report = {"agrees": not difference, "agreeing_steps": result.agreeing_steps, "difference": difference}
        echo_json(report | {"fault": result.fault})
    if result.difference:
        raise pairc.PaircError(result.difference)
    if not as_json:
        ending = f", up to the fault: {result.fault}" if result.fault else ""
        click.echo(f"the trace agrees with the model in all {result.agreeing_steps:,} steps{ending}")
