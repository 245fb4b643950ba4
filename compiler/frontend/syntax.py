"""The syntax tree. Types are expressions too, since they are values at compile time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from pairc.isa import Location


@dataclass(eq=False)
class Node:
    location: Location

    def walk(self) -> Iterator[Node]:
        pending: list[object] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, Node):
                yield item
                pending.extend(vars(item).values())
            elif isinstance(item, tuple):
                pending.extend(item)

    @cached_property
    def names_used(self) -> frozenset[str]:
        return frozenset(node.name for node in self.walk() if isinstance(node, Name))


@dataclass(eq=False)
class Name(Node):
    name: str


@dataclass(eq=False)
class Literal(Node):
    value: int | bool


@dataclass(eq=False)
class Call(Node):
    """A call by name. An operator is one too, named by its sign; an intrinsic's name starts with `@`.

    `labels` are the arguments of a `print` as they were written. `qualifier` is what stands before a dot: the name of a
    file, or a stream that is pushed to. `message` is the text that ends the arguments of an `assert`.
    """

    name: str
    arguments: tuple[Node, ...]
    labels: tuple[str, ...] = ()
    qualifier: Node | None = None
    message: str | None = None


@dataclass(eq=False)
class Requirement(Node):
    condition: Node
    message: str


@dataclass(eq=False)
class Apply(Node):
    """A call of anything but a name: a type that is constructed."""

    target: Node
    arguments: tuple[Node, ...]


@dataclass(eq=False)
class Member(Node):
    target: Node
    name: str


@dataclass(eq=False)
class Index(Node):
    target: Node
    index: Node


@dataclass(eq=False)
class Tuple(Node):
    items: tuple[Node, ...]


@dataclass(eq=False)
class Array(Node):
    items: tuple[Node, ...]


@dataclass(eq=False)
class Repeat(Node):
    item: Node
    count: Node


@dataclass(eq=False)
class Instance(Node):
    record: Node
    arguments: tuple[Node, ...]


@dataclass(eq=False)
class StreamOf(Node):
    element: Node


@dataclass(eq=False)
class TypeOf(Node):
    pattern: Node


@dataclass(eq=False)
class Range(Node):
    start: Node
    stop: Node
    reverse: bool


Statements = tuple[Node, ...]


@dataclass(eq=False)
class Let(Node):
    pattern: Node
    type: Node | None
    value: Node | None
    mutable: bool


@dataclass(eq=False)
class Assignment(Node):
    target: Node
    value: Node


@dataclass(eq=False)
class If(Node):
    condition: Node
    then: Statements
    otherwise: Statements


@dataclass(eq=False)
class For(Node):
    patterns: tuple[Node, ...]
    iterables: tuple[Node, ...]
    body: Statements
    unroll: bool
    rolled: bool


@dataclass(eq=False)
class Return(Node):
    value: Node


@dataclass(eq=False)
class Parameter(Node):
    name: str
    type: Node
    qualifier: str | None
    untrusted: bool = False


Attributes = Mapping[str, str | None]


@dataclass(eq=False)
class Use(Node):
    """`use private …` also brings the names that the files keep to themselves."""

    path: tuple[str, ...]
    private: bool


@dataclass(eq=False)
class Export(Node):
    names: tuple[Name, ...]


@dataclass(eq=False)
class Declaration(Node):
    name: str


@dataclass(eq=False)
class Constant(Declaration):
    type: Node | None
    value: Node


@dataclass(eq=False)
class Field(Declaration):
    kind: str
    arguments: tuple[Node, ...]


@dataclass(eq=False)
class Alias(Declaration):
    type: Node
    generics: tuple[str, ...] = ()


@dataclass(eq=False)
class Record(Declaration):
    attributes: Attributes
    generics: tuple[str, ...]
    fields: tuple[Parameter, ...]


@dataclass(eq=False)
class Overload(Declaration):
    """What is picked by the types of its arguments."""

    generics: tuple[str, ...]
    parameters: tuple[Parameter, ...]


@dataclass(eq=False)
class Alternative(Node):
    """Another body. With `known`, it is for when that parameter is, and has a variant for each of `choices`."""

    name: str
    condition: Node | None
    body: Statements
    known: str | None = None
    variable: str | None = None
    choices: Node | None = None


@dataclass(eq=False)
class Function(Overload):
    """`const T.name` is one too: it is named `.name`, and takes the type. `condition` follows its `where`."""

    attributes: Attributes
    result: Node | None
    body: Statements
    alternatives: tuple[Alternative, ...] = ()
    condition: Node | None = None


@dataclass(eq=False)
class Condition(Node):
    """What must be true at compile time for a rewrite to apply. `text` is the test as it was written."""

    test: Node
    text: str


@dataclass(eq=False)
class Rewrite(Overload):
    """Named after the call at the root of its pattern."""

    attributes: Attributes
    pattern: Call
    replacement: Node
    condition: Condition | None = None


@dataclass(eq=False)
class Program(Declaration):
    attributes: Attributes
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    body: Statements

    @property
    def has_streams(self) -> bool:
        return contains((*self.inputs, *self.outputs), StreamOf)


@dataclass(eq=False)
class Test(Node):
    """Its name is any text, and declares nothing."""

    name: str
    parameters: tuple[Parameter, ...]
    body: Statements

    def as_program(self) -> Program:
        return Program(self.location, "test", {}, self.parameters, (), self.body)

    @property
    def assertions(self) -> list[Location]:
        return assertions(self)


@dataclass(eq=False)
class Microcode(Node):
    """The routines of a ROM, each a call whose arguments are types."""

    routines: tuple[Call, ...]


def dotted(node: Node) -> tuple[str, ...]:
    """The names of `a.b.c`, or none if the node is anything else."""
    names: list[str] = []
    while isinstance(node, Member):
        names.insert(0, node.name)
        node = node.target
    return (node.name, *names) if isinstance(node, Name) else ()


def assertions(root: Node) -> list[Location]:
    return [node.location for node in root.walk() if isinstance(node, Call) and node.name == "assert"]


def contains(statements: Statements, kind: type[Node]) -> bool:
    return any(isinstance(node, kind) for statement in statements for node in statement.walk())
