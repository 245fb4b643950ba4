"""Bodies for when an argument is known, as in `or comb for known p, shape in SHAPES`, and their tables.

Such a body is emitted anew for each constant and each of its variants. Its tables are not computed then: their words
become further parameters, so that the optimiser can weigh every variant, and only the one that it picks costs the time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from ..errors import CompileError
from ..ir.interpreter import Interpreter
from ..ir.structure import Block, Function, KnownBody, Pattern, Reference, Table, Value, Words, constants, fresh
from . import syntax
from .alternatives import check_alternative
from .context import Body, Context, Fatal, Reported
from .overloads import Match
from .types import INT, NOTHING, Array, Tuple, Typed, run_time_words
from .validity import is_of_its_type

# From the generics' values, the arguments and some statements to what they return.
Walk = Callable[[Match, tuple[Typed, ...], syntax.Statements], Typed]
EmitBody = Callable[[int, Callable[[], Block]], tuple[Block, Body]]


class KnownBodies:
    def __init__(self, context: Context, walk: Walk, emit_body: EmitBody) -> None:
        self._context = context
        self._walk = walk
        self._emit_body = emit_body
        self._tables: dict[tuple[Function, Words], Table] = {}

    def offer(
        self, match: Match, parameters: tuple[Typed, ...], plain: Function, result: Typed, other: syntax.Alternative
    ) -> Reference:
        """`plain` is the function's first body for these parameters, and `result` what that returns."""
        names = [parameter.name for parameter in match.function.parameters]
        position = names.index(other.known or "")

        @cache
        def variant(known: Pattern, number: int) -> KnownBody | None:
            context = self._context
            arguments = list(parameters)
            arguments[position] = _filled(parameters[position], known)
            # Most variants are dropped, so they do not count towards the limit on the program's size.
            work, context.work = context.work, 0
            try:
                with context.entering(match.function.name, match.function), context.probing_only(frozenset()):
                    return self._variant(match, tuple(arguments), position, plain, result, other, number)
            finally:
                context.work = work

        def variants(arguments: Pattern) -> Iterator[KnownBody]:
            given = dict(zip(plain.body.parameters, arguments, strict=True))
            known = _known_entries(parameters[position], [given.get(word) for word in parameters[position].words])
            number = 0
            while any(known) and (body := variant(known, number)):
                yield body
                number += 1

        return self._context.deferred.add_known(other.name, variants)

    def table(self, declaration: syntax.Function, maker: Function, arguments: Words, result: Typed) -> Typed:
        """Words that stand for what a `#[table]` function gives for these constants."""
        context = self._context
        assert context.body.tables is not None
        manner = declaration.attributes["table"]
        if manner not in (None, "paged"):
            raise context.error(f"a table may be `paged`, not `{manner}`")
        if not result.type.is_data or (manner and not isinstance(result.type, Array)):
            raise context.error(f"a {'paged ' * bool(manner)}table cannot be {result.type}")
        if (maker, arguments) not in self._tables:
            size = result.type.size
            page = result.type.element.size if manner and isinstance(result.type, Array) else size
            words = cache(partial(_computed, maker, arguments))
            self._tables[maker, arguments] = Table(size, page, words)
        table = self._tables[maker, arguments]
        return Typed(result.type, context.body.tables.setdefault(table, fresh(maker.body.yields)))

    def _variant(
        self,
        match: Match,
        arguments: tuple[Typed, ...],
        position: int,
        plain: Function,
        wanted: Typed,
        other: syntax.Alternative,
        number: int,
    ) -> KnownBody | None:
        context, declaration = self._context, match.function
        name, bindings = other.name, dict(match.bindings)
        choices = self._choices(match, arguments, other)
        if number >= len(choices):
            return None
        if other.variable:
            bindings[other.variable] = choices[number]
            name += f" {_shown(choices[number])}"
        match = Match(declaration, bindings, match.types, match.conversions)
        groups = [tuple(word for word in run_time_words(each) if word.constant is None) for each in arguments]

        def emit() -> Block:
            context.body.tables = {}
            result = context.convert(self._walk(match, arguments, other.body), wanted.type)
            return Block((), context.body.ops, run_time_words(result))

        errors = len(context.errors)
        block, body = self._emit_body(len(context.activations), emit)
        if len(context.errors) > errors:
            raise Reported
        used = block.uses().keys()
        tables = {table: words for table, words in (body.tables or {}).items() if not used.isdisjoint(words)}
        kept = tuple(plain.body.parameters.index(word) for group in groups for word in group)
        groups += tables.values()
        shape = tuple(len(group) for group in groups if group)
        block = Block(sum(groups, ()), block.ops, block.yields)
        function = Function(f"{plain.name} or {other.name}", shape, block, plain.origin, body.namings)

        def run(callee: Function, given: tuple[Typed, ...]) -> Typed:
            words = sum(map(run_time_words, given), ())
            if callee is function:
                words = tuple(words[each] for each in kept) + sum((table.words() for table in tables), ())
            results = iter(_computed(callee, words))
            scalars = zip(wanted.words, wanted.type.scalars, strict=True)
            return Typed(wanted.type, tuple(word if each == INT else next(results) for word, each in scalars))

        def check() -> None:
            with context.entering(declaration.name, declaration), context.emitting(Body(0)):
                try:
                    bodies = partial(run, plain), partial(run, function)
                    check_alternative(context, declaration, name, arguments, bodies)
                except CompileError as error:
                    # A program may compute with a constant that is no point, and drop the result once it has asked.
                    if isinstance(error, Fatal) or self._is_valid(arguments[position]):
                        raise

        return KnownBody(name, other.known or "", function, kept, tuple(tables), cache(check))

    def _choices(self, match: Match, arguments: tuple[Typed, ...], other: syntax.Alternative) -> list[Typed]:
        """The values that the variable of a body runs through."""
        context = self._context
        if other.choices is None:
            return [NOTHING]
        names = (parameter.name for parameter in match.function.parameters)
        scope = match.bindings | dict(zip(names, arguments, strict=True))
        with context.entering(match.function.name, other.choices, scope), context.emitting(Body(0)):
            choices = context.evaluate(other.choices)
            if not (isinstance(choices.type, Array) and choices.is_constant):
                raise context.error("the variants of a body are a constant array")
            return list(choices.parts())

    def _is_valid(self, argument: Typed) -> bool:
        parts = [argument] if argument.is_constant else [each for each in argument.parts() if each.is_constant]
        return all(is_of_its_type(self._context, each) for each in parts)


def _known_entries(parameter: Typed, given: Sequence[Value | None]) -> Pattern:
    """The constants that count: a whole argument, or whole entries of an array."""
    size = parameter.type.element.size if isinstance(parameter.type, Array) else len(given)
    known: list[Value | None] = []
    for start in range(0, len(given), size or 1):
        entry = given[start : start + size]
        known += entry if all(entry) else [None] * size
    return tuple(known)


def _filled(parameter: Typed, known: Pattern) -> Typed:
    return Typed(parameter.type, tuple(value or word for value, word in zip(known, parameter.words, strict=True)))


def _computed(function: Function, arguments: Words) -> Words:
    numbers = Interpreter().call(function, constants(arguments) or [])
    return tuple(word.domain.constant(number) for word, number in zip(function.body.yields, numbers, strict=True))


def _shown(choice: Typed) -> str:
    numbers = ", ".join(str(word.constant) for word in choice.words)
    return f"({numbers})" if isinstance(choice.type, Tuple) else numbers
