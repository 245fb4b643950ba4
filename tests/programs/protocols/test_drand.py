import pytest

from support.firmware import GCC, require
from support.protocols import MALFORMED, OK, REJECTED, Firmware, flipped
from support.vectors import vector

ROUND = "*(const uint64_t *)memcpy(&(uint64_t){0}, in[1], 8)"
OPERATIONS = {
    "mainnet_chained": f"drand_verify(in[0], {ROUND}, in[3], size[3], in[2], out)",
    "quicknet": f"drand_verify_short(in[0], {ROUND}, in[2], out)",
}
FIRMWARE = Firmware(["drand"], OPERATIONS)
networks = pytest.mark.parametrize("network", OPERATIONS)


def beacons(network):
    """The arguments of each, and its randomness."""
    chain = vector(f"drand/{network}.json")
    assert len(chain["beacons"]) == 3
    for beacon in chain["beacons"]:
        texts = (chain["public_key"], beacon["signature"], beacon.get("previous_signature", ""), beacon["randomness"])
        key, signature, previous, randomness = map(bytes.fromhex, texts)
        yield (key, beacon["round"].to_bytes(8, "little"), signature, previous), randomness


@networks
def test_real_beacons_give_their_randomness(network):
    for arguments, randomness in beacons(network):
        assert [*FIRMWARE.call(network, *arguments, out=32)] == [OK, randomness]


@networks
def test_a_changed_beacon_gives_none(network):
    (key, round_, signature, previous), _ = next(beacons(network))
    changes = [
        (REJECTED, flipped(key, 0, 5), round_, signature, previous),
        (REJECTED, key, flipped(round_), signature, previous),
        (REJECTED, key, round_, flipped(signature, 0, 5), previous),
        (MALFORMED, key, round_, flipped(signature), previous),
    ]
    if previous:
        changes.append((REJECTED, key, round_, signature, flipped(previous)))
    for status, *arguments in changes:
        assert [*FIRMWARE.call(network, *arguments, out=32)] == [status, bytes(32)]


def test_an_unchained_beacon_in_g2():
    (case,) = (each for each in vector("drand/tlock_ibe.json") if each["scheme"] == "pedersen-bls-unchained")
    key, signature = bytes.fromhex(case["public_key"]), bytes.fromhex(case["signature"])
    assert FIRMWARE.call("mainnet_chained", key, case["round"].to_bytes(8, "little"), signature, b"").status == OK


def test_gcc_builds_it_too():
    require(GCC)
    arguments, randomness = next(beacons("mainnet_chained"))
    assert [*Firmware(["drand"], OPERATIONS, cc=GCC).call("mainnet_chained", *arguments, out=32)] == [OK, randomness]


@pytest.mark.slow
def test_the_host_alone_verifies_a_beacon():
    firmware = Firmware(["drand"], {"quicknet": OPERATIONS["quicknet"]}, software=True)
    arguments, randomness = next(beacons("quicknet"))
    reply = firmware.call("quicknet", *arguments, out=32, cycle_limit=1 << 32)
    assert [*reply] == [OK, randomness]
    assert reply.run.parts["coprocessor"].cycles == 0
