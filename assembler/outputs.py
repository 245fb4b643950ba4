"""The files that are made of an image."""

from pairc.isa import AnyMachine, Image, machine_of, serialise

from .formatter import format_module
from .header import c_header
from .listing import listing
from .memories import constants_hex, data_hex, instruction_hex, microcode_hex, rom_verilog
from .unlinker import unlink


def disassemble(image: Image) -> str:
    """Assembly for the same image, byte for byte."""
    return format_module(unlink(image))


def output_files(image: Image, machine: AnyMachine | None = None) -> dict[str, str]:
    """The text of every file but the assembly, by file name. `machine` chooses the listing's timing.

    A machine that has no ROM, or no register map for a host, gets none of their files.
    """
    machine = machine or machine_of(image.machine)
    texts = {
        "lst": listing(image, machine),
        "hex": instruction_hex(image),
        "data.hex": data_hex(image),
    }
    if "microcode" in machine.levels:
        texts |= {
            "microcode.hex": microcode_hex(image),
            "constants.hex": constants_hex(image),
            "rom.v": rom_verilog(image),
        }
        texts["h"] = c_header(image)
    texts["pimg"] = serialise(image)
    return {f"{image.program.name}.{suffix}": text for suffix, text in texts.items()}
