"""From source text to checked IR: grammar, modules, types, generics, rewrite rules and the rule on secrets."""

from .context import Reported
from .elaborator import Elaborator
from .modules import Module, Modules
from .programs import Entry
from .syntax import Program

__all__ = ["Elaborator", "Entry", "Module", "Modules", "Program", "Reported"]
