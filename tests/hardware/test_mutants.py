"""A short part of benchmarks/mutants.py, on a core of narrow words, which is quicker to build."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pairc.hardware.verilator.build import TOOLS

SCRIPT = Path(__file__).resolve().parents[2] / "benchmarks" / "mutants.py"
SETTINGS = {"word_bits": 64, "multiplier_word_bits": 32, "p": 2**64 - 59, "q": 97, "rom": "none", "m2": 64}

pytestmark = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason="needs Verilator, a C++ compiler and make")


def campaign(*arguments):
    settings = [f"--set={name}={value}" for name, value in SETTINGS.items()]
    done = subprocess.run([sys.executable, SCRIPT, *arguments, *settings], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    caught, total = map(int, re.search(r"(\d+) of (\d+) caught", done.stdout).groups())
    return caught, total, done.stdout


@pytest.mark.slow
def test_a_few_programs_catch_every_planted_bug():
    caught, total, report = campaign("planted", "--count=6", "--faults=20")
    assert caught == total > 20, report


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")
def test_a_few_programs_catch_most_mechanical_mutants():
    caught, total, report = campaign("mechanical", "--mutations=40", "--count=4", "--faults=20")
    assert caught >= 0.7 * total > 20, report
