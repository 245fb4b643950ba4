"""One run of a test's build, and what its probes told."""

from dataclasses import dataclass
from itertools import takewhile

from pairc.isa import AnyMachine, Image, Location, PaircError

from .engines.interface import EngineChoice
from .engines.opening import open_engine
from .host import Host, Printed
from .inputs import Values, check_shapes
from .symbols import Symbols


@dataclass(frozen=True)
class Trial:
    """`reached` has the place of each `assert` that was executed, as often as it was.

    `error` is a false `assert`, a limit that is passed or a fault. `sides` are those of a false comparison.
    """

    reached: tuple[Location, ...]
    prints: tuple[Printed, ...]
    error: PaircError | None
    sides: tuple[Printed, ...]


def run_trial(
    machine: AnyMachine, image: Image, inputs: Values, engine: EngineChoice, seed: int, cycle_limit: int
) -> Trial:
    check_shapes(image.program.signature, inputs, machine.word_bits)
    host = Host(Symbols(machine, image, image.instrumented), open_engine(engine, machine, image.rom), inputs, seed)
    error = None
    try:
        host.run(cycle_limit)
    except PaircError as failure:
        error = failure
    told = host.probed("assert", "print", "side")
    # The sides are sent only if the comparison is false, and just before its verdict.
    sides = list(takewhile(lambda each: each.probe.kind == "side", reversed(told[:-1])))
    reached = tuple(each.probe.location for each in told if each.probe.kind == "assert")
    return Trial(reached, host.probed("print"), error, tuple(reversed(sides)))
