"""An image's words as slots for the executor, translated a straight run at a time as execution reaches them."""

import sys
from collections.abc import Callable, Iterable
from ctypes import sizeof
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from pairc.isa import BASES, M0_WORDS, EncodingError, Instruction, Machine, Operand, micro

from .kernels import Kernel, kernels_of
from .layout import FIRST_OPCODE, KEEPS, NEEDS, ORIGINS, SECTIONS, SLOT_BYTES, Slot, Stop, Totals, origin_of

ALL_OF_M0 = (1 << M0_WORDS) - 1
# Longer than any memory or word, and small enough that no address or shift made from it overflows.
HUGE = 1 << 20
# How many of each are remembered.
MOST_WORDS, MOST_SECTIONS = 1 << 15, 1 << 10

Key = TypeVar("Key")
Made = TypeVar("Made")


class WordOperand(NamedTuple):
    """An operand's place, in words; its pair of M0; and how far past the place the words lie that pass there."""

    name: micro.OperandName
    place: Operand
    pair: int
    staged: range

    @property
    def in_m0(self) -> range:
        return range(2 * self.pair, 2 * self.pair + len(self.staged))


@dataclass
class TranslatedWord:
    """A slot that sums up only itself, and the words of M0 that it reads and writes, as sets of bits.

    `optional` has the writes that it can skip, by their bit of `KEEPS`. A word that faults has no kernel.
    """

    slot: Slot
    ends_run: bool
    kernel: Kernel | None = None
    operands: tuple[WordOperand, ...] = ()
    reads: int = 0
    writes: int = 0
    optional: dict[int, int] = field(default_factory=dict)


_FAULT = TranslatedWord(Slot(opcode=Stop.FAULT), ends_run=True, reads=ALL_OF_M0)


class Translator:
    """`kernels` are in the order of their opcodes, and `kernels_text` spells out all their templates."""

    def __init__(self, machine: Machine, word_bytes: int) -> None:
        self.machine = machine
        self.word_bytes = word_bytes
        by_form = kernels_of(machine)
        # Sorted, so that the order of a description's forms needs no executor of its own.
        texts = {kernel: repr(kernel) for kernel in set(by_form.values())}
        self.kernels = tuple(sorted(texts, key=texts.__getitem__))
        self.kernels_text = "\n".join(sorted(texts.values()))
        opcodes = {kernel: opcode for opcode, kernel in enumerate(self.kernels, FIRST_OPCODE)}
        self._opcodes = {form_at_width: opcodes[kernel] for form_at_width, kernel in by_form.items()}
        self.halting = {opcode for each, opcode in opcodes.items() if each.request and each.request.kind == "halt"}
        self._words: dict[tuple[int, int], TranslatedWord] = {}
        self._sections: dict[tuple[int, tuple[int, ...]], bytearray] = {}

    def kernel(self, opcode: int) -> Kernel:
        return self.kernels[opcode - FIRST_OPCODE]

    def known(self, section: int, code: tuple[int, ...]) -> bytearray:
        """A slot for each word: untranslated, unless some core has come to it before."""
        return memoised(self._sections, (section, code), lambda: bytearray(len(code) * SLOT_BYTES), MOST_SECTIONS)

    def run(self, section: int, code: tuple[int, ...], start: int) -> bytes:
        """The slots from one address to the first word that may go elsewhere. Any of them is a valid entry."""
        slots = b"".join(map(bytes, summed_up(self.words_of_run(section, code, start), start)))
        within_code = slots[: max(len(code) - start, 0) * SLOT_BYTES]
        self.known(section, code)[start * SLOT_BYTES : start * SLOT_BYTES + len(within_code)] = within_code
        return slots

    def words_of_run(self, section: int, code: tuple[int, ...], start: int) -> list[TranslatedWord]:
        run: list[TranslatedWord] = []
        while not run or not run[-1].ends_run:
            address = start + len(run)
            run.append(self._word(section, code[address]) if address < len(code) else _FAULT)
        return run

    def _word(self, section: int, word: int) -> TranslatedWord:
        return memoised(self._words, (section, word), lambda: self._translate(section, word), MOST_WORDS)

    def _translate(self, section: int, word: int) -> TranslatedWord:
        level, width = SECTIONS[section]
        try:
            instruction = self.machine.level(level).decode(word)
        except EncodingError:
            return _FAULT
        opcode = self._opcodes.get((instruction.form, width))
        if opcode is None:
            return _FAULT
        kernel, n = self.kernel(opcode), instruction.n
        if n >= len(self.machine.moduli) and kernel.has(micro.SetModulus):
            return _FAULT
        if n * width > HUGE and kernel.has(micro.BlockMove):
            return _FAULT
        cost = self.machine.cost(instruction, width)
        slot = Slot(
            opcode=opcode,
            returns=instruction.returns,
            pops=kernel.pops[instruction.returns],
            section=section,
            bits=min(n, HUGE),
            words=min(n * width, HUGE),
            n=n,
            target=instruction.target,
            totals=Totals(self.machine.cycles(cost), tuple(vars(cost).values())),
        )
        operands = _operands(instruction, kernel, width)
        if not all(self._add_operand(slot, operand) for operand in operands):
            return _FAULT
        translated = TranslatedWord(slot, instruction.returns or kernel.steers, kernel, operands)
        _note_uses_of_m0(translated, kernel)
        return translated

    def _add_operand(self, slot: Slot, operand: WordOperand) -> bool:
        """False if the words that pass through M0 lie past the end of a memory that the operand names itself."""
        name, place, pair, staged = operand
        self.point(slot, name, place)
        setattr(slot, f"{name}_pair", 2 * pair * self.word_bytes)
        if not staged:
            return True
        slot.totals.transfers[ORIGINS.index(place.space)] += len(staged)
        end = place.offset + staged.stop
        if place.space in BASES:
            need = f"writable_{place.space}" if name == "d" else f"readable_{place.space}"
            setattr(slot, need, max(getattr(slot, need), end * self.word_bytes))
        return end <= self.machine.sizes.get(place.space, HUGE)

    def point(self, slot: Slot, name: micro.OperandName, place: Operand) -> None:
        setattr(slot, f"{name}_origin", origin_of(place.space))
        setattr(slot, f"{name}_offset", place.offset * self.word_bytes)


def _operands(instruction: Instruction, kernel: Kernel, width: int) -> tuple[WordOperand, ...]:
    """The sources, and then the result."""
    names: tuple[micro.OperandName, ...] = ("a", "b")
    named = list(zip(names, instruction.sources, instruction.source_pairs, strict=False))
    if instruction.d is not None:
        named.append(("d", instruction.d, instruction.result_pair))
    return tuple(
        WordOperand(name, _in_words(operand, width), pair, kernel.staged.get(name, range(0)))
        for name, operand, pair in named
    )


def _in_words(operand: Operand, width: int) -> Operand:
    """An offset counts pairs in M0, and in wide microcode too unless it is a constant's."""
    scale = {"m0": 2, "c": 1}.get(operand.space, width)
    return Operand(operand.space, operand.offset * scale)


def _note_uses_of_m0(word: TranslatedWord, kernel: Kernel) -> None:
    always_written = bit_set(kernel.scratch)
    for operand in word.operands:
        staged = bit_set(operand.in_m0)
        if operand.place.space != "m0":
            word.optional[KEEPS[operand.name]] = staged
        elif operand.name == "d":
            always_written |= staged
        else:
            word.reads |= staged
    word.writes = always_written
    if kernel.needs_m0:
        word.reads = ALL_OF_M0
        return
    for keep, staged in word.optional.items():
        word.writes |= staged
        # A copy that the word itself overwrites is of use to no other.
        word.optional[keep] = staged & ~always_written


def bit_set(words: Iterable[int]) -> int:
    return sum(1 << word for word in words)


def summed_up(run: list[TranslatedWord], start: int, live: int = ALL_OF_M0) -> list[Slot]:
    """One pass backwards, in which each slot learns the totals from there on, and which words of M0 are live."""
    slots: list[Slot] = []
    following, totals = Slot(), 0
    for address in reversed(range(start, start + len(run))):
        word = run[address - start]
        slot = Slot.from_buffer_copy(word.slot)
        slot.address = address
        # A word that works in M0 needs its own copies there.
        needed = ALL_OF_M0 if word.reads == ALL_OF_M0 else live
        for keep, staged in word.optional.items():
            if staged & needed:
                slot.keep |= keep
        live = live & ~word.writes | word.reads
        # No field overflows, so one long addition adds them all.
        totals += int.from_bytes(slot.totals, sys.byteorder)
        slot.totals = Totals.from_buffer_copy(totals.to_bytes(sizeof(Totals), sys.byteorder))
        for need in NEEDS:
            setattr(slot, need, max(getattr(slot, need), getattr(following, need)))
        slot.pops += following.pops
        slots.append(slot)
        following = slot
    return slots[::-1]


def memoised(memo: dict[Key, Made], key: Key, make: Callable[[], Made], limit: int) -> Made:
    """A full memo starts afresh, which bounds the memory of a process that runs image after image."""
    made = memo.get(key)
    if made is None:
        if len(memo) >= limit:
            memo.clear()
        made = memo[key] = make()
    return made
