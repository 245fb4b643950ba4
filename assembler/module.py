"""A program with its labels still symbolic: what the compiler hands over, and what assembly text says."""

from dataclasses import dataclass, field

from pairc.isa import AnyDescription, Binding, Operand, Origin, Probe, Rom, Signature, Sources, Stop, Table

from .syntax import spell

RAW_WORD = ".word"


@dataclass(frozen=True)
class Label:
    name: str


@dataclass(frozen=True)
class Statement:
    """One word. A string among the arguments names a label: of this overlay, or of the ROM for `micro`.

    `overlay n, label` names one of overlay n. The mnemonic `RAW_WORD` takes the word itself.
    """

    mnemonic: str
    arguments: tuple[Operand | int | str, ...] = ()
    returns: bool = False
    origin: Origin = ()
    bindings: tuple[Binding, ...] = ()
    declassifies: bool = False
    stop: Stop | None = None

    def __str__(self) -> str:
        if self.mnemonic == RAW_WORD:
            arguments = [f"{word:#x}" if isinstance(word, int) else str(word) for word in self.arguments]
        else:
            arguments = [spell(each) if isinstance(each, str) else str(each) for each in self.arguments]
        return f"{self.mnemonic + '.ret' * self.returns:<10} {', '.join(arguments)}".rstrip()


Item = Label | Statement


@dataclass
class UnlinkedProgram:
    """One program, before it is linked."""

    name: str
    signature: Signature
    overlays: list[list[Item]]
    data: dict[int, int] = field(default_factory=dict)
    tables: tuple[Table, ...] = ()


@dataclass
class Module:
    """An image, before it is linked; the fields are those of `Image`.

    `invented_labels` only make a disassembly readable. The image's debug table does not get them.
    """

    machine: AnyDescription
    rom: Rom
    program: UnlinkedProgram
    checks: dict[str, UnlinkedProgram] = field(default_factory=dict)
    instrumented: UnlinkedProgram | None = None
    probes: tuple[Probe, ...] = ()
    sources: Sources = field(default_factory=dict)
    invented_labels: frozenset[str] = frozenset()
