"""Builds a bitstream of the whole system, with firmware in it, for the ULX3S with an ECP5-85F. No board has run it."""

import argparse
import sys
from pathlib import Path

from pairc.hardware.synthesis import Design, ecp5_bitstream
from pairc.hardware.system import system_sources
from pairc.isa import PaircError, load_machine, read_rom, write_files
from pairc.isa.registers import CODE_MEMORY, REGISTER_PAGE
from pairc.simulator.system import Firmware, read_firmware

HERE = Path(__file__).parent
MEGAHERTZ = 12.5


def sources(firmware: Firmware) -> dict[str, str]:
    """Every file that ulx3s.v reads."""
    code = bytearray()
    for segment in sorted(firmware.segments, key=lambda each: each.load_address):
        if not segment.contents:
            continue
        if segment.load_address not in CODE_MEMORY:
            raise firmware.error("the board loads only the code memory", "link it with `pairc firmware build`")
        code = code.ljust(segment.load_address - CODE_MEMORY.start, b"\0") + segment.contents
    words = [int.from_bytes(code[start : start + 4], "little") for start in range(0, len(code), 4)]
    macros = {"FIRMWARE_WORDS": len(words), "ENTRY": firmware.entry, "BASE": REGISTER_PAGE.start}
    machine = load_machine(timing="generated")
    return system_sources(machine, read_rom(machine.standard_rom)) | {
        "firmware.vh": "".join(f"`define {name} 32'h{value:x}\n" for name, value in macros.items()),
        "firmware.hex": "".join(f"{word:08x}\n" for word in words),
    }


def build(elf: Path, output: Path) -> None:
    firmware = read_firmware(elf, load_machine())
    design = Design((HERE / "ulx3s.v").read_text(), top="ulx3s")
    fit, bitstream = ecp5_bitstream(design, 85, (HERE / "ulx3s.lpf").read_text(), sources(firmware))
    print(f"{fit.device}: {fit.luts:,} LUTs, {fit.dsps} DSPs, {fit.block_rams} block RAMs, up to {fit.megahertz} MHz")
    if fit.megahertz < MEGAHERTZ:
        raise PaircError(f"the system is too slow for its clock of {MEGAHERTZ} MHz")
    write_files({output: bitstream})
    print(f"wrote {output}, of {len(bitstream):,} bytes. No board has run this design.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("elf", type=Path, help="firmware that needs no SHA-256 unit, AES unit or entropy source")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/ulx3s.bit"))
    try:
        build(**vars(parser.parse_args()))
    except PaircError as error:
        sys.exit(str(error))
