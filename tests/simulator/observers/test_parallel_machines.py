"""The debugger, waveforms and the profile page on parallel machines."""

import pytest
from vcd.reader import TokenKind, tokenize

import pairc
from pairc.simulator import Selection
from support.scheduled import PRIME, compile_for, compile_for_eta_t, compile_for_pipelined, describe, stage

HORNER = """
fn horner(c: Fq[4], x: Fq) -> Fq {
    var sum = c[0];
    for i in 1..4 {
        let scaled = sum * x;
        sum = scaled + c[i];
    }
    return sum;
}
program f(c: Fq[4], x: Fq) -> (y: Fq) {
    let h = horner(c, x);
    let minus = -h;
    y = minus * minus - x;
}"""


def history(debugger, variable):
    """Each value that the variable takes."""
    debugger.execute(f"watch {variable}")
    values = []
    while "halted" not in (shown := debugger.execute("continue")) or "new:" in shown:
        values.append(shown.partition("new: ")[2].splitlines()[0])
        if "halted" in shown:
            break
    return [int(value, 16) for value in values if value.startswith("0x")]


def test_variables_of_an_unrolled_loop_in_both_directions(tmp_path):
    debugger = compile_for_pipelined(tmp_path, HORNER).inspect(c=[1, 2, 3, 4], x=16).debug()
    assert history(debugger, "horner::scaled") == [0x10, 0x120, 0x1230]
    assert int(debugger.value("y"), 16) == 0x1234**2 - 16
    assert "new: 0x1230" in debugger.execute("reverse-continue")
    assert "horner at test.pair:5" in debugger.execute("backtrace")
    assert debugger.execute("x/2 r[0]").count("r[") == 2
    with pytest.raises(pairc.PaircError, match="usage: x/N WORD, such as x/4 r"):
        debugger.execute("x m2[0]")


def test_a_value_whose_sign_was_never_applied_is_not_shown_without_it(tmp_path):
    debugger = compile_for_pipelined(tmp_path, HORNER, optimise=False).inspect(c=[1, 2, 3, 4], x=16).debug()
    debugger.execute("continue")
    assert "minus = 0x1234\n" not in debugger.execute("info locals") + "\n"


LOOP = """
program f(x: Fq, k: Fq) -> (y: Fq) {
    var u = x;
    for i in 0..12 {
        let v = u * k;
        u = v + x;
        STEERED
    }
    y = u;
}"""


@pytest.mark.parametrize(
    ("shape", "steered"),
    [({}, ""), ({"multiplier": {"pipelined": False, "lanes": 2}}, "if i % 4 == 3 { u = u + 1; }")],
    ids=["modulo scheduled", "rounds that are called"],
)
def test_variables_of_a_loop_that_stays_one(tmp_path, shape, steered):
    program = compile_for(describe("prime", stage(**shape)), tmp_path, LOOP.replace("STEERED", steered))
    assert ("call" if steered else "loop") in program.assembly
    expected, u = [], 5
    for i in range(12):
        expected.append(u * 2)
        u = u * 2 + 5 + (bool(steered) and i % 4 == 3)
    debugger = program.inspect(x=5, k=2).debug()
    assert history(debugger, "f::v") == expected
    debugger.execute("reverse-continue 2")
    assert int(debugger.value("k"), 16) == 2


def test_variables_within_a_routine_and_after_it(tmp_path):
    source = """
    fn power(x: Fq, k: Fq) -> Fq {
        var z = x;
        STEPS
        let last = z * z;
        return last + k;
    }
    program f(x: Fq, k: Fq) -> (y: Fq) {
        let first = power(x, k);
        let second = power(first, k);
        y = second * first;
    }""".replace("STEPS", "z = z * z + k; " * 9)
    machine = describe("prime", stage(multiplier={"pipelined": False, "lanes": 2}))
    program = compile_for(machine, tmp_path, source, optimise=False)
    assert "call" in program.assembly
    values = [3]
    for _ in range(20):
        values.append((values[-1] ** 2 + 5) % PRIME)
    assert history(program.inspect(x=3, k=5).debug(), "power::last") == [values[10] - 5, values[20] - 5]
    assert history(program.inspect(x=3, k=5).debug(), "f::first") == [values[10]]


def test_variables_in_two_stages_of_a_binary_field(tmp_path):
    program = compile_for_eta_t(tmp_path, LOOP.replace("STEERED", ""), "binary")
    assert history(program.inspect(x=1, k=2).debug(), "f::v") == [(4 << i) - 2 for i in range(12)]


def changes(path):
    names, found, time = {}, {}, 0
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.SCOPE:
                scope = token.scope.ident
            elif token.kind is TokenKind.VAR:
                names[token.var.id_code] = f"{scope}.{token.var.reference}"
            elif token.kind is TokenKind.CHANGE_TIME:
                time = token.time_change
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                found.setdefault(names[token.data.id_code], {})[time] = str(token.data.value)
    return found


@pytest.fixture
def overlapping(tmp_path):
    code = ".input a: Fp\ncau0.mul r[1], a, a\nwait 10\ncau1.add r[2], a, a\nwait 290\nhalt\n"
    (tmp_path / "f.s").write_text(code)
    return pairc.compile(tmp_path / "f.s", machine="bn-dual-core").inspect(a=3)


def test_a_waveform_has_each_result_and_each_lane_in_its_cycle(overlapping, tmp_path):
    overlapping.trace(vcd=tmp_path / "run.vcd")
    signals = changes(tmp_path / "run.vcd")
    assert signals["units.cau0_lane0"] == {0: "1", 256: "0"} and signals["units.cau0_lane1"] == {0: "0"}
    assert signals["units.cau1_lane0"] == {0: "0", 10: "1", 11: "0"}
    assert signals["registers.r1"] == {0: "x", 256: "9"} and signals["registers.r2"] == {0: "x", 11: "6"}
    assert signals["sequencer.pc"] == {0: "0", 10: "2", 300: "4"}


def test_a_filtered_waveform_knows_of_work_that_began_before(overlapping, tmp_path):
    overlapping.trace(vcd=tmp_path / "run.vcd", selection=Selection(first_cycle=5))
    assert changes(tmp_path / "run.vcd")["units.cau0_lane0"] == {0: "x", 10: "1", 256: "0"}


def test_the_profile_page_has_the_units_and_the_host(tmp_path):
    program = compile_for_pipelined(tmp_path, "program f(xs: Fp[]) -> (y: Fp) { y = 1; for x in xs { y = y * x; } }")
    page = program.inspect(xs=[2, 3]).profile().html()
    assert all(text in page for text in ('aria-label="multiplier"', "Waiting for host", "Registers", "y = y * x"))
    (tmp_path / "f.s").write_text("halt\n")
    assert "Flame graph" in pairc.compile(tmp_path / "f.s", machine="bn-dual-core").inspect().profile().html()
