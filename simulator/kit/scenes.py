"""Scenes: longer passages, each of which takes one part of the machine to its limit, where chance alone would not.

A scene shows its state in the trace. Bases and stacks are not traced, so it uses them again after whatever might have
disturbed them. Like a block, it ends and has no fault whatever M2 holds.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product

from pairc.isa import BASES, INDEX_BITS, LOOP_COUNT_BITS, RA, RB, RR, Argument, EncodingError, Operand

from .blocks import CONTROL, STREAM_WORDS, Blocks
from .drawing import Items, Label, Scope, Unfit, Word, encoded

_RA, _RB, _RR = (Operand("m0", pair) for pair in (RA, RB, RR))
_ZERO, _ONE = Operand("m1", 0), Operand("m1", 1)
# A loop of 65,535 rounds takes as long as a hundred programs, so only two seeds in this many have one.
LONGEST_LOOP_PERIOD = 128
SWEPT_BITS = 16
CORNERS = 8
NEIGHBOURS = 12
MOST_ELEMENTS = 260


@dataclass
class Scene:
    """Its instructions, and the routines of microcode that they call."""

    instructions: Items
    routines: list[Items] = field(default_factory=list)


class Scenes:
    """`constants` and `data` are the program's own, into which the scenes put the values that they need.

    `this_overlay` must be linked as the number of the overlay that it is used in.
    """

    def __init__(self, blocks: Blocks, seed: int, constants: list[int], data: dict[int, int]) -> None:
        self.this_overlay = Label()
        self._blocks, self._dice, self._seed = blocks, blocks.dice, seed
        self._machine = machine = blocks.dice.machine
        self._top = Scope(machine.instruction)
        self._constants, self._data = constants, data
        self._free_constants = self._shuffled(min(len(constants), machine.instruction.reach.get("c", 0)))
        self._free_pairs = self._shuffled(min(len(data), machine.instruction.reach.get("m2", 0)) // 2)

    def opening(self) -> list[Callable[[], Scene]]:
        """Those that must run before anything writes M2."""
        return [self._corner] * CORNERS

    def others(self) -> list[Callable[[], Scene]]:
        scenes = [self._deepest_calls, self._deepest_loops, self._long_loop, self._empty_loop, self._far_operands]
        scenes += [self._loop_outlives_routine, self._overlay_within_calls, self._end_of_stream, self._single_bits]
        scenes += [self._many_streams, self._fields_of_bits, self._last_digits, self._neighbours]
        return scenes + [self._return_bit] * 4

    def closing(self) -> list[Callable[[], Scene]]:
        """Those that leave little in M2."""
        return [self._long_clear] if self._dice.chance() else []

    # Calls

    def _deepest_calls(self) -> Scene:
        """A chain of routines that fills the call stack. The outer ones are instructions, and the others microcode."""
        dice, top, depth = self._dice, self._top, self._machine.memories.call_stack
        outer, width, end = dice.randint(0, depth), dice.randint(1, 2), Label()
        scopes = [top] * (outer + 1) + [Scope(self._machine.microcode, width)] * (depth - outer)
        entries = [Label() for _ in scopes]
        bodies: list[Items] = []
        for number, scope in enumerate(scopes):
            body: Items = [entries[number]]
            if number < depth:
                enters_microcode = scopes[number + 1].level is not scope.level
                form = scope.form("micro", width) if enters_microcode else scope.form("call")
                body += [*self._blocks.perhaps_bind(scope), Word(form, (entries[number + 1],))]
            body.append(self._use_of_bases(scope))
            bodies.append(body)
        scene = Scene([*bodies[0], top.word("jump", end)])
        for body in bodies[1 : outer + 1]:
            scene.instructions += [*body, top.word("return")]
        scene.instructions.append(end)
        for *body, last in bodies[outer + 1 :]:
            assert isinstance(last, Word)
            scene.routines.append([*body, replace(last, returns=True)])
        return scene

    def _far_operands(self) -> Scene:
        """Bases that are bound from bases, and offsets from them as far as an instruction can name."""
        dice, top = self._dice, self._top
        reach = min(top.level.reach.get(base, 0) for base in BASES)
        farthest = min(reach, self._machine.memories.m2 // 3)
        if not farthest:
            raise Unfit("no base can be named")

        def far() -> list[Operand]:
            return [Operand(base, dice.number(farthest)) for base in dice.sample(BASES, len(BASES))]

        origins = [Operand("m2", dice.number(self._machine.memories.m2 - 2 * farthest + 2)) for _ in BASES]
        outer, inner, end = Label(), Label(), Label()
        items: Items = [top.word("bind", *origins), top.word("call", outer), top.word("jump", end)]
        items += [outer, top.word("bind", *far()), top.word("call", inner)]
        items += [inner, top.word("sub", *far()), top.word("return"), end, dice.bind(top)]
        return Scene(items)

    def _return_bit(self) -> Scene:
        """A routine of one block, of any form that has the bit. A loop is in progress, for the sake of `count`."""
        dice, top, entry = self._dice, self._top, Label()
        scope = Scope(self._machine.microcode, dice.randint(1, 2), loops=1)
        forms = [form for form in self._blocks.deck(scope) if form.return_bit and form.operation not in CONTROL]
        call = Word(top.form("micro", scope.width), (entry,))
        items: Items = [top.word("loop", 2), call, top.word("next")]
        return Scene(items, [[entry, *self._blocks.returning(scope, dice.choice(forms))]])

    def _use_of_bases(self, scope: Scope) -> Word:
        return scope.word("sub", *(Operand(base, 0) for base in BASES))

    # Loops

    def _deepest_loops(self) -> Scene:
        return self._at_either_level(lambda scope: self._nest(scope, self._machine.memories.loop_stack))

    def _nest(self, scope: Scope, depth: int) -> Items:
        """Loops within loops, of which two repeat. Each shows its count after those within it have ended."""
        rounds = [self._dice.randint(2, 4), 2, *[1] * depth][:depth]
        self._dice.shuffle(rounds)
        items: Items = [scope.word("loop", each) for each in rounds]
        for _ in rounds:
            items += [scope.word("count", _RA), scope.word("next")]
        return items

    def _long_loop(self) -> Scene:
        """The seed decides how many bits the count of rounds may have, and two seeds in a period set them all."""
        dice, top, end = self._dice, self._top, Label()
        turn, highest = self._seed % LONGEST_LOOP_PERIOD, (1 << LOOP_COUNT_BITS) - 1
        bits = 12 if turn % 16 == 15 else 6

        def counted(scope: Scope, rounds: int) -> Items:
            return [scope.word("loop", min(rounds, scope.most("loop"))), scope.word("count", _RA), scope.word("next")]

        if turn == 31:
            return Scene(counted(top, highest))
        if turn != 63 and dice.random() < 0.5:
            return self._at_either_level(lambda scope: counted(scope, 1 + dice.number((1 << bits) - 1)))
        # Its first round fills the loop stack, so that the count passes through every entry.
        rounds, again = highest if turn == 63 else dice.number(1 << bits), Label()
        items: Items = [top.word("less", _ZERO, _ONE), top.word("loopword", self._count(rounds), end)]
        items += [top.word("branchnot", again), *self._nest(top, self._machine.memories.loop_stack - 1)]
        return Scene([*items, top.word("less", _ONE, _ZERO), again, top.word("next"), end])

    def _empty_loop(self) -> Scene:
        top, end = self._top, Label()
        return Scene([top.word("loopword", self._count(0), end), top.word("count", _RA), top.word("next"), end])

    def _loop_outlives_routine(self) -> Scene:
        top, routine, start = self._top, Label(), Label()
        items: Items = [top.word("jump", start), routine, top.word("loop", 1), top.word("return")]
        return Scene([*items, start, top.word("call", routine), top.word("count", _RA), top.word("next")])

    def _count(self, rounds: int) -> Operand:
        """A constant for `loopword`, with random bits above those that count."""
        above = self._dice.getrandbits(self._machine.word_bits - LOOP_COUNT_BITS)
        return self._constant(above << LOOP_COUNT_BITS | rounds)

    # The host

    def _overlay_within_calls(self) -> Scene:
        """The overlay is loaded in place of itself, while a call and a loop are in progress."""
        top, routine, onward, end = self._top, Label(), Label(), Label()
        items: Items = [self._dice.bind(top), top.word("call", routine), self._use_of_bases(top), top.word("jump", end)]
        items += [routine, top.word("loop", 1), top.word("overlay", self.this_overlay, onward), onward]
        return Scene([*items, self._use_of_bases(top), top.word("next"), top.word("return"), end])

    def _end_of_stream(self) -> Scene:
        """The first input has one element. The flag is set before each `receive`, or cleared before each."""
        dice, top = self._dice, self._top
        receive = dice.word(top, top.form("receive"), 0, STREAM_WORDS[0])
        test = top.word("less", *dice.sample((_ZERO, _ONE), 2))
        return Scene([top.word("loop", 2), test, receive, top.word("next")])

    def _many_streams(self) -> Scene:
        """All of them in turn: mostly twice, since the host is slow, but for a few seeds far more often."""
        dice, top, rounds = self._dice, self._top, 2
        if self._seed % LONGEST_LOOP_PERIOD == 38:
            rounds = MOST_ELEMENTS
        elif self._seed % 16 == 6:
            rounds = 34
        streams = list(product(("receive", "send"), self._blocks.streams.items()))
        dice.shuffle(streams)
        items: Items = [top.word("loop", rounds)]
        for operation, (port, words) in streams:
            items.append(dice.word(top, top.form(operation), port, words))
        return Scene([*items, top.word("next")])

    # Values

    def _corner(self) -> Scene:
        """Two words on the edge of a carry, a reduction or a comparison, through each unit."""
        dice, top, bits = self._dice, self._top, self._machine.word_bits
        number = dice.randrange(len(self._machine.moduli))
        modulus, nudge, ones = self._machine.moduli[number], dice.randint(-1, 1), (1 << bits) - 1
        a, residue = dice.value(), dice.randrange(1, modulus)
        pairs = (
            (a, a),
            (a, a ^ 1 << dice.randrange(bits)),
            (a, a ^ 1 << dice.randrange(bits)),
            (residue, modulus - residue + nudge),
            (a, ones - a + nudge),
            (ones - dice.randrange(3), ones - dice.randrange(3)),
            (modulus + nudge, dice.choice((a, modulus - 1, (1 << bits) % modulus))),
        )
        if not self._free_pairs:
            raise Unfit("M2 is full")
        first = Operand("m2", 2 * self._free_pairs.pop())
        for offset, value in enumerate(dice.choice(pairs), first.offset):
            self._data[offset] = value & ones
        items: Items = [top.word("modulus", number), top.word("equal", first, first + 1), top.word("less", _RA, _RB)]
        return Scene([*items, *(top.word(operation, _RR, _RA, _RB) for operation in ("add", "sub", "mul"))])

    def _single_bits(self) -> Scene:
        """Words of one bit are compared with 0. Successive seeds take successive bits."""
        top, first = self._top, self._seed * SWEPT_BITS % self._machine.word_bits
        items: Items = [top.word("shl", _RA, _ONE, first), top.word("loop", SWEPT_BITS), top.word("zero", _RA)]
        return Scene([*items, top.word("less", _ZERO, _RA), top.word("shl", _RA, _RA, 1), top.word("next")])

    def _fields_of_bits(self) -> Scene:
        """Shifts and digits of a dense word. Some digits begin just past a power of two, and must not wrap."""
        dice, top, bits = self._dice, self._top, self._machine.word_bits
        # Not in `ra`, through which `index` loads its operand.
        items: Items = [top.word("move", _RB, self._constant(dice.getrandbits(bits)))]
        for operation in ("shl", "shr", "low") * 2:
            items.append(top.word(operation, _RR, _RB, dice.number(min(bits, top.most(operation) + 1))))
        indices, widest = 1 << INDEX_BITS, top.most("digit")
        powers = range(bits.bit_length(), ((indices - 1) * widest).bit_length())
        starts = [dice.randrange(bits), dice.randrange(bits), 1 << powers.start, 1 << dice.choice(powers or [0])]
        for start in starts:
            narrowest = start // (indices - 1) + 1
            n = min(narrowest + dice.randrange(8), widest)
            items += [top.word("index", _ZERO, -(-start // n)), top.word("digit", _RR, _RB, n)]
        return Scene(items)

    def _last_digits(self) -> Scene:
        """Digits of a dense word that end just before its end, or just past it."""
        dice, top, bits = self._dice, self._top, self._machine.word_bits
        items: Items = [top.word("move", _RB, self._constant(dice.getrandbits(bits)))]
        for widest in (4, 16, 16, 64, bits):
            n = dice.randint(1, min(widest, top.most("digit")))
            index = min(bits // n - dice.chance(), (1 << INDEX_BITS) - 1)
            items += [top.word("index", _ZERO, index), top.word("digit", _RR, _RB, n)]
        return Scene(items)

    def _neighbours(self) -> Scene:
        """Words of arithmetic that are one bit from being words of another form, for the sake of the decoder."""
        dice, top = self._dice, self._top
        pairs = []
        for form, other in product(top.forms, repeat=2):
            distance = ((form.match ^ other.match) & form.mask & other.mask).bit_count()
            if form.steps and distance == 1 and other.mask & ~form.mask:
                pairs.append((form, other))
        items: Items = []
        for form, other in dice.sample(pairs, min(len(pairs), NEIGHBOURS)):
            drawn, forced = dice.word(top, form), other.mask & ~form.mask
            with suppress(EncodingError):
                word = top.level.decode(encoded(drawn, top.level) & ~forced | other.match & forced)
                changed = [new for new, old in zip(word.arguments, drawn.arguments, strict=True) if new != old]
                if all(map(self._is_a_pair_of_m2, changed)):
                    items.append(Word(form, word.arguments))
        return Scene(items)

    def _is_a_pair_of_m2(self, argument: Argument) -> bool:
        return isinstance(argument, Operand) and argument.space == "m2" and argument.offset + 2 <= len(self._data)

    def _long_clear(self) -> Scene:
        dice, top = self._dice, self._top
        count = dice.number(min(dice.room(top), top.most("clear")) + 1)
        return Scene([dice.word(top, top.form("clear"), count, count)])

    # For all scenes

    def _at_either_level(self, write: Callable[[Scope], Items]) -> Scene:
        if self._dice.random() < 0.5:
            return Scene(write(self._top))
        scope, entry = Scope(self._machine.microcode, self._dice.randint(1, 2)), Label()
        call = Word(self._top.form("micro", scope.width), (entry,))
        return Scene([call], [[entry, *write(scope), replace(scope.word("nop"), returns=True)]])

    def _constant(self, value: int) -> Operand:
        if not self._free_constants:
            raise Unfit("no constant is left")
        number = self._free_constants.pop()
        self._constants[number] = value
        return Operand("c", number)

    def _shuffled(self, count: int) -> list[int]:
        return self._dice.sample(range(count), count)
