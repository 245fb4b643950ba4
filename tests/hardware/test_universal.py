"""Several curves in turn on one build of the Verilog of `universal`. py_ecc and cryptography are the oracles."""

import shutil

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from py_ecc import bls12_381, bn128

import pairc
from pairc.hardware import VerilatorBench, lock_step
from pairc.hardware.verilator import bench, build
from pairc.isa import Rom, load_machine

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, build.TOOLS)), reason="needs Verilator, a C++ compiler and make"
)

P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
P384 = 2**384 - 2**128 - 2**96 + 2**32 - 1
TRIPLE = "program t(p: G1) -> (r: G1) { r = double(p) + p; }"
FIELDS = f"""use core; field A = prime({P384}); field B = prime({P256}); field C = prime(101);
    program t(a: A, b: B, c: C) -> (x: A, y: B, z: C) {{ x = a * a + a; y = b * b - b; z = c * c; }}"""


@pytest.mark.slow
def test_curves_in_turn_on_one_core(tmp_path):
    core = VerilatorBench(load_machine("universal"), Rom(), traces=True)

    def tripled(curve):
        return {"r": [each.n for each in curve.multiply(curve.G1, 3)]}

    nist = ec.derive_private_key(3, ec.SECP256R1()).public_key().public_numbers()
    cases = [
        (f"use bls12_381; {TRIPLE}", {"p": "generator"}, tripled(bls12_381)),
        (f"use bn254; {TRIPLE}", {"p": "generator"}, tripled(bn128)),
        (f"use p256; {TRIPLE.replace('G1', 'P256')}", {"p": "generator"}, {"r": [nist.x, nist.y]}),
        (FIELDS, {"a": P384 - 2, "b": P256 - 2, "c": 100}, {"x": [2], "y": [6], "z": [1]}),
    ]
    for source, inputs, expected in cases:
        (tmp_path / "t.pair").write_text(source)
        program = pairc.compile(tmp_path / "t.pair", machine="universal")
        result = lock_step(program.machine, program.image, program.encode(inputs), core)
        assert result.difference is None, result.difference.render()
        assert result.outcome.outputs == expected
    builds = len(bench._built)
    assert program.run(inputs, engine="rtl").counters == program.run(inputs).counters
    for seed in range(5):
        image = pairc.random_program(seed, machine="universal").image
        result = lock_step(load_machine("universal"), image, {}, core)
        assert result.difference is None, result.difference.render()
    assert len(bench._built) == builds
