"""Functions that the compiler provides: a few for everyone, and those named `@…` for libraries."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from pairc.isa import is_prime

from .. import ir
from ..chains.addition_chains import shortest_chain, windows
from ..ir.structure import Kind, Words
from .context import Context
from .doubts import doubt_of
from .limits import limit_bits, limit_position
from .samples import sample
from .types import (
    INT,
    Array,
    Meta,
    Record,
    Scalar,
    Stream,
    Tuple,
    Typed,
    elements,
    integer,
    is_residue,
    joined,
    type_value,
    zero,
)

# What α² is where `@mul` or `@square` does not say.
DEFAULT_NON_RESIDUE = -1
# Back ends multiply by it with additions.
MAX_NON_RESIDUE = 64
MAX_CHAIN_BITS = 64
MAX_PRIME_BITS = 1 << 12
MAX_TABLE_WORDS = 32
MAX_WINDOWED_BITS = 1 << 13


def common_type(context: Context, values: Sequence[Typed]) -> list[Typed]:
    """The values, converted to the largest of their types."""
    type_ = max(values, key=lambda each: (each.type.size, each.type.is_data, bool(doubt_of(each)))).type
    return [Typed(type_, context.convert(value, type_).words) for value in values]


def select(context: Context, condition: Typed, a: Typed, b: Typed) -> Typed:
    condition = context.convert(condition, context.bool)
    a, b = common_type(context, (a, b))
    if condition.is_constant:
        return a if condition.words[0].constant else b
    if not a.type.is_data:
        raise context.error(f"`select` cannot pick between two of {a.type} at run time", "convert one, as in `Fp(1)`")
    words: Words = ()
    for left, right in zip(elements(a), elements(b), strict=True):
        words += context.emit(ir.Select, (*condition.words, *left, *right), [word.domain for word in left])
    return Typed(a.type, words)


def _declassify(context: Context, value: Typed) -> Typed:
    if not value.type.is_data:
        return value
    return Typed(value.type, tuple(context.emit(ir.Declassify, (word,), [word.domain])[0] for word in value.words))


def _length(context: Context, value: Typed) -> Typed:
    if not isinstance(value.type, Array | Stream) or value.type.length is None:
        raise context.error(f"{value.type} has no length that is known at compile time")
    return integer(value.type.length)


def _concatenate(context: Context, a: Typed, b: Typed) -> Typed:
    if not (isinstance(a.type, Array) and isinstance(b.type, Array) and a.type.element == b.type.element):
        raise context.error(f"`++` joins two arrays of one type, not {a.type} and {b.type}")
    return Typed(context.sized(Array(a.type.element, a.type.length + b.type.length)), a.words + b.words)


def _digit(context: Context, word: Typed, index: Typed, bits: Typed) -> Typed:
    width = context.known(bits, "a digit's width")
    if not 0 < width < context.word.domain.bits:
        raise context.error(f"a digit cannot have {width} bits")
    if not is_residue(word.type):
        word = context.convert(word, context.word)
    operands = word, context.convert(index, context.word)
    limit_position(context, index)
    return context.operate(partial(ir.Digit, bits=width), context.word, *operands)


def _bit(context: Context, word: Typed, index: Typed) -> Typed:
    return Typed(context.bool, _digit(context, word, index, integer(1)).words)


def _difference(context: Context, a: Typed, b: Typed) -> Typed:
    """a − b for Words with a ≥ b, exact even above the modulus."""
    return context.operate(
        ir.subtract, context.word, context.convert(a, context.word), context.convert(b, context.word)
    )


def _example(context: Context, meta: Typed, seed: Typed) -> Typed:
    if not isinstance(meta.type, Meta) or not meta.type.type.is_data:
        raise context.error(f"`@example` takes the type of a value, not {meta.type}")
    return sample(context, context.sized(meta.type.type), context.known(seed, "a seed"))


def _blank(context: Context, type_: Typed) -> Typed:
    """Zero words, which cost less than neutral elements, for a value of which no part is read before it is assigned."""
    if not isinstance(type_.type, Meta) or not type_.type.type.is_data:
        raise context.error(f"`@blank` takes a type of data, not {type_.type}")
    return zero(context.sized(type_.type.type))


def _bit_length(context: Context, number: Typed) -> Typed:
    return integer(context.known(number, "the argument of `bit_length`").bit_length())


def _bit_count(context: Context, number: Typed) -> Typed:
    return integer(context.known(number, "the argument of `@bit_count`").bit_count())


def _width(context: Context, word: Typed) -> Typed:
    """The bits of the modulus, or more for a Word that may be above it."""
    greatest = context.bounds(context.convert(word, context.word))[1]
    return integer(max(greatest, context.word.domain.modulus).bit_length())


def _modulus(context: Context, field: Typed) -> Typed:
    if field.type == Meta(context.word):
        return integer(context.word.domain.modulus)
    if not (isinstance(field.type, Meta) and isinstance(field.type.type, Scalar) and _is_prime(field.type.type)):
        raise context.error(f"expected a prime field, not {field.type}")
    return integer(field.type.type.domain.modulus)


def _residues(context: Context, field: Typed) -> Typed:
    """The type of a prime field's elements as integers, whose bits can be read and whose sums are the field's."""
    if field.type == Meta(context.word):
        raise context.error("expected a prime field, not Word")
    modulus = context.known(_modulus(context, field), "a modulus")
    assert isinstance(field.type, Meta)
    name = f"@residues({field.type.type})"
    return type_value(Scalar(name, replace(context.word.domain, name=name, modulus=modulus, residues=True)))


def _is_prime(scalar: Scalar) -> bool:
    return scalar.is_field and not scalar.domain.polynomials


def _test_primality(context: Context, subject: Typed) -> Typed:
    """Whether a type is a prime field, or an Int a prime."""
    if isinstance(subject.type, Meta):
        return context.truth(isinstance(subject.type.type, Scalar) and _is_prime(subject.type.type))
    number = context.known(subject, "the argument of `@is_prime`")
    if number.bit_length() > MAX_PRIME_BITS:
        raise context.error(f"`@is_prime` takes at most {MAX_PRIME_BITS:,} bits")
    return context.truth(is_prime(number))


def _is_field(context: Context, subject: Typed) -> Typed:
    """Whether a type is a declared field, or an extension of one."""
    type_ = subject.type.type if isinstance(subject.type, Meta) else None
    while isinstance(type_, Record) and "extension" in type_.attributes:
        type_ = type_.parts[0]
    return context.truth(isinstance(type_, Scalar) and type_.is_field)


def _has_pairs(context: Context, field: Typed, non_residue: Typed) -> Typed:
    """Whether the machine's operations on pairs serve the extension of this field by a root of this constant."""
    type_ = field.type.type if isinstance(field.type, Meta) else None
    if context.is_scheduled or not isinstance(type_, Scalar) or not _is_prime(type_):
        return context.truth(False)
    is_native = non_residue == integer(DEFAULT_NON_RESIDUE)
    return context.truth(is_native and not _is_square(DEFAULT_NON_RESIDUE, type_.domain.modulus))


def _is_shipped(context: Context, value: Typed) -> Typed:
    """Whether the library alone declares a type, and all that it is built from."""
    return context.truth(all(context.modules.by_name[home].is_library for home in value.type.homes()))


def _frobenius(context: Context, element: Typed, times: Typed) -> Typed:
    """x^(p^times), where a negative count takes roots."""
    field = element.type.domain.polynomials if isinstance(element.type, Scalar) else None
    if field is None:
        raise context.error(f"`@frobenius` takes an element of a binary or ternary field, not {element.type}")
    count = context.known(times, "the count of a Frobenius map") % field.degree
    return context.operate(partial(ir.Frobenius, times=count), element.type, element) if count else element


def _pair_operation(name: str, kind: Kind, sizes: tuple[int, ...]) -> Callable[..., Typed]:
    """An operation on a0 + a1·α, for any record of two elements of a prime field."""

    def operate(context: Context, *operands: Typed) -> Typed:
        _field_of_pairs(context, name, sizes, operands, of_residues=name in ("@add", "@sub", "@negate"))
        return context.operate(kind, context.bool if kind is ir.Equal else operands[0].type, *operands)

    return operate


def _pair_product(name: str, kind: type[ir.Mul | ir.Square], sizes: tuple[int, ...]) -> Callable[..., Typed]:
    """As `_pair_operation`, for those that depend on α². A last, optional argument gives that."""

    def operate(context: Context, *arguments: Typed) -> Typed:
        operands, stated = arguments[: len(sizes)], arguments[len(sizes) :]
        field = _field_of_pairs(context, name, sizes, operands)
        non_residue = _non_residue(context, stated[0], field) if stated else DEFAULT_NON_RESIDUE
        return context.operate(partial(kind, non_residue=non_residue), operands[0].type, *operands)

    return operate


def _field_of_pairs(
    context: Context, name: str, sizes: tuple[int, ...], operands: Sequence[Typed], of_residues: bool = False
) -> Scalar:
    scalars = {scalar for operand in operands for scalar in operand.type.scalars}
    fits = tuple(operand.type.size for operand in operands) == sizes and isinstance(operands[0].type, Record)
    field = next(iter(scalars), INT)
    if not fits or len(scalars) != 1 or not (_is_prime(field) or (of_residues and is_residue(field))):
        raise context.error(f"`{name}` takes operands of {' and '.join(map(str, sizes))} words of one field")
    return field


def _non_residue(context: Context, stated: Typed, field: Scalar) -> int:
    number, modulus = context.known(stated, "a non-residue"), field.domain.modulus
    if abs(number) > MAX_NON_RESIDUE:
        hint = "for a larger one, write the product with the operations of the field"
        raise context.error(f"a non-residue is from -{MAX_NON_RESIDUE} to {MAX_NON_RESIDUE}", hint)
    if _is_square(number, modulus):
        raise context.error(f"{number} is a square in {field}, so it cannot be α²")
    return number


@cache
def _is_square(number: int, prime: int) -> bool:
    """By Euler's criterion. Each product of pairs asks, and the power would take longer than to elaborate it."""
    return pow(number, (prime - 1) // 2, prime) != prime - 1


def _table(rows: Sequence[Sequence[int]], columns: int) -> Typed:
    return joined(Array(Tuple((INT,) * columns), len(rows)), [integer(int(entry)) for row in rows for entry in row])


def _exponent(context: Context, exponent: Typed, bits: int) -> int:
    number = context.known(exponent, "an exponent")
    if number < 1 or number >> bits:
        raise context.error(f"the exponent must be positive and have at most {bits:,} bits")
    return number


def _chain(context: Context, exponent: Typed) -> Typed:
    """Steps (i, j): each appends entry i times entry j to a list that starts with the base and ends with the power."""
    return _table([step[:2] for step in shortest_chain(_exponent(context, exponent, MAX_CHAIN_BITS))], 2)


def _windows(context: Context, exponent: Typed, base: Typed) -> Typed:
    """A table's steps as for `@chain`, the entry to start from, (squarings, entry) steps, and the last squarings."""
    plan = windows(_exponent(context, exponent, MAX_WINDOWED_BITS), min(16, MAX_TABLE_WORDS // max(1, base.type.size)))
    parts = [_table(plan.table, 2), integer(plan.first), _table(plan.steps, 2), integer(plan.tail)]
    return joined(Tuple(tuple(part.type for part in parts)), parts)


_PAIR_OPERATIONS: dict[str, tuple[Kind, tuple[int, ...]]] = {
    "@add": (ir.Add, (2, 2)),
    "@sub": (ir.subtract, (2, 2)),
    "@equal": (ir.Equal, (2, 2)),
    "@negate": (ir.negate, (2,)),
    "@conjugate": (ir.Conjugate, (2,)),
    "@scale": (ir.Scale, (2, 1)),
}

# By name: how many arguments, and the function.
INTRINSICS: dict[str, tuple[int, Callable[..., Typed]]] = {
    "select": (3, select),
    "declassify": (1, _declassify),
    "length": (1, _length),
    "++": (2, _concatenate),
    "digit": (3, _digit),
    "bit": (2, _bit),
    "bit_length": (1, _bit_length),
    "modulus": (1, _modulus),
    "@known": (1, lambda context, value: context.truth(value.is_constant)),
    "@is_prime": (1, _test_primality),
    "@is_field": (1, _is_field),
    "@is_shipped": (1, _is_shipped),
    "@has_modulus": (1, lambda context, n: context.truth(context.known(n, "a modulus") in context.moduli)),
    "@has_pairs": (2, _has_pairs),
    "@batch": (1, lambda context, size: integer(1) if context.is_scheduled else size),
    "@bit_count": (1, _bit_count),
    "@words": (1, lambda context, value: integer(value.type.size)),
    "@blank": (1, _blank),
    "@example": (2, _example),
    "@fits": (2, limit_bits),
    "@width": (1, _width),
    "@residues": (1, _residues),
    "@difference": (2, _difference),
    "@frobenius": (2, _frobenius),
    "@chain": (1, _chain),
    "@windows": (2, _windows),
    "@mul": (3, _pair_product("@mul", ir.Mul, (2, 2))),
    "@square": (2, _pair_product("@square", ir.Square, (2,))),
    **{name: (len(sizes), _pair_operation(name, kind, sizes)) for name, (kind, sizes) in _PAIR_OPERATIONS.items()},
}
_LAST_IS_OPTIONAL = ("@mul", "@square")


def argument_counts(name: str) -> tuple[int, ...]:
    """How many arguments an intrinsic may be given."""
    most = INTRINSICS[name][0]
    return (most - 1, most) if name in _LAST_IS_OPTIONAL else (most,)
