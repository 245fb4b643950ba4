"""The structures that Python and the executor share. Offsets and lengths are in bytes unless they are counts."""

from collections.abc import Mapping
from ctypes import Structure, c_uint32, c_uint64, c_void_p, sizeof
from enum import IntEnum
from itertools import accumulate

from pairc.isa import BASES, LevelName, Space, micro

# The memories lie end to end in this order. An operand is an offset from one of `ORIGINS`.
MEMORIES: tuple[Space, ...] = ("m0", "m1", "m2", "c")
ORIGINS = (*MEMORIES, *BASES)

# The table of slots has a section for each level and width. They are equally long, and end in a slot that faults.
SECTIONS: tuple[tuple[LevelName, int], ...] = (("instruction", 1), ("microcode", 1), ("microcode", 2))


class Stop(IntEnum):
    """Why the executor returned. The first two are also opcodes, and the kernels' opcodes follow them."""

    UNTRANSLATED = 0
    FAULT = 1
    REQUEST = 2
    PAUSE = 3
    DIVERGENCE = 4
    FAULT_AHEAD = 5


FIRST_OPCODE = Stop.FAULT + 1


# A bit for each operand, which says that a slot has to fill its pair of M0. It skips a pair that is overwritten before
# anything reads it.
KEEPS: dict[micro.OperandName, int] = {"a": 1, "b": 2, "d": 4}

# How far from a base one may read, and write. A slot has what its run needs of each.
ROOMS = ("readable", "writable")
NEEDS = tuple(f"{room}_{base}" for base in BASES for room in ROOMS)


def memory_starts(sizes: Mapping[Space, int]) -> dict[Space, int]:
    """How many words lie before each memory."""
    return dict(zip(MEMORIES, accumulate((sizes[space] for space in MEMORIES), initial=0), strict=False))


class Totals(Structure):
    """The work that is the same on every pass through some words. `transfers` are by origin."""

    _fields_ = (("cycles", c_uint64), ("cost", c_uint64 * 5), ("transfers", c_uint64 * len(ORIGINS)))


class Slot(Structure):
    """One word, decoded. `n`, `words` and `target` are its template's parameters, and `bits` is n as a count of bits.
    An operand's `origin` says where in the `State` its `Base` lies.

    The fields from `totals` on sum up the straight run from this word, and are read only by whoever jumps here: how
    much of each of `ROOMS` it needs at each base, how many calls it needs in progress, and its repeater, if it has one.
    """

    _fields_ = (
        *((name, c_uint32) for name in ("opcode", "keep", "returns")),
        *((f"{operand}_{part}", c_uint32) for operand in "dab" for part in ("origin", "offset", "pair")),
        *((name, c_uint32) for name in ("address", "section", "bits", "words")),
        *((name, c_uint64) for name in ("n", "target")),
        ("totals", Totals),
        *((name, c_uint32) for name in NEEDS),
        ("pops", c_uint32),
        ("repeater", c_void_p),
    )


SLOT_BYTES = sizeof(Slot)


class Base(Structure):
    """The address of a place in the memories, which of `MEMORIES` it is in, and its `ROOMS`."""

    _fields_ = tuple((name, c_uint64) for name in ("start", "memory", *ROOMS))


class CallEntry(Structure):
    _fields_ = (("slot", c_void_p), ("bases", Base * len(BASES)))


class LoopEntry(Structure):
    _fields_ = (("start", c_uint64), ("rounds", c_uint64), ("finished", c_uint64))


class State(Structure):
    """The sequencer. `flag` has a bit for each lane, and `target` is the address that was last jumped to.

    The executor pauses after `fuel` straight runs, so that Python can notice an interrupt. `indirect_transfers` has, by
    memory, those that are not in `totals`: through a base, or of a block.
    """

    _fields_ = (
        *((name, c_void_p) for name in ("slot", "request", "table", "memory", "moduli", "modulus", "calls", "loops")),
        *((name, c_uint64) for name in ("section_length", "call_depth", "call_limit", "loop_depth", "loop_limit")),
        *((name, c_uint64) for name in ("flag", "index", "target", "fuel", "cycle_limit")),
        ("totals", Totals),
        ("indirect_transfers", c_uint64 * len(MEMORIES)),
        ("place", Base),
        ("origins", Base * len(ORIGINS)),
        ("pending", Base * len(BASES)),
    )


def origin_of(space: Space) -> int:
    """Where in the `State` the `Base` of a memory or a base lies."""
    return State.origins.offset + ORIGINS.index(space) * sizeof(Base)
