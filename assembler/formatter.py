"""A module as assembly text that a person can read and edit, and that assembles to the module's own image."""

from collections.abc import Iterator, Sequence

import msgspec

from pairc.isa import (
    AnyDescription,
    Code,
    Description,
    Location,
    Port,
    Rom,
    Routine,
    Sources,
    changed_settings,
    machine_of,
    read_description,
    read_rom,
    shipped_machines,
    shipped_roms,
)

from .debug_notes import NoteWriter
from .module import Item, Label, Module, UnlinkedProgram
from .syntax import spell
from .type_syntax import TypeWriter
from .unlinker import unlink_microcode

NOTE_COLUMN = 64


def format_module(module: Module) -> str:
    return _Formatter(module).text()


def source_line(where: Location, sources: Sources) -> str:
    return _one_line(f"{where.file}:{where.line}: {sources.get(where.file, {}).get(where.line, '')}")


class _Formatter:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._machine = machine_of(module.machine)
        self._types = TypeWriter(self._machine)
        self._notes = NoteWriter()

    def text(self) -> str:
        module, rom = self._module, self._module.rom
        shipped = rom.name in shipped_roms() and read_rom(rom.name) == rom
        body = [*self._unit(f".program {spell(module.program.name)}", module.program)]
        if not shipped and "microcode" in self._machine.levels:
            body += self._rom(rom)
        for name, unit in module.checks.items():
            body += ["", f"; Only the simulator runs this: it checks an input of the type {_one_line(name)}."]
            body += self._unit(f".check {spell(name)}, name = {spell(unit.name)}", unit)
        if module.instrumented:
            body += ["", "; Only the simulator runs this: the program again, with its prints and asserts."]
            body += self._unit(f".instrumented {spell(module.instrumented.name)}", module.instrumented)
        # Writing the body has gathered the types and the notes that stand around it.
        lines = _machine_lines(module.machine)
        if isinstance(module.machine, Description) and self._machine.loadable:
            lines += [f".modulus {spell(name)} = {text}" for name, text in module.machine.moduli.items()]
        if shipped:
            lines.append(f".rom {rom.name}")
        lines += [*self._types.lines, "", *body, ""]
        lines.append(
            "; The debug table. A word with `@n` has note n; a word without one is traced to its line in this file."
        )
        lines += self._notes.lines(module, {} if shipped else rom.sources)
        return "\n".join(lines) + "\n"

    def _unit(self, heading: str, unit: UnlinkedProgram) -> Iterator[str]:
        yield heading
        for port in unit.signature.inputs:
            yield self._port(".input ", port)
        for port in unit.signature.outputs:
            yield self._port(".output", port)
        for address, word in sorted(unit.data.items()):
            yield f".data {word:#x}, at = {self._machine.data}[{address}]"
        for number, table in enumerate(unit.tables, len(unit.signature.inputs)):
            index = "" if table.index is None else f" index = {self._machine.data}[{table.index}]"
            yield f".table{index}  ; `receive` names it {number}"
            for entry in table.entries:
                yield f".entry {', '.join(map(hex, entry))}"
        for number, items in enumerate(unit.overlays):
            yield ""
            if len(unit.overlays) > 1:
                yield f".overlay {number}"
            yield from self._code(items, self._module.sources)

    def _port(self, directive: str, port: Port) -> str:
        options = {
            "secret": port.secret,
            "random": port.random,
            "untrusted": port.untrusted,
            "verdict": port.verdict,
            "stream": port.address is None,
            f"length = {port.length}": port.address is None and port.length is not None,
            f"shares = {port.shares}": port.shares != 1,
            f"at = {self._machine.data}[{port.address}]": port.address is not None,
        }
        chosen = ", ".join(option for option, applies in options.items() if applies)
        return f"{directive} {spell(port.name)}: {self._types.spell(port.type)}, {chosen}"

    def _rom(self, rom: Rom) -> Iterator[str]:
        items = unlink_microcode(self._machine, rom.code)
        yield ""
        yield f".microcode {spell(rom.name)}"
        for number, word in enumerate(rom.constants):
            yield f".constant {word:#x}  ; c[{number}]"
        for routine in rom.routines:
            yield _routine(routine, rom.code)
        yield from self._code(items, rom.sources)

    def _code(self, items: Sequence[Item], sources: Sources) -> Iterator[str]:
        shown = None
        for item in items:
            if isinstance(item, Label):
                yield f"{spell(item.name)}:"
                continue
            where = item.origin[-1].location if item.origin else None
            if where and (where.file, where.line) != shown:
                shown = where.file, where.line
                yield f"    ; {source_line(where, sources)}"
            if item.declassifies:
                yield "    .declassify"
            yield f"    {item!s:<{NOTE_COLUMN}} @{self._notes.number(item.origin, item.bindings, item.stop)}"


def _machine_lines(description: AnyDescription) -> list[str]:
    """A shipped machine with its changed parameters, or else the whole description."""
    if description.name in shipped_machines():
        shipped = read_description(description.name)
        if isinstance(description, Description) and isinstance(shipped, Description) and description.loadable_moduli:
            # They have lines of their own.
            shipped = msgspec.structs.replace(shipped, moduli=description.moduli)
        settings = changed_settings(shipped, description)
        if settings is not None:
            lines = [f".machine {description.name}"]
            for key, value in settings.items():
                written = value if isinstance(value, int) else spell(str(value))
                lines.append(f".set {spell(key)} = {written}")
            return lines
    return [f".machine {msgspec.json.encode(description).decode()}"]


def _routine(routine: Routine, code: Code) -> str:
    labels = code.annotation(routine.entry).labels
    options = []
    # A routine starts at the label of its own name, unless it says otherwise.
    if not labels:
        options.append(f"entry = {routine.entry}")
    elif routine.name not in labels:
        options.append(f"entry = {spell(labels[0])}")
    for key in ("width", "modulus", "d", "x", "y"):
        options.append(f"{key} = {getattr(routine, key)}")
    options.append(f"clobbers = {list(routine.clobbers)}")
    options.append(f"may_alias = [{', '.join(routine.may_alias)}]")
    if routine.fingerprint:
        options.append(f"fingerprint = {spell(routine.fingerprint)}")
    return f".routine {spell(routine.name)}, {', '.join(options)}"


def _one_line(text: str) -> str:
    return " ".join(text.split())
