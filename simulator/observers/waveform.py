"""A run as a value change dump (IEEE 1364), in which one unit of time is one cycle."""

from itertools import chain
from typing import Any, TextIO

from vcd.writer import Variable, VCDWriter

from pairc.isa import INDEX_BITS, Machine

from ..engines.events import Record, activity
from ..symbols import Symbols

ACTIVITY = {"units": ("multiplier", "adder", "transfer", "host"), "clock_gates": ("m0", "m1", "m2")}


def open_dump(file: TextIO) -> VCDWriter:
    return VCDWriter(file, timescale="1 ns", date="", comment="1 ns stands for one cycle", version="pairc")


class Waveform:
    """A microcoded machine's. It takes records in order. Where steps are left out, every signal is unknown."""

    def __init__(self, symbols: Symbols, file: TextIO) -> None:
        machine = symbols.machine
        assert isinstance(machine, Machine)
        self._symbols = symbols
        self._writer = open_dump(file)
        self._end = 0
        self._active: set[str] | None = None
        memories = machine.memories
        sequencer = {
            "overlay": len(symbols.program.overlays).bit_length(),
            "pc": (memories.instructions - 1).bit_length(),
            "micro_pc": (memories.microcode - 1).bit_length(),
            "in_microcode": 1,
            "word": max(machine.instruction.bits, machine.microcode.bits),
            "flag": 1,
            "index": INDEX_BITS,
            "modulus": (len(machine.moduli) - 1).bit_length(),
            "call_depth": memories.call_stack.bit_length(),
            "loop_depth": memories.loop_stack.bit_length(),
        }
        self._signals: dict[str, Variable[Any]] = {}
        for name, bits in sequencer.items():
            self._add_wire("sequencer", name, max(bits, 1))
        for scope, names in ACTIVITY.items():
            for name in names:
                self._add_wire(scope, name, 1)
        self._strings = {
            name: self._writer.register_var(("pairc", "source"), name, "string") for name in ("function", "assembly")
        }

    def add(self, record: Record) -> None:
        if record.cycle > self._end:
            self._forget()
        state = record.before
        in_microcode = state.level == "microcode"
        positions = (*state.callers, state.position)
        values = {
            "overlay": record.overlay,
            "pc": next(each.address for each in reversed(positions) if each.level == "instruction"),
            "micro_pc": state.address if in_microcode else "z",
            "in_microcode": in_microcode,
            "word": record.word,
            "flag": state.flag,
            "index": state.index,
            "modulus": state.modulus,
            "call_depth": len(state.calls),
            "loop_depth": len(state.loops),
        }
        for name, value in values.items():
            self._writer.change(self._signals[name], record.cycle, value)
        function = self._symbols.frames(record.overlay, state.position)[-1].function
        self._writer.change(self._strings["function"], record.cycle, function)
        self._writer.change(self._strings["assembly"], record.cycle, str(record.instruction))
        for cycle, _, names in activity(self._symbols.machine, record):
            self._activate(cycle, {name for name in names if name in self._signals})
        self._end = record.cycle + record.cycles

    def close(self) -> None:
        self._writer.close(self._end)

    def _add_wire(self, scope: str, name: str, bits: int) -> None:
        self._signals[name] = self._writer.register_var(("pairc", scope), name, "wire", size=bits)

    def _activate(self, cycle: int, active: set[str]) -> None:
        if self._active is None:
            # Every signal was unknown.
            changed = list(chain.from_iterable(ACTIVITY.values()))
        else:
            changed = sorted(active ^ self._active)
        for name in changed:
            self._writer.change(self._signals[name], cycle, name in active)
        self._active = active

    def _forget(self) -> None:
        for signal in self._signals.values():
            self._writer.change(signal, self._end, "x")
        for signal in self._strings.values():
            self._writer.change(signal, self._end, "")
        self._active = None
