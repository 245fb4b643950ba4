"""The hard part with compressed squarings, against powers in py_ecc's fields."""

import random

import pytest
from py_ecc.fields.optimized_field_elements import FQ2, FQ12

import pairc
from support.groups import Z
from support.programs import compiled, shipped

PROGRAM = """program f(x: Fp12) -> (y: Fp12) {
    y = compressed_last_power(GT(x), compressed_first_powers(GT(x))).value;
}"""
CURVE = """use private bls12;
const Z = {z};
field Fp = prime(bls12_prime(Z));
type Fp2 = Quadratic<Fp, {square}>;
type Fp12 = Tower<Fp2, {{Fp2({shift}, 1)}}>;
type GT = Cyclotomic<Fp12, Z>;
"""
# The powers of γ, in the order in which a program takes their coefficients.
ORDER = (0, 2, 4, 1, 3, 5)


class Tower:
    """α² = square, and γ⁶ = ξ = shift + α."""

    def __init__(self, z, square, shift):
        r = z**4 - z**2 + 1
        self.p = p = (z - 1) ** 2 * r // 3 + z
        self.shift, self.order = shift, p**4 - p**2 + 1
        self.hard_exponent = 3 * self.order // r
        self.fp2 = type("Fp2", (FQ2,), {"field_modulus": p, "FQ2_MODULUS_COEFFS": (-square, 0)})
        modulus = (shift**2 - square, 0, 0, 0, 0, 0, -2 * shift, 0, 0, 0, 0, 0)
        self.fp12 = type("Fp12", (FQ12,), {"field_modulus": p, "FQ12_MODULUS_COEFFS": modulus})

    def element(self, coefficients):
        pairs = [each.coeffs for each in coefficients]
        return self.fp12([low - self.shift * high for low, high in pairs] + [high for _, high in pairs])

    def words(self, element):
        c = [int(each) for each in element.coeffs]
        return [word % self.p for j in ORDER for word in (c[j] + self.shift * c[j + 6], c[j + 6])]

    def check(self, program, element):
        assert program.run(x=self.words(element)).integers["y"] == self.words(element**self.hard_exponent)


@pytest.mark.parametrize(
    ("z", "square", "shift"), [(0x100000402, -5, 0), (0x100100005, -2, 0), (-0x120000080, -1, 1), (-0x100200011, -1, 1)]
)
def test_each_sign_and_parity_of_z(tmp_path, z, square, shift):
    tower = Tower(z, square, shift)
    (tmp_path / "f.pair").write_text(CURVE.format(z=z, square=square, shift=shift) + PROGRAM)
    settings = {"moduli.p": str(tower.p)}
    program = pairc.compile(tmp_path / "f.pair", settings=settings, microcode="custom", validate=False)
    tower.check(program, tower.fp12(list(range(1, 13))) ** ((tower.p**12 - 1) // tower.order))
    tower.check(program, tower.fp12.one())


def with_a_zero_denominator(tower):
    """A cyclotomic element whose coefficient of γ is 0. Karabina's relations fix it by a ratio w, up to a cube root."""
    xi, one, units = tower.fp2([1, 1]), tower.fp2.one(), tower.p**2 - 1
    generator = random.Random(0)
    assert units % 27 in (9, 18)
    root_of_unity = xi ** (units // 9)
    while True:
        w = tower.fp2([generator.randrange(tower.p), 1])
        s = xi * w * w + one * 3
        a0, a1 = (s - one * 4) / s, w * 4 / s
        cube = (a1 * a1 * 2 - (a0 - one) / xi) * 2 / (s * 3)
        near = cube ** pow(3, -1, units // 9)
        for t in (near * root_of_unity**i for i in range(9)):
            if t**3 == cube:
                return tower.element([a0, tower.fp2.zero(), t, a1, t * t * s / 2, t * w])


def test_a_stop_at_which_the_usual_denominator_is_zero():
    tower = Tower(-Z, -1, 1)
    stop = with_a_zero_denominator(tower)
    start = stop ** pow(2, -16, tower.order)
    assert start ** (2**16) == stop != tower.fp12.one()
    tower.check(compiled(f"use private bls12_381; {PROGRAM}", validate=False), start)


def test_the_pairing_takes_them_and_still_needs_no_overlay():
    assert any("hard_part(GT): the compressed body" in line for line in shipped("pairing").explanation)
    figures = shipped("pairing").cost().figures()
    assert figures["overlays"] == 1
    assert figures["cycles"] <= 2_600_000


def test_the_pairing_for_the_generated_core_is_the_same():
    tuned = shipped("pairing", timing="generated")
    assert any("the half_compressed body" in line for line in tuned.explanation)
    for p in ("generator", "infinity"):
        assert tuned.run(p=p, q="generator").outputs == shipped("pairing").run(p=p, q="generator").outputs
