"""Executes an object file's own instructions and tables on unknown words, as the header's driver would call them.

An unknown word lies in memory as limbs that can be moved, and not computed with. Arithmetic happens in kernels: each is
tried on numbers when it is first called in some way, and is then summarised by its meaning. Likewise a routine that is
claimed to be a formula is executed once, on fresh unknowns and with all other memory undefined, and then summarised.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

from ..host_object import HostObject
from ..ir.structure import Function, Value
from . import algebra
from .algebra import Term
from .kernels import LIMB_BITS, KernelOperand, Meaning, element_limbs, meaning, try_kernel
from .object_file import link
from .planes import PlanesAlgebra
from .rv32 import CALLBACK, MASK, Core, DecodedText
from .scenarios import Choices, Scenario
from .verdicts import Mismatch

# As in software.h. The first member of the state is the function that moves an element of a stream, and the
# second is the status.
LAST_PART, ROUND, FIRST_PART = range(3)
STATUS_OK = 0

Specification = Callable[[Function, Sequence[Term]], Sequence[Term]]


@dataclass(slots=True, eq=False)
class _Limb:
    """One of the limbs in `row`, which make up an unknown word. All but the first `size` of them are 0."""

    word: Term
    size: int
    row: list["_Limb"]


def radix_bits(modulus: int) -> int:
    return LIMB_BITS * element_limbs(modulus)


def _limbs_of(element: Value) -> int:
    field = element.domain.polynomials
    return PlanesAlgebra(field).limbs if field else element_limbs(element.domain.modulus)


class SoftwareRun:
    def __init__(self, linked: HostObject, specification: Specification) -> None:
        self._object = linked
        self._specification = specification
        self._code = DecodedText(link(linked.contents))
        self._limbs = linked.word_limbs
        self._word_bytes = 4 * linked.word_limbs
        self._degree = linked.polynomials.degree if linked.polynomials else 1
        self._choices = Choices()
        self._limit = 0
        self._tried: set[tuple[object, ...]] = set()
        # For each formula that has been tried, how many bytes of its frame it writes.
        self._extents: dict[int, int] = {}
        self._summaries: dict[int, Callable[[Core], None]] = {}
        symbols = self._code.linked.symbols
        for name, kernel in linked.kernels.items():
            meant = meaning(kernel, self._limbs, linked.word_bits)
            self._summaries[symbols[name]] = partial(self._kernel, symbols[name], meant)
        for name, functions in linked.formulas.items():
            self._summaries[symbols[name]] = partial(self._formula, name, functions)
        self._core = self._new_core()

    @property
    def place(self) -> str:
        return self._code.linked.place(self._core.address)

    def run(self, scenario: Scenario) -> None:
        # One of Frobenius's maps takes a kernel many times.
        self._choices, self._limit = scenario.choices, scenario.limit * self._degree
        core = self._core = self._new_core()
        core.memory[core.state // 4 : core.state // 4 + 2] = CALLBACK, STATUS_OK
        summaries = self._summaries | {CALLBACK: partial(self._transfer, scenario)}
        for port in scenario.signature.inputs:
            if port.address is not None:
                self._store_all(core, core.frames + port.address * self._word_bytes, scenario.input(port))
        entry = self._code.linked.symbols[self._object.entry]
        rounds = [ROUND] * scenario.choices.stream_length
        for part in (FIRST_PART, *rounds, LAST_PART):
            core.call(entry, (core.frames, part), self._limit, summaries)
        for port in scenario.signature.outputs:
            if port.address is not None:
                scenario.output(port, self._load_all(core, core.frames + port.address * self._word_bytes, port.words))

    def _new_core(self) -> Core:
        return Core(self._code, self._object.frame_words * self._word_bytes, self._steer)

    def _steer(self, value: Any) -> int:
        """A limb of a condition, a count or an index is that of the number which the scenario has for it."""
        if not isinstance(value, _Limb):
            raise Mismatch("it computes with what holds nothing of use")
        number = self._choices.recall(value.word, algebra.lowest_bit(value.word))
        return number >> LIMB_BITS * value.row.index(value) & MASK

    def _transfer(self, scenario: Scenario, core: Core) -> None:
        element, number = core.argument(0), core.argument(1)
        inputs, outputs = scenario.signature.inputs, scenario.signature.outputs
        if number >= len(inputs) + len(outputs) or (*inputs, *outputs)[number].address is not None:
            raise Mismatch("it transfers a port that is not streamed")
        if number >= len(inputs):
            port = outputs[number - len(inputs)]
            scenario.output(port, self._load_all(core, element, port.words))
        elif words := scenario.receive(number):
            self._store_all(core, element, words)
        else:
            raise Mismatch("it reads beyond the end of a stream")

    def _kernel(self, entry: int, meant: Meaning, core: Core) -> None:
        result, word_bytes = core.argument(0), self._word_bytes
        addresses = [core.argument(operand.position) for operand in meant.operands]
        numbers = [core.argument(1 + len(addresses) + each) for each in range(meant.numbers)]
        for operand, address in zip(meant.operands, addresses, strict=True):
            end = address + (operand.width - 1) * word_bytes + 4 * operand.limbs
            if address != result and result < end and address < result + meant.width * word_bytes:
                raise Mismatch("a kernel's result overlaps a part of its operand")
        in_place = tuple(address == result for address in addresses)
        # Operands that lie in one place are equal, which would make a poor trial by itself.
        layouts = [in_place]
        if in_place == (True, True):
            layouts.append((False, False))
        for layout in layouts:
            if (entry, layout, *numbers) not in self._tried:
                try_kernel(self._code, entry, meant, self._limbs, layout, numbers)
                self._tried.add((entry, layout, *numbers))
        # Only `select` has an operand in the place of its result.
        if meant.operands[0].position == 0:
            self._select(core, meant, addresses)
            return
        words: list[Term] = []
        for operand, address in zip(meant.operands, addresses, strict=True):
            words += self._operand(core, operand, address)
        (word,) = meant.compute(words, numbers)
        self._store(core, result, word, meant.result_limbs, meant.result_limbs)

    def _select(self, core: Core, meant: Meaning, addresses: list[int]) -> None:
        """It moves whole words, whatever they hold: of a short element, the limbs that are undefined stay so."""
        result, source, condition = addresses
        arms: list[Term] = []
        counts, sizes = [], []
        for start in (result, source):
            for address in range(start, start + meant.width * self._word_bytes, self._word_bytes):
                limbs = core.read(address, self._limbs)
                defined = limbs.index(None) if None in limbs else self._limbs
                arm = self._load(core, address, max(1, defined))
                arms.append(arm)
                counts.append(defined)
                if isinstance(limbs[0], _Limb):
                    sizes.append(limbs[0].size)
                else:
                    sizes.append(ceil(arm.number.bit_length() / LIMB_BITS))
        chosen = meant.compute([*arms, self._load(core, condition, 1)], ())
        for position, word in enumerate(chosen):
            # A word of the result has only the limbs that both its arms have, and needs those of the longer.
            count, size = min(counts[position :: meant.width]), max(sizes[position :: meant.width])
            self._store(core, result + position * self._word_bytes, word, count, size)

    def _formula(self, name: str, functions: list[Function], core: Core) -> None:
        entry, frame, body = self._code.linked.symbols[name], core.argument(0), functions[0].body
        if entry not in self._extents:
            self._extents[entry] = self._try_formula(entry, functions)
        arguments = self._load_elements(core, frame, body.parameters)
        core.write(frame, [None] * (self._extents[entry] // 4))
        self._store_elements(core, frame, body.yields, algebra.formula(name, arguments, len(body.yields)))

    def _try_formula(self, entry: int, functions: list[Function]) -> int:
        body, core = functions[0].body, self._new_core()
        arguments = [algebra.unknown("argument", position) for position in range(len(body.parameters))]
        self._store_elements(core, core.frames, body.parameters, arguments)
        # It may not call itself, for then its trial would never end.
        summary = self._summaries.pop(entry)
        try:
            core.call(entry, (core.frames,), self._limit + 1000 * self._degree * functions[0].size, self._summaries)
            results = algebra.numbers(self._load_elements(core, core.frames, body.yields))
        except Mismatch as reason:
            raise Mismatch(f"at {self._code.linked.place(core.address)}, {reason}") from None
        self._summaries[entry] = summary
        for function in functions:
            if results != algebra.numbers(self._specification(function, arguments)):
                raise Mismatch(f"the routine for `{function.name}` does not give the IR's result")
        return core.written - core.frames

    def _operand(self, core: Core, operand: KernelOperand, address: int) -> list[Term]:
        return [self._load(core, address + each * self._word_bytes, operand.limbs) for each in range(operand.width)]

    def _load_elements(self, core: Core, address: int, values: Sequence[Value]) -> list[Term]:
        words = []
        for position, value in enumerate(values):
            words.append(self._load(core, address + position * self._word_bytes, _limbs_of(value)))
        return words

    def _store_elements(self, core: Core, address: int, values: Sequence[Value], words: Sequence[Term]) -> None:
        for position, (value, word) in enumerate(zip(values, words, strict=True)):
            limbs = _limbs_of(value)
            self._store(core, address + position * self._word_bytes, word, limbs, limbs)

    def _load_all(self, core: Core, address: int, count: int) -> list[Term]:
        return [self._load(core, address + each * self._word_bytes, self._limbs) for each in range(count)]

    def _store_all(self, core: Core, address: int, words: Sequence[Term]) -> None:
        for position, word in enumerate(words):
            self._store(core, address + position * self._word_bytes, word, self._limbs, self._limbs)

    def _load(self, core: Core, address: int, count: int) -> Term:
        """The word that these limbs hold the whole of."""
        limbs = core.read(address, count)
        first = limbs[0]
        if isinstance(first, _Limb) and first.size <= count and limbs == first.row[:count]:
            return first.word
        if all(type(limb) is int for limb in limbs):
            return Term(sum(limb << LIMB_BITS * position for position, limb in enumerate(limbs)))
        raise Mismatch("it reads limbs that hold no whole word")

    def _store(self, core: Core, address: int, word: Term, count: int, size: int) -> None:
        """The word takes `count` limbs, and needs `size`. The rest of its place holds nothing of use."""
        row: list[Any] = []
        if word.is_known:
            row += [word.number >> LIMB_BITS * position & MASK for position in range(count)]
        else:
            row += [_Limb(word, 1 if word.is_truth else size, row) for _ in range(count)]
        core.write(address, row + [None] * (self._limbs - count))
