"""In a masked program, no word that follows from the public outputs is next to one that does not."""

import random

import numpy as np
import pytest

from pairc.simulator.leakage import Campaign
from pairc.simulator.leakage.chunks import Bench
from pairc.simulator.leakage.dataflow import Dataflow
from pairc.simulator.leakage.excuses import _known
from support.programs import compiled, shipped

HEAD = """use bls12_381.masking; #[shares] record Two<T> { a: T, b: T }
program t(secret k: Two<Fp>, random m: Fp, random n: Fp) -> (y: Fp, z: Fp2) {
    let (a, b) = (k.a * m, k.b * m);
    let (masked, scale) = (a + b, inverse(m));
"""
K, INPUTS = 5, {"k": 5, "m": 3, "n": 7}
# Each has the y and z that it gives.
ENDINGS = {
    "products": ("y = masked * scale; z = Fp2(masked, n * m) * scale;", K, [K, 7]),
    "square": ("y = masked * scale; z = Fp2(y * y, 1);", K, [K * K, 1]),
    "declassified": ("y = declassify(masked * scale); z = 0;", K, [0, 0]),
}


def mixed_terms(executable):
    """How many terms are the distance between a word that is known and yet varies, and an unknown one."""
    campaign = Campaign(executable.machine, executable.image, executable.default_inputs())
    words = Bench(campaign.experiment).results(campaign.experiment.fixed, random.Random(0))
    flow = Dataflow(campaign.recording, words)
    known = _known(flow, flow.results(campaign.recording.outputs))
    revealed = known & ~np.array(flow.is_constant)
    assert revealed.any()
    return int((revealed[flow.terms].any(axis=-1) & ~known[flow.terms].all(axis=-1)).sum())


@pytest.mark.slow_except("g1_mul_dpa")
@pytest.mark.parametrize("name", ["g1_mul_dpa", "g2_mul_dpa", "jubjub_mul_dpa", "pairing_dpa"])
def test_the_protected_programs_keep_their_outputs_from_masked_words(name):
    assert mixed_terms(shipped(name)) == 0


@pytest.mark.parametrize("name", ENDINGS)
def test_the_last_products_are_secluded(name):
    ending, y, z = ENDINGS[name]
    executable = compiled(f"{HEAD} {ending} }}", strict=True)
    assert mixed_terms(executable) == 0
    outputs = executable.run(**INPUTS).integers
    assert (outputs["y"], list(outputs["z"])) == (y, z)


def test_without_that_an_output_follows_a_masked_word(monkeypatch):
    monkeypatch.setattr("pairc.compiler.backend.microcoded.scrubs.Scrubs.secluded", lambda self, word: None)
    assert mixed_terms(compiled.__wrapped__(f"{HEAD} {ENDINGS['products'][0]} }}")) > 0


def test_an_output_that_ends_in_a_sum_follows_its_terms():
    assert mixed_terms(compiled(f"{HEAD} y = a * scale + b * scale; z = 0; }}")) > 0


@pytest.mark.parametrize("optimise", [False, True])
@pytest.mark.parametrize(
    "ending",
    [
        "y = (k.a * m) * (k.b * n); z = 0;",
        "y = 0; z = Fp2(k.a * m, k.b * n) * scale;",
        "y = k.a; z = Fp2(k.b, k.a);",
    ],
)
def test_shares_in_the_last_words_are_still_kept_apart(ending, optimise):
    assert compiled(f"{HEAD} {ending} }}", optimise=optimise, strict=True).check().shares.is_kept
