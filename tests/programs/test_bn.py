"""The BN pairings on the dual-core processor: known answers, bilinearity, EIP-197, and the bounds on their cycles."""

import random
from math import prod

import pytest
from py_ecc import optimized_bn128 as bn128
from py_ecc.fields.optimized_field_elements import FQ, FQ2, FQ12

from pairc import PaircError
from support.programs import shipped
from support.vectors import vector

Z = 0x6000000000001F2D
P = 36 * Z**4 + 36 * Z**3 + 24 * Z**2 + 6 * Z + 1
R = P - 6 * Z**2
# The published figures are 1,730,000, 1,206,000 and 821,000.
MOST_CYCLES = {"tate": 1_500_000, "ate": 980_000, "optimal_ate": 650_000}


class Fp(FQ):
    field_modulus = P


class Fp2(FQ2):
    field_modulus = P
    FQ2_MODULUS_COEFFS = (2, 0)


class Fp12(FQ12):
    """W⁶ = −1 − U, and U² = −2."""

    field_modulus = P
    FQ12_MODULUS_COEFFS = (3, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0)


def flat(field, u0, u6, words):
    """The oracle's element for the coefficients of U^j·W^i, where U = u0 + u6·W⁶."""
    return field(
        [real + u0 * each for real, each in zip(words[::2], words[1::2], strict=True)]
        + [u6 * each for each in words[1::2]]
    )


def bn256_element(words):
    return flat(Fp12, -1, -1, words)


def bn254_element(words):
    return flat(bn128.FQ12, -9, 1, words)


def cases(pairing):
    return [case for case in vector("bn256/pairings.json")["cases"] if case["pairing"] == pairing]


def multiple(k, point):
    x, y = (
        Fp2([int(part, 16) for part in each]) if isinstance(each, list) else Fp(int(each, 16))
        for each in point.values()
    )
    return wire(bn128.multiply((x, y, x.one()), k))


def wire(point):
    return {
        name: list(map(int, each.coeffs)) if isinstance(each, FQ2) else each.n
        for name, each in zip("xy", bn128.normalize(point), strict=True)
    }


@pytest.mark.parametrize("pairing", MOST_CYCLES)
def test_known_answers_within_the_cycles(pairing):
    program = shipped(f"bn_{pairing}")
    assert program.machine.sizes == {"r": 50}
    for case in cases(pairing):
        result = program.run(p=case["P"], q=case["Q"], trust_inputs=True)
        assert result["e"] == case["result"]
        assert result.cycles <= MOST_CYCLES[pairing]


@pytest.mark.parametrize("pairing", MOST_CYCLES)
def test_bilinear_on_random_points(pairing):
    generator, case = random.Random(pairing), cases(pairing)[0]
    a, b = generator.randrange(1, R), generator.randrange(1, R)
    result = shipped(f"bn_{pairing}").run(p=multiple(a, case["P"]), q=multiple(b, case["Q"]), trust_inputs=True)
    assert bn256_element(result.integers["e"]) == bn256_element([int(each, 16) for each in case["result"]]) ** (
        a * b % R
    )


@pytest.mark.parametrize("pairing", MOST_CYCLES)
@pytest.mark.parametrize(("p", "q"), [("infinity", "generator"), ("generator", "infinity"), ("infinity", "infinity")])
def test_an_infinite_point_gives_one(pairing, p, q):
    assert shipped(f"bn_{pairing}").run(p=p, q=q, trust_inputs=True).integers["e"] == [1] + [0] * 11


def test_inputs_are_checked():
    program, case = shipped("bn_optimal_ate"), cases("optimal_ate")[1]
    assert program.run(p=case["P"], q=case["Q"])["e"] == case["result"]
    assert program.run(p="infinity", q="infinity").integers["e"][0] == 1
    with pytest.raises(PaircError, match="`p` is not a valid G1"):
        program.run(p={"x": 1, "y": 3}, q="generator")
    # (1, y) lies on the twist, as y² = U, but outside the subgroup.
    half = pow(2, (P + 1) // 4, P) * pow(2, -1, P)
    y0 = next(root for each in (half, -half) if (root := pow(each, (P + 1) // 4, P)) ** 2 % P == each % P)
    y = [y0, pow(2 * y0, -1, P)]
    assert Fp2(y) ** 2 == Fp2([0, 1])
    with pytest.raises(PaircError, match="`q` is not a valid G2"):
        program.run(p="generator", q={"x": [1, 0], "y": y})


def test_bn254_equals_py_ecc():
    p, q = bn128.multiply(bn128.G1, 123456789), bn128.multiply(bn128.G2, 987654321)
    program = shipped("bn254_optimal_ate")
    assert program.machine.sizes == {"r": 56}
    assert bn254_element(program.run(p=wire(p), q=wire(q)).integers["e"]) == bn128.pairing(q, p)


def test_bn254_passes_the_pairing_cases_of_eip_197():
    values = {}
    for case in vector("eip197/bn256Pairing.json"):
        words = [int(case["Input"][start : start + 64], 16) for start in range(0, len(case["Input"]), 64)]
        pairs = [tuple(words[start : start + 6]) for start in range(0, len(words), 6)]
        for pair in set(pairs) - values.keys():
            x, y, x1, x0, y1, y0 = pair
            result = shipped("bn254_optimal_ate").run(p=[x, y], q=[[x0, x1], [y0, y1]], trust_inputs=True)
            values[pair] = bn254_element(result.integers["e"])
        product = prod((values[pair] for pair in pairs), start=bn128.FQ12.one())
        assert (product == bn128.FQ12.one()) == bool(int(case["Expected"], 16)), case["Name"]
    assert values
