"""The library's own tests, in laws/. `pairc test` runs them with other seeds and more draws."""

from pathlib import Path

import pytest

import pairc

LAWS = Path(__file__).parent / "laws"


@pytest.mark.parametrize(
    ("source", "machine"), [("bls12_381", None), ("eta_t", "eta-t-2-239"), ("eta_t", "eta-t-3-97")]
)
def test_the_library_keeps_its_laws(source, machine):
    outcomes = pairc.run_tests(LAWS / f"{source}.pair", machine=machine, seed=1, draws=16)
    assert [outcome for outcome in outcomes if not outcome.passed] == []
