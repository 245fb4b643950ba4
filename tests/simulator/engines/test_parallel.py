"""The parallel engine: what legal schedules give, and that every illegal one fails."""

import json

import pytest

import pairc
from pairc.assembler import assemble, disassemble, output_files
from pairc.isa import PaircError, load_machine
from pairc.simulator import run, start

P = load_machine("bn-dual-core").moduli[0]
PIPELINE = """
format = 1
name = "pipeline"
architecture = "parallel"
summary = "Two stages"
library = "none"
field.characteristic = "101"
sequencer = { instructions = 64, words_per_cycle = 4, call_stack = 1, loop_stack = 1 }
files.near = { registers = 4, read_ports = 2, write_ports = 1 }
files.far = { registers = 2, read_ports = 2, write_ports = 2 }
files.late = { registers = 2, read_ports = 2, write_ports = 1, stage = 1 }
operations.add = { computes = "sum", signs = "++", latency = 1 }
operations.mul = { computes = "product", latency = 3 }
units.multiplier = { operations = ["mul"], pipelined = true, reads = ["near"], writes = ["near"] }
units.adder = { operations = ["add"] }
units.last = { operations = ["add"], stage = 1 }
stages = { first = { setup = 5 }, second = {} }
"""


def image(body, machine="bn-dual-core", output=2):
    lines = [f".machine {machine}", ".input a: Fp2", f".output b: Fp2, at = r[{output}]", *body.split(";"), "halt"]
    return assemble("\n".join(lines))


def result(body, a=(3, 5), **options):
    return run(image(body, **options), {"a": list(a)})


@pytest.fixture
def pipeline(tmp_path):
    (tmp_path / "pipeline.toml").write_text(PIPELINE)
    return json.dumps(str(tmp_path / "pipeline.toml"))


def test_both_cores_work_at_once():
    done = result("cau0.mul2 b, b + 1, a, a + 1, a, a + 1; cau1.mul r[9], a, a; wait 259; cau0.sub b, b, r[9]; wait 1")
    assert done.outputs == {"b": [(3 * 3 - 2 * 5 * 5 - 9) % P, 2 * 3 * 5]}
    assert (done.counters.cycles, done.counters.multiplications, done.counters.additions) == (260, 4, 7)


def test_old_reads_what_a_register_still_holds():
    assert result("cau0.move a, a + 1; cau0.move a + 1, old[0]; wait 1", output=0).outputs == {"b": [5, 3]}


def test_repeated_code_runs_as_it_does_step_by_step():
    body = "loop 9; call step; next; halt; step: cau0.mul a, a, a + 1; cau1.add a + 1, old[0], a + 1; wait 256; return"
    a, b = 3, 5
    for _ in range(9):
        a, b = a * b % P, (a + b) % P
    host = start(image(body, output=0), {"a": [3, 5]})
    assert sum(record.cycles for record in host.records()) == 9 * 256
    assert host.result() == result(body, output=0)
    assert host.result().outputs == {"b": [a, b]}
    with pytest.raises(PaircError, match="cycle limit"):
        run(image(body, output=0), {"a": [3, 5]}, cycle_limit=9 * 256 - 1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("cau0.mul b, a, a; wait 255; cau1.add b, b, b", r"not ready: r\[2\] needs 1 more"),
        ("cau0.add b, a, a; cau0.add b + 1, b, b", r"not ready: r\[2\] needs 1 more"),
        ("cau0.mul b, a, a; wait 255", "the last result needs 1 more"),
        ("cau0.mul b, a, a; wait 255; cau0.add r[9], a, a", "busy: cau0 needs 1 more"),
        ("cau0.mul b, a, a; cau0.add r[8], a, a; wait 1; cau0.add r[9], a, a", "busy: cau0 needs 255 more"),
        ("cau1.zero r[5]; cau1.zero r[6]; cau1.zero r[7]; cau1.zero r[8]", "cau1 has 3 lanes"),
        ("cau0.mul2 b, b + 1, a, a, a, a; cau0.zero r[9]", "cau0 has 3 lanes"),
        ("cau0.zero b; cau1.zero b", r"two results would arrive in r\[2\]"),
        ("cau0.add b, a, r[9]", r"never written: r\[9\]"),
        ("cau0.zero b; wait 1", r"never written: r\[3\]"),
        ("loop 60000; loop 60000; next; next", "the sequencer cannot keep up"),
        ("again: wait 1; call again", "call stack overflow"),
        ("return", "return with no call"),
        ("loop 2; " * 9 + "next; " * 9, "loop stack overflow"),
        ("call end; halt; end: .word 0x1f0000000000", "illegal word"),
        ("cau0.zero r[50]", r"r\[50\] is out of reach"),
        ("cau0.zero old[0]", "can only be read"),
        ("cau2.zero b", "no instruction word or macro `cau2.zero`"),
        ("cau0.add b, a, m2[0]", "nothing in m2"),
        ("wait 0", "from 1 to 65535"),
        (".input xs: Fp, stream", "cannot be a stream"),
        (".microcode", "needs a microcoded machine"),
        ("halt; .overlay 1", "overlays"),
    ],
)
def test_an_illegal_schedule_fails(body, message):
    with pytest.raises(PaircError, match=message):
        result(body)


def test_stages_give_an_interval(pipeline):
    first = "multiplier.mul r[2], a, a; wait 1; multiplier.mul r[3], a, a + 1; wait 3; handover r[6], r[2]"
    second = "handover r[7], r[3]; stage; last.add r[6], r[6], r[7]; wait 1"
    done = result(f"{first}; {second}", machine=pipeline, output=6)
    assert done.outputs == {"b": [24, 15]}
    assert (done.counters.cycles, done.counters.stage_cycles) == (10, (9, 1))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("multiplier.mul r[2], a, a; multiplier.mul r[3], a, a", "multiplier has 1 lanes"),
        ("multiplier.mul r[2], a, a; wait 2; adder.add r[3], a, a", "`near` takes 1 results"),
        ("adder.add r[2], a, a; wait 1; multiplier.mul r[3], a, a + 1; adder.add r[4], r[2], a", "gives 2 operands"),
        ("multiplier.mul r[4], a, a", r"cannot write r\[4\]"),
        ("multiplier.mul r[2], a, r[4]", r"cannot read r\[4\]"),
        ("last.add r[6], r[6], r[6]", "belongs to another stage"),
        ("stage; adder.add r[2], a, a", "belongs to another stage"),
        ("handover r[2], a", "from this stage to the next"),
        ("adder.add r[2], a, a; stage", "the last result needs"),
        ("stage; stage", "this is the last stage"),
    ],
)
def test_ports_and_wiring_are_enforced(pipeline, body, message):
    with pytest.raises(PaircError, match=message):
        result(body, machine=pipeline)


def test_every_word_comes_back_from_the_disassembler():
    forms = load_machine("bn-dual-core").instruction.forms.values()
    spelt = {"d": "r[49]", "a": "old[49]", "n": "65535", "t": "4095"}
    original = image(
        ";".join(f"{form.mnemonic} {', '.join(spelt[each.letter] for each in form.fields)}" for form in forms)
    )
    again = assemble(disassemble(original))
    assert len(set(original.program.overlays[0].words)) == len(forms)
    assert (again.program.overlays[0].words, again.machine) == (original.program.overlays[0].words, original.machine)


def test_the_listing_has_a_column_for_each_unit():
    files = output_files(image("cau1.mul b, a, a; wait 256; cau0.move b + 1, b; wait 1"))
    assert sorted(files) == ["program.data.hex", "program.h", "program.hex", "program.lst", "program.pimg"]
    rows = [[cell.strip() for cell in line.split("|")] for line in files["program.lst"].splitlines() if "|" in line]
    assert rows[0][1:4] == ["sequencer", "unit cau0", "unit cau1"]
    assert [(row[0].split()[-1], *row[2:4]) for row in (rows[1], rows[3])] == [
        ("0", "", "mul r[2], r[0], r[0]"),
        ("256", "move r[3], r[2]", ""),
    ]


@pytest.fixture
def executable(tmp_path):
    path = tmp_path / "square.s"
    path.write_text(disassemble(image("cau0.mul2 b, b + 1, a, a + 1, a, a + 1; cau1.mul r[9], a, a; wait 259")))
    return pairc.compile(path)


def test_the_profile_and_the_trace_show_the_units(executable, tmp_path):
    profile = executable.inspect().profile()
    assert profile.figures()["occupancy_by_unit"] == {"cau0": 1, "cau1": 256 / 259 / 3}
    assert "of cau1 at work" in profile.html()
    executable.inspect(a=[3, 5]).trace(tmp_path / "trace")
    assert " r[9]=9 " in (tmp_path / "trace").read_text().splitlines()[2]
    assert executable.cost().figures().items() >= {"cycles": 259, "interval": 259, "energy_uj": None}.items()


def test_an_operating_point_needs_figures_for_power(executable):
    with pytest.raises(PaircError, match="the description of bn-dual-core has none"):
        executable.inspect().profile(volts=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ('field.characteristic = "91"', "must be an odd prime"),
        ('field.characteristic = "p"', "in the field"),
        ('units.cau.operations = ["div"]', "unknown operation `div`"),
        ("units.cau.lanes = 2", "`mul2` takes 3 lanes, and `cau` has 2"),
        ('units.cau.reads = ["ram"]', "register files of its own stage"),
        ("files.main.stage = 1", "a stage that the machine lacks"),
        ('units.cau0.operations = ["add"]', "two units have one name"),
        ("files.main.size = 3", "unknown field `size`"),
    ],
)
def test_a_bad_description_is_refused_at_its_file(tmp_path, change, message):
    (tmp_path / "mine.toml").write_text(f'extends = "bn-dual-core"\n{change}')
    with pytest.raises(PaircError, match=rf"mine\.toml: error: bad machine description: .*{message}"):
        load_machine(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("base", "message"), [('"mine.toml"', "at most 8 files"), ("3", "takes a machine"), ('"bn-dual"', "did you mean")]
)
def test_a_bad_base_is_refused(tmp_path, base, message):
    (tmp_path / "mine.toml").write_text(f"extends = {base}")
    with pytest.raises(PaircError, match=message):
        load_machine(tmp_path / "mine.toml")
