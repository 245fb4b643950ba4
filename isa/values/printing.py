"""The words that the host reads, as values in JSON or in Python. Each reads back as an input."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any

from .conversion import byte_lengths
from .numbers import byte_length
from .point_bytes import compress
from .polynomial_fields import digits
from .refusals import EXACT_IN_JSON
from .signature import (
    ArrayType,
    BoolType,
    ExtensionType,
    FieldType,
    PointType,
    RecordType,
    Type,
    WordType,
    base_field,
    byte_order,
    size_of,
)

_compressing = ContextVar("compressing", default=False)


def decode_value(type_: Type, words: Sequence[int], *, integers: bool = False) -> Any:
    """A value as JSON has it. Field elements are hex or ternary strings of their full length, unless `integers`."""
    return _decode(type_, iter(words), integers)


@contextmanager
def compressing_points(compressing: bool = True) -> Iterator[None]:
    """Within it, `decode_value` gives a point as the hex of its compressed form, where it has one."""
    token = _compressing.set(compressing)
    try:
        yield
    finally:
        _compressing.reset(token)


def _to_bytes(type_: RecordType, words: Iterator[int]) -> bytes:
    encoding = b""
    for (_, field), length in zip(type_.fields, byte_lengths(type_), strict=True):
        encoding += (next(words) % 256**length).to_bytes(length, byte_order(field))
    return encoding


def _prime_elements(field: FieldType, words: Iterable[int], integers: bool) -> list[int] | list[str]:
    if integers:
        return list(words)
    length = byte_length(field.modulus)
    limit = 1 << 8 * length
    return ["0x" + word.to_bytes(length).hex() if word < limit else hex(word) for word in words]


def _decode(type_: Type, words: Iterator[int], integers: bool) -> Any:
    match type_:
        case ExtensionType() if not (base := base_field(type_)).polynomial:
            return _prime_elements(base, islice(words, size_of(type_)), integers)
        case ExtensionType():
            return _decode(ArrayType(base_field(type_), size_of(type_)), words, integers)
        case BoolType():
            return bool(next(words))
        case WordType():
            return next(words) if integers or type_.limit <= EXACT_IN_JSON else hex(next(words))
        case FieldType() if (field := type_.arithmetic) and not integers:
            if field.characteristic == 3:
                return digits(next(words), 3).zfill(field.degree)
            hex_digits = (field.degree + 3) // 4
            return f"0x{next(words):0{hex_digits}x}"
        case FieldType():
            return _prime_elements(type_, [next(words)], integers)[0]
        case ArrayType():
            return [_decode(type_.element, words, integers) for _ in range(type_.length)]
        case RecordType(is_bytes=True):
            return "0x" + _to_bytes(type_, words).hex()
        case RecordType():
            return {key: _decode(field, words, integers) for key, field in type_.fields}
        case PointType():
            own = tuple(islice(words, size_of(type_)))
            if _compressing.get() and (encoding := compress(type_, list(own))):
                return "0x" + encoding.hex()
            # An Edwards curve's identity has coordinates like any other point.
            if type_.model == "weierstrass" and own == type_.identity:
                return "infinity"
            coordinates = _decode(ArrayType(type_.coordinate, type_.coordinates), iter(own), integers)
            return dict(zip("xyzt", coordinates, strict=False))
