"""What a representation of the machine's words provides: their bytes, and LLVM IR for each operation on them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from llvmlite import ir

BIT, BYTE, I32, I64, POINTER = ir.IntType(1), ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.PointerType()
Builder: TypeAlias = ir.IRBuilder
MODULUS_WORDS = 3


def displaced(builder: Builder, pointer: ir.Value, offset: ir.Value | int) -> ir.Value:
    """The pointer that lies `offset` bytes further on."""
    return builder.gep(pointer, [I64(offset) if isinstance(offset, int) else offset], source_etype=BYTE)


def temporary(builder: Builder, type_: ir.Type) -> ir.Value:
    """Room on the stack. It is reserved on entry to the function, so that a loop does not grow the stack."""
    entry = ir.IRBuilder()
    entry.position_at_start(builder.function.entry_basic_block)
    room = entry.alloca(type_)
    room.type = POINTER
    builder.position_at_end(builder.block)
    return room


@contextmanager
def counting(builder: Builder, limit: ir.Value) -> Iterator[ir.Value]:
    """A loop over the numbers below a limit that is at least 1."""
    before, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    number = builder.phi(I64)
    number.add_incoming(I64(0), before)
    yield number
    following, after = builder.add(number, I64(1)), builder.append_basic_block()
    number.add_incoming(following, builder.block)
    builder.cbranch(builder.icmp_unsigned("<", following, limit), body, after)
    builder.position_at_end(after)


def leave_if(builder: Builder, condition: ir.Value, target: ir.Block) -> None:
    """Branch on a condition that seldom holds, and else go on."""
    onward = builder.append_basic_block()
    builder.cbranch(condition, target, onward).set_weights([1, 1 << 20])
    builder.position_at_end(onward)


def either(builder: Builder, *choices: tuple[ir.Value, ir.Block]) -> ir.Value:
    """The value that belongs to the block from which execution came."""
    value = builder.phi(choices[0][0].type)
    for choice in choices:
        value.add_incoming(*choice)
    return value


def spread(builder: Builder, number: ir.Value, vector: ir.VectorType) -> ir.Value:
    """The vector that has this number in every element."""
    first = builder.insert_element(vector(None), number, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, vector.count)(None))


def intrinsic(builder: Builder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, signature, name), arguments)


def copy_limbs(builder: Builder, target: ir.Value, source: ir.Value, size: int) -> None:
    """Copy so many bytes, eight at a time, between places that are the same or do not overlap.

    A processor stalls at a load that spans several recent stores. LLVM would merge plain accesses into such vectors,
    but leaves atomic ones as they are.
    """
    for offset in range(0, size, 8):
        limb = builder.load_atomic(displaced(builder, source, offset), "unordered", 8, typ=I64)
        place = displaced(builder, target, offset)
        place.type = I64.as_pointer()
        builder.store_atomic(limb, place, "unordered", 8)


def subroutine(builder: Builder, name: str, body: Callable[..., None], *pointers: ir.Value) -> None:
    """Call a function of pointers that is never inlined. On first use, `body(builder, *pointers)` defines it."""
    if name not in builder.module.globals:
        function = ir.Function(builder.module, ir.FunctionType(ir.VoidType(), [POINTER] * len(pointers)), name)
        function.linkage = "internal"
        function.attributes.add("noinline")
        function.attributes.add("nounwind")
        inner = Builder(function.append_basic_block())
        body(inner, *function.args)
        inner.ret_void()
    builder.call(builder.module.globals[name], pointers)


class Representation(ABC):
    """Emits the arithmetic of `lanes` independent machines at once, exact for any words, reduced or not.

    A word is one LLVM value of `type`, which fills `size` bytes of memory. A condition has one bit a lane, and a number
    is an i64 that all lanes share. The three modular operations take pointers: to the result, which may be either
    operand, and to the bytes that `pack_modulus` gives. The `repr` tells apart any two that emit different code.
    """

    bits: int
    lanes: int
    size: int
    type: ir.Type
    condition_type: ir.Type
    alignment: int

    @abstractmethod
    def pack(self, lanes: Sequence[Sequence[int]]) -> bytes:
        """The memory that holds these words, given lane by lane. Too few lanes are repeated."""

    @abstractmethod
    def unpack(self, memory: bytes) -> list[list[int]]:
        """The words in this memory, lane by lane."""

    def pack_modulus(self, modulus: int) -> bytes:
        """`MODULUS_WORDS` words: m, −1/m modulo 2^64, and 0."""
        return self.pack([[modulus, pow(-modulus, -1, 1 << 64), 0]])

    def load(self, builder: Builder, pointer: ir.Value, word: int = 0) -> ir.Value:
        return builder.load(displaced(builder, pointer, word * self.size), typ=self.type, align=self.alignment)

    def store(self, builder: Builder, value: ir.Value, pointer: ir.Value, word: int = 0) -> None:
        builder.store(value, displaced(builder, pointer, word * self.size), align=self.alignment)

    def copy(self, builder: Builder, target: ir.Value, source: ir.Value, words: int = 1) -> None:
        """Copy between places that are the same or do not overlap."""
        size = I64(words * self.size)
        intrinsic(builder, "llvm.memcpy.inline.p0.p0.i64", ir.VoidType(), target, source, size, BIT(0))

    def choose(self, builder: Builder, target: ir.Value, condition: ir.Value, a: ir.Value, b: ir.Value) -> None:
        """`select`, from memory to memory."""
        self.store(builder, self.select(builder, condition, self.load(builder, a), self.load(builder, b)), target)

    def bit(self, builder: Builder, pointer: ir.Value, position: ir.Value) -> ir.Value:
        """One bit of a word in memory, as a condition. The position is any unsigned number."""
        return self.odd(builder, self.shift_right(builder, self.load(builder, pointer), position))

    def zero(self, builder: Builder, modulus: ir.Value) -> ir.Value:
        """A pointer to a word that is 0."""
        return displaced(builder, modulus, 2 * self.size)

    def multiply(self, builder: Builder, product: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None:
        """The Montgomery product. It is too long to repeat at each use, so it is a call."""
        subroutine(builder, f"multiply.{self.lanes}", self._multiply, product, a, b, modulus)

    @abstractmethod
    def _multiply(self, builder: Builder, product: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None: ...

    @abstractmethod
    def add(self, builder: Builder, total: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None: ...

    @abstractmethod
    def subtract(self, builder: Builder, difference: ir.Value, a: ir.Value, b: ir.Value, modulus: ir.Value) -> None: ...

    @abstractmethod
    def select(self, builder: Builder, condition: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value: ...

    @abstractmethod
    def equal(self, builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value: ...

    @abstractmethod
    def less(self, builder: Builder, a: ir.Value, b: ir.Value) -> ir.Value: ...

    @abstractmethod
    def odd(self, builder: Builder, a: ir.Value) -> ir.Value: ...

    @abstractmethod
    def shift_left(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value:
        """Here and in `shift_right` and `low`, the count is any unsigned number."""

    @abstractmethod
    def shift_right(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value: ...

    @abstractmethod
    def low(self, builder: Builder, a: ir.Value, count: ir.Value) -> ir.Value: ...

    @abstractmethod
    def from_number(self, builder: Builder, number: ir.Value) -> ir.Value:
        """The word that equals a number in every lane."""

    @abstractmethod
    def to_number(self, builder: Builder, a: ir.Value, bits: int) -> tuple[ir.Value, ir.Value]:
        """The lowest bits, 52 at most, of the first lane, and one bit for whether all lanes have the same."""
