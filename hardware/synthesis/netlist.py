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

    def bits(self, direction: str) -> list[Bit]:
        return [bit for port in self.ports.values() if port.direction == direction for bit in port.bits]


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
        raise _loop(instance or top) from None
    depths: dict[Net, int] = {}
    for net in order:
        depths[net] = max((depths[each] + gates for each, gates in graph.sources.get(net, {}).items()), default=0)
    blocks: list[str] = []
    end = max(order, key=depths.__getitem__, default=None)
    while end in graph.sources:
        source, gates = max(graph.sources[end].items(), key=lambda edge: depths[edge[0]] + edge[1])
        block = end[0] or top
        if gates and block not in blocks[:1]:
            blocks.insert(0, block)
        end = source
    return LongestPath(max(depths.values(), default=0), tuple(blocks))


def _loop(instance: str) -> PaircError:
    return PaircError(f"the design has a combinational loop, through `{instance}`")


class _Graph:
    """`sources` has the nets on which each depends within a cycle, with the most gates between them."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._modules = modules
        self._spans: dict[str, dict[Bit, dict[Bit, int]]] = {}
        self.sources: dict[Net, dict[Net, int]] = {}

    def add(self, path: str, module: Module, clocks: set[Bit]) -> None:
        for name, cell in module.cells.items():
            if cell.type in self._modules:
                self._add_instance(path, child_path(path, name), cell, clocks)
            elif (inputs := cell.bits("input")) and clocks.isdisjoint(inputs):
                for bit in cell.bits("output"):
                    self.sources[path, bit] = {(path, each): 1 for each in inputs}

    def _add_instance(self, parent: str, path: str, cell: Cell, clocks: set[Bit]) -> None:
        module, inner_clocks = self._modules[cell.type], set[Bit]()
        for pin, bits in cell.connections.items():
            port = module.ports[pin]
            for outer, inner in zip(bits, port.bits, strict=False):
                if port.direction == "output":
                    self.sources[parent, outer] = {(path, inner): 0}
                elif outer in clocks:
                    inner_clocks.add(inner)
                else:
                    self.sources[path, inner] = {(parent, outer): 0}
        if inner_clocks or not self._is_dense(module):
            self.add(path, module, inner_clocks)
            return
        if cell.type not in self._spans:
            try:
                self._spans[cell.type] = _spans(module)
            except CycleError:
                raise _loop(path) from None
        for output, spans in self._spans[cell.type].items():
            self.sources[path, output] = {(path, each): gates for each, gates in spans.items()}

    def _is_dense(self, module: Module) -> bool:
        """Whether it is only gates, and more of them than pairs of an input and an output, as in a multiplier."""
        pairs = len(module.bits("input")) * len(module.bits("output"))
        return pairs < len(module.cells) and not any(cell.type in self._modules for cell in module.cells.values())


def _spans(module: Module) -> dict[Bit, dict[Bit, int]]:
    """For each output that a gate drives, the most gates from each input that it depends on."""
    sources = {bit: cell.bits("input") for cell in module.cells.values() for bit in cell.bits("output")}
    spans: dict[Bit, dict[Bit, int]] = {}
    for bit in TopologicalSorter(sources).static_order():
        spans[bit] = {} if bit in sources else {bit: 0}
        for source in sources.get(bit, ()):
            for origin, gates in spans[source].items():
                if gates >= spans[bit].get(origin, 0):
                    spans[bit][origin] = gates + 1
    return {bit: spans[bit] for bit in module.bits("output") if bit in sources and spans[bit]}
