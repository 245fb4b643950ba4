"""Calls: to a built-in, expanded in place, or to an instance of the function that is emitted once."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from pairc.isa.memo import remembered

from .. import ir
from ..errors import CompileError
from ..ir.identity import identity
from ..ir.structure import Block, Function, Reference, Value, reachable
from . import primitives, review, syntax
from .alternatives import check_alternative
from .claims import is_of_the_library, library_claim
from .context import Body, Context, NeedsConstant, Reported, Variable
from .instances import Instance, KeptInstances, Request
from .intrinsics import INTRINSICS, argument_counts, common_type
from .known_bodies import KnownBodies
from .ledger import Derivation, Masks, Plan
from .modules import Module, place
from .names import warn_of_choice
from .overloads import POWER_HINT, Match, evaluate_type, holds, is_convertible, no_function, resolve, signature
from .rewrites import Rewrites
from .types import INT, NOTHING, Meta, Power, Scalar, Stream, Type, Typed, run_time_words
from .wholes import Wholes

OPERATOR_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "**": "pow", "==": "equal", "<": "less"}
OPERATOR_NAMES |= {"<<": "shl", ">>": "shr", "!": "not"}
# Comparisons that follow from `==` and `<`: which, whether the operands swap, and whether the result is negated.
DERIVED = {"!=": ("==", False, True), ">": ("<", True, False), "<=": ("<", True, True), ">=": ("<", False, True)}
MAX_EXPANDED_NODES = 12
# The body of this name needs few registers. It stands for all others on a machine that has no more.
THRIFTY = "thrifty"

# Gives the arguments that a call takes in place of these.
Hide = Callable[[tuple[Typed, ...]], tuple[Typed, ...]]


class Calls:
    def __init__(
        self, context: Context, rewriting: bool, pinned: bool, sharing: bool = False, hide: Hide | None = None
    ) -> None:
        self._context = context
        setting = [context.setting, rewriting, pinned, sharing]
        self._kept = KeptInstances(context, setting, lambda request: self.instance(*request))
        # The work that all instances have taken so far.
        self._instances_work = 0
        self._hide: Hide = hide or (lambda arguments: arguments)
        self._rewrites = Rewrites(context, self.match, pinned) if rewriting else None
        self._known_bodies = KnownBodies(context, self._walk, self.function_body)
        self._wholes = None
        if self._rewrites and sharing and not pinned and not context.is_thrifty:
            self._wholes = Wholes(context, self.match, self._rewrites)
        self._remarks: dict[Block, list[str]] = {}
        self._matches: dict[tuple[object, ...], Match | None] = {}
        self._instances: dict[tuple[object, ...], Instance | None] = {}
        self._expanded: set[syntax.Function] = set()
        own = [node for each in context.modules.by_name.values() if not each.is_library for node in each.declarations]
        self._sites = Counter(node.name for each in own for node in each.walk() if isinstance(node, syntax.Call))

    def match(self, name: str, types: tuple[Type, ...], scope: Module | None = None) -> Match | None:
        activation = self._context.activation
        key = (activation.location.file, activation.lexical, scope, name, types)
        if key not in self._matches:
            self._matches[key] = resolve(self._context, name, types, scope)
        return self._matches[key]

    def call(self, name: str, arguments: tuple[Typed, ...], scope: Module | None = None) -> Typed:
        context = self._context
        if name in DERIVED:
            base, swap, negate = DERIVED[name]
            result = self.call(base, arguments[::-1] if swap else arguments)
            return self.call("!", (result,)) if negate else result
        if name[0] != "@" and not name.isidentifier():
            arguments = _with_fields(context, arguments) if name in ("+", "-", "*", "==") else arguments
            if built_in := primitives.operate(context, name, self._hide(arguments)):
                return built_in
        types = tuple(argument.type for argument in arguments)
        match = self.match(name, types, scope) if name in context.modules.functions else None
        if name == "**" and (power := self._power_of_int(arguments, match)):
            return power
        if match:
            if context.modules.of(match.function).is_library and any(isinstance(type_, Power) for type_ in types):
                raise context.error(f"`{name}` cannot tell the field of a power of an Int", POWER_HINT)
            self._review(match)
            context.observe_callee(match.function)
            arguments = tuple(map(context.convert, arguments, match.types))
        elif scope:
            raise no_function(context, name, types, scope)
        call = partial(self._resolved, name, match)
        if self._wholes:
            return self._wholes.call(name, match.function if match else None, arguments, call)
        return call(arguments)

    @property
    def has_shared_work(self) -> bool:
        return self._wholes is not None and self._wholes.has_rewritten

    def remarks(self, root: Function) -> list[str]:
        """Where rewrites could not share work, in a function and in all that it calls."""
        lines = (line for function in reachable([root]) for line in self._remarks.get(function.body, ()))
        return list(dict.fromkeys(lines))

    def _resolved(self, name: str, match: Match | None, arguments: tuple[Typed, ...]) -> Typed:
        function = match.function if match else None
        if self._rewrites and (rewritten := self._rewrites.apply(name, function, arguments)):
            return rewritten
        return self._declared(match, arguments) if match else self._built_in(name, arguments)

    def _declared(self, match: Match, arguments: tuple[Typed, ...]) -> Typed:
        context = self._context
        ops, call = context.body.ops, None
        written, arguments = arguments, self._hide(arguments)
        if self._is_table(match, arguments):
            maker, words = self.instance(match, arguments), sum(map(run_time_words, arguments), ())
            result = self._known_bodies.table(match.function, maker.function, words, maker.result)
        elif self._expands(match):
            result = self._walk(match, arguments, self._first_body(match))
        else:
            emitted = len(ops)
            with context.probing_only(self._useful_probes(match, arguments)):
                result = self.invoke(self.instance(match, arguments, masks=self._masks(match, arguments)), arguments)
            call = ops[-1] if len(ops) > emitted else None
            function = match.function
            if function.name.startswith(".") and not context.modules.of(function).is_library:
                context.check_assertions(function.name, partial(self._walk, match, arguments, function.body))
        if len(arguments) == 1 and result.type == context.bool and self._may_judge(match.function):
            # To ask whether a constant is a point is no mistake.
            context.suspects.pop(written[0].words, None)
        derivation = Derivation(match.function, arguments, ops, call)
        if self._rewrites and not self._rewrites.remember(result, derivation) and self._wholes:
            self._wholes.terms.remember(result, derivation)
        return result

    def _is_table(self, match: Match, arguments: tuple[Typed, ...]) -> bool:
        """Outside a body for a known argument, a `#[table]` function is like any other."""
        if "table" not in match.function.attributes or self._context.body.tables is None:
            return False
        return all(argument.is_constant for argument in arguments)

    def _masks(self, match: Match, arguments: tuple[Typed, ...]) -> Masks:
        """A function of the user's has an instance for each set of masked words. The library's expect them all."""
        context = self._context
        if not self._rewrites or not any(context.masked_inputs) or context.modules.of(match.function).is_library:
            return None
        words = tuple(word for argument in arguments for word in run_time_words(argument))
        masked = self._rewrites.masked_words((Typed(NOTHING.type, words),))
        return tuple(position in masked for position in range(len(words)))

    def _may_judge(self, function: syntax.Function) -> bool:
        """Whether a predicate is meant for values that may not be of their type. The library's others assume it."""
        is_library = self._context.modules.of(function).is_library
        return not is_library or function.name == "is_valid" or "judges" in function.attributes

    def _useful_probes(self, match: Match, arguments: tuple[Typed, ...]) -> frozenset[str]:
        """A call on constants is computed now, and its limits are tested then. A probe would keep it from that."""
        if not all(argument.is_constant for argument in arguments):
            return self._context.probing
        return frozenset() if match.function.name.startswith(".") else self._context.probing - {"limit"}

    def _power_of_int(self, arguments: tuple[Typed, ...], match: Match | None) -> Typed | None:
        """`2 ** k`, unless a function is written for just that."""
        base, exponent = arguments[0], arguments[-1]
        if len(arguments) != 2 or base.type != INT or not isinstance(exponent.type, Scalar):
            return None
        if match and (match.types[0] != INT or not match.function.generics):
            return None
        return Typed(Power(self._context.known(base, "the base of a power"), exponent.type), exponent.words)

    def _review(self, match: Match) -> None:
        """Warn of a function that the user is unlikely to mean."""
        context, function = self._context, match.function
        if context.module.is_library:
            return
        warn_of_choice(context, function, list(match.runners_up))
        if match.passed_over and function.name.isidentifier():
            message = f"this calls the library's `{function.name}`, which takes an Int as it is, and not yours"
            notes = (("yours is here", place(match.passed_over)),)
            context.modules.warn(CompileError(message, context.origin(), "convert the Int, as in `Fp(1)`", notes))
        originals = tuple(context.stand_ins.get(type_, type_) for type_ in match.types)
        own = self.match(function.name, originals) if originals != match.types else None
        if own and own.function is not function and own.types == originals:
            taken, meant = signature(match.types), signature(originals)
            message = f"this is the `{function.name}` for {taken}, which is not the one for {meant}"
            context.warn(message, "if the value was converted from that type, keep it in that type")

    def invoke(self, instance: Instance, arguments: tuple[Typed, ...]) -> Typed:
        words = tuple(word for argument in arguments for word in run_time_words(argument))
        domains = [word.domain for word in instance.function.body.yields]
        results = iter(self._context.emit(partial(ir.Call, callee=instance.function), words, domains))
        type_, template = instance.result
        return Typed(
            type_,
            tuple(word if each == INT else next(results) for word, each in zip(template, type_.scalars, strict=True)),
        )

    def instance(
        self, match: Match, arguments: tuple[Typed, ...], alternative: str | None = None, masks: Masks = None
    ) -> Instance:
        """The function for these types and Ints, emitted on first use."""
        context, declaration = self._context, match.function
        numbers = tuple(
            word
            for argument in arguments
            if not argument.type.is_data
            for word, scalar in zip(argument.words, argument.type.scalars, strict=True)
            if scalar == INT
        )
        if any(word.constant is None for word in numbers):
            raise context.error(f"`{declaration.name}` needs its Ints at compile time", kind=NeedsConstant)
        key = (declaration, match.types, numbers, alternative, context.probing, any(context.masked_inputs), masks)
        if key not in self._instances:
            self._instances[key] = None
            try:
                self._instances[key] = self._new_instance(Request(match, arguments, alternative, masks))
            finally:
                if self._instances[key] is None:
                    del self._instances[key]
        instance = self._instances[key]
        if instance is None:
            raise context.error(
                f"`{declaration.name}` calls itself without end", "a recursion must end at compile time"
            )
        return instance

    def function_body(
        self, first_activation: int, emit: Callable[[], Block], masks: Masks = None
    ) -> tuple[Block, Body]:
        """Emit a body, again and again until the review has nothing to add to the plan of its rewrites."""
        context = self._context
        plan, work, errors, expanded = Plan(), context.work, len(context.errors), set(self._expanded)
        trials, context.trial_loops = context.trial_loops, 0
        try:
            while True:
                with context.emitting(Body(first_activation, plan=plan)) as body:
                    block = emit()
                has_failed = len(context.errors) > errors
                if has_failed or not review.amend(plan, block, body.ledger, context.masked_inputs, masks):
                    self._remarks[block] = review.remarks(plan, block, body.ledger)
                    return block, body
                context.work, self._expanded = work, set(expanded)
        finally:
            context.trial_loops = trials

    def _new_instance(self, request: Request) -> Instance:
        instance = self._kept.recalled_or_emitted(request, partial(self._emit, *request))
        self._instances_work += instance.work
        self._offer_other_bodies(request.match, instance)
        return instance

    def _emit(self, match: Match, arguments: tuple[Typed, ...], alternative: str | None, masks: Masks) -> Instance:
        context, declaration = self._context, match.function
        work_before = context.work - self._instances_work
        parameters = tuple(
            Typed(
                type_,
                tuple(
                    word if each == INT else Value(each.domain) for word, each in zip(words, type_.scalars, strict=True)
                ),
            )
            for type_, words in arguments
        )
        groups = [run_time_words(parameter) for parameter in parameters]
        statements = _body_named(declaration, alternative) if alternative else self._first_body(match)
        result = NOTHING

        def emit() -> Block:
            nonlocal result
            result = self._walk(match, parameters, statements)
            return Block(sum(groups, ()), context.body.ops, run_time_words(result))

        errors = len(context.errors)
        block, body = self.function_body(len(context.activations), emit, masks)
        if len(context.errors) > errors:
            raise Reported
        shown = [argument.type if argument.type != INT else _short(argument) for argument in arguments]
        name = OPERATOR_NAMES.get(declaration.name, declaration.name) + signature(shown)
        with context.entering(self._frame_name(match), declaration):
            origin = context.origin(-1)
        shape = tuple(len(group) for group in groups if group)
        function = Function(f"{name} or {alternative}" if alternative else name, shape, block, origin, body.namings)
        # Other bodies are emitted later, when the ports of the probes are settled. The library's have no probes.
        has_others = alternative is None and (not context.probing or context.modules.of(declaration).is_library)
        offered = tuple(map(declaration.alternatives.index, self._offered(match))) if has_others else None
        work = max(context.work - self._instances_work - work_before, 0)
        return Instance(function, parameters, result, offered, work)

    def _offer_other_bodies(self, match: Match, instance: Instance) -> None:
        if instance.offered is None:
            return
        declaration, function, parameters = match.function, instance.function, instance.parameters
        offered = [declaration.alternatives[number] for number in instance.offered]
        if not self._is_thrifty(match):
            names = [other.name for other in offered if other.name != THRIFTY and not other.known]
            function.alternatives = tuple(self._alternative(match, parameters, instance, name) for name in names)
        for other in offered:
            if other.known:
                function.known_bodies += (
                    self._known_bodies.offer(match, parameters, function, instance.result, other),
                )
        if partner := declaration.attributes.get("shared"):
            function.shared = self._context.deferred.add(
                partner, partial(self._partner, declaration, partner, parameters)
            )

    def _offered(self, match: Match) -> list[syntax.Alternative]:
        """The further bodies whose `where` holds."""
        return [
            other
            for other in match.function.alternatives
            if not other.condition or holds(self._context, match.function, other.condition, match.bindings)
        ]

    def _is_thrifty(self, match: Match) -> bool:
        return self._context.is_thrifty and any(
            each.name == THRIFTY and not each.known for each in self._offered(match)
        )

    def _first_body(self, match: Match) -> syntax.Statements:
        return _body_named(match.function, THRIFTY) if self._is_thrifty(match) else match.function.body

    def _alternative(self, match: Match, parameters: tuple[Typed, ...], plain: Instance, name: str) -> Reference:
        context = self._context

        def other() -> Instance:
            with context.entering(match.function.name, match.function), context.probing_only(frozenset()):
                return self.instance(match, parameters, name)

        def compare() -> None:
            with context.entering(match.function.name, match.function), context.emitting(Body(0)):
                bodies = partial(self.invoke, plain), partial(self.invoke, other())
                check_alternative(context, match.function, name, parameters, bodies)

        def check() -> None:
            if not is_of_the_library(context, match.function, parameters):
                compare()
                return
            claim, work = library_claim(context, match.function, parameters), context.work
            remembered("body", [claim, identity(plain.function), identity(other().function)], compare)
            context.work = work  # Whether a program is within the limit must not depend on the cache.

        return context.deferred.add(name, lambda: other().function, check)

    def _partner(self, declaration: syntax.Function, name: str, parameters: tuple[Typed, ...]) -> Function:
        with self._context.entering(declaration.name, declaration), self._context.probing_only(frozenset()):
            return self.exact_instance(name, parameters * 2).function

    def exact_instance(self, name: str, arguments: tuple[Typed, ...]) -> Instance:
        types = tuple(argument.type for argument in arguments)
        match = self.match(name, types)
        if match is None or match.types != types:
            raise no_function(self._context, name, types)
        self._review(match)
        return self.instance(match, arguments)

    def _expands(self, match: Match) -> bool:
        """The user's short and single-use functions are expanded, so that rewrites see through them."""
        function = match.function
        if "inline" in function.attributes or any(isinstance(type_, Stream) for type_ in match.types):
            return True
        if self._context.modules.of(function).is_library or function.alternatives or function.attributes:
            return False
        if self._sites[function.name] == 1 and function not in self._expanded:
            self._expanded.add(function)
            return True
        return len(function.body) == 1 and sum(1 for _ in function.body[0].walk()) <= MAX_EXPANDED_NODES

    def _frame_name(self, match: Match) -> str:
        name = match.function.name
        # A generic keeps its bare name, since one routine of the ROM may serve several of its instances.
        is_overload = len(self._context.modules.functions[name]) > 1 and not match.function.generics
        if name.isidentifier() and not (is_overload and match.types):
            return name
        owner = max(match.types, key=lambda type_: type_.size)
        if name.isidentifier():
            return f"{name}<{owner}>"
        if isinstance(owner, Meta):
            return f"{owner.type}{name}"
        return f"{owner}.{'negate' if name == '-' and len(match.types) == 1 else OPERATOR_NAMES[name]}"

    def _walk(self, match: Match, arguments: tuple[Typed, ...], statements: syntax.Statements) -> Typed:
        context, declaration = self._context, match.function
        with context.entering(self._frame_name(match), declaration, match.bindings):
            for parameter, argument in zip(declaration.parameters, arguments, strict=True):
                if parameter.qualifier:
                    context.activation.location = parameter.location
                    raise context.error(f"only a program's input is `{parameter.qualifier}`", "it spreads from there")
                context.activation.scopes[-1][parameter.name] = Variable(argument)
                # A one-line wrapper's parameters would only repeat its caller's values to the debugger.
                if "inline" not in declaration.attributes or len(statements) > 1:
                    context.note(parameter.name, argument)
            if declaration.result:
                context.activation.result = evaluate_type(context, declaration.result)
            returned = context.run(statements)
            context.activation.location = declaration.location
            if returned is None and declaration.result:
                raise context.error(f"`{declaration.name}` ends without returning a value")
            if returned and returned.condition:
                raise context.error(f"`{declaration.name}` ends without returning a value, on some path")
            return returned.value if returned else NOTHING

    def _built_in(self, name: str, arguments: tuple[Typed, ...]) -> Typed:
        context = self._context
        if name in INTRINSICS and len(arguments) in argument_counts(name):
            _, intrinsic = INTRINSICS[name]
            return intrinsic(context, *arguments)
        types = [argument.type for argument in arguments]
        if (
            name == "=="
            and any(type_.parts for type_ in types)
            and any(is_convertible(context, *each) for each in (types, types[::-1]))
        ):
            pairs = zip(*(argument.parts() for argument in common_type(context, arguments)), strict=True)
            result = self.call("==", next(pairs))
            for pair in pairs:
                result = self.call("&&", (self.call("==", pair), result))
            return result
        raise no_function(context, name, types)


def _body_named(function: syntax.Function, name: str) -> syntax.Statements:
    return {other.name: other.body for other in function.alternatives if not other.known}[name]


def _with_fields(context: Context, operands: tuple[Typed, ...]) -> tuple[Typed, ...]:
    """A power of an Int takes the field of the other operand."""
    for power, other in (operands, operands[::-1]) if len(operands) == 2 else ():
        if isinstance(power.type, Power) and other.type.is_data and is_convertible(context, power.type, other.type):
            return tuple(context.convert(operand, other.type) for operand in operands)
    return operands


def _short(number: Typed) -> str:
    text = str(number.words[0].constant)
    return text if len(text) <= 8 else f"{text[:3]}…{text[-3:]}"
