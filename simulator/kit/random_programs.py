"""Seeded random programs that run to `halt` without a fault, and execute every form of both levels on the way.

A program fills M0 and M1 first, and the image fills M2 and the constants, so that nothing unwritten is read. Then come
a block of each form and the scenes, in any order. Words that never run spread the others over both memories of code.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from pairc.isa import (
    ArrayType,
    EncodingError,
    Image,
    Level,
    Machine,
    Operand,
    PaircError,
    Port,
    Program,
    Rom,
    Signature,
    WordType,
)

from .blocks import STREAM_WORDS, Blocks
from .drawing import BASE_WORDS, SMALL_NUMBERS, Dice, Items, Label, Scope, Unfit, Word, encoded, length, linked
from .scenes import MOST_ELEMENTS, Scene, Scenes

ROUTINES = 4
# An overlay keeps room for the `jump` over its gap, and for the `overlay` or `halt` that ends it.
JOINING_WORDS = 2
# Ports of high numbers need hundreds of empty ones below them, so only one seed in this many has them.
FAR_PORTS_PERIOD = 8
HIGHEST_PORT = 511


def random_program(machine: Machine, seed: int) -> Image:
    """The same machine and seed give the same image. It takes no inputs; its outputs are streams and all of M2."""
    memories = machine.memories
    _need("words of M1", SMALL_NUMBERS + BASE_WORDS, memories.m1)
    _need("words of M2", BASE_WORDS, memories.m2)
    _need("constants", 2, memories.constants)
    _need("nested calls", 3, memories.call_stack)
    _need("nested loops", 4, memories.loop_stack)
    try:
        return _Generator(machine, seed).image(f"random_{seed}")
    except EncodingError as error:
        raise PaircError(f"cannot make a random program for this machine: {error}") from None


class _Generator:
    def __init__(self, machine: Machine, seed: int) -> None:
        self.machine = machine
        self.dice = dice = Dice(machine, seed)
        self.blocks = Blocks(dice, _port_numbers(dice, seed))
        self.data = {address: dice.value() for address in range(machine.memories.m2)}
        self.constants = [dice.value() for _ in range(machine.memories.constants)]
        self.scenes = Scenes(self.blocks, seed, self.constants, self.data)
        # The addresses that a target can name.
        reach = machine.reach()
        self.overlay_words = min(machine.memories.instructions, reach["instructions"])
        self.microcode_words = min(machine.memories.microcode, reach["microcode"])
        self.routines = self._routines(1) + self._routines(2)

    def image(self, name: str) -> Image:
        machine = self.machine
        _need("microcode words", sum(map(length, self.routines)), self.microcode_words)
        overlays = self._overlays()
        [microcode] = linked([self._microcode()], machine.microcode)
        codes = []
        for number, items in enumerate(overlays):
            self.scenes.this_overlay.address = number
            # An overlay names an address of the next, so that one's labels are placed too.
            codes.append(linked([items, *overlays[number + 1 : number + 2]], machine.instruction)[0])
        program = Program(name, _signature(machine, self.blocks.streams), tuple(codes), self.data)
        return Image(machine.description, Rom(name, microcode, tuple(self.constants)), program)

    def _routines(self, width: int) -> list[Items]:
        """Routines that share out the forms. The first calls nothing; the others call it, one as its last word."""
        blocks = self.blocks
        leaf, *others = blocks.entries[width] = [Label() for _ in range(ROUTINES)]
        blocks.uncalled[width] = list(others)
        scope = Scope(self.machine.microcode, width)
        caller = replace(scope, routines=[leaf])
        endings = [form for form in scope.forms if form.steps and form.return_bit]
        routines = [[leaf, *blocks.plain(scope, 3), *blocks.returning(scope, self.dice.choice(endings))]]
        deck = blocks.deck(caller)
        for number, entry in enumerate(others):
            items: Items = [entry]
            for form in deck[number :: len(others)]:
                items += blocks.block(caller, form)
            ending = self.dice.choice(endings) if number else scope.form("call")
            routines.append(items + blocks.returning(caller, ending))
        return routines

    def _microcode(self) -> Items:
        """The routines, in any order, so spread that the last ends at the last address."""
        self.dice.shuffle(self.routines)
        spare = self.microcode_words - sum(map(length, self.routines))
        filler = self._filler(Scope(self.machine.microcode), spare)
        cuts = sorted(self.dice.number(spare + 1) for _ in self.routines[1:])
        items: Items = []
        for routine, start, end in zip(self.routines, [0, *cuts], [*cuts, spare], strict=True):
            items += filler[start:end] + routine
        return items

    def _overlays(self) -> list[Items]:
        """Blocks of instructions, in as many overlays as they need and at least two, each with a subroutine."""
        blocks, subroutine = self.blocks, Label()
        scope = Scope(self.machine.instruction, routines=[subroutine])
        library = [subroutine, *blocks.plain(scope, 3), scope.word("return")]
        calls = [form for form in scope.forms if form.operation == "micro"] * (ROUTINES - 2)
        first = list(self._prologue(scope))
        middle = [blocks.block(scope, form) for form in blocks.deck(scope) + calls]
        # Every overlay begins with a `jump` and the library, so that one label serves them all.
        fixed = 1 + length(library) + JOINING_WORDS
        _need("instructions", fixed + max(map(length, first + middle)), self.overlay_words)
        room = self.overlay_words - fixed
        first += self._staged(self.scenes.opening(), room)
        middle += self._staged(self.scenes.others(), room)
        self.dice.shuffle(middle)
        groups = _grouped([*first, *middle, *self._staged(self.scenes.closing(), room)], room)
        starts = [Label() for _ in groups]
        overlays = []
        for number, group in enumerate(groups):
            is_last = number == len(groups) - 1
            ending = scope.word("halt") if is_last else scope.word("overlay", number + 1, starts[number + 1])
            opening = [scope.word("jump", starts[number]), *library]
            overlays.append(self._spread(scope, opening, [[starts[number]], *group, [ending]]))
        return overlays

    def _spread(self, scope: Scope, opening: Items, blocks: list[Items]) -> Items:
        """An overlay with a gap after its opening, and another between two blocks. Most fill the memory."""
        dice, onward = self.dice, Label()
        spare = self.overlay_words - length(opening) - sum(map(length, blocks)) - 1
        filler = self._filler(scope, dice.number(spare + 1) if dice.chance() else spare)
        cut = dice.number(len(filler) + 1)
        blocks.insert(dice.randrange(1, len(blocks)), [scope.word("jump", onward), *filler[cut:], onward])
        items = opening + filler[:cut]
        for block in blocks:
            items += block
        return items

    def _filler(self, scope: Scope, count: int) -> Items:
        words = [encoded(self.dice.word(scope, form), scope.level) for form in scope.forms if form.steps]
        return list(self.dice.choices(words, k=count))

    def _prologue(self, scope: Scope) -> Iterator[Items]:
        m1, m2 = Operand("m1", 0), Operand("m2", 0)
        count = min(self.machine.memories.m1, scope.level.reach["m1"])
        yield [scope.word("clear", m1, count)]
        yield [scope.word("copy", m1, m2, min(count, self.machine.memories.m2))]
        for number in range(SMALL_NUMBERS):
            yield [scope.word("literal", m1 + number, number)]
        # A wide product fills all four pairs.
        yield [Word(scope.form("mul", 2), (m2, m2 + 2, m2 + 4))]

    def _staged(self, writers: Iterable[Callable[[], Scene]], room: int) -> list[Items]:
        """The instructions of those scenes that this machine can run and has room for."""
        staged = []
        for write in writers:
            try:
                scene = write()
                _try_encoding([scene.instructions], self.machine.instruction)
                _try_encoding(scene.routines, self.machine.microcode)
            except (Unfit, EncodingError):
                continue
            routines = self.routines + scene.routines
            if length(scene.instructions) <= room and sum(map(length, routines)) <= self.microcode_words:
                self.routines = routines
                staged.append(scene.instructions)
        return staged


def _grouped(blocks: list[Items], room: int) -> list[list[Items]]:
    """In order, and in two groups at least."""
    room = min(room, sum(map(length, blocks)) * 3 // 4)
    groups: list[list[Items]] = [[]]
    for block in blocks:
        if sum(map(length, groups[-1])) + length(block) > room:
            groups.append([])
        groups[-1].append(block)
    return groups


def _port_numbers(dice: Dice, seed: int) -> list[int]:
    top, count = Scope(dice.machine.instruction), len(STREAM_WORDS)
    limit = min(top.most("receive"), top.most("send"), HIGHEST_PORT) + 1
    if seed % FAR_PORTS_PERIOD != 5 or limit < count:
        return list(range(count))
    return [0, *sorted(dice.sample(range(1, limit), count - 1))]


def _signature(machine: Machine, streams: dict[int, int]) -> Signature:
    """The first input has one element, the second three, and the others enough for the longest scene."""
    word = WordType(1 << machine.word_bits)
    lengths = dict(zip(streams, (1, 3), strict=False))
    inputs, outputs = [], []
    for number in range(max(streams) + 1):
        element, suffix = ArrayType(word, streams.get(number, 0)), number or ""
        if number in streams:
            inputs.append(Port(f"noise{suffix}", element, length=lengths.get(number, MOST_ELEMENTS), random=True))
            outputs.append(Port(f"sent{suffix}", element))
        else:
            inputs.append(Port(f"noise{suffix}", element, address=0, random=True))
            outputs.append(Port(f"sent{suffix}", element, address=0))
    return Signature(tuple(inputs), (*outputs, Port("m2", ArrayType(word, machine.memories.m2), address=0)))


def _try_encoding(sections: list[Items], level: Level) -> None:
    for items in sections:
        for item in items:
            if isinstance(item, Word):
                encoded(item, level)


def _need(what: str, needed: int, available: int) -> None:
    if needed > available:
        raise PaircError(f"a random program needs {needed} {what}, and the machine has {available}")
