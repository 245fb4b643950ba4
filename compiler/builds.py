"""The order of work for one program on each kind of machine: what is tried first, and what if that does not fit."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from msgspec import structs

from pairc.assembler import Module, Statement, UnlinkedProgram, format_module, link
from pairc.isa import (
    BoolType,
    Frame,
    Image,
    Machine,
    ParallelMachine,
    Port,
    Probe,
    Rom,
    did_you_mean,
    load_machine,
    microcoded,
    read_rom,
    stand_in,
    standard_rom,
    warn,
    word_kinds,
    word_limit,
)

from .backend import scheduled, software
from .backend.microcoded import BreakFinder, Linked, Target, build_custom_rom, compile_entry
from .errors import CompileError, OutOfData, OutOfRoom
from .estimates import CostModel
from .frontend import Elaborator, Entry, Mode, Modules, Program, Reported, check_secrets
from .ir.structure import Function, Table
from .optimiser import ArithmeticUnit, Optimiser
from .passes.furnishing import with_constants, with_fetches
from .passes.separation import Separation
from .passes.shared_calls import HELD_BACK
from .restraints import AS_RELEASED, UNRESTRAINED, Restraint
from .table_budget import Plan, TableBudget, TableHost
from .validation import Report, validate, validate_software

if TYPE_CHECKING:
    from .backend.software import Software

UNLIMITED = 1 << 30
# Loading overlays for no more than this share of the cycles is not worth trying smaller bodies.
NEGLIGIBLE = 0.005
# The host's code memory is scarce, and holds a firmware's other programs too. So a larger body must save this share.
LEAST_HOST_GAIN = 0.03
# Rewrites and rolled loops are taken to save no more than this share of M2.
MOST_ROOM_SAVED = 0.25

Architecture = TypeVar("Architecture", Machine, ParallelMachine)
Form = TypeVar("Form")
Built = TypeVar("Built")


@dataclass(frozen=True)
class Options:
    """`microcode` is "standard", "custom" or the file of a ROM. Shares are kept apart if there is `find_breaks`."""

    library: Path
    program: str | None = None
    defines: Mapping[str, str] = field(default_factory=dict)
    optimise: bool = True
    microcode: str = "standard"
    validate: bool = True
    table_bytes: int = 0
    find_breaks: BreakFinder | None = None


@dataclass(frozen=True)
class Compilation:
    """`function` is the optimised IR that the program was made from."""

    module: Module
    assembly: str
    image: Image
    explanation: tuple[str, ...]
    function: Function


def with_sources(rom: Rom, modules: Modules) -> Rom:
    return structs.replace(rom, sources=modules.sources(each.origin for each in rom.code.annotations))


def _those_that_fit(forms: Iterable[Form], build: Callable[[Form], Built]) -> Iterator[tuple[Form, Built]]:
    """Each form for which there is room, with what it gives. A form is built only when it is asked for.

    If none fits, this raises the shortage of the last form.
    """
    shortages: list[OutOfRoom] = []
    has_fitted = False
    for form in forms:
        try:
            built = build(form)
        except OutOfRoom as shortage:
            shortages.append(shortage)
        else:
            has_fitted = True
            yield form, built
    if not has_fitted:
        raise shortages[-1]


class _Build(Generic[Architecture]):
    """What all back ends share: the program, the front end, the optimisers, the linker and the validator."""

    def __init__(
        self,
        modules: Modules,
        machine: Architecture,
        options: Options,
        errors: list[CompileError],
        wide_words: bool,
        restraint: Restraint,
    ) -> None:
        self._modules = modules
        self._machine: Architecture = machine
        self._given_options = options
        self._options = options = replace(options, optimise=options.optimise and restraint.optimising)
        self._restraint = restraint
        self._errors = errors
        self._main = modules.load_main()
        self._program = self._pick(self._main.programs)
        self._pinned = restraint.pinned or "pinned" in self._program.attributes
        self._restructuring = options.optimise and not self._pinned
        self._wide_words = wide_words
        self._elaborator = self._new_elaborator()
        self._explanation: list[str] = []

    def _pick(self, programs: list[Program]) -> Program:
        names, wanted = [program.name for program in programs], self._options.program
        if not names:
            raise CompileError("the file has no program", hint="write `program name(x: Fp) -> (y: Fp) { y = x; }`")
        if wanted in names:
            return programs[names.index(wanted)]
        if wanted is None and len(names) == 1:
            return programs[0]
        hint = f"`--program` picks one of {', '.join(names)}"
        if not wanted:
            raise CompileError("the file has several programs", hint=hint)
        raise CompileError(f"the file has no program `{wanted}`", hint=did_you_mean(wanted, names) or hint)

    def _new_elaborator(self, probing: frozenset[str] = frozenset(), for_host: bool = False) -> Elaborator:
        mode = replace(self._mode(probing), for_host=for_host)
        return Elaborator(self._modules, self._machine, self._options.defines, self._errors, mode)

    def _mode(self, probing: frozenset[str]) -> Mode:
        return Mode(
            self._options.optimise,
            self._pinned,
            probing,
            self._wide_words,
            self._restraint.sharing,
            self._restraint.merged_words,
            self._restraint.index_products,
            stops=self._restraint.stops and not probing,
            indices=self._restraint.indices,
        )

    def _optimisers(
        self, entry: Entry, target: CostModel, unit: ArithmeticUnit, room: int | None = UNLIMITED
    ) -> Iterator[Optimiser]:
        """First the one that picks the fastest bodies, then those that pick ever smaller ones."""
        separation = Separation(entry.resolver)
        separation.follow(entry.function, entry.inputs, entry.streamed)
        if any(port.random or port.shares > 1 for port in entry.inputs):
            # Each bit that steers a choice between whole words shows in one power trace, and would give a mask away.
            unit = unit._replace(residues=False)
        sizes = self._machine.sizes
        data_words = sizes.get("m1", 0) + sizes[self._machine.data]
        merging_room = int(min(self._restraint.merging_room * data_words, UNLIMITED))
        while room is not None:
            optimiser = Optimiser(
                target,
                entry.resolver,
                room,
                self._options.optimise,
                self._restructuring,
                separation=separation,
                unit=unit,
                merging_room=merging_room,
            )
            yield optimiser
            room = optimiser.smaller_room(entry.function)

    def _instrumented(self, with_probes: Callable[[frozenset[str]], Built], tests_limits: bool = True) -> Built:
        """The program again, with its probes. The tests of limits give way if they alone make it too large."""
        wanted = [probe for probe, _ in self._elaborator.probes.values()]
        kinds = frozenset(probe.kind for probe in wanted)
        if "limit" in kinds and tests_limits:
            try:
                return with_probes(kinds)
            except OutOfRoom as error:
                first = next(probe for probe in wanted if probe.kind == "limit")
                message = f"simulation will not test counts and indices, since with the tests {error.message}"
                self._modules.warn(CompileError(message, (Frame("", first.location),), "bound them, as in `t[i % 8]`"))
        return with_probes(kinds - {"limit"})

    def _table_budget(self, entry: Entry, costs: CostModel, unit: ArithmeticUnit, host: TableHost) -> TableBudget:
        optimiser = next(self._optimisers(entry, costs, unit))
        return TableBudget(entry, optimiser, host, self._options.table_bytes, self._restructuring)

    def _accept(self, plan: Plan) -> None:
        """The front end has not seen the bodies for known arguments, so they are checked now."""
        if plan.bodies:
            check_secrets(plan.entry, self._program)
        if self._options.validate:
            plan.confirm()

    def _software(self, entry: Entry, tower_of: Machine) -> "Software":
        """Software can have a kernel for any operation. The linear steps that suit a machine's tower suit it too."""
        machine = self._machine
        unit = ArithmeticUnit(Target(tower_of, Rom()).arithmetic_unit.linear_steps, least_gain=LEAST_HOST_GAIN)
        costs = software.HostCosts(machine)
        host = TableHost(-(-machine.word_bits // 8), UNLIMITED, lambda _: 0, with_constants, copies=True)
        plan: Plan = next(self._table_budget(entry, costs, unit, host).plans())
        self._accept(plan)
        entry = plan.entry
        built: Software
        optimisers = self._optimisers(entry, costs, unit)
        optimiser, (built, claims) = next(
            _those_that_fit(optimisers, partial(software.compile_for_host, entry, machine))
        )
        built = replace(built, explanation=(*plan.explanation, *built.explanation))
        if not self._options.validate:
            return built
        optimiser.confirm(entry.function)
        report: Report = validate_software(claims)
        self._warn_of_gaps(report)
        return replace(built, explanation=(*built.explanation, *report.remarks))

    def _finished(
        self, module: Module, function: Function, checks: Mapping[str, Function], instrumented: Function | None = None
    ) -> Compilation:
        """Link the module, and hold each of its programs against the IR that it was made from."""
        image = self._linked(module)
        if self._options.validate:
            machine, rom = self._machine, image.rom
            reports = [validate(function, image.program, machine, rom)]
            self._explanation += reports[0].remarks
            for name, check in checks.items():
                reports.append(validate(check, image.checks[name], machine, rom, f"the check of a `{name}`"))
            if instrumented and image.instrumented:
                subject = f"`{function.name}`, as it is simulated with its `print` and `assert`,"
                reports.append(validate(instrumented, image.instrumented, machine, rom, subject))
            self._warn_of_gaps(*reports)
        return Compilation(module, format_module(module), image, tuple(self._explanation), function)

    def _linked(self, module: Module) -> Image:
        units = [each for each in (module.program, module.instrumented, *module.checks.values()) if each]
        items = [item for unit in units for overlay in unit.overlays for item in overlay]
        module.sources = self._modules.sources(item.origin for item in items if isinstance(item, Statement))
        module.sources |= self._modules.own_sources()
        return link(module)

    def _warn_of_gaps(self, *reports: Report) -> None:
        warn(*(self._modules.diagnostic(gap) for report in reports for gap in report.gaps))


class ParallelBuild(_Build[ParallelMachine]):
    def compilation(self) -> Compilation:
        for parameter in self._program.inputs:
            if parameter.untrusted and not self._machine.memories.streams:
                message = f"`untrusted` needs a machine with streams, and {self._machine.name} has none"
                hint = "its host takes no verdict during a run; make `is_valid` of the input an output"
                raise CompileError(message, (Frame("", parameter.location),), hint)
        self._elaborator.check_declarations()
        entry = self._elaborator.program(self._program, UNLIMITED)
        self._warn_of_wide_inputs(entry)
        target = scheduled.Target(self._machine)
        unit, function, self._explanation = self._link(entry, target)
        checks = {}
        for name, check in self._elaborator.checks(self._program, entry).items():
            checks[name] = self._link(check, target)
        module = Module(self._machine.description, Rom(), unit, {name: each[0] for name, each in checks.items()})
        # Without operations on words, every count and index is resolved at compile time, and is tested then.
        if probing := self._instrumented(self._with_probes, tests_limits=bool(self._machine.word_operations)):
            module.instrumented, module.probes = probing
        return self._finished(module, function, {name: each[1] for name, each in checks.items()})

    def software(self) -> "Software":
        """Such a machine streams no fixed array, so none is streamed here, and the C prototypes are the same."""
        self._elaborator = self._new_elaborator(for_host=True)
        self._elaborator.check_declarations()
        entry = self._elaborator.program(self._program, UNLIMITED)
        return self._software(entry, microcoded(load_machine(), "the default"))

    def _warn_of_wide_inputs(self, entry: Entry) -> None:
        """Where a field's arithmetic moves, selects and compares, a word is right only if it is an element."""
        if self._machine.compares_and_selects:
            return
        ports = {port.name: port for port in entry.inputs}
        for parameter in self._program.inputs:
            if any(word_limit(kind) > self._machine.moduli[0] for kind in word_kinds(ports[parameter.name].type)):
                message = f"`{parameter.name}` may have a word that is no element of the machine's field"
                hint = f"{self._machine.name} has no operations on such words, and its results may then be wrong"
                self._modules.warn(CompileError(message, (Frame("", parameter.location),), hint))

    def _with_probes(self, kinds: frozenset[str]) -> tuple[UnlinkedProgram, tuple[Probe, ...]] | None:
        """Its IR sends from one arm of an `if`, and its words from both, so the validator cannot compare the two."""
        if not kinds:
            return None
        elaborator = self._new_elaborator(kinds)
        entry = elaborator.program(self._program, UNLIMITED)
        if not elaborator.probes:
            return None
        unit, _, probes = self._link_for_stand_in(elaborator, entry)
        return unit, probes

    def _link_for_stand_in(
        self, elaborator: Elaborator, entry: Entry
    ) -> tuple[UnlinkedProgram, Function, tuple[Probe, ...]]:
        guard = Probe("guard", f"probe{len(elaborator.probes)}_", self._program.location, "")
        machine = stand_in(self._machine)
        assert isinstance(machine, ParallelMachine)
        target = scheduled.Target(machine, guard_port=len(entry.outputs))
        entry.outputs.append(Port(guard.port, BoolType()))
        entry.streamed |= {guard.port}
        unit, function, _ = self._link(entry, target)
        return unit, function, (*(probe for probe, _ in elaborator.probes.values()), guard)

    def _link(self, entry: Entry, target: "scheduled.Target") -> tuple[UnlinkedProgram, Function, list[str]]:
        optimising, restructuring = self._options.optimise, self._restructuring
        optimiser = Optimiser(
            target, entry.resolver, UNLIMITED, optimising, restructuring, spills=False, unit=target.arithmetic_unit
        )
        function = optimiser.optimise(entry.function)
        unit, remarks = scheduled.compile_entry(entry, function, target)
        if self._options.validate:
            optimiser.confirm(entry.function)
        return unit, function, [*entry.remarks, *optimiser.explanation(entry.function), *remarks]


class _Attempt(NamedTuple):
    """A program against one ROM. `swapping` is the cycles that it costs to make that ROM resident."""

    target: Target
    plan: Plan
    linked: Linked
    optimiser: Optimiser
    swapping: int

    @property
    def cycles(self) -> int:
        return self.linked.computing + self.linked.loading + self.swapping


class _Fit(NamedTuple):
    """A program whose fixed arrays of at least `stream_from` words are streamed."""

    stream_from: int
    entry: Entry
    linked: Linked
    is_paged: bool = False


class MicrocodedBuild(_Build[Machine]):
    _target: Target | None = None

    def compilation(self) -> Compilation:
        self._elaborator.check_declarations()
        stream_from, entry, linked, _ = self._fitting_the_data()
        assert self._target is not None
        checks = self._elaborator.checks(self._program, entry)
        companions = {name: self._link(each, self._target)[0] for name, each in checks.items()}
        module = Module(self._machine.description, self._target.rom, linked.unit)
        module.checks = {name: each.unit for name, each in companions.items()}
        instrumented = None
        if probing := self._instrumented(partial(self._with_probes, stream_from=stream_from, target=self._target)):
            module.instrumented, instrumented, module.probes = probing[0].unit, probing[0].function, probing[1]
        functions = {name: each.function for name, each in companions.items()}
        return self._finished(module, linked.function, functions, instrumented)

    def _with_probes(
        self, kinds: frozenset[str], stream_from: int, target: Target
    ) -> tuple[Linked, tuple[Probe, ...]] | None:
        if not kinds:
            return None
        elaborator = self._new_elaborator(kinds)
        entry = elaborator.program(self._program, stream_from)
        probes = tuple(probe for probe, _ in elaborator.probes.values())
        return (self._link_with_tables(entry, target)[1], probes) if probes else None

    def software(self) -> "Software":
        """Which arrays the coprocessor would stream decides the C prototypes, so the same ones are streamed here."""
        self._elaborator.check_declarations()
        if self._elaborator.array_sizes(self._program):
            entry = self._fitting_the_data().entry
        else:
            entry = self._elaborator.program(self._program, UNLIMITED)
        return self._software(entry, self._machine)

    def _fitting_the_data(self) -> _Fit:
        """Streaming decides the C prototypes, so a program that release 0.1 would fit streams what it would then.

        If it has no room for that, this raises, and the optimiser holds back.
        """
        fit = self._least_streamed(paging=True)
        stream_from = None
        if self._may_stream_otherwise(fit):
            stream_from = self._streaming_without_stops() if self._restraint.stops else self._streaming_as_released()
        if stream_from is not None and stream_from != fit.stream_from:
            entry = self._elaborator.program(self._program, stream_from)
            fit = _Fit(stream_from, entry, self._link_main(entry, may_page=False))
        for port in (*fit.entry.inputs, *fit.entry.outputs):
            if port.length:
                self._explanation.append(f"`{port.name}` is streamed, for lack of room")
        return fit

    def _least_streamed(self, paging: bool) -> _Fit:
        """Fixed arrays stay in memory if they can. If not, they are streamed, the largest first. Then comes paging."""
        # What did not fit with the fewest streams is nearest to what the user wrote, so that is reported.
        shortages: dict[int, OutOfRoom] = {}
        pageable: list[tuple[int, Entry]] = []
        for may_page, forms in ((False, self._streamings()), (True, pageable)):
            for stream_from, entry in forms:
                try:
                    return _Fit(stream_from, entry, self._link_main(entry, may_page), is_paged=may_page)
                except OutOfRoom as shortage:
                    shortages[stream_from] = shortage
                    if isinstance(shortage, OutOfData) and shortage.paging_may_help and paging and not may_page:
                        pageable.append((stream_from, entry))
        raise shortages[max(shortages)]

    def _may_stream_otherwise(self, fit: _Fit) -> bool:
        """Whether the build of release 0.1 could differ enough to be worth the time that it takes."""
        capacity = self._machine.sizes["m2"]
        has_choice = any(size <= capacity for size in self._elaborator.array_sizes(self._program))
        is_tight = fit.stream_from <= capacity or fit.linked.unused < MOST_ROOM_SAVED * capacity
        if self._restraint.stops:
            return has_choice and (is_tight or fit.is_paged)
        if not has_choice or fit.is_paged or self._restraint == AS_RELEASED:
            return False
        if self._restraint != UNRESTRAINED or any(line.endswith(HELD_BACK) for line in self._explanation):
            return True
        return is_tight and (self._elaborator.has_shared_work or self._elaborator.has_index_products)

    def _streaming_without_stops(self) -> int:
        options = replace(self._given_options, validate=False)
        build = MicrocodedBuild(self._modules, self._machine, options, [], self._wide_words, UNRESTRAINED)
        return build._fitting_the_data().stream_from

    def _streaming_as_released(self) -> int | None:
        """None if the program does not fit so."""
        options = replace(self._given_options, validate=False, table_bytes=0)
        build = MicrocodedBuild(self._modules, self._machine, options, [], self._wide_words, AS_RELEASED)
        try:
            return build._least_streamed(paging=False).stream_from
        except (CompileError, Reported):
            return None

    def _streamings(self) -> Iterator[tuple[int, Entry]]:
        """The program with ever more of its arrays streamed, each after the size from which they are."""
        capacity = self._machine.sizes["m2"]
        sizes = {size for size in self._elaborator.array_sizes(self._program) if size <= capacity}
        yield capacity + 1, self._elaborator.program(self._program, capacity + 1)
        for stream_from in sorted(sizes, reverse=True):
            try:
                entry = self._elaborator.program(self._program, stream_from)
            except Reported:
                # An array may be visited in step with a smaller one only if that is streamed too, or not at all.
                self._errors.clear()
            else:
                yield stream_from, entry

    def _link_main(self, entry: Entry, may_page: bool) -> Linked:
        """Of the ROMs to choose from, the one with which a run is the shortest, the loading of that ROM included."""

        def link(rom: Rom | None) -> _Attempt:
            target = Target(self._machine, rom or with_sources(self._custom_rom(entry), self._modules))
            # The standard ROM is taken to be resident. Any other is loaded, and then the standard one again.
            swapping = 0 if rom else 2 * self._loading(target.rom)
            return _Attempt(target, *self._link_with_tables(entry, target, may_page), swapping)

        attempts: list[_Attempt] = []
        for _, attempt in _those_that_fit(self._roms(), link):
            attempts.append(attempt)
            # Microcode is no faster than instructions. It pays by leaving room, and so by saving overlays.
            if attempt.linked.loading <= self._loading(attempt.target.rom) and attempt.optimiser.room == UNLIMITED:
                break
        self._target, plan, linked, optimiser, _ = min(attempts, key=lambda attempt: attempt.cycles)
        self._accept(plan)
        self._explanation = [*entry.remarks, *plan.explanation]
        self._explanation += [*optimiser.explanation(plan.entry.function), *linked.remarks]
        return linked

    def _roms(self) -> list[Rom | None]:
        """None stands for a ROM that is made for the program."""
        choice = self._options.microcode
        if choice not in ("standard", "custom"):
            return [read_rom(Path(choice))]
        if choice == "custom" or "custom_microcode" in self._program.attributes:
            return [None]
        standard = standard_rom(self._machine)
        if not self._machine.loadable:
            return [standard]
        return [None] if standard == Rom() else [standard, None]

    def _loading(self, rom: Rom) -> int:
        return self._machine.rom_cycles(len(rom.code.words), len(rom.constants))

    def _link_with_tables(self, entry: Entry, target: Target, may_page: bool = True) -> tuple[Plan, Linked, Optimiser]:
        """With the fastest bodies for known arguments that fit, unless the overlays that they cause eat up the gain."""

        def build(plan: Plan) -> tuple[Linked, Optimiser]:
            return self._link(plan.entry, target, may_page)

        budget = self._tables_on_chip(entry, target)
        attempts = [next(_those_that_fit(budget.plans(), build))]
        plan, (linked, optimiser) = attempts[0]
        if plan.bodies and linked.loading and linked.computing + linked.loading >= budget.plain_cycles():
            with suppress(OutOfRoom):
                attempts += _those_that_fit([budget.plain("the instruction memory has room for")], build)
        plan, (linked, optimiser) = min(attempts, key=lambda each: each[1][0].computing + each[1][0].loading)
        return plan, linked, optimiser

    def _tables_on_chip(self, entry: Entry, target: Target) -> TableBudget:
        def loading(table: Table) -> int:
            return table.size // table.page * target.fetch_cycles(table.page, is_indexed=table.page < table.size)

        furnish = partial(with_fetches, words=self._elaborator.word.domain)
        host = TableHost(self._machine.word_bits // 8, self._machine.sizes["m2"], loading, furnish)
        return self._table_budget(entry, target, target.arithmetic_unit, host)

    def _custom_rom(self, entry: Entry) -> Rom:
        target = Target(self._machine, Rom())
        entry = next(self._tables_on_chip(entry, target).plans()).entry
        for optimiser in self._optimisers(entry, target, target.arithmetic_unit):
            rom, complete = build_custom_rom(optimiser.optimise(entry.function), self._machine, optimiser)
            if complete:
                break
        return rom

    def _link(self, entry: Entry, target: Target, may_page: bool = True) -> tuple[Linked, Optimiser]:
        """The fastest form. Smaller bodies are tried for as long as loading overlays takes a share worth saving."""

        def build(optimiser: Optimiser) -> Linked:
            return compile_entry(entry, target, optimiser, self._options.optimise, self._options.find_breaks, may_page)

        def optimisers() -> Iterator[Optimiser]:
            ever_smaller = self._optimisers(entry, target, target.arithmetic_unit)
            yield next(ever_smaller)
            for number, optimiser in enumerate(ever_smaller):
                if number == 0 and not attempts:
                    # If not even the smallest bodies fit, this raises, and saves trying all those between.
                    build(next(self._optimisers(entry, target, target.arithmetic_unit, room=0)))
                yield optimiser

        attempts: list[tuple[Linked, Optimiser]] = []
        for optimiser, linked in _those_that_fit(optimisers(), build):
            attempts.append((linked, optimiser))
            if linked.loading <= NEGLIGIBLE * linked.computing:
                break
        linked, optimiser = min(attempts, key=lambda attempt: attempt[0].computing + attempt[0].loading)
        if self._options.validate:
            optimiser.confirm(entry.function)
        return linked, optimiser
