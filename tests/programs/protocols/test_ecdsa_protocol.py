"""One firmware with both curves, against `cryptography`."""

from hashlib import sha256

import pytest

from support.ecdsa import CURVES, P256, compressed, numbers, uncompressed
from support.protocols import MALFORMED, OK, POLLING, REJECTED, Firmware, flipped

EACH_CURVE = pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
CALLS = {
    "generate": "@generate_key(out); return @public_key(out, out + 32);",
    "public": "@public_key(in[0], out)",
    "decompress": "@decompress_key(in[0], out)",
    "sign": "@sign(in[0], in[1], size[1], out)",
    "sign_digest": "@sign_digest(in[0], in[1], out)",
    "verify": "@verify(in[0], in[1], size[1], in[2])",
    "verify_digest": "@verify_digest(in[0], in[1], in[2])",
    "poll": "POLLED(@verify_start(&job, in[0], in[1], size[1], in[2]))",
}
OPERATIONS = {
    f"{curve.name}_{name}": code.replace("@", f"ecdsa_{curve.name}_")
    for curve in CURVES
    for name, code in CALLS.items()
}
OPERATIONS["alternate"] = """return ecdsa_p256_sign(in[0], in[3], size[3], out)
    || ecdsa_secp256k1_sign(in[0], in[3], size[3], out + 64) || ecdsa_p256_verify(in[1], in[3], size[3], out)
    || ecdsa_secp256k1_verify(in[2], in[3], size[3], out + 64);"""
FIRMWARE = Firmware(["ecdsa"], OPERATIONS, text=POLLING)
SECRET = 0xC9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721


def call(curve, name, *arguments, **options):
    return FIRMWARE.call(f"{curve.name}_{name}", *arguments, **options)


def signature(curve, message):
    return numbers(*curve.sign(SECRET, sha256(message).digest()))


def test_one_firmware_alternates_between_the_curves():
    keys = [uncompressed(curve.public(SECRET)) for curve in CURVES]
    expected = b"".join(signature(curve, b"sample") for curve in CURVES)
    assert tuple(FIRMWARE.call("alternate", numbers(SECRET), *keys, b"sample", out=128)) == (OK, expected)


@EACH_CURVE
def test_keys(curve):
    status, pair = call(curve, "generate", out=97)
    key = curve.public(int.from_bytes(pair[:32]))
    assert (status, pair[32:]) == (OK, uncompressed(key))
    for point in (key, curve.times(-1, key)):
        assert tuple(call(curve, "decompress", compressed(point), out=65)) == (OK, uncompressed(point))
    off_the_curve = next(x for x in range(1, 50) if curve.first_point(x)[0] != x)
    for bad in (
        b"\4" + numbers(key[0]),
        b"\2" + numbers(off_the_curve),
        b"\3" + numbers(curve.first_point(1)[0] + curve.p),
    ):
        assert call(curve, "decompress", bad, out=65).status == MALFORMED
    for secret in (0, curve.n):
        assert call(curve, "public", numbers(secret), out=65).status == MALFORMED
        assert call(curve, "sign", numbers(secret), b"", out=64).status == MALFORMED


@EACH_CURVE
def test_signatures_of_any_digest_are_the_oracles_and_take_one_time(curve):
    cycles = set()
    for secret, digest in ((1, 0), (curve.n - 1, curve.n), (SECRET, 2**256 - 1), (2**128, curve.n - 1)):
        expected = numbers(*curve.sign(secret, numbers(digest)))
        reply = call(curve, "sign_digest", numbers(secret), numbers(digest), out=64)
        assert tuple(reply) == (OK, expected)
        assert call(curve, "verify_digest", uncompressed(curve.public(secret)), numbers(digest), expected).status == OK
        cycles.add(reply.run.cycles)
    assert len(cycles) == 1


def test_a_first_nonce_above_the_order_is_passed_over():
    # The message is from C2SP's collection of vectors, CCTV.
    message = b"wv[vnX"
    assert tuple(call(P256, "sign", numbers(SECRET), message, out=64)) == (OK, signature(P256, message))


@EACH_CURVE
@pytest.mark.parametrize("verify", ["verify", "poll"])
def test_verdicts(curve, verify):
    message = bytes(range(100))
    key, good = uncompressed(curve.public(SECRET)), signature(curve, message)

    def verdict(key, signature, message=message):
        return call(curve, verify, key, message, signature).status

    assert verdict(key, good) == OK
    assert verdict(key, good, message[1:]) == verdict(key, flipped(good)) == REJECTED
    for bad in (numbers(0), numbers(curve.n)):
        assert verdict(key, bad + good[32:]) == verdict(key, good[:32] + bad) == MALFORMED
    x, y = curve.first_point(1)
    for bad in (flipped(key), flipped(key, 0), uncompressed((0, 0)), uncompressed((x + curve.p, y))):
        assert verdict(bad, good) == MALFORMED
