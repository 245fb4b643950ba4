"""Expressions in `print` and in conditions, against py_ecc and plain integers."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from py_ecc import optimized_bls12_381 as oracle

import pairc
from pairc import PaircError
from support.inspected import build, command, numbers
from support.programs import compiled

P, Q = oracle.field_modulus, oracle.curve_order
RELEASED = Path(__file__).parents[1] / "compatibility" / "0.1"

SOURCE = """use bls12_381;
const N = 6;
record Pair<T> { first: T, second: T }
fn cube(v: Fq) = v * v * v;
program t(a: Fq, b: Fq, c: Fq[N], u: Fp2, p: G1, g: GT) -> (y: Fq, r: G1, h: GT, w: Fp2) {
    let both = Pair(u, u * u);
    let sum = p + p;
    let other = conjugate(g);
    y = a;
    for i in 0..N {
        y = y * b + c[i];
    }
    (r, h, w) = (sum + p, other, both.second);
}"""
INPUTS = {"a": 2, "b": 16, "c": [1, 2, 3, 4, 5, 6], "u": [3, 4], "p": "generator", "g": [1] + [0] * 11}
U = oracle.FQ2([3, 4])


def point(k):
    return dict(zip("xy", map(int, oracle.normalize(oracle.multiply(oracle.G1, k))), strict=True))


def start(**options):
    return compiled(SOURCE, **options).inspect(INPUTS).debug()


@pytest.fixture(scope="module")
def stopped():
    debugger = start(optimise=False)
    debugger.execute("break 11 if i == 3")
    debugger.execute("continue")
    return debugger


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a * b + 1", 33),
        ("a - b", Q - 14),
        ("1 / b", pow(16, -1, Q)),
        ("y", 0x2123),
        ("c[i] + c[N - 1]", 10),
        ("i - 5", -2),
        ("i > 2 && y != 0", True),
        ("a ** i", 8),
        ("cube(t::a + 1)", 27),
        ("(a, [b, b * b])", {"item0": 2, "item1": [16, 256]}),
        ("both.first * both.second", list((U**3).coeffs)),
        ("(u * u).c1 + 1", 25),
        ("sum + p", point(3)),
        ("b * sum", point(32)),
        ("affine(sum).x", point(2)["x"]),
        ("sum - p == G1.generator", True),
        ("sum - sum", "infinity"),
        ("other * g == GT.one", True),
        # The debug table has a GT as an Fp12, which has no such field.
        ("other.value.c0.c0", [1, 0]),
        ("N", 6),
    ],
)
def test_a_value(stopped, expression, expected):
    assert numbers(stopped.value(expression)) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("print a +", "<expression>:1:3: error: expected an expression"),
        ("print a + p", "<expression>:1:3: error: there is no `+` for Fq and G1"),
        ("print 1 + c[i + 3]", "the index 6 is outside Fq[6]"),
        ("print bothh.first + 1", "did you mean `both`"),
        ("print cueb(a)", "did you mean `cube`"),
        ("print sum.x + 1", "write `affine(p).x`"),
        ("print both.third", "has no part `third`"),
        ("print G1", "this is type G1, which has no value to show"),
        ("print 1 / 0", "division by zero"),
        ("print 2 ** (2 ** 99)", "more than 65,536 bits"),
        ("print a = 1", "<expression>:1:3: error:"),
        ("print " + "(" * 5000 + "a" + ")" * 5000, "nest"),
        ("break 11 if", "`if` needs a condition"),
        ("break 11 if i ==", "expected an expression"),
        ("break 11 if index == 3", "`t` has no variable `index`"),
        ("watch y if (y", "<expression>:1:"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_expression_gets_a_message_and_changes_nothing(stopped, line, message):
    with pytest.raises(PaircError, match=re.escape(message)):
        stopped.execute(line)
    assert stopped.execute("print a * b") == "a * b = 0x20"
    assert stopped.execute("info breakpoints") == "Breakpoint 1, test.pair:11 if i == 3, hits: 1"


@pytest.mark.parametrize("options", [{}, {"optimise": False}], ids=["O1", "O0"])
def test_conditions_hold_in_both_directions(options):
    debugger = start(**options)
    debugger.execute("break 11 if i % 2 == 1")
    debugger.execute("ignore 1 1")
    moves = ("continue", "continue", "reverse-continue", "reverse-continue")
    assert [(debugger.execute(move), numbers(debugger.value("i")))[1] for move in moves] == [3, 5, 3, 1]
    debugger.execute("delete")
    debugger.execute("watch y if y == 0x212345")
    assert "new: 0x212345\n" in debugger.execute("continue")
    assert "halted" in debugger.execute("continue")
    assert "new: 0x212345\n" in debugger.execute("reverse-continue")


def test_a_condition_that_cannot_be_judged_stops_the_run():
    debugger = start(optimise=False)
    debugger.execute("break 11 if c[2 * i] == 0")
    assert "cannot be judged: the index 6 is outside Fq[6]" in debugger.execute("continue")
    debugger.execute("delete")
    debugger.execute("tbreak if y")
    assert "a condition is a Bool, and `y` is Fq" in debugger.execute("continue")


def test_what_depends_on_a_lost_value_is_lost():
    source = "program t(a: Fq, b: Fq) -> (y: Fq) {\nlet two = [a * a * b, b * b];\ny = two[1] + a;\n}"
    debugger = compiled(source).inspect(a=2, b=3).debug()
    debugger.execute("continue")
    assert debugger.execute("print (two[0] + 1, two[1] + 1)").endswith("{item0: <optimised away>, item1: 0xa}")


def test_an_image_has_the_files_and_the_defines_that_expressions_need(tmp_path):
    (tmp_path / "sizes.pair").write_text("const K = 2;\nconst L = 3 * K;")
    (tmp_path / "t.pair").write_text("use bls12_381; use sizes; program t(a: Fq) -> (y: Fq) { y = a * K; }")
    assert command("compile", tmp_path / "t.pair", "-D", "K=5", "-o", tmp_path / "out").exit_code == 0
    for source in tmp_path.glob("*.pair"):
        source.unlink()
    for built in ("t.pimg", "t.s"):
        assert numbers(pairc.compile(tmp_path / "out" / built).inspect(a=7).debug().value("a * L")) == 105


def test_an_image_that_lacks_a_file_has_the_machines_library(tmp_path):
    built = compiled(SOURCE)
    for sources in ({}, {"test.pair": {1: "use gone;"}}, built.image.sources | {"../outside.pair": {1: ""}}):
        debugger = (
            pairc.Executable(replace(built.image, sources=sources), built.machine, built.path).inspect(INPUTS).debug()
        )
        assert numbers(debugger.value("b * p")) == point(16)
        with pytest.raises(PaircError, match=r"no variable `N`|`N` was optimised away"):
            debugger.value("N")


def test_assembly_has_its_ports(tmp_path):
    debugger = build(tmp_path).inspect(a=5).debug()
    debugger.execute("continue")
    assert numbers(debugger.value("a - total")) == P - 35


@pytest.mark.parametrize("name", ["sample", "bn", "eta"])
def test_images_of_the_first_release(name):
    executable = pairc.load(RELEASED / f"{name}.pimg")
    debugger = executable.inspect().debug()
    assert " at " in debugger.execute("next")
    assert "halted" in debugger.execute("continue")
    for port in executable.image.program.signature.outputs:
        if port.address is not None:
            assert debugger.value(f"({port.name}, 1)")["item0"] == debugger.value(port.name)


def test_a_script_names_the_place_of_a_bad_expression(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(tmp_path)
    Path("script").write_bytes(b"next\r\n  print a + true # no\r\n")
    assert command("debug", "sums.s", "a=1", "-x", "script").stderr.startswith("script:2:11: error: there is no `+`")


def test_a_constant_is_hidden_only_where_the_source_hides_it():
    source = """use bls12_381; const K = 7; const S = Fq(100);
        fn inner(x: Fq) {
            return x * K + S;
        }
        program t(a: Fq) -> (y: Fq) {
            let K = a + 1;
            y = inner(K);
            let S = y;
            y = y + S;
        }"""
    debugger = compiled(source, optimise=False).inspect(a=2).debug()
    debugger.execute("break 3 if K == 7")
    debugger.execute("continue")
    assert [numbers(debugger.value(text)) for text in ("K", "S", "x * K + S", "t::K", "a")] == [7, 100, 121, 3, 2]
    debugger.execute("up")
    assert [numbers(debugger.value(text)) for text in ("K", "S")] == [3, 100]
