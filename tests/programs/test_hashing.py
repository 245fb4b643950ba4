import pytest
from py_ecc import optimized_bls12_381 as bls
from py_ecc.bls import hash_to_curve as oracle
from py_ecc.optimized_bls12_381 import constants

import pairc
from support.groups import P
from support.points import eip2537_numbers, from_py_ecc, point_of, small_order_point_of_e2
from support.programs import compiled, shipped
from support.vectors import vector

MAPS = {
    1: (bls.FQ, oracle.map_to_curve_G1, oracle.clear_cofactor_G1),
    2: (bls.FQ2, oracle.map_to_curve_G2, oracle.clear_cofactor_G2),
}


def element(text):
    numbers = [int(each, 16) for each in text.split(",")]
    return numbers if len(numbers) == 2 else numbers[0]


def expected(group, us):
    field, to_curve, clear = MAPS[group]
    first, *others = (to_curve(field(u)) for u in us)
    return from_py_ecc(clear(bls.add(first, *others) if others else first))


@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize(("name", "suite"), [("hash", "RO"), ("map", "NU")])
def test_the_vectors_of_rfc_9380(group, name, suite):
    cases = vector(f"rfc9380/BLS12381G{group}_XMD_SHA-256_SSWU_{suite}_.json")
    for case in cases["vectors"]:
        u = {"message": case["msg"].encode().hex(), "dst": cases["dst"]}
        result = shipped(f"{name}_to_g{group}").run(u=u)
        assert result.integers["r"] == {axis: element(case["P"][axis]) for axis in "xy"}


@pytest.mark.parametrize(("group", "file"), [(1, "map_fp_to_G1_bls.json"), (2, "map_fp2_to_G2_bls.json")])
def test_the_maps_of_eip_2537(group, file):
    def run(case):
        u = eip2537_numbers(case["Input"])
        return shipped(f"map_to_g{group}").run(u=u[0] if group == 1 else u)

    for case in vector(f"eip2537/{file}"):
        assert run(case).integers["r"] == point_of(eip2537_numbers(case["Expected"]))
    unreduced = [case for case in vector(f"eip2537/fail-{file}") if "length" not in case["ExpectedError"]]
    assert unreduced
    for case in unreduced:
        with pytest.raises(pairc.PaircError, match="too large"):
            run(case)


def test_elements_at_which_the_map_has_no_denominator_or_a_zero_coefficient():
    pole = pow(-pow(11, -1, P), (P + 1) // 4, P)
    assert (11 * pole**2 + 1) % P == 0
    for u in (0, 1, P - 1, pole, P - pole):
        assert shipped("map_to_g1").run(u=u).integers["r"] == expected(1, [u])
    for u in ([0, 0], [0, 1], [0, 2], [1, 0], [P - 1, P - 1]):
        assert shipped("map_to_g2").run(u=u).integers["r"] == expected(2, [u])


def test_an_element_that_maps_into_the_kernel_of_the_isogeny_gives_infinity():
    u = 0x146850B3BDC2495ED73BB803DFAA951A88ABFF0ACB5C7AEAC52B48F3C808E87CE3885B98CE916E17CAEF21A6CBC6B598
    x, _, z = bls.optimized_swu_G1(bls.FQ(u))
    denominator = constants.ISO_11_MAP_COEFFICIENTS[1]
    assert sum((each * (x / z) ** power for power, each in enumerate(denominator)), bls.FQ(0)) == 0
    assert shipped("map_to_g1").run(u=u).integers["r"] == "infinity"
    assert shipped("hash_to_g1").run(u=[u, 5]).integers["r"] == expected(1, [5])


@pytest.mark.parametrize(("group", "u", "opposite"), [(1, 7, P - 7), (2, [3, 4], [P - 3, P - 4])])
def test_the_two_points_of_a_hash_may_be_equal_or_opposite(group, u, opposite):
    program = shipped(f"hash_to_g{group}")
    assert program.run(u=[u, u], engine="reference").integers["r"] == expected(group, [u, u])
    assert program.run(u=[u, opposite]).integers["r"] == "infinity"


def test_cofactors_are_cleared_from_points_of_small_order_and_of_the_subgroup():
    program = compiled(
        "program clear(p: E1, q: E2) -> (r: G1, s: G2) { (r, s) = (clear_cofactor(p), clear_cofactor(q)); }"
    )
    assert program.run(p={"x": 0, "y": 2}, q=small_order_point_of_e2()).integers == {"r": "infinity", "s": "infinity"}
    assert program.run(p="infinity", q="infinity").integers == {"r": "infinity", "s": "infinity"}
    assert program.run(p="generator", q="generator").integers == {
        "r": from_py_ecc(oracle.clear_cofactor_G1(bls.G1)),
        "s": from_py_ecc(oracle.clear_cofactor_G2(bls.G2)),
    }


def test_the_baseline_gives_the_same_point_at_the_published_cost():
    for u in (0, 1, 2, 3):
        result = shipped("hash_to_g1_paper").run(u=u)
        assert result.integers["r"] == expected(1, [u])
        assert result.multiplications == pytest.approx(1897, rel=0.01)


@pytest.mark.parametrize(("name", "most"), [("hash_to_g1", 1950), ("hash_to_g2", 5000)])
def test_the_cost_of_a_hash(name, most):
    assert shipped(name).cost().multiplications <= most
