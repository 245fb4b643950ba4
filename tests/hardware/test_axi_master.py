"""The generated Verilog under a bus master that is not ours, in a simulator that has unknown values."""

import shutil

import pytest

from pairc.hardware import Core, verilog
from pairc.isa import load_machine, read_rom


@pytest.mark.slow
def test_cocotbext_axi_runs_a_program_with_stalls(tmp_path):
    if not shutil.which("iverilog"):
        pytest.skip("Icarus Verilog is not installed")
    runners = pytest.importorskip("cocotb_tools.runner")
    machine = load_machine(timing="generated")
    source = tmp_path / "pairc_core.v"
    source.write_text(verilog(Core(machine, read_rom(machine.standard_rom), "axi4-lite")))
    runner = runners.get_runner("icarus")
    runner.build(sources=[source], hdl_toplevel="pairc_core", build_dir=tmp_path, build_args=["-g2005"])
    results = runner.test("support.axi_master", "pairc_core", seed=1)
    tests, failures = runners.get_results(results)
    assert (tests, failures) == (1, 0)
