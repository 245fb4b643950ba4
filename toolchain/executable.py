"""A built program, and what a run of it gives."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pairc.isa import (
    AnyMachine,
    Diagnostic,
    Image,
    Machine,
    PaircError,
    Port,
    compressing_points,
    decode_value,
    default_words,
    did_you_mean,
    encode_stream,
    encode_value,
    warn,
    write_files,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pairc.simulator import Adjacency, Counters, EngineChoice, EngineName, Proof, Run, Words
    from pairc.simulator.leakage import Leakage

    from .inspection import Inspection

Inputs = Mapping[str, object]
COSTS = ("cycles", "multiplications", "additions", "transfers", "energy_uj")
MOST_UNKNOWN_INPUTS = 20


@dataclass(frozen=True, repr=False)
class Result:
    """One run. `outputs` has values as JSON has them, and `integers` has the same with numbers for hex strings."""

    executable: "Executable"
    _run: "Run"

    def __repr__(self) -> str:
        return f"<pairc.Result of {self.executable.name}: {', '.join(self.outputs)} in {self.cycles:,} cycles>"

    def __getitem__(self, name: str) -> Any:
        return self.outputs[name]

    @cached_property
    def outputs(self) -> dict[str, Any]:
        return self._decoded(integers=False)

    @cached_property
    def integers(self) -> dict[str, Any]:
        return self._decoded(integers=True)

    @cached_property
    def compressed(self) -> dict[str, Any]:
        """`outputs`, with each point as the hex of its compressed form."""
        with compressing_points():
            return self._decoded(integers=False)

    @property
    def prints(self) -> list[tuple[str, Any]]:
        """The text and the value of each `print` that was reached, in order."""
        return [(each.probe.text, decode_value(each.type, each.words)) for each in self._run.prints]

    @property
    def counters(self) -> "Counters":
        return self._run.counters

    @property
    def cycles(self) -> int:
        return self.counters.cycles

    @property
    def multiplications(self) -> int:
        return self.counters.multiplications

    @property
    def additions(self) -> int:
        return self.counters.additions

    @property
    def transfers(self) -> int:
        return self.counters.transfers

    @property
    def interval(self) -> int:
        """The cycles between two results, when the stages of the machine work on different inputs."""
        return max(self.counters.stage_cycles, default=self.cycles)

    @property
    def rom_cycles(self) -> int:
        """What the host takes before the run to load the ROM and the moduli, if they are not resident. 0 if fixed."""
        machine, rom = self.executable.machine, self.executable.image.rom
        if not (isinstance(machine, Machine) and machine.loadable):
            return 0
        return machine.rom_cycles(len(rom.code.words), len(rom.constants))

    @property
    def energy_uj(self) -> float | None:
        """None on a machine whose description has no figures for power."""
        from pairc.simulator import estimate

        machine = self.executable.machine
        return round(estimate(machine, self.counters).microjoules, 6) if machine.power else None

    @property
    def milliseconds(self) -> float | None:
        """The time of `cycles`. None on a machine whose description has no `clock`."""
        clock = self.executable.machine.clock
        return self.cycles / clock.megahertz / 1000 if clock else None

    def figures(self) -> dict[str, float | None]:
        """The cost of the run and the size of the program, by the keys of `--json`."""
        keys = list(COSTS)
        if self.counters.stage_cycles:
            keys.append("interval")
        if self.executable.machine.clock:
            keys.append("milliseconds")
        loading = {"rom_cycles": self.rom_cycles} if self.rom_cycles else {}
        return {key: getattr(self, key) for key in keys} | loading | self.executable.sizes()

    def _decoded(self, integers: bool) -> dict[str, Any]:
        ports, words = self.executable.image.program.signature.outputs, self._run.outputs
        return {port.name: decode_port(port, words[port.name], integers) for port in ports if not port.verdict}


@dataclass(frozen=True, repr=False)
class Executable:
    """An image on its machine. `path` is the file that it came from, and `explanation` what the compiler decided."""

    image: Image
    machine: AnyMachine
    path: Path
    explanation: tuple[str, ...] = ()
    _assembly: str | None = None
    _adjacency: "list[Adjacency]" = field(default_factory=list, init=False, compare=False)

    def __repr__(self) -> str:
        return f"<pairc.Executable {self.name} for {self.machine.name}>"

    @property
    def name(self) -> str:
        return self.image.program.name

    @property
    def assembly(self) -> str:
        """The compiler's output, or else the disassembly."""
        from pairc.assembler import disassemble

        return self._assembly or disassemble(self.image)

    def sizes(self) -> dict[str, int]:
        overlays = self.image.program.overlays
        return {
            "instruction_words": max(len(code.words) for code in overlays),
            "microcode_words": len(self.image.rom.code.words),
            "overlays": len(overlays),
        }

    def files(self, directory: str | Path) -> dict[Path, str]:
        """What `write` writes. Assembly that lies in that folder is a source there, and gets no `NAME.s` beside it."""
        from pairc.assembler import output_files

        texts = output_files(self.image, self.machine)
        if self.path.suffix.lower() == ".pair" or self.path.parent.resolve() != Path(directory).resolve():
            texts = {f"{self.name}.s": self.assembly, **texts}
        return {Path(directory, name): text for name, text in texts.items()}

    def write(self, directory: str | Path) -> list[Path]:
        """Write the assembly, listing, memory files, C header and image: all of them, or none."""
        files = self.files(directory)
        write_files(files)
        return list(files)

    def run(
        self,
        inputs: Inputs | None = None,
        /,
        *,
        engine: "EngineName | Literal['rtl']" = "native",
        trust_inputs: bool = False,
        seed: int | None = None,
        cycle_limit: int | None = None,
        **named: object,
    ) -> Result:
        """Simulate. Inputs are given by name; one that is called like an option goes in the mapping."""
        import pairc.simulator as simulator

        words = self.encode({**(inputs or {}), **named}, trust_inputs=trust_inputs)
        run = simulator.rerun(
            self.image,
            words,
            machine=self.machine,
            engine=_chosen_engine(engine),
            trust_inputs=trust_inputs,
            seed=seed,
            cycle_limit=cycle_limit or simulator.DEFAULT_CYCLE_LIMIT,
        )
        return Result(self, run)

    def run_batch(self, batch: Sequence[Inputs], **options: Any) -> list[Result]:
        """One result for each set of inputs. The options are those of `stream_batch`."""
        return list(self.stream_batch(batch, **options))

    def stream_batch(
        self,
        batch: Sequence[Inputs],
        *,
        engine: "EngineName | Literal['rtl']" = "native",
        trust_inputs: bool = False,
        seed: int | None = None,
        cycle_limit: int | None = None,
        jobs: int | None = None,
    ) -> Generator[Result, None, None]:
        """The results in order, as they come, from `jobs` threads: by default, one for each core.

        A malformed input is refused before the first run.
        """
        from pairc import simulator

        words = []
        for number, inputs in enumerate(batch, 1):
            try:
                words.append(self.encode(inputs, trust_inputs=trust_inputs))
            except PaircError as error:
                notes = (Diagnostic(f"in run {number} of the batch"),)
                raise PaircError(*(replace(each, notes=notes) for each in error.diagnostics)) from None
        runs = simulator.run_batch(
            self.image,
            words,
            machine=self.machine,
            engine=_chosen_engine(engine),
            trust_inputs=trust_inputs,
            seed=seed,
            cycle_limit=cycle_limit or simulator.DEFAULT_CYCLE_LIMIT,
            jobs=jobs,
        )
        return (Result(self, run) for run in runs)

    def cost(self) -> Result:
        """A run on `default_inputs`, with no check, print or assert: a constant-time program costs the same on any."""
        from pairc.simulator import start

        host = start(
            self.image, self.default_inputs(), machine=self.machine, engine="native", trust_inputs=True, seed=0
        )
        return Result(self, host.run())

    def check(self) -> "Proof":
        """Prove that no secret steers the image and that it cannot fault, and count its cycles without running it.

        Each word that breaks the rule against adjacent shares is a warning, unless compiling has given it already.
        """
        from pairc.simulator import check

        return check(self.image, self.machine, self._judge_shares())

    def _judge_shares(self) -> "Adjacency | None":
        if not self._adjacency and any(port.shares > 1 for port in self.image.program.signature.inputs):
            from pairc.simulator import check_shares

            adjacency = check_shares(self.image, self.machine)
            warn(*adjacency.warnings())
            self._adjacency.append(adjacency)
        return next(iter(self._adjacency), None)

    def leak(
        self,
        inputs: Inputs | None = None,
        /,
        *,
        traces: int = 2000,
        seed: int = 0,
        noise: float = 0,
        fixed_randomness: bool = False,
        bit: int | None = None,
        secret: str | None = None,
        executor: "Executor | str | None" = None,
        jobs: int | None = None,
        state: str | Path | None = None,
        progress: Callable[[int], None] | None = None,
        **named: object,
    ) -> "Leakage":
        """Simulated power analysis. `executor` is any of `concurrent.futures`, or the address of a Dask scheduler."""
        from pairc.simulator.leakage import Campaign, Leakage

        given = self.encode({**(inputs or {}), **named}, partial=True)
        defaults = self.default_inputs()
        campaign = Campaign(
            self.machine,
            self.image,
            defaults | given,
            drawn=frozenset(defaults.keys() - given),
            seed=seed,
            noise=noise,
            fixed_randomness=fixed_randomness,
            bit=bit,
            secret=secret,
        )
        outcome = campaign.run(
            traces, executor=executor, jobs=jobs, state=Path(state) if state else None, progress=progress
        )
        return Leakage(campaign, outcome)

    def inspect(
        self,
        inputs: Inputs | None = None,
        /,
        *,
        trust_inputs: bool = False,
        seed: int | None = None,
        cycle_limit: int | None = None,
        **named: object,
    ) -> "Inspection[Result]":
        """A run to trace, debug, profile or export; on `default_inputs` if none are given. The seed is 0 by default."""
        from pairc.simulator import DEFAULT_CYCLE_LIMIT, check_inputs

        from .inspection import Inspection

        if inputs is None and not named:
            words = self.default_inputs()
        else:
            words = self.encode({**(inputs or {}), **named}, trust_inputs=trust_inputs)
            check_inputs(self.machine, self.image, words, trust_inputs=trust_inputs)
        return Inspection(self, partial(Result, self), words, seed or 0, cycle_limit or DEFAULT_CYCLE_LIMIT)

    def default_inputs(self) -> "dict[str, Words]":
        """Words for every input: ones and generators, and one element for a stream of open length."""
        words: dict[str, Words] = {}
        for port in self.image.program.signature.inputs:
            if not port.random:
                one = default_words(port.type)
                words[port.name] = [one] * (1 if port.length is None else port.length) if port.address is None else one
        return words

    def encode(self, inputs: Inputs, *, trust_inputs: bool = False, partial: bool = False) -> "dict[str, Words]":
        """Inputs as the simulator takes them. Every one that is unknown, missing or malformed is reported."""
        ports = self._input_ports
        faults: list[Diagnostic] = []
        for name in inputs:
            if name not in ports and len(faults) < MOST_UNKNOWN_INPUTS:
                hint = did_you_mean(str(name), ports) or self._what_it_takes()
                faults.append(Diagnostic(f"the program has no input `{name}`", hint=hint))
        words = {}
        for name, port in ports.items():
            try:
                if name in inputs:
                    words[name] = _encode_port(port, inputs[name], trust_inputs and not port.untrusted)
                elif not port.random and not partial:
                    faults.append(Diagnostic(f"the input `{name}` is missing", hint=self._what_it_takes()))
            except PaircError as error:
                faults += error.diagnostics
        if faults:
            raise PaircError(*faults)
        return words

    @cached_property
    def _input_ports(self) -> dict[str, Port]:
        return {port.name: port for port in self.image.program.signature.inputs}

    def _what_it_takes(self) -> str:
        wanted = ", ".join(f"{name}: {type_name(port)}" for name, port in self._input_ports.items() if not port.random)
        return f"`{self.name}` takes {wanted or 'no inputs'}"


def type_name(port: Port) -> str:
    if port.address is None:
        return f"{port.type.name}[{'' if port.length is None else port.length}]"
    return port.type.name


def decode_port(port: Port, words: Any, integers: bool = False) -> Any:
    if port.address is None:
        return [decode_value(port.type, element, integers=integers) for element in words]
    return decode_value(port.type, words, integers=integers)


def _encode_port(port: Port, value: object, trusted: bool) -> "Words":
    if port.address is not None:
        return encode_value(port.type, value, port.name, trusted=trusted)
    return encode_stream(port.type, port.length, value, port.name, trusted=trusted)


def _chosen_engine(name: "EngineName | Literal['rtl']") -> "EngineChoice":
    if name != "rtl":
        return name
    from pairc.hardware import rtl_engine

    return rtl_engine
