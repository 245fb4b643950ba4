"""Zcash's compressed points, for Weierstrass and for Edwards curves, and the points of SEC 1."""

from math import gcd

from .signature import PointType, characteristic, size_of

COMPRESSED, INFINITY, LARGER = 0x80, 0x40, 0x20
# How many coordinates follow each first byte.
SEC1_COORDINATES = {b"\x00": 0, b"\x02": 1, b"\x03": 1, b"\x04": 2}
# Half of all numbers are non-squares, so this many tries fail only if the modulus is no prime.
TRIES = 128

# a + b·√n, where n is −1 in Fp2. An element of the prime field has b = 0.
Pair = tuple[int, int]


def decompress(point: PointType, encoding: bytes) -> list[int]:
    """The words of x and y. Raises `ValueError` for any encoding but the canonical one of a point on the curve."""
    if _takes_sec1(point):
        return _sec1(point, characteristic(point), encoding)
    return (_weierstrass if point.model == "weierstrass" else _edwards)(point, characteristic(point), encoding)


def _weierstrass(point: PointType, p: int, encoding: bytes) -> list[int]:
    """x is big-endian, highest coefficient first, beneath three flags."""
    degree, length = size_of(point.coordinate), -(-p.bit_length() // 8)

    def right_side(x: Pair) -> Pair:
        cube, b = _product(_product(x, x, -1, p), x, -1, p), _pair(point.b)
        return (cube[0] + b[0]) % p, (cube[1] + b[1]) % p

    gx, gy = _pair(point.generator[:degree]), _pair(point.generator[degree:])
    known_curve = point.b and degree <= 2 and (not point.generator or _product(gy, gy, -1, p) == right_side(gx))
    if not known_curve or 8 * length - p.bit_length() < 3 or (degree == 2 and p % 4 != 3):
        raise ValueError("this curve has no such encoding")
    _expect_length(encoding, degree * length)
    flags, body = encoding[0] & 0xE0, bytes([encoding[0] & 0x1F]) + encoding[1:]
    if not flags & COMPRESSED:
        raise ValueError("its compression flag is clear")
    if flags & INFINITY:
        if flags & LARGER or any(body):
            raise ValueError("it has the infinity flag, and other bits too")
        return list(point.identity)
    x = tuple(int.from_bytes(body[start : start + length]) for start in reversed(range(0, len(body), length)))
    if max(x) >= p:
        raise ValueError("its x is not below the modulus")
    square = right_side(_pair(x))
    y = next((root for root in _roots(square, p) if _product(root, root, -1, p) == square), None)
    if y is None or any(y[degree:]):
        raise ValueError("no point of the curve has its x")
    smaller, larger = sorted([y, (-y[0] % p, -y[1] % p)], key=lambda root: root[::-1])
    return [*x, *(larger if flags & LARGER else smaller)[:degree]]


def _takes_sec1(point: PointType) -> bool:
    """The other forms are for a = 0, and need spare bits for their flags."""
    if point.model != "weierstrass" or len(point.b) != 1:
        return False
    return point.linear_term != 0 or characteristic(point).bit_length() % 8 == 0


def _sec1(point: PointType, p: int, encoding: bytes) -> list[int]:
    """A byte of 0 for infinity; or of 2 or 3 for an even or an odd y, and x; or of 4, x and y. They are big-endian."""
    length = -(-p.bit_length() // 8)
    coordinates = SEC1_COORDINATES.get(encoding[:1])
    if coordinates is None:
        raise ValueError("it does not begin with 00, 02, 03 or 04, as in SEC 1")
    _expect_length(encoding, 1 + coordinates * length)
    if not coordinates:
        return list(point.identity)
    x = int.from_bytes(encoding[1 : 1 + length])
    square = (x**3 + point.linear_term * x + point.b[0]) % p
    if coordinates == 2:
        y = int.from_bytes(encoding[1 + length :])
    else:
        root = _root(square, p)
        y = root if root % 2 == encoding[0] % 2 else p - root
    if max(x, y) >= p or y * y % p != square:
        raise ValueError("it is no point of the curve")
    return [x, y]


def _edwards(point: PointType, p: int, encoding: bytes) -> list[int]:
    """y is little-endian, beneath the lowest bit of x. As in ZIP 216, x = 0 must have that bit clear."""
    gxx, gyy = (word**2 % p for word in _pair(point.generator))
    if len(point.generator) != 2 or gcd(gxx * gyy, p) != 1:
        raise ValueError("this curve has no such encoding")
    d = (point.a * gxx + gyy - 1) * pow(gxx * gyy, -1, p)
    length = p.bit_length() // 8 + 1
    _expect_length(encoding, length)
    odd, y = divmod(int.from_bytes(encoding, "little"), 1 << 8 * length - 1)
    if y >= p:
        raise ValueError("its y is not below the modulus")
    square = (y * y - 1) * pow(d * y * y - point.a, -1, p) % p
    x = _root(square, p)
    if x * x % p != square or (odd and x == 0):
        raise ValueError("no point of the curve has its y and its sign")
    return [x if x % 2 == odd else p - x, y]


def _expect_length(encoding: bytes, length: int) -> None:
    if len(encoding) != length:
        raise ValueError(f"it has {len(encoding)} bytes, not {length}")


def _pair(words: tuple[int, ...]) -> Pair:
    first, second, *_ = (*words, 0, 0)
    return first, second


def _product(left: Pair, right: Pair, n: int, p: int) -> Pair:
    return (left[0] * right[0] + n * left[1] * right[1]) % p, (left[0] * right[1] + left[1] * right[0]) % p


def _roots(square: Pair, p: int) -> list[Pair]:
    """Candidates for a square root in Fp2, by way of the norm: one of them is right if any root exists."""
    a, b = square
    if b == 0:
        return [(_root(a, p), 0), (0, _root(-a % p, p))]
    norm = _root((a * a + b * b) % p, p)
    reals = (_root((a + sign * norm) * (p + 1) // 2 % p, p) for sign in (1, -1))
    return [(real, b * pow(2 * real, -1, p) % p) for real in reals if real]


def _root(square: int, p: int) -> int:
    """A square root if there is one, by Cipolla's method; else some other number."""
    if p % 4 == 3:
        return pow(square, (p + 1) // 4, p)
    t = next((t for t in range(TRIES) if pow(t * t - square, (p - 1) // 2, p) == p - 1), None)
    if t is None:
        return 0
    power, n = (1, 0), t * t - square
    for bit in f"{(p + 1) // 2:b}":
        power = _product(power, power, n, p)
        power = _product(power, (t, 1), n, p) if bit == "1" else power
    return power[0]
