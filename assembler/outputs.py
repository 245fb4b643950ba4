"""The files that are made of an image."""

from pairc.isa import AnyMachine, Diagnostic, Image, PaircError, machine_of, serialise, warn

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

    A machine that has no ROM gets none of its files.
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
    else:
        # Release 0.1 wrote no header for these machines, and took programs that can have none, such as one named `fp`.
        try:
            texts["h"] = c_header(image)
        except PaircError as error:
            cause = error.diagnostics[0]
            warn(Diagnostic(f"no C header is written, since {cause.message}", hint=cause.hint))
    texts["pimg"] = serialise(image)
    return {f"{image.program.name}.{suffix}": text for suffix, text in texts.items()}
