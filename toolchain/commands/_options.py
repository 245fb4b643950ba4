"""The arguments and options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import click

import pairc
from pairc.isa import compressing_points, logging_files, strictly

from ..depfiles import write_depfile
from ._collector import uncollected

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


@dataclass(frozen=True)
class Recipe:
    """A program and how to build it, as the command line says. The fields are the parameters of `pairc.compile`."""

    source: str
    program: str | None = None
    machine: str | None = None
    timing: str | None = None
    settings: dict[str, str] = field(default_factory=dict)
    defines: dict[str, str] = field(default_factory=dict)
    optimise: bool = True
    microcode: str = "standard"
    validate: bool = True
    table_bytes: int = 0

    def build(self, **changes: Any) -> pairc.Executable:
        with uncollected():
            return pairc.compile(**{**vars(self), **changes})


def assignments(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """A click callback for any number of NAME=VALUE."""
    pairs: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals:
            raise click.BadParameter(f"expected NAME=VALUE, not {text!r}")
        if name in pairs:
            raise click.BadParameter(f"{name} is given twice")
        pairs[name] = value
    return pairs


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


strict_option = click.option(
    "--strict",
    is_flag=True,
    expose_value=False,
    callback=lambda context, parameter, strict: context.with_resource(strictly(strict)),
    help="Make every warning an error.",
)

machine_options = _together(
    click.option("--machine", metavar="NAME|FILE", help="A shipped machine, or a description file."),
    click.option("--timing", metavar="NAME", help="One of the machine's timings."),
    click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments, help="Set a machine parameter."
    ),
    click.option("-D", "defines", metavar="NAME=VALUE", multiple=True, callback=assignments, help="Set a constant."),
    strict_option,
)

compiler_options = _together(
    click.option(
        "-O",
        "optimise",
        type=click.Choice(["0", "1"]),
        default="1",
        callback=lambda context, parameter, level: level != "0",
        help="-O0 turns the optimiser off.",
    ),
    click.option(
        "--microcode",
        metavar="standard|custom|FILE",
        default="standard",
        help="Compile against the machine's ROM, a ROM made for this program, or the one in a file.",
    ),
    click.option(
        "--validate/--no-validate", default=True, help="Hold the compiled words against the source (the default)."
    ),
    click.option(
        "--table-bytes",
        type=click.IntRange(0),
        default=0,
        show_default=True,
        metavar="N",
        help="How much of the host's memory the tables of a program's constant points may take.",
    ),
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")

compressed_option = click.option(
    "--compressed",
    is_flag=True,
    expose_value=False,
    callback=lambda context, parameter, compressed: context.with_resource(compressing_points(compressed)),
    help="Print each point as the hex of its compressed form.",
)

liberty_option = click.option(
    "--liberty", metavar="FILE", type=Path, help="Count gates in these standard cells.  [default: OSU 0.18 µm]"
)

output_option = click.option(
    "-o", "--output", "directory", metavar="DIR", type=Path, default="build", show_default=True, help="Where to write."
)

# The command receives `values` and `inputs_file`, for `read_inputs`, and `trust_inputs`.
input_options = _together(
    click.argument("values", metavar="[NAME=VALUE]...", nargs=-1, callback=assignments),
    click.option(
        "--inputs", "inputs_file", metavar="FILE", type=Path, help="Read inputs from a JSON file; - is standard input."
    ),
    click.option("--trust-inputs", is_flag=True, help="Check range, curve and subgroup only of `untrusted` inputs."),
)

cycle_limit_option = click.option(
    "--cycle-limit", type=click.IntRange(1, 1 << 62), metavar="N", help="Stop a run after this many cycles."
)

run_options = _together(
    click.option("--seed", type=int, metavar="N", help="Repeat the same random inputs and shares."),
    cycle_limit_option,
)


def depfile_option(command: Command) -> Command:
    """Adds --depfile. The command knows nothing of it: its files are noted as it opens them."""

    @functools.wraps(command)
    def logged(*arguments: Any, depfile: Path | None, targets: tuple[Path, ...], **options: Any) -> None:
        if depfile is None:
            if targets:
                raise click.UsageError("--depfile-target needs --depfile")
            command(*arguments, **options)
            return
        with logging_files() as log:
            command(*arguments, **options)
        write_depfile(depfile, log, targets)

    return _together(
        click.option("--depfile", metavar="FILE", type=Path, help="List the files that were read, for make or ninja."),
        click.option(
            "--depfile-target",
            "targets",
            metavar="FILE",
            type=Path,
            multiple=True,
            help="What depends on them. By default the headers, or else every output.",
        ),
    )(logged)


def program_options(command: Command) -> Command:
    """Adds PROGRAM and the options that say how to build it. The command receives them as one `recipe`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        recipe = Recipe(**{each.name: options.pop(each.name) for each in fields(Recipe)})
        return command(*arguments, recipe=recipe, **options)

    return _together(
        click.argument("source", metavar="PROGRAM"),
        click.option("--program", metavar="NAME", help="Which program, if the file holds several."),
        machine_options,
        compiler_options,
    )(gathered)
