"""Holds the generated Verilog to the reference engine, step by step and with nothing ignored, through Verilator.

It runs PROGRAMS, by default all that are shipped for the machine, and then random ones, which halt or fault.
The status is 1 if any differs.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import click

import pairc
from pairc.building import description_for, program_names
from pairc.catalogue import PROTOCOLS
from pairc.commands._options import assignments
from pairc.hardware import VerilatorBench, lock_step, rtl_engine, scheduled_lock_step
from pairc.isa import (
    DEFAULT_MACHINE,
    AnyMachine,
    Description,
    Image,
    Machine,
    ParallelMachine,
    load_machine,
    read_description,
)
from pairc.simulator import Values, faulting_program, faulting_schedule, start


@dataclass
class Total:
    programs: int = 0
    steps: int = 0
    cycles: int = 0
    differences: int = 0

    def __str__(self) -> str:
        return f"{self.programs:,} programs, {self.steps:,} steps, {self.cycles:,} cycles, {self.differences} differ"

    def compare(self, machine: AnyMachine, image: Image, inputs: Values, is_quiet: bool = False) -> None:
        bench = VerilatorBench(machine, image.rom, traces=True)
        if isinstance(machine, Machine):
            result = lock_step(machine, image, inputs, bench)
        else:
            result = scheduled_lock_step(machine, image, inputs, bench)
        self.programs += 1
        self.steps += result.steps
        self.cycles += result.cycles
        if result.difference:
            self.differences += 1
            print(f"{image.program.name} DIFFERS\n{result.difference.render()}", flush=True)
        elif not is_quiet:
            print(f"{image.program.name:24} agrees in {result.steps:7,} steps, {result.cycles:10,} cycles", flush=True)


def shipped_sources(machine: AnyMachine) -> Iterator[Path]:
    """Those, the protocols' included, whose usual machine has this one's library. A loadable machine takes all."""
    if isinstance(machine, ParallelMachine):
        raise pairc.PaircError(f"name the programs to run on {machine.name}, or give `--no-shipped`")
    for path in (*pairc.shipped_programs().values(), *sorted(PROTOCOLS.glob("*.pair"))):
        try:
            usual = description_for(path) if path.suffix == ".pair" else read_description(DEFAULT_MACHINE)
        except pairc.PaircError:
            continue  # It has no usual machine, as `eta_t` has not.
        if not isinstance(usual, Description):
            continue
        if machine.loadable or (usual.library == machine.description.library and not usual.loadable_moduli):
            yield path


def executables(sources: Iterable[str | Path], machine: AnyMachine) -> Iterator[pairc.Executable]:
    """The model is what they are held to, so they need no validation against their sources."""
    for source in sources:
        for program in program_names(source) or [None]:
            yield pairc.compile(source, program=program, machine=machine, validate=False)


def cycles_a_second(executable: pairc.Executable) -> float:
    """Of processor time, from the first word to the last output, without a trace."""
    inputs = executable.default_inputs()
    host = start(executable.image, inputs, machine=executable.machine, engine=rtl_engine, trust_inputs=True)
    began = time.process_time()
    return host.run().counters.cycles / (time.process_time() - began)


@click.command(help=__doc__)
@click.argument("programs", nargs=-1)
@click.option("--machine", "name", metavar="NAME|FILE", default=DEFAULT_MACHINE, show_default=True)
@click.option("--timing", help="By default `generated`, if the machine has timings.")
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments)
@click.option("--no-shipped", is_flag=True, help="Leave out the shipped programs.")
@click.option("--random", "count", type=click.IntRange(0), default=1000, show_default=True, help="How many.")
@click.option("--faults", type=click.IntRange(0), help="How many that fault; as many, by default.")
@click.option("--seed", type=click.IntRange(0), default=0, help="That of the first random program.")
def main(
    programs: tuple[str, ...],
    name: str,
    timing: str | None,
    settings: dict[str, str],
    no_shipped: bool,
    count: int,
    faults: int | None,
    seed: int,
) -> None:
    if isinstance(read_description(name), Description):
        timing = timing or "generated"
    machine = load_machine(name, timing, settings)
    named, random, faulting = Total(), Total(), Total()
    for executable in executables(programs or (() if no_shipped else shipped_sources(machine)), machine):
        named.compare(executable.machine, executable.image, executable.default_inputs())
        if executable.name == "pairing":
            print(f"Verilator runs it at {cycles_a_second(executable):,.0f} cycles a second", flush=True)
    print(f"named: {named}", flush=True)
    for number in range(seed, seed + count):
        drawn = pairc.random_program(number, machine=machine)
        random.compare(drawn.machine, drawn.image, {}, is_quiet=True)
    print(f"random: {random}", flush=True)
    for number in range(seed, seed + (count if faults is None else faults)):
        draw = faulting_program if isinstance(machine, Machine) else faulting_schedule
        faulting.compare(machine, draw(machine, number), {}, is_quiet=True)
    print(f"faulting: {faulting}")
    if named.differences or random.differences or faulting.differences:
        raise SystemExit(1)


if __name__ == "__main__":
    try:
        main()
    except pairc.PaircError as error:
        raise SystemExit(str(error)) from None
