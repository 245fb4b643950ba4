"""Random passages of a parallel machine's code. Each begins and ends on an idle machine, so they join in any order.

A passage is first control and waits alone. Starts are then put in at random, and each stays if the passage is still
legal. So results are on their way across calls and from one round into the next, as in a modulo-scheduled loop.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from pairc.isa import LOOP_COUNT_BITS, Argument, FunctionalUnit, Operand, ParallelMachine

from ..drawing import Items, Label, Word, encoded, length, linked
from .rehearsal import LEAD, is_legal

TRIES = 40
DEEPEST = 32
MOST = (1 << LOOP_COUNT_BITS) - 1
# The words of an element, for each port.
STREAM_WORDS = (2, 1)


@dataclass
class Passage:
    """`routines` are to follow the end of the program."""

    main: Items = field(default_factory=list)
    routines: Items = field(default_factory=list)

    def __len__(self) -> int:
        return length(self.main) + length(self.routines)


class Passages:
    """Those of one stage. `unused` has the mnemonics of the starts that none has had yet."""

    def __init__(self, machine: ParallelMachine, stage: int, dice: random.Random) -> None:
        self._machine, self._stage, self._dice = machine, stage, dice
        self._starts = [name for name, (unit, _) in machine.starts.items() if unit.stage == stage]
        self.unused = list(self._starts)
        self._registers = self._registers_of(stage)
        # Nothing overwrites these, so that values do not all decay to the results of comparisons and zeros.
        self._kept: set[int] = set()
        for registers in machine.registers.values():
            self._kept.update(dice.sample(registers, len(registers) // 3))
        delays = {file.delay for file in machine.files.values() if file.stage == stage}
        latencies = {machine.starts[name][1].latency for name in self._starts}
        self._latencies = sorted({latency + delay for latency in latencies for delay in delays}) or [1]
        self._recent: list[int] = []
        self._crowding = 0.0

    def _registers_of(self, stage: int) -> list[int]:
        machine = self._machine
        return [number for number, file in enumerate(machine.file_of) if machine.files[file].stage == stage]

    def word(self, mnemonic: str, *arguments: Argument | Label) -> Word:
        return Word(self._machine.instruction.forms[mnemonic], arguments)

    # Passages

    def straight(self) -> Passage:
        return self._filled(lambda _: [self._wait() for _ in range(self._dice.randint(1, 5))])

    def nested(self) -> Passage:
        room = self._machine.memories
        return self._filled(lambda passage: self._block(passage, min(2, room.call_stack), min(2, room.loop_stack), 2))

    def deepest_calls(self, depth: int) -> Passage:
        def main(passage: Passage) -> Items:
            items: Items = [self._wait()]
            for _ in range(depth):
                items = self._call(passage, items)
            return items

        return self._filled(main)

    def deepest_loops(self, depth: int) -> Passage:
        def main(_: Passage) -> Items:
            items: Items = [self._wait()]
            repeated = self._dice.sample(range(depth), min(2, depth))
            for level in range(depth):
                items = self._loop(items, 2 if level in repeated else 1)
            return items

        return self._filled(main)

    def longest(self) -> Passage:
        """The most rounds, and the longest wait."""
        loop: Items = [self.word("loop", MOST), self.word("wait", 1), self.word("next")]
        return Passage([self.word("wait", 1), *loop, self.word("wait", MOST)])

    def streams(self) -> Passage:
        def main(_: Passage) -> Items:
            again, end = Label(), Label()
            items: Items = [again, self._request("receive", 0), self.word("branchnot", end)]
            items += [self._wait(), *self._drain(), self._request("send", 0), self.word("jump", again), end]
            return [*items, self._wait(), *self._drain(), self._request("receive", 1), self._request("send", 1)]

        return self._filled(main)

    def handovers(self) -> Passage:
        """Then `stage`."""
        items: Items = []
        for _ in range(self._dice.randint(1, 4)):
            target, source = (self._dice.choice(self._registers_of(self._stage + each)) for each in (1, 0))
            items += [self.word("handover", Operand("r", target), Operand("r", source)), self.word("wait", 2)]
        return Passage([*items, self.word("stage")])

    # Control

    def _wait(self) -> Word:
        """Short, or just about as long as a result takes."""
        dice = self._dice
        cycles = dice.choice(self._latencies) + dice.randint(-1, 1) if dice.random() < 0.4 else dice.choice((1, 1, 2))
        return self.word("wait", min(MOST, max(1, cycles)))

    def _drain(self) -> Items:
        """Enough for any result to arrive and to leave its port, and for the sequencer to get ahead again."""
        cycles = max(self._latencies[-1], LEAD) + 1
        return [self.word("wait", min(MOST, cycles - passed)) for passed in range(0, cycles, MOST)]

    def _control(self, mnemonic: str, *arguments: Argument | Label) -> Items:
        shares_cycle = not self._machine.memories.paced and self._dice.random() < self._crowding
        return [*([] if shares_cycle else [self._wait()]), self.word(mnemonic, *arguments)]

    def _loop(self, body: Items, rounds: int) -> Items:
        return [*self._control("loop", rounds), *body, *self._control("next")]

    def _call(self, passage: Passage, body: Items, times: int = 1) -> Items:
        routine = Label()
        passage.routines += [routine, *body, *self._control("return")]
        return [word for _ in range(times) for word in self._control("call", routine)]

    def _block(self, passage: Passage, calls: int, loops: int, depth: int) -> Items:
        dice = self._dice
        items: Items = []
        for _ in range(dice.randint(1, 2)):
            kind = dice.choice(("call", "loop")) if depth else "wait"
            if kind == "call" and calls:
                items += self._call(passage, self._block(passage, calls - 1, loops, depth - 1), dice.randint(1, 2))
            elif kind == "loop" and loops:
                items += self._loop(self._block(passage, calls, loops - 1, depth - 1), dice.randint(1, 3))
            else:
                items.append(self._wait())
        return items

    def _request(self, mnemonic: str, port: int) -> Word:
        first = self._dice.randint(0, len(self._registers) - STREAM_WORDS[port])
        return self.word(mnemonic, Operand("r", first), port)

    # Starts

    def _filled(self, draw: Callable[[Passage], Items]) -> Passage:
        """`_crowding` is the chance that no wait comes before a control word. At 0, any control is legal."""
        for self._crowding in (0.6, 0.3, 0):
            passage = Passage()
            passage.main = [*draw(passage), *self._drain()]
            if self._is_legal(passage):
                break
        self._recent = []
        for _ in range(TRIES):
            self._try_start(passage)
        return passage

    def _is_legal(self, passage: Passage) -> bool:
        [code] = linked([passage.main + passage.routines], self._machine.instruction)
        return is_legal(self._machine, self._stage, code.words, length(passage.main))

    def _try_start(self, passage: Passage) -> None:
        dice = self._dice
        if not self._starts:
            return
        mnemonic = dice.choice(self.unused if self.unused and dice.random() < 0.5 else self._starts)
        word = self._start(mnemonic)
        items = passage.routines if dice.randrange(len(passage)) < length(passage.routines) else passage.main
        # Beside another start is the likeliest place, so that some cycles are full.
        crowded = [position for position, item in enumerate(items) if isinstance(item, int)]
        others = [position for position, item in enumerate(items) if isinstance(item, Word)]
        position = dice.choice(crowded if crowded and dice.random() < 0.4 else others)
        items.insert(position, encoded(word, self._machine.instruction))
        if not self._is_legal(passage):
            del items[position]
            return
        self._recent += [each.offset for each in word.arguments if isinstance(each, Operand)][:1]
        if mnemonic in self.unused:
            self.unused.remove(mnemonic)

    def _start(self, mnemonic: str) -> Word:
        dice, (unit, _) = self._dice, self._machine.starts[mnemonic]
        arguments: list[Argument] = []
        for each in self._machine.instruction.forms[mnemonic].fields:
            if each.letter == "n":
                bits = self._machine.word_bits
                arguments.append(dice.choice((0, 1, 4, dice.randrange(bits), bits - 1, bits, dice.randint(0, MOST))))
            elif each.letter == "d":
                arguments.append(Operand("r", self._register(unit, is_result=True)))
            else:
                arguments.append(Operand("old" if dice.random() < 0.3 else "r", self._register(unit, is_result=False)))
        return self.word(mnemonic, *arguments)

    def _register(self, unit: FunctionalUnit, is_result: bool) -> int:
        """Often one that this passage writes, since hazards are where a core goes wrong."""
        dice, machine = self._dice, self._machine
        files = unit.writes if is_result else unit.reads
        recent = [register for register in self._recent if machine.file_of[register] in files]
        if recent and dice.random() < (0.2 if is_result else 0.5):
            return dice.choice(recent)
        registers = machine.registers[dice.choice(sorted(files))]
        return dice.choice([each for each in registers if not (is_result and each in self._kept)])
