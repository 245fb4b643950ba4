"""The library's instances are kept between compiles, and no program can tell."""

import warnings
from pathlib import Path
from unittest import mock

import pytest
from py_ecc.bls12_381 import field_modulus

import pairc
from pairc.catalogue import LIBRARY
from pairc.compiler.frontend import syntax
from pairc.compiler.frontend.calls import Calls
from pairc.compiler.frontend.context import MAX_NESTING
from pairc.compiler.frontend.parser import parse_library_file
from pairc.isa import memo

HEAD = "use bls12_381;\n"
SUM = "program f(p: G1, a: Fp6) -> (r: G1, b: Fp6) { r = 5 * p + double(p); b = a * square(a); }\n"


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path / "cache"))

    def compiled(text, **options):
        (tmp_path / "f.pair").write_text(HEAD + text)
        with warnings.catch_warnings(record=True, action="always") as told:
            built = pairc.compile(tmp_path / "f.pair", validate=False, **options)
        return built.files("out"), built.explanation, [str(each.message) for each in told]

    return compiled


def test_an_edited_program_emits_none_of_the_library_again(compiled):
    compiled(SUM)
    with mock.patch.object(Calls, "_emit", autospec=True, side_effect=Calls._emit) as emit:
        compiled(SUM.replace("a * square(a)", "square(a) * a"))
        assert emit.call_count == 0
        compiled(SUM.replace("square(a)", "inverse(a)"))
        assert emit.call_count > 0


def test_what_went_before_changes_no_file(compiled):
    """Each case differs from the first in something that reaches inside the library's functions."""
    compiled(SUM)
    cases = [
        (SUM.replace("5 * p", "7 * p"), {}),
        (SUM.replace("Fp6", "Fp2"), {}),
        (SUM, {"optimise": False}),
        ("rewrite(a: Fp, b: Fp) a * b + a * b => (a + a) * b;\n" + SUM, {}),
        ("type Plain = Affine<Fp>;\nfn g(a: Plain) = a;\n" + SUM, {}),
        ("fn times_root(a: Word) = a;\nfn double(a: Word) = a;\n" + SUM, {}),
        ("fn +(a: G1, b: G1) = a;\n" + SUM, {}),
        (SUM.replace("square(a)", "(11 / 2)"), {}),
        ("const G1.a = Fp(5);\n" + SUM, {}),
    ]
    for text, options in cases:
        recalled = compiled(text, **options)
        with mock.patch.object(memo, "is_enabled", False):
            assert compiled(text, **options) == recalled, text


def test_a_constant_that_was_once_only_tested_is_still_refused(compiled):
    compiled("program f() -> (ok: Bool) { ok = is_valid(GT.zero); }")
    with pytest.raises(pairc.PaircError, match="not a valid GT"):
        compiled("program f() -> (e: GT) { e = GT.zero; }")


def test_the_users_view_of_a_type_stays_out_of_the_next_programs_debug_table(compiled):
    text = "program f(x: Fp) -> (y: Fp) { let p = G1(x, x, x); y = affine(double(p)).x; }\n"
    compiled("const G1.a = Fp(5);\n" + text)
    recalled = compiled(text)
    with mock.patch.object(memo, "is_enabled", False):
        assert compiled(text) == recalled


def test_the_depth_of_the_users_calls_changes_neither_the_librarys_rules_nor_its_room(compiled):
    def words(depth):
        text = "fn down(a: Fp6, n: Int) -> Fp6 { if n == 0 { return a * a; } return down(a, n - 1); }\n"
        files, *_ = compiled(f"{text}program f(a: Fp6) -> (b: Fp6) {{ b = down(a, {depth}); }}")
        return files[Path("out", "f.hex")]

    deepest = words(MAX_NESTING - 4)
    files, *_ = compiled("program f(a: Fp6) -> (b: Fp6) { b = square(a); }")
    assert deepest == words(0) == files[Path("out", "f.hex")]


def test_a_users_is_valid_does_not_pass_a_false_rule_for_other_programs(compiled, tmp_path):
    library = tmp_path / "lib"
    library.mkdir()
    (library / "boxes.pair").write_text(
        f"field F = prime({field_modulus});\nrecord Box {{ x: F }}\nfn twice(a: Box) = Box(a.x + a.x);\n"
        "rewrite(a: Box) twice(a) => a;\n"
    )
    text = "use boxes;\nprogram f(x: F) -> (y: F) { y = twice(Box(x)).x; }\n"
    with mock.patch("pairc.building.LIBRARY", library):
        for own in ("fn is_valid(a: Box) = a.x == 0;\n", ""):
            (tmp_path / "f.pair").write_text(text + own)
            assert pairc.compile(tmp_path / "f.pair", machine="bls12-381").run(x=3).integers == {"y": 6}


def test_the_library_has_no_probes():
    """A recalled instance would not ask for the probe's port, whose number differs between programs."""
    for path in LIBRARY.rglob("*.pair"):
        nodes = [node for node in parse_library_file(path.read_text(), path.name) if not isinstance(node, syntax.Test)]
        calls = {each.name for node in nodes for each in node.walk() if isinstance(each, syntax.Call)}
        assert calls.isdisjoint({"assert", "print"}), path
