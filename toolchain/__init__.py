"""An assembler, optimising compiler and golden-model simulator for pairing coprocessors.

result = pairc.compile("pairing").run(p="generator", q="generator")
print(result.outputs["e"], result.cycles)
"""

from pairc.isa import PaircError

from .building import assemble, compile, load
from .catalogue import shipped_programs
from .executable import Executable, Result

__all__ = ["Executable", "PaircError", "Result", "assemble", "compile", "load", "shipped_programs"]
