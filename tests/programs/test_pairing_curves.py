"""The one library on other curves: BLS12-377, BN254, and small ones of either family, sign of z and kind of twist."""

import re

import pytest
from py_ecc import optimized_bn128 as bn128
from py_ecc.bn128.bn128_curve import add, multiply, neg

import pairc
from pairc import PaircError
from support.pairing_curves import curve, wire
from support.programs import compiled, shipped
from support.vectors import vector

# With the shipped curves, these cover every family, sign and twist.
SMALL = [("bn", 9000, "M", -1), ("bn", -9000, "D", -2), ("bn", -9000, "M", -1), ("bls12", 3000, "M", -1)]
SMALL += [("bls12", -3000, "D", -2)]
PAIRING = "program test(p: G1, q: G2) -> (e: GT) { e = pairing(p, q); }"
ONE = [1] + [0] * 11


def test_bls12_377_gives_the_values_of_arkworks():
    program = shipped("bls12_377_pairing")
    assert program.machine.name == "universal"
    for case in vector("bls12-377/pairings.json"):
        assert program.run(p=case["p"], q=case["q"])["e"] == case["e"]
    for p, q in (("infinity", "generator"), ("generator", "infinity")):
        assert program.run(p=p, q=q).integers["e"] == ONE


@pytest.mark.parametrize(("x", "y"), [(0, 1), (2, 3), (-1, 0)], ids=["3", "6", "2"])
def test_bls12_377_refuses_points_of_small_order(x, y):
    program = shipped("bls12_377_pairing")
    with pytest.raises(PaircError, match="`p` is not a valid G1"):
        program.run(p=[x % program.machine.moduli[0], y], q="generator")


def test_bn254_passes_the_pairing_checks_of_eip_197():
    program, verdicts = shipped("bn254_pairing_check"), set()
    assert program.machine.name == "universal"
    for case in vector("eip197/bn256Pairing.json"):
        words = [int(case["Input"][start : start + 64], 16) for start in range(0, len(case["Input"]), 64)]
        pairs = [words[start : start + 6] for start in range(0, len(words), 6)]
        qs = [[[x0, x1], [y0, y1]] for _, _, x1, x0, y1, y0 in pairs]
        verdict = program.run(ps=[pair[:2] for pair in pairs], qs=qs)["ok"]
        assert verdict == bool(int(case["Expected"], 16)), case["Name"]
        verdicts.add(verdict)
    assert verdicts == {False, True}


def test_bn254_on_universal_equals_the_dual_core_within_its_bound():
    p, q = (wire(bn128.normalize(bn128.multiply(each, 1234567))) for each in (bn128.G1, bn128.G2))
    program = shipped("bn254_optimal_ate", machine="universal")
    result = program.run(p=p, q=q)
    assert result["e"] == shipped("bn254_optimal_ate").run(p=p, q=q)["e"]
    assert result.multiplications <= 14_500
    assert result.figures()["overlays"] <= 2
    assert program.run(p="infinity", q=q).integers["e"] == program.run(p=p, q="infinity").integers["e"] == ONE


@pytest.mark.parametrize("choice", SMALL[:2] + SMALL[3:], ids=str)
def test_a_new_curve_has_the_textbook_pairing_and_refuses_other_points(choice):
    c = curve(*choice)
    program = compiled(c.source() + PAIRING, validate=False)
    p, q = multiply(c.g1, 12345), multiply(c.g2, 6789)
    expected = c.optimal_ate(p, q)
    assert c.element(program.run(p=wire(p), q=wire(q)).integers["e"]) == expected != c.Fp12.one()
    assert program.run(p=wire(p), q="infinity").integers["e"] == ONE
    for outside in (c.point(c.b2), add(q, multiply(c.point(c.b2), c.r))):
        with pytest.raises(PaircError, match="`q` is not a valid G2"):
            program.run(p=wire(p), q=wire(outside))
    if c.family == "bls12":
        with pytest.raises(PaircError, match="`p` is not a valid G1"):
            program.run(p=wire(c.point(c.Fp(c.b), 3)), q=wire(q))


@pytest.mark.parametrize(
    ("choice", "call"), [(SMALL[2], "optimal_ate"), (SMALL[2], "tate"), (SMALL[3], "pairing")], ids=str
)
def test_the_thrifty_bodies_give_the_same(choice, call, tmp_path):
    c = curve(*choice)
    settings = {"field.characteristic": hex(c.p), "operations.mul2.nonresidue": c.alpha_squared, "registers": 64}
    path = tmp_path / "test.pair"
    path.write_text(c.source() + PAIRING.replace("pairing(", "pairing(" if call == "pairing" else f"{call}(GT, "))
    program = pairc.compile(path, machine="bn-dual-core", settings=settings, validate=False)
    expected = (c.tate if call == "tate" else c.optimal_ate)(c.g1, c.g2)
    assert c.element(program.run(p="generator", q="generator").integers["e"]) == expected
    for p, q in (("infinity", "generator"), ("generator", "infinity")):
        assert program.run(p=p, q=q).integers["e"] == ONE


def test_a_curve_as_it_was_written_for_the_release_still_serves():
    c = curve(*SMALL[1])
    # It needed no generators, and G1 may be the whole curve.
    source = re.sub(r"const G.\..*", "", c.source(order1=0)).replace("Tower", "Sextic")
    source += (
        "program test(p: G1, q: G2) -> (e: Fp12) { let e1 = optimal_ate(GT, p, q).value; e = e1 * square(2 * e1); }"
    )
    program = compiled(source, validate=False, strict=True)
    assert program.run(p=wire(c.g1), q="infinity").integers["e"] == [4] + [0] * 11
    words = program.run(p=wire(c.g1), q=wire(c.g2)).integers["e"]
    in_tower_order = [word for i in (0, 2, 4, 1, 3, 5) for word in words[2 * i : 2 * i + 2]]
    assert c.element(in_tower_order) == c.optimal_ate(c.g1, c.g2) ** 3 * 4


def _mistakes():
    c = curve(*SMALL[3])
    other = c.point(c.Fp(c.b), 3)
    yield {"z": c.z + 3}, "the modulus of Fp is neither"
    yield {"alpha": 4}, "the non-residue of Fp2 is a square"
    yield {"xi": f"Fp2{(c.xi**2).coeffs}"}, "ξ, the non-residue of Fp12, is a square"
    yield {"xi": f"Fp2{(c.xi**3).coeffs}"}, "ξ, the non-residue of Fp12, is a cube"
    yield {"order1": 0}, "the order of G1 is not"
    yield {"order2": 101}, "the order of G2 is not"
    yield {"b2": "Fp2(1, 5)"}, "the b of G2 is neither"
    yield {"g1": "1, 1"}, "the generator of G1 is not on its curve"
    yield {"g2": "1, 1"}, "the generator of G2 is not on its curve"
    yield {"g1": f"{other[0].n}, {other[1].n}"}, "the generator of G1 is not of the order"
    yield {"g2": ", ".join(f"Fp2{each.coeffs}" for each in c.point(c.b2))}, "the generator of G2 is not of the order"


@pytest.mark.parametrize(
    ("change", "message"), list(_mistakes()), ids=lambda each: each[:40] if str(each) == each else ""
)
def test_a_wrong_constant_is_named(change, message, tmp_path):
    (tmp_path / "mine.pair").write_text(curve(*SMALL[3]).source(**change))
    (tmp_path / "test.pair").write_text(f"use mine; {PAIRING}")
    with pytest.raises(PaircError, match=f"mine.pair:.*error: {message}"):
        pairc.compile(tmp_path / "test.pair")


def test_an_order_that_is_not_prime_is_named():
    # z = 19 gives a prime modulus, and the order 13 · 13 · 769.
    source = curve(*SMALL[3]).source(z=19).replace(str(curve(*SMALL[3]).p), "bls12_prime(19)")
    with pytest.raises(PaircError, match="an order that is not prime"):
        compiled(source + PAIRING, machine="universal")


@pytest.mark.parametrize("name", ["bls12_381", "bls12_377", "bn254", "bn256"])
def test_the_shipped_curves_pass_the_checks(name):
    source = f"""use private {name};
        program test(x: Fp) -> (y: Fp) {{ check_tower(G1.curve); check_groups(G1.curve); y = x; }}"""
    assert compiled(source, validate=False).run(x=5).integers["y"] == 5


@pytest.mark.parametrize("pairing", ["tate", "ate", "optimal_ate"])
def test_the_countermeasure_takes_no_product(pairing):
    protected, plain = shipped(f"bn_{pairing}").cost(), shipped(f"bn_{pairing}_unprotected").cost()
    assert (plain.outputs, plain.multiplications) == (protected.outputs, protected.multiplications)


@pytest.mark.parametrize("choice", [SMALL[1], SMALL[3]], ids=str)
def test_a_new_curve_has_products_rewrites_and_a_test_of_gt(choice):
    c = curve(*choice)
    program = compiled(
        c.source()
        + """program test(ps: G1[3], qs: G2[3], f: Fp12) -> (merged: GT, batched: GT, large: GT, valid: Bool[2]) {
            merged = pairing(ps[0], qs[0]) * pairing(ps[1], qs[1]) / pairing(ps[2], -qs[2]);
            var product = start_pairings(G1.curve, 2);
            for p, q in ps, qs { product = add_pair(product, p, q); }
            batched = finish(product);
            large = batched ** (2 ** 200 + 1);
            valid = [is_valid(batched), is_valid(GT(f))];
        }""",
        validate=False,
    )
    ps, qs = ([wire(multiply(point, k)) for k in ks] for point, ks in ((c.g1, (2, 3, 5)), (c.g2, (7, 11, 13))))
    # A cyclotomic element of another order.
    f = c.element(list(range(1, 13))) ** ((c.p**6 - 1) * (c.p**2 + 1))
    result = program.run(ps=ps, qs=qs, f=c.words(f)).integers
    expected = c.optimal_ate(c.g1, c.g2) ** (2 * 7 + 3 * 11 + 5 * 13)
    assert c.element(result["merged"]) == c.element(result["batched"]) == expected
    assert c.element(result["large"]) == expected ** (2**200 + 1)
    assert result["valid"] == [True, False]


def test_cofactors_are_cleared_for_a_positive_z():
    c = curve(*SMALL[3])
    source = """type E1 = G1.Whole; type E2 = G2.Whole; const E1.subgroup = G1; const E2.subgroup = G2;
        program test(p: E1, q: E2) -> (r: G1, s: G2, inside: Bool[3]) {
            (r, s) = (clear_cofactor(p), clear_cofactor(q));
            inside = [in_subgroup(p), in_subgroup(q), in_subgroup(E2(s))];
        }"""
    p, q = c.point(c.Fp(c.b), 3), c.point(c.b2)
    result = compiled(f"use private bls12; {c.source()} {source}", validate=False).run(p=wire(p), q=wire(q)).integers
    # Budroni and Pintore's map is the multiple by 3(z² − 1) times the cofactor.
    s = multiply(q, 3 * (c.z**2 - 1) * c.twist_order() // c.r)
    assert [list(result[name].values()) for name in "rs"] == [wire(neg(multiply(p, c.z - 1))), wire(s)]
    assert result["inside"] == [False, False, True]
