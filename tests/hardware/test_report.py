"""`pairc hardware report` and `pairc explore --area`, on a narrow core, and the board's example."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import pairc
from pairc.commands import main
from pairc.simulator.system import read_firmware
from support.cores import NARROW

pytestmark = pytest.mark.usefixtures("yowasp")

BOARD = Path(__file__).resolve().parents[2] / "examples" / "ulx3s"
SETTINGS = [f"--set={key}={value}" for key, value in (NARROW | {"multiplier_word_bits": 8}).items()]
# Decodes the serial line at 115,200 baud, in the middle of each bit, as the other end of the cable would.
TERMINAL = """
module terminal;
  reg clock = 0;
  always #20 clock = ~clock;
  wire line;
  wire [2:0] led;
  ulx3s board (.clk_25mhz(clock), .ftdi_rxd(line), .led(led));
  reg [8:0] frame;
  initial #2_000_000 $finish;
  initial forever begin
    @(negedge line) #4340;
    repeat (9) #8681 frame = {line, frame[8:1]};
    $write("%c", frame[8] ? frame[7:0] : "?");
    if (frame[7:0] == 10) begin
      $display("%b", led);
      $finish;
    end
  end
endmodule
"""


def pairc_says(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.slow
def test_the_report_and_the_exploration_count_the_same_core(tmp_path):
    source = tmp_path / "t.s"
    source.write_text(".program t\n.input x: Fp\nmul m2[1], x, x\nhalt\n.microcode t\nf: add.ret d[0], x[0], y[0]\n")
    pairc_says("asm", source, "-o", tmp_path, "--timing", "generated", *SETTINGS)
    core = ["hardware", "report", "--microcode", tmp_path / "t.pimg", "--timing", "generated"]
    report = json.loads(pairc_says(*core, "--json"))
    assert report["memory_bits"] == 256 * 32 + (64 + 256) * 64
    assert report["gates"] == sum(report["blocks"].values())
    # Each of its bits is a flip-flop, and a multiplexer that holds it.
    assert 8 * 64 * 6 < report["blocks"]["data_path.m0"] < 8 * 64 * 10
    assert "OSU 0.18" in report["cells"]
    assert f"{report['gates']:,}" in pairc_says(*core)

    sweep = ["explore", source, "--timing", "generated", *SETTINGS, "--vary", "call_stack=8,1000", "--jobs", 1]
    built, refused = json.loads(pairc_says(*sweep, "--area", "--json", "--plot", tmp_path / "area.svg"))
    figures = built["figures"]
    assert (figures["gates"], figures["longest_path"]) == (report["gates"], report["longest_path"]["cells"])
    assert figures["area_time"] == pytest.approx(report["gates"] / 1e3 * figures["cycles"] / 1e6)
    assert "a core can have at most 256" in refused["note"]
    assert "gates" not in refused["figures"]
    assert f"8 ({figures['longest_path']})" in (tmp_path / "area.svg").read_text()


@pytest.mark.parametrize("command", [("hardware", "report"), ("explore", "polynomial", "--vary", "m1=8,16")])
def test_a_missing_liberty_file_is_one_error(command):
    assert pairc_says(*command, "--liberty", "missing.lib", status=1).count("missing.lib: error: cannot read") == 1


def test_the_board_boots_and_prints_on_its_serial_port(tmp_path):
    if not shutil.which("iverilog"):
        pytest.skip("Icarus Verilog is not installed")
    (tmp_path / "main.c").write_text(
        '#include "pairc_host.h"\nchar text[] = "ok?\\n";\n'
        "int main(void) { PAIRC_COPROCESSOR_CLOCK = 1; text[2] = '0' + PAIRC_COPROCESSOR_CLOCK;\n"
        "host_print(text); return 0; }\n"
    )
    pairc.build_firmware([tmp_path / "main.c"], tmp_path / "main.elf")
    sources = runpy.run_path(str(BOARD / "build.py"))["sources"](read_firmware(tmp_path / "main.elf"))
    for name, text in (sources | {"terminal.v": TERMINAL}).items():
        (tmp_path / name).write_text(text)
    subprocess.run(["iverilog", "-s", "terminal", "terminal.v", BOARD / "ulx3s.v"], cwd=tmp_path, check=True)
    done = subprocess.run(["vvp", "-n", "a.out"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "ok1\n001\n"


def test_an_exploration_builds_a_scheduled_machine_s_core(tmp_path):
    (tmp_path / "t.s").write_text("wait 1\nhalt\n")
    (point,) = pairc.explore(tmp_path / "t.s", {"call_stack": [257]}, machine="bn-dual-core", area=True).points
    assert "a core can have at most 256" in point.note
