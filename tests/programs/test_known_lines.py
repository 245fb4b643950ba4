"""Pairings with constant points of G2, against arkworks; and on a BN curve, against the pairing of an input."""

from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from support.groups import GROUPS, Q, gt_value
from support.programs import compiled, table_bytes

G1, G2 = GROUPS["G1"], GROUPS["G2"]
LINES_BYTES = 68 * 4 * 48


def pairing_to_the(k):
    return gt_value(GT.pairing(G1Point() * Scalar(k % Q), G2Point()))


def test_one_pairing():
    program = compiled("program f(secret p: G1) -> (e: GT) { e = pairing(p, G2.generator); }", table_bytes=16_000)
    for k in (0, 1, Q - 5):
        assert program.run(p=G1.multiply(k, G1.generator)).integers["e"] == pairing_to_the(k)
    assert table_bytes(program) == LINES_BYTES
    assert program.cost().cycles <= 2_300_000
    program.check()


def test_a_product_stores_the_lines_that_the_budget_allows():
    source = """const H = 7 * G2.generator;
    program f(ps: G1[4], q: G2) -> (e: GT) { e = pairing_product(ps, [H, q, G2.infinity, G2.generator]); }"""
    for stored in (1, 2):
        program = compiled(source, table_bytes=stored * LINES_BYTES + 1000, validate=False)
        assert table_bytes(program) == stored * LINES_BYTES
        for ks, n in [((2, 3, 4, 5), 11), ((0, 3, 4, 0), 11), ((2, 0, 0, 5), 11), ((1, 3, 4, -7), 0)]:
            result = program.run(ps=[G1.multiply(k, G1.generator) for k in ks], q=G2.multiply(n, G2.generator))
            assert result.integers["e"] == pairing_to_the(7 * ks[0] + n * ks[1] + ks[3])


def test_a_bn_curve():
    source = """use bn254;
    program f(p: G1, q: G2) -> (known: GT, given: GT) {
        (known, given) = (pairing_product([p, double(p)], [G2.generator, q]), pairing(3 * p, q));
    }"""
    program = compiled(source, machine="universal", table_bytes=20_000, validate=False)
    assert any("lines 1 body" in line for line in program.explanation)
    for p in ("generator", "infinity"):
        result = program.run(p=p, q="generator").integers
        assert result["known"] == result["given"]
