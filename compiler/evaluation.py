"""The debugger's expressions. The front end computes them as it does any constant, in sight of an image's sources.

The debug table describes a type as it lies in memory, where a GT is just an Fp12. So the program is elaborated once
more, to learn the types that its variables have in the source.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pairc import isa
from pairc.isa import EXPRESSION_FILE, LIBRARY_PREFIX, PaircError, VariableValue

from .driver import diagnosing
from .errors import CompileError
from .frontend import Elaborator, Mode, Modules, Reported, syntax, wire
from .frontend.context import NeedsConstant
from .frontend.defines import DEFINE_PREFIX
from .frontend.modules import MAX_SOURCE_CHARACTERS
from .frontend.overloads import evaluate_type
from .frontend.parser import parse_expression
from .frontend.programs import port_type
from .frontend.types import INT, Array, Power, Tuple, Type, Typed
from .ir.structure import Value

# `miller::f`, or `Fp2.mul::a` at the start of an operand. The language has `::` only before `<`.
_QUALIFIED = re.compile(r"[A-Za-z_][\w.]*::[A-Za-z_]\w*", re.ASCII)


class Evaluator:
    """The sources are read when the first expression needs them. Names are looked up as in `file`."""

    def __init__(self, image: isa.Image, machine: isa.AnyMachine, library: Path) -> None:
        self._image = image
        self._machine = machine
        self._library = library

    def names(self, text: str, file: str) -> dict[str, bool]:
        """The names that may be variables, each with whether the sources give it another meaning."""
        spelt = {_identifier(name): name for name in _QUALIFIED.findall(text)}
        with self._parsed(text, file) as node:
            found = [each.name for each in node.walk() if isinstance(each, syntax.Name)]
            return {spelt.get(name, name): self._front_end.knows(name) for name in found}

    def is_constant(self, name: str, file: str) -> bool:
        """Whether the sources have a constant or a type of this name, other than a private one of the library."""
        with self._parsed(name, file):
            return any(not (owner.is_library and owner.keeps(name)) for owner in self._front_end.module.owners(name))

    def evaluate(
        self, text: str, file: str, variables: Mapping[str, VariableValue]
    ) -> tuple[isa.Type, list[int | None]]:
        """The type and the words of the result. One that depends on an unknown word is None."""
        front_end = self._front_end
        if variables:
            front_end.learn_types(self._image.program.name)
        with self._parsed(text, file) as node, front_end.apart():
            for name, variable in variables.items():
                front_end.declare(_identifier(name), front_end.value_of(variable))
            try:
                value = front_end.evaluate(node)
            except NeedsConstant as error:
                raise CompileError("this depends on a value that was optimised away", error.origin) from None
            front_end.activation.location = node.location
            if not value.words or isinstance(value.type, Power):
                raise front_end.error(f"this is {value.type}, which has no value to show")
            return front_end.describe(value.type), [word.constant for word in value.words]

    @contextmanager
    def _parsed(self, text: str, file: str) -> Iterator[syntax.Node]:
        front_end = self._front_end
        modules = front_end.modules
        home = modules.by_name.get(file)
        if home is None or home.is_library:
            home = modules.load_main()
        # The front end remembers by a file's name what its calls mean.
        name = f"{EXPRESSION_FILE} {home.name}"
        modules.add_text(name, text, home)
        modules.by_name[name].path = Path(EXPRESSION_FILE)
        front_end.errors.clear()
        with diagnosing(modules, front_end.errors):
            node = parse_expression(_QUALIFIED.sub(lambda match: _identifier(match[0]), text), name)
            with front_end.entering("expression", node):
                yield node
            return
        raise PaircError(f"`{text}` uses a declaration that has an error")

    @cached_property
    def _front_end(self) -> "_FrontEnd":
        """Assembly has no such source, and an older image may lack a file. Those get the machine's library."""
        sources = self._image.sources
        texts = {name: _text(lines) for name, lines in sources.items() if not name.startswith(LIBRARY_PREFIX)}
        defines = {
            name.removeprefix(DEFINE_PREFIX): texts.pop(name) for name in sources if name.startswith(DEFINE_PREFIX)
        }
        main = _main_file(self._image.program)
        if main in texts:
            with suppress(PaircError, OSError, ValueError):
                return self._load(texts, main, defines)
        return self._load({"machine.pair": "use machine;"}, "machine.pair", {})

    def _load(self, texts: Mapping[str, str], main: str, defines: Mapping[str, str]) -> "_FrontEnd":
        with TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve()
            for name, text in texts.items():
                path = (folder / name).resolve()
                if not path.is_relative_to(folder):
                    raise PaircError(f"the image names the file `{name}`, which is outside its program's folder")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
            modules = Modules(folder / main, self._library, self._machine.description.library)
            with diagnosing(modules, []):
                front_end = _FrontEnd(modules, self._machine, defines)
        for module in modules.by_name.values():
            if not module.is_library:
                module.path = Path(module.name)
        return front_end


class _FrontEnd(Elaborator):
    def __init__(self, modules: Modules, machine: isa.AnyMachine, defines: Mapping[str, str]) -> None:
        super().__init__(modules, machine, defines, [], Mode(rewriting=False, wide_words=True, for_host=True))
        self._data_words = machine.sizes[machine.data]
        self._has_learnt = False
        # By function and variable. A generic function, or a name that is declared twice, may give several.
        self._types: dict[tuple[str, str], set[Type]] = defaultdict(set)
        self._port_types: dict[str, Type] = {}

    def note(self, name: str, value: Typed) -> None:
        if not self.is_apart and value.type.is_data and value.words:
            self._types[self.activation.name, name].add(value.type)

    def learn_types(self, program_name: str) -> None:
        """If the program no longer compiles, its types are known by their names alone."""
        if self._has_learnt:
            return
        self._has_learnt = True
        for program in self.modules.load_main().programs:
            if program.name == program_name:
                with suppress(PaircError), diagnosing(self.modules, self.errors):
                    with self.entering(program.name, program):
                        for port in (*program.inputs, *program.outputs):
                            self._port_types[port.name] = port_type(self, port)
                    self.program(program, self._data_words + 1)

    def knows(self, name: str) -> bool:
        if name in self.modules.functions or any(name == path[0] for path in self.module.qualifiers):
            return True
        try:
            self.lookup(name)
        except CompileError:
            return bool(self.module.owners(name))
        return True

    def value_of(self, variable: VariableValue) -> Typed:
        if variable.is_port:
            type_ = self._port_types.get(variable.name) or self._type_like(variable.type, on_wire=True)
            domains = type_ and wire.raw_domains(self, type_)
        else:
            noted = self._types.get((variable.function, variable.name), ())
            fitting = [each for each in noted if self._fits(each, variable.type, on_wire=False)]
            type_ = fitting[0] if len(fitting) == 1 else self._type_like(variable.type, on_wire=False)
            domains = type_ and [scalar.domain for scalar in type_.scalars]
        if not type_ or not domains or len(domains) != len(variable.words):
            message = f"the sources do not have the type {variable.type.name} of `{variable.name}`"
            raise self.error(message, "it can still be printed, whole or in parts")
        words = tuple(
            Value(self.word.domain if domain == INT.domain else domain) if word is None else domain.constant(word)
            for domain, word in zip(domains, variable.words, strict=True)
        )
        return wire.take(self, type_, words) if variable.is_port else Typed(type_, words)

    def _type_like(self, described: isa.Type, on_wire: bool) -> Type | None:
        """The type that a description names."""
        if described == isa.INT_TYPE:
            return INT
        if isinstance(described, isa.WordType):
            return self.word
        if isinstance(described, isa.ArrayType):
            element = self._type_like(described.element, on_wire)
            return element and Array(element, described.length)
        if isinstance(described, isa.RecordType) and described.name.startswith("("):
            items = [self._type_like(part, on_wire) for _, part in described.fields]
            return Tuple(tuple(filter(None, items))) if all(items) else None
        noted = (each for types in self._types.values() for each in types if str(each) == described.name)
        return next(
            (each for each in (*self._named(described.name), *noted) if self._fits(each, described, on_wire)), None
        )

    def _named(self, name: str) -> Iterator[Type]:
        with suppress(CompileError, Reported):
            yield evaluate_type(self, syntax.Name(self.activation.location, name))

    def _fits(self, type_: Type, described: isa.Type, on_wire: bool) -> bool:
        """Releases differ in what else they say of a type."""
        own = wire.describe(self, type_, on_wire=True) if on_wire else self.describe(type_)
        return own.name == described.name and list(isa.word_kinds(own)) == list(isa.word_kinds(described))


def _identifier(name: str) -> str:
    """A name that the parser takes for `function::variable`. It is as long, so that columns stay right."""
    return re.sub(r"\W", "_", name)


def _text(lines: Mapping[int, str]) -> str:
    last = min(max(lines, default=0), MAX_SOURCE_CHARACTERS)
    return "\n".join(lines.get(number, "") for number in range(1, last + 1))


def _main_file(program: isa.Program) -> str | None:
    for code in program.overlays:
        for word in code.annotations:
            if word.origin and word.origin[0].function == program.name:
                return word.origin[0].location.file
    return None
