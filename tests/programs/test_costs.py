"""No count or size may grow beyond the table in docs/figures.md, and the comparisons must be the measured ones."""

import runpy
from functools import cache
from pathlib import Path

import pytest

import pairc
from support.programs import shipped

COSTS = runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks" / "costs.py"))
ROWS, RECORDED, PUBLISHED = dict(COSTS["rows"]()), COSTS["recorded"](), COSTS["PUBLISHED"]


@cache
def measured(title):
    return ROWS[title](shipped)


@pytest.mark.parametrize("title", ROWS)
def test_nothing_has_grown(title):
    grown = {key: value for key, value in measured(title).items() if value > RECORDED[title][key]}
    assert not grown, "if that is meant, run benchmarks/costs.py"


@pytest.mark.parametrize(("name", "most_cycles"), [("pairing", 2_600_000), ("g1_mul", 400_000)])
def test_the_chief_programs_keep_their_bounds_whatever_is_recorded(name, most_cycles):
    assert shipped(name).cost().cycles <= most_cycles
    assert shipped(name).sizes()["overlays"] == 1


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


@pytest.mark.parametrize(("page", "name"), [("README", "headlines"), ("FIGURES", "ratios"), ("FIGURES", "untrusted")])
def test_the_comparisons_are_the_measured_ones(page, name):
    assert COSTS["table"](COSTS[page], name) == COSTS[name](measured), "run benchmarks/costs.py"


def test_the_readme_states_the_pairing_s_further_additions():
    further = measured("`pairing`")["additions"] / measured("`pairing_paper`")["additions"] - 1
    assert f"about {5 * round(20 * further)}% more additions" in COSTS["README"].read_text(encoding="utf-8")


def test_the_stronger_baseline_gives_the_same_pairing():
    stronger = pairc.compile("pairing_paper", defines={"KARATSUBA_LINES": True}).cost()
    assert stronger.outputs == shipped("pairing").cost().outputs
    # Miller's loop has 68 lines, each with two products of one product in Fp2 fewer.
    assert stronger.multiplications == shipped("pairing_paper").cost().multiplications - 68 * 2 * 3
