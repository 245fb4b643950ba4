"""Seeded short programs that end in a fault, of each kind that a core can find by itself.

A run has only one fault, so these are many and small. Each is drawn until the model meets the fault that was meant.
A word follows the one that faults, wherever one can, so that a core which misses the fault shows it in its trace.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pairc.isa import (
    BASES,
    INDEX_BITS,
    RA,
    RB,
    RR,
    Argument,
    Cause,
    EncodingError,
    Fault,
    Form,
    Image,
    Machine,
    Operand,
    PaircError,
    Port,
    Program,
    Rom,
    Signature,
    Space,
    WordType,
)

from ..host import start
from .blocks import CONTROL, WRITTEN_WITH_OTHERS
from .drawing import Dice, Items, Label, Scope, Unfit, Word, linked

# What successive seeds mean. There are far more ways to go wrong in a word or an address than in a stack.
CAUSES = (
    *(Cause.ILLEGAL_WORD, Cause.END_OF_CODE, Cause.ADDRESS, Cause.CONSTANT_WRITTEN),
    *(Cause.CALL_OVERFLOW, Cause.CALL_UNDERFLOW, Cause.LOOP_OVERFLOW, Cause.LOOP_UNDERFLOW),
    *(Cause.ILLEGAL_WORD, Cause.ADDRESS, Cause.ILLEGAL_WORD) * 4,
)
ATTEMPTS = 200
CYCLE_LIMIT = 1_000_000
_MEMORIES: tuple[Space, ...] = ("m1", "m2", "c")
_RA, _CONSTANT = Operand("m0", RA), Operand("c", 0)


def faulting_program(machine: Machine, seed: int) -> Image:
    """The same machine and seed give the same image. It has no data, and needs no inputs."""
    cause, dice = CAUSES[seed % len(CAUSES)], Dice(machine, seed)
    for _ in range(ATTEMPTS):
        with suppress(Unfit, EncodingError):
            image = _Draft(dice).image(f"fault_{seed}", cause)
            if _cause_met(machine, image) is cause:
                return image
    raise PaircError(f"cannot make a program for this machine that ends in the fault `{cause.value}`")


def _cause_met(machine: Machine, image: Image) -> Cause | None:
    try:
        start(image, {}, machine=machine).run(CYCLE_LIMIT)
    except PaircError as error:
        if isinstance(error.__cause__, Fault):
            return error.__cause__.cause
    return None


class _Draft:
    """One attempt. The body that is to fault is a routine, at either level and width, called with `bases`."""

    def __init__(self, dice: Dice) -> None:
        self.dice, self.machine = dice, dice.machine
        self.top = Scope(self.machine.instruction)
        self.scope = dice.choice([self.top, self.top, *(Scope(self.machine.microcode, width) for width in (1, 2))])
        self.bases = [Operand("m2", 0)] * len(BASES)
        self.before_call: Items = []
        self.later_overlays: list[Items] = []
        self.signature = Signature()

    def image(self, name: str, cause: Cause) -> Image:
        machine, top, scope, entry = self.machine, self.top, self.scope, Label()
        writers: dict[Cause, Callable[[], Items]] = {
            Cause.ILLEGAL_WORD: self._illegal_word,
            Cause.END_OF_CODE: self._end_of_code,
            Cause.ADDRESS: self._address,
            Cause.CONSTANT_WRITTEN: self._constant_written,
            Cause.CALL_OVERFLOW: self._call_overflow,
            Cause.CALL_UNDERFLOW: self._call_underflow,
            Cause.LOOP_OVERFLOW: self._loop_overflow,
            Cause.LOOP_UNDERFLOW: self._loop_underflow,
        }
        body = [entry, *writers[cause]()]
        if cause is not Cause.END_OF_CODE:
            body.append(top.word("halt") if scope is top else replace(scope.word("nop"), returns=True))
        call = top.word("call", entry) if scope is top else Word(top.form("micro", scope.width), (entry,))
        main: Items = [Word(top.form("move", 2), (Operand("m0", pair), _CONSTANT)) for pair in (RA, RB, RR)]
        main += [*self.before_call, top.word("bind", *self.bases), call, top.word("halt")]
        [microcode] = linked([[] if scope is top else body], machine.microcode)
        overlays = linked([main + body if scope is top else main, *self.later_overlays], machine.instruction)
        constants = tuple(self.dice.value() for _ in range(machine.memories.constants))
        program = Program(name, self.signature, tuple(overlays))
        return Image(machine.description, Rom(name, microcode, constants), program)

    def _illegal_word(self) -> Items:
        """A legal word with one bit, or one field, changed; or a word that only the other width has."""
        dice, scope = self.dice, self.scope
        form = dice.choice(list(scope.level.forms.values()))
        word = form.match
        for each in form.fields:
            word |= dice.number(1 << each.bits) << each.shift
        if dice.chance() and form.fields:
            # The last codes of a field are those of M0 and those that name nothing; and a count may be 0.
            each = dice.choice(form.fields)
            highest = (1 << each.bits) - 1
            codes = (0, highest - dice.randrange(min(highest, 16) + 1), dice.randint(0, highest))
            word = word & ~(highest << each.shift) | dice.choice(codes) << each.shift
        elif form in scope.forms:
            word ^= 1 << dice.randrange(scope.level.bits)
        with suppress(EncodingError):
            operation = self.machine.expand(word, scope.level.name, scope.width).instruction.form.operation
            if operation != "modulus":
                raise Unfit("the word is legal")
        return [word]

    def _end_of_code(self) -> Items:
        """It runs off the end, even that of a full memory; or jumps past it; or past that of a shorter overlay."""
        dice, scope, nop = self.dice, self.scope, self.scope.word("nop")
        size = self.machine.code_sizes[scope.level.name]
        match dice.randrange(4):
            case 0:
                return [nop]
            case 1:
                return [scope.word("jump", dice.number(2 * size))]
            case 2 if scope is self.top:
                self.later_overlays.append([nop])
                return [scope.word("overlay", 1, dice.randrange(4))]
        last = Label()
        # What calls the body is six instructions.
        spare = size - 2 - (6 if scope is self.top else 0)
        return [scope.word("jump", last), *[nop] * spare, last, nop]

    def _address(self) -> Items:
        """A word with one operand that is near the end of a memory, or far beyond it."""
        dice, scope, top = self.dice, self.scope, self.top
        space = dice.choice(_MEMORIES)
        edge = Operand(space, min(self.machine.sizes[space], top.level.reach.get(space, 0)) - dice.randint(1, 2))
        self.bases = [edge] * len(BASES)
        if dice.chance():
            # An offset that would wrap to a small one, in too few bits.
            routine, onward = Label(), Label()
            step = [Operand(base, dice.number(top.level.reach.get(base, 1))) for base in BASES]
            self.before_call = [top.word("bind", *self.bases), top.word("jump", onward)]
            self.before_call += [routine, top.word("bind", *step), top.word("return"), onward]
            self.before_call += [top.word("loop", dice.randint(1, 40)), top.word("call", routine), top.word("next")]
            self.before_call += [top.word("call", after := Label()), after]
            self.bases = [Operand(base, 0) for base in BASES]
        elif dice.chance():
            self.bases = [Operand(space, 0)] * len(BASES)
            self._set_index(dice.choice((1 << dice.randrange(INDEX_BITS), dice.number(1 << INDEX_BITS))))
            form = scope.form(dice.choice(("get", "put")))
            return [self._with_one_base(form, "a" if form.operation == "get" else "d")]
        if scope is top and dice.chance():
            return [self._element(dice.choice(("receive", "send")))]
        form = dice.choice(self._forms_with("dab"))
        return [self._with_one_base(form, dice.choice([each.letter for each in form.fields if each.letter in "dab"]))]

    def _constant_written(self) -> Items:
        self.bases = [Operand("c", self.dice.number(self.machine.sizes["c"]))] * len(BASES)
        if self.scope is self.top and self.dice.chance():
            return [self._element("receive")]
        return [self._with_one_base(self.dice.choice(self._forms_with("d")), "d")]

    def _element(self, operation: str) -> Word:
        """An element has one word, so that a host has stored no part of it when the core refuses."""
        word = WordType(1 << self.machine.word_bits)
        self.signature = Signature((Port("noise", word, length=1, random=True),), (Port("sent", word),))
        return self.top.word(operation, Operand(self.dice.choice(BASES), self.dice.randrange(4)), 0)

    def _call_overflow(self) -> Items:
        """One call too many, in a chain that would otherwise end."""
        items: Items = []
        for _ in range(self.machine.memories.call_stack):
            items += [self.scope.word("call", onward := Label()), onward]
        return items

    def _call_underflow(self) -> Items:
        """The stack has been used, and is empty again."""
        top, routine, onward = self.top, Label(), Label()
        self.before_call = [top.word("jump", onward), routine, top.word("return"), onward]
        self.before_call += [*[top.word("call", routine)] * self.dice.randrange(3), top.word("return")]
        return []

    def _loop_overflow(self) -> Items:
        scope, end, depth = self.scope, Label(), self.machine.memories.loop_stack
        self.before_call = [self.top.word("literal", _RA, 1)]
        last = self.dice.choice((scope.word("loop", 1), scope.word("loopword", _RA, end)))
        return [*[scope.word("loop", 1)] * depth, last, *[scope.word("next")] * (depth + 1), end]

    def _loop_underflow(self) -> Items:
        scope, onward = self.scope, Label()
        items: Items = [scope.word("loop", 2), scope.word("next")] * self.dice.randrange(2)
        word = self.dice.choice((scope.word("next"), scope.word("count", self.dice.choice((_RA, Operand("d", 0))))))
        # The assembler pairs each `next` with a `loop`, so one that never runs stands before it.
        items += [scope.word("jump", onward), scope.word("loop", 1), onward, word]
        return items if word.form.operation == "next" else [*items, scope.word("next")]

    def _set_index(self, index: int) -> None:
        self.before_call += [self.top.word("literal", _RA, 0), self.top.word("index", _RA, index)]

    def _forms_with(self, letters: str) -> list[Form]:
        """Those that move a word at such an operand."""
        forms = []
        for form in self.scope.forms:
            is_plain = form.operation not in (*CONTROL, *WRITTEN_WITH_OTHERS, "bind", "receive", "send")
            if is_plain and any(each.letter in letters for each in form.fields):
                forms.append(form)
        return forms

    def _with_one_base(self, form: Form, letter: str) -> Word:
        """The operand of that letter is named from a base. The others are in M0, or else at the start of M1."""
        dice, base = self.dice, self.dice.choice(BASES)
        arguments: list[Argument] = []
        for each in form.fields:
            if each.letter == letter:
                reach = self.scope.level.reach.get(base, 1)
                arguments.append(Operand(base, dice.number(dice.choice((min(reach, 3), reach)))))
            elif each.letter == "n":
                arguments.append(1 << dice.randrange(each.bits))
            elif each.letter == "k":
                arguments.append(Operand("c", dice.number(1 << each.bits)))
            elif form.takes_addresses or (form.high and each.letter == "b"):
                arguments.append(Operand("m1", 0))
            else:
                arguments.append(Operand("m0", dice.choice((RA, RB, RR))))
        return Word(form, tuple(arguments), returns=bool(form.return_bit) and dice.chance())
