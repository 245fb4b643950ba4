from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pairc.isa import Diagnostic, Location, PaircError
from pairc.isa.progress import working

from ._inputs import read_inputs
from ._options import Recipe, assignments, json_option, program_options
from ._reports import echo_json

if TYPE_CHECKING:
    from pairc.simulator.leakage import Leakage

LINES_SHOWN = 10
VERDICT_KEYS = ("max_t", "traces", "leaks", "rule", "excused_terms", "secret_outputs", "secret_output_points")
RULES = {
    "terms": "which the public outputs and inputs determine",
    "points": "under this campaign's old rule, which excuses whole points and can miss a leak",
}
CAVEAT = "This is a simulation under a simple model. It is no measurement of a chip."


@click.command("leak")
@program_options
@click.argument("values", metavar="[NAME=VALUE]...", nargs=-1, callback=assignments)
@click.option("--inputs", "inputs_file", metavar="FILE", type=Path, help="Read the fixed inputs from a JSON file.")
@click.option("--traces", type=int, default=2000, show_default=True, metavar="N", help="How many, in both sets.")
@click.option("--noise", type=float, default=0.0, metavar="SIGMA", help="Add Gaussian noise, in bits.")
@click.option("--seed", type=int, default=0, metavar="N", help="Draw other secrets, randomness and noise.")
@click.option("--fixed-randomness", is_flag=True, help="Give every run the same random inputs and masks.")
@click.option("--bit", type=int, metavar="N", help="Test the difference of means between this bit clear and set.")
@click.option("--recover", is_flag=True, help="Try to recover the fixed scalar from the traces.")
@click.option("--against", metavar="NAME", help="Recover the secret from its subtraction of this public input.")
@click.option("--secret", metavar="NAME", help="The scalar for --bit, --recover and --against, if there are several.")
@click.option("--plot", metavar="FILE", type=Path, help="Draw t over time, as .png, .svg or .pdf.")
@click.option("--export", metavar="FILE", type=Path, help="Write the first traces as .npy.")
@click.option("--export-traces", type=click.IntRange(1), default=100, show_default=True, metavar="N", help="How many.")
@click.option("--state", metavar="FILE", type=Path, help="Save progress here, and resume from it.")
@click.option("--jobs", type=int, metavar="N", help="How many processes; by default one for each core.")
@click.option("--cluster", "executor", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@json_option
def command(
    recipe: Recipe,
    values: dict[str, str],
    inputs_file: Path | None,
    recover: bool,
    against: str | None,
    plot: Path | None,
    export: Path | None,
    export_traces: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Look for first-order leaks in simulated power traces.

    One set of runs has fixed secrets, and the other random ones. Inputs that are not given are ones and generators,
    or drawn from the seed if they are secret. The exit status is 0 whatever the verdict.

    \b
    Example:
      pairc leak g1_mul --traces 2000 --plot t.png
    """
    from pairc.simulator.leakage import require_plotting

    if recover and options["bit"] is not None:
        raise click.UsageError("--recover needs a fixed secret, and --bit draws it")
    if plot:
        require_plotting(plot)
    inputs = read_inputs(values, inputs_file)
    if isinstance(inputs, list):
        raise PaircError(Diagnostic("expected one object of inputs, not a batch", Location(str(inputs_file))))
    executable = recipe.build()
    with working("Recording traces", options["traces"]) as advance:
        leakage = executable.leak(inputs, progress=advance, **options)
    recovery = leakage.recover(against) if recover or against else None
    if plot:
        leakage.plot(plot)
    if export:
        leakage.export(export, export_traces)
    if as_json:
        report = {key: getattr(leakage, key) for key in VERDICT_KEYS}
        report["parts"] = {name: asdict(part) for name, part in leakage.parts.items()}
        report["lines"] = [vars(line) | {"location": str(line.location)} for line in leakage.lines]
        if recovery:
            report["recovery"] = {
                "guess": hex(recovery.guess),
                "bits": recovery.bits,
                "right_bits": recovery.right_bits,
            }
        echo_json(report)
        return
    verdict = "LEAKS" if leakage.leaks else "no first-order leak found"
    click.echo("\n".join([f"{executable.name}: {verdict} in {leakage.traces:,} traces", *_details(leakage)]))
    if recovery:
        outcome = "recovered" if recovery.guess == recovery.true else "not recovered"
        click.echo(f"`{recovery.name}` is {outcome}: {recovery.right_bits} of {recovery.bits} bits are right")
        click.echo(f"  guess  {recovery.guess:#x}\n  true   {recovery.true:#x}")
    click.echo(CAVEAT)


def _details(leakage: "Leakage") -> Iterator[str]:
    yield f"  {'part':<12} {'points':>9} {'leaking':>9} {'max |t|':>10} {'max |Δ mean|':>13}"
    for name, part in leakage.parts.items():
        peaks = f"{part.max_t:>10,.1f} {part.max_difference:>13,.2f}"
        yield f"  {name:<12} {part.points:>9,} {part.leaking_points:>9,} {peaks}"
    yield f"  excused terms: {leakage.excused_terms:,}, {RULES[leakage.rule]} (rule `{leakage.rule}`)"
    if leakage.secret_output_points:
        names = ", ".join(f"`{name}`" for name in leakage.secret_outputs)
        count = leakage.secret_output_points
        yield f"  secret outputs ({names}) are formed in the clear at {count:,} of the leaking points"
    for line in leakage.lines[:LINES_SHOWN]:
        yield f"{line.location}: |t| up to {line.max_t:,.1f}, at {line.leaking_points:,} points"
        yield f"    {line.source_line}\n    in {' > '.join(line.functions)}"
    if len(leakage.lines) > LINES_SHOWN:
        yield f"and {len(leakage.lines) - LINES_SHOWN} more lines, which --json lists"
