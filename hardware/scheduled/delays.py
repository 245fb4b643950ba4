"""Values that must wait for a later cycle."""

from collections.abc import Callable, Sequence

from amaranth import Module, Mux, Signal, Value

# One stage of a pipeline: from the values that it takes to those that it hands on.
Step = Callable[[Sequence[Value]], Sequence[Value]]


def shifted(m: Module, name: str, value: Value, cycles: int) -> Value:
    for cycle in range(cycles):
        register = Signal(len(value), name=f"{name}_after{cycle + 1}")
        m.d.sync += register.eq(value)
        value = register
    return value


def later(m: Module, name: str, valid: Value, value: Value, cycles: int, is_pipelined: bool) -> tuple[Value, Value]:
    """A strobe and its value, so many cycles on. Unless `is_pipelined`, no other comes meanwhile."""
    if is_pipelined or cycles < 2:
        return shifted(m, f"{name}_valid", valid, cycles), shifted(m, name, value, cycles)
    held, left = Signal(len(value), name=f"{name}_held"), Signal(range(cycles + 1), name=f"{name}_left")
    with m.If(valid):
        m.d.sync += held.eq(value)
    m.d.sync += left.eq(Mux(valid, cycles, left - left.any()))
    return left == 1, held


def pipeline(m: Module, steps: Sequence[Step], values: Sequence[Value], cycles: int) -> Sequence[Value]:
    """The results come in the last of the cycles. The registers between them are spread evenly among the steps."""
    for number, step in enumerate(steps):
        wires = []
        for position, value in enumerate(step(values)):
            wires.append(Signal(len(value), name=f"step{number}_{position}"))
            m.d.comb += wires[-1].eq(value)
        is_last = number == len(steps) - 1
        registers = (number + 1) * cycles // len(steps) - number * cycles // len(steps) - is_last
        values = [shifted(m, each.name, each, registers) for each in wires]
    return values
