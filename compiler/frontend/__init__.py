"""From source text to checked IR: grammar, modules, types, generics, rewrite rules and the rule on secrets."""

from .context import Reported, WideWords
from .drawing import Case, Drawing
from .elaborator import Elaborator, Mode, declared_primes
from .modules import Module, Modules
from .programs import Entry
from .secrets import check_secrets
from .syntax import Program, Test

__all__ = [
    "Case",
    "Drawing",
    "Elaborator",
    "Entry",
    "Mode",
    "Module",
    "Modules",
    "Program",
    "Reported",
    "Test",
    "WideWords",
    "check_secrets",
    "declared_primes",
]
