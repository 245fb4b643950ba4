"""Firmware for the host: building it from C, and running it with the coprocessor."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO, Literal

from pairc.isa import (
    DEFAULT_MACHINE,
    UNIVERSAL_MACHINE,
    AnyMachine,
    Diagnostic,
    Location,
    PaircError,
    ParallelMachine,
    Rom,
    current_log,
    load_machine,
    note_read,
    read_rom,
    read_text,
    shipped_machines,
    warn,
    write_files,
)
from pairc.isa.registers import CODE_MEMORY, DATA_MEMORY, REGISTER_PAGE, Launcher, check_base
from pairc.simulator import DEFAULT_HOST_CYCLE_LIMIT, EngineName

from .catalogue import RUNTIME
from .depfiles import prerequisites
from .protocols import write_protocols

if TYPE_CHECKING:
    from pairc.simulator.system import Firmware, FirmwareRun

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".S", ".s", ".o", ".a")
COMMON_FLAGS = (
    *("-Os", "-Wall", "-Wextra", "-ffreestanding", "-fno-exceptions", "-fno-asynchronous-unwind-tables"),
    *("-ffunction-sections", "-fdata-sections", "-static", "-Wl,--gc-sections"),
    # Without optimisation zig turns these checks on, and their library is larger than the code memory.
    *("-fno-sanitize=undefined", "-fno-stack-protector"),
)
CPP_FLAGS = ("-std=c++", "-std=gnu++", "-fno-rtti", "-fno-threadsafe-statics", "-fno-use-cxa-atexit")
LINKER_FLAGS = ("-static", "-Wl,")
# The driver's function that only the headers of a loadable machine call.
ROM_LOADER = "pairc2_launch_on"
# For each program of a protocol, if the firmware has room. It halves the time to make a key in G1.
USUAL_TABLE_BYTES = 1536


@dataclass(frozen=True)
class FirmwareBuild:
    """`data_bytes` leaves out the stack, which has the rest of the data memory. `warnings` is the compiler's text.

    `code_room` is the size of the code memory, which is larger beside a scheduled machine.
    """

    path: Path
    code_bytes: int
    data_bytes: int
    warnings: str
    code_room: int = len(CODE_MEMORY)


def build_firmware(
    sources: Iterable[str | Path],
    output: str | Path,
    *,
    include: Iterable[str | Path] = (),
    protocols: Iterable[str] = (),
    software: bool = False,
    cc: str | None = None,
    flags: Sequence[str] = (),
    base: int | None = None,
    table_bytes: int | None = None,
    machine: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
) -> FirmwareBuild:
    """Compile and link with the start-up code. `cc` is a command that takes gcc's options, to use instead of zig's.

    `protocols` names shipped ones to build in. With `software`, the host computes them without the coprocessor.
    `table_bytes`, `machine` and `settings` are for each of their programs, which by default have small tables if the
    firmware fits with those. `base` defines `PAIRC_BASE`, the address of the registers.
    """
    _require("elftools", "unicorn", "cryptography", *(() if cc else ("ziglang",)))
    from pairc.simulator.system import parse_firmware

    if base is not None:
        check_base(base)
        flags = [*flags, f"-DPAIRC_BASE={base:#x}u", "-DPAIRC2_ONE_BASE"]
    paths, output = [Path(source) for source in sources], Path(output)
    for path in paths:
        if not path.is_file():
            raise PaircError(Diagnostic("there is no such file", Location(str(path))))
        if path.suffix not in SOURCE_SUFFIXES:
            hint = f"it must end in one of {' '.join(SOURCE_SUFFIXES)}, in that case"
            raise PaircError(Diagnostic("the name does not say the file's language", Location(str(path)), hint=hint))
        if path.resolve() == output.resolve():
            raise PaircError(Diagnostic("the output would replace this source", Location(str(path))))
    protocols = list(protocols)
    write = partial(write_protocols, protocols, software=software, machine=machine, settings=settings)
    link = partial(_linked, paths, cc, [*flags, *(f"-I{_argument(Path(each))}" for each in include)])
    are_tables_optional = table_bytes is None and bool(protocols) and not software
    contents, warnings = link(
        partial(write, table_bytes=USUAL_TABLE_BYTES if are_tables_optional else table_bytes or 0)
    )
    try:
        firmware = parse_firmware(contents, str(output))
    except PaircError:
        if not are_tables_optional:
            raise
        contents, warnings = link(write)
        firmware = parse_firmware(contents, str(output))
    if base is not None:
        check_base(base, firmware.code_memory)
    if warnings:
        warn(Diagnostic(f"the C compiler has warnings\n{warnings}".rstrip()))
    write_files({output: contents})
    code = firmware.code_memory
    return FirmwareBuild(output, firmware.used(code), firmware.used(DATA_MEMORY), warnings, len(code))


def _linked(
    sources: list[Path], cc: str | None, flags: list[str], write: Callable[[Path], list[Path]]
) -> tuple[bytes, str]:
    """The ELF file, and the compiler's warnings. `write` puts the protocols' files into a folder."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        addresses = f"__code_start = {CODE_MEMORY.start:#x};\n__data_top = {DATA_MEMORY.stop:#x};\n"
        script, elf = folder / "host.ld", folder / "firmware.elf"
        write_files({script: addresses + read_text(RUNTIME / "host.ld")})
        compiler, libraries = _compiler(cc)
        # `pairc firmware protocol` writes the host's layer too, so the user may have given its files.
        given = {path.stem for path in sources if path.name.startswith("pairc_")}
        written = [path for path in write(folder) if path.suffix != ".h" and path.stem not in given]
        paths = [RUNTIME / "start.c", RUNTIME / "host.c", *sources, *written]
        command = [*compiler, *COMMON_FLAGS, *flags, f"-I{_argument(folder)}"]
        if current_log.get():
            _note_sources(command, paths, folder)
        paths, warnings = _compile_c_apart(command, paths, folder)
        command += ["-T", str(script), "-o", str(elf), *map(_argument, paths), *libraries]
        warnings += _call(command, elf)
        return elf.read_bytes(), warnings


def run_firmware(
    elf: str | Path,
    *,
    input: bytes = b"",
    echo: BinaryIO | None = None,
    seed: int = 0,
    machine: str | Path | None = None,
    timing: str | None = None,
    settings: Mapping[str, object] | None = None,
    microcode: str | Path = "standard",
    engine: EngineName | Literal["rtl"] = "native",
    cycle_limit: int = DEFAULT_HOST_CYCLE_LIMIT,
    ram_load: int | None = None,
    ram_store: int | None = None,
    base: int = REGISTER_PAGE.start,
    sha: bool = True,
    aes: bool = True,
) -> "FirmwareRun":
    """Run until `main` returns. The console reads `input`, and `echo` gets its output as it is written.

    `ram_load` and `ram_store` are the cycles of an access to the host's memories, by default those of a register.
    `base` is the address of the registers, and `sha` and `aes` say whether the chip has those units.
    """
    _require("elftools", "unicorn", "cryptography")
    from pairc.simulator import system

    given = None if machine is None else load_machine(machine, timing, settings)
    firmware = system.read_firmware(Path(elf), given)
    chip = given or _own_machine(firmware, timing, settings)
    is_scheduled = isinstance(chip, ParallelMachine)
    if is_scheduled and microcode != "standard":
        raise PaircError(f"`--microcode` needs a microcoded machine, and {chip.name} is a parallel one")
    if chip.loadable and microcode != "standard":
        raise PaircError(f"the machine {chip.name} has no ROM to choose: each program's header brings its own")
    rom = (
        Rom()
        if chip.loadable or is_scheduled
        else read_rom(chip.standard_rom if microcode == "standard" else microcode)
    )
    if engine == "rtl":
        if (ram_load, ram_store) != (None, None):
            raise PaircError("the RAM's cycles cannot be set on the engine `rtl`, whose Verilog has its own")
        from pairc.hardware.system import run_firmware as run_on_verilog

        return run_on_verilog(
            firmware, chip, rom, input=input, echo=echo, seed=seed, cycle_limit=cycle_limit, base=base, sha=sha, aes=aes
        )
    return system.run_firmware(
        firmware,
        chip,
        rom,
        input=input,
        echo=echo,
        seed=seed,
        engine=engine,
        cycle_limit=cycle_limit,
        ram_load=ram_load,
        ram_store=ram_store,
        base=base,
        sha=sha,
        aes=aes,
    )


def _own_machine(firmware: "Firmware", timing: str | None, settings: Mapping[str, object] | None) -> AnyMachine:
    """The shipped machine that the firmware's headers were written for."""
    if not firmware.launchers:
        loads_roms = any(symbol.name == ROM_LOADER for symbol in firmware.symbols)
        return load_machine(UNIVERSAL_MACHINE if loads_roms else DEFAULT_MACHINE, timing, settings)
    hint = "give the `--machine` and `--set` with which its programs were compiled"
    launcher, *others = firmware.launchers
    if others:
        raise firmware.error("the firmware has programs of several scheduled machines", "choose one with `--machine`")
    name = next((each for each in shipped_machines() if Launcher.of(each).machine == launcher.machine), None)
    if name is None:
        raise firmware.error(f"the firmware is for the machine `{launcher.machine}`, which is not shipped", hint)
    machine = load_machine(name, timing, settings)
    if not isinstance(machine, ParallelMachine) or machine.identity != launcher.identity:
        raise firmware.error(f"the firmware is for another variant of the machine {name}", hint)
    return machine


def _require(*modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        message = f"firmware needs {', '.join(missing)}, which pairc does not install by default"
        raise PaircError(Diagnostic(message, hint="install pairc with its extra `firmware`"))


def _compiler(cc: str | None) -> tuple[list[str], list[str]]:
    """The command for RV32IM, and the libraries that give it arithmetic on 64 bits."""
    try:
        command = shlex.split(cc) if cc else [sys.executable, "-m", "ziglang", "cc"]
    except ValueError as error:
        raise PaircError(f"cannot read the compiler's command `{cc}`: {error}") from None
    if any(Path(word).name in ("zig", "ziglang") for word in command):
        # Without -g, zig strips the symbols that messages name.
        return [*command, "-target", "riscv32-freestanding", "-mcpu=generic_rv32+m", "-g"], []
    return [*command, "-march=rv32im", "-mabi=ilp32", "-nostdlib"], ["-lgcc"]


def _compile_c_apart(command: list[str], paths: list[Path], folder: Path) -> tuple[list[Path], str]:
    """Compilers refuse options of C++ for C, and the start-up code is C. With those, C files are compiled first."""
    for_c = [word for word in command if not word.startswith(CPP_FLAGS)]
    if for_c == command:
        return paths, ""
    for_c = [word for word in for_c if not word.startswith(LINKER_FLAGS)]
    linked, warnings = [], ""
    for number, path in enumerate(paths):
        if path.suffix == ".c":
            linked.append(folder / f"{number}.o")
            warnings += _call([*for_c, "-c", _argument(path), "-o", str(linked[-1])], linked[-1])
        else:
            linked.append(path)
    return linked, warnings


def _note_sources(command: list[str], paths: list[Path], folder: Path) -> None:
    """Only the preprocessor knows what a file includes. With several files in one call, it tells of the last alone."""
    note_read(*paths)
    for number, path in enumerate(paths):
        if path.suffix not in (".s", ".o", ".a"):
            unwanted = (*LINKER_FLAGS, *(CPP_FLAGS if path.suffix in (".c", ".S") else ()))
            words, rule = [word for word in command if not word.startswith(unwanted)], folder / f"{number}.d"
            _call([*words, "-M", "-MT", "firmware", "-MF", str(rule), _argument(path)], rule)
            note_read(*prerequisites(os.fsdecode(rule.read_bytes())))


def _argument(path: Path) -> str:
    """A path that the compiler cannot take for an option or a response file."""
    return os.path.join(os.curdir, path) if str(path).startswith(("-", "@")) else str(path)


def _call(command: list[str], product: Path) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise PaircError(f"cannot run the compiler `{command[0]}`: {error.strerror}") from None
    if done.returncode or not product.exists():
        raise PaircError(f"the C compiler failed\n{done.stderr}".rstrip())
    return done.stderr
