"""The assertions that the value of a constant leads to. The machine never executes them, so a test has them tried here.

A call that sends a verdict is not computed at compile time. So a constant is first worked out without its assertions,
and then once more with them, into operations that are interpreted and thrown away.
"""

from collections.abc import Callable, Sequence

from pairc import isa

from .. import ir
from ..errors import CompileError
from ..ir.interpreter import Interpreter
from ..ir.structure import Block, Op, Value
from . import syntax
from .context import Context, Reported


class ConstantAssertions:
    """`probe_at` gives the probe of a port."""

    def __init__(self, context: Context, probe_at: Callable[[int], isa.Probe]) -> None:
        self._context = context
        self._probe_at = probe_at
        own = (each for each in context.modules.by_name.values() if not each.is_library)
        self._are_any = any(syntax.assertions(node) for module in own for node in module.declarations)
        self.failures: list[CompileError] = []

    def check(self, name: str, work_out: Callable[[], object]) -> None:
        if not self._are_any:
            return
        context, origin, errors = self._context, self._context.origin(), len(self._context.errors)
        verdicts = _Verdicts()
        try:
            verdicts.block(self._with_assertions(work_out), (), {})
        except (CompileError, Reported) as error:
            context.errors += [error] if isinstance(error, CompileError) else []
        if causes := context.errors[errors:]:
            del context.errors[errors:]
            message = f"no `assert` that `{name}` leads to is tested, since otherwise {causes[0].message}"
            context.modules.warn(CompileError(message, origin))
        elif verdicts.first_false is not None:
            self.failures.append(self._failure(self._probe_at(verdicts.first_false), name, origin))

    def _with_assertions(self, work_out: Callable[[], object]) -> Block:
        context = self._context
        with context.apart():
            context.probing = frozenset({"assert"})
            work_out()
            return Block((), context.body.ops, ())

    def _failure(self, probe: isa.Probe, name: str, origin: isa.Origin) -> CompileError:
        line = self._context.modules.by_name[probe.location.file].lines[probe.location.line - 1]
        notes = ((f"it arises in the value of `{name}`", origin[-1:]),)
        return CompileError(probe.complaint(line), (isa.Frame("", probe.location),), notes=notes)


class _Verdicts(Interpreter):
    """`first_false` is the port of the first assertion that fails."""

    first_false: int | None = None

    def operation(self, op: Op, arguments: Sequence[int], values: dict[Value, int]) -> Sequence[int]:
        if not isinstance(op, ir.Send):
            return super().operation(op, arguments, values)
        if self.first_false is None and not all(arguments):
            self.first_false = op.port
        return ()
