"""How a message speaks of an input, and of the value that was given for it."""

from collections.abc import Mapping
from itertools import islice

from ..diagnostics import Diagnostic, PaircError

# JSON readers that hold numbers as doubles lose nothing up to here.
EXACT_IN_JSON = 1 << 53


def about(name: str, message: str, hint: str | None = None) -> Diagnostic:
    return Diagnostic(f"the input `{name}` {message}", hint=hint)


def refusal(name: str, message: str, hint: str | None = None) -> PaircError:
    return PaircError(about(name, message, hint))


def show(value: object) -> str:
    match value:
        case list() | tuple():
            return f"a list of {len(value)}"
        case Mapping():
            return f"an object with the keys {', '.join(map(str, islice(value, 8)))}" if value else "an empty object"
        case None:
            return "None"
    text = hex(value) if isinstance(value, int) and abs(value) > EXACT_IN_JSON else str(value)
    return f"`{text}`" if len(text) <= 40 else f"`{text[:40]}…`"
