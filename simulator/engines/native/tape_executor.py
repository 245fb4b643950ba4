"""LLVM IR for the loop that runs a tape of a parallel machine, on the cells of a prime, binary or ternary field."""

import ctypes
import threading
from collections.abc import Callable
from ctypes import Structure, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from enum import IntEnum

from llvmlite import ir

from pairc.isa import ParallelMachine, PolynomialField
from pairc.isa.values.polynomial_fields import digits

from .jit import Library, host_processor
from .polynomials import Polynomials
from .scalar import LIMB_BITS
from .views import View
from .words import I64, POINTER, Builder, Representation, counting, displaced
from .x86 import scalar_words

_ONES, _TWOS = str.maketrans("2", "0"), str.maketrans("12", "01")
_libraries: dict["Cells", Library] = {}
_compiling = threading.Lock()


class Kind(IntEnum):
    """Each reads the cell a. The three of arithmetic also read b, and the modulus at c; `MAP` has its matrix at c.

    `SELECT` takes a or b by the cell c. `SHIFT_LEFT` is by the number b. `BITS` takes c bits from bit b up, and `DIGIT`
    from c times the cell b.
    """

    COPY, ADD, SUBTRACT, MULTIPLY, MAP = range(5)
    SELECT, EQUAL, LESS, SHIFT_LEFT, BITS, DIGIT = range(5, 11)


class _Entry(Structure):
    _fields_ = tuple((name, c_uint32) for name in ("kind", "target", "a", "b", "c"))


ENTRY_FIELDS = len(_Entry._fields_)


@dataclass(frozen=True)
class Cells:
    """A cell is a number of so many `bits`. With a `degree`, it is a polynomial instead, as `Polynomials` keeps one."""

    bits: int
    characteristic: int = 0
    degree: int = 0

    @property
    def size(self) -> int:
        return self.bits // 8 * (2 if self.characteristic == 3 else 1)

    def pack(self, word: int) -> bytes:
        if self.characteristic == 3:
            coefficients = digits(word, 3)
            word = int(coefficients.translate(_ONES), 2) | int(coefficients.translate(_TWOS), 2) << self.bits
        return word.to_bytes(self.size, "little")

    def unpack(self, cell: bytes | bytearray) -> int:
        word = int.from_bytes(cell, "little")
        if self.characteristic != 3:
            return word
        twos, ones = divmod(word, 1 << self.bits)
        return int(f"{ones:b}", 3) + 2 * int(f"{twos:b}", 3)


def cells_of(machine: ParallelMachine) -> Cells:
    field = machine.field
    if isinstance(field, PolynomialField):
        return Cells((field.degree // LIMB_BITS + 1) * LIMB_BITS, field.characteristic, field.degree)
    return Cells(machine.word_bits + -machine.word_bits % LIMB_BITS)


def executor(cells: Cells) -> Callable[[int, int, object], None]:
    """`execute(entries, how many, cells)`, for one entry or more."""
    with _compiling:
        if cells not in _libraries:
            _libraries[cells] = Library(("tape", cells), lambda: _Emitter(cells).module)
        return ctypes.CFUNCTYPE(None, c_void_p, c_uint64, c_void_p)(_libraries[cells].address("execute"))


class _Emitter:
    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), [POINTER, I64, POINTER]), "execute")
        function.attributes.add("nounwind")
        entries, length, self.memory = function.args
        builder = self.builder = Builder(function.append_basic_block())
        kinds = [kind for kind in Kind if (kind <= Kind.MAP if cells.degree else kind != Kind.MAP)]
        with counting(builder, length) as position:
            self.entry = View(builder, _Entry, entries).at(position)
            done = builder.append_basic_block()
            switch = builder.switch(self.entry["kind"], done)
            for kind in kinds:
                builder.position_at_end(builder.append_basic_block(kind.name))
                switch.add_case(I64(kind.value), builder.block)
                (self._on_polynomials if cells.degree else self._on_numbers)(kind)
                builder.branch(done)
            builder.position_at_end(done)
        builder.ret_void()

    def _cell(self, name: str) -> ir.Value:
        return displaced(self.builder, self.memory, self.builder.mul(self.entry[name], I64(self.cells.size)))

    def _on_polynomials(self, kind: Kind) -> None:
        field = Polynomials(self.builder, self.cells.characteristic, self.cells.degree, self.cells.bits)
        result = a = field.load(self._cell("a"))
        match kind:
            case Kind.ADD:
                result = field.add(a, field.load(self._cell("b")))
            case Kind.SUBTRACT:
                result = field.subtract(a, field.load(self._cell("b")))
            case Kind.MULTIPLY:
                result = field.multiply(a, field.load(self._cell("b")), field.load(self._cell("c")))
            case Kind.MAP:
                result = field.mapped(a, self._cell("c"))
        field.store(result, self._cell("target"))

    def _on_numbers(self, kind: Kind) -> None:
        builder, entry = self.builder, self.entry
        words = scalar_words(self.cells.bits, host_processor())
        arithmetic = {Kind.ADD: words.add, Kind.SUBTRACT: words.subtract, Kind.MULTIPLY: words.multiply}
        if kind in arithmetic:
            arithmetic[kind](builder, *map(self._cell, ("target", "a", "b", "c")))
            return
        result = a = words.load(builder, self._cell("a"))
        match kind:
            case Kind.SELECT:
                is_set = words.odd(builder, words.load(builder, self._cell("c")))
                result = words.load(builder, words.select(builder, is_set, self._cell("a"), self._cell("b")))
            case Kind.EQUAL | Kind.LESS:
                compare = words.equal if kind == Kind.EQUAL else words.less
                result = builder.zext(compare(builder, a, words.load(builder, self._cell("b"))), words.type)
            case Kind.SHIFT_LEFT:
                result = words.shift_left(builder, a, entry["b"])
            case Kind.BITS:
                result = words.low(builder, words.shift_right(builder, a, entry["b"]), entry["c"])
            case Kind.DIGIT:
                result = digit(builder, words, a, words.load(builder, self._cell("b")), entry["c"])
        words.store(builder, result, self._cell("target"))


def digit(builder: Builder, words: Representation, a: ir.Value, index: ir.Value, bits: ir.Value) -> ir.Value:
    """So many bits of a, from the word `index` times as many up."""
    is_inside = words.less(builder, index, words.type(words.bits))
    position = builder.select(is_inside, builder.trunc(index, I64), I64(words.bits))
    return words.low(builder, words.shift_right(builder, a, builder.mul(position, bits)), bits)
