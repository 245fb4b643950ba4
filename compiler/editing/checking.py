"""Elaborates all that a file declares, for its errors and warnings, and for the type of each name.

No back end runs, so a program that does not fit its machine is not found here.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pairc.isa import AnyMachine, Diagnostic, Location, Machine, PaircError

from ..builds import UNLIMITED
from ..driver import diagnosing
from ..errors import CompileError
from ..frontend import Mode, Reported, WideWords, syntax
from ..moduli import with_own_moduli
from .observer import Fact, Found, Notes, Observer
from .sources import EditedModules
from .symbols import Symbol


@dataclass
class Analysis:
    """Each diagnostic has a place in the file itself. `facts` are by line and column."""

    errors: list[Diagnostic] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    facts: dict[tuple[int, int], Fact] = field(default_factory=dict)


def analyse(path: Path, library: Path, machine: AnyMachine | PaircError) -> Analysis:
    """An error may stand for the machine, if none could be chosen. The library's files are only read."""
    analysis = Analysis()
    modules = EditedModules(path, library, "core" if isinstance(machine, PaircError) else machine.description.library)
    errors: list[CompileError] = []
    try:
        with diagnosing(modules, errors):
            if modules.load_main().is_library:
                return analysis
            if isinstance(machine, PaircError):
                return Analysis(warnings=[_unchecked(each) for each in machine.diagnostics])
            _elaborate(modules, machine, errors, Notes(analysis.facts))
    except PaircError as error:
        # A function's error is met again in each program that calls it.
        placed = (_in_own_file(each, path, modules) for each in error.diagnostics)
        analysis.errors = list({(each.message, each.location): each for each in placed}.values())
    analysis.warnings = [_in_own_file(each, path, modules) for each in modules.warnings()]
    return analysis


def members_at(path: Path, library: Path, machine: AnyMachine, line: int, column: int) -> list[Symbol]:
    """What may stand in the place of the member that is named here."""
    modules = EditedModules(path, library, machine.description.library)
    try:
        with suppress(PaircError), diagnosing(modules, errors := list[CompileError]()):
            main = modules.load_main()
            nodes = (node for declaration in (*main.declarations, *main.tests) for node in declaration.walk())
            for node in nodes:
                if isinstance(node, syntax.Member) and (node.location.line, node.location.column) == (line, column):
                    _elaborate(modules, machine, errors, Notes({}, wanted=node.target))
    except Found as found:
        return found.members
    return []


def _unchecked(reason: Diagnostic) -> Diagnostic:
    return Diagnostic(f"this file is not checked, since {reason.message}", hint=reason.hint)


def _in_own_file(diagnostic: Diagnostic, path: Path, modules: EditedModules) -> Diagnostic:
    """What is wrong in another file is shown at the call or the `use` that leads there."""
    where = diagnostic.location
    if where is None or Path(where.file).resolve() == path.resolve():
        return diagnostic
    places = [note.location for note in diagnostic.notes if note.location and note.location.file == str(path)]
    for use, module in modules.uses.items():
        if module is None or any(str(each.path) == where.file for each in module.visible):
            places.append(Location(str(path), use.location.line, use.location.column))
    message = f"in {Path(where.file).name}: {diagnostic.message}"
    notes = (replace(diagnostic, notes=()), *diagnostic.notes)
    return Diagnostic(message, next(iter(places), None), hint=diagnostic.hint, notes=notes)


def _elaborate(modules: EditedModules, machine: AnyMachine, errors: list[CompileError], notes: Notes) -> None:
    if isinstance(machine, Machine):
        machine = with_own_moduli(machine, modules, {})
    try:
        _elaborate_each(modules, machine, errors, notes, Mode())
    except WideWords:
        errors.clear()
        _elaborate_each(modules, machine, errors, notes, Mode(wide_words=True))


def _elaborate_each(
    modules: EditedModules, machine: AnyMachine, errors: list[CompileError], notes: Notes, mode: Mode
) -> None:
    """Each program has errors of its own, so that one's do not keep another's secrets from being followed."""
    main = modules.load_main()
    # None stands for the declarations that are neither a program nor a test.
    parts: list[syntax.Node | None] = [None, *main.programs, *main.tests]
    if wanted := notes.wanted:
        parts = [each for each in parts if each and wanted in each.walk()] or parts
    stream_from = machine.sizes["m2"] + 1 if isinstance(machine, Machine) else UNLIMITED
    for node in parts:
        own: list[CompileError] = []
        try:
            if isinstance(node, syntax.Test):
                tested = replace(mode, rewriting=False, probing=frozenset({"assert", "print"}))
                Observer(modules, machine, own, tested, notes).program(node.as_program(), stream_from)
            elif isinstance(node, syntax.Program):
                pinned = replace(mode, pinned="pinned" in node.attributes)
                Observer(modules, machine, own, pinned, notes).program(node, stream_from)
            else:
                Observer(modules, machine, own, mode, notes).check_declarations()
        except Reported:
            pass
        except CompileError as error:
            own.append(error)
        errors += own
