"""Tries a rewrite rule before it is trusted: both sides are computed on random and on special arguments.

Random arguments tell different formulas apart (Schwartz and Zippel). The special ones are zeros, ones and neutral
points, and arguments that are equal or opposite. A rule that fails only at some other value is not seen.
"""

import hashlib
from random import Random
from typing import NamedTuple

from pairc.isa.cache import cached
from pairc.isa.memo import code_digest

from ..errors import CompileError
from . import syntax
from .claims import is_of_the_library, library_claim
from .context import Context, Reported
from .modules import place
from .overloads import Bindings, evaluate_type, is_convertible, signature
from .samples import SPECIAL_SEEDS, random_seed, sample, seed_patterns
from .types import INT, Meta, Power, Stream, Type, Typed, integer, joined
from .validity import is_of_its_type, library_refuses

EXAMPLE_HINT = "if it holds only for some values of a type T, declare `fn example(T: type …, seed: Int) -> T`"


class Verdict(NamedTuple):
    """`type` is that of the pattern, to which the replacement is converted."""

    holds: bool
    type: Type | None = None
    reason: str = ""


class Trials:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._verdicts: dict[tuple[object, ...], Verdict] = {}

    def verdict(self, rule: syntax.Rewrite, generics: Bindings, variables: Bindings) -> Verdict:
        """Whether the rule holds for these types. A rule that does not is warned of, and left unused."""
        context = self._context
        known = {name: _settled(context, value) for name, value in variables.items() if not value.type.is_data}
        key = (rule, *generics.items(), *known.items())
        if key not in self._verdicts:
            is_library = context.modules.of(rule).is_library
            if is_of_the_library(context, rule, [*generics.values(), *variables.values()]):
                verdict = self._remembered(rule, generics, known)
            else:
                verdict = self._try(rule, generics, known)
            # A rule of the library is only an offer, which need not suit the user's type.
            if not verdict.holds and not is_library:
                message = f"this rule is not used, since {verdict.reason}"
                context.modules.warn(CompileError(message, place(rule), EXAMPLE_HINT))
            self._verdicts[key] = verdict
        return self._verdicts[key]

    def _remembered(self, rule: syntax.Rewrite, generics: Bindings, known: Bindings) -> Verdict:
        """The library's rules take whole pairings to try. So arrays are given one entry, and the verdict is cached."""
        patterns = [node for parameter in rule.parameters for node in parameter.type.walk()]
        lengths = {syntax.dotted(node.index) for node in patterns if isinstance(node, syntax.Index)}
        generics = {name: integer(1) if (name,) in lengths else value for name, value in generics.items()}
        known = {name: value for name, value in known.items() if not isinstance(value.type, Meta)}
        claim = library_claim(self._context, rule, [*generics.values(), *known.values()])
        subject = [claim, len(rule.parameters), code_digest("pairc.compiler")]
        digest = hashlib.sha256(repr(subject).encode()).hexdigest()
        return Verdict(cached(f"rule-{digest}", lambda: bytes([self._try(rule, generics, known).holds])) == b"\1")

    def _try(self, rule: syntax.Rewrite, generics: Bindings, known: Bindings) -> Verdict:
        context = self._context
        with context.apart(), context.entering("rewrite", rule, generics):
            types = {parameter.name: evaluate_type(context, parameter.type) for parameter in rule.parameters}
            known = known | {name: Typed(type_) for name, type_ in types.items() if isinstance(type_, Meta)}
            free = {name: type_ for name, type_ in types.items() if name not in known}
            verdict = Verdict(False, reason="no arguments were found on which to try it")
            if any(isinstance(value.type, Stream | Power) for value in known.values()):
                return verdict
            has_words = any(context.word in type_.scalars for type_ in free.values())
            for seeds in seed_patterns(len(free), Random(0)):
                for small_words in (False, True) if has_words else (False,):
                    samples = self._samples(free, seeds, small_words)
                    outcome = samples is not None and self._compare(rule, generics | known | samples)
                    if outcome and not outcome.holds:
                        kind = "special" if set(seeds) & set(SPECIAL_SEEDS) else "random"
                        reason = f"its two sides differ for some {kind} arguments {signature(list(types.values()))}"
                        return outcome._replace(reason=outcome.reason or reason)
                    verdict = outcome or verdict
            return verdict

    def _samples(self, types: dict[str, Type], seeds: tuple[int, ...], small_words: bool) -> Bindings | None:
        try:
            values = [sample(self._context, *each, small_words) for each in zip(types.values(), seeds, strict=True)]
        except (CompileError, Reported):
            return None  # An `example` need not serve every seed, or every instance of its type.
        return dict(zip(types, values, strict=True))

    def _compare(self, rule: syntax.Rewrite, bindings: Bindings) -> Verdict | None:
        """None if these arguments do not count: the pattern passes a limit on them, or makes what is no value."""
        context = self._context
        with context.entering("rewrite", rule, bindings):
            context.activation.lexical = True
            try:
                left = context.evaluate(rule.pattern)
            except (CompileError, Reported):
                return None
            try:
                if self._agree(rule, left, context.evaluate(rule.replacement)):
                    return Verdict(True, left.type)
            except (CompileError, Reported) as error:
                return Verdict(False, reason=f"its replacement fails: {error or 'it has an error'}")
            steps = [node for node in rule.pattern.walk() if isinstance(node, syntax.Call | syntax.Name)]
            steps = [node for node in steps if isinstance(node, syntax.Call) or node.name in bindings]
            values = map(context.evaluate, steps)
            if is_of_the_library(context, rule, bindings.values()):
                # This verdict serves other programs too, so the user's `is_valid` excuses nothing.
                return None if any(library_refuses(context, value) for value in values) else Verdict(False)
            return Verdict(False) if all(is_of_its_type(context, value) for value in values) else None

    def _agree(self, rule: syntax.Rewrite, left: Typed, right: Typed) -> bool:
        """With `#[modulo(g)]`, the sides need only be equal after `g`."""
        context = self._context
        if not is_convertible(context, right.type, left.type):
            raise context.error(f"it gives {right.type} in place of {left.type}")
        right = context.convert(right, left.type)
        if left == right:
            return True
        with context.entering("rewrite", rule):
            if normal_form := rule.attributes.get("modulo"):
                left, right = context.call(normal_form, left), context.call(normal_form, right)
            return bool(context.call("==", left, right).words[0].constant)


def _settled(context: Context, value: Typed) -> Typed:
    """A value that is no data. The index of a rolled loop is tried at its greatest."""
    if value.type == INT:
        return integer(context.bounds(value)[1])
    if value.type.parts:
        return joined(value.type, [_settled(context, part) for part in value.parts()])
    if value.type.is_data and not value.is_constant:
        return sample(context, value.type, random_seed(Random(0)))
    return value
