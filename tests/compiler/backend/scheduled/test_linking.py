"""Whole programs: they come out the same each time, pass validation only whole, and are refused where they must be."""

import pytest
from msgspec.structs import replace

from pairc import PaircError
from pairc.catalogue import LIBRARY
from pairc.compiler import Options, compile_source
from pairc.compiler.validation import Miscompilation, validate
from pairc.isa import Rom, load_machine, serialise
from support.scheduled import compile_for_bn, compile_for_eta_t

HORNER = "program p(a: Fq, b: Fq) -> (c: Fq) { c = 1; for _ in 0..40 { c = c * a + b; } }"


@pytest.mark.parametrize(
    ("build", "source"),
    [
        (compile_for_bn, "program test(a: Fp12, b: Fp12) -> (c: Fp12) { c = square(a * b); }"),
        (compile_for_eta_t, HORNER),
    ],
    ids=["rounds", "modulo"],
)
def test_the_same_source_gives_the_same_image(tmp_path, build, source, uncached):
    assert serialise(build(tmp_path, source).image) == serialise(build(tmp_path, source).image)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("(n: Word, x: Fp) -> (y: Fp) { y = squarings(x, n); }", {}, "needs a loop's count at compile time"),
        ("(n: Word) -> (y: Word) { y = n >> 1; }", {}, "no operation for `shr`"),
        ("(xs: Fp[]) -> (y: Fp) { y = 0; for x in xs { y += x; } }", {"machine": "bn-dual-core"}, "has no streams"),
        ("(x: Fp) -> (y: Fp) { y = x; }", {"microcode": "custom"}, "`--microcode` needs a microcoded machine"),
        ("(x: Fp) -> (y: Fp) { y = x; }", {"timing": "fast"}, "has no timings"),
        ("(x: Fp) -> (y: Fp) { y = x ** 5; }", {"settings": {"instructions": 4}}, "needs 7 words of instruction"),
        ("(x: Fp, z: Fp) -> (y: Fp) { y = x * z; }", {"settings": {"read_ports": 1}}, "too few ports"),
        ("(x: Fp) -> (y: Fp) { y = x ** 5; }", {"settings": {"instructions": 2}}, "needs over 3 words"),
        ("(x: Fp2) -> (y: Fp2) { y = x * (x + 1); }", {"settings": {"write_ports": 1}}, "too few ports"),
        ("(x: Fp) -> (y: Fp) { y = x; for i in 0..60000 { for j in 0..i { y *= x; } } }", {}, "far too large"),
        ("(x: Fp) -> (y: Fp) { y = -x; }", {"settings": {"cau.operations": ["add"]}}, 'a sum with the signs "-"'),
    ],
)
def test_what_the_bn_machine_cannot_do_is_refused(tmp_path, source, options, message):
    with pytest.raises(PaircError, match=message):
        compile_for_bn(tmp_path, f"program test{source}", **options)


def test_validation_notices_any_word_that_is_lost(tmp_path):
    (tmp_path / "test.pair").write_text(
        "use private bn256; program test(a: Fp2) -> (b: Fp2) { b = squarings(a + 1, 20) * a; }"
    )
    machine = load_machine("bn-dual-core")
    compilation = compile_source(tmp_path / "test.pair", machine, Options(LIBRARY))
    program, words = compilation.image.program, compilation.image.program.overlays[0].words
    # Some waits only keep two pieces of code apart, and the program is right without them.
    for lost in (at for at, word in enumerate(words) if str(machine.instruction.decode(word)) != "wait 1"):
        code = replace(program.overlays[0], words=words[:lost] + words[lost + 1 :])
        with pytest.raises(Miscompilation):
            validate(compilation.function, replace(program, overlays=(code,)), machine, Rom())


def test_validation_sees_a_word_lost_from_a_pipelined_loop(tmp_path):
    (tmp_path / "test.pair").write_text(f"use machine; {HORNER}")
    machine = load_machine("eta-t-3-97")
    done = compile_source(tmp_path / "test.pair", machine, Options(LIBRARY))
    (code,) = done.image.program.overlays
    for position in range(len(code.words)):
        if machine.instruction.decode(code.words[position]).form.operation in ("start", "handover", "next"):
            words = code.words[:position] + code.words[position + 1 :]
            with pytest.raises(Miscompilation):
                validate(
                    done.function, replace(done.image.program, overlays=(replace(code, words=words),)), machine, Rom()
                )


WIDE = "program p(a: Fq[8]) -> (c: Fq[8]) { unroll for i in 0..8 { c[i] = inverse(a[i] + 1) * a[7 - i]; } }"


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("program p(a: Word) -> (c: Word) { c = a + a; }", {}, "no operation for `add`"),
        ("program p(a: Fq, n: Word) -> (c: Fq) { c = a; for _ in 0..n { c *= a; } }", {}, "count at compile time"),
        ("program p(a: Fq[]) -> (c: Fq) { c = 0; for x in a { c += x; } }", {}, "no streams"),
        (
            "program p(a: Fq[150]) -> (c: Fq) { c = a[0]; }",
            {},
            "150 registers are needed here, and the stage",
        ),
        ("program p(a: Word) -> (c: Word) { c = @frobenius(a, 1); }", {}, "binary or ternary field, not Word"),
        ("field F = ternary(250); program p(a: F) -> (c: F) { c = a; }", {}, "cannot compute in this ternary field"),
        ("const N = modulus(Fq);" + HORNER, {}, "expected a prime field"),
        ("const N = machine.degre;" + HORNER, {}, "did you mean `degree`"),
        (HORNER, {"instructions": 4}, "the machine has 4"),
        (HORNER, {"multiplier.reads": ["second"], "multiplier.writes": ["first"]}, "too few ports or wires"),
        (WIDE, {"files.ram.registers": 9}, "registers are needed here"),
    ],
)
def test_what_an_eta_t_machine_cannot_do_is_refused(tmp_path, source, settings, message):
    with pytest.raises(PaircError, match=message):
        compile_for_eta_t(tmp_path, source, **settings)
