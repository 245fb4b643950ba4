"""Area and speed of any Verilog, from Yosys and nextpnr. Nothing here knows what the design is."""

from .cells import Library, read_library
from .design import Design
from .fpga import FAMILIES, Fit, ecp5_bitstream
from .gates import Area, count_gates, unit_areas

__all__ = [
    "FAMILIES",
    "Area",
    "Design",
    "Fit",
    "Library",
    "count_gates",
    "ecp5_bitstream",
    "read_library",
    "unit_areas",
]
