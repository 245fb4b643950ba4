"""The host: it loads a program into any engine, serves its requests, and collects its outputs."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn, cast

from pairc.isa import (
    AnyMachine,
    ArrayType,
    Diagnostic,
    Drain,
    Fault,
    Image,
    LoadEntry,
    Location,
    Operand,
    PaircError,
    Port,
    Probe,
    Program,
    RecordType,
    Request,
    Rom,
    Signature,
    Type,
    WordKind,
    decode_value,
    machine_of,
    placed,
    stand_in,
    warn,
    word_limit,
)

from .engines.events import Record
from .engines.interface import (
    DEFAULT_CYCLE_LIMIT,
    Counters,
    Engine,
    EngineChoice,
    ServedEngine,
    SteppingEngine,
)
from .engines.opening import open_engine
from .inputs import Values, Words, check_shapes, feed, input_parts
from .server import Server
from .symbols import Symbols

PRINTS_BEFORE_FAILURE = 20


@dataclass(frozen=True)
class Printed:
    """One value that a `print` of the source gave, or another probe."""

    probe: Probe
    type: Type
    words: list[int]


@dataclass(frozen=True)
class Run:
    outputs: dict[str, Words]
    counters: Counters
    prints: tuple[Printed, ...] = ()


class Host:
    """One run of one program of an image. It loads the engine at once; the same seed gives the same run."""

    def __init__(self, symbols: Symbols, engine: Engine, inputs: Values, seed: int | None = None) -> None:
        self.symbols = symbols
        self.engine = engine
        self.machine = symbols.machine
        self.program = symbols.program
        # That of the latest entry of a table.
        self.last_index = 0
        self._warned: set[Probe] = set()
        self._guards, self._probes_count = self._probes("guard"), True
        check_fit(self.machine, symbols.image.rom, self.program)
        engine.load(self.program.overlays[0].words)
        for address, word in self.program.data.items():
            engine.write(Operand(self.machine.data, address), [word])
        generator = random.SystemRandom() if seed is None else random.Random(seed)
        feeds = {port.name: feed(port, inputs, generator) for port in self.program.signature.inputs}
        # An engine that cannot be served any further asks for nothing but `halt`.
        self._server = Server(self.machine, self.program, cast(ServedEngine, engine), feeds, self._look_up)
        # What has crossed the streams so far, in order.
        self.received, self.sent = self._server.received, self._server.sent

    @property
    def overlay(self) -> int:
        return self._server.overlay

    @property
    def halted(self) -> bool:
        return self._server.halted

    def run(self, cycle_limit: int = DEFAULT_CYCLE_LIMIT) -> Run:
        with self._locating_faults():
            while not self.halted:
                self._serve(self.engine.run(cycle_limit), cycle_limit)
        return self.result()

    def records(self, cycle_limit: int = DEFAULT_CYCLE_LIMIT) -> Iterator[Record]:
        """Run on an engine that can step, and yield each step as it is done."""
        engine = cast(SteppingEngine, self.engine)
        number = 0
        with self._locating_faults():
            while not self.halted:
                cycle, overlay = engine.cycles, self.overlay
                if request := engine.step(cycle_limit):
                    self._serve(request, cycle_limit)
                step = (engine.word, engine.instruction, engine.before, engine.state, engine.events)
                yield Record(number, cycle, engine.cycles - cycle, overlay, *step)
                number += 1

    def result(self) -> Run:
        """What a halted program gave."""
        outputs: dict[str, Words] = {}
        for port in self.program.signature.outputs:
            if port.address is None:
                outputs[port.name] = self._server.sent_by(port)
            else:
                outputs[port.name] = self._server.in_memory[port.name]
        return Run(outputs, self.engine.counters(), self.probed("print"))

    def probed(self, *kinds: str) -> tuple[Printed, ...]:
        """What the probes of these kinds have sent so far, in order."""
        probes = self._probes(*kinds)
        return tuple(Printed(probes[port.name], port.type, words) for port, words in self.sent if port.name in probes)

    def _serve(self, request: Request, cycle_limit: int) -> None:
        service = self._server.serve(request, cycle_limit)
        if not isinstance(service, Drain):
            return
        if service.port.name in self._guards:
            _, words = self._server.discard_sent()
            self._probes_count = all(words)
        elif self._probes_count:
            self._check_assertion(*self.sent[-1])
        else:
            self._server.discard_sent()

    def _look_up(self, service: LoadEntry, index: list[int] | None) -> list[int]:
        self.last_index = index[0] if index else 0
        return list(service.entry(self.last_index))

    def _probes(self, *kinds: str) -> dict[str, Probe]:
        """By the name of its port. Only the instrumented program has probes."""
        image = self.symbols.image
        if self.program is not image.instrumented:
            return {}
        return {probe.port: probe for probe in image.probes if probe.kind in kinds}

    def _check_assertion(self, port: Port, words: list[int]) -> None:
        if all(words):
            return
        probe = self._probes("assert", "limit").get(port.name)
        if probe is None:
            return
        line = self.symbols.source_line(probe.location)
        if probe.only_warns:
            if probe not in self._warned:
                self._warned.add(probe)
                warn(Diagnostic(probe.text, probe.location, line))
            return
        raise PaircError(Diagnostic(probe.complaint(line), probe.location, line, notes=self._latest_prints()))

    def _latest_prints(self) -> tuple[Diagnostic, ...]:
        notes = []
        for printed in self.probed("print")[-PRINTS_BEFORE_FAILURE:]:
            value = json.dumps(decode_value(printed.type, printed.words))
            notes.append(Diagnostic(f"printed {printed.probe.text} = {value}", printed.probe.location))
        return tuple(notes)

    @contextmanager
    def _locating_faults(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise PaircError(
                self.symbols.diagnostic(str(fault), self.overlay, fault.position, fault.callers)
            ) from fault


def check_fit(machine: AnyMachine, rom: Rom, program: Program) -> None:
    def refuse(message: str) -> NoReturn:
        raise PaircError(Diagnostic(message, Location(program.name)))

    if not program.overlays or any(address < 0 or word >> machine.word_bits for address, word in program.data.items()):
        refuse("the program has no code, or data that are no words")
    if any(word >> machine.word_bits for word in rom.constants):
        refuse("the ROM has constants that are no words")
    ends = [address + 1 for address in program.data]
    ends += [table.index + 1 for table in program.tables if table.index is not None]
    for port, place in placed((*program.signature.inputs, *program.signature.outputs), machine):
        ends.append(place.offset + port.words)
    longest_overlay = max(len(overlay.words) for overlay in program.overlays)
    for what, needed, available in (
        ("instructions", longest_overlay, machine.code_sizes["instruction"]),
        ("microcode words", len(rom.code.words), machine.code_sizes.get("microcode", 0)),
        ("constants", len(rom.constants), machine.sizes.get("c", 0)),
        (f"words of {machine.data_name}", max(ends, default=0), machine.sizes[machine.data]),
    ):
        if needed > available:
            refuse(f"the program needs {needed} {what}, and the machine has {available}")


def check_inputs(
    machine: AnyMachine, image: Image, inputs: Values, engine: EngineChoice = "native", trust_inputs: bool = False
) -> None:
    """Refuse, by name, any part of an input that is outside its type. `trust_inputs` spares all but the untrusted."""
    for port in image.program.signature.inputs:
        if port.untrusted or not trust_inputs:
            _check_input(machine, image, port, inputs, engine)


def _check_input(machine: AnyMachine, image: Image, port: Port, inputs: Values, engine: EngineChoice) -> None:
    for name, type_, words, checks in input_parts(Signature((port,)), inputs):
        if isinstance(type_, WordKind) and words[0] >= word_limit(type_):
            raise PaircError(f"the input `{name}` is out of range: {words[0]:#x} is too large for {type_.name}")
        for check_name in checks:
            if check_name not in image.checks:
                continue
            check = image.checks[check_name]
            arguments = {each.name: words for each in check.signature.inputs}
            host = Host(Symbols(machine, image, check), open_engine(engine, machine, image.rom), arguments)
            if list(host.run().outputs.values()) != [[1]]:
                raise refusal(name, type_, port)


def refusal(name: str, type_: Type, port: Port) -> PaircError:
    is_plain_record = isinstance(type_, RecordType | ArrayType | WordKind)
    reason = "`is_valid` is false of it or of a part" if is_plain_record else "it is off the curve or outside the group"
    hint = f"{reason}; `--trust-inputs` skips this check"
    if port.untrusted:
        hint = f"{reason}; `{port.name}` is `untrusted`, so the chip would refuse it too"
    return PaircError(Diagnostic(f"the input `{name}` is not a valid {type_.name}", hint=hint))


def start(
    image: Image,
    inputs: Values,
    *,
    machine: AnyMachine | None = None,
    engine: EngineChoice = "reference",
    trust_inputs: bool = False,
    seed: int | None = None,
) -> Host:
    """Check the inputs, and load the program that the chip would run."""
    machine = machine or machine_of(image.machine)
    check_shapes(image.program.signature, inputs, machine.word_bits)
    host = Host(Symbols(machine, image), open_engine(engine, machine, image.rom), inputs, seed)
    if not trust_inputs:
        check_inputs(machine, image, inputs, engine)
    return host


def is_refused(image: Image, result: Run) -> bool:
    """Whether the chip's host would have ended the run. `check_inputs` foresees that of a compiled program."""
    return any([0] in result.outputs[port.name] for port in image.program.signature.outputs if port.verdict)


def run_probes(
    machine: AnyMachine, image: Image, inputs: Values, engine: EngineChoice, seed: int | None, cycle_limit: int
) -> tuple[Printed, ...]:
    """What the source's `print`s give. The first `assert` that is false is an error."""
    if image.instrumented is None:
        return ()
    runs_on = stand_in(machine)
    if runs_on is not machine and callable(engine):
        engine = "native"  # A stand-in has no core.
    host = Host(Symbols(runs_on, image, image.instrumented), open_engine(engine, runs_on, image.rom), inputs, seed)
    return host.run(cycle_limit).prints


def run(
    image: Image,
    inputs: Values,
    *,
    machine: AnyMachine | None = None,
    engine: EngineChoice = "native",
    trust_inputs: bool = False,
    seed: int | None = None,
    cycle_limit: int = DEFAULT_CYCLE_LIMIT,
) -> Run:
    """Outputs and counters are those of the program that the chip loads; its probes run apart, on the same draws."""
    if seed is None:
        seed = random.SystemRandom().getrandbits(256)
    host = start(image, inputs, machine=machine, engine=engine, trust_inputs=trust_inputs, seed=seed)
    if trust_inputs:
        check_inputs(host.machine, image, inputs, engine, trust_inputs=True)
    prints = run_probes(host.machine, image, inputs, engine, seed, cycle_limit)
    result = host.run(cycle_limit)
    if is_refused(image, result):
        names = " or ".join(f"`{port.name}`" for port in image.program.signature.inputs if port.untrusted)
        raise PaircError(f"the program's verdict is that {names or 'an input'} is not valid")
    return Run(result.outputs, result.counters, prints)
