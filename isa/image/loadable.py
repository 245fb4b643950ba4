"""What a driver sends to a machine that loads its ROM and its moduli, and how it knows that they are there already."""

import hashlib
from dataclasses import dataclass

import msgspec

from ..machine.microcoded import HOST_WORD_BITS, Machine, microcoded
from ..registers import DIGEST_LIMBS
from .programs import Image, Rom


@dataclass(frozen=True)
class RomLoad:
    """`moduli` has each modulus m and then −1/m modulo R, of which a core keeps one digit."""

    microcode: tuple[int, ...]
    constants: tuple[int, ...]
    moduli: tuple[int, ...]

    @staticmethod
    def of(machine: Machine, rom: Rom) -> "RomLoad":
        moduli: list[int] = []
        for modulus in machine.moduli:
            moduli += [modulus, pow(-modulus, -1, machine.radix)]
        return RomLoad(rom.code.words, rom.constants, tuple(moduli))

    @property
    def digest(self) -> int:
        """It is long enough that no two ROMs have the same by chance. It is never 0, which stands for none."""
        whole = hashlib.sha256(msgspec.json.encode([self.microcode, self.constants, self.moduli])).digest()
        return int.from_bytes(whole) % (1 << HOST_WORD_BITS * DIGEST_LIMBS) | 1


def with_moduli_of(image: Image, machine: Machine) -> Machine:
    """The machine as it is while the image runs on it."""
    if not machine.loadable or machine.description is image.machine:
        return machine
    moduli = microcoded(image.machine, f"running on {machine.name}").description.moduli
    return Machine(msgspec.structs.replace(machine.description, moduli=moduli), machine.timing)


def core_identity(machine: Machine) -> int:
    """What the register `rom` holds on such a machine: a digest of what words mean, and of the room for a ROM."""
    described = machine.description
    meaning = [described.word_bits, described.arithmetic, described.instruction, described.microcode]
    room = [described.memories.microcode, described.memories.constants, described.loadable_moduli]
    return int.from_bytes(hashlib.sha256(msgspec.json.encode([meaning, room])).digest()[:4]) | 1
