"""From words back to symbolic statements. Whatever no mnemonic would give back becomes a raw word."""

from collections.abc import Sequence

from pairc.isa import AnyMachine, Code, EncodingError, Image, Instruction, Level, Operand, Program, machine_of, stand_in

from .linker import rom_labels, unmatched_loops
from .module import RAW_WORD, Item, Label, Module, Statement, UnlinkedProgram


def unlink(image: Image) -> Module:
    machine = machine_of(image.machine)
    entries = {address: name for name, address in rom_labels(image.rom).items()}
    inventor = _Inventor(image)

    def unit(program: Program, runs_on: AnyMachine = machine) -> UnlinkedProgram:
        overlays = _Unlinker(runs_on.instruction, program.overlays, entries, inventor).overlays()
        return UnlinkedProgram(program.name, program.signature, overlays, program.data, program.tables)

    return Module(
        image.machine,
        image.rom,
        unit(image.program),
        {name: unit(program) for name, program in image.checks.items()},
        unit(image.instrumented, stand_in(machine)) if image.instrumented else None,
        image.probes,
        image.sources,
        frozenset(inventor.invented),
    )


def unlink_microcode(machine: AnyMachine, code: Code) -> list[Item]:
    """No label is invented here: the ROM's labels are its interface."""
    return _Unlinker(machine.levels["microcode"], [code], {}, None).overlays()[0]


class _Inventor:
    """Gives labels to targets that have none. No program of the image has a label of such a name."""

    def __init__(self, image: Image) -> None:
        self.invented: set[str] = set()
        self._taken: set[str] = set()
        for program in filter(None, (image.program, *image.checks.values(), image.instrumented)):
            for code in program.overlays:
                self._taken.update(label for annotation in code.annotations for label in annotation.labels)

    def label(self, address: int) -> str:
        name = f"at_{address}"
        while name in self._taken:
            name += "_"
        self.invented.add(name)
        return name


class _Unlinker:
    def __init__(
        self, level: Level, codes: Sequence[Code], entries: dict[int, str], inventor: _Inventor | None
    ) -> None:
        self._level = level
        self._codes = codes
        self._entries = entries
        self._inventor = inventor
        self._labels = [_distinct_labels(code) for code in codes]

    def overlays(self) -> list[list[Item]]:
        # All statements come first, because a word of any overlay may add a label to another.
        statements = [self._statements(number) for number in range(len(self._codes))]
        return list(map(_interleave, statements, self._labels))

    def _statements(self, overlay: int) -> list[Statement]:
        code = self._codes[overlay]
        decoded = [decode(self._level, word) for word in code.words]
        for position in unmatched_loops([each.form.operation if each else "" for each in decoded]):
            decoded[position] = None
        statements = []
        for address, (word, instruction) in enumerate(zip(code.words, decoded, strict=True)):
            note = code.annotation(address)
            if instruction:
                mnemonic, returns = instruction.form.mnemonic, instruction.returns
                arguments = self._arguments(instruction, overlay)
            else:
                mnemonic, arguments, returns = RAW_WORD, (word,), False
            notes = note.origin, note.bindings, note.declassifies, note.stop
            statements.append(Statement(mnemonic, arguments, returns, *notes))
        return statements

    def _arguments(self, instruction: Instruction, overlay: int) -> tuple[Operand | int | str, ...]:
        if instruction.form.operation == "overlay":
            # Its target lies in the overlay that it loads.
            overlay = instruction.n
        arguments: list[Operand | int | str] = []
        for field, argument in zip(instruction.form.fields, instruction.arguments, strict=True):
            if field.letter in "tu":
                arguments.append(self._target(field.letter, overlay, instruction.target))
            else:
                arguments.append(argument)
        return tuple(arguments)

    def _target(self, letter: str, overlay: int, address: int) -> str | int:
        if letter == "u" and self._level.name == "instruction":
            return self._entries.get(address, address)
        if overlay >= len(self._codes) or address > len(self._codes[overlay].words):
            return address
        labels = self._labels[overlay]
        if address not in labels and self._inventor:
            labels[address] = [self._inventor.label(address)]
        return labels[address][0] if address in labels else address


def decode(level: Level, word: int) -> Instruction | None:
    try:
        return level.decode(word)
    except EncodingError:
        return None


def _interleave(statements: list[Statement], labels: dict[int, list[str]]) -> list[Item]:
    items: list[Item] = []
    for address in range(len(statements) + 1):
        items += map(Label, labels.get(address, ()))
        items += statements[address : address + 1]
    return items


def _distinct_labels(code: Code) -> dict[int, list[str]]:
    addresses = {label: address for address, each in enumerate(code.annotations) for label in each.labels}
    labels: dict[int, list[str]] = {}
    for label, address in addresses.items():
        labels.setdefault(address, []).append(label)
    return labels
