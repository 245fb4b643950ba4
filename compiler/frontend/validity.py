"""Whether a value is of its type: the function `is_valid` holds of it, and of each of its parts.

Both the type's own file and the program's file may have an `is_valid` for a type. Then both must hold, so that adding a
condition never takes one away.
"""

from collections.abc import Iterable, Iterator
from functools import reduce

from .. import ir
from . import syntax
from .context import Context, Fatal
from .types import Array, Record, Stream, Type, Typed

OWN_CHECK_HINT = "your `is_valid` is false of it; if it is meant as a marker, give it by a function"


def judges(context: Context, type_: Type) -> list[syntax.Node]:
    """For each `is_valid` that applies to a type itself, a place from which a call reaches it."""
    if not isinstance(type_, Record) or not type_.is_data:
        return []
    places: dict[syntax.Function, syntax.Node] = {}
    for node in (type_.declaration, context.modules.load_main().declarations[0]):
        with context.entering("is_valid", node):
            if function := context.exact_function("is_valid", Typed(type_)):
                places.setdefault(function, node)
    return list(places.values())


def inner_types(type_: Type) -> Iterable[Type]:
    """The types whose checks are part of this one's. A point's coordinates are judged only together."""
    if isinstance(type_, Array | Stream):
        return [type_.element]
    return () if isinstance(type_, Record) and type_.is_point else dict.fromkeys(type_.parts)


def has_checks(context: Context, type_: Type) -> bool:
    return bool(judges(context, type_)) or any(has_checks(context, part) for part in inner_types(type_))


def own_verdicts(context: Context, value: Typed) -> Iterator[Typed]:
    for node in judges(context, value.type):
        with context.entering("is_valid", node):
            verdict = context.convert(context.call("is_valid", value), context.bool)
        yield verdict


def verdicts(context: Context, value: Typed) -> Iterator[tuple[Type, Typed]]:
    """Each check of a value and its parts, innermost first, with the type that it is of."""
    if any(has_checks(context, part) for part in inner_types(value.type)):
        for part in dict.fromkeys(value.parts()):
            yield from verdicts(context, part)
    for verdict in own_verdicts(context, value):
        yield value.type, verdict


def conjunction(context: Context, conditions: Iterable[Typed]) -> Typed:
    """Takes the same time whichever is false."""
    bools = list(conditions) or [context.truth(True)]
    return reduce(lambda a, b: context.operate(ir.Select, context.bool, a, b, a), bools)


def invalid_part(context: Context, constant: Typed) -> Type | None:
    """The type of a part of a constant that is not of it."""
    if not has_checks(context, constant.type):
        return None
    with context.apart():
        for type_, verdict in verdicts(context, constant):
            if not verdict.words[0].constant:
                return type_
    return None


def is_of_its_type(context: Context, constant: Typed) -> bool:
    return invalid_part(context, constant) is None


def check_constant(context: Context, name: str, constant: Typed) -> None:
    try:
        type_ = invalid_part(context, constant)
    except Fatal as error:
        context.warn(f"the constant `{name}` is not checked, since {error.message}")
        return
    if type_:
        how = "is not" if type_ == constant.type else "holds what is not"
        message = f"the constant `{name}` {how} a valid {type_}"
        if library_refuses(context, constant):
            raise context.error(message, _hint(type_))
        context.warn(message, OWN_CHECK_HINT)


def library_refuses(context: Context, constant: Typed) -> bool:
    """The library's formulas are wrong on what it refuses. The user may mean what only the user's `is_valid` does."""
    type_ = constant.type
    if isinstance(type_, Record) and context.modules.of(type_.declaration).is_library:
        with context.apart(), context.entering("is_valid", type_.declaration):
            if context.can_call("is_valid", constant) and not context.call("is_valid", constant).words[0].constant:
                return True
    return bool(inner_types(type_)) and any(library_refuses(context, part) for part in set(constant.parts()))


def suspect_if_invalid(context: Context, value: Typed) -> None:
    """Check a point, or the like, that is built of constants. The library is trusted, except with zeros: `GT.zero`."""
    if not (isinstance(value.type, Record) and value.type.is_group and value.is_constant) or context.is_apart:
        return
    if context.module.is_library and any(word.constant for word in value.words):
        return
    if value.words not in context.suspects and _is_outside_its_group(context, value):
        context.suspects[value.words] = context.error(f"this is not a valid {value.type}", _hint(value.type))
        context.modules.had_suspects = True


def _is_outside_its_group(context: Context, value: Typed) -> bool:
    """A condition that the user adds for inputs, such as that none is infinite, makes no point less of one."""
    assert isinstance(value.type, Record)
    if context.modules.of(value.type.declaration).is_library:
        return library_refuses(context, value)
    return not is_of_its_type(context, value)


def _hint(type_: Type) -> str:
    if isinstance(type_, Record) and type_.is_point:
        return "it is off the curve or outside the group"
    return "`is_valid` is false of it"
