"""The cases of errors.pair and results.pair, and what cannot be written in those."""

import re
import warnings
from pathlib import Path

import pytest
from py_ecc.optimized_bls12_381 import FQ2, G1, G2, curve_order, field_modulus, multiply, normalize

import pairc
from support.programs import compiled

P, Q = field_modulus, curve_order


def paragraphs(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    matches = list(re.finditer(r"(?:.+\n)+", text))[1:]
    return [pytest.param(match[0], id=f"line{text.count(chr(10), 0, match.start()) + 1}") for match in matches]


def keywords(text):
    values = eval(f"dict({text})", {"P": P, "Q": Q})
    return {name: list(value) if isinstance(value, range) else value for name, value in values.items()}


def diagnostics(source, **options):
    with pytest.raises(pairc.PaircError) as raised:
        compiled(source, **options)
    return raised.value.diagnostics


@pytest.mark.parametrize("case", paragraphs("errors.pair"))
def test_error(case):
    lines = case.splitlines()
    found = diagnostics("use bls12_381; " + "\n".join(line.split(" //")[0] for line in lines))
    wanted = [
        (number, text) for number, line in enumerate(lines, 1) for text in re.findall(r"//! (.*?)(?= //|$)", line)
    ]
    assert len(found) == len(wanted), "\n".join(each.render() for each in found)
    for diagnostic, (number, text) in zip(found, wanted, strict=True):
        assert text in diagnostic.message
        assert diagnostic.location.line == number
    for text in re.findall(r"//- (.*?)(?= //|$)", case, re.MULTILINE):
        assert text in "\n".join(each.render() for each in found)


@pytest.mark.parametrize("case", paragraphs("warnings.pair"))
def test_warning(case):
    """The value is kept, and `--strict` refuses it."""
    source = "use bls12_381; " + case
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        program = compiled(source)
    found = sorted((each.message.diagnostic for each in caught), key=lambda each: each.location.line)
    lines = enumerate(case.splitlines(), 1)
    wanted = [(number, text) for number, line in lines for text in re.findall(r"//\? (.*?)(?= //|$)", line)]
    assert len(found) == len(wanted), "\n".join(each.render() for each in found)
    for diagnostic, (number, text) in zip(found, wanted, strict=True):
        assert text in diagnostic.render()
        assert diagnostic.location.line == number
    for inputs, outputs in re.findall(r"^//> (.*?) ?-> (.*)$", case, re.MULTILINE):
        assert program.run(keywords(inputs)).integers == keywords(outputs)
    if wanted:
        assert len(diagnostics(source, strict=True)) == len(wanted)


@pytest.mark.parametrize("optimise", [True, False], ids=["O1", "O0"])
@pytest.mark.parametrize("case", paragraphs("results.pair"))
def test_result(case, optimise):
    program = compiled(f"use bls12_381;\n{case}", optimise=optimise)
    runs = re.findall(r"^//> (.*?) ?-> (.*)$", case, re.MULTILINE)
    assert runs
    if "`pairc check`" in case:
        program.check()
    for inputs, outputs in runs:
        result = program.run(keywords(inputs), engine="reference")
        assert result.integers == keywords(outputs)
        for claim in re.findall(r"^//= (.*)$", case, re.MULTILINE) if optimise else ():
            assert eval(claim, result.figures()), result.figures()


def test_joux_key_exchange_gives_all_parties_one_key():
    program = compiled(
        "program shared_key(secret a: Fq, b_public: G1, c_public: G2) -> (key: GT) {"
        "    key = pairing(a * b_public, c_public);"
        "}"
    )

    def key(a, b, c):
        (x1, y1), (x2, y2) = normalize(multiply(G1, b)), normalize(multiply(G2, c))
        points = {"x": x1.n, "y": y1.n}, {"x": list(x2.coeffs), "y": list(y2.coeffs)}
        return program.run(a=a, b_public=points[0], c_public=points[1]).outputs

    assert key(11, 13, 17) == key(13, 17, 11) == key(1, 1, 11 * 13 * 17) != key(11, 13, 18)


RATIO = """
const TERMS = 8;
fn horner(coefficients: Fp2[TERMS], x: Fp2) -> Fp2 {
    var sum = coefficients[0];
    for i in 1..TERMS { sum = sum * x + coefficients[i]; }
    return sum;
}
program ratio(c: Fp2[TERMS], x: Fp2) -> (y: Fp2, defined: Bool) {
    let d = x ** 3 + 5;
    defined = d != 0;
    y = select(defined, horner(c, x) * inverse(d), x);
}
"""


@pytest.mark.parametrize("terms", [1, 8, 200])
def test_ratio_of_polynomials(terms, tmp_path):
    (tmp_path / "ratio.pair").write_text(f"use bls12_381;{RATIO}")
    c, x = [FQ2([i, P - i * i - 1]) for i in range(terms)], FQ2([7, 9])
    y = sum((each * x**power for power, each in enumerate(reversed(c))), FQ2.zero()) / (x**3 + FQ2([5, 0]))
    program = pairc.compile(tmp_path / "ratio.pair", defines={"TERMS": terms})
    result = program.run(c=[list(each.coeffs) for each in c], x=[7, 9])
    assert result.integers == {"y": list(y.coeffs), "defined": True}


@pytest.mark.parametrize("type_", ["Fp", "Fp2", "Fp6", "Fp12", "GT", "G1", "G2"])
def test_results_may_replace_their_operands(type_):
    sign = "+" if type_ in ("G1", "G2") else "*"
    program = compiled(
        f"""program p(x: {type_}, y: {type_}, n: Word) -> (same: Bool) {{
            var (a, b, c) = (x, y, x {sign} y);
            for i in 0..n {{ a = a {sign} b; b = a {sign} b; c = c {sign} c; }}
            let xy = x {sign} y;
            same = a == xy && b == xy {sign} y && c == (xy {sign} x) {sign} y && a != b;
        }}"""
    )
    size = {"Fp2": 2, "Fp6": 6, "Fp12": 12}.get(type_)
    x, y = (list(range(2, 2 + size)), list(range(20, 20 + size))) if size else (5, 7)
    if sign == "+":
        x = y = "generator"
    if type_ == "GT":
        x = y = compiled("program e() -> (e: GT) { e = example(GT, 5); }").run()["e"]
    assert program.run(x=x, y=y, n=1, trust_inputs=True)["same"]


def test_print_and_assert_act_in_simulation_and_add_nothing():
    plain = "program p(x: Fp) -> (y: Fp) { y = x; for i in 0..3 { y = y * y * x + 1; %s } }"
    probed = compiled(plain % "print(y); assert(inverse(y) * y == 1);")
    assert probed.image.program.overlays[0].words == compiled(plain % "").image.program.overlays[0].words
    assert [(text, int(value, 16)) for text, value in probed.run(x=1).prints] == [("y", 2), ("y", 5), ("y", 26)]
    with pytest.raises(pairc.PaircError, match="assert"):
        probed.run(x=P - 1)


def test_print_labels_each_value_with_its_expression():
    program = compiled("program p(x: Word) -> (y: Word) { y = x; print(x + 0x10, [x,\n  y][1], (x),); }")
    assert [text for text, _ in program.run(x=1).prints] == ["x + 0x10", "[x, y][1]", "(x)"]


def test_overloads_have_their_own_rows_in_a_profile():
    overloads = "fn twice(x: Fp) = x + x; fn twice(x: Fq) = x * 2;"
    program = compiled(
        f"{overloads} program p(a: Fp, b: Fq) -> (c: Fp, d: Fq) {{ c = twice(a * a); d = twice(b * b); }}"
    )
    assert {"twice<Fp>", "twice<Fq>"} <= {row.function for row in program.inspect(a=1, b=1).profile().functions()}


def test_use_finds_a_file_beside_the_source_and_errors_name_both(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "cube.pair").write_text("use bls12_381;\nfn cube<T>(x: T) = x * x * x;\n")
    main = tmp_path / "main.pair"
    main.write_text("use parts.cube;\nprogram p(x: Fp) -> (y: Fp) { y = cube(x); }")
    assert pairc.compile(main).run(x=3).integers == {"y": 27}
    main.write_text("use parts.cube;\nprogram p(x: Bool) -> (y: Bool) { y = cube(x); }")
    with pytest.raises(pairc.PaircError, match=r"(?s)cube.pair:2:22: error.*main.pair:2:39: note"):
        pairc.compile(main)
    (tmp_path / "parts" / "cube.pair").write_text("use other;")
    (tmp_path / "parts" / "other.pair").write_text("use cube;")
    with pytest.raises(pairc.PaircError, match="use each other"):
        pairc.compile(main)


@pytest.mark.parametrize(
    ("defines", "message"), [({"TERM": 3}, "did you mean `TERMS`"), ({"TERMS": "3 +"}, "expected an expression")]
)
def test_bad_defines(defines, message, tmp_path):
    (tmp_path / "ratio.pair").write_text(f"use bls12_381;{RATIO}")
    with pytest.raises(pairc.PaircError, match=message):
        pairc.compile(tmp_path / "ratio.pair", defines=defines)


TIDY = "use bls12_381;\n// A cube.\nprogram p(x: Fp) -> (y: Fp) {\n    y = x * x * x + 0xabc;\n}\n"


@pytest.mark.parametrize(
    "untidy",
    [
        TIDY.replace("\n", "\r\n"),
        "\ufeff" + TIDY,
        TIDY.replace("    ", "\t"),
        TIDY.replace("    ", "\u00a0"),
        TIDY.rstrip(),
        TIDY.replace("A cube", "Würfel \u2028 立方"),
        TIDY.replace("0xabc", "0XABC"),
        TIDY.replace("0xabc", "02748"),
    ],
)
def test_files_as_people_save_them_give_the_same_words_and_lines(untidy, tmp_path):
    def essence(path, text):
        path.parent.mkdir()
        path.write_bytes(text.encode())
        program = pairc.compile(path).image.program
        lines = [each.origin[0].location.line for each in program.overlays[0].annotations]
        return program.overlays[0].words, program.data, lines

    assert essence(tmp_path / "ünï cödé" / "p.pair", untidy) == essence(tmp_path / "tidy" / "p.pair", TIDY)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("// use nothing", "has no program"),
        ("program a() -> (y: Fp) { y = 1; } program b() -> (y: Fp) { y = 2; }", "several programs"),
        (
            f"program p(x: Fp) -> (y: Fp) {{ y = {'-' * 20000}x + {'[' * 9000}x{']' * 9000}; }}",
            "nested more than 200 deep",
        ),
        (f"program p(x: Fp) -> (y: Fp) {{ y = {'(x + ' * 200000}x{')' * 200000}; }}", "nested more than 200 deep"),
        (f"program p(x: Fp) -> (y: Fp) {{ y = x{'[0].a' * 200000}; }}", "nested more than 200 deep"),
        (f"program p(x: Fp) -> (y: Fp) {{ {'if true {} else ' * 100000} {{}} }}", "nested more than 200 deep"),
        (f"const N = {'9' * 5000};", "more than 4,000 digits"),
        (f"program p(x: Fp) -> (y: Fp) {{ {''.join(f'y = a{n};' for n in range(99))} }}", "too many errors"),
    ],
    ids=range(8),
)
def test_whole_file_errors(source, message):
    last = diagnostics(source)[-1]
    assert message in last.message
    assert len(last.render()) < 1000


def test_a_quadratic_over_words_is_a_plain_record():
    program = compiled("program p(a: Quadratic<Word, -1>) -> (r: Quadratic<Word, -1>) { r = a + a; }")
    assert program.run(a={"c0": 1, "c1": 2}).integers["r"] == {"c0": 2, "c1": 4}
