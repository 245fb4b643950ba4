"""P-256 and secp256k1 in words that their moduli fill, against `cryptography` and the chord and tangent."""

import random
from functools import cache
from itertools import islice

import pytest

import pairc
from pairc.simulator.leakage.sampling import samples
from support.ecdsa import CURVES, P256, compressed, numbers, uncompressed

EACH_CURVE = pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
NARROW = {"word_bits": 256}


@cache
def verifier(curve):
    return pairc.compile(f"{curve.name}_verify", machine="universal", settings=NARROW, strict=True)


def verify(curve, key, digest, r, s):
    return verifier(curve).run({"key": key, "digest": digest, "r": r, "s": s})["ok"]


def signed(curve, secret=12345, digest=678):
    return curve.public(secret), digest, *curve.sign(secret, numbers(digest))


@EACH_CURVE
def test_verifying_takes_a_constant_time_of_at_most_250_000_cycles(curve):
    timing = verifier(curve).check().timing
    assert timing.is_exact
    assert timing.cycles(1)[0] <= 250_000


@EACH_CURVE
def test_a_signature_holds_only_as_it_is(curve):
    generator = random.Random(1)
    for secret in (1, curve.n - 1, generator.randrange(curve.n)):
        key, digest, r, s = signed(curve, secret, generator.randrange(curve.n))
        assert verify(curve, key, digest, r, s)
        assert verify(curve, key, digest, r, curve.n - s)
        assert not verify(curve, key, digest ^ 1, r, s)
        assert not verify(curve, key, digest, r ^ 1, s)
        assert not verify(curve, key, digest, r, s ^ 1)
        assert not verify(curve, curve.public(2), digest, r, s)


@EACH_CURVE
def test_the_cases_that_a_forger_can_choose(curve):
    n, p, g = curve.n, curve.p, curve.public(1)
    small = curve.first_point(1)
    valid = [curve.forged(curve.first_point(n + 1), 5, 7), curve.forged(small, 5, 7)]
    valid += [curve.forged(curve.public(99), u1, u2) for u1 in (0, 1, 2, n - 2, n - 1) for u2 in (1, 2, n - 1)]
    # The two multiples are equal; and the keys ±G meet the generator's own entries.
    valid += [curve.forged(curve.public(2 * u1), u1, u2) for u1, u2 in ((9, 4), (9, 9), (9, n - 9))]
    # The sum is infinite; and r + n is x only modulo p.
    invalid = [curve.forged(None, 9, u2, r=g[0]) for u2 in (4, 9, n - 9)]
    invalid.append(curve.forged(small, 5, 7, r=small[0] + p - n))
    for cases, verdict in ((valid, True), (invalid, False)):
        for key, digest, r, s in cases:
            assert curve.accepts(key, numbers(digest), r, s) == verdict
            assert verify(curve, key, digest, r, s) == verdict


@EACH_CURVE
def test_what_is_no_key_or_signature_is_refused(curve):
    key, digest, r, s = signed(curve)
    for bad_r, bad_s in ((0, s), (r, 0), (0, 0)):
        assert not verify(curve, key, digest, bad_r, bad_s)
    # Anyone could sign for infinity: the sum is digest/s·G.
    assert not verify(curve, "infinity", 1, curve.public(1)[0], 1)
    inputs = {"key": key, "digest": digest, "r": r, "s": s}
    for change in ({"key": (key[0], key[1] ^ 1)}, {"key": (1, 0)}, {"r": curve.n}, {"s": curve.n}):
        with pytest.raises(pairc.PaircError, match=f"the input `{next(iter(change))}`"):
            verifier(curve).run(inputs | change, trust_inputs=True)


@EACH_CURVE
def test_a_key_may_be_given_as_in_sec_1(curve):
    key, *rest = signed(curve)
    assert verify(curve, uncompressed(key).hex(), *rest)
    assert verify(curve, compressed(key), *rest)
    assert not verify(curve, compressed((key[0], key[1] + 1)), *rest)
    assert not verify(curve, "00", *rest)
    for bad, reason in (
        (uncompressed((0, 0)), "no point"),
        (b"\2" + numbers(curve.first_point(1)[0] + curve.p), "its x is not below the modulus"),
        (b"\5" + numbers(*key), "does not begin"),
        (compressed(key)[:-1], "32 bytes, not 33"),
    ):
        with pytest.raises(pairc.PaircError, match=reason):
            verify(curve, bad, *rest)


def test_the_group_law_is_complete(tmp_path):
    (tmp_path / "t.pair").write_text("""use p256;
        program t(p: P256, q: P256, secret k: Fq) -> (sum: P256, twice: P256, one: P256, two: P256) {
            (sum, twice, one, two) = (p + q, double(p), k * p, msm([k, Fq(1)], [p, q]));
        }""")
    program = pairc.compile(tmp_path / "t.pair", settings=NARROW, validate=False)
    g, far = P256.public(1), P256.first_point(0)
    cases = [(g, far, P256.n - 1), (far, far, 0), (g, P256.times(-1, g), 1), (None, g, 5), (far, None, 2**255)]
    for p, q, k in cases:
        outputs = program.run({"p": p or "infinity", "q": q or "infinity", "k": k}).integers
        found = [None if each == "infinity" else (each["x"], each["y"]) for each in outputs.values()]
        assert found == [P256.add(p, q), P256.add(p, p), P256.times(k, p), P256.add(P256.times(k, p), q)]


def test_sampled_points_are_on_their_curve():
    key = verifier(P256).image.program.signature.inputs[0].type
    for x, y in islice(samples(key, random.Random(0)), 3):
        assert (x**3 + P256.a * x + P256.b - y * y) % P256.p == 0
