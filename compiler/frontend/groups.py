"""The abelian groups that `#[abelian]` rules declare, and their sums as flat lists of signed terms.

This file and `wholes.py` speak of sums, whatever the group's operator is called.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from . import syntax
from .context import Context
from .ledger import Term
from .rewrites import Rewrites
from .types import Type, Typed


class Summand(NamedTuple):
    value: Typed
    is_negated: bool = False

    def negated(self, truly: bool = True) -> "Summand":
        return Summand(self.value, self.is_negated != truly)


@dataclass(frozen=True)
class Group:
    """`rule` is `x + -x => zero`, with this group's operator, inverse and neutral element."""

    rule: syntax.Rewrite
    operator: str
    inverse: str

    def signs(self, name: str, count: int) -> tuple[bool, ...] | None:
        """Which arguments are negated, if a call of this name is a sum of them."""
        if (name, count) == (self.operator, 2):
            return False, False
        if (name, count) == (self.inverse, 1):
            return (True,)
        if (name, count) == ("-", 2) and self.inverse == "-":
            return False, True
        return None

    def summands_of_pattern(self, pattern: syntax.Node, is_negated: bool = False) -> list[tuple[syntax.Node, bool]]:
        signs = isinstance(pattern, syntax.Call) and self.signs(pattern.name, len(pattern.arguments))
        if not signs or not isinstance(pattern, syntax.Call):
            return [(pattern, is_negated)]
        summands = []
        for argument, sign in zip(pattern.arguments, signs, strict=True):
            summands += self.summands_of_pattern(argument, is_negated != sign)
        return summands


class Groups:
    def __init__(self, context: Context, rewrites: Rewrites, rules: list[syntax.Rewrite]) -> None:
        self._context = context
        self._rewrites = rewrites
        self._rules = [rule for rule in rules if "abelian" in rule.attributes]
        self._by_type: dict[Type, Group | None] = {}
        self._verdicts: dict[Type, bool] = {}

    def of(self, type_: Type) -> Group | None:
        if type_ not in self._by_type:
            self._by_type[type_] = None
            for rule in self._rules if type_.is_data else ():
                inverse = rule.pattern.arguments[1]
                assert isinstance(inverse, syntax.Call)
                if self._rewrites.matcher.generics(rule, _variable(rule, Typed(type_))) is not None:
                    self._by_type[type_] = Group(rule, rule.name, inverse.name)
        return self._by_type[type_]

    def joins(self, name: str, function: syntax.Function | None, arguments: tuple[Typed, ...]) -> bool:
        """Whether a call is a sum, a negation or a comparison in a group, by the function that its rule means."""
        group = self.of(arguments[0].type)
        if group is None or arguments[-1].type != arguments[0].type:
            return False
        if name != "==" and group.signs(name, len(arguments)) is None:
            return False
        return self._rewrites.matcher.means(syntax.Call(group.rule.location, name, ()), function, arguments)

    def summands(self, term: Term) -> list[Summand]:
        """Those of a sum, or of the difference of a comparison's sides. A sum that is kept apart counts as one."""
        ledger, group = self._context.body.ledger, self.of(term.arguments[0].type)
        assert group is not None

        def operands(sum_: Term, is_negated: bool) -> list[Summand]:
            signs = group.signs(sum_.name, len(sum_.arguments)) or (False, True)
            return [Summand(*pair).negated(is_negated) for pair in zip(sum_.arguments, signs, strict=True)][::-1]

        found, pending = [], operands(term, False)
        while pending:
            summand = pending.pop()
            inner = ledger.terms.get(summand.value)
            is_apart = summand.value.is_constant or summand.value in ledger.obstacles
            if inner and inner.joins and inner.ops is term.ops and not is_apart:
                pending += operands(inner, summand.is_negated)
            else:
                found.append(summand)
        return found

    def obeys_its_laws(self, type_: Type) -> bool:
        """Tries the group's own rule, and `(a - b) + c => (c + -b) + a`, from which the other laws follow."""
        if type_ not in self._verdicts:
            group = self.of(type_)
            assert group is not None
            variables = _variable(group.rule, Typed(type_))
            generics = self._rewrites.matcher.generics(group.rule, variables) or {}
            with self._rewrites.inside(group.rule, variables):
                subtracts = group.inverse == "-" and self._context.can_call("-", Typed(type_), Typed(type_))
                rules = group.rule, _reordering(group, subtracts)
                verdicts = (self._rewrites.trials.verdict(rule, generics, variables) for rule in rules)
                self._verdicts[type_] = all(verdict.holds for verdict in verdicts)
        return self._verdicts[type_]


def _variable(rule: syntax.Rewrite, value: Typed) -> dict[str, Typed]:
    return {rule.parameters[0].name: value}


def _reordering(group: Group, subtracts: bool) -> syntax.Rewrite:
    rule = group.rule

    def call(name: str, *arguments: syntax.Node) -> syntax.Call:
        return syntax.Call(rule.location, name, arguments)

    # No source can spell these names, so they hide none.
    names = ("first term", "second term", "third term")
    a, b, c = (syntax.Name(rule.location, name) for name in names)
    minus_b = call(group.inverse, b)
    difference = call("-", a, b) if subtracts else call(group.operator, a, minus_b)
    return replace(
        rule,
        parameters=tuple(replace(rule.parameters[0], name=name) for name in names),
        pattern=call(group.operator, difference, c),
        replacement=call(group.operator, call(group.operator, c, minus_b), a),
    )
