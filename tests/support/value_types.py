"""Types of ports, made of py_ecc's constants and not by the compiler."""

from py_ecc import bls12_381 as oracle
from py_ecc import bn128

from pairc.isa import ExtensionType, FieldType, PointType

P, Q = oracle.field_modulus, oracle.curve_order
FP, FQ = FieldType("Fp", P), FieldType("Fq", Q)
FP2 = ExtensionType("Fp2", FP, 2)
FP6 = ExtensionType("Fp6", FP2, 3)
JUBJUB_D = -10240 * pow(10241, -1, Q) % Q
JUBJUB_BASE = (
    0x11DAFE5D23E1218086A365B99FBF3D3BE72F6AFD7D1F72623E6B071492D1122B,
    0x1D523CF1DDAB1A1793132E78C866C0C33E26BA5CC220FED7CC3F870E59D292AA,
)


def words_of(point):
    return tuple(int(word) for coordinate in point for word in getattr(coordinate, "coeffs", [coordinate]))


G1 = PointType("G1", FP, "weierstrass", (0, 0), words_of(oracle.G1), (4,))
G2 = PointType("G2", FP2, "weierstrass", (0,) * 4, words_of(oracle.G2), (4, 4))
JUBJUB = PointType("Jubjub", FQ, "edwards", (0, 1), JUBJUB_BASE)

BN_FP = FieldType("Fp", bn128.field_modulus)
BN_G1 = PointType("G1", BN_FP, "weierstrass", (0, 0), words_of(bn128.G1), (3,))
BN_G2 = PointType(
    "G2", ExtensionType("Fp2", BN_FP, 2), "weierstrass", (0,) * 4, words_of(bn128.G2), words_of([bn128.b2])
)
