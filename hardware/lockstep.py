"""A core's retirement port as a trace, and that trace held against the model with nothing ignored."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pairc.isa import Cause, Diagnostic, Fault, Image, Machine, PaircError, microcoded, with_moduli_of, write_files
from pairc.isa.registers import FaultCode
from pairc.simulator import DEFAULT_CYCLE_LIMIT, Host, Run, Values, compare_trace
from pairc.simulator.engines.reference import ReferenceEngine
from pairc.simulator.symbols import Symbols

from .checking_host import CheckingEngine
from .driver import Bench, Sample
from .formats import MEMORIES


@dataclass(frozen=True)
class LockStep:
    """How many words the core retired, the model's cycles, the core's result or fault, and the first difference."""

    steps: int
    cycles: int
    outcome: Run | Fault
    difference: Diagnostic | None


class CoreRun(NamedTuple):
    lines: list[str]
    outcome: Run | Fault
    complaints: list[str]


def trace_lines(
    samples: Iterable[Sample], first_cycle: int, excused: Sequence[tuple[int, int]] = (), fault: Fault | None = None
) -> Iterator[str]:
    """A line of the text trace for each word that retired, and one for the `fault` that the core reported.

    `first_cycle` and `excused` are a `CoreEngine`'s.
    """
    late = list(reversed(excused))
    step, origin = 0, first_cycle
    fields: list[str] = []
    writes: dict[str, int] = {}
    for sample in samples:
        if sample.cycle < first_cycle:
            continue
        while late and late[-1][0] < sample.cycle:
            origin += late.pop()[1]
        if sample.valid:
            yield _line([*fields, f"flag={sample.flag} index={sample.index} modulus={sample.modulus}"], writes)
            step, fields, writes = step + 1, [], {}
        if sample.issue:
            fields += [f"step={step} cycle={sample.cycle - origin} pc={sample.position} word={sample.word:x}"]
        if sample.m0_write:
            writes[f"m0[{sample.m0_address}]"] = sample.m0_data
        if sample.memory_write:
            writes[f"{MEMORIES[sample.memory]}[{sample.memory_address}]"] = sample.memory_data
    if fault and fault.cause.name in FaultCode.__members__:
        yield _line([*fields, f"fault={FaultCode[fault.cause.name]:d}"], writes)


def _line(fields: list[str], writes: dict[str, int]) -> str:
    return " ".join([*fields, *(f"{name}={value:x}" for name, value in writes.items())]) + "\n"


def run_core(symbols: Symbols, inputs: Values, bench: Bench, seed: int, cycles: int) -> CoreRun:
    """Run a program that takes so many `cycles` on the model."""
    machine = microcoded(symbols.machine, "lock-step")
    engine = CheckingEngine(machine, bench, symbols.image.rom)
    outcome: Run | Fault
    try:
        # A core that has gone astray might never stop.
        outcome = Host(symbols, engine, inputs, seed).run(2 * cycles + machine.wipe_cycles)
    except PaircError as error:
        outcome = fault_of(error)
    fault = outcome if isinstance(outcome, Fault) else None
    lines = list(trace_lines(bench.take_samples(), engine.first_cycle, engine.excused, fault))
    if fault:
        engine.confirm(fault)
    engine.check_wipe()
    return CoreRun(lines, outcome, engine.complaints)


def lock_step(
    machine: Machine, image: Image, inputs: Values, bench: Bench, seed: int = 0, cycle_limit: int = DEFAULT_CYCLE_LIMIT
) -> LockStep:
    """Run on the reference engine and on the core. Every step, the outputs, the counters and any fault must agree.

    A program that reaches the limit on the model is an error, since a core has no such limit.
    """
    machine = with_moduli_of(image, machine)
    symbols = Symbols(machine, image)

    def model() -> Host:
        engine = ReferenceEngine(machine, image.rom)
        # The wipe has written every word, so a program may use its zero.
        engine.memories = {space: engine.memory(space) for space in machine.sizes}
        return Host(symbols, engine, inputs, seed)

    expected, expected_steps, cycles = _run_model(model(), cycle_limit)
    lines, outcome, complaints = run_core(symbols, inputs, bench, seed, cycles)
    steps = sum("fault=" not in line for line in lines)
    difference = _first_difference(model(), lines, cycle_limit)
    if difference is None:
        difference = different_ending(outcome, expected, f", after {steps} steps", f", after {expected_steps} steps")
    if difference is None and complaints:
        difference = Diagnostic(complaints[0])
    return LockStep(steps, cycles, outcome, difference)


def _run_model(host: Host, cycle_limit: int) -> tuple[Run | Fault, int, int]:
    """The outcome, how many words ended, and the cycles."""
    steps = 0
    outcome: Run | Fault
    try:
        for _ in host.records(cycle_limit):
            steps += 1
        outcome = host.result()
    except PaircError as error:
        outcome = fault_of(error)
        if outcome.cause is Cause.CYCLE_LIMIT:
            raise
    return outcome, steps, host.engine.counters().cycles


def _first_difference(host: Host, lines: list[str], cycle_limit: int) -> Diagnostic | None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "core.trace")
        write_files({path: "".join(lines)})
        return compare_trace(host, path, cycle_limit=cycle_limit).difference


def fault_of(error: PaircError) -> Fault:
    if not isinstance(error.__cause__, Fault):
        raise error
    return error.__cause__


def different_ending(
    ours: Run | Fault, theirs: Run | Fault, our_when: str = "", their_when: str = ""
) -> Diagnostic | None:
    """`ours` is the core's. A fault is also told by when it came, if that is given."""
    core, model = _summary(ours, our_when), _summary(theirs, their_when)
    return None if core == model else Diagnostic(f"the core ends with {core}, and the model with {model}")


def _summary(outcome: Run | Fault, when: str) -> str:
    if isinstance(outcome, Fault):
        return f"the fault `{outcome.cause.value}` at {outcome.position}{when}"
    return f"the outputs {outcome.outputs} and {outcome.counters}"
