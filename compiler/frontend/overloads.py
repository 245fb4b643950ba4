"""Matching arguments to parameters, and picking among functions of one name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeGuard

from pairc.isa import did_you_mean

from ..errors import CompileError
from . import syntax
from .context import Circular, Context, NoConstant
from .intrinsics import INTRINSICS, argument_counts
from .modules import Access, Module, place
from .names import declaration_of, private_name, private_owner
from .types import INT, Array, Meta, Power, Record, Scalar, Stream, Tuple, Type, Typed, integer, type_value

Bindings = dict[str, Typed]
POWER_HINT = "say in which field the power is taken, as in `Fp(2) ** k`"


@dataclass(frozen=True)
class Match:
    """A function for some arguments: its generics' values, and the type that each argument must become.

    `runners_up` fit the arguments as well, and lie further away. `passed_over` is a function of the user's that lost
    only because this one takes Ints as they are.
    """

    function: syntax.Function
    bindings: Bindings
    types: tuple[Type, ...]
    conversions: int
    runners_up: tuple[syntax.Function, ...] = ()
    passed_over: syntax.Function | None = None


class Rank(NamedTuple):
    """The least wins."""

    is_last_resort: bool
    conversions: int
    is_library: bool
    is_unconditional: bool
    bare_generics: int
    generics: int
    distance: int


def evaluate_type(context: Context, node: syntax.Node) -> Type:
    value = context.evaluate(node)
    if not isinstance(value.type, Meta):
        context.activation.location = node.location
        raise context.error(f"expected a type, not a value of {value.type}")
    return value.type.type


def is_generic_type(declaration: syntax.Declaration | None) -> TypeGuard[syntax.Record | syntax.Alias]:
    """Whether arguments may follow its name. A record that takes none says so itself."""
    if isinstance(declaration, syntax.Alias):
        return bool(declaration.generics)
    return isinstance(declaration, syntax.Record)


def holds(context: Context, function: syntax.Function, condition: syntax.Node, bindings: Bindings) -> bool:
    """What a `where` says of a function's generics. It is false if it names a constant that a type lacks."""
    context.resolving += 1
    try:
        with context.apart(), context.entering(function.name, condition, bindings):
            return bool(context.convert(context.evaluate(condition), context.bool).words[0].constant)
    except NoConstant:
        return False
    finally:
        context.resolving -= 1


class Unifier:
    """Finds the values of a declaration's generics from the types that its patterns stand for."""

    def __init__(self, context: Context, owner: syntax.Declaration, generics: Sequence[str]) -> None:
        self._context = context
        self._owner = owner
        self._generics = generics
        self.bindings: Bindings = {}

    def is_closed(self, pattern: syntax.Node) -> bool:
        return all(name in self.bindings or name not in pattern.names_used for name in self._generics)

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
            case syntax.Instance(), Record():
                arguments = self._arguments(pattern, type_)
                if arguments is not None and len(arguments) == len(pattern.arguments):
                    return all(map(self._unify, pattern.arguments, arguments))
                if not self.is_closed(pattern) or len(pattern.arguments) == len(type_.arguments):
                    return False
            case syntax.TypeOf() | syntax.StreamOf(), _:
                return False
        return self.is_closed(pattern) and self.evaluate(pattern) == value

    def _arguments(self, pattern: syntax.Instance, record: Record) -> tuple[Typed, ...] | None:
        """The arguments with which the pattern's record, or its generic `type`, gives this type."""
        with self._context.entering(self._owner.name, pattern.record):
            declaration = declaration_of(self._context, pattern.record)
            if not isinstance(declaration, syntax.Alias):
                return record.arguments if declaration is record.declaration else None
            inner = Unifier(self._context, declaration, declaration.generics)
            if not inner.attempt(declaration.type, record) or len(inner.bindings) != len(declaration.generics):
                return None
        return tuple(inner.bindings[name] for name in declaration.generics)


def is_convertible(context: Context, source: Type, target: Type) -> bool:
    """An Int becomes a Word or an element of any field; a field embeds in its extensions; arrays and tuples follow."""
    if source == target:
        return True
    if isinstance(target, Scalar):
        return (source == INT and target != context.bool) or (isinstance(source, Power) and target.is_field)
    if isinstance(target, Record):
        if stand_in(context, source) == target or stand_in(context, target) == source:
            return True
        return "extension" in target.declaration.attributes and is_convertible(context, source, target.parts[0])
    if isinstance(source, Array) and isinstance(target, Array):
        return source.length == target.length and is_convertible(context, source.element, target.element)
    if isinstance(source, Tuple) and isinstance(target, Tuple) and len(source.items) == len(target.items):
        return all(is_convertible(context, *pair) for pair in zip(source.items, target.items, strict=True))
    return False


def stand_in(context: Context, type_: Type) -> Type | None:
    """What a record marked `#[like(R)]` converts to and from by itself: the R of the same arguments."""
    name = type_.attributes.get("like") if isinstance(type_, Record) else None
    if not name or not isinstance(type_, Record):
        return None
    with context.entering(type_.declaration.name, type_.declaration):
        other = declaration_of(context, syntax.Name(type_.declaration.location, name))
        record = context.instantiate(other, type_.arguments) if is_generic_type(other) else None
        if record is None or record.parts != type_.parts:
            raise context.error(f"`{name}` is no record with the fields of {type_}")
    return record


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
        pattern, other = patterns[position], stand_in(context, given[position])
        # A pattern such as `C.G1` can be matched only once another argument has told C.
        if isinstance(pattern, syntax.Member | syntax.Instance | syntax.Index) and unifier.attempt(
            pattern, given[position]
        ):
            continue
        if other and unifier.attempt(pattern, other):
            types[position] = other
            conversions += 2 * other.size
            continue
        if isinstance(pattern, syntax.TypeOf | syntax.StreamOf) or not unifier.is_closed(pattern):
            return None
        wanted = unifier.evaluate(pattern).type
        if not isinstance(wanted, Meta) or not is_convertible(context, given[position], wanted.type):
            return None
        types[position] = wanted.type
        conversions += 2 * wanted.type.size + (wanted.type != context.word)
    return (unifier.bindings, tuple(types), conversions) if len(unifier.bindings) == len(generics) else None


def resolve(context: Context, name: str, given: Sequence[Type], scope: Module | None = None) -> Match | None:
    """The best function: the least conversion, then the user's before the library's, the least generic, the nearest.

    Two kinds are a last resort: what is private to the library, for the user; and what only the arguments' types bring
    into sight, for a caller that has a private function of its own. So a name that nobody was offered captures no call.
    Where both a function of the user's and one of the library's that `#[yields]` fit, each side keeps to its own.
    """
    caller = context.module
    viewer = scope or caller
    is_lexical = scope is not None or context.activation.lexical
    homes = set() if is_lexical else {home for type_ in given for home in type_.homes()}
    matches: dict[syntax.Function, Match] = {}
    in_sight: set[syntax.Function] = set()
    for function in context.modules.functions.get(name, ()):
        module = context.modules.of(function)
        if module in viewer.visible or (module.is_library and caller.is_library):
            in_sight.add(function)
        is_offered = caller.access(module, name) is not Access.DENIED
        if is_offered and (function in in_sight or module.name in homes) and (found := _try(context, function, given)):
            matches[function] = found

    own = {each for each in matches if not context.modules.of(each).is_library}
    yielding = {each for each in matches.keys() - own if "yields" in each.attributes}
    if own and yielding:
        for function in own if caller.is_library else yielding:
            del matches[function]

    def is_private(function: syntax.Function) -> bool:
        module = context.modules.of(function)
        return module.keeps(name) and caller.access(module, name) is Access.OPEN

    has_private = any(is_private(function) for function in matches if function in in_sight)

    def rank(match: Match) -> Rank:
        function, module = match.function, context.modules.of(match.function)
        is_last_resort = caller.access(module, name) is Access.TOLERATED or (has_private and function not in in_sight)
        patterns = [parameter.type for parameter in function.parameters]
        bare = sum(isinstance(each, syntax.Name) and each.name in function.generics for each in patterns)
        distance = viewer.visible.get(module, len(viewer.visible))
        generality = (function.condition is None, bare, len(function.generics))
        return Rank(is_last_resort, match.conversions, module.is_library, *generality, distance)

    if not matches:
        return None
    best, *others = sorted(matches.values(), key=rank)
    if others and rank(others[0]) == rank(best):
        raise _ambiguity(context, name, given, best, others[0])
    runners_up = tuple(each.function for each in others if rank(each)[:-1] == rank(best)[:-1])
    passed_over = None
    if rank(best).is_library and INT in best.types:
        passed_over = next((each.function for each in others if not rank(each).is_library), None)
    return replace(best, runners_up=runners_up, passed_over=passed_over)


def _try(context: Context, function: syntax.Function, given: Sequence[Type]) -> Match | None:
    if len(function.parameters) != len(given):
        return None
    key = (function, *given)
    if key in context.misfits:
        return None
    patterns = [parameter.type for parameter in function.parameters]
    context.resolving += 1
    try:
        found = match_parameters(context, function, function.generics, patterns, given)
        if not found:
            context.misfits.add(key)
        elif function.condition and not holds(context, function, function.condition, found[0]):
            return None
    except (Circular, NoConstant):
        return None  # No argument can have a type that is still being defined, or one that does not exist.
    finally:
        context.resolving -= 1
    return Match(function, *found) if found else None


def _ambiguity(context: Context, name: str, given: Sequence[Type], first: Match, second: Match) -> CompileError:
    one, other = context.modules.of(first.function), context.modules.of(second.function)
    if one is other and first.types == second.types:
        notes = (("the first is here", place(first.function)),)
        return CompileError(
            f"`{name}` is defined twice for {signature(first.types)}", place(second.function), notes=notes
        )
    hint = "convert an argument, as in `Fp(1)`"
    if first.types == second.types:
        hint = f"{one.path.name} and {other.path.name} both define it"
        hint += f"; say which, as in `{one.path.stem}.{name}(…)`" * name.isidentifier()
    candidates = tuple(("it could be this one", place(match.function)) for match in (first, second))
    return CompileError(f"`{name}` is ambiguous for {signature(given)}", context.origin(), hint, candidates)


def signature(types: Sequence[object]) -> str:
    return f"({', '.join(map(str, types))})"


def _operator_hint(context: Context, name: str, given: Sequence[Type]) -> str | None:
    if any(isinstance(type_, Tuple) for type_ in given):
        return "take a tuple apart first, with `let (a, b) = …;`"
    if any(isinstance(type_, Power) for type_ in given):
        return POWER_HINT
    if name == "/" and any(isinstance(type_, Record) for type_ in given):
        return "`/` is for two elements of one field; in another group, write `a * inverse(b)`"
    if name == "*" and given[0] != given[-1] and context.can_call(name, *map(Typed, given[::-1])):
        return "swap the operands"
    if name == "<" and any(isinstance(type_, Scalar) and type_.is_field for type_ in given):
        return "a field has no order; `Word(x)` is the integer that x is"
    if name == "==" and INT in given:
        for type_ in given:
            if isinstance(type_, Record) and type_.attributes.get("neutral"):
                return f"the neutral element is `{type_}.{type_.attributes['neutral']}`"
    return None


def no_function(context: Context, name: str, given: Sequence[Type], scope: Module | None = None) -> CompileError:
    if owner := private_owner(context, name, scope):
        return private_name(context, name, owner)
    functions, visible = context.modules.functions, (scope or context.module).visible
    candidates = [each for each in functions.get(name, ()) if context.modules.of(each) in visible]
    if scope and not candidates:
        return context.error(f"{scope.path.name} has no function `{name}`", did_you_mean(name, functions))
    if not name.isidentifier() and name[0] != "@":
        hint = _operator_hint(context, name, given)
        return context.error(f"there is no `{name}` for {' and '.join(map(str, given))}", hint)
    if name in INTRINSICS and not candidates:
        counts = " or ".join(map(str, argument_counts(name)))
        return context.error(f"`{name}` takes {counts} arguments, not {len(given)}")
    if not candidates:
        return context.error(f"there is no function `{name}`", did_you_mean(name, [*functions, *INTRINSICS]))
    notes = tuple(("this one exists", place(function)) for function in candidates[:4])
    hint = POWER_HINT if any(isinstance(type_, Power) for type_ in given) else None
    return CompileError(f"no function `{name}` takes {signature(given)}", context.origin(), hint, notes)
