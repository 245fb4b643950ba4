"""The parts of an assembly file as they are gathered: programs with their ports and data, and the microcode."""

from dataclasses import dataclass, field
from typing import Any

from pairc.isa import AnyMachine, Machine, Operand, Port, Routine, Signature, Table, port_fault, table_fault

from .expressions import Evaluator, Value, bind, describe, items, unkeyed
from .module import Item, UnlinkedProgram
from .syntax import Argument, LineError, Name, Node

PORT_FLAGS = ("secret", "random", "stream", "untrusted", "verdict")
MAX_COUNT = 1 << 24


@dataclass(frozen=True, eq=False)
class Definition:
    """`kind` is what a message calls it, and `words` how many places it has from `value` on."""

    kind: str
    name: Name
    value: Value
    words: int = 1


@dataclass(eq=False)
class Section:
    """An input and an output may share a name. Then it has both `definitions`, and `symbols` has the first."""

    name: str
    machine: AnyMachine
    symbols: dict[str, Value] = field(default_factory=dict)
    definitions: dict[str, list[Definition]] = field(default_factory=dict)
    overlays: list[list[Item]] = field(default_factory=lambda: [[]])

    def define(self, kind: str, name: Name | None, value: Value, words: int) -> None:
        if name is None:
            return
        earlier = self.definitions.setdefault(name.text, [])
        if any({kind, other.kind} != {"input", "output"} for other in earlier):
            raise LineError(f"`{name.text}` is defined twice", name.column)
        earlier.append(Definition(kind, name, value, words))
        self.symbols.setdefault(name.text, value)


@dataclass
class _OpenTable:
    index: int | None
    entries: list[tuple[int, ...]] = field(default_factory=list)


@dataclass(eq=False)
class ProgramSection(Section):
    """Whatever names no place in M2 goes above all that came before it."""

    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    data: dict[int, int] = field(default_factory=dict)
    tables: list[_OpenTable] = field(default_factory=list)
    top: int = 0

    def unit(self) -> UnlinkedProgram:
        signature = Signature(tuple(self.inputs), tuple(self.outputs))
        tables = tuple(Table(tuple(each.entries), each.index) for each in self.tables)
        return UnlinkedProgram(self.name, signature, self.overlays, self.data, tables)

    def add_port(self, ports: list[Port], arguments: tuple[Argument, ...], scope: Evaluator) -> None:
        if not arguments or not (name := arguments[0].key):
            raise LineError("expected a name and a type", hint="write `.input a: Fp`")
        if ports is self.inputs and self.tables:
            raise LineError("the inputs come before the tables, which are numbered on from them", name.column)
        flags = set()
        for node in (each.value for each in arguments[1:] if not each.key):
            if scope.text(node) not in PORT_FLAGS:
                raise LineError(f"there is no flag `{scope.text(node)}`", node.column, f"try {', '.join(PORT_FLAGS)}")
            flags.add(scope.text(node))
        streamed = "stream" in flags
        given = bind((each for each in arguments[1:] if each.key), [], 0, ["length" if streamed else "at", "shares"])
        port = Port(
            name.text,
            scope.type(arguments[0].value),
            address=None if streamed else self._address(given.get("at"), scope),
            length=scope.number(given["length"], 0, MAX_COUNT) if "length" in given else None,
            secret="secret" in flags,
            random="random" in flags,
            shares=scope.number(given["shares"], 1, 8) if "shares" in given else 1,
            untrusted="untrusted" in flags,
            verdict="verdict" in flags,
        )
        value = len(ports) if port.address is None else Operand(self.machine.data, port.address)
        self.define("input" if ports is self.inputs else "output", name, value, port.words)
        if port.address is not None:
            self._occupy(port.address, port.words)
        if fault := port_fault(port, self.machine):
            raise LineError(fault, name.column)
        ports.append(port)

    def add_data(self, arguments: tuple[Argument, ...], scope: Evaluator) -> None:
        name, nodes, address = self._placed(arguments, scope)
        self._occupy(address, len(nodes))
        for place, node in enumerate(nodes, address):
            if place in self.data:
                raise LineError(f"{self.machine.data}[{place}] already holds data", node.column)
            self.data[place] = scope.word(node)
        self.define("data", name, Operand(self.machine.data, address), len(nodes))

    def open_table(self, arguments: tuple[Argument, ...], scope: Evaluator) -> None:
        is_named = bool(arguments) and not arguments[0].key
        given = bind(arguments, ["name"] * is_named, 0, ["index"])
        name = given.get("name")
        if name is not None and not isinstance(name, Name):
            raise LineError("expected the table's name", name.column, "write `.table squares, index = m2[0]`")
        index = self._address(given["index"], scope) if "index" in given else None
        if index is not None:
            self._occupy(index, 1)
        self.define("table", name, len(self.inputs) + len(self.tables), 1)
        self.tables.append(_OpenTable(index))

    def add_entry(self, arguments: tuple[Argument, ...], scope: Evaluator) -> None:
        if not self.tables:
            raise LineError("this belongs to a table", hint="write `.table NAME` above it")
        table, entry = self.tables[-1], tuple(map(scope.word, unkeyed(arguments)))
        # The first entry stands for all that have been checked.
        if fault := table_fault(Table((*table.entries[:1], entry), table.index), self.machine):
            raise LineError(fault)
        table.entries.append(entry)

    def reserve(self, arguments: tuple[Argument, ...], scope: Evaluator) -> None:
        name, nodes, address = self._placed(arguments, scope)
        if not name or len(nodes) != 1:
            raise LineError("expected a name and a number of words", hint="write `.reserve table: 16`")
        words = scope.number(nodes[0], 0, MAX_COUNT)
        self._occupy(address, words)
        self.define("reserved space", name, Operand(self.machine.data, address), words)

    def _placed(self, arguments: tuple[Argument, ...], scope: Evaluator) -> tuple[Name | None, list[Node], int]:
        at = None
        if len(arguments) > 1 and arguments[-1].key and arguments[-1].key.text == "at":
            arguments, at = arguments[:-1], arguments[-1].value
        return *_named_values(arguments), self._address(at, scope)

    def _address(self, node: Node | None, scope: Evaluator) -> int:
        if node is None:
            return self.top
        place = scope.value(node)
        if not isinstance(place, Operand) or place.space != self.machine.data or place.offset < 0:
            raise LineError(f"expected a place such as {self.machine.data}[0], not {describe(place)}", node.column)
        return place.offset

    def _occupy(self, address: int, words: int) -> None:
        size = self.machine.sizes[self.machine.data]
        if address + words > size:
            raise LineError(
                f"{self.machine.data_name} holds {size} words, and this needs {address + words - size} more"
            )
        self.top = max(self.top, address + words)


@dataclass(eq=False)
class MicrocodeSection(Section):
    machine: Machine
    constants: list[int] = field(default_factory=list)

    def add_constants(self, arguments: tuple[Argument, ...], scope: Evaluator) -> None:
        name, nodes = _named_values(arguments)
        room = self.machine.memories.constants
        if len(self.constants) + len(nodes) > room:
            raise LineError(
                f"the ROM holds {room} constants, and this needs {len(self.constants) + len(nodes) - room} more"
            )
        self.define("ROM's constant", name, Operand("c", len(self.constants)), len(nodes))
        self.constants += map(scope.word, nodes)

    def routine(self, arguments: tuple[Argument, ...], scope: Evaluator, labels: dict[str, int]) -> Routine:
        """A manifest entry. Its `entry` is the label of its own name, unless it gives another, or an address."""
        options = ["entry", "width", "modulus", "d", "x", "y", "clobbers", "may_alias", "fingerprint"]
        given = bind(arguments, ["name"], 0, options)

        def number(key: str, lowest: int, highest: int) -> Any:
            return scope.number(given[key], lowest, highest) if key in given else lowest

        entry = given.get("entry", given["name"])
        if isinstance(entry, Name) and scope.text(entry) not in labels:
            raise LineError(f"there is no label `{scope.text(entry)}` in the ROM", entry.column)
        aliases: list[Any] = [scope.text(node) for node in items(given.get("may_alias"))]
        if set(aliases) - {"x", "y"}:
            raise LineError("a result may alias only x and y", given["may_alias"].column)
        return Routine(
            scope.text(given["name"]),
            labels[scope.text(entry)] if isinstance(entry, Name) else number("entry", 0, MAX_COUNT),
            number("width", 1, 2),
            number("modulus", 0, len(self.machine.moduli) - 1),
            d=number("d", 0, MAX_COUNT),
            x=number("x", 0, MAX_COUNT),
            y=number("y", 0, MAX_COUNT),
            clobbers=tuple(scope.number(node, 0, MAX_COUNT) for node in items(given.get("clobbers"))),
            may_alias=tuple(aliases),
            fingerprint=scope.text(given["fingerprint"]) if "fingerprint" in given else "",
        )


def _named_values(arguments: tuple[Argument, ...]) -> tuple[Name | None, list[Node]]:
    """`name = a, b, c`, in which the name may be left out."""
    if not arguments:
        raise LineError("expected at least one value")
    return arguments[0].key, [arguments[0].value, *unkeyed(arguments[1:])]
