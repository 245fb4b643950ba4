"""Points and bytes that a source writes as one number."""

import pytest
from py_arkworks_bls12381 import G1Point, G2Point, Scalar

import pairc
from pairc import PaircError
from support.programs import compiled
from support.vectors import vector

G1, G2 = G1Point() * Scalar(5), G2Point() * Scalar(5)
A, B = (f"0x{bytes(point.to_compressed_bytes()).hex()}" for point in (G1, G2))
OUTSIDE = "0x80" + "00" * 47


def test_points_and_bytes():
    *_, (jubjub, *_) = vector("jubjub/sapling_generators.json")
    xy = bytes(G2.to_xy_bytes_be())
    padded = "".join(xy[start : start + 48].hex().zfill(128) for start in range(0, 192, 48))
    program = compiled(f"""
        record Keys {{ a: G1, b: G2 }}
        const A: G1 = {A};
        const KEYS = Keys({A}, 0x{padded});
        const BOTH: G1[2] = [0xc0{"00" * 47}, 0x{bytes(G1.to_xy_bytes_be()).hex()}];
        program t() -> (ok: Bool, j: Jubjub, e: E1, a: CompressedG1, b: CompressedG2, wide: BigEndian<96>) {{
            let (p, q) = (5 * G1.generator, 5 * G2.generator);
            ok = A == p && G2({B}) == q && KEYS.a == p && KEYS.b == q && BOTH[0] == G1.infinity && BOTH[1] == p;
            (j, e) = (Jubjub(0x{jubjub}), E1({OUTSIDE}));
            (a, b) = (CompressedG1({A}), CompressedG2({B}));
            wide = {B};
        }}""")
    assert program.run().compressed == {"ok": True, "j": f"0x{jubjub}", "e": OUTSIDE, "a": A, "b": B, "wide": B}


@pytest.mark.parametrize(
    ("type_", "number", "message"),
    [
        ("G1", OUTSIDE, "the constant `K` is not a valid G1"),
        ("G1", f"0x{1 << 383 | 1:x}", "this number is not a compressed G1: no point of the curve has its x"),
        ("G1", B, "this number is not an uncompressed G1"),
        ("G2", A, "this number is not a compressed G2"),
        ("G1", "0", "expected G1, not Int"),
        ("CompressedG1", B, "more than the 48 bytes of CompressedG1"),
        ("LittleEndian<48>", A, "its digits may be little-endian bytes, or the number that they stand for"),
    ],
    ids=range(7),
)
def test_refusals(type_, number, message):
    with pytest.raises(PaircError, match=message):
        compiled(f"const K: {type_} = {number}; program t() -> (y: {type_}) {{ y = K; }}")


def test_a_point_in_an_expression_is_checked_too():
    with pytest.raises(PaircError, match="this is not a valid G1"):
        compiled(f"program t(p: G1) -> (y: G1) {{ y = p + G1({OUTSIDE}); }}")


def test_bytes_may_begin_with_any_number_of_zeros():
    one = f"0x{1:064x}"
    assert compiled(f"program t() -> (y: BigEndian<32>) {{ y = {one}; }}").run().outputs == {"y": one}


def test_a_point_that_arkworks_would_read_as_another_is_warned_of(tmp_path):
    (tmp_path / "t.pair").write_text(f"use bn254; program t() -> (y: G1) {{ y = {1 << 255 | 1:#x}; }}")
    with pytest.raises(PaircError, match="this number is read as gnark-crypto's big-endian bytes, but could be ark"):
        pairc.compile(tmp_path / "t.pair", strict=True)
