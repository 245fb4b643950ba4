"""A parallel machine ready for use: its description checked, its units laid out, and its encoding derived."""

import hashlib
from collections.abc import Iterator

import msgspec
from msgspec import structs

from ..diagnostics import PaircError
from ..values.polynomial_fields import PolynomialField, parse_polynomial, polynomial_field
from ..values.prime_fields import PrimeField, ResidueLogic
from ..values.signature import FieldType
from .encoding import Field, Form, Instruction, Level, LevelName
from .expansion import Cost, Expansion, filled, formula_of, template_of
from .interface import FunctionalUnit, HostTiming, MachineInterface
from .micro_operations import Start, Transfer, Wait
from .operations import LOOP_COUNT_BITS
from .parallel_description import (
    Clock,
    Equal,
    FieldDescription,
    Operation,
    ParallelDescription,
    Product,
    QuadraticProduct,
    RegisterFile,
    Select,
    SequencerDescription,
    ShiftLeft,
    Stage,
    Sum,
    UnitDescription,
    WordOperation,
)

MAX_PRIME_BITS = 1024

# The fields of each control word.
CONTROL = {"halt": "", "wait": "n", "loop": "n", "next": "", "call": "t", "return": ""}
# These exist only where there are several stages.
STAGE_CONTROL = {"handover": "da", "stage": ""}
STREAM_CONTROL = {"receive": "dn", "send": "an", "branchnot": "t", "jump": "t"}
MONTGOMERY_LIMB_BITS = 64
# The host is as the microcoded chip's: a load from its RAM and a store to the coprocessor take so many cycles.
HOST_ACCESS_CYCLES = 5
HOST_WORD_BITS = 32
COUNTED_STREAMS = 8


class ParallelMachine(MachineInterface):
    """`starts` has the unit and the operation of each mnemonic but control.

    `files` has each bank as a file of its own, and `registers` their numbers. `arithmetic` is what the adders and
    multipliers do, for each modulus.
    """

    description: ParallelDescription
    memories: SequencerDescription
    data = "r"
    data_name = "the register file"

    def __init__(self, description: ParallelDescription) -> None:
        self.description = description
        self.name = description.name
        self.memories = description.sequencer
        self.clock = description.clock if description.clock.megahertz else None
        self.field = _field(description.field)
        self.moduli = (self.field.order, *map(_prime, description.field.more_moduli))
        self.word_bits = self.field.order.bit_length()
        if description.field.montgomery:
            self.word_bits += -self.word_bits % MONTGOMERY_LIMB_BITS
            self.radix = 1 << self.word_bits
        polynomial = self.field.polynomial if isinstance(self.field, PolynomialField) else 0
        names = ["Fq"] if polynomial else ["Fp", "Fq", "Fr", "Fs"]
        self.field_types = tuple(FieldType(*each, polynomial) for each in zip(names, self.moduli, strict=False))
        self.parameters = dict(description.parameters)
        if isinstance(self.field, PolynomialField):
            self.parameters = {**self.parameters, "polynomial": polynomial, "degree": self.field.degree}
        if self.memories.streams:
            self.counted_streams = COUNTED_STREAMS
            per_word = HOST_ACCESS_CYCLES * -(-self.stored_bits // HOST_WORD_BITS)
            self.host = HostTiming(HOST_ACCESS_CYCLES, per_word, cycles_per_request=2 * HOST_ACCESS_CYCLES)
        self.stages = description.stages or {"main": Stage()}
        if self.memories.streams and len(self.stages) > 1:
            raise _bad("a machine with streams has one stage")
        self._lay_out_files()
        self.latencies = {}
        units: list[FunctionalUnit] = []
        for name, kind in description.units.items():
            units += self._units(name, kind)
        self.units = tuple(units)
        if len({unit.name for unit in self.units}) < len(self.units):
            raise _bad("two units have one name")
        self.starts: dict[str, tuple[FunctionalUnit, Operation]] = {}
        for unit in self.units:
            for name, operation in unit.operations.items():
                self.starts[f"{unit.name}.{name}"] = unit, operation
        self.word_operations = {type(each) for _, each in self.starts.values() if isinstance(each, WordOperation)}
        self.arithmetic = self._arithmetic()
        self.instruction = self._encoding()
        self.levels = {"instruction": self.instruction}
        self.code_sizes = {"instruction": self.memories.instructions}
        self._expansions: dict[int, Expansion] = {}

    @property
    def compares_and_selects(self) -> bool:
        """If not, a Bool must be the field's 0 or 1, so that arithmetic can stand in for these."""
        return self.word_operations >= {Equal, Select}

    @property
    def wipe_cycles(self) -> int:
        """All files are cleared side by side, a register in each cycle; and then the RAMs' outputs."""
        return max(file.registers for file in self.files.values()) + 2

    @property
    def identity(self) -> int:
        """32 bits that tell its core from that of another description."""
        own = structs.replace(self.description, name="", summary="", library="", parameters={}, clock=Clock())
        return int.from_bytes(hashlib.sha256(msgspec.json.encode(own)).digest()[:4])

    @property
    def stored_bits(self) -> int:
        field = self.field
        return field.degree * (field.characteristic - 1) if isinstance(field, PolynomialField) else self.word_bits

    def to_stored(self, word: int) -> int:
        return self.field.to_planes(word) if isinstance(self.field, PolynomialField) else word

    def from_stored(self, stored: int) -> int:
        return self.field.from_planes(stored) if isinstance(self.field, PolynomialField) else stored

    def _lay_out_files(self) -> None:
        """Registers are numbered through all the files, in the order of the description."""
        self.files: dict[str, RegisterFile] = {}
        self.file_of: list[str] = []
        self.registers: dict[str, range] = {}
        self._banks: dict[str, list[str]] = {}
        for name, file in self.description.files.items():
            if file.stage >= len(self.stages):
                raise _bad("a register file is in a stage that the machine lacks")
            if file.registers % file.banks:
                raise _bad(f"the {file.registers} registers of `{name}` do not divide into {file.banks} banks")
            first, depth = len(self.file_of), file.registers // file.banks
            banks = self._banks[name] = _numbered(name, file.banks)
            self.file_of += banks * depth
            for number, bank in enumerate(banks):
                if bank in self.files:
                    raise _bad(f"two files or banks have the name `{bank}`")
                self.files[bank] = structs.replace(file, registers=depth, banks=1)
                self.registers[bank] = range(first + number, first + file.registers, file.banks)
        self.sizes = {"r": len(self.file_of)}

    def _arithmetic(self) -> tuple[PrimeField | PolynomialField | ResidueLogic, ...]:
        if self.description.field.polynomial and (self.word_operations or self.radix > 1 or len(self.moduli) > 1):
            raise _bad("operations on words, Montgomery's form and more moduli need a prime field")
        if (self.radix > 1 or len(self.moduli) > 1) and not self.compares_and_selects:
            raise _bad('Montgomery\'s form and more moduli need units that compute "equal" and "select"')
        if ShiftLeft in self.word_operations and not self.compares_and_selects:
            # Arithmetic cannot stand in for these on a word that is above the modulus.
            raise _bad('a "shift left" can pass the modulus, and so needs units that compute "equal" and "select"')
        if max(self.moduli).bit_length() > self.field.order.bit_length():
            raise _bad("no other modulus may be longer than the characteristic")
        if self.radix > 1 and any(isinstance(each, QuadraticProduct) for _, each in self.starts.values()):
            raise _bad("a quadratic product is not in Montgomery's form")
        if not self.word_operations:
            return (self.field,)
        return tuple(ResidueLogic(modulus, self.word_bits, self.radix > 1) for modulus in self.moduli)

    def cost(self, instruction: Instruction, width: int = 1) -> Cost:
        return self._expansion(instruction).cost

    def cycles(self, cost: Cost) -> int:
        return 0

    def settled_description(self) -> ParallelDescription:
        return self.description

    def expand(self, word: int, level: LevelName = "instruction", width: int = 1) -> Expansion:
        if word not in self._expansions:
            self._expansions[word] = self._expansion(self.instruction.decode(word))
        return self._expansions[word]

    def _expansion(self, instruction: Instruction) -> Expansion:
        form = instruction.form
        if form.mnemonic not in self.starts:
            operations = filled(template_of(form, 1, self.word_bits) or (), instruction, 1)
            cost = Cost(issued=1, transfers=sum(isinstance(each, Transfer) for each in operations))
            cycles = sum(instruction.n for each in operations if isinstance(each, Wait))
            return Expansion(instruction, operations, cost, cycles)
        unit, operation = self.starts[form.mnemonic]
        formula = formula_of(operation, self.word_bits, instruction.n)
        timing = operation.lanes, unit.busy_cycles(operation), operation.latency
        start = Start(unit.name, instruction.results, instruction.sources, *formula, *timing, modulus_of(operation))
        return Expansion(instruction, (start,), _work(operation), cycles=0)

    def _units(self, name: str, kind: UnitDescription) -> Iterator[FunctionalUnit]:
        known = self.description.operations
        files = frozenset(each for each, file in self.description.files.items() if file.stage == kind.stage)
        if not files or not files.issuperset(kind.reads + kind.writes):
            raise _bad(f"the unit `{name}` must be wired to register files of its own stage")
        for operation in kind.operations:
            if operation not in known or operation == "ret":
                raise _bad(f"the unit `{name}` has the unknown operation `{operation}`")
            if known[operation].lanes > kind.lanes:
                raise _bad(f"`{operation}` takes {known[operation].lanes} lanes, and `{name}` has {kind.lanes}")
            if isinstance(known[operation], QuadraticProduct) and self.description.field.polynomial:
                raise _bad(f"`{operation}` needs a prime field")
            if modulus_of(known[operation]) >= len(self.moduli):
                raise _bad(f"`{operation}` has a modulus that the field's `more_moduli` lack")
        operations = {each: self._timed(known[each]) for each in kind.operations}
        wiring = [
            frozenset(bank for file in named or files for bank in self._banks[file])
            for named in (kind.reads, kind.writes)
        ]
        for own in _numbered(name, kind.count):
            yield FunctionalUnit(own, kind.lanes, kind.pipelined, kind.stage, operations, *wiring)

    def _timed(self, operation: Operation) -> Operation:
        if not isinstance(operation, Product) or not operation.digits:
            return operation
        length = self.field.degree if isinstance(self.field, PolynomialField) else self.word_bits
        return structs.replace(operation, latency=operation.latency * -(-length // operation.digits))

    def _encoding(self) -> Level:
        """The opcode comes first, then the fields in the order of assembly, then zeros."""
        count = self.sizes["r"]
        # A source is `r[i]` or `old[i]`, so it has twice the codes of a result.
        highest = {
            "d": count - 1,
            "a": 2 * count - 1,
            "n": (1 << LOOP_COUNT_BITS) - 1,
            "t": self.memories.instructions - 1,
        }
        widths = {letter: max(1, code.bit_length()) for letter, code in highest.items()}
        layouts = dict(CONTROL)
        if len(self.stages) > 1:
            layouts |= STAGE_CONTROL
        if self.memories.streams:
            layouts |= STREAM_CONTROL
        for mnemonic, (_, operation) in self.starts.items():
            layouts[mnemonic] = _layout(operation)
        argument_bits = 0
        for layout in layouts.values():
            argument_bits = max(argument_bits, sum(widths[letter] for letter in layout))
        bits = (len(layouts) - 1).bit_length() + argument_bits
        opcode_mask = (1 << bits) - (1 << argument_bits)
        forms = []
        for opcode, (mnemonic, layout) in enumerate(layouts.items()):
            fields, shift = [], argument_bits
            for letter in layout:
                shift -= widths[letter]
                fields.append(Field(letter, shift, widths[letter]))
            padding_mask = (1 << shift) - 1
            form = Form(
                mnemonic=mnemonic,
                operation="start" if mnemonic in self.starts else mnemonic,
                summary="",
                width=1,
                high=False,
                pattern="",
                mask=opcode_mask | padding_mask,
                match=opcode << argument_bits,
                fields=tuple(fields),
                return_bit=None,
                steps={},
            )
            forms.append(form)
        return Level("instruction", bits, (("r", count), ("old", count)), forms)


def _work(operation: Operation) -> Cost:
    """What a word that starts the operation counts as. A move, a zero or a Frobenius map is a transfer."""
    match operation:
        case Sum() if operation.signs not in ("", "+"):
            return Cost(issued=1, additions=1)
        case Product():
            return Cost(issued=1, multiplications=1)
        case QuadraticProduct():
            return Cost(issued=1, multiplications=3, additions=operation.additions)
        case WordOperation():
            return Cost(issued=1, word_steps=1)
    return Cost(issued=1, transfers=1)


def modulus_of(operation: Operation) -> int:
    return operation.modulus if isinstance(operation, Sum | Product) else 0


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name}{number}" for number in range(count)] if count > 1 else [name]


def _layout(operation: Operation) -> str:
    match operation:
        case Sum():
            return "d" + "a" * len(operation.signs)
        case QuadraticProduct():
            return "ddaaaa"
        case WordOperation():
            return operation.fields
    return "daa" if isinstance(operation, Product) else "da"


def _field(description: FieldDescription) -> PrimeField | PolynomialField:
    if not description.polynomial:
        return PrimeField(_prime(description.characteristic))
    try:
        characteristic = int(description.characteristic, 0)
        if characteristic in (2, 3):
            return polynomial_field(characteristic, parse_polynomial(description.polynomial, characteristic))
    except ValueError as error:
        raise _bad(f"in the field, {error}") from None
    raise _bad("a field with a polynomial has the characteristic 2 or 3")


def _prime(text: str) -> int:
    try:
        number = int(text, 0)
    except ValueError as error:
        raise _bad(f"in the field, {error}") from None
    # Fermat's test finds any slip of the pen.
    if not 3 <= number < 1 << MAX_PRIME_BITS or pow(2, number - 1, number) != 1:
        raise _bad(f"the characteristic must be an odd prime of at most {MAX_PRIME_BITS} bits, as must each modulus")
    return number


def _bad(reason: str) -> PaircError:
    return PaircError(f"bad machine description: {reason}")
