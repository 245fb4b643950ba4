"""Recovers a secret word from which a public one is subtracted, by differences of means from the lowest bit up.

The attack is that of Ghosh, Mukhopadhyay and Roychowdhury ("Secure dual-core cryptoprocessor for pairings over
Barreto-Naehrig curves on FPGA platform"). Bit i of x + ~X + 1 is x_i xor k, where k is known from X and the carry, and
the carry from the bits found so far. So the traces with k = 1 draw more power than the others exactly if x_i is 0.
"""

import random
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pairc.isa import Diagnostic, FieldType, PaircError, did_you_mean

from ..engines.native.replay import RUNS
from ..inputs import elements
from .chunks import Bench, values
from .recovery import Recovery

if TYPE_CHECKING:
    from .campaign import Campaign

MOST_SAMPLES = 20_000_000


def recover_by_subtraction(campaign: "Campaign", against: str, traces: int) -> Recovery:
    """The secrets are the fixed set's, and all public inputs are drawn afresh for each trace."""
    secret, experiment = campaign.scalar(), campaign.experiment
    public = [port for port in experiment.signature.inputs if not port.is_sensitive]
    choices = {port.name: port for port in public if isinstance(port.type, FieldType) and port.address is not None}
    if against not in choices or not isinstance(secret.type, FieldType):
        message = f"this attack needs a secret field element, and a public one for `{against}`"
        raise PaircError(Diagnostic(message, hint=did_you_mean(against, choices)))
    if secret.type.polynomial:
        raise PaircError(f"this attack follows the carries of a subtraction, and {secret.type.name} has none")
    bench, generator = Bench(experiment), random.Random(f"{experiment.seed} public")
    if traces * bench.points > MOST_SAMPLES:
        message = f"this attack keeps {MOST_SAMPLES:,} samples at most, not {traces:,} traces of {bench.points:,}"
        raise PaircError(Diagnostic(message, hint="compile only the step that is attacked"))
    sources = {port.name: values(port, experiment.fixed[port.name], generator) for port in public}
    sums, group = np.zeros((bench.points, 2), np.int64), np.zeros((bench.points, RUNS), np.int16)
    known, measured = [], []
    for first in range(0, traces, RUNS):
        runs = [{name: next(each) for name, each in sources.items()} for _ in range(min(RUNS, traces - first))]
        with campaign.locating():
            bench.measure([{**experiment.fixed, **each} for each in runs], generator, sums, group)
        known += [elements(choices[against], each[against])[0][0] for each in runs]
        measured.append(group[:, : len(runs)].astype(np.float32))
    bits = (secret.type.modulus - 1).bit_length()
    power, modulus, machine = np.hstack(measured), secret.type.modulus, campaign.recording.machine
    attempts = []
    # Only a parallel machine shows the difference, and it may subtract before or after it takes Montgomery's form.
    for radix in {1, machine.radix if machine.units else 1}:
        score, held = _best_guess(power, [each * radix % modulus for each in known], bits)
        attempts.append((score, held if radix == 1 else held * pow(radix, -1, modulus) % modulus))
    _, guess = max(attempts)
    return Recovery(secret.name, bits, guess, elements(secret, experiment.fixed[secret.name])[0][0])


def _best_guess(power: NDArray[np.float32], known: list[int], bits: int) -> tuple[float, int]:
    """Attacks every point at once. It gives the best correlation of power and guessed differences, with that guess."""
    power = power - power.mean(axis=1, keepdims=True)
    carry, weights = np.ones(power.shape, np.bool_), np.zeros(power.shape, np.int16)
    guesses = []
    for bit in range(bits):
        inverted = np.array([not number >> bit & 1 for number in known])
        k = inverted ^ carry
        # As the power has the mean 0, this sum has the sign of the difference of the two groups' means.
        guess = ((power * k).sum(axis=1) <= 0)[:, None]
        weights += k ^ guess
        carry = guess & inverted | carry & (guess | inverted)
        guesses.append(guess[:, 0])
    spread = power.std(axis=1) * weights.std(axis=1)
    correlations = (power * weights).mean(axis=1) / np.where(spread > 0, spread, np.inf)
    point = np.argmax(correlations)
    return float(correlations[point]), sum(int(guess[point]) << bit for bit, guess in enumerate(guesses))
