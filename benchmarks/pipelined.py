"""Varies the adders, registers and ports of `bls12-381-pipelined`, one at a time, and rewrites their table in
docs/figures.md.
"""

from costs import FIGURES, rewrite, table_line

import pairc

MACHINE = "bls12-381-pipelined"
CHANGES: list[dict[str, int]] = [
    {},
    *({"adder.count": count} for count in (1, 2, 4, 6)),
    *({"bank.registers": count} for count in (64, 128, 512)),
    *({"bank.banks": count} for count in (4, 8, 32)),
    {"bank.read_ports": 2},
]


def main() -> None:
    lines = [table_line("`--set`", "Cycles", "Instructions"), "|---|--:|--:|"]
    for settings in CHANGES:
        title = " ".join(f"`{key}={value}`" for key, value in settings.items()) or "Nothing"
        try:
            pairing = pairc.compile("pairing", machine=MACHINE, settings=settings)
        except pairc.PaircError as error:
            print(error.diagnostics[0].message)
            lines.append(table_line(title, "does not fit", ""))
        else:
            lines.append(table_line(title, f"{pairing.cost().cycles:,}", f"{pairing.sizes()['instruction_words']:,}"))
        print(lines[-1], flush=True)
    rewrite(FIGURES, "pipelined sweep", "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
