"""Square roots and quotients in fields of every shape. Euler's criterion and Python's integers are the oracles."""

import random

import pytest

import pairc

FQ = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001
BLS12_377 = 0x1AE3A4617C510EAC63B05C06CA1493B1A22D9F300F5138F1EF3622FBA094800170B5D44300000008508C00000000001


def compiled(tmp_path, source, **options):
    (tmp_path / "t.pair").write_text(source)
    return pairc.compile(tmp_path / "t.pair", strict=True, **options)


@pytest.mark.parametrize("p", [3, 5, 43, 73, 257, 2**255 - 19, FQ, BLS12_377], ids=lambda p: hex(p)[:8])
def test_roots_in_a_prime_field(tmp_path, p):
    source = f"""use roots; field F = prime({p});
        program t(secret xs: F[]) -> (roots: F[], exist: Bool[]) {{
            for x in xs {{ let (root, exists) = sqrt(x); roots.push(root); exist.push(exists); }} }}"""
    generator = random.Random(p)
    xs = range(p)
    if p > 1000:
        # The elements whose order is a power of two take each round of the correction.
        odd_part = (p - 1) // ((p - 1) & -(p - 1))
        xs = [0, 1, p - 1, *(generator.randrange(p) for _ in range(8))]
        xs += [pow(x, odd_part << generator.randrange(4), p) for x in xs[3:]]
    outputs = compiled(tmp_path, source, validate=p < 1000 or p == FQ).run({"xs": list(xs)}).integers
    for x, root, exists in zip(xs, outputs["roots"], outputs["exist"], strict=True):
        assert exists == (pow(x, p // 2, p) != p - 1)
        assert exists == (root * root % p == x)


@pytest.mark.parametrize(("p", "n"), [(7, -1), (11, 2), (17, 3)])
def test_roots_and_quotients_in_a_quadratic_extension(tmp_path, p, n):
    source = f"""use roots; use tower; field F = prime({p}); type E = Quadratic<F, {{{n}}}>;
        program t(xs: E[]) -> (roots: E[], exist: Bool[], quotients: E[]) {{
            for x in xs {{
                let (root, exists) = sqrt(x);
                roots.push(root); exist.push(exists); quotients.push(E(2, 3) / x / 2);
            }} }}"""

    def times(a, b):
        return [(a[0] * b[0] + n * a[1] * b[1]) % p, (a[0] * b[1] + a[1] * b[0]) % p]

    xs = [[a, b] for a in range(p) for b in range(p)]
    squares = [times(x, x) for x in xs]
    outputs = compiled(tmp_path, source, validate=False).run({"xs": xs}).integers
    for x, root, exists, quotient in zip(xs, *outputs.values(), strict=True):
        assert exists == (x in squares) == (times(root, root) == x)
        assert times(times(quotient, x), [2, 0]) == ([2, 3] if any(x) else [0, 0])


def test_a_users_quotient_comes_before_the_librarys(tmp_path):
    source = """use bls12_381;
        fn /(a: Fp2, b: Fp2) = a + b;
        program t(x: Fp, k: Fq) -> (y: Fp, half: Fq, root: Fp) {
            y = (x / x).c0; half = k / 2; root = square(sqrt(4)[0]);
        }"""
    assert compiled(tmp_path, source).run({"x": 5, "k": 10}).integers == {"y": 10, "half": 5, "root": 4}


@pytest.mark.parametrize("kind", ["Word", "G1"])
def test_only_fields_have_quotients(tmp_path, kind):
    with pytest.raises(pairc.PaircError, match=f"there is no `/` for {kind} and {kind}"):
        compiled(tmp_path, f"use bls12_381; program t(x: {kind}) -> (y: {kind}) {{ y = x / x; }}")
