from pathlib import Path

import click

from ..building import program_names
from ._options import Recipe, json_option, output_option, program_options
from ._reports import write_and_report


@click.command("compile")
@program_options
@output_option
@click.option("--explain", is_flag=True, help="Say what the compiler decided.")
@json_option
def command(recipe: Recipe, directory: Path, explain: bool, as_json: bool) -> None:
    """Compile a program, and print its size and cost.

    Writes the assembly, the listing, the memory files, the C header and the image. Without --program, it does so for
    every program in the file.

    \b
    Example:
      pairc compile pairing -o build
    """
    names = [] if recipe.program else program_names(recipe.source)
    executables = [recipe.build(program=name) for name in names] or [recipe.build()]
    if explain:
        for line in (line for executable in executables for line in executable.explanation):
            click.echo(line, err=as_json)
    write_and_report(executables, directory, as_json)
