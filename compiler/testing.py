"""The builds of a `test`: a program without outputs, whose only form is the one that sends out its assertions.

Three things keep the compiler from passing a test by itself. No rewrite rule is applied, since a rule would take for
granted the very law that a test states. The constants of the test's own calls become inputs. And if the optimiser
still settles an assertion, as it does `a * b == b * a`, the test is built without the optimiser too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from msgspec import structs

from pairc.assembler import Module
from pairc.isa import AnyMachine, Image, Machine, ParallelMachine, Rom, stand_in

from . import ir
from .builds import UNLIMITED, Architecture, MicrocodedBuild, Options, ParallelBuild, _Build
from .errors import CompileError
from .frontend import Elaborator, Entry, Mode, Modules, Program, Reported, Test
from .frontend.modules import place
from .ir.structure import Function, constants, reachable
from .moduli import with_own_moduli
from .restraints import AS_WRITTEN, MERGING_LESS, UNROLLED, Restraint, least_restrained


class _Form(NamedTuple):
    """`loss` tells the user what a test goes without."""

    probing: frozenset[str]
    hiding: bool
    loss: str = ""


_FEW_PROBES = frozenset({"assert", "print"})
_ALL_PROBES = _FEW_PROBES | {"limit", "side"}
_NO_DETAILS = "shows no sides, and tests no counts or indices"
_FOLDED = "has its constants computed by the compiler, and not by the machine"
# The first that can be built is taken.
_FORMS = (
    _Form(_ALL_PROBES, hiding=True),
    _Form(_FEW_PROBES, hiding=True, loss=_NO_DETAILS),
    _Form(_ALL_PROBES, hiding=False, loss=_FOLDED),
    _Form(_FEW_PROBES, hiding=False, loss=f"{_FOLDED}; it {_NO_DETAILS}"),
)


@dataclass(frozen=True)
class BuiltTest:
    """The image's program is its own `instrumented` one. `constants` has the inputs that are no parameters."""

    image: Image
    constants: dict[str, list[int]]
    has_settled_assertion: bool
    explanation: tuple[str, ...] = ()


def build_test(
    modules: Modules, machine: AnyMachine, options: Options, errors: list[CompileError], test: Test, wide_words: bool
) -> list[BuiltTest]:
    """One build or two, each of which must pass."""

    def build(options: Options, form: _Form, restraint: Restraint) -> BuiltTest:
        if isinstance(machine, ParallelMachine):
            return _ParallelTest(test, form, modules, machine, options, errors, wide_words, restraint).built()
        loaded = with_own_moduli(machine, modules, options.defines)
        return _MicrocodedTest(test, form, modules, loaded, options, errors, wide_words, restraint).built()

    def fitted(options: Options, form: _Form) -> BuiltTest:
        restraints = MERGING_LESS + AS_WRITTEN if options.optimise else (UNROLLED,)
        return least_restrained(partial(build, options, form), restraints, errors)

    builds = [_fullest(partial(fitted, options), modules, errors, test)]
    if builds[0].has_settled_assertion:
        builds.append(_fullest(partial(fitted, replace(options, optimise=False)), modules, errors, test))
    return builds


def _fullest(
    build: Callable[[_Form], BuiltTest], modules: Modules, errors: list[CompileError], test: Test
) -> BuiltTest:
    """The test in the first form that can be built. If none can, the errors are those of the plainest."""
    reason = ""
    for form in _FORMS:
        errors.clear()
        try:
            built = build(form)
            break
        except (CompileError, Reported) as error:
            if form is _FORMS[-1]:
                raise
            reason = reason or (error if isinstance(error, CompileError) else errors[0]).message
    if form.loss:
        modules.warn(CompileError(f"this test {form.loss}, since otherwise {reason}", place(test)))
    return built


class _TestBuild(_Build[Architecture]):
    def __init__(self, test: Test, form: _Form, *of_any_build: Any) -> None:
        self._test = test
        self._form = form
        super().__init__(*of_any_build)

    def _pick(self, programs: list[Program]) -> Program:
        return self._test.as_program()

    def _mode(self, probing: frozenset[str]) -> Mode:
        return replace(super()._mode(self._form.probing), rewriting=False, hiding=self._form.hiding, for_test=True)

    def _built(self, image: Image, elaborator: Elaborator, entry: Entry, optimised: Function) -> BuiltTest:
        assertions = {probe.port for probe in image.probes if probe.kind == "assert"}
        settled = _constant_ports(optimised) - _constant_ports(entry.function)
        has_settled = self._options.optimise and any(entry.outputs[port].name in assertions for port in settled)
        return BuiltTest(image, elaborator.hidden.inputs if elaborator.hidden else {}, has_settled)


class _MicrocodedTest(_TestBuild[Machine], MicrocodedBuild):
    def built(self) -> BuiltTest:
        _, entry, linked, _ = self._least_streamed(paging=True)
        assert self._target is not None
        module = Module(self._machine.description, self._target.rom, linked.unit)
        image = self._finished(module, linked.function, {}).image
        probes = tuple(probe for probe, _ in self._elaborator.probes.values())
        image = structs.replace(image, instrumented=image.program, probes=probes)
        return self._built(image, self._elaborator, entry, linked.function)


class _ParallelTest(_TestBuild[ParallelMachine], ParallelBuild):
    def _mode(self, probing: frozenset[str]) -> Mode:
        """Without operations on words, every count and index is resolved at compile time, and is tested then."""
        mode = super()._mode(probing)
        return mode if self._machine.word_operations else replace(mode, probing=mode.probing - {"limit"})

    def built(self) -> BuiltTest:
        entry = self._elaborator.program(self._program, UNLIMITED)
        unit, function, probes = self._link_for_stand_in(self._elaborator, entry)
        image = self._linked(Module(stand_in(self._machine).description, Rom(), unit))
        image = structs.replace(image, instrumented=image.program, probes=probes)
        return self._built(image, self._elaborator, entry, function)


def _constant_ports(root: Function) -> set[int]:
    """The outputs to which a constant is sent somewhere."""
    ops = (op for function in reachable([root]) for op in function.body.walk())
    return {op.port for op in ops if isinstance(op, ir.Send) and constants(op.arguments) is not None}
