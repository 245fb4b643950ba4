"""Moduli for a random program, on a machine that loads them."""

import random

from pairc.isa import Machine


def with_random_moduli(machine: Machine, seed: int) -> Machine:
    """Any number of them, of any size up to the whole word. The arithmetic asks only that they be odd."""
    if not machine.loadable:
        return machine
    generator, moduli = random.Random(f"moduli {seed}"), {}
    for number in range(generator.randint(1, machine.modulus_slots)):
        # The first is never small, since counts and indices are added modulo it.
        bits = generator.choice([machine.word_bits, generator.randint(2 if number else 32, machine.word_bits)])
        top = 1 << bits - 1
        moduli[f"m{number}"] = generator.choice([2 * top - 1, top + 1, top | generator.getrandbits(bits) | 1])
    return machine.with_moduli(moduli)
