"""How long `pairc run` takes on a source with a pairing, unchanged or just edited, beside a pairing of py_ecc.

    python benchmarks/daily_loop.py [--rounds N]

pairc's times are those of whole processes, start-up included. py_ecc's is that of the call alone, with no import. All
are processor times. Every round times every case once, so that all meet the same load, and each keeps its best round.
An edit changes the program's words, and every pairing is compared with py_ecc's. The exit status is 1 if a target is
missed.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from py_ecc import optimized_bls12_381 as py_ecc
from rich.console import Console
from rich.table import Table

SOURCE = """use bls12_381;

program paired(p: G1, q: G2, x: Fp) -> (e: GT, y: Fp) {{
    e = pairing({point}, q);
    y = {formula};
}}
"""
PEER = "py_ecc, one pairing"
EMPTY, EDITED, UNCHANGED = "pairc run, with an empty cache", "pairc run, after an edit", "pairc run, unchanged"
NEW_RULES = "pairc run, after an edit that meets new rewrite rules"
# The library's rules for `pairing(-p, q)` are tried on whole pairings, the first time that any program needs them.
CASES = {EMPTY: ("p", "x"), EDITED: ("p", "x * x"), UNCHANGED: ("p", "x * x"), NEW_RULES: ("-p", "x * x")}
TARGETS = {EDITED: 3, NEW_RULES: 3, UNCHANGED: 1.2}
# pairc's pairing, like blst's, is this power of py_ecc's.
POWER_OF_PY_ECC = -3 % py_ecc.curve_order


def run_pairc(folder: Path, point: str, formula: str, cache: str) -> tuple[float, list[int]]:
    """The seconds that the command takes, and its result."""
    source = folder / "paired.pair"
    source.write_text(SOURCE.format(point=point, formula=formula))
    # An installed package has its bytecode, so a checkout must be allowed to keep its own.
    environment = os.environ | {"PAIRC_CACHE": str(folder / cache), "PYTHONDONTWRITEBYTECODE": ""}
    command = [Path(sys.executable).with_name("pairc"), "run", source, "p=generator", "q=generator", "x=2", "--json"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, [int(word, 16) for word in json.loads(done.stdout)["outputs"]["e"]]


def from_tower(words: list[int]) -> py_ecc.FQ12:
    """py_ecc writes an element as a polynomial in w, where the tower has v = w² and u = w⁶ − 1."""
    coefficients = [0] * 12
    for pair, power in enumerate((0, 2, 4, 1, 3, 5)):
        real, imaginary = words[2 * pair : 2 * pair + 2]
        coefficients[power], coefficients[power + 6] = real - imaginary, imaginary
    return py_ecc.FQ12(coefficients)


@click.command(help=__doc__)
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True)
def main(rounds: int) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    with TemporaryDirectory() as folder:
        for number in range(rounds):
            start = time.process_time()
            paired = py_ecc.pairing(py_ecc.G2, py_ecc.G1)
            times[PEER].append(time.process_time() - start)
            for case, (point, formula) in CASES.items():
                sign = -1 if point == "-p" else 1
                seconds, words = run_pairc(Path(folder), point, formula, cache=f"cache{number}")
                if from_tower(words) != paired ** (POWER_OF_PY_ECC * sign % py_ecc.curve_order):
                    raise click.ClickException("pairc's result differs from py_ecc's")
                times[case].append(seconds)

    ratios = {case: min(seconds) / min(times[PEER]) for case, seconds in times.items()}
    is_met = {case: ratios[case] <= target for case, target in TARGETS.items()}
    table = Table("Case", "Seconds", "Times py_ecc's", "Target", "Met")
    for case, seconds in times.items():
        verdict = (f"≤ {TARGETS[case]}", "yes" if is_met[case] else "NO") if case in TARGETS else ()
        table.add_row(case, f"{min(seconds):.2f}", f"{ratios[case]:.2f}", *verdict)
    Console().print(table, f"The load average is {os.getloadavg()[0]:.1f}.")
    sys.exit(not all(is_met.values()))


if __name__ == "__main__":
    main()
