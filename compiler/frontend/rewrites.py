"""Rewrite rules that the library declares, applied to each call as it is made."""

from collections.abc import Iterator

from ..ir import Op
from . import syntax
from .context import Context
from .overloads import match_parameters
from .types import Typed

# The values of a pattern's variables, and the calls that it looked into.
Solution = tuple[dict[str, Typed], list[Op]]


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
        for variables, calls in _solve(context, rule, rule.pattern.arguments, arguments):
            patterns = [parameter.type for parameter in rule.parameters]
            given = [variables[each.name].type for each in rule.parameters if each.name in variables]
            found = match_parameters(context, rule, rule.generics, patterns, given)
            absorbs = calls and not cancels
            place = context.origin(context.body.first_activation)
            if not found or found[2] or (absorbs and place in context.body.vetoed):
                continue
            if absorbs:
                context.body.absorbed += [(place, call) for call in calls]
            with context.entering("rewrite", rule, found[0] | variables):
                return context.evaluate(rule.replacement)
    return None


def _solve(
    context: Context, rule: syntax.Rewrite, patterns: tuple[syntax.Node, ...], values: tuple[Typed, ...]
) -> Iterator[Solution]:
    if len(patterns) != len(values):
        return
    if not patterns:
        yield {}, []
        return
    for variables, calls in _match(context, rule, patterns[0], values[0]):
        for others, more in _solve(context, rule, patterns[1:], values[1:]):
            if all(variables.get(name, value) == value for name, value in others.items()):
                yield variables | others, calls + more


def _match(context: Context, rule: syntax.Rewrite, pattern: syntax.Node, value: Typed) -> Iterator[Solution]:
    if isinstance(pattern, syntax.Name) and any(pattern.name == parameter.name for parameter in rule.parameters):
        yield {pattern.name: value}, []
    elif isinstance(pattern, syntax.Call):
        for derivation in context.body.derivations.get(value, ()):
            # A call from outside this block would be repeated in each round of a loop.
            if derivation.name == pattern.name and (derivation.call is None or derivation.ops is context.body.ops):
                for variables, calls in _solve(context, rule, pattern.arguments, derivation.arguments):
                    yield variables, [derivation.call, *calls] if derivation.call else calls
    elif value.is_constant:
        with context.entering("rewrite", rule):
            constant = context.evaluate(pattern)
        if constant == value:
            yield {}, []
