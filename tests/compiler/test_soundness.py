"""Inputs that are checked in every part, limits that are tested in simulation, and the library's own claims."""

import pytest
from py_ecc.optimized_bls12_381 import G2, curve_order, multiply, normalize

import pairc
from pairc.catalogue import LIBRARY
from support.programs import compiled

OFF_CURVE, ORDER_3 = {"x": 1, "y": 1}, {"x": 0, "y": 2}
KEY = "record Key { p: G1, n: Word } fn is_valid(k: Key) = k.n < 10;"
SMALL = "#[transparent] record Small { n: Word } fn is_valid(s: Small) = s.n < 10;"
WIRED = """record Wired { p: G1 } record Xy { x: Fp, y: Fp }
    fn to_wire(w: Wired) = Xy(affine(w.p).x, affine(w.p).y);
    fn from_wire(T: type Wired, w: Xy) = Wired(G1(w.x, w.y, 1));"""


@pytest.mark.parametrize(
    ("declarations", "type_", "good", "bad"),
    [
        (KEY, "Key", ["generator", 9], [[OFF_CURVE, 9], [ORDER_3, 9], ["generator", 10]]),
        (KEY, "(Fp, Key[2])", [1, [["infinity", 0]] * 2], [[1, [["infinity", 0], [OFF_CURVE, 0]]]]),
        (KEY, "Key[]", [["generator", 1]], [[["generator", 1], [ORDER_3, 1]]]),
        (SMALL, "Small", 9, [10]),
        (SMALL, "(Word, Small[5])", [99, [1, 2, 3, 4, 5]], [[0, [1, 2, 3, 4, 10]]]),
        (SMALL, "Small[]", [1, 2], [[1, 10]]),
        ("#[transparent] record Public { p: G1 }", "Public", "generator", [OFF_CURVE]),
        ("fn is_valid(p: G1) = p != G1.infinity;", "G1", "generator", ["infinity", OFF_CURVE, ORDER_3]),
        (
            "record G2 { n: Word } fn is_valid(g: G2) = g.n == 1;",
            "(G2, bls12_381.G2)",
            [[1], "generator"],
            [[[2], "generator"]],
        ),
        (WIRED.replace("Wired { p: G1 }", "Wired { p: E1 }").replace("(G1(", "(E1("), "Wired", [0, 2], [[1, 1]]),
    ],
    ids=range(10),
)
def test_an_input_is_checked_in_every_part(declarations, type_, good, bad):
    body = "y = 1; for _ in value { }" if type_.endswith("[]") else "y = 1;"
    program = compiled(f"{declarations} program p(value: {type_}) -> (y: Fp) {{ {body} }}")
    assert program.run(value=good).integers == {"y": 1}
    for each in bad:
        with pytest.raises(pairc.PaircError, match=r"the input `value.*is not a valid"):
            program.run(value=each)
        with pytest.raises(pairc.PaircError, match=r"the input `value.*is not a valid"):
            program.run_batch([{"value": good}, {"value": each}])


def test_a_small_record_keeps_the_form_of_its_part():
    program = compiled(
        """record Twice { v: Fp } record Outer { inner: Twice }
        fn to_wire(t: Twice) = t.v + t.v;
        fn from_wire(T: type Twice, v: Fp) = Twice(v * inverse(Fp(2)));
        program p(a: Outer) -> (v: Fp, b: Outer) { (v, b) = (a.inner.v, a); }"""
    )
    assert program.run(a=[10]).integers == {"v": 5, "b": {"inner": 10}}


@pytest.mark.parametrize("optimise", [True, False], ids=["O1", "O0"])
@pytest.mark.parametrize(
    ("statement", "last", "beyond", "limit"),
    [
        ("for i in 0..n { y += 1; }", 65535, [65536, 65539, 2**200], "at most 65,535 rounds"),
        ("for i in reverse 3..n { y += 1; }", 65538, [65539], "at most 65,535 rounds"),
        ("y = digit(7, n, 1);", 511, [512, 2**16], "position of a bit or a digit is below 512"),
        ("y = t[n];", 2, [3, 512, 513], "index of this array is below 3"),
        ("var u = t; u[n] = 1; y = u[0];", 2, [3, 512], "index of this array is below 3"),
        ("y = [3, 1, 2][n];", 2, [3, 513], "index of this array is below 3"),
        ("y = at(t, n) + at(t, 1) + at([1, 2, 3], 2);", 2, [513], "index of this array is below 3"),
    ],
    ids=range(7),
)
def test_a_limit_that_is_passed_stops_the_simulation(statement, last, beyond, limit, optimise):
    at = "fn at(t: Word[3], i: Word) -> Word { let entry = t[i]; return entry; }"
    program = compiled(f"{at} program p(n: Word, t: Word[3]) -> (y: Word) {{ y = 0; {statement} }}", optimise=optimise)
    program.run(n=last, t=[4, 5, 6])
    for n in beyond:
        with pytest.raises(pairc.PaircError, match=rf"test.pair:1:\d+: error: a limit is passed: .*{limit}"):
            program.run(n=n, t=[4, 5, 6])
    with pytest.raises(pairc.PaircError, match=limit):
        program.run_batch([{"n": beyond[0], "t": [4, 5, 6]}])


@pytest.mark.parametrize(
    "statement",
    [
        "for i in 0..w % 256 { y += bit_at(w); }",
        "y = t[w % 2];",
        "y = t[digit(w, 9, 1) + 1];",
        "y = t[select(w == 1, Word(2), 0)];",
    ],
)
def test_a_limit_that_bounds_rule_out_needs_no_test(statement):
    bit_at = "fn bit_at(w: Word) = digit(w, w % 512, 1);"
    program = compiled(f"{bit_at} program p(w: Word, t: Word[3]) -> (y: Word) {{ y = 0; {statement} }}")
    assert program.image.instrumented is None


@pytest.mark.parametrize("value", ["power(Fp(2), n, 8)", "affine(multiple(n, 8, G1.generator)).x"])
def test_a_scalar_with_more_bits_than_are_stated_is_warned_of(value):
    program = compiled(f"program p(n: Word) -> (y: Fp) {{ y = {value}; }}")
    program.run(n=255)
    with pytest.warns(pairc.PaircWarning, match="more than the 8 bits"):
        program.run(n=256)


def test_a_count_that_only_the_optimiser_knows_does_not_wrap():
    source = """fn count(n: Word, x: Word) -> Word { var c = x; for i in 0..n { c += 1; } return c; }
        program p(x: Word) -> (y: Word) { y = count(x - x + 65539, x); }"""
    with pytest.raises(pairc.PaircError, match="at most 65,535 rounds"):
        compiled(source).run(x=0)


def test_a_multiple_by_an_int_above_the_modulus():
    z = -0xD201000000010000
    cofactor = (z**8 - 4 * z**7 + 5 * z**6 - 4 * z**4 + 6 * z**3 - 4 * z**2 - 4 * z + 13) // 9
    program = compiled(f"program p(q: E2) -> (r: E2, s: E2) {{ (r, s) = ({cofactor} * q, -(2 ** 1030) * q); }}")
    result = program.run(q="generator").integers
    for name, factor, sign in (("r", cofactor, 1), ("s", 2**1030, -1)):
        x, y = normalize(multiply(G2, factor))
        assert result[name] == {"x": list(x.coeffs), "y": list((y * sign).coeffs)}


def test_a_rule_that_holds_is_used():
    functions = "fn up(x: Fp) -> Fp { let y = x ** 5; return y; } #[inline] fn down(x: Fp) = inverse(x);"
    program = "program p(x: Fp) -> (y: Fp) { y = down(down(x)); }"
    with_rule = compiled(f"{functions} rewrite(x: Fp) down(down(x)) => x; {program}").run(x=7)
    assert with_rule.integers == {"y": 7}
    assert with_rule.cycles < 1000 < compiled(functions + program).run(x=7).cycles


def test_no_rule_merges_the_work_that_follows_from_a_share():
    source = """use bls12_381.masking;
        fn up(x: Fq) -> Fq = x ** 5; or other = x * x ** 4;
        fn times(a: Fq, b: Fq) = a * b;
        rewrite(a: Fq, b: Fq) times(up(a), up(b)) => up(a * b);
        program p(secret k: SharedScalar, a: Fq, b: Fq) -> (y: Fq) { y = times(up(a), up(b %s)); }"""
    merged, apart = (compiled(source % term).run(k=1, a=2, b=3) for term in ("", "+ 0 * Fq(k.first)"))
    assert merged.integers == apart.integers == {"y": 6**5}
    assert merged.multiplications + 3 == apart.multiplications


def test_a_wrong_rule_of_the_library_is_not_used(tmp_path):
    from shutil import copytree

    from pairc.compiler import Options, compile_source
    from pairc.isa import load_machine

    library = copytree(LIBRARY, tmp_path / "lib")
    text = (library / "weierstrass.pair").read_text(encoding="utf-8")
    assert "p + p => double(p)" in text
    (library / "weierstrass.pair").write_text(text.replace("p + p => double(p)", "p + p => p"), encoding="utf-8")
    source = tmp_path / "twice.pair"
    source.write_text("use bls12_381; program twice(p: G1) -> (ok: Bool) { ok = p + p == double(p); }")
    machine = load_machine()
    image = compile_source(source, machine, Options(library)).image
    assert pairc.Executable(image, machine, source).run(p="generator")["ok"]


@pytest.mark.parametrize(
    ("library", "types"), [("bls12_381", "G1 G2 E1 E2 Jubjub"), ("bn254", "G1 G2"), ("bn256", "G1 G2")]
)
def test_the_constants_of_the_library_are_of_their_types(library, types):
    members = [f"{type_}.{name}" for type_ in types.split() for name in ("generator", "infinity")] + ["GT.one"]
    constants = " ".join(f"const C{number} = {member};" for number, member in enumerate(members))
    assert (
        compiled(f"use {library}; {constants} program p(x: Fp) -> (y: Fp) {{ y = x + x; }}").run(x=1).integers["y"] == 2
    )


@pytest.mark.parametrize("a", [-1, 1, 4])
def test_a_compressed_point_of_any_edwards_curve_is_read_by_its_own_equation(a):
    d = 7  # No square modulo Q.
    points = ((pow(x, 2, curve_order), x) for x in range(2, 50))
    squares = (((1 - a * xx) * pow(1 - d * xx, -1, curve_order) % curve_order, x) for xx, x in points)
    on_curve = [(x, square_root(yy)) for yy, x in squares if pow(yy, curve_order // 2, curve_order) == 1]
    (gx, gy), (x, y) = on_curve[:2]
    curve = f"type C = Edwards<Fq, {a}, {d}, 0>; const C.generator = from_wire(C, EdwardsAffine(Fq({gx}), {gy}));"
    program = compiled(f"{curve} program p(q: C) -> (r: C) {{ r = q; }}")
    assert program.run(q=(y | x % 2 << 255).to_bytes(32, "little")).integers == {"r": {"x": x, "y": y}}


def square_root(square, p=curve_order):
    """By Tonelli and Shanks; p − 1 is 2³² times an odd number, and 7 is no square."""
    odd, bits = (p - 1) >> 32, 32
    root, error, unit = pow(square, (odd + 1) // 2, p), pow(square, odd, p), pow(7, odd, p)
    while error != 1:
        order = next(n for n in range(bits) if pow(error, 1 << n, p) == 1)
        step = pow(unit, 1 << bits - order - 1, p)
        root, unit, error, bits = root * step % p, step * step % p, error * step * step % p, order
    return root
