"""The parser tells each mistake of a file once, with its range."""

from random import Random

import pytest
from click.testing import CliRunner

import pairc
from pairc.commands import main
from pairc.compiler.errors import SyntaxErrors
from pairc.compiler.frontend.grammar import DECLARATION_STARTS, STATEMENT_STARTS, lark_parser
from pairc.compiler.frontend.parser import parse_file
from pairc.compiler.frontend.recovery import MAX_SYNTAX_ERRORS, mended, pieces
from support.random_sources import RandomProgram

SEVERAL = """\
use bls12_381

fn f(x: Fp) -> Fp {
    let a = x +* 2;
    let b = x // no semicolon
    if a == { return b; } else { return a; }
    let c = [x; 3 oops];
    let d =
    let e = x ^ 2;
    return b;

#[inline]
fn g(x Fp) = x;
or other = x;

const N = 12ab;
#[inlined] fn h(x: Fp) = x;
program p(x: Fp) -> (y: Fp) { y = f(x }
"""


def faults(text):
    """Each error's line, the text in its range, and its message."""
    with pytest.raises(SyntaxErrors) as raised:
        parse_file(text, "f")
    found = []
    for error in raised.value.errors:
        where = error.origin[-1].location
        found.append((where.line, text.split("\n")[where.line - 1][where.column - 1 :][: error.width], error.message))
    return found


def test_each_mistake_is_told_once_with_its_range():
    assert faults(SEVERAL) == [
        (1, "", "expected `;` at the end of this line"),
        (4, "*", "expected an expression, but found `*`"),
        (5, "", "expected `;` at the end of this line"),
        (6, "{", "expected an expression, but found `{`"),
        (7, "oops", "expected `]`, but found `oops`"),
        (9, "let", "expected an expression, but found `let`"),
        (9, "^", "the character '^' has no meaning here"),
        (12, "#[", "expected `}`, but found `#[`"),
        (13, "Fp", "expected `:`, but found `Fp`"),
        (16, "12ab", "`12ab` is not a number"),
        (17, "inlined", "a function has no attribute `inlined`"),
        (18, "}", "expected `)` or `,`, but found `}`"),
    ]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("fn f(x: Fp) {\n    if x { y = x +", (2, "+", "expected an expression, but found the end of the file")),
        ("fn f(x: Fp) {\n    y = 1;\nfn g() = 1;", (3, "fn", "expected `}`, but found `fn`")),
        ("fn f(x: Fp) {\n    y = 1; /* open\n}\nfn g() = ;", (2, "/*", "this comment is never closed by `*/`")),
        ("const N = 3 /* open;\nconst M = ;", (1, "/*", "this comment is never closed by `*/`")),
        ("fn f() {\n    y = [1\n    2];\n}", (3, "2", "expected `,` or `;` or `]`, but found `2`")),
        ("fn f() {\n    if c { y = 1; } else y = 2;\n}", (2, "y", "expected `if` or `{`, but found `y`")),
    ],
)
def test_one_mistake_gives_one_error(text, fault):
    assert faults(text) == [fault]


def test_the_errors_are_limited():
    assert len(faults("const N = ;\n" * 5000)) == MAX_SYNTAX_ERRORS


def test_commands_and_the_api_give_them_all(tmp_path):
    path = tmp_path / "several.pair"
    path.write_text(SEVERAL)
    with pytest.raises(pairc.PaircError) as raised:
        pairc.compile(path)
    assert len(raised.value.diagnostics) == 12
    result = CliRunner().invoke(main, ["compile", str(path)])
    assert result.exit_code == 1
    assert result.stderr.count(": error: ") == 12
    assert f"{path}:16:11: error: `12ab` is not a number\n    const N = 12ab;\n              ^~~~\n" in result.stderr


@pytest.mark.parametrize("seed", range(20))
def test_any_damage_is_mended_to_a_text_that_parses(seed):
    random = Random(seed)
    text = RandomProgram(random, statements=3, features=set()).sources()["main.pair"]
    for _ in range(3):
        piece = random.choice(list(pieces(text)))
        stranger = random.choice(["", "", "{", "}", "(", ";", '"', "$", "\nfn ", "\nlet ", "or", "/*", "\n#["])
        text = text[: piece.start()] + stranger + text[piece.end() :]
    for damaged in (text, text[: random.randrange(len(text))]):
        whole, errors = mended(damaged, "f")
        lark_parser().parse(whole, start="start")
        assert bool(errors) == (whole != damaged)


@pytest.mark.parametrize(("text", "starts"), [("", DECLARATION_STARTS), ("fn f() {", STATEMENT_STARTS)])
def test_recovery_knows_what_starts_a_declaration_and_a_statement(text, starts):
    parser = lark_parser().parse_interactive(text, start="start")
    parser.exhaust_lexer()
    spellings = {lark_parser().get_terminal(each).pattern.value for each in parser.accepts() - {"$END"}}
    assert {each for each in spellings if each.isidentifier() or each == "#["} - {"true", "false"} == starts
