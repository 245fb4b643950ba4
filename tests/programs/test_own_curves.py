"""Users' curves without a pairing. They are small, so that their points were counted one by one."""

from itertools import product

import pytest

import pairc
from support.ecdsa import Curve
from support.programs import compiled

P = 1009
SUM = "program t(p: C) -> (q: C) { q = p + C.generator; }"


def users_curve(form, generator, rest=SUM):
    declarations = f"field F = prime({P}); type C = {form}; const C.generator = checked_generator(C, {generator});"
    return compiled(f"use ecdsa; {declarations} {rest}", validate=False)


@pytest.mark.parametrize(
    ("form", "generator", "message"),
    [
        ("Weierstrass<F, -3, 2, 1009>", "1, 0", "a and b make the curve singular"),
        ("Weierstrass<F, -3, 4, 969>", "1, 439", "the order of the group is not prime"),
        ("Weierstrass<F, -3, 4, 971>", "1, 439", "does not have the order that is stated"),
        ("Weierstrass<F, -3, 4, 967>", "1, 440", "the generator is not on the curve"),
        ("Weierstrass<F, -3, 8, 967>", "1, 439", "the coefficients of the curve fit neither"),
        ("Weierstrass<F, -3, 20, 509>", "1007, 701", "the order of the curve is even"),
        ("Point<F, 3, 967>", "1, 2", "does not have the order that is stated"),
        ("Edwards<F, 11, 13, 0>", "0, 1", "a is 0 or no square"),
        ("Edwards<F, 1, 4, 0>", "0, 1", "d is a square"),
        ("Edwards<F, 1, 11, 0>", "1, 1", "the generator is not on the curve"),
    ],
)
def test_a_wrong_constant_is_named(form, generator, message):
    with pytest.raises(pairc.PaircError, match=message) as caught:
        users_curve(form, generator)
    assert "test.pair:1:" in str(caught.value)


def test_a_point_outside_a_proper_subgroup_is_refused():
    program = users_curve("Weierstrass<F, -3, 16, 347>", "792, 129")
    curve = Curve("", "", None, P, 1041, -3, 16)
    points = [(x, y) for x in range(12) for y in range(P) if (x**3 - 3 * x + 16 - y * y) % P == 0]
    outside = next(point for point in points if curve.times(347, point))
    with pytest.raises(pairc.PaircError, match="not a valid C"):
        program.run({"p": outside})


def test_a_subgroup_of_a_curve_of_even_order_refuses_the_points_that_meet_an_exception():
    # The curve has 948 = 12 · 79 points, and (2, 3) has the order 6.
    source = f"use weierstrass; field F = prime({P}); type C = Point<F, 1, 79>;"
    program = compiled(source + "program t(untrusted p: C) -> (q: C) { q = -p; }", validate=False)
    curve = Curve("", "", None, P, 948, 0, 1)
    for point in [(x, y) for x in range(40) for y in range(P // 2) if (x**3 + 1 - y * y) % P == 0]:
        with pytest.raises(pairc.PaircError, match="`p`"):
            program.run({"p": point if curve.times(79, point) else (2, 3)}, trust_inputs=True)
        if member := curve.times(12, point):
            assert program.run({"p": member}).integers["q"] == {"x": member[0], "y": P - member[1]}


@pytest.mark.parametrize(
    ("b", "order", "generator"), [(4, 967, (1, 439)), (8, 1069, (1, 174)), (16, 347, (792, 129))], ids=str
)
def test_ecdsa_where_the_order_is_below_above_or_far_from_the_modulus(b, order, generator):
    source = f"""field K = prime({order});
        program t(key: C, digests: K[], rs: K[]) -> (oks: Bool[]) {{
            for digest, r in digests, rs {{ oks.push(ecdsa_verify(key, digest, r, K(5))); }} }}"""
    program = users_curve(f"Weierstrass<F, -3, {b}, {order}>", "{}, {}".format(*generator), source)
    curve = Curve("", "", None, P, order, -3, b)
    xs = [None, *(curve.times(k, generator)[0] for k in range(1, order))]
    rare = [k for k in range(1, order) if xs[k] >= order or xs[k] + P < order][:20]
    cases, expected = [], []
    for k, offset in product([1, 2, *rare], (0, 1, P, -P)):
        # The key is 3·G, and the digest is such that the verifier gets k·G.
        r = (xs[k] + offset) % order
        cases.append(((k * 5 - 3 * r) % order, r))
        expected.append(r != 0 and offset == 0)
    digests, rs = zip(*cases, strict=True)
    assert program.run({"key": curve.times(3, generator), "digests": digests, "rs": rs})["oks"] == expected
