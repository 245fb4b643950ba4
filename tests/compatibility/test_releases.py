"""What users wrote or stored with a release must keep working. The files of a release's folder never change."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import pairc
from pairc.commands import main
from pairc.isa import read_rom

FIRST = Path(__file__).parent / "0.1"
INPUTS = {"k": 6, "a": [2, 0, 0, 0, 1, 0], "p": {"x": 0, "y": 2}, "xs": [2, 0, 3]}
# By hand: m = ((6 + 4 + 3)²)² + 0; a = 2 + β², so b = 6 + ξβ + 5β²; and p has order 3.
OUTPUTS = {"m": 13**4, "b": [6, 0, 1, 1, 5, 0], "r": {"x": 0, "y": 2}, "sum": 35, "count": 2, "ys": [8, 8, 35]}
POLYNOMIAL = {"coefficients": [[1, 0], [0, 0], [0, 0], [5, 0]], "z": [2, 0]}


@pytest.mark.parametrize(
    ("file", "options"),
    [("sample.pair", {}), ("sample.pair", {"machine": FIRST / "machine.toml"}), ("sample.s", {}), ("sample.pimg", {})],
    ids=["source", "description", "compiled assembly", "image"],
)
def test_programs(file, options):
    assert pairc.compile(FIRST / file, **options).run(INPUTS).integers == OUTPUTS


def test_written_assembly_and_its_trace():
    program = pairc.compile(FIRST / "polynomial.s")
    assert program.run(POLYNOMIAL).integers == {"y": [13, 0]}
    assert program.inspect(POLYNOMIAL).compare(FIRST / "polynomial.trace").difference is None


def test_a_campaign_resumes(tmp_path):
    program, state = pairc.compile(FIRST / "secret.pimg"), shutil.copy(FIRST / "campaign.npz", tmp_path)
    with pytest.warns(pairc.PaircWarning, match="old rule"):
        resumed = program.leak(traces=2000, seed=1, jobs=1, state=state)
    assert (resumed.rule, resumed.max_t) == ("points", pytest.approx(46.222403))


def test_a_campaigns_result_can_be_pickled():
    result = pairc.compile(FIRST / "secret.pimg").leak(traces=200, seed=1, jobs=1)
    assert pickle.loads(pickle.dumps(result)).max_t == result.max_t > 0


def test_a_campaign_keeps_its_rule(tmp_path):
    """The release found no leak in this program, whose last sum is the secret. The figures are the release's."""
    arguments = ["leak", str(FIRST / "unmasking.s"), "--jobs", "1", "--traces", "4000"]
    resuming = [*arguments, "--state", shutil.copy(FIRST / "unmasking.npz", tmp_path)]
    report = json.loads(CliRunner().invoke(main, [*resuming, "--json"]).stdout)
    assert (report["rule"], report["leaks"], report["max_t"]) == ("points", False, pytest.approx(4.8154677))
    assert report["parts"]["output"]["max_t"] == pytest.approx(7.3080514)
    again = CliRunner().invoke(main, resuming)
    assert "rule `points`" in again.stdout
    assert "unmasking.npz: warning: this campaign goes on under its old rule" in again.stderr
    assert "LEAKS" in CliRunner().invoke(main, arguments).stdout


def test_firmware(tmp_path):
    pairc.compile(FIRST / "sample.pair").write(tmp_path)
    pairc.build_firmware([FIRST / "main.c"], tmp_path / "main.elf", include=[tmp_path], flags=["-Werror"])
    result = pairc.run_firmware(tmp_path / "main.elf")
    assert (result.status, result.output) == (0, b"8 8 35 28561")


def test_released_roms_stay_as_they_were():
    assert read_rom("bls12-381-v1").identity == 0x772CCA4B
