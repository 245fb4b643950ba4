"""Products of a loop's index leave the loop rolled, and give what Python's integers give."""

import pytest

from tests.support.programs import compiled

Q = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001
TABLE = [pow(5, number, Q) for number in range(1300)]


def summing(expression, outer, inner):
    loops = f"for i in 0..{outer} {{ for j in 0..{inner} {{ y = y * x + Fq({expression}); }} }}"
    table = f"const c: Fq[{len(TABLE)}] = {TABLE};" if "c[" in expression else ""
    program = compiled(f"{table} program p(secret x: Fq) -> (y: Fq) {{ y = 0; {loops} }}", strict=True)
    y = 0
    for i in range(outer):
        for j in range(inner):
            y = (y * 7 + eval(expression, {"i": i, "j": j, "c": TABLE})) % Q
    assert program.run(x=7).integers["y"] == y
    return program


@pytest.mark.parametrize(
    ("expression", "outer", "inner"),
    [
        ("3 * i", 400, 1),
        ("i * 1000 + 17", 400, 1),
        ("1200 - 3 * i", 400, 1),
        ("i * 0 + i * 1", 400, 1),
        ("i * i", 400, 1),
        ("(i + 2) * (j + 1) * 5", 100, 9),
        ("i * 0x8000000000000001", 400, 1),
        ("c[3 * i + j]", 400, 3),
        ("c[i * j]", 100, 13),
    ],
)
def test_the_loop_stays_rolled(expression, outer, inner):
    program = summing(expression, outer, inner)
    assert program.sizes()["overlays"] == 1 and program.sizes()["instruction_words"] < 90
    program.check()


@pytest.mark.parametrize("expression", ["-3 * i", "3 * i - 20", "(i - 5) * (j - 1)", "i * 3 ** 300", "3 * i * i - i"])
def test_ints_that_are_negative_or_large(expression):
    summing(expression, 12, 3)


def test_indices_of_a_variable_are_proved_to_stay_in_range():
    program = compiled("""
        program p(secret x: Fp[121]) -> (y: Fp) {
            y = 0;
            for i in 0..40 { for j in 0..3 { y += x[3 * i + j] + x[i * j]; } }
        }""")
    assert program.sizes()["instruction_words"] < 60
    assert program.run(x=list(range(121))).integers["y"] == sum(range(120)) + 3 * sum(range(40))
    program.check()
