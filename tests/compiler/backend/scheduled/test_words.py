"""The optional operations: selection, comparison, shifts, a second modulus, banks and streams."""

from itertools import product
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import pairc
from pairc.catalogue import LIBRARY
from pairc.compiler import Options, compile_source
from pairc.compiler.validation import Miscompilation, validate
from pairc.isa import Rom, load_machine
from support.groups import P, Q
from support.programs import compiled
from support.random_sources import FEATURES, RandomProgram
from support.scheduled import PRIME, compile_for, describe, stage

PIPELINED = "bls12-381-pipelined"


def on_pipelined(source, **options):
    return compiled(source, machine=PIPELINED, **options)


@settings(max_examples=settings().max_examples)
@given(seed=st.integers(0, 1 << 32), optimise=st.booleans())
def test_random_programs_give_what_the_evaluator_does(seed, optimise, tmp_path_factory):
    random = Random(seed)
    features = {name for name in FEATURES if name not in ("limits", "groups") and random.random() < 0.5}
    program = RandomProgram(random, statements=8, features=features)
    try:
        executable = pairc.compile(
            program.write(tmp_path_factory.mktemp("r"), None), machine=PIPELINED, optimise=optimise
        )
    except pairc.PaircError as error:
        assume("needs a loop's count at compile time" not in str(error))
        raise
    inputs = program.draw_inputs()
    assert executable.run(program.given(inputs)).integers == program.evaluate(inputs)


def test_words_and_both_fields_at_their_edges():
    program = on_pipelined("""program f(w: Word, i: Word, x: Fp, k: Fq) -> (a: Word[5], y: Fp, l: Fq, less: Bool) {
        let wide = w << 200;
        a = [wide >> 190, w % 1024, digit(w, i, 7), wide + w, Word(k) - w];
        (y, l, less) = (x * Fp(wide) - 3, k * Fq(x) - Fq(wide), w < i);
    }""")
    for w, i, (x, k) in product((0, 1, 2**184 - 1, P - 1), (0, 54, 55, 2**200), ((0, 0), (P - 1, Q - 1), (Q, 5))):
        wide = (w << 200) % 2**384
        assert program.run(w=w, i=i, x=x, k=k).integers == {
            "a": [wide >> 190, w % 1024, w >> min(7 * i, 384) & 127, (wide + w) % P, (k - w) % P],
            "y": (x * wide - 3) % P,
            "l": (k * x - wide) % Q,
            "less": w < i,
        }


def test_an_index_that_data_decides_visits_every_entry():
    program = on_pipelined("""program f(t: Fp2[3], i: Word, j: Word) -> (x: Fp2, u: Fp2[3]) {
        u = t; u[i % 2] = t[2] * 2; x = u[1 + j % 2];
    }""")
    cycles = set()
    for i, j in product(range(2), repeat=2):
        table = [[1, 2], [3, 4], [5, 6]]
        result = program.run(t=table, i=i, j=j)
        table[i] = [10, 12]
        assert result.integers == {"x": table[1 + j], "u": table}
        cycles.add(result.cycles)
    assert len(cycles) == 1


def test_a_counter_that_a_loop_carries_may_decide_a_count():
    program = on_pipelined("""program f(x: Fp) -> (y: Fp) {
        var n: Word = 1; y = x;
        rolled for _ in 0..5 { for _ in 0..n { y = y * x + 1; } n += n; }
    }""")
    assert program.run(x=3).integers["y"] == sum(3**power for power in (32, *range(31)))


STREAMS = """program f(xs: Fq[], untrusted ws: Fp2[], a: Fp) -> (partial: Fq[], total: Fp2) {
    var sum: Fq = 0; total = a;
    for x, w in xs, ws { sum += x * x; partial.push(sum); total = total * a + w; }
}"""


@pytest.mark.parametrize("length", [0, 1, 3])
def test_streams_take_the_cycles_that_the_check_proves(length):
    program = on_pipelined(STREAMS)
    result = program.run(xs=[2, 3, 4][:length], ws=[[1, 5], [2, 6], [3, 7]][:length], a=10)
    total = {0: [10, 0], 1: [101, 5], 3: [10123, 567]}[length]
    assert result.integers == {"partial": [4, 13, 29][:length], "total": total}
    assert pairc.simulator.check(program.image).timing.cycles(length) == (result.cycles, result.cycles)


def test_a_long_loop_in_a_stream_is_overlapped():
    program = on_pipelined("""program f(xs: Fp[], m: Fp) -> (ys: Fp[]) {
        for x in xs { var y = x; for i in 0..20 { y = y * m + x; } ys.push(y); }
    }""")
    factor = sum(3**i for i in range(21))
    for xs in ([], [5, P - 1]):
        assert program.run(xs=xs, m=3).integers["ys"] == [x * factor % P for x in xs]
    assert any("a round begins every" in line for line in program.explanation)


def test_its_assembly_gives_the_same_image(tmp_path):
    program = on_pipelined(STREAMS)
    program.write(tmp_path)
    again = pairc.compile(tmp_path / "f.s")
    assert again.image.program.overlays[0].words == program.image.program.overlays[0].words


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("program f(x: Fp, n: Word) -> (y: Fp) { y = x; for _ in 0..n % 4 { y *= x; } }", "needs a loop's count"),
        ("program f(t: Fp[2]) -> (y: Fp) { y = 0; rolled for i in 0..Word(3) { y += t[i]; } }", "must be known"),
    ],
)
def test_what_no_fixed_schedule_can_do_is_refused(source, message):
    with pytest.raises(pairc.PaircError, match=message):
        on_pipelined(source)


def with_operations(*kinds, **sequencer):
    files, units = stage(files={"main": {"registers": 32, "banks": 4, "read_ports": 1, "write_ports": 1}})
    units["logic"] = ({kind.replace(" ", "_"): {"computes": kind, "latency": 1} for kind in kinds}, {})
    return describe("prime", (files, units), **sequencer)


@pytest.mark.parametrize("kinds", [("select",), ("equal",), ("select", "equal")], ids="+".join)
def test_each_operation_serves_by_itself(tmp_path, kinds):
    source = "program f(x: Fq, y: Fq) -> (z: Fq, differ: Bool) { differ = x != y; z = select(differ, x * y, -x); }"
    program = compile_for(with_operations(*kinds), tmp_path, source)
    assert program.run(x=3, y=5).integers == {"z": 15, "differ": True}
    assert program.run(x=3, y=3).integers == {"z": PRIME - 3, "differ": False}
    assert (program.cost().multiplications <= 3) == (len(kinds) == 2)


@pytest.mark.parametrize("kinds", [(), ("select",), ("equal",)], ids="+".join)
def test_words_above_the_modulus_need_selection_and_comparison(tmp_path, kinds):
    source = "#[bytes] record B { w: Word } program f(a: B, b: B) -> (same: Bool) { same = a == b; }"
    with pytest.raises(pairc.PaircError, match="can pass the modulus, and so needs units"):
        compile_for(with_operations("shift left", *kinds), tmp_path, source)
    with pytest.raises(pairc.PaircError, match="`a` may have a word that is no element"):
        compile_for(with_operations("less", *kinds), tmp_path, source, strict=True)
    program = compile_for(with_operations("select", "equal"), tmp_path, source, strict=True)
    assert program.run(a=f"{PRIME:06x}", b="000000").integers == {"same": False}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("banks", 7, "do not divide into 7 banks"),
        ("more_moduli", [], "`mulq` has a modulus that"),
        ("more_moduli", ["15"], "odd prime"),
        ("more_moduli", [str(2**521 - 1)], "no other modulus may be longer"),
        ("logic.operations", ["move"], 'need units that compute "equal" and "select"'),
    ],
)
def test_a_description_that_makes_no_machine_is_refused(key, value, message):
    with pytest.raises(pairc.PaircError, match=message):
        load_machine(PIPELINED, settings={key: value})


def test_the_validator_catches_a_change_of_any_operation_or_number(tmp_path):
    (tmp_path / "f.pair").write_text("""use bls12_381;
        program f(w: Word, i: Word, x: Fp, k: Fq) -> (y: Fp, l: Fq, v: Word) {
            y = select(w < i && !(k == 7), x * x, -x); l = k * k + Fq(w >> 3); v = digit(w, i, 2) + i % 8;
        }""")
    machine = load_machine(PIPELINED)
    compilation = compile_source(tmp_path / "f.pair", machine, Options(LIBRARY))
    program, level = compilation.image.program, machine.instruction
    (code,) = program.overlays
    twins = {"mul": "mulq", "mulq": "mul", "add": "sub", "addq": "subq", "less": "equal", "equal": "less", "shr": "shl"}
    planted = 0
    for address, word in enumerate(code.words):
        unit, _, operation = level.decode(word).form.mnemonic.partition(".")
        form, mutants = level.decode(word).form, []
        if operation in twins:
            mutants.append(word ^ form.match ^ level.forms[f"{unit}.{twins[operation]}"].match)
        if unit == "logic" and form.fields[-1].letter == "n":
            mutants.append(word ^ 1 << form.fields[-1].shift)
        for mutant in mutants:
            words = (*code.words[:address], mutant, *code.words[address + 1 :])
            with pytest.raises(Miscompilation):
                validate(compilation.function, replace(program, overlays=(replace(code, words=words),)), machine, Rom())
            planted += 1
    assert planted > 12
