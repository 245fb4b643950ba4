"""What users wrote or stored with a release must keep working. The files of a release's folder never change."""

import shutil
from pathlib import Path

import pytest

import pairc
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
    resumed = program.leak(traces=2000, seed=1, jobs=1, state=state)
    assert resumed.max_t == program.leak(traces=2000, seed=1, jobs=1).max_t


def test_firmware(tmp_path):
    pairc.compile(FIRST / "sample.pair").write(tmp_path)
    pairc.build_firmware([FIRST / "main.c"], tmp_path / "main.elf", include=[tmp_path], flags=["-Werror"])
    result = pairc.run_firmware(tmp_path / "main.elf")
    assert (result.status, result.output) == (0, b"8 8 35 28561")


def test_released_roms_stay_as_they_were():
    assert read_rom("bls12-381-v1").identity == 0x772CCA4B
