"""From source text to checked IR: grammar, modules, types, generics, rewrite rules and the rule on secrets."""

from .context import Reported, WideWords
from .elaborator import Elaborator, Mode, declared_primes
from .modules import Module, Modules
from .programs import Entry
from .syntax import Program

__all__ = ["Elaborator", "Entry", "Mode", "Module", "Modules", "Program", "Reported", "WideWords", "declared_primes"]
