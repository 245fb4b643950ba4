"""`_poll` and `_offer`, from a main loop and from the coprocessor's interrupt. The same C runs as software."""

import struct
from hashlib import sha256

import pytest
from py_arkworks_bls12381 import G1Point, G2Point, Scalar
from py_ecc.bls.hash_to_curve import hash_to_field_FQ2

import pairc
from support.firmware import COMPILERS, build

OK, BUSY, NOT_STARTED, ENDED, PENDING = 0, 1, 3, 4, 8

SOURCE = """use bls12_381;
program sums(first: Fp, xs: Fp[], ys: Fp[]) -> (zs: Fp[], total: Fp) {
    total = first;
    for x, y in xs, ys { total += x * y; zs.push(total); }
}
program doubles(xs: Fp[300]) -> (ys: Fp[300]) { for i in 0..300 { ys[i] = xs[i] + xs[i]; } }
"""
MAIN = """
#include "sums.h"
#include "doubles.h"

static pairc_fp x[300], y[300], z[3], total;
static uint32_t progress;
static volatile uint8_t rounds, ended;
static void report(pairc_status status) { uint8_t byte = status; host_write(&byte, 1); }

static void advance(void)
{
    if (rounds < 3)
        rounds += pairc_sums_offer(&progress, &x[rounds], &y[rounds], &z[rounds]) == PAIRC_OK;
    else
        ended = pairc_sums_poll() == PAIRC_OK;
}

int main(void)
{
    uint8_t mode;
    pairc_status status;
    host_read(&mode, 1);
    for (int i = 0; i < 300; i++)
        x[i].bytes[47] = (i + 2) % 100, y[i].bytes[47] = 5;
    if (mode == 'a') {
        report(pairc_doubles_start());
        while ((status = pairc_doubles_poll(x, y)) == PAIRC_PENDING)
            continue;
        report(status);
        report(pairc_doubles_finish(x, y));
        for (int i = 0; i < 300; i++)
            host_write(&y[i].bytes[47], 1);
        return 0;
    }
    if (mode == 'o') {
        report(pairc_sums_poll());
        report(pairc_sums_offer(&progress, x, y, z));
        pairc_sums_begin(x);
        report(pairc_doubles_poll(x, y));
        while (pairc_sums_poll() == PAIRC_PENDING)
            continue;
        report(pairc_sums_poll());
        report(pairc_sums_offer(&progress, x, y, z));
        report(pairc_sums_finish(&total));
        report(pairc_sums_poll());
        return progress;
    }
    if (mode == 'x' || mode == 'y') {
        pairc_sums_begin(x);
        report(pairc_sums_next(x, y, z));
        report(pairc_sums_next(mode == 'x' ? 0 : x, mode == 'y' ? 0 : y, z + 1));
        report(pairc_sums_finish(&total));
        host_write(&total.bytes[47], 1);
        return z[1].bytes[47];
    }
    if (mode == 'i')
        host_on_interrupt(advance);
    report(pairc_sums_begin(x));
    while (!ended)
        if (mode == 'l')
            advance();
    report(pairc_sums_finish(&total));
    for (int i = 0; i < 3; i++)
        host_write(&z[i].bytes[47], 1);
    host_write(&total.bytes[47], 1);
    return progress;
}
"""


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    files = {}
    for kind, compiler in (("chip", pairc.compile), ("software", pairc.compile_software)):
        folder = tmp_path_factory.mktemp(kind)
        (folder / "both.pair").write_text(SOURCE)
        for name in ("sums", "doubles"):
            compiler(folder / "both.pair", program=name).write(folder)
        files[kind] = build(folder, MAIN, flags=list(map(str, folder.glob("*.o"))))

    def output(kind, mode):
        result = pairc.run_firmware(files[kind], input=mode)
        assert (result.status, result.faults) == (0, ())
        return list(result.output)

    return output


@pytest.mark.parametrize(("kind", "mode"), [("chip", b"l"), ("chip", b"i"), ("software", b"l")])
def test_streams_move_with_no_wait(firmware, kind, mode):
    assert firmware(kind, mode) == [OK, OK, 12, 27, 47, 47]


@pytest.mark.parametrize("kind", ["chip", "software"])
def test_polling_feeds_a_large_array(firmware, kind):
    assert firmware(kind, b"a") == [OK, OK, OK, *(2 * ((i + 2) % 100) for i in range(300))]


@pytest.mark.parametrize("kind", ["chip", "software"])
def test_polls_out_of_order_do_no_harm(firmware, kind):
    assert firmware(kind, b"o") == [NOT_STARTED, NOT_STARTED, NOT_STARTED, OK, ENDED, OK, NOT_STARTED]


@pytest.mark.parametrize("kind", ["chip", "software"])
@pytest.mark.parametrize("ended", [b"x", b"y"])
def test_the_loop_ends_with_whichever_stream_ends_first(firmware, kind, ended):
    assert firmware(kind, ended) == [OK, ENDED, OK, 12]


TIMED = """
#include "bls_verify.h"
static struct { pairc_g1 key; pairc_fp2 u[2]; pairc_g2 signature; } given;
static uint32_t longest[3];
#define TIMED(n, call) do { \\
    uint64_t began = host_cycles(); \\
    status = call; \\
    uint32_t taken = (uint32_t)(host_cycles() - began); \\
    longest[n] = taken > longest[n] ? taken : longest[n]; \\
} while (0)

int main(void)
{
    pairc_status status;
    bool ok = false;
    host_read(&given, sizeof given);
    TIMED(0, pairc_bls_verify_start(&given.key, given.u, &given.signature));
    do {
        for (volatile int other_work = 300; other_work; other_work--)
            continue;
        TIMED(1, pairc_bls_verify_poll());
    } while (status == PAIRC_PENDING);
    TIMED(2, pairc_bls_verify_finish(&ok));
    host_write(longest, sizeof longest);
    return status || !ok;
}
"""


@pytest.mark.slow
@COMPILERS
def test_no_call_of_a_polled_verification_is_long(tmp_path, cc):
    program = pairc.compile("bls_verify", validate=False)
    assert len(program.image.program.overlays) > 1
    program.write(tmp_path)
    key, signature = G1Point() * Scalar(7), G2Point.hash_to_curve(b"yes", b"TAG") * Scalar(7)
    u = b"".join(int(c).to_bytes(48) for each in hash_to_field_FQ2(b"yes", 2, b"TAG", sha256) for c in each.coeffs)
    given = bytes(key.to_xy_bytes_be()) + u + bytes(signature.to_xy_bytes_be())
    result = pairc.run_firmware(build(tmp_path, TIMED, cc), input=given)
    assert result.status == 0
    assert 0 < max(struct.unpack("<3I", result.output)) <= 20_000 < result.cycles / 100
