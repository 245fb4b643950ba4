"""`print`, `assert` and the tests of limits on machines that cannot branch, and may have no streams."""

import pytest

import pairc
from pairc import PaircError
from pairc.isa import serialise
from support.scheduled import compile_for, compile_for_eta_t, compile_for_pipelined, describe, stage


def printed(program, **inputs):
    return [(text, int(value, 16) if isinstance(value, str) else value) for text, value in program.run(inputs).prints]


def on_machine(kind, folder, source, **options):
    if kind == "pipelined":
        return compile_for_pipelined(folder, source, **options)
    if kind == "plain":
        return compile_for(describe("prime", stage(quadratic=-1)), folder, source, **options)
    return compile_for_eta_t(folder, source, "binary", **options)


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("kind", ["pipelined", "plain", "stages"])
def test_probes_fire_only_in_the_arms_that_count(tmp_path, kind, optimise):
    source = """fn noisy(z: Fq) -> Fq { print(z); return z * z; }
    program f(a: Fq, b: Fq) -> (y: Fq) {
        y = a;
        if a == 1 { if b == 1 { print(a); } else { y = noisy(b); } print(b != 1); } else { assert(b != 0); }
        for i in 0..2 { if i == 1 { print(y); } }
    }"""
    program = on_machine(kind, tmp_path, source, optimise=optimise)
    assert printed(program, a=1, b=1) == [("a", 1), ("b != 1", False), ("y", 1)]
    assert printed(program, a=1, b=2) == [("z", 2), ("b != 1", True), ("y", 4)]
    assert printed(program, a=1, b=0)[0] == ("z", 0)
    assert printed(program, a=5, b=1) == [("y", 5)]
    with pytest.raises(PaircError, match=r"test.pair:4:\d+: error: assertion failed"):
        program.run(a=5, b=0)


@pytest.mark.parametrize("kind", ["pipelined", "plain", "stages"])
def test_the_chip_gains_nothing_and_the_probes_survive_files(tmp_path, kind):
    source = "program f(a: Fq) -> (y: Fq) { y = a; for _ in 0..9 { y = y * y + a; PROBE } }"
    bare = on_machine(kind, tmp_path, source.replace("PROBE", "")).image.program
    program = on_machine(kind, tmp_path, source.replace("PROBE", "if a != 1 { print(y); }"))
    own = program.image.program
    assert (own.overlays[0].words, own.data, own.signature) == (bare.overlays[0].words, bare.data, bare.signature)
    expected = printed(program, a=2)
    assert len(expected) == 9 and expected[-1][1] == program.run(a=2).integers["y"]
    (tmp_path / "stored.pimg").write_text(serialise(program.image))
    stored = pairc.compile(tmp_path / "stored.pimg")
    for name, text in (("compiled.s", program.assembly), ("disassembled.s", stored.assembly)):
        (tmp_path / name).write_text(text)
        assert printed(pairc.compile(tmp_path / name), a=2) == expected


def test_a_function_with_a_probe_is_not_taken_for_a_unit_s_product(tmp_path):
    source = """fn times(a: Fq[2], b: Fq[2]) -> Fq[2] {
        print(a[0]); return [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];
    }
    program f(a: Fq[2]) -> (y: Fq[2]) { y = times(times(a, a), a); }"""
    assert printed(on_machine("plain", tmp_path, source, optimise=False), a=[3, 1]) == [("a[0]", 3), ("a[0]", 8)]


@pytest.mark.parametrize("access", ["y = t[i];", "var u = t; u[i] = 9; y = u[2];"])
def test_an_index_outside_its_array_is_an_error_where_it_counts(tmp_path, access):
    source = f"program f(t: Fp[3], i: Word) -> (y: Fp) {{ y = 0; if i != 7 {{ {access} }} }}"
    program = compile_for_pipelined(tmp_path, source)
    assert program.run(t=[4, 5, 6], i=2).integers["y"] in (6, 9)
    assert program.run(t=[4, 5, 6], i=7).integers["y"] == 0
    with pytest.raises(PaircError, match="a limit is passed: an index of this array is below 3"):
        program.run(t=[4, 5, 6], i=3)


def test_probes_within_streams(tmp_path):
    source = """program f(t: Fp[2], ks: Word[]) -> (ys: Fp[]) {
        for k in ks { if k == 1 { print(k); } ys.push(t[k]); }
    }"""
    program = compile_for_pipelined(tmp_path, source)
    assert printed(program, t=[4, 5], ks=[0, 1, 0, 1]) == [("k", 1), ("k", 1)]
    with pytest.raises(PaircError, match="a limit is passed"):
        program.run(t=[4, 5], ks=[0, 2])


def test_a_test_that_passes_is_no_call_on_the_host_without_input(tmp_path, monkeypatch):
    monkeypatch.setattr("pairc.simulator.server.request_limit", lambda _: 10)
    source = "program f(t: Fp[3], i: Word) -> (y: Fp) { y = 1; rolled for _ in 0..20 { y = y * y + t[i]; } }"
    assert compile_for_pipelined(tmp_path, source).run(t=[0, 1, 2], i=0).integers["y"] == 1
