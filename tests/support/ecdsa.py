"""P-256 and secp256k1 by `cryptography`, and signatures that are forged for a chosen key to reach the rare cases."""

from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

PREHASHED = utils.Prehashed(SHA256())


@dataclass(frozen=True)
class Curve:
    """A point is (x, y), and infinity is None."""

    name: str
    type_name: str
    oracle: ec.EllipticCurve
    p: int
    n: int
    a: int
    b: int

    def public(self, secret):
        numbers = ec.derive_private_key(secret, self.oracle).public_key().public_numbers()
        return numbers.x, numbers.y

    def sign(self, secret, digest):
        der = ec.derive_private_key(secret, self.oracle).sign(digest, ec.ECDSA(PREHASHED, deterministic_signing=True))
        return utils.decode_dss_signature(der)

    def accepts(self, key, digest, r, s):
        public = ec.EllipticCurvePublicNumbers(*key, self.oracle).public_key()
        try:
            public.verify(utils.encode_dss_signature(r, s), digest, ec.ECDSA(PREHASHED))
        except InvalidSignature:
            return False
        return True

    def add(self, first, second):
        if first is None or second is None:
            return first or second
        (x1, y1), (x2, y2) = first, second
        if x1 == x2 and (y1 != y2 or y1 == 0):
            return None
        rise, run = (3 * x1 * x1 + self.a, 2 * y1) if x1 == x2 else (y2 - y1, x2 - x1)
        slope = rise * pow(run, -1, self.p)
        x = (slope * slope - x1 - x2) % self.p
        return x, (slope * (x1 - x) - y1) % self.p

    def times(self, k, point):
        total = None
        for bit in f"{k % self.n:b}":
            total = self.add(total, total)
            if bit == "1":
                total = self.add(total, point)
        return total

    def first_point(self, x):
        """The first point from this x on. Both moduli are 3 modulo 4."""
        square = (x**3 + self.a * x + self.b) % self.p
        y = pow(square, (self.p + 1) // 4, self.p)
        return (x, y) if y * y % self.p == square else self.first_point(x + 1)

    def forged(self, point, u1, u2, r=None):
        """A key, a digest, r and s for which the verifier computes u1·G + u2·key, and gets this point."""
        key = self.times(pow(u2, -1, self.n), self.add(point, self.times(-u1, self.public(1))))
        r = point[0] % self.n if r is None else r
        s = r * pow(u2, -1, self.n) % self.n
        return key, u1 * s % self.n, r, s


P256 = Curve(
    "p256",
    "P256",
    ec.SECP256R1(),
    2**256 - 2**224 + 2**192 + 2**96 - 1,
    0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
    -3,
    0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
)
SECP256K1 = Curve(
    "secp256k1",
    "Secp256k1",
    ec.SECP256K1(),
    2**256 - 2**32 - 977,
    0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141,
    0,
    7,
)
CURVES = (P256, SECP256K1)


def numbers(*values):
    return b"".join(value.to_bytes(32) for value in values)


def uncompressed(point):
    return b"\4" + numbers(*point)


def compressed(point):
    return bytes([2 + point[1] % 2]) + numbers(point[0])
