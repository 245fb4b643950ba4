"""An ηT accelerator in Verilog, wired for its pairing, on the known answers."""

from itertools import pairwise
from typing import NamedTuple

from pairc import Executable
from pairc.hardware import LockStep, ScheduledEngine, VerilatorBench, scheduled_lock_step
from pairc.hardware.verilator.bench import BuiltCore
from pairc.isa import ParallelMachine, Rom, encode_value
from support.vectors import vector


class KnownAnswers(NamedTuple):
    """`alone` is the first case in lock-step. The rest is of every case twice, with both stages kept full."""

    alone: LockStep
    results: list[dict[str, list[int]]]
    expected: list[dict[str, list[int]]]
    intervals: set[int]


def known_answers(pairing: Executable, p: int, m: int) -> KnownAnswers:
    cases = next(each for each in vector("eta-t/pairings.json")["curves"] if each["name"] == f"{p}^{m}")["cases"] * 2
    machine, program = pairing.machine, pairing.image.program
    assert isinstance(machine, ParallelMachine)
    core = BuiltCore(machine, program=program)
    runs = [
        {port.name: encode_value(port.type, case[port.name.upper()], "") for port in program.signature.inputs}
        for case in cases
    ]
    (output,) = program.signature.outputs
    expected = [{output.name: encode_value(output.type, case["result"], "")} for case in cases]

    bench = VerilatorBench(machine, Rom(), traces=True, core=core)
    alone = scheduled_lock_step(machine, pairing.image, runs[0], bench, is_wired_for_it=True)

    engine = ScheduledEngine(machine, VerilatorBench(machine, Rom(), traces=True, core=core), program)
    results = list(engine.overlapped(program, runs, 100_000))
    intervals = {later - earlier for earlier, later in pairwise(engine.beginnings(1))}
    return KnownAnswers(alone, results, expected, intervals)
