"""Programs of release 0.1 that use, for things of their own, words which the language or the library has since gained.

Each gives the same under that release.
"""

import pytest

import pairc

# Declarations, and an expression in x: Fp and k: Fq that is 12 for x = 5 and k = 3.
CASES = {
    "a function named as a type": ("fn BigEndian(a: Fp) = a + 7;", "BigEndian(x)"),
    "a function named as a curve": ("fn Weierstrass(a: Fp, b: Fp) = a + b;", "Weierstrass(x, 7)"),
    "a function named as a field": ("fn JubjubScalar(a: Fp) = a + 7;", "JubjubScalar(x)"),
    "a function whose arguments convert": ("fn bls12_order(a: Fp) = a + 4;", "x + bls12_order(3)"),
    "a function of Ints": ("fn bls12_prime(a: Int) = a + 4;", "x + bls12_prime(3)"),
    "a root in the scalar field": ("fn sqrt(a: Fq) = a + 1;", "select(sqrt(k) == 4, x + 7, x)"),
    "a root beside the library's": ("fn sqrt(a: Fp12) = a;", "square(sqrt(x * x)[0]) - 13"),
    "a sum of multiples of numbers": ("fn msm(a: Fp[2], b: Fp[2]) = a[0] * b[0] + a[1] * b[1];", "msm([1, 7], [x, 1])"),
    "a sum of constants": ("fn msm(a: Fp[1], b: Fq[1]) = a[0] + 7;", "x + msm([0], [k])"),
    "a start of multiples": ("fn start_multiples<A, B>(F: type A, G: type B) = B(7);", "x + start_multiples(Fq, Fp)"),
    "a finish": ("fn finish<T>(a: T) = a + 7;", "finish(x)"),
    "a limit": ("fn is_below<T>(a: T, limit: Fp) = a + limit;", "is_below(x, 7)"),
    "a constant `curve`": (
        "record R { a: Fp } const R.curve = 7; fn *(k: Fq, r: R) = r.a + R.curve;",
        "k * R(x)",
    ),
    "a constant `subgroup`": (
        "type C = Point<Fp, 5, 0>; const C.subgroup = 7;",
        "select(k * C.infinity == C.infinity, x + C.subgroup, x)",
    ),
    "a constant `curve` of a point": (
        "type C = Point<Fp, 5, 0>; const C.curve = 7;",
        "select(k * C.infinity == C.infinity, x + C.curve, x)",
    ),
    "a function `test`": ("fn test(test: Fp) = test + 7;", "test(x)"),
    "constants named as new words": (
        "const known = 3; const export = 2; const private = 2;",
        "x + known + export + private",
    ),
}


def run(tmp_path, declarations, expression):
    file = tmp_path / "own.pair"
    file.write_text(f"use bls12_381; {declarations} program own(x: Fp, k: Fq) -> (y: Fp) {{ y = {expression}; }}")
    return pairc.compile(file).run({"x": 5, "k": 3}).integers["y"]


@pytest.mark.parametrize(("declarations", "expression"), CASES.values(), ids=CASES)
def test_a_name_keeps_its_meaning(tmp_path, declarations, expression):
    assert run(tmp_path, declarations, expression) == 12


def test_a_type_of_the_release_still_comes_before_a_function(tmp_path):
    assert run(tmp_path, "fn Fp2(a: Fp, b: Fp) = Fp6(0);", "Fp2(x + 7, 1).c0") == 12


def test_a_group_of_ones_own_needs_no_combs(tmp_path):
    group = """use scalars;
        record R { a: Fp }
        const R.infinity = R(0);
        fn +(p: R, q: R) = R(p.a + q.a);
        fn -(p: R, q: R) = R(p.a - q.a);
        fn -(p: R) = R(-p.a);
        fn double(p: R) = p + p;"""
    assert run(tmp_path, group, "multiple(Word(k), 16, R(4)).a") == 12
