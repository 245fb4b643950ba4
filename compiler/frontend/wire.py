"""Values as the host sees them: in ordinary form, and laid out as the library's `to_wire` and `from_wire` say."""

from collections.abc import Callable, Iterator
from functools import partial

from pairc import isa

from .. import ir
from ..ir.structure import Block, Domain, Value, Words, constants
from .context import Body, Context
from .types import INT, Array, Record, Scalar, Type, Typed, elements, integer, joined, type_value, zero

MAX_UNROLLED_ENTRIES = 8


def wire_type(context: Context, type_: Type) -> Type | None:
    """What `to_wire` turns a record into, if there is such a function for it."""
    if not isinstance(type_, Record) or not context.can_call("to_wire", Typed(type_)):
        return None
    with context.emitting(Body(len(context.activations))):
        return context.call("to_wire", Typed(type_, tuple(Value(scalar.domain) for scalar in type_.scalars))).type


def raw_domains(context: Context, type_: Type) -> list[Domain]:
    return [context.word.domain] * _raw_size(context, type_)


def take(context: Context, type_: Type, raw: Words) -> Typed:
    """The value that the host's words stand for."""
    if outer := wire_type(context, type_):
        return context.convert(context.call("from_wire", type_value(type_), take(context, outer, raw)), type_)
    if isinstance(type_, Record) and "bytes" in type_.attributes:
        return Typed(type_, raw)
    if _is_element(type_):
        domains = [scalar.domain for scalar in type_.scalars]
        for word, scalar in zip(raw, type_.scalars, strict=True):
            if scalar.domain.plain:
                context.ranges.narrow(word, 0, 1 if scalar == context.bool else scalar.domain.modulus - 1)
        return Typed(type_, raw if domains[0].plain else context.emit(ir.Lift, raw, domains))
    if isinstance(type_, Array) and type_.length > MAX_UNROLLED_ENTRIES and not type_.scalars[0].domain.plain:
        element = type_.element
        outer = Array(wire_type(context, element) or element, type_.length)
        if context.can_call("from_wire", type_value(type_), Typed(outer)):
            return context.call("from_wire", type_value(type_), take(context, outer, raw))
        return Typed(type_, _map(context, raw, type_.length, lambda words: take(context, element, words).words))
    return joined(type_, [take(context, part, words) for part, words in raw_parts(context, type_, raw)])


def raw_parts(context: Context, type_: Type, raw: Words) -> Iterator[tuple[Type, Words]]:
    """The type of each part, with the host's words for it."""
    start = 0
    for part in type_.parts:
        size = _raw_size(context, part)
        yield part, raw[start : start + size]
        start += size


def give(context: Context, value: Typed) -> Words:
    """The words that the host reads for a value."""
    type_ = value.type
    if isinstance(type_, Record) and context.can_call("to_wire", value):
        return give(context, context.call("to_wire", value))
    if isinstance(type_, Record) and "bytes" in type_.attributes:
        return _cut_to_length(context, value, type_)
    if _is_element(type_):
        plain = value.words[0].domain.plain
        return value.words if plain else context.emit(ir.Lower, value.words, [context.word.domain] * type_.size)
    if isinstance(type_, Array) and type_.length > MAX_UNROLLED_ENTRIES and not type_.scalars[0].domain.plain:
        element = type_.element
        return _map(context, value.words, type_.length, lambda words: give(context, Typed(element, words)))
    return tuple(word for part in value.parts() for word in give(context, part))


def neutral_point(context: Context, type_: Record) -> Typed | None:
    """The point that the host knows as the neutral one, if the record has a form for the host."""
    layout = wire_type(context, type_) or type_
    if len(layout.parts) != 2 or (
        layout is not type_ and not context.can_call("from_wire", type_value(type_), Typed(layout))
    ):
        return None
    raw = tuple(map(context.word.domain.constant, _neutral_words(type_, layout.parts[0])))
    with context.apart():
        return take(context, type_, raw)


def _neutral_words(point: Record, coordinate: Type) -> tuple[int, ...]:
    """(0, 0) on a Weierstrass curve, and (0, 1) on an Edwards curve."""
    words = [0] * (2 * coordinate.size)
    words[coordinate.size] = int("edwards" in point.attributes)
    return tuple(words)


def describe(context: Context, type_: Type, on_wire: bool) -> isa.Type:
    """The type for a signature (`on_wire`), or as it lies in memory, for the debugger."""
    name = str(type_)
    if type_ == INT:
        return isa.INT_TYPE
    if isinstance(type_, Scalar):
        if type_.is_field:
            polynomials = type_.domain.polynomials
            return isa.FieldType(name, type_.domain.modulus, polynomials.polynomial if polynomials else 0)
        return isa.BoolType() if type_ == context.bool else isa.WordType(type_.domain.modulus)
    if isinstance(type_, Array):
        return isa.ArrayType(describe(context, type_.element, on_wire), type_.length)
    if isinstance(type_, Record) and type_.is_point:
        return _describe_point(context, type_, on_wire)
    layout = (on_wire and wire_type(context, type_)) or type_
    while isinstance(layout, Record) and "transparent" in layout.declaration.attributes:
        layout = layout.parts[0]
    if isinstance(layout, Scalar | Array) or (isinstance(layout, Record) and layout.is_point):
        return describe(context, layout, on_wire)
    if layout is not type_ and on_wire and wire_type(context, layout):
        return describe(context, layout, on_wire)
    if isinstance(layout, Record) and "extension" in layout.declaration.attributes:
        base = describe(context, layout.parts[0], on_wire)
        if isinstance(base, isa.FieldType | isa.ExtensionType):
            return isa.ExtensionType(name, base, len(layout.parts))
    if isinstance(layout, Record) and "bytes" in layout.declaration.attributes:
        return _describe_bytes(context, name, layout)
    names = layout.fields if isinstance(layout, Record) else [f"item{number}" for number in range(len(layout.parts))]
    return isa.RecordType(
        name, tuple(zip(names, (describe(context, part, on_wire) for part in layout.parts), strict=True))
    )


def _describe_bytes(context: Context, name: str, record: Record) -> isa.RecordType:
    kind = isa.LITTLE_ENDIAN_BYTES if "little_endian" in record.attributes else isa.BYTES
    words = [isa.WordType(1 << bits, kind) for bits in byte_widths(context, record)]
    names = list(record.fields)
    if len(names) != len(words):
        names = [f"word{number}" for number in range(len(words))]
    return isa.RecordType(name, tuple(zip(names, words, strict=True)), is_bytes=True)


def _cut_to_length(context: Context, value: Typed, record: Record) -> Words:
    words: Words = ()
    for word, bits in zip(value.words, byte_widths(context, record), strict=True):
        cut = Typed(context.word, (word,))
        if bits < context.word.domain.bits:
            cut = context.call("%", cut, integer(1 << bits))
        words += cut.words
    return words


def byte_widths(context: Context, record: Record) -> list[int]:
    """The bits on the host of each word of a record marked `bytes`: its `field_bytes`, or else all."""
    if set(record.scalars) != {context.word}:
        raise context.error(f"the fields of {record}, which is marked `bytes`, must be Words")
    word_bits = context.word.domain.bits
    if not context.can_call(".field_bytes", type_value(record)):
        return [word_bits] * record.size
    stated = context.call(".field_bytes", type_value(record))
    counts = list(stated.parts()) if isinstance(stated.type, Array) else [stated] * record.size
    if len(counts) != record.size:
        raise context.error(f"{record}.field_bytes needs an entry for each of its {record.size} words")
    widths = [8 * context.known(count, f"{record}.field_bytes") for count in counts]
    for bits in widths:
        if not 0 < bits <= word_bits:
            raise context.error(f"a field of {record} cannot have {bits // 8} bytes, in words of {word_bits} bits")
    return widths


def _describe_point(context: Context, type_: Record, on_wire: bool) -> isa.PointType:
    layout = (on_wire and wire_type(context, type_)) or type_
    while len(layout.parts) == 1:
        layout = layout.parts[0]
    if not layout.parts or (on_wire and len(layout.parts) != 2):
        raise context.error(f"the point {type_} needs a `to_wire` that gives its two affine coordinates")
    coordinate, is_edwards = layout.parts[0], "edwards" in type_.attributes

    def member(name: str) -> tuple[int, ...]:
        if (name == "generator" and not on_wire) or not context.can_call(f".{name}", type_value(type_)):
            return ()
        with context.emitting(Body(len(context.activations))):
            return tuple(constants(give(context, context.call(f".{name}", type_value(type_)))) or ())

    return isa.PointType(
        name=str(type_),
        coordinate=describe(context, coordinate, on_wire),
        model="edwards" if is_edwards else "weierstrass",
        identity=_neutral_words(type_, coordinate),
        generator=member("generator"),
        b=member("b"),
        coordinates=len(layout.parts),
        a=_signed(member("a"), coordinate) if is_edwards else _linear_term(context, type_, coordinate),
        nonresidue=-1 if on_wire else _signed(_square_of_root(context, coordinate), coordinate),
    )


def _linear_term(context: Context, point: Record, field: Type) -> int:
    """The a of a Weierstrass curve over a prime field, as a signature has it: −1 for 0, or else its residue."""
    if field.size != 1 or not context.can_call(".a", type_value(point)):
        return -1
    with context.apart():
        a = context.call(".a", type_value(point))
        words = constants(give(context, a)) if a.type == field else None
    return words[0] if words and words[0] else -1


def _square_of_root(context: Context, field: Type) -> tuple[int, ...]:
    """For a quadratic extension of a prime field, the lowest word of (0, 1)²."""
    if field.size != 2 or not context.can_call("*", Typed(field), Typed(field)):
        return ()
    root = Typed(field, tuple(scalar.domain.constant(word) for word, scalar in enumerate(field.scalars)))
    with context.apart():
        return tuple(constants(context.call("*", root, root).words[:1]) or ())


def _signed(words: tuple[int, ...], field: Type) -> int:
    """One word of a field as a signature has it: −1, which is also the default, or else its residue."""
    return words[0] if len(words) == 1 and words[0] != field.scalars[0].domain.modulus - 1 else -1


def _is_element(type_: Type) -> bool:
    is_flat = not isinstance(type_, Array) and all(isinstance(part, Scalar) for part in type_.parts)
    return is_flat and type_.size <= 2 and len(next(elements(zero(type_)))) == type_.size


def _raw_size(context: Context, type_: Type) -> int:
    if isinstance(type_, Array):
        return _raw_size(context, type_.element) * type_.length
    layout = wire_type(context, type_) or type_
    return 1 if isinstance(layout, Scalar) else sum(_raw_size(context, part) for part in layout.parts)


def _map(context: Context, array: Words, length: int, function: Callable[[Words], Words]) -> Words:
    """A loop that applies a function to each entry of an array; in place, if the entries keep their size."""
    index, size = Value(context.word.domain), len(array) // length
    with context.nested() as ops:
        source = context.emit(ir.Get, (index, *array), [word.domain for word in array[:size]])
        entry = function(source)
        domains = [word.domain for word in entry] * length
        carried = tuple(map(Value, domains))
        yields = context.emit(ir.Put, (index, *carried, *entry), domains)
    initial = tuple(domain.constant(0) for domain in domains)
    if len(entry) == size and constants(array) is None:
        ops[0].arguments, initial = (index, *carried), array
    count = context.word.domain.constant(length)
    loop = partial(ir.Loop, likely_rounds=length, blocks=(Block((index, *carried), ops, yields),))
    return context.emit(loop, (count, *initial), domains)
