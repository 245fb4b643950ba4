"""A design in standard cells, mapped for area.

Each module is mapped alone. So the count of each block is exact, nothing is saved across a block's boundary, and a
change to one module leaves the others in the cache.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

import msgspec

from pairc.isa import Diagnostic, Location, PaircError

from .cells import Library
from .design import Design
from .netlist import LongestPath, Module, Netlist, child_path, longest_path
from .tools import YOSYS, ToolFailed, yosys

NAND = "module probe(input a, b, output y); assign y = ~(a & b); endmodule"
FLIP_FLOP = "module probe(input clk, d, output reg q); always @(posedge clk) q <= d; endmodule"
AREA = re.compile(rb"Chip area for (?:top )?module .*: ([\d.]+)")
PORT = re.compile(r"^\s*(?:input|output|inout)\b.*", re.MULTILINE)


@dataclass(frozen=True)
class Area:
    """Gates are in units of the area of a two-input NAND in `cells`. A block's are without those of blocks in it."""

    gates: int
    blocks: dict[str, int]
    memory_bits: int
    memories: dict[str, int]
    longest_path: LongestPath
    cells: str
    flip_flop_gates: float
    tools: str


def count_gates(design: Design, library: Library) -> Area:
    """No module that the design uses may need a parameter or a macro."""
    nand, flip_flop = unit_areas(library)
    hierarchy = _Hierarchy(design, library)
    blocks, memories = {}, {}
    for path, name in hierarchy.instances("", design.top):
        if name in hierarchy.memory_bits:
            memories[path] = hierarchy.memory_bits[name]
        elif gates := round(hierarchy.areas[name] / nand):
            blocks[path or name] = gates
    return Area(
        gates=sum(blocks.values()),
        blocks=blocks,
        memory_bits=sum(memories.values()),
        memories=memories,
        longest_path=longest_path(hierarchy.modules, design.top),
        cells=library.name,
        flip_flop_gates=round(flip_flop / nand, 2),
        tools=YOSYS.version(),
    )


def unit_areas(library: Library) -> tuple[float, float]:
    """Of a two-input NAND and of a flip-flop. This is also the quickest test of the library and of Yosys."""
    try:
        nand, flip_flop = (_mapped("probe", text, [], library)[1] for text in (NAND, FLIP_FLOP))
    except ToolFailed as error:
        message = f"Yosys cannot map a NAND and a flip-flop to these cells\n{error.log}".rstrip()
        raise PaircError(Diagnostic(message, Location(library.name))) from None
    if not (nand and flip_flop):
        raise PaircError(Diagnostic("a NAND or a flip-flop has no `area` in these cells", Location(library.name)))
    return nand, flip_flop


class _Hierarchy:
    """The modules that have been met so far: of logic, with their areas, or of memory."""

    def __init__(self, design: Design, library: Library) -> None:
        self._design, self._library, self._texts = design, library, design.modules()
        self.modules: dict[str, Module] = {}
        self.areas: dict[str, float] = {}
        self.memory_bits: dict[str, int] = {}
        if design.top not in self._texts:
            raise PaircError(f"the Verilog has no module `{design.top}`")

    def instances(self, path: str, name: str) -> Iterator[tuple[str, str]]:
        """The path and the module's name, of this instance and of all within it."""
        if fnmatchcase(name, self._design.srams):
            self.memory_bits[name] = _memory_bits(name, self._texts[name])
            yield path, name
            return
        if name not in self.modules:
            self._map(name)
        yield path, name
        for instance, cell in self.modules[name].cells.items():
            if cell.type.startswith("$"):
                raise PaircError(f"`{name}` needs a `{cell.type}`, and Yosys finds none in {self._library.name}")
            if cell.type not in self._texts:
                continue
            if cell.parameters:
                raise PaircError(f"`{name}` gives parameters to `{cell.type}`, but each module is mapped alone")
            yield from self.instances(child_path(path, instance), cell.type)

    def _map(self, name: str) -> None:
        text = self._texts[name]
        named = set(re.findall(r"\w+", text)) - {name}
        children = [_stub(child) for each, child in self._texts.items() if each in named]
        self.modules[name], self.areas[name] = _mapped(name, text, children, self._library)


def _stub(text: str) -> str:
    """A module with nothing but its ports."""
    header, _, body = text.partition(";")
    return "\n".join([f"{header};", *PORT.findall(body), "endmodule"])


def _mapped(name: str, text: str, children: list[str], library: Library) -> tuple[Module, float]:
    script = [
        "read_verilog -lib children.v",
        "read_verilog module.v",
        f"synth -top {name} -noabc",
        "dfflibmap -liberty cells.lib",
        # ABC's mapper for area. Its `dc2` would save one gate in a hundred, by making every adder ripple.
        "abc -liberty cells.lib -script +strash;dch;amap,-m",
        "opt_clean",
        "tee -o area.txt stat -liberty cells.lib",
        "read_liberty -lib -ignore_miss_func cells.lib",
        f"json -o netlist.json {name}",
    ]
    inputs = {"module.v": text.encode(), "children.v": "\n".join(children).encode(), "cells.lib": library.liberty}
    netlist, statistics = yosys(script, inputs, ["netlist.json", "area.txt"])
    area = AREA.search(statistics)
    return _module(netlist, name), float(area[1]) if area else 0.0


def _memory_bits(name: str, text: str) -> int:
    script = ["read_verilog -nomem2reg module.v", "proc", "write_json netlist.json"]
    (netlist,) = yosys(script, {"module.v": text.encode()}, ["netlist.json"])
    return sum(array.width * array.size for array in _module(netlist, name).memories.values())


def _module(netlist: bytes, name: str) -> Module:
    return msgspec.json.decode(netlist, type=Netlist).modules[name]
