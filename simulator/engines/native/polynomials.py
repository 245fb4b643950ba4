"""LLVM IR for the arithmetic of binary and ternary fields, a coefficient at a time."""

from collections.abc import Callable, Sequence

from llvmlite import ir

from .words import BIT, I64, Builder, counting, displaced, temporary

# One wide integer has a bit for each coefficient that is 1. In characteristic 3, a second has those that are 2.
Planes = Sequence[ir.Value]


class Polynomials:
    """A plane has so many `bits`, which are more than the `degree`, so that the field's polynomial fits too."""

    def __init__(self, builder: Builder, characteristic: int, degree: int, bits: int) -> None:
        self._builder = builder
        self._planes = range(characteristic - 1)
        self._degree = degree
        self._type = ir.IntType(bits)
        self._plane_size = bits // 8

    def load(self, pointer: ir.Value) -> Planes:
        return [self._builder.load(self._plane(pointer, each), typ=self._type, align=8) for each in self._planes]

    def store(self, value: Planes, pointer: ir.Value) -> None:
        for each in self._planes:
            self._builder.store(value[each], self._plane(pointer, each), align=8)

    def _plane(self, pointer: ir.Value, number: int) -> ir.Value:
        return displaced(self._builder, pointer, number * self._plane_size)

    def add(self, a: Planes, b: Planes) -> Planes:
        """In characteristic 3, by the seven gates of Harrison, Page and Smart (2002)."""
        builder = self._builder
        if len(a) == 1:
            return [builder.xor(a[0], b[0])]
        differ = builder.xor(builder.or_(a[0], b[1]), builder.or_(a[1], b[0]))
        return [builder.xor(builder.or_(a[1], b[1]), differ), builder.xor(builder.or_(a[0], b[0]), differ)]

    def subtract(self, a: Planes, b: Planes) -> Planes:
        return self.add(a, b[::-1])

    def multiply(self, a: Planes, b: Planes, polynomial: Planes) -> Planes:
        builder, multiple = self._builder, self._variable(a)

        def next_multiple(_: ir.Value) -> Planes:
            """a, and then a·x, a·x², …."""
            present = self.load(multiple)
            shifted = [builder.shl(plane, self._type(1)) for plane in present]
            highest = [builder.lshr(plane, self._type(self._degree)) for plane in shifted]
            self.store(self.subtract(shifted, self._scaled(polynomial, highest)), multiple)
            return present

        return self._combination(b, next_multiple)

    def mapped(self, a: Planes, matrix: ir.Value) -> Planes:
        """The matrix is the images of 1, x, x², …, one after another."""
        builder, size = self._builder, I64(self._plane_size * len(self._planes))
        return self._combination(a, lambda power: self.load(displaced(builder, matrix, builder.mul(power, size))))

    def _combination(self, coefficients: Planes, term: Callable[[ir.Value], Planes]) -> Planes:
        """The sum of each power's coefficient times its `term`."""
        builder = self._builder
        total, rest = self._variable([self._type(0) for _ in self._planes]), self._variable(coefficients)
        with counting(builder, I64(self._degree)) as power:
            left = self.load(rest)
            self.store(self.add(self.load(total), self._scaled(term(power), left)), total)
            self.store([builder.lshr(plane, self._type(1)) for plane in left], rest)
        return self.load(total)

    def _scaled(self, a: Planes, factor: Planes) -> Planes:
        """By the factor's lowest coefficient. To double is to negate, which exchanges the planes."""
        builder = self._builder
        scaled: Planes = [self._type(0) for _ in self._planes]
        for plane, multiple in zip(factor, (a, a[::-1]), strict=False):
            is_it = builder.trunc(plane, BIT)
            scaled = [builder.select(is_it, *pair) for pair in zip(multiple, scaled, strict=True)]
        return scaled

    def _variable(self, value: Planes) -> ir.Value:
        room = temporary(self._builder, ir.ArrayType(self._type, len(self._planes)))
        self.store(value, room)
        return room
