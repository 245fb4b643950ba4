"""Runs both sides through a few scenarios, and compares what the host would see."""

from collections.abc import Sequence

from pairc.isa import AnyMachine, ParallelMachine, Program, Rom

from ..errors import CompileError
from ..fingerprint import fingerprint
from ..ir import Function, reachable
from .algebra import Inconclusive, Mismatch, Scenario, Word
from .ir_side import IrRun
from .microcoded_side import MicrocodedRun
from .parallel_side import compare_parallel

# The length of every stream, and which way each `if` on unknown data goes. 19 is more than any buffer of the library.
SCENARIOS = ((2, True), (0, False), (19, None))
# The long stream is cut short if, going by the first scenario, it would take more steps than this.
LONG_STREAM_STEPS = 80_000
# An operation of the IR takes fewer instructions than this, even if it permutes all of memory. A longer run is lost.
WORDS_PER_STEP = 600


class Miscompilation(CompileError):
    pass


def validate(function: Function, program: Program, machine: AnyMachine, rom: Rom) -> list[str]:
    """Raises if the program does not compute the function. Gives remarks on what could not be checked."""
    if isinstance(machine, ParallelMachine):
        return _validate_parallel(function, program, machine)
    signature = program.signature
    listed = {routine.fingerprint for routine in rom.routines}

    def summary(callee: Function) -> str | None:
        return (
            fingerprint(callee)
            if callee is not function and callee.is_formula and fingerprint(callee) in listed
            else None
        )

    formulas = {summary(each): each for each in reachable([function], lambda each: bool(summary(each)))}

    def specification(name: str, arguments: Sequence[Word]) -> Sequence[Word] | None:
        return IrRun(Scenario(signature, 0, None)).call(formulas[name], arguments) if name in formulas else None

    words = MicrocodedRun(machine, rom, program, specification)
    has_streams = any(port.address is None and port.length is None for port in signature.inputs)
    remarks = []
    affordable = SCENARIOS[0][0]
    for wanted, branches in SCENARIOS:
        length = min(wanted, affordable)
        if has_streams and length < wanted:
            remarks.append(f"`{program.name}` was validated on streams of at most {length} elements")
        expected, found = Scenario(signature, length, branches), Scenario(signature, length, branches)
        try:
            IrRun(expected, summary).program(function)
        except Inconclusive as reason:
            remarks.append(f"one run of `{program.name}` was not validated: {reason}")
            if has_streams or expected.has_branched:
                continue
            break
        if branches:
            affordable = max(length, length * LONG_STREAM_STEPS // (expected.steps + 1))
        found.limit = WORDS_PER_STEP * (expected.steps + 1)
        try:
            words.run(found)
            _compare(expected, found)
        except (Mismatch, Inconclusive) as reason:
            message = f"the code for `{program.name}` fails validation at {words.place}: {reason}"
            raise Miscompilation(
                message, function.origin, "this is a fault in pairc or the ROM; -O0 may avoid it"
            ) from None
        if not has_streams and not expected.has_branched:
            break
    return list(dict.fromkeys(remarks))


def _validate_parallel(function: Function, program: Program, machine: ParallelMachine) -> list[str]:
    try:
        compare_parallel(function, program, machine)
    except Inconclusive as reason:
        return [f"`{program.name}` was not validated: {reason}"]
    except Mismatch as reason:
        message = f"the code for `{program.name}` fails validation: {reason}"
        raise Miscompilation(message, function.origin, "this is a fault in pairc") from None
    return []


def _compare(expected: Scenario, found: Scenario) -> None:
    for position, (name, words) in enumerate(expected.events):
        if found.events[position : position + 1] != [(name, words)]:
            raise Mismatch(f"the output `{name}` is not what the IR gives")
    if len(found.events) > len(expected.events):
        raise Mismatch("it gives more output than the IR does")
