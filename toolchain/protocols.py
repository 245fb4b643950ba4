"""The shipped protocols as files for a firmware's build: each C layer, and all that it includes."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pairc.isa import Diagnostic, PaircError, did_you_mean, read_text, write_files
from pairc.isa.progress import counting

from . import building
from .catalogue import PROTOCOLS, RUNTIME, shipped_protocols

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
    options = {"table_bytes": table_bytes, "machine": machine, "settings": settings}
    with counting("Programs of the protocols", programs, len(programs)) as counted:
        for program in counted:
            files |= _compiled(program, software, options)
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


def _compiled(program: str, software: bool, options: Mapping[str, Any]) -> dict[Path, str | bytes]:
    from pairc.assembler import c_header

    sources = (path for path in PROTOCOLS.glob("*.pair") if program in PROGRAM.findall(read_text(path)))
    source = next(sources, program)
    if software:
        return building.compile_software(source, program=program, **options).files("")
    return {Path(f"{program}.h"): c_header(building.compile(source, program=program, **options).image)}
