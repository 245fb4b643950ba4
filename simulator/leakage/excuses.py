"""Finds the terms of the samples that the public outputs and inputs determine, and which the test therefore leaves out.

Why that is sound. A sample is a sum of terms, each the Hamming distance between two words. If both words are functions
of the public inputs and outputs, then an attacker can compute the term for each run, and subtract it. What is left
says exactly as much as the sample did, and that is what is tested. A term with one word that cannot be so computed
stays, whatever the other word is, and so do the other terms of the point.

So all rests on calling a value *known* only if it is such a function, in every run of the campaign:

- A constant is known, and so is a word that the host reads from a public output.
- An operation is a function of its operands and the flag, so if all of those are known, its result is.
- A known sum or difference with one known operand gives the other modulo m. That is the word itself only if both
  operands are below m, which must follow from the inputs' types and the operations since.
- The same holds for a known product, if the other factor is a constant that is invertible modulo m. A factor that is
  known and yet varies might be 0 in some run, so it does not serve.
- Frobenius's map permutes its field, so a known image gives its operand.
- A select whose flag is constant is a copy. No other select, and no shift, field or comparison, is ever undone.

Nothing is inferred from several words together: two shares of an output are not known, and neither is their distance.
Nor is anything excused that also follows from the secret outputs. Each omission can cause a false alarm, and never hide
a leak.
"""

from collections.abc import Callable
from math import gcd

import numpy as np
from numpy.typing import NDArray

from ..engines.native.replay import Kind, Term
from .dataflow import PRODUCTS, SUMS, Dataflow, Derivation
from .parts import Division, Part
from .recording import Recording

# Passes back and forth over the tape. To stop early only excuses less.
MOST_PASSES = 8


def divide_by_terms(recording: Recording, words: Callable[[int], int]) -> Division:
    """`words` gives each point's result in some run of the campaign."""
    flow = Dataflow(recording, words)
    constant = np.array(flow.is_constant)
    public_reads = sorted(set(recording.outputs) - set(recording.secret_outputs))
    from_secret = _known(flow, flow.results(recording.secret_outputs)) & ~constant
    known = _known(flow, flow.results(public_reads)) & ~from_secret

    # A term of two constants, or of one value twice, is the same in all runs. It needs no excuse, and is not counted.
    old, new = flow.terms[..., 0], flow.terms[..., 1]
    varies = (old != new) & ~(constant[old] & constant[new])
    excused = varies & known[old] & known[new]
    tested = (varies & ~excused).any(axis=1)

    parts = np.full(len(tested), Part.COMPUTATION, np.uint8)
    parts[excused.any(axis=1) & ~tested] = Part.OUTPUT
    parts[recording.outputs] = Part.OUTPUT
    parts[_plain_arrivals(flow, recording.tape.first_input, known)] = Part.INPUT
    computing = parts == Part.COMPUTATION
    # A point with nothing left to test is reported apart, with its whole sample.
    left_out = np.packbits(excused & computing[:, None], axis=1, bitorder="little")[:, 0]
    in_the_clear = computing & from_secret[flow.terms].any(axis=(1, 2))
    return Division(parts, left_out, int(excused[parts != Part.INPUT].sum()), in_the_clear)


def _known(flow: Dataflow, outputs: set[int]) -> NDArray[np.bool_]:
    """For each value, whether it follows from these and the constants."""
    known = list(flow.is_constant)
    for value in outputs:
        known[value] = True
    for _ in range(MOST_PASSES if outputs else 0):
        before = sum(known)
        for derivation in reversed(flow.derivations):
            if known[derivation.result] and _can_be_undone(flow, derivation, known):
                known[derivation.a] = known[derivation.b] = True
        for derivation in flow.derivations:
            if known[derivation.a] and known[derivation.b] and known[derivation.flag]:
                known[derivation.result] = True
        if sum(known) == before:
            break
    return np.array(known)


def _can_be_undone(flow: Dataflow, derivation: Derivation, known: list[bool]) -> bool:
    """Whether the result and one known operand give the other."""
    given, sought = (derivation.a, derivation.b) if known[derivation.a] else (derivation.b, derivation.a)
    if not known[given] or flow.largest[sought] >= derivation.modulus:
        return False
    if derivation.kind in SUMS:
        return flow.largest[given] < derivation.modulus
    if derivation.kind not in PRODUCTS or not flow.is_constant[given]:
        return derivation.kind == Kind.MAP
    factor = flow.largest[given]
    return factor != 0 if flow.has_polynomials else gcd(factor, derivation.modulus) == 1


def _plain_arrivals(flow: Dataflow, first_input: int, known: NDArray[np.bool_]) -> list[int]:
    """The points at which the host writes an input, unless that is over an unknown word which the program put there."""
    kinds, targets, sources = flow.operations[:, :3].T.tolist()
    overwrites_known = known[flow.terms[:, Term.TARGET, 0]]
    points, by_host = [], set()
    for point, (kind, target, source) in enumerate(zip(kinds, targets, sources, strict=True)):
        if kind != Kind.HOST:
            by_host.discard(target)
        elif source >= first_input:
            if overwrites_known[point] or target in by_host:
                points.append(point)
            by_host.add(target)
    return points
