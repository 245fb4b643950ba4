"""Synthesises the cores for BLS12-381, and rewrites their tables and the plot of area against time in docs/.

Synthesis is cached module by module, so after a change to the compiler only the cycles are measured anew. It ends with
status 1 if the default core misses its bounds.
"""

import sys
from typing import NamedTuple

from costs import FIGURES, rewrite, table_line
from matplotlib import rc_context
from matplotlib.figure import Figure

import pairc
from pairc.exploration import AREA_TIME_UNIT
from pairc.hardware import core_of, design
from pairc.hardware.synthesis import Area, count_gates, read_library

PLOT = FIGURES.with_name("area.svg")
PIPELINED = "bls12-381-pipelined"
# The bits of a digit, and the multiply-adds. The default is first.
SHAPES = [(64, 1), (16, 1), (32, 1), (64, 2), (96, 1)]
BOUNDS = {"cycles": 1_300_000, "gates": 112_000, "memory_bits": 16 * 1024 * 8, "area_time": 140}
# Banerjee and Chandrakasan (CICC 2021), in 40 nm.
PUBLISHED_CYCLES, PUBLISHED_GATES = 3_400_000, 112_000
# The blocks of the pipelined core, by how their names begin.
PARTS = {
    "Multiplier": ("unit_multiplier",),
    "Three adders": ("unit_adder",),
    "Unit for words": ("unit_logic",),
    "Registers and their crossbars": ("registers",),
    "Code and sequencer": ("instructions", "fetcher", "issuer"),
    "Host interface and the rest": ("",),
}


class Measured(NamedTuple):
    executable: pairc.Executable
    cycles: int
    area: Area

    @property
    def area_time(self) -> float:
        return self.area.gates * self.cycles / AREA_TIME_UNIT


def measure(executable: pairc.Executable) -> Measured:
    core = core_of(executable.machine, executable.image.rom)
    return Measured(executable, executable.cost().cycles, count_gates(design(core), read_library(None)))


def microcoded(digit: int, multiply_adds: int) -> Measured:
    settings = {"multiplier_word_bits": digit, "multiply_adds": multiply_adds}
    return measure(pairc.compile("pairing", timing="generated", settings=settings))


def sweep_table(cores: dict[tuple[int, int], Measured]) -> str:
    heading = ("Digit", "Multiply-adds", "Product, cycles", "Pairing, cycles", "Gates", "kgates × Mcycles")
    lines = [table_line(*heading, "Longest path, cells"), "|--:" * 7 + "|"]
    for shape, core in cores.items():
        machine = core.executable.machine
        assert isinstance(machine, pairc.isa.Machine)
        counts = (*shape, machine.multiplication_cycles, core.cycles, core.area.gates, round(core.area_time))
        lines.append(table_line(*(f"{count:,}" for count in (*counts, core.area.longest_path.cells))))
    return "\n".join(lines) + "\n"


def parts_table(core: Measured) -> str:
    def by_part(blocks: dict[str, int]) -> dict[str, int]:
        totals = dict.fromkeys(PARTS, 0)
        for block, size in blocks.items():
            totals[next(part for part, names in PARTS.items() if block.startswith(names))] += size
        return totals

    area = core.area
    gates, memories = by_part(area.blocks), by_part(area.memories)
    lines = [table_line("Part", "Gates", "SRAM, bits"), "|---|--:|--:|"]
    lines += [table_line(part, f"{gates[part]:,}", f"{memories[part]:,}") for part in PARTS]
    lines.append(table_line("In all", f"{area.gates:,}", f"{area.memory_bits:,}"))
    path = " → ".join(f"`{block}`" for block in area.longest_path.blocks)
    summary = f"With a pairing's {core.cycles:,} cycles, that is {core.area_time:.0f} kgates × Mcycles."
    return "\n".join([*lines, "", summary, f"The longest path has {area.longest_path.cells} cells: {path}.", ""])


def plot(cores: dict[tuple[int, int], Measured], pipelined: Measured) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    kinds = {
        "Microcoded: digit × multiply-adds": {f"{digit} × {count}": core for (digit, count), core in cores.items()},
        PIPELINED: {"pipelined": pipelined},
    }
    for (kind, named), marker in zip(kinds.items(), "os", strict=True):
        places = [(core.cycles, core.area.gates) for core in named.values()]
        kilobytes = max(core.area.memory_bits for core in named.values()) / 8192
        axes.plot(*zip(*places, strict=True), marker, label=f"{kind}, with {kilobytes:.0f} KB of SRAM")
        for (name, core), place in zip(named.items(), places, strict=True):
            label = f"{name} ({core.area.longest_path.cells})"
            # The two quickest lie close together.
            rise = 4 if place == min(places) else -10
            axes.annotate(label, place, xytext=(-5, rise), textcoords="offset points", fontsize=8, ha="right")
    axes.plot(PUBLISHED_CYCLES, PUBLISHED_GATES, "k*", markersize=10, label="The published chip, in other cells")
    edges = (1e4, 3e7)
    for product in (30, 100, 300, 1000):
        gates = [product * AREA_TIME_UNIT / cycles for cycles in edges]
        label = "kgates × Mcycles = 30, 100, 300, 1,000" if product == 30 else None
        axes.plot(edges, gates, "--", color="grey", linewidth=0.7, label=label)
    axes.set(xscale="log", yscale="log", xlim=edges, ylim=(5e4, 1e7))
    axes.set(xlabel="cycles", ylabel="gates, without SRAM")
    axes.set_title("One BLS12-381 pairing. In brackets, the cells on the longest path")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="upper right", framealpha=1)
    with rc_context({"svg.hashsalt": "pairc"}):
        figure.savefig(PLOT, metadata={"Date": None})


def main() -> None:
    cores = {shape: microcoded(*shape) for shape in SHAPES}
    rewrite(FIGURES, "area", sweep_table(cores))
    pipelined = measure(pairc.compile("pairing", machine=PIPELINED))
    rewrite(FIGURES, "pipelined area", parts_table(pipelined))
    plot(cores, pipelined)
    default = cores[SHAPES[0]]
    figures = {"cycles": default.cycles, "area_time": default.area_time} | vars(default.area)
    if missed := [name for name, bound in BOUNDS.items() if figures[name] > bound]:
        sys.exit(f"the default core is over its bound in {', '.join(missed)}")


if __name__ == "__main__":
    main()
