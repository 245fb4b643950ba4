"""From symbolic statements to words: labels are resolved, and each statement is encoded."""

from collections.abc import Callable, Sequence

from pairc.isa import (
    Annotation,
    AnyMachine,
    Argument,
    Code,
    Diagnostic,
    EncodingError,
    Form,
    Image,
    Instruction,
    Level,
    LevelName,
    Machine,
    Program,
    Rom,
    Sources,
    did_you_mean,
    machine_of,
    stand_in,
    validate_image,
)

from .expansion import Errors
from .module import RAW_WORD, Item, Label, Module, Statement, UnlinkedProgram

# Gives a fault its place: from the item, the position of the argument at fault if any, the message and a hint.
Blame = Callable[[Item, int | None, str, str | None], Diagnostic]


def link(module: Module) -> Image:
    return Linker(machine_of(module.machine), _blame_origin(module.sources)).image(module)


def link_microcode(machine: Machine, items: Sequence[Item]) -> Code:
    """The words of a ROM. Its labels land in the annotations, where `micro` finds them."""
    return Linker(machine, _blame_origin({})).microcode(items)


def unmatched_loops(operations: Sequence[str]) -> list[int]:
    """The positions of each `next` without a loop above it, and of each loop without a `next` below it."""
    open_loops, strays = [], []
    for position, operation in enumerate(operations):
        if operation in ("loop", "loopword"):
            open_loops.append(position)
        elif operation == "next" and open_loops:
            open_loops.pop()
        elif operation == "next":
            strays.append(position)
    return strays + open_loops


def rom_labels(rom: Rom) -> dict[str, int]:
    """A routine's name serves as a label of its entry, unless the code has a label of that name."""
    labels = {routine.name: routine.entry for routine in rom.routines}
    for address, annotation in enumerate(rom.code.annotations):
        for label in annotation.labels:
            labels[label] = address
    return labels


class Linker:
    def __init__(self, machine: AnyMachine, blame: Blame) -> None:
        self._machine = machine
        self._blame = blame
        self._errors = Errors()
        self._rom_labels: dict[str, int] = {}
        self._invented_labels: frozenset[str] = frozenset()

    def image(self, module: Module) -> Image:
        self._invented_labels = module.invented_labels
        self._rom_labels = rom_labels(module.rom)
        image = Image(
            module.machine,
            module.rom,
            self._program(module.program, self._machine),
            {name: self._program(unit, self._machine) for name, unit in module.checks.items()},
            self._program(module.instrumented, stand_in(self._machine)) if module.instrumented else None,
            module.probes,
            module.sources,
        )
        self._errors.raise_any()
        validate_image(image, self._machine)
        return image

    def microcode(self, items: Sequence[Item]) -> Code:
        self._rom_labels = self._labels(items)
        code = self._code(self._machine, "microcode", items, self._rom_labels, [])
        self._errors.raise_any()
        return code

    def _program(self, unit: UnlinkedProgram, machine: AnyMachine) -> Program:
        labels = [self._labels(items) for items in unit.overlays]
        overlays = []
        for items, own in zip(unit.overlays, labels, strict=True):
            overlays.append(self._code(machine, "instruction", items, own, labels))
        return Program(unit.name, unit.signature, tuple(overlays), dict(sorted(unit.data.items())), unit.tables)

    def _labels(self, items: Sequence[Item]) -> dict[str, int]:
        labels: dict[str, int] = {}
        address = 0
        for item in items:
            if isinstance(item, Statement):
                address += 1
            elif item.name in labels:
                self._fault(item, f"the label `{item.name}` is defined twice")
            else:
                labels[item.name] = address
        return labels

    def _code(
        self,
        machine: AnyMachine,
        name: LevelName,
        items: Sequence[Item],
        labels: dict[str, int],
        overlays: list[dict[str, int]],
    ) -> Code:
        level = machine.level(name)
        statements = [item for item in items if isinstance(item, Statement)]
        if not self._fits(level, machine.code_sizes[name], statements):
            return Code()
        words, annotations, names = [], [], []
        for item in items:
            if isinstance(item, Label):
                if item.name not in self._invented_labels:
                    names.append(item.name)
                continue
            words.append(self._word(level, item, labels, overlays))
            annotations.append(Annotation(tuple(names), item.origin, item.bindings, item.declassifies, item.stop))
            names = []
        operations = [form.operation if (form := level.forms.get(each.mnemonic)) else "" for each in statements]
        for position in unmatched_loops(operations):
            stray = operations[position] == "next"
            self._fault(statements[position], "this `next` ends no loop" if stray else "this loop has no `next`")
        return Code(tuple(words), tuple(annotations))

    def _fits(self, level: Level, room: int, statements: list[Statement]) -> bool:
        memory, hint = "microcode ROM", None
        if level.name == "instruction":
            memory = "instruction memory"
            if "overlay" in level.forms:
                hint = "move some to another `.overlay`"
        if len(statements) > room:
            message = f"the {memory} holds {room} words, and this code has {len(statements) - room} more"
            self._fault(statements[room], message, hint=hint)
        return len(statements) <= room

    def _word(self, level: Level, statement: Statement, labels: dict[str, int], overlays: list[dict[str, int]]) -> int:
        try:
            if statement.mnemonic == RAW_WORD:
                match statement.arguments:
                    case (int(word),) if 0 <= word < 1 << level.bits:
                        return word
                raise EncodingError(f"`{RAW_WORD}` takes one number of {level.bits} bits", 0)
            form = level.forms.get(statement.mnemonic)
            if form is None:
                raise EncodingError(f"there is no {level.name} word `{statement.mnemonic}`")
            if len(statement.arguments) != len(form.fields):
                wanted = ", ".join(field.letter for field in form.fields) or "none"
                raise EncodingError(f"`{form.mnemonic}` has the wrong number of operands: it takes {wanted}")
            arguments: list[Argument] = []
            for position, argument in enumerate(statement.arguments):
                if isinstance(argument, str):
                    known, place = self._reach(form, position, arguments, labels, overlays)
                    if argument not in known:
                        message = f"there is no label `{argument}`{place}"
                        self._fault(statement, message, position, did_you_mean(argument, known))
                    argument = known.get(argument, 0)
                arguments.append(argument)
            return level.encode(Instruction(form, tuple(arguments), statement.returns))
        except EncodingError as error:
            self._fault(statement, str(error), error.position)
            return 0

    def _reach(
        self, form: Form, position: int, before: list[Argument], own: dict[str, int], overlays: list[dict[str, int]]
    ) -> tuple[dict[str, int], str]:
        """The labels that a field can name, and where a message says that they are."""
        if form.fields[position].letter == "u":
            return self._rom_labels, " in the ROM"
        if form.operation != "overlay" or not before:
            return own, " in this overlay" if len(overlays) > 1 else ""
        number = before[0]
        if not isinstance(number, int) or not 0 <= number < len(overlays):
            raise EncodingError(f"there is no overlay {number}", 0)
        return overlays[number], f" in overlay {number}"

    def _fault(self, item: Item, message: str, position: int | None = None, hint: str | None = None) -> None:
        self._errors.add(self._blame(item, position, message, hint))


def _blame_origin(sources: Sources) -> Blame:
    def blame(item: Item, position: int | None, message: str, hint: str | None) -> Diagnostic:
        if isinstance(item, Label):
            return Diagnostic(message, hint=hint)
        message = f"{message} (in `{item}`)"
        if not item.origin:
            return Diagnostic(message, hint=hint)
        where = item.origin[-1].location
        return Diagnostic(message, where, sources.get(where.file, {}).get(where.line), hint)

    return blame
