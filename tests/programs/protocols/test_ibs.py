from support.bls import infinity, outside_subgroup, secret_key
from support.groups import Q
from support.protocols import MALFORMED, OK, REJECTED, Firmware, flipped, on_host
from support.schemes import G2, ibs_identity, ibs_sign, ibs_verify, times

OPERATIONS = {
    "master_key": "ibs_master_key(in[0], out)",
    "extract": "ibs_extract(in[0], in[1], size[1], out)",
    "sign": "ibs_sign(in[0], in[1], size[1], in[2], size[2], out)",
    "verify": "ibs_verify(in[0], in[1], size[1], in[2], size[2], in[3])",
}
call = Firmware(["ibs"], OPERATIONS).call
SECRET, IDENTITY, MESSAGE = secret_key("authority"), b"alice@example.org", b"open the gate"
MASTER, KEY = times(SECRET, G2), times(SECRET, ibs_identity(IDENTITY))
SIGNATURE = ibs_sign(KEY, IDENTITY, MESSAGE, 12345)


def verify(master=MASTER, identity=IDENTITY, message=MESSAGE, signature=SIGNATURE):
    return call("verify", master, identity, message, signature).status


def test_the_authoritys_keys_are_the_oracles():
    assert [*call("master_key", SECRET, out=96)] == [OK, MASTER]
    assert [*call("extract", SECRET, IDENTITY, out=48)] == [OK, KEY]
    for bad in (bytes(32), Q.to_bytes(32)):
        assert call("master_key", bad).status == call("extract", bad, IDENTITY).status == MALFORMED


def test_signatures_go_to_and_from_the_oracle():
    for identity, message in ((IDENTITY, MESSAGE), (b"", b""), (b"i" * 300, b"m" * 1000)):
        key = times(SECRET, ibs_identity(identity))
        status, signature = call("sign", key, identity, message, out=96)
        assert status == OK
        assert ibs_verify(MASTER, identity, message, signature)
        assert not ibs_verify(MASTER, identity, message + b"!", signature)
        assert verify(MASTER, identity, message, ibs_sign(key, identity, message, Q - 1)) == OK


def test_a_nonce_is_fresh_even_if_the_entropy_is_not_and_takes_one_path():
    cases = [(KEY, MESSAGE, 1), (KEY, MESSAGE, 2), (KEY, flipped(MESSAGE), 1), (times(2, KEY), MESSAGE, 1)]
    replies = [call("sign", key, IDENTITY, message, out=96, seed=seed) for key, message, seed in cases]
    assert len({reply.out[:48] for reply in replies}) == len(cases)
    assert len({(reply.run.path, reply.run.cycles) for reply in replies}) == 1


def test_any_change_is_rejected():
    assert verify() == OK
    assert verify(master=G2) == verify(identity=b"eve") == verify(message=flipped(MESSAGE)) == REJECTED
    for changed in (flipped(SIGNATURE, 0, 5), flipped(SIGNATURE, 48, 5), SIGNATURE[48:] + SIGNATURE[:48]):
        assert verify(signature=changed) == REJECTED
    assert verify(signature=ibs_sign(times(SECRET, ibs_identity(b"eve")), IDENTITY, MESSAGE, 1)) == REJECTED


def test_every_point_is_checked():
    for bad in (outside_subgroup, infinity, bytes):
        assert verify(master=bad(96)) == MALFORMED
        assert verify(signature=bad(48) + SIGNATURE[48:]) == verify(signature=SIGNATURE[:48] + bad(48)) == MALFORMED
        assert call("sign", bad(48), IDENTITY, MESSAGE).status == MALFORMED


def test_the_host_alone_signs_or_verifies():
    signer = on_host("ibs", OPERATIONS, "master_key", "extract", "sign")
    status, signature = signer("sign", KEY, IDENTITY, MESSAGE, out=96)
    assert [status, signature] == [*call("sign", KEY, IDENTITY, MESSAGE, out=96)]
    assert on_host("ibs", OPERATIONS, "verify")("verify", MASTER, IDENTITY, MESSAGE, signature).status == OK
