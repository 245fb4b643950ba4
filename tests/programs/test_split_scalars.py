"""Multiples and powers by split scalars on other curves than BLS12-381, against py_ecc's arithmetic."""

import random

import pytest
from py_ecc import optimized_bn128 as bn128
from py_ecc.bn128.bn128_curve import multiply

import pairc
from support.pairing_curves import curve, wire
from support.programs import compiled
from support.vectors import vector

MULTIPLE = "program f(secret k: Fq, p: {0}) -> (r: {0}) {{ r = k * p; }}"
POWER = "program f(secret k: Fq, a: GT) -> (r: GT) { r = a ** k; }"
ALL_THREE = """program f(k: Fq, p: G1, q: G2, a: GT) -> (kp: G1, kq: G2, power: GT) {
    (kp, kq, power) = (k * p, k * q, a ** k);
}"""
BN254_Z, BLS12_377_Z = 0x44E992B44A6909F1, 0x8508C00000000001
BLS12_377_ORDER = BLS12_377_Z**4 - BLS12_377_Z**2 + 1


def edge_scalars(radix, order):
    """Around the powers of the radix; and those whose last window doubles the sum before it, or cancels it."""
    scalars = [0, 1, 2, order // 2, 2 ** (order.bit_length() - 1), random.Random(order).randrange(order)]
    scalars += [radix**j + offset for j in (1, 2, 3) for offset in (-1, 0, 1)]
    scalars += [2 * (a + b * radix**2) for a, b in ((1, 1), (31, -31), (15, 17))]
    return [each % order for k in scalars for each in (k, -k)]


def on_bn254(source):
    return compiled(f"use bn254; {source}", machine="universal")


def as_value(point):
    return dict(zip("xy", wire(point), strict=True)) if point else "infinity"


def of_bn128(point):
    return "infinity" if bn128.is_inf(point) else as_value(bn128.normalize(point))


@pytest.mark.parametrize(("group", "most_products"), [("G1", 1_700), ("G2", 3_400)])
def test_multiples_on_bn254(group, most_products):
    program, point = on_bn254(MULTIPLE.format(group)), bn128.multiply(getattr(bn128, group), 7)
    scalars = edge_scalars(6 * BN254_Z**2, bn128.curve_order)
    results = program.run_batch([{"k": k, "p": of_bn128(point)} for k in scalars], trust_inputs=True)
    assert [each.integers["r"] for each in results] == [of_bn128(bn128.multiply(point, k)) for k in scalars]
    results.append(program.run(k=5, p="infinity"))
    assert results[-1].integers["r"] == "infinity"
    assert len({each.cycles for each in results}) == 1
    program.check()
    # An inversion by Fermat's power takes about 300 more.
    assert results[0].multiplications < most_products + 320


def test_the_multiples_of_eip_196():
    program = on_bn254(MULTIPLE.format("G1"))
    for case in vector("eip197/bn256ScalarMul.json"):
        words = bytes.fromhex(case["Input"]).ljust(96, b"\0")[:96] + bytes.fromhex(case["Expected"])
        x, y, k, *expected = (int.from_bytes(words[i : i + 32]) for i in range(0, 160, 32))
        result = program.run(k=k % bn128.curve_order, p={"x": x, "y": y} if y else "infinity").integers["r"]
        assert result == (dict(zip("xy", expected, strict=True)) if any(expected) else "infinity"), case["Name"]


def test_powers_on_bn254():
    def words(element):
        c = [int(each) for each in element.coeffs]
        return [word % bn128.field_modulus for j in range(6) for word in (c[j] + 9 * c[j + 6], c[j + 6])]

    base = bn128.pairing(bn128.G2, bn128.G1)
    for k in edge_scalars(6 * BN254_Z**2, bn128.curve_order)[1:14]:
        assert on_bn254(POWER).run(k=k, a=words(base), trust_inputs=True).integers["r"] == words(base**k)


def test_bls12_377_gives_the_multiples_and_powers_of_arkworks():
    program, cases = compiled(f"use bls12_377; {ALL_THREE}"), vector("bls12-377/pairings.json")
    base = next(case["e"] for case in cases if int(case["a"], 16) == int(case["b"], 16) == 1)

    def run(k):
        return program.run(k=k % BLS12_377_ORDER, p="generator", q="generator", a=base, trust_inputs=True).outputs

    for case in cases:
        a, b = int(case["a"], 16), int(case["b"], 16)
        assert (run(a)["kp"], run(b)["kq"], run(a * b)["power"]) == (case["p"], case["q"], case["e"])


def test_a_sum_of_multiples_and_a_constant_base_on_bn254():
    source = """program f(ks: Fq[2], ps: G1[2], k: Fq) -> (sum: G1, fixed: G2) {
        (sum, fixed) = (msm(ks, ps), k * G2.generator);
    }"""
    program = compiled(f"use bn254; {source}", machine="universal", table_bytes=8000, validate=False)
    assert any("comb" in line for line in program.explanation)
    for k in edge_scalars(6 * BN254_Z**2, bn128.curve_order)[::3]:
        result = program.run(ks=[k, 3], ps=["generator", "generator"], k=k, trust_inputs=True).integers
        assert result["sum"] == of_bn128(bn128.multiply(bn128.G1, k + 3))
        assert result["fixed"] == of_bn128(bn128.multiply(bn128.G2, k))


# Some parts of the first three just pass a whole number of windows, so that they are moved to either side of 0.
# The last is too small to be split.
SMALL = [("bn", -(2**19) // 5 * 2, "M", -1), ("bls12", 2**20, "D", -1), ("bls12", -(2**16) * 3, "M", -1)]
SMALL += [("bn", 200, "D", -1)]


@pytest.mark.parametrize("choice", SMALL, ids=str)
def test_each_group_of_a_small_curve(tmp_path, choice):
    small = curve(*choice)
    (tmp_path / "f.pair").write_text(f"{small.source()} field Fq = prime({small.r}); {ALL_THREE}")
    program = pairc.compile(tmp_path / "f.pair", machine="universal", validate=False)
    base = small.optimal_ate(small.g1, small.g2)
    c, real = [int(each) for each in base.coeffs], small.xi.coeffs[0]
    a = [word % small.p for j in (0, 2, 4, 1, 3, 5) for word in (c[j] + real * c[j + 6], c[j + 6])]
    scalars = edge_scalars(small.trace - 1, small.r)[1::3]
    for k in scalars:
        result = program.run(k=k % small.r, p="generator", q="generator", a=a, trust_inputs=True).integers
        assert result["kp"] == as_value(multiply(small.g1, k % small.r))
        assert result["kq"] == as_value(multiply(small.g2, k % small.r))
        assert small.element(result["power"]) == base**k
