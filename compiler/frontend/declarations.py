"""Constants, fields, records and type names. Each is worked out when it is first used, so order does not matter."""

from collections.abc import Mapping

from pairc.isa import FIELD_KINDS, AnyMachine, ParallelMachine, did_you_mean

from ..errors import CompileError
from ..ir import Domain
from . import syntax
from .context import Body, Circular, Context, Reported
from .overloads import evaluate_type
from .types import INT, Record, Scalar, Type, Typed, integer, joined, type_value


class Declarations:
    def __init__(self, context: Context, machine: AnyMachine, defines: Mapping[syntax.Constant, syntax.Node]) -> None:
        self._context = context
        self._machine = machine
        self._defines = defines
        self._built_in: dict[str, Type] = {"Int": INT, "Word": context.word, "Bool": context.bool}
        self._values: dict[syntax.Declaration, Typed] = {}
        self._records: dict[tuple[syntax.Record, tuple[Typed, ...]], Record] = {}
        self._pending: set[object] = set()
        self._failed: set[syntax.Declaration] = set()

    def lookup(self, name: str) -> Typed:
        context = self._context
        if declaration := context.module.find(name):
            return self.value(declaration)
        if name in self._built_in:
            return type_value(self._built_in[name])
        if name == "machine":
            return self._parameters()
        known = [name for scope in context.activation.scopes for name in scope]
        known += [name for module in context.module.visible for name in module.names]
        hint = did_you_mean(name, [*known, *self._built_in])
        if name in context.modules.functions:
            hint = f"`{name}` is a function: call it"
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
            self._begin(declaration, declaration.name)
            try:
                with context.entering(declaration.name, declaration), context.emitting(Body(0)):
                    self._values[declaration] = self._work_out(declaration)
            except CompileError:
                # The user's mistake is told once. While overloads are tried, a cycle is only a dead end.
                self._failed.update([] if context.resolving else [declaration])
                raise
            finally:
                self._pending.remove(declaration)
        return self._values[declaration]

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
        return self._records[key]

    def _parameters(self) -> Typed:
        """The numbers that the machine's description gives the library, as a record of Ints."""
        numbers = self._machine.parameters if isinstance(self._machine, ParallelMachine) else {}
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
        if record.attributes and len(set(fields.values())) != 1:
            raise context.error(f"the fields of a record marked `{next(iter(record.attributes))}` must be of one type")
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
        hint = "its moduli are in its description, and `--machine` picks another"
        raise context.error(f"the machine cannot compute {what}", hint)
