"""Runs the `test` blocks of source files."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pairc.isa import Diagnostic, Location, PaircError, decode_value, machine_of, size_of, strictly, warn

from .building import MachineChoice, _machine, _options, description_for
from .catalogue import LIBRARY, find_source
from .executable import decode_port

if TYPE_CHECKING:
    from pairc.compiler import BuiltTest, Case, Suite, Test
    from pairc.simulator import EngineName, Printed, Trial, Words

DEFAULT_DRAWS = 32


@dataclass(frozen=True)
class Outcome:
    """One test. It ran on `draws` sets of values, and on the last of them it failed, if it did.

    `inputs`, `sides` and `prints` are those of that last draw, with values as JSON has them.
    """

    name: str
    location: Location
    seed: int
    draws: int = 0
    assertions: int = 0
    errors: tuple[Diagnostic, ...] = ()
    inputs: dict[str, Any] = field(default_factory=dict)
    sides: dict[str, Any] = field(default_factory=dict)
    prints: list[tuple[str, Any]] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.errors


def run_tests(
    *sources: str | Path,
    name: str = "",
    seed: int | None = None,
    draws: int = DEFAULT_DRAWS,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    optimise: bool = True,
    microcode: str | Path = "standard",
    validate: bool = True,
    table_bytes: int = 0,
    strict: bool = False,
    engine: "EngineName" = "native",
    cycle_limit: int | None = None,
    progress: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Run the tests that have `name` in their names. To find none is an error. `progress` gets each as it ends."""
    from pairc.compiler import Options, Suite
    from pairc.simulator import DEFAULT_CYCLE_LIMIT

    if not isinstance(draws, int) or draws < 1:
        raise PaircError(f"`draws` is a whole number from 1 up, not {draws!r}")
    if seed is None:
        seed = random.SystemRandom().getrandbits(32)
    outcomes = []
    with strictly(strict):
        for path, tests in _selected(sources, name).items():
            chosen = _machine(description_for(path, machine, settings, defines), timing, settings)
            options = Options(LIBRARY, **_options(path, None, defines, optimise, microcode, validate, table_bytes))
            runner = _Runner(Suite(path, chosen, options), seed, draws, engine, cycle_limit or DEFAULT_CYCLE_LIMIT)
            for test in tests:
                outcomes.append(runner.outcome(test))
                if progress:
                    progress(outcomes[-1])
    return outcomes


def _selected(sources: tuple[str | Path, ...], name: str) -> "dict[Path, list[Test]]":
    from pairc.compiler import find_tests

    found = {}
    for path in map(find_source, sources):
        if path.suffix.lower() != ".pair":
            raise PaircError(Diagnostic("only a `.pair` file has tests", Location(str(path))))
        found[path] = find_tests(path, LIBRARY)
    if not any(found.values()):
        hint = 'write `test "name" { assert(…); }`; the tests of a file that is only used are not run'
        raise PaircError(Diagnostic("no test was found", hint=hint))
    selected = {path: named for path, tests in found.items() if (named := [t for t in tests if name in t.name])}
    if not selected:
        names = ", ".join(f"`{test.name}`" for tests in found.values() for test in tests)
        raise PaircError(Diagnostic(f"no test has `{name}` in its name", hint=f"there are {names}"))
    return selected


@dataclass(frozen=True)
class _Runner:
    suite: "Suite"
    seed: int
    draws: int
    engine: "EngineName"
    cycle_limit: int

    def outcome(self, test: "Test") -> Outcome:
        """A test that cannot be built has failed, and the others go on."""
        outcome = Outcome(test.name, self.suite.at(test.location, "").location or test.location, self.seed)
        try:
            return self._run(test, outcome)
        except PaircError as error:
            return replace(outcome, errors=error.diagnostics)

    def _run(self, test: "Test", outcome: Outcome) -> Outcome:
        from pairc.simulator import run_trial

        builds = [(build, machine_of(build.image.machine)) for build in self.suite.builds(test)]
        reached: set[Location] = set()
        for number, case in enumerate(self.suite.cases(test, self.draws, self.seed), 1):
            for build, machine in builds:
                inputs = _inputs(build, case)
                trial = run_trial(machine, build.image, inputs, self.engine, self.seed + number, self.cycle_limit)
                if trial.error:
                    break
            reached.update(trial.reached)
            outcome = replace(outcome, draws=number, assertions=outcome.assertions + len(trial.reached))
            if trial.error:
                break
        outcome = self._with_details(outcome, build, case, trial)
        if outcome.passed and not reached:
            return replace(outcome, errors=(self.suite.at(test.location, "this test reaches no `assert`"),))
        if outcome.passed:
            unreached = [location for location in test.assertions if location not in reached]
            warn(*(self.suite.at(location, "no draw reaches this `assert`") for location in unreached))
        return outcome

    def _with_details(self, outcome: Outcome, build: "BuiltTest", case: "Case", trial: "Trial") -> Outcome:
        errors = trial.error.diagnostics if trial.error else ()
        # The host's notes quote the latest prints, and the outcome has them all.
        printed = {each.probe.location for each in trial.prints}
        errors = tuple(replace(e, notes=tuple(n for n in e.notes if n.location not in printed)) for e in errors)
        ports = {port.name: port for port in build.image.program.signature.inputs}
        inputs = _inputs(build, case)
        return replace(
            outcome,
            errors=tuple(map(self.suite.located, errors)),
            inputs={name: decode_port(ports[name], inputs[name]) for name in case},
            sides=dict(map(_side, trial.sides)),
            prints=[(each.probe.text, decode_value(each.type, each.words)) for each in trial.prints],
        )


def _inputs(build: "BuiltTest", case: "Case") -> "dict[str, Words]":
    """A fixed array that this build streams is cut into its entries."""
    inputs: dict[str, Any] = build.constants | case
    for port in build.image.program.signature.inputs:
        words, size = inputs[port.name], size_of(port.type)
        if port.address is None and words and isinstance(words[0], int):
            inputs[port.name] = [words[start : start + size] for start in range(0, len(words), size)]
    return inputs


def _side(side: "Printed") -> tuple[str, Any]:
    label, _, number = side.probe.text.partition(" = ")
    return label, number or decode_value(side.type, side.words)
