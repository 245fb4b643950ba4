"""Points as strings of bytes. The curve and the length tell the format, so none is guessed.

Compressed, they are Zcash's on Weierstrass and Edwards curves, gnark-crypto's with two spare bits, and SEC 1's.
Uncompressed, they are Zcash's, EIP-197's, EIP-2537's and SEC 1's. Bytes in arkworks's order are only told apart.
"""

from collections.abc import Callable
from typing import Literal

from ..diagnostics import Diagnostic
from .curves import Curve, Edwards, Pair, Weierstrass, curve_of, pair
from .numbers import byte_length, padded_length
from .signature import PointType, base_field

# By their number, the flags of a finite point and of infinity. The first are one more if y is the larger root.
FLAGS = {3: (0b100, 0b110), 2: (0b10, 0b01)}
UNCOMPRESSED_INFINITY = 0b010
# The flags of a smaller y, a larger y and infinity: from arkworks's `SWFlags` to gnark-crypto's.
ARKWORKS_FLAGS = {0b00: 0b10, 0b10: 0b11, 0b01: 0b01}
SEC1_INFINITY, SEC1_EVEN, SEC1_ODD, SEC1_UNCOMPRESSED = 0, 2, 3, 4

# Gives the words of x and y, or None for infinity.
Reader = Callable[[bytes], list[int] | None]


def point_from_bytes(point: PointType, encoding: bytes) -> tuple[list[int], Diagnostic | None]:
    """The words of x and y, and a warning if the bytes could mean another point.

    Raises `ValueError` for all but a canonical encoding of a point on the curve. Each message goes on from the name of
    the value: "is not a compressed G1: …".
    """
    other = _as_arkworks_reads(point, encoding)
    try:
        words = _read(point, encoding)
    except ValueError as error:
        if other is None:
            raise
        remedy = f"If these are arkworks's little-endian bytes, write {_spelt(point, other)}"
        raise ValueError(f"{error}. {remedy}") from None
    if other is None or words in (other, list(point.identity)) or _is_no_accident(point, words):
        return words, None
    message = "is read as gnark-crypto's big-endian bytes, but could be arkworks's little-endian ones, of another point"
    hint = f"write {_spelt(point, words)} for the first, or {_spelt(point, other)} for the second"
    return words, Diagnostic(message, hint=hint)


def _is_no_accident(point: PointType, words: list[int]) -> bool:
    """Over Fp2 a pairing's group is so tiny a part of the curve that bytes in the wrong order never land in it."""
    curve = curve_of(point)
    return isinstance(curve, Weierstrass) and curve.degree == 2 and curve.is_in_pairing_group(words)


def _read(point: PointType, encoding: bytes) -> list[int]:
    readers = _readers(point)
    lengths = list(readers)
    is_uncompressed = len(encoding) in lengths[1:] and len(encoding) > lengths[0]
    try:
        if not readers:
            raise ValueError("this curve has no such encoding")
        if len(encoding) not in readers:
            longer = " or ".join(str(length) for length in lengths if length > lengths[0])
            raise ValueError(
                f"it has {len(encoding)} bytes, not {lengths[0]}" + f" (uncompressed, {longer})" * bool(longer)
            )
        return readers[len(encoding)](encoding) or list(point.identity)
    except ValueError as error:
        form = "an uncompressed" if is_uncompressed else "a compressed"
        raise ValueError(f"is not {form} {point.name}: {error}") from None


def point_from_number(point: PointType, number: int) -> tuple[list[int], Diagnostic | None]:
    """The same for bytes that were written as one number, and so have lost their leading zeros."""
    needed = byte_length(number)
    length = min((length for length in _readers(point) if length >= needed), default=needed)
    return point_from_bytes(point, number.to_bytes(length))


def compress(point: PointType, words: list[int]) -> bytes | None:
    """None if no bytes would read back as these words: off the curve, or on one that has no such form."""
    curve = curve_of(point)
    is_infinite = isinstance(curve, Weierstrass) and tuple(words) == point.identity
    if curve is None or not (is_infinite or curve.has_words(words)):
        return None
    x, y = curve.coordinates(words)
    if isinstance(curve, Edwards):
        length = _edwards_length(curve)
        return (x[0] % 2 << 8 * length - 1 | y[0]).to_bytes(length, "little")
    if _takes_sec1(curve):
        if is_infinite:
            return bytes([SEC1_INFINITY])
        return bytes([SEC1_EVEN + y[0] % 2]) + x[0].to_bytes(byte_length(curve.p))
    length, flag_bits = _flagged_layout(curve)
    finite, infinite = FLAGS[flag_bits]
    flags = infinite if is_infinite else finite + _is_larger(curve, y)
    body = b"".join(word.to_bytes(length) for word in reversed(x[: curve.degree]))
    return _with_flags(body, flags, flag_bits)


def with_parts_swapped(words: list[int]) -> list[int]:
    """A point over Fp2, with c0 and c1 exchanged in each coordinate."""
    x0, x1, y0, y1 = words
    return [x1, x0, y1, y0]


def _readers(point: PointType) -> dict[int, Reader]:
    """By the length that each takes, the compressed form first."""
    curve = curve_of(point)
    if curve is None:
        return {}
    if isinstance(curve, Edwards):
        return {_edwards_length(curve): lambda encoding: _edwards(curve, encoding)}
    length = byte_length(curve.p)
    readers: dict[int, Reader] = {}
    if _takes_sec1(curve):
        readers[1 + length] = readers[1] = readers[1 + 2 * length] = lambda encoding: _sec1(curve, encoding)
    else:
        readers[curve.degree * _flagged_layout(curve)[0]] = lambda encoding: _compressed(curve, encoding)
    readers.setdefault(2 * curve.degree * length, lambda encoding: _uncompressed(curve, encoding))
    readers.setdefault(2 * curve.degree * padded_length(length), lambda encoding: _padded(curve, encoding))
    return readers


def _takes_sec1(curve: Weierstrass) -> bool:
    """The other forms are for a = 0, and need spare bits for their flags."""
    return curve.degree == 1 and (curve.a != 0 or curve.p.bit_length() % 8 == 0)


def _flagged_layout(curve: Curve) -> tuple[int, int]:
    """The fewest bytes for a coefficient that leave two bits for flags, and how many flags there are."""
    length = byte_length(curve.p << 2)
    return length, min(3, 8 * length - curve.p.bit_length())


def _is_larger(curve: Curve, y: Pair) -> bool:
    return y[::-1] > curve.negative(y)[::-1]


def _numbers(encoding: bytes, count: int, order: Literal["big", "little"] = "big") -> list[int]:
    length = len(encoding) // count
    return [int.from_bytes(encoding[start : start + length], order) for start in range(0, len(encoding), length)]


def _split_flags(encoding: bytes, flag_bits: int) -> tuple[int, bytes]:
    flags, first = divmod(encoding[0], 1 << 8 - flag_bits)
    return flags, bytes([first]) + encoding[1:]


def _with_flags(body: bytes, flags: int, flag_bits: int) -> bytes:
    return bytes([flags << 8 - flag_bits | body[0]]) + body[1:]


def _y_at(curve: Weierstrass, x: Pair) -> Pair:
    if max(x) >= curve.p:
        raise ValueError("its x is not below the modulus")
    y = curve.root(curve.right_side(x))
    if y is None:
        raise ValueError("no point of the curve has its x")
    return y


def _compressed(curve: Weierstrass, encoding: bytes) -> list[int] | None:
    """x is big-endian, highest coefficient first, beneath the flags."""
    _, flag_bits = _flagged_layout(curve)
    flags, body = _split_flags(encoding, flag_bits)
    finite, infinite = FLAGS[flag_bits]
    if flags == infinite and not any(body):
        return None
    if flags < min(finite, infinite):
        raise ValueError("its compression flag is clear")
    if flags not in (finite, finite + 1):
        raise ValueError("it has the infinity flag, and other bits too")
    x = pair(_numbers(body, curve.degree)[::-1])
    y = _y_at(curve, x)
    if _is_larger(curve, y) != (flags != finite):
        y = curve.negative(y)
    if _is_larger(curve, y) != (flags != finite):
        raise ValueError("its y is 0, and it has the flag of the larger y")
    return curve.words(x, y)


def _as_arkworks_reads(point: PointType, encoding: bytes) -> list[int] | None:
    """Its compressed form is gnark-crypto's backwards, with other flags. None if it would refuse these bytes."""
    curve = curve_of(point)
    if not isinstance(curve, Weierstrass) or _takes_sec1(curve):
        return None
    length, flag_bits = _flagged_layout(curve)
    if flag_bits != 2 or len(encoding) != curve.degree * length:
        return None
    flags, body = _split_flags(encoding[::-1], flag_bits)
    if flags not in ARKWORKS_FLAGS:
        return None
    try:
        return _compressed(curve, _with_flags(body, ARKWORKS_FLAGS[flags], flag_bits)) or list(point.identity)
    except ValueError:
        return None


def _spelt(point: PointType, words: list[int]) -> str:
    """Uncompressed, which has one reading alone."""
    length = byte_length(base_field(point).modulus)
    ordered = with_parts_swapped(words) if len(words) == 4 else words
    return "0x" + b"".join(word.to_bytes(length) for word in ordered).hex()


def _uncompressed(curve: Weierstrass, encoding: bytes) -> list[int] | None:
    """x and y, each with its highest coefficient first. Infinity has Zcash's flag if there is room, or is all zeros."""
    has_flags = -curve.p.bit_length() % 8 >= 3 and not _takes_sec1(curve)
    if has_flags:
        flags, body = _split_flags(encoding, 3)
        if flags == UNCOMPRESSED_INFINITY and not any(body):
            return None
        if not any(encoding):
            raise ValueError("it is all zeros, and infinity begins with the flag 40")
    elif not any(encoding):
        return None
    words = _numbers(encoding, 2 * curve.degree)
    if curve.degree == 2:
        words = with_parts_swapped(words)
    if curve.has_words(words):
        return words
    _refuse_other_orders(curve, encoding, "c1")
    if has_flags and flags:
        raise ValueError("it has flags that only a compressed point or infinity may have")
    raise _no_point(curve, words)


def _padded(curve: Weierstrass, encoding: bytes) -> list[int] | None:
    """As in EIP-2537: x and y, each with its lowest coefficient first, in whole words of the EVM. Infinity is zeros."""
    if not any(encoding):
        return None
    words = _numbers(encoding, 2 * curve.degree)
    if curve.has_words(words):
        return words
    _refuse_other_orders(curve, encoding, "c0")
    if byte_length(max(words)) > byte_length(curve.p):
        raise ValueError("the padding before a coordinate is not zero")
    raise _no_point(curve, words)


def _refuse_other_orders(curve: Curve, encoding: bytes, first: str) -> None:
    """Name the order in which the bytes would be a point, if there is one."""
    for order in ("big", "little"):
        words = _numbers(encoding, 2 * curve.degree, order)
        if curve.degree == 1:
            readings = {"": words}
        else:
            readings = {" with c0 first": words, " with c1 first": with_parts_swapped(words)}
        for parts, reading in readings.items():
            if curve.has_words(reading):
                expected = f" with {first} first" * (curve.degree == 2)
                raise ValueError(
                    f"{len(encoding)} bytes are big-endian{expected}, but these are a point if {order}-endian{parts}"
                )


def _no_point(curve: Curve, words: list[int]) -> ValueError:
    return ValueError(
        "a coordinate is not below the modulus" if max(words) >= curve.p else "it is no point of the curve"
    )


def _sec1(curve: Weierstrass, encoding: bytes) -> list[int] | None:
    """A byte of 0 for infinity; or of 2 or 3 for an even or an odd y, and x; or of 4, x and y. They are big-endian."""
    length, (kind, body) = byte_length(curve.p), (encoding[0], encoding[1:])
    lengths = {SEC1_INFINITY: 0, SEC1_EVEN: length, SEC1_ODD: length, SEC1_UNCOMPRESSED: 2 * length}
    if kind not in lengths:
        raise ValueError("it does not begin with 00, 02, 03 or 04, as in SEC 1")
    if len(body) != lengths[kind]:
        raise ValueError(f"it has {len(encoding)} bytes, not {1 + lengths[kind]}")
    if kind == SEC1_INFINITY:
        return None
    if kind == SEC1_UNCOMPRESSED:
        words = _numbers(body, 2)
    else:
        x = int.from_bytes(body)
        y, _ = _y_at(curve, (x, 0))
        words = [x, y if y % 2 == kind % 2 else curve.p - y]
    if not curve.has_words(words):
        raise _no_point(curve, words)
    return words


def _edwards_length(curve: Edwards) -> int:
    return byte_length(curve.p << 1)


def _edwards(curve: Edwards, encoding: bytes) -> list[int]:
    """y is little-endian, beneath the lowest bit of x. As in ZIP 216, x = 0 must have that bit clear."""
    p = curve.p
    odd, y = divmod(int.from_bytes(encoding, "little"), 1 << 8 * len(encoding) - 1)
    if y >= p:
        raise ValueError("its y is not below the modulus")
    root = curve.root(((y * y - 1) * pow(curve.d * y * y - curve.a, -1, p) % p, 0))
    if root is None or (odd and root[0] == 0):
        raise ValueError("no point of the curve has its y and its sign")
    x, _ = root
    return [x if x % 2 == odd else p - x, y]
