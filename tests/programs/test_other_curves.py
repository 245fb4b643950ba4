"""What BLS12-381 has beside its pairing, on other curves: points as bytes, cofactors, any scalars, and masks."""

from itertools import product

import pytest
from py_ecc import bn128
from py_ecc.bn128.bn128_curve import add, multiply, neg

import pairc
from pairc import PaircError
from support.ecdsa import Curve
from support.pairing_curves import curve, encoded, wire
from support.programs import compiled, shipped
from support.vectors import vector

P, Q = bn128.field_modulus, bn128.curve_order
BN254_Z = 0x44E992B44A6909F1
COMPRESS = "program f(p: G1, q: G2) -> (a: CompressedG1, b: CompressedG2) { (a, b) = (compress(p), compress(q)); }"
DECOMPRESS = """program f(a: CompressedG1, b: CompressedG2) -> (p: G1, p_ok: Bool, q: G2, q_ok: Bool) {
    (p, p_ok) = decompress(a);
    (q, q_ok) = decompress(b);
}"""
MASKED = """program f(secret k: Shares<Fq, Word>, p: G1, secret q: Shares<G2, Word[2][2]>, r: G2, random blind: Fq,
        random masks: Fp[2], random wide_masks: Fp2[3]) -> (kp: G1, kr: G2, e: GT) {
    kp = masked_multiple(k, p, masks);
    kr = unmasked(masked_multiple(k, r, [wide_masks[0], wide_masks[1]]));
    e = blinded_pairing(p, q, blind, wide_masks[2]);
}"""


def on_bn254(source, word_bits=384):
    path = f"use bn254; {source}"
    return compiled(path, machine="universal", strict=True, settings=_Settings(word_bits=word_bits))


class _Settings(dict):
    def __hash__(self):
        return hash(tuple(self.items()))


def value(point):
    """As pairc gives it."""
    if point is None:
        return "infinity"
    return {
        name: [*map(int, each.coeffs)] if hasattr(each, "coeffs") else each.n
        for name, each in zip("xy", point, strict=True)
    }


def as_bytes(point, degree, p=P):
    if point in (None, "infinity"):
        return encoded([0] * 2 * degree, p)
    x, y = (point if isinstance(point, dict) else value(point)).values()
    return encoded([*x, *y] if degree == 2 else [x, y], p)


def twist_point():
    """One of BN254's twist outside G2, by the root of Adj and Rodríguez-Henríquez for p = 3 mod 4."""
    x = bn128.FQ2([1, 0])
    square = x**3 + bn128.b2
    y = square ** ((P + 1) // 4) * (square ** ((P - 1) // 2) + bn128.FQ2.one()) ** ((P - 1) // 2)
    assert bn128.is_on_curve((x, y), bn128.b2)
    return x, y


# In words of 256 bits the flags fill the word's top.
@pytest.mark.parametrize("word_bits", [384, 256])
@pytest.mark.filterwarnings("ignore:.*could be arkworks's")
def test_points_of_bn254_go_to_their_bytes_and_back(word_bits):
    compress, decompress = on_bn254(COMPRESS, word_bits), on_bn254(DECOMPRESS, word_bits)
    assert compress.run(p="generator", q="infinity").outputs == {"a": f"0x80{1:062x}", "b": f"0x40{0:0126x}"}
    pairs = [(multiply(bn128.G1, k), multiply(bn128.G2, k)) for k in range(6)]
    # The largest x of all.
    pairs.append(((bn128.FQ(-1), bn128.FQ(2) ** ((P + 1) // 4)), bn128.G2))
    for p, q in pairs + [(neg(p), neg(q)) for p, q in pairs]:
        a, b = as_bytes(p, 1), as_bytes(q, 2)
        expected = {"a": f"0x{a.hex()}", "b": f"0x{b.hex()}"}
        # The host reads the same format.
        assert compress.run(p=value(p), q=value(q)).outputs == compress.run(p=a, q=b).outputs == expected
        assert decompress.run(a=a, b=b).integers == {"p": value(p), "p_ok": True, "q": value(q), "q_ok": True}


@pytest.mark.parametrize("word_bits", [384, 256])
def test_bn254_refuses_bytes_that_are_not_canonical(word_bits):
    decompress, finite, infinite = on_bn254(DECOMPRESS, word_bits), 0b10 << 254, 0b01 << 254
    good = int.from_bytes(as_bytes(bn128.G2, 2))
    # No point has x = 0 or x = 4.
    firsts = [0, 1, finite, finite + 4, finite + 1 + P, infinite + 1, infinite + P, 2**256 - 1]
    seconds = [0, good - (finite << 256), good + P, good + finite, (infinite << 256) + 1, (infinite << 256) + P]
    seconds += [int.from_bytes(as_bytes(twist_point(), 2)), 2**512 - 1]
    for a, b in zip(firsts, seconds, strict=True):
        result = decompress.run(a=a.to_bytes(32), b=b.to_bytes(64)).integers
        assert result == {"p": "infinity", "p_ok": False, "q": "infinity", "q_ok": False}
        with pytest.raises(PaircError, match="`p` is not a compressed G1"):
            on_bn254(COMPRESS, word_bits).run(p=a.to_bytes(32), q="generator")
    with pytest.raises(PaircError, match="must have 32 bytes, not 48"):
        decompress.run(a=bytes(48), b=bytes(64))


def test_points_of_bls12_377_go_to_their_bytes_and_back():
    compress, decompress = (compiled(f"use bls12_377; {each}", validate=False) for each in (COMPRESS, DECOMPRESS))
    p = compress.machine.moduli[0]
    for case in vector("bls12-377/pairings.json"):
        given = compress.run(p=case["p"], q=case["q"]).outputs
        result = decompress.run(given)
        assert result.outputs == {"p": case["p"], "p_ok": True, "q": case["q"], "q_ok": True}
        a, b = as_bytes(result.integers["p"], 1, p), as_bytes(result.integers["q"], 2, p)
        assert given == {"a": f"0x{a.hex()}", "b": f"0x{b.hex()}"} == compress.run(p=a, q=b).outputs
    # These have the orders 2, 3 and 6.
    for words in ([p - 1, 1], [0, 1], [2, 3]):
        assert not decompress.run(a=encoded(words, p), b=b)["p_ok"]


def test_the_group_law_holds_on_all_of_bls12_377_whose_order_is_even():
    program = compiled("""use bls12_377;
        program f(untrusted p: E1, q: E1) -> (sum: E1, five: E1, by_order: E1, is_member: Bool, is_one: Bool) {
            (sum, five, by_order) = (p + q, 5 * p, Q * p);
            (is_member, is_one) = (in_subgroup(p), 5 * p == E1.generator);
        }""")
    z, p = 0x8508C00000000001, program.machine.moduli[0]
    oracle = Curve("", "", None, p, p - z, 0, 1)
    g = tuple(program.run(p="generator", q="infinity").integers["sum"].values())
    # Of the orders 1, 2, 2, 3 and 6; and those moved by the generator.
    small = [None, (p - 1, 0), (p - pow(2, p // 3, p), 0), (0, 1), (2, 3)]
    assert small[1] != small[2]
    points = small + [oracle.add(g, each) for each in small]
    for a, b in product(points, repeat=2):
        result = program.run(p=a or "infinity", q=b or "infinity").integers
        assert result["sum"] == named(oracle.add(a, b))
        assert result["five"] == named(oracle.times(5, a))
        assert (result["is_member"], result["is_one"]) == (a in (None, g), False)
        assert (result["by_order"] == "infinity") == (a in (None, g))
    with pytest.raises(PaircError, match="the input `p`"):
        program.run(p=(1, 0), q="infinity", trust_inputs=True)


def named(point):
    return dict(zip("xy", point, strict=True)) if point else "infinity"


def test_a_field_of_bytes_is_cut_to_its_length():
    source = """#[bytes] record Short { high: Word, low: Word } const Short.field_bytes = 2;
        program f(a: Short, w: Word) -> (b: Short) { b = Short(a.low, w); }"""
    assert compiled(source).run(a="0102fffe", w=0x123456)["b"] == "0xfffe3456"
    with pytest.raises(PaircError, match="cannot have 49 bytes, in words of 384 bits"):
        compiled(source.replace("= 2", "= 49"))


def test_the_sums_of_eip_196():
    program = on_bn254("program f(p: G1, q: G1) -> (r: G1) { r = p + q; }")
    for case in vector("eip197/bn256Add.json"):
        words = bytes.fromhex(case["Input"]).ljust(128, b"\0")[:128] + bytes.fromhex(case["Expected"])
        p, q, r = ([int.from_bytes(words[j : j + 32]) for j in (i, i + 32)] for i in (0, 64, 128))
        assert program.run(p=p, q=q).integers["r"] == ({"x": r[0], "y": r[1]} if any(r) else "infinity"), case["Name"]


def test_clear_cofactor_on_bn254():
    program = on_bn254("program f(p: E1, q: E2) -> (r: G1, s: G2) { (r, s) = (clear_cofactor(p), clear_cofactor(q)); }")
    # The map is a polynomial in ψ, which is p on G2.
    factor = (BN254_Z + 3 * BN254_Z * P + BN254_Z * P**2 + P**3) % Q
    outside = multiply(twist_point(), Q)
    smallest = multiply(outside, (2 * P - Q) // 10069)
    expected = {"r": value(bn128.G1), "s": value(multiply(bn128.G2, factor))}
    for other in (None, outside, smallest):
        assert program.run(p="generator", q=value(add(bn128.G2, other))).integers == expected
        assert program.run(p="infinity", q=value(other)).integers == {"r": "infinity", "s": "infinity"}


def test_a_word_is_split_as_a_scalar_is_and_a_scalar_is_an_exponent_in_any_field():
    source = """program f(k: Word, p: G1, x: Fp2) -> (kp: G1, sum: G1, power: Fp2) {
        (kp, sum, power) = (k * p, msm([2, -3], [p, G1.generator]), x ** Fq(k));
    }"""
    for k in (0, 12345, P - 1):
        result = on_bn254(source).run(k=k, p="generator", x=[2, 3]).integers
        assert (result["kp"], result["sum"]) == (value(multiply(bn128.G1, k % Q)), value(neg(bn128.G1)))
        assert result["power"] == [*map(int, (bn128.FQ2([2, 3]) ** (k % Q)).coeffs)]
    assert on_bn254("program f(k: Word, p: G1) -> (r: G1) { r = k * p; }").cost().multiplications < 1_700


def test_a_word_is_still_a_scalar_where_the_machine_lacks_their_field():
    source = "use bn254; program f(k: Word, p: G1) -> (r: G1) { r = k * p; }"
    program = compiled(source, machine="bls12-381", settings=_Settings({"moduli.p": hex(P)}), validate=False)
    assert program.run(k=Q + 5, p="generator").integers["r"] == value(multiply(bn128.G1, 5))


def test_the_masked_operations_on_bn254():
    program = compiled(f"use bn254.masking; {MASKED}", machine="universal", strict=True, validate=False)
    assert program.check().shares.is_kept
    p, q = multiply(bn128.G1, 77), multiply(bn128.G2, 99)
    e = shipped("bn254_optimal_ate", machine="universal").run(p=value(p), q=value(q)).integers["e"]
    for seed, k in enumerate((0, 1, Q - 1, Q // 3)):
        result = program.run(k=k, p=value(p), q=value(q), r=value(q), seed=seed).integers
        assert result == {"kp": value(multiply(p, k)), "kr": value(multiply(q, k)), "e": e}
    assert program.run(k=1, p=value(p), q="infinity", r="infinity").integers["e"] == [1] + [0] * 11


@pytest.mark.slow
def test_the_masked_operations_on_bls12_377():
    source = MASKED.replace("Shares<Fq, Word>", "SharedScalar").replace("Shares<G2, Word[2][2]>", "SharedG2")
    program = compiled(f"use bls12_377.masking; {source}", strict=True, validate=False)
    assert program.check().shares.is_kept
    case = vector("bls12-377/pairings.json")[-1]
    result = program.run(k=1, p=case["p"], q=case["q"], r=case["q"])
    assert (result["kp"], result["kr"], result["e"]) == (case["p"], case["q"], case["e"])


@pytest.mark.slow
def test_a_new_curve_has_masks_and_bytes(tmp_path):
    c = curve("bls12", -3000, "D", -2)
    source = f"use pairing.masking; {c.source()} field Fq = prime({c.r}); const GT.scalars = Fq;"
    source += MASKED.replace("(kp: G1,", "(kp: Compressed1<G1>,").replace(
        "masked_multiple(k, p, masks)", "compress(masked_multiple(k, p, masks))"
    )
    (tmp_path / "f.pair").write_text(source)
    program = pairc.compile(tmp_path / "f.pair", validate=False, strict=True)
    result = program.run(k=12345, p="generator", q="generator", r="generator")
    assert result["kp"] == "0x" + encoded(wire(multiply(c.g1, 12345)), c.p).hex()
    assert result.integers["kr"] == value(multiply(c.g2, 12345))
    assert c.element(result.integers["e"]) == c.optimal_ate(c.g1, c.g2)
