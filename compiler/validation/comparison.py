"""Runs both sides through a few scenarios, and compares what the host would see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Protocol

from pairc.isa import AnyMachine, Fault, Machine, ParallelMachine, Program, Rom, Signature

from ..errors import CompileError
from ..ir.fingerprint import fingerprint
from ..ir.structure import Function, reachable
from .algebra import Algebra, MontgomeryAlgebra, Term
from .ir_side import IrRun, OutOfRange, Summary
from .microcoded_side import MicrocodedRun, called_routines
from .scenarios import MAX_STEPS, Choices, Leaning, Scenario
from .verdicts import Inconclusive, Miscompilation, Mismatch, Report

if TYPE_CHECKING:
    from ..host_object import HostObject
    from .cases import Cases

# The length of every stream, and how the choices lean. 19 is more than any buffer of the library.
SCENARIOS: tuple[tuple[int, Leaning], ...] = ((2, "high"), (0, "low"), (1, "rotating"), (19, "chance"))
ROUNDS = 2
# The long stream is cut short if, going by the first scenario, it would take more steps than this.
LONG_STREAM_STEPS = 80_000
# Software takes several times as long for each step, as it copies limb by limb.
LONG_STREAM_STEPS_OF_SOFTWARE = 20_000
# An operation of the IR takes fewer instructions than this, even if it permutes all of memory. A longer run is lost.
WORDS_PER_STEP = 600
# The same for software, for each word that an operation takes or gives; and for wiping the stack.
INSTRUCTIONS_PER_WORD = 400
INSTRUCTIONS_TO_WIPE = 50_000


class Side(Protocol):
    @property
    def place(self) -> str:
        """Where the run is, for a message."""

    def run(self, scenario: Scenario) -> None: ...


def validate(function: Function, program: Program, machine: AnyMachine, rom: Rom, subject: str | None = None) -> Report:
    """Raises if the program does not compute the function. Messages call it `subject`, or else by its name."""
    suspects = "pairc or the ROM" if rom.routines else "pairc"
    verdict = _Verdict(function, subject or f"`{program.name}`", suspects)
    if isinstance(machine, ParallelMachine):
        from .cases import Cases

        _judge_cases(Cases(function, program, machine), verdict)
    else:
        _microcoded(function, program, machine, rom).judge(verdict)
    return verdict.report


def validate_software(linked: "HostObject") -> Report:
    """Raises if the object file does not compute the function that it was made from."""
    from .planes import PlanesAlgebra
    from .software_side import SoftwareRun, radix_bits

    verdict = _Verdict(linked.function, f"`{linked.function.name}` as software")
    algebra = PlanesAlgebra(linked.polynomials) if linked.polynomials else MontgomeryAlgebra(radix_bits)
    symbols: dict[Function, str] = {}
    for symbol, functions in linked.formulas.items():
        symbols |= dict.fromkeys(functions, symbol)
    summary = symbols.get

    def specification(function: Function, arguments: Sequence[Term]) -> Sequence[Term]:
        return IrRun(Scenario(linked.signature, algebra), summary).call(function, arguments)

    def limit(expected: Scenario) -> int:
        return INSTRUCTIONS_PER_WORD * expected.work + INSTRUCTIONS_TO_WIPE

    try:
        side = SoftwareRun(linked, specification)
    except Inconclusive as reason:
        verdict.give_up("", reason)
    except Mismatch as reason:
        raise verdict.failure("linking", reason) from None
    else:
        budget = LONG_STREAM_STEPS_OF_SOFTWARE
        _Comparison(linked.function, linked.signature, algebra, summary, side, limit, budget).judge(verdict)
    return verdict.report


def _judge_cases(cases: "Cases", verdict: "_Verdict") -> None:
    try:
        cases.compare()
    except Inconclusive as reason:
        verdict.give_up("", reason)
    except Mismatch as reason:
        raise verdict.failure(cases.place, reason) from None


def _microcoded(function: Function, program: Program, machine: Machine, rom: Rom) -> "_Comparison":
    algebra = MontgomeryAlgebra(lambda _: machine.word_bits)
    routines = called_routines(machine, rom, program)
    listed = {routine.fingerprint for routine in routines}
    sizes = {(routine.x + routine.y, routine.d) for routine in routines}

    @cache
    def summary(callee: Function) -> str | None:
        size = len(callee.body.parameters), len(callee.body.yields)
        if callee is not function and size in sizes and callee.is_formula and fingerprint(callee) in listed:
            return fingerprint(callee)
        return None

    called = reachable([function], lambda each: bool(summary(each)))
    side = MicrocodedRun(machine, rom, program, {name: each for each in called if (name := summary(each))})
    return _Comparison(function, program.signature, algebra, summary, side, lambda run: WORDS_PER_STEP * run.steps)


class _Verdict:
    """Words what the comparison finds. `suspects` are those whom a failure is blamed on."""

    def __init__(self, function: Function, subject: str, suspects: str = "pairc") -> None:
        self._suspects = suspects
        self.report = Report()
        self.subject = subject
        self._function = function

    def give_up(self, scope: str, reason: Inconclusive) -> None:
        message = f"{self.subject} is not validated{scope}: {reason}"
        hint = "test it against another implementation; `--no-validate` skips the attempt"
        self.report.gaps.append(CompileError(message, reason.origin or self._function.origin, hint))

    def failure(self, place: str, reason: Exception) -> Miscompilation:
        message = f"the code for {self.subject} fails validation at {place}: {reason}"
        return Miscompilation(message, self._function.origin, f"this is a fault in {self._suspects}; -O0 may avoid it")


@dataclass
class _Comparison:
    """The IR against a machine with branches. `limit` gives the most steps for the machine, from the IR's run."""

    function: Function
    signature: Signature
    algebra: Algebra
    summary: Summary
    side: Side
    limit: Callable[[Scenario], int]
    long_stream_steps: int = LONG_STREAM_STEPS

    def judge(self, verdict: _Verdict) -> None:
        """The first scenario shows how long a stream, and how many rounds of a loop, the others can afford."""
        affordable, rounds = SCENARIOS[0][0], ROUNDS
        failures: list[Inconclusive] = []
        has_passed = has_chosen = False
        has_streams = Scenario(self.signature, self.algebra).has_streams
        for wanted, leaning in SCENARIOS:
            # This one only tells choices apart, and so needs some.
            if leaning == "rotating" and not has_chosen:
                continue
            stream_length = min(wanted, affordable) if has_streams else 0
            choices = Choices(stream_length, rounds, leaning)
            try:
                expected = self._expected(choices)
            except Inconclusive as reason:
                failures.append(reason)
            else:
                self._compare(expected, verdict)
                has_passed = True
                if leaning == "high":
                    length, rounds = choices.stream_length, choices.rounds
                    affordable = max(length, length * self.long_stream_steps // expected.steps)
            if has_streams and choices.stream_length < wanted and leaning == "chance":
                remark = f"{verdict.subject} was validated on streams of at most {choices.stream_length} elements"
                verdict.report.remarks.append(remark)
            has_chosen |= bool(choices.made)
            if not has_streams and not has_chosen:
                # The program has a single path.
                break
        if failures:
            verdict.give_up(" on some of its paths" if has_passed else "", failures[0])

    def _expected(self, choices: Choices) -> Scenario:
        """The IR's run, with the choices changed until it keeps every index in range and is short enough."""
        steps = 0
        while True:
            choices.made.clear()
            scenario = Scenario(self.signature, self.algebra, choices)
            try:
                IrRun(scenario, self.summary).program(self.function)
            except OutOfRange as error:
                steps += scenario.steps
                if steps > MAX_STEPS:
                    raise
                if not error.is_avoidable and not choices.change_the_latest():
                    raise
            except Inconclusive:
                if not choices.shorten():
                    raise
            else:
                return scenario

    def _compare(self, expected: Scenario, verdict: _Verdict) -> None:
        found = expected.twin(self.limit(expected))
        try:
            self.side.run(found)
            if difference := expected.difference(found):
                raise Mismatch(difference)
        except (Fault, Mismatch, Inconclusive) as reason:
            raise verdict.failure(self.side.place, reason) from None
