"""From source text to checked IR: grammar, modules, types, generics, rewrite rules and the rule on secrets."""

from .context import Reported, WideWords
from .elaborator import Elaborator, Mode, declared_primes
from .modules import Module, Modules
from .programs import Entry
from .secrets import check_secrets
from .syntax import Program

__all__ = [
    "Elaborator",
    "Entry",
    "Mode",
    "Module",
    "Modules",
    "Program",
    "Reported",
    "WideWords",
    "check_secrets",
    "declared_primes",
]
