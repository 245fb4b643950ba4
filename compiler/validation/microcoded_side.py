"""Executes the encoded words of a microcoded machine on unknown words, with the host and the ROM around them.

A call into the ROM is executed word by word the first time that it is made with some bases, on fresh unknowns and
with all other memory undefined, and held against the IR function. That also tests the manifest's word on aliasing and
clobbers. Afterwards the call is summarised, which keeps validation quick. The summary is kept in the cache, for any
program with the same machine, ROM, bases and IR function.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec

from pairc.isa import (
    Bases,
    Cause,
    Drain,
    EncodingError,
    Fault,
    Feed,
    Finish,
    LoadEntry,
    LoadOverlay,
    Machine,
    Operand,
    Program,
    Rom,
    Routine,
    Sequencer,
    micro,
    number,
    placed,
    service_for,
)
from pairc.isa.memo import remembered

from ..ir.identity import identity
from ..ir.structure import Function
from . import algebra
from .algebra import ZERO, MontgomeryAlgebra, Term
from .ir_side import IrRun
from .scenarios import MAX_STEPS, Choices, Scenario
from .term_stepper import Memory, TermStepper, words_from
from .verdicts import Mismatch


def called_routines(machine: Machine, rom: Rom, program: Program) -> list[Routine]:
    """Those of the ROM that some word names. The program has its own code for a routine that lacks room here."""
    entries = set()
    for word in {word for overlay in program.overlays for word in overlay.words}:
        with suppress(EncodingError):
            for operation in machine.expand(word).operations:
                if isinstance(operation, micro.CallRoutine) and operation.microcode_width:
                    entries.add((operation.target, operation.microcode_width))
    return [routine for routine in rom.routines if (routine.entry, routine.width) in entries]


@dataclass(frozen=True)
class _Summary:
    """What a routine of the ROM does with some bases: the places that it uses, and the sequencer that it leaves.

    At its deepest it takes so many `calls` and `loops` of the stacks.
    """

    routine: Routine
    arguments: Sequence[Operand]
    results: Sequence[Operand]
    clobbers: Sequence[micro.Place]
    modulus: int
    pending: Bases
    calls: int
    loops: int


class MicrocodedRun(TermStepper):
    """`formulas` has the IR's functions that the ROM may stand for, by their fingerprints."""

    def __init__(self, machine: Machine, rom: Rom, program: Program, formulas: Mapping[str, Function]) -> None:
        super().__init__(machine, Choices())
        self._rom = rom
        self._program = program
        self._formulas = formulas
        self._setting = hashlib.sha256(
            msgspec.json.encode([machine.description, rom.code.words, rom.constants])
        ).hexdigest()
        self._constants: Memory = {Operand("c", address): Term(word) for address, word in enumerate(rom.constants)}
        self._routines = {(routine.entry, int(routine.width)): routine for routine in rom.routines}
        self._summaries: dict[tuple[object, ...], _Summary] = {}
        self._overlay = 0

    @property
    def place(self) -> str:
        return f"instruction {self.position.address} of overlay {self._overlay}"

    def run(self, scenario: Scenario) -> None:
        self.reset(self._constants, Sequencer())
        self.choices, self._overlay = scenario.choices, 0
        for address, word in self._program.data.items():
            self.write(Operand(self.machine.data, address), Term(word))
        for port, place in placed(scenario.signature.inputs, self.machine):
            self.write_all(words_from(place, port.words), scenario.input(port))
        while True:
            request = self.run_stretch(self._program.overlays[self._overlay].words, self._overlay, scenario.step)
            if not request:
                continue
            match service_for(request, self._program, self.machine):
                case LoadOverlay(overlay):
                    self._overlay = overlay
                case Feed(port_number, port, place):
                    element = scenario.receive(port_number)
                    self.write(micro.Register.FLAG, Term(int(element is not None)))
                    if element is not None:
                        self.write_all(words_from(place, port.words), element)
                case LoadEntry(index=index, place=place) as service:
                    entry = service.entry(0 if index is None else self.choices.recall(self.read(index)))
                    self.write_all(words_from(place, len(entry)), map(Term, entry))
                    self.write(micro.Register.FLAG, ZERO)
                case Drain(_, port, place):
                    scenario.output(port, self.read_all(words_from(place, port.words)))
                case Finish(outputs):
                    for port, place in outputs:
                        scenario.output(port, self.read_all(words_from(place, port.words)))
                    return

    def call(self, operation: micro.CallRoutine) -> None:
        if not operation.microcode_width:
            super().call(operation)
            return
        if operation.is_tail:
            raise Mismatch("it calls the ROM without leaving a return address")
        key = (operation.target, operation.microcode_width, self.state.modulus, self.state.pending)
        summary = self._summaries.get(key)
        if summary is None:
            summary = self._summaries[key] = self._summarise(operation, operation.microcode_width)
        self._apply_summary(summary)

    def _apply_summary(self, summary: _Summary) -> None:
        state, routine = self.state, summary.routine
        if len(state.calls) + summary.calls > self.machine.memories.call_stack:
            raise _overflow("call", routine)
        if len(state.loops) + summary.loops > self.machine.memories.loop_stack:
            raise _overflow("loop", routine)
        arguments = self.read_all(summary.arguments)
        for place in summary.clobbers:
            self.memory.pop(place, None)
        self.write_all(summary.results, algebra.formula(routine.fingerprint, arguments, routine.d))
        state.modulus, state.pending = summary.modulus, summary.pending

    def _summarise(self, operation: micro.CallRoutine, width: int) -> _Summary:
        routine = self._routines.get((number(operation.target), width))
        if routine is None:
            raise Mismatch("it calls a place in the ROM that the manifest does not list")
        formula = self._formulas.get(routine.fingerprint)
        call = [operation, self.state.modulus, self.state.pending]
        key = [self._setting, routine, call, formula and identity(formula)]
        return remembered("routine", key, partial(self._try, operation, routine, formula))

    def _try(self, operation: micro.CallRoutine, routine: Routine, formula: Function | None) -> _Summary:
        """Make the call on a stepper of its own, and hold its results against the IR's."""
        d, x, y = self.state.pending
        arguments = words_from(x, routine.x) + words_from(y, routine.y)
        results = words_from(d, routine.d)

        # With no choices made, nothing unknown may steer it: one run then shows what every run does.
        trial = TermStepper(self.machine, Choices())
        trial.reset(self._constants, Sequencer(modulus=self.state.modulus, pending=self.state.pending))
        for place in arguments:
            if place not in trial.memory:
                trial.write(place, algebra.unknown(place.space, place.offset))
        before = dict(trial.memory)
        specification = IrRun(Scenario(self._program.signature, MontgomeryAlgebra(lambda _: self.machine.word_bits)))
        expected = specification.call(formula, trial.read_all(arguments)) if formula else None
        calls, loops = self._run_routine(trial, operation, routine)
        if expected is None or algebra.numbers(expected) != algebra.numbers(trial.read_all(results)):
            raise Mismatch(f"the ROM's `{routine.name}` does not give the IR's result at these bases")

        # The convention lets any routine change the flag and the index, whether this one does or not.
        clobbers: list[micro.Place] = [micro.Register.FLAG, micro.Register.INDEX]
        for written, term in trial.memory.items():
            if before.get(written) is not term:
                clobbers.append(written)
        return _Summary(routine, arguments, results, clobbers, trial.state.modulus, trial.state.pending, calls, loops)

    def _run_routine(self, trial: TermStepper, operation: micro.CallRoutine, routine: Routine) -> tuple[int, int]:
        """Gives the most entries that it had on the call stack, and on the loop stack."""
        state, code = trial.state, self._rom.code.words
        calls = loops = 0
        try:
            trial.call(operation)
            for _ in range(MAX_STEPS):
                calls, loops = max(calls, len(state.calls)), max(loops, len(state.loops))
                if trial.step(trial.fetch(code)):
                    raise Mismatch(f"the ROM's `{routine.name}` calls the host")
                if not state.calls and not state.loops:
                    return calls, loops
                if not state.calls:
                    raise Mismatch(f"the ROM's `{routine.name}` returns from within a loop")
        except Fault as fault:
            if fault.cause is Cause.CALL_OVERFLOW:
                raise _overflow("call", routine) from None
            raise Mismatch(f"{fault}, in the ROM's `{routine.name}`") from None
        raise Mismatch("a routine of the ROM does not return")


def _overflow(stack: str, routine: Routine) -> Mismatch:
    return Mismatch(f"the {stack} stack overflows in the ROM's `{routine.name}`")
