"""Multiples and powers of constants, against py_ecc, arkworks and plain integers."""

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from support.groups import GROUPS, JUBJUB, SCALARS, Q, gt_value
from support.points import small_order_point_of_e2
from support.programs import compiled, table_bytes

# Near 0 and Q, the sum so far can equal the last term or its opposite.
EDGES = [*SCALARS, *range(3, 12), *range(Q - 12, Q - 2)]


def multiple(name, budget, point="", **options):
    point = point or f"{name}.generator"
    source = f"program fixed(secret k: Fq) -> (r: {name}) {{ r = k * ({point}); }}"
    return compiled(source, table_bytes=budget, **options)


@pytest.mark.parametrize(("name", "most_cycles"), [("G1", 190_000), ("G2", 400_000), ("Jubjub", 190_000)])
def test_generators(name, most_cycles):
    group, program = GROUPS[name], multiple(name, 8000)
    results = [program.run(k=k) for k in EDGES]
    assert [each.integers["r"] for each in results] == [group.multiply(k, group.generator) for k in EDGES]
    assert 0 < table_bytes(program) <= 8000
    assert program.cost().cycles <= most_cycles
    program.check()


def test_more_bytes_are_never_slower_and_each_shape_is_right():
    group, cycles = GROUPS["G1"], []
    for budget in (0, 384, 800, 1600, 3100, 1_000_000):
        program = multiple("G1", budget, validate=False)
        assert table_bytes(program) <= budget
        for k in (0, Q - 1, SCALARS[-1]):
            assert program.run(k=k).integers["r"] == group.multiply(k, group.generator)
        cycles.append(program.cost().cycles)
    assert cycles == sorted(cycles, reverse=True) and len(set(cycles)) == len(cycles)


def test_a_power_of_a_constant():
    source = "const E = pairing(G1.generator, G2.generator); program f(secret k: Fq) -> (r: GT) { r = E ** k; }"
    program = compiled(source, table_bytes=8000)
    for k in SCALARS:
        assert program.run(k=k).integers["r"] == gt_value(GT.pairing(G1Point() * Scalar(k), G2Point())), hex(k)
    assert table_bytes(program) and program.cost().cycles < 800_000


def test_neutral_constants_need_no_table():
    source = """program f(k: Fq) -> (a: G1, b: G2, c: Jubjub, d: GT) {
        (a, b, c, d) = (k * G1.infinity, k * G2.infinity, k * Jubjub.identity, GT.one ** k);
    }"""
    result = compiled(source).run(k=Q - 1)
    assert result.integers == {"a": "infinity", "b": "infinity", "c": JUBJUB.infinity, "d": [1] + [0] * 11}
    assert compiled(source).cost().multiplications < 50


@pytest.mark.parametrize("name", ["E1", "E2"])
def test_points_of_small_order(name):
    """Many entries of their tables are infinite, equal or opposite."""
    if name == "E1":
        group, point, order, text = GROUPS["G1"], {"x": 0, "y": 2}, 3, "E1(0, 2, 1)"
    else:
        group, point, order = GROUPS["G2"], small_order_point_of_e2(), 13
        text = f"E2(Fp2{tuple(point['x'])}, Fp2{tuple(point['y'])}, 1)"
    program = multiple(name, 4000, text, validate=False)
    assert table_bytes(program)
    for k in [*range(14), *SCALARS[-6:]]:
        assert program.run(k=k).integers["r"] == group.multiply(k % order, point), hex(k)


@pytest.mark.parametrize("bits", [1, 40, 381])
def test_words_of_any_length(bits):
    group = GROUPS["G1"]
    source = f"program f(secret k: Word) -> (r: G1) {{ r = multiple(k, {bits}, G1.generator); }}"
    program = compiled(source, table_bytes=2000)
    for k in (0, 1, 2 ** (bits - 1), 2 ** min(bits, 380) - 1):
        assert program.run(k=k).integers["r"] == group.multiply(k, group.generator)
    assert table_bytes(program) or bits == 1


@pytest.mark.parametrize(("name", "budget"), [("G1", 20_000), ("G2", 8000), ("Jubjub", 8000)])
def test_sums_with_known_and_unknown_points(name, budget):
    group = GROUPS[name]
    source = f"""const G = {name}.generator;
    program f(secret ks: Fq[5], p: {name}) -> (r: {name}) {{ r = msm(ks, [G, p, -G, {name}.infinity, 3 * G]); }}"""
    program = compiled(source, table_bytes=budget, validate=False)
    assert 0 < table_bytes(program) <= budget
    for ks in ([0] * 5, [7, 0, 7, 7, 0], [Q - 3, 0, 0, 1, 1], [1] * 5, SCALARS[-5:], SCALARS[3:8]):
        total = sum(k * n for k, n in zip(ks, (1, 5, -1, 0, 3), strict=True))
        result = program.run(ks=ks, p=group.multiply(5, group.generator))
        assert result.integers["r"] == group.multiply(total, group.generator)


def test_a_table_shrinks_where_the_memory_is_short():
    source = """program f(xs: Fp[150], k: Fq) -> (r: G1, y: Fp) {
        r = k * G1.generator;
        y = xs[Word(affine(r).x) % 128];
    }"""
    program, group = compiled(source, table_bytes=8000, validate=False), GROUPS["G1"]
    assert program.run(xs=[7] * 150, k=9).integers == {"r": group.multiply(9, group.generator), "y": 7}
    assert 0 < table_bytes(program) < table_bytes(multiple("G1", 8000))
    assert any("that the machine has room for" in line for line in program.explanation)


def test_multiples_of_one_constant_merge_into_one_comb():
    source = "program f(a: Fq, b: Fq) -> (r: Jubjub) { r = a * Jubjub.generator - b * Jubjub.generator; }"
    program = compiled(source, table_bytes=8000, validate=False)
    for a, b in ((5, Q - 2), (Q - 1, 0), (3, 3)):
        assert program.run(a=a, b=b).integers["r"] == JUBJUB.multiply(a - b, JUBJUB.generator)
    assert program.cost().cycles < 190_000
