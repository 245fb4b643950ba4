"""Sweeps the core's multiplier, and rewrites the table and the plot of area against time in docs/figures.md.

Synthesis is cached module by module, so after a change to the compiler only the cycles are measured anew. It ends with
status 1 if the default core misses its bounds.
"""

import sys

from costs import FIGURES, rewrite, table_line

import pairc

PLOT = FIGURES.with_name("area.svg")
# The bits of a digit, and the multiply-adds. The default is first.
SHAPES = [(64, 1), (32, 1), (64, 2), (96, 1)]
BOUNDS = {"cycles": 1_300_000, "gates": 112_000, "memory_bits": 16 * 1024 * 8, "area_time": 140}


def main() -> None:
    heading = ("Digit", "Multiply-adds", "Product, cycles", "Pairing, cycles", "Gates", "kgates × Mcycles")
    lines = [table_line(*heading, "Longest path, cells"), "|--:" * 7 + "|"]
    points = []
    for digit, multiply_adds in SHAPES:
        vary = {"multiplier_word_bits": [digit], "multiply_adds": [multiply_adds]}
        exploration = pairc.explore("pairing", vary, timing="generated", area=True)
        (point,) = exploration.points
        figures = point.figures
        if "gates" not in figures:
            sys.exit(point.note)
        product = pairc.isa.load_machine(timing="generated", settings=point.settings).multiplication_cycles
        counts = (digit, multiply_adds, product, figures["cycles"], figures["gates"], round(figures["area_time"]))
        lines.append(table_line(*(f"{count:,}" for count in (*counts, figures["longest_path"]))))
        print(lines[-1], flush=True)
        points.append(point)
    rewrite(FIGURES, "area", "\n".join(lines) + "\n")
    pairc.Exploration("One pairing on the generated core", tuple(points), exploration.cells).plot(PLOT)
    if missed := [name for name, bound in BOUNDS.items() if points[0].figures[name] > bound]:
        sys.exit(f"the default core is over its bound in {', '.join(missed)}")


if __name__ == "__main__":
    main()
