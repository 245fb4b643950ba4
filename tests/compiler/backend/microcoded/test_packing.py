import pytest
from py_ecc.optimized_bls12_381 import field_modulus as P

import pairc
from pairc.assembler import assemble
from support.programs import compiled


def chain(length, name="y"):
    """Statements of one instruction each, in no repeating order, and what they compute."""
    signs = ["*" if (step * step * step + step) % 997 % 2 else "+" for step in range(length)]
    operands = ["abcdefg"[(step * step) % 1009 % 7] for step in range(length)]
    # To add one word twice would be a single instruction. The chain may start from its first operand.
    signs[0] = "*"
    for step in range(1, length):
        if (signs[step - 1], operands[step - 1]) == ("+", operands[step]):
            signs[step] = "*"

    def run(value):
        for sign, operand in zip(signs, operands, strict=True):
            value = (value * INPUTS[operand] if sign == "*" else value + INPUTS[operand]) % P
        return value

    return " ".join(f"{name} = {name} {sign} {operand};" for sign, operand in zip(signs, operands, strict=True)), run


INPUTS = dict(zip("abcdefg", (2, 3, 5, 7, 11, 13, 17), strict=True))
PARAMETERS = ", ".join(f"{name}: Fp" for name in INPUTS)
ARGUMENTS = ", ".join(INPUTS)


@pytest.mark.parametrize(("words", "overlays"), [(256, 1), (257, 2)])
@pytest.mark.usefixtures("without_stops")
def test_the_last_word_of_the_memory_is_used_and_one_more_is_split(words, overlays):
    # Besides the chain there are seven conversions in, one out, and `halt`. -O0 keeps the count plain.
    text, run = chain(words - 9)
    program = compiled(f"program p({PARAMETERS}) -> (y: Fp) {{ y = a; {text} }}", optimise=False)
    assert program.sizes()["overlays"] == overlays
    assert program.sizes()["instruction_words"] == 256
    assert program.run(INPUTS).integers["y"] == run(2)


def test_loops_branches_and_calls_may_span_overlays():
    (long, run_long), (short, run_short) = chain(330), chain(150)
    program = compiled(
        f"""fn large(x: Fp, {PARAMETERS}) -> Fp {{ var y = x; for i in 0..3 {{ {long} y += i * 64; }} return y; }}
        program p({PARAMETERS}, n: Word) -> (y: Fp) {{
            y = large(a, {ARGUMENTS});
            for i in 0..n {{ if bit(i, 0) {{ {short} }} else {{ y = large(y, {ARGUMENTS}) + large(b, {ARGUMENTS}); }} }}
        }}"""
    )

    def large(value):
        for i in range(3):
            value = (run_long(value) + i * 64) % P
        return value

    assert any("instructions over 256; most are from `large`" in line for line in program.explanation)
    expected = large(2)
    for n in range(4):
        for engine in ("reference", "native"):
            result = program.run(INPUTS, n=n, engine=engine)
            assert result.integers["y"] == expected
        expected = run_short(expected) if n % 2 else (large(expected) + large(3)) % P


@pytest.mark.usefixtures("without_stops")
def test_loading_an_overlay_costs_cycles():
    text, _ = chain(400)
    program = compiled(f"program p({PARAMETERS}) -> (y: Fp) {{ y = a; {text} }}", optimise=False)
    machine, words = program.machine, [each.words for each in program.image.program.overlays]
    own = sum(machine.cycles(machine.cost(machine.instruction.decode(word))) for each in words for word in each)
    assert program.run(INPUTS).cycles == own + (2 + 3) * len(words[1])


def test_repeats_in_a_row_are_rolled():
    program = compiled("program p(a: Fp, b: Fp) -> (y: Fp) { y = a; unroll for i in 0..400 { y = y * y + b; } }")
    expected = 2
    for _ in range(400):
        expected = (expected * expected + 3) % P
    assert program.sizes()["instruction_words"] < 20
    assert program.run(a=2, b=3).integers["y"] == expected


def test_repeats_apart_are_outlined():
    repeated, run = chain(22)
    body = " ".join(f"{repeated} y += {3000 + step};" for step in range(14))
    program = compiled(f"program p({PARAMETERS}) -> (y: Fp) {{ y = a; {body} }}")
    expected = 2
    for step in range(14):
        expected = (run(expected) + 3000 + step) % P
    assert program.sizes()["overlays"] == 1
    assert program.run(INPUTS).integers["y"] == expected


def test_the_assembly_is_the_image():
    text, _ = chain(300)
    program = compiled(f"program p({PARAMETERS}, t: E1) -> (y: Fp) {{ y = a; {text} print(y); }}", microcode="custom")
    assert assemble(program.assembly, program.path.with_suffix(".s"), program.machine) == program.image


def test_loops_deeper_than_the_stack_are_refused():
    loops = "for i in 0..n { " * 7 + "y *= y;" + " }" * 7
    with pytest.raises(pairc.PaircError, match=r"loops nest 7 deep here.*allows 6"):
        compiled(f"program p(x: Fp, n: Word) -> (y: Fp) {{ y = x; {loops} }}")
