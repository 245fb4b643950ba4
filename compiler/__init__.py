"""The optimising compiler: from `.pair` source to assembly and an image, and from a list of routines to a ROM."""

from .driver import Compilation, Options, compile_rom, compile_source, program_names

__all__ = ["Compilation", "Options", "compile_rom", "compile_source", "program_names"]
