"""From lark's tree to the syntax tree: a method for each rule of the grammar."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token, Tree
from lark.visitors import Transformer_NonRecursive

from pairc.isa import Location, did_you_mean

from ..errors import CompileError
from . import syntax
from .syntax import Node
from .syntax_errors import NO_STRINGS, error_at

MAX_DIGITS = 4000
ATTRIBUTES = {
    "function": ("inline", "modulo", "shared", "judges", "table", "tried_on", "yields"),
    "record": (
        "extension",
        "transparent",
        "weierstrass",
        "edwards",
        "shares",
        "bytes",
        "little_endian",
        "neutral",
        "like",
    ),
    "rewrite": ("modulo", "abelian", "early", "late"),
    "program": ("pinned", "custom_microcode"),
}


def _states_an_inverse(pattern: syntax.Call, parameters: tuple[syntax.Parameter, ...]) -> bool:
    match pattern.arguments, parameters:
        case (syntax.Name() as value, syntax.Call(arguments=(syntax.Name() as inverted,))), (parameter,):
            return value.name == inverted.name == parameter.name
    return False


def _refuse_untrusted(parameters: tuple[syntax.Parameter, ...], hint: str) -> None:
    for parameter in parameters:
        if parameter.untrusted:
            raise error_at("only a program's input can be `untrusted`", parameter.location, hint)


class _Arguments(NamedTuple):
    values: tuple[Node, ...]
    delimiters: tuple[Token, ...]
    text: Token | None


class Builder(Transformer_NonRecursive[Token, Any]):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(visit_tokens=False)
        self._text = text
        self._file = file

    def _call_userfunc(self, tree: Tree[Token], new_children: list[Any] | None = None) -> Any:
        # Rules such as `if` are Python keywords, and lark would wrap our errors in its own.
        build: Callable[..., Any] = getattr(self, f"_{tree.data}", self._sequence)
        return build(*(new_children or ()))

    def _at(self, token: Token) -> Location:
        return Location(self._file, token.line or 0, token.column or 0)

    def _refusal(self, message: str, token: Token, hint: str | None = None) -> CompileError:
        return error_at(message, self._at(token), hint, len(token))

    def _sequence(self, *items: Any) -> tuple[Any, ...]:
        return tuple(str(item) if isinstance(item, Token) else item for item in items if item is not None)

    def _checked(self, attributes: tuple[tuple[Token, Token | None], ...], kind: str) -> syntax.Attributes:
        for name, _ in attributes:
            if name not in ATTRIBUTES[kind]:
                hint = did_you_mean(name, ATTRIBUTES[kind])
                raise self._refusal(f"a {kind} has no attribute `{name}`", name, hint)
        return {str(name): argument and str(argument) for name, argument in attributes}

    def _use(self, manner: Token | None, path: tuple[Token, ...]) -> Node:
        if manner not in (None, "private"):
            hint = "the names of a folder and a file are joined by `.`"
            raise self._refusal(f"expected `;` or `.`, but found `{path[0]}`", path[0], hint)
        return syntax.Use(self._at(path[0]), tuple(map(str, path)), private=manner is not None)

    def _path(self, *names: Token) -> tuple[Token, ...]:
        return names

    def _export(self, keyword: Token, *names: Node | None) -> Node:
        return syntax.Export(self._at(keyword), self._sequence(*names))

    def _exported(self, *tokens: Token) -> Node:
        return syntax.Name(self._at(tokens[0]), "".join(tokens))

    def _constant(self, name: Token, type_: Node | None, value: Node) -> Node:
        return syntax.Constant(self._at(name), str(name), type_, value)

    def _plain_member_constant(self, first: Token, *items: Any) -> Node:
        *names, value = items
        return self._generic_member_constant(reduce(self._member, names, self._name(first)), value)

    def _generic_member_constant(self, *items: Any) -> Node:
        *generics, member, value = items
        if not isinstance(member, syntax.Member):
            raise error_at(
                "a generic constant belongs to a type", member.location, "write `const<F> Pair<F>.zero = …;`"
            )
        where, owner, name = member.location, member.target, member.name
        parameter = syntax.Parameter(where, "Self", syntax.TypeOf(where, owner), None)
        body = self._expression_body(value)
        return syntax.Function(where, f".{name}", self._sequence(*generics), (parameter,), {}, None, body)

    def _field(self, name: Token, kind: Token, arguments: _Arguments) -> Node:
        return syntax.Field(self._at(name), str(name), str(kind), self._without_text(arguments))

    def _alias(self, name: Token, generics: Any, type_: Node) -> Node:
        return syntax.Alias(self._at(name), str(name), type_, generics)

    def _condition(self, expression: Node) -> Node:
        return expression

    def _requirement(self, keyword: Token, condition: Node, message: Token) -> Node:
        return syntax.Requirement(self._at(keyword), condition, message[1:-1])

    def _record(self, attributes: Any, name: Token, generics: Any, fields: Any) -> Node:
        _refuse_untrusted(fields, "mark the whole input, and all its fields are checked")
        return syntax.Record(self._at(name), str(name), self._checked(attributes, "record"), generics, fields)

    def _function(self, attributes: Any, name: Token, generics: Any, parameters: Any, *rest: Any) -> Node:
        result, condition, body, *alternatives = rest
        _refuse_untrusted(parameters, "it is checked as it enters the program")
        attributes = self._checked(attributes, "function")
        names = [parameter.name for parameter in parameters]
        for other in alternatives:
            if other.known and other.known not in names:
                message = f"`{name}` has no parameter `{other.known}`"
                raise error_at(message, other.location, did_you_mean(other.known, names))
        return syntax.Function(
            self._at(name), str(name), generics, parameters, attributes, result, body, tuple(alternatives), condition
        )

    def _alternative(self, name: Token, knowledge: tuple[Any, ...] | None, condition: Any, body: Any) -> Node:
        return syntax.Alternative(self._at(name), str(name), condition, body, *(knowledge or ()))

    def _knowledge(self, keyword: Token, *rest: Any) -> tuple[Any, ...]:
        if keyword != "known":
            raise self._refusal(f"expected `known`, but found `{keyword}`", keyword)
        return self._sequence(*rest)

    def _program(self, attributes: Any, name: Token, inputs: Any, outputs: Any, body: Any) -> Node:
        _refuse_untrusted(outputs, "an output is computed, and needs no check")
        return syntax.Program(self._at(name), str(name), self._checked(attributes, "program"), inputs, outputs, body)

    def _test(self, keyword: Token, name: Token, parameters: Any, body: Any) -> Node:
        _refuse_untrusted(parameters or (), "a test is given valid values only")
        return syntax.Test(self._at(keyword), name[1:-1], parameters or (), body)

    def _rewrite(self, attributes: Any, keyword: Token, generics: Any, parameters: Any, *rest: Any) -> Node:
        pattern, replacement, condition = rest
        _refuse_untrusted(parameters, "it is checked as it enters the program")
        if not isinstance(pattern, syntax.Call):
            raise error_at("the pattern of a rewrite must be a call or an operator", pattern.location)
        attributes = self._checked(attributes, "rewrite")
        if "abelian" in attributes and not _states_an_inverse(pattern, parameters):
            hint = "as in `rewrite(p: T) p + -p => T.zero;`"
            raise error_at("an `abelian` rule joins its one variable with its inverse", pattern.location, hint)
        location = self._at(keyword)
        return syntax.Rewrite(location, pattern.name, generics, parameters, attributes, pattern, replacement, condition)

    def _proviso(self, keyword: Token, test: Node) -> Node:
        text = self._text[keyword.end_pos : self._text.find(";", keyword.end_pos or 0)]
        return syntax.Condition(self._at(keyword), test, " ".join(text.split()))

    def _microcode(self, keyword: Token, *routines: syntax.Call) -> Node:
        return syntax.Microcode(self._at(keyword), routines)

    def _routine(self, name: Token, *types: Node | None) -> Node:
        return syntax.Call(self._at(name), str(name), self._sequence(*types))

    def _attribute(self, name: Token, argument: Token | None) -> tuple[Token, Token | None]:
        return name, argument

    def _qualifiers(self, *words: Token) -> set[str]:
        return set(map(str, words))

    def _parameter(self, qualifiers: set[str], name: Token, type_: Node) -> Node:
        secrecy = min(qualifiers - {"untrusted"}, default=None)
        return syntax.Parameter(self._at(name), str(name), type_, secrecy, "untrusted" in qualifiers)

    def _function_name(self, name: Token) -> Token:
        return name

    def _expression_body(self, value: Node) -> syntax.Statements:
        return (syntax.Return(value.location, value),)

    def _instance(self, record: Node, *arguments: Node) -> Node:
        return syntax.Instance(record.location, record, arguments)

    def _stream_type(self, element: Node) -> Node:
        return syntax.StreamOf(element.location, element)

    def _type_of(self, keyword: Token, pattern: Node) -> Node:
        return syntax.TypeOf(self._at(keyword), pattern)

    def _negative(self, digits: Token) -> Node:
        number = self._number(digits)
        return syntax.Literal(number.location, -number.value)

    def _let(self, keyword: Token, pattern: Node, type_: Node | None, value: Node | None) -> Node:
        return syntax.Let(self._at(keyword), pattern, type_, value, keyword == "var")

    def _assignment(self, target: Node, operator: Token, value: Node, _: Token) -> Node:
        if operator != "=":
            value = syntax.Call(self._at(operator), operator[0], (target, value))
        return syntax.Assignment(target.location, target, value)

    def _if(self, keyword: Token, condition: Node, then: syntax.Statements, otherwise: Any) -> Node:
        otherwise = (otherwise,) if isinstance(otherwise, Node) else otherwise or ()
        return syntax.If(self._at(keyword), condition, then, otherwise)

    def _for(self, manner: Token | None, keyword: Token, patterns: Any, iterables: Any, body: Any) -> Node:
        if len(patterns) != len(iterables):
            raise self._refusal(f"the loop has {len(patterns)} variables for {len(iterables)} sequences", keyword)
        return syntax.For(self._at(keyword), patterns, iterables, body, manner == "unroll", manner == "rolled")

    def _range(self, start: Node, stop: Node) -> Node:
        return syntax.Range(start.location, start, stop, False)

    def _reversed_range(self, start: Node, stop: Node) -> Node:
        return syntax.Range(start.location, start, stop, True)

    def _return(self, keyword: Token, value: Node) -> Node:
        return syntax.Return(self._at(keyword), value)

    def _expression_statement(self, expression: Node) -> Node:
        return expression

    def _binary(self, left: Node, operator: Token, right: Node) -> Node:
        return syntax.Call(self._at(operator), str(operator), (left, right))

    def _unary(self, operator: Token, operand: Node) -> Node:
        return syntax.Call(self._at(operator), str(operator), (operand,))

    def _index(self, target: Node, index: Node) -> Node:
        return syntax.Index(index.location, target, index)

    def _member(self, target: Node, name: Token) -> Node:
        return syntax.Member(self._at(name), target, str(name))

    def _arguments(self, *items: Any) -> _Arguments:
        tokens = tuple(item for item in items if isinstance(item, Token))
        text = next((token for token in tokens if token.type == "STRING"), None)
        return _Arguments(tuple(item for item in items if isinstance(item, Node)), tokens, text)

    def _without_text(self, arguments: _Arguments) -> tuple[Node, ...]:
        if arguments.text is not None:
            message = f"expected an expression, but found `{arguments.text[:60]}`"
            raise self._refusal(message, arguments.text, NO_STRINGS)
        return arguments.values

    def _call(self, target: Node, arguments: _Arguments) -> Node:
        if isinstance(target, syntax.Name) and target.name == "assert" and arguments.text is not None:
            return syntax.Call(target.location, target.name, arguments.values, message=arguments.text[1:-1])
        self._without_text(arguments)
        if isinstance(target, syntax.Member):
            return syntax.Call(target.location, target.name, arguments.values, qualifier=target.target)
        if not isinstance(target, syntax.Name):
            return syntax.Apply(target.location, target, arguments.values)
        spans = pairwise(arguments.delimiters) if target.name == "print" else ()
        labels = tuple(" ".join(self._text[before.end_pos : after.start_pos].split()) for before, after in spans)
        return syntax.Call(target.location, target.name, arguments.values, labels[: len(arguments.values)])

    def _intrinsic(self, name: Token, arguments: _Arguments) -> Node:
        return syntax.Call(self._at(name), str(name), self._without_text(arguments))

    def _truth(self, word: Token) -> Node:
        return syntax.Literal(self._at(word), word == "true")

    def _tuple(self, *items: Node) -> Node:
        return syntax.Tuple(items[0].location, items)

    def _array(self, *items: Node) -> Node:
        return syntax.Array(items[0].location, items)

    def _repeat(self, item: Node, count: Node) -> Node:
        return syntax.Repeat(item.location, item, count)

    def _name(self, name: Token) -> Node:
        return syntax.Name(self._at(name), str(name))

    def _number(self, digits: Token) -> syntax.Literal:
        if len(digits) > MAX_DIGITS:
            raise self._refusal(f"the number has more than {MAX_DIGITS:,} digits", digits)
        try:
            return syntax.Literal(self._at(digits), int(digits, 10 if digits.isdigit() else 0))
        except ValueError:
            hint = "write decimal, 0x… or 0b…; a product needs its `*`"
            raise self._refusal(f"`{digits}` is not a number", digits, hint) from None
