"""The compiler's entry points. They turn its errors into diagnostics that quote the source."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pairc.isa import (
    AnyMachine,
    Machine,
    PaircError,
    ParallelMachine,
    Rom,
    microcoded,
    warn,
)

from .backend.microcoded import Target, build_rom
from .builds import UNLIMITED, Compilation, MicrocodedBuild, Options, ParallelBuild, with_sources
from .errors import CompileError, SyntaxErrors
from .frontend import Elaborator, Mode, Modules, Reported, WideWords, declared_primes
from .moduli import with_own_moduli
from .optimiser import Optimiser
from .restraints import (
    AS_WRITTEN,
    MERGING_LESS,
    UNRESTRAINED,
    UNROLLED,
    WITH_STOPS,
    WITHOUT_INDICES,
    Explained,
    Restraint,
    least_restrained,
    most_debuggable,
)

if TYPE_CHECKING:
    from .backend.software import Software

# The front end's own limits on nesting are reached before this one, unless several of them add up.
RECURSION_LIMIT = 5000

Product = TypeVar("Product")


def program_names(path: Path, library: Path) -> list[str]:
    modules = Modules(path, library)
    with diagnosing(modules, []):
        return [program.name for program in modules.load_main().programs]


def libraries(path: Path, library: Path) -> list[str]:
    """The names of the library's files that a source uses, nearest first; after "machine", if it uses that."""
    modules = Modules(path, library)
    with diagnosing(modules, []):
        names = [module.path.stem for module in modules.load_main().visible if module.path.parent == library.resolve()]
        return ["machine"] * modules.uses_machine + names


def needs_streams(path: Path, library: Path) -> bool:
    """Whether each program of a source has a stream."""
    modules = Modules(path, library)
    with diagnosing(modules, []):
        programs = modules.load_main().programs
        return bool(programs) and all(program.has_streams for program in programs)


def foreign_primes(path: Path, library: Path, machine: Machine, defines: Mapping[str, str]) -> set[int]:
    """The moduli of the fields in a source's sight that are none of the machine's."""
    modules = Modules(path, library)
    with diagnosing(modules, []):
        return declared_primes(modules, machine, defines).keys() - machine.moduli


def format_source(text: str, path: Path) -> str:
    """The text in the standard layout. Errors are told of `path`, which is not read."""
    from .formatter import formatted

    with diagnosing(Modules.of_text(text, path), []):
        return formatted(text, path.name)


def compile_source(path: Path, machine: AnyMachine, options: Options) -> Compilation:
    modules, errors = Modules(path, options.library, machine.description.library), list[CompileError]()

    is_parallel = isinstance(machine, ParallelMachine)

    def build(wide_words: bool, restraint: Restraint) -> Compilation:
        if isinstance(machine, ParallelMachine) and options.microcode == "standard":
            return ParallelBuild(modules, machine, options, errors, wide_words, restraint).compilation()
        loaded = with_own_moduli(microcoded(machine, "`--microcode`"), modules, options.defines)
        return MicrocodedBuild(modules, loaded, options, errors, wide_words, restraint).compilation()

    def debuggable(wide_words: bool) -> Compilation:
        restraints = (WITH_STOPS, WITHOUT_INDICES) if is_parallel else (WITH_STOPS,)
        return most_debuggable(partial(_keeping_masks, partial(build, wide_words), options), restraints, errors)

    if not options.optimise:
        return built(modules, errors, debuggable)
    # No calls are merged on a parallel machine.
    return _fitted(modules, errors, build, options, AS_WRITTEN if is_parallel else MERGING_LESS + AS_WRITTEN)


def _keeping_masks(build: Callable[[Restraint], Compilation], options: Options, restraint: Restraint) -> Compilation:
    """A stop shows values that the chip would otherwise not compute, such as a secret put together for an `assert`."""
    compilation = build(restraint)
    if restraint.stops and options.find_breaks:
        breaks = options.find_breaks(compilation.image)
        if breaks and len(breaks) > len(options.find_breaks(build(UNRESTRAINED).image)):
            raise CompileError("a value that nothing uses would bring the shares of a secret together")
    return compilation


def compile_software(path: Path, machine: AnyMachine, options: Options) -> "Software":
    modules, errors = Modules(path, options.library, machine.description.library), list[CompileError]()

    def build(wide_words: bool, restraint: Restraint) -> "Software":
        if isinstance(machine, ParallelMachine) and options.microcode == "standard":
            return ParallelBuild(modules, machine, options, errors, wide_words, restraint).software()
        loaded = with_own_moduli(microcoded(machine, "`--microcode`"), modules, options.defines)
        return MicrocodedBuild(modules, loaded, options, errors, wide_words, restraint).software()

    return _fitted(modules, errors, build, options, MERGING_LESS + AS_WRITTEN)


def compile_rom(path: Path, machine: Machine, library: Path) -> Rom:
    """The ROM that holds the routines which a source's `microcode` blocks list. It is named after the file."""
    modules, errors = Modules(path, library), list[CompileError]()

    def build(wide_words: bool) -> Rom:
        loaded = with_own_moduli(machine, modules, {})
        elaborator = Elaborator(modules, loaded, {}, errors, Mode(wide_words=wide_words))
        routines = elaborator.routines()
        if not routines:
            raise CompileError("the file lists no routine", hint="write `microcode { name(Type, …); … }`")
        target = Target(loaded, Rom())
        optimiser = Optimiser(target, elaborator.deferred, UNLIMITED, unit=target.arithmetic_unit)
        rom = build_rom(path.stem, [optimiser.optimise(each) for each in routines], loaded, optimiser)
        for routine in routines:
            optimiser.confirm(routine)
        return with_sources(rom, modules)

    return built(modules, errors, build)


def _fitted(
    modules: Modules,
    errors: list[CompileError],
    build: Callable[[bool, Restraint], Explained],
    options: Options,
    restraints: tuple[Restraint, ...],
) -> Explained:
    def fitting(wide_words: bool) -> Explained:
        return least_restrained(partial(build, wide_words), restraints if options.optimise else (UNROLLED,), errors)

    return built(modules, errors, fitting)


def built(modules: Modules, errors: list[CompileError], build: Callable[[bool], Product]) -> Product:
    """Sums of Words cost more where one may be above the modulus. So a build first assumes that none is."""
    with diagnosing(modules, errors):
        try:
            product = build(False)
        except WideWords:
            errors.clear()
            product = build(True)
    modules.save_shelves()
    warn(*modules.warnings())
    return product


@contextmanager
def diagnosing(modules: Modules, errors: list[CompileError]) -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    # The passes make millions of objects and few cycles, so collecting would take a third of the time and find little.
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    except Reported:
        pass
    except SyntaxErrors as found:
        errors += found.errors
    except CompileError as error:
        errors.append(error)
    except RecursionError:
        errors.append(CompileError("the program nests too deeply", hint="name some of its parts with `let`"))
    finally:
        sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()
    if errors:
        raise PaircError(*map(modules.diagnostic, errors))
