"""Many independent runs of one image: side by side in vector lanes, and on all cores."""

import math
import os
import random
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from operator import length_hint
from typing import TYPE_CHECKING

from pairc.isa import AnyMachine, Diagnostic, Image, Machine, PaircError, machine_of

from .engines.interface import DEFAULT_CYCLE_LIMIT, EngineChoice, abandonment
from .host import Run, is_refused, run
from .inputs import Values, needs_draws

if TYPE_CHECKING:
    from .lockstep import ImageRunner

# As many runs as there are lanes.
CHUNK = 8
CHUNKS_AHEAD = 4
MOST_JOBS = 1024
# One run's position in the batch, its inputs, and the seed of its draws.
_Item = tuple[int, Values, int]


def run_batch(
    image: Image,
    inputs: Iterable[Values],
    *,
    machine: AnyMachine | None = None,
    engine: EngineChoice = "native",
    trust_inputs: bool = False,
    seed: int | None = None,
    cycle_limit: int = DEFAULT_CYCLE_LIMIT,
    jobs: int | None = None,
) -> Iterator[Run]:
    """What `run` gives for each of the inputs, in order, up to the first that it refuses.

    Inputs are taken only a little ahead of the results, so memory does not grow with the batch. Results depend on the
    seed, and never on the number of jobs, which by default is that of the cores.
    """
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise PaircError(f"the number of jobs must be from 1 to {MOST_JOBS}, not {jobs}")
    jobs = jobs or available_cores()
    batch = _Batch(machine or machine_of(image.machine), image, engine, trust_inputs, cycle_limit)
    seeds = random.SystemRandom() if seed is None and needs_draws(image.program.signature) else random.Random(seed)
    # A few long runs are better spread over the cores than over the lanes of one.
    size = CHUNK
    if expected := length_hint(inputs):
        size = min(CHUNK, math.ceil(expected / jobs))
    items = ((number, values, seeds.getrandbits(256)) for number, values in enumerate(inputs))
    chunks = iter(lambda: list(islice(items, size)), [])
    with closing(_in_threads(batch, chunks, jobs) if jobs > 1 else (batch.run_chunk(each) for each in chunks)) as done:
        for result in chain.from_iterable(done):
            if isinstance(result, PaircError):
                raise result
            yield result


def _in_threads(
    batch: "_Batch", chunks: Iterator[list[_Item]], jobs: int
) -> Generator[list[Run | PaircError], None, None]:
    pending: deque[Future[list[Run | PaircError]]] = deque()
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(jobs, initializer=abandonment.set, initargs=(abandoned,))
    try:
        while True:
            while len(pending) < jobs * CHUNKS_AHEAD and (chunk := next(chunks, None)):
                pending.append(pool.submit(batch.run_chunk, chunk))
            if not pending:
                return
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def runner_for(
    machine: AnyMachine, image: Image, engine: EngineChoice, trust_inputs: bool, cycle_limit: int
) -> "ImageRunner | None":
    """The fast path for one thread, if such runs have one."""
    if engine != "native" or image.instrumented is not None or not isinstance(machine, Machine):
        return None
    from .lockstep import ImageRunner

    return ImageRunner(machine, image, trust_inputs, cycle_limit)


class _Batch:
    """Threads suffice, since the native engine runs without Python's lock."""

    def __init__(
        self, machine: AnyMachine, image: Image, engine: EngineChoice, trust_inputs: bool, cycle_limit: int
    ) -> None:
        self.machine = machine
        self.image = image
        self.engine = engine
        self.trust_inputs = trust_inputs
        self.cycle_limit = cycle_limit
        # One for each thread, since a runner's cores hold the state of a run.
        self._runners: dict[int, ImageRunner | None] = {}

    def run_chunk(self, chunk: Sequence[_Item]) -> list[Run | PaircError]:
        """The results, up to the first error. A run that the fast path gives up on goes to `run`, which knows why."""
        results: list[Run | PaircError] = []
        for (number, inputs, seed), result in zip(chunk, self._fast_results(chunk), strict=True):
            try:
                if result is None or is_refused(self.image, result):
                    results.append(self._run_alone(inputs, seed))
                else:
                    results.append(result)
            except PaircError as error:
                first, *others = error.diagnostics
                note = Diagnostic(f"in run {number + 1} of the batch")
                error.diagnostics = (replace(first, notes=(*first.notes, note)), *others)
                return [*results, error]
        return results

    def _fast_results(self, chunk: Sequence[_Item]) -> Iterable[Run | None]:
        thread = threading.get_ident()
        if thread not in self._runners:
            self._runners[thread] = runner_for(
                self.machine, self.image, self.engine, self.trust_inputs, self.cycle_limit
            )
        if runner := self._runners[thread]:
            return runner.run([(inputs, seed) for _, inputs, seed in chunk])
        return [None] * len(chunk)

    def _run_alone(self, inputs: Values, seed: int) -> Run:
        return run(
            self.image,
            inputs,
            machine=self.machine,
            engine=self.engine,
            trust_inputs=self.trust_inputs,
            seed=seed,
            cycle_limit=self.cycle_limit,
        )
