"""Faults in the user's program, as the passes raise them: by origin, before any source text is looked up."""

from pairc.isa import Origin


class CompileError(Exception):
    def __init__(
        self, message: str, origin: Origin = (), hint: str | None = None, notes: tuple[tuple[str, Origin], ...] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.origin = origin
        self.hint = hint
        self.notes = notes


class OutOfRoom(CompileError):
    """The program is right, but some memory of the machine is too small for it in this form."""


class OutOfData(OutOfRoom):
    """The memories that are too small are those of data. `paging_may_help` if they would do but for the constants."""

    paging_may_help = False
