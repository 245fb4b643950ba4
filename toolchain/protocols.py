"""The shipped protocols as files for a firmware's build: each C layer, and all that it includes."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from pairc.isa import Diagnostic, PaircError, did_you_mean, note_read, read_description, read_text, write_files
from pairc.isa.cache import cached

from . import building
from .catalogue import PROGRAMS, PROTOCOLS, RUNTIME, shipped_protocols

INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
PROGRAM = re.compile(r"^program (\w+)", re.MULTILINE)


def write_protocols(
    names: Iterable[str],
    directory: str | Path,
    *,
    software: bool = False,
    table_bytes: int = 0,
    machine: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
) -> list[Path]:
    """Write each protocol's `NAME.h` and `NAME.c`, what they share, their programs' headers, and the host's layer.

    Firmware needs the folder on its include path, and every `.c` and `.o` file that is returned. Without `machine`,
    each program is compiled for its usual one.
    """
    from pairc.assembler import c_driver

    shipped = shipped_protocols()
    layers: dict[Path, str] = {}
    programs: list[str] = []
    for name in names:
        if name not in shipped:
            hint = did_you_mean(name, shipped) or f"the protocols are {', '.join(shipped)}"
            raise PaircError(Diagnostic(f"there is no protocol `{name}`", hint=hint))
        _gather(shipped[name], layers, programs)
    files: dict[Path, str | bytes] = {path.relative_to(PROTOCOLS): text for path, text in layers.items()}
    files |= {Path(path.name): read_text(path) for path in sorted(RUNTIME.glob("pairc_*"))}
    files[Path("pairc_driver.h")] = c_driver()
    if programs:
        note_read(*PROGRAMS.rglob("*.pair"))  # A program from the cache reads none of its sources.
    chosen = [machine and read_description(machine), {key: str(value) for key, value in (settings or {}).items()}]
    variant = hashlib.sha256(msgspec.json.encode([_identity(), software, table_bytes, *chosen])).hexdigest()
    options = {"table_bytes": table_bytes, "machine": machine, "settings": settings}
    for program in programs:
        stored = cached(f"{variant}.{program}", partial(_compiled, program, software, options))
        files |= {Path(name): contents for name, contents in msgspec.msgpack.decode(stored).items()}
    placed = {Path(directory, path): contents for path, contents in files.items()}
    write_files(placed)
    return list(placed)


def _gather(path: Path, layers: dict[Path, str], programs: list[str]) -> None:
    """A header brings the C file of its name. An included file that does not exist is a program's header."""
    if path in layers:
        return
    layers[path] = read_text(path)
    if path.with_suffix(".c").exists():
        _gather(path.with_suffix(".c"), layers, programs)
    for name in INCLUDE.findall(layers[path]):
        if (path.parent / name).exists():
            _gather(path.parent / name, layers, programs)
        elif not (RUNTIME / name).exists():
            programs.append(Path(name).stem)


def _compiled(program: str, software: bool, options: Mapping[str, Any]) -> bytes:
    """The program's files by name, as MessagePack. They are validated before they enter the cache."""
    from pairc.assembler import c_header

    sources = (path for path in PROTOCOLS.glob("*.pair") if program in PROGRAM.findall(read_text(path)))
    source = next(sources, program)
    if software:
        built = building.compile_software(source, program=program, **options)
        return msgspec.msgpack.encode({f"{program}.h": built.header, f"{program}.o": built.object_file})
    image = building.compile(source, program=program, **options).image
    return msgspec.msgpack.encode({f"{program}.h": c_header(image)})


@cache
def _identity() -> str:
    """A digest of all that a shipped program's header and object file depend on."""
    from pairc import assembler, compiler, isa

    folders = [Path(package.__path__[0]) for package in (isa, assembler, compiler)]
    tools = [path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc"]
    contents = [path.read_bytes() for path in (*sorted(tools), *sorted(PROGRAMS.rglob("*.pair")))]
    return hashlib.sha256(msgspec.msgpack.encode([version("llvmlite"), contents])).hexdigest()
