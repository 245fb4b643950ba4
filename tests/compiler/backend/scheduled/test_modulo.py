"""Modulo scheduling of loops."""

import re

import pytest

from support.scheduled import FIELDS, PRIME, REGISTERS, compile_for, compile_for_eta_t, describe, run, stage

HORNER = "program p(a: Fq, b: Fq) -> (c: Fq) { c = 1; for _ in 0..40 { c = c * a + b; } }"
POWERS = """program p(a: Fq[8], b: Fq) -> (c: Fq[8]) {
    c = a;
    rolled for _ in 0..ROUNDS { unroll for i in 0..8 { c[i] *= b; } }
}"""


def period(program):
    found = re.search(r"every (\d+) cycles", "".join(program.explanation))
    return found and int(found[1])


def test_a_recurrence_sets_the_period(tmp_path):
    assert period(compile_for_eta_t(tmp_path, HORNER)) == 7 + 1
    assert period(compile_for_eta_t(tmp_path, HORNER, **{"mul.latency": 3})) == 3 + 1


@pytest.mark.parametrize(
    ("field", "multiplier", "expected"), [("binary", {}, 8), ("prime", {"lanes": 2}, 4), ("ternary", {"count": 2}, 4)]
)
def test_the_units_set_the_period_on_one_stage_in_any_field(tmp_path, field, multiplier, expected):
    oracle, machine = FIELDS[field].oracle, describe(field, stage(multiplier=multiplier))
    program = compile_for(machine, tmp_path, "const ROUNDS = 50;" + POWERS)
    assert run(program, a=list(range(8)), b=5) == [oracle.multiply(a, oracle.power(5, 50)) for a in range(8)]
    assert period(program) == expected
    assert program.cost().cycles < 50 * expected + 16


@pytest.mark.parametrize("rounds", range(8, 14))
@pytest.mark.usefixtures("without_stops")
def test_any_count_of_rounds_comes_out_though_a_value_outlives_the_period(tmp_path, rounds):
    source = f"""program p(a: Fq, b: Fq) -> (x: Fq, c: Fq) {{
        (x, c) = (a, b);
        rolled for _ in 0..{rounds} {{ c += x * x * b + x; x += b; }}
    }}"""
    program = compile_for(describe("prime", stage()), tmp_path, source, optimise=False)
    xs = [3 + 5 * number for number in range(rounds)]
    assert run(program, a=3, b=5) == [3 + 5 * rounds, (5 + sum(5 * x * x + x for x in xs)) % PRIME]
    assert period(program) == 3


def test_the_delay_of_a_ram_lengthens_a_recurrence(tmp_path):
    machine = describe("prime", stage({"main": {**REGISTERS, "delay": 1}}))
    assert period(compile_for(machine, tmp_path, HORNER)) == (4 + 1) + (1 + 1)


@pytest.mark.parametrize(
    "keys",
    [{"multiplier": {"pipelined": False, "lanes": 2}}, {"files": {"main": {**REGISTERS, "read_ports": 2, "ports": 2}}}],
    ids=["rounds", "ports"],
)
def test_a_loop_that_cannot_gain_is_rolled(tmp_path, keys):
    program = compile_for(describe("prime", stage(**keys)), tmp_path, "const ROUNDS = 50;" + POWERS)
    assert run(program, a=list(range(8)), b=5) == [a * 5**50 % PRIME for a in range(8)]
    assert period(program) is None


def test_a_body_too_long_for_the_search_is_rolled(tmp_path):
    source = "program p(a: Fq) -> (c: Fq) { c = a; for _ in 0..20 { unroll for _ in 0..130 { c = c * a; } } }"
    program = compile_for_eta_t(tmp_path, source)
    assert (run(program, a=77), period(program)) == ([FIELDS["ternary"].oracle.power(77, 2601)], None)
