"""Branches, comparisons, calls and loops, as they are resolved at compile time."""

import pytest

import pairc
from support.scheduled import (
    FIELDS,
    PRIME,
    compile_for,
    compile_for_bn,
    compile_for_eta_t,
    describe,
    mnemonics,
    run,
    stage,
)

MIX = "fn mix(a: Fq, b: Fq) -> Fq { var c = a; unroll for _ in 0..10 { c = c * b + a; } return c; }"


def mix(a, b):
    return a * sum(b**k for k in range(11)) % PRIME


def test_comparisons_selects_and_public_branches_become_arithmetic(tmp_path):
    source = """program test(a: Fp2, b: Fp2, flag: Bool) -> (same: Bool, c: Fp2, d: Fp) {
        same = a == b;
        c = select(same || flag, a, b + 1);
        if flag { d = a.c0; } else { d = 7; }
    }"""
    program = compile_for_bn(tmp_path, source)
    runs = [program.run(a=[1, 2], b=b, flag=flag) for b, flag in (([1, 2], False), ([1, 3], False), ([4, 2], True))]
    assert [list(each.integers.values()) for each in runs] == [
        [True, [1, 2], 7],
        [False, [2, 3], 7],
        [False, [1, 2], 1],
    ]
    assert len({each.cycles for each in runs}) == 1


@pytest.mark.parametrize("field", ["binary", "ternary"])
def test_conditions_and_inverses(tmp_path, field):
    source = """program p(a: Fq, b: Fq) -> (same: Bool, c: Fq, one: Fq, zero: Fq) {
        same = a == b;
        if !same && b != 1 { c = a; } else { c = 7; }
        (one, zero) = (a * inverse(a), 0);
    }"""
    program = compile_for_eta_t(tmp_path, source, field)
    for a, b in ((5, 5), (5, 6), (6, 1), (0, 9)):
        chosen = a if b not in (a, 1) else 1
        assert run(program, a=a, b=b) == [a == b, chosen, a != 0, 0]


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("stages", [1, 2])
@pytest.mark.parametrize("pipelined", [True, False])
def test_a_comparison_works_in_any_field_on_any_machine(tmp_path, field, stages, pipelined):
    machine = describe(field, *[stage(multiplier={"pipelined": pipelined, "count": 2})] * stages)
    source = "program p(a: Fq, b: Fq, f: Bool) -> (c: Fq) { c = select((a == b) == f, a * b, b); }"
    program, oracle = compile_for(machine, tmp_path, source), FIELDS[field].oracle
    for a, b, f in ((5, 5, True), (5, 6, True), (5, 6, False), (9, 9, False)):
        assert run(program, a=a, b=b, f=f) == [oracle.multiply(a, b) if (a == b) == f else b]


def test_a_loop_stays_a_loop(tmp_path):
    program = compile_for_bn(tmp_path, "use private bn256; program test(x: Fp) -> (y: Fp) { y = squarings(x, 1000); }")
    assert program.sizes()["instruction_words"] == 5
    assert program.run(x=3).integers["y"] == pow(3, 2**1000, program.machine.moduli[0])


@pytest.mark.parametrize(("instructions", "calls"), [(4096, 0), (80, 4)])
@pytest.mark.usefixtures("without_stops")
def test_calls_are_expanded_unless_the_code_would_not_fit(tmp_path, instructions, calls):
    source = MIX + "program p(a: Fq, b: Fq) -> (c: Fq) { c = mix(mix(mix(mix(a, b), b), b), b); }"
    program = compile_for(describe("prime", stage(), instructions=instructions), tmp_path, source, optimise=False)
    assert mnemonics(program).count("call") == calls
    assert run(program, a=3, b=5) == [mix(mix(mix(mix(3, 5), 5), 5), 5)]


@pytest.mark.parametrize(("instructions", "is_rolled"), [(4096, False), (40, True)])
def test_a_loop_that_its_index_steers_is_unrolled_unless_it_would_not_fit(tmp_path, instructions, is_rolled):
    source = "program p(a: Fq) -> (c: Fq) { c = a; rolled for i in 0..60 { c *= c; if i < 30 { c += a; } } }"
    program = compile_for(describe("prime", stage(), instructions=instructions), tmp_path, source)
    expected = 3
    for i in range(60):
        expected = (expected**2 + 3 * (i < 30)) % PRIME
    assert ("loop" in mnemonics(program), run(program, a=3)) == (is_rolled, [expected])


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("field", FIELDS)
def test_a_comparison_may_be_decided_only_once_loops_are_unrolled(tmp_path, field, optimise):
    source = """program p(a: Fq, b: Fq) -> (same: Fq, differs: Fq) {
        var x = [a, Fq(0)];
        for _ in 0..1 { x = [b, Fq(1)]; }
        same = select(x[0] == b, a, b);
        differs = select(x[0] == b && x[1] == 0, a, b);
    }"""
    assert run(compile_for(describe(field, stage()), tmp_path, source, optimise=optimise), a=5, b=7) == [5, 7]


NESTED = f"""{MIX} program p(a: Fq, b: Fq) -> (c: Fq) {{
    c = a;
    rolled for _ in 0..9 {{
        rolled for _ in 0..9 {{ c = mix(c, b); }}
        rolled for _ in 0..9 {{ c = mix(b, c); }}
    }}
}}"""


@pytest.mark.parametrize("words_per_cycle", [3, 4, 5])
def test_control_words_wait_for_a_narrow_sequencer(tmp_path, words_per_cycle):
    machine = describe("prime", stage(multiplier={"pipelined": False, "count": 2}), words_per_cycle=words_per_cycle)
    c = 3
    for _ in range(9):
        for _ in range(9):
            c = mix(c, 5)
        for _ in range(9):
            c = mix(5, c)
    assert run(compile_for(machine, tmp_path, NESTED), a=3, b=5) == [c]


def test_a_sequencer_that_is_too_narrow_for_a_loop_says_so(tmp_path):
    with pytest.raises(pairc.PaircError, match="needs 3 words in one cycle, and the machine has 2"):
        compile_for(describe("prime", stage(), words_per_cycle=2), tmp_path, NESTED)
