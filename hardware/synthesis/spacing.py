"""Leaves half of an ECP5's tiles empty, so that buses of hundreds of bits can be routed.

nextpnr packs this family to a fixed density, whatever it is asked for. At that density the wires between the tiles
run out, and routing never ends. So tiles are filled beforehand with LUTs that connect to nothing, as the black squares
of a chessboard. A carry chain runs along a row, so some rows stay whole, and the rows beside those are taken instead.
"""

import json
from itertools import product

# The LFE5U-85F's tiles of logic. Its rows repeat by twelve, of which one has block RAMs or multipliers instead.
SIZE = 85
PERIOD = 12
COLUMNS = range(2, 125)
ROWS = [row for row in range(2, 94) if row % PERIOD != 10]
WHOLE_ROWS, EMPTY_ROWS = (5, 11), (0, 4, 6)
LUTS_OF_A_TILE = [f"SLICE{slice_}.K{lut}" for slice_ in "ABCD" for lut in (0, 1)]
# A smaller design routes as it is, and a larger one needs the tiles.
SPACED_CELLS = range(5_000, 28_000)


def spaced(netlist: bytes, top: str, size: int) -> tuple[bytes, int]:
    """Yosys's netlist for a part of `size` thousand LUTs, and how many idle LUTs it has gained."""
    design = json.loads(netlist)
    cells = design["modules"][top]["cells"]
    if size != SIZE or len(cells) not in SPACED_CELLS:
        return netlist, 0
    sites = [f"X{x}/Y{y}/{lut}" for y, x, lut in product(ROWS, COLUMNS, LUTS_OF_A_TILE) if _stays_empty(x, y)]
    for site in sites:
        cells[f"idle/{site}"] = {
            "type": "LUT4",
            "attributes": {"BEL": site},
            "parameters": {"INIT": "0" * 16},
            "port_directions": {},
            "connections": {},
        }
    return json.dumps(design).encode(), len(sites)


def _stays_empty(column: int, row: int) -> bool:
    if row % PERIOD in WHOLE_ROWS:
        return False
    return row % PERIOD in EMPTY_ROWS or (column + row) % 2 == 0
