"""Synthesis, on designs that are small enough to count by eye."""

from pathlib import Path

import pytest

from pairc.hardware.synthesis import FAMILIES, Design, count_gates, ecp5_bitstream, read_library
from pairc.isa import PaircError

pytestmark = pytest.mark.usefixtures("yowasp")

# Three NANDs in a row through two instances, and a fourth behind a flip-flop.
CHAIN = """
module top(input clk, a, b, c, d, input [3:0] address, output y, output [7:0] word);
  wire first, second, third;
  reg held;
  gate left(.a(a), .b(b), .y(first));
  assign second = ~(first & c);
  gate right(.a(second), .b(d), .y(third));
  always @(posedge clk) held <= third;
  assign y = ~(held & a);
  pairc_sram_words words(.clk(clk), .address(address), .data({8{third}}), .word(word));
endmodule
module gate(a, b, y);
  input a, b;
  output y;
  assign y = ~(a & b);
endmodule
module pairc_sram_words(input clk, input [3:0] address, input [7:0] data, output reg [7:0] word);
  reg [7:0] cells [0:9];
  always @(posedge clk) begin
    cells[address] <= data;
    word <= cells[address];
  end
endmodule
"""
MULTIPLIER = """
module top(input clk, input [8:0] a, b, output reg [17:0] y, output reg [17:0] retire_sum);
  reg [17:0] cells [0:511];
  reg [8:0] x;
  always @(posedge clk) begin
    x <= a ^ b;
    if (a[0]) cells[a] <= x * b;
    else y <= cells[a];
    retire_sum <= retire_sum + a * a;
  end
endmodule
"""
OSU = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")


def counted(verilog, liberty=None, **options):
    return count_gates(Design(verilog, "top", **options), read_library(liberty))


def test_gates_memory_and_the_longest_path():
    area = counted(CHAIN)
    assert (area.gates, area.blocks, area.flip_flop_gates) == (8, {"top": 6, "left": 1, "right": 1}, 4)
    assert (area.memory_bits, area.memories) == (80, {"words": 80})
    assert (area.longest_path.cells, area.longest_path.blocks) == (3, ("left", "top", "right"))


def test_an_array_outside_the_srams_is_flip_flops():
    area = counted(CHAIN, srams="none")
    assert area.memory_bits == 0
    assert area.blocks["words"] > 88 * 4


def test_a_users_cells_give_the_unit(tmp_path):
    path = tmp_path / "my cells; 1.lib"
    path.write_bytes(read_library(None).liberty.replace(b"area : 96", b"area : 144"))
    area = counted(CHAIN, path)
    assert (area.gates, area.flip_flop_gates, area.cells) == (10, 6, str(path))


def test_the_table_of_cells_counts_as_the_library_does():
    if not OSU.exists():
        pytest.skip("qflow-tech-osu018 is not installed")
    ours, theirs = (counted(MULTIPLIER.replace("0:511", "0:3"), liberty) for liberty in (None, OSU))
    assert ours.gates == pytest.approx(theirs.gates, rel=0.02)


@pytest.mark.parametrize(
    ("old", "new"), [(b"library", b"\x00"), (b"ff (", b"latch ("), (b"area", b"size")], ids=["syntax", "ff", "area"]
)
def test_cells_that_cannot_serve_are_refused(old, new, tmp_path):
    path = tmp_path / "bad.lib"
    path.write_bytes(read_library(None).liberty.replace(old, new))
    with pytest.raises(PaircError, match=r"bad\.lib: error: .*(cannot map|no `area`)"):
        counted(CHAIN, path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".a(a), .b(b)", ".a(third), .b(b)", "a combinational loop"),
        ("module top", "module other", "no module `top`"),
        ("gate left", "gate #(.N(2)) left", "gives parameters|yosys failed"),
        ("held <= third", "held <=", "yosys failed\n(.*\n)*.*syntax error"),
    ],
)
def test_what_cannot_be_counted_is_refused(old, new, message):
    with pytest.raises(PaircError, match=message):
        counted(CHAIN.replace(old, new))


def test_a_named_tool_is_run_once_for_the_same_work(tmp_path, monkeypatch):
    tool, calls = tmp_path / "yosys", tmp_path / "calls"
    cells = '{"design": {"num_cells_by_type": {"LUT6": 2, "RAM64M": 1, "RAMB36E1": 1}}}'
    tool.write_text(f"#!/bin/sh\n[ $1 = --version ] && exec echo mine\necho >>{calls}\necho '{cells}' >cells.json\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path))
    monkeypatch.setenv("YOSYS", str(tool))
    first, second = (FAMILIES["xc7"](Design(CHAIN, "top")) for _ in range(2))
    assert (first.luts, first.block_rams, first.fpga_tools, calls.read_text()) == (6, 2, "mine", "\n")
    assert first == second
    monkeypatch.setenv("YOSYS", str(tmp_path / "missing"))
    with pytest.raises(PaircError, match=r"YOSYS names `.*missing`, and there is no such program"):
        counted(CHAIN)


def test_a_tool_that_traps_is_suspected_of_lacking_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tool = tmp_path / "yosys"
    tool.write_text("#!/bin/sh\necho 'wasmtime._trap.Trap: error while executing' >&2\necho OPT >log.txt\nexit 1\n")
    tool.chmod(0o755)
    monkeypatch.setenv("YOSYS", str(tool))
    with pytest.raises(PaircError, match=r"yosys failed\nOPT\n.*4 GB; name a native build in YOSYS"):
        FAMILIES["xc7"](Design(CHAIN, "top"))


@pytest.mark.slow
@pytest.mark.parametrize("family", ["ecp5", "xc4v", "xc7"])
def test_an_fpga_takes_what_reaches_its_pins(family, ecp5_tools):
    fit = FAMILIES[family](Design(MULTIPLIER, "top"))
    assert (fit.dsps, fit.block_rams) == (1, 1)
    assert 9 <= fit.luts < 30
    assert 30 < fit.megahertz < 400 if family == "ecp5" else fit.megahertz is None


@pytest.mark.slow
def test_a_bitstream_names_its_part(ecp5_tools):
    blinker = "module top(input clk, output reg led); always @(posedge clk) led <= ~led; endmodule"
    pins = 'LOCATE COMP "clk" SITE "G2";\nLOCATE COMP "led" SITE "B2";\n'
    fit, bitstream = ecp5_bitstream(Design('`include "blinker.v"', "top"), 25, pins, {"blinker.v": blinker})
    assert fit.flip_flops == 1
    assert b"LFE5U-25F-6CABGA381" in bitstream


def test_a_dense_block_has_the_same_path_as_an_instance_and_alone():
    block = "module product(a, b, y);\ninput [7:0] a, b;\noutput [15:0] y;\nassign y = a * b;\nendmodule\n"
    top = "module top(a, b, y);\ninput [7:0] a, b;\noutput [15:0] y;\nproduct only(.a(a), .b(b), .y(y));\nendmodule\n"
    alone, inside = (count_gates(Design(block + top, name), read_library(None)) for name in ("product", "top"))
    # More gates than pairs of an input and an output.
    assert alone.gates > 16 * 16
    assert (inside.longest_path.cells, inside.longest_path.blocks) == (alone.longest_path.cells, ("only",))
