import re

import blspy
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from hypothesis import given
from hypothesis import strategies as st
from py_arkworks_bls12381 import G1Point, G2Point, Scalar
from py_ecc import bls12_381 as plain
from py_ecc import bn128
from py_ecc import optimized_bls12_381 as optimized
from py_ecc.secp256k1 import secp256k1

from pairc.isa import (
    FieldType,
    PaircError,
    PaircWarning,
    PointType,
    compressing_points,
    decode_value,
    encode_value,
    strictly,
)
from pairc.isa.values.curves import curve_of
from support.pairing_curves import encoded
from support.value_types import BN_G1, BN_G2, G1, G2, JUBJUB, JUBJUB_BASE, P, Q, words_of
from support.vectors import vector

GROUPS = [(G1, G1Point, plain.G1, optimized.G1), (G2, G2Point, plain.G2, optimized.G2)]
SECP256K1 = PointType("Secp256k1", FieldType("Fp", secp256k1.P), "weierstrass", (0, 0), secp256k1.G, (7,))
X, Y = G1.generator


def words(type_, value):
    return encode_value(type_, value, "p")


def compressed(type_, point):
    with compressing_points():
        return decode_value(type_, point)


def joined(numbers, length=48, order="big"):
    return b"".join(number.to_bytes(length, order) for number in numbers)


def zcash(numbers):
    """The uncompressed form, as the notes on serialization of the crate bls12_381 give it."""
    if not any(numbers):
        return b"\x40".ljust(48 * len(numbers), b"\0")
    return joined(numbers if len(numbers) == 2 else [numbers[index] for index in (1, 0, 3, 2)])


@pytest.mark.parametrize("k", [0, 1, 2, 3, 0xC0FFEE])
@pytest.mark.parametrize(("type_", "arkworks", "affine", "projective"), GROUPS, ids=["G1", "G2"])
def test_every_form_of_a_multiple(type_, arkworks, affine, projective, k):
    point, theirs = plain.multiply(affine, k), arkworks() * Scalar(k)
    expected = list(words_of(point) if point else type_.identity)
    short = bytes(theirs.to_compressed_bytes())
    chia = (blspy.G1Element if type_ is G1 else blspy.G2Element).from_bytes(short)
    x, y, z = optimized.multiply(projective, k)
    forms = [point, (x, y, z), theirs, chia, bytearray(short), zcash(expected), joined(expected, 64).hex()]
    if k:
        as_lists = [[words_of([axis]) for axis in axes] for axes in ((x, y, z), (x * z, y * z * z, z))]
        forms += [[axis if type_ is G2 else axis[0] for axis in axes] for axes in as_lists]
    for form in forms:
        assert words(type_, form) == expected, form
    assert compressed(type_, expected) == f"0x{bytes(chia).hex()}"


def test_the_uncompressed_points_of_arkworks():
    assert words(G1, bytes(G1Point().to_xy_bytes_be())) == [X, Y]
    for type_, encoding, reading in (
        (G1, G1Point().to_xy_bytes_le(), "96 bytes are big-endian, but these are a point if little-endian"),
        (G2, G2Point().to_xy_bytes_be(), "with c1 first, but these are a point if big-endian with c0 first"),
    ):
        with pytest.raises(PaircError, match=reading):
            words(type_, bytes(encoding))


def test_the_points_of_snarkjs():
    assert words(G1, [str(X), str(Y), "1"]) == [X, Y]
    assert words(G1, ["0", "1", "0"]) == [0, 0]
    assert words(G2, [["0", "0"], ["1", "0"], ["0", "0"]]) == [0] * 4
    assert words(JUBJUB, [*(3 * word % Q for word in JUBJUB_BASE), 3]) == list(JUBJUB_BASE)


def test_hex_may_be_broken_into_lines():
    assert words(G1, f" 0x{X:096x}\r\n  {Y:096X}\n") == [X, Y]


@pytest.mark.parametrize(
    ("type_", "value", "message"),
    [
        (G1, joined([X | 0x80 << 376, Y]), "flags that only a compressed point or infinity may have"),
        (G1, joined([X | 0x40 << 376, Y]), "flags that only"),
        (G1, joined([X | 0x20 << 376, Y]), "flags that only"),
        (G1, joined([0x40 << 376, 1]), "flags that only"),
        (G1, joined([0x60 << 376, 0]), "flags that only"),
        (G1, bytes(96), "infinity begins with the flag 40"),
        (G1, joined([X, Y + P]), "a coordinate is not below the modulus"),
        (G1, joined([X, Y + 1]), "is not an uncompressed G1: it is no point of the curve"),
        (G1, joined([X + P, Y], 64), "a coordinate is not below the modulus"),
        (G1, joined([X, Y | 1 << 384], 64), "the padding before a coordinate is not zero"),
        (G1, joined([X << 128, Y << 128], 64), "the padding"),
        (G1, joined([X, Y + 1], 64), "no point of the curve"),
        (G1, bytes(97), "it has 97 bytes, not 48 (uncompressed, 96 or 128)"),
        (G2, joined([G2.generator[index] for index in (1, 0, 3, 2)], 64), "a point if big-endian with c1 first"),
        (G2, [G2.generator[1::-1], G2.generator[:1:-1]], "is on the curve with c1 first"),
        (BN_G2, joined(BN_G2.generator, 32), "a point if big-endian with c0 first"),
        (BN_G1, joined([1, 3], 32), "no point of the curve"),
        (BN_G1, joined([1 + bn128.field_modulus, 2], 32), "not below the modulus"),
        (G1, [X, Y, 2], "is not on the curve of G1 if it is projective, (x/z, y/z), or if Jacobian"),
        (G1, [X, Y, 0], "has z = 0, like infinity, but not its x and y"),
        (G1, [0, 0, 1], "is not on the curve"),
        (G1, [X, Y, P + 1], "`p.z` is too large"),
        (G1, [X, Y, 1, 1], "the keys x, y, not a list of 4"),
        (G1, bn128.G1, "another field"),
        (JUBJUB, [0, 1, 0], "z = 0, which no point of an Edwards curve has"),
        (JUBJUB, None, "must be a point"),
    ],
    ids=lambda value: str(getattr(value, "name", value))[:20],
)
def test_refusals_say_why(type_, value, message):
    with pytest.raises(PaircError, match=re.escape(message)):
        words(type_, value)


def test_three_coordinates_that_are_a_point_in_both_ways():
    p, b = 103, 5
    curve = PointType("E", FieldType("F", p), "weierstrass", (0, 0), b=(b,))
    triple = next(
        (x, y, z)
        for z in range(2, p)
        for x in range(1, p)
        for y in range(1, p)
        if (y * y * z - x**3 - b * z**3) % p == (y * y - x**3 - b * z**6) % p == 0
    )
    with pytest.raises(PaircError, match=r"is ambiguous: it is one point if projective.*another if Jacobian"):
        words(curve, triple)


@pytest.mark.parametrize(("type_", "arkworks"), [(G1, G1Point), (G2, G2Point)], ids=["G1", "G2"])
@given(data=st.data())
def test_a_changed_bit_is_judged_as_arkworks_judges_it(type_, arkworks, data):
    encoding = bytearray((arkworks() * Scalar(data.draw(st.integers(1, Q - 1)))).to_compressed_bytes())
    encoding[data.draw(st.sampled_from([0, 1, 47, -1]))] ^= 1 << data.draw(st.sampled_from([0, 1, 4, 5, 7]))
    try:
        theirs = arkworks.from_compressed_bytes_unchecked(bytes(encoding))
    except ValueError:
        with pytest.raises(PaircError):
            words(type_, encoding)
    else:
        assert joined(words(type_, encoding)) == bytes(theirs.to_xy_bytes_be())


@pytest.mark.parametrize(("type_", "generator"), [(BN_G1, bn128.G1), (BN_G2, bn128.G2)], ids=["G1", "G2"])
@pytest.mark.filterwarnings("ignore:.*could be arkworks's")
def test_two_flags_go_both_ways(type_, generator):
    for point in (None, generator, bn128.neg(generator), bn128.multiply(generator, 5)):
        expected = list(words_of(point) if point else type_.identity)
        encoding = encoded(expected, bn128.field_modulus)
        assert (words(type_, encoding), compressed(type_, expected)) == (expected, f"0x{encoding.hex()}")


def as_arkworks(numbers):
    """ark-ec's `serialize_with_mode`: x is little-endian with c0 first, and the top bit is set if y > −y."""
    x, y = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
    is_larger = y[::-1] > [-each % bn128.field_modulus for each in y[::-1]]
    return joined([*x[:-1], x[-1] | is_larger << 255], 32, "little")


def test_no_g1_of_arkworks_passes_silently_for_another():
    point, refused = None, []
    for _ in range(24):
        point = bn128.add(point, bn128.G1)
        expected = list(words_of(point))
        with pytest.raises(PaircError, match="arkworks's little-endian") as caught, strictly():
            words(BN_G1, as_arkworks(expected))
        *first, second = (words(BN_G1, each) for each in re.findall(r"0x\w+", str(caught.value)))
        assert second == expected
        if first:
            with pytest.warns(PaircWarning, match="`p` is read as gnark-crypto's"):
                assert [words(BN_G1, as_arkworks(expected))] == first != [expected]
        refused.append(not first)
    assert any(refused) and not all(refused)


def test_a_refused_g2_of_arkworks_is_named():
    with pytest.raises(PaircError, match="arkworks's little-endian") as caught:
        words(BN_G2, as_arkworks(list(BN_G2.generator)))
    assert words(BN_G2, str(caught.value).split()[-1]) == list(BN_G2.generator)


@pytest.mark.parametrize("trusted", [False, True])
def test_no_g2_of_arkworks_passes_silently_for_another(trusted):
    point, misread = None, 0
    for _ in range(100):
        point = bn128.add(point, bn128.G2)
        expected = list(words_of(point))
        with strictly():
            assert encode_value(BN_G2, encoded(expected, bn128.field_modulus), "p", trusted=trusted) == expected
        with pytest.raises(PaircError, match="arkworks's little-endian") as caught, strictly():
            encode_value(BN_G2, as_arkworks(expected), "p", trusted=trusted)
        *first, second = (words(BN_G2, each) for each in re.findall(r"0x\w+", str(caught.value)))
        assert second == expected and expected not in first
        misread += len(first)
    assert misread


@pytest.mark.parametrize(("type_", "oracle"), [(BN_G2, bn128), (G2, plain)], ids=["BN254", "BLS12-381"])
def test_the_pairing_group_is_told_without_its_order(type_, oracle):
    curve = curve_of(type_)
    assert curve.is_in_pairing_group(list(words_of(oracle.multiply(oracle.G2, 7))))
    x, y = next((x, y) for x in zip(range(9), range(1, 10), strict=True) if (y := curve.root(curve.right_side(x))))
    stranger = oracle.FQ2(x), oracle.FQ2(y)
    assert oracle.is_on_curve(stranger, oracle.b2) and oracle.multiply(stranger, oracle.curve_order) is not None
    assert not curve.is_in_pairing_group([*x, *y])


def test_the_published_points_of_eip_197():
    def point(type_, text):
        numbers = words(type_, text)
        if type_ is BN_G2:
            return (bn128.FQ2(numbers[:2]), bn128.FQ2(numbers[2:])) if any(numbers) else None
        return tuple(map(bn128.FQ, numbers)) if any(numbers) else None

    for case in vector("eip197/bn256Add.json"):
        text = case["Input"].ljust(256, "0")
        assert bn128.add(point(BN_G1, text[:128]), point(BN_G1, text[128:256])) == point(BN_G1, case["Expected"])
    texts = [case["Input"][128:384] for case in vector("eip197/bn256Pairing.json") if case["Input"]]
    points = [point(BN_G2, text) for text in texts]
    assert bn128.G2 in points
    assert all(bn128.is_on_curve(each, bn128.b2) for each in points)


@pytest.mark.parametrize("k", [1, 6, 0xC0FFEE])
def test_sec_1_agrees_with_openssl(k):
    key = ec.derive_private_key(k, ec.SECP256K1()).public_key()
    expected = [key.public_numbers().x, key.public_numbers().y]
    short, long = (
        key.public_bytes(Encoding.X962, form) for form in (PublicFormat.CompressedPoint, PublicFormat.UncompressedPoint)
    )
    assert [words(SECP256K1, form) for form in (short, long, long[1:])] == [expected] * 3
    assert compressed(SECP256K1, expected) == f"0x{short.hex()}"


def test_published_jubjub_points_are_printed_as_they_are_read():
    *_, row = vector("jubjub/sapling_generators.json")
    assert [compressed(JUBJUB, words(JUBJUB, encoding)) for encoding in row] == [f"0x{each}" for each in row]


def test_what_is_no_point_is_printed_as_coordinates():
    assert compressed(G1, [X, Y + 1]) == decode_value(G1, [X, Y + 1]) == {"x": f"0x{X:096x}", "y": f"0x{Y + 1:096x}"}
