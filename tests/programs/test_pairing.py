import random

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar
from py_ecc import optimized_bls12_381 as bls

import pairc
from support.groups import P, Q, gt_value
from support.points import eip2537_numbers, from_py_ecc, point_of
from support.programs import compiled, shipped
from support.vectors import vector

ETHEREUM = "BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_"
ENGINES = ["native", "reference"]
EQUAL = "program equal(a: G1, b: G2, c: G1, d: G2) -> (ok: Bool) { ok = pairing(a, b) == pairing(c, d); }"


def g1(k):
    return bytes((G1Point() * Scalar(k % Q)).to_compressed_bytes()).hex()


def g2(k):
    return bytes((G2Point() * Scalar(k % Q)).to_compressed_bytes()).hex()


def gt(k):
    return gt_value(GT.pairing(G1Point() * Scalar(k % Q), G2Point()))


def random_pairs(count):
    generator = random.Random(count)
    return [(generator.randrange(Q), generator.randrange(Q)) for _ in range(count)]


def product(program, pairs, **options):
    """The run on the multiples of the generators, whose result is checked."""
    result = program.run(ps=[g1(a) for a, _ in pairs], qs=[g2(b) for _, b in pairs], **options)
    assert result.integers["e"] == gt(sum(a * b for a, b in pairs))
    return result


def fixed_product(count):
    return compiled(f"program fixed(ps: G1[{count}], qs: G2[{count}]) -> (e: GT) {{ e = pairing_product(ps, qs); }}")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["pairing", "pairing_paper"])
def test_the_pairing_of_the_generators_is_the_published_cube(name, engine):
    published = [int(each, 16) for each in vector("pairing/bls12_381_generators.json")["e_cubed"]]
    assert shipped(name).run(p="generator", q="generator", engine=engine).integers["e"] == published


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["pairing", "pairing_paper"])
def test_random_and_infinite_points_agree_with_arkworks(name, engine):
    for a, b in [*random_pairs(1), (0, 5), (5, 0), (0, 0)][: 4 if engine == "native" else 2]:
        assert shipped(name).run(p=g1(a), q=g2(b), engine=engine).integers["e"] == gt(a * b)


def test_the_pairing_is_py_eccs_to_the_power_minus_three():
    ((a, b),) = random_pairs(1)
    p, q = bls.multiply(bls.G1, a), bls.multiply(bls.G2, b)
    c = [int(each) for each in (bls.pairing(q, p) ** 3).inv().coeffs]
    expected = [each for j in (0, 2, 4, 1, 3, 5) for each in ((c[j] + c[j + 6]) % P, c[j + 6])]
    assert shipped("pairing").run(p=from_py_ecc(p), q=from_py_ecc(q)).integers["e"] == expected


def test_the_pairing_beats_the_published_one_without_an_overlay():
    ours, paper = shipped("pairing").cost(), shipped("pairing_paper").cost()
    assert paper.multiplications == pytest.approx(15_389, rel=0.01)
    assert ours.multiplications <= 12_450
    assert ours.cycles <= 0.88 * paper.cycles
    assert shipped("pairing").sizes()["overlays"] == 1


def test_the_pairing_is_faster_with_a_slow_memory_too():
    ours = shipped("pairing", timing="slow-memory", microcode="custom").run(p=g1(3), q=g2(5))
    assert ours.integers["e"] == gt(15)
    assert ours.cycles <= 0.99 * shipped("pairing_paper", timing="slow-memory").cost().cycles


@pytest.mark.parametrize("count", [0, 1, 2, 11, 12, 13, 24, 27])
def test_a_stream_of_pairs_may_end_anywhere_in_a_batch(count):
    product(shipped("pairing_product"), random_pairs(count))


def test_a_product_of_a_thousand_pairings():
    result = product(shipped("pairing_product"), random_pairs(20) * 50, trust_inputs=True)
    assert result.multiplications <= 12_450 + 999 * 3_500


@pytest.mark.parametrize("count", [3, 13, 50])
def test_fixed_arrays_whether_they_fit_the_memory_or_not(count):
    further = (product(fixed_product(count), random_pairs(count)).multiplications - 12_450) / (count - 1)
    assert further <= (3_400 if count == 3 else 3_500)


@pytest.mark.parametrize("position", range(3))
def test_a_pair_with_an_infinite_point_counts_as_one(position):
    for pair in [(0, 7), (7, 0), (0, 0)]:
        pairs = random_pairs(3)
        pairs[position] = pair
        product(fixed_product(3), pairs)
        product(shipped("pairing_product"), pairs)


def test_the_pairing_checks_of_eip_2537():
    def run(case):
        numbers = eip2537_numbers(case["Input"])
        pairs = [numbers[start : start + 6] for start in range(0, len(numbers), 6)]
        ps, qs = [point_of(each[:2]) for each in pairs], [point_of(each[2:]) for each in pairs]
        return shipped("pairing_check").run(ps=ps, qs=qs)

    for case in vector("eip2537/pairing_check_bls.json"):
        assert run(case)["ok"] == bool(int(case["Expected"], 16)), case["Name"]
    invalid = [case for case in vector("eip2537/fail-pairing_check_bls.json") if "length" not in case["ExpectedError"]]
    assert invalid
    for case in invalid:
        with pytest.raises(pairc.PaircError, match=r"the input `[pq]s\["):
            run(case)


@pytest.mark.parametrize(
    "scalars", [(6, 5, 3, 10), (6, 5, 3, 11), (6, 5, -3, 10), (1, 1, 1, 1), (0, 5, 3, 0), (0, 5, 3, 1), (2, 5, 0, 0)]
)
def test_two_pairings_are_compared_with_one_final_exponentiation(scalars):
    a, b, c, d = scalars
    result = compiled(EQUAL).run(a=g1(a), b=g2(b), c=g1(c), d=g2(d))
    assert result["ok"] == (a * b == c * d)
    assert result.multiplications <= 15_000


def test_products_inverses_and_inequality_share_one_loop():
    program = compiled("""program differ(p: G1[3], q: G2[3]) -> (differs: Bool) {
        differs = GT.one != pairing(p[0], q[0]) * inverse(pairing(p[1], q[1]) * pairing(p[2], q[2]));
    }""")
    for first in (31, 32):
        result = program.run(p=[g1(first), g1(2), g1(3)], q=[g2(1), g2(5), g2(7)])
        assert result["differs"] == (first != 31)
        assert result.multiplications <= 15_000 + 3_600


def test_an_accumulator_takes_hashed_messages_and_then_a_further_pair():
    program = compiled("""program aggregate(keys: G1[], us: Fp2[2][], signature: G2) -> (ok: Bool) {
        var product = start_pairings(8);
        for key, u in keys, us {
            product = add_pair(product, key, hash_to_g2(u));
        }
        ok = finish(add_pair(product, -G1.generator, signature)) == GT.one;
    }""")
    given = next(case["input"] for case in vector("bls-signatures/aggregate_verify.json") if case["output"])
    us = [{"message": each, "dst": ETHEREUM} for each in given["messages"]]
    assert program.run(keys=given["pubkeys"], us=us, signature=given["signature"])["ok"]
    assert not program.run(keys=given["pubkeys"], us=us[::-1], signature=given["signature"])["ok"]


def test_the_signatures_of_ethereum():
    for case in vector("bls-signatures/verify.json"):
        given = case["input"]
        u = {"message": given["message"], "dst": ETHEREUM}
        try:
            ok = shipped("bls_verify").run(public_key=given["pubkey"], u=u, signature=given["signature"])["ok"]
        except pairc.PaircError:
            assert "tampered" in case["name"]
            ok = False
        assert ok == case["output"], case["name"]
    assert shipped("bls_verify").cost().multiplications <= 20_000


def test_the_short_signatures_of_drand():
    chain, program = vector("drand/quicknet.json"), shipped("bls_verify_short")
    for beacon in chain["beacons"]:
        u = {"message": beacon["message"], "dst": chain["dst"]}
        for other in chain["beacons"]:
            result = program.run(public_key=chain["public_key"], u=u, signature=other["signature"])
            assert result["ok"] == (other is beacon)
    assert not program.run(public_key="infinity", u=u, signature="infinity")["ok"]
