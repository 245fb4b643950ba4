"""The executor: one LLVM function that runs slots until one needs Python, with a piece of code for each kernel.

On entering a straight run of words, it checks the cycle limit and the operands' addresses for the whole run, and counts
its cost. What depends on more than the bases is checked word by word. It only stops at a fault, or at the start of a
run that has one: naming the fault is for the reference engine.
"""

from collections.abc import Sequence
from functools import reduce

from llvmlite import ir

from pairc.isa import BASES

from .emitter import KernelEmitter
from .kernels import Kernel
from .layout import FIRST_OPCODE, MEMORIES, ORIGINS, ROOMS, Stop, Totals
from .repeaters import REPEATER
from .skeleton import Skeleton
from .views import View, increase
from .words import I64, POINTER, Representation, displaced, intrinsic, spread

FUNCTION = "execute"
# After these, execution goes on at the following slot. Any other stop is at the current one.
_BETWEEN_WORDS = (Stop.REQUEST, Stop.PAUSE, Stop.FAULT_AHEAD)


def build_executor(words: Representation, kernels: Sequence[Kernel]) -> ir.Module:
    """A module with `i64 execute(State *)`, which returns a `Stop`."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(I64, [POINTER]), FUNCTION)
    function.attributes.add("nounwind")
    _Executor(words, function, kernels).emit()
    return module


class _Executor(Skeleton):
    def __init__(self, words: Representation, function: ir.Function, kernels: Sequence[Kernel]) -> None:
        super().__init__(function)
        self._words = words
        self._start_of_run = function.append_basic_block("run")
        self._pieces = {kernel: function.append_basic_block("kernel") for kernel in kernels}
        self._by_opcode = [self.exits[Stop(opcode)] for opcode in range(FIRST_OPCODE)]
        self._by_opcode += self._pieces.values()
        addresses = ir.Constant.literal_array([ir.BlockAddress(function, block) for block in self._by_opcode])
        self._jump_table = table = ir.GlobalVariable(function.module, addresses.type, "by_opcode")
        table.initializer, table.global_constant, table.linkage = addresses, True, "internal"

    def emit(self) -> None:
        builder = self.builder
        builder.store(self.state["slot"], self.following)
        builder.branch(self._start_of_run)
        builder.position_at_end(self._start_of_run)
        self._check_run()
        self._count_run(I64(1))
        self._repeat()
        self._dispatch()
        for kernel, block in self._pieces.items():
            builder.position_at_end(block)
            self._piece(kernel)
        for stop, block in self.exits.items():
            builder.position_at_end(block)
            self._exit(stop)

    def _check_run(self) -> None:
        builder, state, run = self.builder, self.state, self.slot(self.following)
        self.require(self.nonzero(increase(builder, state.address("fuel"), I64(-1))), Stop.PAUSE)
        end = builder.add(state.inner("totals", Totals)["cycles"], run.inner("totals", Totals)["cycles"])
        # No number here has its highest bit, so one test of a sign shows whether any margin is negative.
        margins = [builder.sub(state["cycle_limit"], end), builder.sub(state["call_depth"], run["pops"])]
        for number, name in enumerate(BASES):
            for room in ROOMS:
                margins.append(builder.sub(self.bases.at(number)[room], run[f"{room}_{name}"]))
        self.require(builder.icmp_signed(">=", reduce(builder.or_, margins), I64(0)), Stop.FAULT_AHEAD)

    def _count_run(self, times: ir.Value) -> None:
        builder = self.builder
        totals, ahead = self.state.inner("totals", Totals), self.slot(self.following).inner("totals", Totals)
        # One vector addition serves all counts up to the transfers through bases, whose memories are known only now.
        direct = builder.load(
            ahead.pointer, typ=ir.VectorType(I64, Totals.transfers.offset // 8 + len(MEMORIES)), align=8
        )
        increase(builder, totals.pointer, builder.mul(direct, spread(builder, times, direct.type)))
        for origin in range(len(MEMORIES), len(ORIGINS)):
            moved = builder.load(displaced(builder, ahead.address("transfers"), 8 * origin), typ=I64)
            self.count_transfers(self.origins.at(origin), builder.mul(moved, times))

    def _repeat(self) -> None:
        """Let the run's repeater do all rounds of the loop but one, or as many as the limits leave room for."""
        builder, state, run = self.builder, self.state, self.slot(self.following)
        repeater = run["repeater"]
        with (
            builder.if_then(builder.icmp_unsigned("!=", repeater, POINTER(None)), likely=False),
            builder.if_then(self.nonzero(state["loop_depth"])),
            builder.if_then(self.nonzero(rounds := self._spare_rounds(run))),
        ):
            self._count_run(rounds)
            increase(builder, self.innermost_loop().address("finished"), rounds)
            state["fuel"] = builder.sub(state["fuel"], rounds)
            repeater.type = REPEATER.as_pointer()
            builder.call(repeater, [state.pointer, rounds])

    def _spare_rounds(self, run: View) -> ir.Value:
        """How often the run can be repeated, besides the time that has been checked and counted."""
        builder, state, loop = self.builder, self.state, self.innermost_loop()
        cycles_left = builder.sub(state["cycle_limit"], state.inner("totals", Totals)["cycles"])
        cycles = intrinsic(builder, "llvm.umax.i64", I64, run.inner("totals", Totals)["cycles"], I64(1))
        rounds = builder.sub(builder.sub(loop["rounds"], loop["finished"]), I64(1))
        for limit in (builder.udiv(cycles_left, cycles), builder.sub(state["fuel"], I64(1))):
            rounds = intrinsic(builder, "llvm.umin.i64", I64, rounds, limit)
        return builder.select(builder.icmp_unsigned("==", loop["start"], run["address"]), rounds, I64(0))

    def _dispatch(self) -> None:
        """Each kernel ends in a jump of its own, which a processor predicts better than one that all share."""
        builder, slot = self.builder, self.slot(self.following)
        builder.store(slot.pointer, self.current)
        jump = builder.branch_indirect(builder.load(builder.gep(self._jump_table, [I64(0), slot["opcode"]])))
        for block in self._by_opcode:
            jump.add_destination(block)

    def _piece(self, kernel: Kernel) -> None:
        """The two templates start alike, so the return bit is tested only where they part."""
        builder, slot = self.builder, self.slot(self.current)
        self.follow_with(slot.at(1))
        emitter = KernelEmitter(self, self._words, kernel, slot)
        shared = kernel.shared_length
        onward = self.exits[Stop.REQUEST] if kernel.request else self._start_of_run
        emitter.execute(kernel.template[:shared])
        with builder.if_then(self.nonzero(slot["returns"]), likely=False):
            emitter.execute(kernel.returning[shared:])
            builder.branch(onward)
        emitter.execute(kernel.template[shared:])
        if kernel.steers:
            builder.branch(onward)
        else:
            self._dispatch()

    def _exit(self, stop: Stop) -> None:
        self.state["slot"] = self.slot(self.following if stop in _BETWEEN_WORDS else self.current).pointer
        if stop == Stop.REQUEST:
            self.state["request"] = self.slot(self.current).pointer
        self.builder.ret(I64(stop.value))
