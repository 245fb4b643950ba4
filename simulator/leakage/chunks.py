"""Seeded groups of traces. A chunk's result depends on nothing but the experiment and its own number and size."""

import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from ctypes import addressof, sizeof
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from pairc.isa import Port, Signature

from ..engines.native.replay import NOISE_BITS, RUNS, Replay, TapeEntry, replayer
from ..inputs import Values, Words, elements, feed
from .recording import Tape
from .sampling import samples

# For each point, the sum of the samples and that of their squares. Integers merge exactly, in any order.
Sums = NDArray[np.int64]
Samples = NDArray[np.int16]


class Diverged(Exception):
    """A run has left the tape. The argument is the point."""


@dataclass(frozen=True)
class Experiment:
    """Set 0 has the inputs `fixed`, and set 1 draws the secrets among them.

    With a `bit`, both sets draw that secret and differ in that bit of it. The tape is `packed` for its journeys.
    """

    packed: Tape
    signature: Signature
    fixed: Values
    seed: int
    noise: float
    fixed_randomness: bool
    bit: tuple[str, int] | None

    def inputs(self, which: int, generator: random.Random) -> Iterator[Values]:
        """Those of one set, run after run."""
        sources = {}
        for port in self._drawn_secrets(which):
            sources[port.name] = values(port, self.fixed[port.name], generator)
        while True:
            inputs = {name: next(source) for name, source in sources.items()}
            if self._belongs(inputs, which):
                yield {**self.fixed, **inputs}

    def _drawn_secrets(self, which: int) -> list[Port]:
        if self.bit:
            name, _ = self.bit
            return [port for port in secrets(self.signature) if port.name == name]
        return secrets(self.signature) if which == 1 else []

    def _belongs(self, inputs: Values, which: int) -> bool:
        """In a test of one bit, a draw whose bit is that of the other set is thrown away."""
        if not self.bit:
            return True
        (port,), (name, bit) = self._drawn_secrets(which), self.bit
        [[scalar]] = elements(port, inputs[name])
        return scalar >> bit & 1 == which


def pack(tape: Tape) -> Tape:
    return replace(tape, operations=zlib.compress(tape.operations, 1))


def secrets(signature: Signature) -> list[Port]:
    return [port for port in signature.inputs if port.is_sensitive and not port.random]


def values(port: Port, like: Words, generator: random.Random) -> Iterator[Words]:
    """Random values for a port, with as many elements as a given one."""
    sources = [samples(port.type, generator) for _ in elements(port, like)]
    while True:
        yield [next(source) for source in sources] if port.address is None else next(sources[0])


class Bench:
    """A simulated chip with a probe on it. `left_out` has a bit for each `Term` that a point's sample is to lack."""

    def __init__(self, experiment: Experiment, left_out: NDArray[np.uint8] | None = None) -> None:
        self._experiment = experiment
        self._tape = tape = experiment.packed
        self._words, self._replay = replayer(tape.cells, tape.word_bits)
        self._operations = np.frombuffer(zlib.decompress(tape.operations), np.uint8)
        moduli = (
            map(tape.cells.pack, tape.polynomials) if tape.polynomials else map(self._words.pack_modulus, tape.moduli)
        )
        self._moduli = np.frombuffer(b"".join(moduli), np.uint8)
        levels = 1 << NOISE_BITS
        quantiles = [NormalDist().inv_cdf((level + 0.5) / levels) for level in range(levels)]
        self._noise = np.rint(experiment.noise * np.array(quantiles)).astype(np.int16)
        self._preset = self._cells([tape.preset.get(cell, 0) for cell in range(tape.first_input)])
        self.points = len(self._operations) // sizeof(TapeEntry)
        self._left_out = np.zeros(self.points, np.uint8) if left_out is None else np.ascontiguousarray(left_out)

    def measure(self, runs: Sequence[Values], generator: random.Random, sums: Sums, keep: Samples | None) -> None:
        """Add the traces of up to `RUNS` runs to the sums; `keep` takes them too, with a column for each."""
        self._run(runs, generator, sums, keep, None)

    def results(self, inputs: Values, generator: random.Random) -> Callable[[int], int]:
        """Make one run, and give the word that it formed at any point."""
        words = np.zeros((self.points, self._words.size), np.uint8)
        self._run([inputs], generator, np.zeros((self.points, 2), np.int64), None, words)
        return lambda point: self._tape.cells.unpack(words[point].tobytes())

    def _run(
        self,
        runs: Sequence[Values],
        generator: random.Random,
        sums: Sums,
        keep: Samples | None,
        results: NDArray[np.uint8] | None,
    ) -> None:
        inputs = [self._cells(self._host_words(each, generator)) for each in runs]
        memory = np.empty((len(self._preset) + len(inputs[0]), RUNS, self._words.size), np.uint8)
        memory[: len(self._preset)] = self._preset[:, None]
        memory[len(self._preset) :, : len(runs)] = np.stack(inputs, axis=1)
        arrays = (self._operations, self._left_out, memory, self._moduli, self._noise, sums, keep, results)
        pointers = [None if each is None else each.ctypes.data for each in arrays]
        replay = Replay(*pointers, self.points, len(runs), generator.getrandbits(64))
        if (reached := self._replay(addressof(replay))) < self.points:
            raise Diverged(reached)

    def groups(self, chunk: int, pairs: int, sums: Sums, keep: Samples | None = None) -> Iterator[int]:
        """Measure a chunk, a few traces of each set at a time, and yield how many. Both arrays begin with the set."""
        generator = random.Random(f"{self._experiment.seed} chunk {chunk}")
        sets = [self._experiment.inputs(which, generator) for which in (0, 1)]
        for first in range(0, pairs, RUNS):
            count = min(RUNS, pairs - first)
            for which, inputs in enumerate(sets):
                runs = [next(inputs) for _ in range(count)]
                self.measure(runs, generator, sums[which], None if keep is None else keep[which])
            yield count

    def _host_words(self, inputs: Values, generator: random.Random) -> list[int]:
        if self._experiment.fixed_randomness:
            generator = random.Random(f"{self._experiment.seed} masks")
        feeds = {port.name: feed(port, inputs, generator) for port in self._experiment.signature.inputs}
        words = []
        for arrival in self._tape.arrivals:
            words += next(feeds[arrival]) if isinstance(arrival, str) else [arrival]
        return words

    def _cells(self, words: list[int]) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join(map(self._tape.cells.pack, words)), np.uint8).reshape(-1, self._words.size)


def run_chunk(experiment: Experiment, left_out: NDArray[np.uint8], chunk: int, pairs: int) -> Sums:
    """The sums of each set, over `pairs` traces of each."""
    bench = Bench(experiment, left_out)
    sums = np.zeros((2, bench.points, 2), np.int64)
    for _ in bench.groups(chunk, pairs, sums):
        pass
    return sums
