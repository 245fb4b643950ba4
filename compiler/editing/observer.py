"""An elaborator that notes what each name of the edited file stands for."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from pairc.isa import AnyMachine, Location

from ..errors import CompileError
from ..frontend import Elaborator, Mode, Modules, Reported, syntax
from ..frontend.calls import DERIVED
from ..frontend.context import Body
from ..frontend.expressions import field_words
from ..frontend.modules import Access
from ..frontend.types import INT, Meta, Record, Stream, Type, Typed, type_value
from .symbols import PUSH, Symbol, declaration_symbol, parameter_symbol

MAX_TYPES = 6
# A longer Int is shown in hexadecimal.
MAX_DECIMAL_BITS = 32


@dataclass
class Fact:
    """What a name or an operator has stood for, in all instances of its function."""

    types: list[str] = field(default_factory=list)
    declarations: list[Location] = field(default_factory=list)


@dataclass
class Notes:
    """Elaboration ends with `Found` once it has the type of `wanted`."""

    facts: dict[tuple[int, int], Fact]
    wanted: syntax.Node | None = None
    types: dict[syntax.Node, Type] = field(default_factory=dict)
    # The one value that an Int has had so far; or None, if it has had others.
    numbers: dict[syntax.Node, int | None] = field(default_factory=dict)

    def fact(self, location: Location) -> Fact:
        return self.facts.setdefault((location.line, location.column), Fact())


class Found(Exception):
    def __init__(self, members: list[Symbol]) -> None:
        self.members = members


class Observer(Elaborator):
    def __init__(
        self, modules: Modules, machine: AnyMachine, errors: list[CompileError], mode: Mode, notes: Notes
    ) -> None:
        self._notes = notes
        self._file = modules.load_main().name
        super().__init__(modules, machine, {}, errors, mode)

    def check_declarations(self) -> None:
        super().check_declarations()
        for node in self._main.declarations:
            if isinstance(node, syntax.Constant):
                with suppress(CompileError, Reported), self.entering(node.name, node):
                    self.observe(node, self.lookup(node.name))

    def observe(self, node: syntax.Node, value: Typed) -> None:
        if node.location.file != self._file:
            return
        notes = self._notes
        if node is notes.wanted:
            notes.wanted = None
            raise Found(self._members(value.type))
        notes.types[node] = value.type
        if not isinstance(node, syntax.Name | syntax.Member | syntax.Call | syntax.Constant):
            return
        fact = notes.fact(node.location)
        text = self._described(node, value)
        if value.type == INT:
            fact.types[:] = [each for each in fact.types if not each.startswith("Int")]
        if text not in fact.types and len(fact.types) < MAX_TYPES:
            fact.types.append(text)
        if isinstance(node, syntax.Member) and isinstance(owner := notes.types.get(node.target), Record):
            for each in owner.declaration.fields:
                if each.name == node.name and each.location not in fact.declarations:
                    fact.declarations.append(each.location)

    def observe_callee(self, function: syntax.Function) -> None:
        """The compiler's own calls, such as that of `convert`, have the place of whatever led to them."""
        where = self.activation.location
        if where.file != self._file or not where.column:
            return
        spellings = [function.name.removeprefix("."), *(sign for sign in DERIVED if DERIVED[sign][0] == function.name)]
        if self.module.lines[where.line - 1].startswith(tuple(spellings), where.column - 1):
            declarations = self._notes.fact(where).declarations
            if function.location not in declarations:
                declarations.append(function.location)

    def _described(self, node: syntax.Node, value: Typed) -> str:
        """An Int has its value too, if that is always the same."""
        if value.type != INT:
            return str(value.type)
        number = value.words[0].constant
        if self._notes.numbers.setdefault(node, number) != number or number is None:
            self._notes.numbers[node] = None
            return "Int"
        return f"Int = {number:#x}" if number.bit_length() > MAX_DECIMAL_BITS else f"Int = {number}"

    def _members(self, type_: Type) -> list[Symbol]:
        if isinstance(type_, Stream):
            return [PUSH] if type_.is_output else []
        if isinstance(type_, Meta):
            return self._constants(type_.type)
        if not isinstance(type_, Record):
            return []
        symbols = []
        declared = {each.name: each for each in type_.declaration.fields}
        for name, field_type in type_.fields.items():
            with suppress(CompileError):
                # It refuses the coordinates of a projective point.
                field_words(self, type_, name)
                symbol = Symbol(name, "field")
                if name in declared:
                    symbol = parameter_symbol(declared[name], self.modules.of(declared[name]), "field")
                symbols.append(replace(symbol, signature=f"{name}: {field_type}"))
        return symbols

    def _constants(self, type_: Type) -> list[Symbol]:
        symbols = []
        for name in [each for each in self.modules.functions if each.startswith(".")]:
            with suppress(CompileError, Reported), self.emitting(Body(0)):
                function = self.exact_function(name, type_value(type_))
                if function and self._main.access(self.modules.of(function), name) is Access.OPEN:
                    symbols.append(declaration_symbol(function, self.modules.of(function)))
        return symbols
