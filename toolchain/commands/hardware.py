from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pairc.isa import (
    DEFAULT_MACHINE,
    AnyMachine,
    Machine,
    Program,
    Rom,
    load_machine,
    machine_of,
    microcoded,
    read_image,
    read_rom,
    wired_identity,
    with_settings,
    write_files,
)

from .. import building
from ._options import _together, assignments, json_option, liberty_option, output_option, strict_option
from ._reports import echo_json

if TYPE_CHECKING:
    from pairc.hardware.synthesis import Area, Fit

core_options = _together(
    click.option("--machine", metavar="NAME|FILE", help="A shipped machine, or a description file."),
    click.option("--timing", metavar="NAME", help="`generated` is the core's own; to any other it is padded."),
    click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments, help="Set a machine parameter."
    ),
    click.option(
        "--microcode",
        metavar="standard|FILE",
        default="standard",
        help="The machine's ROM, or the one in a ROM's file or in an image. An image also gives the machine.",
    ),
    click.option(
        "--wired-for", metavar="PROGRAM", help="On a scheduled machine, build only the paths that this program uses."
    ),
    click.option("--bus", type=click.Choice(["wishbone", "axi4-lite"]), default="wishbone", show_default=True),
    strict_option,
)


def chosen_core(
    machine: str | None, timing: str | None, settings: dict[str, str], microcode: str
) -> tuple[AnyMachine, Rom]:
    image = read_image(Path(microcode)) if Path(microcode).suffix == ".pimg" else None
    if image and not machine:
        any_machine = machine_of(with_settings(image.machine, settings), timing)
    else:
        any_machine = load_machine(machine or DEFAULT_MACHINE, timing, settings)
    if not isinstance(any_machine, Machine) and (image or microcode == "standard"):
        return any_machine, Rom()
    chosen = microcoded(any_machine, "`--microcode`")
    if image:
        return chosen, image.rom
    return chosen, read_rom(chosen.standard_rom if microcode == "standard" else microcode)


def chosen_design(
    machine: str | None, timing: str | None, settings: dict[str, str], microcode: str, wired_for: str | None
) -> tuple[AnyMachine, Rom, Program | None]:
    if wired_for is None:
        return (*chosen_core(machine, timing, settings, microcode), None)
    executable = building.compile(wired_for, machine=machine, timing=timing, settings=settings, microcode=microcode)
    if isinstance(executable.machine, Machine):
        raise click.UsageError(f"--wired-for needs a scheduled machine, and {executable.machine.name} is microcoded")
    return executable.machine, Rom(), executable.image.program


def _identity(machine: AnyMachine, rom: Rom, program: Program | None) -> int:
    if isinstance(machine, Machine):
        return rom.identity
    return wired_identity(machine, program) if program else machine.identity


@click.group("hardware")
def command() -> None:
    """Generate the coprocessor itself, as Verilog, and measure it.

    \b
    Example:
      pairc hardware generate --timing generated -o rtl
      pairc hardware report --timing generated
    """


@command.command()
@core_options
@output_option
def generate(
    machine: str | None,
    timing: str | None,
    settings: dict[str, str],
    microcode: str,
    wired_for: str | None,
    bus: str,
    directory: Path,
) -> None:
    """Write the core as pairc_core.v, and its registers as pairc_core.rdl."""
    from pairc.hardware import core_of, system_rdl, verilog

    chosen, rom, program = chosen_design(machine, timing, settings, microcode, wired_for)
    files: dict[Path, str | bytes] = {
        directory / "pairc_core.v": verilog(core_of(chosen, rom, bus, program)),
        directory / "pairc_core.rdl": system_rdl(chosen, _identity(chosen, rom, program)),
    }
    write_files(files)
    for path in files:
        click.echo(f"wrote {path}")
    if not isinstance(chosen, Machine):
        return
    cycles, own = chosen.multiplication_cycles, chosen.multiplier.cycles
    padding = f"; with `--timing generated` it takes {own}" if cycles != own else ""
    click.echo(f"timing {chosen.timing}: a product takes {cycles} cycles{padding}")


@command.command()
@core_options
@liberty_option
@click.option(
    "--fpga",
    type=click.Choice(["ecp5", "xc4v", "xc6v", "xc7"]),
    help="Also place and route it on an ECP5, or map it for a family of Xilinx's.",
)
@json_option
def report(
    machine: str | None,
    timing: str | None,
    settings: dict[str, str],
    microcode: str,
    wired_for: str | None,
    bus: str,
    liberty: Path | None,
    fpga: str | None,
    as_json: bool,
) -> None:
    """Synthesise the core, and count its gates, its SRAM and its longest path.

    This takes minutes, and the results are cached. The variables YOSYS and NEXTPNR_ECP5 may name native tools.

    \b
    Example:
      pairc hardware report --timing generated --set multiply_adds=2
    """
    from pairc.hardware import core_of, design
    from pairc.hardware.synthesis import FAMILIES, count_gates, read_library

    library = read_library(liberty)
    chosen, rom, program = chosen_design(machine, timing, settings, microcode, wired_for)
    core = design(core_of(chosen, rom, bus, program))
    area = count_gates(core, library)
    if as_json:
        fit = asdict(FAMILIES[fpga](core)) if fpga else {}
        echo_json({"machine": chosen.name, "timing": chosen.timing, "bus": bus} | asdict(area) | fit)
        return
    heading = f"{chosen.name}, {bus}"
    if isinstance(chosen, Machine):
        heading = f"{chosen.name}, timing {chosen.timing}, {bus}: a product takes {chosen.multiplication_cycles} cycles"
    click.echo(heading)
    click.echo("\n".join(_area_lines(area)))
    if fpga:
        click.echo("\n".join(_fit_lines(FAMILIES[fpga](core))))


def _area_lines(area: "Area") -> list[str]:
    lines = [_row("gates", area.gates)]
    for name, gates in sorted(area.blocks.items(), key=lambda block: -block[1]):
        lines.append(_row(f"  {name}", gates))
    lines.append(_row("bits of SRAM", area.memory_bits))
    lines += [_row(f"  {name}", bits) for name, bits in area.memories.items()]
    return [
        *lines,
        _row("cells on the longest path", area.longest_path.cells),
        f"  {' → '.join(area.longest_path.blocks)}",
        f"Counted by {area.tools} in {area.cells}.",
        f"A gate is the area of a two-input NAND there, and a flip-flop is {area.flip_flop_gates:g}.",
    ]


def _fit_lines(fit: "Fit") -> list[str]:
    figures = {"LUTs": fit.luts, "flip-flops": fit.flip_flops, "DSPs": fit.dsps, "block RAMs of 18 Kb": fit.block_rams}
    lines = [f"{fit.device}, by {fit.fpga_tools}", *(_row(f"  {name}", count) for name, count in figures.items())]
    if fit.megahertz:
        lines.append(_row("  MHz, routed", fit.megahertz))
    return lines


def _row(name: str, figure: float) -> str:
    return f"{name:<36}{figure:>10,}"
