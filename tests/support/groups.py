"""Oracles for the groups of `use bls12_381;`. Points are as programs take them and as `Result.integers` gives them."""

import random

from py_ecc import optimized_bls12_381 as bls

P, Q, Z = bls.field_modulus, bls.curve_order, 0xD201000000010000
_generator = random.Random(381)
# Around the points at which a scalar's parts and digits overflow, and then a few of no kind.
SCALARS = [0, 1, 2, Q - 1, Q - 2, Q - Z, Z, Z**2, Z**2 - 1, Z**3, Q // 2, 2**128, 2**254]
SCALARS += [_generator.randrange(Q) for _ in range(4)]


class Weierstrass:
    """py_ecc's curve."""

    infinity = "infinity"

    def __init__(self, generator):
        self._field = type(generator[0])
        self.generator = self._value(generator)

    def add(self, p, q):
        return self._value(bls.add(self._point(p), self._point(q)))

    def multiply(self, k, p):
        return self._value(bls.multiply(self._point(p), k % Q))

    def _point(self, p):
        one, zero = self._field.one(), self._field.zero()
        return (one, one, zero) if p == "infinity" else (self._field(p["x"]), self._field(p["y"]), one)

    def _value(self, point):
        if bls.is_inf(point):
            return "infinity"
        x, y = ([*map(int, each.coeffs)] if self._field is bls.FQ2 else int(each) for each in bls.normalize(point))
        return {"x": x, "y": y}


class Edwards:
    """a·x² + y² = 1 + d·x²·y² modulo Q, by the affine addition law on plain integers."""

    def __init__(self, a, d, x, y):
        self.a, self.d, self.generator, self.infinity = a, d, {"x": x, "y": y}, {"x": 0, "y": 1}

    def add(self, p, q):
        (x1, y1), (x2, y2) = p.values(), q.values()
        cross = self.d * x1 * x2 * y1 * y2
        x, y = (x1 * y2 + y1 * x2) * pow(1 + cross, -1, Q) % Q, (y1 * y2 - self.a * x1 * x2) * pow(1 - cross, -1, Q) % Q
        return {"x": x, "y": y}

    def multiply(self, k, p):
        total = self.infinity
        for bit in f"{abs(k):b}":
            total = self.add(total, total)
            total = self.add(total, p) if bit == "1" else total
        return total if k >= 0 else {"x": -total["x"] % Q, "y": total["y"]}


JUBJUB = Edwards(
    -1,
    -10240 * pow(10241, -1, Q) % Q,
    0x0926D4F32059C712D418A7FF26753B6AD5B9A7D3EF8E282747BF46920A95A753,
    0x57A1019E6DE9B67553BB37D0C21CFD056D65674DCEDBDDBC305632ADAAF2B530,
)
GROUPS = {"G1": Weierstrass(bls.G1), "G2": Weierstrass(bls.G2), "Jubjub": JUBJUB}


def gt_value(element):
    """The 12 coefficients of an element of arkworks' GT."""
    data = bytes.fromhex(str(element))
    return [int.from_bytes(data[start : start + 48], "little") for start in range(0, len(data), 48)]
