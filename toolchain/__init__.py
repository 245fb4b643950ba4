"""An assembler, optimising compiler and golden-model simulator for pairing coprocessors.

result = pairc.compile("pairing").run(p="generator", q="generator")
print(result.outputs["e"], result.cycles)
"""

from pairc.isa import PaircError, PaircWarning

from .building import assemble, build_rom, compile, compile_software, load, random_program
from .catalogue import shipped_programs, shipped_protocols
from .executable import Executable, Result
from .exploration import Exploration, explore
from .firmware import build_firmware, run_firmware
from .protocols import write_protocols
from .testing import Outcome, run_tests

__all__ = [
    "Executable",
    "Exploration",
    "Outcome",
    "PaircError",
    "PaircWarning",
    "Result",
    "assemble",
    "build_firmware",
    "build_rom",
    "compile",
    "compile_software",
    "explore",
    "load",
    "random_program",
    "run_firmware",
    "run_tests",
    "shipped_programs",
    "shipped_protocols",
    "write_protocols",
]
