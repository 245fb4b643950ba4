"""Matches the pattern of a rewrite rule against the calls that a value came from.

A call in a pattern stands for the function that the rule's own file means by it, and matches no other of that name.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..ir.structure import Words
from . import syntax
from .context import Context
from .ledger import Derivation, Obstacle
from .modules import Module
from .names import named_file
from .overloads import Bindings, Match, match_parameters
from .types import Type, Typed

Resolver = Callable[[str, tuple[Type, ...], Module | None], Match | None]


class Solution(NamedTuple):
    """A pattern's variables, the results of the calls that it looked into, and what its constants must equal.

    With an `obstacle`, it matches only by looking where it may not.
    """

    variables: dict[str, Typed]
    absorbed: Words = ()
    constants: tuple[tuple[syntax.Node, Typed], ...] = ()
    obstacle: Obstacle | None = None

    def joined(self, other: "Solution") -> "Solution | None":
        """Both at once, if they agree on their variables."""
        if any(self.variables.get(name, value) != value for name, value in other.variables.items()):
            return None
        return Solution(
            self.variables | other.variables,
            self.absorbed + other.absorbed,
            self.constants + other.constants,
            self.obstacle or other.obstacle,
        )


class Matcher:
    def __init__(self, context: Context, resolve: Resolver) -> None:
        self._context = context
        self._resolve = resolve
        self._bindings: dict[tuple[syntax.Rewrite, tuple[Type, ...]], Bindings | None] = {}

    def generics(self, rule: syntax.Rewrite, variables: dict[str, Typed]) -> Bindings | None:
        """The values of a rule's generics, if its variables have the types that it declares."""
        given = tuple(variables[each.name].type for each in rule.parameters if each.name in variables)
        if (rule, given) not in self._bindings:
            patterns = [parameter.type for parameter in rule.parameters]
            found = match_parameters(self._context, rule, rule.generics, patterns, given)
            self._bindings[rule, given] = found[0] if found and not found[2] else None
        return self._bindings[rule, given]

    def means(self, pattern: syntax.Call, function: syntax.Function | None, arguments: tuple[Typed, ...]) -> bool:
        context = self._context
        with context.entering("rewrite", pattern):
            context.activation.lexical = True
            scope = named_file(context, pattern.qualifier) if pattern.qualifier else None
            match = self._resolve(pattern.name, tuple(argument.type for argument in arguments), scope)
        return function is (match.function if match else None)

    def solve(
        self, rule: syntax.Rewrite, patterns: tuple[syntax.Node, ...], values: tuple[Typed, ...]
    ) -> Iterator[Solution]:
        if len(patterns) != len(values):
            return
        if not patterns:
            yield Solution({})
            return
        for first in self.match(rule, patterns[0], values[0]):
            for rest in self.solve(rule, patterns[1:], values[1:]):
                if both := first.joined(rest):
                    yield both

    def match(self, rule: syntax.Rewrite, pattern: syntax.Node, value: Typed) -> Iterator[Solution]:
        if isinstance(pattern, syntax.Name) and any(pattern.name == parameter.name for parameter in rule.parameters):
            yield Solution({pattern.name: value})
        elif isinstance(pattern, syntax.Call):
            for derivation in self._context.body.ledger.derivations.get(value, ()):
                if derivation.function.name != pattern.name:
                    continue
                step = self._looking_into(value, derivation)
                if step and self.means(pattern, derivation.function, derivation.arguments):
                    for inner in self.solve(rule, pattern.arguments, derivation.arguments):
                        yield step.joined(inner) or inner
        elif value.is_constant:
            yield Solution({}, constants=((pattern, value),))

    def _looking_into(self, value: Typed, derivation: Derivation) -> Solution | None:
        """A call from outside this block would be repeated in each round of a loop, unless it cost nothing."""
        body = self._context.body
        if value.is_constant:
            return None
        if derivation.call:
            return Solution({}, derivation.call.results) if derivation.ops is body.ops else None
        return Solution({}) if any(derivation.ops is ops for ops in (body.ops, *body.enclosing)) else None


def is_staged(rule: syntax.Rewrite) -> bool:
    """Whether the rule waits until a whole expression is known. Any other is tried on each call as it is made."""
    return not rule.attributes.keys().isdisjoint(("abelian", "early", "late"))


def called_names(*patterns: syntax.Node) -> set[str]:
    return {node.name for pattern in patterns for node in pattern.walk() if isinstance(node, syntax.Call)}
