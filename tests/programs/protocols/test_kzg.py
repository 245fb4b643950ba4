import pytest

from support.bls import infinity, outside_subgroup
from support.groups import SCALARS, Q
from support.protocols import MALFORMED, OK, REJECTED, Firmware, flipped, on_host
from support.schemes import G1, kzg_opening

OPERATIONS = {"verify": "kzg_verify(in[0], in[1], in[2], in[3], in[4])"}
FIRMWARE = Firmware(["kzg"], OPERATIONS)
TAU, POLYNOMIAL = SCALARS[-1], SCALARS[-6:-1]
OPENING = kzg_opening(TAU, POLYNOMIAL, 12345)
SETUP, COMMITMENT, Z, Y, PROOF = range(5)


def verify(opening, changes=None):
    return FIRMWARE.call("verify", *(dict(enumerate(opening)) | (changes or {})).values()).status


@pytest.mark.parametrize(
    ("polynomial", "z"),
    [
        pytest.param(POLYNOMIAL, 12345, id="ordinary"),
        pytest.param(POLYNOMIAL, 0, id="at 0"),
        pytest.param(POLYNOMIAL, Q - 1, id="at -1"),
        pytest.param(POLYNOMIAL, TAU, id="at tau"),
        pytest.param([1, -7], 7, id="at a root"),
        pytest.param([Q - 1], 7, id="infinite proof"),
        pytest.param([1, -TAU], 7, id="infinite commitment"),
        pytest.param([0], 7, id="both infinite"),
    ],
)
def test_an_opening_holds_for_its_value_alone(polynomial, z):
    opening = kzg_opening(TAU, polynomial, z)
    assert verify(opening) == OK
    assert verify(opening, {Y: ((int.from_bytes(opening[Y]) + 1) % Q).to_bytes(32)}) == REJECTED


def test_a_changed_opening_is_rejected():
    assert verify(OPENING, {Z: flipped(OPENING[Z])}) == REJECTED
    for place in (SETUP, COMMITMENT, PROOF):
        assert verify(OPENING, {place: flipped(OPENING[place], 0, 5)}) == REJECTED
    for other in (G1, infinity(48)):
        assert verify(OPENING, {PROOF: other}) == REJECTED


def test_every_point_and_scalar_is_checked():
    for place in (SETUP, COMMITMENT, PROOF):
        for bad in (outside_subgroup(len(OPENING[place])), flipped(OPENING[place], 0, 7)):
            assert verify(OPENING, {place: bad}) == MALFORMED
    for place in (Z, Y):
        assert verify(OPENING, {place: (int.from_bytes(OPENING[place]) + Q).to_bytes(32)}) == MALFORMED
    assert verify(kzg_opening(0, POLYNOMIAL, 7)) == MALFORMED


def test_the_host_alone_verifies():
    assert on_host("kzg", OPERATIONS, "verify")("verify", *OPENING).status == OK
