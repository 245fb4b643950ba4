import re
import shutil
import subprocess

import pytest

from pairc.assembler import assemble, output_files
from pairc.isa import Image, deserialise, load_machine
from pairc.simulator import run

WALKED = """
.program walk
.data 1 << 383, at = m2[17]
.data 5, at = m2[2]
.repeat i: 32
    .word 1 << i
.end
.overlay 1
    halt
.microcode "odd */ name\\n"
.constant 1, 1 << 383
"label\\nendmodule":
.repeat i: 24
    .word 1 << i
.end
"""
INSTRUCTIONS, MICROCODE = [1 << bit for bit in range(32)], [1 << bit for bit in range(24)]
BENCH = """
module bench;
    reg [31:0] code [0:511]; reg [23:0] rom [0:767]; reg [383:0] m2 [0:255], constants [0:21];
    reg [9:0] address; wire [23:0] word; wire [383:0] constant;
    pairc_odd____name__microcode microcode (address, word);
    pairc_odd____name__constants table_ (address[4:0], constant);
    initial begin
        $readmemh("walk.hex", code, 0, 256); $readmemh("walk.microcode.hex", rom, 0, 23);
        $readmemh("walk.data.hex", m2); $readmemh("walk.constants.hex", constants, 0, 1);
        for (address = 0; address < 24; address = address + 1) #1 $display("%0d %0d", word, rom[address]);
        address = 1; #1 $display("%0d %0d %0d %0d %0d %0d", constant, constants[1], m2[17], m2[2], code[31], code[256]);
    end
endmodule
"""


def numbers(pattern, text):
    return [int(digits, 16) for digits in re.findall(pattern, text, re.MULTILINE)]


def test_one_bit_walked_through_a_word_is_the_same_in_every_format():
    files = output_files(assemble(WALKED))
    stored = deserialise(files["walk.pimg"], Image, "walk.pimg")
    assert (list(stored.program.overlays[0].words), list(stored.rom.code.words)) == (INSTRUCTIONS, MICROCODE)
    assert files["walk.hex"].split() == [f"{word:08x}" for word in (*INSTRUCTIONS, *[0] * 224, 0xE8040000)]
    assert files["walk.microcode.hex"].split() == [f"{word:06x}" for word in MICROCODE]
    assert files["walk.constants.hex"].split() == [f"{1:096x}", f"{1 << 383:096x}"]
    assert files["walk.data.hex"].split() == ["@2", f"{5:096x}", "@11", f"{1 << 383:096x}"]
    assert numbers(r"'d\d+: word = 24'h(\w+)", files["walk.rom.v"]) == MICROCODE
    assert numbers(r"^ +\d+  (\w+) ", files["walk.lst"]) == [*INSTRUCTIONS, 0xE8040000, *MICROCODE]
    assert " ".join(map(str, INSTRUCTIONS)) in " ".join(map(str, numbers(r"0x([0-9a-fA-F]+)", files["walk.h"])))


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
def test_a_verilog_simulator_reads_the_same_words(tmp_path):
    for name, text in {**output_files(assemble(WALKED)), "bench.v": BENCH}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    subprocess.run(["iverilog", "-g2001", "-o", "bench", "bench.v", "walk.rom.v"], cwd=tmp_path, check=True)
    printed = subprocess.run(["vvp", "bench"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    expected = [*(word for word in MICROCODE for _ in range(2)), *[1 << 383] * 3, 5, 1 << 31, 0xE8040000]
    assert [int(word) for line in printed.splitlines() if line[0].isdigit() for word in line.split()] == expected


@pytest.mark.parametrize("timing", load_machine().description.timings)
def test_the_listing_shows_the_cycles_that_a_run_takes(timing):
    machine = load_machine(timing=timing)
    image = assemble(
        ".data a = 1, 2\ntop: mul2 a, a, a ; squares\ncopy m1[0], a, 2\nhalt\n.microcode\nalpha ra, ra", "t.s"
    )
    listing = output_files(image, machine)["t.lst"]
    rows = re.findall(r"^ +(\d)  \w{8}  (\w+) .* (\d+)  t.s:(\d): (.*)", listing, re.MULTILINE)
    assert [(address, mnemonic, line) for address, mnemonic, _, line, _ in rows] == [
        ("0", "mul2", "2"),
        ("1", "copy", "3"),
        ("2", "halt", "4"),
    ]
    assert rows[0][4] == "top: mul2 a, a, a ; squares"
    assert sum(int(row[2]) for row in rows) == run(image, {}, machine=machine, engine="reference").counters.cycles
    assert re.search(r"alpha +ra, ra +-/4  t.s:6", listing)
