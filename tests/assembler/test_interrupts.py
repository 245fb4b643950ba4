"""A handler uses the driver at each point of the main program's calls. The AES unit, made slow, is the timer."""

from itertools import count

import pytest

import pairc
from pairc.simulator.system import units
from support.firmware import GCC, build, write_headers

OK, BUSY, NOT_STARTED, ENDED, PENDING = 0, 1, 3, 4, 8

# The same two programs for the chip, where one has an overlay, and as software.
ASSEMBLIES = [
    """.program sums
    .input first: Fp
    .input xs: Fp, stream
    .output ys: Fp, stream
    .output total: Fp
    move total, first
    overlay 1, again
    .overlay 1
    again: receive m1[0], xs
    branchnot done
    add total, total, m1[0]
    send total, ys
    jump again
    done: halt""",
    ".program twice\n.input x: Fp\n.output y: Fp\ndouble y, x\nhalt",
]
SOURCE = """use bls12_381;
program sums(first: Fp, xs: Fp[]) -> (ys: Fp[], total: Fp) {
    total = first;
    for x in xs { total += x; ys.push(total); }
}
program twice(x: Fp) -> (y: Fp) { y = x + x; }
"""

MAIN = """
#include "sums.h"
#include "twice.h"

static pairc_fp one, two, four, y, total, theirs;
static volatile uint8_t action, armed, their_status, their_run;

static void handler(void)
{
    if (!armed || PAIRC_AES_STATUS == PAIRC_STATE_BUSY)
        return;
    armed = 0;
    if (action == 'a' || action == 'r')
        pairc_cancel();
    if (action == 's' || action == 'r')
        their_run = (their_status = pairc_twice_start(&four)) == PAIRC_OK;
    if (action == 'c')
        their_status = pairc_twice(&four, &theirs);
    if (action == 'n')
        their_status = pairc_sums_next(&four, &theirs);
    if (action == 'p')
        their_status = pairc_sums_poll();
    if (action == 'f')
        their_status = pairc_sums_finish(&theirs);
}

int main(void)
{
    one.bytes[47] = 1, two.bytes[47] = 2, four.bytes[47] = 4;
    host_read((void *)&action, 1);
    host_on_interrupt(handler);
    PAIRC_AES_CLOCK = 1;
    for (bool too_late = false; !too_late;) {
        uint8_t row[7];
        y.bytes[47] = total.bytes[47] = theirs.bytes[47] = their_status = their_run = 0;
        PAIRC_AES_COMMAND = PAIRC_COMMAND_ENCRYPT_128;
        armed = 1;
        for (volatile int lead = 5; lead; lead--)
            continue;
        row[0] = pairc_sums_begin(&one);
        row[1] = pairc_sums_next(&two, &y);
        row[2] = pairc_sums_finish(&total);
        too_late = armed;
        while (armed)
            continue;
        if (their_run && pairc_twice_finish(&theirs) != PAIRC_OK)
            return 1;
        row[3] = y.bytes[47], row[4] = total.bytes[47], row[5] = their_status, row[6] = theirs.bytes[47];
        host_write(row, sizeof row);
    }
    return 0;
}
"""

# The statuses of the three calls and their two results; then the handler's status and result.
WHOLE, NONE = (OK, OK, OK, 3, 3), (BUSY, NOT_STARTED, NOT_STARTED, 0, 0)
CUT_EARLY, CUT_LATE = (OK, NOT_STARTED, NOT_STARTED, 0, 0), (OK, OK, NOT_STARTED, 3, 0)
REFUSED, UNSTARTED, DOUBLED = (BUSY, 0), (NOT_STARTED, 0), (OK, 8)
OUTCOMES = {
    "start": {WHOLE + REFUSED, WHOLE + DOUBLED, NONE + DOUBLED},
    "call": {WHOLE + REFUSED, WHOLE + DOUBLED},
    "next": {WHOLE + REFUSED, WHOLE + UNSTARTED, (OK, OK, OK, 7, 7, OK, 5), (OK, OK, OK, 3, 7, OK, 7)},
    "finish": {WHOLE + REFUSED, WHOLE + UNSTARTED, (*CUT_EARLY, OK, 1), (*CUT_LATE, OK, 3)},
    "poll": {(*WHOLE, status, 0) for status in (OK, BUSY, NOT_STARTED, PENDING)}
    | {(OK, ENDED, OK, 0, 1, status, 0) for status in (OK, PENDING)},
    "abort": {(*main, OK, 0) for main in (WHOLE, CUT_EARLY, CUT_LATE)},
    "restart": {NONE + DOUBLED} | {a + b for a in (WHOLE, CUT_EARLY, CUT_LATE) for b in (REFUSED, DOUBLED)},
}


class Timer:
    """Stands for the table of the AES unit's cycles. Each block takes longer than the last."""

    def __init__(self, step):
        self._delays = count(12, step)

    def __getitem__(self, key_size):
        return next(self._delays)


@pytest.fixture(scope="module", params=["chip", "software"])
def firmware(request, tmp_path_factory):
    """The file, and the cycles from one interrupt's place to the next's."""
    folder = tmp_path_factory.mktemp("interrupts")
    if request.param == "chip":
        write_headers(folder, *ASSEMBLIES)
        return build(folder, MAIN), 11
    (folder / "both.pair").write_text(SOURCE)
    for name in ("sums", "twice"):
        pairc.compile_software(folder / "both.pair", program=name).write(folder)
    return build(folder, MAIN, flags=list(map(str, folder.glob("*.o")))), 7


@pytest.mark.slow_except("chip-call", "chip-abort", "software-call")
@pytest.mark.parametrize("action", OUTCOMES)
def test_a_handlers_call_is_refused_or_falls_between_the_others(firmware, action, monkeypatch):
    elf, step = firmware
    monkeypatch.setattr(units, "AES_CYCLES", Timer(step))
    result = pairc.run_firmware(elf, input=action[0].encode(), engine="reference")
    outcomes = {tuple(result.output[at : at + 7]) for at in range(0, len(result.output), 7)}
    assert (result.status, result.faults) == (0, ())
    assert outcomes <= OUTCOMES[action]
    assert len(outcomes) >= min(3, len(OUTCOMES[action]))


WHOLE_CALL = """
#include "twice.h"
static pairc_fp two, four;
static volatile uint8_t armed;

static void handler(void)
{
    if (!armed || PAIRC_AES_STATUS == PAIRC_STATE_BUSY)
        return;
    armed = 0;
    pairc_cancel();
    pairc_twice_start(&four);
}

int main(void)
{
    two.bytes[47] = 2, four.bytes[47] = 4;
    host_on_interrupt(handler);
    PAIRC_AES_CLOCK = 1;
    for (bool too_late = false; !too_late; pairc_cancel()) {
        static pairc_fp y;
        PAIRC_AES_COMMAND = PAIRC_COMMAND_ENCRYPT_128;
        armed = 1;
        if (pairc_twice(&two, &y) == PAIRC_OK)
            host_write(y.bytes + 47, 1);
        too_late = armed;
        while (armed)
            continue;
    }
    return 0;
}
"""


def test_a_whole_call_never_gives_the_outputs_of_a_run_that_a_handler_put_in_its_place(firmware, monkeypatch):
    elf, step = firmware
    (elf.parent / "whole.c").write_text(f'#include "pairc_host.h"{WHOLE_CALL}')
    built = pairc.build_firmware([elf.parent / "whole.c", *elf.parent.glob("*.o")], elf.parent / "whole.elf")
    monkeypatch.setattr(units, "AES_CYCLES", Timer(step))
    assert set(pairc.run_firmware(built.path, engine="reference").output) == {4}


UNITS = """
#include "brief.h"
#include "drawn.h"
static volatile uint8_t heard;
static void handler(void) { heard += pairc_ready(); }
__attribute__((interrupt("machine"), aligned(4))) static void own_trap(void) { handler(); }

int main(void)
{
    static uint8_t key[16], block[32];
    uint8_t mode[2];
    host_read(mode, 2);
    host_on_interrupt(handler);
    if (mode[1])
        __asm__ volatile(".insn i 0x73, 1, x0, %0, 0x305" : : "r"(own_trap));
    for (uint32_t delay = 1; delay < 650; delay += 5) {
        uint32_t left = delay;
        if (pairc_brief_start())
            return 1;
        heard = 0;
        __asm__ volatile("1: addi %0, %0, -1\\n bnez %0, 1b" : "+r"(left));
        if (mode[0] == 'a')
            host_aes_encrypt(key, sizeof key, block, block);
        if (mode[0] == 's')
            host_sha256(key, sizeof key, block);
        if (mode[0] == 'r')
            host_random(block, 4);
        if (mode[0] == 'u') {
            PAIRC_AES_CLOCK = 1;
            PAIRC_AES_COMMAND = PAIRC_COMMAND_ENCRYPT_128;
        }
        while (!heard)
            continue;
        if (pairc_brief_finish())
            return 2;
    }
    return pairc_drawn();
}
"""


@pytest.mark.slow_except("zig")
@pytest.mark.parametrize("cc", [None, GCC], ids=["zig", "gcc"])
def test_no_units_interrupt_traps_the_host_for_ever(tmp_path, cc):
    brief = ".program brief\nclear m1[0], 1\nloop 6\nsquare m1[0], m1[0]\nnext\nhalt"
    write_headers(tmp_path, brief, ".program drawn\n.input r: Fp, random\nhalt")
    elf = build(tmp_path, UNITS, cc)
    # The coprocessor finishes inside each unit's function, with our trap and with the user's; and a unit is left alone.
    for mode in (b"a\0", b"s\0", b"r\0", b"a\1", b"s\1", b"r\1", b"u\0"):
        assert pairc.run_firmware(elf, input=mode, cycle_limit=5_000_000, engine="reference").status == 0
