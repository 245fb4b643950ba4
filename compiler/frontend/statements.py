"""Statements, and the merging of variables where control flow that is decided at run time joins."""

from collections.abc import Callable, Iterable

from ..errors import CompileError
from ..ir import Block, Words
from . import streams, syntax
from .context import Context, Fatal, NeedsConstant, Reported, Variable
from .expressions import entry, entry_words, field_words
from .overloads import evaluate_type
from .types import INT, NOTHING, Stream, Tuple, Typed, type_value, zero


def run(
    context: Context, statements: syntax.Statements, loop: Callable[[Context, syntax.For], Typed | None]
) -> Typed | None:
    with context.scope():
        for position, statement in enumerate(statements):
            # What follows `if c { …; return a; }` is its `else`, so that an early return works at run time too.
            exits = isinstance(statement, syntax.If) and not statement.otherwise and _returns(statement.then)
            try:
                context.activation.location = statement.location
                if isinstance(statement, syntax.If):
                    result = _if(context, statement, statements[position + 1 :] if exits else statement.otherwise)
                else:
                    result = (
                        loop(context, statement) if isinstance(statement, syntax.For) else _simple(context, statement)
                    )
            except (CompileError, Reported) as error:
                _recover(context, statement, error)
            else:
                if result is not None or exits:
                    return result
    return None


def bind(context: Context, pattern: syntax.Node, value: Typed, mutable: bool = False) -> None:
    if isinstance(pattern, syntax.Name):
        context.declare(pattern.name, value, mutable)
        return
    assert isinstance(pattern, syntax.Tuple)
    if len(value.type.parts) != len(pattern.items):
        context.activation.location = pattern.location
        raise context.error(f"{value.type} does not have {len(pattern.items)} parts")
    for item, part in zip(pattern.items, value.parts(), strict=True):
        bind(context, item, part, mutable)


def assigned_variables(context: Context, statements: Iterable[syntax.Node]) -> dict[str, Variable]:
    """The variables now in scope that these statements may change."""
    targets = [node.target for each in statements for node in each.walk() if isinstance(node, syntax.Assignment)]
    variables = {name: context.variable(name) for name in sorted({name for each in targets for name in _roots(each)})}
    return {name: each for name, each in variables.items() if each and each.mutable and each.value and each.value.words}


def value_of(variable: Variable) -> Typed:
    assert variable.value is not None
    return variable.value


def _roots(target: syntax.Node) -> list[str]:
    while isinstance(target, syntax.Index | syntax.Member):
        target = target.target
    if isinstance(target, syntax.Tuple):
        return [name for item in target.items for name in _roots(item)]
    return [target.name] if isinstance(target, syntax.Name) else []


def _returns(statements: syntax.Statements) -> bool:
    last = statements[-1] if statements else None
    return isinstance(last, syntax.Return) or (
        isinstance(last, syntax.If) and _returns(last.then) and _returns(last.otherwise)
    )


def _recover(context: Context, statement: syntax.Node, error: CompileError | Reported) -> None:
    """Record an error in the user's statement, and go on to find more."""
    may_unroll = isinstance(error, NeedsConstant) and context.trial_loops
    if may_unroll or isinstance(error, Fatal) or context.module.is_library:
        raise error
    if isinstance(error, CompileError):
        context.report(error)
    if isinstance(statement, syntax.Let):
        context.activation.scopes[-1].update((name, Variable(None)) for name in _roots(statement.pattern))
    for variable in assigned_variables(context, [statement]).values():
        variable.unset = frozenset()
    if any(isinstance(node, syntax.Return) for node in statement.walk()):
        raise Reported from None


def _simple(context: Context, statement: syntax.Node) -> Typed | None:
    match statement:
        case syntax.Let():
            bind(context, statement.pattern, _initial(context, statement), statement.mutable)
        case syntax.Assignment():
            _assign(context, statement.target, context.evaluate(statement.value))
        case syntax.Return():
            value = context.evaluate(statement.value)
            context.activation.location = statement.value.location
            return context.convert(value, context.activation.result or value.type)
        case syntax.Call(name="print" | "assert") if statement.name not in context.modules.functions:
            context.probe(statement)
        case _ if context.evaluate(statement) != NOTHING:
            context.activation.location = statement.location
            raise context.error("the value of this expression is not used", "assign it, with a single `=`")
    return None


def _initial(context: Context, let: syntax.Let) -> Typed:
    type_ = let.type and evaluate_type(context, let.type)
    if let.value is None:
        if not let.mutable or not type_ or not type_.size:
            raise context.error("this variable needs a value", "only `var name: Type;` starts as all zero words")
        # A sum that began with all zero words would stay there, and be shown as infinity.
        if context.can_call(".infinity", type_value(type_)):
            hint = f"a sum starts from `{type_}.infinity`"
            raise context.error(f"this variable needs a value, since all zero words are no point of {type_}", hint)
        return zero(context.sized(type_))
    value = context.evaluate(let.value)
    context.activation.location = let.value.location
    return context.convert(value, type_ or value.type)


def _assign(context: Context, target: syntax.Node, value: Typed) -> None:
    context.activation.location = target.location
    if isinstance(target, syntax.Tuple):
        if not isinstance(value.type, Tuple) or len(value.type.items) != len(target.items):
            raise context.error(f"{value.type} is not a tuple of {len(target.items)}")
        for item, part in zip(target.items, value.parts(), strict=True):
            _assign(context, item, part)
        return
    path: list[syntax.Index | syntax.Member] = []
    while isinstance(target, syntax.Index | syntax.Member):
        path.insert(0, target)
        target = target.target
    if not isinstance(target, syntax.Name):
        raise context.error("only a variable, or a part of one, can be assigned")
    variable = context.variable(target.name)
    if variable is None:
        context.evaluate(target)
    if variable and variable.value is None:
        raise Reported
    if variable is None or not variable.mutable:
        raise context.error(f"`{target.name}` cannot be assigned", "only an output, or what is declared by `var`, can")
    old = value_of(variable)
    if isinstance(old.type, Stream):
        if len(path) != 1 or not isinstance(path[0], syntax.Index):
            raise context.error(f"the output `{target.name}` is streamed, and takes whole entries, one at a time")
        streams.send(context, old.type, context.evaluate(path[0].index), value)
        return
    variable.value, written = _updated(context, old, path, value)
    variable.unset = variable.unset.difference(written)
    context.note(target.name, variable.value)


def _updated(
    context: Context, old: Typed, path: list[syntax.Index | syntax.Member], value: Typed
) -> tuple[Typed, range]:
    """A value with one part replaced, and the positions of the words that now count as assigned."""
    if not path:
        if old.type == INT and value.type != INT:
            hint = f"give the variable its type, as in `var x: {value.type} = 0;`"
            raise context.error(f"the variable is an Int, and cannot take {value.type}", hint)
        return context.convert(value, old.type), range(len(old.words))
    step, *rest = path
    words: slice | None
    if isinstance(step, syntax.Member):
        context.activation.location = step.location
        type_, words = field_words(context, old.type, step.name)
    else:
        index = context.evaluate(step.index)
        type_, words = entry_words(context, old.type, index)
    if words is None:
        if not type_.is_data:
            raise context.error("an array of Ints needs an index that is known at compile time", kind=NeedsConstant)
        part, _ = _updated(context, entry(context, old, index) if rest else zero(type_), rest, value)
        # A loop's index passes through all of its range. Of a Word nothing is known.
        first, last = context.bounds(index) if index.type == INT else (0, -1)
        return context.operate("put", old.type, index, old, part), range(first * type_.size, (last + 1) * type_.size)
    part, written = _updated(context, Typed(type_, old.words[words]), rest, value)
    context.spend(len(old.words) // 64)
    new = old.words[: words.start] + part.words + old.words[words.stop :]
    return Typed(old.type, new), range(words.start + written.start, words.start + written.stop)


def _if(context: Context, node: syntax.If, otherwise: syntax.Statements) -> Typed | None:
    condition = context.convert(context.evaluate(node.condition), context.bool)
    if condition.is_constant:
        return context.run(node.then if condition.words[0].constant else otherwise)
    variables = assigned_variables(context, (*node.then, *otherwise))
    before = [(variable.value, variable.unset) for variable in variables.values()]
    blocks, outcomes, unset, returned = [], [], [], []
    for statements in (node.then, otherwise):
        try:
            with context.nested() as ops:
                returned.append(context.run(statements))
            blocks.append(ops)
            outcomes.append([value_of(variable) for variable in variables.values()])
            unset.append([variable.unset for variable in variables.values()])
        finally:
            for variable, state in zip(variables.values(), before, strict=True):
                variable.value, variable.unset = state
    context.activation.location = node.location
    if returned[0] and returned[1]:
        outcomes = [[returned[0]], [context.convert(returned[1], returned[0].type)]]
    elif any(returned):
        hint = "assign a `var` here, and return that at the end"
        raise context.error("only one side of an `if` that is decided at run time returns", hint, NeedsConstant)
    pairs = [pair for a, b in zip(*outcomes, strict=True) for pair in zip(a.words, b.words, strict=True)]
    differing = [pair for pair in dict.fromkeys(pairs) if pair[0] is not pair[1]]
    if any(a != b and not a.type.is_data for a, b in zip(*outcomes, strict=True)):
        raise context.error("an Int cannot depend on an `if` that is decided at run time", "use a Word", NeedsConstant)
    sides = [Block((), ops, tuple(pair[side] for pair in differing)) for side, ops in enumerate(blocks)]
    results = context.emit("if", condition.words, [pair[0].domain for pair in differing], None, *sides)
    merged = dict(zip(differing, results, strict=True))

    def merge(a: Words, b: Words) -> Words:
        return tuple(merged.get(pair, pair[0]) for pair in zip(a, b, strict=True))

    values = [Typed(a.type, merge(a.words, b.words)) for a, b in zip(*outcomes, strict=True)]
    if returned[0]:
        return values[0]
    for (name, variable), value, a, b in zip(variables.items(), values, *unset, strict=True):
        variable.value, variable.unset = value, a | b
        context.note(name, value)
    return None
