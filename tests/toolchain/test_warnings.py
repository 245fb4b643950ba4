"""Every command tells a warning once and goes on, or under `--strict` stops before it writes."""

import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import pairc
from pairc.commands import main

DOUBT = ".const a = m1[0]\n.input a: Fp, secret\n.output y: Fp\nmove y, a\nhalt"
MESSAGE = "p.s:4:9: {}: `a` is defined twice"
# They read nothing of the user's that could be doubtful.
NEVER_WARN = {"fmt", "list", "lsp", "verify generate"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.s").write_text(DOUBT)


def invoke(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def assert_warns_or_stops(line, message):
    before = set(Path().rglob("*"))
    strict = invoke(f"{line} --strict")
    assert (strict.exit_code, strict.stderr.count(message.format("error"))) == (1, 1), strict.output
    assert set(Path().rglob("*")) == before
    lenient = invoke(line)
    assert (lenient.exit_code, lenient.stderr.count(message.format("warning"))) == (0, 1), lenient.output


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_that_can_warn_takes_strict():
    lacking = {name for name, each in commands(main) if not any("--strict" in option.opts for option in each.params)}
    assert lacking == NEVER_WARN


@pytest.mark.parametrize(
    "line",
    [
        "asm p.s",
        "compile p.s",
        "disasm p.s",
        "run p.s a=1 --trace out.trace",
        "profile p.s a=1 --html out.html",
        "debug p.s a=1 --batch",
        "check p.s",
        "verify export p.s a=1",
        "explore p.s --vary m2=8,9 --jobs 1 --csv out.csv",
        "explore p.s --vary m2=8,9 --jobs 2 --csv out.csv",
    ],
)
def test_a_doubt_in_the_source(line):
    assert_warns_or_stops(line, MESSAGE)


def test_assembly_that_fails_its_check():
    Path("p.s").write_text("return")
    assert_warns_or_stops("asm p.s", "pairc: {}: `p` does not pass `pairc check`")


def test_a_false_assertion_in_the_debugger():
    Path("p.pair").write_text("use bls12_381; program p(a: Fp) -> (y: Fp) { assert(a == 2); y = a; }")
    assert_warns_or_stops("debug p.pair a=1 --batch", "{}: assertion failed")


def test_firmware_that_the_c_compiler_doubts_and_that_faults():
    for module in ("ziglang", "unicorn"):
        pytest.importorskip(module)
    Path("p.s").write_text("return")
    assert invoke("asm p.s").exit_code == 0
    Path("main.c").write_text(
        '#include "p.h"\nint main(void) { int unused; pairc_p_start(); pairc_p_finish(); return 0; }\n'
    )
    assert_warns_or_stops("firmware build main.c -I build -o main.elf", "pairc: {}: the C compiler has warnings")
    assert_warns_or_stops("firmware run main.elf", "main.elf: {}: the coprocessor stopped at a fault")


@pytest.mark.parametrize(
    "build", [pairc.compile, pairc.assemble, lambda path, **options: pairc.explore(path, {"m2": [9]}, **options)]
)
def test_python_gets_a_warning_or_an_error(build):
    with pytest.raises(pairc.PaircError, match=MESSAGE.format("error")):
        build("p.s", strict=True)
    with pytest.warns(pairc.PaircWarning, match=MESSAGE.format("warning")):
        build("p.s")


def test_this_suite_fails_at_a_warning_that_it_does_not_expect():
    with pytest.raises(pairc.PaircWarning):
        pairc.assemble("p.s")
