"""The stepper's domain of code: to run a template here is to emit the LLVM IR that will run its words.

Nothing that steers is known yet, so each method of the sequencer is overridden, to do its work on the executor's state.
"""

from collections.abc import Sequence

from llvmlite import ir

from pairc.isa import BASES, INDEX_BITS, LOOP_COUNT_BITS, RR, Operand, Stepper, micro

from .functions import Functions, Shape, Shaped
from .kernels import Kernel
from .layout import KEEPS, ROOMS, SECTIONS, Base, CallEntry, LoopEntry, Slot, Stop
from .skeleton import Skeleton
from .views import View, increase
from .words import I64, MODULUS_WORDS, POINTER, Representation, counting, displaced, either, intrinsic

# A base may be bound ever further out, but must not wrap around into a memory.
FARTHEST_ADDRESS = 1 << 62


class KernelEmitter(Stepper[Shaped]):
    """The code is kept for every machine with the same templates. So this stepper is given no machine to look at."""

    def __init__(self, skeleton: Skeleton, words: Representation, kernel: Kernel, slot: View) -> None:
        self._skeleton = skeleton
        self._builder = skeleton.builder
        self._state = skeleton.state
        self._words = words
        self._kernel = kernel
        self._slot = slot
        self._functions = Functions(skeleton, words, slot)
        # Loaded once, since LLVM cannot tell that no result overwrites it.
        self._modulus = self._state["modulus"]
        # For each staged operand: its first word in its own memory, and the one that the work uses in its stead.
        self._homes = {name: self._home(name) for name in kernel.staged}
        self._workplaces = {
            name: self._own_pair(name) if kernel.needs_m0 else home for name, home in self._homes.items()
        }

    # Values

    def read(self, place: micro.Place) -> Shaped:
        builder, words = self._builder, self._words
        match place:
            case micro.Register.FLAG:
                bits = builder.trunc(self._state["flag"], ir.IntType(words.lanes))
                return Shaped(Shape.CONDITION, builder.bitcast(bits, words.condition_type))
            case micro.Register.INDEX:
                return Shaped(Shape.NUMBER, self._state["index"])
            case micro.Register.FINISHED:
                return Shaped(Shape.NUMBER, self._innermost_loop()["finished"])
            case micro.Register.ZERO:
                return Shaped(Shape.STORED, words.zero(builder, self._modulus))
        return Shaped(Shape.STORED, self._pointer(place))

    def write(self, place: micro.Place, value: Shaped) -> None:
        builder, functions = self._builder, self._functions
        match place:
            case micro.Register.FLAG:
                bits = builder.bitcast(functions.condition(value), ir.IntType(self._words.lanes))
                self._state["flag"] = builder.zext(bits, I64)
            case micro.Register.INDEX:
                self._state["index"] = functions.number(value, INDEX_BITS)
            case micro.Register.ROUNDS:
                # The same word starts the loop, so the count need not be stored.
                self._rounds = functions.number(value, LOOP_COUNT_BITS)
            case _ if value.shape is Shape.STORED:
                self._words.copy(builder, self._pointer(place), value.code)
            case _:
                self._words.store(builder, functions.word(value), self._pointer(place))

    def apply(self, operation: micro.Compute, values: Sequence[Shaped]) -> Shaped:
        return self._functions.apply(operation, values)

    def compute(self, operation: micro.Compute) -> None:
        if modular := self._functions.modular.get(operation.function):
            a, b = (self.read(place).code for place in operation.operands)
            modular(self._builder, self._pointer(operation.target), a, b, self._modulus)
        elif operation.function is micro.Function.SELECT:
            a, b, flag = (self.read(place).code for place in operation.reads)
            self._words.choose(self._builder, self._pointer(operation.target), flag, a, b)
        else:
            super().compute(operation)

    def _pointer(self, place: micro.Place) -> ir.Value:
        """To a word that the template has in M0."""
        if isinstance(place, micro.Staged):
            return displaced(self._builder, self._workplaces[place.operand], place.word * self._words.size)
        assert isinstance(place, Operand) and place.space == "m0"
        return self._in_m0(place.offset)

    def _in_m0(self, word: int) -> ir.Value:
        return displaced(self._builder, self._memory(), word * self._words.size)

    def _memory(self) -> ir.Value:
        return self._state["memory"]

    # Operands. The work is done straight from and to their homes, and in M0 only where that makes a difference.

    def transfer(self, operation: micro.Transfer) -> None:
        """All words of an operand move with its first, so that the test is made once."""
        match operation:
            case micro.Transfer(target=micro.Staged(name, word=0)):
                self._load(name)
            case micro.Transfer(source=micro.Staged("d", word=0)):
                with self._builder.if_then(self._keeps("d"), likely=False):
                    if self._kernel.needs_m0:
                        self._copy("d", self._homes["d"], self._workplaces["d"])
                    else:
                        self._copy("d", self._in_m0(2 * RR), self._homes["d"])

    def _load(self, name: micro.OperandName) -> None:
        """A source goes to M0 if a later word reads it there, or if the result would overwrite it too early."""
        builder, home = self._builder, self._homes[name]
        with builder.if_then(self._keeps(name), likely=False):
            self._copy(name, self._own_pair(name), home)
        for source, distance in () if self._kernel.needs_m0 else self._kernel.hazards:
            if source == name:
                spoiled, before = displaced(builder, self._homes["d"], distance * self._words.size), builder.block
                with builder.if_then(builder.icmp_unsigned("==", home, spoiled), likely=False):
                    self._copy(name, pair := self._own_pair(name), home)
                    copied = builder.block
                self._workplaces[name] = either(builder, (self._workplaces[name], before), (pair, copied))

    def _copy(self, name: micro.OperandName, target: ir.Value, source: ir.Value) -> None:
        self._words.copy(self._builder, target, source, len(self._kernel.staged[name]))

    def _home(self, name: micro.OperandName) -> ir.Value:
        return displaced(self._builder, self._operand(name), self._kernel.staged[name].start * self._words.size)

    def _operand(self, name: micro.OperandName) -> ir.Value:
        return self._builder.inttoptr(self._address(name), POINTER)

    def _own_pair(self, name: micro.OperandName) -> ir.Value:
        return displaced(self._builder, self._memory(), self._slot[f"{name}_pair"])

    def _keeps(self, name: micro.OperandName) -> ir.Value:
        return self._skeleton.nonzero(self._builder.and_(self._slot["keep"], I64(KEEPS[name])))

    def _origin(self, name: micro.OperandName) -> View:
        return View(self._builder, Base, displaced(self._builder, self._state.pointer, self._slot[f"{name}_origin"]))

    def _address(self, name: micro.OperandName) -> ir.Value:
        return self._builder.add(self._origin(name)["start"], self._slot[f"{name}_offset"])

    # Blocks

    def move_block(self, operation: micro.BlockMove) -> None:
        builder, words = self._builder, self._words
        count, through = self._functions.parameter(operation.words), self._pointer(operation.through)
        with builder.if_then(self._skeleton.nonzero(count)):
            target = self._block(operation.target, count, operation.indexed == "target", "writable")
            source = None
            if operation.source is not None:
                source = self._block(operation.source, count, operation.indexed == "source", "readable")
            with counting(builder, count) as number:
                offset = builder.mul(number, I64(words.size))
                word = through if source is None else displaced(builder, source, offset)
                words.copy(builder, displaced(builder, target, offset), word)
            # Only the last word stays in M0.
            words.copy(builder, through, word)

    def _block(self, place: micro.Place, count: ir.Value, is_indexed: bool, room: str) -> ir.Value:
        """A pointer to the words of a block move, checked, and counted as transfers of their memory."""
        builder, skeleton, name = self._builder, self._skeleton, _name(place)
        length = builder.mul(count, I64(self._words.size))
        skipped = builder.mul(self._state["index"], length) if is_indexed else I64(0)
        start = builder.add(self._slot[f"{name}_offset"], skipped)
        skeleton.require(builder.icmp_unsigned("<=", builder.add(start, length), self._origin(name)[room]))
        skeleton.count_transfers(self._origin(name), count)
        return builder.inttoptr(builder.add(self._address(name), skipped), POINTER)

    # The sequencer

    def bind(self, operation: micro.Bind) -> None:
        for number, place in enumerate(operation.places):
            self._set_base(self._state.inner("pending", Base).at(number), place)

    def set_modulus(self, operation: micro.SetModulus) -> None:
        builder = self._builder
        offset = builder.mul(self._functions.parameter(operation.number), I64(MODULUS_WORDS * self._words.size))
        self._state["modulus"] = displaced(builder, self._state["moduli"], offset)

    def jump(self, operation: micro.Jump) -> None:
        builder = self._builder
        if operation.when is None:
            self._go_to(self._functions.parameter(operation.target))
            return
        flag = self._state["flag"]
        set_in_all = builder.icmp_unsigned("==", flag, I64((1 << self._words.lanes) - 1))
        set_in_none = builder.icmp_unsigned("==", flag, I64(0))
        self._skeleton.require(builder.or_(set_in_all, set_in_none), Stop.DIVERGENCE)
        with builder.if_then(set_in_all if operation.when else set_in_none):
            self._go_to(self._functions.parameter(operation.target))

    def start_loop(self, operation: micro.StartLoop) -> None:
        builder = self._builder
        rounds = self._rounds if operation.rounds is None else self._functions.parameter(operation.rounds)
        with builder.if_else(self._skeleton.nonzero(rounds), likely=True) as (some, none):
            with some:
                loop = self._push("loop", LoopEntry)
                loop["start"] = builder.add(self._slot["address"], I64(1))
                loop["rounds"], loop["finished"] = rounds, I64(0)
            with none:
                self._go_to(self._functions.parameter(operation.otherwise))

    def next_round(self, operation: micro.NextRound) -> None:
        builder, loop = self._builder, self._innermost_loop()
        finished = increase(builder, loop.address("finished"), I64(1))
        with builder.if_else(builder.icmp_unsigned("<", finished, loop["rounds"])) as (again, leave):
            with again:
                self._go_to(loop["start"])
            with leave:
                increase(builder, self._state.address("loop_depth"), I64(-1))

    def call(self, operation: micro.CallRoutine) -> None:
        bases = self._skeleton.bases
        if not operation.is_tail:
            frame = self._push("call", CallEntry)
            frame["slot"] = self._slot.pointer
            frame.inner("bases", Base).assign(bases, len(BASES))
        bases.assign(self._state.inner("pending", Base), len(BASES))
        section = None
        if operation.microcode_width:
            section = I64(SECTIONS.index(("microcode", operation.microcode_width)))
        self._go_to(self._functions.parameter(operation.target), section)

    def leave(self, operation: micro.Return) -> None:
        """That a call is in progress was checked at the start of the run."""
        depth = increase(self._builder, self._state.address("call_depth"), I64(-1))
        frame = self._state.inner("calls", CallEntry).at(depth)
        self._skeleton.bases.assign(frame.inner("bases", Base), len(BASES))
        self._skeleton.follow_with(frame.inner("slot", Slot).at(1))

    def call_host(self, operation: micro.CallHost) -> None:
        """The executor returns at the end of the word, and Python finds the rest of the request in the slot."""
        if operation.place is not None:
            self._set_base(self._state.inner("place", Base), operation.place)

    def _set_base(self, base: View, place: micro.Place) -> None:
        builder, name = self._builder, _name(place)
        origin, offset = self._origin(name), self._slot[f"{name}_offset"]
        base["start"] = intrinsic(builder, "llvm.umin.i64", I64, self._address(name), I64(FARTHEST_ADDRESS))
        base["memory"] = origin["memory"]
        for room in ROOMS:
            base[room] = intrinsic(builder, "llvm.usub.sat.i64", I64, origin[room], offset)

    def _innermost_loop(self) -> View:
        self._skeleton.require(self._skeleton.nonzero(self._state["loop_depth"]))
        return self._skeleton.innermost_loop()

    def _push(self, stack: str, layout: type[CallEntry | LoopEntry]) -> View:
        builder, state = self._builder, self._state
        depth = state[f"{stack}_depth"]
        self._skeleton.require(builder.icmp_unsigned("<", depth, state[f"{stack}_limit"]))
        state[f"{stack}_depth"] = builder.add(depth, I64(1))
        return state.inner(f"{stack}s", layout).at(depth)

    def _go_to(self, address: ir.Value, section: ir.Value | None = None) -> None:
        """By default within this word's section. Past its end, the jump lands on the last slot, which faults."""
        builder, length = self._builder, self._state["section_length"]
        if section is None:
            section = self._slot["section"]
        self._state["target"] = address
        within = builder.select(builder.icmp_unsigned("<", address, length), address, builder.sub(length, I64(1)))
        number = builder.add(builder.mul(section, length), within)
        self._skeleton.follow_with(self._state.inner("table", Slot).at(number))


def _name(place: micro.Place) -> micro.OperandName:
    """The operand whose address a place is."""
    assert isinstance(place, micro.Addressed) and place.word == 0
    return place.operand
