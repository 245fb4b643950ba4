"""Constant values of any type, on which alternative bodies, rewrite rules and tests are tried."""

from collections.abc import Iterator
from random import Random

from .context import Context
from .types import Record, Scalar, Type, Typed, integer, joined, type_value

SPECIAL_SEEDS = (0, 1, -1)


def random_seed(random: Random) -> int:
    return random.getrandbits(48) + 2


def seed_patterns(count: int, random: Random) -> Iterator[tuple[int, ...]]:
    """Seeds for the arguments: all different; all equal; opposite; then special for each one, and for all."""
    different = tuple(random_seed(random) for _ in range(count))
    cases = [different, different[:1] * count]
    cases.append(tuple(different[0] * (-1) ** position for position in range(count)))
    for special in SPECIAL_SEEDS:
        cases += [(*different[:position], special, *different[position + 1 :]) for position in range(count)]
        cases.append((special,) * count)
    yield from dict.fromkeys(cases)


def has_example(context: Context, type_: Type) -> bool:
    return context.can_call("example", type_value(type_), integer(0))


def has_valid_example(context: Context, type_: Type) -> bool:
    """Whether a record of the library has a `valid_example`, since its `example` is missing or is not of its type."""
    if not isinstance(type_, Record) or not context.modules.of(type_.declaration).is_library:
        return False
    with context.entering("valid_example", type_.declaration):
        return context.can_call("valid_example", type_value(type_), integer(0))


def sample(context: Context, type_: Type, seed: int, small_words: bool = False, for_test: bool = False) -> Typed:
    """The value for a seed. The special seeds give special values, and opposite seeds opposite ones where they can.

    Where not all words make a value, as for a curve point, the function `example` derives it. `small_words` are for
    what takes its Words as counts or indices.
    """
    if for_test and isinstance(type_, Record) and has_valid_example(context, type_):
        with context.entering("valid_example", type_.declaration):
            return context.call("valid_example", type_value(type_), integer(seed))
    if has_example(context, type_):
        return context.convert(context.call("example", type_value(type_), integer(seed)), type_)
    random, sign = Random(abs(seed)), -1 if seed < 0 else 1
    if not isinstance(type_, Scalar):
        seeds = [seed if seed in SPECIAL_SEEDS else sign * random_seed(random) for _ in type_.parts]
        if seed in SPECIAL_SEEDS and "extension" in getattr(type_, "attributes", ()):
            seeds[1:] = [0] * (len(seeds) - 1)
        parts = zip(type_.parts, seeds, strict=True)
        return joined(type_, [sample(context, part, each, small_words, for_test) for part, each in parts])
    is_small = type_ == context.bool or (small_words and type_ == context.word)
    limit = (2 if type_ == context.bool else 4) if is_small else type_.domain.modulus
    number = seed if seed in SPECIAL_SEEDS else sign * random.randrange(limit)
    return Typed(type_, (type_.domain.constant(number % limit),))
