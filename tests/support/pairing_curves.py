"""Small pairing-friendly curves, found by search, with a textbook pairing on py_ecc's fields as their oracle."""

from functools import cache
from itertools import count
from math import isqrt

from py_ecc.bn128.bn128_curve import add, multiply, neg
from py_ecc.fields.optimized_field_elements import FQ, FQ2, FQ12

from pairc.isa import is_prime


class Curve:
    """The first curve of a family from `start` on, away from 0, with α² = `alpha_squared` and this twist."""

    def __init__(self, family, start, twist, alpha_squared):
        self.family, self.twist, self.alpha_squared = family, twist, alpha_squared
        for self.z in count(start, 1 if start > 0 else -1):
            if self._find_primes() and pow(alpha_squared, self.p // 2, self.p) != 1 and self._find_twist():
                break
        real = self.xi.coeffs[0]
        # ξ = real + α, so (γ⁶ − real)² = α².
        modulus = (real**2 - alpha_squared, 0, 0, 0, 0, 0, -2 * real, 0, 0, 0, 0, 0)
        self.Fp12 = type("Fp12", (FQ12,), {"field_modulus": self.p, "FQ12_MODULUS_COEFFS": modulus})

    def _find_primes(self):
        z = self.z
        if self.family == "bn":
            self.p, self.trace = 36 * z**4 + 36 * z**3 + 24 * z**2 + 6 * z + 1, 6 * z**2 + 1
            self.r = self.p + 1 - self.trace
        else:
            self.r, self.trace = z**4 - z**2 + 1, z + 1
            self.p = (z - 1) ** 2 * self.r // 3 + z
        return (self.family == "bn" or z % 3 == 1) and is_prime(self.p) and is_prime(self.r) and self.p % 4 == 3

    def _find_twist(self):
        p, r = self.p, self.r
        self.Fp = type("Fp", (FQ,), {"field_modulus": p})
        self.Fp2 = type("Fp2", (FQ2,), {"field_modulus": p, "FQ2_MODULUS_COEFFS": (-self.alpha_squared, 0)})
        order = p + 1 - self.trace
        self.b = next(b for b in count(1) if multiply(self.point(self.Fp(b), 3), order) is None)
        self.g1 = multiply(self.point(self.Fp(self.b), 3), order // r)
        for real in range(1, 8):
            self.xi = self.Fp2([real, 1])
            if any(self.xi ** ((p * p - 1) // n) == self.Fp2.one() for n in (2, 3)):
                continue
            self.b2 = self.xi * self.b if self.twist == "M" else self.Fp2([self.b, 0]) / self.xi
            self.g2 = multiply(self.point(self.b2), self.twist_order() // r)
            if self.g2 and multiply(self.g2, r) is None:
                return True
        return False

    def twist_order(self):
        """Of the two sextic twists, that of the one whose order r divides (Hess, Smart and Vercauteren)."""
        trace = self.trace**2 - 2 * self.p
        f = isqrt((4 * self.p**2 - trace**2) // 3)
        orders = [self.p**2 + 1 - (trace + sign * 3 * f) // 2 for sign in (1, -1)]
        return next(order for order in orders if order % self.r == 0)

    def point(self, b, start=1):
        """Some point of y² = x³ + b."""
        x = b.one() * start
        while (y := self._root(x**3 + b)) is None:
            x += b.one()
        return x, y

    def _root(self, a):
        if isinstance(a, FQ):
            root = a ** ((self.p + 1) // 4)
            return root if root * root == a and a != 0 else None
        real, imaginary = map(self.Fp, a.coeffs)
        norm_root = self._root(real * real - imaginary * imaginary * self.alpha_squared)
        for sign in (1, -1) if norm_root is not None else ():
            if (x := self._root((real + norm_root * sign) / 2)) is not None:
                return self.Fp2([x.n, (imaginary / (x * 2)).n])
        return None

    def element(self, words):
        """Of the words of a `Tower`."""
        pairs = [words[2 * i : 2 * i + 2] for i in (0, 3, 1, 4, 2, 5)]
        return self.Fp12([c0 - self.xi.coeffs[0] * c1 for c0, c1 in pairs] + [c1 for _, c1 in pairs])

    def words(self, element):
        low, high = element.coeffs[:6], element.coeffs[6:]
        return [word for i in (0, 2, 4, 1, 3, 5) for word in ((low[i] + self.xi.coeffs[0] * high[i]) % self.p, high[i])]

    def _embedded(self, p, q):
        gamma = self.Fp12([0, 1] + [0] * 10)
        scale = gamma.inv() if self.twist == "M" else gamma
        x, y = (self.element([*each.coeffs] + [0] * 10) for each in q)
        return tuple(self.Fp12.one() * each.n for each in p), (x * scale**2, y * scale**3)

    def optimal_ate(self, p, q):
        """Cubed on a BLS12 curve."""
        p, q = self._embedded(p, q)
        f, t = miller(self.z if self.family == "bls12" else 6 * self.z + 2, q, p)
        if self.family == "bls12":
            return self._final(f) ** 3
        first, second = (tuple(each ** (self.p**n) for each in q) for n in (1, 2))
        return self._final(f * line(t, first, p) * line(add(t, first), neg(second), p))

    def tate(self, p, q):
        p, q = self._embedded(p, q)
        return self._final(miller(self.r - 1, p, q)[0])

    def _final(self, f):
        return f ** ((self.p**12 - 1) // self.r)

    def source(self, **changes):
        (x, y), q = self.g1, [f"Fp2{each.coeffs}" for each in self.g2]
        order = f"{{{self.family}_order(Z)}}"
        parts = {"z": self.z, "alpha": self.alpha_squared, "xi": f"Fp2{self.xi.coeffs}", "order1": order}
        parts |= {"order2": order, "b2": f"Fp2{self.b2.coeffs}", "g1": f"{x.n}, {y.n}", "g2": ", ".join(q)}
        return SOURCE.format(family=self.family, p=self.p, b=self.b, **parts | changes)


SOURCE = """use {family};
const Z = {z};
field Fp = prime({p});
type Fp2 = Quadratic<Fp, {alpha}>;
type Fp12 = Tower<Fp2, {{{xi}}}>;
type G1 = Point<Fp, {b}, {order1}>;
type G2 = Point<Fp2, {{{b2}}}, {order2}>;
type GT = Cyclotomic<Fp12, Z>;
const G1.generator = G1({g1}, 1);
const G2.generator = G2({g2}, 1);
const G1.curve = pairing_curve(G1, G2, GT);
const G2.curve = G1.curve;
"""

curve = cache(Curve)


def line(a, b, at):
    slope = a[0] ** 2 * 3 / (a[1] * 2) if a == b else (b[1] - a[1]) / (b[0] - a[0])
    return at[1] - a[1] - slope * (at[0] - a[0])


def miller(n, a, at):
    """Without the vertical lines, which the final exponentiation removes."""
    f, t = at[0].one(), a
    for bit in bin(abs(n))[3:]:
        f, t = f * f * line(t, t, at), add(t, t)
        if bit == "1":
            f, t = f * line(t, a, at), add(t, a)
    return (f, t) if n > 0 else (f.inv(), neg(t))


def wire(point):
    return [list(map(int, each.coeffs)) if isinstance(each, FQ2) else each.n for each in point]


def encoded(words, p):
    """The compressed form of the point with these words of x and y, or of infinity if they are all 0.

    It is Zcash's, or that of gnark-crypto's ecc/bn254/marshal.go where the bytes have only two bits to spare.
    """
    length = (p.bit_length() + 9) // 8
    x, y = words[: len(words) // 2][::-1], words[len(words) // 2 :][::-1]
    smallest, largest, infinity = (0x80, 0xA0, 0xC0) if 8 * length - p.bit_length() > 2 else (0x80, 0xC0, 0x40)
    flags = largest if y > [-each % p for each in y] else smallest
    body = b"".join(each.to_bytes(length) for each in x)
    return bytes([body[0] | (flags if any(y) else infinity)]) + body[1:]
