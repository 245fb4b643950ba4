"""The state of elaboration, which checks types and emits IR in one walk over each instance of a function.

Generic code is checked anew for each set of types and Ints that it is called with. The walk is spread over the
modules of this package, which reach one another through the abstract methods here.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from pairc import isa
from pairc.isa import Frame, Location, Origin

from ..errors import CompileError
from ..ir.interpreter import evaluate
from ..ir.structure import Domain, Kind, Naming, Op, Table, Value, Words
from . import syntax
from .deferred import DeferredFunctions
from .ledger import Ledger, Plan
from .modules import Module, Modules
from .ranges import Ranges
from .types import INT, Scalar, Stream, Type, Typed

MAX_WORK = 400_000
MAX_ERRORS = 20
MAX_NESTING = 100
MAX_VALUE_WORDS = 1 << 14


class NeedsConstant(CompileError):
    """A loop's index was used in a way that needs its value. The loop is then unrolled, if it can be."""


class Circular(CompileError):
    """A declaration is needed while it is being worked out."""


class NoConstant(CompileError):
    """A type lacks the constant that is asked of it."""


class Reported(Exception):
    """What is being elaborated depends on something whose error has been recorded already."""


class Fatal(CompileError):
    """A limit is passed, so that looking for further errors makes no sense."""


class WideWords(Exception):
    """The user's code can make a Word that is above the modulus. It must be elaborated anew, with `wide_words`."""


class Filling(NamedTuple):
    """Which words of a variable await a value, as masks.

    `gaps` has those that no assignment reaches. `unset`, of an output, has those outside even the span of one.
    """

    unset: int = 0
    gaps: int = 0

    def on_either_path(self, other: Filling) -> Filling:
        return Filling(self.unset | other.unset, self.gaps | other.gaps)


@dataclass
class Variable:
    """`value` is None after an error in the declaration."""

    value: Typed | None
    mutable: bool = False
    filling: Filling = field(default_factory=Filling)
    # The words that are no value of their type until they are assigned.
    invalid: int = 0
    # How many loops and run-time `if`s enclose the declaration.
    depth: int = 0
    # Counts each read, and each write that may not happen, since either may expose the value that it started with.
    exposures: int = 0


@dataclass
class Activation:
    """One function's body, being walked. `location` follows the walk.

    In a `lexical` one, a call means a function that its own file sees, whatever the types of the arguments bring along.
    """

    name: str
    location: Location
    scopes: list[dict[str, Variable]]
    result: Type | None = None
    lexical: bool = False
    # How many `for`s are being walked.
    loops: int = 0
    # The line of its last stop; and the name and value in each slot, as the debugger has them on every path to here.
    stopped_line: int | None = None
    shown: dict[int, tuple[str, Typed]] = field(default_factory=dict)


class Returned(NamedTuple):
    """What statements return. With a `condition`, they do so only if that Bool is true at run time."""

    value: Typed
    condition: Typed | None = None


@dataclass
class Body:
    """One IR function, being emitted. Functions that are expanded in place share their caller's."""

    first_activation: int
    ops: list[Op] = field(default_factory=list)
    namings: list[Naming] = field(default_factory=list)
    # The blocks around `ops`, outermost first.
    enclosing: list[list[Op]] = field(default_factory=list)
    # What the rewrites learn of this emission, and what they concluded from the earlier ones.
    ledger: Ledger = field(default_factory=Ledger)
    plan: Plan = field(default_factory=Plan)
    # For each enclosing run-time `if` or rolled loop: its index, if that counts up, and how many rounds it makes.
    # A loop over streams makes -1.
    control: list[tuple[Value | None, int | None]] = field(default_factory=list)
    # How many elements of each stream have passed, and those that were received, by their index.
    positions: dict[Stream, int] = field(default_factory=dict)
    received: dict[tuple[Stream, Words], Typed] = field(default_factory=dict)
    # In a body for a known argument: the words that stand for each of its tables.
    tables: dict[Table, Words] | None = None


class Context(ABC):
    def __init__(self, modules: Modules, words: Domain, errors: list[CompileError], wide_words: bool) -> None:
        self.modules = modules
        self.wide_words = wide_words
        self.ranges = Ranges((1 << words.bits if wide_words else words.modulus) - 1)
        # The kinds of probe that send their values here.
        self.probing: frozenset[str] = frozenset()
        # Constants that were built as points or the like and are none, with the error to give unless they are tested.
        self.suspects: dict[Words, CompileError] = {}
        # The types to which the user's code has converted a record that is `#[like]` them, with that record.
        self.stand_ins: dict[Type, Type] = {}
        self.is_apart = False
        # For each input of the program, whether it is `random` or in shares.
        self.masked_inputs: tuple[bool, ...] = ()
        # Whether the machine's schedule is fixed in advance; and whether it also has few registers, or cannot select.
        self.is_scheduled = self.is_thrifty = False
        self.moduli: tuple[int, ...] = ()
        self.machine_parameters: Mapping[str, int] = {}
        self.merged_words: int | None = None
        # Whether the user's loops stay rolled where they multiply their index; and whether one has done so.
        self.index_products, self.has_index_products = True, False
        # Whether the user's statements begin with stops, and whether those show the index of a rolled loop.
        self.stopping = self.stops_show_indices = False
        self.word = Scalar("Word", words)
        self.bool = Scalar("Bool", words)
        self.deferred = DeferredFunctions()
        self.activations: list[Activation] = []
        self.body = Body(0)
        self.errors = errors
        # How many enclosing loops are being tried in rolled form, and could still be unrolled.
        self.trial_loops = 0
        # How many overloads are being tried, one within the other.
        self.resolving = 0
        # Each function with the types of some arguments that it cannot take, whichever file asks.
        self.misfits: set[tuple[object, ...]] = set()
        self.work = 0
        # All that the library's code can learn of the machine and the mode.
        self.setting: object = None

    @abstractmethod
    def evaluate(self, node: syntax.Node) -> Typed: ...

    @abstractmethod
    def run(self, statements: syntax.Statements) -> Returned | None:
        """Run statements in a scope of their own, and give what they return, if they do."""

    @abstractmethod
    def call(self, name: str, *arguments: Typed, scope: Module | None = None) -> Typed:
        """`scope` is the file by which the name is qualified."""

    @abstractmethod
    def exact_function(self, name: str, *arguments: Typed) -> syntax.Function | None:
        """The declared function that takes these arguments with no conversion."""

    def can_call(self, name: str, *arguments: Typed) -> bool:
        return self.exact_function(name, *arguments) is not None

    @abstractmethod
    def apart(self) -> AbstractContextManager[None]:
        """Compute on constants, with no rewrites or probes, and leave no mark on the program."""

    @abstractmethod
    def convert(self, value: Typed, type_: Type) -> Typed:
        """The value as one of the type, where that needs no word from the user."""

    @abstractmethod
    def lookup(self, name: str, scope: Module | None = None) -> Typed:
        """The constant or the type that the current file knows by this name."""

    @abstractmethod
    def work_out(self, declaration: syntax.Declaration) -> Typed:
        """The value of a constant or a type."""

    @abstractmethod
    def instantiate(self, generic: syntax.Record | syntax.Alias, arguments: tuple[Typed, ...]) -> Type: ...

    @abstractmethod
    def note(self, name: str, value: Typed) -> None:
        """Record a variable's new value for the debugger."""

    @abstractmethod
    def describe(self, type_: Type) -> isa.Type:
        """The type as it lies in memory, for the debugger."""

    @abstractmethod
    def probe(self, call: syntax.Call) -> None:
        """Handle a `print` or an `assert`."""

    @abstractmethod
    def require(self, limit: str, is_passed: Callable[[], Typed], only_warns: bool = False) -> None:
        """Have the simulator report that the user's line passes a limit, whenever the Bool is true."""

    @abstractmethod
    def check_assertions(self, name: str, work_out: Callable[[], object]) -> None:
        """In a test, try the assertions that were left out when the user's constant or type was worked out."""

    def observe(self, node: syntax.Node, value: Typed) -> None:  # noqa: B027 (only an editor cares)
        """Hear what a name, a part of a value or a call stands for."""

    def observe_callee(self, function: syntax.Function) -> None:  # noqa: B027
        """Hear which overload the call at the current location means."""

    @property
    def activation(self) -> Activation:
        return self.activations[-1]

    @property
    def module(self) -> Module:
        return self.modules.by_name[self.activations[-1].location.file]

    @property
    def has_stops(self) -> bool:
        """Whether the code that is being walked gets stops."""
        return self.stopping and not self.is_apart and not self.module.is_library

    def origin(self, first: int = 0) -> Origin:
        return tuple([Frame(each.name, each.location) for each in self.activations[first:]])

    def error(self, message: str, hint: str | None = None, kind: type[CompileError] = CompileError) -> CompileError:
        return kind(message, self.origin(), hint)

    def warn(self, message: str, hint: str | None = None) -> None:
        self.modules.warn(self.error(message, hint))

    def report(self, error: CompileError) -> None:
        if not any((error.message, error.origin[-1:]) == (each.message, each.origin[-1:]) for each in self.errors):
            if len(self.errors) == MAX_ERRORS:
                raise self.error("too many errors; the rest are not shown", kind=Fatal)
            self.errors.append(error)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            hint = "a loop is unrolled where its index must be known, or it changes an Int"
            raise self.error(f"the program expands to more than {MAX_WORK:,} steps", hint, Fatal)

    def variable(self, name: str) -> Variable | None:
        for scope in reversed(self.activations[-1].scopes):
            if name in scope:
                return scope[name]
        return None

    def declare(self, name: str, value: Typed, mutable: bool = False) -> None:
        self.activation.scopes[-1][name] = Variable(value, mutable)
        self.note(name, value)

    @contextmanager
    def scope(self) -> Iterator[None]:
        scopes = self.activation.scopes
        scopes.append({})
        try:
            yield
        finally:
            scopes.pop()

    @contextmanager
    def entering(self, name: str, node: syntax.Node, bindings: dict[str, Typed] | None = None) -> Iterator[None]:
        """Walk code that lies elsewhere, with only `bindings` and its file's names in sight."""
        if len(self.activations) >= MAX_NESTING and self._depth(node) >= MAX_NESTING:
            raise self.error(f"calls nest more than {MAX_NESTING} deep", "a recursion must end at compile time", Fatal)
        scope = {name: Variable(value) for name, value in (bindings or {}).items()}
        self.activations.append(Activation(name, node.location, [scope]))
        try:
            yield
        finally:
            self.activations.pop()

    def _depth(self, node: syntax.Node) -> int:
        """The library's calls count from the user's last one. The cache may spare them, and must change no outcome."""
        if not self.modules.of(node).is_library:
            return len(self.activations)
        modules = (self.modules.by_name[each.location.file] for each in reversed(self.activations))
        return sum(1 for _ in takewhile(lambda module: module.is_library, modules))

    @contextmanager
    def probing_only(self, kinds: frozenset[str]) -> Iterator[None]:
        outer, self.probing = self.probing, self.probing & kinds
        try:
            yield
        finally:
            self.probing = outer

    @contextmanager
    def emitting(self, body: Body) -> Iterator[Body]:
        outer, self.body = self.body, body
        try:
            yield body
        finally:
            self.body = outer

    @contextmanager
    def nested(self, index: Value | None = None, rounds: int | None = None) -> Iterator[list[Op]]:
        """Emit into the block of a run-time `if` or a loop."""
        outer, self.body.ops = self.body.ops, []
        self.body.enclosing.append(outer)
        self.body.control.append((index, rounds))
        activation, shown = self.activation, self.activation.shown
        try:
            yield self.body.ops
        finally:
            # The block may or may not run.
            activation.shown = {slot: each for slot, each in shown.items() if activation.shown.get(slot) == each}
            self.body.control.pop()
            self.body.ops = self.body.enclosing.pop()

    @contextmanager
    def continuing(self, ops: list[Op]) -> Iterator[None]:
        """Emit at the end of a block that was left."""
        outer, self.body.ops = self.body.ops, ops
        try:
            yield
        finally:
            self.body.ops = outer

    def emit(self, kind: Kind, arguments: Words, domains: Sequence[Domain]) -> Words:
        """Add an operation, or compute it now if it has only constants."""
        self.spend(1 + (len(arguments) + len(domains)) // 8)
        op = kind(arguments, tuple(map(Value, domains)))
        try:
            results = evaluate(op)
        except CompileError as error:
            raise Fatal(error.message, self.origin() + error.origin) from None
        if results is not None and not (self.stopping and op.has_stops):
            return results
        # What is computed now is run as well, if the debugger can step through it.
        op.origin = self.origin(self.body.first_activation)
        self.body.ops.append(op)
        self.ranges.follow(op)
        return op.results if results is None else results

    def operate(self, kind: Kind, result: Type, *operands: Typed) -> Typed:
        arguments = tuple(word for operand in operands for word in operand.words)
        return Typed(result, self.emit(kind, arguments, [scalar.domain for scalar in result.scalars]))

    def truth(self, holds: bool) -> Typed:
        return Typed(self.bool, (self.bool.domain.constant(int(holds)),))

    def known(self, value: Typed, what: str) -> int:
        """The value of an Int that must be known now."""
        if value.type != INT:
            raise self.error(f"{what} must be an Int, not {value.type}")
        if value.words[0].constant is None:
            raise self.error(f"{what} must be known at compile time", kind=NeedsConstant)
        return value.words[0].constant

    def check_index(self, index: Typed) -> None:
        if index.type not in (INT, self.word):
            raise self.error(f"an index is an Int or a Word, not {index.type}")

    def bounds(self, value: Typed) -> tuple[int, int]:
        return self.ranges.bounds(value.words[0])

    def sized(self, type_: Type) -> Type:
        """The type of a value that is about to be made."""
        if type_.size > MAX_VALUE_WORDS:
            raise self.error(
                f"{type_} has more than {MAX_VALUE_WORDS:,} words", "pass long arrays as inputs or outputs"
            )
        self.spend(type_.size // 8)
        return type_
