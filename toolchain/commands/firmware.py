import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import click

import pairc
from pairc.isa import Diagnostic, Location, warn
from pairc.isa.registers import DATA_MEMORY, REGISTER_PAGE
from pairc.simulator import DEFAULT_HOST_CYCLE_LIMIT

from ..firmware import USUAL_TABLE_BYTES
from ._options import Decorator, _together, assignments, depfile_option, json_option, output_option, strict_option
from ._reports import echo_json

MAX_INPUT_BYTES = 64 << 20

protocol_options = _together(
    click.option("--software", is_flag=True, help="Compute the protocols on the host alone."),
    click.option("--machine", metavar="NAME|FILE", help="Compile the protocols for this machine."),
    click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments, help="Set a parameter."
    ),
)


def table_option(default: int | None, shown: str) -> Decorator:
    help_ = f"What the tables of each program may take.  [default: {shown}]"
    return click.option("--table-bytes", type=click.IntRange(0), metavar="N", default=default, help=help_)


def address(text: str | int) -> int:
    try:
        return int(str(text), 0)
    except ValueError:
        raise ValueError(f"`{text}` is not an address, such as {REGISTER_PAGE.start:#x}") from None


@click.group("firmware")
def command() -> None:
    """Build C for the RISC-V host, and run it with the coprocessor.

    \b
    Example:
      pairc compile pairing -o build
      pairc firmware build main.c -I build -o main.elf
      pairc firmware run main.elf
    """


@command.command()
@click.argument("sources", metavar="FILE.c...", nargs=-1, required=True, type=Path)
@click.option("-I", "include", metavar="DIR", multiple=True, type=Path, help="Look for headers here.")
@click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, help="Define a macro.")
@click.option("--protocol", "protocols", metavar="NAME", multiple=True, help="Build in a shipped protocol: NAME.h.")
@protocol_options
@table_option(None, f"{USUAL_TABLE_BYTES} if the firmware then fits; 0 as software")
@click.option("-o", "--output", metavar="FILE", type=Path, default="firmware.elf", show_default=True)
@click.option("--cc", metavar="COMMAND", help="Another compiler than zig's, such as riscv64-unknown-elf-gcc.")
@click.option("--cflags", metavar="FLAGS", type=shlex.split, default="", help="More options, such as '-O2 -Werror'.")
@click.option("--base", type=address, help="Where the chip's registers are: defines PAIRC_BASE.")
@depfile_option
@strict_option
def build(
    sources: tuple[Path, ...],
    include: tuple[Path, ...],
    defines: tuple[str, ...],
    protocols: tuple[str, ...],
    software: bool,
    table_bytes: int | None,
    machine: str | None,
    settings: dict[str, str],
    output: Path,
    cc: str | None,
    cflags: list[str],
    base: int | None,
) -> None:
    """Cross-compile C or C++, with start-up code and pairc_host.h.

    \b
    Example:
      pairc firmware build main.c -I build -o main.elf
    """
    given = {"--software": software, "--table-bytes": table_bytes is not None, "--machine": machine, "--set": settings}
    if not protocols and (option := next(filter(given.get, given), None)):
        raise click.UsageError(f"{option} applies to a --protocol; for your own program, give it to `pairc compile`")
    flags = [*cflags, *(f"-D{define}" for define in defines)]
    built = pairc.build_firmware(
        sources,
        output,
        include=include,
        protocols=protocols,
        software=software,
        cc=cc,
        flags=flags,
        base=base,
        table_bytes=table_bytes,
        machine=machine,
        settings=settings,
    )
    click.echo(f"wrote {output}")
    click.echo(f"  code  {built.code_bytes:,} of {built.code_room:,} bytes")
    click.echo(f"  data  {built.data_bytes:,} of {len(DATA_MEMORY):,} bytes; the stack has the rest")


@command.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@protocol_options
@table_option(0, "0")
@output_option
@depfile_option
@strict_option
def protocol(names: tuple[str, ...], directory: Path, **options: Any) -> None:
    """Write the C files and compiled programs of shipped protocols, to build with or to change.

    \b
    Example:
      pairc firmware protocol bls -o build
    """
    for path in pairc.write_protocols(names, directory, **options):
        click.echo(f"wrote {path}")


@command.command()
@click.argument("elf", metavar="FILE.elf", type=Path)
@click.option("--input", "console", metavar="FILE", type=click.File("rb"), help="What the console reads; - is stdin.")
@click.option("--seed", type=int, metavar="N", default=0, show_default=True, help="Seed of entropy and of garbage.")
@click.option("--machine", metavar="NAME|FILE", help="By default that of the firmware's headers.")
@click.option("--timing", metavar="NAME", help="One of the machine's timings.")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments, help="Set a parameter.")
@click.option("--microcode", metavar="standard|FILE", default="standard", help="The chip's ROM: a .rom or a .pimg.")
@click.option("--engine", type=click.Choice(["native", "reference", "rtl"]), default="native", show_default=True)
@click.option(
    "--cycle-limit",
    type=click.IntRange(1, 1 << 62),
    metavar="N",
    default=DEFAULT_HOST_CYCLE_LIMIT,
    help="Stop once the host has been awake for this many cycles.",
)
@click.option("--ram-load", type=int, metavar="N", help="Cycles of a load from the host's memories (assumed: 3).")
@click.option("--ram-store", type=int, metavar="N", help="Cycles of a store to the host's memory (assumed: 2).")
@click.option("--base", type=address, default=f"{REGISTER_PAGE.start:#x}", show_default=True, help="Of the registers.")
@click.option("--no-sha", "sha", flag_value=False, default=True, help="Leave out the SHA-256 unit.")
@click.option("--no-aes", "aes", flag_value=False, default=True, help="Leave out the AES unit.")
@strict_option
@json_option
def run(elf: Path, console: BinaryIO | None, as_json: bool, **options: Any) -> None:
    """Run firmware, passing on what `main` prints and returns.

    Cycles and energy go to standard error.

    \b
    Example:
      pairc firmware run main.elf
    """
    given = console.read(MAX_INPUT_BYTES + 1) if console else b""
    if len(given) > MAX_INPUT_BYTES:
        raise pairc.PaircError(f"the input is larger than the limit of {MAX_INPUT_BYTES:,} bytes")
    echo = None if as_json else sys.stdout.buffer
    result = pairc.run_firmware(elf, input=given, echo=echo, **options)
    for fault in result.faults:
        warn(Diagnostic(f"the coprocessor stopped at a fault: {fault}", Location(str(elf))))
    if echo is None:
        output = result.output.decode(errors="replace")
        echo_json(asdict(result) | {"output": output, "path": f"{result.path:016x}", "energy_uj": result.energy_uj})
    else:
        echo.flush()
        rows = [(name, part.cycles, part.energy_uj) for name, part in result.parts.items() if part.cycles]
        heading = "" if result.energy_uj is None else f"{'µJ at the published power':>28}"
        click.echo(f"\n{'':12}{'cycles':>15}{heading}", err=True)
        for name, cycles, energy in (*rows, ("in all", result.cycles, result.energy_uj)):
            click.echo(f"{name:12}{cycles:15,}" + ("" if energy is None else f"{energy:28,.3f}"), err=True)
    # A status keeps only 8 bits, and a failure must not become 0.
    raise click.exceptions.Exit(result.status % 256 or int(result.status != 0))
