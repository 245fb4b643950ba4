"""An interrupt before each instruction of the driver's calls. The simulated chip takes one only between blocks."""

from itertools import count

import pytest

from support import cortex_m
from support.firmware import write_headers

OK, BUSY, NOT_STARTED = 0, 1, 3

# Values of one byte keep the calls short.
SUMS = """.program sums
.input first: Bool
.input xs: Bool, stream
.output ys: Bool, stream
.output total: Bool
move total, first
overlay 1, again
.overlay 1
again: receive m1[0], xs
branchnot done
send m1[0], ys
move total, m1[0]
jump again
done: halt"""
SAME = ".program same\n.input x: Bool\n.output y: Bool\nmove y, x\nhalt"

MAIN = """
#include "sums.h"
#include "same.h"

static const bool no = false, yes = true;
static bool y, total, theirs;
uint32_t progress;
volatile uint8_t seen[8];

void handler(void)
{
    pairc_status status = PAIRC_OK;
    HANDLER;
    seen[5] = status, seen[6] = theirs;
}

int main(void)
{
    pairc_status status;
    seen[7] = 1;
    seen[0] = pairc_sums_begin(&no);
#ifdef POLLED
    while ((status = pairc_sums_offer(&progress, &yes, &y)) == PAIRC_PENDING)
        continue;
    seen[1] = status;
    while (pairc_sums_poll() == PAIRC_PENDING)
        continue;
#else
    seen[1] = status = pairc_sums_next(&yes, &y);
#endif
    seen[2] = pairc_sums_finish(&total);
    seen[7] = 2;
    seen[3] = y, seen[4] = total;
    if (pairc_same_finish(&theirs) == PAIRC_OK)
        seen[6] = theirs;
    return 0;
}
"""

# The statuses of the three calls and their two results; then the handler's status and result.
WHOLE, NONE = (OK, OK, OK, 1, 1), (BUSY, NOT_STARTED, NOT_STARTED, 0, 0)
CUT_EARLY, CUT_LATE = (OK, NOT_STARTED, NOT_STARTED, 0, 0), (OK, OK, NOT_STARTED, 1, 0)
REFUSED, RAN = (BUSY, 0), (OK, 1)
HANDLERS = {
    "call": ("status = pairc_same(&yes, &theirs)", {WHOLE + REFUSED, WHOLE + RAN}),
    "restart": (
        "pairc_cancel(); status = pairc_same_start(&yes)",
        {NONE + RAN} | {a + b for a in (WHOLE, CUT_EARLY, CUT_LATE) for b in (REFUSED, RAN)},
    ),
}


def board(folder, handler, polled):
    rom = write_headers(folder, SUMS, SAME)[0].rom
    elf = cortex_m.build(folder, MAIN.replace("HANDLER", handler), flags=["-DPOLLED"] * polled)
    return cortex_m.Board(elf, rom, "reference")


def interrupted_runs(host, is_wanted):
    """Yields after each run, whose interrupt came one instruction later than the last's. Unicorn skips IT blocks."""
    runs = 0
    for point in count(1):
        host.reset()
        if host.run(point) is not None:
            break
        if not host.masked and is_wanted():
            host.interrupt()
            assert (host.run(100_000), host.coprocessor.faults, host.masked) == (0, [], False), point
            runs += 1
            yield
    assert runs > 500


@pytest.mark.slow_except("restart-waiting")
@pytest.mark.parametrize("polled", [False, True], ids=["waiting", "polled"])
@pytest.mark.parametrize("action", HANDLERS)
def test_one_interrupt_anywhere(tmp_path, action, polled):
    handler, allowed = HANDLERS[action]
    host = board(tmp_path, handler, polled)
    outcomes = set()
    for _ in interrupted_runs(host, lambda: host.variable("seen")[7] == 1):
        outcomes.add(tuple(host.variable("seen")[:7]))
    assert outcomes <= allowed
    assert len(outcomes) >= min(5, len(allowed))


SHARED = """
#include "sums.h"

static const bool no = false, yes = true;
static bool y, total;
static uint32_t progress;
volatile uint8_t phase, served;

void handler(void)
{
    if (phase == 1 && !y)
        served += pairc_sums_offer(&progress, &yes, &y) != PAIRC_BUSY;
    if (phase == 2)
        served += pairc_sums_poll() != PAIRC_BUSY;
}

int main(void)
{
    pairc_status status = pairc_sums_begin(&no);
    for (phase = 1; !*(volatile bool *)&y && (status == PAIRC_OK || status == PAIRC_PENDING);)
        status = pairc_sums_offer(&progress, &yes, &y);
    for (phase = 2; pairc_sums_poll() == PAIRC_PENDING;)
        continue;
    return pairc_sums_finish(&total) || !y || !total;
}
"""


@pytest.mark.slow
def test_a_handler_and_the_main_loop_may_both_poll(tmp_path):
    rom = write_headers(tmp_path, SUMS)[0].rom
    host = cortex_m.Board(cortex_m.build(tmp_path, SHARED), rom, "reference")
    answers = set()
    for _ in interrupted_runs(host, lambda: host.variable("phase")[0] in (1, 2)):
        answers.add(host.variable("served")[0])
    assert answers == {0, 1}
