"""The call stack and the loop stack: registers that shift, so that the top is always in the same place."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from pairc.isa import LOOP_COUNT_BITS

from .formats import Formats


def call_frame(formats: Formats) -> StructLayout:
    return StructLayout({"position": formats.position, "wide": 1, "bases": formats.bases})


def loop_frame(formats: Formats) -> StructLayout:
    return StructLayout({"start": formats.address, "rounds": LOOP_COUNT_BITS, "finished": LOOP_COUNT_BITS})


class Stack(wiring.Component):
    """At most one of `push`, `pop` and `replace` is high. The sequencer faults rather than overfill or overdraw it."""

    def __init__(self, frame: StructLayout, depth: int) -> None:
        self._depth = depth
        self.frames = Signal(frame.size * depth)
        self.count = Signal(range(depth + 1))
        commands = dict.fromkeys(("push", "pop", "replace"), In(1))
        super().__init__({**commands, "frame": In(frame), "top": Out(frame), "empty": Out(1), "full": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size, frames, count = self.frame.shape().size, self.frames, self.count
        with m.If(self.push):
            m.d.sync += [frames.eq(Cat(self.frame, frames)), count.eq(count + 1)]
        with m.Elif(self.pop):
            m.d.sync += [frames.eq(frames[size:]), count.eq(count - 1)]
        with m.Elif(self.replace):
            m.d.sync += frames.eq(Cat(self.frame, frames[size:]))
        m.d.comb += [self.top.eq(frames[:size]), self.empty.eq(count == 0), self.full.eq(count == self._depth)]
        return m
