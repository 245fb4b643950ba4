"""Each representation of words, against plain integers."""

import ctypes
import platform
from functools import cache
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import ir

from pairc.isa import load_machine
from pairc.simulator.engines.native.core import aligned
from pairc.simulator.engines.native.executor import build_executor
from pairc.simulator.engines.native.jit import Library, Processor, compile_module, host_processor
from pairc.simulator.engines.native.kernels import kernels_of
from pairc.simulator.engines.native.lanes import LaneWords
from pairc.simulator.engines.native.scalar import ScalarWords
from pairc.simulator.engines.native.words import I64, POINTER, displaced
from pairc.simulator.engines.native.x86 import scalar_words

P, Q = load_machine().moduli
OPERATIONS = ("add", "subtract", "multiply", "shift_left", "shift_right", "low")
PLAIN = Processor("", "", frozenset())
# The processor's own are assembly on x86-64 with ADX, and IFMA where it has that.
REPRESENTATIONS = {
    repr(words): words
    for bits in (384, 64)
    for words in (
        ScalarWords(bits),
        scalar_words(bits, host_processor()),
        LaneWords(bits, PLAIN),
        LaneWords(bits, host_processor()),
    )
}
EVERY = pytest.mark.parametrize("words", REPRESENTATIONS.values(), ids=REPRESENTATIONS)


@cache
def compiled(words):
    """A function of a memory that holds a, b and the modulus, which puts each operation's result after them."""

    def build():
        module = ir.Module()
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [POINTER, I64]), "test")
        builder = ir.IRBuilder(function.append_basic_block())
        memory, count = function.args
        a, b, modulus, _, _, *results = (displaced(builder, memory, word * words.size) for word in range(11))
        for name, result in zip(OPERATIONS[:3], results, strict=False):
            getattr(words, name)(builder, result, a, b, modulus)
        for name, result in zip(OPERATIONS[3:], results[3:], strict=True):
            words.store(builder, getattr(words, name)(builder, words.load(builder, a), count), result)
        builder.ret_void()
        return module

    library = Library(str(module := build()), lambda: module)
    return library, ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64)(library.address("test"))


def check(words, pairs, modulus, count):
    whole = 1 << words.bits

    def expected(a, b):
        montgomery = (a * b + a * b * pow(-modulus, -1, whole) % whole * modulus) // whole
        total, reduced = (value - modulus * (value >= modulus) for value in (a + b, montgomery))
        results = [total, a - b + modulus * (a < b), reduced, a << count, a >> count, a % (1 << count)]
        return [value % whole for value in results]

    for first in range(0, len(pairs), words.lanes):
        group = pairs[first : first + words.lanes]
        memory = aligned(11 * words.size)
        memory[: 5 * words.size] = words.pack(group) + words.pack_modulus(modulus)
        compiled(words)[1](ctypes.addressof(ctypes.c_char.from_buffer(memory)), count)
        assert words.unpack(bytes(memory[5 * words.size :]))[: len(group)] == [expected(*pair) for pair in group]


def moduli(words):
    top = 1 << words.bits
    return [modulus for modulus in (P, Q, 3, top // 2 - 1, top // 2 + 1, top - 1) if modulus < top]


@EVERY
def test_edges(words):
    top = 1 << words.bits
    for modulus in moduli(words):
        edges = [0, 1, modulus - 1, modulus, modulus + 1, 2 * modulus - 1, top - modulus, top // 2, top - 1, 2**52 - 1]
        check(words, list(product([edge % top for edge in edges], repeat=2)), modulus, 1)


@EVERY
def test_every_length_of_shift(words):
    for count in [*range(words.bits + 60), 1 << 20]:
        check(words, [(pow(7, 1000, 1 << words.bits) | 1 << words.bits - 1, 0)], 3, count)


@EVERY
@given(data=st.data())
def test_any_words(words, data):
    word = st.binary(min_size=words.bits // 8, max_size=words.bits // 8).map(int.from_bytes)
    pairs = data.draw(st.lists(st.tuples(word, word), min_size=1, max_size=8))
    check(words, pairs, data.draw(st.sampled_from(moduli(words))), data.draw(st.integers(0, 511)))


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs LLVM's x86 back end")
def test_lanes_compile_to_ifma_only_for_a_processor_that_has_it():
    host = host_processor()
    features = frozenset({"64bit", "sse", "sse2", "avx", "avx2", "avx512f", "avx512ifma"})
    machine = load_machine()
    kernels = [kernels_of(machine)[machine.instruction.forms["mul"], 1]]
    counts = []
    for processor in (Processor(host.triple, "x86-64", features - absent) for absent in (set(), {"avx512ifma"})):
        assembly = compile_module(build_executor(LaneWords(384, processor), kernels), processor, "assembly")
        counts.append(assembly.count(b"vpmadd52"))
    # Eight rounds, each of two rows of eight limbs in two halves, and one for u.
    assert counts == [8 * (2 * 8 * 2 + 1), 0]
