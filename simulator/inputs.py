"""A program's inputs as plain words: their shapes, the parts that need checking, randomness and shares."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from pairc.isa import (
    ArrayType,
    Diagnostic,
    PaircError,
    PointType,
    Port,
    RecordType,
    Signature,
    Type,
    check_of_input,
    did_you_mean,
    parts,
    size_of,
    word_kinds,
    word_limit,
)

# By port: the words of a value in M2, or those of each element of a stream.
Words = list[int] | list[list[int]]
Values = Mapping[str, Words]


def elements(port: Port, words: Words) -> list[list[int]]:
    """A value in M2 counts as one element."""
    return cast("list[list[int]]", words if port.address is None else [words])


def check_shapes(signature: Signature, inputs: Values, word_bits: int) -> None:
    ports = {port.name: port for port in signature.inputs}
    for name in inputs:
        if name not in ports:
            raise PaircError(Diagnostic(f"the program has no input `{name}`", hint=did_you_mean(name, ports)))
    open_streams = {}
    for name, port in ports.items():
        if name not in inputs:
            if port.random:
                continue
            raise PaircError(f"the input `{name}` is missing")
        given, size = elements(port, inputs[name]), size_of(port.type)
        if port.address is None and port.length not in (None, len(given)):
            raise PaircError(f"the input `{name}` needs {port.length} elements, not {len(given)}")
        if port.address is None and port.length is None:
            open_streams[name] = len(given)
        for element in given:
            if len(element) != size or (size and (min(element) < 0 or max(element) >> word_bits)):
                raise PaircError(f"the input `{name}` needs {size} words of {word_bits} bits for each {port.type.name}")
    if open_streams and len(set(open_streams.values())) > 1:
        counts = ", ".join(f"`{name}` has {length}" for name, length in open_streams.items())
        raise PaircError(f"streams move in step, and so need equally many elements: {counts}")


class Part(NamedTuple):
    """A part of an input. `checks` has the names under which an image may have checks of it."""

    name: str
    type: Type
    words: list[int]
    checks: tuple[str, ...]


def input_parts(signature: Signature, inputs: Values) -> Iterator[Part]:
    """Every part of every input; a value comes after those that it is made of."""
    for port in signature.inputs:
        if port.name in inputs:
            for number, element in enumerate(elements(port, inputs[port.name])):
                *inner, whole = _parts(port.name + (f"[{number}]" if port.address is None else ""), port.type, element)
                yield from inner
                yield whole._replace(checks=(*whole.checks, check_of_input(port.name)))


def _parts(name: str, type_: Type, words: list[int]) -> Iterator[Part]:
    start = 0
    for position, (part, times) in enumerate(parts(type_)):
        size = size_of(part)
        for number in range(times):
            suffix = f"[{number}]" if isinstance(type_, ArrayType) else ""
            suffix = f".{type_.fields[position][0]}" if isinstance(type_, RecordType) else suffix
            yield from _parts(name + suffix, part, words[start : start + size])
            start += size
    yield Part(name, type_, words, (type_.name,))


def needs_draws(signature: Signature) -> bool:
    return any(port.random or port.shares > 1 for port in signature.inputs)


def draw(port: Port, generator: random.Random) -> list[int]:
    """One element of a `random` input."""
    if _has_point(port.type):
        raise PaircError(f"the host cannot draw the random input `{port.name}`: it draws words, not curve points")
    return [generator.randrange(word_limit(kind)) for kind in word_kinds(port.type)]


def _has_point(type_: Type) -> bool:
    return isinstance(type_, PointType) or any(_has_point(part) for part, _ in parts(type_))


def split(port: Port, words: Sequence[int], generator: random.Random) -> list[int]:
    """One element as the program takes it: in as many fresh additive shares as the port has."""
    if port.shares == 1:
        return list(words)
    limits = [word_limit(kind) for kind in word_kinds(port.type)]
    masks = [[generator.randrange(limit) for limit in limits] for _ in range(port.shares - 1)]
    last = [(word - sum(column)) % limit for word, limit, *column in zip(words, limits, *masks, strict=True)]
    return [word for share in (*masks, last) for word in share]


def feed(port: Port, inputs: Values, generator: random.Random) -> Iterator[list[int]]:
    """The elements that the host writes to a port, given or drawn."""
    if port.name in inputs:
        for element in elements(port, inputs[port.name]) * port.passes:
            yield split(port, element, generator)
        return
    drawn = 0
    while port.length is None or drawn < port.length:
        yield split(port, draw(port, generator), generator)
        drawn += 1
