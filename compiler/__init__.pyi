from .backend.software import Software
from .builds import Compilation, Options
from .driver import (
    compile_rom,
    compile_software,
    compile_source,
    foreign_primes,
    format_source,
    libraries,
    needs_streams,
    program_names,
)
from .evaluation import Evaluator
from .frontend import Case, Test
from .frontend.modules import MAX_SOURCE_CHARACTERS
from .ir.printer import format_ir
from .restraints import DEBUGGING_HELD_BACK
from .suite import Suite, find_tests
from .testing import BuiltTest

__all__ = [
    "DEBUGGING_HELD_BACK",
    "MAX_SOURCE_CHARACTERS",
    "BuiltTest",
    "Case",
    "Compilation",
    "Evaluator",
    "Options",
    "Software",
    "Suite",
    "Test",
    "compile_rom",
    "compile_software",
    "compile_source",
    "find_tests",
    "foreign_primes",
    "format_ir",
    "format_source",
    "libraries",
    "needs_streams",
    "program_names",
]
