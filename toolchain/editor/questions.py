"""What the server asks of the compiler, about the texts that the editor had at one moment."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pairc.building import usual_machine
from pairc.catalogue import LIBRARY
from pairc.compiler import editing, format_source
from pairc.compiler.editing import Analysis, Cursor, Meaning, Source, Symbol
from pairc.isa import AnyMachine, Diagnostic, PaircError, load_machine, logging_files, reading_unsaved


@dataclass(frozen=True)
class Snapshot:
    """`texts` has every open file, and `path` is the one that is asked about. `machine` is that of `--machine`."""

    path: Path
    texts: dict[Path, str]
    machine: str | None

    @property
    def text(self) -> str:
        return self.texts[self.path]

    # These read the syntax alone.

    def syntax_errors(self) -> tuple[Diagnostic, ...]:
        return editing.syntax_errors(self.text, self.path)

    def formatted(self) -> str | None:
        return None if self.syntax_errors() else format_source(self.text, self.path)

    def meaning(self, line: int, column: int, analysis: Analysis) -> Meaning | None:
        with self._reading(editing.repaired(self.text, self.path)):
            return editing.meaning_at(self._source(), line, column, analysis.facts)

    def completions(self, line: int, column: int) -> tuple[Cursor, list[Symbol] | None]:
        cursor = Cursor(self.text, self.path, line, column)
        with self._reading(cursor.text):
            return cursor, editing.completions(self._source(), cursor)

    # These elaborate.

    def analysis(self) -> tuple[Analysis, set[Path]]:
        """With the files that it depends on."""
        with self._reading(editing.repaired(self.text, self.path)), logging_files() as log:
            analysis = editing.analyse(self.path, LIBRARY, self._machine())
        return analysis, {path.resolve() for path in log.read}

    def members(self, cursor: Cursor) -> list[Symbol]:
        with self._reading(cursor.text):
            machine = self._machine()
            if isinstance(machine, PaircError):
                return []
            return editing.members_at(self.path, LIBRARY, machine, cursor.line, cursor.column)

    def _reading(self, own_text: str) -> AbstractContextManager[None]:
        return reading_unsaved(self.texts | {self.path: own_text})

    def _source(self) -> Source:
        if self.machine:
            return Source(self.path, LIBRARY, load_machine(self.machine).description.library)
        return Source(self.path, LIBRARY)

    def _machine(self) -> AnyMachine | PaircError:
        try:
            return load_machine(self.machine or usual_machine(self.path, [], {}))
        except PaircError as error:
            return error
