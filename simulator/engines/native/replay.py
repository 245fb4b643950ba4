"""Runs a fixed sequence of unit operations on several sets of words, and sums the power that each one draws.

The model: an operation's sample is the Hamming weight of its result, plus the Hamming distance from what the target
held before, plus that from the previous value on each bus that it drives.
"""

import ctypes
import threading
from collections.abc import Callable
from ctypes import Structure, c_uint32, c_uint64, c_void_p
from enum import IntEnum

from llvmlite import ir

from .jit import Library, host_processor
from .polynomials import Polynomials
from .tape_executor import Cells, digit
from .views import View, increase
from .words import BYTE, I64, MODULUS_WORDS, POINTER, Builder, Representation, counting, displaced, intrinsic, temporary
from .x86 import scalar_words

# Runs that share each operation's dispatch, and the update of its sums. A cell has a word for each.
RUNS = 16
NOISE_BITS = 12
# The cells that stand for the buses, the flag and the constant 0 come before those of the memories.
MEMORY_BUS, BUS_A, BUS_B, FLAG, ZERO = SPECIAL_CELLS = range(5)
SAMPLE = ir.IntType(16)
# Knuth's linear congruential generator for MMIX, of which only the highest bits are used.
MULTIPLIER, INCREMENT = 6364136223846793005, 1442695040888963407

_libraries: dict[tuple[Cells, int], Library] = {}
_compiling = threading.Lock()


class Kind(IntEnum):
    """In three groups: those that drive no operand bus, bus A, and both. `STEER` and `BRANCH` expect the number m.

    `PLAIN_MULTIPLY` undoes Montgomery's factor with cell m. `DIFFERENCE`, which drives no bus, is a − b in m bits.
    `DIGIT` takes m bits of a, from m times b up. `MAP` has its matrix from word m of the moduli on.
    The numbers never change: a stored campaign knows its tape by a digest of them.
    """

    HOST, TRANSFER, LITERAL, FLAG, BRANCH = range(5)
    MOVE, SHIFT_LEFT, FIELD, STEER, IS_ZERO, ALSO_ZERO = range(5, 11)
    ADD, SUBTRACT, MULTIPLY, SELECT, EQUAL, ALSO_EQUAL, LESS, PLAIN_MULTIPLY = range(11, 19)
    DIFFERENCE, DIGIT, MAP = range(19, 22)

    @property
    def buses(self) -> int:
        if self < Kind.MOVE or self == Kind.DIFFERENCE:
            return 0
        return 1 if self < Kind.ADD or self == Kind.MAP else 2


_ON_POLYNOMIALS = (Kind.ADD, Kind.SUBTRACT, Kind.MULTIPLY, Kind.MAP)
_COPIES = (Kind.HOST, Kind.TRANSFER, Kind.FLAG, Kind.MOVE)
_MAY_OVERFLOW = (Kind.ADD, Kind.SUBTRACT, Kind.SHIFT_LEFT)


class Term(IntEnum):
    """What a sample is the sum of: the result's weight, and distances. A transfer's first bus is the memory bus."""

    WEIGHT, TARGET, FIRST_BUS, SECOND_BUS = range(4)


class TapeEntry(Structure):
    """`n` is a literal, a shift, a modulus's number or the bits that steer. `FIELD` takes m bits from bit n up."""

    _fields_ = tuple((name, c_uint32) for name in ("kind", "target", "a", "b", "n", "m"))


class Replay(Structure):
    """For each operation, `left_out` has a byte with a bit for each `Term` that its sample is to lack.

    `sums` has two i64: of the samples and of their squares. `samples`, if any, has RUNS i16, and `results` the word
    that the last run formed.
    """

    _fields_ = (
        *((name, c_void_p) for name in ("operations", "left_out", "memory", "moduli", "noise", "sums")),
        *((name, c_void_p) for name in ("samples", "results")),
        *((name, c_uint64) for name in ("length", "runs", "seed")),
    )


def replayer(cells: Cells, word_bits: int) -> tuple[Representation, Callable[[int], int]]:
    """The cells as words, and `replay(Replay *)`: it returns the length, or where a run left the sequence."""
    words, key = scalar_words(8 * cells.size, host_processor()), (cells, word_bits)
    with _compiling:
        if key not in _libraries:
            _libraries[key] = Library(("replay", repr(words), key), lambda: _Emitter(words, *key).module)
        return words, ctypes.CFUNCTYPE(c_uint64, c_void_p)(_libraries[key].address("replay"))


class _Emitter:
    def __init__(self, words: Representation, cells: Cells, word_bits: int) -> None:
        self.words, self.cells, self.word_bits = words, cells, word_bits
        kinds: list[Kind] = [kind for kind in Kind if kind != Kind.MAP]
        if cells.degree:
            kinds = [*_COPIES, Kind.LITERAL, *_ON_POLYNOMIALS]
        # Words are moved and their bits counted as vectors, which takes a few instructions and not a few for each limb.
        self.limbs = ir.VectorType(I64, words.size // 8)
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(I64, [POINTER]), "replay")
        function.attributes.add("nounwind")
        builder = self.builder = Builder(function.append_basic_block())
        replay = self.replay = View(builder, Replay, function.args[0])
        self.total, self.squares, self.seed = (temporary(builder, I64) for _ in range(3))
        self.result, self.scaled = (temporary(builder, words.type) for _ in range(2))
        builder.store(replay["seed"], self.seed)
        with counting(builder, replay["length"]) as self.position:
            self.operation = replay.inner("operations", TapeEntry).at(self.position)
            builder.store(I64(0), self.total)
            builder.store(I64(0), self.squares)
            done = builder.append_basic_block()
            switch = builder.switch(self.operation["kind"], done)
            for kind in kinds:
                builder.position_at_end(builder.append_basic_block(kind.name))
                switch.add_case(I64(kind.value), builder.block)
                self._for_all_runs(kind)
                builder.branch(done)
            builder.position_at_end(done)
            sums = displaced(builder, replay["sums"], builder.mul(self.position, I64(16)))
            increase(builder, sums, builder.load(self.total, typ=I64))
            increase(builder, displaced(builder, sums, 8), builder.load(self.squares, typ=I64))
        builder.ret(replay["length"])

    def _for_all_runs(self, kind: Kind) -> None:
        builder, words, operation = self.builder, self.words, self.operation
        memory, noise, samples = self.replay["memory"], self.replay["noise"], self.replay["samples"]
        offsets = [builder.mul(operation[name], I64(RUNS * words.size)) for name in ("target", "a", "b")]
        modulus = displaced(
            builder, self.replay["moduli"], builder.mul(operation["n"], I64(MODULUS_WORDS * words.size))
        )
        results = self.replay["results"]
        left_out = builder.load(displaced(builder, self.replay["left_out"], self.position), typ=BYTE)
        with counting(builder, self.replay["runs"]) as run:
            own = displaced(builder, memory, builder.mul(run, I64(words.size)))
            target, a, b = (displaced(builder, own, offset) for offset in offsets)
            special = [displaced(builder, own, cell * RUNS * words.size) for cell in SPECIAL_CELLS]
            terms = {}
            for term, bus, operand in [(Term.FIRST_BUS, BUS_A, a), (Term.SECOND_BUS, BUS_B, b)][: kind.buses]:
                terms[term] = self._drive(special[bus], self._load(operand))
            if kind == Kind.PLAIN_MULTIPLY:
                factor = displaced(builder, own, builder.mul(operation["m"], I64(RUNS * words.size)))
                words.multiply(builder, self.scaled, a, factor, modulus)
                result = self._result(Kind.MULTIPLY, self.scaled, b, special[FLAG], modulus)
            else:
                result = self._result(kind, a, b, special[FLAG], modulus)
            terms[Term.WEIGHT] = result
            terms[Term.TARGET] = self._drive(target, result)
            if kind == Kind.TRANSFER:
                terms[Term.FIRST_BUS] = self._drive(special[MEMORY_BUS], result)
            sample = builder.add(self._noise(noise), self._weight(terms, left_out))
            increase(builder, self.total, sample)
            increase(builder, self.squares, builder.mul(sample, sample))
            with builder.if_then(builder.icmp_unsigned("!=", builder.ptrtoint(samples, I64), I64(0)), likely=False):
                place = builder.add(builder.mul(self.position, I64(RUNS)), run)
                builder.store(builder.trunc(sample, SAMPLE), builder.gep(samples, [place], source_etype=SAMPLE))
            with builder.if_then(builder.icmp_unsigned("!=", builder.ptrtoint(results, I64), I64(0)), likely=False):
                words.store(builder, result, displaced(builder, results, builder.mul(self.position, I64(words.size))))

    def _result(self, kind: Kind, a: ir.Value, b: ir.Value, flag: ir.Value, modulus: ir.Value) -> ir.Value:
        builder, words = self.builder, self.words
        arithmetic = {Kind.ADD: words.add, Kind.SUBTRACT: words.subtract, Kind.MULTIPLY: words.multiply}
        if kind in _COPIES:
            return self._load(a)
        if self.cells.degree and kind in _ON_POLYNOMIALS:
            return self._on_polynomials(kind, a, b, modulus)
        if kind in arithmetic:
            arithmetic[kind](builder, self.result, a, b, modulus)
            result = self._load(self.result)
        else:
            result = builder.bitcast(self._on_words(kind, a, b, flag), self.limbs)
        if kind in _MAY_OVERFLOW and self.word_bits < words.bits:
            return builder.and_(result, builder.bitcast(words.type((1 << self.word_bits) - 1), self.limbs))
        return result

    def _on_polynomials(self, kind: Kind, a: ir.Value, b: ir.Value, polynomial: ir.Value) -> ir.Value:
        builder, cells = self.builder, self.cells
        field = Polynomials(builder, cells.characteristic, cells.degree, cells.bits)
        if kind == Kind.MAP:
            matrix = displaced(builder, polynomial, builder.mul(self.operation["m"], I64(cells.size)))
            result = field.mapped(field.load(a), matrix)
        elif kind == Kind.MULTIPLY:
            result = field.multiply(field.load(a), field.load(b), field.load(polynomial))
        else:
            result = (field.add if kind == Kind.ADD else field.subtract)(field.load(a), field.load(b))
        field.store(result, self.result)
        return self._load(self.result)

    def _on_words(self, kind: Kind, a: ir.Value, b: ir.Value, flag: ir.Value) -> ir.Value:
        builder, words, operation = self.builder, self.words, self.operation
        left = words.load(builder, a)
        match kind:
            case Kind.LITERAL:
                return words.from_number(builder, operation["n"])
            case Kind.DIFFERENCE:
                return words.low(builder, builder.sub(left, words.load(builder, b)), operation["m"])
            case Kind.SHIFT_LEFT:
                return words.shift_left(builder, left, operation["n"])
            case Kind.FIELD:
                return words.low(builder, words.shift_right(builder, left, operation["n"]), operation["m"])
            case Kind.DIGIT:
                return digit(builder, words, left, words.load(builder, b), operation["m"])
            case Kind.STEER | Kind.BRANCH:
                steering = words.low(builder, left, operation["n"])
                with builder.if_then(builder.icmp_unsigned("!=", builder.trunc(steering, I64), operation["m"]), False):
                    builder.ret(self.position)
                return steering
            case Kind.SELECT:
                is_set = words.odd(builder, words.load(builder, flag))
                return words.load(builder, words.select(builder, is_set, a, b))
            case Kind.LESS:
                return builder.zext(words.less(builder, left, words.load(builder, b)), words.type)
            case Kind.EQUAL | Kind.IS_ZERO | Kind.ALSO_EQUAL | Kind.ALSO_ZERO:
                same = builder.zext(words.equal(builder, left, words.load(builder, b)), words.type)
                if kind in (Kind.ALSO_EQUAL, Kind.ALSO_ZERO):
                    return builder.and_(same, words.load(builder, flag))
                return same
        raise AssertionError(f"{kind.name} is no operation on words")

    def _load(self, place: ir.Value) -> ir.Value:
        return self.builder.load(place, typ=self.limbs, align=self.words.alignment)

    def _drive(self, place: ir.Value, word: ir.Value) -> ir.Value:
        """Store a word, and give the bits that change."""
        changed = self.builder.xor(self._load(place), word)
        self.words.store(self.builder, word, place)
        return changed

    def _weight(self, terms: dict[Term, ir.Value], left_out: ir.Value) -> ir.Value:
        """How many bits are set in the terms that are kept."""
        builder, suffix = self.builder, f"v{self.limbs.count}i64"
        total = none = self.limbs(None)
        for term, bits in terms.items():
            is_kept = builder.icmp_unsigned("==", builder.and_(left_out, BYTE(1 << term)), BYTE(0))
            counts = intrinsic(builder, f"llvm.ctpop.{suffix}", self.limbs, bits)
            total = builder.add(total, builder.select(is_kept, counts, none))
        return intrinsic(builder, f"llvm.vector.reduce.add.{suffix}", I64, total)

    def _noise(self, table: ir.Value) -> ir.Value:
        builder = self.builder
        seed = builder.add(builder.mul(builder.load(self.seed, typ=I64), I64(MULTIPLIER)), I64(INCREMENT))
        builder.store(seed, self.seed)
        entry = builder.gep(table, [builder.lshr(seed, I64(64 - NOISE_BITS))], source_etype=SAMPLE)
        return builder.sext(builder.load(entry, typ=SAMPLE), I64)
