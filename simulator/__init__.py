"""Engines that execute encoded words, the host that drives them, and the tools that watch a run."""

from .batch import run_batch
from .energy import Energy, Supply, estimate, supply
from .engine import DEFAULT_CYCLE_LIMIT, Counters, EngineName
from .host import AssertionFailed, Printed, Run, run, start
from .inputs import Values, Words

__all__ = [
    "DEFAULT_CYCLE_LIMIT",
    "AssertionFailed",
    "Counters",
    "Energy",
    "EngineName",
    "Printed",
    "Run",
    "Supply",
    "Values",
    "Words",
    "estimate",
    "run",
    "run_batch",
    "start",
    "supply",
]
