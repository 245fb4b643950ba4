"""Applies rewrite rules: the plain ones to each call as it is made, and any that `wholes.py` finds a match for."""

from collections.abc import Iterator
from contextlib import contextmanager

from pairc.isa import Origin

from . import syntax
from .context import Context
from .ledger import Absorption, Derivation
from .patterns import Matcher, Resolver, Solution, called_names, is_staged
from .trials import Trials
from .types import Meta, Typed


class Rewrites:
    """In a `pinned` program only those rules apply that cancel their pattern down to one of its variables."""

    def __init__(self, context: Context, resolve: Resolver, pinned: bool) -> None:
        self._context = context
        self._pinned = pinned
        self.matcher = Matcher(context, resolve)
        self.trials = Trials(context)
        self._plain: dict[str, list[syntax.Rewrite]] = {}
        self._inner_names: set[str] = set()
        for name, rules in context.modules.rewrites.items():
            self._plain[name] = [rule for rule in rules if not is_staged(rule)]
            for rule in self._plain[name]:
                self._inner_names |= called_names(*rule.pattern.arguments)

    def remember(self, result: Typed, derivation: Derivation) -> bool:
        """Keep a call, if some plain rule may look into it."""
        ledger = self._context.body.ledger
        if derivation.function.name not in self._inner_names or result.is_constant:
            return False
        ledger.derivations.setdefault(result, []).append(derivation)
        if derivation.call:
            ledger.absorbable.add(derivation.call)
        return True

    def apply(self, name: str, function: syntax.Function | None, arguments: tuple[Typed, ...]) -> Typed | None:
        """What the first matching plain rule gives in place of a call. `function` is None if it is built in."""
        context = self._context
        for rule in self._plain.get(name, ()):
            cancels = isinstance(rule.replacement, syntax.Name)
            if self._pinned and not cancels:
                continue
            for solution in self.matcher.solve(rule, rule.pattern.arguments, arguments):
                if self.matcher.generics(rule, solution.variables) is None:
                    continue
                if not self.matcher.means(rule.pattern, function, arguments):
                    continue
                if not _keeps_its_one_value(rule, solution) and self.masked_words(arguments):
                    continue
                place = context.origin(context.body.first_activation)
                solution = solution._replace(absorbed=()) if cancels else solution
                if solution.absorbed and place in context.body.plan.vetoed:
                    continue
                if self.takes_too_much_room(solution):
                    continue
                applies = self.has_its_constants(rule, solution) and self.meets_condition(rule, solution)
                if applies and (result := self.replacement(rule, solution, place)):
                    return result
        return None

    def masked_words(self, arguments: tuple[Typed, ...]) -> set[int]:
        """The positions of the words that are known to follow from a mask here. The review finds any others."""
        context = self._context
        if not any(context.masked_inputs):
            return set()
        place = context.origin(context.body.first_activation)
        context.body.ledger.inspected.append((place, tuple(word for each in arguments for word in each.words)))
        return context.body.plan.masked.get(place, set())

    def takes_too_much_room(self, solution: Solution) -> bool:
        """Merged calls need all their arguments at once."""
        most = self._context.merged_words
        if most is None or len(solution.absorbed) < 2:
            return False
        return sum(word.constant is None for value in solution.variables.values() for word in value.words) > most

    def has_its_constants(self, rule: syntax.Rewrite, solution: Solution) -> bool:
        if not solution.constants:
            return True
        with self.inside(rule, solution.variables):
            return all(self._context.evaluate(pattern) == value for pattern, value in solution.constants)

    def meets_condition(self, rule: syntax.Rewrite, solution: Solution) -> bool:
        context = self._context
        if rule.condition is None:
            return True
        with self.inside(rule, solution.variables), context.apart():
            holds = context.convert(context.evaluate(rule.condition.test), context.bool)
            if not holds.is_constant:
                raise context.error("the condition of a rewrite must be known at compile time", "`@known(x)` is")
        return holds == context.truth(True)

    def replacement(self, rule: syntax.Rewrite, solution: Solution, place: Origin) -> Typed | None:
        """The rule's right side, unless the rule fails its trial.

        A rule that does the work of inner calls anew pays only if nothing else needs their results. That is not known
        yet, so they are listed as absorbed; if one outlives the body, the review vetoes this place.
        """
        context = self._context
        generics = self.matcher.generics(rule, solution.variables) or {}
        with self.inside(rule, solution.variables):
            verdict = self.trials.verdict(rule, generics, solution.variables)
            if not verdict.holds:
                return None
            result = context.evaluate(rule.replacement)
            result = context.convert(result, verdict.type or result.type)
        if solution.absorbed:
            context.body.ledger.absorptions.append(Absorption(place, solution.absorbed, result.words))
        return result

    @contextmanager
    def inside(self, rule: syntax.Rewrite, variables: dict[str, Typed]) -> Iterator[None]:
        generics = self.matcher.generics(rule, variables) or {}
        with self._context.entering("rewrite", rule, generics | variables):
            self._context.activation.lexical = True
            yield


def _keeps_its_one_value(rule: syntax.Rewrite, solution: Solution) -> bool:
    """Such a rule, like `a * a => square(a)`, has nothing to merge a masked value with, and does not drop it."""
    names = {name for name, value in solution.variables.items() if not isinstance(value.type, Meta)}
    kept = {node.name for node in rule.replacement.walk() if isinstance(node, syntax.Name)}
    return len(names) == 1 and names <= kept
