"""Statements, in order."""

from collections.abc import Callable

from ..errors import CompileError
from . import stops, syntax
from .assignments import assign, assigned_variables, bind, roots
from .branches import branch, unless_returned
from .context import Context, Fatal, Filling, NeedsConstant, Reported, Returned, Variable
from .filling import unfilled
from .overloads import evaluate_type
from .types import NOTHING

Loop = Callable[[Context, syntax.For], Returned | None]


def run(context: Context, statements: syntax.Statements, loop: Loop) -> Returned | None:
    with context.scope():
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :] if isinstance(statement, syntax.If | syntax.For) else ()
            # What follows `if c { …; return a; }` is its `else`, which saves testing whether it has returned.
            exits = isinstance(statement, syntax.If) and not statement.otherwise and _returns(statement.then)
            try:
                context.activation.location = statement.location
                stops.stop(context)
                if isinstance(statement, syntax.If):
                    returned = _if(context, statement, rest if exits else statement.otherwise)
                elif isinstance(statement, syntax.For):
                    returned = loop(context, statement)
                else:
                    returned = _simple(context, statement)
                if returned and rest and not exits:
                    returned = unless_returned(context, returned, rest, lambda: context.run(rest))  # noqa: B023
            except (CompileError, Reported) as error:
                _recover(context, statement, error)
            else:
                if returned or exits:
                    return returned
        stops.update(context)
    return None


def _if(context: Context, node: syntax.If, otherwise: syntax.Statements) -> Returned | None:
    condition = context.convert(context.evaluate(node.condition), context.bool)
    context.activation.location = node.location
    sides = lambda: context.run(node.then), lambda: context.run(otherwise)
    return branch(context, condition, (*node.then, *otherwise), *sides)


def _returns(statements: syntax.Statements) -> bool:
    last = statements[-1] if statements else None
    return isinstance(last, syntax.Return) or (
        isinstance(last, syntax.If) and _returns(last.then) and _returns(last.otherwise)
    )


def _recover(context: Context, statement: syntax.Node, error: CompileError | Reported) -> None:
    """Record an error in the user's statement, and go on to find more."""
    may_unroll = isinstance(error, NeedsConstant) and context.trial_loops
    if may_unroll or isinstance(error, Fatal) or context.module.is_library or context.is_apart:
        raise error
    if isinstance(error, CompileError):
        context.report(error)
    if isinstance(statement, syntax.Let):
        context.activation.scopes[-1].update((name, Variable(None)) for name in roots(statement.pattern))
    for variable in assigned_variables(context, [statement]).values():
        variable.filling = Filling()
    if syntax.contains((statement,), syntax.Return):
        raise Reported from None


def _simple(context: Context, statement: syntax.Node) -> Returned | None:
    match statement:
        case syntax.Let():
            _let(context, statement)
        case syntax.Assignment():
            assign(context, statement.target, context.evaluate(statement.value))
        case syntax.Return():
            value = context.evaluate(statement.value)
            context.activation.location = statement.value.location
            return Returned(context.convert(value, context.activation.result or value.type))
        case syntax.Call(name="print" | "assert", qualifier=None) if not _is_declared(context, statement.name):
            context.probe(statement)
        case _ if context.evaluate(statement) != NOTHING:
            context.activation.location = statement.location
            raise context.error("the value of this expression is not used", "assign it, with a single `=`")
    return None


def _is_declared(context: Context, name: str) -> bool:
    return any(context.modules.of(each) in context.module.visible for each in context.modules.functions.get(name, ()))


def _let(context: Context, let: syntax.Let) -> None:
    type_ = let.type and evaluate_type(context, let.type)
    if let.value:
        value = context.evaluate(let.value)
        context.activation.location = let.value.location
        bind(context, let.pattern, context.convert(value, type_ or value.type), let.mutable)
        return
    if not let.mutable or not type_ or not type_.size:
        raise context.error("this variable needs a value", "only `var name: Type;` may start without one")
    variable = unfilled(context, context.sized(type_))
    assert variable.value is not None
    bind(context, let.pattern, variable.value, mutable=True)
    if isinstance(let.pattern, syntax.Name):
        context.activation.scopes[-1][let.pattern.name] = variable
