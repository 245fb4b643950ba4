"""The command as a process: with output that it cannot write or encode, and when it is interrupted."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, signals and any bytes in a name")

MAIN = "from pairc.commands import main; main()"
# Interrupts itself once the engine has been at work for a while.
INTERRUPTED = """
import os, signal, threading
from pairc.commands import main
from pairc.simulator.engines import parallel, reference
from pairc.simulator.engines.native import core

def interrupting(run, once=threading.Lock()):
    def wrapped(*arguments):
        if once.acquire(blocking=False):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        return run(*arguments)
    return wrapped

signal.signal(signal.SIGINT, signal.default_int_handler)
for engine in (core.Core, reference.ReferenceEngine, parallel.ParallelEngine):
    engine.run = interrupting(engine.run)
core.Core.halts = interrupting(core.Core.halts)
main()
"""
SPINS = {
    "jumps": "top: loop 60000\nloop 60000\nnop\nnext\nnext\njump top",
    "requests": "top: overlay 0, top",
    "parallel": ".machine bn-dual-core\n" + "loop 60000\n" * 3 + "wait 1\n" + "next\nwait 1\n" * 3 + "halt",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.s").write_text(".input k: Fp, secret\n.output y: Fp\nadd y, k, k ; é → η\nhalt", encoding="utf-8")


def pairc_process(line, redirection="", script=MAIN, **environment):
    command = ["sh", "-c", f'exec "$0" "$@" {redirection}', sys.executable, "-c", script, *line.split()]
    options = {"env": os.environ | environment, "text": True, "errors": "replace", "timeout": 60}
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **options)


@pytest.mark.parametrize("line", ["list", "leak p.s --traces 100 --jobs 1", "explore p.s --vary m2=9", "disasm p.s"])
def test_what_an_encoding_lacks_is_escaped(line):
    done = pairc_process(line, PYTHONIOENCODING="koi8-r")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("line", ["--help", "list --json", "disasm p.s", "run p.s k=1", "explore p.s --vary m2=9"])
def test_a_full_disk_is_an_error(line):
    done = pairc_process(line, ">/dev/full")
    assert (done.returncode, done.stderr) == (1, "pairc: error: cannot read or write: No space left on device\n")


@pytest.mark.parametrize(
    ("line", "redirection", "status"),
    [("run p.s", "2>/dev/full", 1), ("debug p.s k=1", "<&- >&-", 0), ("run p.s k=1 --trace /dev/full", "", 1)],
)
def test_other_streams_that_fail(line, redirection, status):
    assert pairc_process(line, redirection).returncode == status


def test_names_that_are_not_utf_8():
    name = os.fsdecode(b"caf\xe9")
    Path("p.s").rename(f"{name}.s")
    assert pairc_process(f"asm {name}.s -o {name}", PYTHONIOENCODING="utf-8").returncode == 0
    assert Path(name, "caf_.pimg").exists()
    Path(f"{name}.pair").write_text("use bls12_381; program q(a: Fp) -> (y: Fp) { y = a; }")
    assert pairc_process(f"compile {name}.pair -o {name}").returncode == 0
    done = pairc_process(f"asm {name}.s --set summary={name}")
    assert (done.returncode, "must be UTF-8" in done.stderr) == (1, True)
    assert not Path("build").exists()


@pytest.mark.parametrize(
    ("spin", "options"),
    [
        ("jumps", "--engine native"),
        ("jumps", "--engine reference"),
        ("jumps", "--engine native --inputs batch.json --jobs 2"),
        ("jumps", "--engine reference --inputs batch.json --jobs 2"),
        ("requests", "--inputs batch.json --jobs 1"),
        ("parallel", "--inputs batch.json --jobs 2"),
    ],
)
def test_an_interrupt_stops_a_program_that_spins(spin, options):
    Path("spin.s").write_text(SPINS[spin])
    Path("batch.json").write_text("[{}, {}, {}, {}, {}, {}, {}, {}]")
    done = pairc_process(f"run spin.s --cycle-limit {1 << 62} {options}", script=INTERRUPTED)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")
