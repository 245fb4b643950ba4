"""Source files: finding them by `use`, what each may see of the others, and quoting them in diagnostics."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from pathlib import Path

from pairc.isa import (
    LIBRARY_PREFIX,
    Diagnostic,
    Frame,
    Location,
    Origin,
    Sources,
    did_you_mean,
    is_other_file,
    read_text,
    storable,
)
from pairc.isa.memo import Shelf

from ..errors import CompileError
from . import syntax
from .parser import parse_file, parse_library_file

MAX_SOURCE_CHARACTERS = 2 << 20
MAX_USE_DEPTH = 64
# The compiler itself looks for these, wherever a type goes. So no file can keep them to itself.
HOOKS = ("convert", "to_wire", "from_wire", "is_valid", "example")
# Files of release 0.1's library that are gone, by the file that now brings what they had.
FORMER_FILES = {
    "bls12_381": ("compression", "endomorphisms", "gt", "lines", "pairing", "roots", "sextic", "subgroups"),
    "bn": ("fields", "gt", "miller"),
}
# The public types of release 0.1. A call of such a name made the type even beside a function of the user's.
FIRST_TYPES = (
    *("Fp", "Fq", "Fp2", "Fp6", "Fp12", "Quadratic", "Cubic", "GT", "Pairings"),
    *("Point", "Affine", "Edwards", "E1", "E2", "G1", "G2", "Jubjub", "CompressedG1", "CompressedG2"),
    *("SharedScalar", "SharedG2", "CarryMasks"),
)


class Access(Enum):
    OPEN = 1
    # Private to the library. Programs reached such names before it had any, so that is only warned of.
    TOLERATED = 2
    DENIED = 3


@dataclass(eq=False)
class Module:
    """One file. `name` is the same wherever the sources lie; it is what locations hold."""

    name: str
    path: Path
    lines: list[str]
    # Tests are kept apart, so that they cannot sway how a program is compiled.
    declarations: tuple[syntax.Node, ...] = ()
    tests: tuple[syntax.Test, ...] = ()
    names: dict[str, syntax.Declaration] = field(default_factory=dict)
    # Every module in sight, nearest first, with how many `use` steps away it is.
    visible: dict["Module", int] = field(default_factory=dict)
    # The files that it uses, by what may stand before a dot: each one's path, and each ending of that.
    qualifiers: dict[tuple[str, ...], list["Module"]] = field(default_factory=dict)
    # What its `export`s list, if it has any; and the modules that it sees whole, by `use private`.
    exports: set[str] | None = None
    privy_to: set["Module"] = field(default_factory=set)
    _owners: dict[str, list["Module"]] = field(default_factory=dict)

    @cached_property
    def is_library(self) -> bool:
        return self.name.startswith(LIBRARY_PREFIX)

    @property
    def programs(self) -> list[syntax.Program]:
        return [each for each in self.declarations if isinstance(each, syntax.Program)]

    def owners(self, name: str) -> list["Module"]:
        """The files in sight that declare a constant or a type of this name, nearest first."""
        if name not in self._owners:
            self._owners[name] = [module for module in self.visible if name in module.names]
        return self._owners[name]

    def keeps(self, name: str) -> bool:
        """Whether the name is private. An operator belongs to its operands' types, and never is."""
        if self.exports is None or name in HOOKS or not name.removeprefix(".").isidentifier():
            return False
        return name not in self.exports

    def access(self, owner: "Module", name: str) -> Access:
        """The library's files have no secrets from one another."""
        if owner is self or owner in self.privy_to or not owner.keeps(name) or (owner.is_library and self.is_library):
            return Access.OPEN
        return Access.TOLERATED if owner.is_library else Access.DENIED

    def is_rival(self, other: "Module") -> bool:
        """Whether this file's declaration hides the other's only by the order of the `use`s.

        A file means to hide what it uses, and the user's files hide the library so that it can grow.
        """
        return other not in self.visible and other.is_library == self.is_library


class Modules:
    """`use machine;` stands for `machine_library`, which the machine's description names."""

    def __init__(self, source: Path, library: Path, machine_library: str = "core") -> None:
        self._machine_library = machine_library
        self.uses_machine = False
        self._source = source
        self._library = library.resolve()
        self.by_name: dict[str, Module] = {}
        self.functions: dict[str, list[syntax.Function]] = defaultdict(list)
        self.rewrites: dict[str, list[syntax.Rewrite]] = defaultdict(list)
        self._warnings: dict[tuple[str, Origin], CompileError] = {}
        self._shelves: dict[str, Shelf] = {}
        # Whether any constant was taken for no point, even if that was settled afterwards.
        self.had_suspects = False

    @staticmethod
    def of_text(text: str, path: Path) -> "Modules":
        """Enough to quote a text whose locations have the name of this file. Nothing is read."""
        modules = Modules(path, Path())
        modules.by_name[path.name] = Module(path.name, path, text.split("\n"))
        return modules

    def load_main(self) -> Module:
        # The source is the user's even if it is shipped: errors and debugging belong in it.
        return self._load(self._source, storable(self._source.name), 0)

    @cached_property
    def library_digest(self) -> str:
        """Of the library's files that the source uses."""
        self.load_main()
        files = sorted(f"{name}\0" + "\n".join(each.lines) for name, each in self.by_name.items() if each.is_library)
        return hashlib.sha256("\0".join(files).encode()).hexdigest()

    def shelf(self, kind: str, key: object) -> Shelf:
        """What earlier compiles have kept under this key, for all builds of this source."""
        name = ascii([kind, key])
        if name not in self._shelves:
            self._shelves[name] = Shelf(kind, key)
        return self._shelves[name]

    def save_shelves(self) -> None:
        """What is recalled gives no warning and raises no suspicion, so it is kept only if nothing did."""
        if not (self._warnings or self.had_suspects):
            for shelf in self._shelves.values():
                shelf.save()

    def is_library(self, frame: Frame) -> bool:
        return self.by_name[frame.location.file].is_library

    def of(self, node: syntax.Node) -> Module:
        return self.by_name[node.location.file]

    def add_text(self, name: str, text: str, like: Module) -> None:
        """Make a text that came from no file quotable, with the names of `like` in sight."""
        self.by_name[name] = replace(like, name=name, path=Path(name), lines=text.split("\n"), declarations=())
        self.by_name[name].privy_to = {like, *like.privy_to}

    def warn(self, warning: CompileError) -> None:
        """Each place is warned of once, however many instances of its function there are."""
        self._warnings.setdefault((warning.message, warning.origin[-1:]), warning)

    def warnings(self) -> list[Diagnostic]:
        by_place = {(each.message, str(each.location)): each for each in map(self.diagnostic, self._warnings.values())}
        return list(by_place.values())

    def diagnostic(self, error: CompileError) -> Diagnostic:
        """An error inside the library is shown at the user's line that led to it, with the library's as a note."""
        origin = error.origin
        own = [frame for frame in origin if not frame.location.file.startswith(LIBRARY_PREFIX)] or list(origin)
        callers = [frame for frame in reversed(own) if frame.location != own[-1].location]
        notes: list[tuple[str, Origin]] = [(f"in `{each.function}`, which leads there", (each,)) for each in callers]
        del notes[4:]
        if own and own[-1] != origin[-1]:
            notes.insert(0, (f"it arises in the library's `{origin[-1].function}`", origin))
        quoted = tuple(self._quote(message, place) for message, place in (*error.notes, *notes))
        main = self._quote(error.message, tuple(own))
        return Diagnostic(main.message, main.location, main.source_line, error.hint, quoted, error.width)

    def sources(self, origins: Iterable[Origin]) -> Sources:
        """The user's files whole, and of the library's the lines that are named."""
        wanted: dict[str, set[int]] = defaultdict(set)
        for frame in {frame for origin in set(origins) for frame in origin}:
            wanted[frame.location.file].add(frame.location.line)
        return {
            name: {
                number: line.rstrip()
                for number, line in enumerate(module.lines, 1)
                if line.strip() and (number in wanted[name] or not module.is_library)
            }
            for name, module in sorted(self.by_name.items())
            if name in wanted
        }

    def own_sources(self) -> Sources:
        """All of the user's texts, those without code too. The debugger's expressions are evaluated in their sight."""
        return self.sources((Frame("", Location(name)),) for name, each in self.by_name.items() if not each.is_library)

    def _quote(self, message: str, origin: Origin) -> Diagnostic:
        if not origin:
            return Diagnostic(message, Location(str(self._source)))
        location = origin[-1].location
        module = self.by_name[location.file]
        line = module.lines[location.line - 1] if 0 < location.line <= len(module.lines) else None
        return Diagnostic(message, Location(str(module.path), location.line, location.column), line)

    def _load(self, path: Path, name: str, depth: int) -> Module:
        if name in self.by_name:
            return self.by_name[name]
        text = read_text(path, MAX_SOURCE_CHARACTERS)
        module = self.by_name[name] = Module(name, path, text.split("\n"))
        nodes = (parse_library_file if module.is_library else parse_file)(text, name)
        module.declarations = tuple(node for node in nodes if not isinstance(node, syntax.Test))
        module.tests = tuple(node for node in nodes if isinstance(node, syntax.Test))
        distances = {module: 0}
        programs: dict[str, syntax.Declaration] = {}
        for node in module.declarations:
            if isinstance(node, syntax.Use):
                used = self._use(module, node, depth)
                for other, distance in used.visible.items():
                    distances[other] = min(distance + 1, distances.get(other, distance + 1))
                # `machine.NAME` is a parameter of the machine.
                for start in range(len(node.path)) if node.path != ("machine",) else ():
                    module.qualifiers.setdefault(node.path[start:], []).append(used)
                if node.private:
                    module.privy_to.update(used.visible)
            elif isinstance(node, syntax.Function):
                self.functions[node.name].append(node)
            elif isinstance(node, syntax.Rewrite):
                self.rewrites[node.name].append(node)
            elif isinstance(node, syntax.Declaration):
                first = (programs if isinstance(node, syntax.Program) else module.names).setdefault(node.name, node)
                if first is not node:
                    notes = (("the first is here", place(first)),)
                    raise CompileError(f"`{node.name}` is declared twice", place(node), notes=notes)
        module.visible = dict(sorted(distances.items(), key=lambda item: (item[0].is_library, item[1])))
        module.exports = _exports(module)
        return module

    def _use(self, user: Module, use: syntax.Use, depth: int) -> Module:
        steps = use.path
        if steps == ("machine",):
            steps, self.uses_machine = tuple(self._machine_library.split(".")), True
        relative = Path("/".join(steps) + ".pair")
        folders = (self._library,) if user.is_library else (user.path.parent, self._library)
        candidates = [folder / relative for folder in folders]
        path = next((path for path in candidates if is_other_file(path, user.path)), None)
        if path is None and any(os.path.isfile(each) for each in candidates):
            raise CompileError("this file uses itself", place(use), "its own names are in sight without a `use`")
        if path is None and len(steps) == 2 and steps[1] in FORMER_FILES.get(steps[0], ()):
            message = f"the library no longer has `{relative.as_posix()}`"
            self.warn(CompileError(message, place(use), f"write `use {steps[0]};`, which is taken in its place"))
            path = self._library / f"{steps[0]}.pair"
        if path is None:
            known = [each.stem for candidate in candidates for each in sorted(candidate.parent.glob("*.pair"))]
            message = f"there is no `{relative.as_posix()}` beside this file or in the library"
            raise CompileError(message, place(use), did_you_mean(use.path[-1], known))
        if depth >= MAX_USE_DEPTH:
            raise CompileError(f"files use one another more than {MAX_USE_DEPTH} deep", place(use))
        if path.is_relative_to(self._library):
            name = LIBRARY_PREFIX + path.relative_to(self._library).as_posix()
        else:
            name = path.relative_to(self._source.parent).as_posix()
        module = self._load(path, name, depth + 1)
        if not module.visible:
            raise CompileError(f"`{name}` and this file use each other", place(use), "move what both need to a third")
        return module


def _exports(module: Module) -> set[str] | None:
    lists = [node for node in module.declarations if isinstance(node, syntax.Export)]
    if not lists:
        return None
    declared = {node.name for node in module.declarations if isinstance(node, syntax.Declaration)}
    exports = set()
    for node in lists:
        for each in node.names:
            if each.name not in declared:
                message = f"`{each.name}` is exported, and this file does not declare it"
                raise CompileError(message, place(each), did_you_mean(each.name, declared))
            exports.add(each.name)
    return exports


def place(node: syntax.Node, function: str = "") -> Origin:
    return (Frame(function, node.location),)
