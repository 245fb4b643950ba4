"""Scalar multiplication, powers and sums of multiples, against py_ecc, arkworks and plain integers."""

import random

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

import pairc
from support.groups import GROUPS, JUBJUB, SCALARS, Edwards, P, Q, gt_value
from support.programs import compiled, shipped
from support.vectors import vector

GENERATOR = {name: group.generator for name, group in GROUPS.items()}


def pairing_to_the(k):
    return gt_value(GT.pairing(G1Point() * Scalar(k), G2Point()))


def msm(name, length=""):
    """Validation follows every round of these long loops, and the oracles check the same."""
    ports = f"secret ks: Fq[{length}], ps: {name}[{length}]"
    return compiled(f"program total({ports}) -> (r: {name}) {{ r = msm(ks, ps); }}", validate=False)


@pytest.mark.parametrize("variant", ["", "_paper", "_dpa"])
@pytest.mark.parametrize("name", GROUPS)
def test_multiples(name, variant):
    group, program = GROUPS[name], shipped(f"{name.lower()}_mul{variant}")
    p = group.multiply(0xC0FFEE, group.generator)
    for seed, k in enumerate(SCALARS):
        assert program.run(k=k, p=p, seed=seed).integers["r"] == group.multiply(k, p), hex(k)
    for k in (0, 1, Q - 1):
        assert program.run(k=k, p="infinity", seed=k).integers["r"] == group.infinity


@pytest.mark.parametrize("name", ["G1", "G2"])
def test_the_last_window_may_double_or_cancel(name):
    """Scalars near a multiple of Q are those for which the sum so far can equal the last term or its opposite."""
    group, scalars = GROUPS[name], [*range(64), *range(Q - 64, Q)]
    results = shipped(f"{name.lower()}_mul").run_batch([{"k": k, "p": "generator"} for k in scalars], jobs=1)
    multiples = [group.multiply(Q - 64, group.generator)]
    while len(multiples) < 128:
        multiples.append(group.add(multiples[-1], group.generator))
    assert [each.integers["r"] for each in results] == multiples[64:] + multiples[:64]


@pytest.mark.parametrize("microcode", ["standard", "custom"])
def test_powers_in_gt(microcode):
    program = shipped("gt_pow", microcode=microcode, timing="slow-memory" if microcode == "custom" else None)
    for k in SCALARS:
        assert program.run(k=k, x=pairing_to_the(7)).integers["r"] == pairing_to_the(7 * k % Q), hex(k)
    assert program.run(k=Q - 2, x=pairing_to_the(0)).integers["r"] == pairing_to_the(0)


def test_the_blinded_pairing_is_the_pairing():
    g1, g2, program = GROUPS["G1"], GROUPS["G2"], shipped("pairing_dpa")
    for seed, (a, b) in enumerate([(1, 1), (5, Q - 3), (0, 9), (9, 0), (0, 0)]):
        result = program.run(p=g1.multiply(a, g1.generator), q=g2.multiply(b, g2.generator), seed=seed)
        assert result.integers["e"] == pairing_to_the(a * b % Q)


def test_masks_of_zero_do_no_harm():
    assert shipped("g1_mul_dpa").run(k=1, p="generator", masks=[0, 0]).integers["r"] == GENERATOR["G1"]
    result = shipped("pairing_dpa").run(p="generator", q="generator", blind=0, mask=[0, 0])
    assert result.integers["e"] == pairing_to_the(1)


@pytest.mark.parametrize("mask", [0, 1, P - 1])
def test_the_masked_carry_never_wraps(mask):
    masks = dict.fromkeys(("offset", "zero", "one", "drift", "step"), mask)
    for seed, k in enumerate((0, Q - 1, Q // 2, Q // 2)):
        result = shipped("jubjub_mul_dpa").run(k=k, p="generator", carry_masks=masks | {"flip": seed < 2}, seed=seed)
        assert result.integers["r"] == JUBJUB.multiply(k, JUBJUB.generator)


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("g1_mul", 2100),
        ("g2_mul", 3650),
        ("jubjub_mul", 2650),
        ("gt_pow", 3850),
        ("g1_mul_dpa", 3800),
        ("pairing_dpa", 20500),
    ],
)
def test_products_stay_within_their_bounds(name, bound):
    assert shipped(name).cost().multiplications <= bound


@pytest.mark.parametrize(("name", "published"), [("g1_mul", 5455), ("g2_mul", 14643), ("jubjub_mul", 4755)])
def test_baselines_cost_what_was_published_and_are_slower(name, published):
    baseline, program = shipped(f"{name}_paper").cost(), shipped(name)
    assert baseline.multiplications == pytest.approx(published, rel=0.01)
    assert program.cost().cycles < 0.6 * baseline.cycles
    assert program.sizes()["overlays"] == 1


@pytest.mark.parametrize("name", GROUPS)
def test_sums_of_multiples_over_streams(name):
    group, draw = GROUPS[name], random.Random(name)
    cases = [[], [(0, 1)], [(5, 0)], [(7, 1), (7, 1)], [(7, 1), (7, -1)], [(7, 1), (3, 0), (1, -7)]]
    cases += [[(k, draw.randrange(-9, 9)) for k in SCALARS[start:]] for start in (0, -4, -6)]
    for terms in cases:
        ps = [group.multiply(n, group.generator) for _, n in terms]
        total = msm(name).run(ks=[k for k, _ in terms], ps=ps).integers["r"]
        assert total == group.multiply(sum(k * n for k, n in terms), group.generator)


@pytest.mark.parametrize(("name", "length"), [("G1", 1), ("G1", 2), ("G1", 100), ("G2", 3), ("Jubjub", 7)])
def test_sums_of_multiples_over_arrays(name, length):
    group, ks = GROUPS[name], (SCALARS * 6)[-length:]
    result = msm(name, length).run(ks=ks, ps=[group.multiply(n + 1, group.generator) for n in range(length)])
    assert result.integers["r"] == group.multiply(sum(k * (n + 1) for n, k in enumerate(ks)), group.generator)
    assert result.multiplications < length * shipped(f"{name.lower()}_mul").cost().multiplications + 1


@pytest.mark.parametrize("name", GROUPS)
def test_the_group_law_on_equal_opposite_and_infinite_points(name):
    group = GROUPS[name]
    program = compiled(
        f"""program law(p: {name}, q: {name}) -> (sum: {name}, difference: {name}, same: Bool, none: Bool) {{
            (sum, difference, same, none) = (p + q, -q + p, p == q, p - q == {name}.infinity);
        }}"""
    )
    for a, b in [(2, 3), (2, 2), (2, -2), (0, 2), (2, 0), (0, 0)]:
        p, q, total, difference = (group.multiply(n, group.generator) for n in (a, b, a + b, a - b))
        expected = {"sum": total, "difference": difference, "same": a == b, "none": a == b}
        assert program.run(p=p, q=q).integers == expected


def test_powers_by_run_time_exponents():
    program = compiled(
        "program powers(x: Fp, y: Fq, secret k: Fq, secret w: Word) -> (a: Fp, b: Fq) { (a, b) = (x ** k, y ** w); }"
    )
    for x, k, w in [(0, 0, 0), (0, 1, 1), (3, Q - 1, P - 1), (Q - 5, SCALARS[-1], 2**380)]:
        assert program.run(x=x, y=x, k=k, w=w).integers == {"a": pow(x, k, P), "b": pow(x, w, Q)}


def test_words_as_scalars():
    group = GROUPS["G1"]
    program = compiled(
        """program words(secret w: Word, p: G1) -> (a: G1, b: E1, c: G1, d: G1) {
            (a, b, c, d) = (w * p, w * E1(p), multiple(w % 2 ** 64, 64, p), multiple(w % 2, 1, p));
        }"""
    )
    for w in (0, 1, 2**64 - 1, Q, P - 1):
        expected = [group.multiply(k, group.generator) for k in (w, w, w % 2**64, w % 2)]
        assert list(program.run(w=w, p="generator").integers.values()) == expected


def test_an_edwards_curve_of_the_user():
    """Jubjub with x divided by 2·√−1 has a = 4."""
    root = 2 * pow(7, (Q - 1) // 4, Q)
    curve = Edwards(4, -4 * JUBJUB.d % Q, JUBJUB.generator["x"] * pow(root, -1, Q) % Q, JUBJUB.generator["y"])
    program = compiled(
        f"type E = Edwards<Fq, 4, {curve.d}, 0>; program own(secret k: Fq, p: E) -> (r: E) {{ r = k * p + -3 * p; }}"
    )
    for k in (0, 3, SCALARS[-1]):
        assert program.run(k=k, p=curve.generator).integers["r"] == curve.multiply(k - 3, curve.generator)


def test_sapling_keys():
    def encoded(point):
        return (point["y"] | (point["x"] & 1) << 255).to_bytes(32, "little").hex()

    proof_base = {
        "x": 0x1457A50231CDE2DF704303F1E8906081ADF2D038F2FBB8203AF2DBEFB96E2571,
        "y": 0x54B6D10718DF2A7ADEC901840F4948CC50DF51EAF5A149D2467AF9F7E05DE8E7,
    }
    _, (columns,), *rows = vector("jubjub/sapling_key_components.json")
    assert len(rows) == 10
    for row in rows:
        case = dict(zip(columns.split(", "), row, strict=True))
        for secret, base, public in (("ask", "generator", "ak"), ("nsk", proof_base, "nk")):
            k = int.from_bytes(bytes.fromhex(case[secret]), "little")
            assert encoded(shipped("jubjub_mul").run(k=k, p=base).integers["r"]) == case[public]


@pytest.mark.parametrize(
    "point",
    [{"x": 1, "y": 1}, {"x": 0, "y": 0}, {"x": 0, "y": Q - 1}, JUBJUB.add(JUBJUB.generator, {"x": 0, "y": Q - 1})],
)
def test_points_outside_jubjub_are_refused(point):
    with pytest.raises(pairc.PaircError, match="the input `p`"):
        shipped("jubjub_mul").run(k=1, p=point)


class Precompile:
    """An operation of EIP-2537, whose additions take any points of the curve, and whose scalars may exceed Q."""

    def __init__(self, operation, name):
        self.operation, self.name, self.size = operation, name, 128 * int(name[1])

    def point(self, data):
        words = [int.from_bytes(data[start : start + 64], "big") for start in range(0, self.size, 64)]
        x, y = words if self.name == "G1" else (words[:2], words[2:])
        return {"x": x, "y": y} if any(words) else "infinity"

    def run(self, case):
        data = bytes.fromhex(case["Input"])
        if self.operation == "add":
            curve = f"E{self.name[1]}"
            program = compiled(f"program add(p: {curve}, q: {curve}) -> (r: {curve}) {{ r = p + q; }}")
            return program.run(p=self.point(data), q=self.point(data[self.size :]))
        terms = [data[start : start + self.size + 32] for start in range(0, len(data), self.size + 32)]
        ks, ps = [int.from_bytes(term[self.size :], "big") % Q for term in terms], [*map(self.point, terms)]
        if self.operation == "mul":
            return shipped(f"{self.name.lower()}_mul").run(k=ks[0], p=ps[0])
        return msm(self.name).run(ks=ks, ps=ps)


@pytest.mark.parametrize("name", ["G1", "G2"])
@pytest.mark.parametrize("operation", ["add", "mul", "msm"])
def test_eip2537(operation, name):
    precompile = Precompile(operation, name)
    valid, invalid = (vector(f"eip2537/{prefix}{operation}_{name}_bls.json") for prefix in ("", "fail-"))
    # Programs take values, so a byte string of the wrong length never reaches one.
    invalid = [case for case in invalid if "length" not in case["ExpectedError"]]
    assert min(len(valid), len(invalid)) >= 4
    for case in valid:
        assert precompile.run(case).integers["r"] == precompile.point(bytes.fromhex(case["Expected"])), case["Name"]
    for case in invalid:
        with pytest.raises(pairc.PaircError, match=r"the input `[pq]"):
            precompile.run(case)
