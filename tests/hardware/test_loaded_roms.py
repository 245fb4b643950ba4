"""The core of a machine that loads its ROM and its moduli."""

import random
from itertools import count

import pytest

import pairc.assembler
from pairc.hardware import AmaranthBench, Core, CoreEngine, Refused, lock_step, system_rdl
from pairc.hardware.core import core_key
from pairc.hardware.host_interface import MAP
from pairc.isa import Cause, Rom, core_identity, load_machine
from pairc.isa.registers import Command, FaultCode, State
from pairc.simulator.system.coprocessor import Coprocessor
from pairc.simulator.system.units import Misuse
from support.cores import assembled

SMALL = {"word_bits": 64, "multiplier_word_bits": 32, "m1": 8, "m2": 16, "microcode": 4, "constants": 3}
MACHINE = load_machine("universal", settings=SMALL | {"loadable_moduli": 3})
FULL, MERSENNE = 2**64 - 59, 2**61 - 1


def program(moduli, text):
    lines = "".join(f".modulus m{number} = {modulus}\n" for number, modulus in enumerate(moduli))
    image = pairc.assembler.assemble(f"{lines}.type W = word(2 ** 64)\n.output y: W[3]\n{text}", machine=MACHINE)
    return pairc.isa.machine_of(image.machine), image


PRODUCTS = """modulus 2\nmul y, c[0], c[1]\nmodulus 0\nadd rr, ra, rb
move y + 1, rr\nmodulus 1\nbind y + 2, c[0], c[1]\nmicro f\nhalt
.microcode\n.constant 2 ** 64 - 60, 2 ** 63 + 5, 9\nf: mul.ret d[0], x[0], y[0]"""


def test_one_core_runs_programs_with_other_moduli_in_turn():
    bench = AmaranthBench(Core(MACHINE, Rom()))
    a, b = 2**64 - 60, 2**63 + 5
    for moduli in ((FULL, MERSENNE, 97), (MERSENNE, 2**64 - 1, FULL)):
        machine, image = program(moduli, PRODUCTS)
        result = lock_step(machine, image, {}, bench)
        assert result.difference is None, result.difference.render()
    assert result.outcome.outputs["y"][0] == a * b * pow(2, -64, FULL) % FULL


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("copy y, c[0], 3\nhalt\n.microcode\n.constant 7", [7, 0, 0]),
        ("modulus 1\nhalt\n.microcode", Cause.ILLEGAL_WORD),
        ("micro 0\nhalt\n.microcode", Cause.END_OF_CODE),
    ],
)
def test_nothing_of_an_earlier_rom_shows_through(text, outcome):
    bench = AmaranthBench(Core(MACHINE, Rom()))
    machine, image = program((FULL, MERSENNE, 97), PRODUCTS)
    CoreEngine(machine, bench, image.rom)
    result = lock_step(*program((97,), text), {}, bench)
    assert result.difference is None, result.difference.render()
    assert (result.outcome.cause if isinstance(outcome, Cause) else result.outcome.outputs["y"]) == outcome


def test_a_resident_rom_is_not_loaded_again_and_a_load_takes_no_more_than_is_counted():
    bench, (machine, image) = AmaranthBench(Core(MACHINE, Rom())), program((FULL, MERSENNE, 97), PRODUCTS)
    CoreEngine(machine, bench, image.rom)
    first = bench.cycle
    CoreEngine(machine, bench, image.rom)
    assert 0 < first - (bench.cycle - first) <= machine.rom_cycles(1, 3)


def test_random_accesses_get_the_simulated_chips_answers():
    bench, clock = AmaranthBench(Core(MACHINE, Rom())), count(step=10_000)
    chip = Coprocessor(lambda: next(clock), MACHINE, Rom(), "native", 10_000)
    generator, seen = random.Random(1), set()
    halt = assembled(MACHINE.with_moduli({"p": 97}), "halt").program.overlays[0].words[0]

    def both(name, value=None, index=0):
        answers = []
        offset = MAP[name].offset + 4 * index
        for read, write, place in ((bench.read, bench.write, (offset,)), (chip.read, chip.write, (name, index))):
            try:
                answers.append(read(*place) if value is None else write(*place, value))
            except (Refused, Misuse):
                answers.append("refused")
        assert answers[0] == answers[1], (name, value, index)
        return answers[0]

    def settle():
        bench.await_interrupt(MACHINE.wipe_cycles)
        seen.add((both("status"), both("fault_cause")))

    both("clock", 1)
    for _ in range(300):
        match generator.choice(["rom", "constant", "modulus", "modulus", "microcode", "name", "name", "run", "wipe"]):
            case "rom":
                both("command", Command.LOAD_ROM)
            case "constant":
                seen.add(("constant", both("command", Command.ADD_CONSTANT)))
            case "modulus":
                # This modulus and its inverse are alike in the digit that the core keeps.
                both("word", 0xFFFFFFFF if len(chip._loaded._moduli) % 2 == 0 else 1)
                seen.add(("modulus", both("command", Command.ADD_MODULUS)))
            case "microcode":
                seen.add(("microcode", both("microcode", generator.getrandbits(generator.choice([24, 24, 25])))))
            case "name":
                seen.add(("name", both("digest", generator.getrandbits(32), generator.choice([0, 1, 2, 3, 3, 3]))))
            case "run":
                both("command", Command.LOAD)
                both("code", halt)
                both("command", Command.START)
                settle()
            case "wipe":
                both("command", Command.WIPE)
                settle()
        both("digest", index=generator.randrange(4))
    both("rom")
    assert {(State.HALT, FaultCode.NONE), (State.FAULT, FaultCode.UNNAMED_ROM)} <= seen
    assert {
        (name, answer) for name in ("constant", "modulus", "microcode", "name") for answer in (None, "refused")
    } <= seen


def test_the_core_and_its_registers_do_not_depend_on_the_program():
    one, other = program((97,), "halt"), program((FULL, MERSENNE, 97), PRODUCTS)
    assert core_key(one[0], one[1].rom) == core_key(other[0], other[1].rom) == core_key(MACHINE, Rom())
    text = system_rdl(one[0], one[1].rom.identity)
    assert text == system_rdl(other[0], other[1].rom.identity)
    assert "digest[4] @ 0x40" in text and "LOAD_ROM = 11" in text
    assert "digest[4]" not in system_rdl(load_machine()) and "LOAD_ROM" not in system_rdl(load_machine())


def test_a_core_that_is_built_keeps_its_identity():
    """A new field in the schema of descriptions could change it, and then no new header would run on an old core."""
    assert core_identity(load_machine("universal")) == 0x041BE37D
