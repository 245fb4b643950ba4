"""Prints what a multiple or a power by a secret scalar costs on the curves of `universal`, for docs/figures.md."""

import tempfile
from pathlib import Path

import pairc

CURVES = ("bn254", "bls12_377")
OPERATIONS = {"G1": "k * x", "G2": "k * x", "GT": "x ** k"}
SOURCE = "use {curve}; program f(secret k: Fq, x: {group}) -> (y: {group}) {{ y = {operation}; }}"


def main() -> None:
    print("| Curve | Group | M | Cycles |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "f.pair"
        for curve in CURVES:
            for group, operation in OPERATIONS.items():
                path.write_text(SOURCE.format(curve=curve, group=group, operation=operation))
                cost = pairc.compile(path, machine="universal").cost()
                print(f"| `{curve}` | {group} | {cost.multiplications:,} | {cost.cycles:,} |", flush=True)


if __name__ == "__main__":
    main()
