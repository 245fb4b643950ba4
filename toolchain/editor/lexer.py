"""The lexer that Pygments finds under the name `pair`."""

from typing import ClassVar

from pygments.lexer import RegexLexer, bygroups, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

DECLARING = ("const", "field", "fn", "let", "microcode", "program", "record", "rewrite", "test", "type", "var")
CONTROLLING = ("else", "export", "for", "if", "in", "or", "return", "reverse", "use", "where")
QUALIFYING = ("known", "private", "random", "rolled", "secret", "unroll", "untrusted")
TRUTHS = ("false", "true")
_NAME = r"[^\W\d]\w*"
# A keyword is a name where it is a member, or is given a type or a value.
_ALONE = {"prefix": r"(?<![^.]\.)", "suffix": r"\b(?!\s*(?::|=[^=>]))"}
_KEYWORD_AND_NAME = bygroups(Keyword.Declaration, Whitespace, Name.Function)  # type: ignore[no-untyped-call]


class PairLexer(RegexLexer):
    name = "pair"
    aliases: ClassVar = ["pair", "pairc"]
    filenames: ClassVar = ["*.pair"]

    tokens: ClassVar = {
        "root": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (r"/\*[\s\S]*?(\*/|\Z)", Comment.Multiline),
            (r'"[^"\n]*"?', String),
            (r"#\[[^\]\n]*\]?", Name.Decorator),
            (rf"(fn|program)(\s+)({_NAME})", _KEYWORD_AND_NAME),
            (words(DECLARING, **_ALONE), Keyword.Declaration),
            (words(CONTROLLING + QUALIFYING, **_ALONE), Keyword),
            (words(TRUTHS, suffix=r"\b"), Keyword.Constant),
            (r"@\w+", Name.Builtin),
            (r"[A-Z][A-Z0-9_]{2,}\b", Name.Constant),
            (r"[A-Z]\w*", Name.Class),
            (rf"{_NAME}(?=\()", Name.Function),
            (_NAME, Name),
            (r"0[xX]\w+", Number.Hex),
            (r"0[bB]\w+", Number.Bin),
            (r"\d\w*", Number.Integer),
            (r"\.\.|[-+*/%=<>!&|]", Operator),
            (r"[()\[\]{},;:.]", Punctuation),
        ]
    }
