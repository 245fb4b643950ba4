"""An assembler, optimising compiler and golden-model simulator for pairing coprocessors.

result = pairc.compile("pairing").run(p="generator", q="generator")
print(result.outputs["e"], result.cycles)
"""

from pairc.isa import PaircError

from .building import assemble, build_rom, compile, load, random_program
from .catalogue import shipped_programs
from .executable import Executable, Result
from .firmware import build_firmware, run_firmware

__all__ = [
    "Executable",
    "PaircError",
    "Result",
    "assemble",
    "build_firmware",
    "build_rom",
    "compile",
    "load",
    "random_program",
    "run_firmware",
    "shipped_programs",
]
