"""Hot loops as code of their own. A *repeater* runs the straight body of one loop a given number of times.

Its words are the executor's pieces, with their slots' fields as constants. It neither checks nor counts: the executor
does that, and also runs the last round, which leaves M0 as the machine has it.

Only short loops gain. Inlined at each word, the arithmetic of a long routine overflows the processor's caches of code,
and runs slower than the executor's shared pieces.
"""

from collections import Counter
from collections.abc import Mapping

from llvmlite import ir

from pairc.isa import micro

from .emitter import KernelEmitter
from .forwarding import inner_round
from .jit import Library
from .kernels import Kernel
from .layout import Slot, memory_starts, origin_of
from .skeleton import Skeleton
from .translation import TranslatedWord, Translator, memoised
from .views import KnownView
from .words import I64, POINTER, Representation, counting, displaced

REPEATER = ir.FunctionType(ir.VoidType(), [POINTER, I64])
FUNCTION = "repeat"
# Seldom enough to cost nothing, and a few times a second at least.
RUNS_BETWEEN_PAUSES = 10_000
# By so many pauses at one loop, the executor has spent about as long there as it takes to compile it.
PAUSES_UNTIL_HOT = 64
LONGEST_BODY = 32
MOST_REPEATERS, MOST_SAMPLED = 64, 1 << 10


class Repeaters:
    """Those of all cores that share a translator. The executor's pauses serve as samples of where it spends its time.

    `fuel` passes from core to core, so that many short runs pause as often as a long one.
    """

    def __init__(self, translator: Translator, words: Representation) -> None:
        self.fuel = RUNS_BETWEEN_PAUSES
        self._translator = translator
        self._words = words
        self._pauses: dict[tuple[int, tuple[int, ...]], Counter[int]] = {}
        # Never forgotten, since slots point into them.
        self._libraries: dict[tuple[bytes, ...], Library] = {}

    def sample(self, section: int, code: tuple[int, ...], start: int) -> int | None:
        """Note a pause at the start of a loop. If that is short and hot, the result is the address of its repeater."""
        pauses = memoised(self._pauses, (section, code), Counter[int], MOST_SAMPLED)
        pauses[start] += 1
        if pauses[start] % PAUSES_UNTIL_HOT:
            return None
        *body, last = self._translator.words_of_run(section, code, start)
        if not _is_short_loop(body, last):
            return None
        slots = inner_round(self._translator, body)
        key = tuple(map(bytes, slots))
        if key not in self._libraries:
            if len(self._libraries) >= MOST_REPEATERS:
                return None
            self._libraries[key] = self._compile(slots)
        return self._libraries[key].address(FUNCTION)

    def _compile(self, slots: list[Slot]) -> Library:
        words, translator = self._words, self._translator
        starts = {
            origin_of(space): start * words.size for space, start in memory_starts(translator.machine.sizes).items()
        }
        body = [(translator.kernel(slot.opcode), slot) for slot in slots]
        key = (FUNCTION, words, starts, [(kernel, bytes(slot)) for kernel, slot in body])
        return Library(key, lambda: _build_repeater(words, starts, body), optimise=True)


def _is_short_loop(body: list[TranslatedWord], last: TranslatedWord) -> bool:
    if last.kernel is None or not last.kernel.has(micro.NextRound) or last.slot.returns:
        return False
    return len(body) <= LONGEST_BODY and all(word.kernel and word.kernel.only_computes for word in body)


def _build_repeater(words: Representation, starts: Mapping[int, int], body: list[tuple[Kernel, Slot]]) -> ir.Module:
    module = ir.Module()
    function = ir.Function(module, REPEATER, FUNCTION)
    function.attributes.add("nounwind")
    state, rounds = function.args
    state.add_attribute("noalias")
    skeleton = Skeleton(function)
    builder, memory = skeleton.builder, skeleton.state["memory"]
    with counting(builder, rounds):
        for kernel, slot in body:
            _KnownWord(skeleton, words, kernel, slot, memory, starts).execute(kernel.template)
    builder.ret_void()
    for block in skeleton.exits.values():
        builder.position_at_end(block)
        builder.unreachable()
    return module


class _KnownWord(KernelEmitter):
    """`starts` has, by origin, how far into `memory` each of the memories begins."""

    def __init__(
        self,
        skeleton: Skeleton,
        words: Representation,
        kernel: Kernel,
        slot: Slot,
        memory: ir.Value,
        starts: Mapping[int, int],
    ) -> None:
        self._known, self._start_of_memory, self._starts = slot, memory, starts
        super().__init__(skeleton, words, kernel, KnownView(skeleton.builder, slot))

    def _memory(self) -> ir.Value:
        return self._start_of_memory

    def _operand(self, name: micro.OperandName) -> ir.Value:
        origin, offset = getattr(self._known, f"{name}_origin"), getattr(self._known, f"{name}_offset")
        if origin not in self._starts:
            return super()._operand(name)
        return displaced(self._builder, self._memory(), self._starts[origin] + offset)
