"""`pairc lsp`, through a real client. In a text, `|` marks the cursor."""

import asyncio
import re
import sys
from pathlib import Path

import psutil
import pytest
import pytest_asyncio
import pytest_lsp
from lsprotocol import types
from pygls.uris import to_fs_path

from pairc.catalogue import LIBRARY

pytestmark = pytest.mark.asyncio(loop_scope="module")
COMMAND = [sys.executable, "-c", "from pairc.commands import main; main()", "lsp"]
SECONDS = 100

SHAPES = """\
use bls12_381;

// How many sides.
const SIDES = 2 + 1;

record Side {
    // From end to end, as a * b * c.
    length: Fp,
    slope: Fp2,
}

// Twice as long.
#[inline]
fn longer(side: Side) -> Side = Side(side.length * 2, side.slope);
fn longer(x: Fp) = x * 2;
fn twice<T>(value: T) = value + value;

program shapes(side: Side, secret k: Fq, p: G1) -> (y: Fp, r: G1) {
    let (a, b) = (longer(side), twice(side.slope));
    var total = twice(a.length);
    for i in 0..SIDES {
        let a = square(total);
        total += a;
    }
    y = select(true, total, a.length);
    r = double(p) + G1.generator;
}
"""


@pytest_lsp.fixture(scope="module", config=pytest_lsp.ClientServerConfig(server_command=COMMAND))
async def client(lsp_client: pytest_lsp.LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()


class Buffer:
    def __init__(self, client, path):
        self.client, self.path, self.uri, self.version = client, path, path.as_uri(), 0
        self.identifier = types.TextDocumentIdentifier(self.uri)

    def type(self, text):
        before, _, after = text.partition("|")
        self.text, self.version = before + after, self.version + 1
        self.position = types.Position(before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le")) // 2)
        self.client.diagnostics.pop(self.uri, None)
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "pair", self.version, self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            identifier = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            changes = [types.TextDocumentContentChangeWholeDocument(self.text)]
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, changes))
        return self

    def point_at(self, marked):
        """Put the cursor where a piece of the text has its mark."""
        before = self.text[: self.text.index(marked.replace("|", "")) + marked.index("|")]
        self.position = types.Position(before.count("\n"), len(before.rpartition("\n")[2]))
        return self

    async def diagnostics(self):
        async with asyncio.timeout(SECONDS):
            while self.uri not in self.client.diagnostics:
                await asyncio.sleep(0.02)
        return self.client.diagnostics.pop(self.uri)

    async def faults(self):
        """The line, the text in the range and the message of each diagnostic."""
        return [(*marked(self.text, each.range), each.message.split("\n")[0]) for each in await self.diagnostics()]

    async def hover(self):
        found = await self.client.text_document_hover_async(types.HoverParams(self.identifier, self.position))
        return found and re.sub("```(pair)?\n?", "", found.contents.value).replace("\n\n\n", "\n\n").strip()

    async def definitions(self):
        params = types.DefinitionParams(self.identifier, self.position)
        places = []
        for each in await self.client.text_document_definition_async(params) or ():
            path = Path(to_fs_path(each.uri))
            text = self.text if each.uri == self.uri else path.read_text()
            places.append((path, *marked(text, each.range)))
        return places

    async def completions(self):
        items = await self.client.text_document_completion_async(types.CompletionParams(self.identifier, self.position))
        return {item.label: item.detail for item in items or ()}

    async def edits(self):
        params = types.DocumentFormattingParams(self.identifier, types.FormattingOptions(4, True))
        return await self.client.text_document_formatting_async(params)


def marked(text, span):
    units = re.split("\r?\n", text)[span.start.line].encode("utf-16-le")
    return span.start.line + 1, units[2 * span.start.character : 2 * span.end.character].decode("utf-16-le")


@pytest.fixture
def new_buffer(client, shapes, tmp_path):
    """Its file is not on the disk, unless a test writes it."""
    buffers = []

    def new(name="main.pair"):
        buffers.append(Buffer(client, tmp_path / name))
        return buffers[-1]

    yield new
    for buffer in buffers:
        client.text_document_did_close(types.DidCloseTextDocumentParams(buffer.identifier))


@pytest_asyncio.fixture(scope="module")
async def shapes(client, tmp_path_factory):
    """Once it is checked, the compiler has read the library, and answers in good time."""
    buffer = Buffer(client, tmp_path_factory.mktemp("shapes") / "shapes.pair").type(SHAPES)
    assert await buffer.faults() == []
    return buffer


async def test_diagnostics_follow_the_typing(new_buffer):
    buffer = new_buffer("ünsaved file.pair")
    head = "use bls12_381;\r\nprogram p(secret k: Fq, x: Fp) -> (y: Fp) {\r\n"
    assert await buffer.type(head + "/* 𝔽 😀 */ y = x +* 2;\r\nlet z = 12ab;\r\n}").faults() == [
        (3, "*", "expected an expression, but found `*`"),
        (4, "12ab", "`12ab` is not a number"),
    ]
    assert await buffer.type(head + "/* 𝔽 😀 */ y = sqare(x);\r\nlet z: Bool = x;\r\n}").faults() == [
        (3, "sqare", "there is no function `sqare`"),
        (4, "x", "expected Bool, not Fp"),
    ]
    assert await buffer.type(head + "y = x;\r\nif k == 0 { y = 0; } }").faults() == [
        (4, "if", "the secret `k` decides an `if`")
    ]
    (warning,) = await buffer.type(head + "y = x;\r\nfor i in 5..0 { y = 0; } }").diagnostics()
    assert (warning.severity, warning.range.start.line) == (types.DiagnosticSeverity.Warning, 3)
    assert await buffer.type("\ufeff" + head + "y = x; }").faults() == []


async def test_every_program_test_and_unused_function_is_checked(new_buffer):
    text = """use bls12_381;
    fn unused(x: Fp) = x + one;
    program a(x: Fp) -> (y: Fp) { y = unused(x) + two; }
    program b(secret x: Bool) -> (y: Fp) { y = 0; if x { y = 1; } }
    test "t" (x: Fp) { assert(x == three); }"""
    assert [fault[:2] for fault in await new_buffer().type(text).faults()] == [(2, "one"), (4, "if"), (5, "three")]


async def test_a_test_has_types_too(new_buffer):
    buffer = new_buffer().type('use bls12_381;\ntest "t" (x: Fp2) { let y = x * x; assert(y.|c0 == 1); }')
    assert await buffer.completions() == {"c0": "c0: Fp", "c1": "c1: Fp"}
    assert await buffer.point_at("assert(|y").hover() == "let y: Fp2"


async def test_a_file_sees_the_unsaved_text_of_another(new_buffer):
    used, main = new_buffer("used.pair"), new_buffer()
    used.path.write_text("const N = 1;")
    assert await main.type("\nuse used;\nconst M = N;").faults() == []
    used.type("const OTHER = 1;")
    assert await main.faults() == [(3, "N", "`N` is not defined")]
    used.type("const N = ;")
    (error,) = await main.diagnostics()
    assert marked(main.text, error.range) == (2, "used")
    assert error.message == "in used.pair: expected an expression, but found `;`"
    assert error.related_information[0].location.uri == used.uri


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("0..SI|DES", "const SIDES = 2 + 1\n\nHow many sides.\n\nHere it is `Int = 3`."),
        ("(a, |b)", "let b: Fp2"),
        ("total| += a", "var total: Fp"),
        ("total += |a", "let a: Fp"),
        ("total, |a.length", "let a: Side"),
        ("(a.len|gth)", "length: Fp\n\nFrom end to end, as a \\* b \\* c."),
        ("(|longer(side)", "fn longer(side: Side) -> Side\n\nTwice as long."),
        ("= |value + value", "value: T\n\nHere it is `Fp2 | Fp`."),
        ("secret |k", "secret k: Fq"),
        ("sel|ect", "fn select(condition: Bool, a: T, b: T) -> T\n\n`a` if the condition holds, else `b`, in"),
        ("p: |G1", "type G1 = Point<Fp, 4, Q>"),
        ("use |bls", "use bls12_381;\n\n"),
        ("How m|any", None),
    ],
)
async def test_hover(shapes, place, shown):
    found = await shapes.point_at(place).hover()
    assert found == shown or found.startswith(shown)


async def test_definitions(shapes):
    expected = {
        "total += |a": (shapes.path, 22, "a"),
        "total, |a.length": (shapes.path, 19, "a"),
        "side.sl|ope))": (shapes.path, 9, "slope"),
        "(|longer(side)": (shapes.path, 14, "longer"),
        "value: |T": (shapes.path, 16, "T"),
        "|y = select": (shapes.path, 18, "y"),
    }
    for place, definition in expected.items():
        assert await shapes.point_at(place).definitions() == [definition], place
    in_library = {
        "G1.gen|erator": ("bls12_381/curves.pair", "generator"),
        "p: |G1": ("bls12_381/curves.pair", "G1"),
        "|double(p)": ("weierstrass.pair", "double"),
        "double(p) |+": ("weierstrass.pair", "+"),
        "use bls|": ("bls12_381.pair", "//"),
    }
    for place, (name, word) in in_library.items():
        ((path, _, found),) = await shapes.point_at(place).definitions()
        assert (path, found) == ((LIBRARY / name).resolve(), word), place


async def test_one_can_go_on_from_a_file_of_the_library(new_buffer):
    path = LIBRARY / "pairing" / "lines.pair"
    buffer = new_buffer(path).type(path.read_text().replace("|", ""))
    assert await buffer.faults() == []
    ((found, _, word),) = await buffer.point_at("t: |Point<").definitions()
    assert (found.name, word) == ("weierstrass.pair", "Point")


async def test_a_broken_file_still_has_types(new_buffer):
    text = "use bls12_381;\nuse missing;\n#[oops] fn f() = 1;\nfn g(x: Fp) {\n    let = 3;\n    let w = x * x\n    w|"
    assert await new_buffer().type(text).definitions() != []
    assert await new_buffer("other.pair").type(text.replace("use missing;", "")).hover() == "let w: Fp"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("y = side.|", {"length", "slope"}),
        ("y = select(true, longer(side).slope.c|", {"c0", "c1"}),
        ("if affine(p).|", {"x", "y"}),
        ("y = p.|", set()),
        ("y = 1; // side.|", set()),
        ('assert(true, "side.|', set()),
        ("let |", set()),
    ],
)
async def test_completion_of_members(new_buffer, typed, offered):
    assert set(await new_buffer().type(SHAPES.replace("total += a;", typed)).completions()) == offered


@pytest.mark.parametrize(
    ("old", "typed", "offered", "withheld"),
    [
        ("total += a;", "|", "a b i total side SIDES longer pairing Fp select let return", "value x fn gcd_round else"),
        ("total += a;", "y = sq|", "square total true", "let if"),
        ("let a = square(total);", "for j in 0..|", "SIDES total", "j"),
        ("y = select", "|", "total", "i"),
        ("y = select", "r = G1.|", "generator infinity", "x total"),
        ("y = select", "y = bls12_381.|", "Fp pairing", "total gcd_round"),
        ("y = select", "y = @k|", "@known @require", "total"),
        ("fn twice", "pro|\nfn twice", "program fn const use", "let SIDES"),
        ("p: G1", "|", "secret untrusted", "let"),
        ("p: G1", "p: G|", "G1 Side", "secret"),
        ("#[inline]", "#[in|", "inline", "fn"),
        ("use bls12_381;", "use |", "bls12_381 bn254 pairing beside private", "main Fp"),
        ("use bls12_381;", "use private pairing.mi|", "miller lines", "bn254 private"),
    ],
)
async def test_completion_of_names(new_buffer, tmp_path, old, typed, offered, withheld):
    (tmp_path / "beside.pair").write_text("")
    found = await new_buffer().type(SHAPES.replace(old, typed)).completions()
    assert set(offered.split()) - set(found) == set()
    assert set(withheld.split()) & set(found) == set()


async def test_formatting(new_buffer):
    buffer = new_buffer()
    (edit,) = await buffer.type("const  A=1;\r\nconst B=2;// 😀").edits()
    assert edit.new_text == "const A = 1;\r\nconst B = 2; // 😀\r\n"
    assert edit.range == types.Range(types.Position(0, 0), types.Position(1, 15))
    assert not await buffer.type(edit.new_text).edits()
    assert not await buffer.type("const  A=;").edits()


async def test_a_stopped_or_ended_compiler_holds_nothing_up(client, new_buffer):
    buffer = new_buffer()
    assert await buffer.type("const A = 1;").faults() == []
    (worker,) = psutil.Process(client._server.pid).children()
    worker.suspend()
    try:
        buffer.type("const  A = B;")
        await asyncio.sleep(0.5)
        assert len(await buffer.edits()) == 1
        assert await buffer.type("const A = ;").faults() == [(1, ";", "expected an expression, but found `;`")]
        assert await buffer.type("const A = C;").faults() == [(1, "C", "`C` is not defined")]
        assert not worker.is_running()
    finally:
        if worker.is_running():
            worker.kill()
    (worker,) = psutil.Process(client._server.pid).children()
    worker.kill()
    await asyncio.sleep(0.5)
    assert await buffer.type("const A = D;").faults() == [(1, "D", "`D` is not defined")]
