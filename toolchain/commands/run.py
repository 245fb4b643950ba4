from pathlib import Path
from typing import Any

import click

from pairc import Result

from ._inputs import read_inputs
from ._options import Recipe, input_options, json_option, program_options
from ._reports import cost_lines, echo_json, echo_values, value_lines


@click.command("run")
@program_options
@input_options
@click.option("--engine", type=click.Choice(["native", "reference"]), default="native", show_default=True)
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="How many runs of a batch go on at once.")
@click.option("--seed", type=int, metavar="N", help="Repeat the same random inputs and shares.")
@click.option("--cycle-limit", type=click.IntRange(1, 1 << 62), metavar="N", help="Stop a run after this many cycles.")
@json_option
def command(
    recipe: Recipe, values: dict[str, str], inputs_file: Path | None, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Simulate a program, and print its outputs and cost.

    PROGRAM is a .pair, .s or .pimg file, or the name of a shipped program. An --inputs file that holds a list is a
    batch, with one run for each member.

    \b
    Examples:
      pairc run pairing p=generator q=generator
      pairc run pairing --inputs points.json --json
    """
    inputs = read_inputs(values, inputs_file)
    executable = recipe.build()
    if isinstance(inputs, list):
        _report_batch(executable.run_batch(inputs, jobs=jobs, **options), as_json)
    else:
        _report(executable.run(inputs, **options), as_json)


def _report(result: Result, as_json: bool) -> None:
    _echo_prints(result)
    if as_json:
        echo_json({"outputs": result.outputs, **result.figures()})
    else:
        echo_values(result.outputs)
        click.echo("\n".join(["", *cost_lines(result)]))


def _report_batch(results: list[Result], as_json: bool) -> None:
    for number, result in enumerate(results):
        _echo_prints(result)
        if not as_json:
            echo_values({f"[{number}].{name}": value for name, value in result.outputs.items()})
    if as_json:
        echo_json({"outputs": [result.outputs for result in results]})


def _echo_prints(result: Result) -> None:
    for text, value in result.prints:
        click.echo("\n".join(value_lines(text, value)), err=True)
