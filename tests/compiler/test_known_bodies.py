"""Bodies for known arguments, and the budget for their tables, on a small function of the user's."""

import pytest

import pairc
from support.groups import P
from support.programs import compiled, table_words

# x^k for a k of 12 bits, from a table of x^(2^i) that holds the highest `stored` of them.
POWER = """
#[table]
fn squares(x: Fp, skipped: Int) {
    var table = [x ** (2 ** skipped); 12 - skipped];
    for i in 1..12 - skipped { table[i] = square(table[i - 1]); }
    return table;
}

fn by_squaring(x: Fp, k: Word, bits: Int) -> Fp {
    var (y, s) = (Fp(1), x);
    for i in 0..bits { (y, s) = (select(bit(k, i), y * s, y), square(s)); }
    return y;
}

fn raised(x: Fp, k: Word) -> Fp = by_squaring(x, k, 12);
or tabled for known x, stored in [4, 8, 12] {
    let table = squares(x, 12 - stored);
    var y = by_squaring(x, k, 12 - stored);
    for i in 0..stored { y = select(bit(k, 12 - stored + i), y * table[i], y); }
    return y;
}

fn passing(x: Fp, k: Word) -> Fp { let y = raised(x, k); let z = y + x; return z; }
"""


def built(body, table_bytes, library=POWER, **options):
    source = f"{library} program f(secret k: Word, l: Word, x: Fp) -> (y: Fp) {{ {body} }}"
    return compiled(source, table_bytes=table_bytes, **options)


def value(program):
    return program.run(k=0xABC, l=0x123, x=11).integers["y"]


@pytest.mark.parametrize(("budget", "words"), [(0, []), (191, []), (192, [4]), (575, [8]), (576, [12])])
def test_the_table_adapts_to_the_budget(budget, words):
    program = built("y = raised(5, k);", budget)
    assert table_words(program) == words
    assert value(program) == pow(5, 0xABC, P)


def test_loading_a_table_counts_in_the_cycles():
    cost = built("y = raised(5, k);", 576).cost()
    assert cost.cycles > 210 * cost.multiplications + 12 * 24


def test_explanation_names_the_pick_and_the_budget():
    (line,) = [each for each in built("y = raised(5, k);", 0).explanation if "is known" in each]
    assert "`x` of raised(Fp, Word) is known, and the plain body is the fastest that `--table-bytes` allows" in line
    assert "tabled 4: needs 192 bytes" in line
    explanation = "\n".join(built("y = raised(5, k);", 576).explanation)
    assert "the tabled 12 body is the fastest (" in explanation and "take 576 of the 576 bytes" in explanation


def test_a_constant_passes_through_functions_and_its_table_is_shared():
    program = built("y = passing(5, k) + passing(5, l) + passing(x, k) + raised(5, k + l);", 576)
    assert table_words(program) == [12]
    assert value(program) == (sum(pow(5, k, P) for k in (0xABC, 0x123, 0xBDF)) + 21 + pow(11, 0xABC, P)) % P


def test_the_budget_goes_to_what_runs_most_often():
    program = built("y = raised(7, k); rolled for i in 0..9 { y += raised(5, l + i); }", 16 * 48)
    assert table_words(program) == [4, 12]
    assert any("raised" in each and "tabled 12 body" in each for each in program.explanation[1:2])
    assert value(program) == (pow(7, 0xABC, P) + sum(pow(5, 0x123 + i, P) for i in range(9))) % P


def test_a_slower_body_is_not_picked():
    library = "fn g(x: Fp, y: Fp) -> Fp = x * y; or slow for known x = x * y ** 3 * inverse(y) ** 2;"
    assert any("the plain body is the fastest (" in each for each in built("y = g(5, x);", 999, library).explanation)


def test_no_tables_without_the_optimiser():
    assert not table_words(built("y = raised(5, k);", 576, optimise=False))


def test_software_keeps_to_the_budget(tmp_path):
    path = tmp_path / "f.pair"
    path.write_text(f"use bls12_381; {POWER} program f(k: Word) -> (y: Fp) {{ y = raised(5, k); }}")
    assert "tabled 8 body" in pairc.compile_software(path, table_bytes=400).explanation[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("y * table[i]", "y + table[i]", "the body `tabled 12` of `raised` does not give what the plain one does"),
        (
            "y = select(bit(k, 12 - stored + i), y * table[i], y);",
            "if bit(k, 12 - stored + i) { y *= table[i]; }",
            "the secret `k` decides an `if`",
        ),
        ("known x", "known z", "`raised` has no parameter `z`"),
        ("known x", "fixed x", "expected `known`, but found `fixed`"),
        ("in [4, 8, 12]", "in 4", "the variants of a body are a constant array"),
        ("#[table]", "#[table(large)]", "a table may be `paged`, not `large`"),
    ],
)
def test_faulty_bodies_are_refused(old, new, message):
    with pytest.raises(pairc.PaircError, match=message):
        built("y = raised(5, k);", 576, POWER.replace(old, new))


def test_a_negative_budget_is_refused():
    with pytest.raises(pairc.PaircError, match="table_bytes"):
        pairc.compile("g1_mul", table_bytes=-1)
