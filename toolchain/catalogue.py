"""The shipped programs, and the finding of a program by its name or its path."""

from pathlib import Path

from pairc import programs
from pairc.isa import Diagnostic, Location, PaircError, did_you_mean

PROGRAMS = Path(programs.__file__).parent
LIBRARY = PROGRAMS / "lib"
ROMS = PROGRAMS / "roms"
PROTOCOLS = PROGRAMS / "protocols"
RUNTIME = PROGRAMS / "firmware"
SUFFIXES = (".pair", ".s", ".pimg")


def shipped_programs() -> dict[str, Path]:
    """Each shipped program's source, by name."""
    paths = [*PROGRAMS.glob("*/*.s"), *PROGRAMS.glob("*/*.pair")]
    paths.sort(key=lambda path: path.stem)
    return {path.stem: path for path in paths if path.parent not in (LIBRARY, ROMS, PROTOCOLS)}


def shipped_protocols() -> dict[str, Path]:
    """Each shipped protocol's C header, by name; and as `common`, what they share."""
    headers = {path.stem: path for path in sorted(PROTOCOLS.glob("*.h"), key=lambda path: path.stem)}
    return headers | {"common": PROTOCOLS / "common" / "protocol.h"}


def find_source(source: str | Path) -> Path:
    """A name with a known suffix is a path, whether or not the file exists; any other must be shipped."""
    path = Path(source)
    if path.suffix.lower() in SUFFIXES:
        return path
    shipped = {path.stem: path for path in PROTOCOLS.glob("*.pair")} | shipped_programs()
    if source in shipped:
        return shipped[str(source)]
    if path.suffix or len(path.parts) > 1:
        hint = f"a program's file ends in {', '.join(SUFFIXES)}"
        raise PaircError(Diagnostic("this is no source, assembly or image", Location(str(source)), hint=hint))
    hint = did_you_mean(str(source), shipped) or "`pairc list` shows them; a file needs its suffix"
    raise PaircError(Diagnostic(f"there is no shipped program `{source}`", hint=hint))
