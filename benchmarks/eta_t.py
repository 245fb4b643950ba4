"""Executes the ηT pairing on each of its machines, and prints its cycles and times beside the authors'.

With `--cores` it runs the known answers on each machine's Verilog instead, and ends with status 1 if a result, a step
or an interval differs.
"""

import sys
from pathlib import Path

import click

import pairc

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.eta_t_cores import known_answers

# Beuchat, Detrey, Estibals, Okamoto and Rodríguez-Henríquez (IEEE Transactions on Computers, 2011), on a Virtex-4.
PUBLISHED_MICROSECONDS = {
    2: {239: "3.46", 313: "4.73", 457: "7.52", 557: "13.2", 613: "15.1", 691: "18.8"},
    3: {97: "4.42", 167: "8.24", 193: "9.33", 239: "11.5", 313: "16.9"},
}
FIELDS = {f"eta-t-{p}-{m}": (p, m) for p, degrees in PUBLISHED_MICROSECONDS.items() for m in degrees}
COLUMNS = (
    *("Authors'", "Interval", "Miller loop", "Final exponentiation", "Latency", "Instructions", "Tate's latency"),
    *("MHz", "Authors' µs", "Interval, µs", "Latency, µs"),
)


def row(p: int, m: int) -> list[str]:
    result, tate = (pairc.compile(name, machine=f"eta-t-{p}-{m}").cost() for name in ("eta_t", "eta_t_tate"))
    clock = result.executable.machine.clock
    assert clock and tate.interval == result.interval
    theirs = 7 * (m + 1) // 2 + 15 if p == 2 else 17 * (m + 3) // 2
    instructions = result.executable.sizes()["instruction_words"]
    counts = [theirs, result.interval, *result.counters.stage_cycles, result.cycles, instructions, tate.cycles]
    times = [f"{cycles / clock.megahertz:#.3g}" for cycles in (result.interval, result.cycles)]
    return [*(f"{count:,}" for count in counts), str(clock.megahertz), PUBLISHED_MICROSECONDS[p][m], *times]


def core_agrees(name: str) -> bool:
    pairing = pairc.compile("eta_t", machine=name, validate=False)
    found, interval = known_answers(pairing, *FIELDS[name]), pairing.cost().interval
    right = sum(result == expected for result, expected in zip(found.results, found.expected, strict=True))
    steps = found.alone.difference.render() if found.alone.difference else f"{found.alone.steps:,} steps agree"
    pace = f"at intervals of {sorted(found.intervals)}, and the model's is {interval}"
    print(f"{name}: {right} of {len(found.expected)} answers right, {pace}; {steps}", flush=True)
    return right == len(found.expected) and found.intervals == {interval} and not found.alone.difference


@click.command(help=__doc__)
@click.argument("machines", nargs=-1, type=click.Choice(list(FIELDS)), metavar="[MACHINE]...")
@click.option("--cores", is_flag=True, help="Run the generated cores, through Verilator.")
def main(machines: tuple[str, ...], cores: bool) -> None:
    names = machines or FIELDS
    if cores:
        if differing := [name for name in names if not core_agrees(name)]:
            sys.exit(f"these differ: {', '.join(differing)}")
        return
    print(f"| Machine | {' | '.join(COLUMNS)} |")
    print("|---|" + "--:|" * len(COLUMNS))
    for name in names:
        print(f"| `{name}` | {' | '.join(row(*FIELDS[name]))} |", flush=True)


if __name__ == "__main__":
    main()
