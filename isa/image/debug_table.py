"""Where each word of a program or a ROM came from, and where the source's variables are."""

from typing import Literal, NamedTuple

from msgspec import Struct, structs

from ..diagnostics import Location
from ..machine.encoding import Operand
from ..values.signature import Type, WordType

# An Int of the source, which is in no signature. It may be negative, and no limit holds for it.
INT_TYPE = WordType(2, "Int")
# What stands for a file where a diagnostic is about an expression that was given to the debugger.
EXPRESSION_FILE = "<expression>"
# It begins the name of each file of the library.
LIBRARY_PREFIX = "pairc:"


class Frame(Struct, frozen=True, array_like=True):
    function: str
    location: Location


# The calls that were expanded in place to give one word, outermost first. The last frame is the word's own line.
Origin = tuple[Frame, ...]


class Binding(Struct, frozen=True, omit_defaults=True):
    """Part of a variable's new value: its words from number `first` on.

    They are in `words` once the annotated word is done (a call: once it has returned), or as it begins if `before`.
    Each is a constant, a place whose offset counts words (in M0 and in microcode too), or None if the machine never has
    it. Field elements are in Montgomery form. `origin` is the assignment's, and tells apart a function's expansions.
    """

    function: str
    name: str
    type: Type
    first: int
    words: tuple[Operand | int | None, ...]
    before: bool = False
    origin: Origin = ()


class VariableValue(NamedTuple):
    """A variable at some moment of a run: its words in ordinary form, None for any that is not known.

    A port's are laid out as the host sees them, and any other's as they lie in memory.
    """

    function: str
    name: str
    type: Type
    words: list[int | None]
    is_port: bool = False


# A function's first statement; another that begins a line; or a place that only brings the variables up to date.
StopKind = Literal["entry", "line", "update"]


class Stop(Struct, frozen=True, omit_defaults=True):
    """A word that does nothing, and stands between two statements of a program that is not optimised.

    Its function has so many `variables` in scope there, outermost first. `slots` has the position among them of each
    of the word's bindings. A machine that runs both arms of an `if` passes stops that do not count: each of the
    `guards` is a place, and whether its word must be other than zero.
    """

    kind: StopKind
    variables: int
    slots: tuple[int, ...] = ()
    guards: tuple[tuple[Operand, bool], ...] = ()


class Annotation(Struct, frozen=True, omit_defaults=True):
    """What is known of one word. `declassifies` marks one whose result the source has declared public."""

    labels: tuple[str, ...] = ()
    origin: Origin = ()
    bindings: tuple[Binding, ...] = ()
    declassifies: bool = False
    stop: Stop | None = None


class Code(Struct, frozen=True, omit_defaults=True):
    """The contents of the instruction memory or of the microcode ROM; `annotations` is empty or has one a word."""

    words: tuple[int, ...] = ()
    annotations: tuple[Annotation, ...] = ()

    def __post_init__(self) -> None:
        # One way to say that nothing is known, so that the same code always gives the same file.
        if all(annotation == Annotation() for annotation in self.annotations):
            structs.force_setattr(self, "annotations", ())

    def annotation(self, address: int) -> Annotation:
        return self.annotations[address] if 0 <= address < len(self.annotations) else Annotation()


# The text of the lines that origins name: by file, then by line number.
Sources = dict[str, dict[int, str]]
