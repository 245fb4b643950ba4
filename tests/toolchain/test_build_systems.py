"""`--depfile` under real make, ninja and CMake; and outputs that do not depend on where, when or how pairc runs."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from py_arkworks_bls12381 import G1Point, Scalar

import pairc
from pairc.commands import main
from support.firmware import COMPILERS, require

ROOT = Path(__file__).resolve().parents[2]
ODD = "a b$c#d:e"
PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

FILES = {
    "f.pair": "use bls12_381;\nuse parts.g;\nprogram f(x: Fp2, secret k: Fq) -> (y: Fp2) { y = g(x) ** k; }",
    "parts/g.pair": "use bls12_381;\nfn g(x: Fp2) = x * x + 3;",
    "h.s": '.input x: Fp\n.output y: Fp\n.include "parts/h.inc"\nhalt',
    "parts/h.inc": "double y, x",
    "chip.toml": 'extends = "parts/base.toml"',
    "parts/base.toml": 'extends = "bls12-381"',
    "routines.pair": "use bls12_381;\nmicrocode { *(Fp6, Fp6); }",
    "main.c": '#include "parts/status.h"\nint main(void) { return STATUS; }',
    "more.cpp": '#include "parts/more.h"',
    "parts/status.h": "#define STATUS 0",
    "parts/more.h": "",
}


def lay_out(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return folder


def call(*command, cwd, **environment):
    done = subprocess.run(command, cwd=cwd, env=os.environ | PATH | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def invoke(command):
    return CliRunner().invoke(main, command.split())


def touch(path):
    time.sleep(0.02)  # The clock of file times is coarse.
    path.touch()


def own_prerequisites(command):
    result = invoke(f"{command} --depfile out.d")
    assert result.exit_code == 0, result.output
    targets, _, names = Path("out.d").read_text().replace("\\\n", "").splitlines()[0].partition(":")
    return targets.split(), {name for name in names.split() if not name.startswith("/")}


def test_every_file_that_is_read_is_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path))
    assert own_prerequisites("rom routines.pair -o chip.rom") == (["chip.rom"], {"routines.pair"})
    targets, names = own_prerequisites("compile f.pair --machine chip.toml --microcode chip.rom -o out")
    assert names == {"f.pair", "parts/g.pair", "chip.toml", "parts/base.toml", "chip.rom"}
    assert targets == ["out/f.h"]
    assert "lib/bls12_381/fields.pair" in Path("out.d").read_text()
    assert own_prerequisites("compile f.pair --software -o .") == (["f.h"], {"f.pair", "parts/g.pair"})
    assert own_prerequisites("asm h.s --depfile-target build/h.pimg") == (["build/h.pimg"], {"h.s", "parts/h.inc"})
    assert "points.pair" not in Path("out.d").read_text()
    assert "out/kzg.h" in own_prerequisites("firmware protocol kzg -o out")[0]
    assert "kzg.pair" in Path("out.d").read_text()


@COMPILERS
def test_firmware_depends_on_what_each_file_includes(tmp_path, monkeypatch, cc):
    require(cc)
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path / "a $b#c")
    sources = ["a $b#c/main.c", "a $b#c/more.cpp"]
    options = ["--cflags", "-std=c++17", "--depfile", "out.d", *(["--cc", cc] if cc else [])]
    assert CliRunner().invoke(main, ["firmware", "build", *sources, *options]).exit_code == 0
    first, *lines = Path("out.d").read_text().splitlines()
    assert first == "firmware.elf: \\"
    for name in ("main.c", "more.cpp", "parts/status.h", "parts/more.h"):
        assert f"a\\ $$b\\#c/{name}:" in lines


def test_a_depfile_replaces_nothing_and_names_nothing_wrongly(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path))
    assert "would replace a source" in invoke("asm h.s --depfile parts/h.inc").output
    assert Path("parts/h.inc").read_text() == FILES["parts/h.inc"] + "\n"
    assert "cannot name this file, because of its ';'" in invoke("asm h.s -o a;b --depfile out.d").output
    assert "because of its '%'" in invoke("asm h.s -o a%b --depfile out.d").output
    assert invoke("asm missing.s --depfile out.d").exit_code == 1
    assert "needs a command that writes files" in invoke("compile f.pair --emit ir --depfile out.d").output
    assert not Path("out.d").exists()


COMMAND = f"pairc asm '{ODD.replace('$', '$$')}/h.s' -o 'out put' --depfile h.d"
BUILD_FILES = {
    "make": ("Makefile", f"out\\ put/h.h:\n\t{COMMAND}\n-include h.d\n"),
    "ninja": ("build.ninja", f"rule r\n command = {COMMAND}\n depfile = h.d\nbuild out$ put/h.h: r\n"),
}


@pytest.mark.parametrize("tool", BUILD_FILES)
def test_a_build_runs_again_just_when_it_must(tmp_path, tool):
    require(tool)
    sources = lay_out(tmp_path / ODD)
    (tmp_path / BUILD_FILES[tool][0]).write_text(BUILD_FILES[tool][1])

    def builds():
        return "wrote" in call(tool, cwd=tmp_path)

    assert [builds(), builds()] == [True, False]
    touch(sources / "f.pair")
    assert not builds()
    touch(sources / "parts/h.inc")
    assert [builds(), builds()] == [True, False]
    (sources / "h.s").write_text("halt\n")
    (sources / "parts/h.inc").unlink()
    assert [builds(), builds()] == [True, False]


@pytest.mark.parametrize(("generator", "tool"), [("Ninja", "ninja"), ("Unix Makefiles", "make")])
def test_the_cmake_example(tmp_path, generator, tool):
    require("cmake")
    require(tool)
    sources = shutil.copytree(ROOT / "examples/cmake", tmp_path / "my sources")
    call("cmake", "-S", sources, "-B", "build", "-G", generator, cwd=tmp_path)

    def builds():
        return "wrote" in call("cmake", "--build", "build", cwd=tmp_path)

    def agrees_as(key):
        console = (6).to_bytes(32) + bytes(G1Point().to_xy_bytes_be())
        printed = pairc.run_firmware(tmp_path / "build/firmware.elf", input=console).output
        return printed.decode() == bytes((G1Point() * Scalar(key)).to_compressed_bytes()).hex() + "\n"

    assert [builds(), builds(), agrees_as(6)] == [True, False, True]
    (sources / "settings.pair").write_text("const KEY_BITS = 2;\n")
    assert [builds(), builds(), agrees_as(6 % 4)] == [True, False, True]


SCRIPT = """
import sys
from pairc.commands import main
for command in sys.argv[1:]:
    main(command.split("|"), standalone_mode=False)
"""


@pytest.mark.slow
def test_outputs_are_the_same_bit_for_bit(tmp_path):
    def outputs(name, place, order, **environment):
        """`place` gives a path as the command line has it."""
        folder = lay_out(tmp_path / name)
        at = place(folder)
        commands = [
            f"compile|{at}f.pair|--machine|{at}chip.toml|-o|{at}out/hard",
            f"compile|{at}f.pair|--software|-o|{at}out/soft",
            f"asm|{at}h.s|-o|{at}out/asm",
            f"rom|{at}routines.pair|-o|{at}out/chip.rom",
            f"firmware|protocol|kzg|-o|{at}out/protocol",
            f"firmware|build|{at}main.c|{at}more.cpp|--cflags|-std=c++17|--protocol|kzg|-o|{at}out/main.elf",
        ]
        call(sys.executable, "-c", SCRIPT, *commands[::order], cwd=tmp_path if at else folder, **environment)
        files = (path for path in (folder / "out").rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}

    cold = outputs("one", lambda _: "", 1, PYTHONHASHSEED="1", PAIRC_CACHE=str(tmp_path / "cache"))
    usual = outputs("and another", lambda folder: f"{folder}/", -1, PYTHONHASHSEED="2", TZ="Asia/Tokyo")
    assert len(cold) > 20
    assert [name for name in cold | usual if cold.get(name) != usual.get(name)] == []
