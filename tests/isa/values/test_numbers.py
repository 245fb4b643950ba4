import re

import numpy as np
import pytest
from py_arkworks_bls12381 import Scalar
from py_ecc import bls12_381, bn128, optimized_bls12_381

from pairc.isa import ArrayType, BoolType, ExtensionType, PaircError, PaircWarning, WordType, encode_value
from support.value_types import BN_FP, BN_G2, FP, FP2, FP6, FQ, P, Q
from support.vectors import vector

pytestmark = pytest.mark.filterwarnings("error::pairc.PaircWarning")
WORD = WordType(P)
FP12 = ExtensionType("Fp12", FP6, 2)


def words(type_, value):
    return encode_value(type_, value, "v")


@pytest.mark.parametrize(
    ("type_", "value", "expected"),
    [
        (FP, -1, [P - 1]),
        (FQ, "-0x10", [Q - 16]),
        (FQ, "−2", [Q - 2]),
        (FQ, "-0", [0]),
        (FQ, f"{0xAB:064X}", [0xAB]),
        (FP, f"{0xAB:096x}", [0xAB]),
        (FP, f"{0xAB:0128x}", [0xAB]),
        (WORD, f"{0xAB:064x}", [0xAB]),
        # Both readings agree, or only the decimal one fits, or the length is not that of hex.
        (FQ, f"{7:064}", [7]),
        (FQ, "9" * 64, [10**64 - 1]),
        (FQ, f"{10:077}", [10]),
        (FQ, 10**63, [10**63]),
        (WordType(1 << 16), "0010", [10]),
        (FP, np.int64(5), [5]),
        (FP, np.int8(-5), [P - 5]),
        (WORD, np.uint64(2**64 - 1), [2**64 - 1]),
        (BoolType(), np.True_, [1]),
        (ArrayType(FP2, 2), np.arange(4).reshape(2, 2), [0, 1, 2, 3]),
        (ArrayType(FQ, 3), range(3), [0, 1, 2]),
        (FP, bls12_381.FQ(-3), [P - 3]),
        (FP, optimized_bls12_381.FQ(3), [3]),
        (FQ, Scalar(0x1234), [0x1234]),
        (FP2, bls12_381.FQ2([1, 2]), [1, 2]),
        (FP2, optimized_bls12_381.FQ2([1, -2]), [1, P - 2]),
        (FP2, {"c1": 2, "c0": -1}, [P - 1, 2]),
        (FP2, "0x01,0x02", [1, 2]),
        (FP2, f"{1:0128x}{2:0128x}", [1, 2]),
        (FP6, {"c0": [0, 1], "c1": {"c0": 2, "c1": 3}, "c2": [4, 5]}, list(range(6))),
        (FP12, np.arange(12).reshape(2, 3, 2), list(range(12))),
    ],
    ids=lambda value: str(getattr(value, "name", value))[:20],
)
def test_what_a_value_means(type_, value, expected):
    assert words(type_, value) == expected


@pytest.mark.parametrize(
    ("type_", "value", "message"),
    [
        (FQ, "ab" * 31, "hex needs 0x, unless it has 64 digits"),
        (FQ, "01".rjust(64, "f"), f"if these bytes are little-endian, write 0x1{'f' * 62}"),
        (FQ, f"{Q:064x}", "is too large for Fq"),
        (FQ, -Q, "is too far below 0"),
        (WORD, -1, "is negative"),
        (FQ, bytes(32), "big-endian or little-endian"),
        (FQ, np.float64(1), "a float keeps only 53 bits"),
        (FQ, np.True_, "true and false are for a Bool"),
        (FP, bn128.FQ(1), "is an element of another field than Fp"),
        (FP2, bn128.FQ2([1, 2]), "is an element of another field than Fp2"),
        (FP2, {"c0": 1, "c2": 2}, "the keys c0, c1, not an object with the keys c0, c2"),
        (FP2, {"c0": 1, "c1": P}, "`v.c1` is too large"),
        (FP2, "01" * 96, "is ambiguous: 96 bytes have c1 first for Zcash and EIP-197, and c0 first for arkworks"),
        (FP2, "01" * 128, "must be a list of 2 numbers"),
    ],
    ids=lambda value: str(getattr(value, "name", value))[:20],
)
def test_refusals_say_why(type_, value, message):
    with pytest.raises(PaircError, match=re.escape(message)):
        words(type_, value)


@pytest.mark.parametrize(("type_", "digits"), [(FQ, "12" * 32), (FQ, f"{10:064}"), (FP, f"{10:096}")], ids=range(3))
def test_digits_of_the_length_of_hex_stay_decimal_with_a_warning(type_, digits):
    with pytest.warns(PaircWarning, match=f"decimal number {int(digits)}, .* hex, for {int(digits, 16)}"):
        assert words(type_, digits) == [int(digits)]


def test_published_secret_keys_need_no_prefix():
    for case in vector("bls-signatures/sign.json"):
        key = case["input"]["privkey"]
        assert words(FQ, key.removeprefix("0x")) == [int(key, 16)]


def test_the_fp12_of_py_ecc_changes_its_basis():
    published = vector("pairing/bls12_381_generators.json")["e"]
    inverse = optimized_bls12_381.pairing(optimized_bls12_381.G2, optimized_bls12_381.G1)
    assert words(FP12, inverse.inv()) == [int(word, 16) for word in published]


def test_two_halves_become_the_six_powers_of_w():
    sextic, w = ExtensionType("Fp12", BN_G2.coordinate, 6), bn128.FQ12([0, 1] + [0] * 10)
    u = w**6 - bn128.FQ12.one() * 9
    assert u * u == -bn128.FQ12.one()
    element = sum(((u * (2 * i + 1) + w**0 * 2 * i) * w**i for i in range(6)), bn128.FQ12.zero())
    assert words(sextic, element) == list(range(12))
    assert words(BN_FP, bn128.FQ(-1)) == [bn128.field_modulus - 1]
