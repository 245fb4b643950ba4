"""Images and ROMs as files."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from ..diagnostics import Diagnostic, Location, PaircError, did_you_mean, located
from ..files import read_text
from ..machine.microcoded import AnyMachine
from .programs import Image, Rom
from .validation import rom_faults, validate_image

FORMAT_VERSION = 1
ROMS = Path(__file__).parents[1] / "roms"

Stored = TypeVar("Stored", Image, Rom)


def serialise(value: Image | Rom) -> str:
    """A line with the kind, the format version and the SHA-256 of the rest; then JSON."""
    body = msgspec.json.encode(value).decode()
    return f"pairc-{type(value).__name__.lower()} {FORMAT_VERSION} {_checksum(body)}\n{body}\n"


def deserialise(text: str, kind: type[Stored], file: str) -> Stored:
    def bad(message: str, hint: str) -> PaircError:
        return PaircError(Diagnostic(message, Location(file), hint=hint))

    noun = kind.__name__.lower()
    header, _, body = text.partition("\n")
    match header.split():
        case [magic, version, checksum] if magic == f"pairc-{noun}":
            if version != str(FORMAT_VERSION):
                raise bad(f"the {noun} has format version {version[:20]}, which is unknown here", "use a newer pairc")
            if checksum != _checksum(body.strip()):
                raise bad(f"the {noun} is damaged: its checksum does not match", "build it again")
        case _:
            raise bad(f"this is not a pairc {noun}", "`pairc compile` and `pairc asm` write them")
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise bad(f"the {noun} is malformed: {error}", "build it again") from None


def read_image(path: Path) -> Image:
    image = deserialise(read_text(path), Image, str(path))
    with located(path):
        validate_image(image)
    return image


def shipped_roms() -> list[str]:
    return sorted(path.stem for path in ROMS.glob("*.rom"))


def read_rom(rom: str | Path) -> Rom:
    """A shipped ROM by its name, a `.rom` file, or the ROM inside an image."""
    path = ROMS / f"{rom}.rom" if rom in shipped_roms() else Path(rom)
    if not path.suffix and not os.path.exists(path):
        raise PaircError(Diagnostic(f"there is no ROM `{rom}`", hint=did_you_mean(str(rom), shipped_roms())))
    return read_image(path).rom if path.suffix == ".pimg" else _decoded_rom(read_text(path), str(path))


@lru_cache(maxsize=4)
def _decoded_rom(text: str, file: str) -> Rom:
    return deserialise(text, Rom, file)


def standard_rom(machine: AnyMachine) -> Rom:
    """The ROM that the machine comes with. A loadable one has it only with the moduli that it was made for."""
    rom = read_rom(machine.standard_rom)
    if not machine.loadable:
        return rom
    # Every compiled ROM has R² modulo each modulus, with which numbers enter Montgomery form.
    is_made_for_it = machine.moduli and pow(machine.radix, 2, machine.moduli[0]) in rom.constants
    return rom if is_made_for_it and not any(rom_faults(rom, machine)) else Rom()


def _checksum(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()
