"""Programs and ROMs, as they are once linked."""

import hashlib
from typing import Literal

import msgspec
from msgspec import Struct

from ..diagnostics import Location
from ..machine.description import AnyDescription
from ..machine.parallel import ParallelMachine
from ..structs import share_default
from ..values.signature import Signature
from .debug_table import Code, Sources

_NO_CODE = Code()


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
    code: Code = _NO_CODE
    constants: tuple[int, ...] = ()
    routines: tuple[Routine, ...] = ()
    sources: Sources = {}

    def __post_init__(self) -> None:
        share_default(self, "code", _NO_CODE)

    @property
    def identity(self) -> int:
        """32 bits that tell this ROM's words and constants from another's."""
        return int.from_bytes(hashlib.sha256(msgspec.json.encode([self.code.words, self.constants])).digest()[:4])


class Table(Struct, frozen=True, omit_defaults=True):
    """Constant words that stay with the host, in entries of one size. A `receive` asks for one entry.

    The host reads which from the word of M2 at `index`. A table of one entry needs none.
    """

    entries: tuple[tuple[int, ...], ...]
    index: int | None = None


class Program(Struct, frozen=True, omit_defaults=True):
    """What the host loads. It writes `data` (by M2 address) and the inputs, then starts overlay 0 at address 0.

    `receive` numbers the `tables` on from the inputs.
    """

    name: str
    signature: Signature
    overlays: tuple[Code, ...]
    data: dict[int, int] = {}
    tables: tuple[Table, ...] = ()


class Probe(Struct, frozen=True, omit_defaults=True):
    """A `print` or an `assert` of the source. Each time it is reached, its value goes to the output stream `port`.

    A `limit` is the compiler's own, on a count or an index. It sends only when the limit that `text` states is passed.
    A parallel machine runs both arms of an `if`. There the others count only while the `guard` last sent true.

    An `assert` has its message as `text`, or else its line. Only the build of a test, which is never stored, has a
    `side`. It comes before a comparison that is false, and its text is `left` or `right`; of an Int, `left = 5`.
    """

    kind: Literal["print", "assert", "limit", "guard", "side"]
    port: str
    location: Location
    text: str
    only_warns: bool = False

    def complaint(self, line: str | None) -> str:
        """The message of an `assert` or a `limit` that fails. The diagnostic shows the source's `line` anyway."""
        if self.kind == "limit":
            return f"a limit is passed: {self.text}"
        return "assertion failed" if self.text == (line or "").strip() else f"assertion failed: {self.text}"


def check_of_input(name: str) -> str:
    """No type has such a name."""
    return f"the input {name}"


class Image(Struct, frozen=True, omit_defaults=True):
    """A program with the machine and the ROM that it needs.

    The other programs never reach the chip. `checks` has one for each named type whose inputs can be invalid: it takes
    one value and gives one Bool. It may also have one for a whole input, under the name that `check_of_input` gives.
    `instrumented` is the program again, with the `probes` as further outputs. It is for the machine's `stand_in`.
    """

    machine: AnyDescription
    rom: Rom
    program: Program
    checks: dict[str, Program] = {}
    instrumented: Program | None = None
    probes: tuple[Probe, ...] = ()
    sources: Sources = {}


def wired_identity(machine: ParallelMachine, program: Program) -> int:
    """What the register `rom` holds in a core that has only the paths which this program uses."""
    ports = [[port.address, port.words] for port in (*program.signature.inputs, *program.signature.outputs)]
    uses = [machine.identity, [f"{word:x}" for word in program.overlays[0].words], sorted(program.data), ports]
    return int.from_bytes(hashlib.sha256(msgspec.json.encode(uses)).digest()[:4])
