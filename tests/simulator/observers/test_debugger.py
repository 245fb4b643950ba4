"""The debugger's commands, on hand-written assembly. tests/toolchain/test_debugging.py has compiled programs."""

import re

import pytest
from py_ecc import optimized_bls12_381 as oracle

from pairc import PaircError
from pairc.isa import ExtensionType, FieldType, PointType
from pairc.simulator import start
from pairc.simulator.observers.debugger.history import History
from pairc.simulator.observers.debugger.variables import OPTIMISED_AWAY, as_json
from support.inspected import STEPS, SUMS, build, command


@pytest.fixture
def session(tmp_path):
    debugger = build(tmp_path).inspect(a=5).debug()
    return lambda *lines: [debugger.execute(line) for line in lines][-1]


def step(session):
    return int(re.search(r"step +(\d+)", session("info registers"))[1])


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("break 9; run", 26),
        ("break sums.s:11; continue", 4),
        ("break add_twice; continue 2", 14),
        ("break add_twice; ignore 1 2; run", 22),
        ("break *u1; c", 7),
        ("break *i4; c; c; rc", 9),
        ("break cycle 5; c", 2),
        ("break 4; next; run", 0),
        ("tbreak accumulate; c; c", STEPS),
        ("break accumulate; break 9; delete 1; c", 26),
        ("next 4", 9),
        ("next 4; reverse-next", 3),
        ("next 4; reverse-step", 8),
        ("break add_twice; next 9", 6),
        ("step 6", 6),
        ("step 6; finish", 8),
        ("step 7; up; finish", 9),
        ("step 7; reverse-finish", 5),
        ("stepi 6", 8),
        ("stepi 6; reverse-stepi", 5),
        ("nexti 4; reverse-nexti", 3),
        ("stepu 8; reverse-stepu", 7),
        ("watch m2[1]; c; c", 8),
        ("watch m1[0]; c; c", STEPS),
        ("c; watch m2[1]; reverse-continue", 23),
        ("c; reverse-continue", 0),
        ("break 7; goto step 20; goto step 12", 12),
        ("goto cycle 6", 3),
    ],
)
def test_where_a_script_ends(session, script, expected):
    session(*script.split(";"))
    assert step(session) == expected


def test_a_backtrace_goes_through_microcode(session):
    assert session("break 18", "run", "up", "bt").splitlines() == [
        " #0  u1     add_twice at sums.s:18",
        "*#1  i8     accumulate at sums.s:13",
        " #2  i3     sums at sums.s:7",
    ]
    assert "=> 13 " in session("list")
    assert "=> u1    add.ret d[0], x[0], m1[0]" in session("disassemble")


def test_words_and_ports(session):
    assert session("print m1[0]") == "m1[0] = <never written>"
    assert re.fullmatch(r"m2\[0\] = 0x5 \(Montgomery form of 0x\w+\)", session("b 17", "c", "print y[0]"))
    assert [line.split()[:3] for line in session("x/2 m2[0]").splitlines()] == [
        ["m2[0]", "=", "0x5"],
        ["m2[1]", "=", "0xa"],
    ]
    assert re.search(r"old: 0xa .*\n  new: 0x14 .*\n  by u1 in step 7", session("watch d[0]", "c"))
    assert session("delete", "c").startswith("The program halted after")
    assert session("info locals") == "a = 0x5\ntotal = 0x28"


def test_a_fault_can_be_examined_and_left_backwards(tmp_path):
    debugger = build(tmp_path, SUMS.replace("zero total", "zero m1[9]")).inspect(a=5).debug()
    for _ in range(2):
        assert debugger.execute("continue").startswith("Fault: read of a word that was never written: m1[9]")
    assert debugger.execute("reverse-continue").startswith("This is the start of the run.")


def test_going_back_past_the_window_restores_every_word(tmp_path):
    image = build(tmp_path).image
    history = History(lambda: start(image, {"a": [5]}), 10_000, window=4)
    seen = [(history.now.state, repr(history.memories))]
    while history.forward():
        seen.append((history.now.state, repr(history.memories)))
    assert len(seen) == STEPS + 1
    while seen:
        assert (history.now.state, repr(history.memories)) == seen.pop()
        assert history.backward() == bool(seen)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("contniue", "did you mean `continue`"),
        ("re", "`re` is ambiguous"),
        ("print", "usage: print WHAT"),
        ("run 3", "usage: run"),
        ("step many", "expected a number"),
        ("break 99", "no code at or after line 99"),
        ("break sum.s:4", "did you mean `sums.s`"),
        ("break *u2", "no word u2"),
        ("break acumulate", "did you mean `accumulate`"),
        ("delete 3", "no breakpoint or watchpoint 3"),
        ("up", "no such frame"),
        ("finish", "no caller"),
        ("watch 1+1", "is not a variable or a word"),
        ("print b", "`b` was optimised away, or `sums` has no such variable"),
        ("print a.x", "Fp has no part `x`"),
        ("watch m1[64]", "past the last of 64 words"),
        ("x/2 a", "usage: x/N WORD"),
        ("info frogs", "is no topic"),
    ],
)
def test_a_bad_command(session, line, message):
    with pytest.raises(PaircError, match=re.escape(message)):
        session(line)


def test_scripts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(tmp_path)
    (tmp_path / "good").write_bytes(b"\xef\xbb\xbf# to the end\r\n\r\n\tbreak  9 # here\r\nrun")
    (tmp_path / "bad").write_text("next\nfrobnicate\nnext\n")
    assert "Breakpoint 1, sums.s:9" in command("debug", "sums.s", "a=1", "-x", "good").stdout
    assert command("debug", "sums.s", "a=1", input="quit\nnext\n").stdout == "(pairc) quit\n"
    failed = command("debug", "sums.s", "a=1", "-x", "bad", "-ex", "next")
    assert (failed.exit_code, failed.stdout.count("next"), failed.stderr[:13]) == (1, 1, "bad:2: error:")


def test_projective_points_are_shown_affine():
    def words(*elements):
        return [int(word) for element in elements for word in element.coeffs]

    fp2 = ExtensionType("Fp2", FieldType("Fp", oracle.field_modulus), 2)
    g2 = PointType("G2", fp2, "weierstrass", (0,) * 4, b=(4, 4), coordinates=3)
    point = oracle.multiply(oracle.G2, 11)
    shown = as_json(g2, words(*point))
    assert [int(word, 16) for word in shown["x"] + shown["y"]] == words(*oracle.normalize(point))
    assert list(as_json(g2, [1, 2, 3, 4, 5, 6])) == ["x", "y", "z"]
    assert as_json(g2, [0, 0, 1, 0, 0, 0]) == "infinity"
    assert as_json(g2, [1, None, 1, 0, None, None])["z"] == OPTIMISED_AWAY
