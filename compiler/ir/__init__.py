"""The intermediate representation: SSA over single words, with structured control flow.

A record or an array is just its words, so building and taking apart values costs nothing and needs no operation.
Operations never change once made. A pass is a function from a `Function` to a new one.

Other packages name the kinds of operation through this one, as in `ir.Call` and `ir.Loop`.
"""

from .factors import MINUS_ONE, ONE, TWO, Factor
from .operations import (
    Add,
    Arithmetic,
    Call,
    Change,
    Conjugate,
    Conversion,
    Declassify,
    Digit,
    Equal,
    Fetch,
    Frobenius,
    Get,
    If,
    Iteration,
    Less,
    Lift,
    Linear,
    Loop,
    LowBits,
    Lower,
    Mul,
    Multiple,
    Not,
    Put,
    Receive,
    Scale,
    Select,
    Send,
    Shift,
    ShiftLeft,
    ShiftRight,
    Square,
    Stop,
    StreamInput,
    StreamLoop,
    double,
    negate,
    subtract,
)

__all__ = [
    "MINUS_ONE", "ONE", "TWO", "Add", "Arithmetic", "Call", "Change", "Conjugate", "Conversion", "Declassify", "Digit",
    "Equal", "Factor", "Fetch", "Frobenius", "Get", "If", "Iteration", "Less", "Lift", "Linear", "Loop", "LowBits",
    "Lower", "Mul", "Multiple", "Not", "Put", "Receive", "Scale", "Select", "Send", "Shift", "ShiftLeft", "ShiftRight",
    "Square", "Stop", "StreamInput", "StreamLoop", "double", "negate", "subtract",
]  # fmt: skip
