"""Holding one engine against another, on programs that may do anything."""

import random

from msgspec.structs import replace

from pairc.isa import BASES, Code, Image, Instruction, Operand, PaircError, Program, Rom, Signature
from pairc.simulator.engines.native.engine import NativeEngine
from pairc.simulator.engines.reference import ReferenceEngine
from pairc.simulator.host import Host
from pairc.simulator.symbols import Symbols


def tolerant_reference(machine, rom):
    """The reference engine with every word written, since only it can tell a word that never was."""
    engine = ReferenceEngine(machine, rom)
    engine.memories = {space: engine.memory(space) for space in machine.sizes}
    return engine


def outcome(machine, image, engine_class, cycle_limit=100_000, inputs=None):
    """The run and all four memories; or the message and the fault behind it."""
    engine = engine_class(machine, image.rom)
    try:
        run = Host(Symbols(machine, image), engine, inputs or {}, seed=1).run(cycle_limit)
    except PaircError as error:
        return str(error), error.__cause__ and error.__cause__.args
    return run, {space: engine.memory(space) for space in machine.sizes}


def agreed_outcome(machine, image, **options):
    expected = outcome(machine, image, tolerant_reference, **options)
    assert outcome(machine, image, NativeEngine, **options) == expected
    return expected


def raw_word(level, generator):
    """Mostly a form with any bits in its fields, which are often small; sometimes any bits at all."""
    if generator.random() < 0.02:
        return generator.getrandbits(level.bits)
    form = generator.choice(list(level.forms.values()))
    word = form.match
    for field in form.fields:
        word |= generator.getrandbits(generator.choice((2, field.bits, field.bits))) % (1 << field.bits) << field.shift
    return word | (form.return_bit is not None and generator.random() < 0.2) << level.bits - 1


def mutated(machine, image, seed, rate):
    """The image with that share of its words replaced by raw ones."""
    generator = random.Random(seed)

    def mutate(code, level):
        return Code(tuple(raw_word(level, generator) if generator.random() < rate else word for word in code.words))

    overlays = tuple(mutate(code, machine.instruction) for code in image.program.overlays)
    rom = replace(image.rom, code=mutate(image.rom.code, machine.microcode))
    return replace(image, rom=rom, program=replace(image.program, overlays=overlays))


def random_loop(machine, generator):
    """A loop of arithmetic on few places, which often overlap, within a call whose bases point among them."""
    level = machine.instruction
    others = ("shr", "low", "bit", "less", "zero2", "flag", "literal")
    forms = [form for form in level.forms.values() if form.steps or form.mnemonic in others]
    direct = [Operand(space, offset) for space in ("m1", "m2") for offset in range(3)]
    places = direct + [Operand(base, offset) for base in BASES for offset in range(2)]
    places += [Operand("m0", pair) for pair in range(3)] * 4

    def word(mnemonic, *arguments):
        return level.encode(Instruction(level.forms[mnemonic], arguments))

    body = []
    for form in generator.choices(forms, k=generator.randint(2, 8)):
        arguments = [
            generator.randrange(99) if each.letter == "n" else generator.choice(places) for each in form.fields
        ]
        body.append(word(form.mnemonic, *arguments))
    start = [word("copy", direct[0], Operand("m2", 4), 4), word("bind", *generator.choices(direct, k=3))]
    words = (*start, word("call", 4), word("halt"), word("loop", 13), *body, word("next"), word("return"))
    data = {address: generator.randrange(machine.moduli[0]) for address in range(8)}
    return Image(machine.description, Rom(), Program("loop", Signature(), (Code(words),), data))
