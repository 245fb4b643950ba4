"""One word as people write it: an element of a field, or an integer."""

import re

from ..diagnostics import PaircError, warn
from .foreign import check_field, plain
from .refusals import about, refusal, show
from .signature import FieldType, WordType, word_limit

EVM_WORD_BYTES = 32
DIGEST_DIGITS = 64
# Nobody prints a shorter number as bare hex of a fixed length, but many pad a small decimal one with zeros.
FEWEST_BARE_DIGITS = 32
_NUMBER = re.compile(r"(?P<minus>[-−])?(?P<prefix>0[xX])?(?P<digits>[0-9a-fA-F]{1,1000})")


def byte_length(number: int) -> int:
    return (number.bit_length() + 7) // 8


def padded_length(length: int) -> int:
    """In whole words of the EVM, as EIP-2537 has a coordinate."""
    return length + -length % EVM_WORD_BYTES


def read_number(type_: FieldType | WordType, value: object, name: str, trusted: bool) -> int:
    """Only a `trusted` one may be too large. A field's element may be negative."""
    limit = word_limit(type_)
    if type(value) is int and 0 <= value < limit:
        return value
    check_field(type_, value, name)
    value = plain(value)
    number = _integer(type_, value, name)
    if number < 0:
        return _negated(type_, -number, name)
    if number >= limit and not trusted:
        raise refusal(name, f"is too large for {type_.name}", f"it must be below {limit:#x}{_reversal(value, limit)}")
    return number


def _integer(type_: FieldType | WordType, value: object, name: str) -> int:
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    if isinstance(type_, FieldType) and (field := type_.arithmetic) and field.characteristic == 3:
        return _ternary(field.degree, value, name)
    match = _NUMBER.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        raise _not_a_number(value, name)
    minus, prefix, digits = match.groups()
    number = int(digits, 16) if prefix else _without_prefix(type_, digits, name)
    return -number if minus else number


def _ternary(trits: int, value: object, name: str) -> int:
    if not isinstance(value, str) or not re.fullmatch(f"-?[012]{{1,{trits}}}", value.strip()):
        hint = f"write up to {trits} coefficients, each 0, 1 or 2, the highest first"
        raise refusal(name, f"must be a string of ternary digits, not {show(value)}", hint)
    return int(value, 3)


def _bare_hex_lengths(type_: FieldType | WordType) -> list[int]:
    """How many digits a value has where it is printed as bytes. A Word often holds a digest or a scalar."""
    length = byte_length(word_limit(type_) - 1)
    if 2 * length < FEWEST_BARE_DIGITS:
        return []
    lengths = {2 * length, 2 * padded_length(length)}
    if isinstance(type_, WordType):
        lengths.add(DIGEST_DIGITS)
    return sorted(lengths)


def _without_prefix(type_: FieldType | WordType, digits: str, name: str) -> int:
    """Hex if it has a letter and the length of the type's bytes. Digits alone are decimal, as in release 0.1."""
    lengths = _bare_hex_lengths(type_)
    as_hex = int(digits, 16)
    if not digits.isdecimal():
        if len(digits) in lengths:
            return as_hex
        hint = "hex needs 0x" + f", unless it has {' or '.join(map(str, lengths))} digits" * bool(lengths)
        raise refusal(name, f"must be a number, not {show(digits)}", hint)
    as_decimal = int(digits)
    if len(digits) in lengths and as_hex != as_decimal and as_hex < word_limit(type_):
        message = f"is read as the decimal number {as_decimal}, but its {len(digits)} digits could be hex, for {as_hex}"
        warn(about(name, message, f"write {as_decimal:#x} for the first, or {as_hex:#x} for the second"))
    return as_decimal


def _negated(type_: FieldType | WordType, magnitude: int, name: str) -> int:
    if isinstance(type_, WordType):
        raise refusal(name, f"is negative, and a {type_.name} is a whole number from 0 up")
    if magnitude >= type_.modulus:
        raise refusal(name, f"is too far below 0 for {type_.name}", f"it must be above -{type_.modulus:#x}")
    field = type_.arithmetic
    return field.subtract(0, magnitude) if field else type_.modulus - magnitude


def _reversal(value: object, limit: int) -> str:
    """The rest of a hint, for hex that fits only if its bytes are taken the other way round."""
    digits = value.strip().lower().removeprefix("0x") if isinstance(value, str) else ""
    if len(digits) != 2 * byte_length(limit - 1) or not digits.isalnum():
        return ""
    number = int.from_bytes(bytes.fromhex(digits), "little")
    return f". Hex is read big-endian; if these bytes are little-endian, write {number:#x}" * (number < limit)


def _not_a_number(value: object, name: str) -> PaircError:
    hint = "write a whole number, in decimal or as 0x and hex digits"
    if isinstance(value, bytes):
        hint = 'bytes may be big-endian or little-endian: say which, with int.from_bytes(…, "big") or "little"'
    elif isinstance(value, float):
        hint = "a float keeps only 53 bits, so digits may be lost already; give an integer, or its digits as a string"
    elif isinstance(value, bool):
        hint = "true and false are for a Bool; write 1 or 0"
    return refusal(name, f"must be a number, not {show(value)}", hint)
