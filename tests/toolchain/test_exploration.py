import csv
import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import pairc
from pairc.commands import main
from pairc.isa import load_machine

SOURCE = "use bls12_381; program cube(xs: Fp[4]) -> (y: Fp) { y = xs[0] * xs[1] * xs[2] + xs[3]; }"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cube.pair").write_text(SOURCE)


def explore(line, status=0):
    result = CliRunner().invoke(main, ["explore", *shlex.split(line)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_each_point_of_a_grid_is_that_compilation():
    vary = {"multiplier_word_bits": [16, 96], "timings.slow-multiplier.transfer": [1, 9]}
    points = pairc.explore("cube.pair", vary, jobs=2).points
    assert [tuple(point.settings.values()) for point in points] == [(16, 1), (16, 9), (96, 1), (96, 9)]
    assert points[1].figures == pairc.compile("cube.pair", settings=points[1].settings).cost().figures()
    # A product's latency is given for 6 words, and scales as s(2s + 1).
    slow, fast = (round(load_machine().multiplication_cycles * s * (2 * s + 1) / 78) for s in (24, 4))
    cycles = [point.figures["cycles"] for point in points]
    assert cycles[0] - cycles[2] == points[0].figures["multiplications"] * (slow - fast)
    assert cycles[1] - cycles[0] == points[0].figures["transfers"] * 8


def test_points_that_do_not_fit_or_are_out_of_reach_say_so():
    small, usual, large, bad = json.loads(explore("polynomial --vary m2=2,256,300,=x --json --csv t.csv").stdout)
    assert (small["settings"], small["figures"], usual["note"]) == ({"m2": 2}, {}, "")
    assert "m2" in small["note"].lower()
    assert "bad machine description" in bad["note"]
    assert large["figures"] == usual["figures"]
    assert large["note"] == "the encodings address only 256 of the 300 words of `m2`, so the rest are unused"
    with open("t.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    cycles = str(usual["figures"]["cycles"])
    assert [(row["m2"], row["cycles"]) for row in rows] == [("2", ""), ("256", cycles), ("300", cycles), ("'=x", "")]


@pytest.mark.parametrize(
    ("key", "reach"), [("instructions", 256), ("memories.microcode", 1024), ("constants", 32), ("m1", 64)]
)
def test_the_reach_of_each_memory(key, reach):
    within, beyond = pairc.explore("polynomial", {key: [reach, reach + 1]}, jobs=1).points
    assert within.note == ""
    assert f"only {reach:,} of the {reach + 1:,} words" in beyond.note


def test_a_long_program_stays_within_reach_of_its_jumps():
    steps = " ".join(f"s = s * s + xs[{n * n % 7 % 4}]; if s == xs[{n % 3}] {{ s = -s; }}" for n in range(90))
    Path("long.pair").write_text(
        f"use bls12_381; program long(xs: Fp[4]) -> (y: Fp) {{ var s = xs[0]; {steps} y = s; }}"
    )
    (point,) = pairc.explore("long.pair", {"instructions": [1024]}, optimise=False, validate=False).points
    assert point.figures["instruction_words"] <= 256
    assert point.figures["overlays"] > 1


def test_the_table_stands_even_if_no_point_fits():
    lines = explore("polynomial --vary 'm2 = 1, 1, 2,'").stdout.splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["m2", "1", "2", "[1]"]


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.SVG", b"<?xml"), ("p.pdf", b"%PDF")])
def test_plots_repeat(name, start):
    exploration = pairc.explore("polynomial", {"default_timing": ["slow-memory", "$^$"], "m2": [1, 99]}, jobs=1)
    exploration.plot(name)
    first = Path(name).read_bytes()
    explore(f"polynomial --vary 'default_timing=slow-memory,$^$' --vary m2=1,99 --jobs 1 --plot {name}")
    assert first.startswith(start)
    assert Path(name).read_bytes() == first


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("polynomial", 2, "Missing option '--vary'"),
        ("polynomial --vary m2=", 2, "m2 has no values"),
        ("polynomial --vary m3=1", 1, "`m3` names no parameters"),
        ("polynomial --vary m2=64 --set memories.m2=32", 1, "`memories.m2` is varied, and also set"),
        ("polynomial --vary m2=64 --plot p.txt", 1, "does not say the plot's format"),
        ("polynomial --vary m2=64 --plot p.png --csv p.png", 2, "name the same file"),
        (f"polynomial --vary m2={','.join(map(str, range(4097)))}", 1, "the grid has 4,097 points"),
        ("wrong.pair --vary m2=64,128", 1, "wrong.pair:1:"),
    ],
    ids=range(8),
)
def test_refusals(line, status, message):
    Path("wrong.pair").write_text(SOURCE.replace("xs[3]", "z"))
    assert message in explore(line, status).stderr
