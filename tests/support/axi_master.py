"""Runs inside Icarus Verilog: cocotbext-axi's master drives a core, and stalls every channel at random."""

import random
from collections import Counter
from itertools import count

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from pairc.hardware import CoreEngine, Refused, Sample
from pairc.hardware.host_interface import MAP
from pairc.isa import load_machine
from pairc.isa.registers import State
from pairc.simulator import Host
from pairc.simulator.symbols import Symbols

from .cores import assembled

PROGRAM = """
.input k: Fp
.input xs: Fp, stream
.output ys: Fp, stream
again: receive m2[1], xs
branch more
halt
more: mul m2[2], m2[1], k
add m2[2], m2[2], k
send m2[2], ys
jump again
"""
STALLS = {"address first", "data first", "write response held", "read response held", "read and write at once"}
LIMIT = {"timeout_time": 40_000, "timeout_unit": "step"}


class StallingBench:
    """A `Bench` for code that runs under `bridge`. It traces nothing, and `seen` has the kinds of stall so far."""

    lead = 1

    def __init__(self, dut):
        self.dut, self.cycle, self.seen = dut, 0, set()
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst)
        writer, reader = self.master.write_if, self.master.read_if
        channels = (writer.aw_channel, writer.w_channel, writer.b_channel, reader.ar_channel, reader.r_channel)
        generator = random.Random(1)
        for channel in channels:
            channel.set_pause_generator(generator.random() < 0.5 for _ in count())

    async def reset(self):
        self.dut.rst.value = 1
        Clock(self.dut.clk, 2, "step").start(start_high=False)
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0
        cocotb.start_soon(self._watch())

    async def _watch(self):
        """AXI's rule for a response: once valid, it stays as it is until it is taken."""
        held = {}
        while True:
            await RisingEdge(self.dut.clk)
            self.cycle += 1
            assert held == {name: self._pin(name) for name in held}
            held = {}
            for kind, channel, pins in (("write", "b", ["bresp"]), ("read", "r", ["rresp", "rdata"])):
                if self._pin(f"{channel}valid") and not self._pin(f"{channel}ready"):
                    held |= {name: self._pin(name) for name in (f"{channel}valid", *pins)}
                    self.seen.add(f"{kind} response held")
            address, data = self._pin("awvalid"), self._pin("wvalid")
            if address != data:
                self.seen.add("address first" if address else "data first")
            elif address and self._pin("arvalid"):
                self.seen.add("read and write at once")

    def _pin(self, name):
        return int(self.dut[f"s_axi_{name}"].value)

    @resume
    async def read(self, offset):
        return int.from_bytes(_accepted(await self.master.read(offset, 4)).data, "little")

    @resume
    async def write(self, offset, value):
        _accepted(await self.master.write(offset, value.to_bytes(4, "little")))

    @resume
    async def idle(self, cycles):
        await ClockCycles(self.dut.clk, cycles)

    @resume
    async def await_interrupt(self, cycles):
        for _ in range(cycles):
            await RisingEdge(self.dut.clk)
            if self.dut.irq.value:
                return True
        return False

    @resume
    async def peek(self):
        pins = (self.dut[f"retire_{name}"].value for name in Sample._fields[1:])
        return Sample(self.cycle, *(int(pin.resolve("zeros")) for pin in pins))

    def tally(self):
        return Counter()


def _accepted(response):
    if response.resp != AxiResp.OKAY:
        raise Refused(response.resp.name)
    return response


@cocotb.test(**LIMIT)
async def a_program_runs_and_registers_answer(dut):
    bench = StallingBench(dut)
    await bench.reset()
    await bridge(run_program)(bench)
    await overlap_accesses(bench.master)
    assert bench.seen == STALLS


def run_program(bench):
    machine = load_machine(timing="generated")
    p, generator = machine.moduli[0], random.Random(2)
    k, *xs = (generator.randrange(p) for _ in range(4))
    symbols = Symbols(machine, assembled(machine, PROGRAM))
    run = Host(symbols, CoreEngine(machine, bench), {"k": [k], "xs": [[x] for x in xs]}).run()
    assert run.outputs == {"ys": [[(x * k * pow(2, -384, p) + k) % p] for x in xs]}
    with pytest.raises(Refused, match="SLVERR"):
        bench.write(MAP["status"].offset, 0)
    with pytest.raises(Refused, match="SLVERR"):
        bench.read(MAP["command"].offset)


async def overlap_accesses(master):
    """For more than a register, the master sends each access without waiting for the answer to the one before."""
    word, contents = MAP["word"].offset, random.Random(3).randbytes(48)
    writing = cocotb.start_soon(master.write(word, contents))
    while not writing.done():
        assert await master.read_dword(MAP["status"].offset) == State.HALT
    assert writing.result().resp == AxiResp.OKAY
    assert (await master.write(word + 1, b"\xff")).resp == AxiResp.SLVERR
    assert (await master.read(word, 48)).data == contents
