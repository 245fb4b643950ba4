"""Validation finds a way through ordinary programs, and says so where it finds none."""

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import pairc
from pairc import PaircError, PaircWarning
from pairc.catalogue import LIBRARY
from pairc.commands import main
from pairc.compiler import Options, builds, compile_source
from pairc.compiler.validation import Miscompilation, validate
from pairc.isa import Code, load_machine

MACHINE = load_machine()
PORTS = "program p(t: Fp[3], u: Fp[2], i: Word, n: Word, c: Bool, x: Fp) -> (y: Fp)"
BOTH = pytest.mark.parametrize("build", [pairc.compile, pairc.compile_software])
TOO_LONG = "y = x; for _ in 0..60000 { rolled for _ in 0..100 { y = y * y; } }"


def written(folder, body, before="", ports=PORTS):
    (folder / "p.pair").write_text(f"use bls12_381; {before}\n{ports} {{\n{body}\n}}")
    return folder / "p.pair"


@pytest.fixture
def impatient(monkeypatch):
    """The limit of steps, lowered so that a test need not run up to it."""
    original = pairc.compiler.validation.scenarios.Scenario.step

    def step(self, count=1):
        self.limit = min(self.limit, 5000) if self.work else self.limit
        original(self, count)

    monkeypatch.setattr(pairc.compiler.validation.scenarios.Scenario, "step", step)


@BOTH
@pytest.mark.parametrize(
    "body",
    [
        "y = t[i] * u[i] + t[n];",
        "y = t[i - 7] + u[300 - n] + t[i + n];",
        "y = t[Word(x)] + u[Word(c)]; if c { y = y * x; }",
        "y = x; for k in 0..n { y = y * u[k] + t[k + 2]; }",
        "y = x; for k in 0..n - 5 { y = y * t[n - k]; } y = y + u[n - 5];",
        "y = x; for _ in 0..Word(x) { for _ in 0..n { y = y * y + x; } }",
        "y = x; var k: Word = 0; rolled for _ in 0..40 { if k < n { y = y * t[k]; } k = k + 1; }",
        "var k: Word = 1; for _ in 0..n { k = k + 1; } y = t[k];",
        "var v = t; v[i] = x; v[n] = v[i] * x; y = v[0] - v[1] * v[2];",
        "y = select(bit(Word(x), i), x, t[digit(n, i + 1, 1)]);",
    ],
)
def test_counts_and_indices_from_the_inputs_raise_no_warning(tmp_path, build, body):
    build(written(tmp_path, body), strict=True)


@BOTH
def test_a_stream_that_fills_an_array_raises_no_warning(tmp_path, build):
    body = "var t = [x; 4]; var k: Word = 0; for e in es { t[k] = e; k = k + 1; } y = t[0] * t[3];"
    build(written(tmp_path, body, ports="program p(x: Fp, es: Fp[]) -> (y: Fp)"), strict=True)


@pytest.mark.parametrize(
    ("ir", "code"),
    [
        ("y = t[i];", "y = t[n];"),
        ("y = t[i] - t[n];", "y = t[n] - t[i];"),
        ("y = t[i + 1];", "y = t[i + 2];"),
        ("y = x; for _ in 0..n { y = y * y; }", "y = x; for _ in 0..i { y = y * y; }"),
        ("y = x; if i < n { y = y * y; }", "y = x; if n < i { y = y * y; }"),
    ],
)
def test_code_that_is_steered_by_another_input_is_caught(tmp_path, ir, code):
    first, second = (compile_source(written(tmp_path, each), MACHINE, Options(LIBRARY)) for each in (ir, code))
    with pytest.raises(Miscompilation):
        validate(first.function, second.image.program, MACHINE, second.image.rom)


@BOTH
def test_a_run_that_is_too_long_is_a_warning_at_the_program(tmp_path, build, impatient):
    path = written(tmp_path, TOO_LONG)
    with pytest.warns(PaircWarning, match=r"p.pair:2:\d+: warning: `p`.* is not validated: it runs for more than"):
        build(path)
    with pytest.raises(PaircError, match="is not validated"):
        build(path, strict=True)
    build(path, strict=True, validate=False)


def test_the_command_warns_without_explain(tmp_path, impatient):
    arguments = ["compile", str(written(tmp_path, f"y = x; if c {{ {TOO_LONG} }}")), "-o", str(tmp_path / "build")]
    refused = CliRunner().invoke(main, [*arguments, "--strict"])
    assert (refused.exit_code, (tmp_path / "build").exists()) == (1, False)
    done = CliRunner().invoke(main, arguments)
    assert (done.exit_code, "warning: `p` is not validated on some of its paths" in done.stderr) == (0, True)


def test_the_same_on_a_parallel_machine(tmp_path, impatient):
    path = tmp_path / "p.pair"
    path.write_text("use bn256; program p(x: Fp) -> (y: Fp) { y = x; for _ in 0..9000 { y = y * y; } }")
    with pytest.warns(PaircWarning, match="`p` is not validated: it runs for more than"):
        pairc.compile(path)


def test_an_index_that_no_input_keeps_in_range_is_a_warning_at_its_line(tmp_path):
    body = "y = x; var k: Word = 0;\nrolled for _ in 0..9 { y = y * t[k]; k = k + 1; }"
    with pytest.warns(PaircWarning, match=r"p.pair:4:\d+: warning: .* this index reaches 3, and must be below 3"):
        pairc.compile(written(tmp_path, body))


def test_a_check_is_named(tmp_path, impatient):
    before = f"record Slow {{ x: Fp }} fn is_valid(s: Slow) -> Bool {{ let x = s.x; var {TOO_LONG} return y == 1; }}"
    with pytest.warns(PaircWarning, match="the check of a `Slow` is not validated"):
        pairc.compile(written(tmp_path, "y = s.x;", before, "program p(s: Slow) -> (y: Fp)"))


def test_the_instrumented_program_is_validated(tmp_path, monkeypatch, impatient):
    before = f"fn slow(x: Fp) -> Fp {{ var {TOO_LONG} return y; }}"
    with pytest.warns(PaircWarning, match="`p`, as it is simulated with its `print` and `assert`, is not validated"):
        pairc.compile(written(tmp_path, "y = x; print(slow(x));", before))

    def loses_a_word(module, link=builds.link):
        image = link(module)
        words = image.instrumented.overlays[0].words
        return replace(image, instrumented=replace(image.instrumented, overlays=(Code(words[1:]),)))

    monkeypatch.setattr(builds, "link", loses_a_word)
    with pytest.raises(PaircError, match="`print` and `assert`, fails validation"):
        pairc.compile(written(tmp_path, "y = x * x; print(y * x);"))


@pytest.mark.parametrize(("software", "validator"), [(False, "validate"), (True, "validate_software")])
def test_a_protocol_is_not_written_if_it_fails_validation(tmp_path, monkeypatch, software, validator):
    def fails(*_):
        raise Miscompilation("the code fails validation")

    monkeypatch.setattr(builds, validator, fails)
    with pytest.raises(PaircError, match="fails validation"):
        pairc.write_protocols(["joux"], tmp_path, software=software)
    assert not [*tmp_path.iterdir()]
