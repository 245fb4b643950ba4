"""Programs of several files: privacy, qualified names, clashes, and what -D may set."""

import re
from pathlib import Path

import pytest

import pairc
from pairc.catalogue import LIBRARY

PROGRAM = "program p(x: Fp) -> (y: Fp) {{ y = {}; }}"


@pytest.fixture
def build(tmp_path):
    def build_(uses, expression, files, **options):
        for name, text in {**files, "main": f"{uses} {PROGRAM.format(expression)}"}.items():
            path = tmp_path / f"{name}.pair"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"use bls12_381; {text}")
        return pairc.compile(tmp_path / "main.pair", **options).run(x=10).integers["y"]

    return build_


TWO = {
    "a": "const N = 1; fn f(x: Fp) = x + N; record R<T> { v: T } type S = R<Fp>;",
    "b": "const N = 2; fn f(x: Fp) = x * N; record R<T> { u: T, v: T }",
}


def test_a_clash_keeps_its_value_and_says_how_to_choose(build):
    with pytest.warns(pairc.PaircWarning, match=r"(?s)`N` is declared in both a.pair and b.pair.*`a.N`"):
        assert build("use a; use b;", "N", TWO) == 1
    with pytest.raises(pairc.PaircError, match=r"`a.f\(…\)`"):
        build("use a; use b;", "f(x)", TWO)


def test_a_function_that_wins_only_by_being_nearer_is_warned_of(build):
    with pytest.warns(pairc.PaircWarning, match="`f` is declared in both b.pair and a.pair"):
        assert build("use c; use b;", "f(x)", {**TWO, "c": "use a;"}) == 20


def test_a_file_may_mean_to_hide_what_it_uses(build):
    files = {**TWO, "c": "use a; const N = 3; fn f(x: Fp) = a.f(x) + N;"}
    assert build("use c;", "f(x) + N", files) == 11 + 3 + 3


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("a.N + 10 * b.N", 21),
        ("a.f(x) + b.f(x)", 31),
        ("a.R(x).v + b.R::<Fp>(1, 2).v + a.S(5).v", 17),
        ("first(a.R(x))", 10),
        ("parts.c.N + c.N", 6),
        ("bls12_381.square(x) + square(x)", 107),
        ("bls12_381.Fp2.one.c0", 1),
    ],
)
def test_a_name_is_qualified_by_its_file(build, expression, value):
    own = "use a; use b; use parts.c; fn first<T>(r: a.R<T>) -> T = r.v; fn square(x: Fp) = Fp(7);"
    assert build(own, expression, {**TWO, "parts/c": "const N = 3;"}) == value


def test_a_variable_or_a_constant_comes_before_a_file_of_its_name(build):
    assert build("use a; use x; record H { N: Fp } const a = H(5);", "a.N + x", {**TWO, "x": ""}) == 15


PRIVATE = {"a": "export f, N; const N = 1; const HIDDEN = 5; fn helper(x: Fp) = x * HIDDEN; fn f(x: Fp) = helper(x);"}


@pytest.mark.parametrize("expression", ["HIDDEN", "a.HIDDEN", "helper(x)", "a.helper(x)"])
def test_a_file_keeps_what_it_does_not_export(build, expression):
    with pytest.raises(pairc.PaircError, match=r"is private to a\.pair"):
        build("use a;", expression, PRIVATE)
    assert build("use private a;", expression, PRIVATE) in (5, 50)


def test_private_names_clash_with_nothing(build):
    files = {**PRIVATE, "b": "const HIDDEN = 7; fn helper(x: Fp) = x + 1;"}
    assert build("use a; use b;", "f(x) + helper(x) + HIDDEN", files) == 50 + 11 + 7


def test_a_private_helper_is_not_captured_through_the_type_of_its_argument(build):
    files = {"a": "export f; fn helper<T>(x: T) = Fp(1); fn f<T>(x: T) = helper(x);"}
    assert build("use a; record Mine { v: Fp } fn helper(x: Mine) = Fp(2);", "f(Mine(x))", files) == 1


@pytest.mark.parametrize("name", ["bls12_381.pairing", "bls12_381.roots", "bn.gt"])
def test_a_file_that_the_library_had_brings_its_successor(tmp_path, name):
    path = tmp_path / "t.pair"
    path.write_text(f"use {name}; program t(x: Word) -> (y: Word) {{ y = lookup([x, 7], x); }}")
    with pytest.warns(pairc.PaircWarning, match=f"write `use {name.split('.')[0]};`"):
        assert pairc.compile(path, validate=False).run(x=1).integers["y"] == 7


def test_a_rule_matches_the_function_of_its_own_file(build):
    files = {"a": "#[inline] fn f(x: Fp) = -x; rewrite(x: Fp) f(f(x)) => x;"}
    assert build("use a; #[inline] fn f(x: Fp) = x + 1;", "f(f(x)) + a.f(f(x)) + a.f(a.f(x))", files) == 12 - 11 + 10


def test_a_function_named_assert_is_its_own_file_s(build):
    files = {"a": "fn checked(x: Fp) -> Fp { assert(x == 0); return x; }"}
    with pytest.raises(pairc.PaircError, match="assertion failed"):
        build("use a; fn assert(x: Fp) = x;", "checked(x)", files)


def test_defines_set_the_users_open_constants_only(build):
    assert build("use a; use b;", "a.N + b.N", TWO, defines={"b.N": 20}) == 21
    assert build("const WINDOW = 1;", "WINDOW", {}, defines={"WINDOW": 4}) == 4
    with pytest.warns(pairc.PaircWarning, match="-D sets the first"):
        assert build("use a; use b;", "a.N + b.N", TWO, defines={"N": 20}) == 22
    for name, message in (("WINDOW", "of the library"), ("Z", "of the library"), ("HIDDEN", "private to a.pair")):
        with pytest.raises(pairc.PaircError, match=message):
            build("use a;", "x", PRIVATE, defines={name: 4})


def test_a_constant_that_is_defined_on_the_command_line_is_checked(build):
    with pytest.raises(pairc.PaircError, match=r"-D KEY.*not a valid G1"):
        build("const KEY = G1.generator;", "x", {}, defines={"KEY": "G1(5, 7, 1)"})


def test_the_library_exports_only_what_its_page_lists():
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    for path in LIBRARY.rglob("*.pair"):
        text = path.read_text(encoding="utf-8")
        exports = re.findall(r"^export\b(.*?);", text, re.MULTILINE | re.DOTALL)
        assert exports or not re.search(r"^(fn|const|record|type|field)\b", text, re.MULTILINE), path
        assert set(re.findall(r"\w+", " ".join(exports))) <= listed, path
