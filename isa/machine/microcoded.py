"""A machine ready for use: its description checked, one timing chosen, and the cost of each word."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from ..diagnostics import Diagnostic, PaircError, did_you_mean, located
from ..values.signature import FieldType
from .description import DEFAULT_MACHINE, AnyDescription, Description, Memories, read_description, with_settings
from .encoding import EncodingError, Form, Instruction, LevelName, described_level
from .expansion import Cost, Expansion, Template, cost_of, filled, template_of, timed
from .generated import GENERATED, generated_cycles, multiplier_shape, request_cycles
from .interface import HostTiming, MachineInterface, PowerModel
from .micro_operations import Unit
from .operations import INDEX_BITS, M0_WORDS
from .parallel import ParallelMachine
from .schema import Space

HOST_WORD_BITS = 32
MEMORY_SPACES: dict[str, Space] = {"constants": "c", "m1": "m1", "m2": "m2"}


def to_limbs(word: int, bits: int) -> list[int]:
    """A word of so many bits as the host moves it, lowest first."""
    return [word >> shift & (1 << HOST_WORD_BITS) - 1 for shift in range(0, bits, HOST_WORD_BITS)]


def from_limbs(limbs: Iterable[int]) -> int:
    return sum(limb << HOST_WORD_BITS * position for position, limb in enumerate(limbs))


class Machine(MachineInterface):
    """A machine of the microcoded architecture."""

    description: Description
    memories: Memories
    timing: str
    host: HostTiming
    data = "m2"
    data_name = "M2"
    index_positions = 1 << INDEX_BITS

    def __init__(self, description: Description, timing: str | None = None) -> None:
        self.description = description
        self.name = description.name
        self.memories = description.memories
        self.word_bits = description.word_bits
        self.loadable = description.loadable_moduli > 0
        self.modulus_slots = description.loadable_moduli or len(description.moduli)
        self.moduli = self._read_moduli()
        self.field_types = tuple(map(FieldType, (f"F{name}" for name in description.moduli), self.moduli))
        self.instruction = described_level("instruction", description.instruction, description.arithmetic)
        self.microcode = described_level("microcode", description.microcode, description.arithmetic)
        self.levels = {"instruction": self.instruction, "microcode": self.microcode}
        self.code_sizes = {"instruction": self.memories.instructions, "microcode": self.memories.microcode}
        self.counted_streams = description.counted_streams
        self.standard_rom = description.rom
        self.radix = 1 << self.word_bits
        self.parameters = {}
        self.power = PowerModel(description.operating_points, description.energy)
        self.sizes = {
            "m0": M0_WORDS,
            "m1": self.memories.m1,
            "m2": self.memories.m2,
            "c": self.memories.constants,
        }
        self.timing = timing or description.default_timing
        self.multiplier = multiplier_shape(description)
        self._choose_timing()
        self.latencies = {
            Unit.TRANSFER: self.transfer_cycles,
            Unit.ADDER: self.fixed_cycles.addition,
            Unit.MULTIPLIER: self.multiplication_cycles,
        }
        self._templates: dict[tuple[Form, int], Template | None] = {}
        self._expansions: dict[tuple[int, LevelName, int], Expansion] = {}

    def _choose_timing(self) -> None:
        description, names = self.description, timings_of(self.description)
        if self.timing not in names:
            hint = did_you_mean(self.timing, names) or f"it has {', '.join(names)}"
            raise PaircError(Diagnostic(f"the machine {self.name} has no timing `{self.timing}`", hint=hint))
        # A description's own timing keeps its numbers, whatever its name.
        chosen = description.timings.get(self.timing)
        self.is_generated = chosen is None
        if chosen is None:
            self.fixed_cycles = generated_cycles(description.cycles)
            self.transfer_cycles = 1
            self.multiplication_cycles = self.multiplier.cycles
            each_request = request_cycles(self.fixed_cycles)
        else:
            self.fixed_cycles = description.cycles
            self.transfer_cycles = chosen.transfer
            self.multiplication_cycles = round(
                chosen.multiplication
                * self._word_products(description.multiplier_word_bits)
                / self._word_products(chosen.multiplier_word_bits)
            )
            each_request = 0
        access = self.fixed_cycles.host_load + self.fixed_cycles.host_store
        self.host = HostTiming(access, access * (self.word_bits // HOST_WORD_BITS), each_request)

    @property
    def wipe_cycles(self) -> int:
        """One word a transfer, as `clear` does it."""
        return (M0_WORDS + self.memories.m1 + self.memories.m2) * self.transfer_cycles

    def rom_cycles(self, microcode: int, constants: int) -> int:
        """What the host takes to load so many words, and each modulus with its inverse, if they are not resident."""
        words = constants + 2 * len(self.moduli)
        return self.host_cycles("overlay", microcode) + words * self.host.cycles_per_word

    def can_reduce_by(self, modulus: int) -> bool:
        return 3 <= modulus < 1 << self.word_bits and modulus % 2 == 1

    def with_moduli(self, moduli: Mapping[str, int]) -> "Machine":
        """A loadable machine, as it is once the driver has loaded these."""
        texts = {name: hex(modulus) for name, modulus in moduli.items()}
        return Machine(replace(self.description, moduli=texts), self.timing)

    def template(self, form: Form, width: int = 1) -> Template | None:
        """What all words of a form do; None if it is illegal at `width`, which is that of the microcode call."""
        if (form, width) not in self._templates:
            template = template_of(form, width, self.word_bits)
            self._templates[form, width] = template and timed(template, self.latencies)
        return self._templates[form, width]

    def expand(self, word: int, level: LevelName = "instruction", width: int = 1) -> Expansion:
        expansion = self._expansions.get((word, level, width))
        if expansion is None:
            instruction = self.level(level).decode(word)
            template = self.template(instruction.form, width)
            if template is None:
                raise EncodingError(f"`{instruction.form.mnemonic}` does not exist at this width")
            cost = cost_of(template, instruction, width)
            expansion = Expansion(instruction, filled(template, instruction, width), cost, self.cycles(cost))
            self._expansions[word, level, width] = expansion
        return expansion

    def cost(self, instruction: Instruction, width: int = 1) -> Cost:
        return cost_of(self.template(instruction.form, width) or (), instruction, width)

    def cycles(self, cost: Cost) -> int:
        fixed = self.fixed_cycles
        return (
            cost.issued * fixed.issue
            + cost.multiplications * self.multiplication_cycles
            + (cost.additions + cost.word_steps) * fixed.addition
            + cost.transfers * self.transfer_cycles
        )

    def settled_description(self) -> Description:
        return replace(self.description, default_timing=self.timing)

    def reach(self) -> dict[str, int]:
        fields = [field for form in self.instruction.forms.values() for field in form.fields]
        targets = {letter: max((1 << f.bits for f in fields if f.letter == letter), default=0) for letter in "tu"}
        operands = {name: self.instruction.reach.get(space, 0) for name, space in MEMORY_SPACES.items()}
        return {"instructions": targets["t"], "microcode": targets["u"], **operands}

    def _word_products(self, bits: int) -> int:
        words = -(-self.word_bits // bits)
        return words * (2 * words + 1)

    def _read_moduli(self) -> tuple[int, ...]:
        """A loadable machine that is too small for its usual moduli has none, until a program brings its own."""
        moduli = {}
        for name, text in self.description.moduli.items():
            try:
                moduli[name] = int(text, 0)
            except ValueError:
                moduli[name] = 0
        if self.loadable and (len(moduli) > self.modulus_slots or max(moduli.values(), default=0) >> self.word_bits):
            return ()
        for name, modulus in moduli.items():
            if not self.can_reduce_by(modulus):
                raise PaircError(f"bad machine description: modulus {name} must be odd and below 2^{self.word_bits}")
        if not moduli and not self.loadable:
            raise PaircError("bad machine description: it has no modulus")
        if self.loadable:
            # One spelling, so that assembly gives an image back byte for byte.
            self.description = replace(self.description, moduli={name: hex(each) for name, each in moduli.items()})
        return tuple(moduli.values())


AnyMachine = Machine | ParallelMachine


def timings_of(description: AnyDescription) -> list[str]:
    if not isinstance(description, Description):
        return []
    return list(dict.fromkeys([*description.timings, GENERATED]))


def machine_of(description: AnyDescription, timing: str | None = None) -> AnyMachine:
    if isinstance(description, Description):
        return Machine(description, timing)
    if timing:
        raise PaircError(f"the machine {description.name} has no timings to choose from")
    return ParallelMachine(description)


def microcoded(machine: AnyMachine | AnyDescription, feature: str) -> Machine:
    """The machine, for a `feature` that only the microcoded architecture has."""
    if not isinstance(machine, Machine | Description):
        raise PaircError(f"{feature} needs a microcoded machine, and {machine.name} is a parallel one")
    return machine if isinstance(machine, Machine) else Machine(machine)


def load_machine(
    machine: str | Path = DEFAULT_MACHINE, timing: str | None = None, settings: Mapping[str, object] | None = None
) -> AnyMachine:
    description = read_description(machine)
    with located(machine):
        plain = machine_of(description)
    return machine_of(with_settings(description, settings or {}), timing) if timing or settings else plain
