"""The smallest ηT accelerator of each characteristic, in Verilog. `benchmarks/eta_t.py --cores` runs all eleven."""

import shutil

import pytest

from support.eta_t_cores import known_answers
from support.programs import shipped


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("verilator") is None, reason="needs Verilator")
@pytest.mark.parametrize(("p", "m"), [(2, 239), (3, 97)])
def test_known_answers_come_at_the_model_s_interval(p, m):
    pairing = shipped("eta_t", machine=f"eta-t-{p}-{m}")
    found = known_answers(pairing, p, m)
    assert found.alone.difference is None
    assert found.results == found.expected
    assert found.intervals == {pairing.cost().interval}
