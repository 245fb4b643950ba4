"""Executes the encoded words of a parallel machine, and holds the outputs against the IR's.

Such a program has no branch, so it is one polynomial map, and a run at one random point identifies it. As that point
makes every comparison and every Bool false, a second run has ones and generators. Units and ports are the
simulator's to enforce.
"""

from collections.abc import Sequence

from pairc.isa import EncodingError, FieldType, ParallelMachine, Program, WordType, default_words, word_kinds

from ..errors import CompileError
from ..ir import Function, reachable
from ..semantics import Interpreter
from .algebra import MAX_STEPS, Inconclusive, Mismatch, digest


def compare_parallel(function: Function, program: Program, machine: ParallelMachine) -> None:
    ports = program.signature.inputs
    kinds = [kind for port in ports for kind in [*word_kinds(port.type)] * port.shares]
    limits = [kind.limit if isinstance(kind, WordType) else getattr(kind, "modulus", 1) for kind in kinds]
    points = [[digest(position) ** 8 % limit for position, limit in enumerate(limits)]]
    ops = (op for each in reachable([function]) for op in each.body.walk())
    if any(not isinstance(kind, FieldType) for kind in kinds) or any(
        op.opcode == "equal" and not op.arguments[0].domain.plain for op in ops
    ):
        points.append([word for port in ports for word in default_words(port.type) * port.shares])
    inputs, outputs = (
        [(port.address or 0) + offset for port in each for offset in range(port.words)]
        for each in (ports, program.signature.outputs)
    )
    for point in points:
        try:
            expected = Interpreter().call(function, point)
        except CompileError:
            raise Inconclusive("it runs for too long") from None
        registers = _run(program.overlays[0].words, program.data | dict(zip(inputs, point, strict=True)), machine)
        if [registers.get(address) for address in outputs] != list(expected):
            raise Mismatch("the outputs are not what the IR gives")


def _run(words: Sequence[int], registers: dict[int, int], machine: ParallelMachine) -> dict[int, int]:
    address = now = 0
    arrivals: list[tuple[int, int, int]] = []
    calls: list[int] = []
    loops: list[tuple[int, int]] = []
    try:
        for _ in range(32 * MAX_STEPS):
            word = machine.instruction.decode(words[address])
            address += 1
            match word.form.operation:
                case "start":
                    _, operation = machine.starts[word.form.mnemonic]
                    results = machine.compute(operation, [registers[source.offset] for source in word.sources])
                    for target, value in zip(word.results, results, strict=True):
                        delay = machine.description.files[machine.file_of[target.offset]].delay
                        arrivals.append((now + operation.latency + delay, target.offset, value))
                case "wait":
                    now += word.n
                    registers.update((register, value) for due, register, value in sorted(arrivals) if due <= now)
                    arrivals = [each for each in arrivals if each[0] > now]
                case "handover":
                    registers[word.results[0].offset] = registers[word.sources[0].offset]
                case "loop":
                    loops.append((address, word.n))
                case "next":
                    start, rounds = loops.pop()
                    if rounds > 1:
                        loops.append((start, rounds - 1))
                        address = start
                case "call":
                    calls.append(address)
                    address = word.target
                case "return":
                    address = calls.pop()
                case "halt":
                    return registers
    except (LookupError, EncodingError):
        raise Mismatch("it reaches no legal word, or reads a register that holds nothing") from None
    raise Mismatch("it does not halt")
