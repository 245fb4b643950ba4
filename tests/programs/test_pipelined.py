"""The library on the machine `bls12-381-pipelined`, against arkworks and py_ecc."""

from hashlib import sha256

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar
from py_ecc.bls import G2Basic
from py_ecc.bls.hash_to_curve import hash_to_field_FQ2

from support.firmware import CalledFromC
from support.groups import GROUPS, SCALARS, gt_value
from support.programs import compiled, shipped

G1, G2 = GROUPS["G1"], GROUPS["G2"]


def pipelined(name):
    return shipped(name, machine="bls12-381-pipelined")


def expected_pairing(exponent):
    return gt_value(GT.pairing(G1Point() * Scalar(exponent), G2Point()))


def test_the_pairing_takes_at_most_50_000_cycles():
    result = pipelined("pairing").run(p=G1.multiply(5, G1.generator), q=G2.multiply(7, G2.generator))
    assert result.integers["e"] == expected_pairing(35)
    assert result.cycles <= 50_000
    assert pipelined("pairing").run(p="infinity", q="generator").integers["e"] == expected_pairing(0)


@pytest.mark.parametrize("length", [0, 2])
@pytest.mark.slow
def test_a_stream_of_pairs(length):
    ps = [G1.multiply(k, G1.generator) for k in (2, 3)][:length]
    result = pipelined("pairing_product").run(ps=ps, qs=["generator"] * length, trust_inputs=True)
    assert result.integers["e"] == expected_pairing(5 if length else 0)


def test_multiples_take_one_time():
    results = [pipelined("g1_mul").run(k=k, p="generator", trust_inputs=True) for k in SCALARS]
    assert [result.integers["r"] for result in results] == [G1.multiply(k, G1.generator) for k in SCALARS]
    assert len({result.cycles for result in results}) == 1


def test_a_multiple_from_c(tmp_path):
    [(outputs, _)] = CalledFromC(tmp_path, pipelined("g1_mul")).run({"k": 3**150, "p": "generator"})
    assert {name: int(text, 16) for name, text in outputs["r"].items()} == G1.multiply(3**150, G1.generator)


@pytest.mark.slow
def test_a_signature_is_verified_from_c(tmp_path):
    key, signature = (f"0x{each.hex()}" for each in (G2Basic.SkToPk(12345), G2Basic.Sign(12345, b"yes")))
    calls = []
    for message in (b"yes", b"no"):
        u = [list(map(int, each.coeffs)) for each in hash_to_field_FQ2(message, 2, G2Basic.DST, sha256)]
        calls.append({"public_key": key, "u": u, "signature": signature})
    results = CalledFromC(tmp_path, pipelined("bls_verify")).run(*calls)
    assert [outputs["ok"] for outputs, _ in results] == [True, False]


@pytest.mark.slow
def test_a_running_sum_whose_scalars_are_not_split():
    source = """program total(ks: Fq[], p: Jubjub) -> (y: Jubjub) {
        var sum = start_multiples(Fq, Jubjub);
        for k in ks { sum = add_multiple(sum, k, p); }
        y = finish(sum);
    }"""
    program, group = compiled(source, machine="bls12-381-pipelined", validate=False), GROUPS["Jubjub"]
    for ks in ([], SCALARS[:4]):
        result = program.run(ks=ks, p="generator", trust_inputs=True)
        assert result.integers["y"] == group.multiply(sum(ks), group.generator)
