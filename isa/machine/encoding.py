"""Words and what they mean: the forms of one level, instructions or microcode, in both directions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct, json

from ..diagnostics import PaircError
from .description import Arithmetic, FormDescription, LevelDescription
from .operations import BUILTINS, RA, RB, REGISTER_NAMES, RR, Step, parse_step
from .schema import Space

LevelName = Literal["instruction", "microcode"]
BASES: tuple[Space, ...] = ("d", "x", "y")


class Operand(Struct, frozen=True, array_like=True, order=True):
    """A pair of M0, a place in a memory (`c` is the constants), an offset from the base d, x or y, or a register."""

    space: Space
    offset: int

    def __str__(self) -> str:
        return REGISTER_NAMES[self.offset] if self.space == "m0" else f"{self.space}[{self.offset}]"

    def __add__(self, words: int) -> "Operand":
        return Operand(self.space, self.offset + words)


class EncodingError(ValueError):
    """An argument that its field cannot hold, or a word that is no instruction."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


@dataclass(frozen=True)
class Field:
    letter: str
    shift: int
    bits: int

    def extract(self, word: int) -> int:
        return word >> self.shift & (1 << self.bits) - 1


@dataclass(frozen=True, eq=False)
class Form:
    """One mnemonic. `width` is None where microcode takes it from the call; `steps` is by width, for arithmetic."""

    mnemonic: str
    operation: str
    summary: str
    width: int | None
    high: bool
    pattern: str
    mask: int
    match: int
    fields: tuple[Field, ...]
    return_bit: Field | None
    steps: Mapping[int, tuple[Step, ...]]

    @cached_property
    def takes_addresses(self) -> bool:
        return self.operation in BUILTINS and BUILTINS[self.operation].role == "address"

    def words(self, operand: str, width: int) -> int:
        """How many words of operand `d`, `a` or `b` pass through M0 at this width."""
        if self.steps:
            used: set[str] = set()
            for step in self.steps.get(width, ()):
                used.update((step.target, step.left, step.right))
            # Steps call an operand's two words `a0` and `a1`.
            if f"{operand}1" in used:
                return 2
            return int(f"{operand}0" in used)
        builtin = BUILTINS[self.operation]
        if operand not in builtin.fields:
            return 0
        return {"word": 1, "element": width, "address": 0}[builtin.role]


Argument = Operand | int


@dataclass(frozen=True)
class Instruction:
    """A decoded instruction or microcode word. A constant's number, field `k`, is held as an operand in space `c`."""

    form: Form
    arguments: tuple[Argument, ...]
    returns: bool = False

    def __str__(self) -> str:
        mnemonic = self.form.mnemonic + (".ret" if self.returns else "")
        return f"{mnemonic} {', '.join(map(str, self.arguments))}".rstrip()

    @cached_property
    def d(self) -> Operand | None:
        return next(iter(self._operands("d")), None)

    @cached_property
    def results(self) -> tuple[Operand, ...]:
        return self._operands("d")

    @cached_property
    def sources(self) -> tuple[Operand, ...]:
        """The operands a and b, as far as there are any."""
        return self._operands("abk")

    @cached_property
    def n(self) -> int:
        return self._number("n")

    @cached_property
    def target(self) -> int:
        return self._number("tu")

    @cached_property
    def source_pairs(self) -> tuple[int, ...]:
        """The pair of M0 that holds each source. One from memory is loaded there first.

        The first goes to ra and the second to rb, unless the other source names that pair: then it takes the other.
        """
        named = {source.offset for source in self.sources if source.space == "m0"}
        pairs = []
        for source, (usual, other) in zip(self.sources, ((RA, RB), (RB, RA)), strict=False):
            if source.space == "m0":
                pairs.append(source.offset)
            elif usual in named:
                pairs.append(other)
            else:
                pairs.append(usual)
        return tuple(pairs)

    @cached_property
    def result_pair(self) -> int:
        """The pair of M0 that takes the result. A result bound for memory is formed in rr, and stays there too."""
        return self.d.offset if self.d is not None and self.d.space == "m0" else RR

    def _operands(self, letters: str) -> tuple[Operand, ...]:
        pairs = zip(self.form.fields, self.arguments, strict=True)
        return tuple(value for field, value in pairs if field.letter in letters and isinstance(value, Operand))

    def _number(self, letters: str) -> int:
        for field, value in zip(self.form.fields, self.arguments, strict=True):
            if field.letter in letters and isinstance(value, int):
                return value
        return 0


class Level:
    """The encoder and decoder for instructions, or for microcode."""

    def __init__(
        self, name: LevelName, bits: int, operands: Iterable[tuple[Space, int]], forms: Iterable[Form]
    ) -> None:
        self.name = name
        self.bits = bits
        self.forms = {form.mnemonic: form for form in forms}
        self.reach: dict[Space, int] = dict(operands)
        if self.reach.get("m0", 0) > len(REGISTER_NAMES):
            raise PaircError(f"bad machine description: operands can name only {len(REGISTER_NAMES)} pairs of M0")
        # An operand's code is its position in this list.
        self._operands: list[Operand] = []
        for space, count in self.reach.items():
            self._operands += [Operand(space, offset) for offset in range(count)]
        self._codes = {operand: code for code, operand in enumerate(self._operands)}
        self._decoded: dict[int, Instruction] = {}

    def encode(self, instruction: Instruction) -> int:
        form = instruction.form
        if len(instruction.arguments) != len(form.fields):
            raise EncodingError(
                f"`{form.mnemonic}` takes {len(form.fields)} operands, not {len(instruction.arguments)}"
            )
        word = form.match
        for position, (field, argument) in enumerate(zip(form.fields, instruction.arguments, strict=True)):
            word |= self._code(form, field, argument, position) << field.shift
        if instruction.returns:
            if form.return_bit is None:
                raise EncodingError(f"`{form.mnemonic}` has no return bit")
            word |= 1 << form.return_bit.shift
        return word

    def decode(self, word: int) -> Instruction:
        if word not in self._decoded:
            self._decoded[word] = self._decode(word)
        return self._decoded[word]

    def _decode(self, word: int) -> Instruction:
        illegal = EncodingError(f"{word:#0{self.bits // 4 + 2}x} is not a legal {self.name} word")
        for form in self.forms.values():
            if word & form.mask == form.match:
                break
        else:
            raise illegal
        arguments: list[Argument] = []
        for field in form.fields:
            code = field.extract(word)
            if field.letter == "k":
                arguments.append(Operand("c", code))
            elif field.letter not in "dab":
                arguments.append(code)
            elif code < len(self._operands):
                arguments.append(self._operands[code])
        instruction = Instruction(form, tuple(arguments), bool(form.return_bit and form.return_bit.extract(word)))
        # A word is legal only if the encoder would write it, so the rules for arguments stand in one place.
        try:
            if self.encode(instruction) == word:
                return instruction
        except EncodingError:
            pass
        raise illegal

    def accepts(self, form: Form, field: Field, argument: Argument) -> bool:
        try:
            self._code(form, field, argument, 0)
        except EncodingError:
            return False
        return True

    def _code(self, form: Form, field: Field, argument: Argument, position: int) -> int:
        highest = (1 << field.bits) - 1
        if field.letter in "ntu":
            # A loop has at least one round, and a wait at least one cycle.
            lowest = int(form.operation in ("loop", "wait"))
            if form.operation == "modulus" and isinstance(argument, int) and argument > highest:
                raise EncodingError(
                    f"`{form.mnemonic}` can choose only among the machine's first {highest + 1} moduli: to reach "
                    f"modulus {argument}, give that form's field `n` more bits in the machine's description",
                    position,
                )
            if not isinstance(argument, int) or not lowest <= argument <= highest:
                raise EncodingError(f"expected a number from {lowest} to {highest}, not {argument}", position)
            return argument
        if not isinstance(argument, Operand):
            raise EncodingError(
                f"expected an operand such as {'r' if 'r' in self.reach else 'm1'}[0], not the number {argument}",
                position,
            )
        if field.letter == "k":
            if argument.space != "c" or not 0 <= argument.offset <= highest:
                raise EncodingError(f"expected a constant from c[0] to c[{highest}], not {argument}", position)
            return argument.offset
        if argument.space == "m0" and (form.takes_addresses or (form.high and field.letter == "b")):
            raise EncodingError(f"`{form.mnemonic}` takes an address here, and {argument} has none", position)
        if argument.space == "c" and field.letter == "d" and form.operation != "bind":
            raise EncodingError("the constants cannot be written", position)
        if argument.space == "old" and field.letter == "d":
            raise EncodingError(f"{argument} can only be read", position)
        if self._codes.get(argument, highest + 1) > highest:
            space, count = argument.space, self.reach.get(argument.space)
            reach = f"{space}[0] to {space}[{count - 1}]" if count else f"nothing in {space}"
            raise EncodingError(f"{argument} is out of reach: this {self.name} word can name {reach}", position)
        return self._codes[argument]


def described_level(name: LevelName, description: LevelDescription, arithmetic: Mapping[str, Arithmetic]) -> Level:
    """The level whose forms a microcoded machine's description spells out bit by bit."""
    return _shared_level(name, json.encode((description, arithmetic)))


@lru_cache(maxsize=8)
def _shared_level(name: LevelName, described: bytes) -> Level:
    """Each tool makes its own machine from an image's description, and the levels are most of that work."""
    description, arithmetic = json.decode(described, type=tuple[LevelDescription, dict[str, Arithmetic]])
    forms = [_form(name, description.bits, mnemonic, form, arithmetic) for mnemonic, form in description.forms.items()]
    for position, form in enumerate(forms):
        for other in forms[:position]:
            fixed_in_both = form.mask & other.mask
            if form.match & fixed_in_both == other.match & fixed_in_both:
                raise PaircError(f"bad machine description: `{form.mnemonic}` and `{other.mnemonic}` share words")
    return Level(name, description.bits, description.operands, forms)


def _form(
    name: LevelName, size: int, mnemonic: str, form: FormDescription, arithmetic: Mapping[str, Arithmetic]
) -> Form:
    def bad(reason: str) -> PaircError:
        return PaircError(f"bad machine description: {name} form `{mnemonic}` {reason}")

    bits = form.bits.replace(" ", "")
    if len(bits) != size or set(bits) - set("01dabkntur"):
        raise bad(f"needs {size} bits, each 0, 1 or the letter of a field")
    fields = {}
    for letter in "dabkntur":
        if count := bits.count(letter):
            if letter * count not in bits:
                raise bad(f"has its field `{letter}` in pieces")
            fields[letter] = Field(letter, size - bits.index(letter) - count, count)
    return_bit = fields.pop("r", None)
    steps: dict[int, tuple[Step, ...]] = {}
    if form.operation in BUILTINS:
        summary, expected = BUILTINS[form.operation].summary, BUILTINS[form.operation].fields
    elif form.operation in arithmetic:
        entry = arithmetic[form.operation]
        summary, expected = entry.summary, "da"
        for width, texts in ((1, entry.narrow), (2, entry.wide)):
            if texts:
                steps[width] = tuple(map(parse_step, texts))
                if any("b" in step.left + step.right for step in steps[width]):
                    expected = "dab"
        if not steps:
            raise bad("has an operation without steps")
    else:
        raise bad(f"has the unknown operation `{form.operation}`")
    # A target in microcode, `u`, stands for `t`; and a constant, `k`, for the last source.
    last_source = "b" if "a" in fields else "a"
    letters = "".join(fields).replace("u", "t").replace("k", last_source)
    if letters != expected or ("k" in fields and not steps):
        raise bad(f"needs the fields `{expected}`")
    if form.high and not (steps and "b" in fields):
        raise bad("is `high`, which needs arithmetic with a field `b`")
    mask = match = 0
    for bit in bits:
        mask = mask << 1 | (bit in "01")
        match = match << 1 | (bit == "1")
    return Form(
        mnemonic=mnemonic,
        operation=form.operation,
        summary=summary,
        width=form.width or (1 if name == "instruction" else None),
        high=form.high,
        pattern=form.bits,
        mask=mask,
        match=match,
        fields=tuple(fields.values()),
        return_bit=return_bit,
        steps=steps,
    )
