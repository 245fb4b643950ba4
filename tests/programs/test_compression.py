import pytest
from py_ecc import optimized_bls12_381 as bls
from py_ecc.bls import point_compression

import pairc
from support.groups import P
from support.points import from_py_ecc, small_order_point_of_e2
from support.programs import compiled, shipped
from support.vectors import vector

COMPRESSED, INFINITE, LARGER = 1 << 383, 1 << 382, 1 << 381
REFUSED = {"p": "infinity", "ok": False}


def words_of(group, k):
    """k times the generator, and its encoding by py_ecc."""
    point = bls.multiply(bls.G1 if group == 1 else bls.G2, k)
    words = [point_compression.compress_G1(point)] if group == 1 else point_compression.compress_G2(point)
    return from_py_ecc(point), list(words)


def as_hex(words):
    return "0x" + "".join(f"{word:096x}" for word in words)


@pytest.mark.parametrize("group", [1, 2])
def test_points_go_to_their_bytes_and_back(group):
    for k in range(12):
        point, words = words_of(group, k)
        engine = "reference" if k < 2 else "native"
        assert shipped(f"g{group}_compress").run(p=point, engine=engine)["bytes"] == as_hex(words)
        assert shipped(f"g{group}_decompress").run(bytes=as_hex(words), engine=engine).integers == {
            "p": point,
            "ok": True,
        }


@pytest.mark.parametrize("group", [1, 2])
def test_the_deserialization_vectors(group):
    program = shipped(f"g{group}_decompress")
    for case in vector(f"bls-signatures/deserialization_G{group}.json"):
        (given,) = case["input"].values()
        if len(given) == 96 * group:
            assert program.run(bytes=given)["ok"] == case["output"], case["name"]
        else:
            with pytest.raises(pairc.PaircError, match=f"must have {48 * group} bytes, not {len(given) // 2}"):
                program.run(bytes=given)


@pytest.mark.parametrize("group", [1, 2])
def test_the_coprocessor_refuses_what_is_not_canonical(group):
    # The first point whose x still fits beneath the flags once p is added.
    first, *rest = next(words for k in range(1, 30) if (words := words_of(group, k)[1])[0] % LARGER + P < LARGER)
    zeros = [0] * (group - 1)
    cases = [[first - COMPRESSED, *rest], [first | INFINITE, *rest], [first + P, *rest], [COMPRESSED + P, *zeros]]
    cases += [[flags, *zeros] for flags in (0, INFINITE, COMPRESSED, COMPRESSED + INFINITE + LARGER)]
    cases += [[COMPRESSED + INFINITE + extra, *zeros] for extra in (1, P)]
    if group == 2:
        cases += [[first, rest[0] + extra] for extra in (P, LARGER, COMPRESSED)]
        cases += [[COMPRESSED + INFINITE, extra] for extra in (1, P, COMPRESSED)]
    for words in cases:
        assert shipped(f"g{group}_decompress").run(bytes=as_hex(words)).integers == REFUSED, words


def test_points_of_small_order_are_in_no_subgroup():
    with pytest.raises(pairc.PaircError, match="`p`"):
        shipped("g1_compress").run(p={"x": 0, "y": 2})
    point = small_order_point_of_e2()
    with pytest.raises(pairc.PaircError, match="`p`"):
        shipped("g2_compress").run(p=point)
    assert shipped("g2_decompress").run(bytes=as_hex([COMPRESSED + point["x"][1], point["x"][0]])).integers == REFUSED


def test_square_roots_exist_where_euler_says():
    program = compiled(
        "program roots(a: Fp, b: Fp2) -> (r: (Fp, Bool), s: (Fp2, Bool)) { (r, s) = (sqrt(a), sqrt(b)); }"
    )
    for a, b in [(0, 0), (1, 0), (P - 1, 0), (2, 0), (P - 2, 0), (0, 1), (1, 1), (3, 4), (5, 7), (P - 3, 11)]:
        (r, r_exists), (s, s_exists) = (each.values() for each in program.run(a=a, b=[a, b]).integers.values())
        assert r_exists == (pow(a, P // 2, P) != P - 1) == (r * r % P == a)
        assert s_exists == (pow(a * a + b * b, P // 2, P) != P - 1) == (bls.FQ2(s) ** 2 == bls.FQ2([a, b]))


def test_bytes_are_made_of_words():
    with pytest.raises(pairc.PaircError, match="must be Words"):
        compiled("#[bytes] record R { x: Fp } program f(r: R) -> (y: Fp) { y = r.x; }")
