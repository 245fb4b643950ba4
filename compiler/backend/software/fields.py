"""Kernels for a prime field and its quadratic extension, on 32-bit limbs in Montgomery form, without a branch on data.

Each takes the addresses of its result and its operands. Only `add`, `sub` and `mul` let these overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

from pairc.isa import AnyMachine, PolynomialField

from ... import ir
from ...host_object import Kernel, Operation
from ...ir.structure import Domain
from . import polynomials
from .symbols import LIMB_BITS, LIMB_BYTES, Code, Operand, Symbol, limbs_of, table

# A word of the result `d`, of an operand `a` or `b`, of the scratch space `t`, or of `zero`.
Place = tuple[str, int]
# Steps of the prime field's `add`, `sub` and `mul`, each with its result and operands.
Recipe = tuple[tuple[str, Place, Place, Place], ...]
ZERO = ("zero", 0)
D0, D1, A0, A1, B0, B1, T0, T1 = ((name, word) for name in "dabt" for word in (0, 1))


@dataclass(frozen=True)
class Field:
    """A word takes `word_limbs` in memory. An element uses only its own `limbs`, and the rest hold anything.

    Plain words use them all. Where their modulus is shorter, their sums are in a field that `fills_words`.
    """

    modulus: int
    word_limbs: int
    fills_words: bool = False
    polynomials: PolynomialField | None = None

    @classmethod
    def of(cls, domain: Domain, word_limbs: int) -> "Field":
        field = cls(domain.modulus, word_limbs, polynomials=domain.polynomials)
        return replace(field, fills_words=True) if domain.plain and field.limbs < word_limbs else field

    @property
    def limbs(self) -> int:
        """With a bit to spare, so that the sum of two elements fits."""
        if self.polynomials:
            return polynomials.element_limbs(self.polynomials)
        return self.word_limbs if self.fills_words else self.modulus.bit_length() // LIMB_BITS + 1

    def stored(self, element: int) -> int:
        return polynomials.stored(self.polynomials, element) if self.polynomials else self.montgomery(element)

    def montgomery(self, number: int, power: int = 1) -> int:
        return (number << LIMB_BITS * self.limbs * power) % self.modulus


def word_limbs(machine: AnyMachine) -> int:
    """Enough for a word of the machine, and for an element of each field with its spare bit."""
    limbs = max(-(-machine.word_bits // LIMB_BITS), max(machine.moduli).bit_length() // LIMB_BITS + 1)
    field = machine.field_types[0].arithmetic
    return max(limbs, polynomials.element_limbs(field)) if field else limbs


def recipe(op: ir.Arithmetic) -> Recipe:
    """An operation of the IR, in terms of the prime field."""
    match op:
        case ir.Linear():
            return _linear(op)
        case ir.Conjugate():
            return _combination(D0, [(1, A0)]) + _combination(D1, [(-1, A1)])
        case ir.Mul() if op.width == 2:
            return _karatsuba(B0, B1, op.non_residue)
        case ir.Square() if op.width == 1:
            return (("mul", D0, A0, A0),)
        case ir.Square(non_residue=-1):
            # Here a0² + α²·a1² has the factors a0 + a1 and a0 − a1, which saves a product.
            real = (("add", D0, A0, A1), ("sub", D1, A0, A1), ("mul", D0, D0, D1))
            return (*real, ("add", D1, A0, A0), ("mul", D1, D1, A1))
        case ir.Square():
            return _karatsuba(A0, A1, op.non_residue)
    return word_products(op.width)


def word_products(width: int) -> Recipe:
    """Each word of `a` times the first of `b`."""
    return tuple(("mul", ("d", word), ("a", word), B0) for word in range(width))


def _karatsuba(low: Place, high: Place, non_residue: int) -> Recipe:
    """The product of `a` and the pair (low, high)."""
    cross = (("add", D0, A0, A1), ("add", D1, low, high), ("mul", D1, D0, D1))
    products = (("mul", T0, A0, low), ("mul", T1, A1, high))
    real = _combination(D0, [(1, T0), (non_residue, T1)])
    return (*cross, *products, *real, ("sub", D1, D1, T0), ("sub", D1, D1, T1))


def _linear(op: ir.Linear) -> Recipe:
    multiplied = "b" if isinstance(op, ir.Add) else "a"
    steps: Recipe = ()
    for word, row in enumerate(op.factor.matrix[: op.width]):
        terms = [(row[column], (multiplied, column)) for column in range(op.width)]
        if isinstance(op, ir.Add):
            terms.insert(0, (1, ("a", word)))
        steps += _combination(("d", word), terms)
    return steps


def _combination(result: Place, terms: list[tuple[int, Place]]) -> Recipe:
    """A sum of small multiples, by repeated additions and then subtractions."""
    added: list[Place] = []
    subtracted: list[Place] = []
    for times, place in terms:
        (added if times > 0 else subtracted).extend([place] * abs(times))
    total = added.pop(0) if added else ZERO
    if not added and not subtracted:
        added = [ZERO]
    steps = []
    for name, places in (("add", added), ("sub", subtracted)):
        for place in places:
            steps.append((name, result, total, place))
            total = result
    return tuple(steps)


@cache
def primitive(field: Field, name: str) -> Symbol:
    if field.polynomials:
        return polynomials.primitive(field.polynomials, cast(Operation, name))
    return {"add": _add, "sub": _subtract, "mul": _multiply}[name](field)


@cache
def arithmetic(field: Field, name: str, steps: Recipe) -> Symbol:
    first, *places = steps[0]
    if len(steps) == 1 and places == [D0, A0, B0]:
        return primitive(field, first)
    code, word_bytes = Code(3), field.word_limbs * LIMB_BYTES
    bases: dict[str, Operand] = dict(zip("dab", code.parameters, strict=True))
    bases["zero"] = _constant(field, 0)
    if any(result[0] == "t" for _, result, _, _ in steps):
        bases["t"] = code.scratch(2 * word_bytes)
    for step, *places in steps:
        addresses = [code.op("add", bases[base], word * word_bytes) for base, word in places]
        code.call(primitive(field, step), *addresses)
    return code.finish(name)


@cache
def lift(field: Field) -> Symbol:
    """From any word to an element. A word that is longer than one is taken in pieces."""
    if field.polynomials:
        return polynomials.lift(field.polynomials, field.word_limbs)
    code, multiply = Code(2), primitive(field, "mul")
    result, word = code.parameters
    code.call(multiply, result, _constant(field, field.montgomery(1, 2)), word)
    for power, start in enumerate(range(field.limbs, field.word_limbs, field.limbs), 3):
        piece = code.scratch(field.limbs * LIMB_BYTES)
        for limb in range(field.limbs):
            code.store(code.load(word, start + limb) if start + limb < field.word_limbs else 0, piece, limb)
        code.call(multiply, piece, _constant(field, field.montgomery(1, power)), piece)
        code.call(primitive(field, "add"), result, result, piece)
    return code.finish("lift", kernel=Kernel("lift", field.modulus))


@cache
def lower(field: Field) -> Symbol:
    if field.polynomials:
        return polynomials.lower(field.polynomials, field.word_limbs)
    code = Code(2)
    result, element = code.parameters
    for limb in range(field.limbs, field.word_limbs):
        code.store(0, result, limb)
    code.call(primitive(field, "mul"), result, element, _constant(field, 1))
    return code.finish("lower", kernel=Kernel("lower", field.modulus))


def _constant(field: Field, number: int) -> Symbol:
    return table("constant", LIMB_BITS, limbs_of(number, field.limbs))


def _add(field: Field) -> Symbol:
    code = Code(3)
    result, a, b = code.parameters
    total, carry = [], None
    for limb in range(field.limbs):
        value, carry = _with_carry(code, "add", code.load(a, limb), code.load(b, limb), carry)
        total.append(value)
    _store_reduced(code, field, total, result)
    return code.finish("add", kernel=Kernel("add", field.modulus, limbs=field.limbs))


def _subtract(field: Field) -> Symbol:
    code = Code(3)
    result, a, b = code.parameters
    difference, borrow = [], None
    for limb in range(field.limbs):
        value, borrow = _with_carry(code, "sub", code.load(a, limb), code.load(b, limb), borrow)
        difference.append(value)
    assert borrow is not None
    _store_corrected(code, field, difference, code.mask(borrow), result)
    return code.finish("sub", kernel=Kernel("sub", field.modulus, limbs=field.limbs))


def _multiply(field: Field) -> Symbol:
    """CIOS (Koç, Acar and Kaliski, "Analyzing and comparing Montgomery multiplication algorithms").

    Both inner loops are merged and unrolled. The running sum stays in registers, and below twice the modulus even if
    `b` is not reduced, so it needs no further limb.
    """
    code = Code(3)
    result, a, b = code.parameters
    modulus = limbs_of(field.modulus, field.limbs)
    sums = [code.variable(0) for _ in modulus]
    with code.counting(b, code.op("add", b, field.limbs * LIMB_BYTES), LIMB_BYTES) as address:
        digit = code.load(address)
        low, carry = _multiply_add(code, code.load(a), digit, code.get(sums[0]))
        quotient = code.op("mul", low, -pow(field.modulus, -1, 1 << LIMB_BITS) % (1 << LIMB_BITS))
        # The low halves add up to 0 or 2^32.
        other_carry = code.op("add", code.product(quotient, modulus[0])[1], code.test("ne", low, 0))
        for limb in range(1, field.limbs):
            low, carry = _multiply_add(code, code.load(a, limb), digit, code.get(sums[limb]), carry)
            low, other_carry = _multiply_add(code, quotient, modulus[limb], low, other_carry)
            code.set(sums[limb - 1], low)
        code.set(sums[-1], code.op("add", carry, other_carry))
    _store_reduced(code, field, [code.get(each) for each in sums], result)
    return code.finish("mul", kernel=Kernel("mul", field.modulus))


def _multiply_add(code: Code, left: Operand, right: Operand, *addends: str) -> tuple[str, str]:
    low, high = code.product(left, right)
    for addend in addends:
        low = code.op("add", low, addend)
        high = code.op("add", high, code.test("ult", low, addend))
    return low, high


def _with_carry(code: Code, name: str, left: Operand, right: Operand, carry: str | None) -> tuple[str, str]:
    value = code.op(name, left, right)
    overflow = code.test("ult", value, left) if name == "add" else code.test("ult", left, right)
    if carry is None:
        return value, overflow
    value, further = _with_carry(code, name, value, carry, None)
    return value, code.op("or", overflow, further)


def _store_reduced(code: Code, field: Field, value: Sequence[str], result: str) -> None:
    """For a value below twice the modulus."""
    difference, borrow = [], None
    for limb, modulus in zip(value, limbs_of(field.modulus, field.limbs), strict=True):
        part, borrow = _with_carry(code, "sub", limb, modulus, borrow)
        difference.append(part)
    assert borrow is not None
    mask = code.mask(borrow)
    for number, (kept, reduced) in enumerate(zip(value, difference, strict=True)):
        code.store(code.choose(mask, kept, reduced), result, number)


def _store_corrected(code: Code, field: Field, value: Sequence[str], mask: str, result: str) -> None:
    """Adds the modulus under the mask."""
    carry = None
    for number, (limb, modulus) in enumerate(zip(value, limbs_of(field.modulus, field.limbs), strict=True)):
        part, carry = _with_carry(code, "add", limb, code.op("and", mask, modulus), carry)
        code.store(part, result, number)
