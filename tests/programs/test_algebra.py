"""Sums and products in groups are rewritten as wholes: what they cost, that they stay right, and that masks survive."""

import re

import pytest

import pairc
from support import algebra
from support.algebra import as_input, as_output, g1, g2, gt
from support.groups import GROUPS, JUBJUB, SCALARS, Q
from support.programs import compiled, table_bytes
from support.vectors import vector

TYPES = dict.fromkeys("abck", "Fq") | dict.fromkeys("prt", "G1") | dict.fromkeys("qsu", "G2") | {"g": "GT"}
LOGARITHMS = {name: pow(7, 300 + position, Q) for position, name in enumerate(TYPES)}


def program_of(type_, expression):
    names = [name for name in TYPES if re.search(rf"\b{name}\b", expression)]
    inputs = ", ".join(f"{name}: {TYPES[name]}" for name in names)
    return compiled(f"program one({inputs}) -> (y: {type_}) {{ y = {expression}; }}", validate=False), names


def cycles(type_, expression):
    return program_of(type_, expression)[0].cost().cycles


def multiples(source):
    """What a program costs, in multiples in G1."""
    one = program_of("Bool", "is_infinite(a * p)")[0].cost().multiplications
    return compiled(source, validate=False).cost().multiplications / one


def remarks(source):
    return [line for line in compiled(source, validate=False).explanation if "is not shared" in line]


@pytest.mark.parametrize(
    ("type_", "written", "logarithm", "like", "slack"),
    [
        ("G1", "a * (b * p)", "a * b * p", "a * p", 0.01),
        ("G1", "a * p + b * p", "(a + b) * p", "a * p", 0.01),
        ("G1", "r - (Word(a) * -p - (p - r)) - double(b * p)", "(a + 1 - 2 * b) * p", "a * p", 0.01),
        ("G1", "a * p + (b * r - c * p)", "(a - c) * p + b * r", "msm([a, b], [p, r])", 0.01),
        ("G1", "c * (a * p - b * r)", "c * (a * p - b * r)", "msm([a, b], [p, r])", 0.01),
        ("GT", "pairing(p, k * q)", "k * p * q", "pairing(k * p, q)", 0),
        ("GT", "pairing(p, q) ** k", "k * p * q", "pairing(k * p, q)", 0),
        ("GT", "pairing(a * p, q) * inverse(pairing(-p, b * q))", "(a + b) * p * q", "pairing(k * p, q)", 0.01),
        ("GT", "pairing(p, q) * (g * pairing(r, s))", "p * q + g + r * s", "g * pairing_product([p, r], [q, s])", 0),
        ("GT", "g ** a * inverse(g ** b) * g", "(a - b + 1) * g", "g ** a", 0.01),
        ("GT", "(g ** 1) ** a * g ** 0 * GT.one", "a * g", "g ** a", 0),
        ("GT", "pairing(k * G1.generator, G2.generator)", "k", "g ** a", 0),
        ("Bool", "a * p + r == r + b * p", "False", "is_infinite(a * p)", 0.01),
        (
            "Bool",
            "pairing(p, q) == pairing(r, s - k * q)",
            "False",
            "pairing_product([p + k * r, -r], [q, s]) == GT.one",
            0.001,
        ),
    ],
)
def test_an_expression_costs_what_its_best_form_does(type_, written, logarithm, like, slack):
    program, names = program_of(type_, written)
    result = program.run(**{name: as_input(TYPES[name], LOGARITHMS[name]) for name in names}, trust_inputs=True)
    assert result.integers["y"] == as_output(type_, eval(logarithm, {}, LOGARITHMS))
    assert program.cost().cycles <= (1 + slack) * cycles(type_, like)


@pytest.mark.parametrize(
    ("type_", "name", "written", "sign"),
    [("G1", "p", "{} * p", -1), ("G2", "q", "{} * q", 1), ("GT", "g", "g ** {}", -1)],
)
def test_a_long_int_is_no_slower_than_an_input(type_, name, written, sign):
    k = sign * LOGARITHMS["k"]
    program, _ = program_of(type_, written.format(f"({k})"))
    for logarithm in (0, 11):
        result = program.run(**{name: as_input(type_, logarithm)}, trust_inputs=True)
        assert result.integers["y"] == as_output(type_, k * logarithm)
    assert result.cycles <= cycles(type_, written.format("k"))


def test_a_long_int_stays_an_integer_where_the_order_is_not_q():
    k = LOGARITHMS["k"]
    program = compiled(f"program j(p: Jubjub) -> (y: Jubjub) {{ y = -{k} * p; }}", validate=False)
    assert program.run(p="generator").integers["y"] == JUBJUB.multiply(-k, JUBJUB.generator)
    assert program.cost().multiplications < 2_700


def test_a_multiple_by_the_order_still_tests_a_point():
    source = "program t(x: Fp, y: Fp) -> (ok: Bool) { ok = is_infinite(Q * G1(x, y, 1)); }"
    assert not compiled(source, validate=False).run(x=0, y=2)["ok"]


def test_shared_doublings_are_cheaper_than_two_multiples():
    apart = "program two(a: Fq, b: Fq, p: G1, r: G1) -> (y: Bool) { y = is_infinite(a * p) && is_infinite(b * r); }"
    shared = "program two(a: Fq, b: Fq, p: G1, r: G1) -> (y: Bool) { y = is_infinite(a * p + b * r); }"
    assert multiples(shared) < 0.92 * multiples(apart)


def test_scalars_are_integers_where_the_order_is_not_q():
    program = compiled(
        "program j(a: Fq, b: Fq, p: Jubjub) -> (y: Jubjub[3]) { y = [a * p + b * p, -(a * p) + b * p, a * (b * p)]; }",
        validate=False,
    )
    merged = compiled("program j(a: Fq, b: Fq, p: Jubjub) -> (y: Jubjub) { y = a * p + b * p; }", validate=False)
    difference = compiled("program j(a: Fq, b: Fq, p: Jubjub) -> (y: Jubjub) { y = b * p - a * p; }", validate=False)
    for a, b in [(Q - 1, Q - 2), (3, Q - 1), (0, 0)]:
        expected = [JUBJUB.multiply(k, JUBJUB.generator) for k in (a + b, b - a, a * b)]
        assert program.run(a=a, b=b, p="generator").integers["y"] == expected
        assert merged.run(a=a, b=b, p="generator").integers["y"] == expected[0]
        assert difference.run(a=a, b=b, p="generator").integers["y"] == expected[1]
    assert max(merged.cost().multiplications, difference.cost().multiplications) < 2_700


def test_a_point_outside_the_subgroup_keeps_its_torsion():
    program = compiled("program e(a: Fq, b: Fq, p: E1) -> (y: E1) { y = a * p + b * p + p; }", validate=False)
    # (0, 2) has order 3, and Q is 1 modulo 3.
    assert program.run(a=Q - 1, b=0, p={"x": 0, "y": 2}).integers["y"] == {"x": 0, "y": 2}


@pytest.mark.parametrize("seed", range(5))
def test_random_expressions_agree_with_arkworks(seed):
    algebra.check(seed)


def test_a_sum_of_hundreds_of_terms_merges():
    source = """program long(x: Fq, p: G1, r: G1) -> (y: G1) {
        var (k, sum) = (x, G1.infinity);
        unroll for i in 0..300 { sum += k * select(i % 2 == 0, p, r); k *= x; }
        y = sum;
    }"""
    expected = sum(pow(5, i + 1, Q) * (3, 11)[i % 2] for i in range(300))
    assert compiled(source, validate=False).run(x=5, p=g1(3), r=g1(11)).integers["y"] == as_output("G1", expected)
    assert multiples(source) < 2.2


def groth16_point(coordinates):
    x, y = ([*map(int, each)] if isinstance(each, list) else int(each) for each in coordinates[:2])
    return {"x": x, "y": y}


def test_groth16_as_it_is_printed_with_its_key_as_constants():
    key, proof, (statement,) = (
        vector(f"groth16/bls12-381/{name}.json") for name in ("verification_key", "proof", "public")
    )
    points = {"alpha": key["vk_alpha_1"], "base": key["IC"][0], "step": key["IC"][1]}
    points |= {name: key[f"vk_{name}_2"] for name in ("beta", "gamma", "delta")}
    constants, inputs = "", ""
    for name, (x, y, _) in points.items():
        is_g2 = isinstance(x, list)
        value = f"G2(Fp2({', '.join(x)}), Fp2({', '.join(y)}), 1)" if is_g2 else f"G1({x}, {y}, 1)"
        constants += f"const {name} = {value};"
        inputs += f", {name}: G{1 + is_g2}"
    source = """program groth16(a: G1, b: G2, c: G1, x: Fq{}) -> (ok: Bool) {{
        let l = base + x * step;
        ok = pairing(a, b) == pairing(alpha, beta) * pairing(l, gamma) * pairing(c, delta);
    }}"""
    fixed, general = compiled(constants + source.format("")), compiled(source.format(inputs), validate=False)
    given = {name: groth16_point(proof[f"pi_{name}"]) for name in "abc"}
    with_tables = compiled(constants + source.format(""), table_bytes=32_000)
    for program, most_cycles in ((fixed, 4_700_000), (with_tables, 4_200_000)):
        assert program.run(**given, x=int(statement))["ok"]
        assert not program.run(**given, x=int(statement) + 1)["ok"]
        assert not program.run(**given | {"c": given["a"]}, x=int(statement))["ok"]
        assert not program.run(**given | {"a": "infinity", "c": "infinity"}, x=0)["ok"]
        assert program.cost().cycles <= most_cycles
    assert table_bytes(with_tables) > 26_000 and not table_bytes(fixed)
    assert fixed.cost().cycles < 0.9 * general.cost().cycles


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("let t = a * p; y = t + b * p; y = y + y - t;", "is needed elsewhere too"),
        ("y = a * p; if a == b { y = y + b * p; }", "is needed elsewhere too"),
        ("let t = a * p; y = p; if a == b { y = t + b * p; }", "outside this loop or branch"),
        ("y = p; for k in [a, b, a, b, a, a] { y += k * p; }", "each round of the loop"),
        (
            "y = p; var (t, k) = (p, a); unroll for _ in 0..9 { (t, k) = (double(t), k * b); y += k * t; }",
            "MOST_MULTIPLES",
        ),
    ],
)
def test_the_explanation_says_why_work_is_not_shared(body, reason):
    assert any(reason in line for line in remarks(f"program why(a: Fq, b: Fq, p: G1) -> (y: G1) {{ {body} }}"))


def test_a_value_that_is_written_twice_or_printed_is_computed_once():
    header = "program twice(a: Fq, b: Fq, p: G1, r: G1) -> (y: Bool)"
    assert multiples(f"{header} {{ y = is_infinite(a * p + b * r) && is_infinite(a * p); }}") < 2.05
    assert multiples(f"{header} {{ let t = a * p; print(t + r); y = is_infinite(t + b * p); }}") < 1.05


MASKS = """use bls12_381.masking;
record Box { k: Fq, m: Fq }
fn blinded(box: Box, p: G1) -> G1 { let whole = (box.k + box.m) * p; return whole - box.m * p; }
fn boxed(k: Fq, m: Fq) -> Box { let box = Box(k, m); return box; }
"""


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("y = (k + m) * p - m * p;", 2),
        ("y = inverse(m) * ((k * m) * p);", 2),
        ("y = Fq(s.first) * p + Fq(s.second) * p;", 2),
        ("y = m * p + k * p + a * p;", 3),
        ("y = k * p + a * p + m * p;", 2),
        ("y = k * randomised(p, Fp(m)) + a * p;", 2),
        ("y = blinded(Box(k, m), p) + blinded(Box(k, a), p);", 3),
        ("let (one, other) = (boxed(a, m), boxed(k, m)); y = one.k * p + other.k * p + one.m * p;", 2),
        ("var (u, v) = (a, a); y = p; rolled for _ in 0..3 { y = k * p + u * p; (u, v) = (v, m); }", 6),
        ("var t = [a, a]; t[Word(a) % 2] = m; y = k * p + t[0] * p;", 2),
        ("y = k * p + declassify(m) * p;", 1),
    ],
)
def test_a_mask_survives_and_other_work_merges(body, count):
    inputs = "secret k: Fq, a: Fq, p: G1, random m: Fq, secret s: SharedScalar"
    source = f"{MASKS} program masked({inputs}) -> (ok: Bool) {{ var y: G1; {body} ok = is_infinite(y); }}"
    assert count - 0.05 <= multiples(source) <= count + 0.35
    assert any("`random` input or a share" in line for line in remarks(source)) == (count > 1)


def test_a_masked_point_is_not_cancelled_nor_a_masked_pairing_merged():
    source = "program c(p: G1, random m: Fq) -> (y: Bool) { let mask = m * p; y = is_infinite(p + mask - mask); }"
    assert multiples(source) >= 1
    pairings = "program e({} m: Fq, p: G1, q: G2, s: G2) -> (y: Bool) {{ y = pairing(m * p, q) == pairing(p, s); }}"
    assert multiples(pairings.format("random")) > multiples(pairings.format("secret")) + 4


def test_a_rule_of_the_users_cancels_no_mask():
    source = """fn hide(x: Fp, m: Fp) = x * x + m; fn show(x: Fp, m: Fp) = (x - m) * x - (x - m) * m;
    rewrite(x: Fp, m: Fp) show(hide(x, m), m) => square(x * x);
    program own(x: Fp, {} m: Fp) -> (y: Fp) {{ y = show(hide(x, m), m); }}"""
    costs = [compiled(source.format(kind)).cost().multiplications for kind in ("secret", "random")]
    assert costs[0] < costs[1]


def test_a_linear_map_cancels_no_mask():
    source = "program linear(secret k: Fp, {} m: Fp) -> (y: Fp) {{ y = 3 * (k + m) - 3 * m; }}"
    cancelled, kept = (compiled(source.format(kind)).run(k=1, m=2) for kind in ("secret", "random"))
    assert cancelled.integers == kept.integers == {"y": 3}
    assert kept.multiplications == cancelled.multiplications + 1  # The mask is still converted.


def test_shared_work_gives_way_before_an_array_is_streamed():
    program = compiled(
        """program roomy(a: Fq, b: Fq, q: G2, s: G2, xs: Fp[100]) -> (y: G2, total: Fp) {
            y = a * q + b * s;
            total = 0;
            for x in xs { total += x; }
        }""",
        validate=False,
    )
    assert not any("is streamed" in line for line in program.explanation)
    assert any("held back" in line for line in program.explanation)


def test_a_secret_that_moves_decides_no_time():
    source = "program moved(secret k: Fq, secret p: G1, q: G2) -> (y: GT) { y = pairing(p, 3 * q) ** k; }"
    (span,) = compiled(source, validate=False).check().timing.first
    assert span.low == span.high


def test_an_operator_that_is_declared_abelian_and_is_not_is_left_alone():
    source = """record Skew { v: Fp } fn +(a: Skew, b: Skew) = Skew(a.v * a.v * a.v + b.v * b.v * b.v);
    fn -(a: Skew) = Skew(-a.v);
    #[abelian] rewrite(a: Skew) a + -a => Skew(0);
    program skew(a: Skew, b: Skew) -> (y: Skew) { y = a + b + -a; }"""
    with pytest.warns(pairc.PaircWarning, match="this rule is not used"):
        assert compiled(source).run(a={"v": 1}, b={"v": 2}).integers["y"] == {"v": 9**3 - 1}


@pytest.mark.parametrize(("name", "count"), [("G1", 2), ("G1", 3), ("G2", 2), ("Jubjub", 2)])
def test_running_sums_share_their_bases(name, count):
    program = compiled(
        f"""program sums(ks: Fq[], ps: {name}[]) -> (y: {name}[{count}]) {{
            var sums = start_multiples(Fq, {name}, {count});
            for k, p in ks, ps {{ sums = add_multiple(sums, [k, k * k{", 7" * (count - 2)}], p); }}
            y = finish(sums);
        }}""",
        validate=False,
    )
    group = GROUPS[name]
    for length in (0, 3, 7):
        ks, logarithms = SCALARS[2 : 2 + length], [1, 1, 0, 5, 2, 9, 4][:length]
        totals = [sum(n * (k, k * k % Q, 7)[i] for k, n in zip(ks, logarithms, strict=True)) for i in range(count)]
        result = program.run(ks=ks, ps=[group.multiply(n, group.generator) for n in logarithms])
        assert result.integers["y"] == [group.multiply(total, group.generator) for total in totals]


def test_the_new_names_are_free_for_programs():
    source = """fn finish<T>(x: T) = x; fn add_multiple(sum: G1, k: Int, p: G1) = sum + k * p;
    const start_multiples = 2;
    program names(where: G1) -> (y: G1) { y = finish(add_multiple(where, start_multiples, where)); }"""
    assert compiled(source, strict=True).run(where=g1(5)).integers["y"] == as_output("G1", 15)


def test_many_unrolled_pairings_fit():
    source = """program many(ps: G1[24], qs: G2[24]) -> (y: GT) {
        y = GT.one;
        unroll for i in 0..24 { y *= pairing(ps[i], qs[i]); }
    }"""
    given = {"ps": [g1(i + 1) for i in range(24)], "qs": [g2(3 + 5 * i) for i in range(24)]}
    result = compiled(source, validate=False).run(**given, trust_inputs=True)
    assert result.integers["y"] == gt(sum((i + 1) * (3 + 5 * i) for i in range(24)))
    assert result.cycles < 12 * cycles("GT", "pairing(p, q)")
