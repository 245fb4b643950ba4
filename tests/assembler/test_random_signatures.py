import os
import random

import pytest

from support.random_signatures import check_drivers

SEEDS = range(100 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 4)


# The programs add up their shares on purpose, to give them back.
@pytest.mark.slow_except("2")
@pytest.mark.filterwarnings("ignore:.*shares . and . of:pairc.PaircWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_both_drivers_give_what_a_run_gives(tmp_path, seed):
    check_drivers(random.Random(seed), tmp_path)
