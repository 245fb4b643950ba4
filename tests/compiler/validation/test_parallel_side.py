"""Faults planted in each field of each word of a parallel image. The simulator says which change its meaning."""

from itertools import product
from random import Random

import pytest
from msgspec.structs import replace

import pairc
from pairc.catalogue import LIBRARY
from pairc.compiler import Options, compile_source
from pairc.compiler.validation import Miscompilation, validate
from pairc.isa import EncodingError, Instruction, Operand, Rom, load_machine, machine_of, with_settings

# Small fields keep a comparison's exponentiation short.
PRIME = 2**19 - 1
KINDS = {
    "prime": (
        "bn-dual-core",
        {"characteristic": str(PRIME)},
        f"use tower; field Fq = prime({PRIME}); type Fq2 = Quadratic<Fq, -2>;",
        "let t = Fq2(u, x) * Fq2(y, u); u = t.c0 - t.c1;",
    ),
    "binary": ("eta-t-2-239", {"polynomial": "x^17 + x^3 + 1"}, "use machine;", "u = @frobenius(u, -1) * x + y;"),
    "ternary": ("eta-t-3-97", {"polynomial": "x^13 - x + 1"}, "use machine;", "u = @frobenius(u, -1) * x - y;"),
}
PORTS = "program p(x: Fq, y: Fq, a: Bool, b: Bool) -> (z: Fq, same: Bool)"
EVERY_KIND = pytest.mark.parametrize("kind", KINDS)


def compiled(folder, kind, body, ports=PORTS, before="", optimise=True):
    name, settings, opening, _ = KINDS[kind]
    machine = machine_of(with_settings(load_machine(name).description, settings))
    (folder / "p.pair").write_text(f"{opening} {before} {ports} {{ {body} }}")
    return compile_source(folder / "p.pair", machine, Options(LIBRARY, optimise=optimise)), machine


def is_caught(function, program, machine):
    try:
        assert validate(function, program, machine, Rom()).gaps == []
    except Miscompilation:
        return True
    return False


def changes(level, word):
    """The word with another opcode, and with each of its fields changed in turn."""
    decoded = level.decode(word)
    form, arguments = decoded.form, decoded.arguments
    layout = [field.letter for field in form.fields]
    alike = [each for each in level.forms.values() if [field.letter for field in each.fields] == layout]
    mutants = [Instruction(alike[(alike.index(form) + step) % len(alike)], arguments) for step in (1, -1)]
    for position, argument in enumerate(arguments):
        others = [argument + 1, argument + -1]
        if isinstance(argument, Operand):
            others = [each for each in others if each.offset >= 0]
            others.append(Operand("old" if argument.space == "r" else "r", argument.offset))
        mutants += [Instruction(form, (*arguments[:position], each, *arguments[position + 1 :])) for each in others]
    for mutant in mutants:
        try:
            yield level.encode(mutant)
        except EncodingError:
            continue


@pytest.mark.slow_except("prime")
@EVERY_KIND
def test_each_fault_that_changes_the_meaning_is_caught_and_no_other(tmp_path, kind):
    # No word may read x or y only for the case x == y: the validator does not know that either would then do.
    body = f"""var u = x + y; rolled for _ in 0..9 {{ {KINDS[kind][3]} }}
        same = x == y; z = select(a && !b, u * x, select(same, u, x * y));"""
    compilation, machine = compiled(tmp_path, kind, body)
    image, draw = compilation.image, Random(0)
    cases = []
    for a, b, equal in product((True, False), repeat=3):
        x, y = (draw.randrange(2, machine.moduli[0]) for _ in "xy")
        cases.append({"x": [x], "y": [x if equal else y], "a": [a], "b": [b]})

    def behaviour(program):
        for inputs in cases:
            try:
                run = pairc.simulator.run(replace(image, program=program), inputs, machine=machine, cycle_limit=10**6)
                yield run.outputs
            except pairc.PaircError:
                yield "a fault"

    right = list(behaviour(image.program))
    assert "a fault" not in right
    (code,) = image.program.overlays
    counts = {True: 0, False: 0}
    for address, word in enumerate(code.words):
        mutants = [[], *([each] for each in set(changes(machine.instruction, word)) - {word})]
        for planted in mutants:
            words = (*code.words[:address], *planted, *code.words[address + 1 :])
            program = replace(image.program, overlays=(replace(code, words=words),))
            differs = any(found != wanted for found, wanted in zip(behaviour(program), right, strict=True))
            caught = is_caught(compilation.function, program, machine)
            assert caught == differs, (address, [str(machine.instruction.decode(each)) for each in (word, *planted)])
            counts[caught] += 1
    assert counts[True] > 4 * len(code.words) > 150
    assert counts[False] > 0
    for register, number in image.program.data.items():
        program = replace(image.program, data=image.program.data | {register: number + 1})
        assert is_caught(compilation.function, program, machine)


@EVERY_KIND
@pytest.mark.parametrize(
    ("ir", "code"),
    [
        ("select(x == y + 1, x * x, x)", "select(x == y + 1, x * x * x, x)"),
        ("select(a && !b, x * x, x)", "select(a && !b, x * x * x, x)"),
        ("select(x == y, x * x, x)", "select(x == y + 1, x * x, x)"),
        ("select(x == 0 && y == 1 && a, y, x)", "select(x == 0 && y == 1 && b, y, x)"),
        ("select(x * y == 1, select(x == y, x, y * y), y)", "select(x * y == 1, y * y, y)"),
        ("select(x == 0, y + 1, y)", "y"),
    ],
)
def test_a_difference_in_a_rare_case_is_caught(tmp_path, kind, ir, code):
    (first, machine), (second, _) = (compiled(tmp_path, kind, f"z = {each}; same = a;") for each in (ir, code))
    assert is_caught(first.function, second.image.program, machine)
    assert is_caught(second.function, first.image.program, machine)


@pytest.mark.parametrize("condition", ["x == 5", "a && !b"])
def test_the_same_on_the_shipped_machine(tmp_path, condition):
    machine, built = load_machine("bn-dual-core"), []
    for arm in ("x * x", "x * x * x"):
        source = f"use bn256; program p(x: Fp, a: Bool, b: Bool) -> (y: Fp) {{ y = select({condition}, {arm}, x); }}"
        (tmp_path / "p.pair").write_text(source)
        built.append(compile_source(tmp_path / "p.pair", machine, Options(LIBRARY)))
    assert is_caught(built[0].function, built[1].image.program, machine)


def test_one_case_among_a_million_is_found(tmp_path):
    condition = " && ".join("!" * (number % 3 == 1) + f"c[{number}]" for number in range(20))
    ports = "program p(x: Fq, c: Bool[20]) -> (z: Fq)"
    (first, machine), (second, _) = (
        compiled(tmp_path, "prime", f"z = select({condition}, {arm}, x);", ports) for arm in ("x * x", "x + x")
    )
    assert is_caught(first.function, second.image.program, machine)


@EVERY_KIND
@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize(
    "body",
    [
        "same = both(a, a, x); z = select(both(same, same, y), x, y);",
        "z = x * inverse(x); same = x == 0;",
        "same = x == 0 || x * x == 0; z = select(-x == 0, x * inverse(x), y);",
        "same = x + 1 == x; z = select(x - x == 0, x, y);",
        "same = select(a, x, y) == select(b, x, y); if same { z = x; } else if a == b { z = y; } else { z = 1; }",
    ],
)
def test_right_code_raises_no_alarm(tmp_path, kind, body, optimise):
    before = "fn both(c: Bool, d: Bool, e: Fq) -> Bool { var r = c && d; if e == 1 { r = c || d; } return r; }"
    compilation, machine = compiled(tmp_path, kind, body, before=before, optimise=optimise)
    assert not is_caught(compilation.function, compilation.image.program, machine)


def test_code_that_is_right_only_since_a_condition_is_0_or_1_passes(tmp_path):
    first, machine = compiled(tmp_path, "prime", "z = select(a, select(a, x, y * y), y); same = b;", optimise=False)
    second, _ = compiled(tmp_path, "prime", "z = select(a, x, y); same = b;")
    assert not is_caught(first.function, second.image.program, machine)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("mul2.latency", 260),
        ("add.latency", 2),
        ("read_ports", 3),
        ("write_ports", 1),
        ("words_per_cycle", 2),
        ("loop_stack", 1),
        ("mul.lanes", 3),
    ],
)
def test_code_for_a_more_generous_machine_is_caught(tmp_path, setting, value):
    body = f"""var u = x; var v = y;
        rolled for _ in 0..3 {{
            rolled for _ in 0..3 {{ {KINDS["prime"][3]} }}
            (u, v) = (u * v + v * x, u * y + x * y);
        }}
        z = u * v; same = a;"""
    compilation, machine = compiled(tmp_path, "prime", body)
    lesser = machine_of(with_settings(machine.description, {setting: value}))
    assert is_caught(compilation.function, compilation.image.program, lesser)


def test_a_power_is_followed_through_a_unit_that_multiplies_sums(tmp_path):
    body = "let t = Fq2(x, y) * Fq2(y * y, inverse(x)); z = t.c0 * t.c1; same = x == 0;"
    compilation, machine = compiled(tmp_path, "prime", body)
    (code,) = compilation.image.program.overlays
    assert any(machine.instruction.decode(word).form.mnemonic.endswith("mul2") for word in code.words)
    assert not is_caught(compilation.function, compilation.image.program, machine)


@pytest.mark.parametrize(
    "factors",
    ["Fq2(x, y), Fq2(inverse(x + y), 0)", "Fq2(x, y), Fq2(inverse(x + y) - y, y)", "Fq2(x, y), Fq2(y, inverse(x))"],
)
def test_a_quadratic_product_may_be_written_otherwise_than_the_unit_does_it(tmp_path, factors):
    before = "fn times(a: Fq2, b: Fq2) = Fq2(a.c0 * b.c0 - 2 * (a.c1 * b.c1), a.c0 * b.c1 + a.c1 * b.c0);"
    body = f"let t = times({factors}); let u = times(t, t) * Fq2(y, x); z = u.c0; same = x == 0;"
    compilation, machine = compiled(tmp_path, "prime", body, before=before)
    program = compilation.image.program
    assert any(machine.instruction.decode(word).form.mnemonic.endswith("mul2") for word in program.overlays[0].words)
    assert not is_caught(compilation.function, program, machine)
    other = machine_of(with_settings(machine.description, {"nonresidue": -1}))
    assert is_caught(compilation.function, program, other)
