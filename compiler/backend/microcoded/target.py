"""A machine with a ROM, as the optimiser sees it: what operations cost, and which functions are there already."""

from functools import cache

from pairc.isa import Cost, EncodingError, Machine, PaircError, Rom, Routine, entry_cycles

from ... import ir
from ...ir.fingerprint import fingerprint
from ...ir.structure import Function, Op
from ...optimiser import ArithmeticUnit
from .arithmetic import Described
from .convention import Destination, Interface, can_call_microcode
from .expansion import expansion_of

MAX_ROUTINE_WORDS_EXECUTED = 1 << 16


class Target:
    def __init__(self, machine: Machine, rom: Rom) -> None:
        self.machine = machine
        self.rom = rom
        self.destination = Destination(machine)
        self.arithmetic_unit = ArithmeticUnit(
            cache(self.destination.arithmetic.linear_steps), self._keeps_whole, residues=True
        )
        self._routines = {
            routine.fingerprint: routine for routine in rom.routines if can_call_microcode(machine, routine.width)
        }
        self._sizes = {(routine.x + routine.y, routine.d) for routine in rom.routines}
        self._walked = cache(self._walk)

    def routine(self, function: Function) -> Routine | None:
        body = function.body
        if (len(body.parameters), len(body.yields)) in self._sizes and function.is_formula:
            routine = self._routines.get(fingerprint(function))
            if routine and self._has_room_for(routine) and self._has_modulus_of(function, routine):
                return routine
        return None

    def _has_modulus_of(self, function: Function, routine: Routine) -> bool:
        """A ROM knows a modulus by its number, and a program that brings its own may number them otherwise."""
        wanted = function.body.yields[0].domain.modulus
        return not self.machine.loadable or self.machine.moduli[routine.modulus : routine.modulus + 1] == (wanted,)

    def _has_room_for(self, routine: Routine) -> bool:
        """A ROM may have been made for larger memories. One level of calls is kept for what packing outlines."""
        memories = self.machine.memories
        return max(routine.clobbers, default=-1) < memories.m1 and self._walked(routine)[1] < memories.call_stack

    def interface(self, routine: Routine) -> Interface:
        labels = self.rom.code.annotation(routine.entry).labels
        if not labels:
            raise PaircError(f"the ROM has no label at the entry of `{routine.name}`")
        return Interface.of_routine(routine, labels[0])

    def built_in(self, function: Function) -> int | None:
        routine = self.routine(function)
        return self._walked(routine)[0] if routine else None

    def cycles(self, op: Op) -> int:
        arithmetic = self.destination.arithmetic
        if not arithmetic.can_do(op):
            return sum(map(self.cycles, expansion_of(op, arithmetic)))
        if operation := self._described(op):
            return arithmetic.cycles(operation, words=len(op.arguments) + len(op.results))
        if isinstance(op, ir.Fetch):
            return self.fetch_cycles(len(op.entry), is_indexed=len(op.array) > len(op.entry))
        transfers = 1
        if isinstance(op, ir.Get):
            transfers = 2 * len(op.entry)
        elif isinstance(op, ir.Put):
            transfers = 2 * (1 + len(op.entry))
        return self.machine.cycles(Cost(issued=2, transfers=transfers))

    def fetch_cycles(self, words: int, is_indexed: bool = False) -> int:
        """What it costs to get so many words of a table from the host: all of it, or the entry at an index."""
        own = Cost(issued=1 + is_indexed, word_steps=is_indexed, transfers=2 * is_indexed)
        return self.machine.cycles(own) + entry_cycles(self.machine, words, is_indexed)

    def _described(self, op: Op) -> Described | None:
        """The operation of the description that does the work, if one does."""
        arithmetic, match = self.destination.arithmetic, None
        if isinstance(op, ir.Select):
            return arithmetic.named("select", len(op.results))
        if isinstance(op, ir.Arithmetic):
            match = arithmetic.match(op)
        elif isinstance(op, ir.Conversion):
            match = arithmetic.converting(len(op.results))
        return match.operation if match else None

    def _keeps_whole(self, op: Op) -> bool:
        """Whether the machine can do an operation on pairs without taking them apart."""
        arithmetic = self.destination.arithmetic
        return arithmetic.can_do(op) or all(len(each.results) == 2 for each in expansion_of(op, arithmetic))

    def _walk(self, routine: Routine) -> tuple[int, int]:
        """The cycles of a routine without branches, from its words, and the levels of the call stack that it takes."""
        total, stack, levels = Cost(), [routine.entry], 0
        while stack and total.issued < MAX_ROUTINE_WORDS_EXECUTED:
            levels = max(levels, len(stack))
            address = stack.pop()
            try:
                word = self.machine.microcode.decode(self.rom.code.words[address])
            except (EncodingError, IndexError):
                raise PaircError(
                    f"the ROM does not suit this machine: `{routine.name}` has no legal word at {address}"
                ) from None
            total += self.machine.cost(word, routine.width)
            stack += [] if word.returns else [address + 1]
            stack += [word.target] if word.form.operation == "call" else []
        return self.machine.cycles(total), levels
