"""How fast pairc simulates and compiles `pairing`, beside blst, arkworks and py_ecc in the same run.

    python benchmarks/speed.py [--rounds N] [--batch N] [--large-batch N]

Every round times every contender once, so that all meet the same load, and each keeps its best round. Times are
processor time, except for the gain from a second core. Each round has other points, and every result is compared with
arkworks'. The engine's floor, from floor.py, is timed in the same rounds. The exit status is 1 if a target is missed;
to miss an aim is no failure.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import blspy
import click
import floor
import py_arkworks_bls12381 as arkworks
from py_ecc import optimized_bls12_381 as py_ecc
from rich.console import Console
from rich.table import Table

import pairc
from pairc.simulator import DEFAULT_CYCLE_LIMIT, lockstep, start
from pairc.simulator.batch import available_cores
from pairc.simulator.engines.native.jit import host_processor
from pairc.simulator.engines.native.words import Representation
from pairc.simulator.engines.native.x86 import scalar_words

COMPILATIONS = 3
# More than it takes for the loop of an inversion to become hot.
WARM_UP = 512
ONE_RUN, BATCH, ENGINE = "pairc, one run, inputs trusted", "pairc, batch, inputs trusted", "pairc, the engine alone"
IN_LANES = ", IFMA"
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


def time_round(watch: Stopwatch, pairing: pairc.Executable, pairs: list[Pair], has_lanes: bool) -> None:
    """pairc is timed through its API, from values as JSON has them to the same."""
    inputs, count = [pair.pairc for pair in pairs], len(pairs)

    def one_by_one(**options: Any) -> list[Any]:
        return [pairing.run(each, **options)["e"] for each in inputs]

    def batch(**options: Any) -> list[Any]:
        return [result["e"] for result in pairing.stream_batch(inputs, **options)]

    def contend(name: str, work: Callable[[], list[Any]], clock: Callable[[], float] = time.process_time) -> None:
        outputs = watch.time(name, work, count, clock)
        if [[int(word, 16) for word in value] for value in outputs] != [pair.expected for pair in pairs]:
            raise click.ClickException("pairc's pairings differ from arkworks'")

    watch.time("arkworks", lambda: [arkworks.GT.pairing(*pair.arkworks) for pair in pairs], count)
    watch.time("blst", lambda: [p.pair(q) for p, q in (pair.blst for pair in pairs)], count)
    contend(ONE_RUN, lambda: one_by_one(trust_inputs=True))
    contend("pairc, one run", one_by_one)
    with patch.object(lockstep, "fastest_lanes", return_value=None):
        contend(BATCH, lambda: batch(jobs=1, trust_inputs=True))
        contend("pairc, batch", lambda: batch(jobs=1))
        contend("pairc, batch, elapsed on one core", lambda: batch(jobs=1), time.perf_counter)
        contend("pairc, batch, elapsed on two cores", lambda: batch(jobs=2), time.perf_counter)
    if has_lanes:
        contend(BATCH + IN_LANES, lambda: batch(jobs=1, trust_inputs=True))
        contend("pairc, batch" + IN_LANES, lambda: batch(jobs=1))
    watch.record(ENGINE, sum(engine_time(pairing, each) for each in inputs) / count)


def warm_up(pairing: pairc.Executable, pair: Pair) -> None:
    for _ in range(WARM_UP):
        pairing.run(pair.pairc, trust_inputs=True)
    if lanes := lockstep.fastest_lanes(pairing.machine.word_bits):
        pairing.run_batch([pair.pairc] * WARM_UP * lanes.lanes, jobs=1, trust_inputs=True)


def engine_time(pairing: pairc.Executable, inputs: dict[str, Any]) -> float:
    """From the first word to `halt`, without the host's work in Python."""
    engine = start(
        pairing.image, pairing.encode(inputs), machine=pairing.machine, engine="native", trust_inputs=True
    ).engine
    before = time.process_time()
    request = engine.run(DEFAULT_CYCLE_LIMIT)
    seconds = time.process_time() - before
    if request.operation != "halt":
        raise click.ClickException("`pairing` now needs the host before its end")
    return seconds


class Floor:
    """The floor in one representation of words."""

    def __init__(self, pairing: pairc.Executable, words: Representation) -> None:
        self._loops = floor.kernel_loops(pairing.machine, words)
        self._calls = floor.CALLS * words.lanes
        self.watch = Stopwatch()

    def time_round(self) -> None:
        for name, loop in self._loops.items():
            self.watch.time(name, loop, self._calls)

    def seconds(self, counts: Mapping[str, int]) -> float:
        return sum(count * self.watch.best[name] for name, count in counts.items())


def kernel_table(counts: Mapping[str, int], floors: Mapping[str, Floor]) -> Table:
    table = Table("Kernel", "Times in a pairing", *(f"ns each{suffix}" for suffix in floors))
    for name in floor.KERNELS.values():
        table.add_row(name, f"{counts[name]:,}", *(f"{1e9 * each.watch.best[name]:.2f}" for each in floors.values()))
    return table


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
    processor, bits = host_processor(), pairing.machine.word_bits
    floors = {"": Floor(pairing, scalar_words(bits, processor))}
    if lanes := lockstep.fastest_lanes(bits):
        floors[IN_LANES] = Floor(pairing, lanes)
    ifma, counts = lanes is not None, floor.kernel_counts(pairing)
    warm_up(pairing, random_pair(generator))
    for _ in range(rounds):
        time_round(watch, pairing, pairs := [random_pair(generator) for _ in range(count)], ifma)
        for each in floors.values():
            each.time_round()
    for suffix, each in floors.items():
        watch.record("The floor" + suffix, each.seconds(counts))
    peak = 0.0
    for _ in range(COMPILATIONS):
        watch.time("py_ecc", lambda: py_ecc.pairing(py_ecc.G2, py_ecc.G1))
        seconds, megabytes = in_child("-c", COMPILE)
        watch.record("pairc, compiling", float(seconds))
        peak = max(peak, megabytes)

    best, console = watch.best, Console()
    console.print(f"{processor.name} ({processor.triple}), {available_cores()} cores, {'with' if ifma else 'no'} IFMA")
    times = Table("One pairing", "ms", "Times blst's")
    for name, seconds in best.items():
        times.add_row(name, f"{1000 * seconds:,.3f}", f"{seconds / best['blst']:,.2f}")
    gain = best["pairc, batch, elapsed on one core"] / best["pairc, batch, elapsed on two cores"]
    goals = [
        ("One run, inputs trusted: time over blst's", best[ONE_RUN] / best["blst"], "≤", 1.6),
        ("Batch, inputs trusted: rate over blst's", best["blst"] / best[BATCH], "≥", 0.7),
        ("Batch, inputs checked: rate over blst's", best["blst"] / best["pairc, batch"], "≥", 0.5),
        *([("The same with IFMA", best["blst"] / best["pairc, batch" + IN_LANES], "≥", 1.5)] if ifma else []),
        *([("Batch: rate on two cores over one", gain, "≥", 1.7)] if available_cores() > 1 else []),
        ("Compiling: time over py_ecc's pairing", best["pairc, compiling"] / best["py_ecc"], "≤", 10),
        ("Compiling: peak memory in MB", peak, "≤", 300),
    ]
    verdicts = [value <= bound if relation == "≤" else value >= bound for _, value, relation, bound in goals]
    targets = Table("Measure", "Value", "Target", "Met")
    for (name, value, relation, bound), met in zip(goals, verdicts, strict=True):
        targets.add_row(name, f"{value:.2f}", f"{relation} {bound}", "yes" if met else "NO")
    console.print(kernel_table(counts, floors), times, targets)
    console.print(f"The engine alone takes {best[ENGINE] / best['The floor']:.2f} times its floor; the aim is 1.15.")
    console.print("blst and arkworks are given points that are already checked. A batch has one core unless stated.")
    console.print(f"The load average is {os.getloadavg()[0]:.1f}. A second core gains only while nothing else runs.")
    if not ifma:
        console.print("Not measured on this processor: batches with IFMA.")
    if large_batch:
        console.print(batch_memory(pairing, pairs, large_batch))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
