"""Kernels for a binary or ternary field, a coefficient at a time, and without a branch on data.

An element is p − 1 planes, each of whole limbs: the first has a bit for each coefficient that is 1, and the second for
each that is 2. A plain word is an integer, with the coefficients as its digits. A result may overlap an operand.
"""

from collections.abc import Sequence
from functools import cache

from pairc.isa import PolynomialField

from ...host_object import Kernel, Operation
from .symbols import LIMB_BITS, LIMB_BYTES, Code, Operand, Symbol, limbs_of, table

# One limb of each plane.
Column = Sequence[Operand]
# The high half of a product by this is twice a third, for any 32 bits (Granlund and Montgomery).
RECIPROCAL_OF_THREE = 0xAAAAAAAB
HALF_BITS = LIMB_BITS // 2


def element_limbs(field: PolynomialField) -> int:
    return (field.characteristic - 1) * _plane_limbs(field)


def stored(field: PolynomialField, element: int) -> int:
    twos, ones = divmod(field.to_planes(element), 1 << field.degree)
    return ones | twos << LIMB_BITS * _plane_limbs(field)


def frobenius_steps(field: PolynomialField, times: int) -> tuple[str, int]:
    """So many p-th powers, or p-th roots if that takes fewer."""
    return ("power", times) if 2 * times <= field.degree else ("root", field.degree - times)


@cache
def frobenius(field: PolynomialField, times: int) -> Symbol:
    name, count = frobenius_steps(field, times)
    step = _power(field) if name == "power" else _root(field)
    if count == 1:
        return step
    code = Code(2)
    result, element = code.parameters
    code.call(step, result, element)
    with code.counting(1, count):
        code.call(step, result, result)
    return code.finish("frobenius")


@cache
def primitive(field: PolynomialField, name: Operation) -> Symbol:
    """`add`, `sub` or `mul`."""
    code = _Planes(3, field)
    result, a, b = code.parameters
    if name == "mul":
        columns = code.horner(b, range(field.degree), shifts=1, factor=a)
    else:
        # To exchange the planes negates.
        order = 1 if name == "add" else -1
        columns = [code.sum(left, right[::order]) for left, right in zip(code.fetch(a), code.fetch(b), strict=True)]
    code.put(columns, result)
    return code.kernel(name)


@cache
def lift(field: PolynomialField, word_limbs: int) -> Symbol:
    """The element whose coefficients are the lowest digits of a word."""
    code = _Planes(2, field)
    result, word = code.parameters
    if field.characteristic == 2:
        code.put(code.cut(code.fetch(word)), result)
        return code.kernel("lift")
    rest = code.scratch(word_limbs * LIMB_BYTES)
    for limb in range(word_limbs):
        code.store(code.load(word, limb), rest, limb)
    code.put([(0, 0)] * _plane_limbs(field), result)
    with code.counting(0, field.degree) as index:
        digit = _divide_by_three(code, rest, word_limbs)
        address, shift = code.place(result, index)
        for plane, start in enumerate(code.starts):
            bit = code.op("shl", code.op("and", code.op("lshr", digit, plane), 1), shift)
            code.store(code.op("or", code.load(address, start), bit), address, start)
    return code.kernel("lift")


@cache
def lower(field: PolynomialField, word_limbs: int) -> Symbol:
    code = _Planes(2, field)
    result, element = code.parameters
    limbs: list[Operand] = [0] * word_limbs
    if field.characteristic == 2:
        limbs[: _plane_limbs(field)] = [limb for (limb,) in code.fetch(element)]
    else:
        total = [code.variable(0) for _ in range(-(-field.order.bit_length() // LIMB_BITS))]
        with code.counting(field.degree - 1, -1, -1) as index:
            one, two = code.coefficient(element, index)
            carry = code.op("or", one, code.op("shl", two, 1))
            for variable in total:
                low, high = code.product(code.get(variable), 3)
                low = code.op("add", low, carry)
                code.set(variable, low)
                carry = code.op("add", high, code.test("ult", low, carry))
        limbs[: len(total)] = map(code.get, total)
    for number, limb in enumerate(limbs):
        code.store(limb, result, number)
    return code.kernel("lower")


@cache
def _power(field: PolynomialField) -> Symbol:
    """a(x)^p is a(x^p)."""
    code = _Planes(2, field)
    result, element = code.parameters
    code.put(code.horner(element, range(field.degree), shifts=field.characteristic), result)
    return code.kernel("power")


@cache
def _root(field: PolynomialField) -> Symbol:
    """a(x) is the sum of x^j·a_j(x^p), whose root is that of x^(j/p)·a_j(x)."""
    code, p, limbs = _Planes(2, field), field.characteristic, element_limbs(field)
    result, element = code.parameters
    root_of_x = table("constant", LIMB_BITS, limbs_of(stored(field, field.frobenius(p, -1)), limbs))
    total, part = code.scratch(limbs * LIMB_BYTES), code.scratch(limbs * LIMB_BYTES)
    *lower_parts, highest = (range(j, field.degree, p) for j in range(min(p, field.degree)))
    code.put(code.horner(element, highest, shifts=1), total)
    for indices in reversed(lower_parts):
        code.put(code.horner(element, indices, shifts=1), part)
        code.call(primitive(field, "mul"), total, total, root_of_x)
        code.call(primitive(field, "add"), total if indices.start else result, total, part)
    return code.kernel("root")


def _divide_by_three(code: Code, number: str, limbs: int) -> str:
    """In place, by halves of limbs. It gives the remainder."""
    remainder = code.variable(0)
    with code.counting((limbs - 1) * LIMB_BYTES, -LIMB_BYTES, -LIMB_BYTES) as offset:
        address = code.op("add", number, offset)
        limb, quotient = code.load(address), "0"
        for half in (code.op("lshr", limb, HALF_BITS), code.op("and", limb, (1 << HALF_BITS) - 1)):
            dividend = code.op("or", code.op("shl", code.get(remainder), HALF_BITS), half)
            third = code.op("lshr", code.product(dividend, RECIPROCAL_OF_THREE)[1], 1)
            code.set(remainder, code.op("sub", dividend, code.op("mul", third, 3)))
            quotient = code.op("or", code.op("shl", quotient, HALF_BITS), third)
        code.store(quotient, address)
    return code.get(remainder)


def _plane_limbs(field: PolynomialField) -> int:
    return -(-field.degree // LIMB_BITS)


class _Planes(Code):
    """Code on elements, each of which is a list of columns. `starts` has the first limb of each plane."""

    def __init__(self, arity: int, field: PolynomialField) -> None:
        super().__init__(arity)
        self._field = field
        self._length = _plane_limbs(field)
        self._highest_bit = (field.degree - 1) % LIMB_BITS
        self.starts = range(0, element_limbs(field), self._length)

    def kernel(self, name: Operation) -> Symbol:
        return self.finish(name, kernel=Kernel(name, polynomials=self._field))

    def fetch(self, address: str) -> list[Column]:
        return [[self.load(address, start + limb) for start in self.starts] for limb in range(self._length)]

    def put(self, columns: Sequence[Column], address: str) -> None:
        for limb, column in enumerate(columns):
            for start, value in zip(self.starts, column, strict=True):
                self.store(value, address, start + limb)

    def place(self, element: str, index: str) -> tuple[str, str]:
        """The address of the first plane's limb with that coefficient, and its position there."""
        limb = self.op("udiv", index, LIMB_BITS)
        return self.op("add", element, self.op("mul", limb, LIMB_BYTES)), self.op("urem", index, LIMB_BITS)

    def coefficient(self, element: str, index: str) -> Column:
        address, shift = self.place(element, index)
        return self._bits([self.load(address, start) for start in self.starts], shift)

    def cut(self, columns: Sequence[Column]) -> list[Column]:
        """Without the coefficients from the field's degree up."""
        return [*columns[:-1], [self.op("and", limb, (2 << self._highest_bit) - 1) for limb in columns[-1]]]

    def sum(self, a: Column, b: Column) -> Column:
        """Trits add in seven operations (Harrison, Page and Smart)."""
        if len(a) == 1:
            return [self.op("xor", a[0], b[0])]
        differ = self.op("xor", self.op("or", a[0], b[1]), self.op("or", a[1], b[0]))
        return [self.op("xor", differ, self.op("or", a[plane], b[plane])) for plane in (1, 0)]

    def horner(self, element: str, indices: range, shifts: int, factor: str | None = None) -> list[Column]:
        """The polynomial that has these coefficients of an element, at x^shifts; and times a factor, if any."""
        total = [[self.variable(0) for _ in self.starts] for _ in range(self._length)]
        with self.counting(indices[-1], indices.start - indices.step, -indices.step) as index:
            columns: list[Column] = [list(map(self.get, column)) for column in total]
            for _ in range(shifts):
                columns = self._times_x(columns)
            coefficient = self.coefficient(element, index)
            if factor:
                columns = self._plus_multiple(columns, self.fetch(factor), coefficient)
            else:
                columns[0] = self.sum(columns[0], coefficient)
            for variables, column in zip(total, columns, strict=True):
                for variable, limb in zip(variables, column, strict=True):
                    self.set(variable, limb)
        return [list(map(self.get, column)) for column in total]

    def _bits(self, column: Column, position: Operand) -> Column:
        return [self.op("and", self.op("lshr", limb, position), 1) for limb in column]

    def _times_x(self, columns: list[Column]) -> list[Column]:
        field, shifted = self._field, list[Column]()
        carries: Column = [0] * len(self.starts)
        for column in columns:
            shifted.append([self.op("or", self.op("shl", limb, 1), c) for limb, c in zip(column, carries, strict=True)])
            carries = self._bits(column, LIMB_BITS - 1)
        # What x^degree is congruent to.
        limbs = limbs_of(stored(field, field.subtract(0, field.polynomial - field.order)), element_limbs(field))
        reduction = [limbs[limb :: self._length] for limb in range(self._length)]
        return self._plus_multiple(self.cut(shifted), reduction, self._bits(columns[-1], self._highest_bit))

    def _plus_multiple(self, total: list[Column], element: Sequence[Column], coefficient: Column) -> list[Column]:
        masks, columns = list(map(self.mask, coefficient)), list[Column]()
        for before, column in zip(total, element, strict=True):
            multiple = [self.op("and", limb, masks[0]) for limb in column]
            if len(masks) > 1:
                negative = [self.op("and", limb, masks[1]) for limb in column[::-1]]
                multiple = [self.op("or", *pair) for pair in zip(multiple, negative, strict=True)]
            columns.append(self.sum(before, multiple) if any(column) else before)
        return columns
