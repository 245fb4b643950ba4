"""The values on which a test with parameters is run.

The first cases are those on which a rewrite rule is tried: all parameters random, equal, opposite, or special. In the
others each part of a value goes its own way: it is random, or at an edge, or it repeats or negates an earlier one.
A value comes from `sample`, and so from the type's `example` if there is one, and is drawn again until it is valid.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from random import Random

from ..ir.structure import constants
from . import syntax, wire
from .context import Context
from .guards import is_valid_input
from .programs import port_type, shared_type
from .samples import SPECIAL_SEEDS, has_example, has_valid_example, random_seed, sample, seed_patterns
from .types import Array, Record, Scalar, Stream, Type, Typed, joined
from .validity import judges

MAX_DRAWS = 200
REMEMBERED_VALUES = 1024
# The longer ones pass the batches in which the library takes its terms. A longer array repeats its entries.
STREAM_LENGTHS = (0, 1, 2, 3, 5, 9, 17)
# By parameter, the words that the host gives: those of a value, or of each element of a stream.
Case = dict[str, list[int] | list[list[int]]]


class Drawing:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._random = Random()
        self._used_seeds: list[int] = []
        # The tests of a file share a seed, and so many of their points, each of which takes long to make and to check.
        self._sample = lru_cache(REMEMBERED_VALUES)(partial(sample, context, for_test=True))
        self._host_words = lru_cache(REMEMBERED_VALUES)(self._words_if_valid)

    def cases(self, program: syntax.Program, count: int, seed: int) -> Iterator[Case]:
        """A larger count only adds cases. Without parameters there is one."""
        self._random.seed(seed)
        patterns = list(seed_patterns(len(program.inputs), self._random))
        for number in range(count if program.inputs else 1):
            seeds = patterns[number] if number < len(patterns) else (None,) * len(program.inputs)
            # Streams move in step. The first case has long ones, and the second empty ones.
            length = STREAM_LENGTHS[(number - 1) % len(STREAM_LENGTHS)]
            yield self._case(program, seeds, length)

    def _case(self, program: syntax.Program, seeds: tuple[int | None, ...], length: int) -> Case:
        context, self._used_seeds = self._context, []
        case: Case = {}
        with context.entering(program.name, program):
            for parameter, seed in zip(program.inputs, seeds, strict=True):
                with context.apart():
                    type_ = port_type(context, parameter)
                case[parameter.name] = self._parameter(type_, seed, length, parameter.qualifier == "random")
        return case

    def _parameter(self, type_: Type, seed: int | None, length: int, is_mask: bool) -> list[int] | list[list[int]]:
        """A mask is always random, as on the chip."""
        if not isinstance(type_, Stream):
            return self._words(type_, random_seed(self._random) if is_mask else seed)
        length = length if type_.length is None else type_.length
        seeds = [seed, *[None] * (STREAM_LENGTHS[-1] - 1)]
        elements = [self._words(type_.element, each) for each in seeds[:length]]
        return elements + [self._random.choice(elements) for _ in range(length - len(elements))]

    def _words(self, type_: Type, seed: int | None) -> list[int]:
        context, type_ = self._context, shared_type(type_) or type_
        for _ in range(MAX_DRAWS):
            with context.apart():
                value = self._mixed(type_) if seed is None else self._sample(type_, seed, seed % 2 == 1)
                if (words := self._host_words(value)) is not None:
                    return list(words)
            if seed is not None:
                # Equal seeds stay equal, and opposite ones opposite. None turns special: a type of which only 0 and 1
                # are ever found would pass most tests, and so it is an error.
                seed = random_seed(Random(abs(seed))) * (-1 if seed < 0 else 1)
        raise self._no_value(type_)

    def _words_if_valid(self, value: Typed) -> list[int] | None:
        context = self._context
        raw = wire.give(context, value)
        return constants(raw) if is_valid_input(context, value.type, raw) == context.truth(True) else None

    def _mixed(self, type_: Type) -> Typed:
        context, random = self._context, self._random
        if isinstance(type_, Scalar) and type_ != context.bool and not has_example(context, type_):
            if random.random() < 0.3:
                return Typed(type_, (type_.domain.constant(_edge(type_.domain.modulus, random)),))
            return self._sample(type_, self._seed(), False)
        for _ in range(MAX_DRAWS):
            value = self._unjudged(type_)
            if not judges(context, type_) or self._host_words(value) is not None:
                return value
        raise self._no_value(type_)

    def _unjudged(self, type_: Type) -> Typed:
        context, random = self._context, self._random
        if has_example(context, type_) or has_valid_example(context, type_) or type_ == context.bool:
            return self._sample(type_, self._seed(), False)
        if isinstance(type_, Record) and "bytes" in type_.attributes:
            limits = [1 << bits for bits in wire.byte_widths(context, type_)]
            numbers = random.choice(
                [
                    [limit - 1 for limit in limits],
                    [_edge(limit, random) for limit in limits],
                    [random.randrange(limit) for limit in limits],
                ]
            )
            return Typed(type_, tuple(map(context.word.domain.constant, numbers)))
        if isinstance(type_, Array) and type_.length > STREAM_LENGTHS[-1]:
            entries = [self._mixed(type_.element) for _ in range(STREAM_LENGTHS[-1])]
            return joined(type_, random.choices(entries, k=type_.length))
        return joined(type_, [self._mixed(part) for part in type_.parts])

    def _seed(self) -> int:
        random, chance = self._random, self._random.random()
        if chance < 0.2:
            return random.choice(SPECIAL_SEEDS)
        if chance < 0.4 and self._used_seeds:
            return random.choice(self._used_seeds) * random.choice((1, -1))
        self._used_seeds.append(random_seed(random))
        return self._used_seeds[-1]

    def _no_value(self, type_: Type) -> Exception:
        hint = f"declare `fn example(T: type {type_}, seed: Int) -> T`, which makes a valid one from any seed"
        return self._context.error(f"no valid {type_} was found in {MAX_DRAWS} draws", hint)


def _edge(limit: int, random: Random) -> int:
    """Near an end or the middle of the range, or where a carry runs far."""
    power = 1 << random.randrange(limit.bit_length())
    all_ones = (1 << limit.bit_length() - 1) - 1
    small = random.randrange(16)
    edges = (0, 1, small, limit - 1, limit - 1 - small, limit // 2, limit // 2 + 1, power, power - 1, all_ones)
    return random.choice(edges) % limit
