"""Rewrites an expression over groups as a whole, so that the order and the brackets of its sums do not matter.

The search has two stages: the `early` rules; then the `late` ones, and the plain ones that start with a group's
operation. A stage always applies the first of its rules that matches anywhere in the expression. A pattern that is a
sum of two matches any two summands. They are paired through a table by the variables that they share, and each takes
part in one match a sweep. So a sum of n terms takes about log n sweeps, each linear in n.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator

from pairc.isa import Frame

from . import syntax
from .context import Context
from .groups import Group, Summand
from .ledger import Derivation, Obstacle, Term, own_words
from .patterns import Matcher, Resolver, Solution, is_staged
from .rewrites import Rewrites
from .terms import Call, Terms
from .types import Typed

# Rules that undo one another end here.
MAX_CHANGES_A_STAGE = 100
# How many partners are tried for one summand, and how long a sum may be that a pattern takes apart inside a call.
MAX_PARTNERS = 16
MAX_INNER_SUMMANDS = 8
MASKED = Obstacle("a value follows from a `random` input or a share")


class Wholes:
    def __init__(self, context: Context, resolve: Resolver, rewrites: Rewrites) -> None:
        self._context = context
        self._rewrites = rewrites
        self.has_rewritten = False
        modules = sorted(context.modules.by_name.values(), key=lambda each: (each.is_library, len(each.visible)))
        rules = [node for each in modules for node in each.declarations if isinstance(node, syntax.Rewrite)]
        self.terms = Terms(context, rewrites, rules)
        self._matcher = _WholeMatcher(context, resolve, self.terms)
        late = [rule for rule in rules if "late" in rule.attributes]
        early = [rule for rule in rules if is_staged(rule) and rule not in late]
        self._stages = early, late + [rule for rule in rules if not is_staged(rule)]

    def call(self, name: str, function: syntax.Function | None, arguments: tuple[Typed, ...], call: Call) -> Typed:
        """Make a call, and rewrite it if the plan has it as a root."""
        if not self.terms.is_written(name, arguments):
            return call(arguments)
        body, ledger = self._context.body, self._context.body.ledger
        written = len(ledger.written)
        term = self.terms.write(name, function, arguments, call)
        root = len(ledger.written) > written and (body.plan.roots or {}).get(term.site)
        if root:
            search = _Search(self._context, self._rewrites, self.terms, self._matcher, term)
            value = search.result(self._stages)
            self.has_rewritten |= value != term.value
            term.value = value
            ledger.obstacles[term.value] = Obstacle(root.apart or "its value is needed elsewhere", term.value.words)
        return term.value


class _WholeMatcher(Matcher):
    """It also matches where it may not look, and then names the obstacle. Here every call counts as work."""

    def __init__(self, context: Context, resolve: Resolver, terms: Terms) -> None:
        super().__init__(context, resolve)
        self._terms = terms

    def match(self, rule: syntax.Rewrite, pattern: syntax.Node, value: Typed) -> Iterator[Solution]:
        """Inside a call, the second part of a sum matches one summand, and the first part all the others."""
        group = self._terms.groups.of(value.type)
        parts = group.summands_of_pattern(pattern) if group else []
        if len(parts) != 2 or parts[0][1]:
            yield from super().match(rule, pattern, value)
            return
        ledger = self._context.body.ledger
        term = ledger.terms.get(value)
        if not term or not term.joins or value in ledger.obstacles or term.ops is not self._context.body.ops:
            return
        summands = self._terms.groups.summands(term)
        if not 1 < len(summands) <= MAX_INNER_SUMMANDS or not self._terms.groups.obeys_its_laws(value.type):
            return
        (remainder, _), (wanted, is_negated) = parts
        for position, summand in enumerate(summands):
            for solution in self.match(rule, wanted, summand.value) if summand.is_negated == is_negated else ():
                rest = self._terms.sum_of(summands[:position] + summands[position + 1 :])
                yield from filter(None, map(solution.joined, self.match(rule, remainder, rest)))

    def _looking_into(self, value: Typed, derivation: Derivation) -> Solution:
        body = self._context.body
        if value.is_constant:
            return Solution({})
        obstacle = body.ledger.obstacles.get(value)
        if not obstacle and derivation.ops is not body.ops:
            obstacle = Obstacle("a value is computed outside this loop or branch", value.words)
        return Solution({}, own_words(value, derivation.arguments), obstacle=obstacle)


class _Search:
    """For one root. Under a mask nothing is rewritten, and the search only finds what to remark on."""

    def __init__(self, context: Context, rewrites: Rewrites, terms: Terms, matcher: Matcher, root: Term) -> None:
        self._context = context
        self._rewrites = rewrites
        self._terms = terms
        self._matcher = matcher
        self._root = root
        self._ledger = context.body.ledger
        self._is_masked = root.site[0] in context.body.plan.masked
        self._obstacles: dict[Obstacle, None] = {}

    def result(self, stages: tuple[list[syntax.Rewrite], ...]) -> Typed:
        context, value = self._context, self._root.value
        # All but the last form of the expression is dead code, which does not count towards a program's limit.
        work = context.work
        self._ledger.is_searching = True
        try:
            for rules in stages:
                for _ in range(MAX_CHANGES_A_STAGE):
                    self._obstacles.clear()
                    context.work = 0
                    forms = (self._swept(rule, value) for rule in rules)
                    changed = next((form for form in forms if form != value), None)
                    if changed is None:
                        break
                    value = changed
                self._ledger.remarks += [(self._root.location, obstacle) for obstacle in self._obstacles]
        finally:
            self._ledger.is_searching, context.work = False, work
        return value

    def _swept(self, rule: syntax.Rewrite, value: Typed) -> Typed:
        """The value, with the rule applied once wherever it matches."""
        if value.is_constant or value in self._ledger.obstacles:
            return value
        term = self._ledger.terms.get(value)
        if term and term.ops is not self._root.ops:
            return value
        if term and term.joins:
            return self._swept_sum(rule, term)
        if term:
            arguments = tuple(self._swept(rule, each) for each in term.arguments)
            if arguments != term.arguments:
                return self._terms.repeat(term, arguments)
        if not is_staged(rule):
            return value
        return self._first_replacement(rule, self._matcher.match(rule, rule.pattern, value)) or value

    def _swept_sum(self, rule: syntax.Rewrite, term: Term) -> Typed:
        groups, type_ = self._terms.groups, term.arguments[0].type
        group = groups.of(type_)
        assert group is not None
        before = groups.summands(term)
        summands = [Summand(self._swept(rule, value), is_negated) for value, is_negated in before]
        parts = group.summands_of_pattern(rule.pattern)
        if summands == before and parts[0][0] is not rule.pattern and self._means_the_group(rule, group, term):
            if len(parts) == 1:
                summands = [self._single(rule, parts[0], summand) for summand in summands]
            elif len(parts) == 2:
                summands = self._pairs(rule, parts, summands)
        if summands == before or not groups.obeys_its_laws(type_):
            return term.value
        return self._terms.comparison_of(summands) if term.name == "==" else self._terms.sum_of(summands)

    def _means_the_group(self, rule: syntax.Rewrite, group: Group, term: Term) -> bool:
        """Whether the operator at the root of the pattern is, in the rule's file, that of the group."""
        arguments = term.arguments[:1] * len(rule.pattern.arguments)
        with self._context.entering("rewrite", group.rule):
            self._context.activation.lexical = True
            function = self._context.exact_function(rule.name, *arguments)
        return self._matcher.means(rule.pattern, function, arguments)

    def _single(self, rule: syntax.Rewrite, part: tuple[syntax.Node, bool], summand: Summand) -> Summand:
        pattern, is_negated = part
        if summand.is_negated != is_negated or summand.value.is_constant:
            return summand
        value = self._first_replacement(rule, self._matcher.match(rule, pattern, summand.value))
        return Summand(value) if value else summand

    def _pairs(
        self, rule: syntax.Rewrite, parts: list[tuple[syntax.Node, bool]], summands: list[Summand]
    ) -> list[Summand]:
        """A rule also serves two summands that both have the other sign, and its result is then negated."""
        names = [{node.name for node in each.walk() if isinstance(node, syntax.Name)} for each, _ in parts]
        shared = [each.name for each in rule.parameters if each.name in names[0] & names[1]]

        def matches(pattern: syntax.Node, is_negated: bool) -> Iterator[tuple[tuple[object, ...], int, Solution]]:
            for position, summand in enumerate(summands):
                for solution in self._matcher.match(rule, pattern, summand.value):
                    key = (summand.is_negated != is_negated, *map(solution.variables.get, shared))
                    yield key, position, solution

        partners: dict[tuple[object, ...], list[tuple[int, Solution]]] = defaultdict(list)
        for key, position, solution in matches(*parts[1]):
            partners[key].append((position, solution))
        result = dict(enumerate(summands))
        used: set[int] = set()
        for key, position, solution in matches(*parts[0]) if partners else ():
            for other, partner in _nearest(partners.get(key, []), position):
                are_constant = summands[position].value.is_constant and summands[other].value.is_constant
                if other == position or position in used or other in used or are_constant:
                    continue
                both = solution.joined(partner)
                if both and (value := self._replacement(rule, both, merges=True)):
                    result[position] = Summand(value, bool(key[0]))
                    del result[other]
                    used |= {position, other}
        return list(result.values())

    def _first_replacement(self, rule: syntax.Rewrite, solutions: Iterator[Solution]) -> Typed | None:
        for solution in solutions:
            if value := self._replacement(rule, solution, merges=False):
                return value
        return None

    def _replacement(self, rule: syntax.Rewrite, solution: Solution, merges: bool) -> Typed | None:
        rewrites = self._rewrites
        if rewrites.matcher.generics(rule, solution.variables) is None or not rewrites.has_its_constants(
            rule, solution
        ):
            return None
        if rule.condition and not rewrites.meets_condition(rule, solution):
            if merges and "late" in rule.attributes:
                self._obstacles[Obstacle(f"the rule at {rule.location} needs `{rule.condition.text}`")] = None
            return None
        place = (*self._root.site[0], Frame("rewrite", rule.location))
        obstacle = MASKED if self._is_masked else solution.obstacle
        if not obstacle and solution.absorbed and place in self._context.body.plan.vetoed:
            obstacle = Obstacle("a value is needed elsewhere too", solution.absorbed)
        if not obstacle and rewrites.takes_too_much_room(solution):
            obstacle = Obstacle("the memory has no room for more at once")
        if obstacle:
            self._obstacles[obstacle] = None
            return None
        self._context.work = 0
        with self._terms.writing_in_rule():
            return rewrites.replacement(rule, solution, place)


def _nearest(partners: list[tuple[int, Solution]], position: int) -> Iterator[tuple[int, Solution]]:
    """Those that follow the position come first."""
    start = bisect(partners, position, key=lambda partner: partner[0])
    for offset in range(min(len(partners), MAX_PARTNERS)):
        yield partners[(start + offset) % len(partners)]
