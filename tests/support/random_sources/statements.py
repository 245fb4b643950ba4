"""Random statements. Each runs on a dictionary of the variables' values."""

from typing import NamedTuple

from .expressions import LENGTH, Expressions, Piece, Variable, number
from .types import BOOL, COUNT, FP, GT, INDEX, WORD, Array, Composite, Extension, Group, Limited, Residues, within

MAX_DEPTH = 2
# Among the values of a body that is recorded: the first line of each statement so far, with the variables in scope.
VISITS = "visits"


class Return(Exception):
    """Carries a function's result out of its blocks."""


class Position(NamedTuple):
    """How deep in blocks a statement is, and the type that it may return, if it may."""

    depth: int = 0
    result: object = None


def sequence(statements):
    def run(values):
        for each in statements:
            each.run(values)

    return Piece("\n".join(each.text for each in statements), run)


def recorded(scope, statement):
    def run(values):
        if VISITS in values:
            variables = {name: _outside(each.type, values[name]) for name, each in scope.items()}
            values[VISITS].append((statement.text.partition("\n")[0], variables))
        statement.run(values)

    return Piece(statement.text, run)


def _outside(type_, value):
    return value if type_ == INDEX else type_.outside(value)


def replaced(whole, path, change):
    """A value in which the part at these positions is changed."""
    if not path:
        return change(whole)
    first, *rest = path
    return (*whole[:first], replaced(whole[first], rest, change), *whole[first + 1 :])


class Statements(Expressions):
    def __init__(self, random, file, types, features, fresh_name):
        super().__init__(random, file, types, features)
        self.fresh_name = fresh_name
        self.storable = [each for each in types if not isinstance(each, Limited)]

    def block(self, scope, count, position):
        return sequence([recorded(dict(scope), self._statement(scope, position)) for _ in range(count)])

    def calls(self, scope, count):
        """Declares variables for the results of some calls, which a long body would seldom let reach an output."""
        forms = [(type_, form) for type_ in dict.fromkeys(self.storable) for form in self._calls(type_)]
        chosen = self.random.sample(forms, min(count, len(forms)))
        statements = []
        for type_, form in chosen:
            statements.append(recorded(dict(scope), self._variable_of(scope, type_, self._filled(scope, form, 1))))
        return sequence(statements)

    def returning(self, scope, type_):
        value = self.expression(scope, type_, 2)

        def run(values):
            raise Return(value.run(values))

        return Piece(f"return {value.text};", run)

    def _statement(self, scope, position):
        variables = [name for name, each in scope.items() if each.is_mutable]
        if len(variables) < max(1, 3 - position.depth):
            return self._declaration(scope, position)
        kinds = [self._assignment] * 4 + [self._swap, self._declaration]
        if position.depth < MAX_DEPTH:
            kinds += [self._branch, self._loop, self._loop]
        if position.result and position.depth <= MAX_DEPTH:
            kinds += [self._branch] * 3
        if position.depth == 0 and COUNT in self.types:
            kinds += [self._count] * 2
        return self.random.choice(kinds)(scope, position)

    def _declaration(self, scope, _):
        type_ = self.random.choice(self.storable)
        is_blank = "blank variables" in self.features and self.random.random() < 0.5
        return self._variable_of(scope, type_, None if is_blank else self.expression(scope, type_, 2))

    def _variable_of(self, scope, type_, value):
        name = self.fresh_name()
        scope[name] = Variable(type_, is_mutable=True)
        if value is None:
            return Piece(f"var {name}: {type_.name};", lambda values: values.update({name: type_.neutral}))
        return Piece(f"var {name} = {value.text};", lambda values: values.update({name: value.run(values)}))

    def _variable(self, scope, type_=None):
        return self.random.choice(
            [name for name, each in scope.items() if each.is_mutable and type_ in (None, each.type)]
        )

    def _swap(self, scope, _):
        name = self._variable(scope)
        other = self._variable(scope, scope[name].type)
        text = f"({name}, {other}) = ({other}, {name});"
        return Piece(text, lambda values: values.update({name: values[other], other: values[name]}))

    def _assignment(self, scope, _):
        name = self._variable(scope)
        type_, steps = scope[name].type, []
        while isinstance(type_, Composite) and self.random.random() < (0.2 if isinstance(type_, Extension) else 0.8):
            type_, step = self._step(scope, type_)
            steps.append(step)
        sign, combine = "=", lambda _, new: new
        if isinstance(type_, Residues | Extension) and self.random.random() < 0.3:
            sign, combine = "+=", type_.add
        elif isinstance(type_, Group) and self.random.random() < 0.6:
            sign, combine = "*=" if type_ == GT else "+=", lambda old, new: old + new
        value = self.expression(scope, type_, 2 if steps else 3)

        def run(values):
            new, path = value.run(values), [step.run(values) for step in steps]
            values[name] = replaced(values[name], path, lambda old: combine(old, new))

        return Piece(f"{name}{''.join(step.text for step in steps)} {sign} {value.text};", run)

    def _step(self, scope, whole):
        """The type of a part, and what selects it."""
        if not isinstance(whole, Array):
            at = self.random.randrange(len(whole.parts))
            return whole.parts[at], Piece(whole.selector(at), lambda _: at)
        template, (hole,), meaning = self.random.choice(self.subscripts(whole))
        index = self.expression(scope, hole, 0)
        return whole.element, Piece(template.format(index.text), lambda values: meaning(index.run(values)))

    def _branch(self, scope, position):
        condition = self.expression(scope, BOOL, 2)
        then = self._side(scope, position)
        kind = self.random.randrange(3)
        if kind == 0:
            otherwise, tail = Piece("", lambda _: None), ""
        elif kind == 1:
            otherwise = self._branch(scope, position)
            tail = f" else {otherwise.text}"
        else:
            otherwise = self._side(scope, position)
            tail = f" else {{\n{otherwise.text}\n}}"
        text = f"if {condition.text} {{\n{then.text}\n}}{tail}"
        return Piece(text, lambda values: (then if condition.run(values) else otherwise).run(values))

    def _side(self, scope, position):
        scope = dict(scope)
        body = self.block(scope, self.random.randrange(3), position._replace(depth=position.depth + 1))
        if not position.result or self.random.random() < 0.5:
            return body
        return sequence([body, self.returning(scope, position.result)])

    def _loop(self, scope, position):
        random, counter = self.random, self.fresh_name()
        start, reverse = random.randrange(2), random.random() < 0.3
        stop = random.choice([self.index(scope), *map(number, (start, 2, 3, LENGTH, LENGTH))])
        if stop.text == "0":
            start = 0
        # Only a loop that can be written out may return.
        inner = Position(position.depth + 1, position.result if stop.text.isdigit() else None)
        body = self.block({**scope, counter: Variable(INDEX)}, random.randrange(1, 4), inner)

        def run(values):
            for index in range(start, stop.run(values))[:: -1 if reverse else 1]:
                values[counter] = index
                body.run(values)

        return Piece(f"for {counter} in {'reverse ' * reverse}{start}..{stop.text} {{\n{body.text}\n}}", run)

    def _count(self, scope, _):
        """A sum over a loop that may be as long as a loop can be, or longer."""
        name, type_, start = self.fresh_name(), self.random.choice([FP, WORD]), self.random.choice([0, 0, 1, 3])
        stop, term = self.expression(scope, COUNT, 0), self.expression(scope, type_, 0)
        scope[name] = Variable(type_, is_mutable=True)

        def run(values):
            rounds = within(max(0, stop.run(values) - start), COUNT.limit)
            values[name] = type_.of(rounds * term.run(values))

        header = f"for _ in {self.random.choice(['', 'reverse '])}{start}..{stop.text}"
        return Piece(f"var {name} = {type_.name}(0);\n{header} {{ {name} += {term.text}; }}", run)
