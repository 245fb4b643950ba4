"""A program that fits without optimising fits with it, and gives the same results."""

import random

import pytest

import pairc
from tests.support.programs import compiled, shipped

P = 0x1A0111EA397FE69A4B1BA7B6434BACD764774B84F38512BF6730D2A0F6B0F6241EABFFFEB153FFFFB9FEFFFFFFFFAAAB


def has_held_back(program):
    return any("held back" in line for line in program.explanation)


def test_inversions_share_as_much_as_there_is_room_for():
    """In this order the arrays cannot be streamed."""
    body = "unroll for i in reverse 0..56 { y[i] = inverse(x[i]); }"
    program = compiled(f"program p(x: Fp[56]) -> (y: Fp[56]) {{ {body} }}")
    result = program.run(x=list(range(56)))
    assert result.integers["y"] == [pow(x, P - 2, P) for x in range(56)]
    one = compiled("program p(x: Fp) -> (y: Fp) { y = inverse(x); }").cost().cycles
    assert result.cycles < 6 * one
    assert has_held_back(program)
    assert not any("streamed" in line or "optimiser held back" in line for line in program.explanation)


@pytest.mark.slow
def test_24_pairings_still_share_their_work(monkeypatch):
    monkeypatch.delenv("PAIRC_VERIFY_IR")  # It would double the time, and other tests verify the same passes.
    program = compiled(
        """program p(ps: G1[24], qs: G2[24]) -> (y: GT) {
            y = GT.one;
            unroll for i in 0..24 { y *= pairing(ps[i], qs[i]); }
        }""",
        validate=False,
    )
    ps = ["infinity" if number % 5 == 2 else "generator" for number in range(24)]
    result = program.run(ps=ps, qs=["generator"] * 24)
    one = shipped("pairing").run(p="generator", q="generator")
    power = compiled("program p(a: GT) -> (y: GT) { y = a ** 19; }").run(a=next(iter(one.outputs.values())))
    assert result.outputs == power.outputs
    assert result.cycles < 12 * one.cycles
    assert has_held_back(program)


def test_a_callee_merges_less_when_its_caller_holds_the_room():
    program = compiled("""
        fn total(x: Fp) -> Fp { var y = x; unroll for i in 1..40 { y += inverse(x + i); } return y; }
        program p(x: Fp) -> (y: Fp) {
            var powers: Fp[200];
            y = x;
            for i in 0..200 { powers[i] = y; y *= x; }
            y = total(total(y));
            for power in powers { y += power; }
        }""")

    def total(x):
        return (x + sum(pow(x + i, -1, P) for i in range(1, 40))) % P

    assert program.run(x=2).integers["y"] == (total(total(2**201)) + 2**201 - 2) % P
    assert any("held back: fewer calls share their work" in line for line in program.explanation)


def test_a_faster_body_gives_way_if_its_loops_nest_too_deep():
    source = """
        fn power(x: Fp) -> Fp = x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x * x;
        or looping { var y = x; for _ in 0..10 { y = y * x; } return y * y; }
        program p(x: Fp, n: Word) -> (y: Fp) { y = x; NEST y = power(y); }}}}}} }"""
    program = compiled(source.replace("NEST", "for _ in 0..n % 2 { " * 6))
    assert program.run(x=3, n=1).integers["y"] == 3**22
    assert any("held back" in line and "loops nest 7 deep" in line for line in program.explanation)


@pytest.mark.parametrize("optimise", [True, False])
def test_a_loop_that_multiplies_its_index_is_written_out_if_loops_nest_too_deep(optimise):
    inner = "for i in 0..20 { y = y * x + Fp(3 * i) * x * x; }"
    source = f"program p(x: Fp, n: Word) -> (y: Fp) {{ y = 0; {'for _ in 0..n % 2 { ' * 6} {inner} {'}' * 6} }}"
    program = compiled(source, optimise=optimise)
    assert program.run(x=2, n=1).integers["y"] == sum(12 * i << 19 - i for i in range(20))
    assert any("multiply their index are written out" in line for line in program.explanation)
    with pytest.raises(pairc.PaircError, match="loops nest 7 deep"):
        compiled(source.replace("for i", "rolled for i"), optimise=optimise)


def test_too_many_overlays_are_a_shortage_of_room(tmp_path):
    path = tmp_path / "long.pair"
    path.write_text("use bls12_381; program p(x: Fp) -> (y: Fp) { y = x; unroll for _ in 0..900 { y = y * y + x; } }")
    with pytest.raises(pairc.PaircError, match=r"needs [\d,]+ overlays, and the machine can name 512"):
        pairc.compile(path, settings={"instructions": 4}, optimise=False, validate=False)


def test_an_array_that_the_first_release_streamed_keeps_its_place_in_the_prototypes():
    """With fewer inversions merged, it would now fit in memory."""
    source = """program p(x: Fp, xs: Fp[200]) -> (y: Fp) {
        y = 0;
        unroll for i in 0..40 { y += inverse(x + i); }
        for each in xs { y = y * y + each; }
    }"""
    assert [port.length for port in compiled(source, validate=False).image.program.signature.inputs] == [None, 200]


def odd_source(generator):
    """Inversions, powers and tables, in loops and calls, beside arrays that take much of the room."""
    size, count = generator.randrange(4, 40), generator.randrange(2, 14)
    table = [generator.randrange(P) for _ in range(generator.choice([2, 30]))]
    terms = [
        "inverse(x + i)",
        "inverse(Fp2(x, Fp(i))).c1",
        "(x + i) ** 77",
        f"T[i % {len(table)}] * x",
        "x * inverse(x - i)",
    ]
    first, second = generator.sample(terms, 2)
    depth = generator.randrange(3)
    return f"""
        const T: Fp[{len(table)}] = {table};
        fn inner(x: Fp) -> Fp {{ var y = x; unroll for i in 0..{count} {{ y += {first}; }} return y; }}
        program p(x: Fp, n: Word) -> (y: Fp) {{
            var held: Fp[{size}];
            y = x;
            for i in 0..{size} {{ held[i] = y; y += x; }}
            {"for _ in 0..n % 2 { " * depth} y = inner(inner(y)); {"}" * depth}
            unroll for i in 0..{count} {{ y += {second}; }}
            for each in held {{ y = y * x + each; }}
        }}"""


@pytest.mark.slow_except("0", "2")
@pytest.mark.parametrize("seed", range(4))
def test_odd_programs_on_the_least_memory_that_holds_them_unoptimised(seed, tmp_path):
    generator = random.Random(seed)
    path = tmp_path / "odd.pair"
    path.write_text(f"use bls12_381; {odd_source(generator)}")
    settings = {"m1": 32, "loop_stack": generator.choice([4, 5]), "call_stack": generator.choice([4, 8])}
    for m2 in range(8, 200, 12):
        try:
            plain = pairc.compile(path, settings=settings | {"m2": m2}, optimise=False, validate=False)
            break
        except pairc.PaircError as error:
            assert "too small" in str(error)
    optimised = pairc.compile(path, settings=settings | {"m2": m2})
    assert optimised.run(x=5, n=1).outputs == plain.run(x=5, n=1).outputs
