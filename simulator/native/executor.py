"""The executor: one LLVM function that runs steps until one needs Python, with a piece of code for each kernel.

It checks all that could make a word fault before it changes the sequencer, and only stops there; what the fault is
called is for the reference engine to say. Every address that it uses has been checked against the end of its memory.
"""

from collections.abc import Sequence

from llvmlite import ir

from pairc.isa import BASES, INDEX_BITS, LOOP_COUNT_BITS, RR, SCRATCH

from .kernels import Kernel, Term
from .layout import FIRST_OPCODE, MEMORIES, Base, Frame, Keep, Round, State, Step, Stop
from .views import View, increase
from .words import I64, POINTER, Builder, Value, Words, displaced, temporary

ENTRY = "execute"


def build_executor(words: Words, kernels: Sequence[Kernel]) -> ir.Module:
    """A module with `i64 execute(State *)`, which returns a `Stop`."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(I64, [POINTER]), ENTRY)
    function.attributes.add("nounwind")
    _Emitter(words, function).emit(kernels)
    return module


class _Emitter:
    step: View

    def __init__(self, words: Words, function: ir.Function) -> None:
        self.words = words
        self.builder = builder = Builder(function.append_basic_block("entry"))
        self.state = View(builder, State, function.args[0])
        self.memory = self.state["memory"]
        self.origins = self.state.inner("origins", Base)
        self.bases = self.origins.at(len(MEMORIES))
        self.following = temporary(builder, POINTER)
        self.exits = {stop: function.append_basic_block(stop.name) for stop in Stop}
        self.fetch = function.append_basic_block("fetch")

    def emit(self, kernels: Sequence[Kernel]) -> None:
        builder, state = self.builder, self.state
        builder.store(state["step"], self.following)
        builder.branch(self.fetch)
        builder.position_at_end(self.fetch)
        self.step = step = View(builder, Step, builder.load(self.following, typ=POINTER))
        builder.store(step.at(1).pointer, self.following)
        cycles = increase(builder, state.address("cycles"), step["cycles"])
        cost = builder.load(step.address("cost"), typ=ir.VectorType(I64, len(Step().cost)), align=8)
        increase(builder, state.address("cost"), cost)
        self._require(builder.icmp_unsigned("<=", cycles, state["cycle_limit"]))
        self._require(builder.icmp_unsigned("<=", step["pops"], state["call_depth"]))
        dispatch = builder.switch(step["opcode"], self.exits[Stop.FAULT])
        dispatch.add_case(I64(Stop.UNTRANSLATED.value), self.exits[Stop.UNTRANSLATED])
        for opcode, kernel in enumerate(kernels, FIRST_OPCODE):
            builder.position_at_end(builder.append_basic_block(kernel.operation))
            dispatch.add_case(I64(opcode), builder.block)
            self._kernel(kernel)
        for stop, block in self.exits.items():
            builder.position_at_end(block)
            done = stop in (Stop.REQUEST, Stop.PAUSE)
            state["step"] = builder.load(self.following, typ=POINTER) if done else step.pointer
            state["request"] = step.pointer
            builder.ret(I64(stop.value))

    def _kernel(self, kernel: Kernel) -> None:
        builder, state = self.builder, self.state
        if kernel.operation == "arithmetic" or kernel.d or kernel.a:
            self._compute(kernel)
        else:
            self._sequence(kernel.operation)
        if kernel.operation != "call":
            with builder.if_then(self._nonzero(self.step["returns"]), likely=False):
                self._return()
        if kernel.operation in ("halt", "overlay", "receive", "send"):
            builder.branch(self.exits[Stop.REQUEST])
            return
        if kernel.operation in ("jump", "branch", "branchnot", "next", "loopword", "call", "micro"):
            self._require(self._nonzero(increase(builder, state.address("fuel"), I64(-1))), Stop.PAUSE)
        builder.branch(self.fetch)

    # Words that work in M0

    def _compute(self, kernel: Kernel) -> None:
        """Work straight from the operands' places, and fill M0 only where it will be read."""
        builder, words, step = self.builder, self.words, self.step
        counts = {"a": kernel.a, "b": kernel.b, "d": kernel.d}
        places = {name: self._place(name, I64(count)) for name, count in counts.items() if count}
        for name, keep in (("a", Keep.A), ("b", Keep.B)):
            if counts[name]:
                with builder.if_then(self._keeps(keep)):
                    words.copy(builder, self._word(step[f"{name}_pair"]), places[name], counts[name])
        if kernel.operation == "arithmetic":
            results = self._arithmetic(kernel, places)
        else:
            a, b = ([words.load(builder, places[name], word) for word in range(counts[name])] for name in "ab")
            results = {"d0": self._word_result(kernel.operation, *a)} if kernel.d else {}
            if not kernel.d:
                self._test(kernel.operation, a, b)
        for pair, keep, first in (("d", Keep.RESULT, 2 * RR), ("t", Keep.SCRATCH, 2 * SCRATCH)):
            values = {int(name[1]): value for name, value in results.items() if name[0] == pair}
            for word, value in values.items() if pair == "d" else ():
                words.store(builder, value, places["d"], word)
            if values:
                with builder.if_then(self._keeps(keep)):
                    for word, value in values.items():
                        words.store(builder, value, self.memory, first + word)

    def _arithmetic(self, kernel: Kernel, places: dict[str, Value]) -> dict[str, Value]:
        builder, words = self.builder, self.words
        pairs = {**places, "d": self._word(self.step["d_pair"]), "t": self._word(I64(2 * SCRATCH))}
        operators = {"+": words.add, "-": words.subtract, "*": words.multiply}
        nodes: list[Value] = []

        def value(term: Term) -> Value:
            if isinstance(term, int):
                return nodes[term]
            return words.type(None) if term == "0" else words.load(builder, pairs[term[0]], int(term[1]))

        for left, operator, right in kernel.nodes:
            if operator == "?":
                nodes.append(words.select(builder, self._flag(), value(left), value(right)))
            else:
                nodes.append(operators[operator](builder, value(left), value(right), self.state["modulus"]))
        return {name: value(term) for name, term in kernel.results}

    def _word_result(self, operation: str, a: Value = None) -> Value:
        builder, words, count = self.builder, self.words, self.step["count"]
        match operation:
            case "shl":
                return words.shift_left(builder, a, count)
            case "shr":
                return words.shift_right(builder, a, count)
            case "low":
                return words.low(builder, a, count)
            case "digit":
                return words.low(builder, words.shift_right(builder, a, builder.mul(self.state["index"], count)), count)
            case "literal":
                return words.from_number(builder, self.step["n"])
            case "flag":
                return words.select(builder, self._flag(), words.from_number(builder, I64(1)), words.type(None))
        return words.from_number(builder, self._innermost_loop()["finished"])

    def _test(self, operation: str, a: list[Value], b: list[Value]) -> None:
        builder, words, step = self.builder, self.words, self.step
        match operation:
            case "equal" | "zero":
                pairs = zip(a, b or [words.type(None)] * len(a), strict=True)
                same = [words.equal(builder, left, right) for left, right in pairs]
                self._set_flag(builder.and_(same[0], same[-1]))
            case "less":
                self._set_flag(words.less(builder, a[0], b[0]))
            case "bit":
                self._set_flag(words.odd(builder, words.shift_right(builder, a[0], step["count"])))
            case "index" | "indexback":
                combine = builder.add if operation == "index" else builder.sub
                index = combine(step["n"], self._shared_number(a[0], INDEX_BITS))
                self.state["index"] = builder.and_(index, I64((1 << INDEX_BITS) - 1))
            case "loopword":
                rounds = self._shared_number(a[0], LOOP_COUNT_BITS)
                with builder.if_else(self._nonzero(rounds)) as (some, none):
                    with some:
                        self._start_loop(rounds)
                    with none:
                        self._go_to(step["target"])

    # Block moves, control flow, and requests

    def _sequence(self, operation: str) -> None:
        builder, state, step = self.builder, self.state, self.step
        match operation:
            case "copy" | "get" | "put" | "clear":
                self._move_block(operation)
            case "modulus":
                state["modulus"] = displaced(builder, state["moduli"], builder.mul(step["n"], I64(2 * self.words.size)))
            case "jump" | "overlay":
                self._go_to(step["target"])
            case "branch" | "branchnot":
                everywhere = builder.icmp_unsigned("==", state["flag"], I64((1 << self.words.lanes) - 1))
                self._require(builder.or_(everywhere, builder.not_(self._nonzero(state["flag"]))), Stop.DIVERGENCE)
                with builder.if_then(everywhere if operation == "branch" else builder.not_(everywhere)):
                    self._go_to(step["target"])
            case "loop":
                self._start_loop(step["n"])
            case "next":
                loop = self._innermost_loop()
                finished = increase(builder, loop.address("finished"), I64(1))
                with builder.if_else(builder.icmp_unsigned("<", finished, loop["rounds"])) as (again, leave):
                    with again:
                        self._go_to(loop["start"])
                    with leave:
                        increase(builder, state.address("loop_depth"), I64(-1))
            case "bind":
                for number, name in enumerate("dab"):
                    self._bind(state.inner("pending", Base).at(number), name)
            case "call" | "micro":
                self._call()
            case "return":
                self._return()
            case "receive" | "send":
                self._bind(state.inner("place", Base), "d" if operation == "receive" else "a")

    def _move_block(self, operation: str) -> None:
        builder, words, count = self.builder, self.words, self.step["count"]
        last = self._word(I64(2 * RR))
        if operation == "clear":
            words.store(builder, words.type(None), last)
        with builder.if_then(self._nonzero(count)):
            skipped = builder.mul(self.state["index"], count)
            target = self._place("d", count, skipped if operation == "put" else None)
            source = last if operation == "clear" else self._place("a", count, skipped if operation == "get" else None)
            stride = I64(0 if operation == "clear" else 1)
            before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
            builder.branch(body)
            builder.position_at_end(body)
            offset = builder.phi(I64)
            # The places may overlap, so each word is loaded whole before it is stored.
            word = words.load(builder, displaced(builder, source, builder.mul(offset, stride)))
            words.store(builder, word, displaced(builder, target, offset))
            following = builder.add(offset, I64(words.size))
            offset.add_incoming(I64(0), before)
            offset.add_incoming(following, body)
            builder.cbranch(builder.icmp_unsigned("<", following, builder.mul(count, I64(words.size))), body, after)
            builder.position_at_end(after)
            words.store(builder, word, last)

    def _call(self) -> None:
        builder, state = self.builder, self.state
        with builder.if_then(builder.not_(self._nonzero(self.step["returns"]))):
            frame = self._push("call", Frame)
            frame["step"] = self.step.pointer
            frame.inner("bases", Base).assign(self.bases, len(BASES))
        self.bases.assign(state.inner("pending", Base), len(BASES))
        self._go_to(self.step["target"])

    def _return(self) -> None:
        frame = self.state.inner("calls", Frame).at(increase(self.builder, self.state.address("call_depth"), I64(-1)))
        self.bases.assign(frame.inner("bases", Base), len(BASES))
        self.builder.store(frame.inner("step", Step).at(1).pointer, self.following)

    def _start_loop(self, rounds: Value) -> None:
        loop = self._push("loop", Round)
        loop["start"], loop["rounds"], loop["finished"] = self.builder.add(self.step["address"], I64(1)), rounds, I64(0)

    def _innermost_loop(self) -> View:
        depth = self.state["loop_depth"]
        self._require(self._nonzero(depth))
        return self.state.inner("loops", Round).at(self.builder.sub(depth, I64(1)))

    def _push(self, stack: str, layout: type[Frame | Round]) -> View:
        depth = self.state[f"{stack}_depth"]
        self._require(self.builder.icmp_unsigned("<", depth, self.state[f"{stack}_limit"]))
        self.state[f"{stack}_depth"] = self.builder.add(depth, I64(1))
        return self.state.inner(f"{stack}s", layout).at(depth)

    def _go_to(self, address: Value) -> None:
        builder, length = self.builder, self.state["section_length"]
        self.state["target"] = address
        within = builder.select(builder.icmp_unsigned("<", address, length), address, builder.sub(length, I64(1)))
        slot = builder.add(builder.mul(self.step["section"], length), within)
        builder.store(self.state.inner("table", Step).at(slot).pointer, self.following)

    # Operands, the flag, and checks

    def _bind(self, base: View, operand: str) -> None:
        origin = self.origins.at(self.step[f"{operand}_origin"])
        base["start"] = self.builder.add(origin["start"], self.step[f"{operand}_offset"])
        base["end"], base["memory"] = origin["end"], origin["memory"]

    def _place(self, operand: str, count: Value, skipped: Value = None) -> Value:
        """A pointer to an operand's words, checked, and counted as transfers of their memory."""
        builder = self.builder
        origin = self.origins.at(self.step[f"{operand}_origin"])
        first, memory = builder.add(origin["start"], self.step[f"{operand}_offset"]), origin["memory"]
        if skipped is not None:
            first = builder.add(first, skipped)
        self._require(builder.icmp_unsigned("<=", builder.add(first, count), origin["end"]))
        if operand == "d":
            self._require(builder.icmp_unsigned("!=", memory, I64(MEMORIES.index("c"))))
        increase(builder, builder.gep(self.state.address("transfers"), [memory], source_etype=I64), count)
        return self._word(first)

    def _word(self, number: Value) -> Value:
        return displaced(self.builder, self.memory, self.builder.mul(number, I64(self.words.size)))

    def _keeps(self, keep: Keep) -> Value:
        return self._nonzero(self.builder.and_(self.step["keep"], I64(keep.value)))

    def _flag(self) -> Value:
        bits = self.builder.trunc(self.state["flag"], ir.IntType(self.words.lanes))
        return self.builder.bitcast(bits, self.words.condition_type)

    def _set_flag(self, condition: Value) -> None:
        self.state["flag"] = self.builder.zext(self.builder.bitcast(condition, ir.IntType(self.words.lanes)), I64)

    def _shared_number(self, word: Value, bits: int) -> Value:
        number, shared = self.words.to_number(self.builder, word, bits)
        self._require(shared, Stop.DIVERGENCE)
        return number

    def _nonzero(self, number: Value) -> Value:
        return self.builder.icmp_unsigned("!=", number, I64(0))

    def _require(self, condition: Value, otherwise: Stop = Stop.FAULT) -> None:
        holds = self.builder.append_basic_block()
        self.builder.cbranch(condition, holds, self.exits[otherwise]).set_weights([1 << 20, 1])
        self.builder.position_at_end(holds)
