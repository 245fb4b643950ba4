"""Executes the ηT pairing on each of its machines, and prints its cycles and times beside the authors'."""

import pairc

# Beuchat, Detrey, Estibals, Okamoto and Rodríguez-Henríquez (IEEE Transactions on Computers, 2011), on a Virtex-4.
PUBLISHED_MICROSECONDS = {
    2: {239: "3.46", 313: "4.73", 457: "7.52", 557: "13.2", 613: "15.1", 691: "18.8"},
    3: {97: "4.42", 167: "8.24", 193: "9.33", 239: "11.5", 313: "16.9"},
}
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


def main() -> None:
    print(f"| Machine | {' | '.join(COLUMNS)} |")
    print("|---|" + "--:|" * len(COLUMNS))
    for p, degrees in PUBLISHED_MICROSECONDS.items():
        for m in degrees:
            print(f"| `eta-t-{p}-{m}` | {' | '.join(row(p, m))} |", flush=True)


if __name__ == "__main__":
    main()
