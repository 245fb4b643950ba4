"""Instances of functions. The library's are the same in every program, so they are kept between compiles.

An instance is kept only if all that it is made of is the library's. Its callees and its records are stored by name, and
are asked for again when it is recalled. So each stays one object, whether it was recalled or emitted.
"""

import hashlib
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pairc.isa import Location
from pairc.isa.memo import Shelf

from ..errors import CompileError
from ..ir.structure import Domain, Function
from . import syntax
from .context import Context, Reported
from .ledger import Masks
from .overloads import Match
from .types import Array, Meta, Record, Scalar, Tuple, Type, Typed


class Request(NamedTuple):
    """Which instance is wanted. Of the arguments, only the types and the Ints count."""

    match: Match
    arguments: tuple[Typed, ...]
    alternative: str | None = None
    masks: Masks = None


@dataclass(frozen=True)
class Instance:
    """`result` has the type, and the words that are Ints: those are known, and the function does not yield them.

    `offered` has the numbers of the declaration's further bodies whose `where` holds, or is None if it may have
    none. `work` is what it took to emit, apart from other instances.
    """

    function: Function
    parameters: tuple[Typed, ...]
    result: Typed
    offered: tuple[int, ...] | None
    work: int


class _NotOfTheLibrary(Exception):
    """Something of this program's has a part in an instance."""


class KeptInstances:
    """`setting` has all else that can change an instance. `request` gives a callee, which is recalled or emitted."""

    def __init__(self, context: Context, setting: object, request: Callable[[Request], Instance]) -> None:
        self._context, self._setting, self._request = context, setting, request
        self._requests: dict[Function, tuple[Request, frozenset[str]]] = {}
        self._spellings: dict[Record, str] = {}
        self._domains = {context.word.domain: context.word.domain}

    def recalled_or_emitted(self, request: Request, emit: Callable[[], Instance]) -> Instance:
        key = self._key(request)
        instance = self._recall(key) if key else None
        if instance is None:
            instance = emit()
            if key:
                self._keep(key, instance)
        if key:
            match = request.match
            bare = Match(match.function, match.bindings, match.types, match.conversions)
            request = Request(bare, instance.parameters, request.alternative)
            self._requests[instance.function] = request, self._context.probing
        return instance

    @cached_property
    def _shelf(self) -> Shelf | None:
        """A rule of the user's applies inside the library too, and a `type` may name and claim one of its records."""
        modules = self._context.modules
        own = [node for module in modules.by_name.values() if not module.is_library for node in module.declarations]
        # The back end of the scheduled machines breaks ties by the order in which words were made.
        if self._context.is_scheduled or any(isinstance(node, syntax.Rewrite | syntax.Alias) for node in own):
            return None
        # A frame is named by its parameters' types once a function has an overload, wherever that is.
        overloaded = [
            name
            for name, functions in modules.functions.items()
            if len(functions) > 1 and any(modules.of(each).is_library for each in functions)
        ]
        files = [name for name, module in modules.by_name.items() if module.is_library]
        return modules.shelf("instances", [modules.library_digest, files, sorted(overloaded), self._setting])

    @cached_property
    def _declarations(self) -> dict[Location, syntax.Declaration]:
        modules = self._context.modules.by_name.values()
        nodes = (node for module in modules if module.is_library for node in module.declarations)
        return {node.location: node for node in nodes if isinstance(node, syntax.Declaration)}

    def _key(self, request: Request) -> bytes | None:
        context = self._context
        if self._shelf is None:
            return None
        try:
            parts = [self._place(request.match.function), *map(self._spelt, request.arguments), request.alternative]
        except _NotOfTheLibrary:
            return None
        parts += [sorted(context.probing), any(context.masked_inputs), context.is_apart]
        return hashlib.sha256(ascii(parts).encode()).digest()

    def _place(self, declaration: syntax.Node) -> Location:
        if self._declarations.get(declaration.location) is not declaration:
            raise _NotOfTheLibrary
        return declaration.location

    def _spelt(self, value: Typed, is_constant: bool = False) -> object:
        """An instance serves all values of a type of data, and one value of an Int."""
        if value.type.is_data and not is_constant:
            return self._spelt_type(value.type)
        words = zip(value.words, value.type.scalars, strict=True)
        numbers = [hex(word.constant or 0) for word, scalar in words if is_constant or not scalar.is_data]
        return self._spelt_type(value.type), numbers

    def _spelt_type(self, type_: Type) -> object:
        match type_:
            case Scalar(doubt=None):
                return type_.name, hex(type_.domain.modulus), type_.domain.plain, type_.domain.residues
            case Array():
                return self._spelt_type(type_.element), type_.length
            case Tuple():
                return list(map(self._spelt_type, type_.items))
            case Meta():
                return "type", self._spelt_type(type_.type)
            case Record():
                if type_ not in self._spellings:
                    parts = [self._place(type_.declaration), *(self._spelt(each, True) for each in type_.arguments)]
                    self._spellings[type_] = hashlib.sha256(ascii(parts).encode()).hexdigest()
                return self._spellings[type_]
        raise _NotOfTheLibrary

    def _keep(self, key: bytes, instance: Instance) -> None:
        assert self._shelf is not None
        stored = io.BytesIO()
        pickler = _Pickler(stored, self._name)
        try:
            # A copy, since any mention of the function itself would be stored as its name.
            function = instance.function
            parts = function.name, function.shape, function.body, function.origin, function.namings
            pickler.dump((parts, instance.parameters, instance.result, instance.offered, instance.work))
        except _NotOfTheLibrary:
            return
        self._shelf.put(key, stored.getvalue())

    def _recall(self, key: bytes) -> Instance | None:
        assert self._shelf is not None
        if (stored := self._shelf.get(key)) is None:
            return None
        try:
            parts, parameters, result, offered, work = _Unpickler(stored, self._named).load()
        except (CompileError, Reported):
            return None  # One of its types is being worked out just now.
        self._context.spend(work)
        return Instance(Function(*parts), parameters, result, offered, work)

    def _name(self, thing: object) -> tuple[object, ...]:
        """What `_named` needs to find the thing again."""
        match thing:
            case Function() if thing in self._requests:
                return "callee", *self._requests[thing]
            case Record():
                alias = thing.alias and self._place(thing.alias)
                return "record", self._place(thing.declaration), thing.arguments, alias
            case syntax.Function():
                return "declaration", self._place(thing)
            case Domain():
                return "domain", *vars(thing).values()
        raise _NotOfTheLibrary

    def _named(self, kind: str, *name: Any) -> object:
        context = self._context
        if kind == "callee":
            with context.probing_only(name[1]):
                return self._request(name[0]).function
        if kind == "declaration":
            return self._declarations[name[0]]
        if kind == "domain":
            return self._domains.setdefault(Domain(*name), Domain(*name))
        place, arguments, alias = name
        if alias:
            context.work_out(self._declarations[alias])
        record = self._declarations[place]
        assert isinstance(record, syntax.Record)
        return context.instantiate(record, arguments)


def _named(*name: object) -> object:
    """Stands in a pickle for `KeptInstances._named`."""
    raise NotImplementedError


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, name: Callable[[object], tuple[object, ...]]) -> None:
        by_name = (Function, Record, Domain, syntax.Function, CompileError)
        self.dispatch_table = dict.fromkeys(by_name, lambda thing: (_named, name(thing)))
        super().__init__(file, pickle.HIGHEST_PROTOCOL)


class _Unpickler(pickle.Unpickler):
    def __init__(self, stored: bytes, named: Callable[..., object]) -> None:
        super().__init__(io.BytesIO(stored))
        self._named = named

    def find_class(self, module: str, name: str) -> Any:
        return self._named if (module, name) == (__name__, _named.__name__) else super().find_class(module, name)
