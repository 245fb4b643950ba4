import json
from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click

from pairc import Result
from pairc.isa.progress import counting

from ._inputs import read_inputs
from ._inspection import selection_options, single
from ._options import Recipe, compressed_option, input_options, json_option, program_options, run_options
from ._reports import cost_lines, echo_json, echo_values, value_lines


@click.command("run")
@program_options
@input_options
@click.option("--engine", type=click.Choice(["native", "reference", "rtl"]), default="native", show_default=True)
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="How many runs of a batch go on at once.")
@run_options
@click.option(
    "--trace", metavar="FILE", type=Path, help="Write one record a step; as JSON Lines if FILE ends in .jsonl."
)
@click.option("--trace-format", type=click.Choice(["text", "jsonl"]), help="Whatever the name of the file.")
@click.option("--vcd", metavar="FILE", type=Path, help="Write a waveform.")
@selection_options
@compressed_option
@json_option
def command(
    recipe: Recipe, values: dict[str, str], inputs_file: Path | None, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Simulate a program, and print its outputs and cost.

    PROGRAM is a .pair, .s or .pimg file, or the name of a shipped program. An --inputs file that holds a list is a
    batch, with one run for each member. --trace and --vcd use the reference engine. --engine rtl simulates the
    generated Verilog with Verilator, and first builds it, once for each machine and timing.

    \b
    Examples:
      pairc run pairing p=generator q=generator
      pairc run pairing --inputs points.json --json
      pairc run g1_mul k=@secret.hex p=generator --compressed
    """
    trace, vcd, trace_format, selection = map(options.pop, ("trace", "vcd", "trace_format", "selection"))
    if not (trace or vcd) and (trace_format or selection != type(selection)()):
        raise click.UsageError("the options of a trace need --trace or --vcd")
    if (trace or vcd) and options["engine"] == "rtl":
        raise click.UsageError("--trace and --vcd record the reference engine, and cannot go with --engine rtl")
    inputs = read_inputs(values, inputs_file)
    executable = recipe.build()
    if trace or vcd:
        del options["engine"]
        inspection = executable.inspect(single(inputs), **options)
        _report(inspection.trace(trace, vcd=vcd, format=trace_format, selection=selection), as_json)
    elif isinstance(inputs, list):
        with closing(executable.stream_batch(inputs, jobs=jobs, **options)) as results:
            _report_batch(results, len(inputs), as_json)
    else:
        _report(executable.run(inputs, **options), as_json)


def _report(result: Result, as_json: bool) -> None:
    _echo_prints(result)
    if as_json:
        echo_json({"outputs": result.outputs, **result.figures()})
    else:
        echo_values(result.outputs)
        click.echo("\n".join(["", *cost_lines(result)]))


def _report_batch(results: Iterable[Result], count: int, as_json: bool) -> None:
    """The text waits in a file, so that it takes no memory and a batch that fails prints none of it."""
    with TemporaryFile("w+", encoding="utf-8") as spool:
        with counting("Running", results, count) as shown:
            for number, result in enumerate(shown):
                _echo_prints(result)
                if as_json:
                    spool.write(",\n" * bool(number) + f"    {json.dumps(result.outputs)}")
                else:
                    for name, value in result.outputs.items():
                        spool.writelines(f"{line}\n" for line in value_lines(f"[{number}].{name}", value))
        opening, closing = ('{\n  "outputs": [\n', "\n  ]\n}\n") if as_json else ("", "")
        spool.seek(0)
        for text in chain([opening], iter(lambda: spool.read(1 << 16), ""), [closing]):
            click.echo(text, nl=False)


def _echo_prints(result: Result) -> None:
    for text, value in result.prints:
        click.echo("\n".join(value_lines(text, value)), err=True)
