"""How much of a machine some programs reach, measured by running them on the reference engine."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum

from pairc.isa import BASES, INDEX_BITS, LOOP_COUNT_BITS, AnyMachine, Image, Machine, Operand, micro
from pairc.isa.machine.generated import ELEMENT_BITS

from ..engines.events import Record, operations_of
from ..engines.interface import DEFAULT_CYCLE_LIMIT
from ..host import start
from .drawing import Scope
from .ending import Steps
from .faulting_programs import CAUSES


class Situation(Enum):
    UNBOUND_CALL = "a call without a `bind` of its own"
    TAIL_CALL = "a tail call"
    NESTED_OVERLAY = "an `overlay` within a call and a loop"
    STRAY_NEXT = "a `next` outside the routine of its loop"
    EMPTY_LOOP = "a `loopword` of no rounds"
    EMPTY_RECEIVE = "a `receive` with no element"
    DIGIT_PAST_THE_WORD = "a digit past the word"


@dataclass(frozen=True)
class Goal:
    name: str
    reached: int
    possible: int


class Coverage:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._seen: defaultdict[str, set[Hashable]] = defaultdict(set)
        self._highest: defaultdict[str, int] = defaultdict(int)

    def add(self, machine: AnyMachine, image: Image) -> None:
        """Run a program that needs no inputs. Its machine may differ from the first in the moduli that are loaded."""
        host = start(image, {}, machine=machine, seed=0)
        steps = Steps(host, DEFAULT_CYCLE_LIMIT)
        # Whether a call has taken the pending bases, and how many calls were in progress as each loop began.
        are_bases_taken, loop_owners = False, list[int]()
        for record in steps:
            self._add_step(record)
            operation, before, after = record.instruction.form.operation, record.before, record.after
            if operation in ("call", "micro"):
                self._meet(Situation.UNBOUND_CALL, are_bases_taken)
                are_bases_taken = True
            elif operation == "bind":
                are_bases_taken = False
            elif operation == "next":
                self._meet(Situation.STRAY_NEXT, loop_owners[-1] != len(before.calls))
            loop_owners = [*loop_owners, len(before.calls)][: len(after.loops)]
        for moved in (host.received, host.sent):
            counts = Counter(port.name for port, _ in moved)
            self._highest["elements"] = max([self._highest["elements"], *counts.values()])
        if steps.fault:
            self._seen["fault"].add(steps.fault.code)

    def goals(self) -> list[Goal]:
        machine, memories = self._machine, self._machine.memories
        scopes = [Scope(machine.instruction), Scope(machine.microcode, 1), Scope(machine.microcode, 2)]
        counted = (
            ("forms, at each width", "form", sum(len(scope.forms) for scope in scopes)),
            ("forms with the return bit", "return", sum(bool(f.return_bit) for f in machine.microcode.forms.values())),
            ("operands", "operand", self._operands()),
            ("instruction addresses", "instruction", memories.instructions),
            ("microcode addresses", "microcode", memories.microcode),
            ("words read", "read", memories.m1 + memories.m2 + memories.constants),
            ("words written", "written", memories.m1 + memories.m2),
            ("bits of the index, in use", "index", INDEX_BITS),
            ("bits of a port's number", "port", scopes[0].most("receive").bit_length()),
            ("situations", "situation", len(Situation)),
            ("causes of faults", "fault", len(set(CAUSES))),
        )
        highest = (
            ("depth of calls", "calls", memories.call_stack),
            ("depth of loops", "loops", memories.loop_stack),
            ("rounds of a loop", "rounds", (1 << LOOP_COUNT_BITS) - 1),
            ("elements of a stream", "elements", (1 << ELEMENT_BITS) - 2),
        )
        goals = [Goal(name, len(self._seen[key]), possible) for name, key, possible in counted]
        return goals + [Goal(name, self._highest[key], possible) for name, key, possible in highest]

    def _operands(self) -> int:
        total = 0
        for level in self._machine.levels.values():
            for space, reach in level.reach.items():
                total += sum(self._exists(Operand(space, offset)) for offset in range(reach))
        return total

    def _exists(self, operand: Operand) -> bool:
        """A word can name more than a small memory holds."""
        return operand.space in BASES or operand.offset < self._machine.sizes[operand.space]

    def _add_step(self, record: Record) -> None:
        seen, highest, instruction = self._seen, self._highest, record.instruction
        before, after, form = record.before, record.after, instruction.form
        seen["form"].add((before.level, form.mnemonic, before.width))
        seen[before.level].add(before.address)
        if instruction.returns:
            seen["return"].add(form.mnemonic)
        for field, argument in zip(form.fields, instruction.arguments, strict=True):
            if isinstance(argument, Operand) and field.letter != "k" and self._exists(argument):
                seen["operand"].add((before.level, argument))
        for event in record.events:
            for key, place in (("read", event.source), ("written", event.target)):
                if place and place.space != "m0":
                    seen[key].add(place)
        if instruction.n and any(micro.Register.INDEX in each.reads for each in operations_of(self._machine, record)):
            seen["index"].update(bit for bit in range(INDEX_BITS) if before.index >> bit & 1)
        if form.operation in ("receive", "send"):
            seen["port"].update(bit for bit in range(instruction.n.bit_length()) if instruction.n >> bit & 1)
        highest["calls"] = max(highest["calls"], len(after.calls))
        highest["loops"] = max(highest["loops"], len(after.loops))
        if form.operation == "next":
            highest["rounds"] = max(highest["rounds"], before.loops[-1].finished + 1)
        self._meet(Situation.TAIL_CALL, form.operation == "call" and instruction.returns)
        self._meet(Situation.NESTED_OVERLAY, form.operation == "overlay" and bool(before.calls and before.loops))
        self._meet(Situation.EMPTY_LOOP, form.operation == "loopword" and len(after.loops) == len(before.loops))
        self._meet(Situation.EMPTY_RECEIVE, form.operation == "receive" and not after.flag)
        self._meet(
            Situation.DIGIT_PAST_THE_WORD,
            form.operation == "digit" and before.index * instruction.n >= self._machine.word_bits,
        )

    def _meet(self, situation: Situation, is_met: bool) -> None:
        if is_met:
            self._seen["situation"].add(situation)
