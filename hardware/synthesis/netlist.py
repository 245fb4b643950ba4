"""Modules as Yosys writes them in JSON, and the longest path through a hierarchy of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct

from pairc.isa import PaircError

# A net's number within its module, or a constant such as "0".
Bit = int | str
# The same within an instance, which is named by its path.
Net = tuple[str, Bit]


class Port(Struct):
    direction: str
    bits: list[Bit]


class Cell(Struct):
    type: str
    connections: dict[str, list[Bit]]
    port_directions: dict[str, str] = {}
    parameters: dict[str, str] = {}

    def bits(self, direction: str) -> list[Bit]:
        pins = [pin for pin, each in self.port_directions.items() if each == direction]
        return [bit for pin in pins for bit in self.connections[pin]]


class Array(Struct):
    width: int
    size: int


class Module(Struct):
    ports: dict[str, Port]
    cells: dict[str, Cell] = {}
    memories: dict[str, Array] = {}


class Netlist(Struct):
    modules: dict[str, Module]


@dataclass(frozen=True)
class LongestPath:
    """The gates between one flip-flop, SRAM or pin and the next, and the blocks that they are in, in order."""

    cells: int
    blocks: tuple[str, ...]


def child_path(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


def longest_path(modules: Mapping[str, Module], top: str) -> LongestPath:
    """A cell that is none of `modules` is a gate, unless the clock reaches it."""
    graph = _Graph(modules)
    clock = modules[top].ports.get("clk")
    graph.add("", modules[top], set(clock.bits if clock else ()))
    try:
        order = list(TopologicalSorter(graph.sources).static_order())
    except CycleError as error:
        instance, _ = error.args[1][0]
        raise PaircError(f"the design has a combinational loop, through `{instance or top}`") from None
    depths: dict[Net, int] = {}
    for net in order:
        depths[net] = max((depths[each] for each in graph.sources.get(net, ())), default=0) + (net in graph.gates)
    blocks: list[str] = []
    candidates = order
    while candidates:
        net = max(candidates, key=depths.__getitem__)
        block = net[0] or top
        if net in graph.gates and block not in blocks[:1]:
            blocks.insert(0, block)
        candidates = graph.sources.get(net, [])
    return LongestPath(max(depths.values(), default=0), tuple(blocks))


class _Graph:
    """`sources` has the nets on which each depends within a cycle. `gates` are the nets that a gate drives."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._modules = modules
        self.sources: dict[Net, list[Net]] = {}
        self.gates: set[Net] = set()

    def add(self, path: str, module: Module, clocks: set[Bit]) -> None:
        for name, cell in module.cells.items():
            if cell.type in self._modules:
                self._add_instance(path, child_path(path, name), cell, clocks)
            elif clocks.isdisjoint(inputs := cell.bits("input")):
                for bit in cell.bits("output"):
                    self.sources[path, bit] = [(path, each) for each in inputs]
                    self.gates.add((path, bit))

    def _add_instance(self, parent: str, path: str, cell: Cell, clocks: set[Bit]) -> None:
        module, inner_clocks = self._modules[cell.type], set[Bit]()
        for pin, bits in cell.connections.items():
            port = module.ports[pin]
            for outer, inner in zip(bits, port.bits, strict=False):
                if port.direction == "output":
                    self.sources[parent, outer] = [(path, inner)]
                elif outer in clocks:
                    inner_clocks.add(inner)
                else:
                    self.sources[path, inner] = [(parent, outer)]
        self.add(path, module, inner_clocks)
