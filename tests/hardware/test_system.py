"""Firmware on the whole system in Verilog, against the simulated chip. All tests share one build."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import pairc
from pairc.catalogue import PROGRAMS
from pairc.hardware.system import bench
from pairc.hardware.verilator.build import TOOLS
from pairc.isa import PaircError, load_machine, read_rom
from support.firmware import build

pytestmark = pytest.mark.slow

# The first byte of input chooses what it does.
FIRMWARE = r"""
static volatile int interrupts;
static void count(void) { interrupts++; }
static volatile uint32_t *volatile nowhere = (volatile uint32_t *)0x30000000;
static volatile uint32_t aligned[2];

static int services(void)
{
    uint8_t text[64], key[16] = {1}, digest[32];
    host_sha256(text, host_read(text, sizeof text), digest);
    host_print_hex(digest, sizeof digest);
    host_aes_encrypt(key, sizeof key, digest, digest);
    host_print_hex(digest, 16);
    host_print_number(host_entropy() % 1000003);
    uint64_t before = host_cycles();
    return host_cycles() > before ? -7 : 1;
}

static int interrupted(void)
{
    host_on_interrupt(count);
    PAIRC_COPROCESSOR_CLOCK = PAIRC_SHA_CLOCK = 1;
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_WIPE;
    while (interrupts < 1) {}
    PAIRC_SHA_COMMAND = PAIRC_COMMAND_START;
    PAIRC_SHA_COMMAND = PAIRC_COMMAND_FINISH;
    while (interrupts < 2) {}
    return interrupts;
}

static int faulted(void)
{
    PAIRC_COPROCESSOR_CLOCK = 1;
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_LOAD;
    PAIRC_COPROCESSOR_CODE = 0;
    PAIRC_COPROCESSOR_COMMAND = PAIRC_COMMAND_START;
    while (PAIRC_COPROCESSOR_STATUS == PAIRC_STATE_BUSY) {}
    return PAIRC_COPROCESSOR_FAULT_CAUSE;
}

int main(void)
{
    char choice = 0;
    host_read(&choice, 1);
    switch (choice) {
    case 's': return services();
    case 'i': return interrupted();
    case 'f': return faulted();
    case 'n': return *nowhere;
    case 'c': nowhere = (volatile uint32_t *)0x10000000; return *nowhere = 1;
    case 'a': nowhere = (volatile uint32_t *)((uintptr_t)aligned + 1); return *nowhere;
    case 'j': ((void (*)(void))nowhere)(); break;
    case 'm': return PAIRC_COPROCESSOR_ROM;
    case 'u': return PAIRC_SHA_DIGEST[0];
    case 'b': *(volatile uint8_t *)&PAIRC_SYSTEM_CONSOLE = 1; break;
    case 'l': for (;;) {}
    case 'w': while (!interrupts) {}
    }
    return 0;
}
"""


@pytest.fixture(scope="module", autouse=True)
def system():
    if not all(map(shutil.which, TOOLS)):
        pytest.skip("needs Verilator, a C++ compiler and make")
    machine = load_machine(timing="generated")
    with FileLock(Path(os.environ["PAIRC_TEST_BUILDS"], "system.lock")):
        bench.built_system(machine, read_rom(machine.standard_rom))


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build(tmp_path_factory.mktemp("firmware"), FIRMWARE)


def run(elf, engine="rtl", **options):
    return pairc.run_firmware(elf, timing="generated", engine=engine, **{"cycle_limit": 200_000} | options)


def alike(elf, **options):
    ours, theirs = run(elf, **options), run(elf, "native", **options)
    for name in ("status", "output", "multiplications", "faults"):
        assert getattr(ours, name) == getattr(theirs, name)
    return ours, theirs


def test_a_real_beacon_is_verified(tmp_path):
    built = pairc.build_firmware([PROGRAMS / "examples" / "beacon.c"], tmp_path / "beacon.elf", protocols=["drand"])
    ours, theirs = alike(built.path, cycle_limit=20_000_000)
    assert ours.status == 0 and b"round 1001: refused\nround 1000: verified" in ours.output
    assert ours.parts["coprocessor"].cycles == theirs.parts["coprocessor"].cycles


def test_the_console_and_the_other_units_serve(elf):
    ours, _ = alike(elf, input=b"sabc\xff", seed=5)
    assert ours.status == -7 and ours.output.startswith(hashlib.sha256(b"abc\xff").hexdigest().encode())


def test_the_core_and_the_other_units_interrupt(elf):
    assert alike(elf, input=b"i")[0].status == 2


def test_a_fault_of_the_core_is_reported(elf):
    ours = run(elf, input=b"f")
    assert (ours.status, ours.faults) == (1, ("illegal word (at instruction 0)",))


def test_the_path_follows_the_branches_and_not_the_data(elf):
    first, second, longer = (run(elf, input=text).path for text in (b"sab", b"scd", b"sabc"))
    assert first == second != longer


def test_the_registers_can_move(tmp_path):
    base = 0x5000_0124
    assert alike(build(tmp_path, FIRMWARE, base=base), input=b"i", base=base)[0].status == 2


@pytest.mark.parametrize(
    ("choice", "options", "message"),
    [
        (b"n", {}, "near `main`.*bad read of 0x30000000"),
        (b"c", {}, "bad write to `_start`"),
        (b"a", {}, "a misaligned load"),
        (b"j", {}, "a jump out of the code memory"),
        (b"m", {}, "bad read of `coprocessor.rom`: the core refuses it"),
        (b"u", {}, "bad read of `sha.digest`: the unit's clock is off"),
        (b"b", {}, "bad write to 0x40000300"),
        (b"s", {"aes": False}, "this chip has no AES unit"),
        (b"l", {}, "nothing will end the wait"),
        (b"w", {}, "still running after 200,000 cycles"),
        (b"", {"ram_load": 1}, "the RAM's cycles cannot be set"),
    ],
)
def test_what_goes_wrong_stops_the_run(elf, choice, options, message):
    with pytest.raises(PaircError, match=message):
        run(elf, input=choice, **options)


def test_without_the_processors_verilog_it_names_the_extra(elf, monkeypatch):
    monkeypatch.setattr(bench, "PROCESSOR", ("no_such_package", ""))
    with pytest.raises(PaircError, match=r"(?s)VexRiscv.*the extra `hardware`"):
        run(elf, settings={"m1": 99})
