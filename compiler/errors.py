"""Faults in the user's program, as the passes raise them: by origin, before any source text is looked up."""

from pairc.isa import Origin


class CompileError(Exception):
    """`width` is how many characters are at fault, from the place on; or 0, if only the place is known."""

    def __init__(
        self,
        message: str,
        origin: Origin = (),
        hint: str | None = None,
        notes: tuple[tuple[str, Origin], ...] = (),
        width: int = 0,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.origin = origin
        self.hint = hint
        self.notes = notes
        self.width = width


class SyntaxErrors(CompileError):
    """All that the parser found in one file. As a single error, it is the first."""

    def __init__(self, errors: list[CompileError]) -> None:
        first = errors[0]
        super().__init__(first.message, first.origin, first.hint, first.notes, first.width)
        self.errors = errors


class OutOfRoom(CompileError):
    """The program is right, but some memory of the machine is too small for it in this form."""


class OutOfData(OutOfRoom):
    """The memories that are too small are those of data. `paging_may_help` if they would do but for the constants."""

    paging_may_help = False
