"""What every machine tells a tool: its memories, its units, its form of numbers, and its interface to the host."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from ..values.signature import FieldType
from .description import AnyDescription, EnergyWeights, Memories, OperatingPoint
from .encoding import Instruction, Level, LevelName
from .expansion import Cost, Expansion
from .micro_operations import Unit
from .parallel_description import Clock, Operation, SequencerDescription
from .schema import Space


@dataclass(frozen=True, eq=False)
class FunctionalUnit:
    """A unit that words start, and that then works beside the others. `reads` and `writes` name register files."""

    name: str
    lanes: int
    pipelined: bool
    stage: int
    operations: dict[str, Operation]
    reads: frozenset[str]
    writes: frozenset[str]

    def busy_cycles(self, operation: Operation) -> int:
        return 1 if self.pipelined else operation.latency


@dataclass(frozen=True)
class HostTiming:
    """A register map, through which the host also serves overlays and streams while a program runs."""

    cycles_per_instruction: int
    cycles_per_word: int
    cycles_per_request: int = 0


@dataclass(frozen=True)
class PowerModel:
    operating_points: tuple[OperatingPoint, ...]
    weights: EnergyWeights


class MachineInterface(ABC):
    """A tool asks for the part that it needs. A part that a machine lacks is None or empty."""

    name: str
    description: AnyDescription
    # The timing that was chosen, if the description has any to choose from.
    timing: str | None = None
    # The one clock of a machine that has no operating points.
    clock: Clock | None = None

    # Memories. `data` is the space that holds ports and data, and `memories` also has the depths of the two stacks.
    memories: Memories | SequencerDescription
    sizes: dict[Space, int]
    data: Space
    data_name: str
    instruction: Level
    # The levels of code, the words that each can hold, and the name of the ROM that the machine comes with.
    levels: Mapping[LevelName, Level]
    code_sizes: Mapping[LevelName, int]
    standard_rom: str = ""
    # Whether the driver loads the ROM and the moduli, so that each program has its own.
    loadable: bool = False
    # How many entries of an array, or digits of a word, a run-time index can tell apart.
    index_positions: int | None = None

    # Units. Either words use them in turn, for `latencies`, or they start the `units`.
    latencies: Mapping[Unit, int]
    units: tuple[FunctionalUnit, ...] = ()

    # Numbers. A word holds an element of one of the fields times `radix`: a power of two in Montgomery form, else 1.
    word_bits: int
    moduli: tuple[int, ...]
    field_types: tuple[FieldType, ...]
    radix: int = 1
    # What a library reads as `machine.NAME`.
    parameters: Mapping[str, int]

    host: HostTiming | None = None
    # Of the generated core: whether the timing is its own, and for how many streams it counts the elements.
    is_generated: bool = True
    counted_streams: int = 0
    power: PowerModel | None = None

    @property
    @abstractmethod
    def wipe_cycles(self) -> int: ...

    @abstractmethod
    def expand(self, word: int, level: LevelName = "instruction", width: int = 1) -> Expansion:
        """A word's micro-operations. Raises `EncodingError` for an illegal word."""

    @abstractmethod
    def cost(self, instruction: Instruction, width: int = 1) -> Cost:
        """The work of one word, apart from the host's. `width` is that of the microcode call, if inside one."""

    @abstractmethod
    def cycles(self, cost: Cost) -> int:
        """How long the sequencer stays at words that do this work, apart from any waiting."""

    @abstractmethod
    def settled_description(self) -> AnyDescription:
        """The description, with the chosen timing as its default. An image keeps this."""

    @property
    def stored_bits(self) -> int:
        """The size of a word as logic holds it, and as it crosses the bus."""
        return self.word_bits

    def to_stored(self, word: int) -> int:
        return word

    def from_stored(self, stored: int) -> int:
        return stored

    def reach(self) -> dict[str, int]:
        """How many words of each memory an instruction can name, if its encoding does not grow with the memories."""
        return {}

    def level(self, name: LevelName) -> Level:
        return self.levels[name]

    def host_cycles(self, request: str, words: int) -> int:
        """How long the coprocessor waits while the host moves the words of an `overlay`, `receive` or `send`."""
        assert self.host is not None
        each = self.host.cycles_per_instruction if request == "overlay" else self.host.cycles_per_word
        return self.host.cycles_per_request + words * each
