"""Points and strings of bytes that are written as one long number, as specifications print them."""

from pairc import isa

from . import wire
from .context import Context
from .types import INT, Array, Record, Type, Typed, joined
from .validity import suspect_if_invalid

# A shorter number is no string of a point's bytes, but a mistake: `p = 0`.
FEWEST_BITS = 65


def spelled(context: Context, value: Typed, type_: Type) -> Typed | None:
    """The constant of this type that an Int stands for, or an array of Ints; None if it is not meant so."""
    if isinstance(type_, Array) and isinstance(value.type, Array) and type_.length == value.type.length:
        entries = [spelled(context, entry, type_.element) for entry in value.parts()]
        return joined(type_, list(filter(None, entries))) if all(entries) else None
    number = value.words[0].constant if value.type == INT else None
    if number is None or number < 0 or not isinstance(type_, Record):
        return None
    if type_.is_point:
        return _point(context, type_, number) if number.bit_length() >= FEWEST_BITS else None
    if "bytes" not in type_.attributes:
        return None
    if type_.parts == (context.word,) and number < context.word.domain.modulus:
        return Typed(type_, (context.word.domain.constant(number),))
    return _bytes(context, type_, number)


def _point(context: Context, type_: Record, number: int) -> Typed:
    # Only an Edwards curve needs its generator to tell its equation. On any other, this may be that generator.
    described = wire.describe(context, type_, on_wire="edwards" in type_.attributes)
    assert isinstance(described, isa.PointType)
    try:
        words, doubt = isa.point_from_number(described, number)
    except ValueError as error:
        raise context.error(f"this number {error}") from None
    if doubt:
        context.warn(f"this number {doubt.message}", doubt.hint)
    with context.apart():
        point = wire.take(context, type_, tuple(map(context.word.domain.constant, words)))
    suspect_if_invalid(context, point)
    return point


def _bytes(context: Context, type_: Record, number: int) -> Typed:
    if "little_endian" in type_.attributes:
        message = "this number is ambiguous: its digits may be little-endian bytes, or the number that they stand for"
        hint = "for the number, convert a Word or an element of a field; for the bytes of a point p, write compress(p)"
        raise context.error(message, hint)
    widths = wire.byte_widths(context, type_)
    if number >> sum(widths):
        raise context.error(f"this number has more than the {sum(widths) // 8} bytes of {type_}")
    lowest_first = []
    for bits in reversed(widths):
        number, piece = divmod(number, 1 << bits)
        lowest_first.append(context.word.domain.constant(piece))
    return Typed(type_, tuple(reversed(lowest_first)))
