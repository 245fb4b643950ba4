"""The estimates that decide between bodies follow counts and conditions that are known, also through a call."""

import re

import pytest

from support.programs import compiled

SOURCE = """
fn walk(x: Fp, pattern: Word, rounds: Word) -> Fp {{
    var y = x;
    for i in 0..rounds {{
        if bit(pattern, i % 64) {{
            for _ in 0..digit(pattern, 0, 4) {{ y = y * y + x; }}
        }}
    }}
    return y;
}}
fn twice(x: Fp) -> Fp = walk(walk(x, {pattern}, 40), {pattern}, 3);
or again = walk(walk(x, {pattern}, 40), {pattern}, 3);
program f(x: Fp) -> (y: Fp) {{ y = twice(x); }}
"""


@pytest.mark.parametrize("pattern", [0x1009, 0xFF_FFFF_FFFF])
def test_an_estimate_is_near_the_cycles_that_are_measured(pattern):
    program = compiled(SOURCE.format(pattern=pattern))
    estimate = re.search(r"twice.*plain: ([\d,]+) cycles", "\n".join(program.explanation))[1]
    assert int(estimate.replace(",", "")) == pytest.approx(program.cost().cycles, rel=0.1)
