"""The core's registers, held against the simulated chip's."""

import random
from itertools import count

import pytest

from pairc.hardware import AmaranthBench, Core, Refused
from pairc.hardware.host_interface import MAP
from pairc.isa.registers import Command, FaultCode, State
from pairc.simulator.system.coprocessor import Coprocessor
from pairc.simulator.system.units import Misuse
from support.cores import assembled, narrow_machine

SIZES = {"m1": 8, "m2": 16, "instructions": 24}
STREAMS = ".input xs: Fp, stream\n.input zs: Fp, stream\n.output ys: Fp, stream\n"


class Registers:
    """A core whose clock runs, with a program loaded."""

    def __init__(self, text, bus="wishbone", **settings):
        self.machine = narrow_machine(**SIZES | settings)
        self.image = assembled(self.machine, text)
        self.core = Core(self.machine, self.image.rom, bus)
        self.bench = AmaranthBench(self.core)
        self.put("clock", 1)
        for word in self.image.program.overlays[0].words:
            self.put("code", word)

    def get(self, name, index=0):
        return self.bench.read(MAP[name].offset + 4 * index)

    def put(self, name, value, index=0):
        self.bench.write(MAP[name].offset + 4 * index, value)

    def until_it_stops(self, command):
        self.put("command", command)
        assert self.bench.await_interrupt(1000)
        return self.get("status")

    @property
    def irq(self):
        return self.bench.await_interrupt(0)


def answer(access, *arguments):
    try:
        return access(*arguments)
    except (Refused, Misuse):
        return "refused"


@pytest.mark.parametrize(("bus", "seed"), [("wishbone", 0), ("axi4-lite", 1)])
def test_random_accesses_get_the_simulated_chips_answers(bus, seed):
    text = "loop 3\nreceive m2[3], xs\nflag m2[4]\nsend m2[3], ys\nreceive m1[1], zs\nnext\nmicro f\n.microcode\n"
    ours = Registers(STREAMS + text + "f: nop\ncount ra", bus)
    clock = count(step=10_000)
    theirs = Coprocessor(lambda: next(clock), ours.machine, ours.image.rom, "native", 10_000)
    generator, seen = random.Random(seed), set()

    def write(name, value, index=0):
        assert answer(ours.put, name, value, index) == answer(theirs.write, name, index, value), (name, value)
        while ours.bench.inside(lambda context: context.get(ours.core.host.busy)):
            ours.bench.idle(1)

    def load():
        for word in ours.image.program.overlays[0].words:
            write("code", word)

    write("clock", 1)
    write("command", Command.LOAD)
    load()
    write("command", Command.WIPE)
    write("store", 0)
    for _ in range(1200):
        assert ours.irq == theirs.interrupts
        name, index = generator.choice([*MAP, *["command"] * 3]), generator.randrange(2)
        is_streaming = theirs.state in (State.RECEIVE, State.SEND)
        is_defined = {"request": is_streaming, "element": is_streaming, "fault_address": theirs.state == State.FAULT}
        index *= name == "word"
        seen.add(theirs.state)
        if "r" in MAP[name].access and (MAP[name].access == "r" or generator.random() < 0.5):
            if is_defined.get(name, True):
                assert answer(ours.get, name, index) == answer(theirs.read, name, index), name
        elif name == "command":
            command = generator.choices(range(7), (1, 1, 8, 20, 2, 1, 1))[0]
            write(name, command)
            if command == Command.LOAD and theirs.state == State.IDLE:
                load()
            # What `word` reads as after a wipe is not promised.
            for limb in range(2 * (command == Command.WIPE)):
                write("word", 0, limb)
        elif name in ("store", "fetch"):
            write(name, generator.choice((0, 1, 2) if is_streaming else (0, 3, 4, 15, 16, 32, 2**31)))
        elif name == "clock":
            write(name, generator.choice((0, 1, 1, 1, 1, 1, 1, 2)))
        elif name != "code":
            write(name, generator.getrandbits(32), index)
    assert seen >= {State.IDLE, State.RECEIVE, State.SEND, State.FAULT}


def test_while_busy_it_answers_only_what_a_waiting_host_needs():
    core = Registers("f: jump f")
    core.put("resident", 77)
    core.put("command", Command.START)
    readable = {name: answer(core.get, name) for name in MAP}
    assert {name: value for name, value in readable.items() if value != "refused"} == {
        "clock": 1,
        "status": State.BUSY,
        "resident": 77,
    }
    assert {answer(core.put, name, 0) for name in MAP} == {"refused"}
    assert not core.irq
    core.put("command", Command.WIPE)
    began = core.bench.cycle - 1
    assert core.bench.await_interrupt(1000)
    assert core.bench.cycle - began == core.machine.wipe_cycles
    assert (core.get("status"), core.irq, core.get("resident")) == (State.IDLE, False, 77)


def test_a_full_instruction_memory_and_unmapped_addresses_are_refused():
    core = Registers("\n".join(["nop"] * 24))
    assert (
        answer(core.put, "code", 0) == answer(core.bench.read, 0x30) == answer(core.bench.write, 0x7C, 0) == "refused"
    )
    assert core.until_it_stops(Command.START) == State.FAULT
    assert (core.get("fault_cause"), core.get("fault_address")) == (FaultCode.END_OF_CODE, 24)


@pytest.mark.parametrize(
    ("text", "register", "cause"),
    [
        ("nop\nnop\nreceive m2[15], xs", "store", FaultCode.ADDRESS),
        ("nop\nnop\nsend m1[7], ys", "fetch", FaultCode.ADDRESS),
        ("bind c[0], c[0], c[0]\ncall f\nf: receive d[0], xs", "store", FaultCode.CONSTANT_WRITTEN),
    ],
)
def test_an_element_that_does_not_fit_is_the_programs_fault(text, register, cause):
    core = Registers(STREAMS + text)
    core.until_it_stops(Command.START)
    assert answer(core.put, register, 1) == "refused"
    assert core.irq
    assert [core.get(name) for name in ("status", "fault_cause", "fault_address")] == [State.FAULT, cause, 2]


def test_the_core_and_the_simulated_chip_lose_count_of_the_same_stream():
    ours = Registers(STREAMS + "f: receive m2[0], xs\nreceive m2[0], zs\nsend m2[0], ys\njump f", counted_streams=2)
    clock = count(step=10_000)
    theirs = Coprocessor(lambda: next(clock), ours.machine, ours.image.rom, "native", 10_000)
    theirs.write("clock", 0, 1)
    for word in ours.image.program.overlays[0].words:
        theirs.write("code", 0, word)
    for command, expected in zip([Command.START, *[Command.RESUME] * 5], [0, 0, 0, 1, 1, "refused"], strict=True):
        ours.until_it_stops(command)
        theirs.write("command", 0, command)
        assert answer(ours.get, "element") == answer(theirs.read, "element", 0) == expected
    assert (ours.get("status"), ours.get("fault_cause")) == (State.FAULT, FaultCode.ELEMENTS)


def test_the_simulated_chip_tells_a_faults_cause_and_address():
    machine = narrow_machine()
    image, clock = assembled(machine, "micro f\n.microcode\nf: nop\ncount ra"), count(step=10_000)
    chip = Coprocessor(lambda: next(clock), machine, image.rom, "native", 10_000)
    for name, value in (("clock", 1), ("code", image.program.overlays[0].words[0]), ("command", Command.START)):
        chip.write(name, 0, value)
    assert (chip.read("fault_cause", 0), chip.read("fault_address", 0)) == (FaultCode.LOOP_UNDERFLOW, 2**31 + 1)


def test_a_wipe_leaves_no_trace_of_the_data():
    """Two cores work on different words. After a wipe in mid-product, no flip-flop or SRAM tells them apart."""
    text = "copy m1[0], m2[0], 2\nindex m1[0], 0\ndigit m2[3], m2[0], 3\nless m1[0], m2[1]\nloopword m1[1], end\n"
    text += "mul2 m2[4], m1[0], m2[0]\nnext\nend: halt"
    before, after = [], []
    for seed in (1, 2):
        core, generator = Registers(text), random.Random(seed)
        for place in range(16):
            for limb in range(2):
                core.put("word", generator.getrandbits(32), limb)
            core.put("store", place)
        core.put("fetch", 0)
        core.get("word")
        core.put("command", Command.START)
        core.bench.idle(95)
        before.append(state_of(core))
        assert core.until_it_stops(Command.WIPE) == State.IDLE
        after.append(state_of(core))
    differing = {name.rpartition(".")[2] for name in before[0] if before[0][name] != before[1][name]}
    assert differing >= {"row0", "row7", "total", "carry", "limb0", "index", "frames", "row15"}
    assert after[0] == after[1]


def state_of(core):
    """Every signal of the design, and every word of its SRAMs."""
    design = core.bench._simulator._design
    values = {}
    for fragment, about in design.fragments.items():
        for signal, name in about.signal_names.items():
            values[".".join((*about.name, name))] = signal
        for number, row in enumerate(getattr(fragment, "_data", ())):
            values[".".join((*about.name, f"row{number}"))] = row
    return core.bench.inside(lambda context: {name: context.get(value) for name, value in values.items()})


def test_a_part_changes_only_while_it_is_enabled():
    core = Registers("literal m2[0], 5\nmul2 m1[0], m2[0], m2[0]\ncopy m2[2], m1[0], 2\nhalt")
    parts = {"multiplier": ".multiplier.total", "m0": ".m0.words.row", "m1": ".m1.cells.row", "m2": ".m2.cells.row"}
    core.put("command", Command.START)
    changed, enabled_cycles, state = set(), dict.fromkeys(parts, 0), state_of(core)
    while not core.irq:
        enabled = core.bench.inside(
            lambda context: {part for part in parts if context.get(getattr(core.core.enable, part))}
        )
        core.bench.idle(1)
        previous, state = state, state_of(core)
        changing = {part for part in parts for name in state if parts[part] in name and state[name] != previous[name]}
        assert changing <= enabled
        changed |= changing
        for part in enabled:
            enabled_cycles[part] += 1
    assert changed == set(parts)
    assert enabled_cycles == {"multiplier": 3 * core.machine.multiplication_cycles, "m0": 15, "m1": 4, "m2": 7}
