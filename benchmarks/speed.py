"""How fast pairc simulates and compiles `pairing`, beside blst, arkworks and py_ecc in the same run.

    python benchmarks/speed.py [--rounds N] [--batch N] [--large-batch N]

Every round times every contender once, so that all meet the same load, and each keeps its best round. Times are
processor time, except for the gain from a second core. Each round has other points, and every result is compared with
arkworks'. The exit status is 1 if a target is missed.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import blspy
import click
import py_arkworks_bls12381 as arkworks
from py_ecc import optimized_bls12_381 as py_ecc
from rich.console import Console
from rich.table import Table

import pairc
from pairc.simulator.batch import available_cores
from pairc.simulator.engines.native.jit import host_processor
from pairc.simulator.engines.native.lanes import has_ifma

COMPILATIONS = 3
# Imports come before the clock starts, as they do for py_ecc. The peak of memory includes them.
COMPILE = """
import time, pairc, pairc.compiler
pairc.isa.memo.is_enabled = False
start = time.process_time()
pairc.compile("pairing")
print(time.process_time() - start)
"""
# A child's peak would start from its parent's size, so a small process stands in between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Pair:
    """Two random points as each contender takes them, and their pairing."""

    arkworks: tuple[Any, Any]
    blst: tuple[Any, Any]
    pairc: dict[str, Any]
    expected: list[int]


def random_pair(generator: random.Random) -> Pair:
    def numbers(data: bytes) -> list[int]:
        return [int.from_bytes(data[at : at + 48], "little") for at in range(0, len(data), 48)]

    p, q = (group() * arkworks.Scalar(generator.getrandbits(63)) for group in (arkworks.G1Point, arkworks.G2Point))
    (x, y), (x0, x1, y0, y1) = (map(hex, numbers(point.to_xy_bytes_le())) for point in (p, q))
    return Pair(
        arkworks=(p, q),
        blst=(blspy.G1Element.from_bytes(p.to_compressed_bytes()), blspy.G2Element.from_bytes(q.to_compressed_bytes())),
        pairc={"p": {"x": x, "y": y}, "q": {"x": [x0, x1], "y": [y0, y1]}},
        expected=numbers(bytes.fromhex(str(arkworks.GT.pairing(p, q)))),
    )


class Stopwatch:
    def __init__(self) -> None:
        self.best: dict[str, float] = {}

    def time(
        self, name: str, work: Callable[[], Any], count: int = 1, clock: Callable[[], float] = time.process_time
    ) -> Any:
        start = clock()
        result = work()
        self.record(name, (clock() - start) / count)
        return result

    def record(self, name: str, seconds: float) -> None:
        self.best[name] = min(seconds, self.best.get(name, seconds))


def time_round(watch: Stopwatch, pairing: pairc.Executable, pairs: list[Pair]) -> None:
    """pairc is timed through its API, from values as JSON has them to the same."""
    inputs, count = [pair.pairc for pair in pairs], len(pairs)

    def one_by_one(**options: Any) -> list[Any]:
        return [pairing.run(each, **options)["e"] for each in inputs]

    def batch(**options: Any) -> list[Any]:
        return [result["e"] for result in pairing.stream_batch(inputs, **options)]

    watch.time("blst", lambda: [p.pair(q) for p, q in (pair.blst for pair in pairs)], count)
    watch.time("arkworks", lambda: [arkworks.GT.pairing(*pair.arkworks) for pair in pairs], count)
    for outputs in (
        watch.time("pairc, one run, inputs trusted", lambda: one_by_one(trust_inputs=True), count),
        watch.time("pairc, one run", one_by_one, count),
        watch.time("pairc, batch, inputs trusted", lambda: batch(jobs=1, trust_inputs=True), count),
        watch.time("pairc, batch", lambda: batch(jobs=1), count),
        watch.time("pairc, batch, elapsed on one core", lambda: batch(jobs=1), count, time.perf_counter),
        watch.time("pairc, batch, elapsed on two cores", lambda: batch(jobs=2), count, time.perf_counter),
    ):
        if [[int(word, 16) for word in value] for value in outputs] != [pair.expected for pair in pairs]:
            raise click.ClickException("pairc's pairings differ from arkworks'")


def in_child(*arguments: str, output: Any = subprocess.PIPE) -> tuple[str, float]:
    """What a fresh Python prints, and its peak of memory in MB."""
    command = [sys.executable, "-c", PEAK, sys.executable, *arguments]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=True)
    return done.stdout, int(done.stderr.split()[-1]) * (1 if sys.platform == "darwin" else 1024) / 1e6


def batch_memory(pairing: pairc.Executable, pairs: list[Pair], count: int) -> str:
    with TemporaryDirectory() as folder:
        pairing.write(folder)
        inputs = Path(folder, "inputs.json")
        inputs.write_text(json.dumps([pairs[number % len(pairs)].pairc for number in range(count)]))
        arguments = ("run", f"{folder}/pairing.pimg", "--inputs", str(inputs), "--json")
        _, peak = in_child("-c", "from pairc.commands import main; main()", *arguments, output=subprocess.DEVNULL)
        return (
            f"`pairc run` peaks at {peak:.0f} MB on {count:,} inputs, a file of {inputs.stat().st_size / 1e6:.0f} MB."
        )


@click.command(help=__doc__)
@click.option("--rounds", type=click.IntRange(1), default=7, show_default=True)
@click.option("--batch", "count", type=click.IntRange(16), default=128, show_default=True, help="Pairings in a round.")
@click.option("--large-batch", type=click.IntRange(1), help="Also measure the memory of a batch of this size.")
def main(rounds: int, count: int, large_batch: int | None) -> None:
    watch, generator, pairing = Stopwatch(), random.Random(0), pairc.compile("pairing")
    time_round(Stopwatch(), pairing, [random_pair(generator) for _ in range(16)])
    for _ in range(rounds):
        time_round(watch, pairing, pairs := [random_pair(generator) for _ in range(count)])
    peak = 0.0
    for _ in range(COMPILATIONS):
        watch.time("py_ecc", lambda: py_ecc.pairing(py_ecc.G2, py_ecc.G1))
        seconds, megabytes = in_child("-c", COMPILE)
        watch.record("pairc, compiling", float(seconds))
        peak = max(peak, megabytes)

    best, processor, console = watch.best, host_processor(), Console()
    ifma = has_ifma(processor)
    console.print(f"{processor.name} ({processor.triple}), {available_cores()} cores, {'with' if ifma else 'no'} IFMA")
    times = Table("One pairing", "ms", "Times blst's")
    for name, seconds in best.items():
        times.add_row(name, f"{1000 * seconds:,.3f}", f"{seconds / best['blst']:,.2f}")
    gain = best["pairc, batch, elapsed on one core"] / best["pairc, batch, elapsed on two cores"]
    goals = [
        ("One run, inputs trusted: time over blst's", best["pairc, one run, inputs trusted"] / best["blst"], "≤", 2),
        (
            "Batch on one core, inputs checked: rate over blst's",
            best["blst"] / best["pairc, batch"],
            "≥",
            1.5 if ifma else 0.5,
        ),
        *([("Batch: rate on two cores over one", gain, "≥", 1.7)] if available_cores() > 1 else []),
        ("Compiling: time over py_ecc's pairing", best["pairc, compiling"] / best["py_ecc"], "≤", 10),
        ("Compiling: peak memory in MB", peak, "≤", 300),
    ]
    verdicts = [value <= bound if relation == "≤" else value >= bound for _, value, relation, bound in goals]
    targets = Table("Measure", "Value", "Target", "Met")
    for (name, value, relation, bound), met in zip(goals, verdicts, strict=True):
        targets.add_row(name, f"{value:.2f}", f"{relation} {bound}", "yes" if met else "NO")
    console.print(times, targets, "blst and arkworks are given points that are already checked.")
    console.print(f"The load average is {os.getloadavg()[0]:.1f}. A second core gains only while nothing else runs.")
    console.print(f"Not measured on this processor: batches {'without' if ifma else 'with'} IFMA.")
    if large_batch:
        console.print(batch_memory(pairing, pairs, large_batch))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
