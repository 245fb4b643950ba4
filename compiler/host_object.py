"""An object file for the host, with what its maker claims of it. The validator tests each claim before it uses it."""

from dataclasses import dataclass
from typing import Literal

from pairc.isa import PolynomialField, Signature

from .ir.structure import Function

Operation = Literal["add", "sub", "mul", "lift", "lower", "equal", "less", "not", "select", "extract", "power", "root"]


@dataclass(frozen=True)
class Kernel:
    """What a function of limb arithmetic computes. It takes the address of its result, and then these.

    | Operation | Arguments | Result |
    |---|---|---|
    | `add`, `sub`, `mul` | two elements modulo `modulus` | an element: a sum of `limbs`, or Montgomery's product |
    | `lift`; `lower` | a word; an element | an element; a word |
    | `equal` | twice `width` words, of which `limbs` limbs count | a Bool |
    | `less`; `not` | two words; a Bool | a Bool |
    | `select` | `width` words, a Bool | those words if the Bool is true, and else what it held |
    | `extract` | a word; as numbers, the first bit and how many | those bits; a negative start shifts left |
    | `power`; `root` | an element | its p-th power; its p-th root |

    With `polynomials`, the elements are those of that field, and a product is the field's own.
    """

    operation: Operation
    modulus: int = 0
    width: int = 1
    limbs: int = 0
    polynomials: PolynomialField | None = None


@dataclass(frozen=True)
class HostObject:
    """`function` is the optimised IR. `entry` and the keys are symbols, and `software.h` says how the entry is called.

    Each of the `formulas` finds its arguments at the start of a frame, and leaves its results there.
    """

    contents: bytes
    function: Function
    signature: Signature
    entry: str
    word_limbs: int
    word_bits: int
    polynomials: PolynomialField | None
    frame_words: int
    kernels: dict[str, Kernel]
    formulas: dict[str, list[Function]]
