"""What an editor asks of a source that is being typed. Lines and columns count from 1, in characters.

`checking` elaborates, which needs a machine and may take seconds. All else reads the syntax alone, and is the better
for the `Fact`s that checking has found.
"""

from .checking import Analysis, analyse, members_at
from .completion import Cursor, completions
from .meanings import Meaning, meaning_at
from .observer import Fact
from .sources import Source, repaired, syntax_errors
from .symbols import Kind, Symbol

__all__ = [
    "Analysis",
    "Cursor",
    "Fact",
    "Kind",
    "Meaning",
    "Source",
    "Symbol",
    "analyse",
    "completions",
    "meaning_at",
    "members_at",
    "repaired",
    "syntax_errors",
]
