"""The library's instances are kept between compiles, and no program can tell."""

import warnings
from unittest import mock

import pytest

import pairc
from pairc.compiler.frontend.calls import Calls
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
    ]
    for text, options in cases:
        recalled = compiled(text, **options)
        with mock.patch.object(memo, "is_enabled", False):
            assert compiled(text, **options) == recalled, text


def test_a_constant_that_was_once_only_tested_is_still_refused(compiled):
    compiled("program f() -> (ok: Bool) { ok = is_valid(GT.zero); }")
    with pytest.raises(pairc.PaircError, match="not a valid GT"):
        compiled("program f() -> (e: GT) { e = GT.zero; }")
