import random
from itertools import count, islice

import pytest
from msgspec.structs import replace
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from pairc.assembler import assemble
from pairc.isa import ArrayType, Code, Instruction, Operand, PaircError, Port, WordType, load_machine
from pairc.simulator import batch, lockstep, run, run_batch
from pairc.simulator.engines.native.jit import host_processor
from pairc.simulator.engines.native.lanes import LaneWords
from pairc.simulator.kit.drawing import SMALL_NUMBERS
from pairc.simulator.kit.random_programs import random_program
from support.programs import shipped

MACHINE = load_machine()
P = MACHINE.moduli[0]
PORTS = ".program test\n.input a: Fp\n.input b: Fp\n.output r: Fp\n"
SUM = assemble(PORTS + "add r, a, b\nhalt\n")


@pytest.fixture(params=["lanes", "one by one"])
def groups(request, monkeypatch):
    """Turns lanes on or off whatever the processor, and records the size of each group that kept together."""
    wide = request.param == "lanes"
    monkeypatch.setattr(lockstep, "fastest_lanes", lambda bits: LaneWords(bits, host_processor()) if wide else None)
    sizes, original = [], lockstep.Lockstep.run

    def recorded(self, jobs, cycle_limit):
        runs = original(self, jobs, cycle_limit)
        sizes.append(len(runs or ()))
        return runs

    monkeypatch.setattr(lockstep.Lockstep, "run", recorded)
    return wide, sizes


def agreed(image, inputs, **options):
    runs = list(run_batch(image, inputs, jobs=1, **options))
    assert runs == [run(image, each, engine="reference", **options) for each in inputs]
    return runs


def pairs(numbers):
    return [{"a": [number], "b": [P - 2]} for number in numbers]


def test_runs_share_lanes_and_keep_their_order(groups):
    wide, sizes = groups
    runs = agreed(SUM, pairs(range(21)))
    assert [each.outputs["r"] for each in runs] == [[(number - 2) % P] for number in range(21)]
    assert sizes == ([8, 8, 5] if wide else [1] * 21)


@pytest.mark.parametrize("seed", range(3))
def test_every_form_on_different_data_in_each_lane(groups, seed):
    """Without its branches and indices on data, a random program takes one path whatever M2 holds."""
    wide, sizes = groups
    image, generator = random_program(MACHINE, seed), random.Random(seed)

    def straightened(code, level):
        def straight(instruction):
            if instruction.form.operation.startswith("branch"):
                return Instruction(level.forms["jump"], instruction.arguments)
            if instruction.form.operation.startswith("index") and instruction.sources[0] not in small:
                return Instruction(level.forms["nop"], ())
            return instruction

        small = [Operand("m1", offset) for offset in range(SMALL_NUMBERS)]
        return Code(tuple(level.encode(straight(level.decode(word))) for word in code.words))

    signature = image.program.signature
    port = Port("data", ArrayType(WordType(1 << 384), 256), address=0)
    program = replace(
        image.program,
        signature=replace(signature, inputs=(*signature.inputs, port)),
        overlays=tuple(straightened(code, MACHINE.instruction) for code in image.program.overlays),
    )
    image = replace(
        image, program=program, rom=replace(image.rom, code=straightened(image.rom.code, MACHINE.microcode))
    )
    words = list(program.data.values())

    def inputs():
        streams = {
            each.name: [generator.sample(words, each.words) for _ in range(each.length)] for each in signature.inputs
        }
        return streams | {"data": generator.sample(words, 256)}

    agreed(image, [inputs() for _ in range(8)])
    assert sizes == ([8] if wide else [1] * 8)


@pytest.mark.parametrize(
    "body",
    [
        "move r, a\nbit a, 0\nbranch done\nadd r, a, b\ndone: halt",
        "move r, b\nloopword a, done\nadd r, r, b\nnext\ndone: halt",
        "index a, 0\ndigit r, b, 8\nhalt",
    ],
    ids=["branch", "loop", "index"],
)
def test_lanes_that_part_still_give_the_right_results(groups, body):
    agreed(assemble(PORTS + body), pairs([1] * 7 + [2] + [2] + [1] * 7 + list(range(8))))


def test_streams_of_the_same_and_of_different_lengths(groups):
    wide, sizes = groups
    image = assemble(
        ".program test\n.input xs: Fp, stream\n.output ys: Fp, stream\n"
        "more: receive m1[0], xs\nbranchnot done\ndouble m1[0], m1[0]\nsend m1[0], ys\njump more\ndone: halt"
    )
    agreed(image, [{"xs": [[run + each] for each in range(3 if run < 8 else run % 4)]} for run in range(16)])
    assert sizes == ([8, 0] + [1] * 8 if wide else [1] * 16)


def test_a_run_sees_nothing_of_the_one_before(groups):
    image = assemble(PORTS + "add r, m1[0], ra\nmove m1[0], a\nflag rb\nadd r, r, rb\nequal a, a\nhalt")
    assert [each.outputs["r"] for each in run_batch(image, pairs(range(24)), jobs=1)] == [[0]] * 24


def test_draws_depend_on_the_seed_alone(groups):
    image = assemble(".program test\n.input a: Fp, random\n.output r: Fp\nmove r, a\nhalt")
    first = list(run_batch(image, [{}] * 20, seed=1, jobs=1))
    assert len({each.outputs["r"][0] for each in first}) == 20
    assert first == list(run_batch(image, [{}] * 20, seed=1, jobs=3, engine="reference"))
    assert first != list(run_batch(image, [{}] * 20, seed=2))


def with_check(image):
    """Refuses odd numbers."""
    check = assemble(".program check\n.input a: Fp\n.output ok: Bool\nlow ra, a, 1\nzero ra\nflag ok\nhalt").program
    return replace(image, checks={"Fp": check})


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"a": [2], "b": [3]}, "the input `b` is not a valid Fp"),
        ({"a": [P + 1], "b": [2]}, "the input `a` is out of range"),
        ({"a": [2]}, "the input `b` is missing"),
        ({"a": [0], "b": [2]}, "cycle limit reached"),
    ],
)
def test_the_first_bad_run_is_named_after_those_before_it(groups, bad, message):
    image = with_check(assemble(PORTS + "zero a\nstuck: branch stuck\nmove r, a\nhalt"))
    good = {"a": [4], "b": [2]}
    runs = run_batch(image, [good] * 10 + [bad] + [good] * 20 + [{}], jobs=2, cycle_limit=1000)
    assert [each.outputs["r"] for each in islice(runs, 10)] == [[4]] * 10
    with pytest.raises(PaircError, match=f"(?s){message}.*in run 11 of the batch"):
        next(runs)


def test_inputs_are_checked_in_lanes_unless_they_are_trusted(groups):
    wide, sizes = groups
    agreed(with_check(SUM), [{"a": [2], "b": [4]}] * 8)
    assert sizes == ([8] * 3 if wide else [1] * 24)
    agreed(with_check(SUM), pairs([P] * 8), trust_inputs=True)


@pytest.mark.parametrize(("form", "fields"), [("overlay", 1 << 9), ("send", 0), ("receive", 7), ("next", 0)])
def test_a_fault_is_worded_as_in_a_single_run(groups, form, fields):
    code = Code((MACHINE.instruction.forms[form].match | fields,))
    image = replace(SUM, program=replace(SUM.program, overlays=(code,)))
    with pytest.raises(PaircError) as alone:
        run(image, pairs([1])[0])
    with pytest.raises(PaircError) as together:
        list(run_batch(image, pairs(range(8)), jobs=1))
    assert str(together.value) == f"{alone.value}\npairc: note: in run 1 of the batch"


def test_inputs_are_taken_only_a_little_ahead():
    numbers = count()
    results = run_batch(SUM, ({"a": [number], "b": [0]} for number in numbers), jobs=2)
    assert [each.outputs["r"] for each in islice(results, 500)] == [[number] for number in range(500)]
    assert next(numbers) <= 500 + 2 * batch.CHUNK * batch.CHUNKS_AHEAD


def test_checked_pairings_agree_with_arkworks(groups):
    wide, sizes = groups
    points = [(G1Point() * Scalar(number), G2Point() * Scalar(7 - number)) for number in range(8)]
    inputs = [{"p": p.to_compressed_bytes(), "q": q.to_compressed_bytes()} for p, q in points]
    for result, (p, q) in zip(shipped("pairing").run_batch(inputs, jobs=1), points, strict=True):
        assert b"".join(word.to_bytes(48, "little") for word in result.integers["e"]).hex() == str(GT.pairing(p, q))
    assert sizes == ([8] * 3 if wide else [1] * 24)


def test_an_empty_batch():
    assert list(run_batch(SUM, [])) == []


@pytest.mark.parametrize("jobs", [0, -1, 1025])
def test_the_number_of_jobs_is_bounded(jobs):
    with pytest.raises(PaircError, match="from 1 to 1024"):
        list(run_batch(SUM, [], jobs=jobs))
