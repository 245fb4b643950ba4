"""From a source, assembly or an image to something that runs. Each tool is imported only when it is needed."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec.structs import replace

from pairc.isa import (
    DEFAULT_MACHINE,
    UNIVERSAL_MACHINE,
    AnyDescription,
    AnyMachine,
    Description,
    Diagnostic,
    Image,
    Location,
    Machine,
    PaircError,
    ParallelMachine,
    Rom,
    ShareBreak,
    current_digest,
    load_machine,
    located,
    machine_of,
    microcoded,
    read_description,
    read_image,
    read_text,
    serialise,
    shipped_machines,
    storable,
    strictly,
    validate_image,
    with_moduli_of,
    with_settings,
    write_files,
)
from pairc.isa.memo import depends_on, remembered
from pairc.isa.progress import working

from .catalogue import LIBRARY, find_source
from .executable import Executable

if TYPE_CHECKING:
    from pairc.compiler import Options, Software
    from pairc.simulator import Adjacency

MachineChoice = str | Path | AnyMachine | None
Product = TypeVar("Product")
# The parts of either architecture's description on which the meaning of an image's words depends.
MEANING_OF_WORDS = (
    "word_bits",
    "moduli",
    "arithmetic",
    "instruction",
    "microcode",
    "field",
    "sequencer",
    "files",
    "operations",
    "units",
)


def compile(
    source: str | Path,
    *,
    program: str | None = None,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    optimise: bool = True,
    microcode: str | Path = "standard",
    validate: bool = True,
    table_bytes: int = 0,
    strict: bool = False,
) -> Executable:
    """Build any program: a shipped one or a `.pair` file is compiled, assembly assembled, and an image loaded."""
    path = find_source(source)
    if path.suffix.lower() == ".pair":
        chosen = _machine(description_for(path, machine, settings, defines), timing, settings)
        options = _options(source, program, defines, optimise, microcode, validate, table_bytes)
        with strictly(strict):
            image, explanation, assembly, adjacency = _compiled(_image, path, chosen, options)
        built = Executable(image, _loaded(chosen, image), path, explanation, assembly)
        built._adjacency.extend(adjacency)
        return built
    if microcode != "standard":
        raise _misplaced(path, "assembly and images name their own ROM")
    if path.suffix.lower() == ".s":
        built = assemble(path, machine=machine, timing=timing, settings=settings, defines=defines, strict=strict)
    elif defines:
        raise _misplaced(path, "an image has no constants left to define")
    else:
        built = load(path, machine=machine, timing=timing, settings=settings)
    if program not in (None, built.name):
        raise PaircError(Diagnostic(f"there is no program `{program}` here, only `{built.name}`", Location(str(path))))
    return built


def compile_software(
    source: str | Path,
    *,
    program: str | None = None,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    optimise: bool = True,
    microcode: str | Path = "standard",
    validate: bool = True,
    table_bytes: int = 0,
    strict: bool = False,
) -> "Software":
    """Compile for the RV32IM host alone, with the C interface that `compile` gives for the same arguments."""
    path = find_source(source)
    if path.suffix.lower() != ".pair":
        raise _misplaced(path, "software is compiled from a `.pair` file, not from assembly or an image")
    chosen = _machine(description_for(path, machine, settings, defines), timing, settings)
    options = _options(source, program, defines, optimise, microcode, validate, table_bytes)
    with strictly(strict):
        return _compiled(_software, path, chosen, options)


def optimised_ir(
    source: str | Path,
    *,
    program: str | None = None,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    optimise: bool = True,
    microcode: str | Path = "standard",
    validate: bool = True,
    table_bytes: int = 0,
) -> str:
    """The text of the IR that `compile` makes its words from. Which bodies it has depends on what fits the machine."""
    path = find_source(source)
    if path.suffix.lower() != ".pair":
        raise _misplaced(path, "only a `.pair` file has IR, not assembly or an image")
    chosen = _machine(description_for(path, machine, settings, defines), timing, settings)
    options = _options(source, program, defines, optimise, microcode, validate, table_bytes)
    return _compiled(_ir, path, chosen, options)


def _compiled(
    build: Callable[[Path, Any, "Options"], Product], path: Path, machine: AnyMachine, options: Mapping[str, Any]
) -> Product:
    """What `build` gives. If the cache has it, the compiler is not even imported."""

    def work() -> Product:
        from pairc.compiler import Options

        with working(f"Compiling {options['program'] or storable(path.name)}"):
            return build(path, machine, Options(LIBRARY, **options, find_breaks=partial(_share_breaks, machine)))

    described = msgspec.json.encode(machine.description)
    return _of_source(build.__name__.lstrip("_"), path, [described, options, os.environ.get("PAIRC_VERIFY_IR")], work)


def _of_source(kind: str, path: Path, key: object, work: Callable[[], Product]) -> Product:
    """Diagnostics spell the path as it was given. With the text in the key, an edit that is undone costs nothing."""
    return remembered(kind, [str(path), current_digest(path), str(LIBRARY.resolve()), key], work)


def _image(
    path: Path, machine: AnyMachine, options: "Options"
) -> tuple[Image, tuple[str, ...], str, "list[Adjacency]"]:
    from pairc.compiler import compile_source

    compilation = compile_source(path, machine, options)
    built = Executable(compilation.image, _loaded(machine, compilation.image), path)
    if built._judge_shares():
        depends_on("pairc.simulator")
    return compilation.image, compilation.explanation, compilation.assembly, built._adjacency


def _software(path: Path, machine: AnyMachine, options: "Options") -> "Software":
    from pairc import compiler

    return compiler.compile_software(path, machine, options)


def _ir(path: Path, machine: AnyMachine, options: "Options") -> str:
    from pairc.compiler import compile_source, format_ir

    return format_ir(compile_source(path, machine, options).function)


def _options(
    source: str | Path,
    program: str | None,
    defines: Mapping[str, object] | None,
    optimise: bool,
    microcode: str | Path,
    validate: bool,
    table_bytes: int,
) -> dict[str, Any]:
    """Those of the compiler's `Options` that the user chooses."""
    if not isinstance(table_bytes, int) or table_bytes < 0:
        raise PaircError(f"`table_bytes` is a whole number from 0 up, not {table_bytes!r}")
    return {
        "program": program or _namesake(source),
        "defines": _spelt(defines),
        "optimise": optimise,
        "microcode": str(microcode),
        "validate": validate,
        "table_bytes": table_bytes,
    }


def assemble(
    path: str | Path,
    *,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    strict: bool = False,
) -> Executable:
    """Assemble a file. `machine` takes the place of the one that the file names."""
    from pairc import assembler

    path = Path(path)
    given = machine_of(_description(machine)) if machine else None
    text = read_text(path, assembler.MAX_FILE_CHARACTERS)
    with strictly(strict):
        image = assembler.assemble(text, path, given, settings=_settings(timing, settings), defines=_spelt(defines))
    return Executable(image, machine_of(image.machine), path)


def load(
    path: str | Path,
    *,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Executable:
    """Read an image. It may move to a machine of other sizes and speeds, if its words mean the same there."""
    path = Path(path)
    image = read_image(path)
    chosen = _loaded(_machine(_description(machine) if machine else image.machine, timing, settings), image)
    if chosen.description != image.machine:
        for part in MEANING_OF_WORDS:
            if _meaning(chosen.description, part) != _meaning(image.machine, part):
                raise _misplaced(path, f"the image was built for a machine with other `{part}`")
        image = replace(image, machine=chosen.description)
        with located(path):
            validate_image(image, chosen)
    return Executable(image, chosen, path)


def build_rom(
    source: str | Path,
    output: str | Path,
    *,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    strict: bool = False,
) -> Rom:
    """Write the ROM that holds the routines of a source's `microcode` blocks, for `compile(microcode=output)`."""
    from pairc.compiler import compile_rom

    chosen = microcoded(_machine(_description(machine or DEFAULT_MACHINE), timing, settings), "a ROM")
    with strictly(strict), working("Compiling the ROM"):
        rom = compile_rom(Path(source), chosen, LIBRARY)
    write_files({Path(output): serialise(rom)})
    return rom


def random_program(
    seed: int,
    *,
    machine: MachineChoice = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    faults: bool = False,
) -> Executable:
    """A program for testing hardware: it halts, and executes every opcode on the way.

    With `faults`, it is a short one that ends in a fault instead.
    """
    from pairc import simulator

    chosen = _machine(_description(machine or DEFAULT_MACHINE), timing, settings)
    if isinstance(chosen, ParallelMachine):
        image = (simulator.faulting_schedule if faults else simulator.random_schedule)(chosen, seed)
    else:
        chosen = simulator.with_random_moduli(chosen, seed)
        image = (simulator.faulting_program if faults else simulator.random_program)(chosen, seed)
    return Executable(image, chosen, Path(f"{image.program.name}.pimg"))


def program_names(source: str | Path) -> list[str]:
    """The programs that a `.pair` file holds, or the one that a shipped name stands for. Other files give none."""
    path = find_source(source)
    if path.suffix.lower() != ".pair":
        return []

    def declared() -> list[str]:
        from pairc import compiler

        return compiler.program_names(path, LIBRARY)

    names = _of_source("names", path, None, declared)
    return [path.stem] if source == path.stem and source in names else names


def description_for(
    source: str | Path,
    machine: MachineChoice = None,
    settings: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
) -> AnyDescription:
    """The machine for which a `.pair` file is compiled, before the settings are applied."""
    if not machine:
        path, arguments = find_source(source), (list(settings or ()), _spelt(defines))
        machine = _of_source("machine", path, arguments, partial(usual_machine, path, *arguments))
    return _description(machine)


def _loaded(machine: AnyMachine, image: Image) -> AnyMachine:
    """The machine, with the image's moduli if it loads them."""
    return with_moduli_of(image, machine) if isinstance(machine, Machine) else machine


def _meaning(description: AnyDescription, part: str) -> object:
    """How many moduli the form `modulus` can name makes no word mean another thing."""
    if part == "instruction" and isinstance(description, Description):
        forms = dict(description.instruction.forms)
        for name, form in forms.items():
            if form.operation == "modulus":
                forms[name] = replace(form, bits=re.sub("n(?=n)", "0", form.bits))
        return replace(description.instruction, forms=forms)
    return getattr(description, part, None)


def _share_breaks(machine: AnyMachine, image: Image) -> tuple[ShareBreak, ...]:
    from pairc.simulator import check_shares

    depends_on("pairc.simulator")
    return check_shares(image, _loaded(machine, image)).breaks


def _namesake(source: str | Path) -> str | None:
    """The program that a shipped name stands for."""
    name = find_source(source).stem
    return name if source == name and program_names(source) == [name] else None


def usual_machine(path: Path, settings: list[str], defines: Mapping[str, str]) -> str:
    """The one shipped machine whose library the source uses; else the default, if it has the source's moduli."""
    from pairc.compiler import foreign_primes, libraries, needs_streams

    used = libraries(path, LIBRARY)
    if "machine" in used:
        hint = "`pairc list` shows the machines"
        raise PaircError(Diagnostic(f"{path.name} says `use machine;`, so `--machine` must name one", hint=hint))
    default = microcoded(read_description(DEFAULT_MACHINE), "the default")
    if default.description.library not in used:
        suited = [name for name in shipped_machines() if read_description(name).library in used]
        if len(suited) == 1 and (_has_streams(suited[0]) or not needs_streams(path, LIBRARY)):
            return suited[0]
    sets_moduli = any(key.removeprefix("moduli.") in default.description.moduli for key in settings)
    if sets_moduli or not foreign_primes(path, LIBRARY, default, defines):
        return DEFAULT_MACHINE
    return UNIVERSAL_MACHINE


def _has_streams(name: str) -> bool:
    description = read_description(name)
    return isinstance(description, Description) or description.sequencer.streams


def _description(machine: str | Path | AnyMachine) -> AnyDescription:
    return (load_machine(machine) if isinstance(machine, str | Path) else machine).settled_description()


def _settings(timing: str | None, settings: Mapping[str, object] | None) -> dict[str, object]:
    """The timing becomes the description's default, so that the image remembers it."""
    return {**(settings or {}), **({"default_timing": timing} if timing else {})}


def _machine(description: AnyDescription, timing: str | None, settings: Mapping[str, object] | None) -> AnyMachine:
    machine = machine_of(with_settings(description, settings or {}), timing)
    return machine_of(machine.settled_description()) if timing else machine


def _spelt(defines: Mapping[str, object] | None) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in (defines or {}).items()
    }


def _misplaced(path: Path, message: str) -> PaircError:
    return PaircError(Diagnostic(message, Location(str(path)), hint="build it again from its source"))
