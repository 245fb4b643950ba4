"""Executes the shipped programs, and rewrites their table in docs/figures.md.

A test fails if any figure grows beyond that table. `eta_t` has eleven machines, and a script of its own.
"""

import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pairc

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures.md"
TABLE = re.compile(r"(?<=<!-- costs -->\n).*?(?=<!-- end -->)", re.DOTALL)
COLUMNS = {
    "multiplications": "M",
    "additions": "Additions",
    "transfers": "Transfers",
    "cycles": "Cycles",
    "instruction_words": "Instructions",
    "overlays": "Overlays",
}
# Multiplications as Banerjee and Chandrakasan give them (arXiv 2201.07496).
PUBLISHED = {"pairing": 15_389, "g1_mul": 5_455, "g2_mul": 14_643, "jubjub_mul": 4_755}
PUBLISHED |= {f"{name}_paper": count for name, count in PUBLISHED.items()}
PUBLISHED |= {"hash_to_g1_paper": 1_897, "pairing_dpa": round(2.3 * 15_389), "g1_mul_dpa": round(1.1 * 5_455)}
FOLDERS = ("operations", "protected", "baselines")
COMPARISON = """use bls12_381;
program same(a: G1, b: G2, c: G1, d: G2) -> (ok: Bool) { ok = pairing(a, b) == pairing(c, d); }
"""
PAIRS = (2, 122)

Figures = dict[str, int]
Build = Callable[..., pairc.Executable]


def _figures(result: pairc.Result) -> Figures:
    return {key: int(result.figures()[key]) for key in COLUMNS}


def _further_pair(build: Build) -> Figures:
    product = build("pairing_product")
    few, many = (_figures(product.run(ps=["generator"] * n, qs=["generator"] * n, trust_inputs=True)) for n in PAIRS)
    sizes = ("instruction_words", "overlays")
    return {key: few[key] if key in sizes else (many[key] - few[key]) // (PAIRS[1] - PAIRS[0]) for key in COLUMNS}


def _comparison(_: Build) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "same.pair"
        path.write_text(COMPARISON)
        return _figures(pairc.compile(path).cost())


def _program(name: str, **options: str) -> Callable[[Build], Figures]:
    return lambda build: _figures(build(name, **options).cost())


def rows() -> Iterator[tuple[str, Callable[[Build], Figures]]]:
    """Each row's title, and how to measure it with some way to build a shipped program."""
    shipped = pairc.shipped_programs()
    for folder in FOLDERS:
        yield from (
            (f"`{name}`", _program(name))
            for name, path in shipped.items()
            if path.parent.name == folder and name != "eta_t"
        )
    yield f"Each further pair of `pairing_product`, from {PAIRS[0]} to {PAIRS[1]}", _further_pair
    yield "`pairing(a, b) == pairing(c, d)`", _comparison
    yield "`pairing`, `slow-memory`, custom ROM", _program("pairing", timing="slow-memory", microcode="custom")
    yield "`pairing_paper`, `slow-memory`", _program("pairing_paper", timing="slow-memory")


def recorded() -> dict[str, Figures]:
    lines = TABLE.findall(FIGURES.read_text(encoding="utf-8"))[0].splitlines()[2:]
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    return {
        row[0]: {key: int(cell.replace(",", "")) for key, cell in zip(COLUMNS, row[2:], strict=True)} for row in cells
    }


def main() -> None:
    lines = [f"| Program | Published M | {' | '.join(COLUMNS.values())} |", "|---|" + "--:|" * (len(COLUMNS) + 1)]
    for title, measure in rows():
        published = PUBLISHED.get(title.strip("`"))
        cells = [title, f"{published:,}" if published else "", *(f"{n:,}" for n in measure(pairc.compile).values())]
        lines.append(f"| {' | '.join(cells)} |")
        print(lines[-1], flush=True)
    page = FIGURES.read_text(encoding="utf-8")
    FIGURES.write_text(TABLE.sub(lambda _: "\n".join(lines) + "\n", page), encoding="utf-8")


if __name__ == "__main__":
    main()
