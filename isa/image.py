"""Programs and ROMs as they are stored."""

import hashlib
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from .debug_table import Code, Sources
from .description import Description
from .diagnostics import Diagnostic, Location, PaircError, did_you_mean
from .files import read_text
from .signature import Signature

FORMAT_VERSION = 1
ROMS = Path(__file__).parent / "roms"


class Routine(Struct, frozen=True, omit_defaults=True):
    """A ROM's manifest entry: how to call one routine at one width.

    It reads `x` and `y` words at those bases, writes `d` words, and changes M0, the flag, the pending bases and the M1
    words in `clobbers`. The result may lie exactly at the arguments named in `may_alias`, and overlaps none otherwise.
    `fingerprint` is a digest of its results on fixed arguments, by which the compiler knows a function for this one.
    """

    name: str
    entry: int
    width: Literal[1, 2]
    modulus: int
    d: int
    x: int
    y: int
    clobbers: tuple[int, ...] = ()
    may_alias: tuple[Literal["x", "y"], ...] = ()
    fingerprint: str = ""


class Rom(Struct, frozen=True, omit_defaults=True):
    """What is fixed in a chip's logic. The constants are words as stored: field elements are in Montgomery form."""

    name: str = ""
    code: Code = Code()
    constants: tuple[int, ...] = ()
    routines: tuple[Routine, ...] = ()
    sources: Sources = {}

    @property
    def identity(self) -> int:
        """32 bits that tell this ROM's words and constants from another's."""
        return int.from_bytes(hashlib.sha256(msgspec.json.encode([self.code.words, self.constants])).digest()[:4])


class Program(Struct, frozen=True, omit_defaults=True):
    """What the host loads. It writes `data` (by M2 address) and the inputs, then starts overlay 0 at address 0."""

    name: str
    signature: Signature
    overlays: tuple[Code, ...]
    data: dict[int, int] = {}


class Probe(Struct, frozen=True):
    """A `print` or an `assert` of the source. Each time it is reached, its value goes to the output stream `port`."""

    kind: Literal["print", "assert"]
    port: str
    location: Location
    text: str


class Image(Struct, frozen=True, omit_defaults=True):
    """A program with the machine and the ROM that it needs.

    The other programs never reach the chip. `checks` has one for each named type whose inputs can be invalid: it takes
    one value and gives one Bool. `instrumented` is the program again, with the `probes` as further outputs.
    """

    machine: Description
    rom: Rom
    program: Program
    checks: dict[str, Program] = {}
    instrumented: Program | None = None
    probes: tuple[Probe, ...] = ()
    sources: Sources = {}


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
                raise bad(f"the {noun} has format version {version}, which is unknown here", "use a newer pairc")
            if checksum != _checksum(body.strip()):
                raise bad(f"the {noun} is damaged: its checksum does not match", "build it again")
        case _:
            raise bad(f"this is not a pairc {noun}", "`pairc compile` and `pairc asm` write them")
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise bad(f"the {noun} is malformed: {error}", "build it again") from None


def read_image(path: Path) -> Image:
    return deserialise(read_text(path), Image, str(path))


def shipped_roms() -> list[str]:
    return sorted(path.stem for path in ROMS.glob("*.rom"))


def read_rom(rom: str | Path) -> Rom:
    """A shipped ROM by its name, a `.rom` file, or the ROM inside an image."""
    path = ROMS / f"{rom}.rom" if rom in shipped_roms() else Path(rom)
    if not path.suffix and not path.exists():
        raise PaircError(Diagnostic(f"there is no ROM `{rom}`", hint=did_you_mean(str(rom), shipped_roms())))
    return read_image(path).rom if path.suffix == ".pimg" else deserialise(read_text(path), Rom, str(path))


def _checksum(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()
