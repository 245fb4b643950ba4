"""No count or size may grow beyond the table in docs/figures.md, and the table must beat the published figures."""

import runpy
from pathlib import Path

import pytest

from support.programs import shipped

COSTS = runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks" / "costs.py"))
ROWS, RECORDED, PUBLISHED = dict(COSTS["rows"]()), COSTS["recorded"](), COSTS["PUBLISHED"]


@pytest.mark.parametrize("title", ROWS)
def test_nothing_has_grown(title):
    grown = {key: value for key, value in ROWS[title](shipped).items() if value > RECORDED[title][key]}
    assert not grown, "if that is meant, run benchmarks/costs.py"


@pytest.mark.parametrize("name", [name for name in PUBLISHED if f"`{name}`" in ROWS])
def test_baselines_match_the_published_counts_and_the_rest_beat_them(name):
    ratio = shipped(name).cost().multiplications / PUBLISHED[name]
    assert ratio == pytest.approx(1, abs=0.01) if name.endswith("_paper") else ratio < 1


@pytest.mark.parametrize(
    ("timing", "fast", "most"),
    [({}, {}, 0.88), ({"timing": "slow-memory"}, {"microcode": "custom"}, 0.99)],
    ids=["slow-multiplier", "slow-memory"],
)
def test_the_timings_fit_the_chip_and_the_pairing_beats_the_baseline(timing, fast, most):
    baseline = shipped("pairing_paper", **timing).cost().cycles
    assert baseline == pytest.approx(3_400_000, rel=0.03)
    assert shipped("pairing", **timing, **fast).cost().cycles <= most * baseline
