"""The fast path of a batch: a host for runs that share one core's lanes, and that expects nothing to go wrong.

Where anything does, it gives None for that run, and leaves the explanation to the ordinary host.
"""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from operator import lt
from typing import NamedTuple, cast

from pairc.isa import (
    Fault,
    Image,
    LoadEntry,
    Machine,
    Operand,
    PaircError,
    Port,
    Program,
    Request,
    Rom,
    Signature,
    placed,
    size_of,
    word_kinds,
    word_limit,
)

from .engines.interface import DEFAULT_CYCLE_LIMIT
from .engines.native import lanes
from .engines.native.core import Core
from .engines.native.jit import host_processor
from .engines.native.words import Representation
from .engines.native.x86 import scalar_words
from .host import Run, check_fit
from .inputs import Values, Words, check_shapes, elements, feed, input_parts, needs_draws
from .server import Server

# One run's inputs, and the seed of its draws.
Job = tuple[Values, int]
# Full lanes take about as long as this many runs one by one.
FEWEST_FOR_LANES = 3
# Seeding a generator takes as long as a hundred products.
_NEVER_DRAWN = random.Random(0)


def fastest_lanes(bits: int) -> Representation | None:
    processor = host_processor()
    return lanes.LaneWords(bits, processor) if lanes.has_ifma(processor) else None


class Lockstep:
    """One program on one core, reset for each group of runs."""

    def __init__(self, machine: Machine, rom: Rom, program: Program, words: Representation) -> None:
        check_fit(machine, rom, program)
        self.program = program
        self.core = Core(machine, rom, words)
        self.core.load(program.overlays[0].words)
        for address, word in program.data.items():
            self.core.write(Operand("m2", address), [[word]])
        self._reset = self.core.checkpoint()
        signature = program.signature
        self._draws = needs_draws(signature)
        has_streams = any(port.address is None for port in (*signature.inputs, *signature.outputs))
        self._needs_server = bool(self._draws or has_streams or program.tables or program.overlays[1:])
        self._inputs, self._outputs_in_memory = (
            [(port.name, self.core.window(place, port.words)) for port, place in placed(ports, machine)]
            for ports in (signature.inputs, signature.outputs)
        )

    def run(self, jobs: Sequence[Job], cycle_limit: int) -> list[Run] | None:
        """The results of at most as many runs as there are lanes, if they all take the same path to `halt`."""
        self._reset()
        return self._run_served(jobs, cycle_limit) if self._needs_server else self._run_unattended(jobs, cycle_limit)

    def _run_unattended(self, jobs: Sequence[Job], cycle_limit: int) -> list[Run] | None:
        """For a program that needs the host only to write its inputs as they are, and to read its outputs."""
        core = self.core
        for name, window in self._inputs:
            window[:] = core.words.pack([cast("list[int]", inputs[name]) for inputs, _ in jobs])
        if not core.halts(cycle_limit):
            return None
        counters = core.counters()
        runs = [Run({}, counters) for _ in jobs]
        for name, window in self._outputs_in_memory:
            for run, words in zip(runs, core.words.unpack(bytes(window)), strict=False):
                run.outputs[name] = words
        return runs

    def _run_served(self, jobs: Sequence[Job], cycle_limit: int) -> list[Run] | None:
        core, signature = self.core, self.program.signature
        draws = [(inputs, self._generator(seed)) for inputs, seed in jobs]
        feeds = {}
        for port in signature.inputs:
            feeds[port.name] = _side_by_side([feed(port, inputs, generator) for inputs, generator in draws])
        server = Server(core.machine, self.program, core, feeds, partial(_look_up, len(jobs)))
        try:
            while not server.halted:
                request = core.run(cycle_limit)
                if not isinstance(request, Request):
                    return None
                server.serve(request, cycle_limit)
        except (Fault, _UnequalStreams):
            return None
        counters = core.counters()
        return [Run(self._outputs(server, lane), counters) for lane in range(len(jobs))]

    def _generator(self, seed: int) -> random.Random:
        return random.Random(seed) if self._draws else _NEVER_DRAWN

    def _outputs(self, server: Server[list[list[int]]], lane: int) -> dict[str, Words]:
        outputs: dict[str, Words] = {}
        for port in self.program.signature.outputs:
            if port.address is None:
                outputs[port.name] = [element[lane] for element in server.sent_by(port)]
            else:
                outputs[port.name] = server.in_memory[port.name][lane]
        return outputs


def _look_up(lanes: int, service: LoadEntry, indices: list[list[int]] | None) -> list[list[int]]:
    """Each lane gets the entry at its own index."""
    return [list(service.entry(index)) for (index,) in (indices or [[0]])[:lanes]]


class _UnequalStreams(Exception):
    """A stream has ended in some lanes only, so the flag would differ between them."""


def _side_by_side(feeds: Sequence[Iterator[list[int]]]) -> Iterator[list[list[int]]]:
    """Each lane's next element."""
    for row in zip_longest(*feeds):
        if None in row:
            raise _UnequalStreams
        yield list(row)


class ProgramRunner:
    """Runs one program in lanes where the processor has them and the runs keep together, and else one by one."""

    def __init__(self, machine: Machine, rom: Rom, program: Program) -> None:
        self._machine, self._rom, self._program = machine, rom, program
        self._single = scalar_words(machine.word_bits, host_processor())
        self._wide = fastest_lanes(machine.word_bits)
        self._cores: dict[Representation, Lockstep] = {}

    def run(self, jobs: Sequence[Job], cycle_limit: int) -> Iterator[Run | None]:
        """A run that goes alone starts only when its result is wanted."""
        for first in range(0, len(jobs), lanes.LANES):
            group = jobs[first : first + lanes.LANES]
            if self._wide and len(group) >= FEWEST_FOR_LANES and (runs := self._try(self._wide, group, cycle_limit)):
                yield from runs
                continue
            for job in group:
                runs = self._try(self._single, [job], cycle_limit)
                yield runs[0] if runs else None

    def _try(self, words: Representation, jobs: Sequence[Job], cycle_limit: int) -> list[Run] | None:
        try:
            if words not in self._cores:
                self._cores[words] = Lockstep(self._machine, self._rom, self._program, words)
            return self._cores[words].run(jobs, cycle_limit)
        except PaircError:
            return None


class _CheckPlan(NamedTuple):
    """For the elements of one input: the limit of each word, and the name and the words of each check of a part."""

    limits: list[int]
    checked_parts: list[tuple[str, slice]]


class ImageRunner:
    """All that one thread needs for an image: its program, and the checks of its inputs, which run in lanes too."""

    def __init__(self, machine: Machine, image: Image, trust_inputs: bool, cycle_limit: int) -> None:
        self.machine = machine
        self.image = image
        self.cycle_limit = cycle_limit
        self.draws = needs_draws(image.program.signature)
        self._program = ProgramRunner(machine, image.rom, image.program)
        self._checks = {name: ProgramRunner(machine, image.rom, check) for name, check in image.checks.items()}
        self._checked_ports = [port for port in image.program.signature.inputs if port.untrusted or not trust_inputs]
        self._plans: dict[str, _CheckPlan] = {}

    def run(self, jobs: Sequence[Job]) -> Iterator[Run | None]:
        if self._all_valid([inputs for inputs, _ in jobs]):
            return self._program.run(jobs, self.cycle_limit)
        return iter([None] * len(jobs))

    def _all_valid(self, group: Sequence[Values]) -> bool:
        signature = self.image.program.signature
        try:
            for inputs in group:
                check_shapes(signature, inputs, self.machine.word_bits)
        except PaircError:
            return False
        if not self._checked_ports:
            return True
        to_check: dict[str, list[list[int]]] = {name: [] for name in self._checks}
        for port, element in self._given_elements(group):
            plan = self._plan(port)
            if not all(map(lt, element, plan.limits)):
                return False
            for name, part in plan.checked_parts:
                to_check[name].append(element[part])
        return all(self._all_pass(name, values) for name, values in to_check.items())

    def _given_elements(self, group: Sequence[Values]) -> Iterator[tuple[Port, list[int]]]:
        for port in self._checked_ports:
            for inputs in group:
                # A random input need not be given.
                if port.name in inputs:
                    for element in elements(port, inputs[port.name]):
                        yield port, element

    def _all_pass(self, check: str, values: Sequence[list[int]]) -> bool:
        ports = self.image.checks[check].signature.inputs
        jobs: list[Job] = []
        for value in values:
            jobs.append(({port.name: value for port in ports}, 0))
        for run in self._checks[check].run(jobs, DEFAULT_CYCLE_LIMIT):
            if run is None or list(run.outputs.values()) != [[1]]:
                return False
        return True

    def _plan(self, port: Port) -> _CheckPlan:
        if port.name not in self._plans:
            # An element whose words are their own positions shows where each of its parts lies.
            positions = {port.name: list(range(size_of(port.type)))}
            checked_parts = []
            for part in input_parts(Signature((Port(port.name, port.type, address=0),)), positions):
                for check in part.checks:
                    if part.words and check in self._checks:
                        checked_parts.append((check, slice(part.words[0], part.words[-1] + 1)))
            limits = [word_limit(kind) for kind in word_kinds(port.type)]
            self._plans[port.name] = _CheckPlan(limits, checked_parts)
        return self._plans[port.name]
