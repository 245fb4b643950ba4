"""What all pieces of the executor share: its function, its state, its ways out, and the checks that lead to them."""

from llvmlite import ir

from .layout import MEMORIES, Base, LoopEntry, Slot, State, Stop
from .views import View, increase
from .words import I64, POINTER, Builder, leave_if, temporary


class Skeleton:
    """`current` points to the slot that is being executed, and `following` to the one that is to come after it."""

    def __init__(self, function: ir.Function) -> None:
        self.builder = builder = Builder(function.append_basic_block("entry"))
        self.state = View(builder, State, function.args[0])
        self.origins = self.state.inner("origins", Base)
        self.bases = self.origins.at(len(MEMORIES))
        self.current, self.following = temporary(builder, POINTER), temporary(builder, POINTER)
        self.exits = {stop: function.append_basic_block(stop.name) for stop in Stop}

    def slot(self, variable: ir.Value) -> View:
        """The slot to which `current` or `following` points."""
        return View(self.builder, Slot, self.builder.load(variable, typ=POINTER))

    def follow_with(self, slot: View) -> None:
        self.builder.store(slot.pointer, self.following)

    def require(self, condition: ir.Value, otherwise: Stop = Stop.FAULT) -> None:
        leave_if(self.builder, self.builder.not_(condition), self.exits[otherwise])

    def nonzero(self, number: ir.Value) -> ir.Value:
        return self.builder.icmp_unsigned("!=", number, I64(0))

    def innermost_loop(self) -> View:
        return self.state.inner("loops", LoopEntry).at(self.builder.sub(self.state["loop_depth"], I64(1)))

    def count_transfers(self, base: View, words: ir.Value) -> None:
        transfers = self.state.address("indirect_transfers")
        increase(self.builder, self.builder.gep(transfers, [base["memory"]], source_etype=I64), words)
