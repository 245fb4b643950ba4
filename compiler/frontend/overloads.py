"""Matching arguments to parameters, and picking among functions of one name."""

from collections.abc import Sequence
from dataclasses import dataclass

from pairc.isa import did_you_mean

from ..errors import CompileError
from . import syntax
from .context import Circular, Context
from .intrinsics import INTRINSICS
from .modules import Module, place
from .types import INT, Array, Meta, Record, Scalar, Stream, Tuple, Type, Typed, integer, type_value

Bindings = dict[str, Typed]


@dataclass(frozen=True)
class Match:
    """A function for some arguments: its generics' values, and the type that each argument must become."""

    function: syntax.Function
    bindings: Bindings
    types: tuple[Type, ...]
    conversions: int


def evaluate_type(context: Context, node: syntax.Node) -> Type:
    value = context.evaluate(node)
    if not isinstance(value.type, Meta):
        context.activation.location = node.location
        raise context.error(f"expected a type, not a value of {value.type}")
    return value.type.type


class Unifier:
    """Finds the values of a declaration's generics from the types that its patterns stand for."""

    def __init__(self, context: Context, owner: syntax.Declaration, generics: Sequence[str]) -> None:
        self._context = context
        self._owner = owner
        self._generics = generics
        self.bindings: Bindings = {}

    def is_closed(self, pattern: syntax.Node) -> bool:
        names = (node.name for node in pattern.walk() if isinstance(node, syntax.Name))
        return all(name in self.bindings or name not in self._generics for name in names)

    def evaluate(self, pattern: syntax.Node) -> Typed:
        with self._context.entering(self._owner.name, pattern, self.bindings):
            return self._context.evaluate(pattern)

    def attempt(self, pattern: syntax.Node, type_: Type) -> bool:
        """Unify, and bind nothing unless that succeeds."""
        before = dict(self.bindings)
        if self._unify(pattern, type_value(type_)):
            return True
        self.bindings = before
        return False

    def _unify(self, pattern: syntax.Node, value: Typed) -> bool:
        if isinstance(pattern, syntax.Name) and pattern.name in self._generics:
            return self.bindings.setdefault(pattern.name, value) == value
        type_ = value.type.type if isinstance(value.type, Meta) else None
        match pattern, type_:
            case syntax.TypeOf(), Meta():
                return self._unify(pattern.pattern, type_value(type_.type))
            case syntax.StreamOf(), Stream():
                return self._unify(pattern.element, type_value(type_.element))
            case syntax.Index(), Array() | Stream() if type_.length is not None:
                length = integer(type_.length)
                return self._unify(pattern.target, type_value(type_.element)) and self._unify(pattern.index, length)
            case syntax.Tuple(), Tuple() if len(pattern.items) == len(type_.items):
                return all(map(self._unify, pattern.items, map(type_value, type_.items)))
            case syntax.Instance(), Record() if len(pattern.arguments) == len(type_.arguments):
                declaration = self._context.modules.of(pattern).find(pattern.name)
                return declaration is type_.declaration and all(map(self._unify, pattern.arguments, type_.arguments))
            case syntax.TypeOf() | syntax.StreamOf(), _:
                return False
        return self.is_closed(pattern) and self.evaluate(pattern) == value


def is_convertible(context: Context, source: Type, target: Type) -> bool:
    """An Int becomes a Word or an element of any field; a field embeds in its extensions; arrays and tuples follow."""
    if source == target:
        return True
    if isinstance(target, Scalar):
        return source == INT and target != context.bool
    if isinstance(target, Record):
        return "extension" in target.declaration.attributes and is_convertible(context, source, target.parts[0])
    if isinstance(source, Array) and isinstance(target, Array):
        return source.length == target.length and is_convertible(context, source.element, target.element)
    if isinstance(source, Tuple) and isinstance(target, Tuple) and len(source.items) == len(target.items):
        return all(is_convertible(context, *pair) for pair in zip(source.items, target.items, strict=True))
    return False


def match_parameters(
    context: Context,
    owner: syntax.Declaration,
    generics: Sequence[str],
    patterns: Sequence[syntax.Node],
    given: Sequence[Type],
) -> tuple[Bindings, tuple[Type, ...], int] | None:
    """The generics' values, the parameters' types, and how far the arguments are from them."""
    if len(patterns) != len(given):
        return None
    unifier = Unifier(context, owner, generics)
    # The largest argument decides a generic, and smaller ones convert to it.
    order = sorted(range(len(given)), key=lambda position: (-given[position].size, not given[position].is_data))
    unmatched = [position for position in order if not unifier.attempt(patterns[position], given[position])]
    types = list(given)
    # A stream may stand for an array, but a function written for streams knows better what to do with it.
    conversions = sum(
        isinstance(type_, Stream) and isinstance(pattern, syntax.Index)
        for pattern, type_ in zip(patterns, given, strict=True)
    )
    for position in unmatched:
        pattern = patterns[position]
        if isinstance(pattern, syntax.TypeOf | syntax.StreamOf) or not unifier.is_closed(pattern):
            return None
        wanted = unifier.evaluate(pattern).type
        if not isinstance(wanted, Meta) or not is_convertible(context, given[position], wanted.type):
            return None
        types[position] = wanted.type
        conversions += 2 * wanted.type.size + (wanted.type != context.word)
    return (unifier.bindings, tuple(types), conversions) if len(unifier.bindings) == len(generics) else None


def resolve(context: Context, name: str, given: Sequence[Type]) -> Match | None:
    """The best function: the least conversion, then the user's before the library's, the least generic, the nearest."""
    caller = context.module
    homes = {home for type_ in given for home in type_.homes()}
    ranked: list[tuple[tuple[int, ...], Match]] = []
    for function in context.modules.functions.get(name, ()):
        module = context.modules.of(function)
        if module in caller.visible or module.name in homes or _extends_library(module, caller):
            patterns = [parameter.type for parameter in function.parameters]
            context.resolving += 1
            try:
                found = match_parameters(context, function, function.generics, patterns, given)
            except Circular:
                continue  # No argument can have a type that is still being defined.
            finally:
                context.resolving -= 1
            if found:
                bare = sum(isinstance(each, syntax.Name) and each.name in function.generics for each in patterns)
                distance = caller.visible.get(module, len(caller.visible))
                rank = (found[2], module.is_library, bare, len(function.generics), distance)
                ranked.append((rank, Match(function, *found)))
    ranked.sort(key=lambda entry: entry[0])
    if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
        notes = tuple(("it could be this one", place(match.function)) for _, match in ranked[:2])
        message = f"`{name}` is ambiguous for {signature(given)}"
        raise CompileError(message, context.origin(), "convert an argument, as in `Fp(1)`", notes)
    return ranked[0][1] if ranked else None


def _extends_library(module: Module, caller: Module) -> bool:
    """The library's generic code sees all of the library."""
    return module.is_library and caller.is_library


def signature(types: Sequence[object]) -> str:
    return f"({', '.join(map(str, types))})"


def _operator_hint(context: Context, name: str, given: Sequence[Type]) -> str | None:
    if any(isinstance(type_, Tuple) for type_ in given):
        return "take a tuple apart first, with `let (a, b) = …;`"
    if name == "/":
        return "write `a * inverse(b)`"
    if name == "*" and given[0] != given[-1] and context.can_call(name, *map(Typed, given[::-1])):
        return "swap the operands"
    if name == "<" and any(isinstance(type_, Scalar) and type_.is_field for type_ in given):
        return "a field has no order; `Word(x)` is the integer that x is"
    if name == "==" and INT in given:
        for type_ in (each for each in given if isinstance(each, Record)):
            if context.can_call(".infinity", type_value(type_)):
                return f"the neutral point is `{type_}.infinity`"
            if context.can_call("inverse", Typed(type_)) and not context.can_call("+", Typed(type_), Typed(type_)):
                return f"the neutral element is `{type_}.one`"
    return None


def no_function(context: Context, name: str, given: Sequence[Type]) -> CompileError:
    functions = context.modules.functions
    candidates = [each for each in functions.get(name, ()) if context.modules.of(each) in context.module.visible]
    if not name.isidentifier() and name[0] != "@":
        hint = _operator_hint(context, name, given)
        return context.error(f"there is no `{name}` for {' and '.join(map(str, given))}", hint)
    if name in INTRINSICS and not candidates:
        return context.error(f"`{name}` takes {INTRINSICS[name][0]} arguments, not {len(given)}")
    if not candidates:
        return context.error(f"there is no function `{name}`", did_you_mean(name, [*functions, *INTRINSICS]))
    notes = tuple(("this one exists", place(function)) for function in candidates[:4])
    return CompileError(f"no function `{name}` takes {signature(given)}", context.origin(), notes=notes)
