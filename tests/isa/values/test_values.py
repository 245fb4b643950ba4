import re
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st
from py_arkworks_bls12381 import G1Point, G2Point, Scalar
from py_ecc import bls12_381 as oracle
from py_ecc.bls.hash import expand_message_xmd

from pairc.isa import (
    ArrayType,
    BoolType,
    PaircError,
    PointType,
    RecordType,
    WordType,
    decode_value,
    default_words,
    encode_value,
    size_of,
)
from pairc.isa.values.hashing import expand_message
from support.value_types import FP, FP2, FP6, FQ, G1, G2, JUBJUB, JUBJUB_D, P, Q, words_of
from support.vectors import vector

RECORD = RecordType("R", (("ok", BoolType()), ("n", WordType(10)), ("ps", ArrayType(G1, 2))))


def padded(number):
    return f"0x{number:096x}"


@pytest.mark.parametrize(
    ("type_", "value", "words"),
    [
        (FP, padded(P - 1), [P - 1]),
        (FQ, f"0x{7:064x}", [7]),
        (FP6, [padded(n) for n in range(6)], list(range(6))),
        (G2, {"x": [padded(1), padded(2)], "y": [padded(3), padded(4)]}, [1, 2, 3, 4]),
        (JUBJUB, {"x": f"0x{0:064x}", "y": f"0x{1:064x}"}, [0, 1]),
        (RECORD, {"ok": True, "n": 9, "ps": ["infinity", {"x": padded(5), "y": padded(6)}]}, [1, 9, 0, 0, 5, 6]),
        (WordType(1 << 64), "0x10", [16]),
    ],
)
def test_json_forms_go_both_ways(type_, value, words):
    assert (encode_value(type_, value, "v"), decode_value(type_, words)) == (words, value)
    assert encode_value(type_, decode_value(type_, words, integers=True), "v") == words


@pytest.mark.parametrize("value", [171, "171", "0171", " 171\n", "0xab", "0XAB", "0x00Ab"])
def test_a_number_may_be_written_in_many_ways(value):
    assert encode_value(FP, value, "v") == [171]


def test_other_input_forms():
    assert encode_value(G1, "Generator", "p") == list(words_of(oracle.G1))
    assert encode_value(JUBJUB, "infinity", "p") == [0, 1]
    assert encode_value(G2, ((1, 2), (3, 4)), "p") == [1, 2, 3, 4]
    assert encode_value(ArrayType(BoolType(), 2), ["TRUE", False], "b") == [1, 0]
    assert encode_value(FP, P, "v", trusted=True) == [P]
    assert default_words(RecordType("R", (("a", FP2), ("b", RECORD)))) == [1, 0, 1, 1, *G1.generator * 2]


@pytest.mark.parametrize(
    ("type_", "value", "message"),
    [
        (FP, P, "`v` is too large for Fp"),
        *((FP, value, "`v` must be a number") for value in ("ab", "", "1e3", 1.0, True, None, [1], "٣", "9" * 5000)),
        (FP6, [[0, 0]] * 4, "`v` must be a list of 6 numbers for Fp6, not a list of 4"),
        (BoolType(), 1, "`v` must be true or false"),
        (G2, {"x": [0, 0], "y": [0, P]}, "`v.y[1]` is too large for Fp2"),
        (G1, {"x": 0}, "the keys x, y, not an object with the keys x"),
        (G1, "generater", "did you mean `generator`?"),
        (PointType("E", FP, "weierstrass", (0, 0)), "generator", "E has none"),
        (PointType("E", FQ, "weierstrass", (0, 0)), "80" + "00" * 31, "no such encoding"),
        (PointType("E", FQ, "edwards", (0, 1)), "00" * 32, "no such encoding"),
        (RECORD, {"ok": True, "n": 10, "ps": []}, "`v.n` is too large for Word"),
        (G1, "c0" + "00" * 46 + "01", "the infinity flag, and other bits too"),
        (G1, "e0" + "00" * 47, "the infinity flag, and other bits too"),
        (G1, f"{G1.generator[0]:096x}", "compression flag is clear"),
        (G1, f"{1 << 383 | P:096x}", "x is not below the modulus"),
        (G2, f"{1 << 383:096x}{P:096x}", "x is not below the modulus"),
        (G1, f"{1 << 383 | 1:096x}", "no point of the curve has its x"),
        (G2, "c0" + "00" * 47, "it has 48 bytes, not 96"),
        (JUBJUB, Q.to_bytes(32, "little"), "y is not below the modulus"),
        (JUBJUB, (1 << 255 | 1).to_bytes(32, "little"), "no point of the curve has its y and its sign"),
        (ArrayType(FP, 2), {"message": "abc", "dst": "D"}, "`v.message` must be hex"),
        (ArrayType(FP, 2), {"message": "", "dst": 5}, "`v.dst` must be text"),
        (ArrayType(FP, 2), {"message": "", "dst": ""}, "forbids an empty `dst`"),
        (ArrayType(FP, 128), {"message": "", "dst": "D"}, "8160 at most"),
    ],
    ids=lambda value: str(getattr(value, "name", value))[:20],
)
def test_refusals_name_the_part_at_fault(type_, value, message):
    with pytest.raises(PaircError, match=re.escape(message)):
        encode_value(type_, value, "v")


@pytest.mark.parametrize("k", [0, 1, 2, 3, 5, 0xC0FFEE, Q - 1])
def test_points_that_arkworks_compresses_are_those_of_py_ecc(k):
    for type_, theirs, generator in ((G1, G1Point(), oracle.G1), (G2, G2Point(), oracle.G2)):
        encoding = bytes((theirs * Scalar(k)).to_compressed_bytes())
        point = oracle.neg(generator) if k == Q - 1 else oracle.multiply(generator, k)
        expected = list(words_of(point) if point else type_.identity)
        assert [encode_value(type_, each, "p") for each in (encoding, "0x" + encoding.hex().upper())] == [expected] * 2


@pytest.mark.parametrize(("type_", "key"), [(G1, "pubkey"), (G2, "signature")], ids=["G1", "G2"])
def test_published_deserialisation_cases(type_, key):
    for case in vector(f"bls-signatures/deserialization_{type_.name}.json"):
        try:
            decoded = bool(encode_value(type_, case["input"][key], "p"))
        except PaircError:
            decoded = False
        # These lie on the curve, (0, 2) among them; the subgroup is for the image's check to refuse.
        outside = f"not_in_{type_.name}" in case["name"] or case["input"][key] == "80" + "00" * 47
        assert decoded == (case["output"] or outside), case["name"]


def test_published_jubjub_generators():
    *_, row = vector("jubjub/sapling_generators.json")
    for encoding in row:
        x, y = encode_value(JUBJUB, encoding, "p")
        assert (y * y - x * x - 1 - JUBJUB_D * x * x * y * y) % Q == 0
        assert (x % 2 << 255 | y).to_bytes(32, "little").hex() == encoding


@pytest.mark.parametrize(("group", "field"), [("G1", FP), ("G2", FP2)])
@pytest.mark.parametrize("kind", ["RO", "NU"])
def test_published_hashes_to_fields(group, field, kind):
    suite = vector(f"rfc9380/BLS12381{group}_XMD_SHA-256_SSWU_{kind}_.json")
    for case in suite["vectors"]:
        value = {"message": case["msg"].encode().hex(), "dst": suite["dst"]}
        expected = [int(word, 16) for element in case["u"] for word in element.split(",")]
        assert encode_value(ArrayType(field, len(case["u"])), value, "u") == expected


def test_published_expansions_with_an_oversize_tag():
    suite = vector("rfc9380/expand_message_xmd_SHA256_256.json")
    for case in suite["tests"]:
        uniform = expand_message(case["msg"].encode(), suite["DST"].encode(), int(case["len_in_bytes"], 16))
        assert uniform.hex() == case["uniform_bytes"]


@given(st.binary(), st.binary(min_size=1, max_size=255), st.integers(1, 8160))
def test_expansion_agrees_with_py_ecc(message, tag, length):
    assert expand_message(message, tag, length) == expand_message_xmd(message, tag, length, sha256)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary(min_size=48, max_size=48),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "y", "message", "dst"]), inner),
    max_leaves=5,
)


@given(JSON)
def test_any_value_is_encoded_or_refused_by_name(value):
    for type_ in (FP, FP2, G1, G2, JUBJUB, RECORD, ArrayType(FP2, 2), BoolType()):
        try:
            assert len(encode_value(type_, value, "v")) == size_of(type_)
        except PaircError as error:
            assert "the input `v" in str(error)
