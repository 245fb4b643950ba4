"""A file and those that it uses, as far as they can be read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pairc.isa import LIBRARY_PREFIX, Diagnostic, Location, PaircError

from ..driver import diagnosing
from ..errors import CompileError, SyntaxErrors
from ..frontend import Module, Modules, syntax
from ..frontend.concrete import parse_concrete
from ..frontend.modules import MAX_SOURCE_CHARACTERS, Access
from ..frontend.parser import parse_file
from ..frontend.recovery import blanked, mended


def syntax_errors(text: str, path: Path) -> tuple[Diagnostic, ...]:
    if len(text) > MAX_SOURCE_CHARACTERS:
        return (Diagnostic(f"the file is larger than the limit of {MAX_SOURCE_CHARACTERS:,} characters"),)
    try:
        with diagnosing(Modules.of_text(text, path), []):
            parse_file(text, path.name)
    except PaircError as error:
        return error.diagnostics
    return ()


def repaired(text: str, path: Path) -> str:
    """A text that parses. What is left of the given one keeps its lines and columns."""
    if not syntax_errors(text, path):
        return text
    if len(text) > MAX_SOURCE_CHARACTERS:
        return ""
    text, _ = mended(text, path.name)
    try:
        parse_file(text, path.name)
    except SyntaxErrors:
        return "".join(map(_blank_if_faulty, map(str, parse_concrete(text).children[:-1])))
    except CompileError:
        return ""
    return text


def _blank_if_faulty(declaration: str) -> str:
    """The grammar allows more than the language does, such as any attribute."""
    try:
        parse_file(declaration, "")
    except CompileError:
        return blanked(declaration, 0, len(declaration))
    return declaration


class EditedModules(Modules):
    """A file of the library stays one when it is opened, with the others' private names in sight."""

    def __init__(self, source: Path, library: Path, machine_library: str) -> None:
        super().__init__(source, library, machine_library)
        # What each `use` of the edited file has brought; or None, if it has failed.
        self.uses: dict[syntax.Use, Module | None] = {}

    def load_main(self) -> Module:
        path = self._source.resolve()
        if path.is_relative_to(self._library):
            return self._load(path, LIBRARY_PREFIX + path.relative_to(self._library).as_posix(), 0)
        return super().load_main()

    def _use(self, user: Module, use: syntax.Use, depth: int) -> Module:
        if depth > 0:
            return super()._use(user, use, depth)
        self.uses[use] = None
        self.uses[use] = used = super()._use(user, use, depth)
        return used


class _TolerantModules(EditedModules):
    def _use(self, user: Module, use: syntax.Use, depth: int) -> Module:
        try:
            return super()._use(user, use, depth)
        except (CompileError, PaircError):
            return Module("", Path(), [])


class Source:
    """The file must parse. A `use` that fails brings nothing."""

    def __init__(self, path: Path, library: Path, machine_library: str = "core") -> None:
        self.library = library
        self.modules: EditedModules = _TolerantModules(path, library, machine_library)
        with suppress(CompileError):
            self.modules.load_main()
        self.main = next(iter(self.modules.by_name.values()))

    def in_sight(self, scope: Module | None = None) -> Iterator[syntax.Declaration]:
        """What the file may name, nearest first; or may name after a qualifier."""
        # After a name that is declared twice, the file is not through with its list.
        modules = scope.visible if scope else self.main.visible or self.modules.by_name.values()
        for module in modules:
            for node in module.declarations:
                if not isinstance(node, syntax.Declaration) or isinstance(node, syntax.Rewrite | syntax.Program):
                    continue
                if self.main.access(module, node.name) is Access.OPEN:
                    yield node

    def named_file(self, node: syntax.Node | None) -> Module | None:
        files = self.main.qualifiers.get(syntax.dotted(node), ()) if node else ()
        return next((module for module in files if module.name), None)

    def declared_at(self, location: Location) -> syntax.Declaration | syntax.Parameter | None:
        """A declaration, or the field of a record."""
        module = self.modules.by_name.get(location.file)
        for node in module.declarations if module else ():
            for each in (node, *node.fields) if isinstance(node, syntax.Record) else (node,):
                if each.location == location and isinstance(each, syntax.Declaration | syntax.Parameter):
                    return each
        return None

    def nodes_on(self, line: int) -> Iterator[tuple[syntax.Node, syntax.Node]]:
        """Each with the declaration that holds it."""
        for declaration in (*self.main.declarations, *self.main.tests):
            for node in declaration.walk():
                if node.location.line == line:
                    yield node, declaration
