"""A design on an FPGA: Yosys maps it, and for a Lattice ECP5 nextpnr places and routes it."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from .design import Design
from .spacing import spaced
from .tools import ECPPACK, LOG, NEXTPNR_ECP5, YOSYS, yosys

# The clock that nextpnr aims for.
AIM_MEGAHERTZ = 25
SLOWEST_GRADE = 6
# The LUTs that each of Xilinx's primitives takes, where a LUT has four inputs (UG070) and where it has six (UG474).
LUT4_PRIMITIVES = {
    **dict.fromkeys(("INV", "LUT1", "LUT2", "LUT3", "LUT4", "SRL16E", "SRLC16E", "RAM16X1S"), 1),
    **dict.fromkeys(("RAM16X1D", "RAM32X1S"), 2),
    "RAM64X1S": 4,
}
LUT6_PRIMITIVES = {
    **dict.fromkeys(("INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "SRL16E", "SRLC32E", "RAM64X1S"), 1),
    **dict.fromkeys(("RAM64X1D", "RAM128X1S"), 2),
    **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
}
# In blocks of 18 kilobits (UG070, UG473).
XILINX_BLOCK_RAMS = {"RAMB16": 1, "RAMB18E1": 1, "RAMB36E1": 2}
# By Yosys's name. The published scheduled machines were built on the two Virtexes.
XILINX_FAMILIES = {
    "xc4v": ("Virtex-4", LUT4_PRIMITIVES),
    "xc6v": ("Virtex-6", LUT6_PRIMITIVES),
    "xc7": ("7 series", LUT6_PRIMITIVES),
}


@dataclass(frozen=True)
class Fit:
    """`block_rams` counts those of 18 kilobits. Only a routed design has `megahertz`."""

    device: str
    luts: int
    flip_flops: int
    dsps: int
    block_rams: int
    megahertz: float | None
    fpga_tools: str


def fit_ecp5(design: Design) -> Fit:
    """On the largest part in its fastest grade, with its pins wherever nextpnr puts them."""
    return _routed(design, 85, 8, {}, "")[0]


def ecp5_bitstream(design: Design, size: int, pins: str, files: Mapping[str, str]) -> tuple[Fit, bytes]:
    """`size` is the part's thousands of LUTs, and `pins` the text of an LPF file. The Verilog may read `files`."""
    fit, configuration = _routed(design, size, SLOWEST_GRADE, files, pins)
    inputs = {"configuration.txt": configuration}
    (bitstream,) = ECPPACK.run(["--compress", "configuration.txt", "design.bit"], inputs, ["design.bit"])
    return fit, bitstream


def fit_xilinx(family: str, design: Design) -> Fit:
    """As Yosys maps it. Nothing places it."""
    title, primitives = XILINX_FAMILIES[family]
    commands = [f"synth_xilinx -family {family} -flatten -noiopad -top {design.top}", "tee -o cells.json stat -json"]
    cells = Counter(json.loads(_mapped(design, {}, commands, "cells.json"))["design"]["num_cells_by_type"])
    return Fit(
        device=f"Xilinx {title}, not placed",
        luts=sum(cells[name] * luts for name, luts in primitives.items()),
        flip_flops=sum(count for name, count in cells.items() if name.startswith("FD")),
        dsps=cells["DSP48"] + cells["DSP48E1"],
        block_rams=sum(cells[name] * blocks for name, blocks in XILINX_BLOCK_RAMS.items()),
        megahertz=None,
        fpga_tools=YOSYS.version(),
    )


FAMILIES: dict[str, Callable[[Design], Fit]] = {
    "ecp5": fit_ecp5,
    **{family: partial(fit_xilinx, family) for family in XILINX_FAMILIES},
}


def _mapped(design: Design, files: Mapping[str, str], commands: list[str], output: str) -> bytes:
    script = [
        "read_verilog design.v",
        f"hierarchy -check -top {design.top}",
        f"delete -output {design.top}/o:{design.unconnected}",
        *commands,
    ]
    inputs = {name: text.encode() for name, text in {"design.v": design.verilog, **files}.items()}
    return yosys(script, inputs, [output])[0]


def _routed(design: Design, size: int, grade: int, files: Mapping[str, str], pins: str) -> tuple[Fit, bytes]:
    tools = f"{YOSYS.version()}, {NEXTPNR_ECP5.version()}"
    # The stage `check` would give every cell a readable name, which is slow.
    synthesis = f"synth_ecp5 -nowidelut -top {design.top} -run :check"
    commands = [synthesis, "blackbox =A:whitebox", "write_json netlist.json"]
    netlist, idle_luts = spaced(_mapped(design, files, commands, "netlist.json"), design.top, size)
    inputs = {"netlist.json": netlist, "pins.lpf": pins.encode()}
    arguments = [f"--{size}k", "--package", "CABGA381", "--speed", str(grade), "--json", "netlist.json", "--seed", "1"]
    arguments += ["--freq", str(AIM_MEGAHERTZ), "--timing-allow-fail", "--lpf", "pins.lpf"]
    # With buses of hundreds of bits, the default router makes hardly any headway.
    arguments += ["--router", "router2"]
    if not pins:
        arguments.append("--lpf-allow-unconstrained")
    arguments += ["--report", "report.json", "--textcfg", "configuration.txt", "--log", LOG]
    text, configuration = NEXTPNR_ECP5.run(arguments, inputs, ["report.json", "configuration.txt"])
    report = json.loads(text)
    used = {name: entry["used"] for name, entry in report["utilization"].items()}
    slowest = min((clock["achieved"] for clock in report["fmax"].values()), default=None)
    fit = Fit(
        device=f"LFE5U-{size}F, speed grade {grade}",
        luts=used["TRELLIS_COMB"] - idle_luts,
        flip_flops=used["TRELLIS_FF"],
        dsps=used["MULT18X18D"],
        block_rams=used["DP16KD"],
        megahertz=slowest and round(slowest, 2),
        fpga_tools=tools,
    )
    return fit, configuration
