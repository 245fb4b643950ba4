"""Expressions, other than what a call does."""

from functools import partial
from typing import NamedTuple

from pairc.isa import did_you_mean

from .. import ir
from ..errors import CompileError
from . import doubts, primitives, streams, syntax
from .context import Context, NeedsConstant, NoConstant, Reported, Variable
from .filling import check_read, mask
from .intrinsics import common_type
from .limits import limit_index
from .modules import FIRST_TYPES, Module
from .names import declaration_of, find, named_file
from .overloads import POWER_HINT, evaluate_type, is_convertible, is_generic_type, match_parameters, signature, stand_in
from .spelled import spelled
from .types import (
    INT,
    NOTHING,
    Array,
    Meta,
    Power,
    Record,
    Stream,
    Tuple,
    Type,
    Typed,
    integer,
    joined,
    type_value,
    zero,
)
from .validity import check_constant, suspect_if_invalid

MAX_ARRAY_LENGTH = (1 << 16) - 1


def evaluate(context: Context, node: syntax.Node) -> Typed:
    context.spend(1)
    context.activation.location = node.location
    match node:
        case syntax.Name() | syntax.Member() | syntax.Index():
            part = _part(context, node)
            part.check_read(context)
            return part.value
        case syntax.Call():
            return _call(context, node)
        case syntax.Literal():
            if isinstance(node.value, bool):
                return context.truth(node.value)
            return doubts.written(context, integer(node.value))
        case syntax.Requirement():
            return _require(context, node)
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
            record = declaration_of(context, node.record)
            if not is_generic_type(record):
                context.evaluate(node.record)
                raise context.error(f"`{'.'.join(syntax.dotted(node.record)) or 'this'}` is not a generic record")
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
        if constant := spelled(context, value, type_):
            return constant
        if type_ == INT and value.type == context.word:
            raise context.error("expected an Int, which is known at compile time, not a Word")
        if isinstance(value.type, Power):
            raise context.error(f"expected {type_}, not a power of an Int", POWER_HINT)
        hint = (
            f"convert it, as in `{type_}(…)`" if type_.size == value.type.size == 1 and type_ != context.bool else None
        )
        raise context.error(f"expected {type_}, not {value.type}", "compare it" if type_ == context.bool else hint)
    if type_ == stand_in(context, value.type) or value.type == stand_in(context, type_):
        if type_ == stand_in(context, value.type) and not context.module.is_library:
            context.stand_ins[type_] = value.type
        return Typed(type_, value.words)
    if isinstance(value.type, Power) and not isinstance(type_, Record):
        base = convert(context, integer(value.type.base), type_)
        return context.call("**", base, Typed(value.type.exponent, value.words))
    if isinstance(type_, Record):
        lowest = convert(context, value, type_.parts[0]).words
        return Typed(type_, lowest + zero(type_).words[len(lowest) :])
    parts = [convert(context, *pair) for pair in zip(value.parts(), type_.parts, strict=True)]
    return primitives.convert(context, value, type_) or joined(type_, parts)


def _require(context: Context, node: syntax.Requirement) -> Typed:
    holds = convert(context, _operands(context, node, node.condition)[0], context.bool)
    if not holds.is_constant:
        raise context.error("`@require` needs its condition at compile time", "`assert` tests it", NeedsConstant)
    if not holds.words[0].constant:
        raise context.error(node.message)
    return NOTHING


class _Part(NamedTuple):
    """A value. If it is a known part of a variable, `start` is the position of its first word there."""

    value: Typed
    name: str = ""
    variable: Variable | None = None
    start: int = 0

    def check_read(self, context: Context) -> None:
        if self.variable:
            words = mask(self.start, self.start + len(self.value.words))
            check_read(context, self.name, self.variable, words, self.value.type)

    def at(self, type_: Type, words: slice) -> "_Part":
        return self._replace(value=Typed(type_, self.value.words[words]), start=self.start + words.start)


def _part(context: Context, node: syntax.Node) -> _Part:
    """A variable that is filled part by part may be read as far as it is filled."""
    part = _selected(context, node)
    context.observe(node, part.value)
    return part


def _selected(context: Context, node: syntax.Node) -> _Part:
    context.activation.location = node.location
    if isinstance(node, syntax.Name):
        variable = context.variable(node.name)
        if variable is None:
            return _Part(context.lookup(node.name))
        if variable.value is None:
            raise Reported
        return _Part(variable.value, node.name, variable)
    if isinstance(node, syntax.Member):
        if scope := named_file(context, node.target):
            return _Part(context.lookup(node.name, scope))
        return _member(context, node, _part(context, node.target))
    if isinstance(node, syntax.Index):
        return _index(context, node, _part(context, node.target))
    return _Part(context.evaluate(node))


def field_words(context: Context, type_: Type, name: str) -> tuple[Type, slice]:
    if not isinstance(type_, Record) or name not in type_.fields:
        hint = did_you_mean(name, type_.fields) if isinstance(type_, Record) else None
        if name in context.modules.functions:
            hint = f"there are no methods: write `{name}(x)`"
        # A condition may ask for `T.curve.order`, where a user's `T.curve` is some number of their own.
        kind = NoConstant if context.resolving else CompileError
        raise context.error(f"{type_} has no field `{name}`", hint, kind=kind)
    is_projective = type_.is_point and len(type_.parts) > 2
    if is_projective and context.modules.of(type_.declaration).is_library and not context.module.is_library:
        # Read by mistake, they are right for an input and silently wrong for any computed point.
        hint = f"write `affine(p).x`; or, for the projective ones, `let ({', '.join(type_.fields)}) = p;`"
        raise context.error(f"the coordinates of {type_} are projective, and are not read by name", hint)
    if "bytes" in type_.attributes:
        primitives.admit_wide_words(context)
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
        limit_index(context, index, length)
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
        return context.operate(ir.Get, type_, index, array)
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
        partial(ir.Digit, bits=bits), context.word, context.convert(integer(packed), context.word), index
    )
    context.ranges.narrow(digit.words[0], min(numbers), max(numbers))
    context.ranges.derive(digit.words[0], numbers.__getitem__, *index.words)
    return Typed(INT, digit.words)


def _operands(context: Context, node: syntax.Node, *operands: syntax.Node) -> list[Typed]:
    values = [context.evaluate(operand) for operand in operands]
    context.activation.location = node.location
    return values


def _storable(context: Context, value: Typed) -> Typed:
    if not value.words:
        raise context.error(f"{value.type} cannot be part of an array or a tuple")
    if isinstance(value.type, Power):
        raise context.error("a power of an Int cannot be part of an array or a tuple", POWER_HINT)
    return value


def _array_type(context: Context, element: Type, length: Typed) -> Array:
    number = context.known(length, "an array's length")
    if not 1 <= number <= MAX_ARRAY_LENGTH:
        raise context.error(f"an array has from 1 to {MAX_ARRAY_LENGTH:,} entries, not {number}")
    if not element.size:
        raise context.error(f"there is no array of {element}")
    return Array(context.sized(element), number)


def _index(context: Context, node: syntax.Index, target: _Part) -> _Part:
    (index,) = _operands(context, node, node.index)
    type_ = target.value.type
    if isinstance(type_, Meta):
        return _Part(type_value(_array_type(context, type_.type, index)))
    if not isinstance(type_, Stream) and index.words and index.is_constant:
        entry_type, words = entry_words(context, type_, index)
        assert words is not None
        return target.at(entry_type, words)
    if target.variable:
        target.variable.exposures += 1
    return _Part(entry(context, target.value, index))


def _member(context: Context, node: syntax.Member, target: _Part) -> _Part:
    context.activation.location = node.location
    owner, name = target.value, f".{node.name}"
    if not isinstance(owner.type, Meta):
        return target.at(*field_words(context, owner.type, node.name))
    function = context.exact_function(name, owner)
    if function is None and context.resolving:
        raise context.error(f"{owner.type.type} has no constant `{node.name}`", kind=NoConstant)
    if function is None:
        known = [each[1:] for each in context.modules.functions if each[0] == "." and context.can_call(each, owner)]
        raise context.error(f"{owner.type.type} has no constant `{node.name}`", did_you_mean(node.name, known))
    constant = context.call(name, owner)
    if not context.modules.of(function).is_library and not context.is_apart:
        with context.entering(node.name, function):
            check_constant(context, f"{owner.type.type}{name}", constant)
    return _Part(constant)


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
        if call.message is not None:
            raise context.error("only the built-in `assert`, as a statement of its own, takes a message")
        scope = named_file(context, call.qualifier) if call.qualifier else None
        if call.qualifier and not scope:
            done = [_method(context, call, call.qualifier, done)]
            continue
        arguments = done + _operands(context, call, *call.arguments[len(done) :])
        result = _named(context, call.name, arguments, scope)
        context.observe(call, result)
        done = [doubts.quotient(context, call, arguments, result) if call.name == "/" else result]
    return done[0]


def _method(context: Context, call: syntax.Call, target: syntax.Node, done: list[Typed]) -> Typed:
    """`stream.push(x)` is the only method. Else what stands before the brackets must be a type."""
    if call.name == "push" and len(call.arguments) == 1:
        stream, value = _operands(context, call, target, *call.arguments[len(done) :]) + done
        return streams.push(context, stream, value)
    type_ = evaluate_type(context, syntax.Member(call.location, target, call.name))
    return _construct(context, type_, done + _operands(context, call, *call.arguments[len(done) :]))


def _named(context: Context, name: str, arguments: list[Typed], scope: Module | None) -> Typed:
    variable = None if scope else context.variable(name)
    declaration = _constructor(context, name, scope)
    if isinstance(declaration, syntax.Record) and declaration.generics:
        given = [argument.type for argument in arguments]
        patterns = [field.type for field in declaration.fields]
        found = match_parameters(context, declaration, declaration.generics, patterns, given)
        if not found:
            hint = f"name its arguments, as in `{name}::<{', '.join(declaration.generics)}>(…)`, or use a `type`"
            raise context.error(f"cannot tell which `{name}` has the fields {signature(given)}", hint)
        record = context.instantiate(declaration, tuple(found[0][generic] for generic in declaration.generics))
        return _construct(context, record, arguments)
    if variable and variable.value and isinstance(variable.value.type, Meta):
        return _construct(context, variable.value.type.type, arguments)
    if not variable and (declaration or (name in ("Word", "Bool", "Int") and not scope)):
        meta = context.lookup(name, scope).type
        if isinstance(meta, Meta):
            return _construct(context, meta.type, arguments)
    return context.call(name, *arguments, scope=scope)


def _constructor(context: Context, name: str, scope: Module | None) -> syntax.Declaration | None:
    """The type that a call of this name makes, if any. The user's function hides the library's, so that it can grow."""
    owners = (scope or context.module).owners(name)
    if not owners or all(isinstance(owner.names[name], syntax.Constant) for owner in owners):
        return None
    functions = [context.modules.of(each) for each in context.modules.functions.get(name, ())]
    has_own = any(not each.is_library and each in (scope or context.module).visible for each in functions)
    if has_own and name not in FIRST_TYPES and all(owner.is_library for owner in owners):
        return None
    declaration = find(context, name, scope)
    return None if isinstance(declaration, syntax.Constant) else declaration


def _apply(context: Context, node: syntax.Apply) -> Typed:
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
        if constant := spelled(context, arguments[0], type_):
            return constant
    if not isinstance(type_, Record) or len(arguments) != len(type_.parts):
        hint = f"its fields are {', '.join(type_.fields)}" if isinstance(type_, Record) else None
        raise context.error(f"{type_} cannot be made from {signature([each.type for each in arguments])}", hint)
    record = joined(type_, [context.convert(*pair) for pair in zip(arguments, type_.parts, strict=True)])
    suspect_if_invalid(context, record)
    return record
