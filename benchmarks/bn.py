"""Executes the three pairings of `bn-dual-core`, and prints their times and what the countermeasure adds to them."""

import pairc

# Ghosh, Mukhopadhyay and Roychowdhury (IEEE Transactions on VLSI Systems, 2013): cycles and milliseconds.
PUBLISHED = {"bn_tate": (1_730_000, 11.93), "bn_ate": (1_206_000, 8.32), "bn_optimal_ate": (821_000, 5.66)}
COLUMNS = ("Authors' cycles", "Authors' ms", "ms", "Countermeasure: M", "Additions", "Cycles")


def main() -> None:
    print(f"| Program | {' | '.join(COLUMNS)} |")
    print("|---|" + "--:|" * len(COLUMNS))
    for name, (cycles, milliseconds) in PUBLISHED.items():
        protected, plain = (pairc.compile(each).cost() for each in (name, f"{name}_unprotected"))
        cells = [f"{cycles:,}", f"{milliseconds:.2f}", f"{protected.milliseconds:.2f}"]
        for count in ("multiplications", "additions", "cycles"):
            cells.append(f"{getattr(protected, count) - getattr(plain, count):,}".replace("-", "−"))
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
