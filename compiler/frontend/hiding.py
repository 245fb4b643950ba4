"""Constants that a test computes with, turned into inputs so that the machine computes and not the compiler."""

from collections.abc import Callable
from dataclasses import replace

from pairc import isa

from ..ir.structure import Value
from . import wire
from .context import Context
from .programs import Entry
from .types import Scalar, Typed, joined


class HiddenConstants:
    """`inputs` has the word that the host gives for each, by the name of its port."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._parameters: dict[Typed, Value] = {}
        self._ports: list[isa.Port] = []
        self._is_active = False
        self.inputs: dict[str, list[int]] = {}

    def hide(self, arguments: tuple[Typed, ...]) -> tuple[Typed, ...]:
        """Only of a call in the test's own body that has nothing but constants. Any other is compiled as ever."""
        context = self._context
        is_own_call = self._is_active and len(context.activations) == 1 and not context.is_apart
        if not is_own_call or not all(each.is_constant for each in arguments):
            return arguments
        return tuple(map(self._hidden, arguments))

    def entry(self, elaborate: Callable[[], Entry]) -> Entry:
        """The program, with its constants hidden. What comes later, such as a trial of a body, keeps its own."""
        self._is_active = True
        try:
            entry = elaborate()
        finally:
            self._is_active = False
        function, words = entry.function, tuple(self._parameters.values())
        body = replace(function.body, parameters=function.body.parameters + words)
        entry.function = replace(function, shape=function.shape + (1,) * len(words), body=body)
        entry.inputs += self._ports
        return entry

    def _hidden(self, value: Typed) -> Typed:
        context, type_ = self._context, value.type
        if not type_.is_data or type_ == context.bool:
            return value
        if not isinstance(type_, Scalar):
            return joined(type_, [self._hidden(part) for part in value.parts()])
        number = wire.give(context, value)[0].constant
        assert number is not None
        if type_ == context.word and number >= type_.domain.modulus:
            return value  # No input is such a Word.
        if value not in self._parameters:
            # No parameter of the test can have this name.
            port = isa.Port(f"{len(self._ports)}_constant", wire.describe(context, type_, on_wire=True))
            self._parameters[value] = Value(context.word.domain)
            self._ports.append(port)
            self.inputs[port.name] = [number]
        return wire.take(context, type_, (self._parameters[value],))
