"""Seeded random programs for a parallel machine: long ones that halt, and short ones that end in a fault.

A core trusts its schedule. So the faults are those of the sequencer, and never a busy unit or a taken port.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from pairc.isa import (
    ArrayType,
    Cause,
    EncodingError,
    FieldType,
    Image,
    Operand,
    PaircError,
    ParallelMachine,
    Port,
    Program,
    Rom,
    Signature,
    WordType,
)

from ..drawing import Items, Label, length, linked
from .passages import DEEPEST, STREAM_WORDS, Passage, Passages

ROUNDS = 3
# The room that a stage keeps for its hand-overs and `stage`, and that a program keeps for the way to its fault.
CLOSING_WORDS = 9
# Of every so many seeds, the last fills the instruction memory, or has the longest loop. Both are slow.
FILLS_MEMORY, LONGEST_LOOP = 8, 64
_SEQUENCER_FAULTS = (
    *(Cause.ILLEGAL_WORD, Cause.END_OF_CODE, Cause.CALL_OVERFLOW, Cause.CALL_UNDERFLOW),
    *(Cause.LOOP_OVERFLOW, Cause.LOOP_UNDERFLOW, Cause.ILLEGAL_WORD),
)


def causes(machine: ParallelMachine) -> tuple[Cause, ...]:
    """What successive seeds mean. Only the element of a stream can lie past the last register."""
    return (*_SEQUENCER_FAULTS, Cause.ADDRESS) if _has_streams(machine) else _SEQUENCER_FAULTS


def random_schedule(machine: ParallelMachine, seed: int) -> Image:
    """The same machine and seed give the same image. It takes no inputs, and gives the last stage's registers."""
    draft = _Draft(machine, seed)
    for stage in range(len(machine.stages)):
        passages = Passages(machine, stage, draft.dice)
        stages_left = len(machine.stages) - stage
        room = draft.room // stages_left
        for make in _scenes(machine, passages, seed):
            room -= draft.add(make(), room)
        if stages_left > 1:
            draft.close_stage(passages)
    draft.main.append(passages.word("halt"))
    gap = machine.memories.instructions - length(draft.main) - length(draft.routines)
    if seed % FILLS_MEMORY != FILLS_MEMORY - 1:
        gap = min(gap, draft.dice.randrange(16))
    draft.main += [passages.word("halt")] * gap
    return draft.image(f"random_{seed}")


def _scenes(machine: ParallelMachine, passages: Passages, seed: int) -> Iterator[Callable[[], Passage]]:
    room = machine.memories
    yield passages.straight
    yield passages.nested
    yield partial(passages.deepest_calls, min(room.call_stack, DEEPEST))
    yield partial(passages.deepest_loops, min(room.loop_stack, DEEPEST))
    if _has_streams(machine):
        yield passages.streams
    if seed % LONGEST_LOOP == LONGEST_LOOP - 1:
        yield passages.longest
    for _ in range(ROUNDS):
        yield passages.nested
    # A start that a machine's ports never allow must not keep this going.
    for _ in range(2 * len(passages.unused)):
        if passages.unused:
            yield passages.straight


def faulting_schedule(machine: ParallelMachine, seed: int) -> Image:
    """The fault is in any of the stages, after one legal passage."""
    draft, cause = _Draft(machine, seed), causes(machine)[seed % len(causes(machine))]
    passages = Passages(machine, 0, draft.dice)
    for stage in range(1, draft.dice.randrange(len(machine.stages)) + 1):
        draft.close_stage(passages)
        passages = Passages(machine, stage, draft.dice)
    draft.add(passages.straight(), draft.room)
    draft.main += _ending(machine, passages, cause, draft.dice)
    return draft.image(f"fault_{seed}")


def _ending(machine: ParallelMachine, passages: Passages, cause: Cause, dice: random.Random) -> Items:
    """Words follow the one that faults, wherever they can, so that a core which misses the fault shows it."""
    word, again = passages.word, Label()
    pause = word("wait", dice.randint(2, 4))
    endings: dict[Cause, Items] = {
        Cause.END_OF_CODE: [pause],
        Cause.CALL_OVERFLOW: [again, pause, word("call", again)],
        Cause.CALL_UNDERFLOW: [pause, word("return")],
        Cause.LOOP_UNDERFLOW: [pause, word("next")],
    }
    if cause is Cause.END_OF_CODE:
        return endings[cause]
    if cause is Cause.ILLEGAL_WORD:
        items: Items = [pause, _illegal_word(machine, dice)]
    elif cause is Cause.LOOP_OVERFLOW:
        items = [pause, word("loop", 2)] * (machine.memories.loop_stack + 1)
    elif cause is Cause.ADDRESS:
        items = [pause, word("send", Operand("r", machine.sizes["r"] - 1), 0)]
    else:
        items = endings[cause]
    return [*items, pause, word("halt")]


def _illegal_word(machine: ParallelMachine, dice: random.Random) -> int:
    """An unused opcode, a bit of padding, a register that is not there, a result in `old`, or a count of 0."""
    level = machine.instruction
    while True:
        form = dice.choice(list(level.forms.values()))
        word = form.match
        for each in form.fields:
            word |= dice.choice((0, dice.getrandbits(each.bits))) << each.shift
        word ^= dice.choice((0, 1 << dice.randrange(level.bits)))
        with suppress(EncodingError):
            level.decode(word)
            continue
        return word


def _has_streams(machine: ParallelMachine) -> bool:
    return machine.memories.streams and machine.sizes["r"] >= max(STREAM_WORDS)


class _Draft:
    """`room` is the words that passages may still take."""

    def __init__(self, machine: ParallelMachine, seed: int) -> None:
        self._machine = machine
        self.dice = random.Random(seed)
        self.main: Items = []
        self.routines: Items = []
        self.room = machine.memories.instructions - CLOSING_WORDS * len(machine.stages)

    def add(self, passage: Passage, room: int) -> int:
        """The words that it takes. One for which there is no room is left out."""
        if len(passage) > room:
            return 0
        self.main += passage.main
        self.routines += passage.routines
        self.room -= len(passage)
        return len(passage)

    def close_stage(self, passages: Passages) -> None:
        self.main += passages.handovers().main

    def image(self, name: str) -> Image:
        machine, items = self._machine, self.main + self.routines
        if length(items) > (room := machine.memories.instructions):
            raise PaircError(f"`{name}` needs {length(items)} instructions, and the machine holds {room}")
        data = {register: self._value() for register in range(machine.sizes["r"])}
        program = Program(name, self._signature(), tuple(linked([items], machine.instruction)), data)
        return Image(machine.description, Rom(), program)

    def _value(self) -> int:
        """Mostly an element, or one at an edge. Only where words also hold integers may it be above the modulus."""
        dice, machine = self.dice, self._machine
        limit = 1 << machine.word_bits if machine.word_operations else machine.moduli[0]
        modulus = dice.choice(machine.moduli)
        edge = dice.choice((0, modulus, 1 << dice.randrange(machine.word_bits))) + dice.randint(-1, 1)
        [value] = dice.choices((dice.randrange(modulus), dice.randrange(limit), edge), weights=(2, 1, 1))
        return value % limit

    def _signature(self) -> Signature:
        machine = self._machine
        word: WordType | FieldType = machine.field_types[0]
        if machine.word_operations:
            word = WordType(1 << machine.word_bits)
        inputs, outputs = [], []
        for number, words in enumerate(STREAM_WORDS if _has_streams(machine) else ()):
            element = ArrayType(word, words)
            inputs.append(Port(f"noise{number}", element, length=self.dice.randrange(4 - 2 * number), random=True))
            outputs.append(Port(f"sent{number}", element))
        address = 0
        for name, file in machine.description.files.items():
            if file.stage == len(machine.stages) - 1:
                outputs.append(Port(f"in_{name}", ArrayType(word, file.registers), address))
            address += file.registers
        return Signature(tuple(inputs), tuple(outputs))
