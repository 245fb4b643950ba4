"""Sorts the points of a trace into loading the inputs, computing, and producing the public outputs.

The last part is found from the flow of data, not from the time. A value is *revealed* if it depends on a secret, and
yet anyone can work it out from the outputs and the public inputs. A point that handles one is bound to differ between
two sets with different outputs, and tells an attacker nothing new by that.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..native.replay import BUS_A, BUS_B, FLAG, MEMORY_BUS, Kind
from .recording import FIELDS, Recording

_COPIES = (Kind.HOST, Kind.TRANSFER, Kind.FLAG, Kind.MOVE, Kind.BRANCH)
_INVERTIBLE = (Kind.ADD, Kind.SUBTRACT, Kind.MULTIPLY, Kind.PLAIN_MULTIPLY, Kind.DIFFERENCE)
_READ_FLAG = (Kind.SELECT, Kind.ALSO_ZERO, Kind.ALSO_EQUAL)
# Every public value has this number.
PUBLIC = 0


class Part(IntEnum):
    INPUT, COMPUTATION, OUTPUT = range(3)


def parts_of(recording: Recording[Any]) -> NDArray[np.uint8]:
    operations = np.frombuffer(recording.tape.operations, np.uint32).reshape(-1, FIELDS)
    held = {cell: number for number, cell in enumerate(sorted(recording.sensitive), 1)}
    # For each value: what it was computed from, and whether any two of the three values give the third.
    sources: list[tuple[int, ...]] = [()] * (len(held) + 1)
    invertible = [False] * len(sources)
    handled = np.zeros((len(operations), 6), np.uint32)
    buses = {kind: kind.buses for kind in Kind}
    for point, (kind, target, a, b) in enumerate(zip(*operations[:, :4].T.tolist(), strict=True)):
        left, right = held.get(a, PUBLIC), held.get(b, PUBLIC)
        flag = held.get(FLAG, PUBLIC) if kind in _READ_FLAG else PUBLIC
        value = left if kind in _COPIES else PUBLIC
        if kind not in _COPIES and (left or right or flag):
            value = len(sources)
            sources.append((left, right, flag))
            invertible.append(kind in _INVERTIBLE)
        driven = [(MEMORY_BUS, value)] if kind == Kind.TRANSFER else [(BUS_A, left), (BUS_B, right)][: buses[kind]]
        row: list[int] = []
        for cell, new in (*driven, (target, value)):
            row += (held.get(cell, PUBLIC), new)
            held[cell] = new
        handled[point, : len(row)] = row
    revealed = _revealed(sources, invertible, handled[recording.outputs, 1].tolist())
    parts = np.where(revealed[handled].any(axis=1), Part.OUTPUT, Part.COMPUTATION).astype(np.uint8)
    parts[(operations[:, 0] == Kind.HOST) & (operations[:, 2] >= recording.tape.first_input)] = Part.INPUT
    return parts


def _revealed(sources: list[tuple[int, ...]], invertible: list[bool], outputs: list[int]) -> NDArray[np.bool_]:
    """One pass back from the outputs, which undoes such steps as the way out of Montgomery form, and one forward."""
    known = {PUBLIC, *outputs}
    for value in reversed(range(len(sources))):
        if invertible[value] and value in known and not known.isdisjoint(sources[value][:2]):
            known.update(sources[value])
    for value, operands in enumerate(sources):
        if operands and known.issuperset(operands):
            known.add(value)
    revealed = np.zeros(len(sources), np.bool_)
    revealed[list(known - {PUBLIC})] = True
    return revealed
