"""Values as users write them, in JSON or in Python, to the words that the host moves."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec import structs

from ..diagnostics import did_you_mean, warn
from .curves import curve_of
from .foreign import coefficients, is_field_element, plain
from .hashing import hash_to_field
from .numbers import byte_length, padded_length, read_number
from .plain_hex import plain_hex_words
from .point_bytes import point_from_bytes, with_parts_swapped
from .projective import affine
from .refusals import about, refusal, show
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

# snarkjs marks its files with this key, and adds others that describe them or follow from the rest.
SNARKJS_MARK = "protocol"
_HEX = re.compile(r"(?:0x)?([0-9a-f]*+)")


def encode_value(type_: Type, value: object, name: str, *, trusted: bool = False) -> list[int]:
    """The words of an input called `name`, in ordinary form. Only a `trusted` one may have unreduced numbers.

    Whether a point is on its curve and in its group is for the image's own checks to say.
    """
    return _Encoder(trusted).words(type_, value, name)


def encode_stream(
    element: Type, length: int | None, value: object, name: str, *, trusted: bool = False
) -> list[list[int]]:
    """The words of each element of a streamed input, which may have any length if `length` is None."""
    if length is None:
        value = plain(value)
        if not isinstance(value, list | tuple):
            raise refusal(name, f"must be a list of values of {element.name}")
        length = len(value)
    words, size = encode_value(ArrayType(element, length), value, name, trusted=trusted), size_of(element)
    return [words[index * size : (index + 1) * size] for index in range(length)]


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
        if words := plain_hex_words(type_, value):
            return self._in_order(type_, words, name) if type(type_) is PointType else words
        match type_:
            case FieldType() | ExtensionType() | ArrayType(element=FieldType() | ExtensionType()) if _is_message(value):
                return _from_message(type_, value, name)
            case FieldType() | WordType():
                return [read_number(type_, value, name, self._trusted)]
            case ExtensionType():
                return self._extension(type_, coefficients(type_, value, name), name)
            case PointType():
                return self._point(type_, plain(value), name)
            case BoolType():
                value = plain(value)
                if isinstance(value, bool | str) and str(value).lower() in ("true", "false"):
                    return [int(str(value).lower() == "true")]
                raise refusal(name, f"must be true or false, not {show(value)}")
            case ArrayType():
                value = plain(value)
                if not isinstance(value, list | tuple) or len(value) != type_.length:
                    wanted = f"{type_.length} values of {type_.element.name}"
                    raise refusal(name, f"must be a list of {wanted}, not {show(value)}")
                return self._list(type_.element, value, name)
            case RecordType(is_bytes=True):
                return _from_bytes(type_, plain(value), name)
            case RecordType():
                fields = dict(type_.fields)
                if isinstance(value, Mapping) and SNARKJS_MARK in value and fields.keys() <= value.keys():
                    value = {key: value[key] for key in fields}
                return self._fields(fields, plain(value), name)

    def _list(self, element: Type, values: Sequence[object], name: str) -> list[int]:
        words = []
        for index, each in enumerate(values):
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

    def _extension(self, type_: ExtensionType, value: object, name: str) -> list[int]:
        """One flat list; or a level at a time, as a list or by the names c0, c1 and so on."""
        size = size_of(type_)
        if isinstance(value, str | bytes):
            value = _written_coefficients(type_, value, name)
        if isinstance(value, list | tuple) and len(value) == size:
            return self._list(structs.replace(base_field(type_), name=type_.name), value, name)
        if isinstance(value, list | tuple | Mapping) and len(value) == 2 and type_.degree == 6 and size == 12:
            return self._interleaved_halves(type_, value, name)
        if isinstance(value, Mapping):
            return self._fields({f"c{number}": type_.base for number in range(type_.degree)}, value, name)
        if isinstance(value, list | tuple) and len(value) == type_.degree:
            return self._list(type_.base, value, name)
        raise refusal(name, f"must be a list of {size} numbers for {type_.name}, not {show(value)}")

    def _interleaved_halves(self, type_: ExtensionType, value: object, name: str) -> list[int]:
        """Six coefficients of the powers of w, from a tower's two halves: those of the even and of the odd powers."""
        half = ExtensionType(f"half of {type_.name}", type_.base, 3)
        tower = self._extension(ExtensionType(type_.name, half, 2), value, name)
        words = []
        for start in (0, 6, 2, 8, 4, 10):
            words += tower[start : start + 2]
        return words

    def _point(self, type_: PointType, value: object, name: str) -> list[int]:
        if value is None and type_.model == "weierstrass":  # py_ecc's infinity
            return list(type_.identity)
        if not isinstance(value, list | tuple | Mapping):
            return _written_point(type_, value, name)
        axes = "xyz" if len(value) == 3 else "xy"
        words = self._fields(dict.fromkeys(axes, type_.coordinate), value, name)
        if len(axes) == 3:
            # py_ecc's are projective, and its infinity may have any x and y.
            is_projective = not isinstance(value, Mapping) and all(map(is_field_element, value))
            try:
                words = affine(type_, words, is_projective)
            except ValueError as error:
                raise refusal(name, str(error)) from None
        return self._in_order(type_, words, name)

    def _in_order(self, type_: PointType, words: list[int], name: str) -> list[int]:
        if not self._trusted and len(words) == 4:
            _check_order_of_parts(type_, words, name)
        return words


def _written_point(type_: PointType, value: object, name: str) -> list[int]:
    named = {"infinity": type_.identity, "generator": type_.generator}
    if isinstance(value, str) and (word := value.strip().lower()) in named:
        if not named[word]:
            raise refusal(name, f"cannot be the generator: {type_.name} has none")
        return list(named[word])
    encoding = _hex(value)
    if encoding is None:
        hint = 'write generator, infinity, {"x": …, "y": …} or the hex of its bytes, two digits for each'
        if isinstance(value, str):
            hint = did_you_mean(value[:20], named) or hint
        raise refusal(name, f"must be a point, not {show(value)}", hint)
    try:
        words, doubt = point_from_bytes(type_, encoding)
    except ValueError as error:
        raise refusal(name, str(error)) from None
    if doubt:
        warn(about(name, doubt.message, doubt.hint))
    return words


def _check_order_of_parts(type_: PointType, words: list[int], name: str) -> None:
    """The image would refuse it too, but could not say why."""
    curve = curve_of(type_)
    if curve and not curve.has_words(words) and curve.has_words(with_parts_swapped(words)):
        hint = "pairc and snarkjs write an Fp2 as [c0, c1], and EIP-197 and Solidity as [c1, c0]; swap each pair"
        raise refusal(name, f"is not a valid {type_.name} with c0 first, but is on the curve with c1 first", hint)


def _written_coefficients(type_: ExtensionType, value: str | bytes, name: str) -> object:
    """RFC 9380's vectors have "0x…,0x…", and EIP-2537 has padded bytes. Both put c0 first."""
    if isinstance(value, str) and re.fullmatch(r"\s*0x\w+(?:,\s*0x\w+)++\s*", value):
        return value.split(",")
    encoding, length = _hex(value), byte_length(base_field(type_).modulus)
    if encoding is None or size_of(type_) != 2:
        return value
    half = len(encoding) // 2
    if len(encoding) == 2 * length:
        message = f"is ambiguous: {len(encoding)} bytes have c1 first for Zcash and EIP-197, and c0 first for arkworks"
        raise refusal(name, message, "write {c0: …, c1: …}")
    if len(encoding) == 2 * padded_length(length) and not any(encoding[: half - length] + encoding[half:-length]):
        return [int.from_bytes(encoding[:half]), int.from_bytes(encoding[half:])]
    return value


def byte_lengths(type_: RecordType) -> list[int]:
    return [byte_length(field.limit - 1) for _, field in type_.fields if isinstance(field, WordType)]


def _from_bytes(type_: RecordType, value: object, name: str) -> list[int]:
    lengths = byte_lengths(type_)
    given = _bytes(value, name, f"write two hex digits for each of its {sum(lengths)} bytes")
    if len(given) != sum(lengths):
        raise refusal(name, f"must have {sum(lengths)} bytes, not {len(given)}")
    rest = iter(given)
    orders = [byte_order(field) for _, field in type_.fields]
    return [int.from_bytes(islice(rest, length), order) for length, order in zip(lengths, orders, strict=True)]


def _is_message(value: object) -> bool:
    return (
        not isinstance(value, str | int | list)
        and isinstance(value, Mapping)
        and ("message" in value or "dst" in value)
    )


def _from_message(type_: Type, value: object, name: str) -> list[int]:
    given = _keys(value, ["message", "dst"], name)
    message = _bytes(plain(given["message"]), f"{name}.message", 'the message "abc" is written "616263"')
    tag = plain(given["dst"])
    if not isinstance(tag, str | bytes):
        raise refusal(f"{name}.dst", f"must be text, not {show(tag)}")
    try:
        return hash_to_field(
            message, tag.encode() if isinstance(tag, str) else tag, characteristic(type_), size_of(type_)
        )
    except ValueError as error:
        raise refusal(name, f"cannot be made from a message: {error}") from None


def _keys(value: object, keys: list[str], name: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping) or set(value) != set(keys):
        raise refusal(name, f"must be an object with the keys {', '.join(keys)}, not {show(value)}")
    return value


def _hex(value: object) -> bytes | None:
    """Specifications break long hex into lines, so it may hold white space."""
    if isinstance(value, bytes):
        return value
    match = _HEX.fullmatch("".join(value.lower().split())) if isinstance(value, str) else None
    return bytes.fromhex(match[1]) if match and len(match[1]) % 2 == 0 else None


def _bytes(value: object, name: str, hint: str) -> bytes:
    encoding = _hex(value)
    if encoding is None:
        raise refusal(name, f"must be hex, not {show(value)}", hint)
    return encoding
