"""What tables for constant points save: prints the table of "Constant points" in docs/figures.md."""

import tempfile
from pathlib import Path

import pairc

SOURCE = """use bls12_381;

const E = pairing(G1.generator, G2.generator);
const BASES = [G1.generator, 5 * G1.generator, 77 * G1.generator, 1234567 * G1.generator];
const KEY_ALPHA = 1001 * G1.generator;
const KEY = [1002 * G2.generator, 1003 * G2.generator, 1004 * G2.generator];

program in_g1(secret k: Fq) -> (r: G1) { r = k * G1.generator; }
program in_g2(secret k: Fq) -> (r: G2) { r = k * G2.generator; }
program in_jubjub(secret k: Fq) -> (r: Jubjub) { r = k * Jubjub.generator; }
program in_gt(secret k: Fq) -> (r: GT) { r = E ** k; }
program four(secret ks: Fq[4]) -> (r: G1) { r = msm(ks, BASES); }
program paired(p: G1) -> (e: GT) { e = pairing(p, G2.generator); }
program groth16(a: G1, b: G2, c: G1, x: Fq) -> (ok: Bool) {
    let l = BASES[1] + x * BASES[2];
    ok = pairing(a, b) == pairing(KEY_ALPHA, KEY[0]) * pairing(l, KEY[1]) * pairing(c, KEY[2]);
}
"""
TITLES = {
    "in_g1": "`k * G1.generator`",
    "in_g2": "`k * G2.generator`",
    "in_jubjub": "`k * Jubjub.generator`",
    "in_gt": "A power of a constant of `GT`",
    "four": "`msm` of four constants of `G1`",
    "paired": "`pairing(p, G2.generator)`",
    "groth16": "Groth16 as it is printed, with a constant key and one input",
}
BUDGETS = (0, 2000, 8000, 16_000, 32_000)


def main() -> None:
    print(f"| `--table-bytes` | {' | '.join(f'{budget:,}' for budget in BUDGETS)} |")
    print("|---|" + "--:|" * len(BUDGETS))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tables.pair"
        path.write_text(SOURCE)
        for name, title in TITLES.items():
            row = [title]
            for budget in BUDGETS:
                built = pairc.compile(path, program=name, table_bytes=budget, validate=False)
                row.append(f"{built.cost().cycles:,}")
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
