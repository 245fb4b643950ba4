import json
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from py_ecc.bls12_381 import FQ2

import pairc
from pairc.commands import main

INPUTS = "coefficients=[[1,2],[3,4],[0x5,0X6],[7,8]] z=[9,10]"
FIGURES = {"cycles", "multiplications", "additions", "transfers", "energy_uj"}
SIZES = {"instruction_words": 10, "microcode_words": 2, "overlays": 1}
SUFFIXES = ["constants.hex", "data.hex", "h", "hex", "lst", "microcode.hex", "pimg", "rom.v", "s"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pairc_command(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def polynomial(z):
    value = ((FQ2([1, 2]) * z + FQ2([3, 4])) * z + FQ2([5, 6])) * z + FQ2([7, 8])
    return {"y": [f"0x{int(word):096x}" for word in value.coeffs]}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_run_prints_outputs_and_figures(engine):
    printed = json.loads(pairc_command(f"run polynomial {INPUTS} --engine {engine} --json").stdout)
    assert printed.keys() == {"outputs", *FIGURES, *SIZES}
    assert (printed["outputs"], printed["multiplications"]) == (polynomial(FQ2([9, 10])), 2 + 4 * 3)
    assert f"y[1] = {printed['outputs']['y'][1]}\n" in pairc_command(f"run polynomial {INPUTS}").stdout


def test_compile_prints_what_a_run_costs():
    compiled = json.loads(pairc_command("compile polynomial -o out --json").stdout)
    ran = json.loads(pairc_command(f"run out/polynomial.pimg {INPUTS} --json").stdout)
    assert compiled == {key: ran[key] for key in FIGURES} | SIZES
    assert sorted(contents("out")) == [f"polynomial.{suffix}" for suffix in SUFFIXES]


def test_assembly_and_disassembly_give_the_same_files_in_any_folder():
    pairc_command("compile polynomial -o first --timing slow-memory --set m2=20")
    pairc_command("asm first/polynomial.s -o second")
    Path("dis é.s").write_bytes(pairc_command("disasm first/polynomial.pimg").stdout_bytes)
    pairc_command("asm 'dis é.s' -o third")
    assert contents("first") == contents("second") == contents("third")


def test_compile_builds_every_program_of_a_file_unless_one_is_picked():
    Path("two.pair").write_text(
        "use bls12_381; const N = 2;\n"
        "program power(a: Fp) -> (r: Fp) { r = a ** N; }\n"
        "program minus(p: G1) -> (r: G1) { r = -p; }\n"
    )
    assert list(json.loads(pairc_command("compile two.pair --microcode custom -D N=5 --json").stdout)) == [
        "power",
        "minus",
    ]
    assert f"r = 0x{3**5:096x}" in pairc_command("run build/power.pimg a=3").stdout
    assert "`p` is not a valid G1" in pairc_command("run build/minus.pimg p=[0,2]", 1).stderr
    pairc_command("compile two.pair --microcode custom -D N=5 --program minus -o one")
    pairc_command("asm build/minus.s -o again")
    assert contents("one") == contents("again")


def test_asm_never_writes_over_its_source():
    Path("mine.s").write_text("halt ; precious")
    pairc_command("asm mine.s -o .")
    assert Path("mine.s").read_text() == "halt ; precious"
    assert Path("mine.pimg").exists()


def test_a_failed_command_leaves_earlier_files_whole():
    Path("p.s").write_text("halt")
    pairc_command("asm p.s -o out")
    Path("out/p.pimg").unlink()
    before = contents("out")
    Path("out/p.pimg").mkdir()
    Path("p.s").write_text("nop\nhalt")
    assert "it is a folder" in pairc_command("asm p.s -o out", 1).stderr
    Path("p.s").write_text("nop\n\thlat")
    assert pairc_command("asm p.s -o out", 1).stderr == (
        "p.s:2:2: error: there is no instruction word or macro `hlat`\n"
        "        hlat\n"
        "        ^\n"
        "    hint: did you mean `halt`?\n"
    )
    assert contents("out") == before


def test_a_program_that_faults_is_written_without_a_cost():
    Path("p.s").write_text("return")
    result = pairc_command("asm p.s --json")
    assert json.loads(result.stdout)["cycles"] is None
    assert result.stderr.startswith("p.s:1:1: warning: return with no call")
    assert Path("build/p.pimg").exists()


def test_prints_go_to_standard_error_and_a_false_assert_fails_the_run():
    probes = [{"kind": kind, "port": kind, "location": ["p.pair", 3, 1], "text": "ok"} for kind in ("print", "assert")]
    Path("p.s").write_text(
        ".input ok: Bool\nhalt\n.instrumented p\n.input ok: Bool\n.output print: Bool, stream\n"
        ".output assert: Bool, stream\nsend ok, print\nsend ok, assert\nhalt\n"
        + "".join(f".debug {json.dumps(['probe', probe])}\n" for probe in probes)
    )
    assert pairc_command("run p.s ok=true --json").stderr == "ok = true\n"
    assert "assertion failed: ok\np.pair:3:1: note: printed ok = false" in pairc_command("run p.s ok=false", 1).stderr


def test_a_batch_takes_the_command_line_s_values_in_every_run():
    Path("batch.json").write_bytes('\ufeff[\r\n\t{"z": [1, "2"]},\r\n\t{"z": ["0XFF", 0]}]'.encode())
    printed = json.loads(pairc_command(f"run polynomial {INPUTS.split()[0]} --inputs batch.json --json").stdout)
    assert printed == {"outputs": [polynomial(FQ2([1, 2])), polynomial(FQ2([255, 0]))]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"z": [1 2]}', "in.json:2:9: error: not valid JSON"),
        ("", "in.json:1:1: error: not valid JSON"),
        ('{"z": [1, 2], "z": [1, 2]}', "the key `z` is given twice"),
        ("[" * 100_000, "nested too deeply"),
        ("9" * 5000, "not valid JSON"),
        ("[1]", "expected an object of inputs"),
        ('[{"z": [1, 2]}, {}]', "in run 2 of the batch"),
        ('{"z": [1, 2' + " " * 10**6 + "3]}", "3]}\n"),
        (json.dumps({"z": ["f" * 10**6, 0]}), "must be a number"),
        (json.dumps({"z" * 10**6: 0}), "the program has no input"),
        (json.dumps(dict.fromkeys(map(str, range(10**5)), 0)), "the program has no input"),
        (" ", "the file is empty"),
        ('{"z": [1, 2,]}', "comma"),
        ('// points\n{"z": [1, 2]}', "JSON has no comments"),
        ('{"z": [1, 2]}\n{"z": [1, 2]}', "a batch is one list"),
        ('{"z": [0x1f, 2]}', "need straight double quotes"),
    ],
    ids=range(16),
)
def test_a_bad_inputs_file(text, message, usual_recursion_limit):
    Path("in.json").write_text(text)
    printed = pairc_command(f"run polynomial {INPUTS.split()[0]} --inputs in.json", 1).stderr
    assert message in printed
    assert len(printed) < 3000


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("run polynomal", 1, "did you mean `polynomial`?"),
        ("run notes.txt", 1, "this is no source, assembly or image"),
        ("run absent.pimg", 1, "absent.pimg: error: cannot read the file"),
        ("run polynomial", 1, "the input `z` is missing\n    hint: `polynomial` takes coefficients: Fp2[4], z: Fp2"),
        ("run polynomial coefficient=1", 1, "did you mean `coefficients`?"),
        ("run polynomial z=[1,", 1, "the input `z` is malformed"),
        ("run polynomial z={c0:1,c2:2}", 1, "`z` must be an object with the keys c0, c1, not an object with the keys"),
        ("run polynomial z={dst:a}", 1, "`z` must be an object with the keys message, dst"),
        ("run polynomial coefficients={a:1}", 1, "must be a list of 4 values of Fp2, not an object"),
        ("run polynomial --program other", 1, "no program `other` here"),
        ("run polynomial --microcode custom", 1, "name their own ROM"),
        ("run polynomial --timing slow", 1, "no timing `slow`"),
        (f"run polynomial {INPUTS} --cycle-limit 10", 1, "cycle limit"),
        ("run polynomial z", 2, "expected NAME=VALUE"),
        ("run polynomial z=1 z=2", 2, "z is given twice"),
        ("run polynomial -O2", 2, "-O"),
        ("complie polynomial", 2, "Did you mean 'compile'?"),
    ],
)
def test_faults_and_their_statuses(line, status, message):
    result = pairc_command(line, status)
    assert message in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("line", ["{}", "run --{}", "run polynomial {}", "run polynomial --seed {}"])
def test_wrong_usage_quotes_no_huge_argument(line):
    assert len(pairc_command(line.format("x" * 100_000), 2).stderr) < 1000


def test_a_fault_in_pairc_shows_no_traceback(monkeypatch):
    monkeypatch.delenv("PAIRC_TRACEBACK", raising=False)
    monkeypatch.setattr(pairc, "compile", lambda **options: 1 / 0)
    assert pairc_command("run polynomial", 70).stderr.startswith("pairc: internal error: ZeroDivisionError")


def test_list_shows_programs_and_machines_but_not_the_library():
    listed = json.loads(pairc_command("list --json").stdout)
    assert listed["programs"]["polynomial"]["summary"].startswith("Evaluates a polynomial")
    assert "bls12_381" not in listed["programs"]
    assert "slow-memory" in listed["machines"]["bls12-381"]["timings"]
    assert "\n  polynomial " in pairc_command("list").stdout


@pytest.mark.parametrize("name", main.list_commands(click.Context(main)))
def test_every_help_has_an_example(name):
    assert f"pairc {name}" in pairc_command(f"{name} --help").stdout.partition("Example")[2]


def test_a_run_on_a_microcoded_machine_imports_no_other_tool(tmp_path):
    source = tmp_path / "square.pair"
    source.write_text("use bls12_381; program square(x: Fp) -> (y: Fp) { y = x * x; }")
    script = "import sys, pairc.commands as c; c.main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "run", source, "x=2"]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "pairc.compiler.backend.microcoded.linking" in modules
    others = ("scheduled.", "software.", "compiler.formatter", "compiler.suite", "debugger", "checker", "simulator.kit")
    assert not [name for name in modules if any(other in name for other in others)]


def test_help_imports_nothing_heavy():
    script = "import sys, pairc.commands as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert "pairc.commands.run" in modules
    assert not {"llvmlite", "numpy", "lark", "unicorn", "matplotlib", "pairc.compiler"} & set(modules)
