"""Assembly text to an image: what each directive and each word's line does."""

import re
from collections import ChainMap
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, repeat
from pathlib import Path

from pairc.isa import (
    DEFAULT_MACHINE,
    UNIVERSAL_MACHINE,
    AnyDescription,
    AnyMachine,
    Binding,
    Diagnostic,
    Image,
    Level,
    Machine,
    Operand,
    PaircError,
    Rom,
    Sources,
    description_from_json,
    did_you_mean,
    located,
    machine_of,
    microcoded,
    read_description,
    read_rom,
    shipped_machines,
    shipped_roms,
    stand_in,
    standard_rom,
    warn,
    with_settings,
)

from .ambiguity import Ambiguities, LineContext
from .debug_notes import NoteReader
from .expansion import EXPANSION_DIRECTIVES, MAX_ERRORS, Errors, Expander, Site
from .expressions import Evaluator, Value, bind, describe, unkeyed
from .linker import Linker, rom_labels
from .module import RAW_WORD, Item, Label, Module, Statement
from .sections import Definition, MicrocodeSection, ProgramSection, Section
from .syntax import Argument, LineError, Name, Node, parse_line
from .type_syntax import predefined_types, read_type

STREAM_DIRECTIONS = {"receive": "input", "send": "output"}
DEFINING_DIRECTIVES = (".input", ".output", ".data", ".reserve", ".constant")


def assemble(
    text: str,
    path: Path | str = "program.s",
    machine: AnyMachine | None = None,
    *,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, str] | None = None,
) -> Image:
    """The image that `text` describes. `path` names it in messages, and included files are found beside it.

    `machine` takes the place of the text's `.machine` and `.set` lines, `settings` come after those, and each of
    `defines` takes the place of a `.const`.
    """
    with located(path):
        return _Reader(Path(path), machine, settings or {}, defines or {}).read(text)


class _Reader:
    def __init__(
        self, path: Path, machine: AnyMachine | None, settings: Mapping[str, object], defines: Mapping[str, str]
    ) -> None:
        self._path = path
        self._given_machine = machine
        self._settings = settings
        self._defines = defines
        self._description: AnyDescription | None = None
        self._moduli: dict[str, int] = {}
        self._rom: Rom | None = None
        self._program: ProgramSection | None = None
        self._checks: dict[str, ProgramSection] = {}
        self._instrumented: ProgramSection | None = None
        self._microcode: MicrocodeSection | None = None
        self._current: Section | None = None
        self._constants: dict[str, Value] = {}
        self._constant_definitions: dict[str, Definition] = {}
        self._ambiguities = Ambiguities()
        self._types: dict[str, Value] = {}
        self._routines: list[Site] = []
        self._declassify: Site | None = None
        self._sites: dict[int, Site] = {}
        self._notes = NoteReader()
        self._errors = Errors()
        self._expander = Expander(self._scope, self._errors)
        self._directives: dict[str, Callable[[Site, tuple[Argument, ...]], None]] = {
            ".machine": self._choose_machine,
            ".set": self._set,
            ".modulus": self._modulus,
            ".rom": self._choose_rom,
            ".const": self._const,
            ".type": self._type,
            ".program": self._open_program,
            ".check": self._open_check,
            ".instrumented": self._open_instrumented,
            ".microcode": self._open_microcode,
            ".overlay": self._open_overlay,
            ".input": self._port,
            ".output": self._port,
            ".data": lambda site, arguments: self._in_program().add_data(arguments, self._scope(site)),
            ".table": lambda site, arguments: self._in_program().open_table(arguments, self._scope(site)),
            ".entry": lambda site, arguments: self._in_program().add_entry(arguments, self._scope(site)),
            ".reserve": lambda site, arguments: self._in_program().reserve(arguments, self._scope(site)),
            ".constant": lambda site, arguments: self._in_microcode().add_constants(arguments, self._scope(site)),
            ".routine": self._routine,
            ".declassify": self._mark_declassified,
            ".debug": lambda site, arguments: self._notes.read(_verbatim(arguments), arguments[0].column),
        }

    def read(self, text: str) -> Image:
        for site in self._expander.expand(text, self._path):
            try:
                self._line(site)
            except LineError as error:
                self._errors.at(site, error)
        if self._declassify:
            self._errors.at(self._declassify, LineError("no word follows this `.declassify`"))
        self._errors.raise_any()
        for name in sorted(self._defines.keys() - self._constants.keys()):
            hint = did_you_mean(name, self._constants)
            raise PaircError(Diagnostic(f"there is no `.const {name}` to define", hint=hint))
        if not self._program or not any(isinstance(item, Statement) for item in self._program.overlays[0]):
            raise PaircError(Diagnostic("the program has no instructions", hint="the shortest is `halt`"))
        warnings = [*self._expander.warnings, *self._ambiguities.judge(self._errors, self._microcode)]
        self._errors.raise_any()
        image = self._link(self._program)
        warn(*list(dict.fromkeys(warnings))[:MAX_ERRORS])
        return image

    @cached_property
    def _machine(self) -> AnyMachine:
        """Fixed by the first line that needs it."""
        machine = self._bare_machine
        if self._moduli and isinstance(machine, Machine) and machine.loadable:
            return machine.with_moduli(self._moduli)
        if not machine.moduli:
            message = f"the usual moduli of {machine.name} do not fit it, and the file gives no others"
            raise PaircError(Diagnostic(message, hint="write `.modulus p = NUMBER` at the top"))
        return machine

    @cached_property
    def _bare_machine(self) -> AnyMachine:
        """Without the file's own moduli."""
        if self._given_machine and not self._settings:
            return self._given_machine
        chosen = self._given_machine.description if self._given_machine else self._description
        return machine_of(with_settings(chosen or read_description(DEFAULT_MACHINE), self._settings))

    @cached_property
    def _predefined(self) -> dict[str, Value]:
        return {**predefined_types(self._machine)}

    def _scope(self, site: Site, *, types_first: bool = False) -> Evaluator:
        # A name is looked for in the open section, then in the ROM, then among the file's constants.
        tables = [section.symbols for section in (self._current, self._microcode) if section]
        tables.append(self._constants)
        types = [self._types, self._predefined]
        symbols = ChainMap(*types, *tables) if types_first else ChainMap(*tables, *types)
        scope = Evaluator(symbols, site.local, self._machine.word_bits)
        if site.source.line.note is None:
            context = LineContext(site, self._current, self._microcode, self._constant_definitions)
            scope.on_name = partial(self._ambiguities.name, context)
            scope.on_place = partial(self._ambiguities.place, context)
        return scope

    def _line(self, site: Site) -> None:
        line = site.source.line
        for label in line.labels:
            self._add(Label(self._scope(site).text(label)), site)
        if line.head in self._directives:
            self._directives[line.head](site, line.arguments)
            if line.head in DEFINING_DIRECTIVES and (name := line.arguments[0].key):
                self._ambiguities.definition(site, name)
        elif line.head and line.head not in EXPANSION_DIRECTIVES and line.head not in self._expander.macros:
            self._word(site)

    def _add(self, item: Item, site: Site) -> None:
        self._section().overlays[-1].append(item)
        self._sites[id(item)] = site

    def _word(self, site: Site) -> None:
        line, level = site.source.line, self._level()
        declassifies, self._declassify = self._declassify is not None, None
        mnemonic = line.head if line.head == RAW_WORD else line.head.removesuffix(".ret")
        if mnemonic != RAW_WORD and mnemonic not in level.forms:
            raise self._unknown(line.head, mnemonic, level)
        letters, direction = [], None
        if form := level.forms.get(mnemonic):
            letters = [field.letter for field in form.fields]
            direction = STREAM_DIRECTIONS.get(form.operation)
        scope = self._scope(site)
        arguments: list[Operand | int | str] = []
        for node, letter in zip(unkeyed(line.arguments), chain(letters, repeat("")), strict=False):
            if letter in ("t", "u"):
                arguments.append(self._target(site, node, scope))
            elif letter == "n" and direction:
                arguments.append(self._stream(site, node, scope, direction))
            else:
                arguments.append(_operand(node, scope))
        self._add(Statement(mnemonic, tuple(arguments), mnemonic != line.head, declassifies=declassifies), site)

    def _target(self, site: Site, node: Node, scope: Evaluator) -> Operand | int | str:
        if isinstance(name := scope.resolve(node), Name):
            if name.text not in self._constants:
                return name.text
            self._ambiguities.constant_target(site, self._section(), name)
        return _operand(node, scope)

    def _stream(self, site: Site, node: Node, scope: Evaluator, direction: str) -> Operand | int:
        """Inputs and outputs are numbered apart, so a name is looked for among those that the word moves."""
        if isinstance(name := scope.resolve(node), Name):
            for definition in self._section().definitions.get(name.text, ()):
                kind = "input" if definition.kind == "table" else definition.kind
                if kind == direction and isinstance(definition.value, int):
                    return definition.value
            self._ambiguities.foreign_stream(site, self._section(), name)
        return _operand(node, scope)

    def _unknown(self, head: str, mnemonic: str, level: Level) -> LineError:
        if head.startswith("."):
            hint = did_you_mean(head, [*self._directives, *EXPANSION_DIRECTIVES, RAW_WORD])
            return LineError(f"there is no directive `{head}`", hint=hint)
        for other in self._machine.levels.values():
            if mnemonic in other.forms:
                hint = f"only {other.name} words have it"
                break
        else:
            hint = did_you_mean(mnemonic, [*level.forms, *self._expander.macros])
        return LineError(f"there is no {level.name} word or macro `{mnemonic}`", hint=hint)

    def _level(self) -> Level:
        section = self._section()
        return section.machine.microcode if isinstance(section, MicrocodeSection) else section.machine.instruction

    def _section(self) -> Section:
        """The open section. A file that opens none is one program, named after the file."""
        if self._current is None:
            name = re.sub(r"^(?=\d|$)|[^A-Za-z0-9_]", "_", self._path.stem)
            self._current = self._program = ProgramSection(name, self._machine)
        return self._current

    def _in_program(self) -> ProgramSection:
        section = self._section()
        if not isinstance(section, ProgramSection):
            raise LineError("this belongs in a program, not in microcode", hint="write `.program NAME` above it")
        return section

    def _in_microcode(self) -> MicrocodeSection:
        if not isinstance(self._current, MicrocodeSection):
            raise LineError("this belongs in microcode", hint="write `.microcode` above it")
        return self._current

    def _choose_machine(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        if self._description or "_bare_machine" in vars(self):
            raise LineError("`.machine` must come first, and once")
        if not self._given_machine:
            name = _verbatim(arguments)
            with site.blamed(arguments[0].column):
                if name.startswith("{"):
                    self._description = description_from_json(name)
                else:
                    self._description = read_description(_beside(site, name, shipped_machines()))
                machine_of(self._description)

    def _set(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        if "_bare_machine" in vars(self):
            raise LineError("`.set` must come right after `.machine`")
        key, node = _definition(arguments, ".set m2 = 128")
        value = node.text if isinstance(node, Name) else Evaluator({}, {}, 0).number(node)
        if not self._given_machine:
            with site.blamed(key.column):
                description = self._description or read_description(DEFAULT_MACHINE)
                self._description = with_settings(description, {key.text: value})

    def _modulus(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        if "_machine" in vars(self):
            raise LineError("`.modulus` must come right after `.machine` and `.set`")
        name, node = _definition(arguments, ".modulus p = 2 ** 255 - 19")
        with site.blamed(name.column):
            machine = microcoded(self._bare_machine, "`.modulus`")
        modulus, number = Evaluator({}, {}, 0).number(node), len(self._moduli)
        if name.text in self._moduli:
            raise LineError(f"the modulus `{name.text}` is defined twice", name.column)
        if not machine.loadable and machine.moduli[number : number + 1] != (modulus,):
            message = f"this is not modulus {number} of the machine {machine.name}, which loads no others"
            raise LineError(message, node.column, f"write `.machine {UNIVERSAL_MACHINE}`")
        if not machine.can_reduce_by(modulus):
            raise LineError(f"a modulus must be odd, at least 3, and below 2^{machine.word_bits}", node.column)
        if number == machine.modulus_slots:
            raise LineError(f"the machine holds {number} moduli", name.column, "raise its `loadable_moduli`")
        self._moduli[name.text] = modulus

    def _choose_rom(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        self._refuse_second(self._rom or self._microcode, "ROM")
        with site.blamed(arguments[0].column):
            self._rom = read_rom(_beside(site, _verbatim(arguments), shipped_roms()))

    def _const(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        name, node = _definition(arguments, ".const ROUNDS = 4")
        in_body = any(caller.source.line.head != ".include" for caller in site.callers())
        if name.text in (site.local if in_body else self._constants):
            raise LineError(f"`{name.text}` is defined twice", name.column)
        if in_body:
            site.local[name.text] = self._scope(site).value(node)
            return
        value = self._defined(name, site) if name.text in self._defines else self._scope(site).value(node)
        self._constants[name.text] = value
        self._constant_definitions[name.text] = Definition("constant", name, value)

    def _defined(self, name: Name, site: Site) -> Value:
        text = self._defines[name.text]
        try:
            return self._scope(site).value(bind(parse_line(f"_ {text}").arguments, ["value"], 0)["value"])
        except LineError as error:
            raise LineError(f"`{name.text}` cannot be defined as `{text}`: {error}", name.column) from None

    def _type(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        symbol, node = _definition(arguments[:1], ".type Pair = record(a: Fp, b: Fp)")
        scope = self._scope(site, types_first=True)
        name = scope.text(bind(arguments[1:], [], 0, ["name"]).get("name", symbol))
        if symbol.text in self._types:
            raise LineError(f"the type `{symbol.text}` is defined twice", symbol.column)
        self._types[symbol.text] = read_type(name, node, scope)

    def _port(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        section = self._in_program()
        ports = section.inputs if site.source.line.head == ".input" else section.outputs
        section.add_port(ports, arguments, self._scope(site, types_first=True))

    def _open_program(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        self._refuse_second(self._program, "program")
        self._current = self._program = self._named_section(site, arguments, self._machine)

    def _open_instrumented(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        self._refuse_second(self._instrumented, "instrumented program")
        self._current = self._instrumented = self._named_section(site, arguments, stand_in(self._machine))

    def _open_check(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        given, scope = bind(arguments, ["type"], 0, ["name"]), self._scope(site)
        type_name = scope.text(given["type"])
        self._refuse_second(self._checks.get(type_name), f"check of {type_name}")
        name = scope.text(given["name"]) if "name" in given else f"check_{type_name}"
        self._current = self._checks[type_name] = ProgramSection(name, self._machine)

    def _open_microcode(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        self._refuse_second(self._rom or self._microcode, "ROM")
        name = self._scope(site).text(bind(arguments, ["name"], 0)["name"]) if arguments else ""
        with site.blamed(site.source.line.column):
            self._current = self._microcode = MicrocodeSection(name, microcoded(self._machine, "`.microcode`"))

    def _open_overlay(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        overlays = self._in_program().overlays
        node = bind(arguments, ["number"], 0)["number"]
        number = self._scope(site).number(node)
        if number == len(overlays):
            overlays.append([])
        elif number != 0 or overlays != [[]]:
            raise LineError(f"overlays come in order, and the next is {len(overlays)}", node.column)

    def _named_section(self, site: Site, arguments: tuple[Argument, ...], machine: AnyMachine) -> ProgramSection:
        return ProgramSection(self._scope(site).text(bind(arguments, ["name"], 0)["name"]), machine)

    def _refuse_second(self, first: object, what: str) -> None:
        if first is not None:
            raise LineError(f"a file has only one {what}, and this one has begun above")

    def _routine(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        self._in_microcode()
        self._routines.append(site)

    def _mark_declassified(self, site: Site, arguments: tuple[Argument, ...]) -> None:
        bind(arguments, [], 0)
        self._declassify = site

    def _link(self, program: ProgramSection) -> Image:
        sections = [each for each in (program, *self._checks.values(), self._instrumented, self._microcode) if each]
        called = _call_arguments(sections)
        for section in sections:
            sources = self._notes.rom_sources if section is self._microcode else self._notes.sources
            self._annotate(section, sources, called)
        self._errors.raise_any()
        linker = Linker(self._machine, self._blame)
        module = Module(
            self._machine.description,
            self._link_rom(linker),
            program.unit(),
            {name: section.unit() for name, section in self._checks.items()},
            self._instrumented.unit() if self._instrumented else None,
            tuple(self._notes.probes),
            self._notes.sources,
            frozenset(self._notes.invented_labels),
        )
        return linker.image(module)

    def _annotate(self, section: Section, sources: Sources, called: Container[object]) -> None:
        """Give each word the note that it names, or else its own line as origin. A called label starts a function."""
        for overlay in section.overlays:
            function = section.name or "microcode"
            for position, item in enumerate(overlay):
                if isinstance(item, Label):
                    if item.name in called:
                        function = item.name
                    continue
                site = self._sites.pop(id(item))
                note = site.source.line.note
                bindings: tuple[Binding, ...] = ()
                stop = None
                if note is None:
                    origin = site.origin(function)
                    for frame in origin:
                        where = frame.location
                        text = self._expander.texts[where.file][where.line - 1]
                        sources.setdefault(where.file, {})[where.line] = text
                elif note in self._notes.notes:
                    origin, bindings, stop = self._notes.notes[note]
                else:
                    origin = ()
                    self._errors.at(site, LineError(f"there is no debug note @{note}", hint=f"delete `@{note}`"))
                overlay[position] = replace(item, origin=origin, bindings=bindings, stop=stop)
                self._sites[id(overlay[position])] = site

    def _link_rom(self, linker: Linker) -> Rom:
        section = self._microcode
        if section is None:
            is_shipped = self._machine.standard_rom in shipped_roms()
            return self._rom or (standard_rom(self._machine) if is_shipped else Rom())
        code = linker.microcode(section.overlays[0])
        labels, routines = rom_labels(Rom(code=code)), []
        for site in self._routines:
            try:
                routines.append(section.routine(site.source.line.arguments, self._scope(site), labels))
            except LineError as error:
                self._errors.at(site, error)
        self._errors.raise_any()
        return Rom(section.name, code, tuple(section.constants), tuple(routines), self._notes.rom_sources)

    def _blame(self, item: Item, position: int | None, message: str, hint: str | None) -> Diagnostic:
        site = self._sites[id(item)]
        line = site.source.line
        if isinstance(item, Label):
            return site.diagnostic(message, line.labels[0].column, hint)
        column = 0
        if position is not None and position < len(line.arguments):
            column = line.arguments[position].column
        return site.diagnostic(message, column, hint)


def _call_arguments(sections: Iterable[Section]) -> set[object]:
    arguments: set[object] = set()
    for section in sections:
        for item in chain.from_iterable(section.overlays):
            if isinstance(item, Statement) and item.mnemonic.startswith(("call", "micro")):
                arguments.update(item.arguments)
    return arguments


def _operand(node: Node, scope: Evaluator) -> Operand | int:
    value = scope.value(node)
    if not isinstance(value, Operand | int):
        raise LineError(f"expected an operand or a number, not {describe(value)}", node.column)
    return value


def _definition(arguments: tuple[Argument, ...], example: str) -> tuple[Name, Node]:
    if len(arguments) != 1 or not arguments[0].key:
        raise LineError("expected one name and its value", hint=f"write `{example}`")
    return arguments[0].key, arguments[0].value


def _verbatim(arguments: tuple[Argument, ...]) -> str:
    name = arguments[0].value
    assert isinstance(name, Name)
    return name.text


def _beside(site: Site, name: str, shipped: list[str]) -> str | Path:
    """A shipped thing's name as it is, or a file's path as seen from the line's own folder."""
    return name if name in shipped or not Path(name).suffix else site.source.path.parent / name
