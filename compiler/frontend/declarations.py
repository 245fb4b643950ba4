"""Constants, fields, records and type names. Each is worked out when it is first used, so order does not matter."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from pairc.isa import FIELD_KINDS, MAX_WORD_BITS, UNIVERSAL_MACHINE, AnyMachine, did_you_mean, is_prime

from ..errors import CompileError
from ..ir.structure import Domain
from . import syntax
from .context import Body, Circular, Context, Reported
from .modules import Module
from .names import find, private_name, private_owner
from .overloads import evaluate_type
from .types import INT, Record, Scalar, Type, Typed, integer, joined, type_value
from .validity import check_constant


class Declarations:
    def __init__(self, context: Context, machine: AnyMachine, defines: Mapping[syntax.Constant, syntax.Node]) -> None:
        self._context = context
        self._machine = machine
        self._defines = defines
        self._built_in: dict[str, Type] = {"Int": INT, "Word": context.word, "Bool": context.bool}
        self._values: dict[syntax.Declaration, Typed] = {}
        self._records: dict[tuple[syntax.Record, tuple[Typed, ...]], Record] = {}
        self._expansions: dict[tuple[syntax.Alias, tuple[Typed, ...]], Type] = {}
        self._pending: set[object] = set()
        self._failed: set[syntax.Declaration] = set()
        # The library's `type`s, by the name of the record that they give arguments to.
        self._library_aliases: dict[str, list[syntax.Alias]] = {}
        for module in context.modules.by_name.values():
            for node in module.declarations if module.is_library else ():
                if isinstance(node, syntax.Alias) and isinstance(node.type, syntax.Instance) and not node.generics:
                    self._library_aliases.setdefault(syntax.dotted(node.type.record)[-1], []).append(node)

    def lookup(self, name: str, scope: Module | None) -> Typed:
        context = self._context
        if declaration := find(context, name, scope):
            return self.value(declaration)
        if owner := private_owner(context, name, scope):
            raise private_name(context, name, owner)
        if scope:
            names = [name for module in scope.visible for name in module.names]
            raise context.error(f"{scope.path.name} has no constant or type `{name}`", did_you_mean(name, names))
        if name in self._built_in:
            return type_value(self._built_in[name])
        if name == "machine":
            return self._parameters()
        known = [name for scope in context.activation.scopes for name in scope]
        known += [name for module in context.module.visible for name in module.names if not module.keeps(name)]
        hint = did_you_mean(name, [*known, *self._built_in])
        if name in context.modules.functions:
            hint = f"`{name}` is a function: call it"
        elif (name,) in context.module.qualifiers:
            hint = f"`{name}` is a file: name something in it, as in `{name}.N`"
        elif len(context.module.visible) == 1:
            hint = hint or "the fields and curves come from a library, as in `use bls12_381;`"
        raise context.error(f"`{name}` is not defined", hint)

    def value(self, declaration: syntax.Declaration) -> Typed:
        context = self._context
        if declaration in self._failed:
            raise Reported
        if declaration not in self._values:
            if isinstance(declaration, syntax.Record):
                return type_value(self.instantiate(declaration, ()))
            if isinstance(declaration, syntax.Alias) and declaration.generics:
                return type_value(self.expand(declaration, ()))
            self._begin(declaration, declaration.name)
            try:
                with context.entering(declaration.name, declaration), context.emitting(Body(0)):
                    with context.probing_only(frozenset()):
                        self._values[declaration] = self._work_out(declaration)
                    if not context.modules.of(declaration).is_library:
                        self._check(declaration)
            except CompileError:
                # The user's mistake is told once. While overloads are tried, a cycle is only a dead end.
                self._failed.update([] if context.resolving else [declaration])
                raise
            finally:
                self._pending.remove(declaration)
        return self._values[declaration]

    def _check(self, declaration: syntax.Declaration) -> None:
        context = self._context
        context.activation.location = declaration.location
        context.check_assertions(declaration.name, partial(self._work_out, declaration))
        if isinstance(declaration, syntax.Constant):
            context.activation.location = self._defines.get(declaration, declaration).location
            check_constant(context, declaration.name, self._values[declaration])

    def instantiate(self, record: syntax.Record, arguments: tuple[Typed, ...]) -> Record:
        context, key = self._context, (record, arguments)
        if key not in self._records:
            if len(arguments) != len(record.generics):
                wanted = f"<{', '.join(record.generics)}>" if record.generics else "no arguments"
                raise context.error(f"the record `{record.name}` takes {wanted}")
            if not all(argument.is_constant for argument in arguments):
                raise context.error("the arguments of a type must be known at compile time")
            self._begin(key, record.name)
            try:
                with context.entering(record.name, record, dict(zip(record.generics, arguments, strict=True))):
                    self._records[key] = Record(record, arguments, self._fields(record))
            finally:
                self._pending.remove(key)
            self._name_as_the_library_does(record)
        return self._records[key]

    def expand(self, alias: syntax.Alias, arguments: tuple[Typed, ...]) -> Type:
        """The type that a generic `type` stands for."""
        context, key = self._context, (alias, arguments)
        if key not in self._expansions:
            if len(arguments) != len(alias.generics):
                raise context.error(f"the type `{alias.name}` takes <{', '.join(alias.generics)}>")
            self._begin(key, alias.name)
            try:
                with context.entering(alias.name, alias, dict(zip(alias.generics, arguments, strict=True))):
                    self._expansions[key] = evaluate_type(context, alias.type)
            finally:
                self._pending.remove(key)
            self._name_as_the_library_does(alias)
        return self._expansions[key]

    def _name_as_the_library_does(self, record: syntax.Record | syntax.Alias) -> None:
        """Work out the library's names for instances of a record, so that no `type` of the user's comes before them."""
        context = self._context
        for alias in self._library_aliases.get(record.name, ()):
            if alias in self._values or alias in self._pending:
                continue
            context.resolving += 1
            try:
                # The machine may lack its field, and then nothing can be of that type.
                with suppress(CompileError, Reported):
                    self.value(alias)
            finally:
                context.resolving -= 1

    def _parameters(self) -> Typed:
        """The numbers that the machine's description gives the library, as a record of Ints."""
        numbers = self._machine.parameters
        declaration = syntax.Record(self._context.activation.location, f"the machine {self._machine.name}", {}, (), ())
        return joined(Record(declaration, (), dict.fromkeys(numbers, INT)), list(map(integer, numbers.values())))

    def _begin(self, key: object, name: str) -> None:
        if key in self._pending:
            raise self._context.error(f"`{name}` is defined in terms of itself", kind=Circular)
        self._pending.add(key)

    def _fields(self, record: syntax.Record) -> dict[str, Type]:
        context = self._context
        fields: dict[str, Type] = {}
        for field in record.fields:
            type_ = evaluate_type(context, field.type)
            context.activation.location = field.location
            if field.name in fields:
                raise context.error(f"the record has two fields named `{field.name}`")
            if field.qualifier or not type_.size:
                raise context.error(f"a record's field cannot be {field.qualifier or type_}")
            fields[field.name] = type_
        if not fields:
            raise context.error("a record needs at least one field")
        uniform = [name for name in record.attributes if name not in ("neutral", "like")]
        if uniform and len(set(fields.values())) != 1:
            raise context.error(f"the fields of a record marked `{uniform[0]}` must be of one type")
        return fields

    def _work_out(self, declaration: syntax.Declaration) -> Typed:
        context = self._context
        match declaration:
            case syntax.Constant():
                value = context.evaluate(self._defines.get(declaration, declaration.value))
                if declaration.type:
                    return context.convert(value, evaluate_type(context, declaration.type))
                if declaration in self._defines:
                    return context.convert(value, context.evaluate(declaration.value).type)
                return value
            case syntax.Alias():
                type_ = evaluate_type(context, declaration.type)
                if isinstance(type_, Record) and type_.arguments and not type_.alias:
                    type_.alias = declaration
                return type_value(type_)
        assert isinstance(declaration, syntax.Field)
        return type_value(self._field(declaration))

    def _field(self, declaration: syntax.Field) -> Scalar:
        context = self._context
        if declaration.kind not in ("prime", *FIELD_KINDS) or len(declaration.arguments) != 1:
            message = "a field is declared as `prime(MODULUS)`, `binary(POLYNOMIAL)` or `ternary(POLYNOMIAL)`"
            raise context.error(message, "an extension is a record, or a `Quadratic`")
        modulus = context.known(context.evaluate(declaration.arguments[0]), "a modulus")
        for field in self._machine.field_types:
            kind = field.arithmetic.kind if field.arithmetic else "prime"
            if (kind, field.polynomial or field.modulus) == (declaration.kind, modulus):
                bits = context.word.domain.bits
                return Scalar(declaration.name, Domain(declaration.name, field.modulus, bits, False, field.arithmetic))
        what = f"modulo {modulus:#x}" if declaration.kind == "prime" else f"in this {declaration.kind} field"
        raise context.error(f"the machine cannot compute {what}", self._remedy(declaration.kind, modulus))

    def _remedy(self, kind: str, modulus: int) -> str:
        machine = self._machine
        if kind != "prime":
            return "its fields are in its description, and `--machine` picks another"
        if modulus.bit_length() > MAX_WORD_BITS:
            return f"no machine has words of more than {MAX_WORD_BITS:,} bits"
        if modulus == 2 or not is_prime(modulus):
            return "a modulus must be an odd prime"
        if not machine.loadable:
            return f"its moduli are in its description; `--machine {UNIVERSAL_MACHINE}` takes them from the source"
        if modulus >> machine.word_bits:
            bits = -(-modulus.bit_length() // 64) * 64
            return f"its words have {machine.word_bits} bits, and this needs `--set word_bits={bits}`"
        return "it holds no more moduli: raise its `loadable_moduli`"
