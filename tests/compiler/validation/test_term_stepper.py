"""On known words, the validator's domain computes what the reference engine does."""

import pytest

from pairc.assembler import assemble
from pairc.compiler.validation.algebra import Term
from pairc.compiler.validation.scenarios import Choices
from pairc.compiler.validation.term_stepper import TermStepper
from pairc.compiler.validation.verdicts import Mismatch
from pairc.isa import Fault, Operand, Sequencer, load_machine
from pairc.simulator import start

MACHINE = load_machine()
OPENING = "literal m1[0], 5 / literal m1[1], 300 / literal m1[2], 5 / literal m1[3], 1"


def image_of(body):
    return assemble(f".program t / {OPENING} / {body} / halt\n".replace(" / ", "\n"), "t.s")


def stepped(image):
    stepper = TermStepper(MACHINE, Choices())
    stepper.reset({Operand("c", address): Term(word) for address, word in enumerate(image.rom.constants)}, Sequencer())
    while not stepper.run_stretch(image.program.overlays[0].words, "main", lambda _: None):
        pass
    return stepper


@pytest.mark.parametrize(
    "body",
    [
        "mul2 m1[4], m1[0], m1[2] / subxi2 m1[6], m1[0], m1[4]",
        "copy m1[1], m1[0], 6",
        "copy m1[0], m1[1], 3 / clear m1[3], 2",
        "index m1[3], 0 / get m1[8], m1[0], 2 / indexback m1[3], 3 / put m1[10], m1[0], 2",
        "index m1[3], 0 / digit m1[4], m1[1], 3 / shl m1[5], m1[1], 380 / shr m1[6], m1[1], 2 / low m1[7], m1[1], 4",
        "equal2 m1[0], m1[2] / flag m1[4] / equal m1[0], m1[2] / select m1[5], m1[1], m1[3]",
        "less m1[0], m1[1] / flag m1[4] / bit m1[0], 1 / branch over / literal m1[5], 9 / over:",
        "loopword m1[0], over / count m1[4] / add m1[1], m1[1], m1[4] / next / over:",
        "loop 4 / add m1[1], m1[1], m1[0] / mul m1[4], m1[1], m1[1] / literal m1[5], 7 / copy m1[6], m1[4], 2 / next",
    ],
)
def test_each_word_that_is_written_agrees(body):
    image = image_of(body)
    written = {}
    for record in start(image, {}, machine=MACHINE, seed=0).records():
        written |= {event.target: event.new for event in record.events if event.target}
    stepper = stepped(image)
    assert len(written) > 4
    assert {place: stepper.read(place).number for place in written} == written


@pytest.mark.parametrize(
    ("body", "problem", "message"),
    [
        ("copy m1[62], m1[0], 3", Fault, r"m1\[64\] is past the last"),
        ("copy m1[8], m1[2], 3", Mismatch, r"m1\[4\], which holds nothing of use"),
        ("flag m1[4]", Mismatch, "the flag, which holds nothing of use"),
        ("count m1[4]", Fault, "no loop is in progress"),
    ],
)
def test_what_the_machine_leaves_undefined_is_refused(body, problem, message):
    with pytest.raises(problem, match=message):
        stepped(image_of(body))


def test_a_later_pass_counts_its_words_and_refuses_what_has_become_undefined():
    words = image_of("loop 9 / add m1[4], m1[0], m1[0] / add m1[5], m1[1], m1[4] / next").program.overlays[0].words
    stepper, counts = TermStepper(MACHINE, Choices()), []
    stepper.reset({}, Sequencer())
    for _ in range(3):
        stepper.run_stretch(words, "main", counts.append)
    assert sum(counts) == 5 + 2 * 3
    del stepper.memory[Operand("m1", 1)]
    with pytest.raises(Mismatch, match=r"m1\[1\], which holds nothing of use"):
        stepper.run_stretch(words, "main", counts.append)
    assert stepper.position.address == 6
