"""The variables, parameters and generics that are in scope at a place."""

import re
from collections.abc import Iterator

from pairc.isa import Location

from ..frontend import Module, syntax
from .symbols import Symbol, in_file, parameter_symbol


def locals_at(node: syntax.Node, declaration: syntax.Node, module: Module) -> dict[str, Symbol]:
    """A name in a pattern is in scope at itself."""
    return {symbol.name: symbol for symbol in _in_declaration(node, declaration, module)}


def _in_declaration(node: syntax.Node, declaration: syntax.Node, module: Module) -> Iterator[Symbol]:
    for name in getattr(declaration, "generics", ()):
        yield Symbol(name, "type", name, location=_first_mention(name, declaration, module))
    parameters: tuple[syntax.Parameter, ...] = ()
    if isinstance(declaration, syntax.Program):
        parameters = declaration.inputs + declaration.outputs
    elif isinstance(declaration, syntax.Function) and declaration.name.startswith("."):
        yield Symbol("Self", "type", "Self", "The type that has this constant.")
    elif isinstance(declaration, syntax.Overload | syntax.Test):
        parameters = declaration.parameters
    for parameter in parameters:
        yield parameter_symbol(parameter, module)
    for alternative in declaration.alternatives if isinstance(declaration, syntax.Function) else ():
        if node in alternative.walk():
            if name := alternative.variable:
                yield Symbol(name, "variable", name, location=_first_mention(name, alternative, module))
            yield from _in_statements(node, alternative.body, module)
            return
    if isinstance(declaration, syntax.Function | syntax.Program | syntax.Test) and _holds(declaration.body, node):
        yield from _in_statements(node, declaration.body, module)


def _in_statements(node: syntax.Node, statements: syntax.Statements, module: Module) -> Iterator[Symbol]:
    for statement in statements:
        is_reached = node in statement.walk()
        match statement:
            case syntax.Let() if not is_reached or node in statement.pattern.walk():
                yield from _bound(statement.pattern, "var " if statement.mutable else "let ", module)
            case syntax.For() if is_reached and not _holds(statement.iterables, node):
                for pattern in statement.patterns:
                    yield from _bound(pattern, "", module)
                if _holds(statement.body, node):
                    yield from _in_statements(node, statement.body, module)
            case syntax.If() if is_reached:
                for block in (statement.then, statement.otherwise):
                    if _holds(block, node):
                        yield from _in_statements(node, block, module)
        if is_reached:
            return


def _holds(nodes: tuple[syntax.Node, ...], node: syntax.Node) -> bool:
    return any(node in each.walk() for each in nodes)


def _bound(pattern: syntax.Node, keyword: str, module: Module) -> Iterator[Symbol]:
    for node in pattern.walk():
        if isinstance(node, syntax.Name):
            yield Symbol(node.name, "variable", keyword + node.name, location=in_file(module, node.location))


def _first_mention(name: str, owner: syntax.Node, module: Module) -> Location:
    """The syntax tree has no place for such a name, which follows a `<` or a comma in its owner's head."""
    line = owner.location.line
    mention = re.search(rf"[<,]\s*({name})\b", module.lines[line - 1])
    return Location(str(module.path), line, mention.start(1) + 1 if mention else 0)
