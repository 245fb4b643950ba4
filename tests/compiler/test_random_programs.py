"""Random well-typed programs agree with a direct evaluator, however they are compiled; damaged ones get diagnostics."""

import re
from random import Random

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

import pairc
from support.random_sources import FEATURES, LimitPassed, RandomProgram

WAYS = {
    "plain": {},
    "O0": {"optimise": False},
    "overlays": {"settings": {"memories.instructions": 64}},
    "custom": {"microcode": "custom"},
}
SEEDS = st.integers(0, 1 << 32)
LIMITS = "a loop makes at most|a digit is below|is outside|an index of this array is below"
# The reference engine would take seconds over a longer run.
MAX_REFERENCE_CYCLES = 200_000


def assert_agrees(program, executable, inputs, given_):
    try:
        expected = program.evaluate(inputs)
    except LimitPassed:
        with pytest.raises(pairc.PaircError, match=f"a limit is passed: .*({LIMITS})"):
            executable.run(given_)
        return
    result = executable.run(given_, engine="native")
    assert result.integers == expected
    if result.cycles < MAX_REFERENCE_CYCLES:
        assert executable.run(given_, engine="reference", trust_inputs=True).integers == expected


def written(program, folder, constants=None):
    for name, text in program.sources(constants).items():
        note(f"// {name}\n{text}")
    return program.write(folder, constants)


@pytest.mark.slow_except("plain")
@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=settings().max_examples // 2)
@given(seed=SEEDS)
def test_compiled_programs_give_what_the_evaluator_does(way, seed, tmp_path_factory):
    program = RandomProgram(Random(f"{way} {seed}"), statements=12)
    executable = pairc.compile(written(program, tmp_path_factory.mktemp("random")), **WAYS[way])
    for _ in range(2):
        inputs = program.draw_inputs()
        assert_agrees(program, executable, inputs, program.given(inputs))


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 2)
@given(seed=SEEDS)
def test_programs_with_constants_for_inputs_give_it_too(seed, tmp_path_factory):
    program = RandomProgram(Random(seed), statements=12)
    inputs = program.draw_inputs()
    try:
        executable = pairc.compile(written(program, tmp_path_factory.mktemp("constant"), inputs))
    except pairc.PaircError as error:
        # A number that is known to pass its limit is refused, even on a path that no run takes.
        if program.is_within_limits(inputs) or not re.search(LIMITS, str(error)):
            raise
    else:
        assert_agrees(program, executable, inputs, {})


def damaged(random):
    features = {name for name in FEATURES if name not in ("files", "groups") and random.random() < 0.5}
    text = RandomProgram(random, statements=4, features=features).sources()["main.pair"]
    tokens = re.findall(r"\w+|#\[|\.\.|\*\*|[-+*=!<>]=|->|&&|\|\||<<|>>|\S", text)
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
        alike = [token for token in tokens + strangers * 3 if token[:1].isalnum() == tokens[position][:1].isalnum()]
        tokens[position] = random.choice([*alike, ""])
    return " ".join(tokens)


@pytest.mark.filterwarnings("ignore::pairc.PaircWarning")
@settings(max_examples=settings().max_examples * 4)
@given(seed=SEEDS)
def test_damaged_programs_compile_or_get_a_diagnostic(seed, tmp_path_factory):
    path = tmp_path_factory.mktemp("damaged") / "damaged.pair"
    path.write_text(damaged(Random(seed)))
    try:
        pairc.compile(path)
    except pairc.PaircError as error:
        assert all(each.location and "fails validation" not in each.message for each in error.diagnostics)
