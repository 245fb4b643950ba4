"""The front end put together: from source files to checked IR."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pairc import isa

from ..errors import CompileError
from ..ir import Domain, Function, Naming, Value
from . import expressions, statements, syntax, wire
from .calls import Calls
from .context import Body, Context, Fatal, Reported
from .declarations import Declarations
from .loops import run_loop
from .modules import Module, Modules
from .overloads import evaluate_type
from .parser import parse_expression
from .programs import Entry, elaborate_checks, elaborate_program, port_type
from .secrets import check_secrets
from .types import INT, Array, Record, Type, Typed


class Elaborator(Context):
    """Errors gather in `errors`, and `Reported` is raised once there are any.

    With `instrumenting`, each `print` and `assert` sends its value to an output of its own.
    """

    def __init__(
        self,
        modules: Modules,
        main: Module,
        machine: isa.AnyMachine,
        defines: Mapping[str, str],
        errors: list[CompileError],
        rewriting: bool = True,
        pinned: bool = False,
        instrumenting: bool = False,
    ) -> None:
        super().__init__(modules, Domain("Word", machine.moduli[0], machine.word_bits, plain=True), errors)
        self._main = main
        self._declarations = Declarations(self, machine, dict(map(self._define, defines.items())))
        self._calls = Calls(self, rewriting, pinned)
        self._instrumenting = instrumenting
        self._descriptions: dict[Type, isa.Type] = {}
        self._first_probe_port = 0
        self.probes: dict[tuple[syntax.Node, Type], tuple[isa.Probe, isa.Port]] = {}

    def program(self, program: syntax.Program, stream_from: int) -> Entry:
        self._first_probe_port = len(program.outputs)
        with self._reporting():
            entry = elaborate_program(self, self._calls, program, stream_from)
        if self._instrumenting:
            entry.outputs += [port for _, port in self.probes.values()]
            entry.streamed |= {port.name for _, port in self.probes.values()}
        else:
            check_secrets(entry, program)
        return entry

    def checks(self, program: syntax.Program, entry: Entry) -> dict[str, Entry]:
        with self._reporting():
            return elaborate_checks(self, self._calls, program, entry.input_types)

    def array_sizes(self, program: syntax.Program) -> list[int]:
        """The words of each input and output that is a fixed array."""
        with self._reporting(), self.entering(program.name, program):
            types = [port_type(self, parameter) for parameter in (*program.inputs, *program.outputs)]
        return [type_.size for type_ in types if isinstance(type_, Array)]

    def routines(self) -> list[Function]:
        """The functions that the main file's `microcode` blocks list."""
        functions = []
        for block in self._main.declarations:
            for routine in block.routines if isinstance(block, syntax.Microcode) else ():
                with self._reporting(), self.entering("microcode", routine):
                    arguments = tuple(self._unknown(evaluate_type(self, each)) for each in routine.arguments)
                    self.activation.location = routine.location
                    functions.append(self._calls.exact_instance(routine.name, arguments).function)
        return functions

    def check_declarations(self) -> None:
        """Find the errors in what the main file declares but no program uses, as far as it is not generic."""
        for node in self._main.declarations:
            with self._recording(), self.entering(getattr(node, "name", ""), node), self.emitting(Body(0)):
                if isinstance(node, syntax.Function) and not node.generics:
                    types = [evaluate_type(self, parameter.type) for parameter in node.parameters]
                    if all(type_.is_data for type_ in types):
                        self.activation.location = node.location
                        self._calls.exact_instance(node.name, tuple(map(self._unknown, types)))
                elif isinstance(node, syntax.Constant | syntax.Alias | syntax.Field) or (
                    isinstance(node, syntax.Record) and not node.generics
                ):
                    self._declarations.value(node)

    def evaluate(self, node: syntax.Node) -> Typed:
        return expressions.evaluate(self, node)

    def run(self, statements_: syntax.Statements) -> Typed | None:
        return statements.run(self, statements_, run_loop)

    def call(self, name: str, *arguments: Typed) -> Typed:
        return self._calls.call(name, arguments)

    def can_call(self, name: str, *arguments: Typed) -> bool:
        match = self._calls.match(name, tuple(argument.type for argument in arguments))
        return match is not None and not match.conversions

    def convert(self, value: Typed, type_: Type) -> Typed:
        return expressions.convert(self, value, type_)

    def lookup(self, name: str) -> Typed:
        return self._declarations.lookup(name)

    def instantiate(self, record: syntax.Record, arguments: tuple[Typed, ...]) -> Record:
        return self._declarations.instantiate(record, arguments)

    def note(self, name: str, value: Typed) -> None:
        if value.type == INT and not value.is_constant:
            value = Typed(self.word, value.words)
        if value.type.is_data and value.words:
            if value.type not in self._descriptions:
                self._descriptions[value.type] = wire.describe(self, value.type, on_wire=False)
            type_, origin = self._descriptions[value.type], self.origin(self.body.first_activation)
            self.body.namings.append(Naming(self.activation.name, name, type_, value.words, origin))

    def probe(self, call: syntax.Call) -> None:
        if not call.arguments or (call.name == "assert" and len(call.arguments) > 1):
            raise self.error("`assert` takes one Bool, and `print` one value or more")
        if not self._instrumenting:
            with self.nested():
                self._probe(call)
        else:
            self._probe(call)

    def _probe(self, call: syntax.Call) -> None:
        labels = call.labels or (self.module.lines[call.location.line - 1].strip(),)
        for argument, text in zip(call.arguments, labels, strict=True):
            value = self.evaluate(argument)
            if call.name == "assert" or not value.type.is_data:
                value = self.convert(value, self.bool if call.name == "assert" else self.word)
            key = (argument, value.type)
            if key not in self.probes:
                port = isa.Port(f"probe{len(self.probes)}_", wire.describe(self, value.type, on_wire=True))
                self.probes[key] = (
                    isa.Probe("assert" if call.name == "assert" else "print", port.name, call.location, text),
                    port,
                )
            self.emit("send", wire.give(self, value), (), self._first_probe_port + list(self.probes).index(key))

    def _unknown(self, type_: Type) -> Typed:
        if not type_.is_data:
            raise self.error(f"a routine cannot take {type_}")
        return Typed(type_, tuple(Value(scalar.domain) for scalar in self.sized(type_).scalars))

    def _define(self, define: tuple[str, str]) -> tuple[syntax.Constant, syntax.Node]:
        name, text = define
        constant = self._main.find(name)
        if not isinstance(constant, syntax.Constant):
            known = [each.name for each in self._main.names.values() if isinstance(each, syntax.Constant)]
            raise CompileError(f"there is no `const {name}` for -D to set", hint=isa.did_you_mean(name, known))
        self.modules.add_text(f"-D {name}", text, self._main)
        return constant, parse_expression(text, f"-D {name}")

    @contextmanager
    def _recording(self) -> Iterator[None]:
        try:
            yield
        except Reported:
            pass
        except CompileError as error:
            if isinstance(error, Fatal):
                raise
            self.report(error)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        with self._recording():
            yield
        if self.errors:
            raise Reported
