"""An image's words as steps for the executor, translated a straight run at a time as execution reaches them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import msgspec

from pairc.isa import BUILTINS, M0_WORDS, RR, SCRATCH, EncodingError, Instruction, Machine

from .kernels import Kernel, kernels_of
from .layout import FIRST_OPCODE, ORIGINS, SECTIONS, Keep, Step, Stop

ALL_OF_M0 = (1 << M0_WORDS) - 1
# Longer than any memory or word, and small enough that no address or shift made from it overflows.
HUGE = 1 << 20
MOST_CYCLES = 1 << 62
BLOCK_MOVES = ("copy", "get", "put", "clear")
# The operations after which the next word always runs, with nobody looking at M0 in between.
_STRAIGHT = {name for name, builtin in BUILTINS.items() if builtin.role != "address"} - {"loopword"}
_STRAIGHT |= {"arithmetic", "bind", "modulus", "nop", *BLOCK_MOVES}
MOST_REMEMBERED_WORDS = 1 << 16
MOST_REMEMBERED_MACHINES = 8


@dataclass(frozen=True)
class _Decoded:
    """A step, less what depends on its place, and the words of M0 that it reads and writes, as sets of bits.

    `optional` are the writes that it can skip.
    """

    step: Step
    ends_run: bool = True
    reads: int = ALL_OF_M0
    writes: int = 0
    optional: tuple[tuple[int, int], ...] = ()


_FAULT = _Decoded(Step(opcode=Stop.FAULT))


class Translator:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._uses = kernels_of(machine)
        self.kernels = tuple(sorted(set(self._uses.values()), key=repr))
        self._opcodes = {kernel: opcode for opcode, kernel in enumerate(self.kernels, FIRST_OPCODE)}
        self._decoded: dict[tuple[int, int], _Decoded] = {}

    def run(self, section: int, code: Sequence[int], start: int) -> bytes:
        """The steps from one address to the first word that may go elsewhere. Any of them is a valid entry."""
        run: list[_Decoded] = []
        while not run or not run[-1].ends_run:
            address = start + len(run)
            run.append(self._decode(section, code[address]) if address < len(code) else _FAULT)
        steps, live = [], ALL_OF_M0
        for address, decoded in reversed(list(enumerate(run, start))):
            step = Step.from_buffer_copy(decoded.step)
            step.address = address
            needed = ALL_OF_M0 if decoded.reads == ALL_OF_M0 else live
            step.keep = sum(keep for keep, words in decoded.optional if words & needed)
            live = live & ~decoded.writes | decoded.reads
            steps.append(bytes(step))
        return b"".join(reversed(steps))

    def _decode(self, section: int, word: int) -> _Decoded:
        decoded = self._decoded.get((section, word))
        if decoded is None:
            if len(self._decoded) >= MOST_REMEMBERED_WORDS:
                self._decoded.clear()
            decoded = self._decoded[section, word] = self._translate(section, word)
        return decoded

    def _translate(self, section: int, word: int) -> _Decoded:
        level, width = SECTIONS[section]
        try:
            instruction: Instruction = getattr(self.machine, level).decode(word)
        except EncodingError:
            return _FAULT
        form, pairs = instruction.form, instruction.source_pairs
        alias = "".join(name for name, pair in zip("ab", pairs, strict=False) if pair == instruction.result_pair)
        kernel = self._uses.get((level, (form.mnemonic, form.width or width, alias)))
        if kernel is None or (form.operation == "modulus" and instruction.n >= len(self.machine.moduli)):
            return _FAULT
        cost = self.machine.cost(instruction, width)
        step = Step(
            opcode=self._opcodes[kernel],
            returns=instruction.returns,
            pops=(instruction.returns and form.operation != "call") + (form.operation == "return"),
            section=SECTIONS.index(("microcode", form.width or 1)) if form.operation == "micro" else section,
            count=min(instruction.n * (width if form.operation in BLOCK_MOVES else 1), HUGE),
            n=instruction.n,
            target=instruction.target,
            cycles=min(self.machine.cycles(cost), MOST_CYCLES),
            cost=tuple(vars(cost).values()),
        )
        operands = zip("dab", (instruction.d, *instruction.sources), (instruction.result_pair, *pairs), strict=False)
        for name, operand, pair in operands:
            if operand is not None:
                scale = {"m0": 2, "c": 1}.get(operand.space, width)
                high = form.high and name == "b" and not form.takes_addresses
                setattr(step, f"{name}_origin", ORIGINS.index(operand.space))
                setattr(step, f"{name}_offset", min(operand.offset * scale + high, HUGE))
                setattr(step, f"{name}_pair", 2 * pair)
        return _Decoded(
            step, instruction.returns or kernel.operation not in _STRAIGHT, *_uses_of_m0(instruction, kernel)
        )


def _uses_of_m0(instruction: Instruction, kernel: Kernel) -> tuple[int, int, tuple[tuple[int, int], ...]]:
    def words(pair: int, count: int) -> int:
        return (1 << count) - 1 << 2 * pair

    reads = writes = 0
    optional: dict[int, int] = {}
    sources = zip(instruction.sources, instruction.source_pairs, (Keep.A, Keep.B), (kernel.a, kernel.b), strict=False)
    for source, pair, keep, count in sources:
        if source.space == "m0":
            reads |= words(pair, count)
        else:
            optional[int(keep)] = words(pair, count)
    if instruction.d is not None and instruction.d.space == "m0":
        writes = words(instruction.result_pair, kernel.d)
    else:
        optional[int(Keep.RESULT)] = words(RR, kernel.d)
    optional[int(Keep.SCRATCH)] = sum(1 << 2 * SCRATCH + int(name[1]) for name, _ in kernel.results if name[0] == "t")
    if kernel.reads_leftovers:
        return ALL_OF_M0, writes, tuple(optional.items())
    lasting = tuple((keep, written & ~writes) for keep, written in optional.items())
    return reads, reduce(or_, optional.values(), writes), lasting


_translators: dict[tuple[bytes, str], Translator] = {}


def translator_for(machine: Machine) -> Translator:
    """Equal machines share a translator, and so the words that it has seen."""
    key = (msgspec.json.encode(machine.description), machine.timing)
    translator = _translators.get(key)
    if translator is None:
        if len(_translators) >= MOST_REMEMBERED_MACHINES:
            _translators.clear()
        translator = _translators[key] = Translator(machine)
    return translator
