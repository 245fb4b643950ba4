import pytest

from pairc.isa import PaircError, encode_value
from pairc.isa.values import conversion
from pairc.isa.values.plain_hex import plain_hex_words
from support.value_types import BN_G2, FP, FP2, P

X, Y = (list(map(hex, BN_G2.generator[first : first + 2])) for first in (0, 2))
PLAIN = [
    (FP, hex(P - 1)),
    (FP2, ["0x0", "0x2"]),
    (BN_G2, {"y": Y, "x": X}),
    (BN_G2, {"x": X[::-1], "y": Y[::-1]}),
]
OTHERS = [
    *((FP, each) for each in (hex(P), "0x", "0x1_0", "10", "0x1\n", b"0x1", ["0x1"])),
    *((FP2, each) for each in ([], ["0x1"], ["0x1", 2], ["0x1", hex(P)], "0x1")),
    *((BN_G2, each) for each in ({"x": X}, {"x": X, "y": []}, {"x": X, "y": Y, "z": Y})),
]


def outcome(type_, value, trusted):
    try:
        return encode_value(type_, value, "v", trusted=trusted)
    except PaircError as error:
        return str(error)


@pytest.mark.parametrize("trusted", [False, True])
def test_the_short_way_gives_what_the_long_one_does(monkeypatch, trusted):
    assert [case for case in PLAIN + OTHERS if plain_hex_words(*case)] == PLAIN
    short = [outcome(*case, trusted) for case in PLAIN + OTHERS]
    monkeypatch.setattr(conversion, "plain_hex_words", lambda type_, value: None)
    assert short == [outcome(*case, trusted) for case in PLAIN + OTHERS]
