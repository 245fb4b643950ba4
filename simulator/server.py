"""The server of a program's requests. `service_for` says what each one is owed, and this does it to an engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from pairc.isa import (
    AnyMachine,
    Cause,
    Drain,
    Fault,
    Feed,
    Finish,
    LoadEntry,
    LoadOverlay,
    Operand,
    Port,
    Program,
    Request,
    Service,
    placed,
    service_for,
)

from .engines.interface import request_limit

# What a port moves at a time: a list of words; or, for runs in lockstep, such a list for each lane.
Element = TypeVar("Element")


class Served(Protocol[Element]):
    """What the server needs of an engine."""

    def load(self, words: Sequence[int]) -> None: ...

    def write(self, place: Operand, element: Element, /) -> None: ...

    def read(self, place: Operand, count: int) -> Element: ...

    def set_flag(self, flag: bool) -> None: ...

    def wait(self, cycles: int) -> None: ...


class Server(Generic[Element]):
    """Serves one run. `feeds` has the elements of each input, and those that are no streams are written at once.

    `received` and `sent` have what has crossed the streams so far, in order. `in_memory` has the other outputs, once
    the program has halted. `look_up` gives a table's entry, for the index that was read, if any.
    """

    def __init__(
        self,
        machine: AnyMachine,
        program: Program,
        engine: Served[Element],
        feeds: Mapping[str, Iterator[Element]],
        look_up: Callable[[LoadEntry, Element | None], Element],
    ) -> None:
        self.overlay = 0
        self.halted = False
        self.received: list[tuple[Port, Element]] = []
        self.sent: list[tuple[Port, Element]] = []
        self.in_memory: dict[str, Element] = {}
        self._machine = machine
        self._program = program
        self._engine = engine
        self._feeds = feeds
        self._look_up = look_up
        self._requests_since_input = 0
        for port, place in placed(program.signature.inputs, machine):
            engine.write(place, next(feeds[port.name]))

    def serve(self, request: Request, cycle_limit: int) -> Service:
        """Raises `Fault` for a request that the program cannot make, or that is one too many."""
        self._requests_since_input += 1
        if self._requests_since_input > (limit := request_limit(cycle_limit)):
            raise Fault(Cause.CYCLE_LIMIT, request.position, f"the host was called {limit:,} times with no new input")
        engine, service = self._engine, service_for(request, self._program, self._machine)
        match service:
            case Finish():
                self.in_memory = {port.name: engine.read(place, port.words) for port, place in service.outputs}
                self.halted = True
            case LoadOverlay():
                self.overlay = service.number
                engine.load(service.words)
                engine.wait(service.cycles)
            case Feed():
                self._feed(service)
            case LoadEntry():
                index = None if service.index is None else engine.read(service.index, 1)
                engine.write(service.place, self._look_up(service, index))
                engine.set_flag(False)
                engine.wait(service.cycles)
            case Drain():
                self.sent.append((service.port, engine.read(service.place, service.port.words)))
                engine.wait(service.cycles)
        return service

    def discard_sent(self) -> tuple[Port, Element]:
        """Take back the latest element, which then counts toward no limit."""
        self._requests_since_input -= 1
        return self.sent.pop()

    def sent_by(self, port: Port) -> list[Element]:
        return [element for sender, element in self.sent if sender is port]

    def _feed(self, service: Feed) -> None:
        element = next(self._feeds[service.port.name], None)
        self._engine.set_flag(element is not None)
        if element is None:
            self._engine.wait(self._machine.host_cycles("receive", 0))
            return
        self._engine.write(service.place, element)
        self._engine.wait(service.cycles)
        self.received.append((service.port, element))
        self._requests_since_input = 0
