"""Rewrite rules that the library declares, applied to each call as it is made."""

from collections.abc import Iterator
from typing import NamedTuple

from ..ir import Op
from . import syntax
from .context import Context
from .overloads import match_parameters
from .types import Typed


class Solution(NamedTuple):
    """The values of a pattern's variables, the calls that it looked into, and what its constants must equal."""

    variables: dict[str, Typed]
    calls: tuple[Op, ...] = ()
    constants: tuple[tuple[syntax.Node, Typed], ...] = ()


def inner_names(context: Context) -> set[str]:
    """The functions that patterns look into, whose calls are therefore worth remembering."""
    patterns = [rule.pattern for rules in context.modules.rewrites.values() for rule in rules]
    return {
        node.name for each in patterns for node in each.walk() if isinstance(node, syntax.Call) and node is not each
    }


def rewrite(context: Context, name: str, arguments: tuple[Typed, ...], pinned: bool) -> Typed | None:
    """What the first matching rule gives in place of a call.

    A rule that does the work of inner calls anew pays only if nothing else needs their results. That is not known yet,
    so the calls are listed as absorbed; if one outlives the body, the body is emitted again with this place vetoed.
    In a `pinned` program only those rules apply that cancel their pattern down to one of its variables.
    """
    for rule in context.modules.rewrites.get(name, ()):
        cancels = isinstance(rule.replacement, syntax.Name)
        if pinned and not cancels:
            continue
        for variables, calls, constants in _solve(context, rule, rule.pattern.arguments, arguments):
            patterns = [parameter.type for parameter in rule.parameters]
            given = [variables[each.name].type for each in rule.parameters if each.name in variables]
            found = match_parameters(context, rule, rule.generics, patterns, given)
            absorbs = calls and not cancels
            place = context.origin(context.body.first_activation)
            if not found or found[2] or (absorbs and place in context.body.vetoed):
                continue
            with context.entering("rewrite", rule, found[0] | variables):
                if any(context.evaluate(pattern) != value for pattern, value in constants):
                    continue
                context.body.absorbed += [(place, call) for call in calls if absorbs]
                return context.evaluate(rule.replacement)
    return None


def _solve(
    context: Context, rule: syntax.Rewrite, patterns: tuple[syntax.Node, ...], values: tuple[Typed, ...]
) -> Iterator[Solution]:
    if len(patterns) != len(values):
        return
    if not patterns:
        yield Solution({})
        return
    for first in _match(context, rule, patterns[0], values[0]):
        for rest in _solve(context, rule, patterns[1:], values[1:]):
            if all(first.variables.get(name, value) == value for name, value in rest.variables.items()):
                yield Solution(
                    first.variables | rest.variables, first.calls + rest.calls, first.constants + rest.constants
                )


def _match(context: Context, rule: syntax.Rewrite, pattern: syntax.Node, value: Typed) -> Iterator[Solution]:
    if isinstance(pattern, syntax.Name) and any(pattern.name == parameter.name for parameter in rule.parameters):
        yield Solution({pattern.name: value})
    elif isinstance(pattern, syntax.Call):
        for derivation in context.body.derivations.get(value, ()):
            # A call from outside this block would be repeated in each round of a loop.
            if derivation.name == pattern.name and (derivation.call is None or derivation.ops is context.body.ops):
                for inner in _solve(context, rule, pattern.arguments, derivation.arguments):
                    yield inner._replace(calls=(derivation.call, *inner.calls)) if derivation.call else inner
    elif value.is_constant:
        yield Solution({}, constants=((pattern, value),))
