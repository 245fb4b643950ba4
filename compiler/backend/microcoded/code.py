"""Machine code while it is still being worked on. Offsets and lengths count words, whatever the level."""

from dataclasses import dataclass, field

from pairc.assembler import Label
from pairc.isa import Operand, Origin

from ... import ir
from ...ir.structure import Value, Words

Span = tuple[Operand, int]

# Sets of memory cells are bit masks, with this much room for each space.
_SPACE_BITS = 1 << 11
_SPACES = {space: position * _SPACE_BITS for position, space in enumerate(("m1", "m2", "d", "x", "y"))}


def cells(span: Span) -> int:
    operand, count = span
    return (1 << count) - 1 << _SPACES[operand.space] + operand.offset if operand.space in _SPACES else 0


@dataclass(eq=False, slots=True)
class CodeWord:
    """One instruction or microcode word.

    `d` and `sources` pass through M0, unless `addresses` is set. `reads` and `writes` are what it touches otherwise,
    by a block move, a call or the host; `in_place` has those reads that its own writes may safely overlap.
    """

    operation: str
    width: int = 1
    d: Span | None = None
    sources: tuple[Span, ...] = ()
    n: int | None = None
    target: str | None = None
    addresses: tuple[Operand, ...] = ()
    reads: tuple[Span, ...] = ()
    writes: tuple[Span, ...] = ()
    in_place: tuple[Span, ...] = ()
    origin: Origin = ()
    declassifies: bool = False
    # Its operands stay as they are when M0 is allocated.
    fixed: bool = False
    # For a `get` or a `put`, the word that set the index.
    indexed_by: "CodeWord | None" = None
    # For the debugger: the values that it computes, and those that are in memory as it begins.
    defines: Words = ()
    finds: dict[Value, Operand] = field(default_factory=dict)
    # The stop that it stands for. It finds that one's arguments.
    stop: ir.Stop | None = None

    @property
    def read_cells(self) -> int:
        mask = 0
        for span in (*self.sources, *self.reads):
            mask |= cells(span)
        return mask

    @property
    def written_cells(self) -> int:
        mask = cells(self.d) if self.d else 0
        for span in self.writes:
            mask |= cells(span)
        return mask


Line = CodeWord | Label

# Operations after which the next word may not be the one that runs next.
JUMPS = frozenset(("jump", "branch", "branchnot", "loopword", "next", "return", "halt", "overlay"))
CALLS = frozenset(("call", "micro"))


def words_of(lines: list[Line]) -> list[CodeWord]:
    return [line for line in lines if isinstance(line, CodeWord)]
