"""Divides a program among the stages of a machine, each of which works on another input.

The early stages are there for the long loops. One that needs no other's result runs in the first stage, with the code
that leads to it; one that needs only theirs in the second; and so on. The last stage takes all that is left.
"""

from collections import defaultdict
from dataclasses import replace

from ...ir.structure import Block, Function, Op, Value, Words
from .liveness import reads
from .operations import Handover, Repeat


def divide(function: Function, count: int) -> list[Function]:
    """A function for each stage, from the first that has any work. That one takes the inputs.

    Each other's parameters are what the one before hands over, and the last one yields the outputs.
    """
    body = function.body
    early, late = _assign(body, count - 1)
    # Stops must pass in the order of the source.
    if not early or function.has_stops:
        return [function]
    parts = [Block(_needs(late, body.yields), late, body.yields)]
    for stage in reversed(range(count - 1)):
        ops = _with_handovers(early[stage], parts[0].parameters)
        parts.insert(0, Block(_needs(ops, ()) if stage else body.parameters, ops, ()))
    return [replace(function, body=part) for part in parts]


def _assign(body: Block, last: int) -> tuple[dict[int, list[list[Op]]], list[Op]]:
    """For each early stage its segments: a loop, after the operations that it is the first to need. And the rest."""
    # The most long loops on any path to a value.
    depths: dict[Value, int] = defaultdict(int)
    loops: list[tuple[int, Op]] = []
    for op in body.ops if last else ():
        depth = max((depths[value] for value in reads(op)), default=0)
        if isinstance(op, Repeat) and op.is_long:
            if depth < last:
                loops.append((depth, op))
            depth += 1
        depths |= dict.fromkeys(op.results, depth)
    early: dict[int, list[list[Op]]] = defaultdict(list)
    rest = body.ops
    for stage, loop in sorted(loops, key=lambda each: each[0]):
        segment, rest = _take_with_operands(loop, rest)
        early[stage].append(segment)
    return early, rest


def _take_with_operands(loop: Op, ops: list[Op]) -> tuple[list[Op], list[Op]]:
    needed = set(loop.results)
    taken, others = [], []
    for op in reversed(ops):
        if needed.isdisjoint(op.results):
            others.append(op)
        else:
            taken.append(op)
            needed.update(reads(op))
    return taken[::-1], others[::-1]


def _needs(ops: list[Op], yields: Words) -> Words:
    """What some code takes from the stages before it."""
    return tuple(Block((), ops, yields).free_values())


def _with_handovers(segments: list[list[Op]], wanted: Words) -> list[Op]:
    """Values are handed over after the segment that makes them, or else at once, which frees their registers."""
    made = [{value for op in segment for value in op.results} for segment in segments]
    ops = _handover(wanted, set(wanted).difference(*made))
    for segment, results in zip(segments, made, strict=True):
        ops += segment + _handover(wanted, results)
    return ops


def _handover(wanted: Words, available: set[Value]) -> list[Op]:
    positions = tuple(position for position, value in enumerate(wanted) if value in available)
    if not positions:
        return []
    return [Handover(tuple(wanted[position] for position in positions), (), positions)]
