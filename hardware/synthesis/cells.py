"""The standard cells in which gates are counted."""

from dataclasses import dataclass
from pathlib import Path

from pairc.isa import read_text

# The function and the area, in µm², of each smallest gate of Oklahoma State University's library for 0.18 µm. Yosys
# makes no use of that library's adders, which have two outputs.
OSU_GATES = {
    "BUF": ("A", 24),
    "INV": ("!A", 16),
    "AND2": ("A&B", 32),
    "OR2": ("A|B", 32),
    "NAND2": ("!(A&B)", 24),
    "NAND3": ("!(A&B&C)", 36),
    "NOR2": ("!(A|B)", 24),
    "NOR3": ("!(A|B|C)", 64),
    "XOR2": ("A^B", 56),
    "XNOR2": ("!(A^B)", 56),
    "AOI21": ("!((A&B)|C)", 32),
    "AOI22": ("!((A&B)|(C&D))", 40),
    "OAI21": ("!((A|B)&C)", 23),
    "OAI22": ("!((A|B)&(C|D))", 40),
    "MUX2": ("!((S&A)|(!S&B))", 48),
}
OSU_FLIP_FLOP = 96


@dataclass(frozen=True)
class Library:
    name: str
    liberty: bytes


def read_library(path: Path | None) -> Library:
    """A Liberty file's cells, or by default the table above."""
    if path is None:
        return _osu_library()
    return Library(str(path), read_text(path).encode())


def _osu_library() -> Library:
    cells = [_gate(name, function, area) for name, (function, area) in OSU_GATES.items()]
    cells.append(
        f'cell (DFF) {{ area : {OSU_FLIP_FLOP}; ff (IQ, IQN) {{ next_state : "D"; clocked_on : "CLK"; }}\n'
        f"pin (CLK) {{ direction : input; clock : true; }} pin (D) {{ direction : input; }}\n"
        f'pin (Q) {{ direction : output; function : "IQ"; }} }}'
    )
    return Library("pairc's table of the OSU 0.18 µm cells", "\n".join(["library (osu) {", *cells, "}\n"]).encode())


def _gate(name: str, function: str, area: int) -> str:
    lines = [f"cell ({name}) {{ area : {area};"]
    for pin in sorted(set(filter(str.isalpha, function))):
        lines.append(f"pin ({pin}) {{ direction : input; }}")
    lines.append(f'pin (Y) {{ direction : output; function : "{function}"; }} }}')
    return "\n".join(lines)
