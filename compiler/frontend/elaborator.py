"""The front end put together: from source files to checked IR."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from pairc import isa
from pairc.isa.machine.description import MAX_MODULI

from .. import ir
from ..errors import CompileError
from ..ir.structure import Block, Domain, Function, Naming, Value
from . import expressions, primitives, statements, syntax, wire
from .calls import Calls
from .checks import elaborate_checks
from .constant_assertions import ConstantAssertions
from .context import Body, Context, Fatal, Reported, Returned
from .declarations import Declarations
from .defines import read_defines
from .hiding import HiddenConstants
from .loops import run_loop
from .modules import Module, Modules
from .overloads import evaluate_type, is_convertible
from .programs import Entry, elaborate_program, port_type
from .secrets import check_secrets
from .types import INT, Array, Meta, Type, Typed

# With no more than these, a scheduled machine takes the library's thrifty bodies.
FEW_REGISTERS = 128
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Mode:
    """How to elaborate.

    `probing` has the kinds of probe that send their values to outputs of their own. `wide_words` is needed once
    `WideWords` was raised. Without `sharing`, no rewrite sees a sum or a product as a whole. None merges
    calls whose arguments have more than `merged_words` between them. Without `index_products`, a loop of the
    user's is written out if it multiplies its index by anything but a power of two. `hiding` turns the constants of
    the program's own calls into inputs. A scheduled machine's limits do not hold `for_host`.
    With `stops`, the user's statements begin with stops, which show the index of a rolled loop only with `indices`.
    `for_test`, the assertions that the user's constants lead to are tried too.
    """

    rewriting: bool = True
    pinned: bool = False
    probing: frozenset[str] = frozenset()
    wide_words: bool = False
    sharing: bool = True
    merged_words: int | None = None
    index_products: bool = True
    hiding: bool = False
    for_host: bool = False
    for_test: bool = False
    stops: bool = False
    indices: bool = True


class Elaborator(Context):
    """Errors gather in `errors`, and `Reported` is raised once there are any."""

    def __init__(
        self,
        modules: Modules,
        machine: isa.AnyMachine,
        defines: Mapping[str, str],
        errors: list[CompileError],
        mode: Mode,
    ) -> None:
        words = Domain("Word", machine.moduli[0], machine.word_bits, plain=True, positions=machine.index_positions)
        super().__init__(modules, words, errors, mode.wide_words)
        self.moduli = tuple(field.modulus for field in machine.field_types)
        self.machine_parameters = machine.parameters
        self.probing = mode.probing
        self.merged_words = mode.merged_words
        self.index_products = mode.index_products
        self.stopping, self.stops_show_indices = mode.stops, mode.indices
        if isinstance(machine, isa.ParallelMachine) and not mode.for_host:
            self.is_scheduled = True
            self.is_thrifty = not machine.compares_and_selects or machine.sizes["r"] <= FEW_REGISTERS
        self.setting = [words, machine.field_types, machine.parameters, mode.wide_words, mode.merged_words]
        self._main = modules.load_main()
        self._declarations = Declarations(self, machine, read_defines(self, defines))
        self.hidden = HiddenConstants(self) if mode.hiding else None
        self._calls = Calls(self, mode.rewriting, mode.pinned, mode.sharing, self.hidden.hide if self.hidden else None)
        self._plain_calls = Calls(self, rewriting=False, pinned=False)
        self._is_instrumenting = bool(mode.probing)
        self._descriptions: dict[tuple[Type, bool], isa.Type] = {}
        self._first_probe_port = 0
        self.probes: dict[object, tuple[isa.Probe, isa.Port]] = {}
        self._constant_assertions = ConstantAssertions(self, self._probe_at) if mode.for_test else None

    def program(self, program: syntax.Program, stream_from: int) -> Entry:
        self._first_probe_port = len(program.outputs)
        elaborate = partial(elaborate_program, self, self._calls, program, stream_from, not self._is_instrumenting)
        with self._reporting():
            entry = self.hidden.entry(elaborate) if self.hidden else elaborate()
            for failure in self._constant_assertions.failures if self._constant_assertions else ():
                self.report(failure)
        if self._is_instrumenting:
            entry.outputs += [port for _, port in self.probes.values()]
            entry.streamed |= {port.name for _, port in self.probes.values()}
        else:
            check_secrets(entry, program)
        return entry

    @property
    def has_shared_work(self) -> bool:
        """Whether `Mode.sharing` has made any difference so far."""
        return self._calls.has_shared_work

    def checks(self, program: syntax.Program, entry: Entry) -> dict[str, Entry]:
        with self._reporting():
            return elaborate_checks(self, self._calls, program, entry.input_types)

    def array_sizes(self, program: syntax.Program) -> list[int]:
        """The words of each input and output that is a fixed array."""
        with self._reporting(), self.entering(program.name, program):
            types = [port_type(self, parameter) for parameter in (*program.inputs, *program.outputs)]
        return [type_.size for type_ in types if isinstance(type_, Array)]

    def primes(self) -> dict[int, str]:
        """The modulus of each prime field in any file, with the first name that it has. Errors are left for later."""
        primes: dict[int, str] = {}
        for module in list(self.modules.by_name.values()):
            for node in module.declarations:
                if isinstance(node, syntax.Field) and node.kind == "prime" and len(node.arguments) == 1:
                    with suppress(CompileError, Reported), self.entering(node.name, node), self.emitting(Body(0)):
                        primes.setdefault(self.known(self.evaluate(node.arguments[0]), "a modulus"), node.name)
        return primes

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
                if isinstance(node, syntax.Function) and not (node.generics or node.condition):
                    types = [evaluate_type(self, parameter.type) for parameter in node.parameters]
                    self.activation.location = node.location
                    if all(type_.is_data for type_ in types) and not self._is_built_in(node, types):
                        self._calls.exact_instance(node.name, tuple(map(self._unknown, types)))
                elif isinstance(node, syntax.Constant | syntax.Field) or (
                    isinstance(node, syntax.Record | syntax.Alias) and not node.generics
                ):
                    self._declarations.value(node)

    def _is_built_in(self, function: syntax.Function, types: list[Type]) -> bool:
        """Warns of an operator that no call can reach."""
        if function.name.isidentifier() or not primitives.is_built_in(self, function.name, types):
            return False
        operands = " and ".join(map(str, types))
        self.warn(f"`{function.name}` is built in for {operands}, so this function is never called")
        return True

    def evaluate(self, node: syntax.Node) -> Typed:
        return expressions.evaluate(self, node)

    def run(self, statements_: syntax.Statements) -> Returned | None:
        return statements.run(self, statements_, run_loop)

    def call(self, name: str, *arguments: Typed, scope: Module | None = None) -> Typed:
        return self._active_calls.call(name, arguments, scope)

    def exact_function(self, name: str, *arguments: Typed) -> syntax.Function | None:
        match = self._calls.match(name, tuple(argument.type for argument in arguments))
        return match.function if match and not match.conversions else None

    @property
    def _active_calls(self) -> Calls:
        return self._plain_calls if self.is_apart else self._calls

    @contextmanager
    def apart(self) -> Iterator[None]:
        outer = self.is_apart, self.work, self.trial_loops
        self.is_apart, self.work, self.trial_loops = True, self.work if self.is_apart else 0, 0
        try:
            with self.emitting(Body(len(self.activations))), self.probing_only(frozenset()):
                yield
        finally:
            self.is_apart, self.work, self.trial_loops = outer

    def convert(self, value: Typed, type_: Type) -> Typed:
        return expressions.convert(self, value, type_)

    def lookup(self, name: str, scope: Module | None = None) -> Typed:
        return self._declarations.lookup(name, scope)

    def work_out(self, declaration: syntax.Declaration) -> Typed:
        return self._declarations.value(declaration)

    def instantiate(self, generic: syntax.Record | syntax.Alias, arguments: tuple[Typed, ...]) -> Type:
        if isinstance(generic, syntax.Alias):
            return self._declarations.expand(generic, arguments)
        return self._declarations.instantiate(generic, arguments)

    def note(self, name: str, value: Typed) -> None:
        if self.is_apart or self.has_stops:
            return
        if value.type == INT and not value.is_constant:
            value = Typed(self.word, value.words)
        if value.type.is_data and value.words:
            type_, origin = self.describe(value.type), self.origin(self.body.first_activation)
            self.body.namings.append(Naming(self.activation.name, name, type_, value.words, origin))

    def describe(self, type_: Type) -> isa.Type:
        # The user's files may see other constants and operators of a type than the library, whose instances are kept.
        key = type_, self.module.is_library
        if key not in self._descriptions:
            self._descriptions[key] = wire.describe(self, type_, on_wire=False)
        return self._descriptions[key]

    def probe(self, call: syntax.Call) -> None:
        if not call.arguments or (call.name == "assert" and len(call.arguments) > 1):
            raise self.error("`assert` takes one Bool and perhaps a message, and `print` one value or more")
        emit = self._assert if call.name == "assert" else self._print
        if call.name in self.probing:
            emit(call)
        else:
            with self.nested():
                emit(call)

    def check_assertions(self, name: str, work_out: Callable[[], object]) -> None:
        if self._constant_assertions:
            self._constant_assertions.check(name, work_out)

    def _print(self, call: syntax.Call) -> None:
        for argument, text in zip(call.arguments, call.labels, strict=True):
            value = self.evaluate(argument)
            if not value.type.is_data:
                value = self.convert(value, self.word)
            self._send((argument, value.type), isa.Probe("print", "", call.location, text), value)

    def _assert(self, call: syntax.Call) -> None:
        (condition,) = call.arguments
        if "side" in self.probing and isinstance(condition, syntax.Call) and condition.name in COMPARISONS:
            verdict = self._compare_showing_sides(condition)
        else:
            verdict = self.convert(self.evaluate(condition), self.bool)
        text = call.message or self.module.lines[call.location.line - 1].strip()
        self._send(condition, isa.Probe("assert", "", call.location, text), verdict)

    def _compare_showing_sides(self, comparison: syntax.Call) -> Typed:
        """The host gets the sides only if the comparison is false, since a point costs an inversion to show."""
        left, right = map(self.evaluate, comparison.arguments)
        self.activation.location = comparison.location
        verdict = self.convert(self.call(comparison.name, left, right), self.bool)
        if verdict == self.truth(True):
            return verdict
        with self.nested() as ops:
            for label, side, other in (("left", left, right), ("right", right, left)):
                if not side.type.is_data and other.type.is_data and is_convertible(self, side.type, other.type):
                    side = self.convert(side, other.type)
                elif side.type == INT and not side.is_constant:
                    side = self.convert(side, self.word)
                probe = isa.Probe("side", "", comparison.location, label)
                if side.type.is_data:
                    self._send((label, side.type), probe, side)
                elif side.type == INT:
                    # No word need hold an Int, so the probe's text does.
                    number = self.known(side, "a side")
                    is_decimal = other.is_constant and number.bit_length() <= 64
                    text = f"{label} = {number if is_decimal else hex(number)}"
                    self._send(text, replace(probe, text=text), verdict)
        self.emit(partial(ir.If, blocks=(Block((), [], ()), Block((), ops, ()))), verdict.words, ())
        return verdict

    def _send(self, key: object, probe: isa.Probe, value: Typed) -> None:
        port = self._probe_port(key, probe, value.type)
        self.emit(partial(ir.Send, port=port), wire.give(self, value), ())

    def require(self, limit: str, is_passed: Callable[[], Typed], only_warns: bool = False) -> None:
        if self.is_apart or (self._is_instrumenting and "limit" not in self.probing):
            return
        frames = [frame for frame in self.origin() if not self.modules.is_library(frame)]
        location = frames[-1].location
        port = self._probe_port((location, limit), isa.Probe("limit", "", location, limit, only_warns), self.bool)
        if "limit" in self.probing:
            # The host hears only of a failure, so that a long loop does not call it in each round.
            condition = is_passed()
            with self.nested() as ops:
                self.emit(partial(ir.Send, port=port), self.truth(False).words, ())
            self.emit(partial(ir.If, blocks=(Block((), ops, ()), Block((), [], ()))), condition.words, ())

    def _probe_port(self, key: object, probe: isa.Probe, type_: Type) -> int:
        if key not in self.probes:
            port = isa.Port(f"probe{len(self.probes)}_", wire.describe(self, type_, on_wire=True))
            self.probes[key] = (replace(probe, port=port.name), port)
        return self._first_probe_port + list(self.probes).index(key)

    def _probe_at(self, port: int) -> isa.Probe:
        probe, _ = list(self.probes.values())[port - self._first_probe_port]
        return probe

    def _unknown(self, type_: Type) -> Typed:
        if isinstance(type_, Meta):
            return Typed(type_)
        if not type_.is_data:
            raise self.error(f"a routine cannot take {type_}")
        return Typed(type_, tuple(Value(scalar.domain) for scalar in self.sized(type_).scalars))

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
            for error in self.suspects.values():
                self.report(error)
        if self.errors:
            raise Reported


def declared_primes(modules: Modules, machine: isa.Machine, defines: Mapping[str, str]) -> dict[int, str]:
    """A modulus may follow from another field, as `GT.order` does. So each round has those found so far."""
    moduli = list(machine.moduli) or [machine.radix - 1]
    if not machine.moduli:
        machine = machine.with_moduli({"m0": moduli[0]})
    while True:
        primes = Elaborator(modules, machine, defines, [], Mode()).primes()
        found = [prime for prime in primes if prime not in moduli and machine.can_reduce_by(prime)]
        moduli += found
        if not found or len(moduli) > MAX_MODULI:
            return primes
        described = replace(machine.description, loadable_moduli=MAX_MODULI)
        machine = isa.Machine(described).with_moduli({f"m{number}": each for number, each in enumerate(moduli)})
