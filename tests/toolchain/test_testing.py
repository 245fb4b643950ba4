"""`test` blocks, `pairc test` and `pairc.run_tests`."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from py_ecc import optimized_bls12_381 as bls

import pairc
from pairc import PaircError, PaircWarning, simulator
from pairc.commands import main

P = bls.field_modulus
FIELD = f"use core;\nfield Fp = prime({P});\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(source, name="t.pair"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(source if source.startswith("use ") else FIELD + source, encoding="utf-8")
    return name


def outcome(source, seed=1, **options):
    (only,) = pairc.run_tests(saved(source), seed=seed, **options)
    return only


def messages(outcome):
    return [error.message for error in outcome.errors]


def command(line, status):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def trials(monkeypatch):
    """The image and the inputs of each run."""
    seen, run_trial = [], simulator.run_trial

    def watched(machine, image, inputs, *rest):
        seen.append((image, inputs))
        return run_trial(machine, image, inputs, *rest)

    monkeypatch.setattr(simulator, "run_trial", watched)
    return seen


def multiplications(image, inputs):
    return simulator.start(image, inputs, trust_inputs=True).run().counters.multiplications


def test_a_failure_has_its_place_its_message_both_sides_and_the_values():
    saved(
        'test "fine" { assert(Fp(2) + 2 == 4); }\n'
        'test "wrong" (a: Fp) {\n'
        "    print(a + 5);\n"
        '    assert(a * inverse(a) == 1, "a has an inverse");\n'
        "}\n",
        "sub/t.pair",
    )
    result = command("test sub/t.pair --seed 3", 1)
    assert result.stdout.splitlines() == [
        "ok     sub/t.pair:3:1: fine",
        "FAILED sub/t.pair:4:1: wrong (draw 2)",
        "",
        "1 passed, 1 failed; `--seed 3` repeats the draws",
    ]
    first, _, _, *values = result.stderr.splitlines()
    assert first == "sub/t.pair:6:5: error: assertion failed: a has an inverse"
    expected = {"left ": 0, "right": 1, "with a": 0, "printed a + 5": 5}
    assert values == [f"    {name} = 0x{number:096x}" for name, number in expected.items()]

    printed = json.loads(command("test sub/t.pair --seed 3 --json", 1).stdout)
    fine, wrong = printed.pop("tests")
    assert printed == {"passed": 1, "failed": 1, "seed": 3}
    assert fine == {"name": "fine", "location": "sub/t.pair:3:1", "passed": True, "draws": 1, "assertions": 1}
    assert wrong["errors"] == [{"message": "assertion failed: a has an inverse", "location": "sub/t.pair:6:5"}]
    assert wrong["sides"] == {"left": f"0x{0:096x}", "right": f"0x{1:096x}"}
    assert "wrong" not in command("test sub/t.pair -k fine", 0).output


def test_of_long_sides_only_the_differences_are_shown():
    saved('test "t" (xs: Fp[30]) { var ys = xs; ys[27] += 1; assert(xs == ys); }')
    lines = [line.split()[0] for line in command("test t.pair", 1).stderr.splitlines()[3:]]
    assert lines == ["left[27]", "right[27]", *["with"] * 24, "…"]


@pytest.mark.parametrize(
    ("body", "sides"),
    [
        ("assert(2 ** 70 < 3);", {"left": hex(2**70), "right": "3"}),
        ("for i in 0..50 { assert(2 * i != 60); }", {"left": "0x3c", "right": "0x3c"}),
        ("assert(Word(1) < 2); assert(false);", {}),
    ],
)
def test_sides_of_ints(body, sides):
    result = outcome(f'test "t" {{ {body} }}')
    assert (messages(result), result.sides) == (["assertion failed"], sides)


def test_a_message_is_shown_by_run_too():
    saved('program f(x: Fp) -> (y: Fp) { assert(x != 0, "x is a divisor"); y = x; }')
    assert "t.pair:3:31: error: assertion failed: x is a divisor" in command("run t.pair x=0", 1).stderr


def test_draws_begin_with_the_edges_and_follow_from_the_seed(trials):
    def drawn(seed, draws):
        trials.clear()
        assert outcome('test "t" (a: Fp, b: Fp) { assert(a * b + a == a * (b + 1)); }', seed, draws=draws).passed
        return [(*inputs["a"], *inputs["b"]) for _, inputs in trials]

    pairs = drawn(1, 60)
    a, b = pairs[0]
    assert {(a, a), (a, P - a), (0, b), (a, 0), (0, 0), (1, 1), (P - 1, P - 1)} <= set(pairs[:12])
    assert min(a, b) > 2**300 and len(set(pairs)) > 50
    assert drawn(1, 20) == pairs[:20]
    assert drawn(2, 1) != pairs[:1]


def test_points_and_elements_of_gt_are_drawn_in_their_groups(trials):
    assert outcome('use bls12_381; test "t" (p: G1, e: GT) { assert(is_valid(e)); }', draws=14).passed
    points = {tuple(inputs["p"]) for _, inputs in trials}
    assert (0, 0) in points and tuple(map(int, bls.normalize(bls.G1))) in points and len(points) > 4
    for x, y in points - {(0, 0)}:
        point = (bls.FQ(x), bls.FQ(y), bls.FQ(1))
        assert bls.is_on_curve(point, bls.b) and bls.is_inf(bls.multiply(point, bls.curve_order))
    assert len({tuple(inputs["e"]) for _, inputs in trials}) > 4


def test_a_type_whose_valid_values_are_not_found_needs_an_example():
    source = """
        record Unit { x: Fp, y: Fp }
        fn is_valid(u: Unit) = u.x * u.y == 1;
        test "t" (u: Unit) { assert(u.x == u.y); }"""
    assert messages(outcome(source)) == ["no valid Unit was found in 200 draws"]
    example = "fn example(T: type Unit, seed: Int) = Unit(Fp(seed), inverse(Fp(seed)));"
    assert messages(outcome(source + example)) == ["assertion failed"]


@pytest.mark.parametrize("parameter", ["xs: Fp[]", "xs: Fp[700]"])
def test_streams_and_streamed_arrays(parameter, trials):
    assert outcome(f'test "t" ({parameter}) {{ for x in xs {{ assert(x + x + x == 3 * x); }} }}', draws=7).passed
    assert {len(inputs["xs"]) for _, inputs in trials} == ({700} if "700" in parameter else {0, 1, 2, 3, 5, 9, 17})


def test_a_rewrite_rule_does_not_prove_itself():
    # The rule is wrong at one value only, which its trials do not meet.
    source = """
        fn same(x: Fp) -> Fp = select(x == 12345, Fp(0), x);
        rewrite(x: Fp) same(x) => x;
        program f(x: Fp) -> (y: Fp) { y = same(x); }
        test "t" (x: Fp) { if x == 0 { assert(same(x + 12345) == x + 12345); } }"""
    assert pairc.compile(saved(source)).run(x=12345).integers["y"] == 12345
    assert messages(outcome(source)) == ["assertion failed"]


@pytest.mark.parametrize(
    "test",
    [
        "{ assert(cube(3) == 27); }",
        "{ assert(Fp(3) * Fp(5) == 15); }",
        "(a: Fp, b: Fp) { assert(a * b == b * a); }",
    ],
)
def test_the_machine_computes_what_the_compiler_could(test, trials):
    assert outcome(f'fn cube(x: Fp) = x * x * x; test "t" {test}', draws=1).passed
    assert max(multiplications(*trial) for trial in trials) > 1


def test_constants_that_must_be_known_are_warned_of():
    with pytest.warns(PaircWarning, match="computed by the compiler"):
        assert outcome('test "t" { var n = 1; if Fp(1) == Fp(1) { n = 2; } assert(n == 2); }').passed


@pytest.mark.parametrize(
    "source",
    [
        'test "t" { }',
        'test "t" (a: Fp) { if a == 12345 { assert(false); } }',
        'fn assert(c: Bool) { } test "t" { assert(false); }',
    ],
)
def test_to_reach_no_assertion_is_to_fail(source):
    assert messages(outcome(source)) == ["this test reaches no `assert`"]


@pytest.mark.parametrize(
    ("declaration", "use"),
    [
        ("const K = small(N);", "K == N"),
        ("const J = 2 * nonzero(N - 3); const K = J + 1;", "K == 2 * N - 5"),
        ("type Row = Fp[small(N)];", "Row([1; N])[0] == 1"),
        ("record R { a: Fp } const R.k = nonzero(N - 3) * 0 * 1 * 1 * 1 * 1 * 1 * 1;", "R.k == R.k"),
    ],
)
def test_assertions_that_only_a_constant_leads_to(declaration, use):
    source = f"""const N = 2;
        fn small(n: Int) {{ assert(n < 3, "bad"); return n; }}
        fn nonzero(x: Fp) {{ if x == 0 {{ assert(false, "bad"); }} return x; }}
        {declaration}
        test "t" {{ assert({use}); }}"""
    assert outcome(source, strict=True).passed
    assert messages(outcome(source, defines={"N": 3})) == ["assertion failed: bad"]


def test_assertions_of_a_constant_that_cannot_be_tried_are_warned_of():
    source = """fn same(x: Fp) { assert(x == 0); return x; }
        fn count() { if same(2) != same(3) { return 2; } return 3; }
        const N = count();
        test "t" { assert(N == 2); }"""
    with pytest.warns(PaircWarning, match="no `assert` that `N` leads to is tested"):
        assert outcome(source).passed


def test_an_assertion_that_is_never_reached_is_warned_of():
    source = 'test "t" (a: Fp) { assert(a + 1 != a); if a == 12345 { assert(false); } }'
    with pytest.warns(PaircWarning, match="t.pair:3:56: warning: no draw reaches"):
        assert outcome(source).passed
    assert not outcome(source, strict=True).passed


def test_to_find_no_test_is_an_error_and_a_used_file_is_not_tested():
    saved('test "of the used file" { assert(false); }', "used.pair")
    saved("use used;")
    assert "no test was found" in command("test t.pair", 1).stderr
    saved('use used; test "own" { assert(Fp(1) != 0); }', "own.pair")
    assert "1 passed, 0 failed" in command("test t.pair own.pair", 0).stdout
    assert "no test has `other` in its name" in command("test own.pair -k other", 1).stderr
    command("test own.pair --draws 0", 2)


def test_a_test_that_does_not_compile_fails_and_the_others_run():
    first, second = pairc.run_tests(saved('test "a" { assert(nothing); } test "b" { assert(true); }'))
    assert messages(first) == ["`nothing` is not defined"] and second.passed


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('test "a" { assert(true); } test "a" { assert(true); }', "two tests are named `a`"),
        ('fn f(x: Fp) -> Fp = y; test "a" { assert(true); }', "`y` is not defined"),
    ],
)
def test_faults_of_the_file(source, message):
    with pytest.raises(PaircError, match=message):
        pairc.run_tests(saved(source))


def test_limits_and_faults_are_failures():
    (message,) = messages(outcome('test "t" (i: Word) { let t = [Fp(1), Fp(2)]; assert(t[i] != 0); }'))
    assert message.startswith("a limit is passed")
    assert not outcome('test "t" (a: Fp) { assert(a ** 99 != 5); }', cycle_limit=10).passed


def test_tests_change_no_word_of_a_program_and_test_is_still_a_name():
    source = """
        fn test(test: Fp) -> Fp { let t = test * test; return t * t + test; }
        program f(x: Fp) -> (y: Fp) { y = test(x); }"""
    plain = pairc.compile(saved(source)).image
    tested = source + '\ntest "t" (x: Fp) { assert(test(x) == x ** 4 + x); }'
    assert pairc.compile(saved(tested)).image.program == plain.program
    assert outcome(tested).passed


@pytest.mark.parametrize(
    "options",
    [
        {"machine": "bn-dual-core"},
        {"machine": "bls12-381-pipelined"},
        {"machine": "universal", "microcode": "custom"},
        {"optimise": False, "engine": "reference"},
    ],
    ids=lambda options: options.get("machine", "unoptimised"),
)
def test_other_machines_and_options(options):
    library = "use bn256;" if options.get("machine") == "bn-dual-core" else FIELD
    source = f"""{library}
        const N = 1;
        test "arms" (a: Fp) {{ if a == 0 {{ assert(a * a == 0); }} else {{ assert(a * a != 0); }} }}
        test "wrong" {{ assert(Fp(2) * Fp(N) == 7); }}"""
    arms, wrong = pairc.run_tests(saved(source), defines={"N": 3}, draws=5, **options)
    assert (arms.passed, arms.assertions) == (True, 5)
    assert {side: int(text, 16) for side, text in wrong.sides.items()} == {"left": 6, "right": 7}
