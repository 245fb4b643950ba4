"""Runs the passes over a call graph, callees first, and picks among each function's bodies by the target's costs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from .chains.addition_programs import integer_steps
from .estimates import CostModel, Estimator
from .ir.structure import Function, Op, Reference, Resolver, reachable
from .ir.verifier import is_verifying, verify
from .passes.inlining import inline_calls, is_trivial
from .passes.linear_maps import LinearSteps, shorten_linear_maps
from .passes.pair_splitting import split_pairs
from .passes.separation import Separation
from .passes.shared_calls import share_calls
from .passes.simplify import simplify
from .passes.sinking import sink_products
from .passes.specialising import specialise_calls


class ArithmeticUnit(NamedTuple):
    """What the passes should aim at: the steps of addition programs, and the operations that may stay on pairs.

    Without `residues`, a body that reads the bits of a field's elements is no candidate. `formula_cycles` estimates a
    formula as a whole, where units work side by side and so the costs of its operations do not add up.
    A body is worth more words than another only if it saves the share `least_gain` of that one's cycles.
    """

    linear_steps: LinearSteps = integer_steps
    keeps_whole: Callable[[Op], bool] = lambda _: True
    residues: bool = False
    formula_cycles: Callable[[Function], int] | None = None
    least_gain: float = 0


@dataclass(frozen=True)
class Candidate:
    """One of a function's bodies, optimised. `words` is the room that it takes, with all that it calls."""

    name: str
    function: Function
    cycles: int
    words: int
    alternative: Reference | None


class _Choice(NamedTuple):
    chosen: Candidate
    candidates: list[Candidate]


class Optimiser:
    """`room` is how many more words than a function's smallest body a faster one may take.

    Without `restructuring` the formulas stay as written: there is no choice of body, and no merging of calls.
    Without `spills` the target has only registers, so a call is made again rather than its results kept.
    `separation` knows the program's shares, whose work is never merged.
    Calls are merged for as long as no more than `merging_room` words are live at once.
    """

    def __init__(
        self,
        model: CostModel,
        resolver: Resolver,
        room: int,
        optimising: bool = True,
        restructuring: bool = True,
        spills: bool = True,
        separation: Separation | None = None,
        unit: ArithmeticUnit | None = None,
        merging_room: int = 0,
    ) -> None:
        self._unit = unit or ArithmeticUnit()
        self._separation = separation or Separation(resolver)
        self._resolver = resolver
        self._model = model
        self.room = room
        self._merging_room = merging_room
        self._spills = spills
        self._optimising = optimising
        self._restructuring = restructuring and optimising
        self._prepared: dict[Function, Function] = {}
        self._estimator = Estimator(model, self._unit.formula_cycles)
        self._remarks: dict[Function, list[str]] = {}
        self._choices: dict[Function, _Choice] = {}

    def optimise(self, function: Function) -> Function:
        """The function with its best body, all that it calls optimised, and trivial calls expanded."""
        if function not in self._prepared:
            self._prepared[function] = self._choose(function)
        return self._prepared[function]

    def tidy(self, function: Function) -> Function:
        if not self._optimising:
            return split_pairs(function, self._unit.keeps_whole)
        function = sink_products(simplify(function, self._spills))
        split = split_pairs(function, self._unit.keeps_whole)
        if split is not function:
            function = simplify(split, self._spills)
        shortened = shorten_linear_maps(function, self._unit.linear_steps, self._separation)
        return function if shortened is function else simplify(shortened, self._spills)

    def is_built_in(self, function: Function) -> bool:
        return self._model.built_in(function) is not None

    def cycles(self, function: Function) -> int:
        return self._estimator.cycles(function)

    def smaller_room(self, root: Function) -> int | None:
        """The most room with which some choice would come out smaller, if any would."""
        most_extra = 0
        for function in self._used(root):
            if choice := self._choices.get(function):
                smallest = min(each.words for each in choice.candidates)
                most_extra = max(most_extra, choice.chosen.words - smallest)
        return most_extra - 1 if most_extra else None

    def confirm(self, root: Function) -> None:
        """Check each alternative body that was picked against the plain one."""
        for function in self._used(root):
            if alternative := self._picked_alternative(function):
                self._resolver.check(alternative)

    def explanation(self, root: Function) -> list[str]:
        lines = []
        for function in self._used(root):
            lines += self._remarks.get(function, [])
            if function in self._choices:
                chosen, candidates = self._choices[function]
                faster = any(each.cycles < chosen.cycles for each in candidates)
                reason = "the fastest that the room allows" if faster else "the fastest"
                costs = "; ".join(f"{each.name}: {each.cycles:,} cycles, {each.words} new words" for each in candidates)
                lines.append(f"{function.name}: the {chosen.name} body is {reason} ({costs})")
        return lines

    def _used(self, root: Function) -> Iterable[Function]:
        """The source functions that the optimised root is made of."""
        used = {root: None}
        pending = [root]
        while pending:
            function = pending.pop()
            body = self._body(function, self._picked_alternative(function))
            callees = [each for each in body.callees if each in self._prepared and each not in used]
            used.update(dict.fromkeys(callees))
            pending += dict.fromkeys(callees)
        return used

    def _picked_alternative(self, function: Function) -> Reference | None:
        choice = self._choices.get(function)
        return choice.chosen.alternative if choice else None

    def _body(self, function: Function, alternative: Reference | None) -> Function:
        return self._resolver.resolve(alternative) if alternative else function

    def _choose(self, function: Function) -> Function:
        if not (self._restructuring and function.alternatives):
            return self._improve(function)
        alternatives = list(filter(self._can_run, function.alternatives))
        if not alternatives:
            return self._improve(function)
        candidates = [self._candidate(function, each) for each in (None, *alternatives)]
        limit = min(each.words for each in candidates) + self.room
        fitting = [each for each in candidates if each.words <= limit]
        fewest_cycles = min(each.cycles for each in fitting)
        fast = [each for each in fitting if each.cycles * (1 - self._unit.least_gain) <= fewest_cycles]
        chosen = min(fast, key=lambda each: (each.words, each.cycles))
        self._choices[function] = _Choice(chosen, candidates)
        return chosen.function

    def _can_run(self, alternative: Reference) -> bool:
        body = self._resolver.resolve(alternative).body
        return self._unit.residues or not any(word.domain.residues for op in body.walk() for word in op.results)

    def _candidate(self, function: Function, alternative: Reference | None) -> Candidate:
        body = self._improve(self._body(function, alternative))
        words = sum(each.size for each in reachable([body], self.is_built_in) if not self.is_built_in(each))
        name = alternative.name if alternative else "plain"
        return Candidate(name, body, self.cycles(body), words, alternative)

    def _improve(self, source: Function) -> Function:
        if is_verifying():
            verify(source)
        if not is_trivial(source) and self.is_built_in(source):
            return source
        function = source
        if self._optimising:
            function = simplify(function, self._spills)
        if self._restructuring and self._spills:
            function, self._remarks[source] = share_calls(
                function, self._resolver, self._separation, self._merging_room
            )
        if self._restructuring:
            function = specialise_calls(function, self._unit.linear_steps)
        function = inline_calls(function, self._is_worth_no_call, self.optimise)
        return replace(self.tidy(function), alternatives=())

    def _is_worth_no_call(self, function: Function) -> bool:
        return is_trivial(function) and not self.is_built_in(function)
