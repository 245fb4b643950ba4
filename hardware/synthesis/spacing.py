"""Leaves every other row of an ECP5's logic empty, so that buses of hundreds of bits can be routed.

nextpnr packs this family to a fixed density, whatever it is asked for. At that density the wires between the tiles
run out, and routing never ends. So the rows are filled beforehand with LUTs that connect to nothing. Whole rows are
taken, because a carry chain runs along one.
"""

import json
from itertools import product

# The LFE5U-85F's tiles of logic. Every twelfth row has block RAMs or multipliers instead.
SIZE = 85
COLUMNS = range(2, 125)
EMPTY_ROWS = [row for row in range(2, 94, 2) if row % 12 != 10]
LUTS_OF_A_TILE = [f"SLICE{slice_}.K{lut}" for slice_ in "ABCD" for lut in (0, 1)]
# A smaller design routes as it is, and a larger one needs the rows.
SPACED_CELLS = range(5_000, 28_000)


def spaced(netlist: bytes, top: str, size: int) -> tuple[bytes, int]:
    """Yosys's netlist for a part of `size` thousand LUTs, and how many idle LUTs it has gained."""
    design = json.loads(netlist)
    cells = design["modules"][top]["cells"]
    if size != SIZE or len(cells) not in SPACED_CELLS:
        return netlist, 0
    sites = [f"X{x}/Y{y}/{lut}" for y, x, lut in product(EMPTY_ROWS, COLUMNS, LUTS_OF_A_TILE)]
    for site in sites:
        cells[f"idle/{site}"] = {
            "type": "LUT4",
            "attributes": {"BEL": site},
            "parameters": {"INIT": "0" * 16},
            "port_directions": {},
            "connections": {},
        }
    return json.dumps(design).encode(), len(sites)
