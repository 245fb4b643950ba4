"""The native engine's floor, for speed.py: each arithmetic kernel's own time, by how often a program runs it.

A kernel is timed alone, from memory to memory, on reduced words that do not depend on each other. So the floor has no
decoding, no transfer, no counting and no waiting for an earlier result. Steps that have no kernel here count as free.
"""

import ctypes
import random
from collections import Counter
from collections.abc import Callable
from functools import partial

from llvmlite import ir

import pairc
from pairc.isa import Machine, micro
from pairc.simulator import start
from pairc.simulator.engines.native.core import aligned
from pairc.simulator.engines.native.jit import Library
from pairc.simulator.engines.native.words import I64, POINTER, Builder, Representation, counting, displaced

Function = micro.Function
KERNELS = {
    Function.MULTIPLY: "multiply",
    Function.ADD: "add",
    Function.SUBTRACT: "subtract",
    Function.SELECT: "select",
    Function.MOVE: "move",
    Function.BITS: "shift",
}
# The operands and results of one pass fit in the first level of the cache, even in lanes.
OPERANDS, PASSES = 16, 2048
CALLS = OPERANDS * PASSES


def kernel_counts(executable: pairc.Executable) -> Counter[str]:
    """How often one run needs each kernel, from the words that the reference engine executes."""
    machine, counts = executable.machine, Counter[str]()
    for record in start(executable.image, executable.default_inputs(), machine=machine, trust_inputs=True).records():
        for step in machine.expand(record.word, record.before.level, record.before.width).operations:
            # To test one bit takes next to no time.
            if isinstance(step, micro.Compute) and step.function in KERNELS and step.bits != 1:
                counts[KERNELS[step.function]] += 1
    return counts


def kernel_loops(machine: Machine, words: Representation) -> dict[str, Callable[[], None]]:
    """For each kernel, a function that runs it `CALLS` times."""
    generator, modulus = random.Random(0), machine.moduli[0]
    operands = [[generator.randrange(modulus) for _ in range(OPERANDS + 1)] for _ in range(words.lanes)]
    contents = words.pack(operands) + bytes(OPERANDS * words.size) + words.pack_modulus(modulus)
    memory = aligned(len(contents))
    memory[:] = contents
    module = ir.Module()
    for name in KERNELS.values():
        _emit_loop(module, words, name)
    library = Library(str(module), lambda: module)

    def loop(name: str) -> None:
        ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64)(library.address(name))(
            ctypes.addressof(ctypes.c_char.from_buffer(memory)), 1
        )

    return {name: partial(loop, name) for name in KERNELS.values()}


def _emit_loop(module: ir.Module, words: Representation, name: str) -> None:
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [POINTER, I64]), name)
    builder = Builder(function.append_basic_block())
    memory, distance = function.args
    modulus = displaced(builder, memory, (2 * OPERANDS + 1) * words.size)
    with counting(builder, I64(CALLS)) as number:
        a = displaced(builder, memory, builder.mul(builder.and_(number, I64(OPERANDS - 1)), I64(words.size)))
        b, result = displaced(builder, a, words.size), displaced(builder, a, (OPERANDS + 1) * words.size)
        match name:
            case "move":
                words.copy(builder, result, a)
            case "select":
                words.choose(builder, result, words.odd(builder, words.from_number(builder, number)), a, b)
            case "shift":
                words.store(builder, words.shift_right(builder, words.load(builder, a), distance), result)
            case _:
                getattr(words, name)(builder, result, a, b, modulus)
    builder.ret_void()
