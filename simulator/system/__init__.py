"""The whole chip: an RV32IM host that runs firmware, with the coprocessor and the other units on its bus."""

from .chip import FirmwareRun, Usage, run_firmware
from .elf import Firmware, parse_firmware, read_firmware

__all__ = ["Firmware", "FirmwareRun", "Usage", "parse_firmware", "read_firmware", "run_firmware"]
