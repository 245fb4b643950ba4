"""Expressions, other than what a call does."""

from pairc.isa import did_you_mean

from . import primitives, streams, syntax
from .context import Context, NeedsConstant, Reported
from .intrinsics import common_type
from .overloads import evaluate_type, is_convertible, match_parameters, signature
from .types import INT, Array, Meta, Record, Stream, Tuple, Type, Typed, integer, joined, type_value, zero

MAX_ARRAY_LENGTH = (1 << 16) - 1


def evaluate(context: Context, node: syntax.Node) -> Typed:
    context.spend(1)
    context.activation.location = node.location
    match node:
        case syntax.Name():
            return read(context, node.name)
        case syntax.Call():
            return _call(context, node)
        case syntax.Literal():
            return context.truth(node.value) if isinstance(node.value, bool) else integer(node.value)
        case syntax.Member():
            (target,) = _operands(context, node, node.target)
            return _member(context, target, node.name)
        case syntax.Index():
            return _index(context, node)
        case syntax.Apply():
            return _apply(context, node)
        case syntax.Tuple():
            items = _operands(context, node, *node.items)
            if all(isinstance(item.type, Meta) for item in items):
                return type_value(Tuple(tuple(evaluate_type(context, item) for item in node.items)))
            return joined(context.sized(Tuple(tuple(_storable(context, item).type for item in items))), items)
        case syntax.Array():
            items = common_type(context, _operands(context, node, *node.items))
            return joined(context.sized(Array(_storable(context, items[0]).type, len(items))), items)
        case syntax.Repeat():
            item, count = _operands(context, node, node.item, node.count)
            array = _array_type(context, _storable(context, item).type, count)
            return Typed(context.sized(array), item.words * array.length)
        case syntax.Instance():
            arguments = tuple(_operands(context, node, *node.arguments))
            record = context.module.find(node.name)
            if not isinstance(record, syntax.Record):
                context.lookup(node.name)
                raise context.error(f"`{node.name}` is not a generic record")
            return type_value(context.instantiate(record, arguments))
        case syntax.StreamOf():
            return type_value(Stream(evaluate_type(context, node.element)))
        case syntax.TypeOf():
            return type_value(Meta(evaluate_type(context, node.pattern)))
    raise context.error("a range belongs in a `for`")


def convert(context: Context, value: Typed, type_: Type) -> Typed:
    if value.type == type_:
        return value
    if not is_convertible(context, value.type, type_):
        if type_ == INT and value.type == context.word:
            raise context.error("expected an Int, which is known at compile time, not a Word")
        hint = (
            f"convert it, as in `{type_}(…)`" if type_.size == value.type.size == 1 and type_ != context.bool else None
        )
        raise context.error(f"expected {type_}, not {value.type}", "compare it" if type_ == context.bool else hint)
    if isinstance(type_, Record):
        lowest = convert(context, value, type_.parts[0]).words
        return Typed(type_, lowest + zero(type_).words[len(lowest) :])
    parts = [convert(context, *pair) for pair in zip(value.parts(), type_.parts, strict=True)]
    return primitives.convert(context, value, type_) or joined(type_, parts)


def read(context: Context, name: str, words: slice = slice(None)) -> Typed:
    """A name's value. Of an output, the given words must have been assigned."""
    variable = context.variable(name)
    if variable is None:
        return context.lookup(name)
    if variable.value is None:
        raise Reported
    if variable.unset and variable.unset.intersection(range(variable.value.type.size)[words]):
        raise context.error(f"the output `{name}` is read before it is assigned")
    return variable.value


def field_words(context: Context, type_: Type, name: str) -> tuple[Type, slice]:
    if not isinstance(type_, Record) or name not in type_.fields:
        hint = did_you_mean(name, type_.fields) if isinstance(type_, Record) else None
        if name in context.modules.functions:
            hint = f"there are no methods: write `{name}(x)`"
        raise context.error(f"{type_} has no field `{name}`", hint)
    declaration = type_.declaration
    is_projective = len(type_.parts) > 2 and not {"weierstrass", "edwards"}.isdisjoint(declaration.attributes)
    if is_projective and context.modules.of(declaration).is_library and not context.module.is_library:
        # Read by mistake, they are right for an input and silently wrong for any computed point.
        hint = f"write `affine(p).x`; or, for the projective ones, `let ({', '.join(type_.fields)}) = p;`"
        raise context.error(f"the coordinates of {type_} are projective, and are not read by name", hint)
    start = sum(part.size for part in type_.parts[: list(type_.fields).index(name)])
    return type_.fields[name], slice(start, start + type_.fields[name].size)


def entry_words(context: Context, type_: Type, index: Typed) -> tuple[Type, slice | None]:
    """The type of an entry, and its words unless the index is known only at run time."""
    if not isinstance(type_, Array | Tuple):
        raise context.error(f"{type_} is not an array")
    context.check_index(index)
    length = len(type_.items) if isinstance(type_, Tuple) else type_.length
    number = index.words[0].constant
    if number is None:
        if isinstance(type_, Tuple) or not length or (index.type == INT and context.bounds(index)[1] >= length):
            raise context.error("this index must be known at compile time", kind=NeedsConstant)
        return type_.element, None
    if not 0 <= number < length:
        raise context.error(f"the index {number} is outside {type_}", "indices count from 0")
    entry = type_.parts[number]
    start = number * entry.size if isinstance(type_, Array) else sum(item.size for item in type_.items[:number])
    return entry, slice(start, start + entry.size)


def entry(context: Context, array: Typed, index: Typed) -> Typed:
    if isinstance(array.type, Stream):
        return streams.receive(context, array.type, index)
    type_, words = entry_words(context, array.type, index)
    if words is not None:
        return Typed(type_, array.words[words])
    if type_.is_data:
        return context.operate("get", type_, index, array)
    columns = [_packed_entry(context, array, column, type_.size, index) for column in range(type_.size)]
    return joined(type_, columns)


def _packed_entry(context: Context, array: Typed, column: int, columns: int, index: Typed) -> Typed:
    """A table of small Ints that is indexed at run time lies in one word, as its digits."""
    numbers = [context.known(Typed(INT, (word,)), "a table's entry") for word in array.words[column::columns]]
    if set(array.type.scalars) != {INT} or min(numbers) < 0:
        raise context.error("this index must be known at compile time", kind=NeedsConstant)
    if min(numbers) == max(numbers):
        return integer(numbers[0])
    bits = max(numbers).bit_length()
    packed = sum(number << position * bits for position, number in enumerate(numbers))
    if packed >= context.word.domain.modulus:
        raise context.error("the table is too large for an index that is known only at run time", kind=NeedsConstant)
    digit = context.operate(
        "digit", context.word, context.convert(integer(packed), context.word), index, attribute=bits
    )
    context.body.bounds[digit.words[0]] = (min(numbers), max(numbers))
    return Typed(INT, digit.words)


def _operands(context: Context, node: syntax.Node, *operands: syntax.Node) -> list[Typed]:
    values = [context.evaluate(operand) for operand in operands]
    context.activation.location = node.location
    return values


def _storable(context: Context, value: Typed) -> Typed:
    if not value.words:
        raise context.error(f"{value.type} cannot be part of an array or a tuple")
    return value


def _array_type(context: Context, element: Type, length: Typed) -> Array:
    number = context.known(length, "an array's length")
    if not 1 <= number <= MAX_ARRAY_LENGTH:
        raise context.error(f"an array has from 1 to {MAX_ARRAY_LENGTH:,} entries, not {number}")
    if not element.size:
        raise context.error(f"there is no array of {element}")
    return Array(context.sized(element), number)


def _index(context: Context, node: syntax.Index) -> Typed:
    variable = context.variable(node.target.name) if isinstance(node.target, syntax.Name) else None
    if variable and variable.value and variable.unset:
        # An output that is filled entry by entry may be read as far as it is filled.
        assert isinstance(node.target, syntax.Name)
        (index,) = _operands(context, node, node.index)
        words = entry_words(context, variable.value.type, index)[1]
        return entry(context, read(context, node.target.name, words or slice(0)), index)
    target, index = _operands(context, node, node.target, node.index)
    if isinstance(target.type, Meta):
        return type_value(_array_type(context, target.type.type, index))
    return entry(context, target, index)


def _member(context: Context, target: Typed, name: str) -> Typed:
    if not isinstance(target.type, Meta):
        type_, words = field_words(context, target.type, name)
        return Typed(type_, target.words[words])
    if not context.can_call(f".{name}", target):
        known = [each[1:] for each in context.modules.functions if each[0] == "." and context.can_call(each, target)]
        raise context.error(f"{target.type.type} has no constant `{name}`", did_you_mean(name, known))
    return context.call(f".{name}", target)


def _call(context: Context, node: syntax.Call) -> Typed:
    # A long sum leans to the left, and is walked down by a loop so that its length is not a depth.
    chain = [node]
    while (
        chain[-1].arguments
        and isinstance(first := chain[-1].arguments[0], syntax.Call)
        and not first.name.isidentifier()
    ):
        chain.append(first)
    done: list[Typed] = []
    for call in reversed(chain):
        arguments = done + _operands(context, call, *call.arguments[len(done) :])
        done = [_named(context, call.name, arguments)]
    return done[0]


def _named(context: Context, name: str, arguments: list[Typed]) -> Typed:
    variable, declaration = context.variable(name), context.module.find(name)
    if isinstance(declaration, syntax.Record) and declaration.generics:
        given = [argument.type for argument in arguments]
        patterns = [field.type for field in declaration.fields]
        found = match_parameters(context, declaration, declaration.generics, patterns, given)
        if not found:
            hint = f"name its arguments, as in `{name}::<{', '.join(declaration.generics)}>(…)`, or use a `type`"
            raise context.error(f"cannot tell which `{name}` has the fields {signature(given)}", hint)
        record = context.instantiate(declaration, tuple(found[0][generic] for generic in declaration.generics))
        return _construct(context, record, arguments)
    is_type = isinstance(declaration, syntax.Record | syntax.Alias | syntax.Field) or name in ("Word", "Bool", "Int")
    if is_type or (variable and variable.value and isinstance(variable.value.type, Meta)):
        meta = read(context, name).type
        if isinstance(meta, Meta):
            return _construct(context, meta.type, arguments)
    return context.call(name, *arguments)


def _apply(context: Context, node: syntax.Apply) -> Typed:
    if isinstance(node.target, syntax.Member) and node.target.name == "push" and len(node.arguments) == 1:
        stream, value = _operands(context, node, node.target.target, *node.arguments)
        return streams.push(context, stream, value)
    type_ = evaluate_type(context, node.target)
    return _construct(context, type_, _operands(context, node, *node.arguments))


def _construct(context: Context, type_: Type, arguments: list[Typed]) -> Typed:
    """`T(a, b)` builds a record from its fields. `T(a)` converts, by a function `convert` if there is one."""
    if len(arguments) == 1:
        if is_convertible(context, arguments[0].type, type_):
            return context.convert(arguments[0], type_)
        if converted := primitives.convert(context, arguments[0], type_, explicit=True):
            return converted
        if context.can_call("convert", type_value(type_), *arguments):
            return context.call("convert", type_value(type_), *arguments)
    if not isinstance(type_, Record) or len(arguments) != len(type_.parts):
        hint = f"its fields are {', '.join(type_.fields)}" if isinstance(type_, Record) else None
        raise context.error(f"{type_} cannot be made from {signature([each.type for each in arguments])}", hint)
    return joined(type_, [context.convert(*pair) for pair in zip(arguments, type_.parts, strict=True)])
