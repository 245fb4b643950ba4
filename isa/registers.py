"""The host's memory map and its units' registers, declared once for the driver, the simulator and the manual.

The papers give the sizes of the memories and the list of units. Every address and register is pairc's own.
It is assumed that the units share one interrupt line, that a register gives entropy, and that the host can load data
from its code memory.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from .diagnostics import PaircError

CODE_MEMORY = range(0x1000_0000, 0x1000_0000 + (32 << 10))
# Assumed: a scheduled machine's programs take tens of kilobytes each, so its host has more room for them.
LARGE_CODE_MEMORY = range(CODE_MEMORY.start, CODE_MEMORY.start + (1 << 20))
DATA_MEMORY = range(0x2000_0000, 0x2000_0000 + (64 << 10))
REGISTER_PAGE = range(0x4000_0000, 0x4000_1000)
WORD_LIMBS = 32  # Enough for the widest word that a machine may have.
DIGEST_LIMBS = 4
MICROCODE_BIT = 31  # In `fault_address`.


@dataclass(frozen=True)
class Launcher:
    """The driver's function for one scheduled machine. By its symbol, firmware says what it was built for.

    `machine` is the machine's name as far as C can spell it.
    """

    machine: str
    identity: int

    @staticmethod
    def of(name: str, identity: int = 0) -> "Launcher":
        return Launcher(re.sub(r"[^A-Za-z0-9]+", "_", name)[:64].strip("_") or "machine", identity)

    @staticmethod
    def in_symbol(symbol: str) -> "Launcher | None":
        """A compiler may add to either end of a name."""
        found = re.search(r"pairc2_launch_for_(\w+)_([0-9a-f]{8})_core", symbol)
        return Launcher(found[1], int(found[2], 16)) if found else None

    @property
    def symbol(self) -> str:
        return f"pairc2_launch_for_{self.machine}_{self.identity:08x}_core"


def check_base(base: int, code_memory: range = CODE_MEMORY) -> None:
    """Refuse an address that the register page cannot have."""
    highest = (1 << 32) - len(REGISTER_PAGE)
    if not isinstance(base, int) or base % 4 or not 0 < base <= highest:
        given = f"{base:#x}" if isinstance(base, int) else repr(base)
        raise PaircError(f"the registers' base address must be a multiple of 4 from 0x4 to {highest:#x}, not {given}")
    for name, memory in (("code", code_memory), ("data", DATA_MEMORY)):
        if memory.start - len(REGISTER_PAGE) < base < memory.stop:
            raise PaircError(f"the {len(REGISTER_PAGE):,} bytes of registers at {base:#x} overlap the {name} memory")


class Command(IntEnum):
    """What the host writes to a unit's `command`."""

    LOAD = 1
    START = 2
    RESUME = 3
    RESUME_EMPTY = 4
    WIPE = 5
    FINISH = 6
    ENCRYPT_128 = 7
    ENCRYPT_256 = 8
    DECRYPT_128 = 9
    DECRYPT_256 = 10
    LOAD_ROM = 11
    ADD_CONSTANT = 12
    ADD_MODULUS = 13
    QUEUE = 14


# Only a coprocessor that loads its ROM takes these.
LOADING_COMMANDS = (Command.LOAD_ROM, Command.ADD_CONSTANT, Command.ADD_MODULUS)
# And only a core of several stages these.
RELAY_COMMANDS = (Command.FINISH, Command.QUEUE)


class State(IntEnum):
    """What the host reads from a unit's `status`. Only the coprocessor has the states after `BUSY`."""

    IDLE = 0
    BUSY = 1
    HALT = 2
    OVERLAY = 3
    RECEIVE = 4
    SEND = 5
    FAULT = 6


class FaultCode(IntEnum):
    """What the host reads from `fault_cause`. Those from 1 to 8 are named as the model's `Cause` is."""

    NONE = 0
    ILLEGAL_WORD = 1
    END_OF_CODE = 2
    ADDRESS = 3
    CONSTANT_WRITTEN = 4
    CALL_OVERFLOW = 5
    CALL_UNDERFLOW = 6
    LOOP_OVERFLOW = 7
    LOOP_UNDERFLOW = 8
    ELEMENTS = 9  # The host read `element` for a stream of which the generated core has lost count.
    UNNAMED_ROM = 10  # The host gave `START` and had not written `digest`.
    # A simulator's own checks, which no chip makes.
    OTHER = 15


@dataclass(frozen=True)
class Register:
    """`count` registers of 32 bits, from `offset` bytes into the register page. Some exist only `if_loadable`."""

    unit: str
    name: str
    offset: int
    access: Literal["r", "w", "rw"]
    summary: str
    count: int = 1
    if_loadable: bool = False


def _accelerator(unit: str, base: int, commands: str) -> tuple[Register, ...]:
    clock = "1 runs the unit's clock. While it is 0, as after reset, only this and `status` answer"
    return (
        Register(unit, "clock", base, "rw", clock),
        Register(
            unit, "status", base + 4, "r", "The state, `IDLE` after reset. Reading it takes back the unit's interrupt"
        ),
        Register(unit, "command", base + 8, "w", commands),
    )


REGISTERS = (
    *_accelerator(
        "coprocessor",
        0x000,
        "`LOAD` empties the instruction memory, in `IDLE` or `OVERLAY`; `START` runs from address 0, in `IDLE`; "
        "`RESUME` goes on after a request, and `RESUME_EMPTY` after a `receive` with no element; `WIPE` stops the "
        "program, zeroes M0, M1, M2 and the counts of elements, and ends in `IDLE`. Neither it nor reset need erase "
        "`word`, but a `store` then takes as zero each limb that has not been written since",
    ),
    Register(
        "coprocessor",
        "rom",
        0x00C,
        "r",
        "The identity of the microcode and the constants; or of the core, if it loads them or has none",
    ),
    Register(
        "coprocessor",
        "resident",
        0x010,
        "rw",
        "The driver's tag for the loaded code, or its mark in a call. Readable while busy; 0 after `LOAD` or reset",
    ),
    Register("coprocessor", "code", 0x014, "w", "Appends an instruction to the instruction memory"),
    Register("coprocessor", "request", 0x018, "r", "During a request, the number of its overlay, input or output"),
    Register("coprocessor", "element", 0x01C, "r", "In `RECEIVE` or `SEND`, how many elements of that port have moved"),
    Register("coprocessor", "store", 0x020, "w", "Moves `word` to this place in M2, or in the element asked for"),
    Register("coprocessor", "fetch", 0x024, "w", "Fills `word` from this place in M2, or in the element offered"),
    Register(
        "coprocessor",
        "fault_cause",
        0x028,
        "r",
        "In `FAULT`, why: 1 an illegal word, 2 the end of the code, 3 an address, 4 a write to the constants, 5 and 6 "
        "a full and an empty call stack, 7 and 8 the same of loops, 9 a lost count of elements, 10 a start with no "
        "`digest`, 15 a check that only simulators make. Else 0",
    ),
    Register("coprocessor", "fault_address", 0x02C, "r", "In `FAULT`, the word's address; bit 31 is set in microcode"),
    Register(
        "coprocessor",
        "microcode",
        0x030,
        "w",
        "On a core that loads its ROM, in `IDLE`: appends a word of microcode. There `LOAD_ROM` empties the ROM and "
        "does a `LOAD`; `ADD_CONSTANT` moves `word` to the next constant; and `ADD_MODULUS` moves it to the next "
        "modulus m, and the time after to -1/m",
        if_loadable=True,
    ),
    Register(
        "coprocessor",
        "digest",
        0x040,
        "rw",
        "On such a core, the driver's name for the ROM; 0 after reset or any change to that. Write it in `IDLE`, with "
        "the ROM whole and the highest limb last, before every `START`",
        DIGEST_LIMBS,
        if_loadable=True,
    ),
    Register("coprocessor", "word", 0x080, "rw", "One word, lowest 32 bits first; `store` leaves it zero", WORD_LIMBS),
    *_accelerator(
        "sha", 0x100, "`START` begins a message; `FINISH` pads it and gives `digest`; `WIPE` forgets both at once"
    ),
    Register("sha", "byte", 0x10C, "w", "Appends one byte to the message"),
    Register("sha", "word", 0x110, "w", "Appends four bytes, the highest first"),
    Register("sha", "digest", 0x120, "r", "The SHA-256 digest, as big-endian words, until the next command", 8),
    *_accelerator(
        "aes",
        0x200,
        "`ENCRYPT_128`, `ENCRYPT_256`, `DECRYPT_128` or `DECRYPT_256` of `block`; `WIPE` zeroes it and `key` at once",
    ),
    Register("aes", "block", 0x210, "rw", "The block, as big-endian words, which the result replaces", 4),
    Register("aes", "key", 0x220, "w", "The key, as big-endian words; AES-128 takes the first four", 8),
    Register("system", "console", 0x300, "rw", "Writes a byte; reads the next byte of input, or −1 at its end"),
    Register("system", "entropy", 0x304, "r", "32 fresh bits from the entropy source"),
    Register("system", "exit", 0x308, "w", "Ends the run with this status"),
    Register("system", "cycles", 0x310, "r", "Cycles since reset, the low half first", 2),
)
