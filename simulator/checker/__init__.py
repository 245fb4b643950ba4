"""Proves an image constant-time and within its memories, by running its words on ranges in place of values.

| File | Has |
|---|---|
| `proof` | The check, and why it holds |
| `ranges` | What is known of a word, and the units' functions on that |
| `paths` | The state of one path: the sequencer, and a range for each word |
| `blocks` | The stepper over straight code, whose results are remembered |
| `path_stepper` | The stepper over control and requests, where paths fork |
| `exploration`, `timing` | The search over all paths, and the formula for the cycles that it gives |
| `schedules` | The same for a parallel machine, where a few runs show all |
| `adjacency`, `lineage`, `tracing` | The rule against adjacent shares, as the same search with lineages |
"""

from .adjacency import Adjacency, check_shares, place_name
from .exploration import Undecided
from .proof import Declassification, Proof, check
from .timing import Span, Timing

__all__ = [
    "Adjacency",
    "Declassification",
    "Proof",
    "Span",
    "Timing",
    "Undecided",
    "check",
    "check_shares",
    "place_name",
]
