"""Naive sources keep the rule against adjacent shares, on the tape that `pairc leak` replays, and compute the same."""

import random

import pytest

import pairc
from support.programs import compiled, shipped
from support.shares import breaking_words

P = pairc.isa.load_machine().moduli[0]
PRELUDE = """use bls12_381.masking;
#[shares] record Two<T> { a: T, b: T }
#[shares] record Three<T> { a: T, b: T, c: T }
fn f(s: Fp, x: Fp) -> Fp { let t = s * x; let u = t * x + t; let v = u * x - t; return (u + v) * x + v * x + 7 * t; }
"""
K, X = 0x1234567 << 300, 0x89ABC << 200
F = K * X * (2 * X**3 + 3 * X**2 - X + 7) % P
# Each gives a linear function of k in two parts, y and z, and the sum that they must have.
NAIVE = {
    "products": ("y = k.b * x; z = k.a * x;", K * X),
    "calls": ("y = f(k.a, x); z = f(k.b, x);", F),
    "sum": ("y = k.a * x + k.b * x; z = 0;", K * X),
    "compound": ("y = k.a * x - 2 * (k.b * x); z = 3 * (k.b * x);", K * X),
    "unrolled": ("var t: Fp[2]; unroll for i in 0..2 { t[i] = f([k.a, k.b][i], x); } (y, z) = (t[0], t[1]);", F),
    "rolled": ("var t: Fp[2]; rolled for i in 0..2 { t[i] = f([k.a, k.b][i], x); } (y, z) = (t[0], t[1]);", F),
    "accumulated": ("var t = Fp(0); rolled for i in 0..2 { t += f([k.a, k.b][i], x); } (y, z) = (t, 0);", F),
    "swapped": ("var (a, b) = (k.a, k.b); rolled for _ in 0..3 { (a, b) = (b, a); } (y, z) = (a, b);", K),
    "branched": ("var (a, b) = (k.a, k.b); if x == 1 { (a, b) = (b, a); } (y, z) = (f(a, x), f(b, x));", F),
    "replaced": ("var t = [k.a, k.a]; rolled for i in 0..1 { t[i] = k.b; } (y, z) = (t[0], t[1]);", K),
    "records": (
        "var t = [k, k, k]; rolled for i in 0..2 { t[i + 1] = Two::<Fp>(t[i].b * x, t[i].a * x); }"
        "(y, z) = (t[2].a, t[2].b);",
        K * X * X,
    ),
    "spilled": (
        "var (s, t) = ([k.a; 50], [k.b; 50]); rolled for i in 1..50 { s[i] = s[i - 1] + k.a; t[i] = t[i - 1] + k.b; }"
        "var (a, b) = (Fp(0), Fp(0)); rolled for i in 0..50 { a += s[i]; b += t[i]; } (y, z) = (a, b);",
        K * 1275,
    ),
}


def source(body):
    return f"{PRELUDE} program t(secret k: Two<Fp>, x: Fp) -> (y: Fp, z: Fp) {{ {body} }}"


def assert_kept(executable):
    assert executable.check().shares.is_kept
    assert not breaking_words(executable)


def test_no_secret_is_put_together_for_the_debugger_alone():
    body = "let whole = k.a + k.b; assert(whole != 0); y = k.a * x; z = k.b * x;"
    executable = compiled(source(body), optimise=False, strict=True)
    assert_kept(executable)
    assert "would bring the shares of a secret together" in executable.explanation[-1]


@pytest.mark.parametrize("optimise", [False, True])
@pytest.mark.parametrize("name", NAIVE)
def test_a_naive_source_keeps_the_rule(name, optimise):
    body, total = NAIVE[name]
    executable = compiled(source(body), optimise=optimise)
    assert_kept(executable)
    assert sum(executable.run(k=K, x=X).integers.values()) % P == total % P


@pytest.mark.parametrize(
    "signature_and_body",
    [
        "(secret k: Three<Fp>, x: Fp) -> (y: Fp[3]) { y = [f(k.a, x), f(k.b, x), f(k.c, x)]; }",
        "(secret k: Two<Fp12>, x: Fp12) -> (y: Fp12) { y = k.a * x + k.b * x; }",
        "(secret k: Two<Fp[20]>, x: Fp) -> (y: Fp[20], z: Fp[20]) { for i in 0..20 { y[i] = k.b[i]; z[i] = k.a[i]; } }",
        "(secret k: SharedScalar) -> (y: Word[2]) { y = [k.second, k.first]; }",
        "(secret k: SharedScalar) -> (y: Bool, z: Bool) { (y, z) = (k.first < 5, k.second < 5); }",
    ],
    ids=["three", "tower", "arrays", "copy", "flags"],
)
def test_other_shapes_of_shares(signature_and_body):
    assert_kept(compiled(f"{PRELUDE} program t{signature_and_body}"))


def test_a_stream_of_shares():
    body = "var (a, b) = (Fp(0), Fp(0)); for k in ks { a += k.a * x; b += k.b * x; } (y, z) = (a, b);"
    executable = compiled(f"{PRELUDE} program t(secret ks: Two<Fp>[], x: Fp) -> (y: Fp, z: Fp) {{ {body} }}")
    assert executable.check().shares.is_kept
    assert not breaking_words(executable, executable.encode({"ks": [1, 2, 3], "x": 5}))
    assert sum(executable.run(ks=[1, 2, 3], x=5).integers.values()) % P == 30


def random_body(generator):
    """Two chains of work, one on each share, whose statements are shuffled together."""
    steps = [
        "V = f(V, x);",
        "V = 5 * V + W;",
        "(V, W) = (W, V);",
        "W = V * W - x;",
        "V = (Fp2(V, W) * Fp2(x, 3)).c1;",
        "W = select(V == x, W, V);",
        "rolled for i in 0..2 { W = W + [V, x][i]; OTHER = OTHER * x; }",
        "if x == 1 { V = V * V; }",
    ]
    body = "var (a, b, c, d) = (k.a, k.a * x, k.b, k.b * x);"
    for step in generator.choices(steps, k=7):
        v, w, other = generator.choice(["abc", "bad", "cda", "dcb"])
        body += step.replace("OTHER", other).replace("V", v).replace("W", w)
    return body + "(y, z) = (a + b, c + d);"


@pytest.mark.parametrize("seed", range(12))
def test_random_sources_keep_the_rule_and_validate(seed):
    assert_kept(compiled(source(random_body(random.Random(seed))), optimise=seed % 3 > 0))


def test_the_scrubs_end_a_leak(monkeypatch):
    text = source("y = Fp(Word(k.a * x) >> 300); z = Fp(Word(k.b * x) >> 300);")
    assert not compiled(text).leak(k=0, traces=4000, jobs=1).leaks
    monkeypatch.setattr("pairc.building._share_breaks", lambda machine, image: ())
    with pytest.warns(pairc.PaircWarning, match="follows share"):
        assert compiled.__wrapped__(text).leak(k=0, traces=4000, jobs=1).leaks


def test_one_scrub_parts_two_products():
    body = "y = Fp(k.first) * x; z = Fp(k.second) * x;"
    text = f"{PRELUDE} program t(secret k: SharedScalar, x: Fp) -> (y: Fp, z: Fp) {{ {body} }}"
    assert "keeping shares apart takes 1 more instruction" in compiled(text).explanation


def test_inversions_of_two_shares_are_not_merged():
    body = "y = inverse(k.a); z = inverse(k.b);"
    apart = compiled(source(body))
    # A program with shares inverts by Fermat's power, and so does any other where memory is slow.
    together = compiled(source(body).replace("#[shares] record Two", "record Two"), timing="slow-memory")
    assert not apart.check().shares.recombinations
    assert apart.cost().multiplications > 1.5 * together.cost().multiplications
    one_share = compiled(source("y = inverse(k.a); z = inverse(k.a + 1);"))
    assert one_share.cost().multiplications < 1.1 * together.cost().multiplications


def test_a_linear_map_adds_no_shares_that_the_source_does_not():
    """Merged, 1000·a + 1000·b would be 1000·(a + b), of the bare shares."""
    assert_kept(compiled(source("y = (1000 * k.a + x) + 1000 * k.b; z = 0;")))


def test_a_rom_routine_in_which_shares_would_meet_is_expanded():
    body = "r = Fq(k.first) * p + Fq(k.second) * p;"
    executable = compiled(f"{PRELUDE} program t(secret k: SharedScalar, p: G1) -> (r: G1) {{ {body} }}")
    assert executable.check().shares.is_kept
    assert any("is not called, as two shares would meet in it" in line for line in executable.explanation)
    assert executable.run(k=77, p="generator").integers == shipped("g1_mul").run(k=77, p="generator").integers


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = (k.a + k.b) * x; z = 0;", "shares 0 and 1 of `k` are combined with nothing to hide them"),
        ("let t = Fp2(k.a * x, x) * Fp2(k.b * x, x); (y, z) = (t.c0, t.c1);", "follows share . in the .* operand bus"),
    ],
)
def test_what_cannot_be_mended_is_a_located_warning(body, message):
    with pytest.warns(pairc.PaircWarning, match=message) as caught:
        compiled(source(body))
    assert "test.pair:5:" in str(caught[0].message)
    with pytest.raises(pairc.PaircError, match=message):
        compiled(source(body), strict=True)


@pytest.mark.slow_except("g1_mul_dpa")
@pytest.mark.parametrize("name", ["g1_mul_dpa", "g2_mul_dpa", "jubjub_mul_dpa", "pairing_dpa"])
def test_the_protected_programs_keep_the_rule(name):
    shares = shipped(name).check().shares
    assert shares.is_kept
    assert shares.recombinations
