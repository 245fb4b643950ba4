"""What the name or the operator at a place stands for."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..frontend import syntax
from .observer import Fact
from .scopes import locals_at
from .sources import Source
from .symbols import BUILT_IN, PUSH, Symbol, declaration_symbol, file_symbol, parameter_symbol

_NAMED = (syntax.Name, syntax.Member, syntax.Call, syntax.Parameter, syntax.Declaration)


@dataclass(frozen=True)
class Meaning:
    """There are several `symbols` where an overload is not settled, and several `types` in generic code."""

    spelling: str
    column: int
    symbols: list[Symbol]
    types: list[str]


def meaning_at(source: Source, line: int, column: int, facts: Mapping[tuple[int, int], Fact]) -> Meaning | None:
    """The place may also be just after a word."""
    candidates = []
    for node, declaration in source.nodes_on(line):
        spelling, start = _spelling(node), node.location.column
        is_written = spelling and source.main.lines[line - 1].startswith(spelling, start - 1)
        if is_written and start <= column <= start + len(spelling):
            candidates.append((spelling, node, declaration))
    if not candidates:
        return None
    spelling, node, declaration = max(candidates, key=lambda each: (each[0].isidentifier(), each[1].location.column))
    fact = facts.get((line, node.location.column), Fact())
    symbols = _observed(source, fact) or _by_name(source, node, declaration)
    types = fact.types
    if symbols and symbols[0].kind == "variable" and (binding := symbols[0].location):
        types = types or facts.get((binding.line, binding.column), Fact()).types
    return Meaning(spelling, node.location.column, symbols, types) if symbols or types else None


def _spelling(node: syntax.Node) -> str:
    if isinstance(node, syntax.Use):
        return ".".join(node.path)
    if not isinstance(node, _NAMED) or isinstance(node, syntax.Rewrite):
        return ""
    return node.name.removeprefix(".") if isinstance(node, syntax.Function) else node.name


def _observed(source: Source, fact: Fact) -> list[Symbol]:
    symbols = []
    for node in map(source.declared_at, fact.declarations):
        if isinstance(node, syntax.Parameter):
            symbols.append(parameter_symbol(node, source.modules.of(node), "field"))
        elif node:
            symbols.append(declaration_symbol(node, source.modules.of(node)))
    return symbols


def _by_name(source: Source, node: syntax.Node, declaration: syntax.Node) -> list[Symbol]:
    main = source.main
    match node:
        case syntax.Use():
            used = source.modules.uses.get(node)
            return [file_symbol(".".join(node.path), used)] if used else []
        case syntax.Declaration():
            return [declaration_symbol(node, main)]
        case syntax.Parameter():
            return [parameter_symbol(node, main, "field" if isinstance(declaration, syntax.Record) else "variable")]
    assert isinstance(node, syntax.Name | syntax.Member | syntax.Call)
    if not node.name.removeprefix(".").isidentifier():
        return []
    qualifier = node.target if isinstance(node, syntax.Member) else getattr(node, "qualifier", None)
    scope, name = source.named_file(qualifier), node.name
    if qualifier and not scope:
        if isinstance(node, syntax.Call) and name == PUSH.name:
            return [PUSH]
        name = f".{name}"
    local = locals_at(node, declaration, main).get(name) if not qualifier else None
    declared = [each for each in source.in_sight(scope) if each.name == name]
    if isinstance(declaration, syntax.Export):
        declared = [each for each in declared if source.modules.of(each) is main]
    functions = [each for each in declared if isinstance(each, syntax.Function)]
    others = [each for each in declared if not isinstance(each, syntax.Function)][:1]
    # A variable hides no function from a call.
    if local and not (isinstance(node, syntax.Call) and local.kind == "variable" and functions):
        return [local]
    chosen = others or functions
    if chosen:
        return [declaration_symbol(each, source.modules.of(each)) for each in chosen]
    if file := source.named_file(node):
        return [file_symbol(".".join(syntax.dotted(node)), file)]
    return [symbol for symbol in BUILT_IN if symbol.name == name]
