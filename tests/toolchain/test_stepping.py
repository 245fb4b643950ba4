"""At -O0, the debugger follows the source line by line and has every variable in scope, on both kinds of machine."""

import re
from itertools import chain, islice
from pathlib import Path
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import pairc
from pairc.compiler import DEBUGGING_HELD_BACK
from support.inspected import command, numbers
from support.programs import compiled, shipped
from support.random_sources import FEATURES, RandomProgram

PIPELINED = "bls12-381-pipelined"
MACHINES = ["bls12-381", PIPELINED]
_PLACE = re.compile(r"^(.+) at (.+):(\d+)\n\d+ +(.*)\Z", re.MULTILINE)


def losses(executable):
    return [remark for remark in executable.explanation if remark.startswith(DEBUGGING_HELD_BACK)]


def stops_of(executable):
    return [word for code in executable.image.program.overlays for word in code.annotations if word.stop]


def walk(debugger, move="next"):
    """The function, file, line number and text of each place that a move leads to, as long as it leads to one."""
    while "start of the run" not in (shown := debugger.execute(move)) and (place := _PLACE.search(shown)):
        yield place[1], place[2], int(place[3]), place[4]


def lines(debugger, move="next"):
    return [line for _, _, line, _ in walk(debugger, move)]


def variables(debugger):
    names = re.findall(r"^(\w+) = ", debugger.execute("info locals"), re.MULTILINE)
    return {name: numbers(debugger.value(name)) for name in names}


def loops_of(text):
    """The first and last line of each `for`."""
    spans, opened = [], []
    for number, line in enumerate(text.split("\n"), 1):
        for token in re.findall(r"\bfor\b[^{]*\{|[{}]", line.partition("//")[0]):
            if token != "}":
                opened.append(number if token != "{" else None)
            elif first := opened.pop():
                spans.append((first, number))
    return spans


def assert_whole_and_forwards(debugger, texts, places):
    """Follows one frame, as `next` does. Gives the places."""
    seen = []
    for place in places:
        assert "optimised away" not in debugger.execute("info locals")
        function, file, line, _ = place
        if seen and seen[-1][0] == function and line <= seen[-1][2]:
            assert any(first <= line and seen[-1][2] <= last for first, last in loops_of(texts[file]))
        seen.append(place)
    return seen


def assert_functions_step_forwards(executable, debugger, texts):
    """The first call of each of the user's functions, from its first line until it returns."""

    def until_it_returns():
        yield next(walk(debugger, "frame"))
        depth = debugger.execute("backtrace").count("\n")
        for place in walk(debugger):
            if debugger.execute("backtrace").count("\n") < depth:
                return
            yield place

    frames = {
        word.origin[-1]
        for word in stops_of(executable)
        if word.stop.kind == "entry" and word.origin[-1].function != executable.name
    }
    for frame in sorted(frames, key=str):
        debugger.execute(f"break {frame.location.file}:{frame.location.line}")
        if "Breakpoint" in debugger.execute("run"):
            debugger.execute("delete")
            assert assert_whole_and_forwards(debugger, texts, until_it_returns())
        debugger.execute("delete")


@pytest.mark.parametrize("machine", MACHINES)
@settings(max_examples=settings().max_examples // 8)
@given(seed=st.integers(0, 1 << 32))
def test_random_programs_are_followed_as_their_evaluator_runs_them(machine, seed, tmp_path_factory):
    follow_random_program(machine, seed, tmp_path_factory.mktemp("stepped"))


def follow_random_program(machine, seed, folder):
    random = Random(seed)
    unfit = ("limits", "groups") if machine == PIPELINED else ("limits",)
    program = RandomProgram(random, 8, {name for name in FEATURES if name not in unfit and random.random() < 0.4})
    try:
        executable = pairc.compile(program.write(folder), machine=machine, optimise=False)
    except pairc.PaircError as error:
        assume("needs a loop's count at compile time" not in str(error))
        raise
    assert not losses(executable)
    inputs = program.draw_inputs()
    debugger, visits, places = executable.inspect(program.given(inputs)).debug(), [], []
    for place in walk(debugger):
        places.append(place)
        if not place[3].startswith(("} else if", "out_")):
            visits.append((place[3], {name: each for name, each in variables(debugger).items() if name[0] == "v"}))
    assert visits == program.visits(inputs)
    assert list(walk(debugger, "reverse-next")) == places[::-1]
    assert_functions_step_forwards(executable, debugger, program.sources())


SHIPPED = {"g1_decompress": {}, "map_to_g1": {}, "jubjub_mul": {}, "eta_t": {"machine": "eta-t-3-97"}}


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_programs(name):
    follow_shipped_program(name, **SHIPPED[name])


def follow_shipped_program(name, **options):
    executable = shipped(name, optimise=False, validate=False, **options)
    assert not losses(executable)
    sources = executable.image.sources
    texts = {file: "\n".join(own.get(line + 1, "") for line in range(max(own))) for file, own in sources.items()}
    debugger = executable.inspect().debug()
    start = islice(walk(debugger, "frame"), 1)
    places = assert_whole_and_forwards(debugger, texts, chain(start, walk(debugger)))
    statements = {word.origin[0].location.line for word in stops_of(executable) if word.stop.kind == "entry"}
    assert statements & {line for _, _, line, _ in places}
    assert "halted" in debugger.execute("next")


CALLS = """use bls12_381;
fn twice(v: Fq) -> Fq {
    let unused = v * v * v;
    return v + v;
}
program p(a: Fq, b: Fq) -> (y: Fq) {
    let back = -3;
    y = twice(a) + twice(b);
    if a == b {
        y = twice(y);
    } else {
        let a = b * b;
        y = y + a;
    }
    for i in 0..3 { y = y * y; }
    let copy = y;
}"""
WAYS = {
    "microcoded": {},
    "scheduled": {"machine": PIPELINED},
    "overlays": {"settings": {"memories.instructions": 16}},
    "own microcode": {"microcode": "custom"},
}


@pytest.fixture(params=WAYS.values(), ids=WAYS)
def calls(request, tmp_path):
    (tmp_path / "p.pair").write_text(CALLS)
    return pairc.compile(tmp_path / "p.pair", optimise=False, **request.param)


def test_each_line_is_visited_once_and_only_in_the_arm_that_is_taken(calls):
    assert lines(calls.inspect(a=2, b=3).debug()) == [7, 8, 9, 12, 13, 15, 15, 15, 15, 16]
    for b, arm in ((3, [12, 13]), (2, [10, 3, 4])):
        debugger = calls.inspect(a=2, b=b).debug()
        expected = [7, 8, 3, 4, 3, 4, 9, *arm, 15, 15, 15, 15, 16]
        for move, order in (("step", expected), ("reverse-step", expected[::-1])):
            assert [line for _, file, line, _ in walk(debugger, move) if file == "p.pair"] == order


def test_next_leaves_a_call_for_the_callers_next_line(calls):
    debugger = calls.inspect(a=2, b=3).debug()
    debugger.execute("tbreak twice")
    debugger.execute("continue")
    assert lines(debugger)[:2] == [4, 9]
    debugger.execute("tbreak 4")
    debugger.execute("reverse-continue")
    assert variables(debugger) == {"v": 3, "unused": 27}
    assert lines(debugger, "reverse-next") == [3, 8, 7]


def test_variables_come_and_go_with_their_scopes(calls):
    debugger = calls.inspect(a=2, b=3).debug()
    for place in ("10", "13", "15 if i == 2", "16"):
        debugger.execute(f"break {place}")
    last = {"a": 2, "b": 3, "y": 19**8, "back": -3}
    for expected in (last | {"a": 9, "y": 10}, last | {"y": 19**4, "i": 2}, last):
        debugger.execute("continue")
        assert variables(debugger) == expected
    assert debugger.execute("print i") == "i = <not in scope>"
    assert "halted" in debugger.execute("continue")
    assert variables(debugger) == last | {"copy": 19**8}


@pytest.mark.parametrize("machine", MACHINES)
def test_the_rounds_of_a_stream(machine):
    source = "program p(xs: Fq[]) -> (y: Fq) {\ny = 0;\nfor x in xs {\nlet z = x * x;\ny += z;\n}\n}"
    debugger = compiled(source, machine=machine, optimise=False).inspect(xs=[2, 3]).debug()
    assert debugger.execute("frame").endswith("y = 0;")
    assert lines(debugger) == [3, 4, 5, 4, 5]
    debugger.execute("reverse-next")
    assert variables(debugger) == {"y": 4, "x": 3, "z": 9}


def test_stops_last_through_assembly_and_an_image(tmp_path):
    built = compiled(CALLS, machine=PIPELINED, optimise=False)
    (tmp_path / "p.s").write_text(built.assembly)
    assert pairc.assemble(tmp_path / "p.s").image == built.image


def test_a_program_that_has_no_room_for_dead_values_compiles_and_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tight.pair").write_text(
        "use bls12_381; program p(a: Fp12) -> (y: Fp) { let many = [a * a, a + a, a - 1, a + 1]; y = a.c0.c0.c0; }"
    )
    options = ["tight.pair", "-O0", "--set", "m2=16", "--set", "m1=16"]
    session = command("debug", *options, f"a={list(range(5, 17))}", "-ex", "continue", "-ex", "print y + 1")
    assert re.search(r"note: -O0 keeps less for the debugger: variables may be .* too small", session.stderr)
    assert session.stdout.endswith("y + 1 = 0x6\n")


def test_a_scheduled_machine_gives_up_an_index_rather_than_write_out_a_long_loop():
    source = "program p(x: Fp) -> (y: Fp) {\ny = x;\nfor i in 0..3000 {\nlet z = y * x;\ny = z;\n}\n}"
    executable = compiled(f"use bn256; {source}", optimise=False)
    assert "the index of a loop is optimised away" in losses(executable)[0]
    debugger = executable.inspect(x=2).debug()
    debugger.execute("next 5")
    assert variables(debugger) == {"x": 2, "y": 4, "i": "<optimised away>", "z": 8}


def test_optimised_code_has_no_stops():
    assert not stops_of(compiled(CALLS))
