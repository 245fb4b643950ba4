"""The back end for machines of two stages, in fields small enough to check by schoolbook arithmetic."""

import random
import re

import pytest
from msgspec.structs import replace

import pairc
from pairc import PaircError
from pairc.catalogue import LIBRARY
from pairc.compiler import Options, compile_source
from pairc.compiler.validation import Miscompilation, validate
from pairc.isa import Rom, encode_value, load_machine, serialise
from support.polynomials import Field

FIELDS = {2: Field(2, [(17, 1), (3, 1), (0, 1)]), 3: Field(3, [(13, 1), (1, -1), (0, 1)])}
MACHINES = {2: ("eta-t-2-239", "x^17 + x^3 + 1"), 3: ("eta-t-3-97", "x^13 - x + 1")}
HORNER = "program p(a: Fq, b: Fq) -> (c: Fq) { c = 1; for _ in 0..40 { c = c * a + b; } }"


def build(folder, source, p=3, optimise=True, **settings):
    (folder / "test.pair").write_text(f"use machine; {source}")
    machine, polynomial = MACHINES[p]
    return pairc.compile(
        folder / "test.pair", machine=machine, optimise=optimise, settings={"polynomial": polynomial, **settings}
    )


def run(program, **inputs):
    """The outputs' words."""
    outputs = program.run(**inputs).outputs
    return [
        word
        for port in program.image.program.signature.outputs
        for word in encode_value(port.type, outputs[port.name], "")
    ]


def random_expression(generator, field, depth):
    """Its source, and a function of the variables' values."""
    if not depth:
        number = generator.randrange(4)
        return f"v[{number}]", lambda values: values[number]
    (left, a), (right, b) = (
        random_expression(generator, field, each) for each in (depth - 1, generator.randrange(depth))
    )
    times = generator.choice((-1, 1, 2))
    return generator.choice(
        [
            (f"({left} + {right})", lambda values: field.sum((1, a(values)), (1, b(values)))),
            (f"(-{left} - {right})", lambda values: field.sum((-1, a(values)), (-1, b(values)))),
            (f"({left} * -{right})", lambda values: field.sum((-1, field.multiply(a(values), b(values))))),
            (f"(5 - {left})", lambda values: field.sum((5, 1), (-1, a(values)))),
            (f"@frobenius({left}, {times})", lambda values: field.power(a(values), field.p ** (times % field.degree))),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_loops(tmp_path, seed):
    generator = random.Random(seed)
    field = FIELDS[2 + seed % 2]
    start = values = [generator.randrange(field.order) for _ in range(4)]
    source = "program p(a: Fq[4]) -> (v: Fq[4]) { v = a;"
    for rounds in (1, generator.randrange(8, 20), generator.choice((1, 9))):
        texts, functions = zip(
            *(random_expression(generator, field, generator.randrange(4)) for _ in start), strict=True
        )
        source += f"for _ in 0..{rounds} {{ v = [{', '.join(texts)}]; }}"
        for _ in range(rounds):
            values = [function(values) for function in functions]
    assert run(build(tmp_path, source + "}", field.p, optimise=seed % 3 > 0), a=start) == values


def test_a_recurrence_sets_the_period_and_the_result_repeats(tmp_path):
    programs = [build(tmp_path, HORNER), build(tmp_path, HORNER), build(tmp_path, HORNER, **{"mul.latency": 3})]
    periods = [re.search(r"every (\d+) cycles", "".join(each.explanation))[1] for each in programs]
    assert periods == ["8", "8", "4"]
    assert serialise(programs[0].image) == serialise(programs[1].image)


def test_two_loops_run_in_the_first_stage(tmp_path):
    source = """program p(a: Fq, b: Fq) -> (c: Fq, same: Fq) {
        var (x, y) = (a, b);
        for _ in 0..20 { x = x * a; }
        for _ in 0..30 { y = y * b; }
        (c, same) = (x * y, a);
    }"""
    field, program = FIELDS[3], build(tmp_path, source)
    assert program.assembly.count("next") == 2
    assert run(program, a=77, b=99) == [field.multiply(field.power(77, 21), field.power(99, 31)), 77]


def test_a_sum_of_four_is_one_word(tmp_path):
    source = "program p(a: Fq[3]) -> (c: Fq) { c = a[0]; for _ in 0..20 { c = -(c * c - a[0]) - (a[1] + a[2]); } }"
    assert build(tmp_path, source).cost().counters.additions == 20


@pytest.mark.parametrize("p", [2, 3])
def test_conditions_and_inverses(tmp_path, p):
    source = """program p(a: Fq, b: Fq) -> (same: Bool, c: Fq, one: Fq, zero: Fq) {
        same = a == b;
        if !same && b != 1 { c = a; } else { c = 7; }
        (one, zero) = (a * inverse(a), 0);
    }"""
    program = build(tmp_path, source, p)
    for a, b in ((5, 5), (5, 6), (6, 1), (0, 9)):
        chosen = a if b not in (a, 1) else 1
        assert run(program, a=a, b=b) == [a == b, chosen, a != 0, 0]


def test_validation_sees_a_lost_word(tmp_path):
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


LONG_LOOP = "program p(a: Fq) -> (c: Fq) { c = a; for _ in 0..20 { unroll for _ in 0..130 { c = c * a; } } }"
WIDE = "program p(a: Fq[8]) -> (c: Fq[8]) { unroll for i in 0..8 { c[i] = inverse(a[i] + 1) * a[7 - i]; } }"


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("program p(a: Word) -> (c: Word) { c = a + a; }", {}, "no operation for `add`"),
        ("program p(a: Fq, n: Word) -> (c: Fq) { c = a; for _ in 0..n { c *= a; } }", {}, "count at compile time"),
        ("program p(a: Fq[]) -> (c: Fq) { c = 0; for x in a { c += x; } }", {}, "no streams"),
        ("program p(a: Fq[64]) -> (c: Fq) { c = a[0]; }", {}, "do not fit a register file"),
        ("program p(a: Fq) -> (c: Fq) { c = @frobenius(a, 1); }", {"once.times": 0, "twice.times": 0}, "no unit of"),
        ("program p(a: Word) -> (c: Word) { c = @frobenius(a, 1); }", {}, "binary or ternary field, not Word"),
        ("field F = ternary(250); program p(a: F) -> (c: F) { c = a; }", {}, "cannot compute in this ternary field"),
        ("const N = modulus(Fq);" + HORNER, {}, "expected a prime field"),
        ("const N = machine.degre;" + HORNER, {}, "did you mean `degree`"),
        (HORNER, {"instructions": 8}, "the machine holds 8"),
        (HORNER, {"multiplier.reads": ["second"], "multiplier.writes": ["first"]}, "does not fit the first stage"),
        (HORNER.replace("b; } }", "b; } c = c * a * b + (a + b); }"), {"words_per_cycle": 3}, "second stage at once"),
        (LONG_LOOP, {}, "128 operations at most"),
        (LONG_LOOP.replace("20", "7").replace("c * a", "c ** 1000 ** 30"), {}, "unrolls to more than"),
        (WIDE, {"files.ram.registers": 18}, "does not fit the second stage"),
    ],
)
def test_refusals(tmp_path, source, settings, message):
    with pytest.raises(PaircError, match=message):
        build(tmp_path, source, **settings)


def test_two_stages_need_a_polynomial_field(tmp_path):
    (tmp_path / "test.pair").write_text("field F = prime(101); program p(a: F) -> (c: F) { c = a; }")
    with pytest.raises(PaircError, match="needs a binary or ternary field"):
        pairc.compile(
            tmp_path / "test.pair", machine="eta-t-3-97", settings={"characteristic": "101", "polynomial": ""}
        )
