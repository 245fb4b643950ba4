"""Executes the shipped programs, and rewrites their tables in docs/figures.md and the README.

A test fails if a cost grows beyond the first table, or if a comparison is not what is measured. `eta_t` has eleven
machines, and a script of its own.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pairc

ROOT = Path(__file__).resolve().parents[1]
FIGURES, README = ROOT / "docs" / "figures.md", ROOT / "README.md"
COLUMNS = {
    "multiplications": "M",
    "additions": "Additions",
    "transfers": "Transfers",
    "cycles": "Cycles",
    "instruction_words": "Instructions",
    "overlays": "Overlays",
}
# Multiplications by Banerjee and Chandrakasan (arXiv 2201.07496). For G1 and G2 they give formulas, which are summed
# here: an inversion is 608 M, and in Fp2 a product is 3 M, a square 2 M and an inversion 4 M more.
PUBLISHED = {"pairing": 15_389, "g1_mul": 4_847 + 608, "g2_mul": 4_337 * 3 + 510 * 2 + 4 + 608, "jubjub_mul": 4_755}
PUBLISHED |= {f"{name}_paper": count for name, count in PUBLISHED.items()}
PUBLISHED |= {"hash_to_g1_paper": 1_897}
FOLDERS = ("operations", "protected", "baselines")
COMPARISON = """use bls12_381;
program same(a: G1, b: G2, c: G1, d: G2) -> (ok: Bool) { ok = pairing(a, b) == pairing(c, d); }
"""
PAIRS = (2, 122)
CHECKED_TYPES = ("Fq", "G1", "G2", "Jubjub", "GT")

KARATSUBA = "`pairing_paper -D KARATSUBA_LINES=true`"
SLOW_MEMORY = "`pairing`, `slow-memory`, custom ROM"
GENERATED = "`pairing`, `generated`"
# Each has a title, and the rows of the baseline and of pairc's program.
HEADLINES = [
    ("Pairing", "`pairing_paper`", "`pairing`"),
    ("Pairing, against a stronger baseline", KARATSUBA, "`pairing`"),
    ("Multiple in G1", "`g1_mul_paper`", "`g1_mul`"),
    ("Multiple in G2", "`g2_mul_paper`", "`g2_mul`"),
    ("Multiple on Jubjub", "`jubjub_mul_paper`", "`jubjub_mul`"),
]
# The rows of a program, and of what it is held against.
RATIOS = [
    ("`pairing`", "`pairing_paper`"),
    ("`pairing`", KARATSUBA),
    (GENERATED, "`pairing_paper`, `generated`"),
    (SLOW_MEMORY, "`pairing_paper`, `slow-memory`"),
    (SLOW_MEMORY, f"{KARATSUBA}, `slow-memory`"),
    ("`g2_mul`", "`g2_mul_paper`"),
    ("`g1_mul_dpa`", "`g1_mul`"),
    ("`pairing_dpa`", "`pairing`"),
]

Figures = dict[str, int]
Build = Callable[..., pairc.Executable]
Measured = Callable[[str], Figures]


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


def _karatsuba(**options: str) -> Callable[[Build], Figures]:
    return lambda _: _figures(pairc.compile("pairing_paper", defines={"KARATSUBA_LINES": True}, **options).cost())


def rows() -> Iterator[tuple[str, Callable[[Build], Figures]]]:
    """Each row's title, and how to measure it with some way to build a shipped program."""
    shipped = pairc.shipped_programs()
    for folder in FOLDERS:
        yield from (
            (f"`{name}`", _program(name))
            for name, path in shipped.items()
            if path.parent.name == folder and not name.startswith("eta_t")
        )
    yield f"Each further pair of `pairing_product`, from {PAIRS[0]} to {PAIRS[1]}", _further_pair
    yield "`pairing(a, b) == pairing(c, d)`", _comparison
    yield GENERATED, _program("pairing", timing="generated")
    yield "`pairing_paper`, `generated`", _program("pairing_paper", timing="generated")
    yield "`bn254_optimal_ate` on `universal`", _program("bn254_optimal_ate", machine="universal")
    yield SLOW_MEMORY, _program("pairing", timing="slow-memory", microcode="custom")
    yield "`pairing_paper`, `slow-memory`", _program("pairing_paper", timing="slow-memory")
    yield KARATSUBA, _karatsuba()
    yield f"{KARATSUBA}, `slow-memory`", _karatsuba(timing="slow-memory")


def headlines(measured: Measured) -> str:
    lines = ["| Operation | Authors' M | M | Additions | Cycles | Ratio of cycles |", "|---|" + "--:|" * 5]
    for title, baseline, program in HEADLINES:
        before, after = measured(baseline), measured(program)
        changes = [f"{before[key]:,} → {after[key]:,}" for key in ("multiplications", "additions", "cycles")]
        lines.append(table_line(title, _published(baseline), *changes, f"{after['cycles'] / before['cycles']:.3f}"))
    return "\n".join(lines) + "\n"


def ratios(measured: Measured) -> str:
    lines = ["| Program | Over | M | Additions | Cycles |", "|---|---|" + "--:|" * 3]
    for program, other in RATIOS:
        over, under = measured(program), measured(other)
        cells = [f"{over[key] / under[key]:.3f}" for key in ("multiplications", "additions", "cycles")]
        lines.append(table_line(program, other, *cells))
    return "\n".join(lines) + "\n"


def untrusted(_: Measured) -> str:
    """Each program does nothing but check its input."""
    keys = ("multiplications", "additions", "cycles", "instruction_words")
    lines = [table_line("Input", *(COLUMNS[key] for key in keys)), "|---|" + "--:|" * len(keys)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "checked.pair"
        for type_ in CHECKED_TYPES:
            path.write_text(f"use bls12_381; program checked(untrusted x: {type_}) -> () {{}}")
            figures = _figures(pairc.compile(path).cost())
            lines.append(table_line(f"`{type_}`", *(f"{figures[key]:,}" for key in keys)))
    return "\n".join(lines) + "\n"


def _published(title: str) -> str:
    count = PUBLISHED.get(title.strip("`"))
    return f"{count:,}" if count else ""


def table_line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def table(page: Path, name: str) -> str:
    """What stands between `<!-- name -->` and the next `<!-- end -->`."""
    return page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")[2].partition("<!-- end -->")[0]


def rewrite(page: Path, name: str, text: str) -> None:
    mark = f"<!-- {name} -->\n"
    whole = page.read_text(encoding="utf-8")
    page.write_text(whole.replace(mark + table(page, name), mark + text), encoding="utf-8")


def recorded() -> dict[str, Figures]:
    lines = table(FIGURES, "costs").splitlines()[2:]
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    return {
        row[0]: {key: int(cell.replace(",", "")) for key, cell in zip(COLUMNS, row[2:], strict=True)} for row in cells
    }


def main() -> None:
    lines = [table_line("Program", "Authors' M", *COLUMNS.values()), "|---|" + "--:|" * (len(COLUMNS) + 1)]
    measured = {}
    for title, measure in rows():
        measured[title] = measure(pairc.compile)
        lines.append(table_line(title, _published(title), *(f"{n:,}" for n in measured[title].values())))
        print(lines[-1], flush=True)
    rewrite(FIGURES, "costs", "\n".join(lines) + "\n")
    rewrite(FIGURES, "ratios", ratios(measured.__getitem__))
    rewrite(FIGURES, "untrusted", untrusted(measured.__getitem__))
    rewrite(README, "headlines", headlines(measured.__getitem__))


if __name__ == "__main__":
    main()
