"""How commands print values, sizes and costs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from pairc import Executable, PaircError, Result
from pairc.executable import COSTS
from pairc.isa import AnyMachine, Diagnostic, warn, write_files

ENERGY_BASIS = "an estimate, from the published chip's power"


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def value_lines(name: str, value: object) -> Iterator[str]:
    """One line for each number, named as it would be reached: `r.x[1] = 0x…`."""
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from value_lines(f"{name}.{key}", part)
    elif isinstance(value, list) and value:
        for index, part in enumerate(value):
            yield from value_lines(f"{name}[{index}]", part)
    else:
        yield f"{name} = {value if isinstance(value, str) else json.dumps(value)}"


def echo_values(values: Mapping[str, object]) -> None:
    for name, value in values.items():
        click.echo("\n".join(value_lines(name, value)))


def cost_lines(result: Result) -> list[str]:
    machine = result.executable.machine
    timing = f" (timing {machine.timing})" if machine.timing else ""
    return [
        f"cycles           {result.cycles:,}{timing}",
        *[f"interval         {result.interval:,}"] * (result.interval != result.cycles),
        *time_lines(machine, result.cycles, result.interval),
        *[f"loading the ROM  {result.rom_cycles:,} more, unless it is resident"] * (result.rom_cycles > 0),
        f"multiplications  {result.multiplications:,}",
        f"additions        {result.additions:,}",
        f"transfers        {result.transfers:,}",
        *([] if result.energy_uj is None else [f"energy           {result.energy_uj:,.3f} µJ ({ENERGY_BASIS})"]),
    ]


def time_lines(machine: AnyMachine, cycles: int, interval: int) -> list[str]:
    clock = machine.clock
    if not clock:
        return []
    line = f"time             {_duration(cycles / clock.megahertz)} at {clock.megahertz} MHz"
    if clock.device:
        line += f" ({clock.device})"
    if interval != cycles:
        line += f", and {_duration(interval / clock.megahertz)} between results"
    return [line]


def _duration(microseconds: float) -> str:
    return f"{microseconds:.2f} µs" if microseconds < 1000 else f"{microseconds / 1000:,.2f} ms"


def size_lines(executable: Executable) -> list[str]:
    sizes, machine = executable.sizes(), executable.machine
    overlays = f", in the largest of {sizes['overlays']} overlays" if sizes["overlays"] > 1 else ""
    lines = [f"instructions     {sizes['instruction_words']} of {machine.memories.instructions}{overlays}"]
    if "microcode" in machine.levels:
        lines.append(f"microcode        {sizes['microcode_words']} of {machine.code_sizes['microcode']}")
    return lines


def write_and_report(executables: Sequence[Executable], directory: Path, as_json: bool) -> None:
    """Check every program, and write the files of all or of none; then print each one's size and cost."""
    for executable in executables:
        _check(executable)
    results = [_measure(executable) for executable in executables]
    write_files({path: text for each in executables for path, text in each.files(directory).items()})
    figures: dict[str, dict[str, Any]] = {}
    for executable, result in zip(executables, results, strict=True):
        figures[executable.name] = result.figures() if result else dict.fromkeys(COSTS) | executable.sizes()
        if not as_json:
            open_streams = any(
                port.address is None and port.length is None for port in executable.image.program.signature.inputs
            )
            lines = size_lines(executable) + (cost_lines(result) if result else [])
            lines += ["(the cost is that of one element in each stream)"] * open_streams
            click.echo("\n  ".join([f"{executable.name}: wrote {directory / executable.name}.*", *lines]))
    if as_json:
        echo_json(figures if len(figures) > 1 else figures[executables[0].name])


def _check(executable: Executable) -> None:
    """Only a compiled program must pass. Assembly may be meant to fault, or be right for reasons beyond the check."""
    from pairc.simulator import Undecided

    try:
        executable.check()
    except PaircError as error:
        if executable.path.suffix.lower() == ".pair" and not isinstance(error, Undecided):
            raise
        warn(*error.diagnostics, Diagnostic(f"`{executable.name}` does not pass `pairc check`"))


def _measure(executable: Executable) -> Result | None:
    """A program that faults on the default inputs may be right on real ones, so this only warns."""
    try:
        return executable.cost()
    except PaircError as error:
        warn(*error.diagnostics, Diagnostic(f"no cost is known: `{executable.name}` does not halt on default inputs"))
        return None
