"""The optimising compiler: from `.pair` source to assembly and an image, and from a list of routines to a ROM."""

from .backend.software import Software
from .builds import Compilation, Options
from .driver import (
    compile_rom,
    compile_software,
    compile_source,
    foreign_primes,
    libraries,
    needs_streams,
    program_names,
)
from .ir.printer import format_ir

__all__ = [
    "Compilation",
    "Options",
    "Software",
    "compile_rom",
    "compile_software",
    "compile_source",
    "foreign_primes",
    "format_ir",
    "libraries",
    "needs_streams",
    "program_names",
]
