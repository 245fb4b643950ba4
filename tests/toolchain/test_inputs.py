"""Values as other tools write them, through the commands and the API."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from py_arkworks_bls12381 import G1Point, G2Point, Scalar
from py_ecc import optimized_bls12_381 as bls

import pairc
from pairc.commands import main
from support.programs import compiled
from support.value_types import P, Q
from support.vectors import vector

ECHO = "program echo(p: G1, k: Fq, u: Fp2) -> (q: G1, n: Fq, v: Fp2) { (q, n, v) = (p, k, u); print(p); }"
FIVE = f"0x{bytes((G1Point() * Scalar(5)).to_compressed_bytes()).hex()}"
OTHERS = "k=1 u=[1,2]"


@pytest.fixture(autouse=True)
def image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    compiled(ECHO).write(tmp_path)


def command(line, stdin=None, status=0):
    result = CliRunner().invoke(main, shlex.split(line), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def outputs(arguments, stdin=None):
    return json.loads(command(f"run echo.pimg --json --compressed {arguments}", stdin).stdout)["outputs"]


def numbers(texts):
    return [int(text, 16) for text in texts]


def test_the_command_line_takes_what_files_take():
    x, y = bls.normalize(bls.multiply(bls.G1, 5))
    result = outputs(f"p=[{x},{y},1] k=-1 'u={{c0: -1, c1: 2}}'")
    assert (result["q"], numbers([result["n"], *result["v"]])) == (FIVE, [Q - 1, P - 1, 2])
    assert outputs(f"'p={x.n:096x} {y.n:096x}' {OTHERS}")["q"] == FIVE


@pytest.mark.parametrize("form", ["{{message:616263,dst:{}}}", "{{ dst: {} , message: 616263 }}"])
def test_a_tag_may_have_a_colon(form):
    suite = vector("rfc9380/BLS12381G2_XMD_SHA-256_SSWU_NU_.json")
    (expected,) = next(case["u"] for case in suite["vectors"] if case["msg"] == "abc")
    assert outputs(f"p=infinity k=0 'u={form.format(suite['dst'])}'")["v"] == expected.split(",")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_standard_input_and_files_of_one_value(encoding):
    text = json.dumps({"p": FIVE}, indent=1).replace("\n", "\r\n")
    assert outputs(f"--inputs - {OTHERS}", text.encode(encoding))["q"] == FIVE
    for text in (f"{FIVE[2:50]}\r\n{FIVE[50:]}\r\n", json.dumps(FIVE)):
        Path("p é.txt").write_bytes(text.encode(encoding))
        assert outputs(f"'p=@p é.txt' {OTHERS}")["q"] == outputs(f"p=@- {OTHERS}", text.encode(encoding))["q"] == FIVE


def test_a_batch_takes_each_form_and_prints_compressed():
    batch = [{"p": FIVE}, {"p": ["0", "1", "0"]}, {"p": "00" * 128}]
    printed = outputs(f"--inputs - {OTHERS}", json.dumps(batch))
    assert [each["q"] for each in printed] == [FIVE, *["0xc0" + "00" * 47] * 2]


def test_only_the_option_compresses_outputs_and_prints():
    result = command(f"run echo.pimg p={FIVE} {OTHERS} --compressed")
    assert (f"q = {FIVE}\n" in result.stdout, FIVE in result.stderr) == (True, True)
    assert FIVE not in command(f"run echo.pimg p={FIVE} {OTHERS}").output
    assert FIVE in command(f"debug echo.pimg p={FIVE} {OTHERS} --compressed -ex continue -ex 'print q' --batch").output


@pytest.mark.parametrize(
    ("line", "stdin", "status", "message"),
    [
        ("run echo.pimg --inputs -", "", 1, "<stdin>:1:1: error: not valid JSON"),
        ("run echo.pimg --inputs -", "{}".encode("utf-16"), 1, "<stdin>: error: the file is not UTF-8 text"),
        ("run echo.pimg --inputs -", '["33"]', 1, "write NAME=@FILE"),
        ("run echo.pimg --inputs -", '{"p": null}', 1, "`p` must be a point, not `null`"),
        ("run echo.pimg --inputs -", '[{"k": "ab"}]', 1, "in run 1 of the batch"),
        ("run echo.pimg p=@- --inputs -", "{}", 2, "standard input cannot hold both the input `p` and --inputs"),
        ("debug echo.pimg --inputs -", json.dumps({"p": FIVE, "k": 1, "u": [1, 2]}), 2, "the debugger's commands"),
        ("run echo.pimg p=@absent", "", 1, "absent: error: cannot read the file"),
        ("run echo.pimg p=@", "", 1, "the input `p` needs the name of a file"),
        ("run echo.pimg p=@-", "[1,\n2", 1, "<stdin>:2:2: error: not valid JSON"),
        (f"run echo.pimg p=infinity u=[1,2] k={'12' * 32} --strict", "", 1, "could be hex"),
    ],
    ids=range(11),
)
def test_faults(line, stdin, status, message):
    result = command(line, stdin, status)
    assert message in result.stderr
    assert not result.stdout


def test_the_api_takes_objects_and_gives_compressed_points():
    batch = [
        {"p": bls.multiply(bls.G1, 5), "k": np.int64(-1), "u": bls.FQ2([1, 2])},
        {"p": G1Point() * Scalar(5), "k": Scalar(Q - 1), "u": np.array([1, 2])},
    ]
    for result in compiled(ECHO).run_batch(batch):
        assert (result.compressed["q"], result.integers["n"], result.integers["v"]) == (FIVE, Q - 1, [1, 2])
        assert result["q"].keys() == {"x", "y"}
    total = compiled("program t(xs: Fq[]) -> (y: Fq) { y = 0; for x in xs { y += x; } }")
    assert total.run(xs=np.arange(5)).integers == total.run(xs=range(5)).integers == {"y": 10}


@pytest.mark.parametrize(("group", "arkworks", "digits"), [("G1", G1Point, 256), ("G2", G2Point, 512)])
def test_the_published_points_of_eip_2537(group, arkworks, digits):
    program = compiled(f"program t(p: {group}) -> (q: {group}) {{ q = p; }}")

    def read(text):
        return arkworks.from_compressed_bytes(bytes.fromhex(program.run(p=text).compressed["q"][2:]))

    for case in vector(f"eip2537/mul_{group}_bls.json"):
        point, scalar = case["Input"][:digits], int(case["Input"][digits:], 16)
        assert read(point) * Scalar(scalar % Q) == read(case["Expected"])
    for case in vector(f"eip2537/fail-mul_{group}_bls.json"):
        with pytest.raises(pairc.PaircError, match="the input `p`"):
            program.run(p=case["Input"][:-64])


def test_no_form_lets_a_point_outside_the_subgroup_pass():
    for point in ("80" + "00" * 47, f"{2:0192x}", f"{2:0256x}", [0, 2, 1], [0, 6, 3]):
        with pytest.raises(pairc.PaircError, match=r"`p`.* valid G1"):
            compiled(ECHO).run(p=point, k=0, u=[0, 0])
