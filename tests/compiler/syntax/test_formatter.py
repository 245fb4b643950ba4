"""The formatter gives the layouts of layouts.txt, loses nothing, settles at once and changes no word of a program."""

import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

import pairc
from pairc.compiler import format_source
from pairc.compiler.frontend.concrete import parse_concrete
from pairc.compiler.frontend.grammar import COMMENT, lark_parser
from support.random_sources import RandomProgram

ROOT = Path(__file__).resolve().parents[3]
CASE = re.compile(r"^=== ([^\n]*)\n(.*?)^---\n(.*?)(?=^===|\Z)", re.MULTILINE | re.DOTALL)
CASES = {name: texts for name, *texts in CASE.findall(Path(__file__).with_name("layouts.txt").read_text("utf-8"))}
SPACES = [" ", " ", " ", "  ", "\t", "\n", "\n\n\n"]
COMMENTS = [
    " // c#\n",
    "\n// c#\n",
    "\n\n// c#\n\n",
    " /* c# */ ",
    "\n/* c# */ ",
    " /* c#\n  more */\n",
    " /* c# */ // d#\n",
]
SEEDS = st.integers(0, 1 << 32)


def formatted(text):
    return format_source(text, Path("test.pair"))


def scattered(text, random, share_of_comments):
    """The same tokens, with any white space and comments between them."""
    pieces = []
    for number, leaf in enumerate(parse_concrete(text).leaves()):
        gap = random.choice(COMMENTS if random.random() < share_of_comments else SPACES)
        pieces += [gap.replace("#", str(number)), leaf.text]
    return "".join(pieces)


def code_and_comments(text):
    code = "".join(re.sub(COMMENT, "", text).split())
    return re.sub(r",(?=[)\]}>;]|in)", "", code), [each.rstrip() for each in re.findall(COMMENT, text)]


@pytest.mark.parametrize("name", CASES)
def test_layout(name):
    before, after = CASES[name]
    assert formatted(before) == after
    assert formatted(after) == after


def test_the_layouts_show_every_rule_of_the_grammar():
    parser = lark_parser(keeps_tokens=True)
    trees = [parser.parse(before, start="start") for before, _ in CASES.values()]
    shown = {str(node.data) for tree in trees for node in tree.iter_subtrees()}
    rules = {rule.alias or rule.origin.name for rule in parser.rules if rule.alias or not rule.options.expand1}
    assert {str(rule) for rule in rules if not rule.startswith("_")} <= shown


@given(seed=SEEDS)
def test_a_comment_may_stand_anywhere(seed):
    random = Random(seed)
    for before, _ in random.sample(list(CASES.values()), 2):
        text = scattered(before, random, random.choice([0.02, 0.1, 0.5]))
        note(text)
        assert str(parse_concrete(text)) == text
        once = formatted(text)
        assert code_and_comments(once) == code_and_comments(text)
        assert formatted(once) == once
        assert not re.search(r"[ \t]$|\n\n\n", once, re.MULTILINE)


@settings(max_examples=settings().max_examples // 10)
@given(seed=SEEDS)
def test_formatted_random_programs_compile_to_the_same_words(seed, tmp_path_factory):
    random, folder = Random(seed), tmp_path_factory.mktemp("formatted")
    main = RandomProgram(random, statements=6).write(folder)
    before = pairc.compile(main, validate=False).image
    for path in folder.rglob("*.pair"):
        once = formatted(scattered(path.read_text(), random, 0.02))
        assert formatted(once) == once != path.read_text()
        path.write_text(once)
    after = pairc.compile(main, validate=False).image
    assert words(after) == words(before)


def words(image):
    return [each.words for each in image.program.overlays], image.program.data, image.rom.code.words


def test_shipped_sources_are_formatted():
    paths = [path for folder in ("programs", "examples") for path in (ROOT / folder).rglob("*.pair")]
    assert len(paths) > 100
    unformatted = [str(path) for path in paths if formatted(text := path.read_text("utf-8")) != text]
    assert not unformatted, "run `pairc fmt programs examples`"


def test_a_long_formula_fills_its_lines():
    lines = formatted(f"const N = {' + '.join(['a * b'] * 1000)};").splitlines()
    assert all(112 < len(line) <= 120 for line in lines[:-1])
    assert all(line.startswith("    + a * b") for line in lines[1:])


@pytest.mark.usefixtures("usual_recursion_limit")
def test_the_deepest_nesting_is_formatted_and_deeper_is_refused():
    assert formatted(f"const N = {'[' * 190}1{']' * 190};").count("[") == 190
    for brackets in ("[]", "()"):
        with pytest.raises(pairc.PaircError, match="nest"):
            formatted(f"const N = {brackets[0] * 3000}1{brackets[1] * 3000};")
