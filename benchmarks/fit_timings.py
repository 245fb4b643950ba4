"""Fits each timing's one unknown, so that `pairing_paper` takes the published 3.4 million cycles.

Prints the fitted numbers beside those of the machine's description, and fails if a timing is more than 3% off.
"""

import sys

import pairc

PUBLISHED_CYCLES = 3_400_000
# For each timing: the parameter that is fitted, and the counter that it multiplies.
UNKNOWNS = {"slow-multiplier": ("multiplication", "multiplications"), "slow-memory": ("transfer", "transfers")}


def main() -> int:
    worst = 0.0
    for timing, (parameter, counter) in UNKNOWNS.items():
        program = pairc.compile("pairing_paper", timing=timing)
        result = program.run(p="generator", q="generator")
        current = getattr(program.machine.description.timings[timing], parameter)
        fitted = current + (PUBLISHED_CYCLES - result.cycles) / getattr(result, counter)
        error = result.cycles / PUBLISHED_CYCLES - 1
        print(f"{timing}: {parameter} = {fitted:.2f} fits; {current} gives {result.cycles:,} cycles ({error:+.2%})")
        worst = max(worst, abs(error))
    return int(worst > 0.03)


if __name__ == "__main__":
    sys.exit(main())
