"""The slots for a round of a loop that another round follows, with as few copies to M0 as can be.

Within the round, a source in M0 is read where its value came from or went to, as long as it is still there. And at the
end, only those words of M0 are live that the next round reads before it writes them.
"""

from dataclasses import replace

from pairc.isa import BASES, Operand

from .layout import Slot
from .translation import TranslatedWord, Translator, WordOperand, bit_set, summed_up

# For a word of M0, the place in another memory that holds the same value.
Copies = dict[int, Operand]


def inner_round(translator: Translator, body: list[TranslatedWord]) -> list[Slot]:
    """The body's words must only compute. Unlike those of a table, these slots are valid only from the first on."""
    copies: Copies = {}
    forwarded = []
    for word in body:
        forwarded.append(_forwarded(translator, word, copies))
        for operand in word.operands:
            _note(operand, copies)
    live = 0
    for word in reversed(forwarded):
        live = live & ~word.writes | word.reads
    return summed_up(forwarded, 0, live)


def _forwarded(translator: Translator, word: TranslatedWord, copies: Copies) -> TranslatedWord:
    if word.kernel is None or word.kernel.needs_m0:
        return word
    slot, reads = Slot.from_buffer_copy(word.slot), 0
    for operand in word.operands:
        if operand.name == "d" or operand.place.space != "m0":
            continue
        places = [copies.get(each) for each in operand.in_m0]
        first = places[0]
        if first is not None and places == [first + distance for distance in operand.staged]:
            translator.point(slot, operand.name, first)
        else:
            reads |= bit_set(operand.in_m0)
    return replace(word, slot=slot, reads=reads)


def _note(operand: WordOperand, copies: Copies) -> None:
    places = [operand.place + distance for distance in operand.staged]
    if operand.name == "d":
        for word, copy in list(copies.items()):
            if word in operand.in_m0 or any(_may_be_same(copy, place) for place in places):
                del copies[word]
    if operand.place.space != "m0":
        copies.update(zip(operand.in_m0, places, strict=True))


def _may_be_same(copy: Operand, written: Operand) -> bool:
    if copy.space == written.space:
        return copy == written
    # A base may point into any memory but M0.
    return written.space != "m0" and (copy.space in BASES or written.space in BASES)
