"""How many bugs in the generated core the verification kit's programs catch.

`planted` bugs are those of planted_bugs.py. `mechanical` ones are made by Yosys's `mutate`, each of which inverts or
ties one bit at one cell. An input chooses the bug, so one build by Verilator serves all of a kind. A bug is caught if
the core's trace, outputs, counters, registers or fault differ from those of the sound core, which is held to the model.
"""

import json
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from planted_bugs import MUTANT_BITS, PlantedCore

import pairc
from pairc.commands._options import assignments
from pairc.hardware import Refused, VerilatorBench, lock_step, verilog
from pairc.hardware.lockstep import run_core
from pairc.hardware.verilator.bench import BuiltCore
from pairc.hardware.verilator.build import require_tools
from pairc.hardware.verilator.patch import PatchedCore
from pairc.hardware.verilog import TOP
from pairc.isa import Fault, Image, Machine, Rom, load_machine, microcoded
from pairc.simulator import faulting_program, random_program
from pairc.simulator.symbols import Symbols

# The bench knows nothing of the input `mutant`, so it becomes a register that is set as a simulation begins.
CHOICE = f"""reg [{MUTANT_BITS - 1}:0] mutant;
  import "DPI-C" function int chosen_mutant();
  initial mutant = chosen_mutant();"""
CHOOSER = """static int chosen;
extern "C" int chosen_mutant() { return chosen; }
extern "C" __attribute__((visibility("default"))) void choose_mutant(int number) { chosen = number; }
"""
# The SRAMs and the tables stay modules, and are not mutated: here they are the bench's stand-ins, and not logic.
NETLIST = f"""read_verilog core.v; hierarchy -top {TOP}; proc -norom
setattr -mod -set keep_hierarchy 1 pairc_sram_* {TOP}_tables
flatten; memory_map {TOP}; opt -full; wreduce; opt -full"""
# A mutation may make one bit of a wire depend on another. Verilator 5.006 takes that for a loop, and does not settle it
# when an input changes. So each part of a wire that has a driver of its own becomes a wire.
WRITING = f"opt_clean; splitnets -driver {TOP}; write_verilog -noattr mutated.v"


class Mutants:
    """A core whose bugs are numbered from 1."""

    def __init__(self, machine: Machine, design: str, names: list[str]) -> None:
        self.names = dict(enumerate(names, 1))
        self._machine = machine
        head, top, rest = re.split(rf"(module {TOP}\(.*?endmodule)", design, flags=re.DOTALL)
        top = re.sub(r"\s*,\s*mutant\b(?=[^;]*\);)", "", top, count=1)
        top = re.sub(r"input \[\d+:0\] mutant;\s*wire \[\d+:0\] mutant;", CHOICE, top)
        self._core = BuiltCore(machine, {"core.v": head + top + rest, "chooser.cpp": CHOOSER})

    def caught_by(self, image: Image, numbers: list[int]) -> Iterator[int]:
        sound = lock_step(self._machine, image, {}, self._bench(image, 0))
        if sound.difference:
            raise pairc.PaircError(sound.difference)
        expected = self._behaviour(image, 0, sound.cycles)
        for number in numbers:
            try:
                differs = self._behaviour(image, number, sound.cycles) != expected
                if differs and isinstance(sound.outcome, Fault):
                    # The record of a fault holds more than the kit compares.
                    differs = bool(lock_step(self._machine, image, {}, self._bench(image, number)).difference)
            except (Refused, AssertionError, LookupError, ValueError):
                # The core refused a proper access, or gave the host a number that means nothing.
                differs = True
            if differs:
                yield number

    def _behaviour(self, image: Image, number: int, cycles: int) -> object:
        lines, outcome, complaints = run_core(Symbols(self._machine, image), {}, self._bench(image, number), 0, cycles)
        return lines, complaints, (outcome.cause, outcome.position) if isinstance(outcome, Fault) else outcome

    def _bench(self, image: Image, number: int) -> VerilatorBench:
        self._core.functions.choose_mutant(number)
        return VerilatorBench(self._machine, image.rom, traces=True, core=self._core)


def mutated(machine: Machine, count: int, seed: int) -> Mutants:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "core.v").write_text(verilog(PatchedCore(machine, Rom())), encoding="utf-8")
        listing = f"mutate -list {count} -seed {seed} -module {TOP} -o list.ys"
        _yosys(folder, f"{NETLIST}\n{listing}\nwrite_json core.json; write_rtlil core.il")
        module = json.loads((folder / "core.json").read_text(encoding="utf-8"))["modules"][TOP]
        cells, wires = module["cells"], _wire_names(module["netnames"])
        commands, names = [], []
        for line in (folder / "list.ys").read_text(encoding="utf-8").splitlines():
            words = line.split()[1:]
            options = dict(zip(words[::2], words[1::2], strict=True))
            cell = cells[options["-cell"]]
            bits = cell["connections"][options["-port"]]
            # To tie a bit to the constant that it already is changes nothing, and is no mutant.
            if options["-mode"] != "const" + wires[bits[int(options["-portbit"])]]:
                commands.append(f"{line} -ctrl mutant {MUTANT_BITS} {len(commands) + 1}")
                names.append(_description(options, cell["type"], [wires[bit] for bit in bits]))
        print(f"Yosys lists {count} mutations, of which {count - len(names)} tie a constant to its own value")
        _yosys(folder, "\n".join(["read_rtlil core.il", *commands, WRITING]))
        return Mutants(machine, (folder / "mutated.v").read_text(encoding="utf-8"), names)


def _wire_names(nets: dict[str, dict]) -> dict[int | str, str]:
    """By Yosys's number for each bit, which for a constant is its digit. A name without `$` is one from the source."""
    names: dict[int | str, str] = {}
    for name in sorted(nets, key=lambda name: (name.count("$"), len(name)), reverse=True):
        for position, bit in enumerate(nets[name]["bits"]):
            names[bit] = f"{name}[{position}]"
    return names | {digit: digit for digit in "01x"}


def _description(options: dict[str, str], kind: str, wires: list[str]) -> str:
    """`cnot0` and `cnot1` invert the bit while another of the same port is 0, or 1."""
    block = ".".join(re.findall(r"\\(\w+)\.", options["-cell"])) or "core"
    bit = int(options["-portbit"])
    text = f"{block}: {options['-mode']} at {kind}.{options['-port']}[{bit}], which is {wires[bit]}"
    if "-ctrlbit" in options:
        text += f", by {wires[int(options['-ctrlbit'])]}"
    return text


def _yosys(folder: Path, script: str) -> None:
    if shutil.which("yosys") is None:
        raise pairc.PaircError("mechanical mutants need `yosys` on the path")
    (folder / "script.ys").write_text(script, encoding="utf-8")
    subprocess.run(["yosys", "-q", "script.ys"], cwd=folder, check=True)


def programs(machine: Machine, count: int, faults: int) -> Iterator[Image]:
    """Those of `pairc verify generate --count COUNT --faults FAULTS`. The short ones come early, to save time."""
    halting = (random_program(machine, seed) for seed in range(count))
    yield next(halting)
    yield from (faulting_program(machine, seed) for seed in range(faults))
    yield from halting


@click.command(help=__doc__)
@click.argument("kind", type=click.Choice(["planted", "mechanical"]))
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, callback=assignments)
@click.option("--count", type=click.IntRange(1), default=64, show_default=True, help="Programs that halt.")
@click.option("--faults", type=click.IntRange(0), default=400, show_default=True, help="Programs that fault.")
@click.option("--mutations", type=click.IntRange(1, 10_000), default=300, show_default=True)
@click.option("--seed", type=click.IntRange(1), default=1, show_default=True, help="That of Yosys's choice.")
def main(kind: str, settings: dict[str, str], count: int, faults: int, mutations: int, seed: int) -> None:
    machine = microcoded(load_machine(timing="generated", settings=settings), "a core")
    require_tools()
    if kind == "planted":
        core = PlantedCore(machine, Rom())
        mutants = Mutants(machine, verilog(core), core.bugs)
    else:
        mutants = mutated(machine, mutations, seed)
    catches: Counter[int] = Counter()
    for image in programs(machine, count, faults):
        # Planted bugs are few, so each meets every program.
        numbers = [number for number in mutants.names if kind == "planted" or not catches[number]]
        catches.update(mutants.caught_by(image, numbers))
    for number, name in mutants.names.items():
        if not catches[number]:
            print(f"SURVIVES {number:3} {name}")
        elif kind == "planted":
            print(f"caught by {catches[number]:3} programs: {name}")
    caught, total = len(catches), len(mutants.names)
    print(f"{kind}: {caught} of {total} caught ({caught / total:.1%})")


if __name__ == "__main__":
    try:
        main()
    except pairc.PaircError as error:
        raise SystemExit(str(error)) from None
