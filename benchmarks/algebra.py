"""Prints the cycles of expressions over groups, as the rewrites leave them."""

import re
import tempfile
from pathlib import Path

import pairc

TYPES = dict.fromkeys("abck", "Fq") | dict.fromkeys("prt", "G1") | dict.fromkeys("qs", "G2")
EXPRESSIONS = [
    ("G1", "a * p"),
    ("G1", "a * (b * p)"),
    ("G1", "a * p + b * p"),
    ("G1", "a * p + b * r"),
    ("G1", "a * p + b * r + c * t"),
    ("G2", "a * q"),
    ("G2", "a * q + b * s"),
    ("GT", "pairing(k * p, q)"),
    ("GT", "pairing(p, k * q)"),
    ("GT", "pairing(p, q) ** k"),
    ("GT", "pairing(p, q) * pairing(r, q)"),
]


def cycles(type_: str, expression: str) -> int:
    inputs = ", ".join(f"{name}: {TYPES[name]}" for name in TYPES if re.search(rf"\b{name}\b", expression))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "expression.pair"
        path.write_text(f"use bls12_381; program expression({inputs}) -> (y: {type_}) {{ y = {expression}; }}")
        return pairc.compile(path, validate=False).cost().cycles


if __name__ == "__main__":
    print("| Expression | Cycles |\n|---|--:|")
    for type_, expression in EXPRESSIONS:
        print(f"| `{expression}` | {cycles(type_, expression):,} |", flush=True)
