"""Turns a parallel copy into moves and block copies, ordered so that none destroys what another needs."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from pairc.isa import RB, Operand

from ..common.parallel_copy import Move, sequence_moves
from .code import CodeWord
from .constants import MAX_LITERAL, Pool
from .convention import Destination, NotEncodable

Source = TypeVar("Source", Operand, int)
MAX_POOLED_ZEROS = 2


def parallel_copy(
    moves: Sequence[tuple[Operand, Operand | int]], destination: Destination, pool: Pool
) -> Iterator[CodeWord]:
    """Each move has a place, and either the place or the constant that it takes its word from."""
    between_places = [(to, source) for to, source in moves if isinstance(source, Operand) and source != to]
    runs = [Move(target, sources[0], len(sources)) for target, sources in _runs(between_places)]

    def set_aside(cycles: list[Move[Operand]]) -> list[Move[Operand]]:
        # Moves pass through ra and rr, so rb can hold one element.
        return [Move(Operand("m0", RB), cycles[0].source, destination.unit)]

    for move in sequence_moves(runs, set_aside, destination.unit, _longest_move(destination)):
        yield _move(move.target, move.source, move.length, destination)
    for target, numbers in _runs([(to, source) for to, source in moves if isinstance(source, int)]):
        yield from _fill(target, numbers, destination, pool)


def _runs(moves: list[tuple[Operand, Source]]) -> list[tuple[Operand, list[Source]]]:
    """The moves in runs whose targets lie in a row, and whose sources do too, unless they are constants."""
    runs: list[tuple[Operand, list[Source]]] = []
    for target, source in sorted(dict(moves).items(), key=lambda move: move[0]):
        if runs:
            start, sources = runs[-1]
            if start + len(sources) == target and (isinstance(source, int) or sources[-1] + 1 == source):
                sources.append(source)
                continue
        runs.append((target, [source]))
    return runs


def _longest_move(destination: Destination) -> int:
    """How many words a `move` can take through M0. Anything longer is a block copy."""
    if destination.microcode:
        return destination.unit
    return 2 if destination.arithmetic.has("move", 2) else 1


def _move(target: Operand, source: Operand, count: int, destination: Destination) -> CodeWord:
    if count % destination.unit:
        raise NotEncodable("it takes a pair apart")
    # A block copy can stand in for a move that the machine lacks, but cannot name M0.
    needs_move = "m0" in (target.space, source.space)
    if count <= _longest_move(destination) and (needs_move or destination.arithmetic.has("move", count)):
        return CodeWord("move", count, (target, count), ((source, count),))
    reads = ((source, count),)
    in_place = reads if target.offset <= source.offset else ()
    return CodeWord(
        "copy", n=count, addresses=(target, source), reads=reads, writes=((target, count),), in_place=in_place
    )


def _fill(target: Operand, numbers: list[int], destination: Destination, pool: Pool) -> Iterator[CodeWord]:
    zeros = numbers.count(0)
    if len(numbers) == 1 and numbers[0] <= MAX_LITERAL and not destination.microcode:
        yield CodeWord("literal", d=(target, 1), n=numbers[0])
    elif zeros == len(numbers) or (zeros > MAX_POOLED_ZEROS and 2 * zeros > len(numbers) and not destination.microcode):
        yield CodeWord("clear", n=len(numbers), addresses=(target,), writes=((target, len(numbers)),))
        for start, run in _runs([(target + offset, number) for offset, number in enumerate(numbers) if number]):
            yield from _fill(start, run, destination, pool)
    elif destination.microcode:
        for offset in range(0, len(numbers), destination.unit):
            element = numbers[offset : offset + destination.unit]
            yield _move(target + offset, pool.place(element), len(element), destination)
    else:
        yield _move(target, pool.place(numbers), len(numbers), destination)
