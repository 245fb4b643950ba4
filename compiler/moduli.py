"""The moduli that a source brings to a machine that loads them."""

import re
from collections.abc import Mapping

from pairc.isa import Machine, is_prime

from .frontend import Modules, declared_primes

# The library's loops, indices and windows take a Word to be wide, however small the fields are.
LEAST_WORD_BITS = 128


def with_own_moduli(machine: Machine, modules: Modules, defines: Mapping[str, str]) -> Machine:
    """The first modulus is that of `Word`: the largest, so that every element of a field is a Word.

    A source that needs only the machine's usual moduli keeps them, and with them its standard ROM. A prime for which
    there is no room is left out, and is an error only if its field is used.
    """
    if not machine.loadable:
        return machine
    declared = declared_primes(modules, machine, defines)
    names = {prime: name for prime, name in declared.items() if machine.can_reduce_by(prime) and is_prime(prime)}
    if machine.moduli and names.keys() <= set(machine.moduli):
        return machine
    first = max(names, default=0)
    if first.bit_length() < min(LEAST_WORD_BITS, machine.word_bits):
        first = machine.radix - 1
    moduli: dict[str, int] = {}
    for number, modulus in enumerate(dict.fromkeys([first, *names])):
        # `Fp` is the field of the modulus p.
        letter = re.fullmatch("F([a-z])", names.get(modulus, ""))
        moduli[letter[1] if letter and letter[1] not in moduli else f"m{number}"] = modulus
    return machine.with_moduli(dict(list(moduli.items())[: machine.modulus_slots]))
