"""The microcode, constants and moduli of a coprocessor whose driver loads them."""

from pairc.isa import Code, Machine, Rom
from pairc.isa.machine.microcoded import HOST_WORD_BITS, from_limbs
from pairc.isa.registers import DIGEST_LIMBS

from .units import Misuse


class LoadedRom:
    """`is_named` says that the host has written `digest` since the last change or wipe."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._limbs = -(-machine.microcode.bits // HOST_WORD_BITS)
        # The native engine translates a ROM again unless it is given the very objects that it has seen.
        self._seen: dict[object, tuple[Machine, Rom]] = {}
        self.empty()

    def empty(self) -> None:
        self._microcode: list[int] = []
        self._constants: list[int] = []
        self._moduli: list[int] = []
        self._changed()

    def add_microcode(self, limb: int) -> None:
        if len(self._microcode) == self._machine.memories.microcode * self._limbs:
            raise Misuse("the memory of microcode is full")
        if limb << len(self._microcode) % self._limbs * HOST_WORD_BITS >> self._machine.microcode.bits:
            raise Misuse(f"a word of microcode has {self._machine.microcode.bits} bits")
        self._microcode.append(limb)
        self._changed()

    def add_constant(self, word: int) -> None:
        if len(self._constants) == self._machine.memories.constants:
            raise Misuse("the memory of constants is full")
        self._constants.append(word)
        self._changed()

    def add_modulus(self, word: int) -> None:
        """A modulus, or its inverse. Logic would take any two words, and compute what the model cannot."""
        machine, is_inverse = self._machine, len(self._moduli) % 2
        if len(self._moduli) == 2 * machine.modulus_slots:
            raise Misuse("the memory of moduli is full")
        if not is_inverse and not machine.can_reduce_by(word):
            raise Misuse("a modulus must be odd, and at least 3")
        if is_inverse and (word * self._moduli[-1] + 1) % (1 << machine.multiplier.digit_bits):
            raise Misuse("the word after a modulus m must be −1/m")
        self._moduli.append(word)
        self._changed()

    def name(self, index: int, limb: int) -> None:
        if not self._moduli or len(self._moduli) % 2:
            raise Misuse("the ROM is not whole: it lacks a modulus, or a modulus lacks its inverse")
        self.digest[index] = limb
        self.is_named = index == DIGEST_LIMBS - 1

    def contents(self) -> tuple[Machine, Rom]:
        """For an engine. No program starts without a modulus, so till there is one, any will do."""
        starts = range(0, len(self._microcode) - self._limbs + 1, self._limbs)
        words = tuple(from_limbs(self._microcode[at : at + self._limbs]) for at in starts)
        moduli, constants = tuple(self._moduli[::2]) or (3,), tuple(self._constants)
        key = (words, constants, moduli)
        if key not in self._seen:
            machine = self._machine.with_moduli({f"m{number}": each for number, each in enumerate(moduli)})
            self._seen[key] = machine, Rom(code=Code(words), constants=constants)
        return self._seen[key]

    def _changed(self) -> None:
        self.digest = [0] * DIGEST_LIMBS
        self.is_named = False
