"""Kernels that move, compare and take apart whole words. Only a public index decides a branch or an address.

As a step of a routine, each gets the addresses of its result and two operands, and then the second one as a number.
"""

from collections.abc import Sequence
from functools import cache

from pairc.isa import INDEX_BITS

from ...host_object import Kernel
from .symbols import LIMB_BITS, LIMB_BYTES, UNUSED, Code, Symbol, limbs_of, table

# `pairc1_software_state` of software.h, and the places of its members. Common symbols merge into the largest.
STATE = Symbol("pairc1_software", "@pairc1_software = common global [7 x i32] zeroinitializer, align 4")
STATE_TRANSFER, STATE_STATUS = 0, 1
PAIRC_FAULT = 6
POSITIONS = 1 << INDEX_BITS


@cache
def move(limbs: int) -> Symbol:
    """A number of words, the lowest first."""
    code = Code(4)
    result, source, _, words = code.parameters
    target = code.variable(result)
    with code.counting(source, _after(code, source, words, limbs), limbs * LIMB_BYTES) as word:
        for limb in range(limbs):
            code.store(code.load(word, limb), code.get(target), limb)
        code.set(target, code.op("add", code.get(target), limbs * LIMB_BYTES))
    return code.finish("move")


@cache
def clear(limbs: int) -> Symbol:
    """A number of words."""
    code = Code(4)
    result, _, _, words = code.parameters
    with code.counting(result, _after(code, result, words, limbs), limbs * LIMB_BYTES) as word:
        for limb in range(limbs):
            code.store(0, word, limb)
    return code.finish("clear")


@cache
def set_number(limbs: int) -> Symbol:
    code = Code(4)
    result, _, _, number = code.parameters
    for limb in range(limbs):
        code.store(0 if limb else number, result, limb)
    return code.finish("set")


def load(limbs: int, numbers: Sequence[int]) -> Symbol:
    code = Code(1)
    constants = table("constant", LIMB_BITS, [limb for number in numbers for limb in limbs_of(number, limbs)])
    code.call(move(limbs), code.parameters[0], constants, UNUSED, len(numbers))
    return code.finish("load")


@cache
def replace_if(limbs: int, width: int) -> Symbol:
    """The result becomes the first operand if the second is true."""
    code = Code(3)
    result, source, condition = code.parameters
    mask = code.mask(code.load(condition))
    with code.counting(0, width * limbs * LIMB_BYTES, limbs * LIMB_BYTES) as offset:
        old, new = code.op("add", result, offset), code.op("add", source, offset)
        for limb in range(limbs):
            code.store(code.choose(mask, code.load(new, limb), code.load(old, limb)), old, limb)
    return code.finish("select", kernel=Kernel("select", width=width))


@cache
def equal(limbs: int, width: int, used_limbs: int) -> Symbol:
    code = Code(3)
    result, a, b = code.parameters
    difference = code.variable(0)
    with code.counting(0, used_limbs * LIMB_BYTES, LIMB_BYTES) as offset:
        for word in range(width):
            left, right = (code.load(code.op("add", each, offset), word * limbs) for each in (a, b))
            code.set(difference, code.op("or", code.get(difference), code.op("xor", left, right)))
    code.call(set_number(limbs), result, UNUSED, UNUSED, code.test("eq", code.get(difference), 0))
    return code.finish("equal", kernel=Kernel("equal", width=width, limbs=used_limbs))


@cache
def less(limbs: int) -> Symbol:
    code = Code(3)
    result, a, b = code.parameters
    borrow = code.variable(0)
    with code.counting(0, limbs * LIMB_BYTES, LIMB_BYTES) as offset:
        left, right = (code.load(code.op("add", each, offset)) for each in (a, b))
        passed_on = code.test("ult", code.op("sub", left, right), code.get(borrow))
        code.set(borrow, code.op("or", code.test("ult", left, right), passed_on))
    code.call(set_number(limbs), result, UNUSED, UNUSED, code.get(borrow))
    return code.finish("less", kernel=Kernel("less"))


@cache
def negation(limbs: int) -> Symbol:
    code = Code(2)
    result, condition = code.parameters
    code.call(set_number(limbs), result, UNUSED, UNUSED, code.test("eq", code.load(condition), 0))
    return code.finish("not", kernel=Kernel("not"))


@cache
def bit_range(limbs: int, start: int, bits: int) -> Symbol:
    """Bits of a word. A negative start shifts it left."""
    code = Code(2)
    code.call(_extract(limbs), *code.parameters, start, min(bits, limbs * LIMB_BITS))
    return code.finish("bits")


def has_not_failed(code: Code) -> str:
    return code.test("eq", code.load(STATE, STATE_STATUS), 0)


@cache
def require_below(limbs: int) -> Symbol:
    """Takes a word and a limit, and sets the status unless the word is below it. The program goes on to its end."""
    code = Code(2)
    word, limit = code.parameters
    beyond = code.variable(code.test("uge", code.load(word), limit))
    with code.counting(LIMB_BYTES, limbs * LIMB_BYTES, LIMB_BYTES) as offset:
        code.set(beyond, code.op("or", code.get(beyond), code.load(code.op("add", word, offset))))
    # An earlier status, such as that of an invalid input, is the cause.
    with code.when(code.get(beyond)), code.when(has_not_failed(code)):
        code.store(PAIRC_FAULT, STATE, STATE_STATUS)
    return code.finish("below")


@cache
def digit(limbs: int, bits: int) -> Symbol:
    code = Code(3)
    code.call(_any_digit(limbs), *code.parameters, min(bits, limbs * LIMB_BITS))
    return code.finish("digit")


@cache
def _any_digit(limbs: int) -> Symbol:
    """Digits of all sizes share this, since the code memory is scarce."""
    code = Code(4)
    result, word, index, bits = code.parameters
    code.call(require_below(limbs), index, POSITIONS)
    start = code.op("mul", code.op("and", code.load(index), POSITIONS - 1), bits)
    code.call(_extract(limbs), result, word, start, bits)
    return code.finish("digit_any")


@cache
def _extract(limbs: int) -> Symbol:
    code = Code(4)
    result, word, start, bits = code.parameters
    first, shift = code.op("ashr", start, 5), code.op("and", start, LIMB_BITS - 1)

    def limb(position: str) -> str:
        value = code.variable(0)
        with code.when(code.test("ult", position, limbs)):
            code.set(value, code.load(_after(code, word, position, 1)))
        return code.get(value)

    with code.counting(0, limbs) as number:
        value, wanted = code.variable(0), code.op("sub", bits, code.op("mul", number, LIMB_BITS))
        with code.when(code.test("sgt", wanted, 0)):
            position = code.op("add", first, number)
            # In two shifts, since one by 32 is not defined.
            upper = code.op("shl", limb(code.op("add", position, 1)), 1)
            upper = code.op("shl", upper, code.op("xor", shift, LIMB_BITS - 1))
            code.set(value, code.op("or", code.op("lshr", limb(position), shift), upper))
            with code.when(code.test("slt", wanted, LIMB_BITS)):
                code.set(value, code.op("and", code.get(value), code.op("sub", code.op("shl", 1, wanted), 1)))
        code.store(code.get(value), _after(code, result, number, 1))
    return code.finish("extract", kernel=Kernel("extract"))


@cache
def indexed(limbs: int, size: int, length: int, writes: bool) -> Symbol:
    """`get` takes an entry, an array and an index; `put` an array, an entry and an index."""
    code = Code(3)
    code.call(_indexing(limbs), *code.parameters, size, length, int(writes))
    return code.finish("put" if writes else "get")


@cache
def _indexing(limbs: int) -> Symbol:
    """Arrays of all shapes share this, since the code memory is scarce."""
    code = Code(6)
    result, source, place, size, length, writes = code.parameters
    code.call(require_below(limbs), place, length)
    index = code.load(place)
    with code.when(code.test("ult", index, length)):
        words = code.op("mul", index, size)
        written = code.op("mul", words, writes)
        target, start = (
            _after(code, result, written, limbs),
            _after(code, source, code.op("sub", words, written), limbs),
        )
        code.call(move(limbs), target, start, UNUSED, size)
    return code.finish("indexed")


@cache
def transfer() -> Symbol:
    """Has the header move one element of the port with that number."""
    code = Code(4)
    element, _, _, port = code.parameters
    code.call(code.load(STATE, STATE_TRANSFER), element, port)
    return code.finish("transfer")


def _after(code: Code, address: str, count: str, limbs: int) -> str:
    return code.op("add", address, code.op("mul", count, limbs * LIMB_BYTES))
