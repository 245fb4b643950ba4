"""The operators and conversions of the one-word types: Int, Word, Bool and the declared fields."""

import operator
from collections.abc import Callable
from functools import partial, reduce

from .. import ir
from ..ir.structure import Domain, Kind
from . import doubts
from .context import Context, NeedsConstant, WideWords
from .types import INT, Scalar, Type, Typed, integer, is_residue

MAX_INTEGER_BITS = 1 << 16

_INTEGER: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_KINDS: dict[str, Kind] = {"+": ir.Add, "-": ir.subtract, "*": ir.Mul, "==": ir.Equal, "<": ir.Less}
_SHIFTS: dict[str, type[ir.Shift | ir.LowBits]] = {
    "<<": ir.ShiftLeft,
    ">>": ir.ShiftRight,
    "/": ir.ShiftRight,
    "%": ir.LowBits,
}


def operate(context: Context, name: str, operands: tuple[Typed, ...]) -> Typed | None:
    """The result of a built-in operator, or None if these operands have none."""
    types = [operand.type for operand in operands]
    if not operands or not all(isinstance(type_, Scalar) for type_ in types):
        return None
    if len(operands) == 1:
        return _unary(context, name, operands[0])
    if len(operands) != 2:
        return None
    left, right = operands
    if left.type == right.type == INT:
        return _integers(context, name, left, right)
    if left.type == context.word and right.type == INT and name in ("<<", ">>", "%", "/"):
        return _shift(context, name, left, context.known(right, f"the right operand of `{name}`"))
    if is_residue(left.type) and right.type == INT and name == ">>":
        return _shift(context, name, left, context.known(right, f"the right operand of `{name}`"))
    common = right.type if left.type == INT else left.type
    assert isinstance(common, Scalar)
    if not set(types) <= {common, INT}:
        return None
    if common == context.bool:
        if INT in types or name not in ("&&", "||", "=="):
            return None
        if name != "==":
            return context.operate(ir.Select, common, left, *((right, left) if name == "&&" else (left, right)))
    elif name not in (("+", "-", "*", "==") if common.is_field else ("+", "-", "<", "==")):
        return None
    result = context.bool if name in ("==", "<") else common
    left, right = context.convert(left, common), context.convert(right, common)
    if common == context.word and name in ("+", "-") and not context.module.is_library:
        left, right = _reduced(context, left), _reduced(context, right)
    return context.operate(_KINDS[name], result, left, right)


def is_built_in(context: Context, name: str, types: list[Type]) -> bool:
    """Whether `operate` serves operands of these types of data."""
    if not all(isinstance(type_, Scalar) for type_ in types):
        return False
    with context.apart():
        ones = [Typed(type_, (type_.scalars[0].domain.constant(1),)) for type_ in types]
        return operate(context, name, tuple(ones)) is not None


def admit_wide_words(context: Context) -> None:
    """Here the user's code gets a Word that may be above the modulus, which its sums must then allow for."""
    if not context.wide_words and not context.module.is_library and not context.is_apart:
        raise WideWords


def _reduced(context: Context, word: Typed) -> Typed:
    """The machine's adder works modulo the modulus only on operands below it."""
    words = context.word.domain
    if context.bounds(word)[1] < words.modulus:
        return word
    residues = Scalar("residue", Domain("residue", words.modulus, words.bits))
    residue = context.operate(ir.Lower, context.word, context.operate(ir.Lift, residues, word))
    # The choice lets `pairc check`, which computes no products, still follow a counter.
    is_reduced = context.operate(ir.Less, context.bool, word, Typed(context.word, (words.constant(words.modulus),)))
    reduced = context.operate(ir.Select, context.word, is_reduced, word, residue)
    context.ranges.narrow(reduced.words[0], 0, words.modulus - 1)
    return reduced


def convert(context: Context, value: Typed, type_: Type, explicit: bool = False) -> Typed | None:
    """An Int becomes a Word or a field element by itself. Other conversions must be written."""
    source = value.type
    if not isinstance(source, Scalar) or not isinstance(type_, Scalar) or type_ in (INT, context.bool):
        return None
    number = value.words[0].constant
    if source == INT and number is not None:
        if not type_.is_field and not 0 <= number < type_.domain.modulus:
            raise context.error(
                f"{number} does not fit a Word, which is at least 0 and below the machine's first modulus"
            )
        if type_.is_field:
            doubts.entering_field(context, value, type_)
        return Typed(type_, (type_.domain.constant(number % type_.domain.characteristic),))
    if source != INT and not explicit:
        return None
    if source == INT and type_.is_field and (type_.domain.polynomials or context.bounds(value)[1] < 8):
        raise context.error("the index must be known here", kind=NeedsConstant)
    if is_residue(type_):
        is_its_field = source.is_field and source.domain.modulus == type_.domain.modulus
        return context.operate(ir.Lower, type_, value) if is_its_field else None
    if is_residue(source) and not type_.is_field:
        return None
    plain = context.operate(ir.Lower, context.word, value) if source.is_field else Typed(context.word, value.words)
    return context.operate(ir.Lift, type_, plain) if type_.is_field else plain


def _unary(context: Context, name: str, operand: Typed) -> Typed | None:
    assert isinstance(operand.type, Scalar)
    if name == "!" and operand.type == context.bool:
        return context.operate(ir.Not, context.bool, operand)
    if name == "-" and operand.type == INT:
        return doubts.inherited(integer(-context.known(operand, "a negated Int")), operand)
    if name == "-" and operand.type.is_field:
        return context.operate(ir.negate, operand.type, operand)
    return None


def _shift(context: Context, name: str, word: Typed, amount: int) -> Typed:
    if name in ("%", "/"):
        if amount < 1 or amount & amount - 1:
            raise context.error(f"a Word's `{name}` takes a power of two, not {amount}", kind=NeedsConstant)
        amount = amount.bit_length() - 1
    if not 0 <= amount <= context.word.domain.bits:
        raise context.error(f"a Word cannot be shifted by {amount} bits")
    shifted = context.operate(partial(_SHIFTS[name], bits=amount), word.type, word)
    if name == "<<" and context.bounds(shifted)[1] >= context.word.domain.modulus:
        admit_wide_words(context)
    return shifted


def _integers(context: Context, name: str, left: Typed, right: Typed) -> Typed | None:
    if name not in (*_INTEGER, "==", "<"):
        return None
    a, b = left.words[0].constant, right.words[0].constant
    if a is None or b is None:
        return _indices(context, name, left, right)
    if name in ("==", "<"):
        return context.truth(a == b if name == "==" else a < b)
    if name in ("/", "%") and b == 0:
        raise context.error("division by zero")
    if name in ("**", "<<", ">>") and b < 0:
        raise context.error(f"an Int's `{name}` cannot take the negative number {b}")
    bits = {"**": (a.bit_length() - 1) * b, "<<": a.bit_length() + b, "*": a.bit_length() + b.bit_length()}
    if bits.get(name, 0) > MAX_INTEGER_BITS:
        raise context.error(f"the Int would have more than {MAX_INTEGER_BITS:,} bits")
    result = _INTEGER[name](a, b)
    context.spend(result.bit_length() >> 9)
    number = doubts.inherited(integer(result), left, right) if name in ("+", "-", "*") else integer(result)
    if name == "-":
        doubts.check_sign(context, number)
    return number


def _indices(context: Context, name: str, left: Typed, right: Typed) -> Typed:
    """Arithmetic on a rolled loop's index runs on Words, for as long as its bounds show that they give the same."""
    (a_low, a_high), (b_low, b_high) = context.bounds(left), context.bounds(right)
    if name == "*" and a_low == a_high and b_low == b_high:
        return integer(a_low * b_low)
    needs_constant = context.error(f"`{name}` needs the value of the loop's index here", kind=NeedsConstant)
    if min(a_low, b_low) < 0 or max(a_high, b_high) >> 64:
        raise needs_constant
    if name == "*" and a_high * b_high < context.word.domain.modulus:
        is_shift = any(low == high and high.bit_count() == 1 for low, high in map(context.bounds, (left, right)))
        if not is_shift and not context.module.is_library:
            if not context.index_products:
                raise needs_constant
            context.has_index_products = True
        return _product(context, left, right)
    if name in ("+", "-", "==", "<"):
        low, high = (a_low - b_high, a_high - b_low) if name == "-" else (a_low + b_low, a_high + b_high)
        operands = context.convert(left, context.word), context.convert(right, context.word)
    elif name in ("<<", ">>", "/", "%") and right.is_constant and (b_low > 0 if name in ("/", "%") else b_low <= 64):
        low, high = (0, b_low - 1) if name == "%" else (_INTEGER[name](a_low, b_low), _INTEGER[name](a_high, b_low))
        operands = context.convert(left, context.word), right
    else:
        raise needs_constant
    if low < 0:
        raise needs_constant
    result = operate(context, name, operands)
    assert result is not None
    if result.type == context.bool:
        return result
    context.ranges.narrow(result.words[0], low, high)
    context.ranges.derive(result.words[0], _INTEGER[name], *left.words, *right.words)
    return Typed(INT, result.words)


def _product(context: Context, left: Typed, right: Typed) -> Typed:
    """By shifts and sums, which `pairc check` can follow: a term for each bit of the known or smaller factor."""

    def known_then_small(factor: Typed) -> tuple[bool, int]:
        low, high = context.bounds(factor)
        return low < high, high

    multiplier, other = sorted((left, right), key=known_then_small)
    (low, high), (other_low, other_high) = context.bounds(multiplier), context.bounds(other)
    word, zero = context.word, context.convert(integer(0), context.word)
    terms = []
    for position in range(high.bit_length()):
        if low == high and not high >> position & 1:
            continue
        term = context.convert(other, word)
        if position:
            term = context.operate(partial(ir.ShiftLeft, bits=position), word, term)
        if low < high:
            upper = context.convert(multiplier, word)
            if position:
                upper = context.operate(partial(ir.ShiftRight, bits=position), word, upper)
            is_set = context.operate(partial(ir.LowBits, bits=1), context.bool, upper)
            term = context.operate(ir.Select, word, is_set, term, zero)
        terms.append(term)
    if not terms:
        return integer(0)
    total = reduce(partial(context.operate, ir.Add, word), terms)
    context.ranges.narrow(total.words[0], low * other_low, high * other_high)
    if total.words != other.words:
        context.ranges.derive(total.words[0], operator.mul, *left.words, *right.words)
    return Typed(INT, total.words)
