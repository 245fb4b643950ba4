"""The engine `rtl`, and lock-step through Verilator. All tests share one build: the default machine's own timing."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock

import pairc
from pairc.commands import main
from pairc.hardware import CoreEngine, Refused, VerilatorBench, lock_step
from pairc.hardware.host_interface import MAP
from pairc.hardware.verilator import bench, build
from pairc.isa import Fault, PaircError, load_machine, read_rom
from pairc.simulator import faulting_program, random_program
from support.cores import assembled
from support.engines import mutated
from support.programs import shipped

ROOT = Path(__file__).resolve().parents[2]
ECHO = """.program echo
.input xs: Fp, stream
.output ys: Fp, stream
again: receive m2[0], xs
branch more
halt
more: send m2[0], ys
jump again
"""


@pytest.fixture(scope="module")
def machine():
    if not all(map(shutil.which, build.TOOLS)):
        pytest.skip("needs Verilator, a C++ compiler and make")
    machine = load_machine(timing="generated")
    with FileLock(Path(os.environ["PAIRC_TEST_BUILDS"], "verilator.lock")):
        bench.built_core(machine)
    return machine


@pytest.fixture
def echo(tmp_path):
    (tmp_path / "echo.s").write_text(ECHO)
    return tmp_path / "echo.s"


def invoke(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)])


def in_lock_step(machine, image, inputs=None, **options):
    result = lock_step(machine, image, inputs or {}, VerilatorBench(machine, image.rom, traces=True), **options)
    assert result.difference is None, result.difference.render()
    return result


def test_a_pairing_has_the_models_value_and_counts(machine):
    pairing = shipped("pairing", timing="generated")
    ours, theirs = (pairing.run(p="generator", q="generator", engine=engine) for engine in ("rtl", "native"))
    assert (ours.outputs, ours.counters) == (theirs.outputs, theirs.counters)


def test_the_command_counts_the_hosts_waits(machine, echo):
    ours, theirs = (
        invoke("run", echo, "xs=[1,2,3]", "--timing", "generated", "--engine", engine, "--json")
        for engine in ("rtl", "reference")
    )
    assert ours.exit_code == 0, ours.output
    assert json.loads(ours.stdout) == json.loads(theirs.stdout)
    assert [int(word, 16) for word in json.loads(ours.stdout)["outputs"]["ys"]] == [1, 2, 3]


def test_a_table_is_served_in_the_models_cycles(machine, tmp_path):
    path = tmp_path / "lookup.s"
    lines = [".input n: Bool", ".output y: Fp[2]", ".table pairs, index = n", ".entry 1, 2", ".entry 3, 1 << 380"]
    path.write_text("\n".join([*lines, "receive y, pairs", "halt"]))
    program = pairc.assemble(path, machine=machine)
    ours, theirs = (program.run(n=True, engine=engine) for engine in ("rtl", "native"))
    assert ours.integers["y"] == [3, 1 << 380]
    assert ours.counters == theirs.counters


def test_the_verilog_counts_and_not_the_model(machine, monkeypatch):
    """The core is built for one timing, and the run says that it has another."""
    core = bench.built_core(machine)
    monkeypatch.setattr(bench, "built_core", lambda _: core)
    fast, slow = (pairc.compile("polynomial", timing=timing) for timing in ("generated", "slow-multiplier"))
    inputs = {"coefficients": [[1, 2]] * 4, "z": [3, 4]}
    assert slow.run(inputs, engine="rtl").cycles == fast.run(inputs).cycles < slow.run(inputs).cycles


def test_a_batch_runs_in_threads(machine, echo):
    batch = [{"xs": list(range(count))} for count in range(6)]
    results = pairc.assemble(echo, machine=machine).run_batch(batch, engine="rtl", jobs=3)
    assert [result.integers["ys"] for result in results] == [inputs["xs"] for inputs in batch]


@pytest.mark.parametrize(("text", "line"), [("nop\nreturn", 3), ("nop\nnop\nf: jump f", 4)])
def test_a_fault_or_the_limit_is_reported_at_its_line(machine, tmp_path, text, line):
    (tmp_path / "t.s").write_text(f".program t\n{text}\n")
    program = pairc.assemble(tmp_path / "t.s", machine=machine)
    errors = []
    for engine in ("rtl", "native"):
        with pytest.raises(PaircError, match=f"t.s:{line}:") as caught:
            program.run(engine=engine, cycle_limit=120_000)
        errors.append(caught.value.__cause__.cause)
    assert errors[0] is errors[1]


@pytest.mark.parametrize("seed", range(10))
def test_random_programs_agree_in_lock_step(machine, seed):
    assert in_lock_step(machine, random_program(machine, seed)).steps > 200


def test_faulting_programs_agree_in_lock_step(machine):
    outcomes = [in_lock_step(machine, faulting_program(machine, seed)).outcome for seed in range(100)]
    assert len({outcome.cause for outcome in outcomes}) == 8


def test_programs_with_arbitrary_words_fault_alike(machine):
    images = [mutated(machine, random_program(machine, seed), seed, 0.1) for seed in range(4)]
    outcomes = [in_lock_step(machine, image, cycle_limit=200_000).outcome for image in images]
    assert any(isinstance(outcome, Fault) for outcome in outcomes)


def test_a_program_on_the_standard_rom_agrees_in_lock_step(machine):
    program = shipped("map_to_g1", timing="generated")
    assert program.image.rom.identity == bench.built_core(machine).rom.identity
    assert in_lock_step(machine, program.image, program.default_inputs()).steps > 500


def test_lock_step_finds_a_core_with_other_microcode(machine):
    image, other = (
        assembled(machine, f"literal ra, 5\nmicro f\nhalt\n.microcode\nf: {name}.ret rr, ra, ra")
        for name in ("add", "sub")
    )
    assert lock_step(machine, image, {}, VerilatorBench(machine, other.rom, traces=True)).difference


def test_the_bench_has_the_roms_identity_and_reports_a_refusal(machine):
    for rom in (read_rom(machine.standard_rom), random_program(machine, 0).rom):
        core = VerilatorBench(machine, rom)
        with pytest.raises(Refused):
            core.read(MAP["rom"].offset)  # The clock is off.
        CoreEngine(machine, core)
        assert core.read(MAP["rom"].offset) == rom.identity


@pytest.mark.slow
def test_the_script_runs_named_and_random_programs(machine):
    command = [sys.executable, ROOT / "benchmarks" / "lockstep.py", "polynomial", "--random", "2"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "named: 1 programs" in output and "random: 2 programs" in output


def test_a_build_is_kept_until_something_that_it_depends_on_changes(tmp_path, monkeypatch):
    builds, versions = [], {"verilator": "5.006", "c++": "12"}
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path))
    monkeypatch.setattr(build, "_build", lambda top, sources, options: builds.append(sources) or b"library")
    monkeypatch.setattr(build, "_run", lambda command, _: versions[command])
    sources = {"a.v": "module a;", "bench.cpp": "int a;"}
    changes = [
        lambda: None,
        lambda: versions.update(verilator="5.020"),
        lambda: versions.update({"c++": "13"}),
        lambda: monkeypatch.setenv("CXXFLAGS", "-DOTHER"),
        lambda: monkeypatch.setattr(build, "OPTIONS", ()),
        lambda: sources.update({"a.v": "module b;"}),
        lambda: sources.update({"bench.cpp": "int b;"}),
    ]
    for count, change in enumerate(changes, 1):
        change()
        assert build.library("a", sources) == build.library("a", sources) == b"library"
        assert len(builds) == count
    build.library("b", sources)
    assert len(builds) == len(changes) + 1


def test_a_failed_build_shows_why_and_is_not_kept(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path))
    with pytest.raises(PaircError, match=r"(?s)failed to build the core.*syntax error"):
        build.library("a", {"a.v": "module module"})
    assert not list(tmp_path.iterdir())


def test_without_verilator_it_says_how_to_get_it(echo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PaircError, match=r"(?s)needs Verilator.*apt install verilator"):
        pairc.assemble(echo).run(xs=[], engine="rtl")


def test_without_amaranth_it_names_the_extra(echo):
    script = "import sys; sys.modules['amaranth'] = None; from pairc.commands import main; main()"
    command = [sys.executable, "-c", script, "run", echo, "xs=[]", "--engine", "rtl"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "the extra `hardware`" in done.stderr and "Traceback" not in done.stderr


def test_what_the_engine_cannot_do_is_refused(echo, tmp_path):
    result = invoke("run", echo, "xs=[]", "--engine", "rtl", "--trace", tmp_path / "trace")
    assert result.exit_code == 2 and "cannot go with --engine rtl" in result.output
