"""A scheduled core against the model: every start in its cycle, and every result in the cycle in which it arrives."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import zip_longest
from typing import NamedTuple

from pairc.isa import Cause, Diagnostic, Fault, Image, PaircError, ParallelMachine, micro
from pairc.simulator import DEFAULT_CYCLE_LIMIT, Host, Run, Values
from pairc.simulator.engines.parallel import ParallelEngine
from pairc.simulator.symbols import Symbols

from ..driver import Bench
from ..lockstep import LockStep, different_ending, fault_of
from .engine import ScheduledEngine
from .issuer import QUEUED_ROWS


class _Event(NamedTuple):
    """A start of the word `value`, or its arrival in a register."""

    cycle: int
    register: int
    value: int


_START = -1


def scheduled_lock_step(
    machine: ParallelMachine,
    image: Image,
    inputs: Values,
    bench: Bench,
    seed: int = 0,
    cycle_limit: int = DEFAULT_CYCLE_LIMIT,
    is_wired_for_it: bool = False,
) -> LockStep:
    """A core trusts the schedule, so a program that breaks the rules of units or ports is an error."""
    symbols = Symbols(machine, image)
    model = Host(symbols, ParallelEngine(machine), inputs, seed)
    expected_events, expected = _run_model(machine, model, cycle_limit)
    cycles = model.engine.counters().cycles
    engine = ScheduledEngine(machine, bench, image.program if is_wired_for_it else None)
    outcome: Run | Fault
    try:
        # A core that has gone astray might never stop.
        outcome = Host(symbols, engine, inputs, seed).run(2 * (cycles + QUEUED_ROWS))
    except PaircError as error:
        outcome = fault_of(error)
    events = [_Event(cycle, _START, word) for cycle, word in engine.started()]
    steps = len(events)
    events += _arrivals(machine, engine)
    if isinstance(expected, Fault):
        # What a fault cuts short is not defined.
        events, expected_events = ([each for each in side if each.cycle < cycles] for side in (events, expected_events))
    for ours, theirs in zip_longest(sorted(events), sorted(expected_events)):
        if ours != theirs:
            difference = f"the core has {_worded(machine, ours)}, where the model has {_worded(machine, theirs)}"
            return LockStep(steps, cycles, outcome, Diagnostic(difference))
    return LockStep(steps, cycles, outcome, different_ending(outcome, expected))


def _run_model(machine: ParallelMachine, host: Host, cycle_limit: int) -> tuple[list[_Event], Run | Fault]:
    events: list[_Event] = []
    # For each register, the cycles in which the results that are on their way will arrive.
    awaited: dict[int, list[int]] = defaultdict(list)
    try:
        for record in host.records(cycle_limit):
            for operation in machine.expand(record.word).operations:
                if isinstance(operation, micro.Start):
                    events.append(_Event(record.cycle, _START, record.word))
                    for result in record.instruction.results:
                        delay = machine.files[machine.file_of[result.offset]].delay
                        heappush(awaited[result.offset], record.cycle + operation.latency + delay)
            # What is handed over or received shows in the results that follow from it.
            for event in filter(lambda each: each.unit in ("multiplier", "adder"), record.events):
                assert event.target is not None
                events.append(_Event(heappop(awaited[event.target.offset]), event.target.offset, event.new))
    except PaircError as error:
        fault = fault_of(error)
        if fault.cause not in _FAULTS_OF_A_CORE:
            raise
        return events, fault
    return events, host.result()


_FAULTS_OF_A_CORE = (
    Cause.ILLEGAL_WORD,
    Cause.END_OF_CODE,
    Cause.ADDRESS,
    Cause.CALL_OVERFLOW,
    Cause.CALL_UNDERFLOW,
    Cause.LOOP_OVERFLOW,
    Cause.LOOP_UNDERFLOW,
)


def _arrivals(machine: ParallelMachine, engine: ScheduledEngine) -> Iterator[_Event]:
    """What a RAM takes can be addressed in the next cycle. Flip-flops are read a cycle later, and so lose none."""
    write, origins = engine.formats[0].write, engine.origins()
    lags = {name: engine.formats[0].is_ram(name) - origins[file.stage] for name, file in machine.files.items()}
    for sample in engine.samples:
        ports = sample.writes if sample.write else 0
        while ports:
            port, ports = write.from_bits(ports % (1 << write.size)), ports >> write.size
            if port.valid:
                cycle = sample.cycle + lags[machine.file_of[port.register]]
                yield _Event(cycle, port.register, machine.from_stored(port.data))


def _worded(machine: ParallelMachine, event: _Event | None) -> str:
    if event is None:
        return "nothing more"
    if event.register == _START:
        return f"`{machine.instruction.decode(event.value)}` in cycle {event.cycle:,}"
    return f"r[{event.register}] = {event.value:#x} in cycle {event.cycle:,}"
