"""Values as users write them, in JSON or in Python, and as the words that the host moves."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from msgspec import structs

from ..diagnostics import Diagnostic, PaircError, did_you_mean
from .compression import decompress
from .hashing import hash_to_field
from .polynomial_fields import digits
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
    characteristic,
    parts,
    size_of,
)

# JSON readers that hold numbers as doubles lose nothing up to here.
EXACT_IN_JSON = 1 << 53
_NUMBER = re.compile(r"[0-9]{1,1000}|0[xX][0-9a-fA-F]{1,1000}")
_OBJECT_HINT = "coefficients have no names, and come lowest first; the only object here is {message: …, dst: …}"


def encode_value(type_: Type, value: object, name: str, *, trusted: bool = False) -> list[int]:
    """The words of an input called `name`, in ordinary form. Only a `trusted` one may have unreduced numbers.

    Whether a point is on its curve and in its group is for the image's own checks to say.
    """
    return _Encoder(trusted).words(type_, value, name)


def decode_value(type_: Type, words: Sequence[int], *, integers: bool = False) -> Any:
    """A value as JSON has it. Field elements are hex or ternary strings of their full length, unless `integers`."""
    return _decode(type_, iter(words), integers)


def default_words(type_: Type) -> list[int]:
    """Some valid value, for a run that only measures cost: ones and generators."""
    match type_:
        case PointType():
            return list(type_.generator or type_.identity)
        case ExtensionType():
            return [1] + [0] * (size_of(type_) - 1)
        case RecordType() | ArrayType():
            words = []
            for part, times in parts(type_):
                words += default_words(part) * times
            return words
        case WordType():
            return [min(1, type_.limit - 1)]
    return [1]


class _Encoder:
    def __init__(self, trusted: bool) -> None:
        self._trusted = trusted

    def words(self, type_: Type, value: object, name: str) -> list[int]:
        field = type_.element if isinstance(type_, ArrayType) else type_
        if isinstance(value, Mapping) and isinstance(field, FieldType | ExtensionType):
            if "message" in value or "dst" in value:
                return _from_message(type_, value, name)
            raise _refusal(name, f"must be {_shape(type_)}, not {_show(value)}", _OBJECT_HINT)
        match type_:
            case FieldType() if (trits := _trits(type_)) and not isinstance(value, int):
                return [_ternary(trits, value, name)]
            case FieldType():
                return [self._number(type_, type_.modulus, value, name)]
            case WordType():
                return [self._number(type_, type_.limit, value, name)]
            case BoolType():
                if isinstance(value, bool | str) and str(value).lower() in ("true", "false"):
                    return [int(str(value).lower() == "true")]
                raise _refusal(name, f"must be true or false, not {_show(value)}")
            case ExtensionType():
                base = structs.replace(base_field(type_), name=type_.name)
                return self._list(base, size_of(type_), value, name, f"numbers for {type_.name}")
            case ArrayType():
                return self._list(type_.element, type_.length, value, name, f"values of {type_.element.name}")
            case RecordType(is_bytes=True):
                return _from_bytes(type_, value, name)
            case RecordType():
                return self._fields(dict(type_.fields), value, name)
            case PointType():
                return self._point(type_, value, name)

    def _number(self, type_: Type, limit: int, value: object, name: str) -> int:
        if isinstance(value, str) and _NUMBER.fullmatch(text := value.strip()):
            value = int(text, 10 if text.isdecimal() else 16)
        if not isinstance(value, int) or isinstance(value, bool) or value < 0:
            hint = "write a whole number from 0 up, in decimal or as 0x and hex digits"
            raise _refusal(name, f"must be a number, not {_show(value)}", hint)
        if value >= limit and not self._trusted:
            raise _refusal(name, f"is too large for {type_.name}", f"it must be below {limit:#x}")
        return value

    def _list(self, element: Type, length: int, value: object, name: str, what: str) -> list[int]:
        if not isinstance(value, list | tuple) or len(value) != length:
            raise _refusal(name, f"must be a list of {length} {what}, not {_show(value)}")
        words = []
        for index, each in enumerate(value):
            words += self.words(element, each, f"{name}[{index}]")
        return words

    def _fields(self, fields: Mapping[str, Type], value: object, name: str) -> list[int]:
        if isinstance(value, list | tuple) and len(value) == len(fields):
            value = dict(zip(fields, value, strict=True))
        given = _keys(value, list(fields), name)
        words = []
        for key, type_ in fields.items():
            words += self.words(type_, given[key], f"{name}.{key}")
        return words

    def _point(self, type_: PointType, value: object, name: str) -> list[int]:
        if not isinstance(value, str | bytes):
            return self._fields({"x": type_.coordinate, "y": type_.coordinate}, value, name)
        named = {"infinity": type_.identity, "generator": type_.generator}
        if isinstance(value, str) and value.lower() in named:
            if not named[value.lower()]:
                raise _refusal(name, f"cannot be the generator: {type_.name} has none")
            return list(named[value.lower()])
        hint = 'write generator, infinity, {"x": …, "y": …} or the hex of a compressed point'
        if isinstance(value, str):
            hint = did_you_mean(value[:20], named) or hint
        encoding = _bytes(value, name, "a point", hint)
        return _explained(name, f"is not a compressed {type_.name}", lambda: decompress(type_, encoding))


def _shape(type_: Type) -> str:
    if isinstance(type_, ArrayType):
        return f"a list of {type_.length} values of {type_.element.name}"
    if isinstance(type_, ExtensionType):
        return f"a list of {size_of(type_)} numbers for {type_.name}"
    return "a number"


def _trits(field: FieldType) -> int:
    """How many digits an element of a ternary field has, and 0 for any other field."""
    return field.arithmetic.degree if field.arithmetic and field.arithmetic.characteristic == 3 else 0


def _ternary(trits: int, value: object, name: str) -> int:
    if not isinstance(value, str) or not re.fullmatch(f"[012]{{1,{trits}}}", value.strip()):
        hint = f"write up to {trits} coefficients, each 0, 1 or 2, the highest first"
        raise _refusal(name, f"must be a string of ternary digits, not {_show(value)}", hint)
    return int(value, 3)


def _bytes_for(number: int) -> int:
    return (number.bit_length() + 7) // 8


def _byte_lengths(type_: RecordType) -> list[int]:
    return [_bytes_for(field.limit - 1) for _, field in type_.fields if isinstance(field, WordType)]


def _from_bytes(type_: RecordType, value: object, name: str) -> list[int]:
    lengths = _byte_lengths(type_)
    given = _bytes(value, name, "hex", f"write two hex digits for each of its {sum(lengths)} bytes")
    if len(given) != sum(lengths):
        raise _refusal(name, f"must have {sum(lengths)} bytes, not {len(given)}")
    rest = iter(given)
    orders = [byte_order(field) for _, field in type_.fields]
    return [int.from_bytes(islice(rest, length), order) for length, order in zip(lengths, orders, strict=True)]


def _to_bytes(type_: RecordType, words: Iterator[int]) -> bytes:
    encoding = b""
    for (_, field), length in zip(type_.fields, _byte_lengths(type_), strict=True):
        encoding += (next(words) % 256**length).to_bytes(length, byte_order(field))
    return encoding


def _from_message(type_: Type, value: object, name: str) -> list[int]:
    given = _keys(value, ["message", "dst"], name)
    message = _bytes(given["message"], f"{name}.message", "hex", 'the message "abc" is written "616263"')
    tag = given["dst"]
    if not isinstance(tag, str | bytes):
        raise _refusal(f"{name}.dst", f"must be text, not {_show(tag)}")
    return _explained(
        name,
        "cannot be made from a message",
        lambda: hash_to_field(
            message, tag.encode() if isinstance(tag, str) else tag, characteristic(type_), size_of(type_)
        ),
    )


def _explained(name: str, verdict: str, compute: Callable[[], list[int]]) -> list[int]:
    try:
        return compute()
    except ValueError as error:
        raise _refusal(name, f"{verdict}: {error}") from None


def _keys(value: object, keys: list[str], name: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping) or set(value) != set(keys):
        raise _refusal(name, f"must be an object with the keys {', '.join(keys)}, not {_show(value)}")
    return value


def _bytes(value: object, name: str, what: str, hint: str) -> bytes:
    if isinstance(value, bytes):
        return value
    match = re.fullmatch(r"(?:0x)?([0-9a-f]*+)", value.strip().lower()) if isinstance(value, str) else None
    if match and len(match[1]) % 2 == 0:
        return bytes.fromhex(match[1])
    raise _refusal(name, f"must be {what}, not {_show(value)}", hint)


def _refusal(name: str, message: str, hint: str | None = None) -> PaircError:
    return PaircError(Diagnostic(f"the input `{name}` {message}", hint=hint))


def _show(value: object) -> str:
    match value:
        case list() | tuple():
            return f"a list of {len(value)}"
        case Mapping():
            return f"an object with the keys {', '.join(map(str, islice(value, 8)))}" if value else "an empty object"
        case None:
            return "null"
    text = hex(value) if isinstance(value, int) and abs(value) > EXACT_IN_JSON else str(value)
    return f"`{text}`" if len(text) <= 40 else f"`{text[:40]}…`"


def _decode(type_: Type, words: Iterator[int], integers: bool) -> Any:
    match type_:
        case BoolType():
            return bool(next(words))
        case WordType():
            return next(words) if integers or type_.limit <= EXACT_IN_JSON else hex(next(words))
        case FieldType() if (field := type_.arithmetic) and not integers:
            if field.characteristic == 3:
                return digits(next(words), 3).zfill(field.degree)
            hex_digits = (field.degree + 3) // 4
            return f"0x{next(words):0{hex_digits}x}"
        case FieldType() if integers:
            return next(words)
        case FieldType():
            hex_digits = 2 * _bytes_for(type_.modulus)
            return f"0x{next(words):0{hex_digits}x}"
        case ExtensionType():
            return _decode(ArrayType(base_field(type_), size_of(type_)), words, integers)
        case ArrayType():
            return [_decode(type_.element, words, integers) for _ in range(type_.length)]
        case RecordType(is_bytes=True):
            return "0x" + _to_bytes(type_, words).hex()
        case RecordType():
            return {key: _decode(field, words, integers) for key, field in type_.fields}
        case PointType():
            own = tuple(islice(words, size_of(type_)))
            # An Edwards curve's identity has coordinates like any other point.
            if type_.model == "weierstrass" and own == type_.identity:
                return "infinity"
            coordinates = _decode(ArrayType(type_.coordinate, type_.coordinates), iter(own), integers)
            return dict(zip("xyzt", coordinates, strict=False))
