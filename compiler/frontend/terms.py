"""Notes the calls on elements of groups that the user writes, and writes new ones for the search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

from . import syntax
from .context import Context
from .groups import Group, Groups, Summand
from .ledger import Derivation, Term
from .patterns import called_names, is_staged
from .rewrites import Rewrites
from .types import Array, Typed

Call = Callable[[tuple[Typed, ...]], Typed]


class Terms:
    """The library's own code stays as it is written, so its calls are no terms. Those in a rule's replacement are."""

    def __init__(self, context: Context, rewrites: Rewrites, rules: list[syntax.Rewrite]) -> None:
        self._context = context
        self._rewrites = rewrites
        self.groups = Groups(context, rewrites, rules)
        self._names = called_names(*(rule.pattern for rule in rules if is_staged(rule))) | {"-", "=="}
        # While a search writes terms: how many activations there are in the rule that does so.
        self._rule_depth: int | None = None

    def remember(self, result: Typed, derivation: Derivation) -> None:
        """Keep a call that a staged rule may look into, even from within an inline function."""
        is_new = not result.is_constant and result not in derivation.arguments
        if derivation.function.name in self._names and is_new and self.groups.of(result.type):
            self._context.body.ledger.derivations.setdefault(result, []).append(derivation)

    def is_written(self, name: str, arguments: tuple[Typed, ...]) -> bool:
        context = self._context
        if name not in self._names or context.body.ledger.is_within_term:
            return False
        if context.module.is_library and len(context.activations) != self._rule_depth:
            return False
        types = (each.type.element if isinstance(each.type, Array) else each.type for each in arguments)
        return any(map(self.groups.of, types))

    def write(self, name: str, function: syntax.Function | None, arguments: tuple[Typed, ...], call: Call) -> Term:
        """Make the call. The same call again is the same term, lest a rewrite take one apart and leave the other."""
        context, ledger = self._context, self._context.body.ledger
        ops, key = context.body.ops, (name, function, arguments, id(context.body.ops))
        is_masked = not ledger.is_searching and self._rewrites.masked_words(arguments)
        if key in ledger.repeats and not ledger.is_searching and not is_masked:
            return ledger.repeats[key]
        origin, start = context.origin(context.body.first_activation), len(ops)
        ledger.is_within_term = True
        try:
            value = call(arguments)
        finally:
            ledger.is_within_term = False
        ledger.counts[origin] += not ledger.is_searching
        joins = self.groups.joins(name, function, arguments)
        term = Term((origin, ledger.counts[origin]), name, function, arguments, value, ops, ops[start:], call, joins)
        if value in arguments or any(op.has_effects for op in term.work):
            return term
        if value.is_constant:
            self._note_constant(term)
            return term
        ledger.terms.setdefault(value, term)
        if not ledger.is_searching:
            ledger.written.append(term)
            ledger.repeats[key] = term
        for operand in map(ledger.terms.get, arguments) if joins and not is_masked else ():
            if operand and not operand.joins:
                ledger.absorbable.update(operand.work)
        return term

    def _note_constant(self, term: Term) -> None:
        """Rules see how a constant was written, so that it merges wherever an input in its place would."""
        derivations = self._context.body.ledger.derivations
        is_folded = all(argument.is_constant for argument in term.arguments)
        if term.function and is_folded and not term.joins and term.value not in derivations:
            for argument in term.arguments:
                derivations.setdefault(argument, [])  # It gets none later, so that derivations form no cycle.
            derivations[term.value] = [Derivation(term.function, term.arguments, term.ops, None)]

    @contextmanager
    def writing_in_rule(self) -> Iterator[None]:
        """The calls of the activation that is entered next are terms."""
        outer, self._rule_depth = self._rule_depth, len(self._context.activations) + 1
        try:
            yield
        finally:
            self._rule_depth = outer

    def repeat(self, term: Term, arguments: tuple[Typed, ...]) -> Typed:
        return self.write(term.name, term.function, arguments, term.repeat).value

    def sum_of(self, summands: list[Summand]) -> Typed:
        with self._in_group(summands[0].value) as group:
            return self._total(group, self._with_one_constant(group, summands))

    def comparison_of(self, summands: list[Summand]) -> Typed:
        """Whether the sum is zero. What is negated goes to the right; or else the last summand does."""
        with self._in_group(summands[0].value) as group:
            summands = self._with_one_constant(group, summands)
            left = [each for each in summands if not each.is_negated]
            right = [each.negated() for each in summands if each.is_negated]
            if not left:
                left, right = right, left
            if not right and len(left) > 1:
                right = [left.pop().negated()]
            return self._context.call("==", self._total(group, left), self._total(group, right))

    @contextmanager
    def _in_group(self, element: Typed) -> Iterator[Group]:
        group = self.groups.of(element.type)
        assert group is not None
        with self.writing_in_rule(), self._rewrites.inside(group.rule, {group.rule.parameters[0].name: element}):
            yield group

    def _with_one_constant(self, group: Group, summands: list[Summand]) -> list[Summand]:
        """Constants come last, and side by side so that they fold. Neutral ones are dropped."""
        neutral = self._total(group, [])
        constants = [each for each in summands if each.value.is_constant]
        others = [each for each in summands if not each.value.is_constant]
        if len(constants) > 1:
            constants = [Summand(self._total(group, constants))]
        is_one = self._context.truth(True)
        return others + [each for each in constants if self._context.call("==", each.value, neutral) != is_one]

    def _total(self, group: Group, summands: list[Summand]) -> Typed:
        context = self._context
        if not summands:
            return context.evaluate(group.rule.replacement)
        values = [context.call(group.inverse, value) if is_negated else value for value, is_negated in summands]
        return reduce(lambda total, value: context.call(group.operator, total, value), values)
