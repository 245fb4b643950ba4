"""What the software's kernels compute, and their trial: each runs on random and edge values against Python's integers.

A kernel has no branch on data, so one pass through its instructions serves all the values at once. That it has none is
thereby checked too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import ceil
from random import Random
from typing import Any

import numpy

from pairc.isa import PolynomialField

from ..host_object import Kernel
from . import algebra
from .algebra import ONE, ZERO, Term
from .planes import PlanesAlgebra
from .rv32 import MASK, SIGN, Core, DecodedText
from .verdicts import Mismatch

LIMB_BITS = 32
TRIALS = 512
# Taking bits out of a word has no carries, and is tried anew for each position.
TRIALS_OF_EXTRACT = 16
MAX_INSTRUCTIONS_PER_LIMB = 2000
MAX_INSTRUCTIONS_PER_COEFFICIENT = 200


@dataclass(frozen=True)
class KernelOperand:
    """The argument with that position is the address of `width` words, of which `limbs` limbs are below `limit`."""

    position: int
    limbs: int
    limit: int
    width: int = 1
    # If the limbs hold no integer: what they hold for each element below the limit.
    stored: Callable[[int], int] | None = None


@dataclass(frozen=True)
class Meaning:
    """The result's address is the first argument. `numbers` more arguments follow those of the operands."""

    operands: tuple[KernelOperand, ...]
    result_limbs: int
    # From the operands' words, one after the other, and the numbers.
    compute: Callable[[Sequence[Term], Sequence[int]], list[Term]]
    width: int = 1
    numbers: int = 0
    # The first operand that gives a wanted result, from that result and the last operand.
    aim: Callable[[int, int], int] | None = None
    modulus: int = 0
    instructions_per_limb: int = MAX_INSTRUCTIONS_PER_LIMB


def element_limbs(modulus: int) -> int:
    """An element has a bit to spare, and Montgomery's R is what its limbs can count to."""
    return modulus.bit_length() // LIMB_BITS + 1


@cache
def meaning(kernel: Kernel, word_limbs: int, word_bits: int) -> Meaning:
    if kernel.polynomials:
        return _on_polynomials(kernel.operation, kernel.polynomials, word_limbs)
    modulus, width = kernel.modulus, kernel.width
    limbs = kernel.limbs if kernel.operation in ("add", "sub") else element_limbs(modulus)
    radix = 1 << limbs * LIMB_BITS

    def element(position: int) -> KernelOperand:
        return KernelOperand(position, limbs, modulus)

    def words(position: int, limbs: int = word_limbs) -> KernelOperand:
        return KernelOperand(position, limbs, 1 << LIMB_BITS * limbs, width)

    def multiply(a: Term, b: Term) -> Term:
        return algebra.montgomery_product(a, b, modulus, limbs * LIMB_BITS)

    def arithmetic(operands: Sequence[Term], _: Sequence[int]) -> list[Term]:
        match kernel.operation:
            case "add":
                return [algebra.add(operands[0], operands[1], modulus)]
            case "sub":
                return [algebra.subtract(operands[0], operands[1], modulus)]
            case "mul":
                return [multiply(operands[0], operands[1])]
            case "lower":
                return [multiply(operands[0], ONE)]
        return [multiply(operands[0], Term(radix * radix % modulus))]

    def select(operands: Sequence[Term], _: Sequence[int]) -> list[Term]:
        condition = algebra.lowest_bit(operands[-1])
        return [algebra.select(condition, operands[width + each], operands[each]) for each in range(width)]

    def extract(operands: Sequence[Term], numbers: Sequence[int]) -> list[Term]:
        start, count = map(_signed, numbers)
        if start < 0 and count != word_bits:
            raise Mismatch("it shifts left and masks at once")
        if start < 0:
            return [algebra.shifted_left(operands[0], -start, word_bits)]
        return [algebra.bits_of(operands[0], start, count, word_bits)]

    @cache
    def aim(result: int, other: int) -> int:
        match kernel.operation:
            case "add":
                return (result - other) % modulus
            case "sub":
                return (result + other) % modulus
            case "mul":
                return result * radix * pow(other or 1, -1, modulus) % modulus
            case "lower":
                return result * radix % modulus
        return result * pow(radix, -1, modulus) % modulus

    match kernel.operation:
        case "add" | "sub" | "mul":
            return Meaning((element(1), element(2)), limbs, arithmetic, aim=aim, modulus=modulus)
        case "lift":
            return Meaning((words(1),), limbs, arithmetic, aim=aim, modulus=modulus)
        case "lower":
            return Meaning((element(1),), word_limbs, arithmetic, aim=aim, modulus=modulus)
        case "equal":
            compared = words(1, kernel.limbs), words(2, kernel.limbs)
            return Meaning(compared, word_limbs, lambda x, _: [algebra.equal(x[:width], x[width:])])
        case "less":
            return Meaning((words(1), words(2)), word_limbs, lambda x, _: [algebra.less(x[0], x[1])])
        case "not":
            return Meaning((KernelOperand(1, 1, 2),), word_limbs, lambda x, _: [algebra.equal(x, [ZERO])])
        case "select":
            return Meaning((words(0), words(1), KernelOperand(2, 1, 2)), word_limbs, select, width)
        case "extract":
            return Meaning((KernelOperand(1, word_limbs, 1 << word_bits),), word_limbs, extract, numbers=2)
    raise Mismatch(f"a prime field has no kernel `{kernel.operation}`")


def _on_polynomials(operation: str, field: PolynomialField, word_limbs: int) -> Meaning:
    planes = PlanesAlgebra(field)
    a, b = (KernelOperand(position, planes.limbs, field.order, stored=planes.stored) for position in (1, 2))
    word = KernelOperand(1, word_limbs, 1 << LIMB_BITS * word_limbs)
    meanings: dict[str, tuple[Callable[..., Term], tuple[KernelOperand, ...]]] = {
        "add": (planes.add, (a, b)),
        "sub": (planes.subtract, (a, b)),
        "mul": (planes.multiply, (a, b)),
        "power": (partial(planes.frobenius, times=1), (a,)),
        "root": (partial(planes.frobenius, times=-1), (a,)),
        "lift": (planes.lift, (word,)),
        "lower": (planes.lower, (a,)),
    }
    function, operands = meanings[operation]
    limbs = word_limbs if operation == "lower" else planes.limbs
    most = MAX_INSTRUCTIONS_PER_LIMB + MAX_INSTRUCTIONS_PER_COEFFICIENT * field.degree
    return Meaning(operands, limbs, lambda x, _: [function(*x)], instructions_per_limb=most)


def _signed(register: int) -> int:
    return register - (1 << LIMB_BITS) if register & SIGN else register


def try_kernel(
    code: DecodedText, entry: int, meant: Meaning, word_limbs: int, in_place: Sequence[bool], numbers: Sequence[int]
) -> None:
    """`in_place` says of each operand whether it lies where the result goes. Nothing else may be read or written."""
    word_bytes = 4 * word_limbs
    room = max(each.width for each in meant.operands) * word_bytes
    core = Core(code, room * (1 + len(meant.operands)), _refuse)
    result = core.frames
    arguments = {0: result}
    placed: dict[int, list[list[int]]] = {}
    columns: list[list[int]] = []
    for number, (operand, drawn) in enumerate(zip(meant.operands, _operands(meant), strict=True)):
        address = result if in_place[number] else result + (1 + number) * room
        arguments[operand.position] = address
        # Two operands at one address have the values of the first.
        values = placed.setdefault(address, drawn)
        for word, column in enumerate(values):
            core.write(address + word * word_bytes, _limbs(column, operand.limbs))
        columns += values
    core.writable, core.written = range(result, result + meant.width * word_bytes), result
    limit = meant.instructions_per_limb * word_limbs * meant.operands[0].width
    try:
        core.call(entry, [*arguments.values(), *numbers], limit, {})
    except Mismatch as reason:
        raise Mismatch(f"in the kernel at {code.linked.place(core.address)}, {reason}") from None
    expected = []
    for trial in zip(*columns, strict=True):
        expected.append(meant.compute(list(map(Term, trial)), numbers))
    for word in range(meant.width):
        wanted = _limbs([results[word].number for results in expected], meant.result_limbs)
        found = core.read(result + word * word_bytes, meant.result_limbs)
        if not all(numpy.all(limb == other) for limb, other in zip(wanted, found, strict=True)):
            raise Mismatch(f"the kernel at {code.linked.place(entry)} does not agree with plain integers")


def _operands(meant: Meaning) -> list[list[list[int]]]:
    """For each operand, a column for each word. A kernel ends by reducing, so its results must be edge values too."""
    trials = TRIALS_OF_EXTRACT if meant.numbers else TRIALS
    operands = []
    for position, operand in enumerate(meant.operands):
        related_pair = _values(operand.limit, operand.width, trials)
        columns, stored = related_pair[position % 2], operand.stored
        operands.append([list(map(stored, column)) for column in columns] if stored else columns)
    if meant.aim:
        (results,), _ = _values(meant.modulus, 1, trials)
        (last,) = operands[-1]
        aimed = [meant.aim(result, other) for result, other in zip(reversed(results), last, strict=True)]
        # The trials are doubled. In the second half, only the first operand differs.
        (first,), *others = operands
        operands = [[first + aimed]]
        for (column,) in others:
            operands.append([column + column])
    return operands


def _refuse(value: Any) -> int:
    if isinstance(value, numpy.ndarray):
        raise Mismatch("data decides a branch or an address")
    raise Mismatch("it computes with what holds nothing of use")


def _limbs(values: Sequence[int], count: int) -> list[Any]:
    """For each limb, an array of its values in all the trials."""
    packed = b"".join(value.to_bytes(4 * count, "little") for value in values)
    return list(numpy.frombuffer(packed, "<u4").reshape(-1, count).T.astype(numpy.uint64, order="C"))


@cache
def _values(limit: int, width: int, trials: int) -> tuple[list[list[int]], list[list[int]]]:
    """Two operands, as a column for each word. Many pairs are nearly equal, or add up to nearly the limit."""
    draw = Random(0)
    limbs = ceil((limit - 1).bit_length() / LIMB_BITS)

    def number() -> int:
        if draw.random() < 0.1:
            return draw.choice((0, 1, 2, limit - 1, limit - 2, limit // 2, limit // 2 + 1)) % limit
        value, edges = 0, draw.choice((0, 0.5, 0.9))
        for limb in reversed(range(limbs)):
            # Carries run along limbs of all ones or all zeros, and borrows along those that equal the modulus's.
            edge = draw.choice((0, MASK, (limit - 1) >> LIMB_BITS * limb & MASK))
            value = value << LIMB_BITS | (edge if draw.random() < edges else draw.getrandbits(LIMB_BITS))
        return value % limit

    firsts, seconds = [], []
    for trial in range(trials):
        first = [number() for _ in range(width)]
        second = list(first)
        word, limb = divmod(trial // 4 % (width * limbs), limbs)
        nudge = draw.choice((-1, 0, 1)) << LIMB_BITS * draw.choice((0, limb))
        match trial % 4:
            case 0:
                second[word] ^= 1 << LIMB_BITS * limb + draw.randrange(LIMB_BITS)
            case 1:
                second[word] = draw.choice((first[word], limit - first[word])) + nudge
            case _:
                second = [number() for _ in range(width)]
        firsts.append(first)
        seconds.append([each % limit for each in second])
    return _transposed(firsts), _transposed(seconds)


def _transposed(rows: list[list[int]]) -> list[list[int]]:
    return [list(column) for column in zip(*rows, strict=True)]
