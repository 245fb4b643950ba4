"""The schema of the parallel architecture: units around register files, under a schedule that is fixed in advance.

A word starts one operation on one unit, as in `cau0.add r[2], r[0], r[1]`: results first, then operands. Words take no
time, so all those between two `wait n` start in the same cycle, and only `wait` moves the clock. Operands are latched
at the start, and a result can be read `latency` cycles later. Nothing ever stalls: a word that finds its unit, a port
or an operand not ready is a fault. No word branches on a register, so no program's time depends on its data.

`r[n]` may not be read while an earlier word's result is on its way there. `old[n]` is the same register without that
rule: it gives what the register still holds. A swap needs it, and so does a pipelined loop that reuses a register.

Control words are free: `loop n` … `next`, `call`, `return` and `halt`. A machine of several stages has two more.
`handover d, a` copies a register to the next stage, and `stage` goes on there, once every result has arrived.

A machine with `streams` has four more, which also need every result to have arrived. `receive d, n` and `send a, n`
call on the host for an element of port n. `branchnot t` goes to t if the latest `receive` found none, and `jump t`
always. So time may depend on the length of a stream, and on nothing else.
"""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from .schema import Cycles, Mnemonic, Size, TomlTable

Few = Annotated[int, Meta(ge=1, le=64)]
ModulusNumber = Annotated[int, Meta(ge=0, le=3)]
StageNumber = Annotated[int, Meta(ge=0, le=7)]


class FieldDescription(TomlTable, frozen=True):
    """The field that the units compute in. With a `polynomial`, such as "x^97 + x^16 - 1", it is binary or ternary.

    Registers hold its elements as they are or, with `montgomery`, times 2 to the bits of a word, which are then a
    multiple of 64. A prime field may have `more_moduli` beside it, which are no longer than its own.
    """

    characteristic: str
    polynomial: str = ""
    montgomery: bool = False
    more_moduli: Annotated[tuple[str, ...], Meta(max_length=3)] = ()


class SequencerDescription(TomlTable, frozen=True):
    """`words_per_cycle` is how many words can pass in one cycle, control words included.

    If it is `paced`, a word that steers must be the first of its cycle, unless it calls on the host.
    """

    instructions: Size
    words_per_cycle: Annotated[int, Meta(ge=2, le=1024)]
    call_stack: Size
    loop_stack: Size
    streams: bool = False
    paced: bool = False


class RegisterFile(TomlTable, frozen=True):
    """All files are numbered through as r[0], r[1], …, in the order of the description.

    In one cycle, `read_ports` different registers can be read, and `write_ports` results can arrive. A RAM's `ports`
    limit the sum of the two, and a result that is written there can be read only `delay` cycles later.

    With `banks` it is that many RAMs, each with these ports. They take the registers in turn, and count as files whose
    names end in 0, 1, ….
    """

    registers: Annotated[int, Meta(ge=1, le=4096)]
    read_ports: Size
    write_ports: Size
    ports: Size = 1 << 16
    delay: Annotated[int, Meta(ge=0, le=64)] = 0
    stage: StageNumber = 0
    banks: Few = 1


class _Operation(TomlTable, frozen=True, tag_field="computes", kw_only=True):
    """`lanes` is how many of a unit's lanes it takes."""

    latency: Annotated[int, Meta(ge=1, le=(1 << 16) - 1)]
    lanes: Few = 1


class Sum(_Operation, frozen=True, tag="sum"):
    """One operand for each sign: "+-" subtracts, "+" moves, and "" gives 0. `modulus` counts from the first."""

    signs: Annotated[str, Meta(pattern=r"^[-+]{0,8}\Z")]
    modulus: ModulusNumber = 0


class Product(_Operation, frozen=True, tag="product"):
    """With `digits`, it takes its latency for each group of that many coefficients, or bits, of an operand."""

    digits: Annotated[int, Meta(ge=0, le=1024)] = 0
    modulus: ModulusNumber = 0


class QuadraticProduct(_Operation, frozen=True, tag="quadratic product"):
    """d0, d1, a0, a1, b0, b1, with d0 + d1·U = (a0 + a1·U)(b0 + b1·U) and U² = `nonresidue`.

    It counts as the three products of Karatsuba's method, and as `additions` sums.
    """

    nonresidue: int
    additions: Cycles


class Frobenius(_Operation, frozen=True, tag="frobenius"):
    """The p^`times`-th power, for the characteristic p. A negative count takes roots."""

    times: Annotated[int, Meta(ge=-1024, le=1024)]


class WordOperation(_Operation, frozen=True):
    """One that takes its operands as unsigned integers. Its `fields` are those of its word, and n is a number there."""

    fields: ClassVar[str]


class Select(WordOperation, frozen=True, tag="select"):
    """d, c, a, b: a if the lowest bit of c is set, else b."""

    fields = "daaa"


class Equal(WordOperation, frozen=True, tag="equal"):
    """d, a, b: 1 if a = b, else 0."""

    fields = "daa"


class Less(WordOperation, frozen=True, tag="less"):
    """d, a, b: 1 if a < b, else 0."""

    fields = "daa"


class ShiftLeft(WordOperation, frozen=True, tag="shift left"):
    """d, a, n: by n bits, cut to a word."""

    fields = "dan"


class ShiftRight(WordOperation, frozen=True, tag="shift right"):
    fields = "dan"


class LowBits(WordOperation, frozen=True, tag="low bits"):
    fields = "dan"


class Digit(WordOperation, frozen=True, tag="digit"):
    """d, a, i, n: the n bits of a from bit i·n up."""

    fields = "daan"


class Immediate(WordOperation, frozen=True, tag="literal"):
    """d, n: the number n."""

    fields = "dn"


Operation = (
    Sum
    | Product
    | QuadraticProduct
    | Frobenius
    | Select
    | Equal
    | Less
    | ShiftLeft
    | ShiftRight
    | LowBits
    | Digit
    | Immediate
)


class UnitDescription(TomlTable, frozen=True):
    """`count` independent units. If there are several, their names end in 0, 1, ….

    A unit's `lanes` start together. It is then busy until the slowest has finished or, if `pipelined`, for one cycle.
    `reads` and `writes` name the files that it is wired to; by default, all those of its stage.
    """

    operations: Annotated[tuple[Mnemonic, ...], Meta(min_length=1, max_length=64)]
    count: Annotated[int, Meta(ge=1, le=16)] = 1
    lanes: Few = 1
    pipelined: bool = False
    stage: StageNumber = 0
    reads: tuple[Mnemonic, ...] = ()
    writes: tuple[Mnemonic, ...] = ()


class Stage(TomlTable, frozen=True):
    """A coprocessor of a pipeline, in which each works on another input. `setup` cycles pass before its first word.

    A run's `cycles` are the sum over the stages, and its `interval` between results is that of the slowest.
    """

    setup: Cycles = 0


class Clock(TomlTable, frozen=True):
    """It turns cycles into time, and changes nothing else. `device` says what reaches it. With 0 MHz there is none."""

    megahertz: Cycles = 0
    device: str = ""


class ParallelDescription(TomlTable, frozen=True, tag_field="architecture", tag="parallel"):
    """The encoding follows from the rest: an opcode for each control word and for each operation of each unit.

    The host writes inputs and constants to registers before the start, and reads the outputs after `halt`.
    `parameters` are numbers for the library, which reads them as `machine.NAME`.
    """

    format: Literal[1]
    name: str
    summary: str
    library: str
    field: FieldDescription
    sequencer: SequencerDescription
    files: Annotated[dict[Mnemonic, RegisterFile], Meta(min_length=1, max_length=16)]
    operations: Annotated[dict[Mnemonic, Operation], Meta(max_length=64)]
    units: Annotated[dict[Mnemonic, UnitDescription], Meta(min_length=1, max_length=16)]
    stages: Annotated[dict[Mnemonic, Stage], Meta(max_length=8)] = msgspec.field(default_factory=dict)
    parameters: Annotated[dict[Mnemonic, int], Meta(max_length=64)] = msgspec.field(default_factory=dict)
    clock: Clock = Clock()
