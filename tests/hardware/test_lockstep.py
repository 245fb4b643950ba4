"""The whole core against the reference engine, through its bus and its retirement port."""

import pytest
from msgspec.structs import replace

from pairc.hardware import AmaranthBench, Core, CoreEngine, lock_step
from pairc.isa import Cause, Machine, PaircError, load_machine, read_description
from pairc.simulator import Host, random_program, run
from pairc.simulator.symbols import Symbols
from support.cores import NARROW, agreed, assembled, narrow_machine
from support.engines import mutated

SMALL = {"m2": 96, "instructions": 72}
PAIRS = ".input xs: Fp[2], stream\n.output ys: Fp[2], stream\n"


@pytest.mark.slow
def test_the_default_machine_agrees_on_a_random_program():
    machine = load_machine(timing="generated", settings={"m2": 48, "instructions": 72, "multiply_adds": 3})
    assert agreed(machine, random_program(machine, 0)).steps > 200


@pytest.mark.slow_except("axi4-lite-settings1")
@pytest.mark.parametrize(
    ("bus", "settings"),
    [
        ("wishbone", {}),
        ("axi4-lite", {"multiplier_word_bits": 24, "multiply_adds": 2}),
        ("wishbone", {"word_bits": 128, "multiplier_word_bits": 128, "m1": 50, "constants": 32, "instructions": 200}),
    ],
)
def test_other_parameters_agree_on_random_programs(bus, settings):
    machine = narrow_machine(**SMALL | settings)
    assert agreed(machine, random_program(machine, len(settings) + 1), bus=bus).steps > 200


@pytest.mark.slow
def test_a_fitted_timing_is_met_with_idle_cycles():
    machine = narrow_machine("slow-memory", **SMALL, issue=2, addition=3, **{"slow-memory.transfer": 2})
    assert machine.multiplication_cycles > machine.multiplier.cycles
    assert agreed(machine, random_program(machine, 5)).steps > 200


FAULTS = [
    (".word 0", Cause.ILLEGAL_WORD),
    ("nop", Cause.END_OF_CODE),
    ("jump 200", Cause.END_OF_CODE),
    ("micro 3", Cause.END_OF_CODE),
    ("micro f\n.microcode\nf: alpha.ret d[0], x[0]", Cause.ILLEGAL_WORD),
    ("copy m2[0], m2[14], 3", Cause.ADDRESS),
    ("clear m2[14], 3", Cause.ADDRESS),
    ("move2 ra, m1[7]", Cause.ADDRESS),
    ("move2 m1[7], ra", Cause.ADDRESS),
    ("move ra, c[22]", Cause.ADDRESS),
    # Addresses that would wrap to 0 in too few bits.
    ("index ra, 256\nget m2[0], m2[0], 256", Cause.ADDRESS),
    ("index ra, 16\nput m2[0], m2[0], 2", Cause.ADDRESS),
    ("bind m2[128], m2[0], m2[0]\ncall f\nf: bind d[0], x[0], x[0]\ncall g\ng: clear d[0], 1", Cause.ADDRESS),
    ("bind c[0], m2[0], m2[0]\ncall f\nf: move d[0], x[0]", Cause.CONSTANT_WRITTEN),
    ("bind c[21], m2[0], m2[0]\ncall f\nf: move d[1], x[0]", Cause.ADDRESS),
    (PAIRS + "receive m2[15], xs", Cause.ADDRESS),
    (PAIRS + "send c[21], ys", Cause.ADDRESS),
    (PAIRS + "bind c[21], m2[0], m2[0]\ncall f\nf: receive d[0], xs", Cause.CONSTANT_WRITTEN),
    (PAIRS + "bind c[21], m2[0], m2[0]\ncall f\nf: receive d[1], xs", Cause.ADDRESS),
    ("f: call f", Cause.CALL_OVERFLOW),
    ("return", Cause.CALL_UNDERFLOW),
    ("f: loop 2\njump f\nnext", Cause.LOOP_OVERFLOW),
    ("jump f\nloop 2\nf: next", Cause.LOOP_UNDERFLOW),
    ("count m2[99]", Cause.LOOP_UNDERFLOW),
]


@pytest.mark.parametrize(("text", "cause"), FAULTS)
def test_the_core_faults_where_the_model_does(text, cause):
    # The assembler would refuse addresses that the small machine lacks.
    image = assembled(narrow_machine(constants=32), text)
    assert agreed(narrow_machine(m1=8, m2=16), image).outcome.cause is cause


def test_a_modulus_that_the_machine_lacks_is_illegal():
    machine = narrow_machine()
    single = Machine(replace(machine.description, moduli={"p": "97"}), "generated")
    assert agreed(single, assembled(machine, "modulus 1")).outcome.cause is Cause.ILLEGAL_WORD


@pytest.mark.slow_except("1")
@pytest.mark.parametrize("seed", range(4))
def test_programs_with_arbitrary_words_agree(seed):
    machine = narrow_machine(**SMALL)
    image = mutated(machine, random_program(machine, seed), seed, 0.04)
    assert agreed(machine, image, cycle_limit=20_000).steps > 0


def test_a_base_may_grow_without_bound_while_it_is_not_used():
    text = "loop 2\nbind d[47], x[0], y[1]\nmicro f\ncall g\nnext\nhalt\ng: return\n.microcode\nf: loop 9\n"
    text += "bind d[7], x[0], y[0]\ncall.ret h\nh: next\nmove.ret x[0], x[0]"
    machine = narrow_machine(m1=8, m2=16)
    assert agreed(machine, assembled(machine, text)).outcome.counters.issued > 50


def test_an_instruction_that_only_a_description_has_is_in_the_core(tmp_path):
    """It is in a wider word too, which the host loads in two parts."""
    base = read_description("bls12-381")
    lines = ['extends = "bls12-381"', "[arithmetic.cube]", 'summary = "d = a³ − b"']
    lines += ['wide = ["t1 = a1 * a1", "t1 = t1 * a1", "t0 = a0 * a0", "t0 = t0 * a0", "d0 = t0 - b0", "d1 = t1 - b1"]']
    lines += ["[instruction]", "bits = 36", "[instruction.forms]"]
    lines += [f'{name}.bits = "{form.bits} 0000"' for name, form in base.instruction.forms.items()]
    lines += ['cube2 = { bits = "bbbbbbbbb 10110 aaaaaaaaa ddddddddd 0001", operation = "cube", width = 2 }']
    (tmp_path / "cubes.toml").write_text("\n".join(lines), encoding="utf-8")
    machine = load_machine(tmp_path / "cubes.toml", "generated", NARROW | {"m1": 8, "m2": 16})
    text = ".input a: Fp[2]\n.input b: Fp[2]\n.output r: Fp[2]\nmodulus 1\ncube2 r, a, b\nhalt"
    outcome = agreed(machine, assembled(machine, text), {"a": [5, 90], "b": [3, 96]}).outcome
    assert outcome.outputs["r"] == [(a**3 * pow(2, -128, 97) - b) % 97 for a, b in ((5, 3), (90, 96))]


STREAM = ".input xs: Fp, stream\nagain: receive m2[0], xs\nbranch again\nhalt"


def test_a_register_that_no_trace_shows_is_checked_too():
    machine = narrow_machine(m1=8, m2=16)
    image = assembled(machine, "halt")
    bench = AmaranthBench(Core(machine, replace(image.rom, constants=(1,))))
    assert "the register `rom` holds" in lock_step(machine, image, {}, bench).difference.message


def test_the_core_itself_must_refuse_an_element_that_does_not_fit():
    machine = narrow_machine(m1=8, m2=16)
    image = assembled(machine, PAIRS + "receive m1[7], xs")
    bench = AmaranthBench(Core(narrow_machine(m1=9, m2=15), image.rom))
    assert "the core takes 1 in `store`" in lock_step(machine, image, {}, bench).difference.message


def test_under_its_own_timing_no_wait_is_excused():
    for timing, excused in (("generated", False), ("slow-memory", True)):
        machine = narrow_machine(timing, m1=8, m2=16, **{"slow-memory.transfer": 1})
        image = assembled(machine, STREAM)
        engine = CoreEngine(machine, AmaranthBench(Core(machine, image.rom)))
        counters = Host(Symbols(machine, image), engine, {"xs": [[1], [2]]}).run().counters
        assert counters == run(image, {"xs": [[1], [2]]}, machine=machine).counters
        assert bool(engine.excused) == excused


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"q": "101"}, r"m0\[4\] is 0x.* in the trace"),
        ({"multiply_adds": 2}, "cycle is .* in the trace"),
        ({"call_stack": 1}, "fault is 5 in the trace, and 0 in the model"),
        ({"call_stack": 3}, "the model stops here: call stack overflow"),
    ],
)
def test_a_core_of_another_machine_is_found_out(settings, message):
    sizes = {"m1": 8, "m2": 16, "call_stack": 2}
    machine = narrow_machine(**sizes)
    image = assembled(machine, "modulus 1\nliteral ra, 7\nsquare rr, ra\nf: call f")
    bench = AmaranthBench(Core(narrow_machine(**sizes | settings), image.rom))
    with pytest.raises(PaircError, match=message):
        raise PaircError(lock_step(machine, image, {}, bench).difference)
