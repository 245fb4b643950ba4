"""The machine on which the simulator runs a program's build with `print` and `assert`.

That build sends its values to the host, which few parallel machines can do, and none from an early stage. So it is made
for a stand-in: the same numbers and words, with streams, one stage, ample room and every operation that the field
allows. Images hold words in its encoding, so a change here needs a new version of their format.
"""

from collections.abc import Callable
from functools import lru_cache

from msgspec import structs

from . import parallel_description as parallel
from .microcoded import AnyMachine
from .parallel import ParallelMachine

SPARE_REGISTERS = 1024
LANES = 4
_SEQUENCER = parallel.SequencerDescription(
    instructions=1 << 16, words_per_cycle=64, call_stack=64, loop_stack=64, streams=True
)
_WORD_OPERATIONS: dict[str, Callable[..., parallel.Operation]] = {
    "select": parallel.Select,
    "equal": parallel.Equal,
    "less": parallel.Less,
    "shl": parallel.ShiftLeft,
    "shr": parallel.ShiftRight,
    "low": parallel.LowBits,
    "digit": parallel.Digit,
    "literal": parallel.Immediate,
}


@lru_cache(maxsize=4)
def stand_in(machine: AnyMachine) -> AnyMachine:
    """A microcoded machine needs none, and stands for itself."""
    if not isinstance(machine, ParallelMachine):
        return machine
    operations = _operations(machine)
    file = parallel.RegisterFile(machine.sizes["r"] + SPARE_REGISTERS, read_ports=4 * LANES, write_ports=LANES)
    unit = parallel.UnitDescription(tuple(operations), lanes=LANES, pipelined=True)
    parts = {"files": {"main": file}, "operations": operations, "units": {"unit": unit}, "stages": {}}
    return ParallelMachine(structs.replace(machine.description, sequencer=_SEQUENCER, **parts))


def _operations(machine: ParallelMachine) -> dict[str, parallel.Operation]:
    operations: dict[str, parallel.Operation] = {
        "zero": parallel.Sum("", latency=1),
        "move": parallel.Sum("+", latency=1),
    }
    for modulus in range(len(machine.moduli)):
        operations[f"mul{modulus}"] = parallel.Product(modulus=modulus, latency=1)
        for name, signs in (("add", "++"), ("sub", "+-"), ("negate", "-")):
            operations[f"{name}{modulus}"] = parallel.Sum(signs, modulus, latency=1)
    if machine.description.field.polynomial:
        return operations | {"power": parallel.Frobenius(1, latency=1), "root": parallel.Frobenius(-1, latency=1)}
    for name, kind in _WORD_OPERATIONS.items():
        operations[name] = kind(latency=1)
    return operations
