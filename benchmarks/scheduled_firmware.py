"""What a call from C costs on the scheduled machines, with the loading of its code and without.

    python benchmarks/scheduled_firmware.py [--engine rtl] [MACHINE...]

It prints a Markdown table. Each result must be the model's. By default it takes those of docs/figures.md.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import pairc
from pairc.isa.registers import CODE_MEMORY
from pairc.simulator.system import read_firmware

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.firmware import CalledFromC
from support.vectors import vector

USUAL = ("bls12-381-pipelined", "bn254-dual-core", "eta-t-2-239", "eta-t-3-97")
GENERATORS = {"p": "generator", "q": "generator"}


def programs_of(machine: str) -> dict[str, dict[str, object]]:
    """Each program, with its inputs."""
    if machine.startswith("eta-t-"):
        field = machine.removeprefix("eta-t-").replace("-", "^")
        case = next(each for each in vector("eta-t/pairings.json")["curves"] if each["name"] == field)["cases"][0]
        return {"eta_t": {"p": case["P"], "q": case["Q"]}}
    if machine == "bls12-381-pipelined":
        return {
            "g1_mul": {"k": 5, "p": "generator"},
            "bls_verify": {"public_key": "generator", "u": [[1, 2], [3, 4]], "signature": "generator"},
        }
    return {"bn_optimal_ate" if machine == "bn-dual-core" else "bn254_optimal_ate": GENERATORS}


@click.command()
@click.argument("machines", nargs=-1)
@click.option("--engine", type=click.Choice(["native", "rtl"]), default="native")
def main(machines: tuple[str, ...], engine: str) -> None:
    print("| Machine | Program | Firmware, bytes | Coprocessor | First call | Later calls |\n|---|---|--:|--:|--:|--:|")
    for machine in machines or USUAL:
        for name, inputs in programs_of(machine).items():
            program = pairc.compile(name, machine=machine, validate=False)
            model = program.run(**inputs, trust_inputs=True)
            with TemporaryDirectory() as folder:
                firmware = CalledFromC(Path(folder), program)
                size = read_firmware(firmware.elf).used(CODE_MEMORY)
                (first, first_cycles), (second, later_cycles) = firmware.run(inputs, inputs, engine=engine)
            if not first == second == model.outputs:
                raise click.ClickException(f"{name} on {machine} gives {first} and {second}, not {model.outputs}")
            print(f"| `{machine}` | `{name}` | {size:,} | {model.cycles:,} | {first_cycles:,} | {later_cycles:,} |")


if __name__ == "__main__":
    main()
