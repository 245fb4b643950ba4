"""The waveform of a parallel machine, in which many words share a cycle, and work goes on after its word."""

from heapq import heappop, heappush
from itertools import count
from typing import Any, TextIO

from vcd.writer import Variable

from pairc.isa import ParallelMachine, micro

from ..engines.events import UNWRITTEN, Record, operations_of
from ..engines.parallel import ParallelEngine
from ..host import Host
from .waveform import open_dump

# A signal's scope and name.
Signal = tuple[str, str]
HOST = ("units", "host")


class ScheduleWaveform:
    """`follow` takes every record, and `add` then those that are shown. Only a record that takes time shows any."""

    def __init__(self, host: Host, file: TextIO) -> None:
        machine, engine = host.machine, host.engine
        assert isinstance(machine, ParallelMachine) and isinstance(engine, ParallelEngine)
        self._machine, self._symbols = machine, host.symbols
        self._writer = open_dump(file)
        self._variables: dict[Signal, Variable[Any]] = {}
        # The present value of each signal, and those that the file does not have yet.
        self._values: dict[Signal, int | str] = {}
        self._unwritten: dict[Signal, None] = {}
        self._changes: list[tuple[int, int, Signal, int | str]] = []
        self._order = count()
        self._end, self._cycle, self._stage = 0, -1, 0
        self._lanes_taken: dict[str, int] = {}
        self._declare_all(engine.memories["r"])

    def _declare_all(self, registers: list[int]) -> None:
        machine, room = self._machine, self._machine.memories
        highest = {
            "pc": room.instructions - 1,
            "stage": len(machine.stages) - 1,
            "call_depth": room.call_stack,
            "loop_depth": room.loop_stack,
        }
        for name, number in highest.items():
            self._declare(("sequencer", name), max(1, number.bit_length()), 0)
        for unit in machine.units:
            for lane in range(unit.lanes):
                self._declare(("units", _lane(unit.name, unit.lanes, lane)), 1, 0)
                self._declare(("operations", _lane(unit.name, unit.lanes, lane)), None, "")
        if machine.host and HOST not in self._variables:
            self._declare(HOST, 1, 0)
        for number, word in enumerate(registers):
            self._declare(("registers", f"r{number}"), machine.word_bits, "x" if word is UNWRITTEN else word)
        self._declare(("source", "function"), None, "")

    def _declare(self, signal: Signal, bits: int | None, value: int | str) -> None:
        """A signal with no bits is a string."""
        scope, name = signal
        self._variables[signal] = self._writer.register_var(("pairc", scope), name, "wire" if bits else "string", bits)
        self._set(signal, value)

    def follow(self, record: Record) -> None:
        self._catch_up(record.cycle)
        state, end = record.before, record.cycle + record.cycles
        if record.cycle != self._cycle:
            self._cycle, self._lanes_taken = record.cycle, {}
            first_word = {"pc": state.address, "call_depth": len(state.calls), "loop_depth": len(state.loops)}
            for name, value in first_word.items():
                self._set(("sequencer", name), value)
            self._set(("source", "function"), self._symbols.frames(0, state.position)[-1].function)
        for operation in operations_of(self._machine, record):
            if isinstance(operation, micro.Start):
                self._start(record, operation)
            elif isinstance(operation, micro.NextStage):
                self._stage += 1
                self._set(("sequencer", "stage"), self._stage)
            elif isinstance(operation, micro.CallHost) and record.cycles:
                self._set(HOST, 1)
                self._later(end, HOST, 0)
        for event in record.events:
            assert event.target is not None
            cycle = end if event.cycle is None else event.cycle
            self._later(cycle, ("registers", f"r{event.target.offset}"), event.new)

    def _start(self, record: Record, operation: micro.Start) -> None:
        unit, _ = self._machine.starts[record.instruction.form.mnemonic]
        first = self._lanes_taken.get(unit.name, 0)
        self._lanes_taken[unit.name] = first + operation.lanes
        for lane in range(first, first + operation.lanes):
            name = _lane(unit.name, unit.lanes, lane)
            for scope, busy, idle in (("units", 1, 0), ("operations", str(record.instruction), "")):
                self._set((scope, name), busy)
                self._later(record.cycle + operation.busy, (scope, name), idle)

    def add(self, record: Record) -> None:
        if not record.cycles:
            return
        if record.cycle > self._end:
            self._forget()
        self._catch_up(record.cycle)
        self._write(record.cycle)
        self._end = record.cycle + record.cycles
        while self._changes and (cycle := self._changes[0][0]) < self._end:
            self._catch_up(cycle)
            self._write(cycle)

    def close(self) -> None:
        if self._cycle <= self._end:
            self._catch_up(self._end)
            self._write(self._end)
        self._writer.close(self._end)

    def _set(self, signal: Signal, value: int | str) -> None:
        self._values[signal] = value
        self._unwritten[signal] = None

    def _later(self, cycle: int, signal: Signal, value: int | str) -> None:
        heappush(self._changes, (cycle, next(self._order), signal, value))

    def _catch_up(self, cycle: int) -> None:
        while self._changes and self._changes[0][0] <= cycle:
            self._set(*heappop(self._changes)[2:])

    def _write(self, cycle: int) -> None:
        for signal in self._unwritten:
            self._writer.change(self._variables[signal], cycle, self._values[signal])
        self._unwritten = {}

    def _forget(self) -> None:
        for signal, variable in self._variables.items():
            self._writer.change(variable, self._end, "" if signal[0] in ("operations", "source") else "x")
        self._unwritten = dict.fromkeys(self._variables)


def _lane(unit: str, lanes: int, lane: int) -> str:
    return unit if lanes == 1 else f"{unit}_lane{lane}"
