"""A core as an engine: a host that loads it and serves it through the register map, on any simulator of logic."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, cast

from pairc.isa import AnyMachine, Cause, Fault, Machine, Operand, Position, Request, Rom, RomLoad, Space
from pairc.isa.machine.microcoded import HOST_WORD_BITS, to_limbs
from pairc.isa.machine.sequencer import RequestKind
from pairc.isa.registers import DIGEST_LIMBS, MICROCODE_BIT, Command, FaultCode, State
from pairc.simulator import Counters

from .formats import MEMORIES
from .host_interface import MAP

# What a bench counts: the cycles in which these signals of the retirement port are high. Transfers are counted by
# their memory, as `m1`, `m2` and `c`.
TALLIED = ("issue", "product", "addition", "word_step")


class Sample(NamedTuple):
    """The retirement port in one cycle. A bench may give zero for data whose strobe is low."""

    cycle: int
    issue: int
    valid: int
    microcode: int
    address: int
    word: int
    flag: int
    index: int  # type: ignore[assignment]
    modulus: int
    m0_write: int
    m0_address: int
    m0_data: int
    memory_write: int
    memory: int
    memory_address: int
    memory_data: int
    request_memory: int
    request_address: int

    @property
    def position(self) -> Position:
        return Position("microcode" if self.microcode else "instruction", self.address)


class Refused(Exception):
    """The core answered an access with an error."""


class Bench(Protocol):
    """A core after reset, with its bus and its clock. The clock runs only during these calls.

    `cycle` is the number of the next cycle. An access that begins in it acts `lead` cycles later.
    """

    cycle: int
    lead: int

    def read(self, offset: int) -> int:
        """The register at this many bytes. Raises `Refused`."""

    def write(self, offset: int, value: int) -> None:
        """Raises `Refused`."""

    def idle(self, cycles: int) -> None: ...

    def await_interrupt(self, cycles: int) -> bool:
        """Run until `irq` is high in the next cycle, but for no more than `cycles`. Returns whether it is."""

    def peek(self) -> Any:
        """The retirement port as it stands, as the core's kind of `sample`."""

    def take_samples(self) -> list[Any]:
        """If it is tracing, each cycle since the last call in which one of the core's `strobes` was high."""

    def tally(self) -> Counter[str]:
        """See `TALLIED`."""


class CoreEngine:
    """A `ServedEngine`, for `Host`. It answers a request in just the cycles that the machine's timing gives the host.

    A fitted timing gives some requests fewer cycles than the bus needs, such as none to an empty `receive`. Under such
    a timing, `excused` has the cycle of each late answer with its cycles of delay, which are not counted.

    On a machine that loads its ROM, it loads `rom` unless that is resident.
    """

    # How many cycles after the model's the core stops.
    _stop_lag = 0

    def __init__(self, machine: AnyMachine, bench: Bench, rom: Rom | None = None) -> None:
        self.machine, self.bench = machine, bench
        self.excused: list[tuple[int, int]] = []
        # The bench's cycles in which the first word issues, and in which the core has last stopped.
        self.first_cycle = self._stopped_at = 0
        self._request: Request | None = None
        self._answer = Command.START
        self._allowed = self._host_cycles = self._excused_cycles = 0
        self._put("clock", 1)
        self._put("command", Command.WIPE)
        if not bench.await_interrupt(machine.wipe_cycles) or self._get("status") != State.IDLE:
            raise AssertionError("the core did not end its wipe in time")
        if isinstance(machine, Machine) and machine.loadable:
            self._make_resident(RomLoad.of(machine, rom or Rom()))
        self._tally_before = bench.tally()

    def _make_resident(self, load: RomLoad) -> None:
        digest = to_limbs(load.digest, HOST_WORD_BITS * DIGEST_LIMBS)
        if [self._get("digest", number) for number in range(DIGEST_LIMBS)] != digest:
            self._put("command", Command.LOAD_ROM)
            for word in load.microcode:
                for limb in to_limbs(word, self.machine.level("microcode").bits):
                    self._put("microcode", limb)
            for command, words in ((Command.ADD_CONSTANT, load.constants), (Command.ADD_MODULUS, load.moduli)):
                for word in words:
                    self._put_word(word)
                    self._put("command", command)
        for number, limb in enumerate(digest):
            self._put("digest", limb, number)

    def load(self, words: Sequence[int]) -> None:
        self._put("command", Command.LOAD)
        for word in words:
            for limb in to_limbs(word, self.machine.instruction.bits):
                self._put("code", limb)

    def write(self, place: Operand, words: Sequence[int]) -> None:
        for offset, word in enumerate(words, self._offset(place, "receive")):
            self._put_word(word)
            self._put("store", offset)

    def read(self, place: Operand, count: int) -> list[int]:
        words = []
        first = self._offset(place, "send")
        for offset in range(first, first + count):
            self._put("fetch", offset)
            numbers = range(-(-self.machine.stored_bits // HOST_WORD_BITS))
            stored = sum(self._get("word", number) << HOST_WORD_BITS * number for number in numbers)
            words.append(self.machine.from_stored(stored))
        return words

    def set_flag(self, flag: bool) -> None:
        self._answer = Command.RESUME if flag else Command.RESUME_EMPTY

    def wait(self, cycles: int) -> None:
        self._allowed += cycles

    def run(self, cycle_limit: int) -> Request:
        self._go()
        bench = self.bench
        has_stopped = bench.await_interrupt(cycle_limit - self._counted(bench.cycle))
        self._stopped_at, port = bench.cycle - self._stop_lag, bench.peek()
        if not has_stopped:
            raise Fault(Cause.CYCLE_LIMIT, self._position(port), f"the limit is {cycle_limit:,}")
        state = State(self._get("status"))
        if state is State.FAULT:
            raise self._fault()
        n = 0 if state is State.HALT else self._get("request")
        is_streaming = state in (State.RECEIVE, State.SEND)
        # Firmware needs no address, but the model's host does, to check that an element fits.
        place = self._element(port) if is_streaming else None
        self._request = Request(cast(RequestKind, state.name.lower()), self._position(port), n, place)
        return self._request

    def counters(self) -> Counters:
        tally = self.bench.tally() - self._tally_before
        return Counters(
            cycles=self._counted(self._stopped_at),
            issued=tally["issue"],
            multiplications=tally["product"],
            additions=tally["addition"],
            word_steps=tally["word_step"],
            transfers=tally["m1"] + tally["m2"] + tally["c"],
            m1_transfers=tally["m1"],
            m2_transfers=tally["m2"],
            host_cycles=self._host_cycles,
        )

    def memory(self, space: Space) -> list[int]:
        if space != self.machine.data or (self._request and self._request.place):
            raise ValueError(f"a host can read only {self.machine.data_name}, and not while a stream waits")
        return self.read(Operand(space, 0), self.machine.sizes[space])

    def _lead(self) -> int:
        """How many cycles lie between the one in which a command acts and that of the next word."""
        return 0

    def _position(self, port: Any) -> Position:
        return cast(Sample, port).position

    def _element(self, port: Any) -> Operand:
        return Operand(MEMORIES[port.request_memory], port.request_address)

    def _go(self) -> None:
        bench = self.bench
        issues = bench.cycle + bench.lead + 1 + self._lead()
        if self._request is None:
            self.first_cycle = issues
        else:
            spare = self._stopped_at + self._allowed - issues
            bench.idle(max(spare, 0))
            self._host_cycles += self._allowed
            if spare < 0 and self.machine.is_generated:
                self._host_cycles -= spare
            elif spare < 0:
                self.excused.append((bench.cycle, -spare))
                self._excused_cycles -= spare
        self._put("command", self._answer)
        self._answer, self._allowed = Command.RESUME, 0

    def _counted(self, cycle: int) -> int:
        return cycle - self.first_cycle - self._excused_cycles

    def _fault(self) -> Fault:
        cause, address = Cause[FaultCode(self._get("fault_cause")).name], self._get("fault_address")
        in_microcode, address = divmod(address, 1 << MICROCODE_BIT)
        return Fault(cause, Position("microcode" if in_microcode else "instruction", address))

    def _offset(self, place: Operand, during: RequestKind) -> int:
        """`store` counts from the element of a `receive`, and `fetch` from that of a `send`. Else they address M2."""
        origin = Operand(self.machine.data, 0)
        if self._request and self._request.operation == during and self._request.place:
            origin = self._request.place
        assert place.space == origin.space
        return place.offset - origin.offset

    def _get(self, name: str, number: int = 0) -> int:
        return self.bench.read(MAP[name].offset + 4 * number)

    def _put(self, name: str, value: int, number: int = 0) -> None:
        self.bench.write(MAP[name].offset + 4 * number, value)

    def _put_word(self, word: int) -> None:
        """Every limb, since `store` leaves zeros but `fetch` does not."""
        for number, limb in enumerate(to_limbs(self.machine.to_stored(word), self.machine.stored_bits)):
            self._put("word", limb, number)
