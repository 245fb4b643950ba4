"""The verification kit: exported runs, and other people's traces."""

import json
import re

import pytest

import pairc
from support.inspected import STEPS, SUMS, build, command


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(tmp_path).inspect(a=10).trace("good.trace")
    return (tmp_path / "good.trace").read_text()


def compare(tmp_path, text, *options):
    (tmp_path / "their.trace").write_bytes(text.encode() if isinstance(text, str) else text)
    return command("verify", "compare", "sums.s", "a=10", "--trace", "their.trace", *options)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text,
        lambda text: "\ufeff# a title\n\n" + text.replace("\n", "\r\n").rstrip(),
        lambda text: text.upper().replace(" ", "\t"),
        lambda text: re.sub(r"\]=(\w+)", lambda match: f"]={match[1]:0>96}", text),
        lambda text: text.replace("]=", " ] =  0x").replace("cycle=", "cycle=    "),
        lambda text: re.sub(r"pc=([iu])(\d+)", lambda match: f"pc={match[1]}{match[2]:>4}", text),
        lambda text: re.sub(r"(step|cycle|word)=\w+|;.*", "", text),
    ],
)
def test_a_trace_agrees_however_it_is_spelt(tmp_path, trace, respell):
    assert compare(tmp_path, respell(trace)).stdout == f"the trace agrees with the model in all {STEPS} steps\n"


@pytest.mark.parametrize(
    ("old", "new", "step", "message"),
    [
        ("m2[1]=3c", "m2[1]=3d", 15, "m2[1] is 0x3d in the trace, and 0x3c in the model"),
        ("m2[1]=3c", "m2[1]=xx", 15, "m2[1] is unknown in the trace"),
        ("m2[1]=3c", "m2[2]=3c", 15, "the trace writes m2[2], and the model does not"),
        ("m2[1]=3c", "", 15, "the model writes m2[1], and the trace does not"),
        ("pc=i5", "pc=i2", 26, "pc is i2 in the trace, and i5 in the model"),
        ("pc=i5", "pc=i5 flag=1", 26, "flag is 1 in the trace, and 0 in the model"),
        ("cycle=4 ", "cycle=3 ", 1, "cycle is 3 in the trace, and 4 in the model"),
        ("word=d0040004", "word=0", 0, "word is the illegal 0x0 in the trace"),
    ],
)
def test_the_first_difference_is_named(tmp_path, trace, old, new, step, message):
    result = compare(tmp_path, trace.replace(old, new, 1), "--json")
    assert (result.exit_code, json.loads(result.stdout)["agreeing_steps"]) == (1, step)
    assert f"first difference at step {step}," in result.stderr
    assert f"their.trace:{step + 1}: note: {message}" in result.stderr


def test_a_wrong_microcode_word_is_traced_to_its_line_and_callers(tmp_path, trace):
    build(tmp_path, SUMS.replace("add.ret", "sub.ret")).inspect(a=10).trace("wrong.jsonl")
    build(tmp_path)
    message = compare(tmp_path, (tmp_path / "wrong.jsonl").read_text()).stderr
    assert message.startswith("sums.s:18:5: error: first difference at step 7")
    assert "word is `sub.ret d[0], x[0], m1[0]` in the trace, and `add.ret d[0], x[0], m1[0]`" in message
    assert re.findall(r"sums.s:(\d+):\d+: note: called from", message) == ["13", "7"]


def test_a_trace_of_the_wrong_length(tmp_path, trace):
    lines = trace.splitlines(keepends=True)
    assert "the trace ends before this step, after 5 records" in compare(tmp_path, "".join(lines[:5])).stderr
    assert "after 0 records" in compare(tmp_path, "").stderr
    assert f"their.trace:{STEPS + 1}: error: the trace goes on" in compare(tmp_path, trace + lines[0]).stderr


def test_fields_are_left_out_only_on_request(tmp_path, trace):
    bare = re.sub(r"m0\[\d\]=\w+", "", trace).replace("cycle=", "cycle=1")
    assert "`--ignore m0` allows that" in compare(tmp_path, bare, "--ignore", "cycle").stderr
    assert compare(tmp_path, bare, "--ignore", "cycle,m0").exit_code == 0
    assert "`pc` cannot be ignored" in compare(tmp_path, bare, "--ignore", "pc").stderr
    instructions = "".join(line for line in trace.splitlines(keepends=True) if "pc=i" in line)
    assert compare(tmp_path, instructions, "--trace-level", "instruction").exit_code == 0


@pytest.mark.parametrize("text", ["", "; only a comment\n"])
@pytest.mark.parametrize(
    "options", [("--trace-cycles", "1000.."), ("--trace-cycles", "0..0", "--trace-level", "microcode")]
)
def test_a_comparison_of_no_step_fails(tmp_path, trace, text, options):
    result = compare(tmp_path, text, *options, "--json")
    assert (result.exit_code, json.loads(result.stdout)["agrees"]) == (1, False)
    assert "their.trace: error: nothing was compared" in result.stderr


@pytest.mark.parametrize(
    ("dropped", "ignored", "status"),
    [
        ("$", "step,cycle,word,flag,index,modulus,m0,m1,m2", 1),
        ("$", "cycle,word,flag,m0,m1,m2", 1),
        (r"(cycle|word|m\d\[\d+\])=\w+", "flag,m0,m1,m2", 1),
        ("$", "step,cycle,word,flag,index,modulus,m0,m1", 0),
        ("$", "step,word,flag,index,modulus,m0,m1,m2", 0),
    ],
)
def test_a_comparison_that_ignores_everything_fails(tmp_path, trace, dropped, ignored, status):
    result = compare(tmp_path, re.sub(dropped, "", trace), "--ignore", ignored)
    assert (result.exit_code, "nothing but `pc` was compared" in result.stderr) == (status, bool(status))


def test_a_flag_that_changes_must_be_in_the_trace(tmp_path, trace):
    inspection = build(tmp_path).inspect(a=0)
    inspection.trace("zero.trace")
    (tmp_path / "t").write_text((tmp_path / "zero.trace").read_text().replace("flag=1", ""))
    assert "the model sets flag to 1" in inspection.compare("t").difference.render()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("VCD info: dumpfile opened", "expected NAME=VALUE, not `VCD`"),
        ("cycle=0", "the record has no `pc`"),
        ("pc=0", "`pc` must be `i` or `u`"),
        ("pc=i0 pc=i1", "the line has two records"),
        ("pc=i0 cylce=0", "a record has no field `cylce`; did you mean `cycle`?"),
        ("pc=i0 cycle=1f", "`cycle` must be a decimal number"),
        ("pc=i0 m2[0]=-1", "`m2[0]` must be a hexadecimal number"),
        ('{"pc": "i0"', "Input data was truncated"),
        ('{"pc": "i0", "writes": []}', "`writes` must be an object"),
        pytest.param("a" * 2_000_000, "the line is longer than the limit", id="long"),
    ],
)
def test_a_malformed_record(tmp_path, trace, line, message):
    result = compare(tmp_path, f"; comment\n{line}\n")
    assert (result.exit_code, f"their.trace:2: error: {message}" in result.stderr) == (1, True)


def test_a_random_program_from_generation_to_comparison(tmp_path, trace):
    assert command("verify", "generate", "--seed", 7, "--count", 2, "-o", "kit").exit_code == 0
    assert command("verify", "export", "kit/random_8.pimg", "-o", "run").exit_code == 0
    assert command("verify", "compare", "kit/random_8.pimg", "--trace", "run/expected.trace").exit_code == 0
    assert command("verify", "compare", "kit/random_7.pimg", "--trace", "run/expected.trace").exit_code == 1

    def words(name):
        return [int(line, 16) for line in (tmp_path / "run" / name).read_text().splitlines()]

    executable = pairc.random_program(8)
    native = executable.run(seed=0)
    assert words("m2.expected.hex") == native.integers["m2"]
    assert words("output0.expected.hex") == [word for element in native.integers["sent"] for word in element]
    assert json.loads((tmp_path / "run/counters.json").read_text())["cycles"] == native.cycles
    assert dict(enumerate(words("m2.initial.hex"))) == executable.image.program.data
    code = executable.image.program.overlays[1].words
    assert words("overlay1.hex") == [*code, *[0] * (256 - len(code))]
    assert (len(words("microcode.hex")), len(words("constants.hex")), len(words("input0.hex"))) == (768, 22, 3)


# It stores two words, and the third lies past M2.
OVERRUN = ".program overrun\nliteral m1[0], 5\nclear m2[254], 3\nhalt\n"
FAULT = "step=1 cycle=3 pc=i1 fault=3 m2[254]=0 m2[255]=0"


@pytest.mark.parametrize(
    ("ending", "ignored", "message"),
    [
        (FAULT, (), None),
        (f"{FAULT} word=0 flag=1 m0[4]=7", (), None),
        (FAULT.replace("fault=3", "fault=4"), ("fault",), None),
        ("", ("fault",), None),
        ("", (), "The trace has no record `pc=i1 fault=3` (`--ignore fault` allows that)"),
        ("pc=i1 m2[254]=0 m2[255]=0\npc=i2", ("fault",), "the model stops here: address out of range"),
        (FAULT.replace("fault=3", "fault=4"), (), "fault is 4 in the trace, and 3 in the model"),
        (FAULT.replace("pc=i1", "pc=i2"), (), "pc is i2 in the trace, and i1 in the model"),
        (FAULT.replace("cycle=3", "cycle=4"), (), "cycle is 4 in the trace, and 3 in the model"),
        (f"{FAULT} m2[0]=0", (), "the trace writes m2[0], and the model does not"),
        (f"{FAULT}\npc=i2", (), "the trace goes on after the model's last step"),
    ],
)
def test_a_run_that_faults_needs_the_record_of_its_fault(tmp_path, ending, ignored, message):
    (tmp_path / "overrun.s").write_text(OVERRUN)
    (tmp_path / "t").write_text(f"pc=i0 m0[4]=5 m1[0]=5\n{ending}\n")
    result = pairc.assemble(tmp_path / "overrun.s").inspect().compare(tmp_path / "t", ignored)
    if message:
        assert message in result.difference.render()
    else:
        assert (result.agreeing_steps, result.difference, result.fault) == (1, None, "address out of range")


def test_a_fault_that_the_model_has_not_is_a_difference(tmp_path, trace):
    assert "fault is 5 in the trace" in compare(tmp_path, trace.replace("pc=i5", "pc=i5 fault=5")).stderr


def test_the_simulators_own_checks_remain_errors(tmp_path):
    (tmp_path / "t.s").write_text(".program t\nadd ra, m2[9], m2[9]\nhalt\n")
    with pytest.raises(pairc.PaircError, match="never written"):
        pairc.assemble(tmp_path / "t.s").inspect().export(tmp_path / "run")
    assert not list((tmp_path / "run").iterdir())


def test_the_manifest_accounts_for_every_word_and_every_wait(tmp_path):
    executable = pairc.random_program(3, timing="generated")
    executable.inspect().export(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["files"] == sorted(path.name for path in tmp_path.iterdir())
    assert (manifest["rom"]["identity"], manifest["fault"]) == (executable.image.rom.identity, None)
    assert [each["length"] for each in manifest["overlays"]] == [
        len(c.words) for c in executable.image.program.overlays
    ]
    streams = [port for port in manifest["inputs"] + manifest["outputs"] if port["address"] is None]
    for port in streams:
        assert len((tmp_path / port["file"]).read_text().split()) == port["words"] * port["elements"]
    trace = (tmp_path / "expected.trace").read_text()
    empty = trace.count("; receive ") - sum(port["elements"] for port in manifest["inputs"])
    waits = empty * manifest["timing"]["empty_receive"] + sum(port["wait"] * port["elements"] for port in streams)
    waits += sum(manifest["overlays"][int(number)]["wait"] for number in re.findall(r"; overlay (\d+)", trace))
    assert waits == json.loads((tmp_path / "counters.json").read_text())["host_cycles"]
    assert manifest["steps"] == trace.count("\n")


def test_an_export_leaves_nothing_of_an_earlier_one_and_keeps_the_users_files(tmp_path):
    pairc.random_program(0).inspect().export(tmp_path)
    (tmp_path / "manifest.json").unlink()  # Release 0.1 wrote none.
    (tmp_path / "mine.hex").write_text("0")
    inspection = pairc.random_program(4, faults=True).inspect()
    paths = inspection.export(tmp_path)
    assert set(tmp_path.iterdir()) == {*paths, tmp_path / "mine.hex"}
    assert json.loads((tmp_path / "manifest.json").read_text())["fault"]["code"] == 5
    assert inspection.compare(tmp_path / "expected.trace").fault == "call stack overflow"
