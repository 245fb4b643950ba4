"""Random well-typed programs agree with a direct evaluator, however they are compiled; damaged ones get diagnostics."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairc
from support.random_sources import RandomProgram, flat

WAYS = {
    "plain": {},
    "O0": {"optimise": False},
    "overlays": {"settings": {"memories.instructions": 64}},
    "custom": {"microcode": "custom"},
}
SEEDS = st.integers(0, 1 << 32)


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=settings().max_examples // 2)
@given(seed=SEEDS)
def test_compiled_programs_give_what_the_evaluator_does(way, seed, tmp_path_factory):
    program = RandomProgram(Random(seed), statements=18)
    path = tmp_path_factory.mktemp("random") / "random.pair"
    path.write_text(program.text)
    executable = pairc.compile(path, **WAYS[way])
    for engine in ("reference", "native"):
        inputs = {name: program.value(type_) for name, type_ in program.inputs.items()}
        given_ = {name: flat(type_, inputs[name]) for name, type_ in program.inputs.items()}
        assert executable.run(given_, engine=engine).integers == program.evaluate(inputs), program.text


def damaged(random):
    tokens = re.findall(r"\w+|\.\.|\*\*|[-=!<>]=|->|&&|\|\||<<|>>|\S", RandomProgram(random, statements=4).text)
    strangers = [
        "G1",
        "Int",
        "type",
        "secret",
        "0",
        "65535",
        "(1, 2)",
        "[]",
        "Fp[]",
        "print",
        "Point",
        "unroll",
        "@mul",
    ]
    for _ in range(random.randrange(1, 4)):
        position = random.randrange(3, len(tokens))
        alike = [token for token in tokens + strangers * 3 if token[0].isalnum() == tokens[position][0].isalnum()]
        tokens[position] = random.choice([*alike, ""])
    return " ".join(tokens)


@settings(max_examples=settings().max_examples * 4)
@given(seed=SEEDS)
def test_damaged_programs_compile_or_get_a_diagnostic(seed, tmp_path_factory):
    path = tmp_path_factory.mktemp("damaged") / "damaged.pair"
    path.write_text(damaged(Random(seed)))
    try:
        pairc.compile(path)
    except pairc.PaircError as error:
        assert all(each.location and "fails validation" not in each.message for each in error.diagnostics)
