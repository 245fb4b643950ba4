"""Passes runs from stage to stage, so that each works on another.

Each stage has an *inbox*, which the stage before or the host fills. It is copied to the registers at the start.
The outputs wait in an *outbox*. So the host can bring the next inputs, and fetch the last results, during a run.
"""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pairc.isa.registers import State

from .issuer import QUEUED_ROWS


class Relay(wiring.Component):
    """`queues` hands in the inbox, and the core stops in `IDLE` once that is taken. `collects` waits for a result,
    and `starts` does both. Any of them frees the outbox, if the core has stopped in `HALT` for it.

    Each stage has a bit in `takes`, which starts its issuer, and in `loads`, which copies its inbox a cycle later.
    """

    def __init__(self, stages: int) -> None:
        super().__init__(
            {
                **dict.fromkeys(("starts", "queues", "collects"), In(1)),
                "ends": In(stages),
                **dict.fromkeys(("takes", "loads"), Out(stages)),
                **dict.fromkeys(("launches", "delivers", "stops"), Out(1)),
                "state": Out(State),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stages, brings = len(self.ends), self.starts | self.queues
        # One more inbox stands for results that are still in the last stage's registers.
        is_filled, is_working = Signal(stages + 1), Signal(stages)
        has_result, has_told, awaits_inbox, awaits_result = Signal(), Signal(), Signal(), Signal()

        # The first sequencer begins with the first run, and must then fill its queue.
        age = Signal(range(QUEUED_ROWS + 1))
        m.d.comb += self.launches.eq(brings & (age == 0))
        with m.If((brings | (age != 0)) & (age != QUEUED_ROWS)):
            m.d.sync += age.eq(age + 1)

        m.d.comb += self.delivers.eq(is_filled[stages] & ~has_result)
        emptied = [self.delivers]
        for stage in reversed(range(stages)):
            has_room = ~is_filled[stage + 1] | emptied[0]
            emptied.insert(0, is_filled[stage] & ~is_working[stage] & has_room & (age == QUEUED_ROWS))
        m.d.comb += self.takes.eq(Cat(emptied))
        m.d.sync += [
            is_filled.eq(is_filled & ~Cat(emptied) | Cat(brings, self.ends)),
            is_working.eq(is_working & ~self.ends | self.takes),
            self.loads.eq(self.takes),
        ]

        is_empty = ~Cat(is_filled, is_working, has_result).any()
        with m.If(awaits_result & has_result):
            m.d.comb += [self.stops.eq(1), self.state.eq(State.HALT)]
            m.d.sync += [awaits_result.eq(0), has_told.eq(1)]
        with m.Elif((awaits_inbox & self.loads[0]) | (awaits_result & is_empty)):
            m.d.comb += [self.stops.eq(1), self.state.eq(State.IDLE)]
            m.d.sync += [awaits_inbox.eq(0), awaits_result.eq(0)]
        with m.If(self.delivers):
            m.d.sync += has_result.eq(1)
        with m.If(brings | self.collects):
            m.d.sync += [awaits_inbox.eq(self.queues), awaits_result.eq(~self.queues), has_told.eq(0)]
            with m.If(has_told):
                m.d.sync += has_result.eq(0)
        return m
