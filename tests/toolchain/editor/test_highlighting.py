"""The lexer and the TextMate grammar know the language's words."""

import json
import re
from configparser import ConfigParser
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from pygments.token import Comment, Error, Keyword, Name, Number, String

from pairc.catalogue import PROGRAMS
from pairc.compiler.frontend.grammar import keywords
from pairc.editor import lexer

EXTENSION = Path(lexer.__file__).with_name("vscode")
GRAMMAR = json.loads((EXTENSION / "pair.tmLanguage.json").read_text())
KEYWORD_SCOPES = ("storage.", "keyword.control.", "constant.language.")
KEYWORD_PATTERNS = [each["match"] for each in GRAMMAR["patterns"] if each.get("name", "").startswith(KEYWORD_SCOPES)]


def tokens(text):
    return [(kind, word) for kind, word in lexer.PairLexer().get_tokens(text) if word.strip()]


def test_both_list_the_keywords_of_the_grammar():
    assert sorted(lexer.DECLARING + lexer.CONTROLLING + lexer.QUALIFYING + lexer.TRUTHS) == keywords()
    listed = [re.search(r"\\b\(([a-z|]+)\)", pattern)[1] for pattern in KEYWORD_PATTERNS]
    assert sorted("|".join(listed).split("|")) == keywords()


@pytest.mark.parametrize(
    ("form", "is_keyword"), [("{} ", True), ("{}s", False), ("x_{} ", False), ("x.{} ", False), ("{}: Fp", False)]
)
def test_a_keyword_is_marked_where_it_is_one(form, is_keyword):
    for word in set(keywords()) - {"true", "false"}:
        text = form.format(word)
        assert any(kind in Keyword for kind, _ in tokens(text)) == is_keyword, text
        assert any(re.search(pattern, text) for pattern in KEYWORD_PATTERNS) == is_keyword, text


def test_the_lexer_tells_the_kinds_of_token():
    found = dict(map(reversed, tokens('#[inline] fn f(x: Fp) = @mul(0xff, 12, "let"); /* if\n*/ // for')))
    assert {word: found[word] for word in ("#[inline]", "f", "Fp", "@mul", "0xff", '"let"', "/* if\n*/", "// for")} == {
        "#[inline]": Name.Decorator,
        "f": Name.Function,
        "Fp": Name.Class,
        "@mul": Name.Builtin,
        "0xff": Number.Hex,
        '"let"': String,
        "/* if\n*/": Comment.Multiline,
        "// for": Comment.Single,
    }


def test_the_lexer_reads_all_shipped_sources():
    for path in PROGRAMS.rglob("*.pair"):
        assert Error not in {kind for kind, _ in tokens(path.read_text("utf-8"))}, path


def test_the_entry_point_leads_to_the_lexer():
    setup = ConfigParser()
    setup.read(Path(__file__).resolve().parents[3] / "setup.cfg")
    name, target = setup["options.entry_points"]["pygments.lexers"].strip().split(" = ")
    assert EntryPoint(name, target, "pygments.lexers").load() is lexer.PairLexer


def test_the_extension_has_the_files_that_it_names():
    package = json.loads((EXTENSION / "package.json").read_text())
    (language,), (grammar,) = package["contributes"]["languages"], package["contributes"]["grammars"]
    assert grammar["scopeName"] == GRAMMAR["scopeName"]
    assert all((EXTENSION / name).is_file() for name in (package["main"], language["configuration"], grammar["path"]))
