from .expansion import MAX_FILE_CHARACTERS
from .formatter import format_module
from .header import c_driver, c_header, c_software_header
from .linker import link, link_microcode
from .module import Item, Label, Module, Statement, UnlinkedProgram
from .outputs import disassemble, output_files
from .reader import assemble

__all__ = [
    "MAX_FILE_CHARACTERS",
    "Item",
    "Label",
    "Module",
    "Statement",
    "UnlinkedProgram",
    "assemble",
    "c_driver",
    "c_header",
    "c_software_header",
    "disassemble",
    "format_module",
    "link",
    "link_microcode",
    "output_files",
]
