"""The ηT accelerators in Verilog, wired for their pairing. `HYPOTHESIS_PROFILE=long` runs all eleven."""

import os
import shutil
from itertools import pairwise

import pytest

from pairc.hardware import ScheduledEngine, VerilatorBench, scheduled_lock_step
from pairc.hardware.verilator.bench import BuiltCore
from pairc.isa import Rom, encode_value
from support.programs import shipped
from support.vectors import vector

CURVES = [(2, 239), (3, 97)]
if os.environ.get("HYPOTHESIS_PROFILE") == "long":
    CURVES += [(2, m) for m in (313, 457, 557, 613, 691)] + [(3, m) for m in (167, 193, 239, 313)]


@pytest.mark.skipif(shutil.which("verilator") is None, reason="needs Verilator")
@pytest.mark.parametrize(("p", "m"), CURVES)
def test_known_answers_come_at_the_model_s_interval(p, m):
    cases = next(each for each in vector("eta-t/pairings.json")["curves"] if each["name"] == f"{p}^{m}")["cases"] * 2
    pairing = shipped("eta_t", machine=f"eta-t-{p}-{m}")
    machine, program = pairing.machine, pairing.image.program
    core = BuiltCore(machine, program=program)
    runs = [
        {port.name: encode_value(port.type, case[port.name.upper()], "") for port in program.signature.inputs}
        for case in cases
    ]

    bench = VerilatorBench(machine, Rom(), traces=True, core=core)
    alone = scheduled_lock_step(machine, pairing.image, runs[0], bench, is_wired_for_it=True)
    assert alone.difference is None

    engine = ScheduledEngine(machine, VerilatorBench(machine, Rom(), traces=True, core=core), program)
    (output,) = program.signature.outputs
    expected = [{output.name: encode_value(output.type, case["result"], "")} for case in cases]
    assert list(engine.overlapped(program, runs, 100_000)) == expected
    intervals = {later - earlier for earlier, later in pairwise(engine.beginnings(1))}
    assert intervals == {pairing.cost().interval}
