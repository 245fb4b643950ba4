"""What `print` and conditions take: a variable or a part of one, or else any expression of the language."""

from collections.abc import Callable, Mapping
from typing import Protocol

from pairc.isa import BoolType, Frame, PaircError, Type, VariableValue

from . import variables
from .history import Moment
from .stops import stack_at
from .variables import VariablePath
from .views import Display, NoValue

Result = tuple[Type, list[int | None]]


class Evaluator(Protocol):
    """The compiler's front end, which the simulator may not import. Names are looked up as in `file`."""

    def names(self, text: str, file: str) -> dict[str, bool]:
        """The names that may be variables, each with whether the sources give it another meaning."""

    def is_constant(self, name: str, file: str) -> bool: ...

    def evaluate(self, text: str, file: str, variables: Mapping[str, VariableValue]) -> Result: ...


class Expressions:
    def __init__(self, view: Display, evaluator: Evaluator) -> None:
        self._view = view
        self._evaluator = evaluator

    def value(self, text: str, moment: Moment, depth: int) -> Result:
        """A part is taken as it is shown, even where the language hides it, as it does a projective coordinate."""
        reference = VariablePath.match(text)
        if not reference or not self._means_variable(reference, moment, depth):
            return self._evaluate(text, moment, depth)
        variable = self._view.variable(reference, moment, depth)
        try:
            return variables.select(variable.type, variable.words, reference.path)
        except PaircError as error:
            try:
                return self._evaluate(text, moment, depth)
            except PaircError:
                raise error from None

    def condition(self, text: str, frame: Frame) -> Callable[[Moment, int], bool]:
        """Its syntax and its names are checked now, and its types each time that it is judged.

        It is false where one of its variables has no value, as the index of a loop on one line has none at first.
        """
        for name, has_meaning in self._evaluator.names(text, frame.location.file).items():
            reference = VariablePath.parse(name)
            if not has_meaning and not self._view.is_variable_anywhere(reference):
                raise self._view.unknown(reference.variable, reference.function or frame.function)

        def holds(moment: Moment, depth: int) -> bool:
            try:
                type_, words = self.value(text, moment, depth)
            except NoValue:
                return False
            if not isinstance(type_, BoolType):
                raise PaircError(f"a condition is a Bool, and `{text}` is {type_.name}")
            if words[0] is None:
                raise PaircError(f"`{text}` depends on a value that was optimised away")
            return bool(words[0])

        return holds

    def _means_variable(self, reference: VariablePath, moment: Moment, depth: int) -> bool:
        """A constant is hidden by a variable that the source has in scope there, and not by a caller's."""
        if not self._view.is_variable(reference, moment, depth):
            return False
        if reference.function or self._view.is_in_scope(reference.variable, moment, depth):
            return True
        return not self._evaluator.is_constant(reference.variable, self._file(moment, depth))

    def _file(self, moment: Moment, depth: int) -> str:
        return stack_at(self._view.symbols, moment)[depth].location.file

    def _evaluate(self, text: str, moment: Moment, depth: int) -> Result:
        file = self._file(moment, depth)
        values = {}
        for name, has_meaning in self._evaluator.names(text, file).items():
            reference = VariablePath.parse(name)
            if has_meaning and not self._means_variable(reference, moment, depth):
                continue
            try:
                values[name] = self._view.variable(reference, moment, depth)
            except NoValue:
                if not has_meaning:
                    raise
        return self._evaluator.evaluate(text, file, values)
