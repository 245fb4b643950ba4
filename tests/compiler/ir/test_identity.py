import pytest

from pairc.compiler.ir.identity import identity
from support.ir_text import parse

TEXT = """
function "g"(%a: Fp) {
    %b: Fp = multiple[factor=2] %a
    yield %b
}
function "f"(%a %b: Fp; %w: Word; %unused: Fp) {
    %c: Fp = call[callee="g"] %a
    %d: Fp = if %w {
        %e: Fp = add %c Fp(5)
        yield %e
    } {
        yield %b
    }
    yield %d
}
"""


def test_names_are_no_part_of_it():
    assert identity(parse(TEXT)) == identity(parse(TEXT.replace('"g"', '"h"').replace("%c", "%z")))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("factor=2", "factor=3"),
        ("Fp(5)", "Fp(6)"),
        ("add %c", "mul %c"),
        ("add %c", "add %b"),
        ("yield %d", "yield %c"),
        ("%unused: Fp", "%unused: Fq"),
        ("Fp", "Fq"),
    ],
)
def test_any_other_change_shows(old, new):
    assert identity(parse(TEXT)) != identity(parse(TEXT.replace(old, new)))
