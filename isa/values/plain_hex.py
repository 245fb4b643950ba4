"""The short way in for most of a large batch: elements of prime fields and points, written as pairc prints them."""

import re
from itertools import repeat
from typing import Any

from .signature import ExtensionType, FieldType, PointType, Type, base_field, size_of

_HEX = re.compile(r"0x[0-9a-f]{1,1000}")


def plain_hex_words(type_: Type, value: Any) -> list[int] | None:
    """None for any other type or form, and for a number that is too large."""
    texts = _texts(type_, value)
    if not texts or set(map(type, texts)) != {str} or not all(map(_HEX.fullmatch, texts)):
        return None
    field, words = base_field(type_), list(map(int, texts, repeat(16)))
    return words if not field.polynomial and max(words) < field.modulus else None


def _texts(type_: Type, value: Any) -> list[Any] | None:
    if type(type_) is FieldType:
        return [value]
    if type(type_) is ExtensionType and type(value) is list and len(value) == size_of(type_):
        return value
    if type(type_) is PointType and type(value) is dict and value.keys() == {"x", "y"}:
        x, y = _texts(type_.coordinate, value["x"]), _texts(type_.coordinate, value["y"])
        return x and y and x + y
    return None
