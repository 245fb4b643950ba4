"""Maps the published machines' cores for their authors' FPGAs with Yosys, and prints their sizes beside the authors'.

    YOSYS=yosys python benchmarks/xilinx.py [MACHINE...]

Each core is mapped with only the paths of its pairing, and again as its description allows. Name a native Yosys:
YoWASP's had not mapped the BN core after 40 minutes.
"""

import sys
from typing import NamedTuple

from costs import table_line

import pairc
from pairc.hardware import ScheduledCore, design
from pairc.hardware.synthesis import FAMILIES
from pairc.isa import ParallelMachine


class Published(NamedTuple):
    program: str
    family: str
    slices: int
    luts: int | None = None
    flip_flops: int | None = None


# Ghosh, Mukhopadhyay and Roychowdhury (IEEE Transactions on VLSI Systems, 2013) print thousands. Beuchat, Detrey,
# Estibals, Okamoto and Rodríguez-Henríquez (IEEE Transactions on Computers, 2011) print only slices.
PUBLISHED = {
    "eta-t-2-239": Published("eta_t", "xc4v", 16_203),
    "eta-t-3-97": Published("eta_t", "xc4v", 18_701),
    "bn-dual-core": Published("bn_optimal_ate", "xc6v", 23_000, 87_000, 27_000),
}
# Unless it is wired, this core has twice the paths of the binary one, whose mapping takes half an hour.
ONLY_WIRED = {"eta-t-3-97"}
# The LUTs and the flip-flops of a slice (UG070, UG364).
SLICES = {"xc4v": (2, 2), "xc6v": (4, 8)}


def show(name: str, core: str, *counts: int | None) -> None:
    print(table_line(f"`{name}`", core, *("" if count is None else f"{count:,}" for count in counts)), flush=True)


def main() -> None:
    print(table_line("Machine", "Core", "LUTs", "Flip-flops", "Block RAMs", "DSPs", "Slices"))
    print("|---|---|" + "--:|" * 5)
    for name in sys.argv[1:] or PUBLISHED:
        theirs = PUBLISHED[name]
        show(name, "The authors'", theirs.luts, theirs.flip_flops, None, None, theirs.slices)
        pairing = pairc.compile(theirs.program, machine=name)
        assert isinstance(pairing.machine, ParallelMachine)
        cores = {"Wired": pairing.image.program} | ({} if name in ONLY_WIRED else {"All paths": None})
        for title, program in cores.items():
            fit = FAMILIES[theirs.family](design(ScheduledCore(pairing.machine, program=program)))
            luts, flip_flops = SLICES[theirs.family]
            least_slices = max(-(-fit.luts // luts), -(-fit.flip_flops // flip_flops))
            show(name, title, fit.luts, fit.flip_flops, fit.block_rams, fit.dsps, least_slices)


if __name__ == "__main__":
    main()
