"""The tests of a source file: what they are, their builds, and the values on which they run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from pairc.isa import AnyMachine, Diagnostic, Location, ParallelMachine, microcoded

from .builds import Options
from .driver import built, diagnosing
from .errors import CompileError
from .frontend import Case, Drawing, Elaborator, Mode, Modules, Reported, Test
from .frontend.modules import place
from .moduli import with_own_moduli
from .testing import BuiltTest, build_test


def find_tests(path: Path, library: Path) -> list[Test]:
    """Those of the file itself, and none of the files that it uses."""
    modules = Modules(path, library)
    by_name: dict[str, Test] = {}
    with diagnosing(modules, []):
        for test in modules.load_main().tests:
            if (first := by_name.setdefault(test.name, test)) is not test:
                notes = (("the first is here", place(first)),)
                raise CompileError(f"two tests are named `{test.name}`", place(test), notes=notes)
    return list(by_name.values())


class Suite:
    """An error in the file's declarations is raised at once. One in a test is raised when that test is asked for."""

    def __init__(self, path: Path, machine: AnyMachine, options: Options) -> None:
        if options.microcode != "standard":
            microcoded(machine, "`--microcode`")
        self._path = path
        self._machine = machine
        self._options = options
        self._modules, self._errors = self._new_modules(), list[CompileError]()
        self._drawing = Drawing(built(self._modules, self._errors, self._checked_declarations))

    def builds(self, test: Test) -> list[BuiltTest]:
        modules, errors = self._new_modules(), list[CompileError]()
        return built(modules, errors, partial(build_test, modules, self._machine, self._options, errors, test))

    def cases(self, test: Test, count: int, seed: int) -> Iterator[Case]:
        """Each is drawn as it is asked for, so a failure comes early and a long campaign takes no memory."""
        cases = self._drawing.cases(test.as_program(), count, seed)
        while True:
            self._errors.clear()
            with diagnosing(self._modules, self._errors):
                case = next(cases, None)
            if case is None:
                return
            yield case

    def located(self, diagnostic: Diagnostic) -> Diagnostic:
        """With each file as the user would name it, and not as an image does."""
        location = diagnostic.location
        if location and (module := self._modules.by_name.get(location.file)):
            location = Location(str(module.path), location.line, location.column)
        return replace(diagnostic, location=location, notes=tuple(map(self.located, diagnostic.notes)))

    def at(self, location: Location, message: str, hint: str | None = None) -> Diagnostic:
        line = self._modules.by_name[location.file].lines[location.line - 1]
        return self.located(Diagnostic(message, location, line, hint))

    def _new_modules(self) -> Modules:
        return Modules(self._path, self._options.library, self._machine.description.library)

    def _checked_declarations(self, _: bool) -> Elaborator:
        """Its Words are wide from the start, since it only computes on constants, where that costs nothing."""
        machine, defines = self._machine, self._options.defines
        if not isinstance(machine, ParallelMachine):
            machine = with_own_moduli(machine, self._modules, defines)
        elaborator = Elaborator(self._modules, machine, defines, self._errors, Mode(rewriting=False, wide_words=True))
        elaborator.check_declarations()
        if self._errors:
            raise Reported
        return elaborator
