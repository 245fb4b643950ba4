"""Compressed points: Zcash's on Weierstrass and Edwards curves, gnark-crypto's with two spare bits, and SEC 1's."""

from math import gcd

from .signature import PointType, characteristic, size_of

# How many coordinates follow each first byte.
SEC1_COORDINATES = {b"\x00": 0, b"\x02": 1, b"\x03": 1, b"\x04": 2}
# By their number, the flags of a finite point and of infinity. The first are one more if y is the larger root.
FLAGS = {3: (0b100, 0b110), 2: (0b10, 0b01)}
# Half of all numbers are non-squares, so this many tries fail only if the modulus is no prime.
TRIES = 128

# a + b·√n, where n is the non-residue of Fp2. An element of the prime field has b = 0.
Pair = tuple[int, int]


def decompress(point: PointType, encoding: bytes) -> list[int]:
    """The words of x and y. Raises `ValueError` for any encoding but the canonical one of a point on the curve."""
    if _takes_sec1(point):
        return _sec1(point, characteristic(point), encoding)
    return (_weierstrass if point.model == "weierstrass" else _edwards)(point, characteristic(point), encoding)


def _weierstrass(point: PointType, p: int, encoding: bytes) -> list[int]:
    """x is big-endian, highest coefficient first, beneath the flags."""
    degree, length = size_of(point.coordinate), -(-p.bit_length() // 8)
    flag_bits = min(3, 8 * length - p.bit_length())
    n = _nonresidue(point, p)

    def right_side(x: Pair) -> Pair:
        cube, b = _product(_product(x, x, n, p), x, n, p), _pair(point.b)
        return (cube[0] + b[0]) % p, (cube[1] + b[1]) % p

    gx, gy = _pair(point.generator[:degree]), _pair(point.generator[degree:])
    known_curve = point.b and degree <= 2 and (not point.generator or _product(gy, gy, n, p) == right_side(gx))
    if not known_curve or flag_bits not in FLAGS or (degree == 2 and pow(n, p // 2, p) != p - 1):
        raise ValueError("this curve has no such encoding")
    _expect_length(encoding, degree * length)
    flags, first = divmod(encoding[0], 1 << 8 - flag_bits)
    body = bytes([first]) + encoding[1:]
    finite, infinite = FLAGS[flag_bits]
    if flags == infinite and not any(body):
        return list(point.identity)
    if flags < min(finite, infinite):
        raise ValueError("its compression flag is clear")
    if flags not in (finite, finite + 1):
        raise ValueError("it has the infinity flag, and other bits too")
    x = tuple(int.from_bytes(body[start : start + length]) for start in reversed(range(0, len(body), length)))
    if max(x) >= p:
        raise ValueError("its x is not below the modulus")
    square = right_side(_pair(x))
    y = next((root for root in _roots(square, n, p) if _product(root, root, n, p) == square), None)
    if y is None or any(y[degree:]):
        raise ValueError("no point of the curve has its x")
    smaller, larger = sorted([y, (-y[0] % p, -y[1] % p)], key=lambda root: root[::-1])
    return [*x, *(smaller if flags == finite else larger)[:degree]]


def _nonresidue(point: PointType, p: int) -> int:
    """A signature leaves it out, but the generator tells it: the real part of y² = x³ + b is linear in it."""
    if len(point.generator) != 4 or not point.b:
        return -1
    x0, x1, y0, y1 = point.generator
    factor = y1**2 - 3 * x0 * x1**2
    if gcd(factor, p) != 1:
        return -1
    return (x0**3 + point.b[0] - y0**2) * pow(factor, -1, p) % p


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


def _roots(square: Pair, n: int, p: int) -> list[Pair]:
    """Candidates for a square root in Fp2, by way of the norm: one of them is right if any root exists."""
    a, b = square
    if b == 0:
        return [(_root(a, p), 0), (0, _root(a * pow(n, -1, p) % p, p))]
    norm = _root((a * a - n * b * b) % p, p)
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
