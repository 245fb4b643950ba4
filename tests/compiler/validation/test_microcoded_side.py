"""Planted miscompilations: each kind of slip in the back end, and every single word of a program, must be caught."""

import pytest
from msgspec.structs import replace

import pairc
from pairc.catalogue import LIBRARY
from pairc.compiler import Options, compile_source
from pairc.compiler.backend.common import parallel_copy
from pairc.compiler.backend.microcoded import convention, emission, lifetimes, registers
from pairc.compiler.validation import Miscompilation, validate
from pairc.isa import (
    Code,
    EncodingError,
    Instruction,
    Operand,
    load_machine,
    machine_of,
    read_rom,
    serialise,
    with_settings,
)

MACHINE = load_machine()
SOURCE = """use private bls12_381;
fn mix(a: Fp6, b: Fp6) -> Fp6 { let (others, norm) = adjugate(a * b); return others * b + Fp6(norm) - a; }
program p(a: Fp6, b: Fp6, secret k: Fq, n: Word, table: Fp2[5], xs: Fp[]) -> (y: Fp6, z: Fp2, m: Fq) {
    var (u, v) = (a, b);
    for i in 0..n { (u, v) = (v, mix(u, v)); }
    for i in 0..3 { u = Fp6(u.c1, u.c2, u.c0); v = adjugate(v)[0] * v * u; v = adjugate(v)[0]; }
    z = 0;
    for i in reverse 0..5 { z = select(bit(Word(k), i), z * table[i], z + table[4 - i]); }
    for x in xs { if x == table[0].c0 { z = z * x; } else { z = z - x; } }
    (y, m) = (mix(u, v), k * k - 1);
}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("validation") / "p.pair"
    path.write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def compilation(source):
    return compile_source(source, MACHINE, Options(LIBRARY))


def is_caught(compilation, program=None, rom=None):
    image = compilation.image
    try:
        validate(compilation.function, program or image.program, MACHINE, rom or image.rom)
    except Miscompilation:
        return True
    return False


def mutated(level, word):
    """The word with its last operand or number changed a little, or None if it has none."""
    instruction = level.decode(word)
    *rest, last = instruction.arguments or (None,)
    if instruction.form.operation == "bind":
        rest, last = (rest[0], rest[1] + 1), last + -1
    for step in (-1, 1) if last is not None else ():
        if isinstance(last, Operand) and (last + step).offset < 0:
            continue
        try:
            return level.encode(Instruction(instruction.form, (*rest, last + step), instruction.returns))
        except EncodingError:
            continue
    return None


def test_a_right_program_passes_with_nothing_left_unchecked(compilation):
    assert validate(compilation.function, compilation.image.program, MACHINE, compilation.image.rom).gaps == []


def test_a_change_to_any_instruction_is_caught_or_harmless(compilation, source):
    def outputs(program):
        executable = pairc.Executable(replace(compilation.image, program=program), MACHINE, source)
        table = [[number, 1] for number in range(2, 7)]
        return executable.run(a=[1, 2, 3, 4, 5, 6], b=[7, 8, 9, 1, 2, 3], k=21, n=3, table=table, xs=[2, 5, 2]).outputs

    program = compilation.image.program
    (words,) = (each.words for each in program.overlays)
    mutants = [
        replace(program, overlays=(Code((*words[:address], word, *words[address + 1 :])),))
        for address, each in enumerate(words)
        if (word := mutated(MACHINE.instruction, each))
    ]
    # Such as a jump that lands one word early, on a `modulus` that changes nothing.
    passed = [mutant for mutant in mutants if not is_caught(compilation, mutant)]
    assert len(mutants) > 60
    assert len(passed) <= 2
    assert all(outputs(mutant) == outputs(program) for mutant in passed)


def test_a_change_to_any_word_of_a_routine_or_a_constant_is_caught(compilation):
    rom = compilation.image.rom
    words, routine = rom.code.words, next(each for each in rom.routines if each.name == "mul(Fp6, Fp6)")
    end = next(at for at in range(routine.entry, len(words)) if MACHINE.microcode.decode(words[at]).returns)
    for address in range(routine.entry, end + 1):
        changed = (*words[:address], mutated(MACHINE.microcode, words[address]), *words[address + 1 :])
        assert is_caught(compilation, rom=replace(rom, code=Code(changed)))
    assert is_caught(compilation, rom=replace(rom, constants=tuple(each + 1 for each in rom.constants)))


def test_a_call_stack_that_overflows_inside_the_rom_is_caught(tmp_path):
    (tmp_path / "p.pair").write_text("use bls12_381; program p(a: Fp12, b: Fp12) -> (y: Fp12) { y = a * b; }")
    done = compile_source(tmp_path / "p.pair", MACHINE, Options(LIBRARY))
    shallow = machine_of(with_settings(MACHINE.description, {"call_stack": 1}))
    with pytest.raises(Miscompilation, match="the call stack overflows in the ROM's"):
        validate(done.function, done.image.program, shallow, done.image.rom)


def never_conflicts(self, other):
    return True


def forgets_clobbers(routine, label, original=convention.Interface.of_routine):
    return original(replace(routine, clobbers=()), label)


def keeps_the_flag(self, word, position=0, original=emission.Emitter._set_flag):
    if self._flag is None:
        self._flag = word, position
    original(self, word, position)


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (lifetimes.Occupancy, "admits", never_conflicts),
        (convention.Interface, "of_routine", forgets_clobbers),
        (emission.Emitter, "_set_modulus", lambda self, number: None),
        (emission.Emitter, "_set_flag", keeps_the_flag),
        (parallel_copy, "_is_safe", lambda move, readers, at_once: True),
        (registers, "_holds", lambda held, wanted: held is not None and held[0].space == wanted[0].space),
    ],
    ids=["shared place", "clobber", "modulus", "stale flag", "order of moves", "stale M0"],
)
def test_a_faulty_pass_is_caught(owner, name, fault, source, monkeypatch):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(pairc.PaircError, match="fails validation"):
        pairc.compile(source)


def test_a_manifest_that_lies_about_aliasing_is_caught(tmp_path):
    rom = read_rom(MACHINE.description.rom)
    assert any("x" not in each.may_alias for each in rom.routines if each.name == "adjugate(Fp6)")
    lying = replace(rom, routines=tuple(replace(each, may_alias=("x", "y")) for each in rom.routines), name="lying")
    (tmp_path / "lying.rom").write_text(serialise(lying))
    path = tmp_path / "p.pair"
    path.write_text(
        "use private bls12_381; program p(a: Fp6, n: Word) -> (y: Fp6) { y = a; for i in 0..n { y = adjugate(y)[0]; } }"
    )
    pairc.compile(path)
    with pytest.raises(pairc.PaircError, match="does not give the IR's result at these bases"):
        pairc.compile(path, microcode=tmp_path / "lying.rom")
