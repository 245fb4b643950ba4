"""A campaign: the traces of two sets of runs, in chunks whose sums merge."""

import hashlib
import json
import math
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pairc.isa import (
    AnyMachine,
    Diagnostic,
    Image,
    Location,
    Machine,
    PaircError,
    Port,
    Signature,
    WordKind,
    did_you_mean,
    open_output,
    warn,
    word_limit,
)

from ..batch import MOST_JOBS
from ..engines.native.replay import RUNS
from ..host import check_inputs
from ..inputs import Values, check_shapes
from .chunks import Bench, Diverged, Experiment, Sums, pack, run_chunk, secrets, values
from .excuses import divide_by_terms
from .executors import open_executor
from .microcoded_recording import MicrocodedRecording
from .parallel_recording import ParallelRecording
from .parts import Division, Rule
from .recording import Recording
from .storage import Progress
from .supersingular import default_points, with_curves
from .whole_points import divide_by_points

# Traces of each set in one chunk. Chunks belong to the two halves in turn.
CHUNK_PAIRS = 250
# With fewer traces, t has such long tails that chance alone passes the threshold in both halves.
FEWEST_TRACES, MOST_TRACES = 40, 1_000_000_000
MOST_NOISE = 5000
SECONDS_BETWEEN_SAVES = 20


class Outcome(NamedTuple):
    """What a campaign has gathered, in two independent halves. `pairs` counts the pairs of traces in each."""

    pairs: tuple[int, int]
    sums: Sums
    rule: Rule
    division: Division


class Campaign:
    """Fixed against random; or, with a `bit` of a secret, that bit clear against set.

    Set 0 takes its secrets from `inputs`. Those named in `drawn` only give their shape, and are drawn from the seed.
    """

    def __init__(
        self,
        machine: AnyMachine,
        image: Image,
        inputs: Values,
        *,
        drawn: frozenset[str] = frozenset(),
        seed: int = 0,
        noise: float = 0,
        fixed_randomness: bool = False,
        bit: int | None = None,
        secret: str | None = None,
    ) -> None:
        signature = image.program.signature
        if not 0 <= noise <= MOST_NOISE:
            raise PaircError(f"the noise must be from 0 to {MOST_NOISE}, not {noise}")
        if not secrets(signature):
            message = f"`{image.program.name}` has no secret input, so its two sets would be alike"
            raise PaircError(Diagnostic(message, hint="mark an input as `secret`"))
        check_shapes(signature, inputs, machine.word_bits)
        signature = with_curves(machine, image)
        inputs = {**inputs, **default_points(signature, {name: inputs[name] for name in drawn})}
        check_inputs(machine, image, inputs)
        fixed = _fixed_inputs(machine, image, signature, inputs, drawn, seed)
        self._secrets, self._secret = secrets(signature), secret
        tested = self._tested_bit(bit)
        self.recording = _record(machine, image, fixed)
        tape = pack(self.recording.tape)
        self.experiment = Experiment(tape, signature, fixed, seed, float(noise), fixed_randomness, tested)

    def scalar(self) -> Port:
        """The secret whose bits are tested or recovered."""
        scalars = {}
        for port in self._secrets:
            if isinstance(port.type, WordKind) and port.address is not None:
                scalars[port.name] = port
        name = self._secret or ""
        if not name and len(scalars) == 1:
            (name,) = scalars
        if name not in scalars:
            choices = f"name one of {', '.join(scalars)} with `--secret`" if scalars else "this program has none"
            message = "this needs one secret input that is a single word, such as a scalar"
            raise PaircError(Diagnostic(message, hint=did_you_mean(name, scalars) or choices))
        return scalars[name]

    def _tested_bit(self, bit: int | None) -> tuple[str, int] | None:
        """The secret and its bit. A secret that is named must exist, even if no bit of it is tested."""
        if bit is None and self._secret is None:
            return None
        chosen = self.scalar()
        if bit is None:
            return None
        if not 0 <= bit < scalar_bits(chosen):
            raise PaircError(f"`{chosen.name}` has the bits 0 to {scalar_bits(chosen) - 1}, and no bit {bit}")
        return chosen.name, bit

    def run(
        self,
        traces: int,
        *,
        executor: Executor | str | None = None,
        jobs: int | None = None,
        state: Path | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Outcome:
        """`progress` is told how many traces are done, after each chunk."""
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise PaircError(f"the number of jobs must be from 1 to {MOST_JOBS}, not {jobs}")
        plan = _plan(traces)
        done, division = self._begin(state, plan)
        saved = time.monotonic()
        with self.locating(), open_executor(executor, jobs, len(plan) - len(done.sizes)) as (pool, width):
            pending: deque[Future[Sums]] = deque()
            try:
                while (number := len(done.sizes)) < len(plan):
                    ahead = range(number + len(pending), min(number + width + 1, len(plan)))
                    for chunk in ahead:
                        pending.append(pool.submit(run_chunk, self.experiment, division.left_out, chunk, plan[chunk]))
                    # One assignment, so that an interrupt cannot come between the sums and their count.
                    done = done.with_chunk(plan[number], pending.popleft().result())
                    if state and time.monotonic() > saved + SECONDS_BETWEEN_SAVES:
                        done.save(state)
                        saved = time.monotonic()
                    if progress:
                        progress(2 * sum(done.sizes))
            finally:
                # A pool of our own drops its work as it closes.
                if executor:
                    for future in pending:
                        future.cancel()
                if state:
                    done.save(state)
        return Outcome((sum(plan[0::2]), sum(plan[1::2])), done.sums, done.rule, division)

    def _begin(self, state: Path | None, plan: list[int]) -> tuple[Progress, Division]:
        """The stored progress or none, and the division of the trace by the rule that it was sampled under."""
        stored = Progress.load(state) if state and state.exists() else None
        points = len(self.recording.start_cycles)
        if stored and stored.rule == "points":
            division, identity = divide_by_points(self.recording), self._identity(b"")
        else:
            with self.locating():
                words = Bench(self.experiment).results(self.experiment.fixed, random.Random(0))
            division = divide_by_terms(self.recording, words)
            identity = self._identity(division.left_out.tobytes())
        if state and stored:
            stored.check_fits(state, identity, points, plan)
            if stored.rule == "points":
                message = "this campaign goes on under its old rule, which excuses whole points and can miss a leak"
                warn(Diagnostic(message, Location(str(state)), hint="name another file to test under the present rule"))
            return stored, division
        fresh = Progress("terms", identity, [], np.zeros((2, 2, points, 2), np.int64))
        if state:
            fresh.save(state)
        return fresh, division

    def export(self, path: Path, traces: int, wanted: int) -> None:
        """Write the first traces of a campaign once more, as an array by pair, set and point."""
        bench, left = Bench(self.experiment), (min(wanted, traces) + 1) // 2
        sums, kept = np.zeros((2, bench.points, 2), np.int64), np.zeros((2, bench.points, RUNS), np.int16)
        header = {"descr": kept.dtype.str, "fortran_order": False, "shape": (left, 2, bench.points)}
        with self.locating(), open_output(path) as file:
            np.lib.format.write_array_header_1_0(file.buffer, header)
            for chunk, pairs in enumerate(_plan(traces)):
                for count in bench.groups(chunk, pairs, sums, kept):
                    file.buffer.write(kept[:, :, : min(count, left)].transpose(2, 0, 1).tobytes())
                    if (left := left - count) <= 0:
                        return

    @contextmanager
    def locating(self) -> Iterator[None]:
        try:
            yield
        except Diverged as diverged:
            diagnostic = self.recording.diagnostic("the runs take different paths from here", diverged.args[0])
            hint = "a secret or a declassified value steers the program, so its traces do not line up"
            raise PaircError(replace(diagnostic, hint=hint)) from None

    def _identity(self, left_out: bytes) -> str:
        """A digest of all that decides the samples."""
        tape, experiment = self.recording.tape, self.experiment
        ports = [
            [port.name, port.type.name, port.secret, port.random, port.shares] for port in experiment.signature.inputs
        ]
        options = [experiment.seed, experiment.noise, experiment.fixed_randomness, experiment.bit]
        described = [tape.moduli, sorted(tape.preset.items()), ports, sorted(experiment.fixed.items()), options]
        return hashlib.sha256(
            json.dumps([*described, *tape.polynomials]).encode() + tape.operations + left_out
        ).hexdigest()


def _fixed_inputs(
    machine: AnyMachine, image: Image, signature: Signature, inputs: Values, drawn: frozenset[str], seed: int
) -> Values:
    """Those of set 0. Every secret is drawn once, to refuse at the start one of which no valid value can be."""
    fixed, generator = dict(inputs), random.Random(f"{seed} fixed")
    for port in secrets(signature):
        sample = next(values(port, inputs[port.name], generator))
        try:
            check_inputs(machine, image, {port.name: sample})
        except PaircError:
            message = f"cannot draw a random {port.type.name} for `{port.name}`"
            hint = "secrets can be field elements, words, Bools, points of y² = x³ + b, and arrays or records of them"
            raise PaircError(Diagnostic(message, hint=hint)) from None
        if port.name in drawn:
            fixed[port.name] = sample
    return fixed


def _record(machine: AnyMachine, image: Image, inputs: Values) -> Recording:
    if isinstance(machine, Machine):
        return MicrocodedRecording(machine, image, inputs)
    return ParallelRecording(machine, image, inputs)


def scalar_bits(port: Port) -> int:
    assert isinstance(port.type, WordKind)
    return (word_limit(port.type) - 1).bit_length()


def _plan(traces: int) -> list[int]:
    """The traces of each set in each chunk. An odd total is rounded up."""
    if not FEWEST_TRACES <= traces <= MOST_TRACES:
        raise PaircError(f"the number of traces must be from {FEWEST_TRACES} to {MOST_TRACES:,}, not {traces}")
    pairs = (traces + 1) // 2
    chunks = 2 * math.ceil(pairs / (2 * CHUNK_PAIRS))
    return [pairs // chunks + (chunk < pairs % chunks) for chunk in range(chunks)]
