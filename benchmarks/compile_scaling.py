"""Compile time of straight-line programs of 2,000 and 20,000 operations, and of every shipped program.

    python benchmarks/compile_scaling.py [PROGRAM...]

Each is a whole `pairc compile`, with validation and the check, timed in CPU seconds beside one pairing of py_ecc.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from py_ecc.optimized_bls12_381 import G1, G2, pairing

import pairc

VARIABLES = 24
# Neither the program nor the library's trees come from the cache.
MAIN = "from pairc.isa import memo; memo.is_enabled = False; from pairc.commands import main; main()"
PAIRC = (sys.executable, "-c", MAIN)
OPTIONS = {"eta_t": ("--machine", "eta-t-3-313")}


def straight_line(operations: int) -> str:
    random = Random(0)
    lines = [f"var v{number} = x[{number}];" for number in range(VARIABLES)]
    for step in range(operations):
        target, other = step % VARIABLES, (step + random.randrange(1, VARIABLES)) % VARIABLES
        lines.append(f"v{target} = v{target} {random.choice('+-**')} v{other};")
    lines.append(f"y = [{', '.join(f'v{number}' for number in range(VARIABLES))}];")
    body = "\n".join(lines)
    return f"use bls12_381;\nprogram long(x: Fp2[{VARIABLES}]) -> (y: Fp2[{VARIABLES}]) {{\n{body}\n}}\n"


def compile_seconds(source: str | Path) -> float:
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        command = [*PAIRC, "compile", source, "-o", folder, *OPTIONS.get(str(source), ())]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def py_ecc_seconds() -> float:
    start = time.process_time()
    pairing(G2, G1)
    return time.process_time() - start


def main() -> None:
    peer = min(py_ecc_seconds() for _ in range(3))
    print(f"one py_ecc pairing: {peer:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        seconds = {}
        for operations in (2_000, 20_000):
            path = Path(folder) / "long.pair"
            path.write_text(straight_line(operations))
            seconds[operations] = compile_seconds(path)
            print(f"{operations:,} operations: {seconds[operations]:.1f} s")
        print(f"ratio: {seconds[20_000] / seconds[2_000]:.1f}")
    for name in sys.argv[1:] or pairc.shipped_programs():
        taken = compile_seconds(name)
        print(f"{name}: {taken:.1f} s, {taken / peer:.1f} times py_ecc")


if __name__ == "__main__":
    main()
